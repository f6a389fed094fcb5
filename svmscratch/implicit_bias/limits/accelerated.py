"""Reaching the limit on separable data by real steps alone, with the accelerated optimiser.

Plain descent's margins grow as log t, so only an extrapolation can follow it to the end. The
accelerated optimiser (see `descent/optimisers.py`) normalises the same gradient and adds momentum.
Its margins grow as t^2, and it has the same limit. Its alpha is measured in the step-free form.

The prediction suggests the step size, and says when to stop. The steps see nothing else of it.
"""

import math

import numpy as np

from svmscratch._utils.arrays import Array, read_only
from svmscratch._utils.progress import Progress
from svmscratch.implicit_bias.alpha.optimality import TOLERANCE
from svmscratch.implicit_bias.descent.ending import (
    FEWEST_FOR_TREND,
    LAST_PART,
    RESTING_SHARE,
    Ending,
    last_move,
)
from svmscratch.implicit_bias.descent.loop import Descent
from svmscratch.implicit_bias.descent.measured_alpha import (
    relative_l1,
    shares_and_gradient,
    step_free_alpha,
)
from svmscratch.implicit_bias.descent.near_steps import NearLoop
from svmscratch.implicit_bias.descent.optimisers import ACCELERATED, MOMENTUM_DELAY
from svmscratch.implicit_bias.descent.records import Records, last_record_by
from svmscratch.implicit_bias.limits.parts import Part
from svmscratch.implicit_bias.limits.prediction import Prediction
from svmscratch.implicit_bias.limits.report import Approach
from svmscratch.implicit_bias.verdict import Basis, Judgement, Verdict

# Unless the steps are given, a run may take this much work (see `descent/loop.py`): some minutes.
MOST_WORK = 3e11
# On small data a step costs little but its calls, so there is a limit on the steps too.
MOST_STEPS = 500_000
# Early on, long points that are not support vectors carry the gradient, and a long step would
# overshoot on those. So the step is at most this many times the optimiser's own, which is safe.
MOST_LENGTHENING = 50
# However slowly alpha's last digits settle in theory, margins of this size are usually enough.
AMPLE_MARGIN = 1e5
# A run is not ended before this step, so that a match from symmetry alone has time to break.
EARLIEST_STOP = 100


def suggested_step(prediction: Prediction) -> float:
    """2 over the curvature that the normalised loss has in the limit. Momentum is stable to 4."""
    assert prediction.svm is not None
    longest = MOST_LENGTHENING * ACCELERATED.default_step(prediction.Z, prediction.loss)
    return min(2 / prediction.svm.sharpness / prediction.loss.tail.rate, longest)


def forecast_steps(prediction: Prediction) -> float:
    """Roughly how many of those steps would reach the tolerance. A thin margin needs very many.

    After t steps the margins are about step_size gamma^2 t^2 / (2 MOMENTUM_DELAY), and alpha's
    error is about exp(-rate * margin).
    """
    svm = prediction.svm
    assert svm is not None
    if not svm.rate > 0:  # With weightless points, the error falls only as 1 / margin.
        return math.inf
    margin = min(-math.log(TOLERANCE) / svm.rate, AMPLE_MARGIN)
    return math.sqrt(2 * MOMENTUM_DELAY * margin / suggested_step(prediction)) / svm.solution.gamma


class AcceleratedRun:
    """A run from w = 0, measured against the prediction at each of its records."""

    def __init__(self, prediction: Prediction, descent: Descent) -> None:
        self.prediction = prediction
        self.descent = descent
        self.t: list[int] = []
        self.errors: dict[str, list[float]] = {"direction": [], "alpha": []}
        self.measured: dict[str, Array] = {}
        self.history: list[Array] = []

    def run(self, steps: int | None, progress: Progress) -> Judgement:
        """Take steps until there is a verdict other than "too early", or until they run out."""
        loop = NearLoop(self.descent, steps or MOST_STEPS)
        while True:
            loop.advance_to_next_record(progress)
            records = loop.records
            self._measure(records)
            out_of_steps = loop.finished or (steps is None and loop.work > MOST_WORK)
            if out_of_steps or loop.t >= EARLIEST_STOP:
                judged = self._judge(records)
                if out_of_steps or judged.verdict is not Verdict.TOO_EARLY:
                    return judged

    @property
    def parts(self) -> dict[str, Part]:
        """The direction and alpha, as the run has shown them."""
        log_t = read_only(np.log(np.maximum(self.t, 1)))
        none_extrapolated = read_only(np.zeros(len(log_t), dtype=bool))
        parts = {}
        for name, errors in self.errors.items():
            approach = Approach(log_t, read_only(np.array(errors)), none_extrapolated)
            history = np.array(self.history) if name == "alpha" else None
            parts[name] = Part(self.measured[name], approach, None, 0.0, history)
        return parts

    def _measure(self, records: Records) -> None:
        """Measure both parts at the last record."""
        prediction = self.prediction
        loss = self.descent.loss
        shares, g = shares_and_gradient(self.descent.Z, loss, records.w[-1])
        alpha = step_free_alpha(shares, g)
        # Along the predicted direction, the log of each support vector's q falls at the rate 1. So
        # the last move is divided by how far their mean fell during it.
        move = last_move(records.t, records.w)
        fall = loss.tail.rate * abs(g @ move)
        direction = move / fall if fall else np.zeros(len(move))

        length = np.linalg.norm(prediction.direction)
        direction_error = np.linalg.norm(direction - prediction.direction) / length
        self.t.append(records.steps)
        self.errors["direction"].append(float(direction_error))
        self.errors["alpha"].append(relative_l1(alpha, prediction.alpha))
        self.measured = {"direction": direction, "alpha": alpha}
        self.history.append(alpha[prediction.alpha > 0])

    def _judge(self, records: Records) -> Judgement:
        """It holds if both parts have stayed within the tolerance, while w has kept growing."""
        if self.prediction.inexact:
            return Judgement(Verdict.NOT_APPLICABLE, Basis.UNDECIDABLE, self.prediction.inexact)
        if records.stopped:
            reason = f"Descent has no limit to check. {records.stopped}"
            return Judgement(Verdict.NOT_APPLICABLE, None, reason)
        ending = Ending(self.descent.Z, self.descent.loss, records.t, records.w)
        when = f"After {records.steps:,} real steps of the accelerated optimiser,"
        last = {name: errors[-1] for name, errors in self.errors.items()}
        worst = max(last, key=last.__getitem__)

        if last[worst] <= TOLERANCE:
            matches = ", ".join(f"the {name} to {error:.1e}" for name, error in last.items())
            found = f"{when} descent matches the prediction: {matches}."
            if self._has_stayed(ending):
                return Judgement(Verdict.HOLDS, Basis.REAL_STEPS, found)
            why = "But it has not stayed there long enough to rule out chance. Take more steps."
            return Judgement(Verdict.TOO_EARLY, Basis.REAL_STEPS, f"{found} {why}")

        found = (
            f"{when} the {worst} is off its prediction by a relative error of {last[worst]:.2g}."
        )
        if self._has_settled(ending, last[worst]):
            why = "The run has settled there, so more steps would not help."
            return Judgement(Verdict.FAILS, Basis.REAL_STEPS, f"{found} {why}")
        why = "The run has not settled. Take more steps, or standardise the columns."
        return Judgement(Verdict.TOO_EARLY, Basis.REAL_STEPS, f"{found} {why}")

    def _has_stayed(self, ending: Ending) -> bool:
        """Whether alpha was within the tolerance at every record of the last move, and w grew."""
        start = last_record_by(np.array(self.t), (1 - LAST_PART) * self.t[-1])
        stayed = max(self.errors["alpha"][start:]) <= TOLERANCE
        grew = ending.keeps_growing and ending.margins_have_grown
        return stayed and grew and ending.steps >= FEWEST_FOR_TREND

    def _has_settled(self, ending: Ending, error: float) -> bool:
        """Whether alpha stood still, beside that error, while its slowest part would have moved."""
        svm = self.prediction.svm
        assert svm is not None
        margin_gain = self.descent.loss.tail.rate * (self.descent.Z @ ending.move).min()
        # An error in alpha is magnified in the direction, whose terms cancel: see `parts.py`.
        change = ending.alpha_change * svm.radius / svm.solution.gamma
        is_still = ending.arrived and change <= RESTING_SHARE * error
        return bool(is_still and svm.rate * margin_gain >= 1)
