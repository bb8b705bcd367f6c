"""PUPPI at its best: a scan over its neutral cuts, central and forward apart."""

from collections.abc import Iterator
from dataclasses import replace

from pileup.events import TRACKER_ETA, Array, Events
from pileup.physics.puppi import Cut, Puppi, measure_shapes

# On weight × pT, in GeV. The last forward cut leaves only the protected hard particles.
CUTS = {"central": (0, 0.5, 1, 1.5, 2, 2.5, 3, 4, 5), "forward": (0, 1, 2, 3, 4, 6, 9, 13, 20, 1000)}

_UNCUT = Puppi(min_weight=0, reference_eta=TRACKER_ETA)


def puppi_with(central: float | None = None, forward: float | None = None) -> Puppi:
    """The PUPPI of one point of the scan. A region without a cut keeps CMS's."""
    puppi = _UNCUT if central is None else replace(_UNCUT, central=Cut(central))
    return puppi if forward is None else replace(puppi, endcap=Cut(forward), forward=Cut(forward))


def scan(events: Events, regions: tuple[str, ...] = tuple(CUTS)) -> Iterator[tuple[str, int, Array]]:
    """The region, the index of the cut, and the weights, at every point."""
    shapes = measure_shapes(events, _UNCUT.reference_eta)
    for region in regions:
        for index, cut in enumerate(CUTS[region]):
            yield region, index, puppi_with(**{region: cut}).cut(events, shapes).weight
