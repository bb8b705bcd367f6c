"""Parquet files with one row per event. Nested fields are named as branches would be: `PFCands.pt` is `PFCands_pt`."""

import re
from collections.abc import Sequence
from typing import Any

import awkward as ak
import fsspec

from pileup.errors import PileupError
from pileup.events import offsets_from
from pileup.io.formats.arrays import ArrayTree
from pileup.io.layout import Layout
from pileup.io.paths import Location
from pileup.io.tree_files import TreeFile
from pileup.io.trees import Tree


def pyarrow_parquet() -> Any:
    try:
        import pyarrow.parquet
    except ImportError:
        raise PileupError("Parquet needs pyarrow. Install it with `pip install pyarrow`.") from None
    return pyarrow.parquet


class _Table(ArrayTree):
    def __init__(self, file: Any) -> None:
        paths = [column.path for column in file.schema]
        super().__init__(
            file.metadata.num_rows, {re.sub(r"\.list\.(item|element)\b", "", path): path for path in paths}
        )
        self._file = file
        self._edges = offsets_from([file.metadata.row_group(i).num_rows for i in range(file.num_row_groups)]).tolist()

    def _block_edges(self, name: str) -> Sequence[int]:
        return self._edges

    def _stored(self, name: str, start: int, stop: int) -> ak.Array:
        groups = range(self._edges.index(start), self._edges.index(stop))
        array = ak.from_arrow(self._file.read_row_groups(groups, [self.branches[name]], use_threads=False).column(0))
        while array.fields:
            array = array[array.fields[0]]
        return array


class ParquetFile(TreeFile):
    def __init__(self, location: Location, layout: Layout | None, truth: bool, generated: bool) -> None:
        super().__init__(str(location), layout, truth, generated)
        self._location = location

    def _open(self) -> tuple[Tree, Layout]:
        system, path = fsspec.url_to_fs(self._location.path)
        self._file = system.open(path)
        return _Table(pyarrow_parquet().ParquetFile(self._file)).recognised(self._chosen)
