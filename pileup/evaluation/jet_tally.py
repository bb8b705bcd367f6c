"""One row's residuals, gathered chunk by chunk, and the figures drawn from them."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from pileup.evaluation.bootstrap import Bootstrap, Figures
from pileup.evaluation.residuals import Residuals
from pileup.evaluation.resolution import MIN_RECOIL, best, measure

RESOLUTIONS = {
    "central": ("jet_pt", "jet_mass", "met"),
    "forward": ("jet_pt", "jet_mass"),
    "full": ("met", "recoil_parallel", "recoil_perpendicular"),
}
_MIN_RECOILING_SHARE = 1 / 3  # of events; with fewer, the sample has no real missing momentum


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
        self._parts: dict[str, Any] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))

    def add(self, region: str, by_reference: dict[str, Residuals], setting: int = 0) -> None:
        for reference, residuals in by_reference.items():
            self._parts[reference][region][setting].append(residuals)

    def measurements(self, bootstrap: Bootstrap, references: list[str] | None = None) -> Iterator[Measurement]:
        """Every figure against the given references, by default all."""
        references = list(self._parts) if references is None else references
        recoils = "generator" in references and self._has_recoil()
        for reference in references:
            regions = self._parts[reference]
            joined = {
                region: [Residuals.concatenate(parts) for parts in settings.values()]
                for region, settings in regions.items()
            }
            for region, names in RESOLUTIONS.items():
                needed = ("central", "forward") if region == "full" else (region,)
                if set(needed) <= set(joined):
                    wanted = [name for name in names if recoils or not name.startswith("recoil")]
                    candidates = {part: joined[part] for part in needed}
                    for name, setting, residuals in _choose(wanted, candidates):
                        figures = measure(name, residuals, bootstrap)
                        yield Measurement(reference, region, name, setting, residuals, figures)

    def _has_recoil(self) -> bool:
        """Whether the visible generator particles often fail to balance, as in Z(νν)."""
        regions = self._parts["generator"]
        sums = [np.concatenate([part.events["reference"] for part in settings[0]]) for settings in regions.values()]
        return bool(np.mean(np.abs(np.sum(sums, axis=0)) > MIN_RECOIL) > _MIN_RECOILING_SHARE)


def _choose(
    names: list[str], candidates: dict[str, list[Residuals]]
) -> Iterator[tuple[str, dict[str, int], Residuals]]:
    """For each resolution, the best combination of one setting per region."""
    combinations = product(*(range(len(settings)) for settings in candidates.values()))
    settings = [dict(zip(candidates, combination, strict=True)) for combination in combinations]

    def combined(setting: dict[str, int]) -> Residuals:
        first, *others = (candidates[region][index] for region, index in setting.items())
        return first.plus_momentum(*others) if others else first

    for name in names:
        setting = settings[best(name, map(combined, settings))] if len(settings) > 1 else settings[0]
        yield name, setting, combined(setting)
        if name == "jet_pt":
            yield "pileup_jets", setting, combined(setting)
