"""The `pileup` command. Each subcommand parses arguments and calls one public function, imported lazily."""

import logging
import signal
import sys

import typer

from pileup.cli import evaluation, files, models, simulation, studies
from pileup.cli.options import spread_file_lists
from pileup.errors import PileupError

app = typer.Typer(
    help="Tell particles of the leading collision from pileup, with graph neural networks.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for group in (files, models, evaluation, simulation, studies):
    app.add_typer(group.commands)


@app.callback()
def _skip_numba_extensions(context: typer.Context) -> None:
    # numba would load every installed package's extension, which takes most of a second. No command needs one.
    if context.invoked_subcommand != "inspect":
        from numba.core import entrypoints

        entrypoints._already_initialized = True


def main() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("pileup").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # lets half-written output be removed
    try:
        app(spread_file_lists(sys.argv[1:]))
    except (PileupError, OSError) as error:
        sys.exit(f"Error: {error}")
