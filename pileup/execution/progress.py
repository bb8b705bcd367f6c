"""Progress bars and notices, on standard error so that results can be piped."""

import logging
from collections.abc import Iterable

from rich.console import Console
from rich.markup import escape
from rich.progress import track

log = logging.getLogger("pileup")
console = Console(stderr=True)  # shared, so that nested bars stack


def progress[Item](items: Iterable[Item], description: str, total: float | None = None) -> Iterable[Item]:
    """Iterate behind a bar, which is drawn only on a terminal."""
    return track(items, escape(description), total, console=console, transient=True, disable=not console.is_terminal)
