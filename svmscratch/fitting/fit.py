"""`fit`: from a Spec and data to a model that predicts."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from svmscratch._utils.arrays import Array, Matrix
from svmscratch.decision import DecisionFunction
from svmscratch.fitting.one_against_one import fit_pairs
from svmscratch.fitting.spec import Spec
from svmscratch.multiclass import Classifier
from svmscratch.solution import Solution
from svmscratch.solvers.methods import Options
from svmscratch.solvers.small import checked, solve_small
from svmscratch.solvers.solve import solve_quietly


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted model, and how its SVMs were solved."""

    model: Classifier | DecisionFunction
    iterations: Array  # for each SVM
    warnings: list[str]  # for each SVM that did not converge, why not
    # This makes and checks each SVM's Solution. It reads the X, y and weights that `fit` was given.
    solutions: Callable[[], list[Solution]]


def fit(
    spec: Spec, X: Matrix, y: Any, weights: Array, options: Options, seed: int | None = None
) -> Fit:
    """Solve one SVM, or one for each pair of classes. With a `seed`, fit probabilities too."""
    together = X.shape[0] > 10
    if spec.task != "classify":
        problem = spec.problem(X, y, weights)
        solution = (solve_small(problem, options) if together else None) or solve_quietly(
            problem, options
        )
        return Fit(
            DecisionFunction.of(solution),
            np.array([solution.iterations]),
            [solution.warning] if solution.warning else [],
            lambda: [checked(solution)],
        )
    model, solutions = fit_pairs(
        X,
        y,
        spec.settings.get("C", 1.0),
        spec.kernel,
        spec.intercept,
        weights,
        nu=spec.settings.get("nu"),
        probability=seed is not None,
        seed=seed or 0,
        keep_solutions=True,
        together=together,
        solver=lambda problem, **options: solve_quietly(problem, Options(**options)),
        **{field.name: getattr(options, field.name) for field in fields(options)},
    )
    warnings = [solution.warning for solution in solutions.alone.values() if solution.warning]
    return Fit(model, solutions.answers.iterations.copy(), warnings, lambda: list(solutions))
