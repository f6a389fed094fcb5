"""Calling the two functions of a user's loss, and testing that they are a loss and its derivative.

As in `losses.py`, q is the negative derivative. The tests sample it, so they cannot see everything.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch.errors import InputError

LossFunction = Callable[[Array], Any]

# A search along the margins tries these first: 0, and then ten to a decade, up to 1e100.
SEARCHED_MARGINS = np.append(0, np.logspace(-20, 100, 1201))
# Halving the gap between two of those this many times leaves only rounding.
BISECTIONS = 55
# The functions are tested at these multiples of the loss's width: closely near 0, and then more
# sparsely. They do not go far below 0, where a sound loss such as exp(-m) overflows.
TESTED_WIDTHS = np.append(np.arange(-400, 401) / 100, np.geomspace(4.04, 1e4, 400))
# A function may be wrong by this share of its size at margin 0, as log(1 + exp(-m)) is.
FUNCTION_ROUNDING = 1e-14
# A central difference steps this share of the loss's width each way. That is about the cube root of
# float64's precision, at which its rounding error and its truncation error balance.
DIFFERENCE_STEP = 1e-5
# It steps this share of the margin further, so that the step is not lost in a large margin.
RELATIVE_STEP = 1e-8
# The value's slope may differ from the derivative by this share of it, beside rounding.
SLOPE_TOLERANCE = 1e-6
# The curvature only sets a default step. Keeping this many digits drops the differences' error.
CURVATURE_DIGITS = 3


@dataclass(frozen=True)
class Profile:
    """What sampling a loss showed of its shape."""

    width: float  # the margin at which q has fallen to half of q(0), or 1 if it never does
    curvature: float  # the largest second derivative at a margin of 0 or more
    convex: bool

    def difference_step(self, margins: Array) -> Array:
        """How far a central difference steps each way from those margins."""
        return _difference_step(self.width, margins)


def sampled(function: LossFunction, role: str, margins: Array) -> Array:
    """The function at each margin, which may be NaN. `role` is "value" or "derivative"."""
    how = (
        f"The loss's {role} must take an array of margins, and return a float64 for each. Write it "
        "with NumPy's functions, such as np.exp and np.where, and do not sum the result."
    )
    flat = margins.flatten()  # This is a copy, so the function is free to overwrite it.
    try:
        # np.where computes both of its branches, so a sound function may overflow in one.
        with np.errstate(all="ignore"):
            answer = np.asarray(function(flat))
    except (TypeError, ValueError) as error:
        raise InputError(f"{how} It raised {type(error).__name__}: {error}") from error
    has_all_digits = answer.dtype == np.float64 or answer.dtype.kind == "i"
    if answer.shape != flat.shape or not has_all_digits:
        raise InputError(
            f"{how} For {len(flat):,} margins it gave {answer.dtype} of shape {answer.shape}."
        )
    return answer.astype(float).reshape(margins.shape)


def numbers(function: LossFunction, role: str, margins: Array) -> Array:
    """The function at each margin, or an error if it is NaN at a finite one."""
    answer = sampled(function, role, margins)
    undefined = np.isnan(answer) & np.isfinite(margins)
    if undefined.any():
        margin = min(margins[undefined], key=abs)
        raise InputError(
            f"The loss's {role} is NaN at a margin of {margin:.4g}. Define it for every margin, "
            "negative ones too, in a form that never divides one overflow by another."
        )
    return answer


def last_margin_above(size: Callable[[Array], Array], level: float) -> float:
    """The last margin from 0 up before `size` first falls to that level, or inf if it never does.

    NaN counts as having fallen.
    """
    fallen = np.flatnonzero(~(size(SEARCHED_MARGINS) > level))
    if not len(fallen):
        return math.inf
    low = SEARCHED_MARGINS[max(fallen[0] - 1, 0)]
    high = SEARCHED_MARGINS[fallen[0]]
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        if size(np.array([middle]))[0] > level:
            low = middle
        else:
            high = middle
    return float(low)


def profile_of(value: LossFunction, derivative: LossFunction) -> Profile:
    """The loss's shape, or an error if these are not a falling loss and its derivative."""
    value_at_0 = _at_zero(value, "value")
    q_at_0 = -_at_zero(derivative, "derivative")
    if not (0 < value_at_0 < math.inf and 0 < q_at_0 < math.inf):
        raise InputError(
            f"At a margin of 0 a loss must be positive and decreasing, but its value is "
            f"{value_at_0:.4g} and its derivative is {-q_at_0:.4g}. Write both as functions of the "
            "margin, y f(x), and keep the derivative's minus sign."
        )

    def q_at(margins: Array) -> Array:
        return -sampled(derivative, "derivative", margins)

    width = last_margin_above(q_at, q_at_0 / 2)
    if not 0 < width < math.inf:
        width = 1.0
    margins = width * TESTED_WIDTHS
    # Once q is 0 to rounding, a function may overflow to NaN without harm. So the tests end there.
    margins = margins[: _count_before_harmless_nan(q_at(margins), margins, q_at_0)]
    values = numbers(value, "value", margins)
    q = -numbers(derivative, "derivative", margins)
    finite = np.isfinite(values) & np.isfinite(q)
    kept = finite | (margins >= 0)  # Overflow below 0 is natural, and only ends a run.
    margins = margins[kept]
    values = values[kept]
    q = q[kept]

    # A value may be the difference of two terms as large as the margin, as sqrt(1 + m^2) - m is.
    rounding = FUNCTION_ROUNDING * (value_at_0 + np.abs(values) + q_at_0 * np.abs(margins))
    _check_falls(margins, values, q / q_at_0, rounding)
    _check_slopes(value, derivative, margins, _difference_step(width, margins), rounding)
    return Profile(
        width=width,
        curvature=_largest_curvature(margins, q, q_at_0 / (2 * width)),
        convex=bool((np.diff(q) <= FUNCTION_ROUNDING * (q_at_0 + q[1:])).all()),
    )


def _difference_step(width: float, margins: Array) -> Array:
    return DIFFERENCE_STEP * width + RELATIVE_STEP * np.abs(margins)


def _at_zero(function: LossFunction, role: str) -> float:
    """The function at margin 0, which must not depend on the margins that are given with it."""
    among_others = float(sampled(function, role, np.array([-1.0, 0, 2]))[1])
    alone = float(numbers(function, role, np.zeros(1))[0])
    if not math.isclose(alone, among_others, rel_tol=FUNCTION_ROUNDING):
        raise InputError(
            f"The loss's {role} at one margin changes with the others in the array. Give each "
            "point's own loss, and leave the sum or the mean to descent."
        )
    return alone


def _count_before_harmless_nan(q: Array, margins: Array, q_at_0: float) -> int:
    """How many margins to test: all, unless q turns NaN after it has fallen to 0."""
    undefined = np.flatnonzero(np.isnan(q) & (margins > 0))
    if len(undefined) and abs(q[undefined[0] - 1]) <= FUNCTION_ROUNDING * q_at_0:
        return int(undefined[0]) - 1
    return len(q)


def _check_falls(margins: Array, values: Array, relative_q: Array, rounding: Array) -> None:
    """`relative_q` is q / q(0), and `rounding` bounds the error in each value."""
    rises = relative_q < -FUNCTION_ROUNDING
    rises[1:] |= ~(values[1:] < values[:-1] + rounding[:-1])
    if rises.any():
        raise InputError(
            f"The loss is not decreasing: its value or its derivative shows a rise at a margin of "
            f"{min(margins[rises], key=abs):.4g}. Give a loss that never rises with the margin."
        )
    negative = values < -rounding
    if negative.any():
        raise InputError(
            f"The loss is negative at a margin of {margins[negative][0]:.4g}. Give one that is "
            "bounded below, and add a constant so that it falls to 0."
        )


def _check_slopes(
    value: LossFunction, derivative: LossFunction, margins: Array, h: Array, rounding: Array
) -> None:
    """The slope of a short chord must lie among the derivatives along it, even across a kink."""
    along = np.array([margins - h, margins, margins + h])
    before, _, after = numbers(value, "value", along)
    derivatives = numbers(derivative, "derivative", along)
    with np.errstate(over="ignore", invalid="ignore"):  # A chord that overflows is not judged.
        slopes = (after - before) / (2 * h)
        allowed = SLOPE_TOLERANCE * np.abs(slopes) + rounding / h
        too_low = slopes < derivatives.min(axis=0) - allowed
        too_high = slopes > derivatives.max(axis=0) + allowed
    wrong = np.flatnonzero(too_low | too_high)
    if len(wrong):
        i = wrong[np.argmin(np.abs(margins[wrong]))]
        raise InputError(
            f"The loss's derivative does not match its value. At a margin of {margins[i]:.4g} it "
            f"is {derivatives[1, i]:.7g}, but the value's slope is {slopes[i]:.7g}. Correct one "
            "of them."
        )


def _largest_curvature(margins: Array, q: Array, least: float) -> float:
    """The fastest fall in q at a margin of 0 or more, or `least` if that is more."""
    # Each difference spans the two neighbours of a margin, so a kink has a finite curvature.
    curvatures = (q[:-2] - q[2:]) / (margins[2:] - margins[:-2])
    largest = curvatures[margins[1:-1] >= 0].max(initial=least)
    return float(f"{largest:.{CURVATURE_DIGITS}g}")
