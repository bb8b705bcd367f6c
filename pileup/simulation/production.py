"""Make one sample: its pool, then its blocks, then the joined file."""

import json
from pathlib import Path

import uproot

from pileup.execution.outputs import atomic_file
from pileup.execution.progress import log
from pileup.execution.shards import hidden_shards, make_shards
from pileup.execution.tasks import Runner, successes
from pileup.io.samples import join_samples
from pileup.simulation import programs
from pileup.simulation.blocks import simulate_block, split_into_blocks
from pileup.simulation.pool import Pool, make_pool_part
from pileup.simulation.settings import Sample

_NOTE = "simulation"
_NOTE_VERSION = 1


def produce(sample: Sample, out: Path, where: Runner) -> None:
    """Write `sample` to `out`. Finished shards wait in a hidden folder beside it, where a rerun finds them."""
    with hidden_shards(out) as work_folder:
        pool = Pool.for_sample(sample, work_folder)
        blocks = split_into_blocks(sample, pool.path, work_folder)
        if not pool.path.exists():
            log.info("Making a pool of %d pileup collisions.", pool.size)
            parts = pool.parts(work_folder)
            successes(make_shards(where, make_pool_part, parts, "Pileup pool"))
            pool.assemble(parts)
        successes(make_shards(where, simulate_block, blocks, out.name))
        with atomic_file(out, overwrite=True) as staged:
            join_samples(staged, [block.path for block in blocks], {_NOTE: _provenance(sample)})


def holds(path: Path, sample: Sample) -> bool:
    """Whether `path` is `sample`, made with today's recipes."""
    try:
        with uproot.open({path: None}) as file:
            note = str(file[_NOTE])
    except (OSError, ValueError, KeyError):
        return False
    return note == _provenance(sample)


def _provenance(sample: Sample) -> str:
    recipes = programs.fingerprint("minimum_bias.cmnd", "pool.tcl", "detector.tcl", f"processes/{sample.process}.cmnd")
    return json.dumps({"version": _NOTE_VERSION, **sample.model_dump(), "recipes": recipes})
