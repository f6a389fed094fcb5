"""Fitting a model that is one SVM: a regression, or a detector of outliers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from svmscratch._numerics.size_of_f import NEVER_ZERO, ORDINARY, SCORE_PER_VIOLATION
from svmscratch._utils.arrays import Array, Matrix, is_sparse
from svmscratch.base_problem import Borrowed
from svmscratch.decision import DecisionFunction, support_rows
from svmscratch.fitting.batches import checked, finished, is_usable, solve_along_C, threads_for
from svmscratch.fitting.result import Fit, Remarks
from svmscratch.fitting.spec import Spec
from svmscratch.formulations import OneClassProblem
from svmscratch.formulations.batch import Batch, Segments
from svmscratch.solution import Solution, Status
from svmscratch.solvers.dual import Answer
from svmscratch.solvers.gram import LinearGram
from svmscratch.solvers.methods import TRIAL_ROWS, Options, batch_rows
from svmscratch.solvers.reduction import Reduction
from svmscratch.solvers.refinement import is_degenerate_one_class
from svmscratch.solvers.solve import solve_quietly

if TYPE_CHECKING:  # At run time this is imported only when needed, since it loads Numba.
    from svmscratch.solvers.fast.small import BatchAnswer

# Targets that are this many times their spread from 0 lose digits when the offset is added back to
# f. The dual is centred, so its solver cannot detect that loss.
FAR_TARGETS = 1e6
# Alphas that are this many times the differences alpha - alpha* leave those with few digits.
FAR_ALPHAS = 1e6


@dataclass(frozen=True, eq=False)
class _Claim:
    """Where the compiled solver left an SVM. This becomes a Solution only if one is needed."""

    beta: Array
    b: float
    w: Array | None  # if the kernel is linear and the data is dense
    iterations: int
    exact: bool
    solved: bool
    # Where terms cancel, meeting the dual's conditions does not show that f is right. They do so
    # in a one-class SVM that seems to have w = 0, and in a tube of no width that lost many digits.
    constant: bool
    cancels: bool

    def stands(self, unchecked: Callable[[], Solution]) -> bool:
        """Whether this answer may be used. If its terms cancel, it is checked first."""
        if not (self.solved and (self.constant or self.cancels)):
            return self.solved
        solution = checked(unchecked())
        return not solution.warning and (solution.constant or not self.constant)

    def solution(
        self, spec: Spec, X: Matrix, y: Any, weights: Array, tol: float | None
    ) -> Solution:
        problem = spec.problem(X, y, weights)
        alpha = problem.signs * self.beta + 0.0  # Adding 0 turns -0 into 0.
        return Solution(
            problem, alpha, self.b, self.w, exact=self.exact, tol=tol, iterations=self.iterations
        )

    def function(self, spec: Spec, X: Matrix) -> DecisionFunction:
        support = self.beta.nonzero()[0]
        vectors = support_rows(spec.kernel, X, support)
        coefficients = self.beta[support]
        w = self.w
        if self.constant and w is not None:  # Far from the origin, its rounding would outweigh b.
            w = np.zeros_like(w)
        return DecisionFunction(spec.kernel, X.shape[1], support, vectors, coefficients, self.b, w)


def fit_single(
    specs: Sequence[Spec], X: Matrix, y: Any, weights: Array, options: Options
) -> Iterator[Fit]:
    """A Fit for each of the specs, which differ only in C."""
    claims: Sequence[_Claim | None] = [None] * len(specs)
    points = np.array([np.count_nonzero(weights)])
    looks_easy = partial(_looks_easy, specs[0], X, y, weights)
    allowed_rows = batch_rows(specs[0].kernel, X, points, len(specs), options, looks_easy)[0]
    if allowed_rows:
        with np.errstate(all="ignore"):
            claims, options = _in_a_batch(specs, X, y, weights, options, int(allowed_rows))

    solution = None
    for spec, claim in zip(specs, claims, strict=True):
        if claim is None:
            problem = spec.problem(X, y, weights)
            options = options.in_unit(problem.unit)
            solution = solve_quietly(problem, options.starting_from(solution))
        else:
            unchecked = partial(claim.solution, spec, X, y, weights, options.tol)
            if claim.stands(unchecked):
                iterations = np.array([claim.iterations])
                yield Fit(claim.function(spec, X), iterations, [], partial(_checked, unchecked))
                continue
            solution = finished(unchecked(), options)
        yield Fit(
            model=DecisionFunction.of(solution),
            iterations=np.array([solution.iterations]),
            remarks=[Remarks.of(solution)],
            solutions=[solution].copy,
        )


def _looks_easy(spec: Spec, X: Matrix, y: Any, weights: Array, svm: int) -> bool:
    """Whether the settings leave room for few support vectors."""
    problem: Any = spec.problem(Borrowed(X), y, weights)
    if "nu" in spec.settings:
        expected = problem.nu * len(problem.rows)
    else:  # These targets are outside the tube of a constant f.
        expected = np.count_nonzero(np.abs(problem.y - problem.offset) > problem.epsilon)
    return bool(expected < TRIAL_ROWS / 4)


def _checked(unchecked: Callable[[], Solution]) -> list[Solution]:
    return [checked(unchecked())]


def _in_a_batch(
    specs: Sequence[Spec], X: Matrix, y: Any, weights: Array, options: Options, allowed_rows: int
) -> tuple[Sequence[_Claim | None], Options]:
    """The compiled solver's answer for each spec, if it has one, and the options that it met."""
    from svmscratch.solvers.fast.points import Points, Workspace, compact  # This loads Numba.

    kernel = specs[0].kernel
    rows = Borrowed(compact(kernel, X))
    keeps_w = not is_sparse(X)
    reductions = [Reduction(spec.problem(rows, y, weights), may_centre=keeps_w) for spec in specs]
    first = reductions[0]
    options = options.in_unit(first.problem.unit)
    if abs(first.offset) > FAR_TARGETS * first.problem.unit:
        return [None] * len(specs), options

    K = first.dual.K
    n = len(first.rows)
    offset = float(np.linalg.norm(K.centre)) if isinstance(K, LinearGram) else 0.0
    report = partial(options.progress, "Tuned SMO", 0, None)
    on_trial = allowed_rows < n
    claims: list[_Claim | None] = []
    with threads_for(kernel, K.X, options) as parallel_for:
        workspace = Workspace(np.empty(allowed_rows * n), parallel_for, on_trial)
        in_one_part = np.array([0, n])
        points = Points(
            kernel, K.X, np.arange(n), in_one_part, first.dual.n, workspace, 0.0, offset
        )
        answers = solve_along_C(map(_as_batch, reductions), points, options, report)
        for reduction, (batch, found) in zip(reductions, answers, strict=True):
            steps_left = options.max_iter and options.max_iter - int(found.steps[0])
            constant = found.solved[0] and _has_no_contour(reduction, found, options)
            if constant and not found.exact[0] and steps_left != 0:
                # Only the exact answer can tell w = 0 from a short w.
                exactly = replace(options, tol=None, max_iter=steps_left)
                resumed = replace(batch, start=found.beta)
                _, exact = next(solve_along_C([resumed], points, exactly, report))
                found = replace(exact, steps=found.steps + exact.steps)
                constant = found.solved[0] and _has_no_contour(reduction, found, exactly)
            claim = _claim(reduction, found, bool(constant), options)
            usable = is_usable(claim.beta, claim.b) and (claim.solved or not on_trial)
            claims.append(replace(claim, w=claim.w if keeps_w else None) if usable else None)
    return claims, options


def _answer(reduction: Reduction, found: "BatchAnswer") -> Answer:
    dual = reduction.dual
    multipliers = found.multipliers[0, : len(dual.sums)]
    steps = int(found.steps[0])
    return Answer(found.beta, multipliers, Status.UNCHECKED, steps, gradient=dual.p - found.scores)


def _claim(reduction: Reduction, found: "BatchAnswer", constant: bool, options: Options) -> _Claim:
    """The f of a batch's answer. If that is `constant`, it is a one-class SVM's with w = 0."""
    answer = _answer(reduction, found)
    if constant:
        # Then f is 0 but for rounding, which must not make outliers. So b is put above all of that.
        highest = np.abs(found.scores).max() + reduction.dual.rounding(found.beta)
        answer = replace(answer, multipliers=np.array([highest]))
    beta, b, w = reduction.function(reduction.settled(answer))
    # In a tube of no width, a row's alpha and alpha* can both be positive and cancel. That loses
    # digits, which only polishing brings back.
    cancels = bool(np.count_nonzero(found.beta) > np.count_nonzero(beta))
    solved = bool(found.solved[0]) and not (cancels and options.tol is None)
    # The digits that are left are enough for a tolerance, unless they are few or f hardly varies.
    few_digits = reduction.problem.unit * abs(found.beta).max() > FAR_ALPHAS * abs(beta).max()
    cancels = cancels and bool(few_digits or np.ptp(found.scores) < ORDINARY)
    exact = bool(found.exact[0])
    return _Claim(beta, b + 0.0, w, answer.iterations, exact, solved, constant, cancels)


def _has_no_contour(reduction: Reduction, found: "BatchAnswer", options: Options) -> bool:
    """Whether this is a one-class SVM with w = 0, as far as its tolerance can show."""
    if not isinstance(reduction.problem, OneClassProblem):
        return False
    largest_score = np.abs(found.scores).max()
    if found.exact[0]:
        return bool(largest_score <= SCORE_PER_VIOLATION * found.rounding[0])
    if largest_score > 2 * NEVER_ZERO:
        return False
    return is_degenerate_one_class(reduction.solution(_answer(reduction, found), tol=options.tol))


def _as_batch(reduction: Reduction) -> Batch:
    """The dual as a batch of one. Its segments are a regression's two sides, or else two halves."""
    dual = reduction.dual
    half = dual.n // 2
    is_regression = reduction.problem.sides == 2  # Each of its sides has all the points.
    first_points = np.array([0, 0 if is_regression else half])
    segments = Segments(first_points, np.array([half, dual.n - half]))
    start = reduction.start(None)
    return Batch(segments, dual.p, dual.lower, dual.upper, dual.groups, len(dual.sums), start)
