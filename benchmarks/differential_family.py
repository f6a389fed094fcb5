"""The other four kinds of SVM for `differential.py --family`: their problems, and their judge.

The judge recomputes each model's KKT conditions from its definition, in the platform's longest
floats, and uses neither the package's checker nor the forms that the problems state.
"""

import math

import numpy as np

from svmscratch import (
    InputError,
    NuProblem,
    NuRegressionProblem,
    OneClassProblem,
    Problem,
    RegressionProblem,
    Solution,
)
from svmscratch.base_problem import BaseProblem

OBJECTIVE_TOL, DECISION_TOL, SUM_TOL = 1e-6, 1e-5, 1e-9


def recast(base: Problem, seed: int) -> BaseProblem:
    """The same points, kernel and weights, as each of the four kinds in turn."""
    rng = np.random.default_rng([seed, 1])
    X, kernel, weights, n = base.X, base.kernel, base.sample_weight, base.n
    nu = rng.choice([0.05, 0.25, 0.5, 0.5, 1, rng.random()])
    if seed % 4 == 0:
        return OneClassProblem(X, nu, kernel, weights)
    if seed % 4 == 1:
        highest = NuProblem(X, base.y, 1e-9, kernel, weights).highest_nu
        return NuProblem(X, base.y, nu * highest, kernel, weights)
    y = rng.integers(-2, 3, n) if rng.random() < 0.5 else base.signs + rng.normal(size=n)
    scale, offset = 10.0 ** rng.choice([-6, 0, 0, 0, 6]), rng.choice([0, 0, 0, 1e4])
    y, C = scale * (y + offset), scale * base.C
    if seed % 4 == 2:
        epsilon = scale * rng.choice([0, 0.1, 0.1, 0.5, 1, 10])
        return RegressionProblem(X, y, C, epsilon, kernel, base.intercept, weights)
    return NuRegressionProblem(X, y, scale if math.isinf(C) else C, nu, kernel, weights)


def judge(problem: BaseProblem, outcomes: list[Solution | InputError | None]) -> str:
    solutions = [outcome for outcome in outcomes if isinstance(outcome, Solution)]
    errors = [str(outcome) for outcome in outcomes if isinstance(outcome, InputError)]
    if errors and solutions:
        return "WRONG: different outcomes"
    if not all(error.startswith(("The specified nu", "No function")) for error in errors):
        return "WRONG: an unexpected error"
    if not all(map(is_optimal, solutions)):
        return "WRONG: fails the recomputed conditions"
    for solution in solutions[1:]:
        first = solutions[0]
        size = np.abs(first.alpha).sum() * problem.unit
        size /= first.C**2 if isinstance(problem, NuProblem) else 1
        apart = abs(solution.dual_objective - first.dual_objective)
        if apart > OBJECTIVE_TOL * max(abs(first.dual_objective), size):
            return "WRONG: objective"
    if None in outcomes:
        return "a solver warned that it fell short"
    return "the same error" if errors else "agree, KKT conditions recomputed"


def is_optimal(solution: Solution) -> bool:
    """Each row's multiplier must be 0 where its constraint has room, and C where it is broken."""
    problem, rows = solution.problem, solution.problem.rows
    X, weights = problem.X[rows], problem.weights[rows]
    alpha, beta = solution.alpha[rows], solution.beta[rows].astype(np.longdouble)
    if solution.w is None:
        f = problem.kernel(X, X) @ beta + solution.b
    else:
        f = X @ solution.w.astype(np.longdouble) + solution.b
        # With an intercept the points may be centred, which multiplies the rounding of sum(beta).
        shift = np.finfo(float).eps * np.abs(alpha).sum() * np.abs(X).max(axis=0)
        rounding = 1e-13 * np.abs(alpha) @ np.abs(X) + shift * problem.intercept
        if (np.abs(beta @ X - solution.w) > rounding + 1e-8 * np.abs(solution.w).max()).any():
            return False
    total, C, wanted_sum = np.abs(alpha).sum(), solution.C * weights, 0.0
    if isinstance(problem, OneClassProblem):
        room, wanted_sum = f / problem.unit, problem.nu * weights.sum()
    elif isinstance(problem, NuProblem):
        room, C = problem.signs[rows] * f - 1, total / problem.nu * weights / weights.sum()
    else:
        errors = problem.y[rows] - f
        room = (solution.epsilon - np.append(errors, -errors)) / problem.unit
        alpha, C = np.maximum(np.append(alpha, -alpha), 0), np.append(C, C)
    if isinstance(problem, NuRegressionProblem):
        unspent = 1 - total / (problem.nu * problem.C * weights.sum())
        if unspent < -SUM_TOL or (unspent > SUM_TOL and solution.epsilon > 0):
            return False
    imbalance = abs(beta.sum() - wanted_sum) if problem.intercept else abs(solution.b)
    inside_box = (alpha >= 0).all() and (alpha <= C * (1 + SUM_TOL)).all()
    below_C = alpha < C * (1 - SUM_TOL)
    worst = max((-room[below_C]).max(initial=0), room[alpha > 0].max(initial=0))
    return bool(imbalance <= SUM_TOL * total and inside_box and worst <= DECISION_TOL)
