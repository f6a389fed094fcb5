"""The KKT conditions: the proof that an answer is the optimum.

Everything is recomputed from the Problem and the claimed (alpha, w, b). Nothing that a solver
worked out on the way is trusted, so a fault in a solver cannot hide here.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from svmscratch.arrays import EPS, Array, as_positive
from svmscratch.errors import InputError
from svmscratch.problem import Problem
from svmscratch.solution import Solution, primal_bound

# The violation accepted by default, on top of rounding. LIBSVM stops at 1e-3.
DEFAULT_TOL = 1e-8
# A float64 sum is trusted to this fraction of the total size of its terms.
ROUNDING = 64 * EPS
# An allowance for rounding is worth a remark above the first, and is never granted past the second.
LARGE_ALLOWANCE, LARGEST_ALLOWANCE = 1e-7, 1e-3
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
    holds: bool
    per_point: Array | None = None  # None for a condition on the whole sum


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
    allowance: Array  # how far rounding alone could move each margin
    primal_objective: float
    dual_objective: float
    tol: float
    notes: tuple[str, ...]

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
        failed = [condition for condition in self.conditions if not condition.holds]
        if not failed:
            return (
                f"Every KKT condition holds to {self.tol:g}; "
                f"the worst violation is {self.worst_violation:.1e}."
            )
        first = failed[0]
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

    `tol` is the violation to accept. It defaults to 1e-8, or to the `tol` the solver was given.
    """
    solution = _claim(subject, alpha, b)
    if tol is None:
        tol = DEFAULT_TOL if solution.exact else max(DEFAULT_TOL, solution.tol or 0.0)
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        return _judge(solution, as_positive(tol, "tol"), w_is_rebuilt=subject is not solution)


def _claim(subject: Solution | Problem, alpha: Any, b: float | None) -> Solution:
    if isinstance(subject, Solution) and alpha is None and b is None:
        return subject
    if not isinstance(subject, Problem) or alpha is None or (b is None and subject.intercept):
        raise InputError("Call check_kkt(solution), or check_kkt(problem, alpha, b).")
    return Solution(subject, alpha, 0.0 if b is None else b)


def _judge(solution: Solution, tol: float, w_is_rebuilt: bool) -> KKTReport:
    problem, alpha, beta, w = solution.problem, solution.alpha, solution.beta, solution.w
    X, bounds, counted = problem.X, problem.bounds, problem.bounds > 0
    total = float(np.abs(alpha).sum()) or 1.0
    largest = float(np.abs(alpha).max()) or 1.0

    if w is None:  # in a kernel's feature space, w is sum(alpha y x) by definition
        scores, sizes = problem.kernel.combine(X, X, beta)
        squared_norm = dual_norm = float(beta @ scores)
        off, unexplained, norm_rounding = 0.0, 0.0, 0.0
    else:
        magnitudes = abs(X)
        rebuilt, term_sizes = X.T @ beta, magnitudes.T @ np.abs(alpha)
        scores, sizes = X @ w, magnitudes @ (term_sizes if w_is_rebuilt else np.abs(w))
        squared_norm, dual_norm = float(w @ w), float(rebuilt @ rebuilt)
        length = max(np.abs(w).max(), np.abs(rebuilt).max(), np.finfo(float).tiny)
        difference, rounding = np.abs(w - rebuilt), ROUNDING * term_sizes
        off = float(difference.max() / max(length, rounding.max()))
        unexplained = float((difference - rounding).max() / length)
        norm_rounding = float(rounding @ (np.abs(w) + rounding))
    margins = problem.signs * (scores + solution.b)
    uncapped = ROUNDING * (sizes + abs(solution.b) + 1) * counted
    allowance = np.minimum(uncapped, LARGEST_ALLOWANCE)

    def per_point(name: str, statement: str, violation: Array, limit: Array | float) -> Condition:
        violation = np.nan_to_num(violation, nan=np.inf, posinf=np.inf)
        holds = bool((violation <= limit).all())
        worst, summed = float(violation.max()), float(violation.sum())
        return Condition(name, statement, worst, summed, holds, violation)

    imbalance = abs(float(beta.sum())) / total if problem.intercept else 0.0
    stationarity = Condition(
        "stationarity",
        "w = sum(alpha y x)" + (", sum(alpha y) = 0" if problem.intercept else ""),
        worst=max(off, imbalance),
        total=off + imbalance,
        holds=unexplained <= tol and imbalance <= tol + ROUNDING,
    )

    # A soft margin pays for a shortfall with slack, so only a hard one can be infeasible.
    shortfall = np.where(counted, np.maximum(1 - margins, 0), 0)
    excess = np.where(counted, np.maximum(margins - 1, 0), 0)
    stray_b = 0.0 if problem.intercept else abs(solution.b)
    primal_feasibility = per_point(
        "primal feasibility",
        ("y f(x) >= 1" if problem.hard_margin else "y f(x) >= 1 - slack")
        + ("" if problem.intercept else ", b = 0"),
        shortfall * problem.hard_margin + stray_b,
        tol + allowance,
    )

    dual_feasibility = per_point(
        "dual feasibility",
        "alpha >= 0" if problem.hard_margin else "0 <= alpha <= C",
        np.maximum(np.maximum(-alpha, alpha - bounds), 0) / largest,
        tol,
    )

    # A multiplier counts as 1 once it rivals the largest alpha or could move a margin by 1.
    per_alpha = np.maximum(1 / largest, np.abs(problem.kernel.diagonal(X)))
    slackness = np.clip(alpha * per_alpha, 0, 1) * excess
    if not problem.hard_margin:
        slackness += np.clip((bounds - alpha) * per_alpha, 0, 1) * shortfall
    complementary_slackness = per_point(
        "complementary slackness",
        "alpha = 0 beyond the margin" + ("" if problem.hard_margin else ", alpha = C inside it"),
        slackness,
        tol + allowance,
    )

    primal = primal_bound(problem, alpha, margins, squared_norm)
    dual = float(alpha.sum() - dual_norm / 2)
    gap = abs(primal - dual) / total
    gap_limit = GAP_PER_VIOLATION * (tol + allowance.max()) + norm_rounding / total
    strong_duality = Condition(
        "duality gap", "primal = dual objective", gap, gap, holds=bool(gap <= gap_limit)
    )

    return KKTReport(
        solution,
        stationarity,
        primal_feasibility,
        dual_feasibility,
        complementary_slackness,
        strong_duality,
        margins,
        allowance,
        primal,
        dual,
        tol,
        _rounding_notes(
            float((uncapped / np.maximum(1, np.abs(margins))).max()),
            off if stationarity.holds else 0.0,
        ),
    )


def _rounding_notes(allowance: float, w_difference: float) -> tuple[str, ...]:
    notes = []
    if allowance > LARGE_ALLOWANCE:
        notes.append(
            f"Rounding alone could move a margin by {allowance:.0e} here, so the check is no "
            "sharper than that. Centring and scaling the features, or a smaller C, would help."
        )
    if w_difference > LARGE_ALLOWANCE:
        notes.append(
            "w cannot be rebuilt from alpha in float64 here, because the terms of "
            "sum(alpha y x) cancel. Stationarity is checked to the rounding of that sum."
        )
    return tuple(notes)
