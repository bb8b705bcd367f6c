"""Functions that numba compiles on their first call, safely from any thread and on any file system."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

import numba


def kernel[Function: Callable[..., Any]](**options: Any) -> Callable[[Function], Function]:
    """`njit` for a function that Python calls. It frees the interpreter's lock, and is cached where that is possible.

    A first call would load the installed numba extensions outside numba's lock, which breaks a thread that compiles
    meanwhile. `compile` loads them under that lock.
    """

    def decorate(function: Function) -> Any:
        compiled = numba.njit(nogil=True, **options)(function)
        with suppress(RuntimeError):  # no writable folder, as in batch containers
            compiled.enable_caching()

        @wraps(function)
        def call(*arguments: Any) -> Any:
            if not compiled.overloads:
                with suppress(OSError):  # compiled, but the cache is full
                    compiled.compile(tuple(map(numba.typeof, arguments)))
            return compiled(*arguments)

        return call

    return decorate
