"""A model against tuned PUPPI on the test samples of `pileup simulate validation`: resolutions.py FOLDER [MODEL]."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import pileup
from pileup.adaptation.track_errors import spoil_tracks
from pileup.graphs.neighbours import within
from pileup.nn.protection import Protection, is_hard_photon

SAMPLES = ["gg_PU140", "zvv_PU140", "ttbar_PU200", "gg_PU10", "gg_PU30", "gg_PU50", "gg_PU100", "gg_PU200"]
TRACK_ERRORS = [(0.02, 0), (0.05, 0), (0.1, 0), (0, 0.1)]
CENTRAL = [("central", figure) for figure in ("jet_pt", "jet_mass", "met")]
COLUMNS = [("pileup_free", *key) for key in CENTRAL] + [("generator", *key) for key in CENTRAL]
COLUMNS += [("generator", "forward", "jet_pt"), ("generator", "forward", "jet_mass"), ("generator", "full", "met")]


def print_row(name: str, model: pileup.events.Weighter, events: pileup.Events) -> None:
    row = pileup.evaluate({"model": model}, events)["rows"]["model"]
    ratios = [row["tuned_puppi_ratio"][reference][region][figure] for reference, region, figure in COLUMNS]
    biases = [row["physics"]["pileup_free"]["central"][f"jet_{figure}_bias"]["value"] for figure in ("pt", "mass")]
    cells = [f"{ratio['value']:.2f} ± {ratio['error']:.2f}" for ratio in ratios] + [f"{bias:+.1%}" for bias in biases]
    print("|", " | ".join([name, *cells]), "|", flush=True)


def isolated_photon_weights(model: pileup.events.Weighter, events: pileup.Events) -> np.ndarray:
    """Of hard LC photons with no LC track within ΔR < 0.3."""
    chosen = is_hard_photon(events.pt, events.eta, events.kind) & events.truth.is_lc
    indptr, _ = within(events.select(chosen), events.select(events.truth.is_lc & ~events.neutral), 0.3)
    return model(events).weight[chosen][np.diff(indptr) == 0]


def met_responses(model: pileup.events.Weighter, events: pileup.Events) -> list[str]:
    """The median of the full-acceptance MET along the pileup-free event's, over that, in ranges of its size."""
    found, true = (
        np.stack([np.bincount(events.event_index, events.pt * weight * axis(events.phi)) for axis in (np.cos, np.sin)])
        for weight in (model(events).weight, events.truth.share)
    )
    size, ranges = np.hypot(*true), [(20, 40), (40, 80), (80, np.inf)]
    response = (found * true).sum(axis=0) / size**2
    return [f"{np.median(response[(size > low) & (size < high)]):.2f} above {low} GeV" for low, high in ranges]


def main(folder: str, name: str = "default") -> None:
    model = pileup.load(name)
    none = Protection(photon_floor=0, forward_gain=0)
    unprotected = replace(model, blueprint=model.blueprint.model_copy(update={"protection": none}))
    print("| sample |", " | ".join(" ".join(column) for column in COLUMNS), "| pT bias | mass bias |")
    for sample in SAMPLES:
        events = pileup.read(Path(folder, f"test_{sample}.root"))
        print_row(sample, model, events)
        if sample == "gg_PU140":
            print_row("… without protection", unprotected, events)
            for misassigned, lost in TRACK_ERRORS:
                spoiled = spoil_tracks(events[:1000], misassigned, lost, np.random.default_rng(0))
                print_row(f"… {misassigned:.0%} misassigned, {lost:.0%} lost", model, spoiled)
    for sample in "gammajet_PU140", "ttbar_PU200":
        events = pileup.read(Path(folder, f"test_{sample}.root"))
        kept, bare = (isolated_photon_weights(one, events) for one in (model, unprotected))
        print(f"{sample}: {len(kept)} isolated photons weigh {kept.min():.2f} or more;", end=" ")
        print(f"without the floor {np.mean(bare < 0.95):.0%} fall below 0.95")
    print("MET response in ttbar_PU200:", *met_responses(model, events), sep="\n  ")


if __name__ == "__main__":
    main(*sys.argv[1:])
