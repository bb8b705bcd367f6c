"""How much of the default model's gain is calibration: jet_regression.py FOLDER, with the train_ and test_ samples.

Tuned PUPPI's jets are corrected by gradient-boosted trees, which learn from events that the model learned from too.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

import pileup
from pileup.evaluation.calibration import JetCalibration
from pileup.evaluation.regions import regions
from pileup.evaluation.scorer import JetScorer
from pileup.events import Kind, Particles
from pileup.physics.jets import Clustering, event_sums, match

TRAINING = "train_cms_qcd_busy", "train_cms_ttbar_busy"
TESTS = "test_gg_PU140", "test_zvv_PU140", "test_ttbar_PU200"
FIGURES = {"pt": "jet_pt_calibrated_gen", "mass": "jet_mass_gen"}
CENTRAL = regions(pileup.Detector())["central"]
# GeV, as for the model. Trees that saw only the scored jets would learn that none is below 30 GeV, and gain 4% by it.
LEARNED_PT = 20.0


def matched_jets(
    events: pileup.Events, puppi: pileup.Weighter, min_pt: float
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Features of the jets that match a generator jet, and the pT and mass of both."""
    weight = puppi(events).weight
    columns = {"weight": weight, "track": ~events.neutral, "photon": events.kind == Kind.PHOTON}
    kept = Particles(events.offsets, events.pt * weight, events.eta, events.phi, columns=columns)
    clustering = Clustering(kept.select((kept.pt > 1e-4) & (np.abs(kept.eta) < CENTRAL.clustered[1])))
    jets, members = clustering.jets, clustering.constituents
    jet = members.event_index
    distance = np.hypot(members.eta - jets.eta[jet], (members.phi - jets.phi[jet] + np.pi) % (2 * np.pi) - np.pi)
    fraction, weight, track, photon = members.pt / jets.pt[jet], *members.columns.values()
    shapes = [
        fraction * each for each in (weight, track, photon, fraction, distance, track * distance, track * fraction)
    ]
    shapes += [
        fraction * track * distance**2,
        *(fraction * (distance < ring) for ring in (0.1, 0.2, 0.3)),
        weight,
        track,
    ]
    own = jets.pt, np.abs(jets.eta), jets.mass / jets.pt, members.counts, events.pileup_level()[jets.event_index]
    features = np.column_stack([*own, *(event_sums(members, each) for each in shapes)])

    true = events.generated.select(np.abs(events.generated.eta) < CENTRAL.clustered[1])
    true = Clustering(true).jets
    true = true.select((true.pt > min_pt) & (np.abs(true.eta) < CENTRAL.jets[1]) & (true.mass > 1))
    true = true.select(match(true, jets, CENTRAL.match_radius) >= 0)
    rows = match(true, jets, CENTRAL.match_radius)
    found = {"found_pt": jets.pt[rows], "found_mass": jets.mass[rows].clip(0.1)}
    return features[rows], found | {"pt": true.pt, "mass": true.mass, "zone": CENTRAL.zone(true)}


def regressed_resolution(training: pileup.Events, test: pileup.Events, puppi: pileup.Weighter, name: str) -> float:
    features, jets = matched_jets(training, puppi, LEARNED_PT)
    trees = HistGradientBoostingRegressor(loss="absolute_error", max_iter=400, learning_rate=0.05, random_state=0)
    trees.fit(features, np.log(jets[name] / jets[f"found_{name}"]))
    features, jets = matched_jets(test, puppi, CENTRAL.min_pt)
    found = jets[f"found_{name}"] * np.exp(trees.predict(features))
    found = JetCalibration(jets | {"found_pt": found})(found, jets["zone"]) if name == "pt" else found
    low, median, high = np.quantile(found / jets[name], [0.16, 0.5, 0.84])
    return (high - low) / 2 / median


def main(folder: str, name: str = "default") -> None:
    training, model = pileup.read([Path(folder, f"{each}.root") for each in TRAINING]), pileup.load(name)
    print("| calibrated jet pT / mass | tuned PUPPI and regression | `weight` | `factor` |\n|---|---|---|---|")
    for sample in TESTS:
        scorer = JetScorer(events := pileup.read(Path(folder, f"{sample}.root")), isolated=False)
        regressed = {
            key: regressed_resolution(training, events, scorer.tuned_puppi(key), each) for each, key in FIGURES.items()
        }
        answer = model(events)
        rows = regressed, scorer(answer.weight), scorer(answer.weight, answer.factor)
        cells = (" / ".join(f"{scorer.puppi[key] / row[key]:.2f}" for key in FIGURES.values()) for row in rows)
        print("|", sample, "|", " | ".join(cells), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])
