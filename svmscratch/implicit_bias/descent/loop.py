"""The loop that takes the steps of descent: w <- w + step_size * direction.

`DescentLoop._optimiser_steps` is the whole idea, for any optimiser and any loss. The rest makes
plain gradient descent fast: `take_steps` writes it out, and a long run uses a compiled copy.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmscratch._utils.arrays import Array, Matrix, dense
from svmscratch._utils.progress import Progress
from svmscratch.errors import InputError, Option
from svmscratch.implicit_bias.descent.losses import Exponential, Logistic, Loss, shares_of
from svmscratch.implicit_bias.descent.optimisers import DESCENT, Optimiser
from svmscratch.implicit_bias.descent.records import Records

# The iterates change with log t, so this many are recorded each time t grows tenfold.
RECORDS_PER_DECADE = 20
# Past this length, |w|^2 is about to leave float64's range, and the run counts as overflowed.
LARGEST_WEIGHT = 1e150

# The cost of a step is estimated in units of work. One unit is reading one entry of Z.
# One row's exp costs about this much.
ROW_WORK = 16
# Compiled code takes this many rows at once, so fewer rows cost no less.
FEWEST_ROWS = 16
# The overhead of NumPy's calls for one plain step costs about this much.
CALL_WORK = 20_000
# A step through an Optimiser makes this many times the calls and exps of a plain one.
OPTIMISER_CALLS = 4
# A step that also searches for b makes this many times as many.
INTERCEPT_CALLS = 20
# This much work takes NumPy about a second. A shorter run would not repay loading Numba.
WORTH_COMPILING = 4e9
# This many steps also take NumPy about a second, however small the data is.
MANY_STEPS = 100_000
# Python gets control back, for Ctrl-C and progress, after this much: some hundredths of a second.
BURST_WORK = 1e8
# Sparse data is compiled as dense if that makes a step no more than this many times the work.
MOST_FILL = 4


@dataclass(frozen=True, eq=False)
class Descent:
    """All that decides a step: the points z_i, the loss, the step size and the optimiser."""

    Z: Matrix
    loss: Loss
    step_size: float
    optimiser: Optimiser = DESCENT
    divisor: float = 1  # of the summed loss: the total weight for the mean loss, and otherwise 1

    @property
    def eta(self) -> float:
        """The step on the summed loss."""
        return self.step_size / self.divisor


class DescentLoop:
    """A run in progress, from w. The number of steps planned decides whether they are compiled."""

    def __init__(self, descent: Descent, w: Array, planned: int) -> None:
        Z = descent.Z
        optimiser = descent.optimiser
        self.descent = descent
        self.planned = planned
        self.t = 0
        self.w = w
        self.stopped: str | None = None
        self._recorded_t = [0]
        self._recorded_w = [w]
        self._transposed = Z.T  # Transposing a sparse Z at every step would be slow.
        self._state = optimiser.start(w.copy())
        if optimiser.stochastic and descent.loss.signs is not None:
            raise InputError(
                f"{optimiser.name} sees one row at a time, so it cannot minimise over b. Use ",
                Option("intercept", False),
                ", with a constant feature for a bias term.",
            )
        self._rows = _random_rows(Z.shape[0], replacement=optimiser.gradient == "sampled")

        self._plain = _has_plain_steps(descent.loss, optimiser)
        self._logistic = isinstance(descent.loss, Logistic)
        self._compiled = None
        work = long_step_work(Z, descent.loss, optimiser)
        steps_worth_compiling = min(MANY_STEPS, WORTH_COMPILING / (work + CALL_WORK))
        long_run = planned >= steps_worth_compiling
        if self._plain and long_run and _compilable(Z):
            from svmscratch.implicit_bias.descent.compiled_steps import CompiledSteps

            self._compiled = CompiledSteps(
                dense(Z), w, descent.eta, self._logistic, LARGEST_WEIGHT, descent.loss.weights
            )
        elif self._plain:
            work += CALL_WORK
        self.burst = max(1, int(BURST_WORK / work))  # the most steps to ask for at once

    @property
    def finished(self) -> bool:
        return self.t >= self.planned or self.stopped is not None

    @property
    def records(self) -> Records:
        """The iterates that have been recorded so far."""
        return Records(np.array(self._recorded_t), list(self._recorded_w), self.stopped)

    def run(self, progress: Progress) -> Records:
        """Take all the planned steps."""
        while not self.finished:
            self.advance_to_next_record(progress)
        return self.records

    def advance_to_next_record(self, progress: Progress) -> None:
        """Take steps up to the next of the log-spaced times, and record w there."""
        optimiser = self.descent.optimiser
        task = "gradient descent" if optimiser.plain else optimiser.name
        start = self.t
        next_time = max(start + 1, round(start * 10 ** (1 / RECORDS_PER_DECADE)))
        goal = min(self.planned, next_time)
        while self.t < goal and self.stopped is None:
            self.advance(min(goal - self.t, self.burst))
            progress(task, self.t, self.planned)
        if self.t > start:
            self._recorded_t.append(self.t)
            self._recorded_w.append(self.w)

    def advance(self, steps: int, margins_out: Array | None = None) -> int:
        """Take that many steps, or fewer if one overflows, and return how many were taken.

        Plain descent writes the margins that each step starts from to the rows of `margins_out`.
        """
        descent = self.descent
        if self._compiled is not None:
            self.w, taken = self._compiled.take(steps, margins_out)
        elif self._plain:
            self.w, taken = take_steps(
                descent.Z,
                self.w,
                descent.eta,
                steps,
                self._logistic,
                margins_out,
                descent.loss.weights,
            )
        else:
            self.w, taken = self._optimiser_steps(steps)
        self.t += taken
        if taken < steps and self.stopped is None:
            self.stopped = f"Step {self.t + 1:,} overflows float64. Use a smaller step size."
        return taken

    def _optimiser_steps(self, steps: int) -> tuple[Array, int]:
        """The iterate after `steps` more steps, or the last before an overflow, and the count."""
        optimiser = self.descent.optimiser
        w = self.w
        with np.errstate(over="ignore", invalid="ignore"):
            for taken in range(steps):
                gradient = self._gradient(w)
                if gradient is None:
                    self.stopped = (
                        f"After step {self.t + taken:,} the gradient cannot be normalised, because "
                        "the loss's derivative is 0 at every point, or is outside float64's range."
                    )
                    return w, taken
                answer = optimiser.update(gradient, self._state, self.t + taken + 1)
                direction, self._state = self._checked(answer)
                next_w = w + self.descent.step_size * direction
                if not next_w.dot(next_w) < LARGEST_WEIGHT**2:
                    return w, taken
                w = next_w
        return w, steps

    def _gradient(self, w: Array) -> Array | None:
        """-sum_i q_i z_i, in the form that the optimiser asks for, or None if it has none."""
        descent = self.descent
        Z = descent.Z
        loss = descent.loss
        transposed = self._transposed
        if descent.optimiser.stochastic:
            row = next(self._rows)
            Z = Z[row : row + 1]
            loss = loss.of_rows(slice(row, row + 1))
            transposed = Z.T
        margins = loss.margins(Z @ w)
        log_q = loss.log_derivatives(margins)
        if descent.optimiser.normalised:
            return -(transposed @ shares_of(log_q)) if loss.has_shares(margins) else None
        return -(transposed @ np.exp(log_q)) / descent.divisor

    def _checked(self, answer: Any) -> tuple[Array, Any]:
        """The direction and the state that an update returned. A user may have written it."""
        is_pair = isinstance(answer, tuple) and len(answer) == 2
        if not (is_pair and np.shape(answer[0]) == self.w.shape):
            raise InputError(
                f"The update of {self.descent.optimiser.name} must return (direction, state), "
                f"where the direction has the gradient's shape, {self.w.shape}."
            )
        return np.asarray(answer[0]), answer[1]


def take_steps(
    Z: Matrix,
    w: Array,
    eta: float,
    steps: int,
    logistic: bool,
    margins_out: Array | None = None,
    weights: Array | None = None,
) -> tuple[Array, int]:
    """Plain gradient descent with no intercept, on the logistic or else the exponential loss.

    It returns the iterate after that many steps, or the last before an overflow, and the count.
    """
    transposed = Z.T
    with np.errstate(over="ignore", invalid="ignore"):
        for taken in range(steps):
            margins = Z @ w
            if margins_out is not None:
                margins_out[taken] = margins
            q = 1 / (1 + np.exp(margins)) if logistic else np.exp(-margins)  # -loss'(margins)
            if weights is not None:
                q *= weights
            next_w = w + eta * (transposed @ q)
            if not next_w.dot(next_w) < LARGEST_WEIGHT**2:  # Written so, it also catches NaN.
                return w, taken
            w = next_w
    return w, steps


def long_step_work(Z: Matrix, loss: Loss, optimiser: Optimiser = DESCENT) -> int:
    """The work of one step in a long run, which is compiled if it can be."""
    n, d = Z.shape
    products = Z.size + d
    exps = ROW_WORK * max(n, FEWEST_ROWS)
    if not _has_plain_steps(loss, optimiser):
        calls = OPTIMISER_CALLS if loss.signs is None else INTERCEPT_CALLS
        return int(products + calls * (exps + CALL_WORK))
    if _compilable(Z):
        return int(products + exps)
    return int(products + exps + CALL_WORK)


def _has_plain_steps(loss: Loss, optimiser: Optimiser) -> bool:
    """Whether `take_steps` can take these steps."""
    return optimiser.plain and loss.signs is None and isinstance(loss, Logistic | Exponential)


def _compilable(Z: Matrix) -> bool:
    """Whether a compiled step on a dense copy of Z costs little enough, beside NumPy's on Z."""
    dense_work = math.prod(Z.shape)
    stored_entries = Z.size  # For a sparse Z, this does not count the zeros.
    return bool(dense_work <= MOST_FILL * stored_entries + CALL_WORK)


def _random_rows(n: int, replacement: bool) -> Iterator[int]:
    """An endless stream of row numbers, in an order that is the same on every run."""
    random = np.random.default_rng(0)
    while True:
        yield from random.choice(n, n, replace=replacement).tolist()
