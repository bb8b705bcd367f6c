"""Particles as tensors, the quantities derived from them, and selections by them. Training, use and export share it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from operator import and_, or_
from typing import Literal, Self

import torch
from torch import Tensor

from pileup.detector import Detector
from pileup.events import Kind, Vertex
from pileup.nn.geometry import event_sums, impact
from pileup.nn.memory import Remembering
from pileup.settings import Sparse

PLAIN = ("pt", "eta", "phi", "charge", "kind", "vertex")


@dataclass(frozen=True, eq=False)
class Columns(Remembering):
    """`columns[name]` is one float32 value for each particle."""

    plain: Mapping[str, Tensor]
    extras: tuple[Tensor, ...]  # the model's further inputs, scaled
    event: Tensor  # of each particle
    offsets: Tensor
    detector: Detector

    def __getitem__(self, name: str) -> Tensor:
        return self.plain[name] if name in self.plain else self.remember(name, lambda: DERIVED[name](self))

    def take(self, rows: Tensor) -> Self:
        """The particles at ascending `rows`."""
        if not torch.compiler.is_exporting() and len(rows) == len(self.event):
            return self
        before = torch.nn.functional.pad(torch.zeros_like(self.event).index_fill(0, rows, 1).cumsum(0), (1, 0))
        plain = {name: column.index_select(0, rows) for name, column in self.plain.items()}
        event, *extras = (column.index_select(0, rows) for column in (self.event, *self.extras))
        return replace(
            self, plain=plain, extras=tuple(extras), event=event, offsets=before.index_select(0, self.offsets)
        )

    def sums(self, *columns: Tensor) -> Tensor:
        """By [column, event]."""
        return event_sums(torch.stack([column.float() for column in columns]), self.offsets)

    def place(self, at_calorimeter: bool) -> tuple[Tensor, Tensor]:
        """η and φ where each particle points, or else where it reaches the calorimeter."""
        if not at_calorimeter:
            return self["eta"], self["phi"]
        return self.remember(
            "impact", lambda: impact(self["pt"], self["eta"], self["phi"], self["charge"], self.detector)
        )


# Stored models name these, so a definition never changes: add a new name instead.
DERIVED: dict[str, Callable[[Columns], Tensor]] = {
    "one": lambda p: torch.ones_like(p["pt"]),
    "abs_eta": lambda p: p["eta"].abs(),
    "log_pt": lambda p: p["pt"].clamp(min=0.05).log(),
    "log_twice_energy": lambda p: p["log_pt"] + p["abs_eta"] + (1 + (-2 * p["abs_eta"]).exp()).log(),
    "beyond_tracker": lambda p: (p["abs_eta"] > p.detector.tracker_eta).float(),
    "past_tracker": lambda p: p["abs_eta"] - p.detector.tracker_eta,
    "landing_eta": lambda p: p.place(True)[0],
    "landing_phi": lambda p: p.place(True)[1],
    "field": lambda p: p["one"] * p.detector.field,
    "tracker_eta": lambda p: p["one"] * p.detector.tracker_eta,
    "lepton": lambda p: ((p["kind"] == float(Kind.ELECTRON)) | (p["kind"] == float(Kind.MUON))).float(),
    "photon": lambda p: (p["kind"] == float(Kind.PHOTON)).float(),
    "lc": lambda p: (p["vertex"] == float(Vertex.LC)).float(),
    "unassociated": lambda p: (p["vertex"] == float(Vertex.UNASSOCIATED)).float(),
}


class Selection(Sparse):
    """The particles that meet every given condition."""

    vertex: tuple[Literal["lc", "oc", "neutral", "unassociated"], ...] = ()
    leptons: bool = True  # whether electrons and muons may pass
    min_pt: float | None = None
    max_pt: float | None = None
    margin: float | None = None  # the most by which |η| may pass the tracker's
    forward_min_pt: float | None = None  # particles beyond the margin pass above this pT

    def mask(self, p: Columns) -> Tensor:
        return p.remember(self, lambda: self._mask(p))

    def _mask(self, p: Columns) -> Tensor:
        def origin(name: str) -> Tensor:
            return p.remember(("from", name), lambda: p["vertex"] == float(Vertex[name.upper()]))

        passed = [] if self.min_pt is None else [p["pt"] > self.min_pt]
        if self.margin is not None:
            near = p["abs_eta"] < p.detector.tracker_eta + self.margin
            passed = [reduce(and_, passed, near)]
            if self.forward_min_pt is not None:
                passed = [passed[0] | ~near & (p["pt"] > self.forward_min_pt)]
        passed += [] if self.max_pt is None else [p["pt"] < self.max_pt]
        passed += [] if self.leptons else [p["lepton"] == 0]
        passed += [reduce(or_, map(origin, self.vertex))] if self.vertex else []
        return reduce(and_, passed or [p["pt"] >= 0])


INFERRED = Selection(vertex=("neutral", "unassociated"))  # the particles that tracking does not settle
