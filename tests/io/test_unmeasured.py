"""A particle without a usable momentum gets weight 0 and disturbs no other."""

from dataclasses import replace

import awkward as ak
import numpy as np
import pytest
from ntuples import pf_branches
from toys import toy_events

import pileup

EVENTS = toy_events(6)
HARDEST = [np.argmax(EVENTS.pt * chosen) for chosen in (EVENTS.neutral, ~EVENTS.neutral)]
SPOILED = np.isin(np.arange(len(EVENTS.pt)), HARDEST)


def weights(name, inputs):
    return ak.to_numpy(ak.flatten(pileup.apply(name, inputs).weight))


@pytest.mark.parametrize("name", ["chs", "puppi", "softkiller", "truth", "default"])
@pytest.mark.parametrize(("column", "value"), [("pt", np.nan), ("eta", np.inf), ("phi", np.nan), ("pt", 65504)])
def test_the_others_weigh_as_if_it_were_not_there(name, column, value):
    values = np.where(SPOILED, value, EVENTS.column(column))
    leaf = {"pt": "PT", "eta": "Eta", "phi": "Phi"}[column]
    for inputs in pf_branches(EVENTS, **{leaf: values}), replace(EVENTS, **{column: values}):
        found = weights(name, inputs)
        assert not found[SPOILED].any()
        np.testing.assert_allclose(found[~SPOILED], weights(name, EVENTS.select(~SPOILED)), atol=1e-5)


@pytest.mark.parametrize("name", ["one_nan", "monster"])
def test_faults_of_real_production_are_counted_even_after_conversion(shared, tmp_path, caplog, name):
    path = pileup.convert(shared / f"data/traps/{name}.root", tmp_path / "a.h5")
    assert caplog.text.count("which get weight 0: 1.") == 1
    events = pileup.read(path)
    assert events.event_index[events.unmeasured].tolist() == [30] and not events.stored_weight[events.unmeasured]
    assert "1 particles have a NaN" in str(pileup.inspect(path))


def test_only_common_ones_are_refused():
    assert pileup.read(pf_branches(EVENTS, PT=np.where(EVENTS.event_index == 2, np.nan, EVENTS.pt))).unmeasured.any()
    with pytest.raises(pileup.PileupError, match=r"eta is NaN or infinite for \d+ of"):
        pileup.read(pf_branches(EVENTS, Eta=np.where(np.arange(len(EVENTS.pt)) % 20, EVENTS.eta, np.nan)))


@pytest.mark.parametrize("cartesian", [False, True])
def test_none_is_a_particle_that_is_not_there(cartesian):
    kept = EVENTS.pt > 1
    branches = pf_branches(EVENTS, X=EVENTS.pt * np.cos(EVENTS.phi), Y=EVENTS.pt * np.sin(EVENTS.phi), Z=EVENTS.pt)
    arrays = {name: ak.mask(values, ak.unflatten(kept, EVENTS.counts)) for name, values in branches.items()}
    momenta = (
        {"px": "PF_X", "py": "PF_Y", "pz": "PF_Z"} if cartesian else {"pt": "PF_PT", "eta": "PF_Eta", "phi": "PF_Phi"}
    )
    labels = {"charge": "PF_Charge", "vertex": {"branch": "PF_IsRecoPU", "codes": {0: "LC", 1: "OC"}}}
    events = pileup.read(arrays, layout={"particles": momenta | labels | {"type": "PF_PdgID"}})
    np.testing.assert_array_equal(events.unmeasured, ~kept)
    np.testing.assert_array_equal(events.vertex[kept], EVENTS.vertex[kept])
