"""Compiling an inner loop. Import this only where one is about to run: Numba is slow to load."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba

# Sums may be reordered and fused, so that they vectorise. Infinity and NaN keep their meaning.
OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": {"reassoc", "contract", "nsz"},
    "error_model": "numpy",
}


def jit(function: Callable[..., Any]) -> Any:
    """Compile on first call, and keep the machine code on disk if any folder is writable.

    The disk cache does not notice edits in other files, so a compiled function calls only those of
    its own file.
    """
    try:
        compiled = numba.njit(cache=True, **OPTIONS)(function)
    except RuntimeError:
        return numba.njit(**OPTIONS)(function)
    # Numba lets a full disk end the call. Its cache is private, so it may be absent.
    cache: Any = getattr(compiled, "_cache", None)
    if hasattr(cache, "save_overload"):
        cache.save_overload = _ignoring_disk_errors(cache.save_overload)
    return compiled


def _ignoring_disk_errors(save: Callable[..., None]) -> Callable[..., None]:
    def careful(*arguments: Any) -> None:
        with suppress(OSError):
            save(*arguments)

    return careful
