"""What a model remembers of the events it has seen."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from pileup.detector import Detector
from pileup.events import Events, Vertex
from pileup.settings import Settings

_MIN_PARTICLES = 300  # fewer say little about a sample
_TOLERANCE, _REACH_TOLERANCE = 1.3, 0.25
_TOLERANCES = {"tracks_per_associated": 1.1}
_QUANTITIES = {
    "neutrals_per_track": "number of central neutrals per track",
    "neutral_pt": "median pT of central neutrals (GeV)",
    "tracks_per_associated": "number of central tracks for each that has a vertex",
    "forward_pt": "median pT of forward particles (GeV)",
}


def _measure(events: Events) -> dict[str, float]:
    neutrals, forward = (
        events.pt[events.central & events.neutral],
        events.pt[np.abs(events.eta) > events.detector.tracker_eta],
    )
    tracks = int(events.central.sum()) - len(neutrals)
    measured: dict[str, float] = {}
    if len(neutrals) >= _MIN_PARTICLES:
        measured |= {"neutrals_per_track": len(neutrals) / max(tracks, 1), "neutral_pt": float(np.median(neutrals))}
    if tracks >= _MIN_PARTICLES:
        measured["tracks_per_associated"] = tracks / max(int((events.central & (events.vertex <= Vertex.LC)).sum()), 1)
    if len(forward) >= _MIN_PARTICLES:
        measured["forward_pt"] = float(np.median(forward))
    return measured


class Profile(Settings):
    """The lowest and highest values of a few quantities that need no truth."""

    pileup: tuple[float, float]
    ranges: dict[str, tuple[float, float]]
    reaches: tuple[float, ...] = ()  # of the trackers, if the model follows them

    @classmethod
    def of(cls, samples: Sequence[Events]) -> Self:
        """The profile that spans the samples, each taken in three bands of pileup."""
        levels = [sample.pileup_level() for sample in samples]
        bands = [
            _measure(sample[np.sort(band)])
            for sample, level in zip(samples, levels, strict=True)
            for band in [*np.array_split(np.argsort(level), 3), np.arange(len(level))]
        ]
        values = {name: [band[name] for band in bands if name in band] for name in _QUANTITIES}
        low, high = np.quantile(np.concatenate(levels), [0.01, 0.99])
        ranges = {name: (min(seen), max(seen)) for name, seen in values.items() if seen}
        return cls(pileup=(low, high), ranges=ranges, reaches=sorted({each.detector.tracker_eta for each in samples}))

    def cautions(self, events: Events, detector: Detector) -> list[str]:
        """The profile counts pileup by the tracks of `detector`."""
        found = []
        reach = events.detector.tracker_eta
        nearest = min(self.reaches or [detector.tracker_eta], key=lambda seen: abs(seen - reach))
        if abs(reach - nearest) > _REACH_TOLERANCE:
            found.append(f"The tracker reaches |η| = {reach:g}; the model was trained for {nearest:g}.")
        levels = events.pileup_level()[events.counts > 0]
        low, high = np.multiply(self.pileup, detector.tracks_per_collision / events.detector.tracks_per_collision)
        if len(levels) and np.mean((levels < low / _TOLERANCE - 1) | (levels > high * _TOLERANCE + 1)) > 0.2:
            found.append(f"The pileup level is about {levels.mean():.0f}; the model has seen {low:.0f} to {high:.0f}.")
        for name, value in _measure(events).items():
            low, high = self.ranges.get(name, (value, value))
            tolerance = _TOLERANCES.get(name, _TOLERANCE)
            if not low / tolerance <= value <= high * tolerance:
                found.append(f"The {_QUANTITIES[name]} is {value:.2f}; the model has seen {low:.2f} to {high:.2f}.")
        if len(levels) >= 5 and np.mean(events.count(events.vertex == Vertex.LC) == 0) > 0.5:
            found.append("Most events have no track from the leading vertex, which the model relies on.")
        return found
