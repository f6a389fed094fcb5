"""Compiling an inner loop. Import this only where one is about to run: Numba is slow to load."""

import gc
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

import numba
from numba.extending import register_jitable

# Sums may be reordered and fused, so that they vectorise. Infinity and NaN keep their meaning.
OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": {"reassoc", "contract", "nsz"},
    "error_model": "numpy",
}


def inlined(function: Callable[..., Any]) -> Any:
    """A helper for compiled functions, whose machine code is kept as part of theirs.

    The disk cache notices only edits to the caller's own file. So after editing a helper that
    lives in another, delete the caller's `__pycache__`.
    """
    return register_jitable(**OPTIONS)(function)


def jit(function: Callable[..., Any]) -> Any:
    """A function for Python to call: compiled on first use, and kept on disk if possible."""
    compiled = uncached = numba.njit(**OPTIONS)(function)
    with suppress(RuntimeError):  # Numba found no folder that it may write to.
        compiled = numba.njit(cache=True, **OPTIONS)(function)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal compiled
        # Compiling makes millions of objects, and collecting them would take a fifth of its time.
        paused = not compiled.overloads and gc.isenabled()
        try:
            if paused:
                gc.disable()
            return _call_with_mending(compiled, arguments)
        except OSError:  # Only the cache touches the disk, and it does so before the function runs.
            compiled = uncached
            return compiled(*arguments)
        finally:
            if paused:
                gc.enable()

    return call


def _call_with_mending(compiled: Any, arguments: tuple[Any, ...]) -> Any:
    """Call a compiled function. If its cache on disk is damaged, empty that and compile again."""
    try:
        return compiled(*arguments)
    except Exception:  # The cache is a pickle, and a damaged pickle can raise anything.
        if tuple(map(numba.typeof, arguments)) in compiled.signatures:
            raise  # The code was loaded, so it may have run and changed its arguments.
    # Recompiling empties the cache. It is asked of a new copy, as it also frees the machine code,
    # which other threads may be running.
    numba.njit(cache=True)(compiled.py_func).recompile()
    return compiled(*arguments)
