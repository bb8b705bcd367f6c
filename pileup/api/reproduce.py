"""The shipped studies: all methods on the default network, and the tables of the StruRW and SR-GNN papers."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pileup.errors import PileupError, unknown_name
from pileup.execution.outputs import PathLike
from pileup.settings import read_shipped
from pileup.studies.grid import Grid
from pileup.studies.results import Results
from pileup.studies.study import run_study

STUDIES = ("adaptation", "pileup", "csbm", "srgnn", "citation")
_SAMPLES = {"adaptation": "adaptation", "pileup": "paper"}  # the recipes that simulate them


def reproduce(
    study: str,
    out: PathLike,
    *,
    methods: str | Sequence[str] | None = None,
    tasks: str | Sequence[str] | None = None,
    tables: str | Sequence[str] | None = None,
    seeds: int | None = None,
    data: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> Results:
    """Run one of the shipped grids, as `sweep` does, with the published numbers beside ours.

    `methods` and `tasks` replace those of the chosen `tables`, or else of the first table alone.
    `data` is the folder that holds samples/ and citation/; it defaults to $PILEUP_SHARED/data.
    """
    if study not in STUDIES:
        raise unknown_name("study", study, STUDIES)
    grid = Grid.parse(read_shipped(f"reproduce/{study}"), study)
    changes = {"methods": _names(methods), "tasks": _names(tasks)}
    names = _names(tables) or list(grid.tables)[: 1 if any(changes.values()) else None]
    for name in names:
        if name not in grid.tables:
            raise unknown_name("table", name, grid.tables)
    given = {key: value for key, value in changes.items() if value} | ({} if seeds is None else {"seeds": seeds})
    chosen = {name: grid.tables[name].parse(grid.tables[name].model_dump() | given, study) for name in names}
    folder = _data_folder(data)
    if study in _SAMPLES and not (folder / "samples").is_dir():
        raise PileupError(
            f"{folder} has no samples/ with the labelled files of the study. Make them with "
            f"`pileup simulate {_SAMPLES[study]} --out samples`, and give --data the folder that holds samples/."
        )
    return run_study(
        grid.model_copy(update={"tables": chosen}),
        out,
        origin=study,
        data=folder,
        settings=settings or {},
        workers=workers,
        scheduler=scheduler,
        overwrite=overwrite,
    )


def _names(given: str | Sequence[str] | None) -> list[str]:
    names = given.split(",") if isinstance(given, str) else given or ()
    return list(dict.fromkeys(name.strip() for name in names if name.strip()))


def _data_folder(data: PathLike | None) -> Path:
    if data is None:
        shared = os.environ.get("PILEUP_SHARED")
        return Path(shared, "data").resolve() if shared else Path.cwd()
    if not Path(data).is_dir():
        raise PileupError(f"--data {data}: no such folder.")
    return Path(data).resolve()
