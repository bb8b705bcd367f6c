"""Names and messages that are safe to store: outputs get shared, and tokens and folders are private."""

import os
import re
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any

from pileup.execution.outputs import PathLike
from pileup.io.names import EVENT_SUFFIX, Name

_CREDENTIALS = re.compile(r"(?<=://)[^/]*@")
_NAME_IN_TEXT = re.compile(
    rf"""[\w+:]+://(?:\S|(?<=Bearer)\ )*[^\s:.,;)'"]                   # a URL
    | (?<![^\s'"(=\[])(?:
        (?:[\w.~-]*/(?!\s))(?:[^\s:]|(?<=\w)\ (?=[^:,.]*/))*?{EVENT_SUFFIX}\b(?!/)  # folders may have spaces
        | (?:~|\.\.)?/[^\s:,;)'"]+
    )""",
    re.VERBOSE,
)


def without_secrets(name: PathLike) -> Name:
    """A URL without credentials, query and fragment, or a path as it is."""
    path, tree, _ = Name.parse(name)
    return Name(_CREDENTIALS.sub("", path), tree)


def public_name(name: PathLike) -> str:
    """A file's name and tree, without folder, host, credentials, query or fragment."""
    parts = without_secrets(name)
    return str(parts._replace(path=PurePosixPath(parts.path).name))


def portable(name: PathLike) -> str:
    """A name that still works here: a path or glob from the working directory, or a URL without its secrets."""
    parts = without_secrets(name)
    path = Path(parts.path)
    if path.is_absolute():  # links may lead towards the working directory or away from it
        ways = os.path.relpath(path.parent.resolve() / path.name), os.path.relpath(path)
        parts = parts._replace(path=min(ways, key=len))
    return str(parts)


def each_name(value: Any, change: Callable[[str], object]) -> Any:
    """Settings, as JSON holds them, with `change` made to every URL and absolute path."""
    if isinstance(value, dict):
        return {key: each_name(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [each_name(item, change) for item in value]
    return change(value) if isinstance(value, str) and ("://" in value or Path(value).is_absolute()) else value


def redacted(text: str) -> str:
    """A message with the public name of every URL and path in it."""
    return _NAME_IN_TEXT.sub(lambda found: public_name(found[0]), text)
