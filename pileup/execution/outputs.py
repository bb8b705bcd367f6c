"""Outputs that appear whole or not at all."""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from pileup.errors import PileupError

PathLike = str | os.PathLike[str]


def refuse_existing(path: PathLike, overwrite: bool) -> None:
    """Fail unless `path` is free, an empty folder, or may be overwritten."""
    path = Path(path)
    taken = any(path.iterdir()) if path.is_dir() else path.exists()
    if taken and not overwrite:
        raise PileupError(f"{path} already exists. Choose another --out, or pass --overwrite.")


def refuse_inputs(path: PathLike, inputs: Iterable[PathLike]) -> None:
    """Fail if `path` is one of the inputs, or the folder that holds one."""
    path = Path(path)
    for given in map(Path, inputs if path.exists() else ()):
        if given.exists() and (path.samefile(given) or path.samefile(given.resolve().parent)):
            raise PileupError(f"{path} is or holds the input {given}. Choose another --out.")


@contextmanager
def _staging_folder(path: Path) -> Iterator[Path]:
    """A hidden scratch folder beside `path`, so that the final rename stays on one file system."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch = TemporaryDirectory(prefix=f".{path.name}.", suffix=".partial", dir=path.parent)
    except OSError as error:
        raise PileupError(f"Cannot write {path}: {error.strerror}.") from error
    with scratch as folder:
        try:
            yield Path(folder)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            cause = os.strerror(error.errno)
            raise PileupError(f"Cannot write {path}: {cause}. Free some space or choose another --out.") from None


@contextmanager
def atomic_file(path: PathLike, overwrite: bool = False) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` if the block succeeds."""
    path = Path(path)
    if path.is_dir():
        raise PileupError(f"{path} is a folder. Give a file name.")
    refuse_existing(path, overwrite)
    with _staging_folder(path) as folder:
        staged = folder / "unfinished"
        yield staged
        refuse_existing(path, overwrite)  # another job may have written it meanwhile
        staged.replace(path)


@contextmanager
def atomic_folder(path: PathLike, overwrite: bool = False) -> Iterator[Path]:
    """Yield a scratch folder whose contents move to `path` if the block succeeds.

    Overwriting replaces entries of the same name and leaves the user's other files alone.
    """
    path = Path(path).absolute()
    if path.is_file():
        raise PileupError(f"{path} is a file. Give a folder name.")
    refuse_existing(path, overwrite)
    with _staging_folder(path) as folder:
        staged = folder / "unfinished"
        staged.mkdir()
        yield staged
        if not path.exists():
            staged.rename(path)
            return
        for entry in sorted(staged.iterdir()):
            if (path / entry.name).is_dir():
                shutil.move(path / entry.name, folder / f"replaced-{entry.name}")
            entry.replace(path / entry.name)
