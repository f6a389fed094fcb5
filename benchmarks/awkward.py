"""Fits that are slow for a reason other than size: compiling, sparsity, a hard margin, a switch.

    python benchmarks/awkward.py [first-fit] [alone] [switches]

"first-fit" times a fit and then a prediction in three fresh processes that share a cache, empty at
the start.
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
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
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


FIRST_FITS = {  # the model, its options, and the numbers of rows and classes
    "SVC, rbf, 300 rows": ("SVC", {}, 300, 2),
    "SVC, linear, 300 rows": ("SVC", {"kernel": "linear"}, 300, 2),
    "SVC, rbf, 6,000 rows": ("SVC", {}, 6000, 2),
    "SVC, linear, 6,000 rows": ("SVC", {"kernel": "linear"}, 6000, 2),
    "SVC with probabilities, 1,000 rows, 10 classes": ("SVC", {"probability": True}, 1000, 10),
    "SVR, rbf, 1,000 rows": ("SVR", {}, 1000, 2),
}


def one_fit(name: str) -> tuple[float, float]:
    """The seconds of a fit, and of the prediction that follows it."""
    from svmscratch import estimator

    warnings.simplefilter("ignore", FutureWarning)
    kind, options, rows, classes = FIRST_FITS[name]
    if classes == 2:
        X, y = sets.overlapping(rows, 10)
    else:
        X, y = sets.clouds(classes, rows // classes, 10, 1, np.random.default_rng(0))
    started = time.perf_counter()
    model = getattr(estimator, kind)(**options).fit(X, y)
    fitted = time.perf_counter()
    model.predict(X)
    if options.get("probability"):
        model.predict_proba(X)
    return fitted - started, time.perf_counter() - fitted


def first_fits() -> Iterator[list[str]]:
    for name in FIRST_FITS:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["NUMBA_CACHE_DIR"] = folder
            runs = [fresh(one_fit, name) for _ in range(3)]
        del os.environ["NUMBA_CACHE_DIR"]
        if None in runs:
            yield [name, f"> {LIMIT}", "-", "-", "-", "-"]
            continue
        first = np.array(runs[0])
        later = np.min(runs[1:], axis=0)
        seconds = first[0], later[0], first[1], later[1], (first - later).sum()
        yield [name, *(f"{s:.2f}" for s in seconds)]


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


FIRST_FIT_COLUMNS = ["case", "first fit ever, s", "in later processes", "first prediction ever, s"]
TABLES = {
    "first-fit": ([*FIRST_FIT_COLUMNS, "in later processes", "extra in all"], first_fits),
    "alone": (["case", "solve", "scikit-learn"], alone),
    "switches": (["data", "C", "tol", "rows", "with those", "with one more", "ratio"], switches),
}

if __name__ == "__main__":
    print_machine()
    for columns, table in map(TABLES.__getitem__, sys.argv[1:] or TABLES):
        print_table(columns, table())
