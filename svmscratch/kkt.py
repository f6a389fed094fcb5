"""The KKT conditions: the proof that an answer is the optimum.

Everything is recomputed from the Problem and the claimed (alpha, w, b). Nothing that a solver
worked out on the way is trusted, so a fault in a solver cannot hide here.

Each condition has three outcomes: it holds, it fails, or rounding is too coarse to tell.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from svmscratch._numerics.stationarity import fitted_w, residuals
from svmscratch._utils.arrays import ROUNDING, Array, Matrix, as_positive, centred
from svmscratch.errors import InputError
from svmscratch.problem import Problem
from svmscratch.solution import Solution, primal_bound

# The violation accepted by default, on top of rounding. LIBSVM stops at 1e-3.
DEFAULT_TOL = 1e-8
# Rounding in a margin is worth a remark above the first, and is never excused past the second.
NOTEWORTHY, LARGEST_ALLOWANCE = 1e-7, 1e-5
# The rounding of a bare alpha is never taken to have moved its w's margins by more than this.
LARGEST_REFIT = 1e-3
# ROUNDING is generous. A sum is usually right to this share of it.
USUAL_SHARE = 1 / 16
# Margins that are off by tol move the primal and dual objectives apart by at most this many
# times tol * sum(alpha).
GAP_PER_VIOLATION = 4


@dataclass(frozen=True)
class Condition:
    """One KKT condition. Violations have no unit, so they do not change with the data's scale."""

    name: str
    statement: str
    worst: float
    total: float
    holds: bool  # It was shown to hold.
    per_point: Array | None = None  # None for a condition on the whole sum
    decided: bool = True  # If false, rounding hides whether it holds.


@dataclass(frozen=True, eq=False, repr=False)
class KKTReport:
    """Each condition's verdict, and the numbers behind them. Arrays have an entry per row."""

    solution: Solution
    stationarity: Condition
    primal_feasibility: Condition
    dual_feasibility: Condition
    complementary_slackness: Condition
    strong_duality: Condition
    margins: Array  # y_i f(x_i)
    allowance: Array  # how much of each margin's violation is put down to rounding
    primal_objective: float
    dual_objective: float
    tol: float
    notes: tuple[str, ...]
    uncertainty: float = 0.0  # how far rounding is likely to have moved a margin

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return (
            self.stationarity,
            self.primal_feasibility,
            self.dual_feasibility,
            self.complementary_slackness,
            self.strong_duality,
        )

    @property
    def satisfied(self) -> bool:
        return all(condition.holds for condition in self.conditions)

    @property
    def decided(self) -> bool:
        """False if nothing is shown to fail, but float64 cannot show that everything holds."""
        return self.satisfied or any(c.decided and not c.holds for c in self.conditions)

    @property
    def duality_gap(self) -> float:
        return self.primal_objective - self.dual_objective

    @property
    def worst_violation(self) -> float:
        """The largest violation of the four conditions proper; the gap follows from them."""
        return max(condition.worst for condition in self.conditions[:4])

    @property
    def violations(self) -> Array:
        """Each row's worst violation."""
        return np.max([c.per_point for c in self.conditions if c.per_point is not None], axis=0)

    @property
    def on_margin(self) -> Array:
        """Whether y_i f(x_i) = 1, to rounding or as nearly as it is at the free support vectors."""
        alpha, bounds = self.solution.alpha, self.solution.problem.bounds
        distance = np.abs(self.margins - 1)
        spread = min(distance[(alpha > 0) & (alpha < bounds)].max(initial=0.0), self.tol)
        return (distance <= self.allowance + 4 * spread) & (bounds > 0)

    @property
    def kinds(self) -> Array:
        """Each row's part: "free", "bound", "touching", "outside" or "dropped".

        Free is 0 < alpha < C and bound is alpha = C. Touching is on the margin with alpha = 0.
        """
        alpha, bounds = self.solution.alpha, self.solution.problem.bounds
        return np.select(
            [bounds == 0, alpha >= bounds, alpha > 0, self.on_margin],
            ["dropped", "bound", "free", "touching"],
            "outside",
        )

    @property
    def summary(self) -> str:
        worst = self.worst_violation
        if self.satisfied:
            shown = self.tol if worst <= self.tol else 10 ** math.ceil(math.log10(worst))
            return f"Every KKT condition holds to {shown:g}; the worst violation is {worst:.1e}."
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

    def __repr__(self) -> str:
        return f"KKTReport({self.summary})"


def check_kkt(
    subject: Solution | Problem,
    alpha: Any = None,
    b: float | None = None,
    *,
    tol: float | None = None,
) -> KKTReport:
    """Judge a Solution, or an (alpha, b) of your own for a Problem.

    Parameters
    ----------
    subject : Solution or Problem
        The answer to judge, or the problem that `alpha` and `b` answer.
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
        report = _judge(solution, tol, w_is_rebuilt)
        if w_is_rebuilt and not report.decided:
            # The rounding of alpha blurs w, so try the w that the free points' margins pin down.
            problem, free = solution.problem, report.kinds == "free"
            if free.any() and np.abs(report.margins[free] - 1).max() <= LARGEST_REFIT:
                scores = problem.signs - solution.b
                w = fitted_w(problem.X, solution.beta, free, scores, problem.intercept)
                again = _judge(replace(solution, w=w), tol, w_is_rebuilt=False)
                return again if again.satisfied else report
    return report


def _claim(subject: Solution | Problem, alpha: Any, b: float | None) -> Solution:
    if isinstance(subject, Solution) and alpha is None and b is None:
        return subject
    if not isinstance(subject, Problem) or alpha is None or (b is None and subject.intercept):
        raise InputError("Call check_kkt(solution), or check_kkt(problem, alpha, b).")
    return Solution(subject, alpha, 0.0 if b is None else b)


def _judge(solution: Solution, tol: float, w_is_rebuilt: bool) -> KKTReport:
    problem, alpha = solution.problem, solution.alpha
    bounds, counted, hard = problem.bounds, problem.bounds > 0, problem.hard_margin
    margins, rounding, squared_norm = _margins(solution, w_is_rebuilt)
    allowance = np.minimum(rounding, LARGEST_ALLOWANCE)
    uncertainty = USUAL_SHARE * float((rounding / np.maximum(1, np.abs(margins))).max())

    def condition(
        name: str, statement: str, violation: Array, rounding: Array | float
    ) -> Condition:
        violation = np.nan_to_num(violation, nan=np.inf, posinf=np.inf)
        sharp = uncertainty <= max(tol, LARGEST_ALLOWANCE) or not np.any(rounding)
        holds = sharp and bool((violation <= tol + np.minimum(rounding, LARGEST_ALLOWANCE)).all())
        decided = holds or bool((violation > tol + rounding).any())
        worst, total = float(violation.max()), float(violation.sum())
        return Condition(name, statement, worst, total, holds, violation, decided)

    # A soft margin pays for a shortfall with slack, so only a hard one can be infeasible.
    shortfall = np.where(counted, np.maximum(1 - margins, 0), 0)
    excess = np.where(counted, np.maximum(margins - 1, 0), 0)
    primal_feasibility = condition(
        "primal feasibility",
        ("y f(x) >= 1" if hard else "y f(x) >= 1 - slack")
        + ("" if problem.intercept else ", b = 0"),
        shortfall * hard + (0.0 if problem.intercept else abs(solution.b)),
        rounding * hard,
    )

    # A multiplier counts as 1 once it rivals its C or the largest alpha, or can move a margin by 1.
    X, centre = centred(problem.X, problem.rows, problem.linear and problem.intercept)
    lengths = np.abs(problem.kernel.diagonal(X))
    reach = float(lengths[alpha != 0].max(initial=0.0))
    unit = np.minimum(np.where(counted, bounds, np.inf), 1 / np.maximum(lengths, reach))
    unit = np.minimum(unit, np.abs(alpha).max() or min(problem.C, 1.0))
    dual_feasibility = condition(
        "dual feasibility",
        "alpha >= 0" if hard else "0 <= alpha <= C",
        np.maximum(np.maximum(-alpha, alpha - bounds * (1 + ROUNDING)), 0) / unit,
        0.0,
    )

    # The multiplier of the margin is alpha, and that of slack >= 0 is C - alpha.
    complementary_slackness = condition(
        "complementary slackness",
        "alpha = 0 beyond the margin" + ("" if hard else ", alpha = C inside it"),
        np.clip(alpha / unit, 0, 1) * excess
        + (0 if hard else np.clip((bounds - alpha) / unit, 0, 1) * shortfall),
        rounding,
    )

    on_margin = (np.abs(margins - 1) <= tol + allowance) & counted
    stationarity = _stationarity(solution, X, centre, reach, margins, on_margin, tol)

    # Unless w is shown not to be sum(alpha y x), its length is the more accurate one for that sum.
    wrong_w = solution.w is not None and stationarity.decided and not stationarity.holds
    rebuilt = X.T @ solution.beta if wrong_w else None
    dual = float(alpha.sum() - (squared_norm if rebuilt is None else rebuilt @ rebuilt) / 2)
    primal = primal_bound(problem, alpha, margins, squared_norm)
    gap = abs(primal - dual) / (np.abs(alpha).sum() or np.float64(primal))
    strong_duality = condition(
        "duality gap", "primal = dual objective", np.array(gap / GAP_PER_VIOLATION), rounding.max()
    )
    gap = GAP_PER_VIOLATION * strong_duality.worst
    strong_duality = replace(strong_duality, worst=gap, total=gap, per_point=None)

    note = (
        f"Rounding alone could move a margin by {uncertainty / USUAL_SHARE:.0e} here, so the "
        "check is no sharper than that. Standardising the features, or a smaller C, would help."
    )
    conditions = (
        stationarity,
        primal_feasibility,
        dual_feasibility,
        complementary_slackness,
        strong_duality,
    )
    notes = (note,) * (uncertainty / USUAL_SHARE > NOTEWORTHY)
    return KKTReport(
        solution, *conditions, margins, allowance, primal, dual, tol, notes, uncertainty
    )


def _margins(solution: Solution, w_is_rebuilt: bool) -> tuple[Array, Array, float]:
    """Each y f(x), how far rounding could have moved it, and |w|^2."""
    problem, X, w = solution.problem, solution.problem.X, solution.w
    if w is None or w_is_rebuilt:
        scores, sizes = problem.kernel.combine(X, X, solution.beta)
    else:
        scores, sizes = X @ w, abs(X) @ np.abs(w)
    rounding = ROUNDING * (sizes + abs(solution.b) + 1) * (problem.bounds > 0)
    squared_norm = solution.beta @ scores if w is None else w @ w
    return problem.signs * (scores + solution.b), rounding, float(squared_norm)


def _stationarity(
    solution: Solution,
    X: Matrix,
    centre: Array,
    reach: float,
    margins: Array,
    on_margin: Array,
    tol: float,
) -> Condition:
    """Each sum must be right for its own size, and so right that its error could move no margin.

    X is the points less their `centre`, and `reach` is the largest k(x, x) of a support vector.
    """
    problem, beta, w = solution.problem, solution.beta, solution.w
    total = float(np.abs(beta).sum()) * problem.intercept
    imbalance = float(beta.sum()) * problem.intercept
    # Alphas at a huge C would dwarf any imbalance, so it is measured against the others.
    free = solution.alpha[solution.alpha < problem.bounds].sum()
    size = min(total, max(free, 1 / reach if reach else math.inf))
    relative = max(abs(imbalance) - ROUNDING * total, 0) / (size or 1.0)
    if w is None:  # In a kernel's feature space, w is sum(alpha y x) by definition.
        moved, rounding = reach * max(abs(imbalance) - USUAL_SHARE * ROUNDING * total, 0), 0.0
    else:
        magnitudes, scale = abs(X), (problem.bounds > 0) / np.maximum(1, np.abs(margins))
        rebuilt, noise = X.T @ beta, ROUNDING * (magnitudes.T @ np.abs(beta))
        length = max(np.abs(w).max(), np.abs(rebuilt).max(), np.finfo(float).tiny)
        relative = max(relative, float((np.abs(w - rebuilt) - noise).max() / length))

        def effect(error: Array) -> float:
            return float((magnitudes @ np.abs(error) * scale).max())

        moved = reach * abs(imbalance) + effect(w - rebuilt)
        rounding = reach * ROUNDING * total + effect(noise)
        if relative <= tol and moved + USUAL_SHARE * rounding > max(tol, NOTEWORTHY):
            ends = np.sort([-beta, problem.signs * problem.bounds - beta, 0 * beta], axis=0)
            low, _, high = np.where(on_margin, ends, 0)
            moved, middle = math.inf, centre if problem.intercept else None
            for left, imbalance in residuals(problem.X, beta, w, low, high, middle):
                moved = min(moved, reach * abs(imbalance) + effect(left))
                if moved <= tol:
                    break

    statement = "w = sum(alpha y x)" + (", sum(alpha y) = 0" if problem.intercept else "")
    holds = relative <= tol and moved <= tol + min(rounding, LARGEST_ALLOWANCE)
    decided = holds or relative > tol or moved > tol + rounding
    worst = max(relative, moved) if moved == moved else math.inf
    return Condition("stationarity", statement, worst, worst, holds, None, decided)
