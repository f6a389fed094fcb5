"""What a solver returns: alpha, b and (for the linear kernel) w, with the Problem they answer."""

import math
from dataclasses import InitVar, dataclass
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from svmscratch._numerics.kernel_sums import scores_of
from svmscratch._numerics.size_of_f import is_constant
from svmscratch._utils.arrays import Array, Matrix, as_matrix, as_number
from svmscratch._utils.fields import OrSelf
from svmscratch.base_problem import BaseProblem
from svmscratch.errors import InputError
from svmscratch.forms import Primal


class Status(StrEnum):
    """How good an answer is, and what to do about it. It compares equal to its string.

    Attributes
    ----------
    OPTIMAL
        It was polished, and it passed the KKT check.
    KKT_POINT
        The same, but the kernel is indefinite, so a better answer may exist.
    TOLERANCE
        It meets the KKT conditions to the Solution's `tol`. Polishing would make it exact.
    ITERATION_LIMIT
        The solver ran out of steps first. Raise `max_iter`, or standardise the features.
    INEXACT
        It fails the check, or float64 cannot tell. Standardise the features, or lower C.
    UNBOUNDED
        The dual has no maximum. `solve` raises NotSeparableError instead of returning this.
    UNCHECKED
        No solver of this package has judged it. Call `check_kkt`.

    Examples
    --------
    >>> from svmscratch import Problem, solve
    >>> solve(Problem([[0], [2]], [-1, 1])).status == Status.OPTIMAL == "optimal"
    True
    """

    OPTIMAL = "optimal"
    KKT_POINT = "kkt-point"
    TOLERANCE = "tolerance"
    ITERATION_LIMIT = "iteration-limit"
    INEXACT = "inexact"
    UNBOUNDED = "unbounded"
    UNCHECKED = "unchecked"


@dataclass(frozen=True)
class Step:
    """One SMO step: alpha_i moves by y_i * clipped, and alpha_j by -y_j * clipped."""

    i: int
    j: int | None  # None without an intercept, where a step moves one alpha
    unclipped: float  # the move to the objective's maximum on that line; infinite if it has none
    clipped: float  # that move, cut short to keep 0 <= alpha <= C
    alpha_i: float  # after the step
    alpha_j: float | None
    objective: float  # the dual objective after the step
    violation: float  # the worst KKT violation before the step


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """The function f(x) = sum(alpha_i y_i k(x_i, x)) + b, which is w.x + b if k is linear.

    In regression and one-class there are no labels, so y_i is left out of that sum. For a
    MulticlassProblem, alpha and f have a column for each class, and w has a row for each.

    Building one checks shapes only. `check_kkt` says whether it is the optimum.

    Parameters
    ----------
    problem : Problem
        What it answers: a Problem, or one of the other kinds that `solve` takes.
    alpha : array of shape (n,)
        The multiplier of each row's constraint. In regression it is alpha - alpha*, with a sign.
    b : float
        The intercept.
    w : array of shape (d,), optional
        None unless the kernel is linear. Left out, it is sum(alpha_i y_i x_i). It is kept beside
        alpha because that sum can cancel every digit of it when columns differ in scale.
    method : str
        The solver that was run.
    exact : bool
        Whether polishing ran, and the KKT check accepted its result.
    tol : float, optional
        The KKT violation that counts as good enough, if the answer is not exact.
    iterations : int
        The solver's iterations, and those of any that took over.
    seconds : float
        The time that it all took.
    notes : tuple of str
        Anything to know about the answer.
    raw : Solution, optional
        The solver's own answer, with its own status. If nothing came after the solver, it is
        this Solution itself, so it is never None.
    steps : tuple of Step
        SMO's steps, from `solve(problem, record=True)`.
    status : Status
        How good the answer is.
    rescued_by : tuple of str
        What finished the job, if the solver fell short of its own tolerance.
    indefinite : bool
        Whether the kernel matrix was found not to be positive semidefinite.
    warning : str
        What is wrong and what to do about it, if the answer fell short.

    Examples
    --------
    >>> from svmscratch import Problem
    >>> solution = Solution(Problem([[0], [2]], ["no", "yes"]), alpha=[0.5, 0.5], b=-1)
    >>> print(solution.w, solution.margins, solution.predict([[3]]))
    [1.] [1. 1.] ['yes']
    """

    problem: BaseProblem
    alpha: Array
    b: float = 0.0
    w: Array | None = None
    method: str = "given"
    exact: bool = False
    tol: float | None = None
    iterations: int = 0
    seconds: float = 0.0
    notes: tuple[str, ...] = ()
    if TYPE_CHECKING:
        raw: OrSelf = OrSelf()
    else:  # As an InitVar it is left out of dataclasses.asdict, which would recurse without end.
        raw: InitVar[Any] = OrSelf()
    steps: tuple[Step, ...] = ()
    status: Status = Status.UNCHECKED
    rescued_by: tuple[str, ...] = ()
    indefinite: bool = False
    warning: str = ""

    def __post_init__(self, raw: "Solution | None" = None) -> None:  # noqa: RUF033
        # `dataclasses.replace` passes the old Solution as `raw`. If alpha has not been replaced,
        # the new Solution is still the solver's own answer, and so it is its own `raw`.
        if raw is not None and raw.alpha is self.alpha:
            raw = None
        object.__setattr__(self, "raw", raw)
        problem = self.problem
        object.__setattr__(self, "alpha", problem.as_alpha(self.alpha))
        b = np.squeeze(self.b)[()]  # An array of one entry is accepted, as scikit-learn gives.
        object.__setattr__(self, "b", as_number(b, "b"))
        if problem.linear:
            w = (problem.X.T @ self.beta).T if self.w is None else self.w
            object.__setattr__(self, "w", problem.as_w(w))
        elif self.w is not None:
            raise InputError("w exists only for the linear kernel. Give alpha and b alone.")

    @property
    def beta(self) -> Array:
        """y * alpha, which scikit-learn calls `dual_coef_`."""
        return self.problem.beta(self.alpha)

    @property
    def support(self) -> Array:
        """The sorted indices with alpha > 0 (or in regression alpha* > 0)."""
        return np.flatnonzero(self.problem.split(self.alpha).max(axis=0) > 0)

    @cached_property
    def _primal(self) -> Primal:
        """The problem's primal constraints at this answer."""
        return self.problem.primal(self.alpha, self.b, self.decision_values)

    @cached_property
    def decision_values(self) -> Array:
        """f(x_i) for every row."""
        return self.decision_function(self.problem.X)

    @cached_property
    def margins(self) -> Array:
        """y_i f(x_i) for every row: 1 on the margin, negative if misclassified.

        In regression it is 1 on the edge of the tube, and in one-class it is 1 on the contour
        f = 0. It is less outside them, by the distance in f divided by `problem.unit`. For a
        MulticlassProblem it is the lead of the row's own class over its nearest rival.
        """
        return self._primal.margins.min(axis=0)

    @property
    def C(self) -> float:
        """The price of slack. For a NuProblem, the C at which a Problem has this answer."""
        return self._primal.C

    @property
    def epsilon(self) -> float | None:
        """The tube's half-width, which nu-SVR finds for itself. None if there is no tube."""
        return self._primal.epsilon

    @cached_property
    def squared_norm(self) -> float:
        """|w|^2, in the kernel's feature space."""
        if self.w is not None:
            return float(np.vdot(self.w, self.w))
        used = np.flatnonzero(self.alpha)
        return float(self.beta[used] @ self._scores(self.problem.X[used]))

    @cached_property
    def constant(self) -> bool:
        """Whether w = 0, to rounding or to `tol`, so that f(x) = b for every x."""
        problem = self.problem
        tol = 0.0 if self.exact or self.tol is None else self.tol
        with np.errstate(over="ignore", invalid="ignore"):
            return is_constant(
                problem.kernel, problem.X, problem.rows, self.beta, self.w, problem.unit, tol
            )

    @property
    def gamma(self) -> float:
        """1 / |w|: the distance from the boundary to the margin. It is infinite if w = 0.

        This is the geometric margin, and has nothing to do with a kernel's `gamma`.
        """
        if self.squared_norm <= 0 or self.constant:
            return math.inf
        return 1 / math.sqrt(self.squared_norm)

    @property
    def dual_objective(self) -> float:
        """For a Problem, sum(alpha) - |w|^2 / 2."""
        return self.problem.dual_objective(self.alpha, self.squared_norm)

    @property
    def primal_objective(self) -> float:
        """For a Problem, |w|^2 / 2 + sum(C_i slack_i): an upper bound, unless `indefinite`."""
        return self._primal.objective(self.squared_norm)

    @property
    def duality_gap(self) -> float:
        """Primal less dual objective. It is zero at the optimum, to rounding."""
        return self.primal_objective - self.dual_objective

    @property
    def credit(self) -> str:
        """What produced this answer, such as "smo, then polished"."""
        if self.rescued_by:
            rescuers = " and ".join(self.rescued_by)
            verb = "took over from" if self.warning else "rescued"
            return f"{rescuers}, which {verb} {self.method} ({self.raw.status})"
        if self.raw is self:
            return self.method
        return f"{self.method}, then polished"

    def decision_function(self, X: Any) -> Array:
        """f(x) for each row of X. Positive means the label that sorts last."""
        X = as_matrix(X, copy=False)
        if X.shape[1] != self.problem.d:
            raise InputError(
                f"X has {X.shape[1]} columns, but the problem had {self.problem.d}. "
                "Give the same columns, in the same order."
            )
        scores = self._scores(X) if self.w is None else X @ self.w.T
        return scores + self.b

    def predict(self, X: Any) -> Array:
        """For each row of X its label, its value in regression, or in one-class +1 or -1."""
        return self.problem.predictions(self.decision_function(X), self.b)

    def _scores(self, X: Matrix) -> Array:
        """f(x) - b for each row of X, as a sum over the support vectors."""
        return scores_of(self.problem.kernel, X, self.problem.X, self.beta)

    def __repr__(self) -> str:
        return (
            f"Solution({self.status}, by {self.credit}: {self.problem}, "
            f"{len(self.support)} support vectors, b={self.b:.6g})"
        )
