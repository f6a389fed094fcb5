"""Compiling inner loops with Numba, which is slow to load: import this only when one will run."""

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
    "no_cfunc_wrapper": True,
}


def inlined(function: Callable[..., Any]) -> Any:
    """A helper for compiled functions, whose machine code is kept as part of theirs.

    The disk cache notices only edits to the caller's own file. So after editing a helper that
    lives in another, delete the caller's `__pycache__`.
    """
    return register_jitable(**OPTIONS)(function)


def jit(function: Callable[..., Any]) -> Any:
    """A function for Python to call: compiled on first use, and kept on disk if possible."""
    uncached = numba.njit(**OPTIONS)(function)
    compiled = uncached
    with suppress(RuntimeError):  # Numba found no folder that it may write to.
        compiled = numba.njit(cache=True, **OPTIONS)(function)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal compiled
        # Compiling makes millions of objects, and collecting them would take a fifth of its time.
        pause_collector = not compiled.overloads and gc.isenabled()
        try:
            if pause_collector:
                gc.disable()
            return _call_repairing_cache(compiled, arguments)
        except OSError:  # Only the cache touches the disk, and it does so before the function runs.
            compiled = uncached
            return compiled(*arguments)
        finally:
            if pause_collector:
                gc.enable()

    return call


def _call_repairing_cache(compiled: Any, arguments: tuple[Any, ...]) -> Any:
    """Call a compiled function. If its cache on disk is damaged, empty that and compile again."""
    try:
        return compiled(*arguments)
    except Exception:  # The cache is a pickle, and a damaged pickle can raise anything.
        if tuple(map(numba.typeof, arguments)) in compiled.signatures:
            raise  # The code was loaded, so it may have run and changed its arguments.
    # Recompiling empties the cache. It also frees the machine code, which other threads may be
    # running, so it is done on a new copy of the function.
    numba.njit(cache=True)(compiled.py_func).recompile()
    return compiled(*arguments)
