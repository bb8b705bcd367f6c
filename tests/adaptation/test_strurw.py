import csv
from dataclasses import replace

import numpy as np
import pytest
import torch
from small_graphs import graph_of
from toys import toy_events, with_generator

import pileup
from pileup.adaptation.resampling import resampled_weights
from pileup.adaptation.strurw import StruRWSettings, message_weights
from pileup.adaptation.strurw_candidates import CandidateStruRW
from pileup.graphs.blocks import BlockCounts
from pileup.nn.adjacency import Adjacency


def counts(messages, nodes):
    return BlockCounts(np.array([messages]), np.array([nodes]), np.array([nodes]))


# Four neighbours each. The target has ten times the OC nodes.
SOURCE, TARGET = counts([[30, 10], [20, 20]], [10, 10]), counts([[390, 10], [30, 10]], [100, 10])


def weights(source=SOURCE, **settings):
    return message_weights(source, TARGET, StruRWSettings.parse(settings))


def test_ratios_by_hand():
    np.testing.assert_allclose(weights(), [[1.3, 0.1], [1.5, 0.5]])
    np.testing.assert_allclose(weights(ratio="density"), [[0.13, 0.1], [0.15, 0.5]])
    np.testing.assert_allclose(weights(**{"lambda": 0.5}), [[1.15, 0.55], [1.25, 0.75]])


def test_an_undefined_cell_resets_only_itself():
    np.testing.assert_allclose(weights(counts([[40, 0], [20, 20]], [10, 10])), [[0.975, 1], [1.5, 0.5]])


def star(labels, outputs=None, fixed_degree=True, rows=1000):
    """Node 0 hears, in many rows, from itself (an empty slot) and from all the others."""
    n = len(labels)
    adjacency = Adjacency(np.arange(rows + 1) * n, np.tile(np.arange(n), rows), np.zeros(rows, int), n)
    return graph_of(torch.zeros(n, 1), adjacency, np.array(labels), outputs, fixed_degree=fixed_degree), adjacency


@pytest.mark.parametrize(("fixed_degree", "draws"), [(True, 4), (False, 3)])
def test_resampling_draws_whole_messages_that_sum_to_the_degree(fixed_degree, draws):
    ratios = np.array([[1, 1], [1 / 3, 2]])
    drawn = resampled_weights(*star([1, 1, 0, 0, 0], None, fixed_degree), ratios).reshape(-1, 5)[:, 1:]
    np.testing.assert_allclose(drawn.sum(axis=1), 4, rtol=1e-6)
    np.testing.assert_allclose(drawn * draws / 4, (drawn * draws / 4).round(), atol=1e-6)
    np.testing.assert_allclose(drawn.mean(axis=0), np.array([6, 1, 1, 1]) * 4 / 9, atol=0.01)


def test_weights_do_not_depend_on_which_neutral_is_which():
    ratios, outputs = np.array([[1, 3], [0.5, 2]]), np.array([0, 3, 4])
    one, other = (resampled_weights(*star(y, outputs), ratios) for y in ([1, 1, 0, 1, 0], [0, 1, 0, 1, 1]))
    np.testing.assert_array_equal(one, other)
    assert one[1::5].mean() > 3 * one[2::5].mean()


def train(method, model="sage", source=None, **strurw):
    source = toy_events(6, pileup=3) if source is None else source
    target = toy_events(4, pileup=20, seed=1)
    return pileup.train(source, target, method=method, model=model, epochs=3, strurw={"start": 1} | strurw)


def same_network(one, other):
    return all(map(torch.equal, one.network.state_dict().values(), other.network.state_dict().values(), strict=True))


@pytest.mark.parametrize("model", ["gcn", "sage", "pileupnet"])
def test_lambda_zero_is_erm_and_lambda_one_is_not(model):
    erm = train("erm", model)
    assert same_network(erm, train("strurw-erm", model, **{"lambda": 0}))
    assert not same_network(erm, train("strurw-erm", model))


@pytest.mark.parametrize("average", ["mean", "pooled"])
def test_events_without_lc_neutrals_leave_the_weights_defined(average):
    events = toy_events(6, pileup=3)
    source = events.select(~(events.truth.is_lc & events.neutral & (events.event_index < 4)))
    table = train("strurw-erm", source=source, average=average, labels="oracle").provenance["edge_statistics"][
        "weights"
    ]
    assert table[0][1] < 1 < table[0][0]  # more pileup: fewer LC senders, more OC ones
    assert np.isfinite(table).all() and 1 not in np.array(table)


def test_only_the_oracle_is_marked():
    assert train("strurw-erm", labels="oracle").provenance["used_target_truth"] == ["strurw.labels=oracle"]
    assert train("strurw-erm", labels="pseudo").provenance["used_target_truth"] == []


@pytest.mark.parametrize(("source", "target"), [(3, 20), (20, 3)])
@pytest.mark.parametrize("truth", [True, False])
def test_candidates_are_redrawn_to_the_targets_numbers_and_lc_ones_stay(source, target, truth, monkeypatch):
    source, target, seen = with_generator(toy_events(20, source)), toy_events(20, target, seed=1), []
    transform = CandidateStruRW.transform
    monkeypatch.setattr(CandidateStruRW, "transform", lambda *given: seen.append(transform(*given)) or seen[-1])
    pileup.train(source if truth else replace(source, truth=None), target, method="strurw-erm", epochs=1, validation=0)
    [drawn] = seen
    assert drawn.pileup_level().mean() == pytest.approx(target.pileup_level().mean(), rel=0.3)
    np.testing.assert_array_equal(drawn.pt[drawn.vertex == 1], source.pt[source.vertex == 1])
    assert (drawn.truth is not None) == truth  # a guess is no label


@pytest.mark.parametrize("model", ["sage", "pileupnet"])
def test_every_refresh_is_recorded_and_shift_and_the_report_count_alike(model, tmp_path):
    source, target = toy_events(6, pileup=3), toy_events(4, pileup=20, seed=1)
    settings = {"method": "strurw-erm", "model": model, "epochs": 3, "validation": 0, "strurw.period": 2}
    trained = pileup.train(source, target, tmp_path / "run", **settings)
    stored, refreshes = trained.provenance["edge_statistics"], trained.provenance["refreshes"]
    assert [each["epoch"] for each in refreshes] == [1, 3]
    with (tmp_path / "run/history.csv").open() as file:
        first, second, third = (row["weight/LC from OC"] for row in csv.DictReader(file))
    assert float(first) == float(third) == stored["weights"][1][0] > 1 and not second
    shift = pileup.shift(source, target.without_truth(), **stored["graph"])
    np.testing.assert_allclose([shift.source.density, shift.target.density], [stored["source"], stored["target"]], 1e-5)
    row = pileup.evaluate({"run": trained}, target, tmp_path / "report", jets=False)["rows"]["run"]
    np.testing.assert_allclose(row["edge_statistics"]["matrix"], stored["target"], rtol=1e-3)
    assert "weight, LC from OC" in (tmp_path / "report/report.html").read_text("utf-8")


def test_candidates_that_remixing_has_already_redrawn_are_not_repeated_again(monkeypatch):
    source, target, seen = toy_events(10, pileup=3), toy_events(10, pileup=20, seed=1), []
    transform = CandidateStruRW.transform
    monkeypatch.setattr(CandidateStruRW, "transform", lambda *given: seen.append(transform(*given)) or seen[-1])
    pileup.train(source, target, method="remix+strurw-erm", epochs=1, validation=0)
    assert seen[0].pileup_level().mean() == pytest.approx(target.pileup_level().mean(), rel=0.3)
