"""`check_kkt`: whether a claimed answer is the optimum, by the KKT conditions.

For the classifier, with f(x) = w.x + b, the optimum is the answer that has

    stationarity              w = sum(alpha y x), and sum(alpha y) = 0 if there is an intercept
    primal feasibility        y f(x) >= 1 - slack, where a hard margin allows no slack
    dual feasibility          0 <= alpha <= C
    complementary slackness   alpha = 0 where y f(x) > 1, and alpha = C where y f(x) < 1

The primal and dual objectives are then equal, which is checked too. The other kinds of SVM state
their constraints in the same form (see `forms.py`), so this one check serves them all.

Everything is recomputed from the Problem and the claimed (alpha, w, b). Nothing that a solver
worked out on the way is trusted, so a fault in a solver cannot hide here.

The check is in float64, so each condition has three outcomes: it holds to the tolerance, it fails,
or rounding is too large to tell. `_numerics/margins.py` bounds that rounding, and `kkt_report.py`
has the report that is returned.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from svmscratch._numerics.class_stationarity import ClassResidual
from svmscratch._numerics.margins import LARGEST_ALLOWANCE, Margins
from svmscratch._numerics.stationarity import WeightResidual, fitted_w
from svmscratch._utils.advice import BareOption
from svmscratch._utils.arrays import ROUNDING, USUAL_SHARE, Array, as_positive, centred
from svmscratch.base_problem import BaseProblem
from svmscratch.errors import InputError
from svmscratch.formulations import MulticlassProblem
from svmscratch.kkt_report import NOTEWORTHY, Condition, KKTReport, rounding_notes
from svmscratch.solution import Solution

# This violation is accepted by default, on top of rounding. LIBSVM stops at 1e-3.
DEFAULT_TOL = 1e-8
# w is refitted only if the free points are already this near the margin. A larger error is not
# put down to rounding in alpha.
LARGEST_REFIT = 1e-3
# Margins that are off by tol move the primal and dual objectives apart by at most this many
# times tol * sum(alpha).
GAP_PER_VIOLATION = 4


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
        The multipliers, given with a Problem. A MulticlassProblem's have a column for each class.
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
    solution = _as_solution(subject, alpha, b)
    if tol is None:
        tol = DEFAULT_TOL if solution.exact else max(DEFAULT_TOL, solution.tol or 0.0)
    tol = as_positive(tol, BareOption("tol"))
    # If only alpha was given, w has been rebuilt from it, and carries the rounding of that sum.
    w_is_rebuilt = subject is not solution and solution.w is not None
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        if isinstance(solution.problem, MulticlassProblem):
            return _MulticlassChecker(solution, tol, w_is_rebuilt).report()
        report = _Checker(solution, tol, w_is_rebuilt).report()
        if w_is_rebuilt and not report.decided:
            return _with_w_refitted(report)
    return report


def _as_solution(subject: Solution | BaseProblem, alpha: Any, b: float | None) -> Solution:
    """The claim to check, from either way of calling `check_kkt`."""
    if isinstance(subject, Solution) and alpha is None and b is None:
        return subject
    if not isinstance(subject, BaseProblem) or alpha is None or (b is None and subject.intercept):
        raise InputError("Call check_kkt(solution), or check_kkt(problem, alpha, b).")
    return Solution(subject, alpha, 0.0 if b is None else b)


def _with_w_refitted(report: KKTReport) -> KKTReport:
    """Check again with the w that puts the free points on the margin, and keep that if it passes.

    Rounding in alpha can leave sum(alpha y x) too uncertain for the first check to decide.
    """
    solution = report.solution
    free = report.kinds == "free"
    if not free.any() or not np.abs(report.margins[free] - 1).max() <= LARGEST_REFIT:
        return report
    w = fitted_w(solution.problem, report.primal, solution.b)
    again = _Checker(replace(solution, w=w), report.tol, w_is_rebuilt=False).report()
    return again if again.satisfied else report


class _Checker:
    """One claimed answer, with a method for each condition.

    Here f, alpha and C are divided by the problem's unit, which is 1 for a classifier. Arrays have
    a column for each point, and a row for each of its constraints.
    """

    def __init__(self, solution: Solution, tol: float, w_is_rebuilt: bool) -> None:
        problem = solution.problem
        self.solution = solution
        self.problem = problem
        self.tol = tol
        self.margins = Margins(problem, solution.alpha, solution.b, solution.w, w_is_rebuilt)
        self.primal = self.margins.primal
        self.alpha = self.primal.alpha / self.primal.unit
        self.C = self.primal.bounds / self.primal.unit

        # If sum(alpha y) = 0, moving the origin leaves w as it is. Sums about the centre of the
        # points lose fewer digits.
        may_centre = problem.linear and problem.intercept and not self.primal.balance
        self.points, self.centre = centred(problem.X, problem.rows, may_centre)
        diagonal = np.abs(problem.kernel.diagonal(self.points))
        # This is the largest k(x, x) of a support vector: how far a unit of alpha can move f.
        self.largest_diagonal = diagonal[self.alpha.any(axis=0)].max(initial=0.0)

        # An error in an alpha is measured against the smallest of three sizes: its C, the largest
        # alpha, and the alpha that would move a margin by 1.
        own_C = np.where(problem.bounds > 0, self.C, np.inf)
        largest_alpha = np.abs(self.alpha).max() or np.inf  # If all are 0, this size is not used.
        moves_a_margin = 1 / np.maximum(diagonal, self.largest_diagonal)
        self.alpha_scale = np.minimum(np.minimum(own_C, largest_alpha), moves_a_margin)

    def report(self) -> KKTReport:
        """Check every condition, and gather the results."""
        stationarity = self.stationarity()
        dual_objective = self._dual_objective(stationarity)
        report = KKTReport(
            solution=self.solution,
            stationarity=stationarity,
            primal_feasibility=self.primal_feasibility(),
            dual_feasibility=self.dual_feasibility(),
            complementary_slackness=self.complementary_slackness(),
            strong_duality=self.strong_duality(dual_objective),
            margins=self.margins.values,
            allowance=self.margins.allowance,
            primal_objective=self.primal.objective(self.margins.squared_norm),
            dual_objective=dual_objective,
            tol=self.tol,
            notes=(),
            uncertainty=USUAL_SHARE * self.margins.worst_rounding,
            primal=self.primal,
            size=self.margins.size_of_f,
        )
        return replace(report, notes=rounding_notes(report, self.margins.worst_rounding))

    def stationarity(self) -> Condition:
        """sum(alpha y) = 0 and w = sum(alpha y x).

        Each error is measured in two ways. `relative` compares it with the size of its sum, and
        `effect` is how far it could move a margin. Both must be within the tolerance.
        """
        imbalance, relative_imbalance = self._imbalance()
        relative = max(relative_imbalance, self.primal.stationarity_error)
        effect = imbalance * self.largest_diagonal
        rounding = 0.0

        w = self.solution.w
        if w is not None:  # In a kernel's feature space, w is sum(alpha y x) by definition.
            residual = self._residual(w)
            relative = max(relative, residual.relative)
            effect = residual.effect
            rounding = residual.rounding
            # If the float64 sums leave the effect too large or too uncertain, use exact sums.
            in_doubt = effect + USUAL_SHARE * rounding > max(self.tol, NOTEWORTHY)
            if relative <= self.tol and in_doubt:
                on_margin = self.margins.within(self.tol)
                effect = residual.exact_effect(on_margin, enough=self.tol)

        statement = self.primal.statements.stationarity
        violations = [relative, effect]
        roundings = np.array([0, rounding])  # `relative` has had its rounding taken off already.
        found = self._verdict("stationarity", statement, violations, roundings)
        return replace(found, per_point=None)

    def primal_feasibility(self) -> Condition:
        """y f(x) >= 1 for a hard margin, and b = 0 if there is no intercept.

        A soft margin pays for any shortfall with slack, so its margins are always feasible.
        """
        error = self.margins.shortfall
        rounding = self.margins.rounding
        if not self.problem.hard_margin:
            error = np.zeros_like(error)
            rounding = np.zeros_like(rounding)
        if not self.problem.intercept:
            error = error + abs(self.solution.b) / self.primal.unit
        violation = self.margins.relative_to_f(error)
        statement = self.primal.statements.primal_feasibility
        return self._verdict("primal feasibility", statement, violation, rounding)

    def dual_feasibility(self) -> Condition:
        """0 <= alpha <= C."""
        above = self.alpha - self.C * (1 + ROUNDING)
        violation = np.maximum(np.maximum(self._below_zero(), above), 0) / self.alpha_scale
        statement = self.primal.statements.dual_feasibility
        return self._verdict("dual feasibility", statement, violation, 0.0)

    def complementary_slackness(self) -> Condition:
        """alpha * (y f(x) - 1) = 0 beyond the margin, and (C - alpha) * slack = 0 inside it.

        alpha is the multiplier of the margin's constraint, and C - alpha is that of slack >= 0.
        Each is taken as a share of `alpha_scale`, and counts as no more than 1.
        """
        margins = self.margins
        violation = self._alpha_with_room_to_spare()
        if not self.problem.hard_margin:
            slack_multiplier = np.clip((self.C - self.alpha) / self.alpha_scale, 0, 1)
            violation += slack_multiplier * margins.relative_to_f(margins.shortfall)
        statement = self.primal.statements.complementary_slackness
        return self._verdict("complementary slackness", statement, violation, margins.rounding)

    def strong_duality(self, dual_objective: float) -> Condition:
        """The primal and dual objectives are equal."""
        # A shortfall that the other conditions accept is not held against the answer again.
        excused = self.tol + self.margins.allowance
        primal_objective = self.primal.objective(self.margins.squared_norm, excused)
        gap = abs(primal_objective - dual_objective)
        if gap != 0:  # Make it relative to sum(alpha), or to the objective if every alpha is 0.
            gap /= np.abs(self.primal.size or primal_objective)

        # The verdict is on the violation that would explain this gap, and the report has the gap.
        violation = gap / GAP_PER_VIOLATION
        rounding = self.margins.rounding.max()
        found = self._verdict("duality gap", "primal = dual objective", violation, rounding)
        gap = GAP_PER_VIOLATION * found.worst
        return replace(found, worst=gap, total=gap, per_point=None)

    def _residual(self, w: Array) -> WeightResidual | ClassResidual:
        """How far w is from the sum that alpha gives."""
        return WeightResidual(
            self.problem, self.primal, w, self.points, self.centre, self.largest_diagonal
        )

    def _below_zero(self) -> Array:
        """How far each alpha is below 0."""
        return -self.alpha

    def _alpha_with_room_to_spare(self) -> Array:
        """Each alpha, times the room that its constraint has to spare."""
        multiplier = np.clip(self.alpha / self.alpha_scale, 0, 1)
        return multiplier * self.margins.relative_to_f(self.margins.excess)

    def _imbalance(self) -> tuple[float, float]:
        """The error in sum(alpha y) beyond its rounding, and that error relative to the alphas."""
        if not self.problem.intercept:
            return 0.0, 0.0
        alpha = self.alpha
        error = abs(self.solution.beta.sum() - self.primal.balance) / self.primal.unit
        error = max(error - USUAL_SHARE * ROUNDING * np.abs(alpha).sum(), 0)
        if error == 0:
            return 0.0, 0.0
        # An error as large as a single alpha can already change b, so compare it with the largest
        # alpha and not with their sum. But beside alphas at a huge C any error would look small.
        # So compare it too with the alphas below C, or with the alpha that moves a margin by 1.
        below_C = max(alpha[alpha < self.C].sum(), 1 / self.largest_diagonal)
        return error, error / min(np.abs(alpha).max(), below_C)

    def _dual_objective(self, stationarity: Condition) -> float:
        """The dual objective of alpha. It uses the claimed w, unless that is not alpha's w."""
        solution = self.solution
        squared_norm = self.margins.squared_norm
        if solution.w is not None and stationarity.decided and not stationarity.holds:
            squared_norm = np.square(self.problem.X.T @ solution.beta).sum()
        return self.problem.dual_objective(solution.alpha, squared_norm)

    def _verdict(self, name: str, statement: str, violation: Any, rounding: Any) -> Condition:
        """A condition's outcome, from its violations and the bounds on their rounding.

        It holds if each violation is within tol plus a capped allowance for rounding. It fails if
        one is beyond tol plus all the rounding. Otherwise it is undecided.
        """
        violation = np.nan_to_num(violation, nan=np.inf, posinf=np.inf)
        violation = np.atleast_2d(violation).max(axis=0)  # the worse of a point's constraints
        within = violation <= self.tol + np.minimum(rounding, LARGEST_ALLOWANCE)

        # If the margins have much rounding, a small violation may be an accident. That does not
        # matter to a condition that makes no use of them, whose `rounding` is 0.
        likely_rounding = USUAL_SHARE * self.margins.worst_rounding
        reliable = likely_rounding <= max(self.tol, LARGEST_ALLOWANCE) or not np.any(rounding)
        holds = reliable and bool(within.all())
        fails = bool((violation > self.tol + rounding).any())
        return Condition(
            name,
            statement,
            worst=float(violation.max()),
            total=float(violation.sum()),
            holds=holds,
            per_point=violation,
            decided=holds or fails,
        )


class _MulticlassChecker(_Checker):
    """The same for Crammer and Singer's SVM, in which a point has an alpha for each wrong class.

    Its margin is its lead over its nearest rival, and `self.alpha` is the sum of its alphas.
    Those must meet the usual conditions. Besides, only a nearest rival may have alpha > 0.
    """

    problem: MulticlassProblem

    def _residual(self, w: Array) -> ClassResidual:
        problem = self.problem
        return ClassResidual(problem, problem.labels, self.primal, self.solution.alpha, w)

    def _below_zero(self) -> Array:
        return -self.solution.alpha.min(axis=1)

    def _alpha_with_room_to_spare(self) -> Array:
        # The point's slack serves its nearest rival. Any other has room by as much as it is behind.
        scores = self.margins.scores
        behind = np.maximum(self.problem.best_rival(scores) - scores.T, 0)
        room = np.where(self.problem.bounds > 0, behind, 0) + self.margins.excess
        multipliers = np.clip(self.solution.alpha.T / self.alpha_scale, 0, 1)
        return (multipliers * self.margins.relative_to_f(room)).max(axis=0, keepdims=True)
