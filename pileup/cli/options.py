"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from pileup.io.names import EVENT_SUFFIX, Name, ends_in

Files = Annotated[list[str], typer.Argument(metavar="FILE...", help="ROOT or HDF5 files, globs or URLs.")]
OutFile = Annotated[str, typer.Option("--out", metavar="PATH", help="The file to write.")]
OutFolder = Annotated[Path, typer.Option("--out", help="The folder to write.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier output.")]
Layout = Annotated[str | None, typer.Option(help="A YAML branch map, for files whose layout is not built in.")]
Entries = Annotated[str | None, typer.Option(metavar="START:STOP", help="Use only these events.")]
Assignments = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override one setting.")]
Device = Annotated[str, typer.Option(help="cpu, cuda, cuda:N, or auto for a GPU if there is one.")]
Workers = Annotated[int | None, typer.Option(min=1, help="Run on this many local Dask workers.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")]


def _names_events(argument: str) -> bool:
    """An event file, a URL, a folder or a glob, and so neither an option nor a YAML file."""
    path = Name.parse(argument).path
    if argument.startswith("-") or path.lower().endswith((".yaml", ".yml")):
        return False
    return ends_in(path, EVENT_SUFFIX) or "://" in path or "*" in path or Path(path).is_dir()


def spread_file_lists(arguments: list[str]) -> list[str]:
    """Read `--source a.root b.root`, which is also what a shell makes of a glob, as the option given twice."""
    spread: list[str] = []
    for argument in arguments:
        follows_list = spread[-2:-1] in (["--source"], ["--target"], ["--data"], ["--zero-bias"])
        if follows_list and _names_events(argument):
            spread.append(spread[-2])
        spread.append(argument)
    return spread


def given_settings(assignments: list[str] | None, **options: Any) -> dict[str, Any]:
    """The options that were given, with --set on top."""
    from pileup.settings import merged, parse_assignments

    given = {name: value for name, value in options.items() if value is not None}
    return merged(given, parse_assignments(assignments or ()))
