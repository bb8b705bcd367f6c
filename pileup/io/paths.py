"""File names as users type them: paths, globs, folders of shards, URLs, and `file.root:tree`."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from fsspec import url_to_fs

from pileup.errors import PileupError
from pileup.execution.outputs import PathLike
from pileup.io.files import reading

INCOMPLETE = "INCOMPLETE"  # the file that marks an unfinished folder of shards
_WITH_TREE = re.compile(r"(.+\.root(?:\.\d+)?):(?!//)([^:]+)")


class Location(NamedTuple):
    path: str
    tree: str | None = None

    def __str__(self) -> str:
        return f"{self.path}:{self.tree}" if self.tree else self.path

    @property
    def is_remote(self) -> bool:
        return "://" in self.path

    def absolute(self) -> "Location":
        return self if self.is_remote else self._replace(path=str(Path(self.path).resolve()))

    def stamp(self) -> object:
        """Changes when the file does."""
        if not self.is_remote:
            status = Path(self.path).stat()
            return status.st_size, status.st_mtime_ns
        system, inner = url_to_fs(self.path)
        return system.ukey(inner)


def event_files(folder: Path) -> list[Path]:
    return [found for suffix in ("h5", "root") for found in folder.glob(f"[!.]*.{suffix}")]


def _naturally(path: str) -> list[str | int]:
    """Sorts part2 before part10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", path))]


def _matches(pattern: str) -> list[str]:
    if "://" in pattern:
        if "*" not in pattern:
            return [pattern]
        with reading(pattern):
            system, inner = url_to_fs(pattern)
            return [system.unstrip_protocol(found) for found in system.glob(inner)]
    path = Path(pattern)
    if path.is_dir():
        if (path / INCOMPLETE).exists():
            raise PileupError(f"{path}: not all of its shards were written. Run the command that makes it again.")
        return [str(found) for found in event_files(path)]
    if path.exists() or not re.search(r"[*?[]", pattern):
        return [pattern]
    return glob.glob(pattern, recursive=True)  # noqa: PTH207 (Path.glob takes no absolute pattern)


def locate(inputs: PathLike | Iterable[PathLike | Location]) -> list[Location]:
    """The files that `inputs` name, in order."""
    found = []
    for item in [inputs] if isinstance(inputs, str | os.PathLike) else inputs:
        if isinstance(item, Location):
            found.append(item)
            continue
        text = os.path.expanduser(os.fspath(item).removeprefix("file://"))  # noqa: PTH111 (Path would mangle a URL)
        split = None if Path(text).exists() else _WITH_TREE.fullmatch(text)
        pattern, tree = split.groups() if split else (text, None)
        if not (paths := _matches(pattern)):
            raise PileupError(f"{text}: no ROOT or HDF5 file matches. Check the name.")
        found += [Location(path, tree) for path in sorted(paths, key=_naturally)]
    if not found:
        raise PileupError("No input file was given.")
    return found


def is_hdf5(location: Location) -> bool:
    """Tell HDF5 from ROOT by content, and refuse anything else."""
    if location.is_remote:
        return location.path.endswith((".h5", ".hdf5"))
    with Path(location.path).open("rb") as file:
        magic = file.read(4)
    if not magic:
        raise PileupError("the file is empty. Copy or make it again.")
    if magic not in (b"root", b"\x89HDF"):
        raise PileupError("not a ROOT file, nor an HDF5 file from `pileup convert`. Check the name.")
    return magic != b"root"
