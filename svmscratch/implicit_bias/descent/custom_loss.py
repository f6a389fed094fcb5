"""A loss of the user's own, given by its value and its derivative.

Where descent ends depends only on the loss's tail, which is how it falls at large margins. If that
is a exp(-k m), then w_t grows as (w_hat / k) log t, and the alpha condition holds for any a and k.

`loss_checks.py` tests the two functions, and `tails.py` tests the tail and measures a and k.
"""

from dataclasses import dataclass, field

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch.errors import InputError
from svmscratch.implicit_bias.descent.loss_checks import LossFunction, Profile, numbers, profile_of
from svmscratch.implicit_bias.descent.tails import (
    SMALLEST_TRUSTED,
    ExponentialTail,
    check_polynomial_tail,
    exponential_tail,
)

TAILS = ("exponential", "polynomial", "other")
# A derivative of 0 has no logarithm, so it gets a number below this, whose exp is 0 again.
LOG_OF_ZERO = -2000.0
# A derivative that overflows counts as this, so that a step overflows and nothing else does.
LARGEST_Q = float(np.finfo(float).max)
# Where q jumps up from 0, the ratio of its two values counts as exp(this), so that it is finite.
LARGEST_LOG_RATIO = 30.0


@dataclass(frozen=True)
class CustomLoss:
    """A loss of your own, as a function of the margin y f(x). It is checked as it is made.

    Its field `fitted_tail` is None unless the tail is exponential. Then it has the `scale` a and
    the `rate` k of a exp(-k m), which are measured from `derivative`. It also has the margin,
    `start`, past which that formula stands in for both functions, because they underflow.

    Parameters
    ----------
    name : str
        What reports call it.
    value : callable
        Takes an array of margins, and returns the loss of each. It must never rise or be negative.
    derivative : callable
        Takes the same, and returns the derivative of each loss, which is negative or 0.
    tail : str
        How the loss falls at large margins m: "exponential", as a exp(-k m); "polynomial", as a
        power of m; or "other". The alpha condition is claimed only for the first.

    Examples
    --------
    >>> import numpy as np
    >>> from svmscratch import Problem, solve
    >>> from svmscratch.implicit_bias import check_alpha_condition
    >>> steep = CustomLoss(
    ...     "steep", lambda m: np.exp(-3 * m), lambda m: -3 * np.exp(-3 * m), tail="exponential"
    ... )
    >>> svm = solve(Problem([[1, 1], [1, -2], [3, 0]], [1, 1, 1], intercept=False))
    >>> print(check_alpha_condition(svm, loss=steep).verdict, round(steep.fitted_tail.rate, 9))
    holds 3.0
    """

    name: str
    value: LossFunction
    derivative: LossFunction
    tail: str
    profile: Profile = field(init=False, repr=False, compare=False)
    fitted_tail: ExponentialTail | None = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and callable(self.value) and callable(self.derivative)):
            raise InputError("A CustomLoss takes a name and two functions: value and derivative.")
        if not (isinstance(self.tail, str) and self.tail in TAILS):
            raise InputError(f"tail must be one of {TAILS}, not {self.tail!r}.")
        profile = profile_of(self.value, self.derivative)
        fitted_tail = None
        if self.tail == "exponential":
            fitted_tail = exponential_tail(self.value, self.derivative)
        elif self.tail == "polynomial":
            check_polynomial_tail(self.derivative)
        # Both are derived, so that a copy with other functions cannot keep them.
        object.__setattr__(self, "profile", profile)
        object.__setattr__(self, "fitted_tail", fitted_tail)

    def __str__(self) -> str:
        return self.name

    def log_derivatives(self, margins: Array) -> Array:
        """log(-loss'(m)) for each margin m."""
        tail = self.fitted_tail
        before_tail = margins if tail is None else np.minimum(margins, tail.start)
        q = np.minimum(-numbers(self.derivative, "derivative", before_tail), LARGEST_Q)
        # Where q is 0, the margins still decide the order, so that a search for b has one answer.
        log_q = np.log(q, out=LOG_OF_ZERO - np.abs(margins), where=q > 0)
        if tail is None:
            return log_q
        return log_q - tail.rate * (margins - before_tail)

    def log_values(self, margins: Array) -> Array:
        """log(loss(m)) for each margin m."""
        tail = self.fitted_tail
        before_tail = margins if tail is None else np.minimum(margins, tail.start)
        values = numbers(self.value, "value", before_tail)
        log_values = np.log(values, out=np.full(margins.shape, -np.inf), where=values > 0)
        if tail is None:
            return log_values
        # In the tail the loss is q / k. The value may lose its digits sooner than q does.
        trusted = (margins <= tail.start) & (values >= tail.least_value)
        return np.where(trusted, log_values, self.log_derivatives(margins) - np.log(tail.rate))

    def decay_rates(self, margins: Array) -> Array:
        """loss''(m) / -loss'(m) for each margin m, by a central difference."""
        if self.fitted_tail is not None:  # The answer is the same everywhere in the tail.
            margins = np.minimum(margins, self.fitted_tail.start + self.profile.width)
        h = self.profile.difference_step(margins)
        log_q = self.log_derivatives(margins)
        log_before = np.minimum(self.log_derivatives(margins - h) - log_q, LARGEST_LOG_RATIO)
        log_after = np.minimum(self.log_derivatives(margins + h) - log_q, LARGEST_LOG_RATIO)
        return (np.exp(log_before) - np.exp(log_after)) / (2 * h)

    def has_shares(self, margins: Array) -> bool:
        """Whether the derivatives can be compared: none overflows, and not all of them vanish."""
        largest = self.log_derivatives(margins).max()
        vanished = self.fitted_tail is None and largest < np.log(SMALLEST_TRUSTED)
        return bool(largest < np.log(LARGEST_Q) and not vanished)
