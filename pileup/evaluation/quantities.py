"""Response and resolution of jets, missing momentum and recoil.

A width is half the 16-84% range. Every resolution is divided by a response, so scaling all weights gains nothing.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pileup.evaluation.bins import even_edges
from pileup.evaluation.bootstrap import MIN_ENTRIES, Bootstrap, Figures
from pileup.evaluation.isolated import PROBES
from pileup.evaluation.profiles import Point, Table, distribution, profile, rows_of
from pileup.evaluation.regions import MIN_PT
from pileup.evaluation.residuals import Residuals
from pileup.events import Array

MIN_RECOIL = 50.0  # GeV
_MIN_EFFICIENT_PT = 20.0  # GeV, calibrated
_MIN_SOFT_DROP_MASS = 10.0  # GeV, of the reference; below it the ratio is mostly noise


class Quantity(NamedTuple):
    entries: Callable[[Residuals], Table]  # a column `value` is what the resolution is the width of
    figures: Callable[[Table, Bootstrap], Figures]
    spectrum: str | None = None  # a column of the jets whose own distribution is of interest


def _median_and_width(bootstrap: Bootstrap, group: Array, values: Array) -> tuple[Array, Array]:
    known = np.isfinite(values)
    low, median, high = bootstrap.quantiles(group[known], values[known], (0.16, 0.5, 0.84))
    return median, (high - low) / 2


def _ratios(column: str, least: float, residuals: Residuals) -> Table:
    jets = rows_of(residuals.jets, residuals.jets[column] > least) if least else residuals.jets
    return jets | {"value": jets[f"found_{column}"] / jets[column]}


def _calibrated_ratios(residuals: Residuals) -> Table:
    jets, calibration = residuals.jets, residuals.calibration
    pt = calibration(jets["found_pt"], jets["zone"])
    return jets | {"efficient": pt > _MIN_EFFICIENT_PT, "value": pt / jets["pt"] * (calibration.is_reliable or np.nan)}


def _ratio_figures(name: str, jets: Table, bootstrap: Bootstrap) -> Figures:
    median, width = _median_and_width(bootstrap, jets["group"], jets["value"])
    figures = {name: width / median, f"{name}_bias": median - 1}
    if name == "jet_pt":
        figures["matched"] = bootstrap.mean(jets["group"], np.isfinite(jets["value"]))
    if name == "jet_pt_calibrated":
        figures["efficiency"] = bootstrap.mean(jets["group"], jets["efficient"])
    return figures


def _ratio(name: str, column: str, least: float = 0) -> Quantity:
    return Quantity(partial(_ratios, column, least), partial(_ratio_figures, name), None if column == "pt" else column)


def _hard_jets(residuals: Residuals) -> Table:
    found = residuals.found | {"pt": residuals.calibration(residuals.found["pt"], residuals.found["zone"])}
    return rows_of(found, found["pt"] > MIN_PT)


def _pileup_jets(residuals: Residuals) -> Table:
    jets, events = _hard_jets(residuals), residuals.events
    return events | {"pileup_jets": np.bincount(jets["event"], ~jets["real"], len(events["event"]))}


def _mean(name: str, column: str, table: Table, bootstrap: Bootstrap) -> Figures:
    return {name: bootstrap.mean(table["group"], table[column])}


def _missing_momentum(residuals: Residuals) -> Table:
    """The hadrons are calibrated like the jets. The isolated objects need no calibration."""
    events, ratios = residuals.events, residuals.jets["found_pt"] / residuals.jets["pt"]
    response = np.nanmedian(ratios) if np.isfinite(ratios).any() else np.nan
    reference = events["reference"] + events["isolated_reference"]
    momentum = events["momentum"] / response + events["isolated"]
    return events | {"momentum": momentum, "reference": reference, "pt": np.abs(reference)}


def _response(events: Table, bootstrap: Bootstrap) -> Array:
    """The summed momentum along the reference's over the reference's, with large ones counting most."""
    along, size = (events["momentum"] * events["reference"].conj()).real, events["pt"] ** 2
    enough = 1 if len(size) >= MIN_ENTRIES else np.nan
    return enough * bootstrap.total(events["group"], along) / bootstrap.total(events["group"], size)


def _met_figures(events: Table, bootstrap: Bootstrap) -> Figures:
    residual, response = events["momentum"] - events["reference"], _response(events, bootstrap)
    _, width = _median_and_width(bootstrap, np.tile(events["group"], 2), np.r_[residual.real, residual.imag])
    return {"met": width if np.isfinite(response[0]) else response, "met_response": response}


def commonest_probe(probes: Array) -> int:
    """Dileptons and photons are never mixed, since the rarer kind is mostly background."""
    return int(np.argmax(np.bincount(probes[probes >= 0], minlength=len(PROBES))))


def _recoil(residuals: Residuals) -> Table:
    events = residuals.events | {"pt": np.abs(residuals.events["reference"])}
    chosen = events["probe"] == commonest_probe(events["probe"]) if "probe" in events else events["pt"] > MIN_RECOIL
    events = rows_of(events, chosen)
    response = _response(events, Bootstrap(1, replicas=0))[0]
    return events | {"residual": (events["momentum"] / events["reference"] / response - 1) * events["pt"]}


def _recoil_part(part: Callable[[Array], Array], residuals: Residuals) -> Table:
    """The residual is real along the reference, and imaginary across it."""
    events = _recoil(residuals)
    return events | {"value": part(events["residual"])}


def _recoil_width(name: str, events: Table, bootstrap: Bootstrap) -> Figures:
    return {name: _median_and_width(bootstrap, events["group"], events["value"])[1]}


def _recoil_error(events: Table, bootstrap: Bootstrap) -> Figures:
    error = bootstrap.mean(events["group"], np.abs(events["residual"]))
    return {"recoil_error": error, "recoil_response": _response(events, bootstrap)}


QUANTITIES = {
    "jet_pt": _ratio("jet_pt", "pt"),
    "jet_pt_calibrated": Quantity(_calibrated_ratios, partial(_ratio_figures, "jet_pt_calibrated")),
    "jet_mass": _ratio("jet_mass", "mass"),
    "soft_drop_mass": _ratio("soft_drop_mass", "soft_drop_mass", _MIN_SOFT_DROP_MASS),
    "constituents": _ratio("constituents", "constituents"),
    "purity": Quantity(_hard_jets, partial(_mean, "purity", "real")),
    "pileup_jets": Quantity(_pileup_jets, partial(_mean, "pileup_jets", "pileup_jets")),
    "met": Quantity(_missing_momentum, _met_figures),
    "recoil_error": Quantity(_recoil, _recoil_error),
    "recoil_parallel": Quantity(partial(_recoil_part, np.real), partial(_recoil_width, "recoil_parallel")),
    "recoil_perpendicular": Quantity(partial(_recoil_part, np.imag), partial(_recoil_width, "recoil_perpendicular")),
}


@np.errstate(divide="ignore", invalid="ignore")
def measure(name: str, residuals: Residuals, bootstrap: Bootstrap) -> Figures:
    """The figure `name` and those that go with it, such as its bias."""
    return QUANTITIES[name].figures(QUANTITIES[name].entries(residuals), bootstrap)


@np.errstate(divide="ignore", invalid="ignore")
def details(name: str, residuals: Residuals, bootstrap: Bootstrap) -> tuple[list[Point], dict[str, Any]]:
    """The profiles of the figures of `measure`, and the distributions behind them."""
    quantity, histograms = QUANTITIES[name], {}
    table = quantity.entries(residuals)
    if "value" in table and (known := np.isfinite(table["value"])).sum() >= MIN_ENTRIES:
        histograms["distribution"] = distribution(table["value"][known])
        if quantity.spectrum:
            true, found = residuals.jets[quantity.spectrum], residuals.jets[f"found_{quantity.spectrum}"]
            edges = even_edges(true, from_zero=True)
            histograms["spectrum"] = distribution(found[np.isfinite(found)], edges)
            histograms["reference_spectrum"] = distribution(true, edges)
    return profile(table, quantity.figures, bootstrap, residuals.jets if name == "purity" else None), histograms
