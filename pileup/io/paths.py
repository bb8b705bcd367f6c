"""The files that users' names stand for: paths, globs, folders and URLs."""

import glob
import hashlib
import logging
import os
import re
from collections.abc import Hashable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fsspec import url_to_fs

from pileup.errors import PileupError
from pileup.execution.outputs import PathLike
from pileup.io.files import reading
from pileup.io.names import HDF5_SUFFIX, PARQUET_SUFFIX, ROOT_SUFFIX, Name, ends_in
from pileup.io.redaction import public_name

INCOMPLETE = "INCOMPLETE"  # the file that marks an unfinished folder of shards
_FORMATS = {b"root": ROOT_SUFFIX, b"\x89HDF": HDF5_SUFFIX, b"PAR1": PARQUET_SUFFIX}  # by a file's first bytes
# What the back ends of fsspec call the properties that change with a file.
_VERSION_KEYS = ("size", "mtime", "ETag", "Last-Modified", "LastModified", "updated", "Content-MD5", "Digest")
_SAMPLED_BYTES = 1 << 16

log = logging.getLogger("pileup")  # not from `progress`, whose bars `inspect` need not load


class Location(NamedTuple):
    path: str  # a URL with its query
    tree: str | None = None

    @classmethod
    def parse(cls, name: PathLike) -> Location:
        path, tree, query = Name.parse(name)
        return cls(os.path.expanduser(path) + query, tree)  # noqa: PTH111 (Path would mangle a URL)

    def __str__(self) -> str:
        return str(Name.parse(self.path)._replace(tree=self.tree)) if self.tree else self.path

    @property
    def is_remote(self) -> bool:
        return "://" in self.path

    def absolute(self) -> Location:
        return self if self.is_remote else self._replace(path=str(Path(self.path).resolve()))

    def stamp(self) -> Hashable:
        """Changes when the file does."""
        with reading(self.path):
            if not self.is_remote:
                status = Path(self.path).stat()
                return status.st_size, status.st_mtime_ns
            system, inner = url_to_fs(self.path)
            info = system.info(inner)
            # A server may tell no age, or only to the second. ROOT's header has an identifier of its own.
            starts = {0, max((info["size"] or 0) - _SAMPLED_BYTES, 0)}
            ends = [system.cat_file(inner, start, start + _SAMPLED_BYTES) for start in sorted(starts)]
        return *(str(info.get(key)) for key in _VERSION_KEYS), hashlib.sha256(b"".join(ends)).hexdigest()


def event_files(folder: Path, suffix: str = f"(?:{ROOT_SUFFIX}|{HDF5_SUFFIX})") -> list[Path]:
    return [path for path in folder.glob("[!.]*") if ends_in(path.name, suffix) and not path.is_dir()]


def locate(inputs: PathLike | Iterable[PathLike | Location]) -> list[Location]:
    """The files that `inputs` name, in order. A file comes twice only if it is named twice in the same words."""
    found: list[Location] = []
    first_named: dict[Hashable, Location | None] = {}
    for item in [inputs] if isinstance(inputs, str | os.PathLike) else inputs:
        if isinstance(item, Location):
            found.append(item)
            continue
        given = Location.parse(item)
        if not (paths := _matches(given.path)):
            raise PileupError(f"{given}: no ROOT, Parquet or HDF5 file matches. Check the name.")
        for location in (Location(path, given.tree) for path in sorted(paths)):  # the order of TChain::Add
            identity = _identity(location)
            if identity in first_named and first_named[identity] != given:
                log.warning("Skipping %s, which is among the inputs already.", public_name(str(location)))
                continue
            first_named[identity] = given if location == given else None
            found.append(location)
    if not found:
        raise PileupError("No input file was given.")
    return found


def _identity(location: Location) -> Hashable:
    """The same for all links to a file. Some file systems make inode numbers up, so only hard links go by them."""
    path = Path(location.path)
    if not location.is_remote and path.is_file() and (status := path.stat()).st_nlink > 1:
        return status.st_dev, status.st_ino, location.tree
    return location.absolute()


def _matches(pattern: str) -> list[str]:
    if "://" in pattern:
        url, _, query = Name.parse(pattern)
        if "*" not in url:
            return [pattern]
        with reading(pattern):
            system, inner = url_to_fs(url)
            return [system.unstrip_protocol(found) + query for found in system.glob(inner)]
    path = Path(pattern)
    if path.is_dir():
        if (path / INCOMPLETE).exists():
            raise PileupError(f"{path}: not all of its shards were written. Run the command that makes it again.")
        # Parquet beside other event files is more likely a result.
        return _without_conversions(event_files(path) or event_files(path, PARQUET_SUFFIX))
    if path.exists() or not re.search(r"[*?[]", pattern):
        return [pattern]
    names = set(glob.glob(pattern, recursive=True))  # noqa: PTH207 (Path.glob takes no absolute pattern)
    if "**" not in pattern:  # which ROOT does not know. Its wildcards match hidden files too.
        names.update(filter(_is_root, set(glob.glob(pattern, include_hidden=True)) - names))  # noqa: PTH207
    return _without_conversions(list(map(Path, names)))


def _without_conversions(paths: list[Path]) -> list[str]:
    """Leaves out the files that were converted from ROOT files among `paths`."""
    originals = {path.name for path in paths if ends_in(path.name, ROOT_SUFFIX)}
    kept = []
    for path in paths:
        origins = _origins(path) if originals and ends_in(path.name, HDF5_SUFFIX) else set()
        if not origins & originals:
            kept.append(str(path))
        elif origins <= originals:
            log.warning("Skipping %s, which was converted from %s.", path, ", ".join(sorted(origins)))
        else:
            raise PileupError(
                f"{path} holds the events of {min(origins & originals)} beside it, and others. "
                "Name either the ROOT or the HDF5 files, as in '*.h5'."
            )
    return kept


def _origins(path: Path) -> set[str]:
    """The names of the files that a converted file was made from."""
    import h5py

    with reading(str(path)), h5py.File(path, locking=False) as file:
        names = file["files"].asstr()[:] if "files" in file else ()
    return {Name.parse(public_name(name)).path for name in names} or {f"{path.stem}.root"}


def _magic(path: str) -> bytes:
    if "://" in path:
        system, inner = url_to_fs(path)
        return system.cat_file(inner, 0, 4)[:4]
    with Path(path).open("rb") as file:
        return file.read(4)


def _is_root(path: str) -> bool:
    with suppress(OSError):
        return _FORMATS.get(_magic(path)) == ROOT_SUFFIX
    return False


def format_of(location: Location) -> str:
    """The suffix pattern of the file's format, told by its content. A URL's own suffix spares the request."""
    for suffix in _FORMATS.values() if location.is_remote else ():
        if ends_in(Name.parse(location.path).path, suffix):
            return suffix
    if not (magic := _magic(location.path)):
        raise PileupError("the file is empty. Copy or make it again.")
    if magic not in _FORMATS:
        raise PileupError("not a ROOT file, nor Parquet, nor an HDF5 file from `pileup convert`. Check the name.")
    return _FORMATS[magic]
