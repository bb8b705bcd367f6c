"""Models beside the baselines: events go in chunk by chunk, and the contents of metrics.json come out."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pileup.errors import PileupError
from pileup.evaluation import tuning
from pileup.evaluation.bootstrap import Bootstrap, estimates, group_of
from pileup.evaluation.jet_tally import RESOLUTIONS, JetTally, Measurement
from pileup.evaluation.residuals import REGIONS, References
from pileup.evaluation.resolution import profiles
from pileup.evaluation.scores import ScoreTally, scored_neutrals
from pileup.events import Events, Weighter, Weights
from pileup.physics.baselines import BASELINES

TUNED, STORED = "puppi-tuned", "cms-puppi"
STANDARD_ROWS = (TUNED, "puppi", STORED, "softkiller", "chs", "truth")


def _stored_weights(events: Events) -> Weights:
    assert events.stored_weight is not None
    return Weights(events.stored_weight, events.stored_weight)


class Comparison:
    def __init__(self, models: Mapping[str, Weighter], jets: bool) -> None:
        self.models = dict(models)
        standard = BASELINES | {STORED: _stored_weights}
        self.weighters = self.models | {label: standard[label] for label in STANDARD_ROWS if label in standard}
        self.references = ["pileup_free", "generator"] if jets else []
        self.n_events = 0
        self.example: tuple[Events, dict[str, Weights]] | None = None  # one event, for the display
        self._scores = {label: {region: ScoreTally() for region in REGIONS} for label in self.weighters}
        self._jets = {label: JetTally() for label in (*self.weighters, TUNED)}
        self._pileup_sum = 0.0

    def add(self, events: Events) -> None:
        self._drop_what_is_missing(events)
        group = group_of(self.n_events, len(events))
        weights = {label: self._weigh(label, events) for label in self.weighters}
        for region, neutrals in scored_neutrals(events, group).items():
            for label, answer in weights.items():
                self._scores[label][region].add(neutrals, answer)
        if self.references:
            references = References(events, group)
            for label, answer in weights.items():
                for region in REGIONS:
                    self._jets[label].add(region, references.compare(answer.weight, region))
            for region, index, weight in tuning.scan(events):
                self._jets[TUNED].add(region, references.compare(weight, region), index)
        if self.example is None and len(events.pt):
            first = int(events.event_index[0])
            rows = slice(events.counts[first])
            self.example = events[[first]], {label: Weights(s[rows], w[rows]) for label, (s, w) in weights.items()}
        self.n_events += len(events)
        self._pileup_sum += float(events.pileup_level().sum())

    @property
    def pileup_level(self) -> float:
        return self._pileup_sum / self.n_events

    def rows(self) -> dict[str, dict[str, Any]]:
        """Every figure of every row: the models first, then the baselines."""
        bootstrap = Bootstrap(self.n_events)
        tuned = list(self._jets[TUNED].measurements(bootstrap, self.references))
        rows: dict[str, dict[str, Any]] = {}
        for label in *self.models, *STANDARD_ROWS:
            row: dict[str, Any] = {"kind": "model" if label in self.models else "baseline"}
            if label in self.weighters:
                balanced = getattr(self.weighters[label], "provenance", {}).get("balanced", False)
                tallies = self._scores[label]
                row["neutrals"] = {region: tally.summary(bootstrap, balanced) for region, tally in tallies.items()}
                measurements = list(self._jets[label].measurements(bootstrap, self.references))
                rows[label] = row | _physics(measurements, bootstrap) | _ratios(tuned, measurements)
            elif label == TUNED and tuned:
                rows[label] = row | _physics(tuned, bootstrap) | _ratios(tuned, tuned) | _settings(tuned)
        return rows

    def _drop_what_is_missing(self, events: Events) -> None:
        """A row or reference stays only if every event has what it needs."""
        for label, column in ("truth", events.truth), (STORED, events.stored_weight):
            if column is None:
                self.weighters.pop(label, None)
        present = {"pileup_free": events.truth, "generator": events.generated}
        self.references = [name for name in self.references if present[name] is not None]

    def _weigh(self, label: str, events: Events) -> Weights:
        weighter = self.weighters[label]
        answer = weighter(events if getattr(weighter, "needs_truth", False) else events.without_truth())
        if not all(np.shape(values) == events.pt.shape and np.isfinite(values).all() for values in answer):
            raise PileupError(f"{label} did not give every particle a finite score and weight. Check the model.")
        return Weights(*map(np.asarray, answer))


def _block(tree: dict[str, Any], measurement: Measurement) -> dict[str, Any]:
    return tree.setdefault(measurement.reference, {}).setdefault(measurement.region, {})


def _physics(measurements: list[Measurement], bootstrap: Bootstrap) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for each in measurements:
        block = _block(tree, each)
        block |= estimates(each.figures)
        for name, profile in profiles(each.name, each.residuals, bootstrap).items():
            block[name] |= profile
    return {"physics": tree}


@np.errstate(divide="ignore", invalid="ignore")
def _ratios(tuned: list[Measurement], measurements: list[Measurement]) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for puppi, ours in zip(tuned, measurements, strict=True):
        if ours.name in RESOLUTIONS[ours.region]:
            _block(tree, ours).update(estimates({ours.name: puppi.figures[ours.name] / ours.figures[ours.name]}))
    return {"tuned_puppi_ratio": tree}


def _settings(tuned: list[Measurement]) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for each in tuned:
        _block(tree, each)[each.name] = {
            region: tuning.SETTINGS[region][i]._asdict() for region, i in each.setting.items()
        }
    return {"settings": tree}
