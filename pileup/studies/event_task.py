"""A shift between two samples of collision events."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from pileup.adaptation import source_free
from pileup.adaptation.check import Check
from pileup.adaptation.checked_run import train_checked
from pileup.errors import PileupError
from pileup.evaluation.classification import classify
from pileup.events import Array, Events, Vertex
from pileup.io.inputs import EventSource, open_events
from pileup.io.paths import locate
from pileup.model.model import Model
from pileup.nn.backbones import BACKBONES
from pileup.studies.task import (
    RESERVED,
    USED_TARGET_TRUTH,
    VALIDATION,
    Scores,
    Task,
    stamps,
    validation_merit,
)
from pileup.training.config import Names, TrainConfig, presets_of, resolve_config
from pileup.training.data import held_out
from pileup.training.event_run import open_domains
from pileup.training.fine_tuning import fixed_by
from pileup.training.methods import reads_target
from pileup.training.state import History

_FEWEST_LC_TRACKS, _FEWEST_LC_NEUTRALS = 10, 2
_POOLED = "auc", "average_precision", "log_loss", "balanced_log_loss"  # over the central neutrals of all events
_TRUTH_FREE = "masked_tracks_log_loss", "overlay_log_loss"  # the measures of the check
_CHECKED_EVENTS = 100
METRICS = "accuracy", "balanced_accuracy", "f1", *_POOLED, *_TRUTH_FREE, VALIDATION, USED_TARGET_TRUTH

Sample = tuple[tuple[str, ...], str | None, str | None]  # files, entries and layout


def confusion_by_event(events: Events, score: Array) -> Array:
    """Counts of central neutrals by [event, true class, predicted class], in the events that the paper keeps."""
    is_lc, neutral = events.require_truth("Scoring").is_lc, events.central & events.neutral
    cells = (4 * events.event_index + 2 * is_lc + (score > 0.5))[neutral]
    counts = np.bincount(cells, minlength=4 * len(events)).reshape(-1, 2, 2)
    tracks = events.count(events.central & (events.vertex == Vertex.LC))
    return counts[(tracks >= _FEWEST_LC_TRACKS) & (counts[:, 1].sum(axis=1) >= _FEWEST_LC_NEUTRALS)]


def event_scores(counts: Array) -> Scores:
    """`accuracy` is the paper's: each event's LC neutrals and as many random OC ones, here in expectation."""
    actual, right = counts.sum(axis=2), counts.diagonal(axis1=1, axis2=2)
    drawn = actual.min(axis=1)
    accuracy = (right[:, 1] + drawn * right[:, 0] / np.maximum(actual[:, 0], 1)) / (actual[:, 1] + drawn)
    return {
        "accuracy": float(accuracy.mean()),
        "balanced_accuracy": float(np.mean(right.sum(axis=0) / np.maximum(actual.sum(axis=0), 1))),
        "f1": float(2 * right[:, 1].sum() / (actual[:, 1].sum() + counts[:, :, 1].sum())),
    }


def _open(sample: Sample, generated: bool = False) -> EventSource:
    return open_events(sample[0], truth=True, generated=generated, entries=sample[1], layout=sample[2])


def scored_events(target: Sample, target_labels: float, generated: bool = False) -> Iterator[Events]:
    """The chunks of a target, less the events whose labels any run may see."""
    events = _open(target, generated)
    for span in events.spans():
        yield events.read(*span)[~held_out(*span, RESERVED) & ~held_out(*span, target_labels)]


@lru_cache(maxsize=64)
def _trained(config: TrainConfig, source: Sample, target: Sample | None, stamp: object) -> tuple[Model, History]:
    """Runs that never look at a target serve every task with their source, while `stamp` stays the same."""
    return train_checked(config, *open_domains(config, _open(source), target and _open(target)))


def _unadapted(config: TrainConfig) -> TrainConfig:
    """Without the settings that only a target gives a meaning, so that runs which differ in them are shared."""
    return config.model_copy(update={"check": False, "correct_priors": False})


class EventTask(Task):
    """The target's truth is for scoring. Training sees its events without it, unless the settings say otherwise."""

    source: Names
    target: Names
    source_entries: str | None = None  # START:STOP
    target_entries: str | None = None
    train_on: Literal["source", "target"] = "source"  # the target's `source_entries` show what is reachable
    truth_free: bool = False  # whether to score by the check's measures too
    adapt: bool = False  # whether the model is trained without the target, and then given to `adapt`

    def defaults(self) -> dict[str, Any]:
        # A row shows its method unless it asks for the check, and the same steps wherever it runs.
        return {"check": False, "processes": 1}

    def located(self, folder: Path) -> Self:
        def absolute(names: Names) -> Names:
            found = locate([name if "://" in name else str(folder / Path(name).expanduser()) for name in names])
            return tuple(map(str, found))

        return self.model_copy(update={"source": absolute(self.source), "target": absolute(self.target)})

    def files(self) -> Iterable[str]:
        return *self.source, *self.target

    def target_sample(self, config: TrainConfig) -> Sample:
        return self.target, self.target_entries, config.target_layout

    def run(self, config: TrainConfig) -> Scores:
        target = self.target_sample(config)
        source: Sample = self.source, self.source_entries, config.layout
        if self.train_on == "target":
            source = self.target, self.source_entries, config.target_layout
        _open(target).require_truth("Scoring a task")
        blind = not (reads_target(config) or config.target_labels) and (config.balanced or not config.correct_priors)
        blind = blind or self.adapt
        code = BACKBONES.get(config.model), *(preset.parts for preset in presets_of(config.method))
        inputs = stamps(source[0] if blind else self.files())
        model, history = _trained(
            _unadapted(config) if blind else config, source, None if blind else target, (inputs, code)
        )
        if self.adapt:
            settings = resolve_config(
                source_free.DEFAULTS, config.model_dump(include={"seed", "check", "processes"}), fixed_by(model)
            )
            model, _ = source_free.adapt_to_events(model, settings, open_events(_open(target)))
        marked = bool(config.target_truth_uses()) or self.train_on == "target"
        return self.score(model, config) | validation_merit(history, config) | {USED_TARGET_TRUTH: marked}

    def score(self, model: Model, config: TrainConfig) -> Scores:
        name, counts, labels, scores, measures = self.target[0], [], [], [], Scores()
        for tested in scored_events(self.target_sample(config), config.target_labels):
            if model.trained_on(tested).any():
                raise PileupError(
                    f"{name}: test events were trained on. Part them with source_entries and target_entries."
                )
            score, neutral = model(tested.without_truth()).score, tested.central & tested.neutral
            if not measures and self.truth_free:
                losses = Check(tested[:_CHECKED_EVENTS]).losses(model)
                measures = {f"{measure}_log_loss": float(loss.sum()) for measure, loss in losses.items()}
            counts.append(confusion_by_event(tested, score))
            labels.append(tested.require_truth("Scoring").is_lc[neutral])
            scores.append(score[neutral])
        if not sum(map(len, counts)):
            raise PileupError(f"{name}: no event has enough LC tracks and neutrals to be scored.")
        pooled = classify(np.concatenate(labels), np.concatenate(scores))
        return event_scores(np.concatenate(counts)) | {metric: pooled[metric] for metric in _POOLED} | measures
