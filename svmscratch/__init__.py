"""Support vector machines from scratch, with answers that can be proved exactly."""

import sys
import warnings
from typing import TYPE_CHECKING, Any

from svmscratch._utils.lazy import imported

if TYPE_CHECKING:
    from svmscratch.analysis import compare, recover_alpha
    from svmscratch.data import Dataset, load_dataset, read_dataset
    from svmscratch.errors import ConvergenceWarning, InputError, NotSeparableError
    from svmscratch.formulations import (
        MulticlassProblem,
        NuProblem,
        NuRegressionProblem,
        OneClassProblem,
        RegressionProblem,
    )
    from svmscratch.kernels import RBF, Linear, Polynomial, Precomputed, Sigmoid
    from svmscratch.kkt import check_kkt
    from svmscratch.problem import Problem
    from svmscratch.proof.prove import prove
    from svmscratch.solution import Solution, Status
    from svmscratch.solvers.solve import solve
    from svmscratch.solvers.subgradient import subgradient_descent
    from svmscratch.views.worked.explanation import exam_problem, explain

# Apple's Accelerate sets the floating-point flags in correct matrix products, and NumPy then warns.
_FALSE_ALARMS = "(divide by zero|overflow|invalid value) encountered in (matmul|dot)"


def _ignore_false_alarms() -> None:
    if sys.platform == "darwin":
        warnings.filterwarnings("ignore", _FALSE_ALARMS, RuntimeWarning)


_ignore_false_alarms()

__all__ = [
    "RBF",
    "ConvergenceWarning",
    "Dataset",
    "InputError",
    "Linear",
    "MulticlassProblem",
    "NotSeparableError",
    "NuProblem",
    "NuRegressionProblem",
    "OneClassProblem",
    "Polynomial",
    "Precomputed",
    "Problem",
    "RegressionProblem",
    "Sigmoid",
    "Solution",
    "Status",
    "check_kkt",
    "compare",
    "exam_problem",
    "explain",
    "load_dataset",
    "prove",
    "read_dataset",
    "recover_alpha",
    "solve",
    "subgradient_descent",
]

# Each module, and the public names that it defines.
_MODULES = {
    "analysis": ("compare", "recover_alpha"),
    "data": ("Dataset", "load_dataset", "read_dataset"),
    "errors": ("ConvergenceWarning", "InputError", "NotSeparableError"),
    "formulations": (
        "MulticlassProblem",
        "NuProblem",
        "NuRegressionProblem",
        "OneClassProblem",
        "RegressionProblem",
    ),
    "kernels": ("RBF", "Linear", "Polynomial", "Precomputed", "Sigmoid"),
    "kkt": ("check_kkt",),
    "problem": ("Problem",),
    "proof.prove": ("prove",),
    "solution": ("Solution", "Status"),
    "solvers.solve": ("solve",),
    "solvers.subgradient": ("subgradient_descent",),
    "views.worked.explanation": ("exam_problem", "explain"),
}


def __getattr__(name: str) -> Any:
    """Import a name on first use, so that `svmscratch --help` does not wait for NumPy."""
    return imported(__name__, _MODULES, name)


def __dir__() -> list[str]:
    return list(__all__)
