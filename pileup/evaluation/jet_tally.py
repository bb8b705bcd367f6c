"""One row's residuals, gathered chunk by chunk, and the figures drawn from them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from pileup.evaluation import tuning
from pileup.evaluation.bootstrap import Bootstrap, Figures
from pileup.evaluation.isolated import PROBES
from pileup.evaluation.quantities import MIN_RECOIL, commonest_probe, measure
from pileup.evaluation.residuals import References, Residuals
from pileup.events import Particles, Weights

RESOLUTIONS = {
    "central": ("jet_pt", "jet_pt_calibrated", "jet_mass", "constituents", "met"),
    "forward": ("jet_pt", "jet_pt_calibrated", "jet_mass"),
    "wide": ("jet_pt", "jet_mass", "soft_drop_mass", "constituents"),
    "full": ("met", "recoil_error", "recoil_parallel", "recoil_perpendicular"),
}
# Measured at another's setting. Few events have a boson, and a scan would fit the noise of their widths.
_COMPANIONS = {
    "jet_pt_calibrated": ("purity", "pileup_jets"),
    "recoil_error": ("recoil_parallel", "recoil_perpendicular"),
}
_MIN_RECOILING_SHARE = 1 / 3  # of events; with fewer, the hadrons have nothing to recoil against


class Measurement(NamedTuple):
    reference: str
    region: str
    name: str
    setting: dict[str, int]  # the index of the best setting in each region that matters
    residuals: Residuals
    figures: Figures


class JetTally:
    """Holds a row at one or, for tuned PUPPI, several settings per region. Each resolution takes the best."""

    def __init__(self) -> None:
        # By reference and region, then setting, then chunk.
        self._parts: dict[tuple[str, str], dict[int, list[Residuals]]] = defaultdict(partial(defaultdict, list))

    def add(
        self,
        references: References,
        kept: Particles,
        regions: Sequence[str] = (),
        setting: int = 0,
        subtract_areas: bool = False,
        against: Sequence[str] = (),
    ) -> None:
        """Add what was kept of a chunk, in the given regions and against the given references, or else all."""
        for region in regions or references.regions:
            for reference, residuals in references.compare(kept, region, subtract_areas, against).items():
                self._parts[reference, region][setting].append(residuals)

    def extend(self, later: JetTally, events: int) -> None:
        """Add the tally of what follows the `events` so far."""
        for key, settings in later._parts.items():
            for setting, parts in settings.items():
                self._parts[key][setting] += [part.after(events) for part in parts]

    def add_weights(self, references: References, weights: Weights) -> None:
        """A weight is a share of the detector's own event. The factor is what aims at the generator, or a boson."""
        if weights.factor is weights.weight:
            return self.add(references, references.kept(weights.weight))
        self.add(references, references.kept(weights.weight), against=["pileup_free"])
        return self.add(references, references.kept(weights.weight, weights.factor), against=["generator", "boson"])

    def add_scan(self, references: References) -> None:
        for regions, setting, kept in tuning.scan(references.hadrons, tuple(references.regions)):
            self.add(references, kept, regions, setting)

    def probe(self, bootstrap: Bootstrap) -> tuple[str, int] | None:
        """What the recoil is measured against and in how many events, if enough have a dilepton or photon."""
        probes = np.concatenate([part.events["probe"] for part in self._parts["boson", "central"][0]])
        index = commonest_probe(probes)
        (kind, share), events = list(PROBES.items())[index], int(np.sum(probes == index))
        return (kind, events) if bootstrap.is_common(events, share) else None

    def measurements(self, bootstrap: Bootstrap, references: Sequence[str]) -> Iterator[Measurement]:
        for reference in references:
            candidates = {
                region: [Residuals.concatenate(parts) for parts in settings.values()]
                for (key, region), settings in self._parts.items()
                if key == reference
            }
            for region, names in self._wanted(reference, set(candidates)).items():
                for name in names:
                    setting, residuals = tuning.choose(name, region, candidates)
                    for each in name, *_COMPANIONS.get(name, ()):
                        figures = measure(each, residuals, bootstrap)
                        yield Measurement(reference, region, each, setting, residuals, figures)

    def _wanted(self, reference: str, regions: set[str]) -> dict[str, tuple[str, ...]]:
        wanted = {region: names for region, names in RESOLUTIONS.items() if region in regions and reference != "boson"}
        if "forward" in regions:
            wanted["full"] = ("met",) * (reference != "boson") + ("recoil_error",) * (
                reference == "boson" or self._has_recoil()
            )
        return wanted

    def _has_recoil(self) -> bool:
        """Whether the generator's hadrons often fail to balance, as in Z(νν)."""
        if ("generator", "forward") not in self._parts:
            return False
        chunks = zip(*(self._parts["generator", region][0] for region in ("central", "forward")), strict=True)
        sums = np.concatenate([central.plus_momentum(forward).events["reference"] for central, forward in chunks])
        return bool(np.mean(np.abs(sums) > MIN_RECOIL) > _MIN_RECOILING_SHARE)
