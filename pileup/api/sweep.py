"""Compare methods on a grid of shifts, seeds and settings."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pileup.execution.outputs import PathLike
from pileup.settings import read_yaml
from pileup.studies.grid import Grid
from pileup.studies.results import Results
from pileup.studies.study import run_study


def sweep(
    grid: PathLike | Mapping[str, Any],
    out: PathLike,
    *,
    settings: Mapping[str, Any] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> Results:
    """Run a grid, from a YAML file or a mapping, and write its results, tables and plots to the folder `out`.

    `settings` override the grid's in every run. Runs that `out` already holds are not repeated.
    """
    origin, values = ("grid", grid) if isinstance(grid, Mapping) else (grid, read_yaml(grid))
    return run_study(
        Grid.parse(values, origin),
        out,
        origin=origin,
        data=Path.cwd(),
        settings=settings or {},
        workers=workers,
        scheduler=scheduler,
        overwrite=overwrite,
    )
