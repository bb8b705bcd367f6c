"""Blocks of events: the independent tasks that a sample is made of."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from pileup.errors import PileupError
from pileup.execution.shards import Shard, digest
from pileup.io.samples import write_sample
from pileup.simulation import programs
from pileup.simulation.particle_flow import read_particle_flow
from pileup.simulation.settings import Sample, derived_seed

# Costs are counted in pileup collisions. A block takes about ten times as long as Delphes does to start.
BLOCK_COST = 20_000
_HARD_EVENT_COST = 20
_POISSON, _FIXED = 0, 2  # Delphes's codes for PileUpDistribution
_SPARE_EVENTS = 2  # Delphes counts the rare event that Pythia gives up on, and does not replace it


@dataclass(frozen=True)
class Block:
    sample: Sample
    start: int
    events: int
    pool: Path

    def __str__(self) -> str:
        return f"events {self.start} to {self.start + self.events}"


def split_into_blocks(sample: Sample, pool: Path, work_folder: Path) -> list[Shard]:
    """Blocks of about equal cost. They depend on the sample alone, so the number of workers changes no event."""
    size = max(1, BLOCK_COST // (_HARD_EVENT_COST + sum(sample.pileup) // 2))
    inputs = (sample.stream, pool.name, programs.fingerprint("detector.tcl", f"processes/{sample.process}.cmnd"))
    spans = [(start, min(size, sample.events - start)) for start in range(0, sample.events, size)]
    return [Shard(work_folder / f"{digest(inputs, span)}.root", Block(sample, *span, pool)) for span in spans]


def simulate_block(block: Block, out: Path) -> None:
    with TemporaryDirectory(prefix="pileup-") as folder:
        events = read_particle_flow(run_detector(block, Path(folder)), block.events)
    if len(events) < block.events:
        raise PileupError(f"Delphes stopped after {len(events)} of {block.events} events. Run the command again.")
    write_sample(out, [events])


def run_detector(block: Block, folder: Path, more_card: str = "") -> Path:
    """Delphes's own output for `block`, in `folder`. `more_card` is appended to the card."""
    sample, (low, high) = block.sample, block.sample.pileup
    # Delphes reads included cards only from the folder of the card that it is given.
    (folder / programs.CMS_CARD).symlink_to(programs.installation() / "cards" / programs.CMS_CARD)
    (folder / "pool.pileup").symlink_to(block.pool)
    variables = {
        "RandomSeed": derived_seed("delphes", sample.stream, block.start),
        "Collisions": low,
        "ExtraCollisions": high - low,
        "Distribution": _POISSON if sample.poisson else _FIXED,
    }
    card = "".join(f"set {name} {value}\n" for name, value in variables.items()) + programs.recipe_text("detector.tcl")
    seed = derived_seed("pythia", sample.stream, block.start)
    process = f"processes/{sample.process}.cmnd"
    return programs.generate(folder, card + more_card, process, block.events + _SPARE_EVENTS, seed)
