"""`read`, `convert` and `apply` against the cost of reading and writing the same branches with uproot."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import awkward as ak
import uproot
from timing import Row, compare

import pileup
from pileup.io.formats.root import RAW_BYTES

PF_LEAVES = [f"PF.{leaf}" for leaf in ("PT", "Eta", "Phi", "Mass", "Charge", "PdgID", "IsRecoPU", "IsPU")]
CANDIDATE_LEAVES = ("PT", "Eta", "Phi", "Charge", "PID", "IsRecoPU", "Eem", "Ehad", "Etrk", "Particles")
GENERATOR_LEAVES = ("fUniqueID", "IsPU", "E", "PID", "Status", "PT", "Eta", "Phi")
STOCK_LEAVES = [
    *(f"ParticleFlowCandidate.{leaf}" for leaf in CANDIDATE_LEAVES),
    *(f"Particle.{leaf}" for leaf in GENERATOR_LEAVES),
]
PACKED = ("Pt", "Eta", "Phi", "Dz", "CovarianceDzDz", "Puppiweight", "PuppiweightNoLepDiff")
MINIAOD_MEMBERS = [
    *(
        f"patPackedCandidates_packedPFCandidates__RECO.obj.{member}_"
        for member in (*(f"packed{name}" for name in PACKED), "pdgId", "qualityFlags", "pvRefKey")
    ),
    *(
        f"recoVertexs_offlineSlimmedPrimaryVertices__RECO.obj.{member}"
        for member in ("ndof_", *(f"position_.fCoordinates.f{axis}" for axis in "XYZ"))
    ),
]


def read_miniaod(path: Path) -> None:
    with uproot.open({path: "Events"}, array_cache=None) as tree:
        tree["EventAuxiliary"].array(RAW_BYTES)
        for name in MINIAOD_MEMBERS:
            tree[name].array()


def read(path: Path, leaves: list[str]) -> list[ak.Array]:
    with uproot.open({path: "Delphes"}, array_cache=None) as tree:
        return [tree[leaf].array() for leaf in leaves]


def read_and_write(path: Path, weights: ak.Array, out: Path) -> None:
    read(path, PF_LEAVES)
    with uproot.recreate(out) as file:
        branches = {name: weights[name] for name in pileup.Weights.NAMES}
        file.mktree("Pileup", {name: array.type.content for name, array in branches.items()}).extend(branches)


def measure(samples: Path) -> Iterator[Row]:
    busy, stock = samples / "samples/gg_PU140.root", samples / "stock/delphes-3.5.1_gg_PU50.root"
    recorded = samples / "cms/miniaod_2015_data.root"
    yield compare("read, MiniAOD", partial(pileup.read, recorded), "uproot's read", partial(read_miniaod, recorded))
    with TemporaryDirectory() as scratch:
        graphs, friend = Path(scratch, "graphs.h5"), Path(scratch, "weights.root")
        for graph in ("knn", "radius"):
            ours = partial(pileup.convert, busy, graphs, graph=graph, overwrite=True)
            yield compare(f"convert, {graph}, PU140", ours, "uproot's read", partial(read, busy, PF_LEAVES))
        ours = partial(pileup.convert, stock, graphs, overwrite=True)
        yield compare("convert, stock Delphes with links", ours, "uproot's read", partial(read, stock, STOCK_LEAVES))
        for name in ("puppi", "default"):
            model = pileup.load(name, "cpu")
            ours = partial(pileup.apply, model, busy, friend, overwrite=True)
            floor = partial(read_and_write, busy, pileup.apply(model, busy), friend)
            yield compare(f"apply {name}, PU140", ours, "uproot's read and write", floor)
