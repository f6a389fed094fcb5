"""The loss and the sharpness along a run, with steps so large that the loss may rise.

The sharpness is the top eigenvalue of the loss's Hessian. While it is above 2 / eta, the edge of
stability, steps overshoot. But the logistic loss flattens as w grows, and overshooting makes w
grow. So on separable data the sharpness falls below 2 / eta in the end, and from then on the loss
only falls.
"""

import math
from dataclasses import dataclass

import numpy as np

from svmscratch._utils.arrays import Array, as_count, as_positive, read_only
from svmscratch._utils.frames import DataFrame, frame
from svmscratch._utils.progress import Progress, silent
from svmscratch.errors import InputError
from svmscratch.implicit_bias.descent.curvature import Curvature, log_curvatures
from svmscratch.implicit_bias.descent.features import loss_on
from svmscratch.implicit_bias.descent.loop import LARGEST_WEIGHT, Descent, DescentLoop
from svmscratch.implicit_bias.descent.losses import LEAST_RISE, Loss
from svmscratch.implicit_bias.descent.points import compact, signed_points
from svmscratch.problem import Problem

# The loss is kept at every step up to this one, so that a figure shows each oscillation.
EVERY_STEP_UNTIL = 5000
# After it, this many losses are kept each time t grows tenfold.
LOSSES_PER_DECADE = 1000
# The sharpness costs as much as some 20 steps, so it is measured each time t grows by this factor.
SHARPNESS_SPACING = 1.04
# At most this many margins are held at once, between taking steps and summing their losses.
MOST_MARGINS = 200_000


@dataclass(frozen=True, eq=False, repr=False)
class EdgeRun:
    """The loss and the sharpness along real steps from w = 0, on the logistic loss.

    Parameters
    ----------
    step_size : float
        The step, on the mean loss if `mean`.
    mean : bool
        Whether the loss and the sharpness are the mean's, and not the sum's.
    t : array
        The steps at which the loss was kept, from 0 to the last.
    log_loss : array
        The logarithm of the loss at each of `t`.
    sharpness_t : array
        The steps at which the sharpness was measured, from 0 to the last.
    sharpness : array
        The Hessian's top eigenvalue at each of `sharpness_t`.
    rises : int
        How many steps raised the loss, out of all and not only those kept.
    last_rise : int or None
        The last that did: where oscillation ends, within this run.
    stopped : str or None
        Why the run ended before its last step, if it did.

    Examples
    --------
    >>> from svmscratch import Problem
    >>> from svmscratch.implicit_bias import edge_of_stability
    >>> problem = Problem([[1, 1], [1, -2], [3, 0]], [1, 1, 1], intercept=False)
    >>> edge_of_stability(problem, step_size=0.01, steps=100).rises
    0
    """

    step_size: float
    mean: bool
    t: Array
    log_loss: Array
    sharpness_t: Array
    sharpness: Array
    rises: int
    last_rise: int | None
    stopped: str | None

    @property
    def loss(self) -> Array:
        """The loss at each of `t`. After large steps it underflows to 0; `log_loss` does not."""
        return np.exp(self.log_loss)

    @property
    def threshold(self) -> float:
        """2 / step_size: the sharpness above which a step overshoots."""
        return 2 / self.step_size

    @property
    def peak_sharpness(self) -> float:
        """The largest sharpness. It is the first, since every point curves most at margin 0."""
        return float(self.sharpness.max())

    @property
    def steps(self) -> int:
        """How many steps were taken."""
        return int(self.t[-1])

    def to_frame(self) -> DataFrame:
        """A row for each step at which the loss or the sharpness was kept. The other may be NaN."""
        losses = frame({"t": self.t, "log_loss": self.log_loss})
        sharpnesses = frame({"t": self.sharpness_t, "sharpness": self.sharpness})
        return losses.merge(sharpnesses, "outer", on="t")

    def __repr__(self) -> str:
        return f"EdgeRun({self.steps:,} steps of {self.step_size:g}, rises={self.rises:,})"


def edge_of_stability(
    problem: Problem,
    step_size: float,
    steps: int,
    *,
    mean: bool = False,
    progress: Progress = silent,
) -> EdgeRun:
    """Descend the logistic loss, summed or mean, and watch the loss and the sharpness.

    Parameters
    ----------
    problem : Problem
        Linear, with no intercept. Its sample weights multiply the points' losses.
    step_size : float
        The step, eta.
    steps : int
        How many steps to take.
    mean : bool
        Whether the loss is the weighted mean over the points, and not their sum.
    progress : callable
        Called with (task, done, total).

    Returns
    -------
    EdgeRun
        The loss, the sharpness, and how often the loss rose.

    Examples
    --------
    >>> from svmscratch import Problem
    >>> problem = Problem([[1, 1], [1, -2], [3, 0]], [1, 1, 1], intercept=False)
    >>> edge_of_stability(problem, step_size=0.01, steps=100).rises
    0
    """
    Z, _ = compact(signed_points(problem))
    step_size = as_positive(step_size, "step_size")
    steps = as_count(steps, "steps", least=0)
    loss = loss_on(problem, "logistic")
    descent = Descent(Z, loss, step_size, divisor=loss.total_weight(Z.shape[0]) if mean else 1)
    return watch(descent, steps, steps, mean, progress)


def watch(descent: Descent, steps: int, planned: int, mean: bool, progress: Progress) -> EdgeRun:
    """Take `steps` steps from w = 0, and record the loss and the sharpness along them.

    A sweep uses this to repeat the start of a longer run, of `planned` steps. That number decides
    whether the steps are compiled, so giving it makes them round as that run's did.
    """
    Z = descent.Z
    if abs(Z).max() > LARGEST_WEIGHT:
        raise InputError("The squares of X are outside float64's range. Scale X nearer to 1.")
    n, d = Z.shape
    loop = DescentLoop(descent, np.zeros(d), planned)
    curvature = Curvature(Z)
    losses = _LossHistory(descent.loss, steps)
    sharpness_by_step = {}
    steps_at_once = max(1, min(loop.burst, MOST_MARGINS // n))
    margins = np.empty((steps_at_once, n))
    while True:
        log_c = log_curvatures(Z @ loop.w, descent.loss)
        sharpness_by_step[loop.t] = curvature.top(log_c) / descent.divisor
        if loop.t == steps or loop.stopped:
            break
        goal = min(steps, max(loop.t + 1, round(loop.t * SHARPNESS_SPACING)))
        while loop.t < goal and not loop.stopped:
            taken = loop.advance(min(goal - loop.t, steps_at_once), margins)
            losses.add(margins[:taken])
            progress("loss and sharpness", loop.t, steps)
    losses.add((Z @ loop.w)[None], last=True)

    summed_log_loss = np.array(list(losses.kept.values()))
    return EdgeRun(
        step_size=descent.step_size,
        mean=bool(mean),
        t=read_only(np.array(list(losses.kept))),
        log_loss=read_only(summed_log_loss - math.log(descent.divisor)),
        sharpness_t=read_only(np.array(list(sharpness_by_step))),
        sharpness=read_only(np.array(list(sharpness_by_step.values()))),
        rises=losses.rises,
        last_rise=losses.last_rise,
        stopped=loop.stopped,
    )


class _LossHistory:
    """It sees the loss at every step, counts the rises, and keeps a bounded number of values."""

    def __init__(self, loss: Loss, steps: int) -> None:
        self.loss = loss
        decades = math.log10(max(steps / EVERY_STEP_UNTIL, 1))
        log_spaced = EVERY_STEP_UNTIL * 10 ** np.arange(0, decades, 1 / LOSSES_PER_DECADE)
        self.steps_to_keep = np.append(np.arange(EVERY_STEP_UNTIL), log_spaced.round())
        self.kept: dict[int, float] = {}  # log L, by step
        self.t = 0  # the step of the next iterate
        self.previous_log_loss = math.inf
        self.rises = 0
        self.last_rise: int | None = None

    def add(self, margins: Array, last: bool = False) -> None:
        """Take in the next few iterates, as a row of margins each. The `last` is always kept."""
        if not len(margins):
            return
        log_losses = self.loss.log_value(margins)
        changes = np.diff(log_losses, prepend=self.previous_log_loss)
        rose = np.flatnonzero(changes > LEAST_RISE * (1 + abs(log_losses)))
        if len(rose):
            self.rises += len(rose)
            self.last_rise = self.t + int(rose[-1])

        first, stop = np.searchsorted(self.steps_to_keep, [self.t, self.t + len(log_losses)])
        steps = [self.t] if last else self.steps_to_keep[first:stop].astype(int).tolist()
        for t in steps:
            self.kept[t] = log_losses[t - self.t]
        self.t += len(log_losses)
        self.previous_log_loss = log_losses[-1]
