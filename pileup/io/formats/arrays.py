"""Events in memory: awkward arrays of records, or dicts of arrays, whose fields are named as branches would be."""

from collections.abc import Iterator, Mapping
from typing import Any

import awkward as ak
import numpy as np

from pileup.errors import PileupError
from pileup.io.files import ARRAY
from pileup.io.layout import Layout
from pileup.io.recognition import choose
from pileup.io.tree_files import TreeFile
from pileup.io.trees import Tree

_ABSENT = 1e30  # a momentum that no particle has, so that a None gets weight 0 however common it is


def _leaves(name: str, array: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(array, np.ndarray) and array.dtype == object:
        yield name, array
    elif fields := list(array) if isinstance(array, Mapping) else (array := ak.Array(array)).fields:
        for field in fields:
            yield from _leaves(f"{name}.{field}".lstrip("."), array[field])
    elif name:
        yield name, array


class ArrayTree(Tree):
    """An event that is None has no particles. A particle that is None keeps its place."""

    momenta: frozenset[str | None] = frozenset()

    def _array(self, name: str, start: int, stop: int) -> ak.Array:
        array = self.branches[name][start:stop]
        if isinstance(array, np.ndarray):  # as uproot's library="np" gives it
            lists = [np.zeros(0, bool) if each is None else each for each in array]
            return ak.unflatten(np.concatenate(lists), np.array([len(each) for each in lists]))
        if array.ndim == 1:
            return ak.fill_none(array, np.uint8(0))
        array = ak.to_packed(ak.fill_none(array, [], axis=0))
        if not ak.any(ak.is_none(array, axis=1)):
            return array
        return ak.fill_none(array, _ABSENT if name in self.momenta else np.nan, axis=1)


class ArrayFile(TreeFile):
    def __init__(self, array: Any, layout: Layout | None, truth: bool, generated: bool) -> None:
        super().__init__(ARRAY, layout, truth, generated)
        self._array = array

    def _open(self) -> tuple[Tree, Layout]:
        leaves = dict(_leaves("", self._array))
        if len(lengths := {len(leaf) for leaf in leaves.values()} or {len(self._array)}) > 1:
            raise PileupError("its fields hold different numbers of events. Apply the same selection to all.")
        tree = ArrayTree(lengths.pop(), leaves)
        layout = choose({"array": tree}, self._chosen)[1]
        collections = [*layout.particles, *filter(None, [layout.generated])]
        tree.momenta = frozenset(
            tree.find(name) for each in collections for name in (each.pt, each.px, each.py, each.pz)
        )
        return tree, layout
