"""Fitting a model that is one SVM: a regression, or a detector of outliers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from svmscratch._numerics.size_of_f import NEVER_ZERO
from svmscratch._utils.arrays import Array, Matrix, is_sparse
from svmscratch.base_problem import Borrowed
from svmscratch.decision import DecisionFunction, support_rows
from svmscratch.fitting.batches import checked, finished, is_usable, solve_along_C, threads_for
from svmscratch.fitting.result import Fit, Remarks
from svmscratch.fitting.spec import Spec
from svmscratch.formulations.batch import Batch, Segments
from svmscratch.solution import Solution, Status
from svmscratch.solvers.dual import Answer
from svmscratch.solvers.gram import LinearGram
from svmscratch.solvers.methods import Options, in_batch
from svmscratch.solvers.reduction import Reduction
from svmscratch.solvers.refinement import is_degenerate_one_class
from svmscratch.solvers.solve import solve_quietly

# Targets that are this many times their spread from 0 lose digits when the offset is added back to
# f. The dual is centred, so its solver cannot detect that loss.
FAR_TARGETS = 1e6


@dataclass(frozen=True, eq=False)
class _Claim:
    """Where the compiled solver left an SVM. This becomes a Solution only if one is needed."""

    beta: Array
    b: float
    w: Array | None  # if the kernel is linear and the data is dense
    iterations: int
    exact: bool
    solved: bool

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
        return DecisionFunction(
            spec.kernel, X.shape[1], support, vectors, coefficients, self.b, self.w
        )


def fit_single(
    specs: Sequence[Spec], X: Matrix, y: Any, weights: Array, options: Options
) -> Iterator[Fit]:
    """A Fit for each of the specs, which differ only in C."""
    claims: Sequence[_Claim | None] = [None] * len(specs)
    points = np.array([np.count_nonzero(weights)])
    if in_batch(specs[0].kernel, points, X.shape[0], len(specs), options)[0]:
        with np.errstate(all="ignore"):
            claims, options = _in_a_batch(specs, X, y, weights, options)

    solution = None
    for spec, claim in zip(specs, claims, strict=True):
        if claim is None:
            problem = spec.problem(X, y, weights)
            options = options.in_unit(problem.unit)
            solution = solve_quietly(problem, options.starting_from(solution))
        else:
            unchecked = partial(claim.solution, spec, X, y, weights, options.tol)
            if claim.solved:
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


def _checked(unchecked: "partial[Solution]") -> list[Solution]:
    return [checked(unchecked())]


def _in_a_batch(
    specs: Sequence[Spec], X: Matrix, y: Any, weights: Array, options: Options
) -> tuple[Sequence[_Claim | None], Options]:
    """The compiled solver's answer for each spec, if it has one, and the options that it met."""
    from svmscratch.solvers.fast.points import Points, compact  # This loads Numba.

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
    claims: list[_Claim | None] = []
    with threads_for(K.X, options) as parallel_for:
        one_class = np.array([0, n])
        memory = np.empty(n * n)
        points = Points(
            kernel, K.X, np.arange(n), one_class, first.dual.n, memory, parallel_for, offset
        )
        answers = solve_along_C(map(_as_batch, reductions), points, options, report)
        for reduction, (batch, found) in zip(reductions, answers, strict=True):
            answer = Answer(
                found.beta,
                found.multipliers[0, : batch.sums],
                Status.UNCHECKED,
                int(found.steps[0]),
                gradient=batch.p - found.scores,
            )
            answer = reduction.settled(answer)
            beta, b, w = reduction.function(answer)
            if not is_usable(beta, b):
                claims.append(None)
                continue
            solved = bool(found.solved[0]) and not _needs_polishing(reduction, answer, options)
            exact = bool(found.exact[0])
            claims.append(
                _Claim(beta, b + 0.0, w if keeps_w else None, answer.iterations, exact, solved)
            )
    return claims, options


def _needs_polishing(reduction: Reduction, answer: Answer, options: Options) -> bool:
    """Whether an answer that meets the dual's conditions may still not do for the problem."""
    if options.tol is None and (reduction.netted(answer.beta) != answer.beta).any():
        # In a tube of no width, a row's alpha and alpha* can both be positive and cancel. That
        # loses digits, which only polishing brings back.
        return True
    if reduction.stated.settle is None:
        return False
    # A one-class SVM has p = 0, so its gradient is minus its scores. If w = 0, they are all 0.
    if np.abs(reduction.gradient(answer)).max() > 2 * NEVER_ZERO:
        return False
    return is_degenerate_one_class(reduction.solution(answer, tol=options.tol))


def _as_batch(reduction: Reduction) -> Batch:
    """The dual as a batch of one. Its segments are a regression's two sides, or else two halves."""
    dual = reduction.dual
    half = dual.n // 2
    first_points = np.array([0, half % len(reduction.rows)])
    segments = Segments(first_points, np.array([half, dual.n - half]))
    start = reduction.start(None)
    return Batch(segments, dual.p, dual.lower, dual.upper, dual.groups, len(dual.sums), start)
