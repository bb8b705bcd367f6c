"""The parts of a file's name as users type it: `[scheme://]path[:tree][?query]`."""

import os
import re
from typing import NamedTuple

from pileup.execution.outputs import PathLike

ROOT_SUFFIX = r"\.(?i:root)(?:\.\d+)?"  # the grid numbers its attempts, as in b.pool.root.1
HDF5_SUFFIX = r"\.(?i:h5|hdf5)"
PARQUET_SUFFIX = r"\.(?i:parquet)"
EVENT_SUFFIX = f"(?:{ROOT_SUFFIX}|{HDF5_SUFFIX}|{PARQUET_SUFFIX})"

_WITH_TREE = re.compile(rf"(.+{ROOT_SUFFIX}):(?!//)([^:]+)")


def ends_in(name: PathLike, suffix: str) -> bool:
    """Whether `name` ends in one of the patterns above."""
    return re.search(f"{suffix}$", os.fspath(name)) is not None


class Name(NamedTuple):
    path: str
    tree: str | None = None
    query: str = ""  # a URL's, from its ? or # on

    @classmethod
    def parse(cls, name: PathLike) -> Name:
        """A colon within a query starts no tree, because tokens have colons too."""
        text = os.fspath(name).removeprefix("file://")
        path = re.split(r"[?#]", text)[0] if "://" in text else text
        split = None if os.path.lexists(path) else _WITH_TREE.fullmatch(path)
        return cls(split[1] if split else path, split[2] if split else None, text[len(path) :])

    def __str__(self) -> str:
        return f"{self.path}:{self.tree}{self.query}" if self.tree else self.path + self.query
