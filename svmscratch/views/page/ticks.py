"""Chooses where an axis has its ticks, and keeps their labels from running into each other."""

import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import count

from svmscratch.views.blocks import number

FEWEST_TICKS = 3  # Two ticks do not show whether a scale is linear.
MOST_STEPS = 5  # An axis is at most this many steps long, unless that leaves too few ticks.
# The length of the narrowest chart's x axis, and the gap between two labels, in characters.
AXIS_LENGTH = 24
GAP = 1

Tick = tuple[float, str]  # its value and its label
Ticks = Sequence[Tick]


def round_ticks(low: float, high: float) -> Ticks:
    """At least three ticks from `low` to `high`, a step of 1, 2 or 5 times a power of ten apart."""
    if not math.isfinite(high - low):
        return []
    if high <= low:
        return [(low, number(low))]
    # Fractions are exact, so 0 comes out as 0, and 0.3 counts as three steps of 0.1.
    start, end = Fraction(str(low)), Fraction(str(high))
    steps = _round_steps(high - low)
    multiples = range(0)
    while len(multiples) < FEWEST_TICKS:
        step = next(steps)
        multiples = range(math.ceil(start / step), math.floor(end / step) + 1)
    # Far from 0, the labels need more digits to differ.
    farthest = max(abs(multiples[0]), abs(multiples[-1]))
    digits = max(len(str(5 * farthest)), 5)
    # On an axis that is only a few floats long, several multiples round to the same float.
    values = sorted({float(multiple * step) for multiple in multiples})
    return [(value, number(value, digits)) for value in values]


def powers_of_ten(low: float, high: float) -> Ticks:
    """Ticks for an axis that holds base-10 logarithms, and is at least one power of ten long.

    A short axis also has ticks between the powers, such as 3 and 30.
    """
    ticks = [_log_tick(1, int(power)) for power, _ in round_ticks(low, high) if power % 1 == 0]
    powers = range(math.floor(low), math.floor(high) + 1)
    for factors in ((1,), (1, 3), (1, 2, 5)):
        if len(ticks) < FEWEST_TICKS:
            candidates = [_log_tick(factor, power) for power in powers for factor in factors]
            ticks = in_view(candidates, low, high)
    return ticks


def with_more(ticks: Ticks, candidates: Iterable[Tick], low: float, high: float) -> Ticks:
    """The ticks, and in turn each candidate whose label has room beside those before it."""
    kept = list(ticks)
    for candidate in in_view(candidates, low, high):
        (left, right), *taken = label_spans([candidate, *kept], low, high)
        if all(end + GAP <= left or right + GAP <= start for start, end in taken):
            kept.append(candidate)
    return sorted(kept)


def margin_ticks(low: float, high: float) -> Ticks:
    """Ticks for an axis of f(x): the margins at -1 and 1, and round numbers where they fit."""
    return with_more([(-1, "-1"), (1, "1")], thinned(round_ticks(low, high), low, high), low, high)


def in_view(ticks: Iterable[Tick], low: float, high: float) -> list[Tick]:
    return [(value, label) for value, label in ticks if low <= value <= high]


def thinned(ticks: Ticks, low: float, high: float) -> Ticks:
    """Every tick, or every second or third, so that the labels fit on one line if three can."""
    values = [value for value, _ in ticks]
    zero = values.index(0) if 0 in values else 0
    kept = ticks
    for stride in count(2):
        if not any(label_lines(kept, low, high)):
            break
        fewer = ticks[zero % stride :: stride]  # If 0 has a tick, it keeps it.
        if len(fewer) < FEWEST_TICKS:
            break
        kept = fewer
    return kept


def label_lines(ticks: Ticks, low: float, high: float) -> list[int]:
    """The line under the x axis for each label, from 0: the first on which it has room."""
    ends: dict[int, float] = {}  # where the last label on each line ends
    lines = []
    for left, right in label_spans(ticks, low, high):
        line = next(line for line in count() if ends.get(line, -math.inf) + GAP <= left)
        ends[line] = right
        lines.append(line)
    return lines


def label_spans(ticks: Ticks, low: float, high: float) -> list[tuple[float, float]]:
    """Where each label starts and ends under the narrowest chart, in characters from its left."""
    spans = []
    for value, label in ticks:
        middle = (value - low) / ((high - low) or 1.0) * AXIS_LENGTH
        spans.append((middle - len(label) / 2, middle + len(label) / 2))
    return spans


def _round_steps(length: float) -> Iterator[Fraction]:
    """Ever smaller round steps, from the smallest that covers the length in MOST_STEPS."""
    power = Fraction(10) ** (math.floor(math.log10(length)) + 1)
    while True:
        for step, smaller in ((power, power / 2), (power / 2, power / 5), (power / 5, power / 10)):
            if smaller * MOST_STEPS < Fraction(str(length)):
                yield step
        power /= 10


def _log_tick(factor: int, power: int) -> Tick:
    label = f"{factor * 10**power:,}" if 0 <= power < 4 else f"{factor}e{power}"
    return power + math.log10(factor), label
