"""PUPPI at its best: a scan over its cone and its cut, central and forward apart, and the choice among the points."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, product
from typing import NamedTuple

import numpy as np

from pileup.evaluation.bootstrap import Bootstrap
from pileup.evaluation.quantities import measure
from pileup.evaluation.residuals import Residuals
from pileup.events import Array, Events, Particles, Vertex
from pileup.physics.jets import weighted
from pileup.physics.puppi import Puppi, Zone, least_weight

MAX_FORWARD_PILEUP_JETS = 0.5  # per event
_MIN_RELATIVE_MATCHING = 0.8


class Setting(NamedTuple):
    cone: float
    cut: float  # on weight × pT, in GeV
    cms_factors: bool = False  # whether to carry α forward with CMS's factors, which suit only some calorimeters
    median_factor: float = 1.0  # in their place


# A raised median drops pileup jets yet keeps the soft parts of real ones, which a hard cut does not.
_FORWARD_CUTS = {
    (True, 1.0): (4, 9, 14, 20),
    (False, 1.0): (1.5, 4, 6, 9, 11, 14),
    (False, 1.1): (2, 4),
    (False, 1.2): (1, 3),
}
SETTINGS = {
    "central": [Setting(*point) for point in product((0.1, 0.15, 0.2, 0.3, 0.4), (0, 0.5, 1, 1.5, 2, 3, 4))],
    "forward": [
        Setting(cone, cut, *factors)
        for cone in (0.2, 0.3, 0.4)
        for factors, cuts in _FORWARD_CUTS.items()
        for cut in cuts
    ],
}

# The plain recipe. Protecting photons would only let fakes in, since the real ones are set aside.
_BASE = Puppi(min_weight=0, reference_eta=np.inf, low_pileup_correction=False, photon_pt=np.inf)
_NOMINAL = Bootstrap(1, replicas=0)


def puppi_with(central: Setting | None = None, forward: Setting | None = None) -> Puppi:
    """The PUPPI of one point of the scan. A region that is not given keeps CMS's cone and cuts."""
    puppi = replace(_BASE, central=Zone(central.cut), cone=central.cone) if central else _BASE
    if forward:
        endcap, calorimeter = (
            zone._replace(cut=forward.cut, cut_per_vertex=0)
            if forward.cms_factors
            else Zone(forward.cut, 0, forward.median_factor)
            for zone in (_BASE.endcap, _BASE.forward)
        )
        puppi = replace(puppi, endcap=endcap, forward=calorimeter, forward_cone=forward.cone)
    return puppi


def scan(events: Events, regions: Sequence[str]) -> Iterator[tuple[list[str], int, Particles]]:
    """At every point: the regions that it is for, its index, and the weighted particles."""
    central = np.abs(events.eta) < events.detector.tracker_eta
    unsettled = (events.vertex != Vertex.LC) & (events.vertex != Vertex.OC)
    for part, settings in SETTINGS.items():
        served = [region for region in regions if (region == "forward") == (part == "forward")]
        sample, scanned = (
            (events.select(central), unsettled[central]) if part == "central" else (events, unsettled & ~central)
        )
        for _, points in groupby(enumerate(settings if served else ()), lambda point: point[1].cone):
            shapes = None
            for uncut, cuts in groupby(points, lambda point: point[1]._replace(cut=0)):
                puppi = puppi_with(**{part: uncut})
                shapes = shapes or puppi.measure(sample)
                weight = puppi.weigh(sample, shapes).weight
                columns = {"weight": weight, "scanned": scanned}
                left = Particles(sample.offsets, sample.pt, sample.eta, sample.phi, columns=columns).select(weight > 0)
                for index, setting in cuts:
                    yield served, index, _after_cut(left, setting.cut)


def _after_cut(particles: Particles, cut: float) -> Particles:
    weight = particles.columns["weight"]
    dropped = particles.columns["scanned"] & (weight * particles.pt < cut)
    return weighted(particles, np.where(dropped, least_weight(particles.pt), weight))


def choose(name: str, region: str, candidates: Mapping[str, list[Residuals]]) -> tuple[dict[str, int], Residuals]:
    """The setting with the smallest resolution `name`, by part of the scan, and its residuals."""
    if region != "full":
        index = _best(name, candidates[region], region == "forward")
        return {"forward" if region == "forward" else "central": index}, candidates[region][index]
    central, forward, inner, outer = candidates["central"], candidates["forward"], 0, -1
    for _ in range(2):  # each part in turn, given the other
        inner = _best(name, [each.plus_momentum(forward[outer]) for each in central])
        outer = _best(name, [central[inner].plus_momentum(each) for each in forward])
    return {"central": inner, "forward": outer}, central[inner].plus_momentum(forward[outer])


def _best(name: str, candidates: list[Residuals], is_forward: bool = False) -> int:
    if len(candidates) == 1:
        return 0

    def values(quantity: str, figure: str) -> Array:
        return np.array([measure(quantity, each, _NOMINAL)[figure][0] for each in candidates])

    allowed = np.ones(len(candidates), bool)
    if is_forward:  # with no tracks, resolution can be bought by keeping pileup or by losing jets
        rate, matched = values("pileup_jets", "pileup_jets"), np.nan_to_num(values("jet_pt", "matched"))
        allowed = rate <= max(MAX_FORWARD_PILEUP_JETS, rate.min())
        allowed &= matched >= _MIN_RELATIVE_MATCHING * matched[allowed].max()
    resolution = values(name, name)
    if name == "jet_pt_calibrated" and np.isnan(resolution[allowed]).all():
        resolution = values("jet_pt", "jet_pt")  # too few jets to calibrate, yet efficiency and purity need a setting
    ranked = np.flatnonzero(allowed)
    return int(ranked[np.argmin(np.where(resolution[ranked] >= 0, resolution[ranked], np.inf))])
