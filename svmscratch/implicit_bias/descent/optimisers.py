"""Optimisers: rules that turn gradients into steps. As in optax, each has a start and an update.

    state = start(w)
    direction, state = update(gradient, state, t)        w <- w + step_size * direction

Which margin an optimiser maximises depends on how it measures a step. Gradient descent takes the
steepest step in the l2 norm, sign descent in the l-infinity norm, and greedy coordinate descent in
the l1 norm. Each heads for the largest min_i z_i . w among the w of length 1 in its own norm.
"""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, cast

import numpy as np

from svmscratch._numerics.pairs import Pairs, squared_lengths
from svmscratch._utils.arrays import Array, Matrix, as_positive
from svmscratch.errors import InputError
from svmscratch.implicit_bias.descent.losses import Logistic, Loss

NORMS = {"l2": 2, "l-infinity": math.inf, "l1": 1}
GRADIENTS = ("full", "normalised", "shuffled", "sampled")

# The heavy ball keeps this share of its velocity at each step, which is the customary value.
HEAVY_BALL_MOMENTUM = 0.9
# The accelerated momentum is t / (t + this). The value was found by trial, not by a theorem.
MOMENTUM_DELAY = 20
# Adam's published defaults: the decay of its two running means, and what it adds to the divisor.
ADAM_MEAN_DECAY = 0.9
ADAM_SQUARE_DECAY = 0.999
ADAM_EPSILON = 1e-8


def safe_step(Z: Matrix, weights: Array | None = None) -> float:
    """1 / sum c_i |z_i|^2, for weights c. So short a step never raises the logistic loss."""
    return _inverse_square_size(Z, weights, np.sum)


def _row_step(Z: Matrix, weights: Array | None = None) -> float:
    """1 / max c_i |z_i|^2, which is as safe for one row's gradient, or for an average of rows."""
    return _inverse_square_size(Z, weights, np.max)


def _sign_step(Z: Matrix) -> float:
    """The step that changes a margin by at most 1, if each entry of the direction is 1 or -1."""
    largest_l1_norm = float(abs(Z).sum(axis=1).max())
    return 1 / largest_l1_norm if largest_l1_norm else 1.0


def _inverse_square_size(
    Z: Matrix, weights: Array | None, combine: Callable[[Array], Any]
) -> float:
    """1 over the sum or the largest of the c_i |z_i|^2. If Z is all zeros, any step will do."""
    if not abs(Z.X if isinstance(Z, Pairs) else Z).max():
        return 1.0
    with np.errstate(over="ignore", divide="ignore"):
        squares = squared_lengths(Z)
        step = float(1 / combine(squares if weights is None else weights * squares))
    if not 0 < step < math.inf:
        raise InputError("The squares of X are outside float64's range. Scale X nearer to 1.")
    return step


@dataclass(frozen=True)
class Optimiser:
    """A rule for turning gradients into steps.

    Its field `plain` says whether it is the paper's gradient descent, which alone has compiled
    steps and a flow. That follows from `update` and `gradient`, and cannot be given.

    Parameters
    ----------
    name : str
        What tables and figures call it.
    start : callable
        Takes the first w, and returns the first state.
    update : callable
        Takes (gradient, state, t), with t from 1, and returns (direction, state). Then w moves by
        the step size times that direction.
    step_size : float or callable
        The default step, or a function that gives it from the matrix of points y_i x_i. A
        function's step is divided by k if the loss has the tail a exp(-k m).
    gradient : str
        Which gradient `update` gets: "full", that of the summed loss; "normalised", that divided
        by the sum of the loss's negative derivatives; or one row's, with the rows "shuffled" in
        each epoch or "sampled" with replacement.
    norm : str, optional
        The norm whose margin it is expected to maximise: "l2", "l-infinity" or "l1".

    Examples
    --------
    >>> from svmscratch import Problem
    >>> from svmscratch.implicit_bias import gradient_descent
    >>> clipped = Optimiser("clipped", lambda w: None, lambda g, state, t: (-g.clip(-1, 1), state))
    >>> problem = Problem([[1, 1], [1, -2], [3, 0]], [1, 1, 1], intercept=False)
    >>> gradient_descent(problem, step_size=0.1, steps=1, optimiser=clipped).w[-1]
    array([ 0.1 , -0.05])
    """

    name: str
    start: Callable[[Array], Any]
    update: Callable[[Array, Any, int], tuple[Array, Any]]
    _: KW_ONLY
    step_size: float | Callable[[Matrix], float] = safe_step
    gradient: str = "full"
    norm: str | None = None
    plain: bool = field(default=False, init=False, repr=False)

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and callable(self.start) and callable(self.update)):
            raise InputError("An Optimiser takes a name and two functions: start and update.")
        if self.gradient not in GRADIENTS:
            raise InputError(f"gradient must be one of {GRADIENTS}, not {self.gradient!r}.")
        if self.norm not in (*NORMS, None):
            raise InputError(f"norm must be None or one of {tuple(NORMS)}, not {self.norm!r}.")
        # It is derived, so that a copy with another update cannot claim plain descent's flow.
        object.__setattr__(self, "plain", self.update == _descend and self.gradient == "full")

    @property
    def normalised(self) -> bool:
        """Whether `update` gets the normalised gradient, which does not shrink as the loss does."""
        return self.gradient == "normalised"

    @property
    def other_norm(self) -> bool:
        """Whether it is known to maximise the margin in another norm than the SVM's, l2."""
        return self.norm not in ("l2", None)

    @property
    def stochastic(self) -> bool:
        """Whether each step sees one row."""
        return self.gradient in ("shuffled", "sampled")

    def default_step(self, Z: Matrix, loss: Loss | None = None) -> float:
        """The step on these points y_i x_i, if none is given. The default loss is the logistic."""
        loss = loss or Logistic()
        rule = self.step_size
        if not callable(rule):
            size = rule
        elif rule in (safe_step, _row_step) and not self.normalised:
            # These two are the inverse of a bound on the loss's curvature, which the weights scale.
            size = cast(Any, rule)(Z, loss.weights) / loss.relative_curvature
        else:
            # The others limit a step's change in the margins, whose natural unit is 1 / k.
            size = rule(Z) / loss.tail.rate
        return as_positive(size, f"The step_size of {self.name}")


def _no_state(w: Array) -> None:
    return None


def _descend(gradient: Array, state: None, t: int) -> tuple[Array, None]:
    return -gradient, None


def _heavy_ball(gradient: Array, velocity: Array, t: int) -> tuple[Array, Array]:
    velocity = HEAVY_BALL_MOMENTUM * velocity - gradient
    return velocity, velocity


def _accelerate(gradient: Array, velocity: Array, t: int) -> tuple[Array, Array]:
    """Growing momentum on a normalised gradient, much as in Ji, Srebro and Telgarsky (2021)."""
    velocity = momentum(t) * velocity - gradient
    return velocity, velocity


def momentum(t: int) -> float:
    """The share of its velocity that the accelerated optimiser keeps at step t."""
    return t / (t + MOMENTUM_DELAY)


def _twice_row_step(Z: Matrix) -> float:
    """Normalised descent is stable below 2 / max |z_i|^2, and momentum raises that limit."""
    return 2 * _row_step(Z)


def _no_moments(w: Array) -> tuple[Array, Array]:
    return np.zeros_like(w), np.zeros_like(w)


def _adam(gradient: Array, moments: Any, t: int, epsilon: float = ADAM_EPSILON) -> Any:
    """The gradient's running mean, divided by its running root mean square."""
    mean, rms = moments
    mean = ADAM_MEAN_DECAY * mean + (1 - ADAM_MEAN_DECAY) * gradient
    # The root is kept, and updated by hypot, because the square of a tiny gradient underflows.
    rms = np.hypot(math.sqrt(ADAM_SQUARE_DECAY) * rms, math.sqrt(1 - ADAM_SQUARE_DECAY) * gradient)
    # Both started at 0, so they are too small at first. These divisions correct that bias.
    corrected_mean = mean / (1 - ADAM_MEAN_DECAY**t)
    corrected_rms = rms / math.sqrt(1 - ADAM_SQUARE_DECAY**t)
    divisor = np.maximum(corrected_rms + epsilon, np.finfo(float).tiny)
    return -corrected_mean / divisor, (mean, rms)


def _adam_without_epsilon(gradient: Array, moments: Any, t: int) -> Any:
    direction, moments = _adam(gradient, moments, t, epsilon=0.0)
    return direction / math.sqrt(t), moments


def _sign(gradient: Array, state: None, t: int) -> tuple[Array, None]:
    """Every coordinate moves equally far. The steps must shrink, or they can miss the margin."""
    return -np.sign(gradient) / math.sqrt(t), None


def _greedy_coordinate(gradient: Array, state: None, t: int) -> tuple[Array, None]:
    """Only the steepest coordinate moves."""
    j = np.argmax(np.abs(gradient))
    direction = np.zeros_like(gradient)
    direction[j] = -np.sign(gradient[j]) / math.sqrt(t)
    return direction, None


def _coordinate_step(Z: Matrix) -> float:
    """The step along one coordinate that can move a margin by 1."""
    largest_entry = float(abs(Z).max())
    return 1 / largest_entry if largest_entry else 1.0


def _adam_step(Z: Matrix) -> float:
    """Adam's steps do not shrink with t, so they start shorter than sign descent's."""
    return _sign_step(Z) / 10


DESCENT = Optimiser("descent", _no_state, _descend, norm="l2")
ACCELERATED = Optimiser("accelerated", np.zeros_like, _accelerate,
                        step_size=_twice_row_step, gradient="normalised", norm="l2")  # fmt: skip
_BUILT_IN = (
    DESCENT,
    ACCELERATED,
    Optimiser("heavy-ball", np.zeros_like, _heavy_ball, norm="l2"),
    Optimiser("sgd", _no_state, _descend, step_size=_row_step, gradient="shuffled", norm="l2"),
    Optimiser("adam", _no_moments, _adam, step_size=_adam_step, norm="l2"),
    Optimiser("adam-no-epsilon", _no_moments, _adam_without_epsilon,
              step_size=_sign_step, norm="l-infinity"),
    Optimiser("sign", _no_state, _sign,
              step_size=_sign_step, gradient="normalised", norm="l-infinity"),
    Optimiser("coordinate", _no_state, _greedy_coordinate,
              step_size=_coordinate_step, gradient="normalised", norm="l1"),
)  # fmt: skip
OPTIMISERS = {optimiser.name: optimiser for optimiser in _BUILT_IN}


def as_optimiser(value: Any) -> Optimiser:
    """An Optimiser, or the built-in one of that name."""
    if isinstance(value, Optimiser):
        return value
    if isinstance(value, str) and value in OPTIMISERS:
        return OPTIMISERS[value]
    raise InputError(
        f"There is no optimiser {value!r}. Give an Optimiser, or one of: {', '.join(OPTIMISERS)}."
    )
