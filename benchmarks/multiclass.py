"""`solve` on a MulticlassProblem against LIBLINEAR's Crammer-Singer, at an equal duality gap.

    python benchmarks/multiclass.py [--sets NAME...] [--cpu-time]

LIBLINEAR returns no alphas, so both are judged by W alone: the gap is its primal objective less the
dual objective of a reference answer, as a share of the latter. This file computes both objectives.
The reference's alpha is feasible, so the gap is an upper bound on how far W is from optimal.

The two mean different things by `tol`. So each goes down one ladder of tolerances, and is timed at
the first that meets the gap. A time is the least of a few runs, taken in turns, with input checks
and our KKT check included, and compiling left out. Pixels are scaled to run from 0 to 1.

LIBLINEAR goes no further down once a run that misses the gap has taken some seconds, and twice our
time. That run's time is shown after ">", and the summary counts it as it is.
"""

import argparse
import functools
import time
import warnings
from collections.abc import Callable, Iterator

import numpy as np
from measure import print_machine, print_ratios, print_table
from sklearn.svm import LinearSVC

from svmscratch import MulticlassProblem, load_dataset, solve

# Each set's source, its rows, and the values of C.
SETS = {
    "digits-600": ("digits", 600, (0.01, 1, 100)),
    "digits-1797": ("digits", 1797, (0.01, 1, 100)),
    "mnist-1000": ("mnist", 1000, (0.01, 0.1, 1)),
    "mnist-5000": ("mnist", 5000, (0.001, 0.01, 0.1)),
}
GAPS = (1e-2, 1e-4)
# These fall by half a power of ten, from 1 to 1e-8.
TOLERANCES = [10 ** (-step / 2) for step in range(17)]
# The reference is solved to this. Any error that is left in it only makes both gaps look larger.
REFERENCE_TOL = 1e-4
# Runs are repeated this many times, or until they have taken this many seconds.
TURNS = 5
ENOUGH_SECONDS = 1.0
# LIBLINEAR is never given up on after a run of less than this many seconds.
LONG_RUN = 4.0

Fit = Callable[[np.ndarray, np.ndarray, float, float], np.ndarray]


def ours(X: np.ndarray, y: np.ndarray, C: float, tol: float) -> np.ndarray:
    return solve(MulticlassProblem(X, y, C), tol=tol).w


def liblinear(X: np.ndarray, y: np.ndarray, C: float, tol: float) -> np.ndarray:
    model = LinearSVC(
        multi_class="crammer_singer", fit_intercept=False, C=C, tol=tol, random_state=0
    )
    return model.fit(X, y).coef_


def load(source: str, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """A random sample of that many rows, with the classes numbered from 0."""
    data = load_dataset(source)
    chosen = np.random.default_rng(0).permutation(len(data.y))[:rows]
    _, y = np.unique(data.y[chosen], return_inverse=True)
    return data.X[chosen] / data.X.max(), y


def primal_objective(X: np.ndarray, y: np.ndarray, C: float, W: np.ndarray) -> float:
    scores = X @ W.T
    is_own = y[:, None] == np.arange(len(W))
    slacks = (scores + ~is_own).max(axis=1) - scores[is_own]
    return np.sum(W**2) / 2 + C * slacks.sum()


def lower_bound(X: np.ndarray, y: np.ndarray, C: float) -> float:
    """The dual objective of the reference's alpha, which is first made feasible."""
    alpha = solve(MulticlassProblem(X, y, C), tol=REFERENCE_TOL).alpha
    is_own = y[:, None] == np.arange(alpha.shape[1])
    alpha = np.where(is_own, 0, alpha.clip(0))
    alpha *= C / np.maximum(alpha.sum(axis=1, keepdims=True), C)
    W = np.where(is_own, alpha.sum(axis=1, keepdims=True), -alpha).T @ X
    return alpha.sum() - np.sum(W**2) / 2


def rows_of(name: str, clock: Callable[[], float], ratios: list[float]) -> Iterator[list[str]]:
    """The table's rows for that set. Each one's ratio of times is added to `ratios`."""
    source, rows, values_of_C = SETS[name]
    X, y = load(source, rows)

    @functools.cache
    def run(fit: Fit, C: float, tol: float, turn: int) -> tuple[float, float]:
        """The seconds and the primal objective. A turn that has been run is not run again."""
        started = clock()
        W = fit(X, y, C, tol)
        return clock() - started, primal_objective(X, y, C, W)

    def first_to_meet(fit: Fit, C: float, objective: float, patience: float) -> float:
        """The first tolerance that reaches that objective, or takes over `patience` seconds."""
        for tol in TOLERANCES:
            seconds, reached = run(fit, C, tol, 0)
            if reached <= objective or seconds > patience:
                return tol
        raise SystemExit(f"{fit.__name__} did not reach the gap on {name} at C = {C:g}.")

    for C in values_of_C:
        bound = lower_bound(X, y, C)  # This also compiles our solver.
        for gap in GAPS:
            objective = bound * (1 + gap)
            tols = {ours: first_to_meet(ours, C, objective, np.inf)}
            patience = max(LONG_RUN, 2 * run(ours, C, tols[ours], 0)[0])
            tols[liblinear] = first_to_meet(liblinear, C, objective, patience)
            turns: list[list[float]] = []
            while len(turns) < TURNS and np.sum(turns) < ENOUGH_SECONDS:
                turns.append([run(fit, C, tol, len(turns))[0] for fit, tol in tols.items()])
            our_time, their_time = np.min(turns, axis=0)
            ratios.append(their_time / our_time)
            reached = [f"{run(fit, C, tol, 0)[1] / bound - 1:.1e}" for fit, tol in tols.items()]
            sign = "> " if run(liblinear, C, tols[liblinear], 0)[1] > objective else ""
            times = f"{our_time:.3g}", f"{sign}{their_time:.3g}", f"{sign}{ratios[-1]:.2f}"
            yield [name, f"{C:g}", f"{gap:.0e}", *reached, *times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is shared")
    args = parser.parse_args()
    # scikit-learn before 1.9.1 gives this warning at random. The gap shows what was reached.
    warnings.filterwarnings("ignore", "Liblinear failed to converge")
    clock = time.process_time if args.cpu_time else time.perf_counter
    print_machine()
    ratios: dict[str, list[float]] = {name: [] for name in args.sets}
    columns = ["set", "C", "gap", "ours reached", "LIBLINEAR reached", "ours, s", "LIBLINEAR, s"]
    rows = (row for name in args.sets for row in rows_of(name, clock, ratios[name]))
    print_table([*columns, "times faster"], rows)
    print_ratios("times faster", ratios)


if __name__ == "__main__":
    main()
