"""Compiling an inner loop. Import this only where one is about to run: Numba is slow to load."""

from collections.abc import Callable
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
        return numba.njit(cache=True, **OPTIONS)(function)
    except RuntimeError:
        return numba.njit(**OPTIONS)(function)
