"""One row's jet and MET figures, as metrics.json holds them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from pileup.evaluation import tuning
from pileup.evaluation.bootstrap import Bootstrap
from pileup.evaluation.jet_tally import RESOLUTIONS, Measurement
from pileup.evaluation.profiles import report
from pileup.evaluation.quantities import details

Tree = dict[str, Any]


def _block(tree: Tree, measurement: Measurement) -> Tree:
    return tree.setdefault(measurement.reference, {}).setdefault(measurement.region, {})


class RowPhysics:
    def __init__(self, measurements: Iterable[Measurement], bootstrap: Bootstrap) -> None:
        self._measured = [(each, *details(each.name, each.residuals, bootstrap)) for each in measurements]

    @np.errstate(divide="ignore", invalid="ignore")
    def against(self, tuned: RowPhysics) -> Tree:
        """The figures, and tuned PUPPI's resolutions over them. Bins follow the reference, so they are the same."""
        physics: Tree = {}
        ratios: Tree = {}
        for (ours, points, histograms), (puppi, their_points, _) in zip(self._measured, tuned._measured, strict=True):
            name = ours.name
            _block(physics, ours).update(report(ours.figures, points))
            _block(physics, ours)[name] |= histograms
            if name in RESOLUTIONS[ours.region]:
                in_bins = [
                    point._replace(figures={name: theirs.figures[name] / point.figures[name]})
                    for point, theirs in zip(points, their_points, strict=True)
                ]
                _block(ratios, ours).update(report({name: puppi.figures[name] / ours.figures[name]}, in_bins))
        return {"physics": physics, "tuned_puppi_ratio": ratios}

    def settings(self) -> Tree:
        tree: Tree = {}
        for each, _, _ in self._measured:
            _block(tree, each)[each.name] = {
                part: tuning.SETTINGS[part][i]._asdict() for part, i in each.setting.items()
            }
        return {"settings": tree}
