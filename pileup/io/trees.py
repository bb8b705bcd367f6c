"""The branches that a format's reader supplies, stored or derived."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import awkward as ak
import numpy as np

from pileup.errors import PileupError
from pileup.events import Array, offsets_from

_PROBED_EVENTS = 20


class Column(NamedTuple):
    """The values of one branch in consecutive events."""

    counts: Array
    values: Array


def _spelling(name: str) -> str:
    """`PF/PF.PT`, `PF.PT` and uproot's rewritten `PF_PT` are one name."""
    return name.rsplit("/", 1)[-1].replace(".", "_")


class Tree:
    """Named branches. Storage blocks are decoded once each as long as reads go forwards."""

    def __init__(self, n_events: int, branches: dict[str, Any]) -> None:
        self.n_events = n_events
        self.branches = branches
        self._spellings = {_spelling(name): name for name in reversed(branches)}
        self._derived: dict[str, Callable[[int, int], Column]] = {}
        self.sources: set[str] = set()  # stored branches behind derived ones, for readers that must know ahead
        self._decoded: dict[str, tuple[int, Array, Array]] = {}  # first event, offsets, values

    def derive(self, name: str, compute: Callable[[int, int], Column]) -> None:
        """Add a branch that is computed, for a range of events, when it is read."""
        self._spellings[_spelling(name)], self._derived[name] = name, lru_cache(1)(compute)

    def is_filled(self, wanted: str | None) -> bool:
        """Whether a branch of errors has a positive value in the first events. Formats reserve more than they fill."""
        name = self.find(wanted)
        return name is not None and bool((self.read(name, 0, min(self.n_events, _PROBED_EVENTS)).values > 0).any())

    def branch(self, name: str) -> Any:
        """The format's own object for a stored branch."""
        return self.branches[name]

    def find(self, wanted: str | None) -> str | None:
        """The branch that a branch map's `a | b?` means, if the tree has it."""
        for name in wanted.rstrip("?").split("|") if wanted else ():
            name = name.strip()
            if found := name if name in self.branches else self._spellings.get(_spelling(name)):
                return found
        return None

    def read(self, name: str, start: int, stop: int) -> Column:
        if start == stop:
            return Column(np.zeros(0, np.int64), np.zeros(0, np.float32))
        if name in self._derived:
            return self._derived[name](start, stop)
        first, offsets, values = self._decoded.get(name, (0, np.zeros(1, np.int64), np.zeros(0)))
        end = first + len(offsets) - 1
        if not first <= start < end:
            edges = self._block_edges(name)
            first = edges[bisect_right(edges, start) - 1]
            counts, values = self._decode(name, first, stop)
            offsets = offsets_from(counts)
        elif stop > end:
            kept, more = offsets[start - first :], self._decode(name, end, stop)
            values = np.concatenate([values[kept[0] :], more.values])
            first, offsets = start, offsets_from(np.concatenate([np.diff(kept), more.counts]))
        self._decoded[name] = first, offsets, values
        wanted = offsets[start - first : stop - first + 1]
        return Column(np.diff(wanted), values[wanted[0] : wanted[-1]])

    def counts(self, name: str) -> Array:
        """The branch's length in every event."""
        step = 500
        starts = range(0, max(self.n_events, 1), step)
        return np.concatenate([self.read(name, start, min(start + step, self.n_events)).counts for start in starts])

    def _decode(self, name: str, start: int, stop: int) -> Column:
        """From `start` to the end of the block that holds the last wanted event."""
        edges = self._block_edges(name)
        stop = edges[bisect_left(edges, stop)]
        array = self._array(name, start, stop)
        if len(array) != stop - start:
            raise PileupError(f"the branch {name} has fewer entries than its tree. Write the file again.")
        if array.ndim == 1:
            counts, content = np.ones(len(array), np.int64), array.layout
        else:  # ak.num and ak.flatten cost as much as reading a small branch
            lists = array.layout.to_ListOffsetArray64(True)
            counts, content = np.diff(lists.offsets.data), lists.content[: lists.offsets[-1]]
        values = content.to_backend_array(allow_missing=False)
        if values.ndim != 1 or values.dtype.kind not in "biuf":
            raise PileupError(f"the branch {name} does not hold plain numbers. Check the branch map.")
        return Column(counts, values)

    def _block_edges(self, name: str) -> Sequence[int]:
        return range(self.n_events + 1)

    def _array(self, name: str, start: int, stop: int) -> ak.Array:
        return self.branch(name).array(entry_start=start, entry_stop=stop, array_cache=None)
