"""The one cache of immutable objects. It belongs to a single object, so a changed copy starts without it."""

from collections.abc import Callable, Hashable


class Remembering:
    def remember[Value](self, key: Hashable, compute: Callable[[], Value], given: object = None) -> Value:
        """Compute a value once, and again only when `given` is another object than last time."""
        memory = self.__dict__.setdefault("_memory", {})
        if (kept := memory.get(key)) is None or kept[0] is not given:
            kept = memory[key] = given, compute()
        return kept[1]
