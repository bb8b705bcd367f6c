"""A grid from its plan to the files in its folder."""

import csv
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pileup.execution.locks import LOCK, locked
from pileup.execution.outputs import PathLike, atomic_folder, refuse_existing
from pileup.execution.progress import log
from pileup.execution.tasks import runner
from pileup.io.redaction import each_name, public_name
from pileup.studies.grid import Grid
from pileup.studies.plots import plot
from pileup.studies.results import Results, Row, choose
from pileup.studies.runs import Trial, plan, run_trials
from pileup.studies.tables import latex, markdown, texts
from pileup.studies.task import VALIDATION

_FEWEST_PARALLEL_RUNS = 12  # fewer do not repay each worker's import of torch
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def run_study(
    grid: Grid,
    out: PathLike,
    *,
    origin: object,
    data: Path,
    settings: Mapping[str, Any],
    workers: int | None,
    scheduler: str | None,
    overwrite: bool,
) -> Results:
    trials, folder = plan(grid, settings, data, origin), Path(out).resolve()
    for name in dict.fromkeys(trial.task_name for trial in trials if trial.task.mark()):
        log.warning("The lists of task %s are not in %s, so PPR-S draws its training sets (':ppr').", name, data)
    with locked(folder):
        _refuse_other_results(folder, trials, overwrite)
        pending = sum(not (folder / "runs" / f"{trial.key}.json").exists() for trial in trials)
        with runner(workers, scheduler, all_cores=pending >= _FEWEST_PARALLEL_RUNS) as where:
            runs = list(zip(trials, run_trials(trials, folder / "runs", where), strict=True))
        results = Results(grid, runs, choose(runs))
        with atomic_folder(folder, overwrite, update=True) as staged:
            _write(results, staged)
    return results


def _refuse_other_results(folder: Path, trials: list[Trial], overwrite: bool) -> None:
    """A study may be resumed or extended in place. Results that it would not make again are not replaced unasked."""
    if (folder / "trials.csv").exists():
        with (folder / "trials.csv").open(newline="", encoding="utf-8") as file:
            ours = {line.get("run") for line in csv.DictReader(file)} <= {trial.key for trial in trials}
    else:
        ours = {entry.name for entry in folder.iterdir()} <= {"runs", LOCK}
    refuse_existing(folder, overwrite or ours)


def _write(results: Results, folder: Path) -> None:
    _write_csv(folder / "results.csv", Row._fields, results.rows)
    chosen = {id(trial) for runs in results.chosen.values() for trial, _ in runs}
    trials = []
    for t, scores in results.runs:
        searched = json.dumps(each_name(t.choice, public_name))
        trials.append((t.method, t.task_name, t.config.seed, searched, scores.get(VALIDATION), id(t) in chosen, t.key))
    _write_csv(folder / "trials.csv", ("method", "task", "seed", "searched", "validation", "chosen", "run"), trials)
    tables = [text for summary in results.summaries.values() for text in texts(summary)]
    (folder / "tables.md").write_text("\n".join(map(markdown, tables)), encoding="utf-8")
    (folder / "tables.tex").write_text("\n".join(map(latex, tables)), encoding="utf-8")
    (folder / "plots").mkdir()
    for name, summary in results.summaries.items():
        plot(summary, folder / "plots" / f"{name}.png")


def _write_csv(path: Path, header: Sequence[str], lines: Iterable[Sequence[object]]) -> None:
    """A name that a spreadsheet would take for a formula gets an apostrophe."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        for line in lines:
            writer.writerow(f"'{c}" if isinstance(c, str) and c.startswith(_FORMULA_STARTS) else c for c in line)
