import awkward as ak
import numpy as np
import pytest
from ntuples import assert_same_particles, write_tree
from toys import toy_events

import pileup
from pileup.events import Vertex

EVENTS = toy_events(4)
MAP = """
units: MeV
particles:
  px: px
  py: py
  pz: pz
  charge: q
  type: {branch: code, codes: {10: neutral_hadron, 13: photon, 14: charged hadron}}
  vertex: {branch: pv, codes: {0: OC, 1: LC}}
  share: hard
event:
  run: number
"""


@pytest.fixture
def read(tmp_path):
    pt, eta, phi = (column.astype(np.float64) for column in (EVENTS.pt * 1000.0, EVENTS.eta, EVENTS.phi))
    flat = {"px": pt * np.cos(phi), "py": pt * np.sin(phi), "pz": pt * np.sinh(eta), "q": EVENTS.charge}
    flat |= {"code": EVENTS.kind + 10, "pv": EVENTS.vertex, "hard": EVENTS.truth.share}
    branches = {name: ak.unflatten(values, EVENTS.counts) for name, values in flat.items()}
    path = write_tree(tmp_path / "mine.root", branches | {"number": np.arange(7, 11)})

    def read(text):
        (tmp_path / "map.yaml").write_text(text)
        return pileup.read(path, layout=tmp_path / "map.yaml")

    return read


def test_cartesian_momenta_in_mev_with_code_tables(read):
    found = read(MAP)
    assert_same_particles(found, EVENTS)
    assert found.info["run"].tolist() == [7, 8, 9, 10]


def test_unlisted_tracks_can_be_unassociated(read):
    found = read(MAP.replace("{0: OC, 1: LC}", "{1: LC}, otherwise: unassociated"))
    np.testing.assert_array_equal(
        found.vertex, np.where(EVENTS.vertex == Vertex.OC, Vertex.UNASSOCIATED, EVENTS.vertex)
    )


def test_a_model_that_needs_types_names_the_column(read):
    with pytest.raises(pileup.PileupError, match="particle type"):
        read(MAP.replace("  type:", "#")).column("kind")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("units: MeV", "", "looks like MeV"),
        ("units: MeV", "version: 2\nnovelty: 1", "newer"),
        ("units: MeV", "tree: Events", "no tree called Events"),
        ("charge:", "chrage:", "Did you mean 'charge'"),
        ("  pz: pz", "  eta: pz", "either pt, eta and phi"),
        ("branch: code", "branch: codes", "codes is missing.*nearest is code"),
        ("run: number", "run: px", "one run value per event"),
        ("{0: OC, 1: LC}", "{1: LC}", "pv has the value 0"),
        ("{branch: pv, codes: {0: OC, 1: LC}}", "pv", "Say what the values mean"),
        ("{branch: code, codes: {10: neutral_hadron, 13: photon, 14: charged hadron}}", "q", "no PDG codes"),
        ("share: hard", "share: code", "outside 0 to 1"),
    ],
)
def test_mistakes_are_named(read, old, new, message):
    with pytest.raises(pileup.PileupError, match=message):
        read(MAP.replace(old, new))
