"""The one exception that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class PileupError(Exception):
    """Bad input or settings. The message names the file or key, the cause and the remedy."""


def unknown_name(what: str, name: str, known: Iterable[str]) -> PileupError:
    """The error for a mistyped name, with the nearest known one or else all of them."""
    known = sorted(known)
    nearest = get_close_matches(name.lower(), known, n=1)
    hint = f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(known)}."
    return PileupError(f"Unknown {what} {name!r}. {hint}")
