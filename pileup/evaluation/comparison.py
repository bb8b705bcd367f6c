"""Models beside the baselines: events go in chunk by chunk, and the contents of metrics.json come out."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pileup.evaluation.bootstrap import Bootstrap
from pileup.evaluation.isolated import Isolated
from pileup.evaluation.isolation import IsolationCones, isolation_figures
from pileup.evaluation.jet_tally import JetTally
from pileup.evaluation.profiles import Table
from pileup.evaluation.residuals import References, event_labels, renumbered
from pileup.evaluation.row_physics import RowPhysics
from pileup.evaluation.scores import ScoreTally, scored_neutrals
from pileup.events import Array, Events, Weights
from pileup.physics.baselines import BASELINES
from pileup.weighter import Function, Weighter

TUNED, AREA, NO_LEPTONS = "puppi-tuned", "chs-area", "puppi-nolep"
_STORED = {"cms-puppi": "stored_weight", "cms-puppi-nolep": "stored_weight_no_lep"}
STANDARD_ROWS = (TUNED, "puppi", NO_LEPTONS, *_STORED, "softkiller", AREA, "chs", "truth")

Row = dict[str, Any]


def _stored_weights(column: str, events: Events) -> Weights:
    return Weights(events.column(column), events.column(column))


class Measured(NamedTuple):
    """One chunk, with every row's answers and what they make of it."""

    events: Events
    labels: Table
    set_aside: Array
    weights: dict[str, Weights]
    jets: dict[str, JetTally]
    isolation: dict[str, Table]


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

    def measure(self, events: Events, isolated: bool) -> Measured:
        """The slow half of adding a chunk, which changes nothing. `isolated` sets isolated objects aside."""
        labels, objects = event_labels(events), Isolated.find(events, isolated)
        absent = _lacking(events) | (set() if isolated and self._measures_jets else {NO_LEPTONS})
        measured = events.without_truth()
        weights = {
            label: each.checked(events if each.needs_truth else measured, label)
            for label, each in self.weighters.items()
            if label not in absent
        }
        jets, isolation = _measure_jets(objects, labels, weights) if self._measures_jets else ({}, {})
        bare = events.replace_unchecked()  # a copy, so that no cached array is sent between processes
        return Measured(bare, labels, objects.mask, weights, jets, isolation)

    def add(self, chunk: Measured) -> None:
        """A row or reference stays only if every chunk has what it needs."""
        events, labels, set_aside, weights, jets, isolation = chunk
        self.weighters = {label: each for label, each in self.weighters.items() if label in weights}
        present = {"pileup_free": events.truth, "generator": events.generated}
        self._references = [name for name in self._references if present[name] is not None]
        self._counts.update(isolated_objects=int(set_aside.sum()), unmeasured_particles=int(events.unmeasured.sum()))
        for region, neutrals in scored_neutrals(events, renumbered(labels, self.n_events), set_aside).items():
            for label in self.weighters:
                self._scores[label][region].add(neutrals, weights[label])
        for label, tally in jets.items():
            self._jets[label].extend(tally, self.n_events)
        for label, table in isolation.items():
            self._isolation[label].append(renumbered(table, self.n_events))
        if self.example is None and len(events.pt):
            first = int(events.event_index[0])
            rows = slice(events.counts[first])
            self.example = events[[first]], {label: each.map(lambda x: x[rows]) for label, each in weights.items()}
        self.n_events += len(events)
        self._pileup_sum += float(labels["pileup"].sum())
        variable = "vertices" if "n_vertices" in events.info else "tracks"
        self._described = {"pileup_from": variable, "tracker_eta": events.detector.tracker_eta}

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


def _lacking(events: Events) -> set[str]:
    """The standard rows that these events do not allow."""
    columns = events.built_in() | events.columns
    stored = {label for label, name in _STORED.items() if name not in columns or not np.isfinite(columns[name]).all()}
    return stored if events.truth else stored | {"truth"}


def _measure_jets(
    isolated: Isolated, labels: Table, weights: dict[str, Weights]
) -> tuple[dict[str, JetTally], dict[str, Table]]:
    """Each row's jets, and its isolation."""
    references, cones = References(isolated, labels, ("central", "forward", "wide")), IsolationCones(isolated, labels)
    jets = {label: JetTally() for label in (*weights, AREA, TUNED)}
    for label, answer in weights.items():
        jets[label].add_weights(references, answer)
    jets[AREA].add(references, references.kept(weights["chs"].weight), subtract_areas=True)
    jets[TUNED].add_scan(references)
    return jets, {label: cones.measure(answer.weight) for label, answer in weights.items()}
