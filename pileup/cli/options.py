"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Files = Annotated[list[str], typer.Argument(metavar="FILE...", help="ROOT or HDF5 files, globs or URLs.")]
OutFile = Annotated[Path, typer.Option("--out", help="The file to write.")]
OutFolder = Annotated[Path, typer.Option("--out", help="The folder to write.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier output.")]
Layout = Annotated[str | None, typer.Option(help="A YAML branch map, for files whose layout is not built in.")]
Entries = Annotated[str | None, typer.Option(metavar="START:STOP", help="Use only these events.")]
Assignments = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override one setting.")]
Device = Annotated[str, typer.Option(help="cpu, cuda, cuda:N, or auto for a GPU if there is one.")]
Workers = Annotated[int | None, typer.Option(min=1, help="Run on this many local Dask workers.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")]
