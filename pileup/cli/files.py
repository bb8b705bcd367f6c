"""Commands that read and write event files."""

from pathlib import Path
from typing import Annotated

import typer

import pileup
from pileup.cli.options import Device, Entries, Files, Layout, OutFile, Overwrite, Scheduler, Workers

commands = typer.Typer()

# Text, because a Path drops the final slash.
Out = Annotated[str, typer.Option("--out", metavar="PATH", help="The file to write, or a folder/ for shards.")]


@commands.command()
def inspect(
    files: Files,
    picture: Annotated[Path | None, typer.Option(help="Draw the first event to this PNG, PDF or SVG file.")] = None,
    layout: Layout = None,
    entries: Entries = None,
    overwrite: Overwrite = False,
) -> None:
    """Say what files hold: layout, events, pileup level, truth, and anything suspicious."""
    typer.echo(pileup.inspect(files, picture=picture, layout=layout, entries=entries, overwrite=overwrite))


@commands.command()
def convert(
    files: Files,
    out: Out,
    graph: Annotated[
        str | None, typer.Option(metavar="knn|radius", help="How to join particles.  [default: knn]")
    ] = None,
    k: Annotated[int | None, typer.Option(help="Neighbours of each particle, for knn.  [default: 16]")] = None,
    radius: Annotated[float | None, typer.Option(help="The largest ΔR, for radius.  [default: 0.4]")] = None,
    truth: Annotated[bool, typer.Option(help="Store truth and generator particles, if there are any.")] = True,
    layout: Layout = None,
    entries: Entries = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Store events and their graphs in HDF5."""
    written = pileup.convert(
        files,
        out,
        graph=graph,
        k=k,
        radius=radius,
        truth=truth,
        layout=layout,
        entries=entries,
        workers=workers,
        scheduler=scheduler,
        overwrite=overwrite,
    )
    typer.echo(f"Wrote {written}")


@commands.command()
def overlay(
    files: Files,
    out: OutFile,
    vertices: Annotated[float, typer.Option(help="How many each event has afterwards.")],
    host_vertices: Annotated[
        float | None, typer.Option(help="The most that a host may have.  [default: a fifth of --vertices]")
    ] = None,
    zero_bias: Annotated[
        list[str] | None, typer.Option(metavar="FILE...", help="The events to add.  [default: quiet ones of FILE]")
    ] = None,
    seed: int = 0,
    layout: Layout = None,
    entries: Entries = None,
    overwrite: Overwrite = False,
) -> None:
    """Lay recorded pileup over recorded events, to make a labelled sample for evaluate."""
    written = pileup.overlay(
        files,
        out,
        vertices=vertices,
        host_vertices=host_vertices,
        zero_bias=zero_bias or None,
        seed=seed,
        layout=layout,
        entries=entries,
        overwrite=overwrite,
    )
    typer.echo(f"Wrote {written}")


@commands.command()
def apply(
    model: Annotated[
        str, typer.Argument(metavar="MODEL", help="A bundle's folder, default, truth, or a baseline such as puppi.")
    ],
    files: Files,
    out: Out,
    jets: Annotated[bool, typer.Option("--jets", help="Add anti-kT jets and MET from momenta times factor.")] = False,
    jet_radius: Annotated[float | None, typer.Option(help="The jets' radius.  [default: 0.4]")] = None,
    jet_min_pt: Annotated[float | None, typer.Option(help="The jets' least pT, in GeV.  [default: 10]")] = None,
    device: Device = "auto",
    layout: Layout = None,
    entries: Entries = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Write every particle's score, weight and factor to a friend tree, or to a .parquet file."""
    written = pileup.apply(
        model,
        files,
        out,
        jets=jets,
        jet_radius=jet_radius,
        jet_min_pt=jet_min_pt,
        device=device,
        layout=layout,
        entries=entries,
        workers=workers,
        scheduler=scheduler,
        overwrite=overwrite,
    )
    typer.echo(f"Wrote {written}")
