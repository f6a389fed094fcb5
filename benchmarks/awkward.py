"""Fits that are slow for a reason other than size: compiling, sparsity, a hard margin, a switch.

    python benchmarks/awkward.py [first-fit] [alone] [switches]

"first-fit" times the same fit in three fresh processes that share a cache, empty at the start.
"alone" runs each hard case in a fresh process, beside scikit-learn's SVC at its default tol.
"switches" finds the neighbouring sizes at which `solve` changes its plan, and times both, warm.
"""

import math
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import sets
from measure import in_turns, megabytes, print_machine, print_table

from svmscratch import RBF, InputError, Linear, Problem, solve
from svmscratch.solvers.methods import TINY, Options, choose

LIMIT = 30  # seconds for a run in a fresh process


def fresh(work: Callable[..., Any], *arguments: Any) -> Any:
    """What `work` returns in a new process, or None if it had to be stopped."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        try:
            return pool.apply_async(work, arguments).get(LIMIT)
        except multiprocessing.TimeoutError:
            return None


def one_fit(kernel: str, rows: int) -> float:
    from svmscratch.estimator import SVC

    X, y = sets.overlapping(rows, 10)
    started = time.perf_counter()
    SVC(kernel=kernel).fit(X, y)
    return time.perf_counter() - started


def first_fits() -> Iterator[list[str]]:
    for kernel, rows in ((kernel, rows) for rows in (300, 6000) for kernel in ("rbf", "linear")):
        with tempfile.TemporaryDirectory() as folder:
            os.environ["NUMBA_CACHE_DIR"] = folder
            first, *later = (fresh(one_fit, kernel, rows) for _ in range(3))
        del os.environ["NUMBA_CACHE_DIR"]
        yield [kernel, f"{rows:,}", *(f"{s:.1f}" for s in (first, min(later), first - min(later)))]


CASES = {
    "sparse text, 2,000 x 1,000,000, C = 1": (partial(sets.text, 2000), 1.0, None),
    "the same with 2,001 rows": (partial(sets.text, 2001), 1.0, None),
    "hard margin, RBF(0.05), 3,000 x 5": (partial(sets.overlapping, 3000, 5), math.inf, 0.05),
    "hard margin, RBF(0.2), 3,000 x 5": (partial(sets.overlapping, 3000, 5), math.inf, 0.2),
    "hard margin, RBF(1), 3,000 x 5": (partial(sets.overlapping, 3000, 5), math.inf, 1.0),
}


def one_case(name: str, ours: bool) -> str:
    load, C, gamma = CASES[name]
    X, y = load()
    if not ours:
        from sklearn.svm import SVC
    started = time.perf_counter()
    try:
        if ours:
            outcome = str(solve(Problem(X, y, C, RBF(gamma) if gamma else Linear())).status)
        else:
            SVC(C=C, kernel="rbf" if gamma else "linear", gamma=gamma or 1).fit(X, y)
            outcome = "tolerance"
    except InputError as error:
        outcome = type(error).__name__
    peak = megabytes(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    return f"{time.perf_counter() - started:.1f} s, {peak:.0f} MB, {outcome}"


def alone() -> Iterator[list[str]]:
    for name in CASES:
        fresh(one_case, name, True)  # This one may have to compile.
        yield [name, *(fresh(one_case, name, ours) or f"> {LIMIT} s" for ours in (True, False))]


def switches() -> Iterator[list[str]]:
    kinds = {
        "rbf, 10 features": (partial(sets.overlapping, 3000, 10), RBF(0.1)),
        "linear, 10 features": (partial(sets.overlapping, 3000, 10), Linear()),
        "linear, 150 features": (partial(sets.overlapping, 3000, 150), Linear()),
        "linear, 500 features": (partial(sets.overlapping, 3000, 500), Linear()),
        "linear, sparse text": (partial(sets.text, 3000), Linear()),
    }
    for name, (load, kernel) in kinds.items():
        X, y = load()
        for C, tol in ((C, tol) for C in (1, 100) for tol in (None, 1e-3)):

            def first(rows: int, X: Any = X, y: Any = y, C: float = C, k: Any = kernel) -> Problem:
                return Problem(X[:rows], y[:rows], C, k)

            def plan(rows: int, tol: float | None = tol) -> tuple[str, bool]:
                return choose(first(rows), Options(tol=tol)), tol is None or rows <= TINY

            for rows in changes(plan, 20, X.shape[0]):
                times = in_turns([partial(solve, first(n), tol=tol) for n in (rows, rows + 1)])
                methods = (plan(n)[0] for n in (rows, rows + 1))
                both = (f"{m}, {1000 * s:,.1f} ms" for m, s in zip(methods, times, strict=True))
                yield [name, f"{C}", f"{tol}", f"{rows:,}", *both, f"{max(times) / min(times):.1f}"]


def changes(plan: Callable[[int], Any], low: int, high: int) -> list[int]:
    """The sizes after which the plan changes, found by halving."""
    if plan(low) == plan(high):
        return []
    middle = (low + high) // 2
    return [low] if middle == low else changes(plan, low, middle) + changes(plan, middle, high)


TABLES = {
    "first-fit": (["kernel", "rows", "first ever, s", "later processes, s", "extra"], first_fits),
    "alone": (["case", "solve", "scikit-learn"], alone),
    "switches": (["data", "C", "tol", "rows", "with those", "with one more", "ratio"], switches),
}

if __name__ == "__main__":
    print_machine()
    for columns, table in map(TABLES.__getitem__, sys.argv[1:] or TABLES):
        print_table(columns, table())
