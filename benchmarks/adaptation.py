"""Log loss of `remix` and `adapt` on the default network: adaptation.py FOLDER, which holds gg_PU10 and gg_PU140."""

import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

import pileup
from pileup.evaluation.classification import classify

SEEDS, EVENTS = 3, 100  # the first events of each file train, and the rest test


def log_loss(model: pileup.Weighter, events: pileup.Events) -> float:
    scored = events.central & events.neutral
    return classify(events.truth.is_lc[scored], model(events).score[scored])["log_loss"]


def main(folder: str) -> None:
    samples = {level: pileup.read(Path(folder, f"gg_PU{level}.root")) for level in (10, 140)}
    losses = defaultdict(lambda: defaultdict(list))
    for seed in range(SEEDS):
        plain = {level: pileup.train(events[:EVENTS], seed=seed) for level, events in samples.items()}
        for source, target in (10, 140), (140, 10), (10, 10), (140, 140):
            erm, unlabelled = plain[source], samples[target][:EVENTS].without_truth()
            corrected = erm.calibration.matched_to(erm.census(unlabelled), unlabelled, erm.log_odds(unlabelled))
            models = {
                "ERM": erm,
                "ERM, proportions corrected": replace(erm, calibration=corrected),
                "`adapt`": pileup.adapt(erm, unlabelled, seed=seed),
                "`remix`": pileup.train(samples[source][:EVENTS], unlabelled, method="remix", seed=seed),
                "trained on the target": plain[target],
            }
            for name, model in models.items():
                losses[name][f"PU{source}→{target}"].append(log_loss(model, samples[target][EVENTS:]))
    print("| |", " | ".join(losses["ERM"]), "|")
    for name, shifts in losses.items():
        print("|", name, "|", " | ".join(f"{np.mean(x):.4f} ± {np.std(x, ddof=1):.4f}" for x in shifts.values()), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])
