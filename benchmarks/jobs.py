"""Other inputs and jobs from Python, on 500 events unless the file has more. The last columns are the same call on 10
events, and the whole command in a fresh process."""

from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import awkward as ak
import numpy as np
import uproot
from coffea.nanoevents import NanoEventsFactory, PFNanoAODSchema
from commands import run
from files import PF_LEAVES, read_and_write, read_miniaod
from timing import Row, best_times

import pileup
from pileup.adaptation.augment.remix import remix
from pileup.io.samples import write_sample
from pileup.pdg import CODES
from pileup.physics.jets import cluster, weighted

EVENTS = 500


def row(job: str, call: Callable, data: list[Path], command: str | None, against: str, floor: Callable) -> Row:
    """`data` is a large input and a small one."""
    large, small, reference = best_times(*(partial(call, each) for each in data), floor, repeats=1)
    whole = f"{run(command, data[0].resolve())[0]:.3g} s" if command else ""
    return Row(job, large, against, reference, more={"10 events": f"{small:.3g} s", "command": whole})


def write_inputs(events: pileup.Events, name: str) -> None:
    """As a labelled sample, as Parquet and as PFNano."""
    write_sample(Path(f"{name}.root"), (events[at : at + 50] for at in range(0, len(events), 50)))
    with uproot.open(f"{name}.root:Delphes") as tree:
        columns = {leaf.replace(".", "_"): tree[leaf].array() for leaf in PF_LEAVES}
    ak.to_parquet(ak.zip(columns, depth_limit=1), f"{name}.parquet", row_group_size=100)
    flat = {key: events.column(key) for key in ("pt", "eta", "phi", "charge")} | {
        "mass": 0 * events.pt,
        "pdgId": np.int32(CODES)[events.kind],
        "puppiWeight": np.float32(events.vertex == 1),
    }
    numbers = dict.fromkeys(("run", "luminosityBlock", "event"), np.arange(len(events)))
    branches = ak.Array({"PFCands": ak.unflatten(ak.zip(flat), events.counts)} | numbers)
    with uproot.recreate(f"{name}.nano.root") as file:
        tree = file.mktree("Events", {key: branches[key].type.content for key in branches.fields})
        tree.extend({key: branches[key] for key in branches.fields})


def candidates(path: Path) -> ak.Array:
    schema = type("Quiet", (PFNanoAODSchema,), {"warn_missing_crossrefs": False})
    return NanoEventsFactory.from_root({str(path): "Events"}, schemaclass=schema, mode="virtual").events().PFCands


def simulated(events: pileup.Events, level: str) -> Iterator[Row]:
    write_inputs(events, "large")
    write_inputs(events[:10], "small")
    root, parquet, nano = (
        [Path(size + end) for size in ("large", "small")] for end in (".root", ".parquet", ".nano.root")
    )
    apply, weights = partial(pileup.apply, "puppi", overwrite=True), pileup.apply("puppi", events)
    kept = weighted(events, ak.to_numpy(ak.flatten(weights.factor)))
    yield row(
        *(f"apply puppi, Parquet, {level}", partial(apply, out="w.parquet"), parquet),
        *("apply puppi IN --out OUT.parquet", "awkward's read and write"),
        lambda: (ak.from_parquet(parquet[0]), ak.to_parquet(weights, "w.parquet")),
    )
    yield row(
        *(f"apply puppi, coffea, {level}", lambda path: apply(candidates(path)), nano, None, "coffea's read"),
        lambda: ak.materialize(candidates(nano[0])),
    )
    yield row(
        *(f"apply puppi --jets, {level}", partial(apply, out="w.root", jets=True), root),
        *("apply puppi IN --jets --out OUT.root", "uproot and FastJet"),
        lambda: (read_and_write(root[0], weights, Path("w.root")), cluster(kept, min_pt=10)),
    )
    train = partial(pileup.train, epochs=1, device="cpu")
    yield row(
        *(f"an epoch on generator particles, {level}", partial(train, learn_from="generator"), root),
        *("train --source IN --epochs 1 --set learn_from=generator --out OUT", "one on truth"),
        partial(train, root[0], learn_from="truth"),
    )


def recorded(folder: Path) -> Iterator[Row]:
    miniaod = [folder / f"miniaod_{name}.root" for name in ("2015_data", "ul_sim_a")]
    yield row(
        *("apply puppi, MiniAOD, 2,450 events", partial(pileup.apply, "puppi", out="w.root", overwrite=True), miniaod),
        *("apply puppi IN --out OUT.root", "uproot's read", partial(read_miniaod, miniaod[0])),
    )
    flat = folder / "flat_2015_data.root"
    for vertices in 20, 200:
        overlay = partial(pileup.overlay, flat, "o.root", vertices=vertices, host_vertices=19, overwrite=True)
        overlay(entries=(0, EVENTS))
        made = pileup.read("o.root")

        def floor(made: pileup.Events = made) -> None:
            pileup.read(flat, entries=(0, EVENTS))
            write_sample(Path("o.root"), [made])

        large, small, reference = best_times(
            *(partial(overlay, entries=(0, count)) for count in (EVENTS, 10)), floor, repeats=1
        )
        command = f"overlay IN --entries 0:{EVENTS} --vertices {vertices} --host-vertices 19 --out OUT.root"
        more = {"10 events": f"{small:.3g} s", "command": f"{run(command, flat)[0]:.3g} s"}
        yield Row(f"overlay to {vertices} vertices", large, "reading and writing", reference, more=more)


def measure(samples: Path) -> Iterator[Row]:
    busy = pileup.read(samples / "samples/gg_PU140.root")
    with TemporaryDirectory() as scratch, chdir(scratch):
        yield from recorded(samples / "cms")
        for level in 10, 200:
            levels, rng = np.full(EVENTS, float(level)), np.random.default_rng(0)
            yield from simulated(remix(busy[np.arange(EVENTS) % len(busy)], levels, rng), f"PU{level}")
