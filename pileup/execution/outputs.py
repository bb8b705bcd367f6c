"""Outputs that appear whole or not at all."""

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from pileup.errors import PileupError
from pileup.execution.locks import LOCK
from pileup.execution.publishing import publish

PathLike = str | os.PathLike[str]


def names_folder(path: PathLike) -> bool:
    """Whether `path` is a folder, or is typed as one."""
    return os.fspath(path).endswith(("/", os.sep)) or Path(path).is_dir()


def refuse_existing(path: PathLike, overwrite: bool) -> None:
    """Fail unless `path` is free, an empty folder, or may be overwritten."""
    path = Path(path)
    taken = any(entry.name != LOCK for entry in path.iterdir()) if path.is_dir() else path.exists()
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
    if names_folder(path):
        raise PileupError(f"{path} is a folder. Give a file name.")
    path = Path(path)
    refuse_existing(path, overwrite)
    with _staging_folder(path) as folder:
        staged = folder / "unfinished"
        yield staged
        refuse_existing(path, overwrite)  # another job may have written it meanwhile
        staged.replace(path)


@contextmanager
def atomic_folder(path: PathLike, overwrite: bool = False, *, update: bool = False) -> Iterator[Path]:
    """Yield a scratch folder whose files move to `path` if the block succeeds. The user's other files stay.

    To `update` is to replace earlier output without `overwrite`, as long as the user has not changed it.
    """
    path = Path(path).absolute()
    if path.is_file():
        raise PileupError(f"{path} is a file. Give a folder name.")
    refuse_existing(path, overwrite or update)
    with _staging_folder(path) as folder:
        staged = folder / "unfinished"
        staged.mkdir()
        yield staged
        refuse_existing(path, overwrite or update)  # another job may have written it meanwhile
        publish(staged, path, overwrite)
