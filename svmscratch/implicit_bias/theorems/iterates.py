"""Every iterate of a run, a chunk at a time, so that memory does not grow with the steps."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from svmscratch._utils.arrays import Array, as_matrix, dense
from svmscratch.errors import InputError
from svmscratch.implicit_bias.descent import BURST_WORK, CALL_WORK, take_steps

# The entries in one chunk's table of margins: it stays in the processor's cache.
CHUNK_ENTRIES = 200_000
# Inside these, the squares that the lemmas need are still within float64's range.
SMALLEST_STEP, LARGEST_STEP, LARGEST_ENTRY = 1e-100, 1e100, 1e130


def descend(Z: Array, w: Array, eta: float, steps: int) -> Iterator[Array]:
    """w and the iterates after it, on the logistic loss."""
    yield w
    for _ in range(steps):
        w = take_steps(Z, w, eta, 1, True)[0]
        yield w


def chunks(iterates: Iterable[Any], n: int, d: int) -> Iterator[tuple[Array, Array]]:
    """The steps t and their iterates. Each chunk starts with the last iterate of the one before."""
    if not isinstance(iterates, Iterable):
        raise InputError("iterates must be an array or an iterable that has every step's w.")
    size = max(1, int(min(CHUNK_ENTRIES / (n + d), 2 * BURST_WORK / (n * d + CALL_WORK))))
    stream = (np.array(w, dtype=object if isinstance(w, list) else None) for w in iterates)
    first, last = 0, list(islice(stream, 1))
    while more := list(islice(stream, size)):
        W = dense(as_matrix(last + more, "iterates", copy=False))
        if W.shape[1] != d:
            raise InputError(f"Each iterate needs {d} entries, one a column, not {W.shape[1]}.")
        if np.abs(W).max() > LARGEST_ENTRY:
            raise InputError(f"An iterate is past {LARGEST_ENTRY:g}. End the run before that.")
        yield np.arange(first, first + len(W)), W
        first, last = first + len(more), more[-1:]
    if first == 0:
        raise InputError("iterates needs the start and at least one step after it.")


def check_step(eta: float) -> None:
    if not SMALLEST_STEP <= eta <= LARGEST_STEP:
        raise InputError(
            f"The step is {eta:.3g} on the data scaled to |x| <= 1, where float64 cannot check the "
            f"lemmas. Choose one that is between {SMALLEST_STEP:g} and {LARGEST_STEP:g} there."
        )
