"""The five kinds of SVM, and the Spec, which turns one's settings and some data into a problem.

To add a kind, write its formulation and give it a row of KINDS.
"""

from dataclasses import dataclass, field
from typing import Any

from svmscratch._utils.arrays import Array, Matrix
from svmscratch.base_problem import BaseProblem
from svmscratch.formulations import (
    NuProblem,
    NuRegressionProblem,
    OneClassProblem,
    RegressionProblem,
)
from svmscratch.kernels import Kernel, Linear
from svmscratch.problem import Problem

DEFAULT_NU = 0.5  # as in LIBSVM
DEFAULT_EPSILON = 0.1  # as in LIBSVM


@dataclass(frozen=True)
class Kind:
    """One kind of SVM: what it is for, what can be set, and the class of its problem."""

    task: str
    settings: tuple[str, ...]  # the fields of a Spec that have an effect on it, besides the kernel
    svm_type: str  # its name in LIBSVM's model files
    problem: type[BaseProblem]


KINDS = {
    "C-SVC": Kind("classify", ("C", "intercept"), "c_svc", Problem),
    "nu-SVC": Kind("classify", ("nu",), "nu_svc", NuProblem),
    "epsilon-SVR": Kind("regress", ("C", "epsilon", "intercept"), "epsilon_svr", RegressionProblem),
    "nu-SVR": Kind("regress", ("C", "nu"), "nu_svr", NuRegressionProblem),
    "one-class": Kind("outliers", ("nu",), "one_class", OneClassProblem),
}


@dataclass(frozen=True)
class Spec:
    """An SVM without its data. A setting that its kind does not have is ignored."""

    kind: str = "C-SVC"
    kernel: Kernel = field(default_factory=Linear)
    C: float = 1.0
    nu: float = DEFAULT_NU
    epsilon: float = DEFAULT_EPSILON
    intercept: bool = True

    @classmethod
    def given(cls, kind: str, kernel: Kernel, **settings: Any) -> "Spec":
        """The Spec with those settings. One that is None keeps its default."""
        chosen = {name: value for name, value in settings.items() if value is not None}
        return cls(kind, kernel, **chosen)

    @property
    def task(self) -> str:
        """One of "classify", "regress" and "outliers"."""
        return KINDS[self.kind].task

    @property
    def settings(self) -> dict[str, Any]:
        """The settings that its kind has, by name."""
        return {name: getattr(self, name) for name in KINDS[self.kind].settings}

    def problem(self, X: Matrix, y: Array | None, weights: Array | None = None) -> BaseProblem:
        """The problem on those rows. A classifier's y has two classes, and outliers need no y."""
        labels = {} if self.task == "outliers" else {"y": y}
        make: Any = KINDS[self.kind].problem
        return make(X, **labels, kernel=self.kernel, sample_weight=weights, **self.settings)


def kind_of(problem: BaseProblem) -> str:
    """The name of that problem's kind."""
    return next(name for name, kind in KINDS.items() if isinstance(problem, kind.problem))


def parameters_of(problem: BaseProblem) -> dict[str, float]:
    """Those of C, nu and epsilon that the problem has, by name."""
    settings = KINDS[kind_of(problem)].settings
    return {name: getattr(problem, name) for name in ("C", "nu", "epsilon") if name in settings}
