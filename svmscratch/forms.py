"""The two forms in which every kind of SVM states itself: a dual to solve, and a primal to check.

Each point gives one constraint, or in regression two: one for each side of the tube. So the arrays
here have a row for each side and a column for each point. A classifier has only one side.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from svmscratch._utils.arrays import Array, dot

# In a primal objective, a margin that is short by up to this is put down to rounding.
ROUNDING_SHORTFALL = 1e-9


def unit_margin(multipliers: Array) -> Array:
    """1 for each dual, whatever its multipliers are. Those are along the last axis."""
    return np.ones(multipliers.shape[:-1])


@dataclass(frozen=True, eq=False)
class Dual:
    """Maximise p.beta - beta.K.beta / 2, where 0 <= signs * beta <= bounds, with fixed sums.

    For the ordinary classifier, beta = y * alpha, p = y, signs = y and bounds = C.

    `groups` has the index of each variable's group, and a group's beta must add up to its entry of
    `sums`. If there are no sums, every index is 0.

    The last three fields are the way back from an answer to f. It is divided by its `margin`, which
    is a function of the sums' multipliers. The intercept b is then `offset` plus their mean, after
    `settle`, if there is one, has moved it within the solver's tolerance.
    """

    p: Array
    signs: Array
    bounds: Array
    groups: Array
    sums: list[float]
    offset: float = 0.0
    margin: Callable[[Array], Array] = unit_margin
    settle: Callable[..., float] | None = None


class Statements(NamedTuple):
    """The four KKT conditions of one kind of SVM, as formulas to print."""

    stationarity: str
    primal_feasibility: str
    dual_feasibility: str
    complementary_slackness: str


@dataclass(frozen=True, eq=False)
class Primal:
    """A claimed answer, placed in the primal that every kind of SVM has:

        minimise    scale * (|w|^2 / 2 + sum(bounds * slack) + shift)
        subject to  signs * f(x) >= levels - slack,   slack >= 0

    For the ordinary classifier, signs = y, levels = 1, bounds = C, scale = 1 and shift = 0.
    """

    f: Array  # the decision value of each point
    signs: Array
    levels: Array
    alpha: Array  # the multiplier of each constraint
    bounds: Array
    statements: Statements
    unit: float = 1.0  # the change in f that counts as 1 in a tolerance
    shift: float = 0.0  # the cost of the model's other variables, at their claimed values
    scale: float = 1.0  # It is not 1 only for a NuProblem, whose answer was divided by rho.
    balance: float = 0.0  # what sum(signs * alpha) must be, by stationarity in b
    stationarity_error: float = 0.0  # the relative error of stationarity in any other variable
    C: float = 1.0  # the price of slack before the rows' weights, for `Solution.C` to report
    epsilon: float | None = None  # the half-width of a regression's tube

    @cached_property
    def margins(self) -> Array:
        """1 + (signs * f(x) - levels) / unit, which for a classifier is y f(x).

        It is 1 where a constraint holds as an equality, and below 1 where it needs slack.
        """
        return self.signs * self.f / self.unit + (1 - self.levels / self.unit)

    @property
    def free(self) -> Array:
        """Whether each multiplier is strictly between 0 and its bound."""
        return (self.alpha > 0) & (self.alpha < self.bounds)

    @property
    def size(self) -> float:
        """About how far the objective moves if every margin moves by 1."""
        return float(np.abs(self.alpha).sum() * self.unit * self.scale)

    def objective(self, squared_norm: float, excused: Array | float = ROUNDING_SHORTFALL) -> float:
        """The primal objective, with no more slack than f needs.

        Rounding can leave a margin just short of 1. At a price of C, that slack would swamp the
        objective if C is large, and make it infinite for a hard margin. There are two remedies:

        - A classifier scales (w, b) up until such points reach 1, if that costs less. The scaled
          answer is feasible, so its objective is a true upper bound.
        - Scaling does not help the other kinds, so they price a shortfall of up to `excused` at
          alpha instead of C.
        """
        margins = np.where(self.bounds > 0, self.margins, 1.0)
        prices = np.broadcast_to(self.bounds, margins.shape)

        def cost(divisor: float) -> float:
            """|w|^2 / 2 + sum(prices * slack), once (w, b) is divided by that number."""
            slack = (1 - margins / divisor) * self.unit
            short = slack > 0
            with np.errstate(over="ignore"):
                penalty = dot(prices[short], slack[short])
                return float(squared_norm / divisor / divisor / 2 + penalty)

        is_classifier = (self.levels == self.unit).all()
        if is_classifier:
            least = cost(1.0)
            smallest_margin = float(margins[self.alpha < self.bounds].min(initial=1.0))
            if smallest_margin > 0:
                least = min(least, cost(smallest_margin))
        else:
            prices = np.where(1 - margins <= excused, np.abs(self.alpha), prices)
            least = cost(1.0)
        return self.scale * (least + self.shift)
