"""Bias and resolution of jets, missing momentum and recoil.

A width is half the 16-84% range. Every resolution is divided by a response, so scaling all weights gains nothing.
"""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from pileup.evaluation.bins import JET_PT_EDGES, PILEUP_EDGES, describe_bin
from pileup.evaluation.bootstrap import MIN_ENTRIES, Bootstrap, Figures, estimates
from pileup.evaluation.residuals import Residuals, Table
from pileup.events import Array

MIN_RECOIL = 50.0  # GeV
_MIN_RELATIVE_MATCHING = 0.8  # a tuned cut may not buy resolution by losing jets


class Quantity(NamedTuple):
    entries: Callable[[Residuals], Table]  # with the columns group, pileup and pt
    figures: Callable[[Table, Bootstrap], Figures]


def _median_and_width(bootstrap: Bootstrap, group: Array, values: Array) -> tuple[Array, Array]:
    low, median, high = bootstrap.quantiles(group, values, (0.16, 0.5, 0.84))
    return median, (high - low) / 2


def _jet_figures(name: str, jets: Table, bootstrap: Bootstrap) -> Figures:
    matched = np.isfinite(jets["pt_ratio"])
    median, width = _median_and_width(bootstrap, jets["group"][matched], jets[f"{name}_ratio"][matched])
    figures = {f"jet_{name}": width / median, f"jet_{name}_bias": median - 1}
    if name == "pt":
        figures["matched"] = bootstrap.total(jets["group"], matched) / bootstrap.total(jets["group"])
    return figures


def _events(residuals: Residuals) -> Table:
    return residuals.events | {"pt": np.abs(residuals.events["reference"])}


def _calibrated_events(residuals: Residuals) -> Table:
    ratios = residuals.jets["pt_ratio"][np.isfinite(residuals.jets["pt_ratio"])]
    response = np.median(ratios) if len(ratios) else np.nan
    return _events(residuals) | {"momentum": residuals.events["momentum"] / response}


def _met_figures(events: Table, bootstrap: Bootstrap) -> Figures:
    residual = events["momentum"] - events["reference"]
    return {"met": _median_and_width(bootstrap, np.tile(events["group"], 2), np.r_[residual.real, residual.imag])[1]}


def _recoiling_events(residuals: Residuals) -> Table:
    events = _events(residuals)
    return {name: column[events["pt"] > MIN_RECOIL] for name, column in events.items()}


def _recoil_figures(direction: str, events: Table, bootstrap: Bootstrap) -> Figures:
    relative = events["momentum"] / events["reference"]  # real along the reference, imaginary across it
    response, _ = _median_and_width(bootstrap, events["group"], relative.real)
    residual = (relative / response[0] - 1) * events["pt"]
    _, width = _median_and_width(
        bootstrap, events["group"], residual.real if direction == "parallel" else residual.imag
    )
    return {f"recoil_{direction}": width} | ({"recoil_response": response} if direction == "parallel" else {})


def _pileup_jet_figures(events: Table, bootstrap: Bootstrap) -> Figures:
    return {"pileup_jets": bootstrap.total(events["group"], events["pileup_jets"]) / bootstrap.total(events["group"])}


QUANTITIES = {
    "jet_pt": Quantity(lambda residuals: residuals.jets, partial(_jet_figures, "pt")),
    "jet_mass": Quantity(lambda residuals: residuals.jets, partial(_jet_figures, "mass")),
    "met": Quantity(_calibrated_events, _met_figures),
    "recoil_parallel": Quantity(_recoiling_events, partial(_recoil_figures, "parallel")),
    "recoil_perpendicular": Quantity(_recoiling_events, partial(_recoil_figures, "perpendicular")),
    "pileup_jets": Quantity(lambda residuals: residuals.events, _pileup_jet_figures),
}


@np.errstate(divide="ignore", invalid="ignore")
def measure(name: str, residuals: Residuals, bootstrap: Bootstrap) -> Figures:
    """The figure `name` and those that go with it, such as its bias."""
    return QUANTITIES[name].figures(QUANTITIES[name].entries(residuals), bootstrap)


def best(name: str, candidates: Iterable[Residuals]) -> int:
    """Which candidate has the smallest resolution `name`."""
    nominal = Bootstrap(1, replicas=0)
    resolution, matched = np.transpose(
        [(measure(name, each, nominal)[name][0], np.isfinite(each.jets["pt_ratio"]).sum()) for each in candidates]
    )
    allowed = np.isfinite(resolution) & (matched >= _MIN_RELATIVE_MATCHING * matched.max())
    return int(np.argmin(np.where(allowed, resolution, np.inf)))


@np.errstate(divide="ignore", invalid="ignore")
def profiles(name: str, residuals: Residuals, bootstrap: Bootstrap) -> dict[str, dict[str, Any]]:
    """Each figure of `measure` in bins of the reference's pT and of pileup."""
    table = QUANTITIES[name].entries(residuals)
    result: dict[str, dict[str, Any]] = {}
    for variable, edges in ("pt", JET_PT_EDGES), ("pileup", PILEUP_EDGES):
        for low, high in pairwise(edges) if variable in table else ():
            inside = (table[variable] >= low) & (table[variable] < high)
            if inside.sum() >= MIN_ENTRIES:
                figures = QUANTITIES[name].figures({key: column[inside] for key, column in table.items()}, bootstrap)
                for figure, estimate in estimates(figures).items():
                    point = describe_bin(low, high, table[variable][inside].mean()) | estimate
                    result.setdefault(figure, {}).setdefault(f"by_{variable}", []).append(point)
    return result
