"""The states that a recorded SMO run went through."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from svmscratch.arrays import Array
from svmscratch.errors import InputError
from svmscratch.solution import Solution, Step
from svmscratch.solvers.dual import Dual, Estimate


@dataclass(frozen=True)
class Frame:
    done: int  # steps taken so far
    step: Step | None  # the last of them
    solution: Solution  # alpha at that moment, with the b that suits it best


def replay(solution: Solution, most: int = 200) -> Iterator[Frame]:
    """A frame for the start and for every step; in a long run, `most` frames, denser early on."""
    dual, total = Dual(solution.problem), len(recorded(solution))
    wanted = np.arange(total + 1)
    if total >= most:
        spread = np.geomspace(1, total - most + 2, most) - 1
        wanted = np.minimum(np.round(spread).astype(int) + np.arange(most), total)
    if not dual.problem.linear:
        dual.gram()
    alpha, done = np.zeros(solution.problem.n), 0
    for stop in wanted.tolist():
        _apply(alpha, solution.steps[done:stop])
        done, beta = stop, dual.y * alpha[dual.rows]
        scores = dual.X @ (dual.X.T @ beta) if dual.problem.linear else dual.gram() @ beta
        moment = Estimate(beta, dual.best_b(beta, dual.y - scores), iterations=done)
        step = solution.steps[done - 1] if done else None
        now = dual.solution(moment, method="smo")
        if dual.n == dual.problem.n:  # fill its cached properties, or each frame would redo K
            vars(now).update(margins=dual.y * (scores + moment.b), squared_norm=beta @ scores)
        yield Frame(done, step, now)


def alpha_after(solution: Solution, steps: int) -> Array:
    alpha = np.zeros(solution.problem.n)
    _apply(alpha, recorded(solution)[:steps])
    return alpha


def recorded(solution: Solution) -> tuple[Step, ...]:
    if not solution.steps:
        raise InputError(
            'This Solution has no recorded steps. Solve with method="smo", record=True.'
        )
    return solution.steps


def _apply(alpha: Array, steps: tuple[Step, ...]) -> None:
    for step in steps:
        alpha[step.i] = step.alpha_i
        if step.j is not None:
            alpha[step.j] = step.alpha_j
