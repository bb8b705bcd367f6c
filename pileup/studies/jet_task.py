"""A shift between two samples that is also scored by jets, MET, recoil and isolation."""

from functools import lru_cache

from pydantic import Field

from pileup.errors import unknown_name
from pileup.evaluation.scorer import JetScorer
from pileup.events import Array, Events
from pileup.model.model import Model
from pileup.studies.event_task import METRICS, EventTask, Sample, scored_events
from pileup.studies.metrics import PUPPI_RATIO
from pileup.studies.task import Scores, stamps
from pileup.training.config import TrainConfig


@lru_cache(maxsize=1)
def _scorer(target: Sample, target_labels: float, stamp: object) -> JetScorer:
    """Runs on one target share its references and its tuned PUPPI, while `stamp` stays the same."""
    events = Events.concatenate(list(scored_events(target, target_labels, generated=True)))
    return JetScorer(events, forward=True, wide=True)


def _figures(scorer: JetScorer, weight: Array, factor: Array | None = None) -> Scores:
    figures = scorer(weight, factor)
    return figures | {PUPPI_RATIO + name: ratio for name, ratio in scorer.ratios(figures).items()}


class JetTask(EventTask):
    """Every figure is kept, so asking for another one repeats no run."""

    wanted: tuple[str, ...] = Field((), exclude=True)

    def run(self, config: TrainConfig) -> Scores:
        scorer = self._scorer(config)
        known = [*METRICS, *_figures(scorer, scorer.events.require_truth("Scoring a task").share)]
        for name in self.wanted:  # before any time goes into training
            if name not in known:
                raise unknown_name("metric", name, known)
        return super().run(config)

    def score(self, model: Model, config: TrainConfig) -> Scores:
        scorer = self._scorer(config)
        answer = model(scorer.events.without_truth())
        return super().score(model, config) | _figures(scorer, answer.weight, answer.factor)

    def _scorer(self, config: TrainConfig) -> JetScorer:
        return _scorer(self.target_sample(config), config.target_labels, stamps(self.target))
