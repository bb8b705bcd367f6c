"""Commands that make and export models."""

from pathlib import Path
from typing import Annotated

import typer

import pileup
from pileup.cli.options import Assignments, Device, Files, Layout, OutFile, OutFolder, Overwrite, given_settings
from pileup.errors import PileupError

commands = typer.Typer()

Bundle = Annotated[str, typer.Argument(metavar="MODEL", help="A bundle's folder, or default.")]
Epochs = Annotated[int | None, typer.Option(help="Passes over the events.")]
Seed = Annotated[int | None, typer.Option(help="The same seed gives the same model.")]


@commands.command()
def train(
    out: OutFolder,
    config: Annotated[
        Path | None, typer.Argument(metavar="[CONFIG.yaml]", help="Settings; options override it.")
    ] = None,
    source: Annotated[
        list[str] | None, typer.Option(metavar="FILE...", help="Events with truth or generator particles.")
    ] = None,
    target: Annotated[
        list[str] | None, typer.Option(metavar="FILE...", help="Events to adapt to; truth is not read.")
    ] = None,
    init: Annotated[str | None, typer.Option(metavar="MODEL", help="Fine-tune this model, such as default.")] = None,
    method: Annotated[
        str | None, typer.Option(help="erm, strurw-erm, ... [default: remix+in-situ with a target]")
    ] = None,
    model: Annotated[str | None, typer.Option(help="pileupnet, gcn, sage, ... [default: pileupnet]")] = None,
    balanced: Annotated[bool | None, typer.Option("--balanced", help="Weight LC and OC neutrals equally.")] = None,
    epochs: Epochs = None,
    seed: Seed = None,
    device: Annotated[str | None, typer.Option(help="cpu, cuda or cuda:N. [default: a GPU if there is one]")] = None,
    layout: Layout = None,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
) -> None:
    """Train a model, adapted to a target if one is given."""
    options = {"init": init, "method": method, "model": model, "balanced": balanced, "epochs": epochs, "seed": seed}
    settings = given_settings(assignments, source=source, target=target, device=device, layout=layout, **options)
    if reserved := settings.keys() & {"out", "config", "overwrite"}:
        raise PileupError(f"--set {min(reserved)}: that is no setting. Give it as an option.")
    files = settings.pop("source", None), settings.pop("target", None)
    trained = pileup.train(*files, out, config=config, overwrite=overwrite, **settings)
    print(f"Wrote {out}: {trained.provenance['model']} trained by {trained.provenance['method']}.")


@commands.command()
def adapt(
    model: Bundle,
    files: Files,
    out: OutFolder,
    zero_bias: Annotated[
        list[str] | None, typer.Option(metavar="FILE...", help="Pileup to lay over them.  [default: found in FILE]")
    ] = None,
    epochs: Epochs = None,
    seed: Seed = None,
    device: Device = "auto",
    layout: Layout = None,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
) -> None:
    """Adapt a saved model to new events, with neither source data nor truth."""
    overlay = {"zero_bias": zero_bias} if zero_bias else None
    settings = given_settings(assignments, epochs=epochs, seed=seed, device=device, layout=layout, overlay=overlay)
    pileup.adapt(model, files, out, overwrite=overwrite, **settings)
    print(f"Wrote {out}.")


@commands.command()
def export(
    model: Bundle,
    out: OutFile,
    like: Annotated[str | None, typer.Option(metavar="FILE", help="Serve this file's detector and columns.")] = None,
    layout: Layout = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a model as one ONNX file, checked against torch."""
    difference = pileup.export(model, out, like=like, layout=layout, overwrite=overwrite)
    print(f"Wrote {out}. ONNX Runtime differs from torch by at most {difference:.1e}.")
