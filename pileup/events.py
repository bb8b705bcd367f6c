"""Events as flat particle columns plus offsets, with truth held apart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property, reduce
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from pileup.columns import MAX_ETA, common_type, flat, is_free_name, normalised
from pileup.columns import Array as Array
from pileup.columns import Vertex as Vertex
from pileup.detector import Detector
from pileup.errors import PileupError
from pileup.pdg import Kind as Kind

MIN_SCORED_PT = 0.5  # GeV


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
        return {
            name: each for name, each in self._fields().items() if isinstance(each, np.ndarray) and name != "offsets"
        }

    def column(self, name: str) -> Array:
        """The built-in or named column `name`."""
        if name not in (present := self.built_in() | self.columns):
            key = "`type`, the particle type," if name == "kind" else "it"
            raise PileupError(f"The events lack the column {name!r}. Add {key} to the branch map, and read them again.")
        return present[name]

    def count(self, mask: Array) -> Array:
        """How many particles of each event pass `mask`."""
        words = np.zeros(len(self.pt) // 64 + 1, "<u8")  # counting bits is several times faster than listing the rows
        packed = np.packbits(self._checked(mask), bitorder="little")
        words.view(np.uint8)[: len(packed)] = packed
        word, bit = np.divmod(self.offsets, 64)
        through_word = np.bitwise_count(words).cumsum(dtype=np.int64)[word]
        before = through_word - np.bitwise_count(words[word] >> bit.astype("u8"))
        return before[1:] - before[:-1]

    def blocks(self, particles: int) -> list[tuple[int, int]]:
        """The bounds of consecutive runs of whole events, each with about so many particles."""
        cuts = np.flatnonzero(np.diff(self.offsets[:-1] // particles)) + 1
        return list(pairwise([0, *cuts.tolist(), len(self)]))

    def select(self, mask: Array) -> Self:
        """The same events with only the particles that pass `mask`."""
        rows = np.flatnonzero(self._checked(mask))
        return self.regroup(rows, np.searchsorted(rows, self.offsets))

    def regroup(self, rows: Array | slice, offsets: Array) -> Self:
        """The particles at `rows`, divided into events by `offsets`. Per-event data stays as it is."""
        return self.replace_unchecked(offsets=offsets, **self._map_particles(lambda column: column[rows]))

    def __getitem__(self, events: int | slice | Array | Sequence[int]) -> Self:
        """The events at an index, in a slice, at several indices, or passing a mask."""
        chosen = np.arange(len(self))[events].reshape(-1)
        counts = self.counts[chosen]
        rows: Array | slice
        if len(chosen) and (np.diff(chosen) == 1).all():
            rows = slice(self.offsets[chosen[0]], self.offsets[chosen[-1] + 1])
        else:
            rows = ranges(self.offsets[chosen], counts)
        return self.regroup(rows, offsets_from(counts)).replace_unchecked(**self._pick_events(chosen))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """All events of `parts`, in order. What a part lacks is NaN in named columns, and else dropped."""
        if len(parts) == 1:
            return parts[0]
        names = [column.name for column in fields(cls) if column.name not in ("offsets", "columns")]
        joined = {name: _join([getattr(part, name) for part in parts]) for name in names}
        joined["columns"] = {
            name: np.concatenate([part.columns.get(name, np.full_like(part.pt, np.nan)) for part in parts])
            for name in dict.fromkeys(name for part in parts for name in part.columns)
        }
        return cls._unchecked(joined | {"offsets": offsets_from(np.concatenate([part.counts for part in parts]))})

    def normalised(self) -> Particles:
        """The momenta and named columns, checked and in their proper form."""
        return Particles(**_normalised(self, {}))

    def replace_unchecked(self, **changes: Any) -> Self:
        """`dataclasses.replace` for values that are known to be in their proper form."""
        return self._unchecked(self._fields() | changes)

    def _fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @classmethod
    def _unchecked(cls, values: dict[str, Any]) -> Self:
        vars(new := object.__new__(cls)).update(values)
        return new

    def _checked(self, mask: Array) -> Array:
        mask = flat("A mask", mask, len(self.pt))
        if mask.dtype != bool and not np.isin(mask, (0, 1)).all():
            raise PileupError("A mask must hold True or False for each particle, not indices.")
        return mask.astype(bool, copy=False)

    def _map_particles(self, change: Callable[[Array], Array]) -> dict[str, Any]:
        named = {name: change(values) for name, values in self.columns.items()}
        return {name: change(values) for name, values in self.built_in().items()} | {"columns": named}

    def _pick_events(self, chosen: Array) -> dict[str, Any]:
        return {}


@dataclass(frozen=True, eq=False, repr=False)
class Events(Particles):
    """Reconstructed events, with every particle in the order of the input.

    Making them, from arrays or lists and with PDG codes or Kinds, checks the columns and brings them to the form below.
    """

    charge: Array  # int8
    vertex: Array  # int8, a Vertex; NEUTRAL exactly where the charge is 0
    kind: Array | None = None  # int8, a Kind
    stored_weight: Array | None = None  # float32, the experiment's own PUPPI weight
    truth: Truth | None = None
    generated: Particles | None = None  # visible generator particles of the leading collision
    # One value per event, where known: file, entry, run, lumi, event, n_vertices.
    info: dict[str, Array] = field(default_factory=dict)
    detector: Detector = Detector()

    def __post_init__(self) -> None:
        optional = {"kind": self.kind, "stored_weight": self.stored_weight} | (vars(self.truth) if self.truth else {})
        own = {"charge": self.charge, "vertex": self.vertex} | {k: v for k, v in optional.items() if v is not None}
        values = _normalised(self, own)
        if self.truth:
            values["truth"] = Truth(values.pop("is_lc"), values.pop("share"))
        size = len(values["offsets"]) - 1
        if self.generated is not None:
            values["generated"] = self.generated.normalised()
            if len(self.generated) != size:
                raise PileupError(f"generated has {len(self.generated)} events, and must have all {size}.")
        values["info"] = {name: flat(f"info[{name!r}]", each, size, "event") for name, each in self.info.items()}
        vars(self).update(values)

    @cached_property
    def unmeasured(self) -> Array:
        """The particles whose momentum was NaN, infinite or impossible, and that now stand as OC tracks without pT."""
        return (self.pt == 0) & (self.eta == MAX_ETA) & (self.vertex == Vertex.OC.value)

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
        return self.replace_unchecked(truth=None, generated=None)

    def without_track_columns(self, mask: Array) -> Self:
        """The particles that pass `mask` lose their values in the named columns that no neutral has."""
        return self.replace_unchecked(
            columns={
                name: np.where(mask & np.isnan(values[self.neutral]).all(), np.float32("nan"), values)
                for name, values in self.columns.items()
            }
        )

    def require_truth(self, purpose: str) -> Truth:
        if self.truth is None:
            raise PileupError(f"{purpose} needs truth, and these events have none. `pileup inspect FILE` says why.")
        return self.truth

    def _map_particles(self, change: Callable[[Array], Array]) -> dict[str, Any]:
        truth = self.truth and Truth(change(self.truth.is_lc), change(self.truth.share))
        return super()._map_particles(change) | {"truth": truth}

    def _pick_events(self, chosen: Array) -> dict[str, Any]:
        generated = None if self.generated is None else self.generated[chosen]
        return {"generated": generated, "info": {name: values[chosen] for name, values in self.info.items()}}


def _normalised(particles: Particles, others: dict[str, Any]) -> dict[str, Any]:
    if taken := [name for name in particles.columns if not is_free_name(name)]:
        raise PileupError(f"{taken[0]!r} cannot name a column. Use an identifier that no built-in column has.")
    momenta = {"pt": particles.pt, "eta": particles.eta, "phi": particles.phi}
    offsets, values = normalised(particles.offsets, momenta | others | particles.columns)
    named = {name: values.pop(name) for name in particles.columns}
    return values | {"offsets": offsets, "columns": named}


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
    return np.concatenate(parts, dtype=common_type(*parts), casting="unsafe")


class _Pair(NamedTuple):
    score: Array  # the classifier's output, LC above 0.5
    weight: Array  # the expected LC share of the particle's energy


class Weights(_Pair):
    """Three float32 values for every particle of some events, in their order. It unpacks as `score, weight`."""

    NAMES = "score", "weight", "factor"
    factor: Array  # what brings the particle's momentum closest to the generator's; by default the weight

    def __new__(cls, score: Array, weight: Array, factor: Array | None = None) -> Self:
        new = super().__new__(cls, score, weight)
        new.factor = weight if factor is None else factor
        return new

    def _replace(self, /, **changes: Array) -> Self:
        own = {} if self.factor is self.weight else {"factor": self.factor}
        return type(self)(**self._asdict() | own | changes)

    def named(self) -> dict[str, Array]:
        return {name: getattr(self, name) for name in self.NAMES}

    def map(self, change: Callable[[Array], Array]) -> Self:
        factor = None if self.factor is self.weight else change(self.factor)
        return type(self)(change(self.score), change(self.weight), factor)
