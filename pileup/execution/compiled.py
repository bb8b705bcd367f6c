"""Functions that numba compiles on their first call, safely from any thread and on any file system."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from threading import Lock
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_compiling = Lock()


def kernel(**options: Any) -> Callable[[Function], Function]:
    """`njit` for a function that Python calls. It frees the interpreter's lock, and is cached where that is possible.

    A plain dispatcher loads the installed numba extensions outside numba's lock, which breaks a thread that compiles
    meanwhile. So we compile for the given types ourselves, one thread at a time.
    """

    def decorate(function: Function) -> Any:
        compiled = numba.njit(nogil=True, **options)(function)
        with suppress(RuntimeError):  # no writable folder, as in batch containers
            compiled.enable_caching()

        @wraps(function)
        def call(*arguments: Any) -> Any:
            if compiled.signatures:
                with suppress(TypeError):  # not yet compiled for these types
                    return compiled(*arguments)
            with _compiling:
                compiled.disable_compile(False)
                exact = compiled.compile(tuple(map(numba.typeof, arguments)))
                compiled.disable_compile()
            return exact(*arguments)

        return call

    return decorate
