"""Blocks of events: the independent tasks that a sample is made of."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from pileup.execution.shards import Shard, digest
from pileup.io.samples import write_sample
from pileup.simulation import programs
from pileup.simulation.apparatus import Apparatus
from pileup.simulation.particle_flow import count_events
from pileup.simulation.processes import Process
from pileup.simulation.settings import Sample, derived_seed

# Costs are counted in pileup collisions. A block takes about ten times as long as Delphes does to start.
BLOCK_COST = 20_000
_HARD_EVENT_COST = 20


@dataclass(frozen=True)
class Block:
    sample: Sample
    start: int
    process: Process
    apparatus: Apparatus
    pool: Path

    def __str__(self) -> str:
        return f"events {self.start} to {self.start + self.process.events}"


def split_into_blocks(whole: Block, recipes: str, work_folder: Path) -> list[Shard]:
    """Blocks of about equal cost. They depend on the sample alone, so the number of workers changes no event."""
    sample, process = whole.sample, whole.process
    size = max(1, BLOCK_COST // (_HARD_EVENT_COST + sum(sample.pileup) // 2))
    inputs = (whole.pool.name, recipes)
    return [
        Shard(
            work_folder / f"{digest(inputs, span)}.root",
            Block(sample, span[0], process.piece(*span), whole.apparatus, whole.pool),
        )
        for span in ((start, min(size, process.events - start)) for start in range(0, process.events, size))
    ]


def simulate_block(block: Block, out: Path) -> None:
    with TemporaryDirectory(prefix="pileup-") as folder:
        events = block.apparatus.read(run_detector(block, Path(folder)), block.process.events)
    if block.sample.has_stock_detector:  # as in the paper's files, where the OC tracks tell the number of vertices
        events = events.replace_unchecked(info={})
    write_sample(out, [events])


def run_detector(block: Block, folder: Path, more_card: str = "") -> Path:
    """Delphes's own output for `block`, in `folder`. `more_card` is appended to the card."""
    sample = block.sample
    (folder / "pool.pileup").symlink_to(block.pool)
    delphes_seed, pythia_seed = (
        derived_seed(each, block.process.stream, block.start) for each in ("delphes", "pythia")
    )
    card = block.apparatus.card(delphes_seed, sample.pileup, sample.poisson, more_card)
    printed = block.process.run(folder, card, pythia_seed)
    block.process.check_finished(count_events(folder / programs.OUTPUT), printed)
    return folder / programs.OUTPUT
