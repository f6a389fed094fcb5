"""Gives a figure's axes at least three ticks, where matplotlib would be content with two."""

import math

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import (
    Locator,
    LogFormatterSciNotation,
    LogLocator,
    MaxNLocator,
    NullFormatter,
    SymmetricalLogLocator,
)

from svmscratch._utils.arrays import Array
from svmscratch.views.blocks import number
from svmscratch.views.page.ticks import FEWEST_TICKS, round_ticks


class BetweenPowers(Locator):
    """The ticks of a logarithmic axis, and more between its powers of ten if those are too few."""

    def __init__(self, powers: Locator) -> None:
        self.powers = powers

    def __call__(self) -> list[float]:
        low, high = sorted(self.axis.get_view_interval())  # type: ignore[union-attr]
        powers = [tick for tick in self.powers() if _is_a_power(tick)]
        for factors in ((1,), (1, 3), (1, 2, 5)):
            ticks: Array = np.unique(np.outer(powers, factors))
            if np.count_nonzero((low <= ticks) & (ticks <= high)) >= FEWEST_TICKS:
                return ticks.tolist()
        return [value for value, _ in round_ticks(low, high)]

    # matplotlib also asks a locator for the axis's limits, and those stay as they were.
    def nonsingular(self, v0: float, v1: float) -> tuple[float, float]:
        return self.powers.nonsingular(v0, v1)

    def view_limits(self, vmin: float, vmax: float) -> tuple[float, float]:
        return self.powers.view_limits(vmin, vmax)


class PowersOrPlain(LogFormatterSciNotation):
    """Labels powers of ten as powers, unless there are other ticks: 3 is shorter than 3 x 10^0."""

    def format_ticks(self, values: list[float]) -> list[str]:
        if all(map(_is_a_power, values)):
            return super().format_ticks(values)
        return [self.fix_minus(number(value, 12)) for value in values]


def ask_for_enough_ticks(axis: Axis) -> None:
    """Ticks that a figure has placed itself are left as they are."""
    locator = axis.get_major_locator()
    if isinstance(locator, MaxNLocator):
        locator.set_params(min_n_ticks=FEWEST_TICKS)
    elif isinstance(locator, LogLocator | SymmetricalLogLocator):
        axis.set_major_locator(BetweenPowers(locator))
        if isinstance(axis.get_major_formatter(), LogFormatterSciNotation):
            axis.set_major_formatter(PowersOrPlain())
            axis.set_minor_formatter(NullFormatter())


def _is_a_power(tick: float) -> bool:
    """Whether it is a power of ten, of either sign. The 0 between the signs counts as one."""
    return tick == 0 or round(math.log10(abs(tick)), 12).is_integer()
