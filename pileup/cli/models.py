"""Commands that make and export models."""

import typer

commands = typer.Typer()
