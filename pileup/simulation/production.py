"""Make one sample: its pool, then its blocks, then the joined file."""

import json
from pathlib import Path

import uproot

from pileup.execution.outputs import atomic_file
from pileup.execution.progress import log
from pileup.execution.shards import digest, hidden_shards, make_shards
from pileup.execution.tasks import Runner, successes
from pileup.io.samples import join_samples
from pileup.simulation import programs
from pileup.simulation.apparatus import Apparatus
from pileup.simulation.blocks import Block, simulate_block, split_into_blocks
from pileup.simulation.cards import card_text
from pileup.simulation.particle_flow import count_events
from pileup.simulation.pool import Pool, make_pool_part
from pileup.simulation.processes import Process
from pileup.simulation.settings import PROCESS_FILE, Sample

_NOTE = "simulation"
_NOTE_VERSION = 2


def produce(sample: Sample, out: Path, where: Runner) -> int:
    """Write `sample` to `out`, and count its events. Finished shards wait in a hidden folder for a rerun."""
    process = Process.for_sample(sample)
    apparatus = Apparatus.for_sample(sample, process.energy)
    recipes = _recipes(sample, process)
    with hidden_shards(out) as work_folder:
        pool = Pool.for_sample(sample, process, work_folder)
        blocks = split_into_blocks(Block(sample, 0, process, apparatus, pool.path), recipes, work_folder)
        if not pool.path.exists():
            if PROCESS_FILE.fullmatch(sample.process):
                process.rehearse()
            log.info("Making a pool of %d pileup collisions.", pool.size)
            parts = pool.parts(work_folder)
            successes(make_shards(where, make_pool_part, parts, "Pileup pool"))
            pool.assemble(parts)
        successes(make_shards(where, simulate_block, blocks, out.name))
        with atomic_file(out, overwrite=True) as staged:
            join_samples(staged, [block.path for block in blocks], {_NOTE: _provenance(sample, recipes)})
    return count_events(out)


def holds(path: Path, sample: Sample) -> bool:
    """Whether `path` is `sample`, made with today's recipes."""
    try:
        with uproot.open({path: None}) as file:
            note = str(file[_NOTE])
    except OSError, ValueError, KeyError:
        return False
    return note == _provenance(sample, _recipes(sample, Process.for_sample(sample)))


def _recipes(sample: Sample, process: Process) -> str:
    ours = programs.fingerprint("minimum_bias.cmnd", "pool.tcl", "detector.tcl", "vertexing.tcl")
    return digest(ours, process.stream, process.commands, card_text(sample.card))


def _provenance(sample: Sample, recipes: str) -> str:
    names = {"process": Path(sample.process).name, "card": Path(sample.card).name}
    return json.dumps({"version": _NOTE_VERSION, **sample.model_dump(), **names, "recipes": recipes})
