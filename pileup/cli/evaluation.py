"""Commands that report on weights."""

from typing import Annotated

import typer

import pileup
from pileup.cli.options import Device, Entries, Layout, OutFolder, Overwrite

commands = typer.Typer()


@commands.command()
def evaluate(
    models: Annotated[
        list[str],
        typer.Argument(metavar="MODEL...", help="Bundles' folders, default, or a baseline such as puppi."),
    ],
    data: Annotated[list[str], typer.Option(metavar="FILE...", help="ROOT or HDF5 files, globs or URLs.")],
    out: OutFolder,
    jets: Annotated[bool, typer.Option(help="Measure jets and MET, which takes most of the time.")] = True,
    isolated: Annotated[
        bool | None,
        typer.Option(
            "--isolated/--no-isolated",
            help="Give isolated leptons and photons a weight of 1 in every row, and keep them out of jets.  "
            "[default: in files whose process makes them]",
        ),
    ] = None,
    device: Device = "auto",
    layout: Layout = None,
    entries: Entries = None,
    overwrite: Overwrite = False,
) -> None:
    """Compare models with PUPPI and the other baselines, in report.html and metrics.json."""
    from pileup.evaluation.tables import summary

    metrics = pileup.evaluate(
        models,
        data,
        out,
        jets=jets,
        isolated=isolated,
        device=device,
        layout=layout,
        entries=entries,
        overwrite=overwrite,
    )
    typer.echo(f"{summary(metrics)}\n\nWrote {out / 'report.html'}, {out / 'metrics.json'} and {out / 'figures'}")


@commands.command()
def demo(out: OutFolder, overwrite: Overwrite = False) -> None:
    """Convert, train, adapt and report on the shipped sample."""
    from pileup.evaluation.tables import summary

    typer.echo(f"{summary(pileup.demo(out, overwrite=overwrite))}\n\nOpen {out / 'report.html'}")
