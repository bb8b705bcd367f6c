"""The command that simulates events."""

import typer

commands = typer.Typer()
