"""What all tasks have in common. A task is a shift: data to train on, data to adapt to, and how to score."""

from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Any, Self

from pileup.io.paths import Location
from pileup.settings import Settings
from pileup.training.config import TrainConfig
from pileup.training.methods import unattached_method
from pileup.training.state import History

Scores = dict[str, float]

RESERVED = 0.2  # the part of a target that is never scored, so that methods which see its labels share a test set
VALIDATION, USED_TARGET_TRUTH = "validation", "used_target_truth"


class Task(Settings):
    def defaults(self) -> dict[str, Any]:
        """Training settings that suit this kind of data. Those of methods and grids override them."""
        return {}

    def located(self, folder: Path) -> Self:
        """The task with absolute paths."""
        return self

    def files(self) -> Iterable[str]:
        """Results are made again when one of these changes."""
        return ()

    def mark(self) -> str:
        """What to add to the task's name because it had to depart from what was asked."""
        return ""

    def run(self, config: TrainConfig) -> Scores:
        raise NotImplementedError


def validation_merit(history: History, config: TrainConfig) -> Scores:
    """The selected epoch's validation score, higher being better. It is the source's unless select=target."""
    name = f"{'target' if config.select == 'target' else 'source'}_{config.select_by}"
    first = -1 if config.select == "last" else max(part.first_epoch for part in unattached_method(config).parts)
    merits = [epoch[name] * (-1 if config.select_by == "loss" else 1) for epoch in history[first:] if name in epoch]
    return {VALIDATION: max(merits)} if merits else {}


def stamps(names: Iterable[str]) -> tuple[Hashable, ...]:
    """Changes with those of `names` that are files."""
    return tuple(found.stamp() for found in map(Location.parse, names) if found.is_remote or Path(found.path).is_file())
