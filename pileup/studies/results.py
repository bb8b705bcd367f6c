"""Finished runs: the choice among searched settings, and the numbers of each table."""

import json
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pileup.errors import PileupError, unknown_name
from pileup.events import Array
from pileup.studies.grid import Grid, Table
from pileup.studies.metrics import merit
from pileup.studies.runs import Trial
from pileup.studies.task import USED_TARGET_TRUTH, VALIDATION, Scores
from pileup.training.config import presets_of

Run = tuple[Trial, Scores]


class Row(NamedTuple):
    """A line of results.csv."""

    method: str
    task: str
    seed: int
    metric: str
    value: float


class Spread(NamedTuple):
    mean: float
    error: float  # NaN for one seed

    @staticmethod
    def of(values: Array, of_mean: bool = False) -> Spread:
        """The standard deviation, or the standard error of the mean."""
        deviation = values.std(ddof=1) if len(values) > 1 else np.nan
        return Spread(values.mean(), deviation / np.sqrt(len(values)) if of_mean else deviation)


def choose(runs: list[Run]) -> dict[tuple[str, str], list[Run]]:
    """For each method and task, the runs of the settings with the best validation score over all seeds."""
    cells: dict[tuple[str, str], dict[str, list[Run]]] = defaultdict(lambda: defaultdict(list))
    for trial, scores in runs:
        cells[trial.method, trial.task_name][json.dumps(trial.choice)].append((trial, scores))

    def validation(candidate: list[Run]) -> float:
        if any(VALIDATION not in scores for _, scores in candidate):
            raise PileupError(f"{candidate[0][0]} has no validation labels to choose by. Search nothing there.")
        return float(np.mean([scores[VALIDATION] for _, scores in candidate]))

    return {
        cell: max(tried.values(), key=validation) if len(tried) > 1 else next(iter(tried.values()))
        for cell, tried in cells.items()
    }


@dataclass(frozen=True)
class Summary:
    """One table's numbers."""

    table: Table
    grid: Grid
    chosen: dict[tuple[str, str], list[Run]]

    def values(self, method: str, task: str, metric: str | None = None) -> Array:
        """One for each seed."""
        metric, runs = metric or self.table.metric, self.chosen[method, task][: self.table.seeds]
        if metric not in runs[0][1]:
            raise unknown_name("metric", metric, runs[0][1])
        return np.array([scores[metric] for _, scores in runs])

    def heading(self, task: str) -> str:
        return task + max(self.chosen[method, task][0][0].task.mark() for method in self.table.methods)

    def marked(self, method: str) -> bool:
        return any(self.values(method, task, USED_TARGET_TRUTH).any() for task in self.table.tasks)

    def published(self, method: str, task: str) -> float | None:
        return self.grid.published.get(self.table.metric, {}).get(method, {}).get(task)

    def base(self, method: str) -> str | None:
        """The row that a method is compared with: its base in the same variant, or else in a plainer one."""
        entry, suffixes = self.grid.entry(method), method.split("@")[1:]
        name = entry.base or presets_of(entry.settings["method"])[0].base
        rows = ("@".join([base, *suffixes[:n]]) for base in (name, "erm") for n in range(len(suffixes), -1, -1))
        return next((row for row in rows if row in self.table.methods and row != method), None)

    def gain(self, method: str, task: str) -> Spread | None:
        """The mean improvement on the base, paired by seed, with its standard error."""
        if (base := self.base(method)) is None:
            return None
        ours, theirs = (merit(self.table.metric, self.values(row, task)) for row in (method, base))
        return Spread.of(ours - theirs, of_mean=True)


@dataclass(frozen=True)
class Results:
    """What a study found."""

    grid: Grid
    runs: list[Run]
    chosen: dict[tuple[str, str], list[Run]]

    @property
    def rows(self) -> list[Row]:
        return [
            Row(trial.method, trial.task_name + trial.task.mark(), trial.config.seed, metric, value)
            for runs in self.chosen.values()
            for trial, scores in runs
            for metric, value in scores.items()
        ]

    @property
    def summaries(self) -> dict[str, Summary]:
        return {name: Summary(table, self.grid, self.chosen) for name, table in self.grid.filled_tables().items()}
