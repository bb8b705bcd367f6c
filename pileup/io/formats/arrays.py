"""Awkward arrays of event records, whose fields are named as branches would be."""

from collections.abc import Iterator
from typing import Any

import awkward as ak

from pileup.io.layout import Layout
from pileup.io.recognition import choose
from pileup.io.tree_files import TreeFile
from pileup.io.trees import Tree


def _leaves(array: ak.Array, prefix: str = "") -> Iterator[tuple[str, ak.Array]]:
    for field in array.fields:
        if array[field].fields:
            yield from _leaves(array[field], f"{prefix}{field}.")
        else:
            yield prefix + field, array[field]


class ArrayTree(Tree):
    def _array(self, name: str, start: int, stop: int) -> ak.Array:
        return self.branches[name][start:stop]


class ArrayFile(TreeFile):
    def __init__(self, array: Any, layout: Layout | None, truth: bool, generated: bool) -> None:
        super().__init__("<array>", layout, truth, generated)
        self._array = array

    def _open(self) -> tuple[Tree, Layout]:
        array = ak.Array(self._array)
        return choose({"array": ArrayTree(len(array), dict(_leaves(array)))}, self._chosen)
