"""Commands that run grids."""

import typer

commands = typer.Typer()
