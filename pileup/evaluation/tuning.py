"""PUPPI at its best: a scan over its settings, central and forward apart."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from pileup.events import TRACKER_ETA, Array, Events
from pileup.physics.puppi import Puppi, Zone


class Setting(NamedTuple):
    cut: float  # on weight × pT, in GeV
    cms_factors: bool = False  # whether to carry α forward with CMS's factors, which suit only some calorimeters


SETTINGS = {
    "central": [Setting(cut) for cut in (0, 0.5, 1, 1.5, 2, 2.5, 3, 4, 5)],
    "forward": [Setting(cut, factors) for factors in (True, False) for cut in (0, 1, 2, 3, 4, 6, 9, 13, 20)],
}

_BASE = Puppi(min_weight=0, reference_eta=TRACKER_ETA)


def puppi_with(central: Setting | None = None, forward: Setting | None = None) -> Puppi:
    """The PUPPI of one point of the scan. A region that is not given keeps CMS's settings."""

    def changed(zone: Zone, setting: Setting | None) -> Zone:
        if setting is None:
            return zone
        return zone._replace(cut=setting.cut, cut_per_vertex=0) if setting.cms_factors else Zone(setting.cut)

    endcap, calorimeter = (changed(zone, forward) for zone in (_BASE.endcap, _BASE.forward))
    return replace(_BASE, central=changed(_BASE.central, central), endcap=endcap, forward=calorimeter)


def scan(events: Events, regions: tuple[str, ...] = tuple(SETTINGS)) -> Iterator[tuple[str, int, Array]]:
    """The region, the index of the setting, and the weights, at every point."""
    shapes = _BASE.measure(events)
    for region in regions:
        for index, setting in enumerate(SETTINGS[region]):
            yield region, index, puppi_with(**{region: setting}).weigh(events, shapes).weight
