"""Small made-up events for tests."""

from dataclasses import replace

import numpy as np

from pileup.events import Events, Kind, Particles, Truth, Vertex, offsets_from


def toy_events(n_events=8, pileup=10, seed=0):
    """Two hard jets on top of soft, uniform pileup."""
    rng = np.random.default_rng(seed)
    columns, counts = [], []
    for _ in range(n_events):
        n_lc, n_oc = 40, rng.poisson(20 * pileup)
        jet = np.arange(n_lc) % 2
        eta = np.r_[rng.normal(rng.uniform(-1.5, 1.5, 2)[jet], 0.15), rng.uniform(-4, 4, n_oc)]
        phi = np.r_[rng.normal(rng.uniform(0, 7) + np.pi * jet, 0.15), rng.uniform(0, 2 * np.pi, n_oc)]
        pt = 0.3 + np.r_[rng.exponential(5, n_lc), rng.exponential(0.8, n_oc)]
        is_lc = np.arange(n_lc + n_oc) < n_lc
        columns.append(rng.permutation(np.c_[pt, eta, phi % (2 * np.pi) - np.pi, is_lc]))
        counts.append(n_lc + n_oc)
    pt, eta, phi, share = np.ascontiguousarray(np.concatenate(columns).T, dtype=np.float32)
    charge = (rng.choice([-1, 0, 1], len(pt), p=[0.3, 0.4, 0.3]) * (abs(eta) < 2.5)).astype(np.int8)
    kind = np.where(charge, Kind.CHARGED_HADRON, rng.choice([Kind.PHOTON, Kind.NEUTRAL_HADRON], len(pt)))
    vertex = np.where(charge, share, Vertex.NEUTRAL).astype(np.int8)
    return Events(
        offsets_from(counts), pt, eta, phi, charge, vertex, kind.astype(np.int8), truth=Truth(share > 0, share)
    )


def with_generator(events, response=1.0):
    """The LC particles as generator particles, of which the detector has measured `response` times the pT."""
    generated = Particles(events.offsets, events.pt / np.float32(response), events.eta, events.phi)
    return replace(events, generated=generated.select(events.truth.is_lc))


def quiet_events(n_events=30, pileup=2, seed=2):
    """As a zero-bias trigger takes them."""
    events = toy_events(n_events, pileup, seed)
    return events.select(events.pt < np.where(events.truth.is_lc, 1, 10))
