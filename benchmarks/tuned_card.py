"""Compare the stock and tuned CMS cards with CMS: python benchmarks/tuned_card.py DATA_FOLDER [--out PICTURE]."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import awkward as ak
import numpy as np
import uproot
from matplotlib.figure import Figure

import pileup
from pileup.association import cms_labels
from pileup.events import Array, Events, Kind, Vertex, offsets_from
from pileup.pdg import kind_of

EDGES = [0, 1.5, 2.5, 3, 5]
TUNED_ON = 1250  # recorded events; the comparison uses the later ones
KINDS = {
    "tracks": (Kind.CHARGED_HADRON, Kind.ELECTRON, Kind.MUON),
    "photons": (Kind.PHOTON,),
    "neutral hadrons": (Kind.NEUTRAL_HADRON,),
}
# The recorded events were triggered by a muon. Twelve collisions give the tuned card their nine vertices.
W_TO_MUON = "WeakSingleBoson:ffbar2W = on\n24:onMode = off\n24:onIfAny = 13\n"
COLLISIONS, TRIGGER_PT = 12, 18


def read_cms(path: Path, start: int = 0, stop: int | None = None) -> Events:
    """A file with PFNano's branches, and fromPV."""
    arrays = uproot.open(path)["Events"].arrays(entry_start=start, entry_stop=stop)
    leaves = "pt", "eta", "phi", "charge", "pdgId", "fromPV", "dz", "vertexRef"
    pt, eta, phi, charge, code, *association = (ak.to_numpy(ak.flatten(arrays[f"PFCands_{leaf}"])) for leaf in leaves)
    return Events(
        *(offsets_from(ak.to_numpy(arrays["nPFCands"])), pt, eta, phi, charge),
        vertex=cms_labels(*association, pt, eta),
        kind=kind_of(code, charge != 0),
        info={"n_vertices": ak.to_numpy(arrays["PV_npvsGood"])},
    )


def simulated(card: str, folder: Path, events: int, seed: int) -> Events:
    (process := folder / "w.cmnd").write_text(W_TO_MUON)
    settings = {"pileup": COLLISIONS, "poisson": True, "events": events, "seed": seed, "pool": "test"}
    sample = pileup.read(pileup.simulate(process=process, card=card, out=folder / f"{card}.root", **settings)[0])
    return sample[sample.count((sample.kind == Kind.MUON) & (sample.pt > TRIGGER_PT)) > 0]


def yields(events: Events, vertices: float) -> dict[str, Array]:
    """The number and summed pT for each vertex, in each range of |η|."""
    table = {}
    for quantity, weights in ("number of", np.ones_like(events.pt)), ("summed pT of", events.pt):
        for name, kinds in KINDS.items():
            sums, _ = np.histogram(abs(events.eta), EDGES, weights=weights * np.isin(events.kind, kinds))
            table[f"{quantity} {name}"] = sums / len(events) / vertices
    return table


def draw(tables: dict[str, dict[str, Array]], out: Path) -> None:
    """The first table is the reference."""
    figure = Figure(figsize=(11, 8), layout="constrained")
    panels = figure.subplots(4, 3, sharex=True, height_ratios=[2, 1, 2, 1])
    for number, (quantity, reference) in enumerate(next(iter(tables.values())).items()):
        main, ratio = panels[number // 3 * 2 :, number % 3][:2]
        divisor = np.where(reference > 0.01, reference, np.nan)  # there are no tracks beyond |η| = 3
        for (name, table), colour in zip(tables.items(), ("k", "tab:green", "tab:orange", "tab:blue"), strict=True):
            main.stairs(table[quantity], EDGES, baseline=None, color=colour, label=name if number == 0 else None)
            ratio.stairs(table[quantity] / divisor, EDGES, baseline=None, color=colour)
        main.set(title=quantity, ylabel="GeV " * (number >= 3) + "per vertex", ylim=(0, None))
        ratio.axhspan(0.8, 1.2, color="0.9", zorder=0)
        ratio.set(ylim=(0, 2), ylabel="over recorded", xlabel="|η|" * (number >= 3))
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    figure.savefig(out, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path)
    parser.add_argument("--events", type=int, default=2000)
    parser.add_argument("--out", type=Path, default=Path("tuned_card.png"))
    arguments = parser.parse_args()
    cms = arguments.samples / "cms"
    with TemporaryDirectory() as folder:
        stock, tuned = (simulated(card, Path(folder), arguments.events, 1) for card in ("CMS_PileUp", "CMS_Tuned"))
    samples = {
        "recorded, 2015 (CMS open data)": read_cms(cms / "flat_2015_data.root", TUNED_ON),
        "CMS's full simulation, Ultra Legacy": Events.concatenate(
            [read_cms(cms / f"flat_ul_sim_{x}.root") for x in "ab"]
        ),
        "CMS_PileUp": stock,
        "CMS_Tuned": tuned,
    }
    tables = {}
    for name, events in samples.items():
        vertices = events.info.get("n_vertices", tuned.info["n_vertices"]).mean()  # the stock card loses no vertex
        tables[name] = yields(events, vertices)
        unassociated = np.mean(events.vertex[~events.neutral] == Vertex.UNASSOCIATED)
        print(f"{name}: {len(events)} events, {vertices:.2f} vertices, {unassociated:.1%} of tracks unassociated")
        central = events.neutral[events.central]
        print(f"  {central.sum() / (~central).sum():.2f} central neutrals for each track")
        for quantity, values in tables[name].items():
            print(f"  {quantity:<30}", *(f"{value:6.2f}" for value in values))
    draw(tables, arguments.out)


if __name__ == "__main__":
    main()
