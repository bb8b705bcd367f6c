"""The command that simulates events."""

from pathlib import Path
from typing import Annotated

import typer

from pileup.cli.options import Overwrite, Scheduler, Workers

commands = typer.Typer()


@commands.command()
def simulate(
    out: Annotated[Path, typer.Option("--out", help="The ROOT file to write; with a config, a folder.")],
    config: Annotated[
        str | None,
        typer.Argument(help="A YAML list of samples, or a shipped one: paper, default_model, validation."),
    ] = None,
    process: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE",
            help="gg, qq, qcd_flat, ttbar, zvv, zll, gammajet, haa, vbf, or a .cmnd, .lhe or .hepmc file.",
        ),
    ] = None,
    card: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE",
            help="A Delphes card: CMS_PileUp (default), CMS_Tuned, ATLAS_PileUp, ..., or a .tcl file.",
        ),
    ] = None,
    energy: Annotated[
        float | None, typer.Option(metavar="GEV", help="Collision energy. Default: the process file's, or 13000.")
    ] = None,
    vertexing: Annotated[
        str | None,
        typer.Option(
            help="ideal, realistic (with dz) or timed (also with time). Default: ideal, but realistic for CMS_Tuned."
        ),
    ] = None,
    pileup: Annotated[
        str | None, typer.Option(metavar="N|LOW-HIGH", help="Pileup collisions per event, or a uniform range.")
    ] = None,
    poisson: Annotated[bool, typer.Option("--poisson", help="Take --pileup as the mean of a Poisson law.")] = False,
    events: Annotated[int | None, typer.Option(help="How many events. Default for a file of events: all.")] = None,
    seed: Annotated[int | None, typer.Option(help="Equal settings and seeds give equal events. Default 0.")] = None,
    pool: Annotated[
        str | None,
        typer.Option(help="Draw pileup from the cached pool 'train' or 'test'. Default 'own': shared with no sample."),
    ] = None,
    pool_size: Annotated[int | None, typer.Option(help="Collisions in the pileup pool.")] = None,
    only: Annotated[str | None, typer.Option(metavar="NAME,...", help="Make only these samples of the config.")] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Simulate labelled events with Pythia 8 and Delphes."""
    from pileup.api.simulate import simulate

    simulate(
        config,
        out=out,
        process=process,
        card=card,
        energy=energy,
        vertexing=vertexing,
        pileup=pileup,
        events=events,
        seed=seed,
        poisson=poisson or None,
        pool=pool,
        pool_size=pool_size,
        only=only.replace(",", " ").split() if only else (),
        workers=workers,
        scheduler=scheduler,
        overwrite=overwrite,
    )
