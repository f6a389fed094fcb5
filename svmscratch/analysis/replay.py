"""The replay of a recorded SMO run: alpha, b and f after any number of its steps.

A recorded step holds only the one or two alphas that it moved. This module applies the steps in
turn, and makes a whole Solution at each step that is wanted. The animations, the report's player
and the playground all get their frames here.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch.base_problem import BaseProblem
from svmscratch.errors import InputError, Option
from svmscratch.problem import Problem
from svmscratch.solution import Solution, Status, Step
from svmscratch.solvers.dual import Answer, Settings
from svmscratch.solvers.reduction import Reduction
from svmscratch.solvers.smo import smo


@dataclass(frozen=True)
class Frame:
    """The state of a run between two steps."""

    done: int  # the number of steps taken so far
    step: Step | None  # the last of them
    solution: Solution  # alpha at that moment, with the b that suits it best

    @property
    def moved(self) -> list[int]:
        """The rows that the last step chose: two, or one without an intercept, or none at first."""
        if self.step is None:
            return []
        chosen = (self.step.i, self.step.j)
        # In a regression the indices i and i + n are the two alphas of row i.
        return [index % self.solution.problem.n for index in chosen if index is not None]


@dataclass(frozen=True)
class Replay:
    """A run of SMO, as the alphas that it started from and the steps that it took.

    A step's i and j index `start`. A classifier has one alpha for each row. A regression has two,
    one for each side of the tube, and the second alpha of row i is at i + n.
    """

    reduction: Reduction
    start: Array
    steps: tuple[Step, ...]
    stopped_short: bool  # whether the run ended before it met its tolerance

    @classmethod
    def of(cls, solution: Solution) -> Self:
        """The run that `solve(problem, record=True)` recorded."""
        start = alpha_after(solution, 0)
        stopped_short = solution.raw.status is not Status.TOLERANCE
        return cls(Reduction(solution.problem), start, solution.steps, stopped_short)

    @classmethod
    def of_new_run(cls, problem: BaseProblem, settings: Settings) -> Self:
        """Run the textbook SMO on any kind of problem. `solve` records only a classifier's run."""
        reduction = Reduction(problem)
        beta = reduction.start(None)
        answer = smo(reduction.dual, beta, replace(settings, record=True))
        # The dual has no variables for rows of weight zero, so find each variable's index.
        start = np.zeros(problem.sides * problem.n)
        indices = reduction.variables(np.arange(len(start)).reshape(problem.sides, problem.n))
        start[indices] = np.abs(beta)
        steps = answer.steps
        if len(indices) < len(start):
            steps = tuple(_renumbered(step, indices) for step in steps)
        return cls(reduction, start, steps, answer.status is not Status.TOLERANCE)

    def frame(self, done: int) -> Frame:
        """The state after that many steps."""
        alphas = self.start.copy()
        _apply(alphas, self.steps[:done])
        return self._frame(alphas, done)

    def frames(self, most: int) -> Iterator[Frame]:
        """A frame for the start and for every step, or in a long run `most` frames."""
        alphas = self.start.copy()
        done = 0
        for stop in _steps_to_show(len(self.steps), most):
            _apply(alphas, self.steps[done:stop])
            done = stop
            yield self._frame(alphas, done)

    def _frame(self, alphas: Array, done: int) -> Frame:
        reduction = self.reduction
        problem = reduction.problem
        dual = reduction.dual
        # The dual's variables are beta = y alpha, and its gradient is p - K beta.
        beta = reduction.signs * reduction.variables(alphas.reshape(problem.sides, problem.n))
        K = dual.K  # With the linear kernel it is X X^T, which need not be formed.
        K_beta = K.X @ (K.X.T @ beta) if problem.linear else K.full() @ beta
        multipliers = dual.multipliers(beta, dual.p - K_beta)
        now = reduction.solution(Answer(beta, multipliers, Status.UNCHECKED, done), method="smo")
        no_row_dropped = dual.n == problem.n
        if isinstance(problem, Problem) and no_row_dropped:
            # A classifier's only multiplier is the intercept. Without one, the sum is 0.
            f = K_beta + multipliers.sum()
            # Solution would evaluate the kernel again in every frame, to find f and |w|^2. It
            # keeps them in two cached properties, and `functools.cached_property` computes
            # nothing if the instance's __dict__ has an entry of its name. So fill those in.
            cached = vars(now)
            cached["decision_values"] = f
            cached["squared_norm"] = beta @ K_beta
        last_step = self.steps[done - 1] if done else None
        return Frame(done, last_step, now)


def replay(solution: Solution, most: int = 200) -> Iterator[Frame]:
    """Up to `most` frames of a Solution's recorded run, from its start to its last step."""
    return Replay.of(solution).frames(most)


def alpha_after(solution: Solution, steps: int) -> Array:
    """SMO's alpha after that many steps.

    The start is not recorded, and a warm start is not 0. So this undoes every step to find the
    start, and then takes the first `steps` again.
    """
    alpha = solution.raw.alpha.copy()
    y = solution.problem.signs
    for step in reversed(recorded(solution)):
        alpha[step.i] = _before(step.alpha_i, y[step.i] * step.clipped)
        if step.j is not None and step.alpha_j is not None:
            alpha[step.j] = _before(step.alpha_j, -y[step.j] * step.clipped)
    _apply(alpha, solution.steps[:steps])
    return alpha


def recorded(solution: Solution) -> tuple[Step, ...]:
    """The Solution's steps. It is an error if it has none."""
    if not solution.steps:
        raise InputError(
            "This Solution has no recorded steps. Solve with ",
            Option("method", "smo"),
            ", ",
            Option("record", True),
            ".",
        )
    return solution.steps


def rows_ever_used(frames: Sequence[Frame], final: Solution) -> Array:
    """The rows whose alpha is not 0 in some frame, or in the final answer."""
    alphas = [final.alpha, *(frame.solution.alpha for frame in frames)]
    return np.flatnonzero(np.any(alphas, axis=0))


def _steps_to_show(total: int, most: int) -> list[int]:
    """Up to `most` different counts from 0 to `total`. The gaps between them grow geometrically."""
    if total < most:
        return list(range(total + 1))
    # Frame k shows step k + skipped[k], where `skipped` rises from 0 to all that are left out.
    skipped = np.geomspace(1, total - most + 2, most) - 1
    return np.minimum(np.arange(most) + np.round(skipped).astype(int), total).tolist()


def _before(alpha: float, move: float) -> float:
    """What an alpha was before `move` was added to it.

    A user's SMO may have rounded the move, but an alpha that was 0 must come out as exactly 0.
    """
    return 0.0 if math.isclose(alpha, move) else alpha - move


def _apply(alphas: Array, steps: tuple[Step, ...]) -> None:
    """Take those steps, changing `alphas` in place."""
    for step in steps:
        alphas[step.i] = step.alpha_i
        if step.j is not None:
            alphas[step.j] = step.alpha_j


def _renumbered(step: Step, indices: Array) -> Step:
    """That step, with each of the dual's variables k called `indices[k]`."""
    j = None if step.j is None else int(indices[step.j])
    return replace(step, i=int(indices[step.i]), j=j)
