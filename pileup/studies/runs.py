"""The runs of a grid. Each leaves one small file, named after all that decides it, so a study resumes."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from pileup import __version__
from pileup.errors import PileupError
from pileup.execution.shards import Shard, digest, make_shards
from pileup.execution.tasks import Runner, successes
from pileup.io.redaction import each_name, public_name, without_secrets
from pileup.model.bundle import require_known_version
from pileup.nn.backbones import BACKBONES
from pileup.settings import merged
from pileup.studies.grid import Grid, sets
from pileup.studies.task import Scores, Task, stamps
from pileup.training.config import PRESETS, Preset, TrainConfig, presets_of, resolve_config

FORMAT_VERSION = 1
MOST_RUNS = 100_000


@dataclass(frozen=True)
class Trial:
    """One cell of a table, at one seed and one point of the search."""

    method: str
    task_name: str
    choice: dict[str, Any]
    task: Task
    config: TrainConfig
    key: str

    def __str__(self) -> str:
        return f"{self.method} on {self.task_name}, seed {self.config.seed}"


def plan(grid: Grid, overrides: Mapping[str, Any], folder: Path, origin: object) -> list[Trial]:
    """Every run that the tables need, checked before any starts. Relative paths start in `folder`."""
    seeds: dict[tuple[str, str], int] = {}
    for table in grid.filled_tables().values():
        for cell in product(table.methods, table.tasks):
            seeds[cell] = max(seeds.get(cell, 0), table.seeds or 0)
    total = sum(count * math.prod(map(len, grid.entry(row).search.values())) for (row, _), count in seeds.items())
    if total > MOST_RUNS:
        raise PileupError(f"{origin}: {total} runs are more than the limit of {MOST_RUNS}. Search fewer settings.")
    return [trial for cell, count in seeds.items() for trial in _trials(grid, *cell, count, overrides, folder, origin)]


def _trials(
    grid: Grid, row: str, task_name: str, seeds: int, overrides: Mapping[str, Any], folder: Path, origin: object
) -> Iterator[Trial]:
    entry = grid.entry(row)
    task = grid.task(task_name, entry.task, origin).located(folder)
    search = {key: values for key, values in entry.search.items() if not sets(overrides, key)}
    # A renewed token changes nothing, while an edited file or branch map does.
    inputs = __version__, type(task).__name__, each_name(task.model_dump(mode="json"), without_secrets)
    files = stamps(task.files())
    for values in product(*search.values()):
        choice = dict(zip(search, values, strict=True))
        given = merged(entry.settings, choice, overrides)
        for key in ("seed", "source", "target"):
            if key in given:
                raise PileupError(f"{origin}: {key} is no setting of a grid. Give `seeds` and `tasks`.")
        of_method = [preset.defaults for preset in presets_of(str(given["method"]))]
        config = resolve_config(task.defaults(), *of_method, given, origin=f"{origin}: {row}")
        layouts = stamps(filter(None, (config.layout, config.target_layout)))
        for seed in range(seeds):
            seeded = config.model_copy(update={"seed": seed})
            yield Trial(row, task_name, choice, task, seeded, digest(inputs, files, layouts, seeded.model_dump_json()))


@dataclass(frozen=True)
class _Job:
    """A trial with the method and backbone that it names, which a worker knows only if they are built in."""

    trial: Trial
    presets: dict[str, Preset]
    backbones: dict[str, Any]

    def __str__(self) -> str:
        return str(self.trial)


def _write_run(job: _Job, path: Path) -> None:
    PRESETS.update(job.presets)
    BACKBONES.update(job.backbones)
    trial = job.trial
    record = {
        "format_version": FORMAT_VERSION,
        "scores": {name: float(value) for name, value in trial.task.run(trial.config).items()},
        "task": trial.task.model_dump(mode="json"),
        "config": trial.config.model_dump(mode="json", by_alias=True),
    }
    path.write_text(json.dumps(each_name(record, public_name), indent=1), encoding="utf-8")


def _read_run(path: Path) -> Scores:
    try:
        record = json.loads(path.read_bytes())
        require_known_version(record["format_version"], FORMAT_VERSION, path)
        return record["scores"]
    except (ValueError, KeyError, TypeError) as error:
        raise PileupError(f"{path} is damaged. Delete it, and that run is made again.") from error


def run_trials(trials: list[Trial], folder: Path, where: Runner) -> list[Scores]:
    """Each trial's scores, from `folder` if they are there."""
    shards = {  # task by task, since the runs of one share its references
        trial.key: Shard(folder / f"{trial.key}.json", _Job(trial, dict(PRESETS), dict(BACKBONES)))
        for trial in sorted(trials, key=lambda trial: trial.task_name)
    }
    successes(make_shards(where, _write_run, list(shards.values()), "Running"))
    return [_read_run(shards[trial.key].path) for trial in trials]
