"""Events in memory: awkward arrays of records, or dicts of arrays, whose fields are named as branches would be."""

from collections.abc import Iterator, Mapping
from functools import reduce
from operator import getitem
from typing import Any, NamedTuple

import awkward as ak
import numpy as np

from pileup.errors import PileupError
from pileup.io.files import ARRAY
from pileup.io.layout import Layout
from pileup.io.recognition import choose
from pileup.io.tree_files import TreeFile
from pileup.io.trees import Tree

_ABSENT = 1e30  # a momentum that no particle has, so that a None gets weight 0 however common it is


class Leaf(NamedTuple):
    """A field that is taken from its array only when it is wanted, since that makes a lazy array read it."""

    array: Any
    fields: tuple[str, ...] = ()

    def take(self) -> Any:
        return reduce(getitem, self.fields, self.array)


def _paths(form: Any) -> Iterator[tuple[str, ...]]:
    if form.is_record:
        yield from ((field, *rest) for field in form.fields for rest in _paths(form.content(field)))
    else:
        yield from _paths(form.content) if hasattr(form, "content") else [()]


def _leaves(keys: tuple[str, ...], array: Any) -> Iterator[tuple[tuple[str, ...], Leaf]]:
    if isinstance(array, Mapping):
        for key, each in array.items():
            yield from _leaves((*keys, str(key)), each)
    elif isinstance(array, np.ndarray) and array.dtype == object:
        yield keys, Leaf(array)
    else:
        array = ak.Array(array)
        yield from (((*keys, *fields), Leaf(array, fields)) for fields in _paths(array.layout.form))


def leaves_of(array: Any) -> dict[str, Leaf]:
    """The branches by name. Those of a coffea collection, such as `events.PFCands`, also go by their full names."""
    leaves = {".".join(path): leaf for path, leaf in _leaves((), array) if path}
    if isinstance(array, ak.Array) and (collection := array.layout.purelist_parameter("collection_name")):
        leaves |= {f"{collection}.{name}": leaf for name, leaf in leaves.items()}
    return leaves


def is_dask(array: Any) -> bool:
    return hasattr(type(array), "map_partitions")


class ArrayTree(Tree):
    """An event that is None has no particles. A particle that is None keeps its place."""

    momenta: frozenset[str] = frozenset()

    def recognised(self, layout: Layout | None) -> tuple[Tree, Layout]:
        layout = choose({"array": self}, layout)[1]
        collections = [*layout.particles, *filter(None, [layout.generated])]
        momenta = (name for each in collections for name in (each.pt, each.px, each.py, each.pz))
        self.momenta = frozenset(filter(None, map(self.find, momenta)))
        return self, layout

    def _stored(self, name: str, start: int, stop: int) -> Any:
        return self.branches[name].take()[start:stop]

    def _array(self, name: str, start: int, stop: int) -> ak.Array:
        array = self._stored(name, start, stop)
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
        if is_dask(self._array):
            raise PileupError("only `apply` takes a dask array, without `out` or `entries`. Call its compute() first.")
        leaves = leaves_of(self._array)
        if len(lengths := {len(leaf.array) for leaf in leaves.values()} or {len(self._array)}) > 1:
            raise PileupError("its fields hold different numbers of events. Apply the same selection to all.")
        return ArrayTree(lengths.pop(), leaves).recognised(self._chosen)

    def needed_leaves(self) -> set[str]:
        """The names among `leaves_of` that reading may touch, generator particles apart."""
        tree, layout = self._source
        wanted = [name for _, name in layout.event]
        for each in layout.particles:
            wanted += [*each.measured, *((each.truth and each.truth.branch, each.share) if self.truth else ())]
        return tree.branches.keys() & {*map(tree.find, wanted), *tree.sources}
