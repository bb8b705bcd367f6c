"""Commands that report on weights."""

from pathlib import Path
from typing import Annotated

import typer

import pileup
from pileup.cli.options import Device, Entries, Layout, OutFolder, Overwrite

commands = typer.Typer()


@commands.command()
def evaluate(
    models: Annotated[
        list[str],
        typer.Argument(metavar="MODEL...", help="Bundles' folders, default, chs, puppi, softkiller or truth."),
    ],
    data: Annotated[list[str], typer.Option(metavar="FILE...", help="ROOT or HDF5 files, globs or URLs.")],
    out: OutFolder,
    jets: Annotated[bool, typer.Option(help="Measure jets and MET, which takes most of the time.")] = True,
    device: Device = "auto",
    layout: Layout = None,
    entries: Entries = None,
    overwrite: Overwrite = False,
) -> None:
    """Compare models with PUPPI and the other baselines, in report.html and metrics.json."""
    from pileup.evaluation.tables import summary

    # In `--data a.root b.root`, as a shell expands a glob, the files after the first arrive among the models.
    strays = [name for name in models if name.lower().endswith((".root", ".h5", ".hdf5")) and not Path(name).is_dir()]
    models = [name for name in models if name not in strays]
    metrics = pileup.evaluate(
        models, data + strays, out, jets=jets, device=device, layout=layout, entries=entries, overwrite=overwrite
    )
    typer.echo(f"{summary(metrics)}\n\nWrote {out / 'report.html'} and {out / 'metrics.json'}")
