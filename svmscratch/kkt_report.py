"""The report that `check_kkt` returns: a verdict on each KKT condition, and what follows from it.

It says which points are on the margin, sums up the outcome in a sentence, and names the likely
cause if a solver fell short. The conditions themselves are checked in `kkt.py`.
"""

from dataclasses import dataclass, field

import numpy as np

from svmscratch._utils.advice import HOW_TO_STANDARDISE, BareOption, standardising_may_help
from svmscratch._utils.arrays import Array
from svmscratch._utils.frames import DataFrame, frame
from svmscratch.errors import Message
from svmscratch.forms import Primal
from svmscratch.solution import Solution

# Rounding in a margin gets a note in the report if it may be more than this.
NOTEWORTHY = 1e-7
# If rounding is more than this share of the size of f, it can hide which alphas are right.
COARSE = 1e-3
# A point counts as on the margin if it is within this many times the answer's accuracy of it.
ON_MARGIN_FACTOR = 4
# If a solver falls short where the size of f is below this, that is taken to be the cause.
TINY_F = 1e-5
TINY_F_CAUSE = Message(
    "an f that hardly varies, from a tiny ",
    BareOption("C"),
    ", ",
    BareOption("nu"),
    " or ",
    BareOption("gamma"),
    ", or from features that are tiny or far from 0: raise those, or rescale the features",
)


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
        """The four KKT conditions and the duality gap. Each is an attribute too."""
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
        any_fails = any(c.decided and not c.holds for c in self.conditions)
        return self.satisfied or any_fails

    @property
    def coarse(self) -> bool:
        """Whether f varies so little, beside its rounding, that wrong alphas could pass the check.

        f itself is still right. If no point is on the margin, every alpha must be at a bound, and
        so none is in doubt.
        """
        near_rounding = 0 < COARSE * self.size < self.allowance.max()
        return near_rounding and bool(self.on_margin.any())

    @property
    def likely_cause(self) -> str:
        """Why a solver would fall short on this problem, and the way out."""
        if 0 < self.size < TINY_F:
            return TINY_F_CAUSE
        problem = self.solution.problem
        if not standardising_may_help(problem.X):
            return problem.hard_setting
        return Message(
            "features on very different scales or far from 0: standardise them ",
            HOW_TO_STANDARDISE,
            ". Otherwise it is ",
            problem.hard_setting,
        )

    @property
    def duality_gap(self) -> float:
        """The primal objective less the dual objective."""
        return self.primal_objective - self.dual_objective

    @property
    def worst_violation(self) -> float:
        """The largest violation of the four KKT conditions. The duality gap follows from them."""
        return max(condition.worst for condition in self.conditions[:4])

    @property
    def holds_to(self) -> float:
        """The accuracy that the summary quotes for an answer that passes.

        It is `tol`. But the allowance for rounding can let a larger violation pass, and then it is
        the power of ten above that violation.
        """
        worst = self.worst_violation
        if worst <= self.tol:
            return self.tol
        return 10.0 ** float(np.ceil(np.log10(worst)))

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
        """`on_margin` for each constraint, with a row for each side of a tube."""
        distance = np.abs(self.primal.margins - 1)
        # The free support vectors should be exactly on the margin, so their distance from it shows
        # the answer's accuracy. A constant f may have none, and then the tolerance is used.
        accuracy = self.tol * self.size
        if not self.solution.constant:
            accuracy = min(distance[self.primal.free].max(initial=0.0), accuracy)
        counted = self.primal.bounds > 0
        return (distance <= self.allowance + ON_MARGIN_FACTOR * accuracy) & counted

    @property
    def kinds(self) -> Array:
        """Each row's kind: "free", "bound", "touching", "outside" or "dropped".

        Free is 0 < alpha < C and bound is alpha = C. Touching is on the margin with alpha = 0.
        Outside is clear of the margin with alpha = 0, and so within a tube or a contour.
        Dropped is a row whose weight is zero.
        """
        alpha = self.primal.alpha.max(axis=0)
        bounds = self.primal.bounds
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
        # Name the first condition that fails, or if none does, the first that is undecided.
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
        """A row for each point, with its alpha, its margin, its kind and its worst violation.

        If a point has an alpha for each class, this has their sum.
        """
        alpha = self.solution.alpha
        return frame(
            {
                "alpha": alpha if alpha.ndim == 1 else alpha.sum(axis=1),
                "margin": self.margins,
                "kind": self.kinds,
                "violation": self.violations,
            }
        )

    def __repr__(self) -> str:
        return f"KKTReport({self.summary})"


def rounding_notes(report: KKTReport, worst_rounding: float) -> tuple[str, ...]:
    """Remarks on how far rounding limits that report, given its bound in the worst margin."""
    notes = []
    if worst_rounding > NOTEWORTHY:
        remedy = Message("A smaller ", BareOption("C"))
        if standardising_may_help(report.solution.problem.X):
            remedy = Message(remedy, ", or standardising the features ", HOW_TO_STANDARDISE, ",")
        large_rounding = Message(
            f"Rounding alone could move a margin by {worst_rounding:.0e} here, so the check is no "
            "more precise than that. ",
            remedy,
            " would help.",
        )
        notes.append(large_rounding)
    if report.coarse:
        tiny_f = Message(
            f"From row to row f varies by only {report.size * report.primal.unit:.0e}, which is "
            "near its rounding, so other alphas could pass the check too. The likely cause is ",
            TINY_F_CAUSE,
            ".",
        )
        notes.append(tiny_f)
    return tuple(notes)
