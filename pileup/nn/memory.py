"""The one cache of immutable objects. It belongs to a single object, so a changed copy starts without it."""

from collections.abc import Callable, Hashable
from typing import TypeVar

Value = TypeVar("Value")


class Remembering:
    def remember(self, key: Hashable, compute: Callable[[], Value], given: object = None) -> Value:
        """Compute a value once, and again only when `given` is another object than last time."""
        memory = vars(self).setdefault("_memory", {})
        if key not in memory or memory[key][0] is not given:
            memory[key] = given, compute()
        return memory[key][1]
