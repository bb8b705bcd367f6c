import awkward as ak
import numpy as np
import pytest
import uproot

import pileup

nanoevents = pytest.importorskip("coffea.nanoevents")
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning:coffea")
LEAVES = ["pt", "eta", "phi", "charge", "pdgId", "dz", "dzErr", "puppiWeight", "puppiWeightNoLep", "pvAssocQuality"]
NEEDED = {"nPFCands", *(f"PFCands_{leaf}" for leaf in LEAVES)}


@pytest.fixture
def path(shared):
    return shared / "data/public/pfnano.root"


def nano(path, mode, **options):
    source = {str(path): {"object_path": "Events", "steps": [[0, 4], [4, 10]]} if mode == "dask" else "Events"}
    factory = nanoevents.NanoEventsFactory
    return factory.from_root(source, schemaclass=nanoevents.PFNanoAODSchema, mode=mode, **options).events()


@pytest.mark.parametrize("mode", ["eager", "virtual", "dask"])
def test_nanoevents_get_the_weights_of_their_file(path, mode):
    def computed(array):
        return array.compute() if mode == "dask" else array

    events, whole = nano(path, mode), pileup.apply("puppi", path, jets=True)
    assert computed(pileup.apply("puppi", events, jets=True)).tolist() == whole.tolist()
    with uproot.open({path: "Events"}) as tree:
        alone = pileup.apply("default", tree.arrays(filter_name="PFCands_*")).weight
    for least in 20, 35:  # vertices; the second leaves a partition empty
        chosen = events[events.PV.npvsGood > least]
        weight = computed(pileup.apply("default", chosen.PFCands).weight * ak.ones_like(chosen.PFCands.pt))
        expected = alone[computed(events.PV.npvsGood) > least]
        assert ak.num(weight).tolist() == ak.num(expected).tolist()
        np.testing.assert_allclose(ak.flatten(weight), ak.flatten(expected), atol=1e-5)


def test_virtual_arrays_read_only_what_is_needed(path):
    log = []
    pileup.apply("chs", nano(path, "virtual", access_log=log))
    assert {each.branch for each in log} == NEEDED | {"run", "luminosityBlock", "event", "PV_npvsGood"}


def test_dask_reads_only_what_is_needed_and_not_before_it_must(path):
    import dask_awkward as dak

    particles = nano(path, "dask").PFCands
    lazy = pileup.apply("chs", particles, jets=True)
    [read] = dak.necessary_columns(lazy.Jet.px).values()
    assert read == NEEDED
    for misuse in lambda: pileup.read(particles), lambda: pileup.apply("chs", particles, entries=":2"):
        with pytest.raises(pileup.PileupError, match="compute"):
            misuse()
