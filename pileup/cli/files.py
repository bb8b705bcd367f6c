"""Commands that read and write event files."""

import typer

commands = typer.Typer()
