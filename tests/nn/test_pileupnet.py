from dataclasses import replace

import numpy as np
import pytest
import torch
from toys import toy_events, with_generator

import pileup
from pileup.detector import Detector
from pileup.events import Kind
from pileup.model.heads import Protection
from pileup.nn.columns import Columns
from pileup.nn.geometry import event_sums, impact
from pileup.training.domain import labelled_batch


@pytest.fixture(scope="module")
def model():
    return pileup.train(with_generator(toy_events(8)), epochs=2, min_weight=0)


EVENTS = toy_events(3, seed=1)


@pytest.mark.parametrize(
    "change",
    [
        {"phi": (EVENTS.phi + 5) % (2 * np.pi) - np.pi},
        {"eta": -EVENTS.eta},
        {"phi": -EVENTS.phi, "charge": -EVENTS.charge},
    ],
    ids=["rotation", "mirror in eta", "mirror in phi"],
)
def test_symmetries_of_the_detector(model, change):
    np.testing.assert_allclose(model(replace(EVENTS, **change)), model(EVENTS), atol=1e-4)
    np.testing.assert_allclose(model(replace(EVENTS, **change)).factor, model(EVENTS).factor, atol=1e-4)


def test_particle_order_does_not_matter(model):
    order = np.lexsort((np.random.default_rng(0).random(len(EVENTS.pt)), EVENTS.event_index))
    np.testing.assert_allclose(
        model(EVENTS.regroup(order, EVENTS.offsets)), np.array(model(EVENTS))[:, order], atol=1e-5
    )


def test_edge_weights_of_one_change_nothing_and_others_do(model):
    batch = labelled_batch(model, EVENTS)
    weighted = (batch.times_edge_weights(lambda edges, w=w: torch.full((len(edges.senders),), w)) for w in (1.0, 0.5))
    plain, same, halved = (model.network.predict(each).logits for each in (batch, *weighted))
    assert torch.equal(plain, same) and not torch.allclose(plain, halved)


@pytest.mark.parametrize(("pt", "eta", "charge"), [(5, 0.3, 1), (1, -1.0, -1), (2, 2.2, 1), (0.5, -1.5, -1)])
@pytest.mark.parametrize(
    "detector", [Detector(), Detector(field=2, calorimeter_radius=1.15, calorimeter_half_length=3.5)]
)
def test_impact_matches_stepping_along_the_helix(pt, eta, charge, detector):
    path = np.arange(0, 10, 1e-5)  # transverse length
    heading = 1 - charge * 0.3 * detector.field / pt * path
    x, y, z = np.cumsum(np.cos(heading)) * 1e-5, np.cumsum(np.sin(heading)) * 1e-5, path * np.sinh(eta)
    out = np.argmax((np.hypot(x, y) > detector.calorimeter_radius) | (abs(z) > detector.calorimeter_half_length))
    expected = np.arcsinh(z[out] / np.hypot(x[out], y[out])), np.arctan2(y[out], x[out])
    np.testing.assert_allclose(
        torch.cat(impact(*torch.tensor([[pt], [eta], [1.0], [charge]]), detector)), expected, atol=1e-3
    )


def test_event_sums_by_hand():
    assert event_sums(torch.tensor([[1.0, 2, 4]]), torch.tensor([0, 0, 2, 3])).tolist() == [[0, 3, 4]]


def test_an_isolated_hard_photon_is_kept(model):
    lone = np.flatnonzero(EVENTS.central & (EVENTS.kind == Kind.PHOTON) & ~EVENTS.truth.is_lc)[0]
    assert model(EVENTS).weight[lone] < 0.5
    harder = replace(EVENTS, pt=np.where(np.arange(len(EVENTS.pt)) == lone, np.float32(21), EVENTS.pt))
    assert model(harder).weight[lone] == model(harder).factor[lone] == 1


def test_protection_by_hand():
    share, pt, eta = torch.tensor([[0.2, 0.2, 0.2, 0.99, 0, 1], [5, 5, 30, 30, 5, 5], [1, -3, 1, 1, 3, 3]])
    photons = Columns({"pt": pt, "eta": eta, "kind": torch.full((6,), Kind.PHOTON)}, (), None, None, Detector())
    weight = Protection(forward_gain=15).apply(share, photons)
    np.testing.assert_allclose(weight, [0.2, 0.5, 1, 1, 0, 1])


def test_training_and_prediction_agree(model):
    batch = labelled_batch(model, EVENTS)
    predicted, training = model.network.predict(batch), model.network.train()(batch)
    model.network.eval()
    torch.testing.assert_close((training.logits, training.log_gain), (predicted.logits, predicted.log_gain))
