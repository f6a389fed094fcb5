"""The losses that descent minimises, each a function of the margins m_i = z_i . w.

    exponential   L = sum_i exp(-m_i)                     q_i = exp(-m_i)
    logistic      L = sum_i log(1 + exp(-m_i))            q_i = exp(-m_i) / (1 + exp(-m_i))
    softmax       L = sum_i log(1 + sum_k exp(-m_ik))     q_ik = exp(-m_ik) / (1 + sum_k exp(-m_ik))

The softmax is for more than two classes, and has a margin m_ik for each of point i's wrong classes.

q is the negative derivative, -dL/dm, so the gradient is -sum_i q_i z_i. The three differ only in
q's denominator, which tends to 1 as the margins grow. That is why they end at the same SVM.

A sample weight c_i multiplies point i's term of L, and so its q. A user's own loss may have the
tail a exp(-k m) in place of exp(-m). So in general, with a = k = 1 for the three above,

    q_i = k tail_i / denominator_i,    where    tail_i = c_i a exp(-k m_i)
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from svmscratch._numerics.pairs import Pairs
from svmscratch._utils.arrays import EPS, Array, Matrix
from svmscratch.errors import InputError, Option
from svmscratch.implicit_bias.descent.custom_loss import CustomLoss
from svmscratch.implicit_bias.descent.tails import ExponentialTail

# Past this margin, 1 + exp(-m) is 1 in float64, and each built-in loss equals the exponential one.
TAIL = -math.log(EPS / 4)
UNIT_TAIL = ExponentialTail(log_scale=0.0, rate=1.0, start=TAIL)
# The search for b takes a few Newton steps. This many leaves room for it to fall back on bisection.
MOST_INTERCEPT_STEPS = 200
# A rise in log L counts only above this share of 1 + |log L|. A smaller one is rounding error, as
# when w has all but stopped.
LEAST_RISE = 1e-12


@dataclass(frozen=True, eq=False)
class Loss(ABC):
    """A loss, summed over the points.

    `signs` holds the labels y if the model has an intercept. The margins are then z_i . w + y_i b,
    where b minimises the loss for that w. Each z_i . w alone is called a score.

    `weights` holds a positive sample weight for each margin, or is None if they are all 1.
    """

    signs: Array | None = field(default=None, kw_only=True)
    weights: Array | None = field(default=None, kw_only=True)

    @abstractmethod
    def log_denominators(self, margins: Array) -> Array:
        """The logarithm of each q's denominator."""

    @abstractmethod
    def log_value(self, margins: Array) -> Array:
        """log L, which does not underflow as L does."""

    @abstractmethod
    def decay_rates(self, margins: Array, moves: Array) -> Array:
        """How fast each log q falls as the margins change: the product -d(log q)/dm @ moves.

        Each column of `moves` is one change to all the margins, and gives one column of the result.
        The columns of Z are the changes that w's entries make, so the Hessian of L in w is
        Z^T diag(q) decay_rates(margins, Z).
        """

    def hessian(self, Z: Matrix, margins: Array, q: Array) -> Array:
        """That Hessian. Any multiple of the true q gives the same multiple of it."""
        return Z.T @ (q[:, None] * self.decay_rates(margins, Z))

    @property
    def exponential_tail(self) -> bool:
        """Whether the loss ends as a exp(-k m). The alpha condition and the flow need that."""
        return True

    @property
    def tail(self) -> ExponentialTail:
        """That a and k. A loss with no such tail has 1 for both, and never reaches its start."""
        return UNIT_TAIL

    @property
    def convex(self) -> bool:
        return True

    @property
    def relative_curvature(self) -> float:
        """How many times shorter a step must be on this loss than on the built-in ones."""
        return 1.0

    @cached_property
    def log_weights(self) -> Array | float:
        return 0.0 if self.weights is None else np.log(self.weights)

    def log_tails(self, margins: Array) -> Array:
        """log(c a exp(-k m)) for each margin m."""
        return self.log_weights + self.tail.log_scale - self.tail.rate * margins

    def margins_at(self, log_tails: Array) -> Array:
        """The inverse of `log_tails`."""
        return (self.log_weights + self.tail.log_scale - log_tails) / self.tail.rate

    def log_derivatives(self, margins: Array) -> Array:
        """log q, with the weights."""
        return self.log_weights - margins - self.log_denominators(margins)

    def has_shares(self, margins: Array) -> bool:
        """Whether q / sum(q) is known. A user's q can overflow, or be 0 at every point."""
        return True

    def total_weight(self, rows: int) -> float:
        """What the sum over that many rows is divided by, to give the mean loss."""
        return rows if self.weights is None else float(self.weights.sum())

    def of_rows(self, rows: Array | slice) -> Self:
        """The same loss on some of the rows."""
        if self.signs is None and self.weights is None:
            return self
        signs = None if self.signs is None else self.signs[rows]
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, signs=signs, weights=weights)

    def margins(self, scores: Array) -> Array:
        """The margins, given the scores."""
        if self.signs is None:
            return scores
        return scores + self.signs * self.intercept(scores)

    def least_margin(self, scores: Array) -> float:
        """The smallest margin. With an intercept, b is the one that makes it largest."""
        if self.signs is None:
            return float(scores.min())
        least_negative = scores[self.signs < 0].min()
        least_positive = scores[self.signs > 0].min()
        return float(least_negative + least_positive) / 2

    def intercept(self, scores: Array) -> float:
        """The b that minimises the loss: the one at which both classes' q have the same sum.

        The logarithm of the ratio of those sums falls steadily with b, and for the exponential
        loss it is a straight line. Newton's method finds its root, with bisection as a safeguard.
        """
        y = self.signs
        if y is None:
            return 0.0
        positive = y > 0
        negative = y < 0
        # Start from the answer for the loss's tail, which stands if every margin is in the tail.
        rate = self.tail.rate
        log_tails = self.log_tails(scores)
        b = (log_sum_exp(log_tails[positive]) - log_sum_exp(log_tails[negative])) / (2 * rate)
        if (scores + y * b).min() > self.tail.start:
            return b
        # The root is between `low` and `high`. A step is at most `reach`, which doubles as needed.
        low = -math.inf
        high = math.inf
        reach = float(np.abs(scores).max()) + math.log(len(y)) / rate
        for _ in range(MOST_INTERCEPT_STEPS):
            margins = scores + y * b
            log_q = self.log_derivatives(margins)
            log_positive_sum = log_sum_exp(log_q[positive])
            log_negative_sum = log_sum_exp(log_q[negative])
            log_ratio = log_positive_sum - log_negative_sum
            if log_ratio > 0:
                low = b
            else:
                high = b
            # `slope` is how fast log_ratio falls with b. It weights each q by its share of its own
            # class's sum.
            class_shares = np.exp(log_q - np.where(positive, log_positive_sum, log_negative_sum))
            slope = float((y * class_shares) @ self.decay_rates(margins, y[:, None])[:, 0])
            move = log_ratio / max(slope, EPS * rate)
            if not abs(move) * rate > math.sqrt(EPS):  # The error after it is about its square.
                return b + move
            if high - low <= EPS * reach:  # A derivative with a jump has no root to converge to.
                return b
            if abs(move) > reach:
                move = math.copysign(reach, move)
                reach *= 2
            if b + move == b:
                return b
            b = b + move if low < b + move < high else (low + high) / 2
        return b


class Exponential(Loss):
    """exp(-m) for each margin m."""

    def log_denominators(self, margins: Array) -> Array:
        return np.zeros_like(margins)

    def log_value(self, margins: Array) -> Array:
        """For one row of margins, or for each of many."""
        return np.logaddexp.reduce(self.log_tails(margins), axis=-1)

    def decay_rates(self, margins: Array, moves: Array) -> Array:
        return moves


class Logistic(Loss):
    """log(1 + exp(-m)) for each margin m."""

    def log_denominators(self, margins: Array) -> Array:
        return softplus(-margins)

    def log_derivatives(self, margins: Array) -> Array:
        return self.log_weights - softplus(margins)

    def log_value(self, margins: Array) -> Array:
        """For one row of margins, or for each of many."""
        # Past TAIL, lowering every margin by the same shift multiplies the loss by exp(shift).
        # So we sum the loss at lowered margins, where it does not underflow, and undo the shift.
        shift = np.maximum(margins.min(axis=-1) - TAIL, 0)
        shifted_losses = softplus(shift[..., None] - margins)
        if self.weights is not None:
            shifted_losses *= self.weights
        return np.log(shifted_losses.sum(axis=-1)) - shift

    def decay_rates(self, margins: Array, moves: Array) -> Array:
        return sigmoid(margins)[:, None] * moves


@dataclass(frozen=True, eq=False)
class Softmax(Loss):
    """There is a row for each point i and each wrong class k, and q_ik is c_i P(k | x_i).

    `weights` has an entry for each row too, so it repeats c_i for each of point i's rows.
    """

    points: Array  # the i of each row, in rising order

    def log_denominators(self, margins: Array) -> Array:
        _, point_of_row = self._groups
        return softplus(-self._soft_minima(margins))[point_of_row]

    def log_value(self, margins: Array) -> Array:
        first_rows, _ = self._groups
        weights = None if self.weights is None else self.weights[first_rows]
        return Logistic(weights=weights).log_value(self._soft_minima(margins))

    def decay_rates(self, margins: Array, moves: Array) -> Array:
        from scipy import sparse  # Real steps on this loss never ask for its Hessian.

        first_rows, point_of_row = self._groups
        n = len(margins)
        chances = self._chances(margins)
        # This matrix sums each point's rows, weighted by P(k | x_i).
        sum_by_point = sparse.csr_array((chances, np.arange(n), np.append(first_rows, n)))
        return moves - (sum_by_point @ moves)[point_of_row]

    def hessian(self, Z: Matrix, margins: Array, q: Array) -> Array:
        if isinstance(Z, Pairs):
            return Z.gram(q, coupling=self._chances(margins))
        return super().hessian(Z, margins, q)

    def total_weight(self, rows: int) -> float:
        first_rows, _ = self._groups
        return len(first_rows) if self.weights is None else float(self.weights[first_rows].sum())

    def of_rows(self, rows: Array | slice) -> Self:
        return replace(super().of_rows(rows), points=self.points[rows])

    @cached_property
    def _groups(self) -> tuple[Array, ...]:
        """Each point's first row, and for each row, its point's number among those present."""
        _, first_rows, point_of_row = np.unique(self.points, return_index=True, return_inverse=True)
        return first_rows, point_of_row

    def _chances(self, margins: Array) -> Array:
        """P(k | x_i), for each row."""
        return np.exp(-margins - self.log_denominators(margins))

    def _soft_minima(self, margins: Array) -> Array:
        """-log sum_k exp(-m_ik), for each point. The softmax loss is the logistic loss of these."""
        first_rows, point_of_row = self._groups
        least = np.minimum.reduceat(margins, first_rows)
        terms = np.exp(least[point_of_row] - margins)
        return least - np.log(np.add.reduceat(terms, first_rows))


@dataclass(frozen=True, eq=False)
class Custom(Loss):
    """The user's own loss of each margin."""

    given: CustomLoss

    def __post_init__(self) -> None:
        if self.signs is not None and not self.convex:
            raise InputError(
                f"The {self.given.name} loss is not convex, so it may have no best b. Use ",
                Option("intercept", False),
                ", with a constant feature for a bias term.",
            )

    @property
    def exponential_tail(self) -> bool:
        return self.given.fitted_tail is not None

    @cached_property
    def tail(self) -> ExponentialTail:
        return self.given.fitted_tail or replace(UNIT_TAIL, start=math.inf)

    @property
    def convex(self) -> bool:
        return self.given.profile.convex

    @property
    def relative_curvature(self) -> float:
        # At margins of 0 or more, the logistic loss's curvature is up to 1/4 and the exponential
        # loss's is up to 1. A loss outside that range is compared with the nearer of the two.
        curvature = self.given.profile.curvature
        return max(curvature, min(1.0, 4 * curvature))

    def log_denominators(self, margins: Array) -> Array:
        margins = np.minimum(margins, self.tail.start)  # From there on, the denominator is 1.
        log_numerators = math.log(self.tail.rate) + self.log_tails(margins)
        return log_numerators - self.log_derivatives(margins)

    def log_derivatives(self, margins: Array) -> Array:
        return self.log_weights + self.given.log_derivatives(margins)

    def log_value(self, margins: Array) -> Array:
        """For one row of margins, or for each of many."""
        return np.logaddexp.reduce(self.log_weights + self.given.log_values(margins), axis=-1)

    def decay_rates(self, margins: Array, moves: Array) -> Array:
        return self.given.decay_rates(margins)[:, None] * moves

    def has_shares(self, margins: Array) -> bool:
        return self.given.has_shares(margins)


LOSSES = {"logistic": Logistic, "exponential": Exponential}


def loss_named(
    loss: str | CustomLoss, signs: Array | None = None, weights: Array | None = None
) -> Loss:
    """The Loss for what a user gave as `loss`."""
    if isinstance(loss, CustomLoss):
        return Custom(loss, signs=signs, weights=weights)
    if not (isinstance(loss, str) and loss in LOSSES):
        raise InputError(f"loss must be 'logistic', 'exponential' or a CustomLoss, not {loss!r}.")
    return LOSSES[loss](signs=signs, weights=weights)


def sigmoid(x: Array) -> Array:
    """1 / (1 + exp(-x)). Where exp overflows to infinity, that rightly gives 0."""
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-x))


def softplus(x: Array) -> Array:
    """log(1 + exp(x)), without overflow."""
    return np.logaddexp(0, x)


def log_sum_exp(values: Array) -> float:
    """log(sum(exp(values))), without overflow."""
    largest = values.max()
    return float(largest + np.log(np.exp(values - largest).sum()))


def shares_of(log_q: Array) -> Array:
    """Each point's share of the gradient, p = q / sum(q), even where every q underflows."""
    scaled = np.exp(log_q - log_q.max())
    return scaled / scaled.sum()
