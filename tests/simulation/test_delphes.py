"""Runs of the real Pythia and Delphes."""

from itertools import pairwise

import awkward as ak
import numpy as np
import pytest
import uproot
from delphes_runs import SETTINGS, detector_output, needs_delphes, simulated
from ntuples import linked_share

import pileup
from pileup.errors import PileupError
from pileup.io.formats.root import TTree
from pileup.simulation import production, programs
from pileup.simulation.pool import Pool, PoolPart, make_pool_part
from pileup.simulation.processes import Process
from pileup.simulation.settings import Sample

pytestmark = needs_delphes


def columns(path):
    with uproot.open(path) as file:
        return file["Delphes"].arrays(filter_name="*.*", how=dict)


def assert_same_events(path, other):
    ours, theirs = columns(path), columns(other)
    assert ours.keys() == theirs.keys()
    assert all(ak.array_equal(ours[name], theirs[name]) for name in ours)


def test_output_has_the_papers_columns_and_nothing_is_left_behind(reference):
    sample = columns(reference)
    leaves = ["PT", "Eta", "Phi", "Mass", "Charge", "PdgID", "IsRecoPU", "IsPU", "HardEnergyFraction"]
    assert [name for name in sample if name.startswith("PF.")] == [f"PF.{leaf}" for leaf in leaves]
    assert len(set(sample["Particle.PT"][:, 0].tolist())) == 6
    code, charge, flag = (ak.to_numpy(ak.flatten(sample[f"PF.{leaf}"])) for leaf in ("PdgID", "Charge", "IsPU"))
    assert set(zip(code, charge, strict=True)) <= {(0, 0), (22, 0), (211, 1), (-211, -1)} | {
        (-sign * lepton, sign) for sign in (1, -1) for lepton in (11, 13)
    }
    assert 0.7 < flag[charge == 0].mean() < 0.95
    assert sorted(path.name for path in reference.parent.iterdir()) == ["cache", "gg.root"]


@pytest.mark.parametrize(
    ("card", "flow"),
    [
        ("CMS_PileUp", "EFlowMergerAllTracks"),
        ("CMS_Tuned", "EFlowMergerAllTracks"),
        ("ATLAS_PileUp", "EFlowMerger"),
        ("CMS_PhaseII_200PU_v04", "EFlowMerger"),
    ],
)
def test_shares_equal_sums_over_every_particle_that_hit_the_tower(reference, tmp_path, card, flow):
    everything = f"""
        add ExecutionPath {flow}
        add Output::Branch {flow}/eflow PF ParticleFlowCandidate
        set VisibleParticles::InputArray AllCollisions/particles
    """
    events = simulated(reference, tmp_path, everything, events=2, pileup=50, card=card)
    tree = uproot.open(tmp_path / programs.OUTPUT)["Delphes"]
    np.testing.assert_array_equal(events.pt, ak.flatten(tree["PF.PT"].array(entry_stop=2)))
    summed = linked_share(TTree(tree), "PF", 0, 2)
    assert ((summed > 0.1) & (summed < 0.9)).sum() > 20
    np.testing.assert_allclose(events.truth.share, summed, atol=1e-5)


@pytest.mark.parametrize(
    ("changes", "holds"),
    [
        ({"pileup": 3, "events": 5}, lambda counts: set(counts) == {3}),
        ({"pileup": "2-5"}, lambda counts: set(counts) == {2, 3, 4, 5}),
        ({"pileup": 4, "poisson": True}, lambda counts: 3 < counts.mean() < 5 and 2 < counts.var() < 8),
    ],
    ids=["fixed", "range", "poisson"],
)
def test_number_of_collisions(reference, tmp_path, changes, holds):
    assert holds(simulated(reference, tmp_path, **{"events": 40} | changes).info["n_vertices"] - 1)


def pair_mass(particles, *codes):
    """Of each event's two hardest particles with these codes."""
    chosen = particles.select(np.isin(abs(particles.column("pdg_id")), codes))
    for start, stop in pairwise(chosen.offsets):
        rows = start + np.argsort(-chosen.pt[start:stop])[:2]
        if len(rows) == 2:
            apart = np.cosh(np.diff(chosen.eta[rows])) - np.cos(np.diff(chosen.phi[rows]))
            yield np.sqrt(2 * chosen.pt[rows].prod() * apart)


def missing_pt(particles):
    return abs(np.add.reduceat(particles.pt * np.exp(1j * particles.phi), particles.offsets[:-1]))


@pytest.mark.parametrize(
    ("process", "signature"),
    [
        ("qq", lambda particles: np.median(missing_pt(particles)) < 20),
        ("zvv", lambda particles: np.median(missing_pt(particles)) > 80),
        (
            "gammajet",
            lambda particles: np.median(particles.count((particles.column("pdg_id") == 22) & (particles.pt > 70))) == 1,
        ),
        ("ttbar", lambda particles: particles.pt.sum() / len(particles) > 450),
        ("zll", lambda particles: np.max([*pair_mass(particles, 11, 13)]) == pytest.approx(91, abs=5)),
        ("haa", lambda particles: np.median([*pair_mass(particles, 22)]) == pytest.approx(125, abs=0.5)),
        (
            "vbf",
            lambda particles: np.median(missing_pt(particles)) > 40 and max(abs(particles.eta[particles.pt > 8])) > 3,
        ),
        ("qcd_flat", lambda particles: np.ptp(np.log10(np.add.reduceat(particles.pt, particles.offsets[:-1]))) > 0.7),
    ],
)
def test_processes_without_pileup(reference, tmp_path, process, signature):
    events = simulated(reference, tmp_path, process=process, pileup=0)
    assert (events.truth.share == 1).all()
    assert signature(events.generated)


def test_an_interrupted_run_resumes_and_a_finished_one_is_kept(reference, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    out = tmp_path / "gg.root"
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(production, "join_samples", interrupt)
        pileup.simulate(out=out, **SETTINGS)
    assert not out.exists()
    monkeypatch.setattr(production, "simulate_block", None)
    for _ in range(2):
        pileup.simulate(out=out, **SETTINGS)
        assert_same_events(out, reference)
    with pytest.raises(PileupError, match="already exists"):
        pileup.simulate(out=out, **SETTINGS | {"seed": 2})


def test_dask_workers_give_the_same_events(reference, tmp_path):
    pytest.importorskip("distributed")
    assert_same_events(pileup.simulate(out=tmp_path / "gg.root", workers=2, **SETTINGS)[0], reference)


def test_pools_are_shared_by_name_only(tmp_path):
    def seeds(**changes):
        sample = Sample.parse(SETTINGS | {"pool_size": 30_000} | changes)
        pool = Pool.for_sample(sample, Process.for_sample(sample), tmp_path)
        return [part.task.seed for part in pool.parts(tmp_path)]

    assert seeds() == seeds(seed=2, process="zvv")
    assert (
        len({*seeds(), *seeds(pool="test"), *seeds(pool="own"), *seeds(pool="own", seed=2), *seeds(energy=14_000)})
        == 15
    )


def test_a_pool_part_cut_short_is_not_kept(reference, tmp_path, monkeypatch):
    cut_short = detector_output(reference, tmp_path, pileup=0, events=1)
    monkeypatch.setattr(programs, "generate", lambda folder, *_: cut_short.rename(folder / programs.OUTPUT))
    with pytest.raises(PileupError, match="stopped early"):
        make_pool_part(PoolPart(collisions=100, seed=1), tmp_path / "part.root")
    assert not (tmp_path / "part.root").exists()


def test_a_failure_of_delphes_is_reported(reference, tmp_path):
    with pytest.raises(PileupError, match=r"DelphesPythia8 failed.*Nowhere"):
        detector_output(reference, tmp_path, "set ECal::TrackInputArray Nowhere/tracks")
