"""A model against tuned PUPPI on the test samples of `pileup simulate validation`: resolutions.py FOLDER [MODEL]."""

import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from joblib import Parallel, delayed

import pileup
from pileup.evaluation.tables import Metrics, dig
from pileup.model.heads import Protection

TIMED = "phase2_ttbar_PU200"
SAMPLES = [TIMED, "atlas_ttbar_PU140", "tuned_ttbar_PU60", "ttbar_PU200", "gg_PU140", "zvv_PU140", "gg_PU50", "gg_PU10"]
ISOLATED = {"zll_PU140": "leptons", "haa_PU140": "photons"}
GAIN, OWN = "tuned_puppi_ratio", "physics"
TABLES = [
    {
        "calibrated jet pT": (GAIN, "generator", "central", "jet_pt_calibrated"),
        "jet mass": (GAIN, "generator", "central", "jet_mass"),
        "MET": (GAIN, "generator", "central", "met"),
        "MET response": (OWN, "generator", "central", "met_response"),
        "jet pT bias": (OWN, "generator", "central", "jet_pt_bias"),
        "AUC": ("neutrals", "central", "auc"),
    },
    {
        "calibrated forward jet pT": (GAIN, "generator", "forward", "jet_pt_calibrated"),
        "forward pileup jets": (OWN, "generator", "forward", "pileup_jets"),
        "central pileup jets": (OWN, "generator", "central", "pileup_jets"),
        "soft-drop mass": (GAIN, "generator", "wide", "soft_drop_mass"),
        "full MET": (GAIN, "generator", "full", "met"),
        "recoil response": (OWN, "generator", "full", "recoil_response"),
    },
    {
        f"{kind}: {name}": ("isolation", kind, name)
        for kind in ("leptons", "photons")
        for name in ("neutral_pt", "rms_error")
    },
]


def without(model: pileup.Weighter, *prefixes: str) -> Callable[[pileup.Events], pileup.Weights]:
    def weigh(events: pileup.Events) -> pileup.Weights:
        return model(replace(events, columns={k: v for k, v in events.columns.items() if not k.startswith(prefixes)}))

    return weigh


def evaluate(folder: str, name: str, sample: str) -> Metrics:
    """The rows of metrics.json: the model, any variants of it, and the baselines."""
    model = pileup.load(name)
    models = {"model": model}
    if sample == TIMED:
        models |= {"no time": without(model, "time"), "no time or dz": without(model, "time", "dz")}
    if sample in ("gg_PU140", "zvv_PU140", "ttbar_PU200"):
        unprotected = model.blueprint.model_copy(update={"protection": Protection(photon_floor=0)})
        models["photons unprotected"] = replace(model, blueprint=unprotected)
    return pileup.evaluate(models, Path(folder, f"test_{sample}.root"), isolated=sample in ISOLATED)["rows"]


def cell(figure: Metrics | None) -> str:
    return "–" if dig(figure, "value") is None else f"{figure['value']:.3f} ± {figure['error']:.3f}"


def print_tables(results: dict[str, Metrics]) -> None:
    for columns in TABLES:
        lines = [["sample", "row", *columns], ["---"] * (len(columns) + 2)]
        for sample, rows in results.items():
            for label, row in rows.items():
                cells = [cell(dig(row, *path)) for path in columns.values()]
                if set(cells) != {"–"} and label.startswith(("model", "no ", "photons", "puppi", "truth")):
                    lines.append([sample, label, *cells])
        print(*(f"| {' | '.join(line)} |" for line in lines), "", sep="\n")


def main(folder: str, name: str = "default") -> None:
    samples = [*SAMPLES, *ISOLATED]
    results = Parallel(-1)(delayed(evaluate)(folder, name, sample) for sample in samples)
    print_tables(dict(zip(samples, results, strict=True)))


if __name__ == "__main__":
    main(*sys.argv[1:])
