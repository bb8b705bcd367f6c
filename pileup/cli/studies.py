"""Commands that measure shifts and compare methods."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import pileup
from pileup.cli.options import Assignments, Layout, OutFolder, Overwrite, Scheduler, Workers, given_settings

if TYPE_CHECKING:
    from pileup.studies.results import Results

commands = typer.Typer()

Names = Annotated[str | None, typer.Option(metavar="A,B", help="Only these.")]


def _print_tables(results: Results, out: Path) -> None:
    from pileup.studies.tables import terminal, texts

    for summary in results.summaries.values():
        print(*map(terminal, texts(summary)), sep="\n")
    print(f"Wrote {out}: results.csv, trials.csv, tables.md, tables.tex and plots/.")


@commands.command()
def shift(
    source: Annotated[str, typer.Argument(help="Events, as a file, glob or URL.")],
    target: Annotated[str, typer.Argument(help="Events to compare them with.")],
    graph: Annotated[str | None, typer.Option(help="knn or radius. [default: a converted file's, or knn]")] = None,
    k: Annotated[int | None, typer.Option(help="Neighbours of each particle.")] = None,
    radius: Annotated[float | None, typer.Option(help="The ΔR within which particles are joined.")] = None,
    model: Annotated[str | None, typer.Option(help="Count on this model's graph, as StruRW does for it.")] = None,
    layout: Layout = None,
    target_layout: Layout = None,
) -> None:
    """Print both domains' B matrices and class shares, and the shift between them as CSS and CMD."""
    recipe = given_settings(None, kind=graph, k=k, radius=radius)
    print(pileup.shift(source, target, model=model, layout=layout, target_layout=target_layout, **recipe))


@commands.command()
def sweep(
    grid: Annotated[Path, typer.Argument(metavar="GRID.yaml", help="Methods, tasks, seeds and settings to search.")],
    out: OutFolder,
    assignments: Assignments = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Compare methods on a grid. The same command resumes an interrupted or extended one."""
    options: dict[str, Any] = {"workers": workers, "scheduler": scheduler, "overwrite": overwrite}
    _print_tables(pileup.sweep(grid, out, settings=given_settings(assignments), **options), out)


@commands.command()
def reproduce(
    study: Annotated[str, typer.Argument(metavar="adaptation|pileup|csbm|srgnn|citation")],
    out: OutFolder,
    methods: Names = None,
    tasks: Names = None,
    tables: Names = None,
    seeds: Annotated[int | None, typer.Option(min=1, help="Runs for each method and task.")] = None,
    model: Annotated[str | None, typer.Option(help="One backbone for all methods.")] = None,
    data: Annotated[
        Path | None, typer.Option(help="The folder with samples/ and citation/. [default: $PILEUP_SHARED/data]")
    ] = None,
    assignments: Assignments = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Compare all methods on the default network, or reproduce a paper's tables beside the published numbers."""
    chosen: dict[str, Any] = {"methods": methods, "tasks": tasks, "tables": tables, "seeds": seeds, "data": data}
    options: dict[str, Any] = {"workers": workers, "scheduler": scheduler, "overwrite": overwrite}
    _print_tables(
        pileup.reproduce(study, out, settings=given_settings(assignments, model=model), **chosen, **options), out
    )
