"""A model against tuned PUPPI on the test samples of `pileup simulate validation`: resolutions.py FOLDER [MODEL]."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

import pileup
from pileup.evaluation.tables import Metrics, dig
from pileup.model.heads import Protection
from pileup.training.track_errors import spoil_tracks

SAMPLES = ["gg_PU140", "zvv_PU140", "ttbar_PU200", "gg_PU10", "gg_PU30", "gg_PU50", "gg_PU100", "gg_PU200"]
SAMPLES += ["gammajet_PU140"]
TRACK_ERRORS = [(0.02, 0), (0.05, 0), (0.1, 0), (0, 0.1)]
GAIN, OWN = "tuned_puppi_ratio", "physics"
TABLES = [
    {
        "calibrated jet pT": (GAIN, "generator", "central", "jet_pt_calibrated"),
        "jet mass": (GAIN, "generator", "central", "jet_mass"),
        "MET": (GAIN, "generator", "central", "met"),
        "MET response": (OWN, "generator", "central", "met_response"),
        "raw jet pT (free)": (GAIN, "pileup_free", "central", "jet_pt"),
        "mass (free)": (GAIN, "pileup_free", "central", "jet_mass"),
        "MET (free)": (GAIN, "pileup_free", "central", "met"),
    },
    {
        "calibrated forward jet pT": (GAIN, "generator", "forward", "jet_pt_calibrated"),
        "forward pileup jets": (OWN, "generator", "forward", "pileup_jets"),
        "soft-drop mass": (GAIN, "generator", "wide", "soft_drop_mass"),
        "full MET": (GAIN, "generator", "full", "met"),
        "its response": (OWN, "generator", "full", "met_response"),
    },
]


def evaluations(folder: str, name: str) -> Iterator[tuple[str, Metrics]]:
    """The model's row of metrics.json on each sample and its variants."""
    model = pileup.load(name)
    none = Protection(photon_floor=0, forward_gain=0)
    unprotected = replace(model, blueprint=model.blueprint.model_copy(update={"protection": none}))
    for sample in SAMPLES:
        path, others = Path(folder, f"test_{sample}.root"), {"unprotected": unprotected} if sample == "gg_PU140" else {}
        rows = pileup.evaluate({"model": model} | others, path)["rows"]
        yield sample, rows["model"]
        if sample == "ttbar_PU200":
            yield "… leptons left in jets", pileup.evaluate({"model": model}, path, isolated=False)["rows"]["model"]
        if others:
            yield "… without protection", rows["unprotected"]
            for misassigned, lost in TRACK_ERRORS:
                spoiled = spoil_tracks(
                    pileup.read(path, entries=(0, 1000)), misassigned, lost, np.random.default_rng(0)
                )
                row = pileup.evaluate({"model": model}, spoiled)["rows"]["model"]
                yield f"… {misassigned:.0%} misassigned, {lost:.0%} lost", row


def cell(figure: Metrics) -> str:
    return "–" if figure["value"] is None else f"{figure['value']:.2f} ± {figure['error']:.2f}"


def main(folder: str, name: str = "default") -> None:
    rows = list(evaluations(folder, name))
    for columns in TABLES:
        lines = [["sample", *columns], ["---"] * (len(columns) + 1)]
        lines += [[sample, *(cell(dig(row, *path)) for path in columns.values())] for sample, row in rows]
        print(*(f"| {' | '.join(line)} |" for line in lines), "", sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
