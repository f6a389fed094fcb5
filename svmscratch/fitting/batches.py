"""What both kinds of model need to use the compiled solver of small duals.

On a hundred rows, `solve` spends longer on polishing and the KKT check than that solver needs for
the whole job. So it goes on until only rounding error is left, and its answer becomes a Solution,
and is checked, only when someone asks for that.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from svmscratch._utils.arrays import Array, Matrix, is_sparse
from svmscratch._utils.threads import ParallelFor, thread_pool
from svmscratch.formulations.batch import Batch
from svmscratch.kernels import Kernel, Precomputed
from svmscratch.kkt import check_kkt
from svmscratch.solution import Solution, Status
from svmscratch.solvers.methods import TINY, Options, batch_limits, taking_over
from svmscratch.solvers.outcome import judged
from svmscratch.solvers.reduction import Reduction
from svmscratch.solvers.solve import solve_quietly

if TYPE_CHECKING:  # At run time these are imported only when needed, since they load Numba.
    from svmscratch.solvers.fast.points import Points
    from svmscratch.solvers.fast.small import BatchAnswer, Stopping

# With a kernel matrix of fewer multiply-adds than this, neither BLAS nor we would use threads.
FEW_MULTIPLY_ADDS = 1e6


def threads_for(kernel: Kernel, X: Matrix, options: Options) -> AbstractContextManager[ParallelFor]:
    """The parallel for loop that a fit to those rows may use."""
    n, d = X.shape
    uses_blas = not (is_sparse(X) or isinstance(kernel, Precomputed))
    multiply_adds = n * n * (d if uses_blas else 1)
    return thread_pool(serial=options.searching or multiply_adds < FEW_MULTIPLY_ADDS)


def stopping(
    batch: Batch, kernel: Kernel, options: Options, report: Callable[[], None]
) -> Stopping:
    """When those duals are done. Except in a search, a tiny one is solved exactly."""
    from svmscratch.solvers.fast.small import Stopping

    variables = batch.segments.dual_lengths
    most_exact = TINY if options.tol else np.inf
    if options.searching:
        most_exact = 0
    return Stopping(
        tol=options.tol or 0.0,
        exactly=variables <= most_exact,
        max_steps=batch_limits(kernel, variables, options),
        report=report,
        follows_f=not options.searching,
    )


def solve_along_C(
    batches: Iterable[Batch], points: Points, options: Options, report: Callable[[], None]
) -> Iterator[tuple[Batch, BatchAnswer]]:
    """Solve the same duals for one C after another, each from the last one's answer."""
    from svmscratch.solvers.fast.small import solve_batch, warm_start

    before = answer = None
    for batch in batches:
        rule = stopping(batch, points.rows.kernel, options, report)
        if before is None or answer is None:
            answer = solve_batch(batch, points, rule)
        else:
            # A dual that fell short would do worse at a larger C, so it is left where it is.
            rule = replace(rule, max_steps=np.where(answer.solved, rule.max_steps, 0))
            started, earlier = warm_start(batch, before, answer)
            answer = solve_batch(started, points, rule, earlier)
        before = batch
        yield batch, answer


def checked(claim: Solution) -> Solution:
    """A batch's answer with the status that the KKT check gives it.

    Large terms can keep an answer that is said to be exact from passing as exact. It is then
    judged by its `tol`, if it has one.
    """
    with np.errstate(all="ignore"):
        indefinite = Reduction(claim.problem).dual.indefinite
    claim = replace(claim, method="fast-smo", indefinite=indefinite)
    if claim.exact:
        report = check_kkt(replace(claim, tol=None))
        if report.satisfied or claim.tol is None:
            return judged(report)
    return judged(check_kkt(replace(claim, exact=False)))


def finished(partial: Solution, options: Options) -> Solution:
    """The Solution of an SVM that its batch left unsolved, going on from there."""
    if options.max_iter is not None and partial.iterations >= options.max_iter:
        return checked(replace(partial, exact=False, status=Status.ITERATION_LIMIT))
    solution = solve_quietly(partial.problem, taking_over(partial, options))
    return replace(solution, iterations=partial.iterations + solution.iterations)


def is_usable(beta: Array, b: float) -> bool:
    """Whether an answer is finite, so that a Solution can be made of it."""
    return bool(np.isfinite(beta).all() and np.isfinite(b))
