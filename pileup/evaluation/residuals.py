"""Weighted events set against a reference, jet by jet and event by event."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from pileup.evaluation.bootstrap import group_of
from pileup.evaluation.calibration import JetCalibration
from pileup.evaluation.isolated import Isolated
from pileup.evaluation.profiles import Table, joined
from pileup.evaluation.regions import Region, regions
from pileup.events import Array, Events, Particles
from pileup.physics.acceptance import inside
from pileup.physics.jets import Jets, match, weighted

_MIN_MASS = 1.0  # GeV, of reference jets
_SUMS = "momentum", "reference", "isolated", "isolated_reference"


def event_labels(events: Events) -> Table:
    """Each event's number, its bootstrap group and its pileup: the file's count of vertices, or else an estimate."""
    pileup = events.info["n_vertices"] if "n_vertices" in events.info else events.pileup_level()
    numbers = np.arange(len(events), dtype=np.int32)
    return {"event": numbers, "group": group_of(numbers), "pileup": pileup.astype(np.float32)}


def renumbered(table: Table, before: int) -> Table:
    """A table with the labels of events that come after so many others."""
    return table | {"event": (numbers := table["event"] + np.int32(before)), "group": group_of(numbers)}


@dataclass(frozen=True)
class Residuals:
    """All tables have the events' labels, and those of jets also pt, eta and zone."""

    events: Table  # sums as px + i py: `momentum` and `reference` without the isolated objects, then of those alone
    jets: Table  # per reference jet: its mass and shapes, and as found_* those of its partner, NaN if it has none
    found: Table  # per jet that was found: whether it is `real`, that is, near a jet of the reference

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        return cls(*(joined([getattr(part, table) for part in parts]) for table in ("events", "jets", "found")))

    def after(self, events: int) -> Self:
        return type(self)(*(table and renumbered(table, events) for table in (self.events, self.jets, self.found)))

    @cached_property
    def calibration(self) -> JetCalibration:
        return JetCalibration(self.jets)

    def plus_momentum(self, other: Self) -> Self:
        """These jets, with the momentum sums of both regions."""
        sums = {name: self.events[name] + other.events[name] for name in _SUMS if name in self.events}
        return replace(self, events=self.events | sums)


class _JetReference:
    def __init__(self, hadrons: Particles, region: Region, labels: Table) -> None:
        self.region, self.labels = region, labels
        jets = self.all_jets = region.find_jets(hadrons)
        self.jets = jets.select((jets.pt > region.min_pt) & inside(jets, region.jets) & (jets.mass > _MIN_MASS))
        self.measured = "pt", "mass", *region.shapes
        self.columns = self._table(self.jets) | {name: self.jets.column(name).astype("f4") for name in self.measured}

    def _table(self, jets: Jets) -> Table:
        place = {"pt": jets.pt.astype("f4"), "eta": np.abs(jets.eta).astype("f4"), "zone": self.region.zone(jets)}
        return {name: column[jets.event_index] for name, column in self.labels.items()} | place

    def compare(self, jets: Jets) -> tuple[Table, Table]:
        partner = match(self.jets, jets, self.region.match_radius)
        partners = {
            f"found_{name}": np.append(jets.column(name), np.nan)[partner].astype("f4") for name in self.measured
        }
        # Calibration may yet lift these over the threshold.
        hard = jets.select((jets.pt > self.region.min_pt / 2) & inside(jets, self.region.jets))
        return self.columns | partners, self._table(hard) | {
            "real": match(hard, self.all_jets, self.region.radius) >= 0
        }


class References:
    """What some events look like without pileup.

    "pileup_free" needs truth, and "generator" generator particles. "boson" is only what a dilepton or photon says of
    the summed momentum, and needs neither.
    """

    def __init__(self, isolated: Isolated, labels: Table, names: Sequence[str]) -> None:
        events, self._hadrons = isolated.events, ~isolated.mask
        self.events, self.regions = events, {name: regions(events.detector)[name] for name in names}
        clean: dict[str, tuple[Particles, Particles]] = {}  # the hadrons and the isolated objects
        if events.truth is not None:
            clean["pileup_free"] = self.kept(events.truth.share), isolated.objects
        if (generated := events.generated) is not None:
            mask = isolated.generated_mask
            clean["generator"] = weighted(generated, (~mask).astype(np.float32)), generated.select(mask)
        probes = isolated.probes()
        self._jets: dict[str, dict[str, _JetReference]] = {}
        self._sums: dict[str, dict[str, Table]] = {}
        for name, region in self.regions.items():
            self._jets[name] = {key: _JetReference(hadrons, region, labels) for key, (hadrons, _) in clean.items()}
            found = labels | {"isolated": region.momentum(isolated.objects)}
            self._sums[name] = {
                key: found | {"reference": region.momentum(hadrons), "isolated_reference": region.momentum(objects)}
                for key, (hadrons, objects) in clean.items()
            } | {"boson": labels | {"reference": -found["isolated"], "probe": probes}}

    @property
    def hadrons(self) -> Events:
        """The events without their isolated objects."""
        return self.events.without_truth().select(self._hadrons)

    def kept(self, weight: Array, factor: Array | None = None) -> Particles:
        """The weighted particles, less the isolated objects."""
        return weighted(self.events, weight, (weight if factor is None else factor) * self._hadrons)

    def compare(
        self, kept: Particles, region: str, subtract_areas: bool = False, against: Sequence[str] = ()
    ) -> dict[str, Residuals]:
        """What a row kept of the events, against some references or else each."""
        known_sums = {name: each for name, each in self._sums[region].items() if name in against or not against}
        references = {name: each for name, each in self._jets[region].items() if name in known_sums}
        sums = {"momentum": self.regions[region].momentum(kept)}
        tables = {}
        if references:
            near = [each.jets for each in references.values() if region == "wide"]  # they are rare, and costly to groom
            jets = self.regions[region].find_jets(kept, subtract_areas, near)
            tables = {name: reference.compare(jets) for name, reference in references.items()}
        return {name: Residuals(known | sums, *tables.get(name, ({}, {}))) for name, known in known_sums.items()}
