"""Commands that report on weights."""

import typer

commands = typer.Typer()
