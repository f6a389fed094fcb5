"""The KKT conditions: the check that an answer is the optimum, in float64 and to a tolerance.

Everything is recomputed from the Problem and the claimed (alpha, w, b). Nothing that a solver
worked out on the way is trusted, so a fault in a solver cannot hide here.

Each condition has three outcomes: it holds, it fails, or rounding is too coarse to tell.
"""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from svmscratch._numerics.size_of_f import size_of_f
from svmscratch._numerics.stationarity import WeightResidual, fitted_w
from svmscratch._utils.arrays import ROUNDING, USUAL_SHARE, Array, as_positive, centred
from svmscratch._utils.frames import DataFrame, frame
from svmscratch.base_problem import BaseProblem
from svmscratch.errors import InputError
from svmscratch.forms import Primal
from svmscratch.solution import Solution

# The violation accepted by default, on top of rounding. LIBSVM stops at 1e-3.
DEFAULT_TOL = 1e-8
# Rounding in a margin is worth a remark above the first, and is never excused past the second.
NOTEWORTHY, LARGEST_ALLOWANCE = 1e-7, 1e-5
# The rounding of a bare alpha is never taken to have moved its w's margins by more than this.
LARGEST_REFIT = 1e-3
# If rounding is more than this share of the size of f, it can hide which alphas are right.
COARSE = 1e-3
# If a solver falls short where the size of f is below this, that is taken to be the cause.
FAINT = 1e-5
FAINT_CAUSE = (
    "an f that hardly varies, from a tiny C, nu or gamma, or from features that are tiny or far "
    "from 0: raise those, or rescale the features"
)
# Margins that are off by tol move the primal and dual objectives apart by at most this many
# times tol * sum(alpha).
GAP_PER_VIOLATION = 4


@dataclass(frozen=True)
class Condition:
    """One KKT condition. Violations have no unit, so they do not change with the data's scale.

    Attributes
    ----------
    name, statement : str
        The condition, in words and as a formula.
    worst, total : float
        The largest violation, and their sum.
    holds : bool
        Whether it was shown to hold.
    per_point : array or None
        Each row's violation, or None for a condition on a whole sum.
    decided : bool
        False if rounding hides whether it holds.
    """

    name: str
    statement: str
    worst: float
    total: float
    holds: bool
    per_point: Array | None = None
    decided: bool = True


@dataclass(frozen=True, eq=False, repr=False)
class KKTReport:
    """Each condition's verdict, and the numbers behind them.

    Attributes
    ----------
    margins : array of shape (n,)
        Each y_i f(x_i), or for a tube or a contour what `Solution.margins` describes.
    allowance : array of shape (n,)
        How much of each margin's violation is put down to rounding.
    primal_objective, dual_objective : float
        The two objectives, recomputed.
    tol : float
        The violation that was accepted on top of the allowance.
    notes : tuple of str
        Remarks on rounding, if it is large.
    uncertainty : float
        How far rounding is likely to have moved a margin.
    primal : Primal
        The constraints that the answer was judged by.
    size : float
        How much f varies over the rows, as a share of the margin, or 1 if that is a tenth or
        more. A margin may be off by `tol` times this.
    """

    solution: Solution
    stationarity: Condition
    primal_feasibility: Condition
    dual_feasibility: Condition
    complementary_slackness: Condition
    strong_duality: Condition
    margins: Array
    allowance: Array
    primal_objective: float
    dual_objective: float
    tol: float
    notes: tuple[str, ...]
    uncertainty: float = 0.0
    primal: Primal = field(kw_only=True)
    size: float = field(default=1.0, kw_only=True)

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """All five, each of which is an attribute too."""
        return (
            self.stationarity,
            self.primal_feasibility,
            self.dual_feasibility,
            self.complementary_slackness,
            self.strong_duality,
        )

    @property
    def satisfied(self) -> bool:
        """Whether every condition was shown to hold."""
        return all(condition.holds for condition in self.conditions)

    @property
    def decided(self) -> bool:
        """False if nothing is shown to fail, but float64 cannot show that everything holds."""
        return self.satisfied or any(c.decided and not c.holds for c in self.conditions)

    @property
    def coarse(self) -> bool:
        """Whether f varies so little that rounding can hide a wrong alpha, though not a wrong f."""
        return 0 < COARSE * self.size < self.allowance.max() and bool(self.on_margin.any())

    @property
    def likely_cause(self) -> str:
        """Why a solver would fall short on this problem, and the way out."""
        return FAINT_CAUSE if 0 < self.size < FAINT else self.solution.problem.usual_cause

    @property
    def duality_gap(self) -> float:
        return self.primal_objective - self.dual_objective

    @property
    def worst_violation(self) -> float:
        """The largest violation of the four conditions proper; the gap follows from them."""
        return max(condition.worst for condition in self.conditions[:4])

    @property
    def holds_to(self) -> float:
        """`tol`, or the power of ten above the worst violation if rounding took that past `tol`."""
        worst = self.worst_violation
        return self.tol if worst <= self.tol else 10.0 ** float(np.ceil(np.log10(worst)))

    @property
    def violations(self) -> Array:
        """Each row's worst violation."""
        return np.max([c.per_point for c in self.conditions if c.per_point is not None], axis=0)

    @property
    def on_margin(self) -> Array:
        """Whether y_i f(x_i) = 1, to rounding or as nearly as it is at the free support vectors."""
        return np.logical_or.reduce(self.active)

    @property
    def active(self) -> Array:
        """The same for each constraint, with a row for each side of a tube."""
        distance = np.abs(self.primal.margins - 1)
        spread = self.tol * self.size
        if not self.solution.constant:  # A constant f may have no free support vector to go by.
            spread = min(distance[self.primal.free].max(initial=0.0), spread)
        return (distance <= self.allowance + 4 * spread) & (self.primal.bounds > 0)

    @property
    def kinds(self) -> Array:
        """Each row's part: "free", "bound", "touching", "outside" or "dropped".

        Free is 0 < alpha < C and bound is alpha = C. Touching is on the margin with alpha = 0.
        Outside is clear of the margin with alpha = 0, and so within a tube or a contour.
        """
        alpha, bounds = self.primal.alpha.max(axis=0), self.primal.bounds
        return np.select(
            [bounds == 0, alpha >= bounds, alpha > 0, self.on_margin],
            ["dropped", "bound", "free", "touching"],
            "outside",
        )

    @property
    def summary(self) -> str:
        """The verdict, in a sentence."""
        worst = self.worst_violation
        if self.satisfied:
            return (
                f"Every KKT condition holds to {self.holds_to:g}; the worst violation is "
                f"{worst:.1e}."
            )
        first = next(c for c in self.conditions if not c.holds and c.decided == self.decided)
        if not self.decided:
            return (
                "float64 cannot decide whether the KKT conditions hold: rounding hides "
                f"{first.name} ({first.statement}), and decision values may be off by "
                f"{max(self.uncertainty, worst):.0e}."
            )
        row = "" if first.per_point is None else f" at row {np.argmax(first.per_point)}"
        return (
            f"The KKT conditions do not hold to {self.tol:g}: {first.name} "
            f"({first.statement}) is off by {first.worst:.1e}{row}."
        )

    def to_frame(self) -> DataFrame:
        """A row for each point, with its alpha, its margin, its kind and its worst violation."""
        columns = {"alpha": self.solution.alpha, "margin": self.margins, "kind": self.kinds}
        return frame(columns | {"violation": self.violations})

    def __repr__(self) -> str:
        return f"KKTReport({self.summary})"


def check_kkt(
    subject: Solution | BaseProblem,
    alpha: Any = None,
    b: float | None = None,
    *,
    tol: float | None = None,
) -> KKTReport:
    """Judge a Solution, or an (alpha, b) of your own for a Problem.

    Parameters
    ----------
    subject : Solution or Problem
        The answer to judge, or the problem (of any kind) that `alpha` and `b` answer.
    alpha : array of shape (n,), optional
        The multipliers, given with a Problem.
    b : float, optional
        The intercept, given with a Problem that has one.
    tol : float, optional
        The violation to accept. It defaults to 1e-8, or to the `tol` of an unpolished Solution.

    Returns
    -------
    KKTReport
        `satisfied` is true only if every condition was shown to hold. If float64 cannot tell,
        `decided` is false. `summary` says which, and `conditions` has the numbers.

    Examples
    --------
    >>> from svmscratch import Problem
    >>> problem = Problem([[0], [2]], [-1, 1])
    >>> check_kkt(problem, [0.5, 0.5], b=-1).satisfied
    True
    >>> check_kkt(problem, [0.5, 0.5], b=-0.5).primal_feasibility.per_point
    array([0.5, 0. ])
    """
    solution = _claim(subject, alpha, b)
    if tol is None:
        tol = DEFAULT_TOL if solution.exact else max(DEFAULT_TOL, solution.tol or 0.0)
    tol, w_is_rebuilt = as_positive(tol, "tol"), subject is not solution and solution.w is not None
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        report = _Judge(solution, tol, w_is_rebuilt).report()
        if w_is_rebuilt and not report.decided:
            # The rounding of alpha blurs w, so try the w that the free points' margins pin down.
            free = report.kinds == "free"
            if free.any() and np.abs(report.margins[free] - 1).max() <= LARGEST_REFIT:
                w = fitted_w(solution.problem, report.primal, solution.b)
                again = _Judge(replace(solution, w=w), tol, w_is_rebuilt=False).report()
                return again if again.satisfied else report
    return report


def _claim(subject: Solution | BaseProblem, alpha: Any, b: float | None) -> Solution:
    if isinstance(subject, Solution) and alpha is None and b is None:
        return subject
    if not isinstance(subject, BaseProblem) or alpha is None or (b is None and subject.intercept):
        raise InputError("Call check_kkt(solution), or check_kkt(problem, alpha, b).")
    return Solution(subject, alpha, 0.0 if b is None else b)


class _Judge:
    """The margins of one claim, and a method for each condition on them."""

    def __init__(self, solution: Solution, tol: float, w_is_rebuilt: bool) -> None:
        self.solution, self.problem, self.tol = solution, solution.problem, tol
        problem, X, w = solution.problem, solution.problem.X, solution.w
        counted = problem.bounds > 0
        if w is None or w_is_rebuilt:
            scores, sizes = problem.kernel.combine(X, X, solution.beta)
        else:
            scores, sizes = X @ w, abs(X) @ np.abs(w)
        self.squared_norm = float(solution.beta @ scores if w is None else w @ w)
        self.size = size_of_f(problem, scores, solution.beta)
        self.primal = primal = problem.primal(solution.alpha, solution.b, scores + solution.b)

        # From here on f and alpha are in the problem's unit, and there is a row for each side.
        self.alpha, self.C = alpha, C = primal.alpha / primal.unit, primal.bounds / primal.unit
        self.shortfall = np.where(counted, np.maximum(1 - primal.margins, 0), 0)
        self.excess = np.where(counted, np.maximum(primal.margins - 1, 0), 0)
        self.margins = primal.margins.min(axis=0)

        # Rounding in a sum grows with the total size of its terms.
        levels = np.maximum(np.abs(primal.levels).max(axis=0), primal.unit)
        self.rounding = ROUNDING * (sizes + abs(solution.b) + levels) / primal.unit * counted
        self.allowance = np.minimum(self.rounding, LARGEST_ALLOWANCE)
        self.blur = float((self.rounding / np.maximum(1, np.abs(self.margins))).max())

        # A multiplier is large once it rivals its C or the largest alpha, or moves a margin by 1.
        may_shift = problem.linear and problem.intercept and not primal.balance
        self.points, self.centre = centred(X, problem.rows, may_shift)
        lengths = np.abs(problem.kernel.diagonal(self.points))
        self.longest = lengths[solution.alpha != 0].max(initial=0.0)  # of the support's k(x, x)
        large = np.minimum(np.where(counted, C, np.inf), np.abs(alpha).max() or np.inf)
        self.large = np.minimum(large, 1 / np.maximum(lengths, self.longest))

    def stationarity(self) -> Condition:
        """Each sum must be right for its own size, and so right that its error moves no margin."""
        problem, primal, alpha, w = self.problem, self.primal, self.alpha, self.solution.w
        total = np.abs(alpha).sum()
        imbalance = abs(self.solution.beta.sum() - primal.balance) / primal.unit
        imbalance = max(imbalance - USUAL_SHARE * ROUNDING * total, 0) * problem.intercept
        # One alpha too many can move b across its whole interval, so the largest alpha is the
        # measure. Those at a huge C would dwarf any imbalance, and then the others are.
        size = min(np.abs(alpha).max(), max(alpha[alpha < self.C].sum(), 1 / self.longest))
        relative = max(imbalance and imbalance / size, primal.misspent)
        moved, rounding = imbalance * self.longest, 0.0
        if w is not None:  # In a kernel's feature space, w is sum(alpha y x) by definition.
            on_margin = self.shortfall + self.excess <= self.tol + self.allowance
            error = WeightResidual(problem, primal, w, self.points, self.centre, self.longest)
            relative, moved, rounding = max(relative, error.relative), error.moved, error.rounding
            if relative <= self.tol and moved + USUAL_SHARE * rounding > max(self.tol, NOTEWORTHY):
                moved = error.moved_exactly(on_margin, enough=self.tol)
        words = "stationarity", primal.statements.stationarity
        found = self._condition(*words, [relative, moved], np.array([0, rounding]))
        return replace(found, per_point=None)

    def primal_feasibility(self) -> Condition:
        """A soft margin pays for a shortfall with slack, so only a hard one can be infeasible."""
        hard, no_b = self.problem.hard_margin, not self.problem.intercept
        error = self.shortfall * hard + abs(self.solution.b) / self.primal.unit * no_b
        violation = self._beside_f(error)
        words = "primal feasibility", self.primal.statements.primal_feasibility
        return self._condition(*words, violation, self.rounding * hard)

    def dual_feasibility(self) -> Condition:
        outside = np.maximum(np.maximum(-self.alpha, self.alpha - self.C * (1 + ROUNDING)), 0)
        words = "dual feasibility", self.primal.statements.dual_feasibility
        return self._condition(*words, outside / self.large, 0.0)

    def complementary_slackness(self) -> Condition:
        """The margin's multiplier is alpha, and that of slack >= 0 is C - alpha."""
        violation = np.clip(self.alpha / self.large, 0, 1) * self._beside_f(self.excess)
        if not self.problem.hard_margin:
            room = np.clip((self.C - self.alpha) / self.large, 0, 1)
            violation += room * self._beside_f(self.shortfall)
        words = "complementary slackness", self.primal.statements.complementary_slackness
        return self._condition(*words, violation, self.rounding)

    def strong_duality(self, dual: float) -> Condition:
        # A shortfall that the other conditions accept is not held against the answer again.
        primal = self.primal.objective(self.squared_norm, forgiven=self.tol + self.allowance)
        gap = abs(primal - dual) and abs(primal - dual) / np.abs(self.primal.size or primal)
        words = ("duality gap", "primal = dual objective")
        found = self._condition(*words, gap / GAP_PER_VIOLATION, self.rounding.max())
        gap = GAP_PER_VIOLATION * found.worst
        return replace(found, worst=gap, total=gap, per_point=None)

    def report(self) -> KKTReport:
        solution, stationarity, dual_norm = self.solution, self.stationarity(), self.squared_norm
        if solution.w is not None and stationarity.decided and not stationarity.holds:
            dual_norm = np.square(self.problem.X.T @ solution.beta).sum()  # Alpha has another w.
        dual = self.problem.dual_objective(solution.alpha, dual_norm)
        notes = []
        if self.blur > NOTEWORTHY:
            notes.append(
                f"Rounding alone could move a margin by {self.blur:.0e} here, so the check is no "
                "sharper than that. Standardising the features, or a smaller C, would help."
            )
        report = KKTReport(
            solution,
            stationarity,
            self.primal_feasibility(),
            self.dual_feasibility(),
            self.complementary_slackness(),
            self.strong_duality(dual),
            self.margins,
            self.allowance,
            self.primal.objective(self.squared_norm),
            dual,
            self.tol,
            tuple(notes),
            USUAL_SHARE * self.blur,
            primal=self.primal,
            size=self.size,
        )
        if report.coarse:
            notes.append(
                f"From row to row f varies by only {self.size * self.primal.unit:.0e}, which is "
                "near its rounding, so other alphas could pass the check too. The likely cause is "
                f"{FAINT_CAUSE}."
            )
        return replace(report, notes=tuple(notes))

    def _beside_f(self, error: Array) -> Array:
        """An error in each margin as a share of the size of f.

        Rounding is not magnified, and nor is any error made more than the whole of f.
        """
        rounding = np.minimum(error, self.rounding)
        share = rounding + (error - rounding) / max(self.size, float(self.rounding.max()))
        return np.minimum(share, np.maximum(error, 1))

    def _condition(self, name: str, statement: str, violation: Any, rounding: Any) -> Condition:
        """It holds within the allowance, fails past all rounding, and is undecided in between."""
        violation = np.atleast_2d(np.nan_to_num(violation, nan=np.inf, posinf=np.inf)).max(axis=0)
        sharp = USUAL_SHARE * self.blur <= max(self.tol, LARGEST_ALLOWANCE) or not np.any(rounding)
        within = violation <= self.tol + np.minimum(rounding, LARGEST_ALLOWANCE)
        holds = sharp and bool(within.all())
        decided = holds or bool((violation > self.tol + rounding).any())
        worst, total = float(violation.max()), float(violation.sum())
        return Condition(name, statement, worst, total, holds, violation, decided)
