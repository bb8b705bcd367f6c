"""A folder whose visible shards are all of one run, in the order of its inputs."""

import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pileup.errors import PileupError
from pileup.execution.shards import digest
from pileup.io.names import EVENT_SUFFIX
from pileup.io.paths import INCOMPLETE, Location, event_files
from pileup.io.redaction import public_name, without_secrets

# Position, input file, digest of its name and the settings, digest of its state and the range.
_SHARD = re.compile(r"\d{6,}-(?P<name>.*-(?P<owner>[0-9a-f]{12})-[0-9a-f]{12}\.(h5|root))")
_SET_ASIDE = ".earlier"


class ShardFolder:
    """The caller holds the folder's lock."""

    def __init__(self, path: Path, settings: str) -> None:
        self.path, self._settings = path, settings
        self._shards: dict[Path, re.Match[str]] = {}
        for shard in (*event_files(path / _SET_ASIDE), *event_files(path)):
            if not (match := _SHARD.fullmatch(shard.name)):
                raise PileupError(
                    f"{shard.parent} holds {shard.name}, which is no shard. Choose an empty folder or a file name."
                )
            self._shards[shard] = match

    def refuse_others(self, locations: Iterable[Location]) -> None:
        owners = set(map(self._owner, locations))
        if any(match["owner"] not in owners for shard, match in self._shards.items() if shard.parent == self.path):
            raise PileupError(
                f"{self.path} holds shards of other inputs or settings. Choose another --out, or pass --overwrite."
            )

    def name(self, location: Location, content: object) -> str:
        """A shard's name, without position and suffix. `content` decides what it holds of `location`."""
        stem = re.sub(f"{EVENT_SUFFIX}$", "", public_name(location.path))
        return "-".join([re.sub(r"[^\w.]", "_", stem, flags=re.ASCII)[:80], self._owner(location), digest(content)])

    @contextmanager
    def filling(self, names: list[str]) -> Iterator[list[Path]]:
        """Yield the paths for `names`, with finished shards in place. The folder is incomplete unless the block ends.

        Other shards are hidden until then, so that a failed run neither mixes them with its own nor loses them.
        """
        (self.path / INCOMPLETE).write_text("Not all shards are here. Run the same command again to finish them.\n")
        paths = [self.path / f"{position:06d}-{name}" for position, name in enumerate(names)]
        aside, movable = self.path / _SET_ASIDE, {}
        aside.mkdir(exist_ok=True)
        for shard in self._shards.keys() - set(paths):
            movable[self._shards[shard]["name"]] = shard.replace(aside / shard.name)
        for name, path in zip(names, paths, strict=True):
            if name in movable:  # its position changes when files join the list
                movable.pop(name).replace(path)
        yield paths
        for leftover in (aside, *self.path.glob(".[0-9]*.partial")):  # the latter by killed workers
            shutil.rmtree(leftover, ignore_errors=True)
        (self.path / INCOMPLETE).unlink()

    def _owner(self, location: Location) -> str:
        """A renewed token leaves it the same."""
        return digest(location._replace(path=without_secrets(location.path).path), self._settings)
