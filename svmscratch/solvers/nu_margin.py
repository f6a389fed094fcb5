"""Refusing a nu-SVM that has no margin, with the range of nu that would give it one.

If nu is too small for classes that overlap, the optimum has w = 0 and a margin of rho = 0, and so
it classifies nothing.
"""

import numpy as np

from svmscratch._numerics.copies import shared_weights
from svmscratch._utils.advice import BareOption
from svmscratch._utils.arrays import Array, Matrix
from svmscratch.errors import IndefiniteKernelError, InputError, Option
from svmscratch.formulations.nu import NuProblem, rounded_down
from svmscratch.solvers.dual import Answer
from svmscratch.solvers.reduction import Reduction


def lowest_nu_of_copies(X: Matrix, labels: Array, weights: Array) -> Array:
    """For each two classes, a nu at and below which no semidefinite kernel has a margin.

    Equal rows of opposite classes cancel in w. So w = 0 is feasible as long as such rows can carry
    all of sum(alpha), which is nu times the two classes' weight.
    """
    totals = np.bincount(labels, weights)
    return 2 * shared_weights(X, labels, weights) / (totals[:, None] + totals)


def refuse_if_copies_cancel(reduction: Reduction) -> None:
    """Raise an InputError if this is a NuProblem that its equal rows alone leave with no margin.

    A solver would need very many steps to show that.
    """
    problem = reduction.problem
    if not isinstance(problem, NuProblem) or not problem.kernel.always_semidefinite:
        return
    rows = problem.rows
    labels = np.where(problem.signs[rows] > 0, 1, 0)
    lowest = lowest_nu_of_copies(problem.X[rows], labels, problem.weights[rows])[0, 1]
    if problem.nu <= lowest:
        raise _no_margin_error(problem, max(lowest, _lowest_linear_nu(reduction)))


def refuse_if_no_margin(reduction: Reduction, answer: Answer, converged: bool) -> None:
    """Raise an InputError if this is a NuProblem whose optimum is shown to have no margin.

    A converged answer shows that by itself. Otherwise only the linear kernel can be tested.
    """
    problem = reduction.problem
    if not isinstance(problem, NuProblem):
        return
    margin = reduction.margin(answer)
    rounding = reduction.dual.rounding(answer.beta)
    if converged and margin > rounding:
        return
    if converged and margin < -rounding and not problem.kernel.always_semidefinite:
        raise IndefiniteKernelError(
            "The kernel matrix is not positive semidefinite, and with ",
            Option("nu", problem.nu),
            " its KKT point has no margin. Raise ",
            BareOption("nu"),
            ", use ",
            BareOption("C"),
            " in its place, or use another kernel.",
        )

    lowest = _lowest_linear_nu(reduction)
    if converged or problem.nu <= lowest:
        raise _no_margin_error(problem, max(lowest, problem.nu))


def _lowest_linear_nu(reduction: Reduction) -> float:
    """The exact lower limit on nu if the kernel is linear, and otherwise 0."""
    if not reduction.problem.linear:
        return 0.0
    from svmscratch.solvers.lowest_nu import lowest_nu  # This needs SciPy.

    return lowest_nu(reduction.dual)


def _no_margin_error(problem: NuProblem, lowest: float) -> InputError:
    """The error for a problem in which no nu up to `lowest` leaves a margin."""
    highest = rounded_down(problem.highest_nu)
    if lowest >= problem.highest_nu * (1 - 1e-9):
        way_out = f"So does every nu up to the limit of {highest}: use another kernel."
    else:
        way_out = f"It must be above {lowest:.4g}, and at most {highest}."
    first, second = problem.classes
    return InputError(
        f"The specified nu is infeasible: classes {first} and {second} overlap so much that ",
        Option("nu", problem.nu),
        f" leaves no margin, to float64's precision. {way_out}",
    )
