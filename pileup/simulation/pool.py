"""Pools of minimum-bias collisions, from which Delphes draws each event's pileup."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import uproot

from pileup.errors import PileupError
from pileup.execution.cache import cache_folder
from pileup.execution.outputs import atomic_file
from pileup.execution.shards import Shard
from pileup.simulation import programs
from pileup.simulation.processes import Process
from pileup.simulation.settings import DEFAULT_ENERGY, Sample, derived_seed

CACHED_SIZE = 40_000
OWN_SIZES = (1_000, 20_000)  # the least and the most
PART_SIZE = 10_000  # Pythia takes as long to start on minimum bias as to make several thousand collisions


@dataclass(frozen=True)
class PoolPart:
    """One task's share of a pool."""

    collisions: int
    seed: int
    energy: float = DEFAULT_ENERGY


@dataclass(frozen=True)
class Pool:
    path: Path
    size: int
    stream: str
    energy: float

    @classmethod
    def for_sample(cls, sample: Sample, process: Process, work_folder: Path) -> Self:
        """The cached pool that `sample` names, or else one of its own in `work_folder`."""
        if sample.pool == "own":
            draws = process.events * sum(sample.pileup) // 2
            folder, stream, size = work_folder, process.stream, min(max(draws, OWN_SIZES[0]), OWN_SIZES[1])
        else:
            folder, stream, size = cache_folder(), sample.pool, CACHED_SIZE
        size = sample.pool_size or size
        if process.energy != DEFAULT_ENERGY:
            stream += f"-{process.energy:g}GeV"
        recipe = programs.fingerprint("minimum_bias.cmnd", "pool.tcl")
        return cls(folder / f"{stream}-{size}-{recipe}.pileup", size, stream, process.energy)

    def parts(self, work_folder: Path) -> list[Shard]:
        return [
            Shard(
                work_folder / f"{self.path.stem}-{start}.root",
                PoolPart(min(PART_SIZE, self.size - start), derived_seed("pool", self.stream, start), self.energy),
            )
            for start in range(0, self.size, PART_SIZE)
        ]

    def assemble(self, parts: list[Shard]) -> None:
        with atomic_file(self.path, overwrite=True) as staged:
            programs.run(staged.parent, "root2pileup", staged.name, *(str(part.path) for part in parts))
        for part in parts:
            part.path.unlink()


def make_pool_part(part: PoolPart, out: Path) -> None:
    card = programs.recipe_text("pool.tcl")
    commands = f"{programs.recipe_text('minimum_bias.cmnd')}\nBeams:eCM = {part.energy}"
    with TemporaryDirectory(prefix="pileup-") as folder:
        programs.generate(Path(folder), card, commands, part.collisions, part.seed)
        output = Path(folder, programs.OUTPUT)
        with uproot.open(output) as file:
            attempts = file["Delphes"]["Event.Number"].array()
        # On Ctrl-C Delphes closes its file and reports success. The last attempt alone may have failed in Pythia.
        if len(attempts) == 0 or attempts[-1, 0] < part.collisions - 2:
            raise PileupError("Delphes stopped early while making the pileup pool. Run the command again.")
        shutil.move(output, out)
