"""The two forms in which every kind of SVM is stated: a dual to solve, and a primal to check by.

A row of X gives one constraint, or in regression two: one for each side of the tube. So the arrays
here have a row for each side and a column for each point.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from svmscratch._utils.arrays import Array

# In a primal objective, a shortfall below this is put down to rounding, and is not charged C.
FORGIVEN = 1e-9


@dataclass(frozen=True, eq=False)
class Dual:
    """Maximise p.beta - beta.K.beta / 2, where 0 <= signs * beta <= bounds, with fixed sums.

    Each of `groups` marks some of the variables, and their beta must add up to its entry of `sums`.
    The intercept b is `offset` plus the mean of those constraints' multipliers.
    """

    p: Array
    signs: Array
    bounds: Array
    groups: list[Array]
    sums: list[float]
    offset: float = 0.0


class Statements(NamedTuple):
    """The four KKT conditions of one kind of SVM, as formulas."""

    stationarity: str
    primal_feasibility: str
    dual_feasibility: str
    complementary_slackness: str


@dataclass(frozen=True, eq=False)
class Primal:
    """A claimed answer, set in the primal that every kind of SVM has:

        minimise    scale * (|w|^2 / 2 + sum(bounds * slack) + shift)
        subject to  signs * f(x) >= levels - slack,   slack >= 0

    `shift` is the cost of the model's other variables, at their claimed values.
    """

    f: Array
    signs: Array
    levels: Array
    alpha: Array  # the multiplier of each constraint
    bounds: Array
    statements: Statements
    unit: float = 1.0
    shift: float = 0.0
    scale: float = 1.0
    balance: float = 0.0  # Stationarity in b asks that sum(signs * alpha) be this.
    misspent: float = 0.0  # how far stationarity in any other variable is off, as a share
    C: float = 1.0
    epsilon: float | None = None

    @cached_property
    def margins(self) -> Array:
        """1 where a constraint holds exactly, and more where it has room. To classify, y f(x)."""
        return self.signs * self.f / self.unit + (1 - self.levels / self.unit)

    @property
    def free(self) -> Array:
        """Whether each multiplier is strictly between 0 and its bound."""
        return (self.alpha > 0) & (self.alpha < self.bounds)

    @property
    def size(self) -> float:
        """About how far the objective moves if every margin moves by 1."""
        return float(np.abs(self.alpha).sum() * self.unit * self.scale)

    def objective(self, squared_norm: float, forgiven: Array | float = FORGIVEN) -> float:
        """The primal objective, with no more slack than f needs.

        A margin that falls short of 1 by rounding costs C times as much, and makes a hard margin
        infeasible. A classifier can stretch (w, b) until such points reach 1, which is feasible, so
        its result is a true upper bound. Other models pay alpha for a shortfall up to `forgiven`.
        """
        margins = np.where(self.bounds > 0, self.margins, 1.0)
        prices, shortest = np.broadcast_to(self.bounds, margins.shape), 1.0
        if (self.levels == self.unit).all():  # It is a classifier.
            shortest = float(margins[self.alpha < self.bounds].min(initial=1.0))
        else:
            prices = np.where(1 - margins <= forgiven, np.abs(self.alpha), prices)

        def stretched(by: float) -> float:
            slack = (1 - margins / by) * self.unit
            with np.errstate(over="ignore"):
                return float(squared_norm / by / by / 2 + prices[slack > 0] @ slack[slack > 0])

        least = min(stretched(1.0), stretched(shortest)) if shortest > 0 else stretched(1.0)
        return self.scale * (least + self.shift)
