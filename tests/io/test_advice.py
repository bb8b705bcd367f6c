"""The line that a refusal asks for writes all marked tracks, on every installed card that it names."""

import re
import shutil

import numpy as np
import pytest

import pileup
from pileup.simulation.programs import installation

pytestmark = pytest.mark.skipif(not shutil.which("DelphesPythia8"), reason="DelphesPythia8 is not on PATH")


def first_input(card, module):
    return re.search(rf"module \w+ {module} {{[^}}]*?^ *add InputArray (\S+)", card, re.MULTILINE)[1]


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("CMS_PileUp", "delphes_card_CMS_PileUp.tcl"),
        ("ATLAS_PileUp", "delphes_card_ATLAS_PileUp.tcl"),
        ("FCChh_PileUp", "FCC/FCChh_PileUp.tcl"),
        ("CMS_PhaseII/", "CMS_PhaseII/CMS_PhaseII_*PU*.tcl"),
        ("CMS_PhaseII_140PU_conf4", "CMS_PhaseII_140PU_conf4.tcl"),
    ],
)
def test_the_advised_module_takes_the_tracks_that_get_a_vertex_label(name, pattern):
    with pytest.raises(pileup.PileupError) as caught:
        pileup.read({"Event_size": np.ones(1)})
    module = re.findall(r"add Branch (\w+)/eflow", str(caught.value).partition(name)[0])[-1]
    assert name in str(caught.value) and (paths := list((installation() / "cards").glob(pattern)))
    for card in (text for path in paths if "module PileUpMerger" in (text := path.read_text())):
        tracks = first_input(card, module)
        if "conf4" in name:
            tracks = tracks.replace(*re.search(r"replace (\S+)\sby (\S+)", str(caught.value)).groups())
        assert tracks == first_input(card, "TrackPileUpSubtractor")
        assert module in re.search(r"set ExecutionPath {([^}]*)", card)[1].split()
