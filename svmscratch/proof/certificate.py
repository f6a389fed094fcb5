"""Writing a Solution and its problem as the JSON values of a certificate, for `checker.py`."""

import math
from decimal import Decimal
from fractions import Fraction
from typing import Any

from svmscratch._utils.arrays import NOISE, dense
from svmscratch.base_problem import BaseProblem
from svmscratch.formulations import (
    MulticlassProblem,
    NuProblem,
    NuRegressionProblem,
    OneClassProblem,
    RegressionProblem,
)
from svmscratch.kernels import RBF, Linear, Polynomial
from svmscratch.problem import Problem
from svmscratch.proof.checker import KERNEL_SETTINGS, MODEL_SETTINGS, VERSIONS, decimal
from svmscratch.solution import Solution

MODELS: dict[type, str] = {
    Problem: "C-SVC",
    NuProblem: "nu-SVC",
    RegressionProblem: "epsilon-SVR",
    NuRegressionProblem: "nu-SVR",
    OneClassProblem: "one-class",
    MulticlassProblem: "Crammer-Singer",
}
KERNELS: dict[type, str] = {Linear: "linear", Polynomial: "polynomial", RBF: "rbf"}


def stated(solution: Solution) -> dict[str, Any]:
    """All of a certificate but its optimum. JSON writes each float as its shortest decimal."""
    answer = {
        "alpha": solution.alpha.tolist(),
        "b": solution.b,
        "w": None if solution.w is None else solution.w.tolist(),
    }
    return stated_problem(solution.problem) | {"answer": answer}


def stated_problem(problem: Any) -> dict[str, Any]:
    """The part of a certificate that states the problem."""
    model = {"name": MODELS[type(problem)]}
    model |= {key: getattr(problem, key) for key in sorted(MODEL_SETTINGS[model["name"]])}
    if problem.hard_margin:
        model["C"] = "inf"
    if "nu" in model:
        model["nu"] = written(_exact_nu(problem))
    kernel = {"name": KERNELS[type(problem.kernel)]}
    kernel |= {key: getattr(problem.kernel, key) for key in sorted(KERNEL_SETTINGS[kernel["name"]])}
    return {
        "format": "svmscratch certificate",
        "version": VERSIONS[model["name"]],
        "model": model,
        "kernel": kernel,
        "X": dense(problem.X).tolist(),
        "y": _targets(problem),
        "weights": problem.weights.tolist(),
    }


def written(value: Fraction) -> str:
    """The fraction as text, such as "-2/3". Decimal writes longer integers than str will."""
    return f"{Decimal(value.numerator)}/{Decimal(value.denominator)}"


def _targets(problem: BaseProblem) -> list[Any] | None:
    """The certificate's y: a classifier's signs or class numbers, the targets, or None."""
    if isinstance(problem, MulticlassProblem):
        return problem.labels.tolist()
    if isinstance(problem, Problem | NuProblem):
        return problem.signs.astype(int).tolist()
    if isinstance(problem, RegressionProblem | NuRegressionProblem):
        return problem.y.tolist()
    return None


def _exact_nu(problem: Any) -> Fraction:
    """nu as a fraction. It is a share of the rows, so the float nearest to 1/3 means 1/3.

    That matters because b jumps where nu n passes a whole number.
    """
    simple = Fraction(problem.nu).limit_denominator(10**6)
    nu = simple if math.isclose(simple, problem.nu, rel_tol=NOISE / 4) else decimal(problem.nu)
    if not isinstance(problem, NuProblem):
        return nu
    # nu-SVC's nu may be at most twice the lighter class's share of the weight. A NuProblem
    # accepts one that rounding has put just above that, so it is brought back to the limit.
    class_weights = []
    for sign in (-1, 1):
        weights = problem.weights[problem.signs == sign].tolist()
        class_weights.append(sum(map(decimal, weights), Fraction(0)))
    return min(nu, 2 * min(class_weights) / sum(class_weights))
