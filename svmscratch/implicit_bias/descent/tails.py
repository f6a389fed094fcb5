"""Testing that a user's loss has the tail that was declared, and measuring an exponential one.

A tail is read from the negative derivative q, at the largest margins at which q still has its
digits. -1 / (1 + exp(m)) has them until it underflows, near m = 700. The same function written as
sigmoid(m) - 1 is exactly 0 from m = 37 on, and has lost half of them by m = 18.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch.errors import InputError
from svmscratch.implicit_bias.descent.loss_checks import (
    FUNCTION_ROUNDING,
    SEARCHED_MARGINS,
    LossFunction,
    last_margin_above,
    sampled,
)

# A function's last value before it drops to 0 is the size of its rounding error. It is trusted
# while it is this many times that, which leaves it eight digits.
TRUSTED_MULTIPLE = 1e8
# It is never trusted below this, which is a little above where float64 starts to lose digits.
SMALLEST_TRUSTED = 1e-290
# q must fall to this share of q(0) while it is trusted, or too little of its tail can be seen.
LEAST_FALL = 1e-6
# An exponential tail is tested on this last part of the trusted fall in log q,
TESTED_PART = 0.25
# at this many margins.
TESTED_MARGINS = 33
# There log q must be within this of a straight line. With only eight digits, the logistic loss's
# is within 1e-6.
STRAIGHT = 1e-5
# A polynomial tail's power may change by this share as the margin doubles. That of an exponential
# tail doubles too.
POWER_TOLERANCE = 0.01


@dataclass(frozen=True)
class ExponentialTail:
    """The loss as a exp(-k m), which it equals at large margins m."""

    log_scale: float  # log a
    rate: float  # k
    start: float  # Past this margin, the formula stands in for the loss.
    least_value: float = 0.0  # A user's value has too few digits below this.

    @property
    def scale(self) -> float:
        """a, which is inf if it is too large for float64."""
        with np.errstate(over="ignore"):
            return float(np.exp(self.log_scale))


def exponential_tail(value: LossFunction, derivative: LossFunction) -> ExponentialTail:
    """The tail's a and k, or an error if the loss has no such tail."""
    q_at = _negative(derivative)
    q_at_0 = _at(q_at, 0)
    least_q = _least_trusted(q_at, "exponential")
    end = min(last_margin_above(q_at, least_q), SEARCHED_MARGINS[-1])
    tested_from = last_margin_above(q_at, least_q ** (1 - TESTED_PART) * q_at_0**TESTED_PART)
    if tested_from >= end:  # q never gets that low, as when it falls slowly or is clipped.
        tested_from = end / 2
    margins = np.linspace(tested_from, end, TESTED_MARGINS)
    with np.errstate(divide="ignore", invalid="ignore"):
        log_q = np.log(q_at(margins))
        bend = np.abs(log_q - np.linspace(log_q[0], log_q[-1], TESTED_MARGINS)).max()
    if not (log_q[0] - log_q[-1] > 1 and bend <= STRAIGHT):
        raise InputError(
            f"The loss's tail is not exponential, as far as float64 shows: between the margins "
            f"{margins[0]:.3g} and {end:.3g}, its derivative is not of the form -a k exp(-k m). "
            "Declare tail='polynomial' or tail='other', or remove any clipping from the loss."
        )
    # The tail is joined on at the end, so its rate is taken from the last stretch before that.
    middle = TESTED_MARGINS // 2
    rate = float((log_q[middle] - log_q[-1]) / (end - margins[middle]))

    def value_at(margins: Array) -> Array:
        return sampled(value, "value", margins)

    # The value must fall to 0 with its derivative, since it is q / k in the tail.
    expected = math.exp(log_q[-1]) / rate
    found = _at(value_at, end)
    if not abs(found - expected) <= STRAIGHT * expected + FUNCTION_ROUNDING * _at(value_at, 0):
        raise InputError(
            f"A loss with an exponential tail falls to 0, but this one's value is {found:.4g} at a "
            f"margin of {end:.3g}, where its derivative implies {expected:.4g}. Subtract its limit."
        )
    rounding = min(_rounding_error(value_at), FUNCTION_ROUNDING * _at(value_at, 0))
    return ExponentialTail(
        log_scale=float(log_q[-1]) + rate * end - math.log(rate),
        rate=rate,
        start=end,
        least_value=max(TRUSTED_MULTIPLE * rounding, SMALLEST_TRUSTED),
    )


def check_polynomial_tail(derivative: LossFunction) -> None:
    """Raise an error unless q ends by falling as one power of the margin."""
    q_at = _negative(derivative)
    end = min(last_margin_above(q_at, _least_trusted(q_at, "polynomial")), SEARCHED_MARGINS[-1])
    with np.errstate(divide="ignore", invalid="ignore"):
        earlier_power, power = -np.diff(np.log2(q_at(end * np.array([0.25, 0.5, 1]))))
    if not abs(power - earlier_power) < POWER_TOLERANCE * power:
        raise InputError(
            f"The loss's tail is not polynomial: between the margins {end / 4:.3g} and {end:.3g}, "
            "its derivative does not fall as a power of the margin. Declare tail='exponential' or "
            "tail='other'."
        )


def _negative(derivative: LossFunction) -> Callable[[Array], Array]:
    return lambda margins: -sampled(derivative, "derivative", margins)


def _at(size: Callable[[Array], Array], margin: float) -> float:
    return float(size(np.array([float(margin)]))[0])


def _rounding_error(size: Callable[[Array], Array]) -> float:
    """A function's last value before it drops to 0, or 0 if it never does."""
    last = last_margin_above(size, 0)
    return _at(size, last) if math.isfinite(last) else 0.0


def _least_trusted(q_at: Callable[[Array], Array], tail: str) -> float:
    """The least q that has enough digits, or an error if that leaves no tail to be seen."""
    least_q = max(TRUSTED_MULTIPLE * _rounding_error(q_at), SMALLEST_TRUSTED)
    if not least_q <= LEAST_FALL * _at(q_at, 0):
        raise InputError(
            f"The loss shows no {tail} tail, because its derivative drops to 0 or NaN at a margin "
            f"of {last_margin_above(q_at, 0):.3g}. If that is rounding, write it in a form that "
            "keeps its digits, without subtracting nearly equal numbers. Otherwise declare "
            "tail='other'."
        )
    return least_q
