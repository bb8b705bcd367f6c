import numpy as np
import pytest
from sklearn import metrics

from pileup.evaluation.bootstrap import Bootstrap, estimates, group_of
from pileup.evaluation.classification import classify


def test_classification_matches_scikit_learn_with_ties():
    rng = np.random.default_rng(0)
    score = rng.random(2000).round(2)
    label = rng.random(2000) < score**3
    false_rate, true_rate, _ = metrics.roc_curve(label, score)
    expected = {
        "auc": metrics.roc_auc_score(label, score),
        "average_precision": metrics.average_precision_score(label, score),
        "accuracy": metrics.accuracy_score(label, score > 0.5),
        "balanced_accuracy": metrics.balanced_accuracy_score(label, score > 0.5),
        "best_balanced_accuracy": (1 + true_rate - false_rate).max() / 2,
        "f1": metrics.f1_score(label, score > 0.5),
        "log_loss": metrics.log_loss(label, score.clip(1e-6, 1 - 1e-6)),
    }
    figures = classify(label, score)
    assert {name: figures[name] for name in expected} == pytest.approx(expected)


def test_balanced_scores_are_calibrated_at_equal_priors():
    label, score = np.arange(10) < 1, np.full(10, 0.5)
    assert classify(label, score)["calibration_error"] == pytest.approx(0.4)
    assert classify(label, score, balanced=True)["calibration_error"] == pytest.approx(0)


@pytest.mark.parametrize("size", [0, 5])
def test_figures_are_nan_without_both_classes(size):
    assert np.isnan(classify(np.zeros(size, bool), np.full(size, 0.2))["auc"])


@pytest.mark.parametrize("size", [30, 25_000])
def test_each_replica_has_the_quantiles_of_its_repeated_events(size):
    rng = np.random.default_rng(1)
    values, group, bootstrap = rng.normal(size=size), rng.integers(0, 12, size), Bootstrap(12, replicas=5)
    expected = [np.quantile(np.repeat(values, draws[group]), [0.16, 0.5]) for draws in bootstrap.draws]
    np.testing.assert_allclose(bootstrap.quantiles(group, values, [0.16, 0.5]).T, expected)


def test_errors_count_events_rather_than_entries():
    values = np.repeat(np.random.default_rng(2).normal(size=2500), 9)
    group, bootstrap = np.repeat(group_of(np.arange(2500)), 9), Bootstrap(2500)
    mean = estimates({"mean": bootstrap.total(group, values) / bootstrap.total(group)})["mean"]
    assert mean["error"] == pytest.approx(1 / 50, rel=0.25)
