"""Events as flat particle columns plus offsets, with truth held apart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from functools import cached_property, reduce
from itertools import pairwise
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from pileup.detector import Detector
from pileup.errors import PileupError
from pileup.pdg import Kind as Kind

Array = NDArray[Any]

TRACKER_ETA = 2.5
MIN_SCORED_PT = 0.5  # GeV


class Vertex(IntEnum):
    """What tracking says of a particle's origin. The first two equal the class labels."""

    OC = 0
    LC = 1
    NEUTRAL = 2
    UNASSOCIATED = 3


def offsets_from(counts: Array | Sequence[int]) -> Array:
    """Where each of consecutive runs of the given lengths starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])


def ranges(starts: Array, counts: Array) -> Array:
    """`arange(start, start + count)` for each pair, joined."""
    offsets = offsets_from(counts)
    return np.repeat(starts - offsets[:-1], counts) + np.arange(offsets[-1])


@dataclass(frozen=True, eq=False)
class Truth:
    """What only simulation knows of each particle."""

    is_lc: Array  # bool
    share: Array  # float32, the part of its energy that comes from the leading collision


@dataclass(frozen=True, eq=False)
class Particles:
    """Massless particles of consecutive events; event i owns rows offsets[i] to offsets[i + 1]."""

    offsets: Array  # int64, from 0
    pt: Array  # float32, GeV
    eta: Array  # float32
    phi: Array  # float32, in [-π, π]
    # Optional float32 values by name, NaN where unknown.
    columns: dict[str, Array] = field(default_factory=dict, kw_only=True)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self)} events, {len(self.pt)} particles>"

    @cached_property
    def counts(self) -> Array:
        """Particles in each event."""
        return np.diff(self.offsets)

    @cached_property
    def event_index(self) -> Array:
        """The event of each particle."""
        return np.repeat(np.arange(len(self)), self.counts)

    def built_in(self) -> dict[str, Array]:
        """The fields that hold one value per particle, by name."""
        own = {each.name: getattr(self, each.name) for each in fields(self)[1:]}
        return {name: values for name, values in own.items() if isinstance(values, np.ndarray)}

    def column(self, name: str) -> Array:
        """The built-in or named column `name`."""
        if name not in (present := self.built_in() | self.columns):
            raise PileupError(f"The events lack the column {name!r}. Add it to the branch map, or convert them again.")
        return present[name]

    def count(self, mask: Array) -> Array:
        """How many particles of each event pass `mask`."""
        return np.diff(np.searchsorted(np.flatnonzero(mask), self.offsets))

    def blocks(self, particles: int) -> list[tuple[int, int]]:
        """The bounds of consecutive runs of whole events, each with about so many particles."""
        cuts = np.flatnonzero(np.diff(self.offsets[:-1] // particles)) + 1
        return list(pairwise([0, *cuts.tolist(), len(self)]))

    def select(self, mask: Array) -> Self:
        """The same events with only the particles that pass `mask`."""
        rows = np.flatnonzero(mask)
        return self.regroup(rows, np.searchsorted(rows, self.offsets))

    def regroup(self, rows: Array | slice, offsets: Array) -> Self:
        """The particles at `rows`, divided into events by `offsets`. Per-event data stays as it is."""
        return replace(self, offsets=offsets, **self._map_particles(lambda column: column[rows]))

    def __getitem__(self, events: slice | Array | Sequence[int]) -> Self:
        """The events in a slice, at the given indices, or passing a mask."""
        chosen = np.arange(len(self))[events]
        counts = self.counts[chosen]
        rows: Array | slice
        if len(chosen) and (np.diff(chosen) == 1).all():
            rows = slice(self.offsets[chosen[0]], self.offsets[chosen[-1] + 1])
        else:
            rows = ranges(self.offsets[chosen], counts)
        return replace(self.regroup(rows, offsets_from(counts)), **self._pick_events(chosen))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """All events of `parts`, in order. What a part lacks is NaN in named columns, and else dropped."""
        if len(parts) == 1:
            return parts[0]
        names = [column.name for column in fields(cls) if column.name not in ("offsets", "columns")]
        joined = {name: _join([getattr(part, name) for part in parts]) for name in names}
        joined["columns"] = {
            name: np.concatenate([part.columns.get(name, part.pt * np.float32("nan")) for part in parts])
            for name in dict.fromkeys(name for part in parts for name in part.columns)
        }
        return cls(offsets=offsets_from(np.concatenate([part.counts for part in parts])), **joined)

    def _map_particles(self, change: Callable[[Array], Array]) -> dict[str, Any]:
        named = {name: change(values) for name, values in self.columns.items()}
        return {name: change(values) for name, values in self.built_in().items()} | {"columns": named}

    def _pick_events(self, chosen: Array) -> dict[str, Any]:
        return {}


@dataclass(frozen=True, eq=False, repr=False)
class Events(Particles):
    """Reconstructed events, with every particle in the order of the input."""

    charge: Array  # int8
    vertex: Array  # int8, a Vertex; NEUTRAL exactly where the charge is 0
    kind: Array | None = None  # int8, a Kind
    stored_weight: Array | None = None  # float32, the experiment's own PUPPI weight
    truth: Truth | None = None
    generated: Particles | None = None  # visible generator particles of the leading collision
    # One value per event, where known: file, entry, run, lumi, event, n_vertices.
    info: dict[str, Array] = field(default_factory=dict)
    detector: Detector = Detector()

    @cached_property
    def neutral(self) -> Array:
        return self.charge == 0

    @cached_property
    def central(self) -> Array:
        """Inside the tracker and above the pT cut: where classifiers are scored."""
        return (np.abs(self.eta) < self.detector.tracker_eta) & (self.pt > MIN_SCORED_PT)

    def pileup_level(self) -> Array:
        """Each event's number of pileup collisions, estimated from its OC tracks."""
        return self.count(self.central & (self.vertex == Vertex.OC)) / self.detector.tracks_per_collision

    def vertex_count(self) -> Array:
        """Each event's number of vertices: the stored one, or else an estimate."""
        return self.info["n_vertices"] if "n_vertices" in self.info else self.pileup_level() + 1

    def without_truth(self) -> Self:
        return replace(self, truth=None, generated=None)

    def require_truth(self, purpose: str) -> Truth:
        if self.truth is None:
            raise PileupError(f"{purpose} needs truth, and these events have none. `pileup inspect FILE` says why.")
        return self.truth

    def require_kind(self) -> Array:
        if self.kind is None:
            raise PileupError("This model needs the column 'kind' (particle type). Add it to the branch map.")
        return self.kind

    def _map_particles(self, change: Callable[[Array], Array]) -> dict[str, Any]:
        truth = self.truth and Truth(change(self.truth.is_lc), change(self.truth.share))
        return super()._map_particles(change) | {"truth": truth}

    def _pick_events(self, chosen: Array) -> dict[str, Any]:
        generated = None if self.generated is None else self.generated[chosen]
        return {"generated": generated, "info": {name: values[chosen] for name, values in self.info.items()}}


def _join(parts: list[Any]) -> Any:
    """One field of several Events, joined."""
    first = parts[0]
    if any(part is None for part in parts):
        return None
    if isinstance(first, Particles):
        return Particles.concatenate(parts)
    if isinstance(first, Detector):
        return reduce(Detector.shared_with, parts)
    if isinstance(first, Truth):
        return Truth(_join([part.is_lc for part in parts]), _join([part.share for part in parts]))
    if isinstance(first, dict):
        return {name: _join([part[name] for part in parts]) for name in first if all(name in part for part in parts)}
    return np.concatenate(parts)


class Weights(NamedTuple):
    """Two float32 values for every particle of some events, in their order."""

    score: Array  # the classifier's output, LC above 0.5
    weight: Array  # the expected LC share of the particle's energy


class Weighter(Protocol):
    """Anything that weights particles: a trained model, a baseline, the truth."""

    def __call__(self, events: Events, /) -> Weights: ...
