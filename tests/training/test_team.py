import os
import signal
import sys

import numpy as np
import pytest
import torch
from toys import toy_events, with_generator

import pileup
import pileup.adaptation.presets
import pileup.api.train  # both before anything that they import is patched
from pileup.io import files
from pileup.io.samples import write_sample
from pileup.training import data, domain
from pileup.training.team import team_of
from pileup.training.track_errors import TrackErrors

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="processes are forked on Linux only")


def descend(batches_of):
    """Gradient descent at a rate of 1 on ½ (x − target)², from x = 0. Returns x after each step."""
    x, path = torch.nn.Parameter(torch.zeros(1)), []

    def step():
        x.data -= x.grad
        path.append(x.item())

    with team_of(3, [x]) as team:

        def batches():
            for target in batches_of(team.rank):
                x.grad = x.detach() / 2 - target
                yield {"loss": torch.tensor(target)}

        losses = [float(terms["loss"]) for terms in team.run(batches(), step)]
    return path, losses


def test_each_step_takes_the_mean_gradient_of_those_that_still_have_a_batch():
    path, losses = descend(lambda rank: [[1.0], [2.0, 4.0, 9.0], [3.0, 6.0]][rank])
    assert path == [2, 6, 12] and sorted(losses) == [1, 2, 3, 4, 6, 9]


def test_a_members_error_or_death_is_one_error_in_the_first():
    def refuse(rank):
        if rank == 2:
            raise pileup.PileupError("no good")
        return [1.0]

    with pytest.raises(pileup.PileupError, match="no good"):
        descend(refuse)
    with pytest.raises(pileup.PileupError, match="killed"):
        descend(lambda rank: os.kill(os.getpid(), signal.SIGKILL) if rank == 1 else [1.0])


@pytest.mark.parametrize("memory_gb", [1, 1e-6])
def test_processes_divide_the_events_and_train_the_same_model_twice(memory_gb, tmp_path, monkeypatch):
    monkeypatch.setattr(data, "forkable_cores", lambda: 3)
    monkeypatch.setattr(data, "_EVENTS_PER_PROCESS", 4)
    monkeypatch.setattr(files, "CHUNK_PARTICLES", 400)
    write_sample(path := tmp_path / "sim.root", [events := with_generator(toy_events(20, pileup=3))])
    encode = domain.labelled_batch

    def recorded(model, batch):
        with (tmp_path / f"{os.getpid()}.txt").open("a") as file:
            print(*batch.info["entry"], file=file)
        return encode(model, batch)

    settings = {"epochs": 1, "validation": 0, "memory_gb": memory_gb, "device": "cpu"}
    with monkeypatch.context() as patch:
        patch.setattr(domain, "labelled_batch", recorded)
        pileup.train(path, **settings)
    seen = [each.read_text().split() for each in tmp_path.glob("*.txt")]
    assert len(seen) == 3 and sorted(map(int, np.concatenate(seen))) == list(range(20))

    settings |= {"epochs": 4, "method": "remix+in-situ+cmd"}
    one, other = (pileup.train(path, toy_events(5, seed=1), **settings) for _ in range(2))
    scored = events.central & events.neutral
    assert one.fingerprint == other.fingerprint
    assert np.mean((one(events).score > 0.5)[scored] == events.truth.is_lc[scored]) > 0.8


def test_many_kept_events_are_redrawn_in_portions_and_each_once(monkeypatch):
    events, drawn = toy_events(20, pileup=3), []
    events = events.replace_unchecked(info={"entry": np.arange(20)})
    monkeypatch.setattr(domain, "_PORTION_PARTICLES", len(events.pt) // 3)
    monkeypatch.setattr(TrackErrors, "transform", lambda self, part, rng: drawn.append(part.info["entry"]) or part)
    pileup.train(events, epochs=1, validation=0, track_errors={"events": 1})
    assert max(map(len, drawn)) == 5 and sorted(np.concatenate(drawn)) == list(range(20))


def test_kept_events_stay_in_order_and_with_their_detector_however_many_chunks_hold_them():
    events = toy_events(40, pileup=3).replace_unchecked(info={"entry": np.arange(40)})
    other = events.replace_unchecked(detector=events.detector.model_copy(update={"field": 2.0}))
    chunks = [lambda at=at: (other if at % 3 else events)[at : at + 1] for at in range(40)]
    first, second = domain.EventDomain(chunks, pileup.load("default"), 2, None, 0).events()
    assert (first.detector, second.detector) == (events.detector, other.detector)
    assert first.info["entry"].tolist() == list(range(0, 40, 3))
    np.testing.assert_array_equal(second.pt, events[np.arange(40) % 3 > 0].pt)
