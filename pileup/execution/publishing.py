"""Moving finished files into a folder that may hold earlier output and the user's own files."""

import hashlib
import json
import shutil
from contextlib import suppress
from pathlib import Path

from pileup.errors import PileupError

# Outputs whose names vary, such as plots, lie in subfolders. Beside those goes a list of our files and their digests.
MANIFEST, VERSION = ".written", 1


def publish(staged: Path, folder: Path, overwrite: bool) -> None:
    """Move the files of `staged` into `folder`, and remove those that an earlier run wrote and nobody has changed."""
    written = _digests(staged, [path.relative_to(staged).as_posix() for path in sorted(staged.rglob("*"))])
    written.pop(MANIFEST, None)
    if any("/" in name for name in written):
        (staged / MANIFEST).write_text(json.dumps({"version": VERSION, "files": written}, indent=1), encoding="utf-8")
    if not folder.exists():
        staged.rename(folder)
        return
    listed = _listed(folder)
    ours = {name for name, _ in _digests(folder, list(listed)).items() & listed.items()}
    for name in written:
        _refuse_obstacle(folder / name, overwrite or not listed or name in ours)
    for name in written:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(staged / name, folder / name)
    for name in ours - written.keys():
        (folder / name).unlink()
        with suppress(OSError):  # not empty
            (folder / name).parent.rmdir()
    if (staged / MANIFEST).exists():
        shutil.move(staged / MANIFEST, folder / MANIFEST)


def _digests(folder: Path, names: list[str]) -> dict[str, str]:
    """Of those `names` that are files."""
    found = {}
    for name in names:
        if (folder / name).is_file():
            with (folder / name).open("rb") as file:
                found[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return found


def _listed(folder: Path) -> dict[str, str]:
    """The manifest's files within `folder`. Without a sound manifest, no file is known to be ours."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        files = manifest["files"].items() if manifest["version"] == VERSION else ()
    except FileNotFoundError, ValueError, LookupError, TypeError, AttributeError:
        return {}
    return {name: str(value) for name, value in files if (folder / name).resolve().is_relative_to(folder.resolve())}


def _refuse_obstacle(path: Path, may_replace: bool) -> None:
    if obstacle := path if path.is_dir() else next(filter(Path.is_file, path.parents), None):
        raise PileupError(f"{obstacle} is in the way of the output. Move it, or choose another --out.")
    if path.exists() and not may_replace:
        raise PileupError(f"{path} was changed or added since the last run. Move it, or pass --overwrite.")
