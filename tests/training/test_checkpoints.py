"""Only the same run resumes a checkpoint, and only a whole one."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from toys import toy_events

import pileup
from pileup.events import Truth
from pileup.training import loop
from pileup.training.state import TrainingState

EVENTS, QUICK = toy_events(4), {"model": "mlp", "epochs": 3}


@pytest.fixture
def interrupt(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    caplog.set_level("INFO", "pileup")

    def run(source, out="run", **settings):
        def save_then_die(state, path):
            save(state, path)
            raise KeyboardInterrupt

        save = TrainingState.save
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(loop, "CHECKPOINT_SECONDS", 0)
            patch.setattr(TrainingState, "save", save_then_die)
            pileup.train(source, out=out, **QUICK | settings)
        return next(tmp_path.glob(f"{out}.*.checkpoint"))

    return run


@pytest.mark.parametrize(
    ("edit", "resumes"), [("# a remark\nparticles:", True), ("particles:\n  stored_weight: PF.Mass", False)]
)
def test_an_edited_branch_map_starts_afresh(edit, resumes, interrupt, caplog):
    text = (Path(__file__).parents[2] / "data_prep/layouts/paper.yaml").read_text()
    Path("map.yaml").write_text(text)
    interrupt(source := pileup.demo_file("gg_PU10"), layout="map.yaml", max_events=4)
    Path("map.yaml").write_text(text.replace("particles:", edit))
    pileup.train(source, out="run", layout="map.yaml", max_events=4, **QUICK)
    assert ("Resuming" in caplog.text) == resumes


def test_other_labels_start_afresh(interrupt):
    interrupt(EVENTS)
    inverted = replace(EVENTS, truth=Truth(~EVENTS.truth.is_lc, 1 - EVENTS.truth.share))
    assert pileup.train(inverted, out="run", **QUICK).fingerprint == pileup.train(inverted, **QUICK).fingerprint


@pytest.mark.parametrize("damage", ["zeroed tail", "another run's"])
def test_a_damaged_checkpoint_is_refused(damage, interrupt):
    checkpoint = interrupt(EVENTS)
    if damage == "zeroed tail":
        checkpoint.write_bytes(checkpoint.read_bytes()[:-100] + bytes(100))
    else:
        shutil.copy(interrupt(EVENTS, "other", seed=1), checkpoint)
    with pytest.raises(pileup.PileupError, match="damaged or belongs to another run"):
        pileup.train(EVENTS, out="run", **QUICK)
