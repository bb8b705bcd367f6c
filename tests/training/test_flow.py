from dataclasses import replace

import numpy as np
import pytest
import torch
from toys import toy_events, with_generator

from pileup.events import Events, Particles
from pileup.physics.jets import cluster
from pileup.training.flow import Reference

EVENTS, CPU = with_generator(toy_events(3)), torch.device("cpu")


def losses(events, factor):
    terms = Reference(events, events.generated, CPU).losses(torch.as_tensor(factor, dtype=torch.float32))
    return np.array([term.item() for term in terms.values()])


def test_the_true_shares_cost_nothing_and_keeping_or_losing_everything_does():
    np.testing.assert_allclose(losses(EVENTS, EVENTS.truth.share), 0, atol=1e-6)
    assert (losses(EVENTS, np.ones_like(EVENTS.pt)) > 0.01).all() and (losses(EVENTS, 0 * EVENTS.pt) > 1).all()


def test_events_do_not_mix():
    apart = [losses(EVENTS[i], np.ones(EVENTS.counts[i])) for i in range(3)]
    np.testing.assert_allclose(losses(EVENTS, np.ones_like(EVENTS.pt)), np.mean(apart, axis=0), rtol=1e-4)


def test_the_seam_in_phi_is_nowhere_special():
    def turned(particles, angle):
        return replace(particles, phi=((particles.phi + angle + np.pi) % (2 * np.pi) - np.pi).astype("f4"))

    angles = np.arange(0, 2 * np.pi, np.pi / 4)  # whole steps of the coarsest grid
    found = [
        losses(replace(turned(EVENTS, a), generated=turned(EVENTS.generated, a)), 0.7 + 0 * EVENTS.pt) for a in angles
    ]
    np.testing.assert_allclose(found[::2], [found[0]] * len(angles[::2]), rtol=2e-3)
    found = np.delete(found, 1, axis=1)  # forward_met is past its Huber bend in x or y, so only quarter turns keep it
    np.testing.assert_allclose(found, [found[0]] * len(angles), rtol=2e-3)


def test_a_cone_has_the_pt_and_mass_of_its_jet():
    pt, eta, phi = np.array([[60, 30, 10], [1, 1.2, 0.9], [3.1, -3.1, 2.9]], "f4")
    generated = Particles(np.array([0, 3]), pt, eta, phi)
    reference, jet = (
        Reference(Events(generated.offsets, pt, eta, phi, [0] * 3, [2] * 3), generated, CPU),
        cluster(generated),
    )
    assert reference.jet_pt.item() == pytest.approx(jet.pt[0], rel=0.01)
    assert reference.jet_mass.item() == pytest.approx(jet.mass[0], rel=0.02)


def test_the_forward_term_of_met_moves_only_particles_beyond_the_tracker():
    factor = torch.ones(len(EVENTS.pt), requires_grad=True)
    Reference(EVENTS, EVENTS.generated, CPU).losses(factor)["forward_met"].backward()
    assert np.array_equal(factor.grad != 0, np.abs(EVENTS.eta) > 2.5)
