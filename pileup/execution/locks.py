"""One run at a time in a folder."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from pileup.errors import PileupError

LOCK = ".lock"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make `folder` and keep other runs out of it. The system frees the lock of a process that was killed."""
    from filelock import FileLock, Timeout

    is_new = not folder.exists()
    if not (is_new or folder.is_dir()):
        raise PileupError(f"{folder} is a file. Give a folder name.")
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(folder / LOCK, blocking=False))
        except Timeout:
            raise PileupError(
                f"Another run is writing to {folder}. Wait for it to end, or choose another --out. "
                f"If there is none, delete {folder / LOCK}."
            ) from None
        except OSError as error:
            raise PileupError(f"Cannot write {folder}: {error.strerror}.") from error
        try:
            yield
        finally:
            (folder / LOCK).unlink(missing_ok=True)  # while it is held: filelock rejects a lock on a deleted file
            stack.close()
            if is_new:
                with suppress(OSError):  # not empty
                    folder.rmdir()
