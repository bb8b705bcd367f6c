"""Files that tasks make, named after all that decides them, so that a rerun skips the finished ones."""

import hashlib
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from pileup.execution.locks import LOCK, locked
from pileup.execution.outputs import atomic_file
from pileup.execution.progress import log
from pileup.execution.tasks import Failure, Runner


def digest(*parts: object) -> str:
    """A short name for everything that decides a shard's content."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Shard:
    """A file made by `write(task, path)`. Its name must hold a digest, so that one which exists is up to date."""

    path: Path
    task: Any

    def __str__(self) -> str:
        return str(self.task)


def _make_shard[Result](write: Callable[[Any, Path], Result], shard: Shard) -> Result:
    with atomic_file(shard.path, overwrite=True) as staged:
        return write(shard.task, staged)


def make_shards[Result](
    where: Runner, write: Callable[[Any, Path], Result], shards: Sequence[Shard], description: str
) -> list[Result | Failure]:
    """Write the shards that do not exist yet, each atomically, and return those outcomes."""
    pending = [shard for shard in shards if not shard.path.exists()]
    if len(pending) < len(shards):
        log.info("Skipping %d of %d shards, which are finished.", len(shards) - len(pending), len(shards))
    return where.attempt(partial(_make_shard, write), pending, description)


@contextmanager
def hidden_shards(out: Path) -> Iterator[Path]:
    """A locked folder beside the file `out` for its shards. It waits for a rerun unless the block succeeds."""
    folder = out.absolute().with_name(f".{out.name}.shards")
    with locked(folder):
        yield folder
        for entry in folder.iterdir():
            if entry.is_dir():
                shutil.rmtree(entry)
            elif entry.name != LOCK:
                entry.unlink()
    with suppress(OSError):  # gone, or already another run's
        folder.rmdir()
