"""Models beside the baselines: events go in chunk by chunk, and the contents of metrics.json come out."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from pileup.evaluation.bootstrap import Bootstrap
from pileup.evaluation.isolated import Isolated
from pileup.evaluation.isolation import IsolationCones, isolation_figures
from pileup.evaluation.jet_tally import JetTally
from pileup.evaluation.profiles import Table
from pileup.evaluation.residuals import References, event_labels
from pileup.evaluation.row_physics import RowPhysics
from pileup.evaluation.scores import ScoreTally, scored_neutrals
from pileup.events import Events, Weights
from pileup.physics.baselines import BASELINES
from pileup.weighter import Function, Weighter

TUNED, AREA, NO_LEPTONS = "puppi-tuned", "chs-area", "puppi-nolep"
_STORED = {"cms-puppi": "stored_weight", "cms-puppi-nolep": "stored_weight_no_lep"}
STANDARD_ROWS = (TUNED, "puppi", NO_LEPTONS, *_STORED, "softkiller", AREA, "chs", "truth")

Row = dict[str, Any]


def _stored_weights(column: str, events: Events) -> Weights:
    return Weights(events.column(column), events.column(column))


class Comparison:
    def __init__(self, models: Mapping[str, Weighter], jets: bool) -> None:
        self.models, self._measures_jets = dict(models), jets
        standard = BASELINES | {label: Function(partial(_stored_weights, column)) for label, column in _STORED.items()}
        self.weighters = self.models | {label: standard[label] for label in STANDARD_ROWS if label in standard}
        self.n_events = 0
        self.example: tuple[Events, dict[str, Weights]] | None = None  # one event, for the display
        self._references = ["pileup_free", "generator"] if jets else []
        self._scores: dict[str, dict[str, ScoreTally]] = defaultdict(lambda: defaultdict(ScoreTally))
        self._jets: dict[str, JetTally] = defaultdict(JetTally)
        self._isolation: dict[str, list[Table]] = defaultdict(list)
        self._pileup_sum, self._counts = 0.0, Counter[str]()
        self._described: Row = {}

    def add(self, events: Events, isolated: bool) -> None:
        """`isolated` says whether to set isolated leptons and photons aside."""
        self._drop_what_is_missing(events)
        if not (isolated and self._measures_jets):
            self.weighters.pop(NO_LEPTONS, None)
        labels, objects = event_labels(events, self.n_events), Isolated.find(events, isolated)
        self._counts.update(isolated_objects=int(objects.mask.sum()), unmeasured_particles=int(events.unmeasured.sum()))
        measured = events.without_truth()
        weights = {
            label: each.checked(events if each.needs_truth else measured, label)
            for label, each in self.weighters.items()
        }
        for region, neutrals in scored_neutrals(events, labels, objects.mask).items():
            for label, answer in weights.items():
                self._scores[label][region].add(neutrals, answer)
        if self._measures_jets:
            self._add_jets(objects, labels, weights)
        if self.example is None and len(events.pt):
            first = int(events.event_index[0])
            rows = slice(events.counts[first])
            self.example = events[[first]], {label: each.map(lambda x: x[rows]) for label, each in weights.items()}
        self.n_events += len(events)
        self._pileup_sum += float(labels["pileup"].sum())
        variable = "vertices" if "n_vertices" in events.info else "tracks"
        self._described = {"pileup_from": variable, "tracker_eta": events.detector.tracker_eta}

    def _add_jets(self, isolated: Isolated, labels: Table, weights: dict[str, Weights]) -> None:
        references = References(isolated, labels, ("central", "forward", "wide"))
        cones = IsolationCones(isolated, labels)
        for label, answer in weights.items():
            self._jets[label].add_weights(references, answer)
            self._isolation[label].append(cones.measure(answer.weight))
            if label == "chs":
                self._jets[AREA].add(references, references.kept(answer.weight), subtract_areas=True)
        self._jets[TUNED].add_scan(references)

    def data(self) -> Row:
        """What there is to say of the events."""
        probe = self._jets[TUNED].probe(Bootstrap(self.n_events, replicas=0)) if self._measures_jets else None
        return self._described | {
            "events": self.n_events,
            "pileup_level": round(self._pileup_sum / self.n_events, 2),
            "references": self._references + ["boson"] * bool(probe),
            "boson": probe and {"kind": probe[0], "events": probe[1]},
            **self._counts,
        }

    def rows(self) -> dict[str, Row]:
        """Every figure of every row: the models first, then the baselines."""
        bootstrap, references = Bootstrap(self.n_events), self.data()["references"]
        tuned = RowPhysics(self._jets[TUNED].measurements(bootstrap, references), bootstrap)
        rows = {}
        for label in *self.models, *STANDARD_ROWS:
            row: Row = {"kind": "model" if label in self.models else "baseline"}
            if label == TUNED and references:
                rows[label] = row | tuned.against(tuned) | tuned.settings()
            elif label in self.weighters or (label == AREA and self._references):
                isolation = dict(isolation_figures(self._isolation[label], bootstrap))
                if label == NO_LEPTONS and "leptons" not in isolation:  # it would only repeat puppi
                    continue
                physics = RowPhysics(self._jets[label].measurements(bootstrap, references), bootstrap)
                row |= {"neutrals": self._neutrals(label, bootstrap), "isolation": isolation}
                rows[label] = row | physics.against(tuned)
        return rows

    def _neutrals(self, label: str, bootstrap: Bootstrap) -> Row:
        balanced = label in self.weighters and self.weighters[label].balanced
        return {region: tally.summary(bootstrap, balanced) for region, tally in self._scores[label].items()}

    def _drop_what_is_missing(self, events: Events) -> None:
        """A row or reference stays only if every event has what it needs."""
        columns = events.built_in() | events.columns
        for label, column in _STORED.items():
            if column not in columns or not np.isfinite(columns[column]).all():
                self.weighters.pop(label, None)
        if events.truth is None:
            self.weighters.pop("truth", None)
        present = {"pileup_free": events.truth, "generator": events.generated}
        self._references = [name for name in self._references if present[name] is not None]
