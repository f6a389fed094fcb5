"""Every solver on seeded random problems, degenerate and badly scaled ones among them.

    python benchmarks/differential.py [--count 10000] [--first 0]
    python benchmarks/differential.py --large
    python benchmarks/differential.py --family [--large]

The solvers must agree, or raise the same named error. Each claimed optimum of a linear problem is
compared with the one found in exact rational arithmetic: the objective to 1e-6, and decision values
to 1e-5. An answer that came with a ConvergenceWarning claims nothing, and is counted apart.

--large takes 300 problems of 50 to 3,000 rows. Fractions are too slow for those, so this script
recomputes each answer's KKT conditions itself, in the platform's longest floats.

--family turns the same data into regression, nu and one-class problems, and does likewise.
"""

import argparse
import math
import multiprocessing
import os
import time
import warnings
from collections import Counter
from contextlib import suppress
from functools import partial
from typing import Any

import differential_family
import numpy as np
from measure import print_machine, print_table

from svmscratch import (
    RBF,
    ConvergenceWarning,
    InputError,
    Linear,
    NotSeparableError,
    Polynomial,
    Problem,
    Solution,
    _ignore_false_alarms,
    check_kkt,
    solve,
)
from svmscratch.fitting.fit import fit
from svmscratch.fitting.spec import KINDS, Spec, kind_of
from svmscratch.solvers.methods import METHODS, Options, refusal
from svmscratch.solvers.polish import rational
from svmscratch.solvers.reduction import Reduction

OBJECTIVE_TOL, DECISION_TOL = 1e-6, 1e-5
GOOD = ("agree, confirmed exactly", "agree, KKT conditions recomputed", "the same error")
MOST_EXACT_ROWS = 12


def random_problem(seed: int, large: bool = False) -> Problem:
    rng = np.random.default_rng(seed)
    n, d = int(rng.integers(2, 13)), int(rng.choice([1, 2, 2, 3, 4, 15]))
    if large:
        n, d = round(50 * 60 ** rng.random()), int(rng.choice([2, 3, 5, 10, 30, 100]))
    on_grid = rng.random() < 0.5  # small integers bring ties and dependent points
    X = rng.integers(-2, 3, (n, d)).astype(float) if on_grid else rng.normal(size=(n, d))
    y = (
        np.where(X @ rng.normal(size=d) > 0, 1, -1)
        if rng.random() < 0.5
        else rng.choice([-1, 1], n)
    )
    y[1] = -y[0] if abs(y.sum()) == n else y[1]

    def sometimes(chance: float = 0.15) -> bool:
        return rng.random() < chance

    if sometimes():
        X[rng.integers(n, size=2)] = X[rng.integers(n)]  # duplicates, of either label
    if sometimes(0.05):
        X[rng.integers(n)] = 0
    if sometimes():
        X = np.column_stack([X, [X[:, 0], np.zeros(n), np.full(n, 7.0)][rng.integers(3)]])
    kernel, scale = Linear(), 1.0
    if sometimes(0.25):
        scale = 10.0 ** rng.choice([-8, -4, 4, 8])
    if sometimes(0.25):
        gamma = 10.0 ** rng.integers(-1, 2) / d / scale**2
        kernel = RBF(gamma) if sometimes(0.6) else Polynomial(int(rng.integers(2, 4)), gamma, 1)
    elif scale == 1 and sometimes(0.25):
        X = X * 10.0 ** rng.choice([-8, -4, 0, 0, 4, 8], X.shape[1])
    X = X * scale
    if scale == 1 and not isinstance(kernel, Polynomial) and sometimes():
        X = X + 10.0 ** rng.choice([4, 8])
    weights = None
    if sometimes(0.25):
        weights = rng.choice([0, 0.5, 1, 3], n)
        weights[[y.argmin(), y.argmax()]] = 1
    C = rng.choice([math.inf, math.inf, 1e-9, 0.01, 1, 1, 100, 1e6, 1e10])
    return Problem(X, y, C, kernel, rng.random() < 0.6, weights)


def attempt(problem: Problem, method: str) -> Solution | InputError | None:
    """The answer, the error, or None if the solver said that it fell short."""
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        _ignore_false_alarms()
        try:
            return solve(problem, method)
        except InputError as error:
            return error
        except ConvergenceWarning:
            return None


def as_the_estimators_do(problem: Any) -> Solution | None:
    """The answer of their compiled solver, or None if it leaves the problem to `solve`."""
    kind = kind_of(problem)
    settings = {name: getattr(problem, name) for name in KINDS[kind].settings}
    spec = Spec(kind, problem.kernel, **settings)
    with warnings.catch_warnings(), suppress(InputError):
        warnings.simplefilter("error")
        _ignore_false_alarms()
        found = fit(spec, problem.X, getattr(problem, "y", None), problem.weights, Options())
        return None if found.remarks else found.solutions()[0]
    return None


def judge(problem: Problem, outcomes: list[Solution | InputError | None]) -> str:
    rows = problem.rows
    solutions = [outcome for outcome in outcomes if isinstance(outcome, Solution)]
    errors = [outcome for outcome in outcomes if isinstance(outcome, InputError)]
    exactly = problem.linear and problem.n <= MOST_EXACT_ROWS
    if errors:
        if solutions or len({type(error) for error in errors}) > 1:
            return "WRONG: different outcomes"
        if not all(_proved(problem, error) for error in errors):
            return "WRONG: a false certificate"
    elif solutions:
        objective, decisions = solutions[0].dual_objective, solutions[0].margins[rows]
        if exactly:
            truth = exact_answer(problem, solutions[0])
            if truth is None:
                return "WRONG: not confirmed"
            objective, decisions = truth
        for solution in solutions:
            off = np.abs(solution.margins[rows] - decisions) / np.maximum(1, np.abs(decisions))
            if not check_kkt(solution).satisfied:
                return "WRONG: fails the KKT check"
            if not exactly and not is_optimal(solution):
                return "WRONG: fails the recomputed conditions"
            if abs(solution.dual_objective / objective - 1) > OBJECTIVE_TOL:
                return "WRONG: objective"
            if off.max() > DECISION_TOL:
                return "WRONG: decision values"
    if None in outcomes:
        return "a solver warned that it fell short"
    return GOOD[2] if errors else GOOD[0] if exactly else GOOD[1]


def is_optimal(solution: Solution) -> bool:
    """The KKT conditions, with none of the package's checker. Each sum is allowed its rounding."""
    problem, rows = solution.problem, solution.problem.rows
    X, y, C, alpha = (a[rows] for a in (problem.X, problem.signs, problem.bounds, solution.alpha))
    beta = (y * alpha).astype(np.longdouble)
    if solution.w is None:
        scores = problem.kernel(X, X[alpha != 0]) @ beta[alpha != 0]
    else:
        scores, rounding = X @ solution.w.astype(np.longdouble), 1e-13 * alpha @ np.abs(X)
        if (np.abs(beta @ X - solution.w) > rounding + 1e-8 * np.abs(solution.w).max()).any():
            return False
    margins = y * (scores + solution.b)
    balanced = abs(beta.sum()) <= 1e-12 * alpha.sum() if problem.intercept else solution.b == 0
    worst = max((1 - margins[alpha < C]).max(initial=0), (margins[alpha > 0] - 1).max(initial=0))
    return bool(balanced and (alpha >= 0).all() and (alpha <= C).all() and worst <= DECISION_TOL)


def exact_answer(problem: Problem, claim: Solution) -> tuple[float, np.ndarray] | None:
    """The true objective and margins, or None.

    The package's own search in fractions proposes an optimum. It is believed only because the KKT
    conditions are verified here, exactly.
    """
    rows = problem.rows
    X, y, C = (rational.fractions(a[rows]) for a in (problem.X, problem.signs, problem.bounds))
    if (found := rational.optimum(Reduction(problem).dual, X, claim.beta[rows])) is None:
        return None
    beta = found[0]
    alpha, w, b = y * beta, X.T @ beta, 0
    if problem.intercept:  # the middle of b's interval
        wanted = y - X @ w
        at_least, at_most = (
            np.where(y > 0, alpha < C, alpha > 0),
            np.where(y > 0, alpha > 0, alpha < C),
        )
        b = (wanted[at_least].max() + wanted[at_most].min()) / 2
    margins = y * (X @ w + b)
    feasible = (alpha >= 0).all() and (alpha <= C).all() and not (problem.intercept and beta.sum())
    if not (feasible and (margins[alpha < C] >= 1).all() and (margins[alpha > 0] <= 1).all()):
        return None
    return float(alpha.sum() - w @ w / 2), margins.astype(float)


def _proved(problem: Problem, error: InputError) -> bool:
    """Whether the certificate's sum is zero to rounding."""
    if not isinstance(error, NotSeparableError):
        return False  # every generated problem is valid
    u, X = error.certificate, problem.X
    beta = u * problem.signs
    if u.min() < 0 or abs(u.sum() - 1) > 1e-12 or (problem.intercept and abs(beta.sum()) > 1e-12):
        return False
    if problem.linear:
        return bool((np.abs(beta @ X) <= 1e-12 * np.abs(X[u > 0]).max(axis=0)).all())
    K = problem.kernel(X, X)
    return bool(beta @ K @ beta <= 1e-13 * (u @ np.abs(K) @ u))


def trial(seed: int, large: bool = False, family: bool = False) -> tuple[int, str, float, bool]:
    problem, outcomes, slowest = random_problem(seed, large), [], 0.0
    problem = differential_family.recast(problem, seed) if family else problem
    for method in (name for name in METHODS if refusal(problem, name) is None):
        started = time.perf_counter()
        outcomes.append(attempt(problem, method))
        slowest = max(slowest, time.perf_counter() - started)
    if compiled := as_the_estimators_do(problem):
        outcomes.append(compiled)
    outcome = (differential_family.judge if family else judge)(problem, outcomes)
    if compiled and compiled.warning:  # By the time it is checked, the fit has been accepted.
        outcome = "WRONG: the estimators kept an answer that fails the check"
    return seed, outcome, slowest, bool(compiled)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--count", type=int, help="default: 10,000, or 300 large ones")
    parser.add_argument("--large", action="store_true", help="50 to 3,000 rows, not 2 to 12")
    parser.add_argument("--family", action="store_true", help="the other four kinds of SVM")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    args = parser.parse_args()
    count, patience = (args.count or 300, 1200) if args.large else (args.count or 10_000, 120)
    print_machine()
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with multiprocessing.get_context("spawn").Pool() as pool:
        pending = pool.imap(
            partial(trial, large=args.large, family=args.family),
            range(args.first, args.first + count),
        )
        results = [pending.next(timeout=patience) for _ in range(count)]  # A hang ends the run.
    counts = Counter(outcome for _, outcome, *_ in results)
    seeds = {name: [seed for seed, outcome, *_ in results if outcome == name] for name in counts}
    print_table(
        ["outcome", "problems", "first seeds"],
        [(name, n, "" if name in GOOD else seeds[name][:12]) for name, n in counts.most_common()],
    )
    seed, _, seconds, _ = max(results, key=lambda result: result[2])
    print(f"\nThe slowest solve took {seconds:.1f} s (seed {seed}), compiling included.")
    print(f"The estimators' compiled solver answered {sum(result[3] for result in results):,}.")
    raise SystemExit(any(name.startswith("WRONG") for name in counts))


if __name__ == "__main__":
    main()
