"""The ticks of a page's charts."""

import math
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest

from svmscratch.views.page.limit_player import time_ticks
from svmscratch.views.page.ticks import (
    label_lines,
    label_spans,
    margin_ticks,
    powers_of_ten,
    round_ticks,
    thinned,
)


def windows():
    """From 1e-50 to 1e50 wide: round 0, beside it, and up to 1e13 widths away from it."""
    random = np.random.default_rng(0)
    for _ in range(1000):
        width = 10 ** random.uniform(-50, 50)
        far = random.choice([-1, 1]) * 10 ** random.uniform(0, 13)
        for start in (0, -1, -random.uniform(), far):
            yield start * width, (start + 1) * width


def labels(ticks):
    return [label for _, label in ticks]


def test_any_window_has_three_round_ticks_that_say_where_they_are():
    for low, high in windows():
        ticks = round_ticks(low, high)
        step = (ticks[-1][0] - ticks[0][0]) / (len(ticks) - 1)
        assert f"{step:.1e}"[:3] in ("1.0", "2.0", "5.0")
        for shown in (ticks, thinned(ticks, low, high)):
            assert 3 <= len(set(labels(shown))) == len(shown) <= 8
            assert all(low <= value == float(label) <= high for value, label in shown)
            assert ("0" in labels(shown)) == (low <= 0 <= high)


def test_no_two_labels_on_a_line_meet():
    stacked = 0
    for low, high in windows():
        ticks = thinned(round_ticks(low, high), low, high)
        lines = np.array(label_lines(ticks, low, high))
        spans = np.array(label_spans(ticks, low, high))
        stacked += lines.any()
        for line in set(lines):
            assert all(first[1] < second[0] for first, second in pairwise(spans[lines == line]))
    assert stacked


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0, 1, "0 0.2 0.4 0.6 0.8 1"),
        (-0.1, 0.3, "-0.1 0 0.1 0.2 0.3"),
        (-4.9, 9.9, "-4 -2 0 2 4 6 8"),
        (1e7, 1e7 + 0.02, "10000000 10000000.005 10000000.01 10000000.015 10000000.02"),
        (1e16, 1e16 + 2, "10000000000000000 10000000000000002"),
        (1e20, 1e20, "1e+20"),
        (0, math.inf, ""),
    ],
)
def test_round_ticks(low, high, expected):
    assert labels(round_ticks(low, high)) == expected.split()


def test_any_logarithmic_axis_has_three_ticks_that_say_where_they_are():
    random = np.random.default_rng(0)
    for _ in range(2000):
        low = random.uniform(-50, 50)
        high = low + 10 ** random.uniform(0, 2)
        ticks = powers_of_ten(low, high)
        assert 3 <= len(set(ticks)) == len(ticks) <= 8
        for value, label in ticks:
            assert low <= value <= high
            assert math.log10(float(label.replace(",", ""))) == pytest.approx(value)


def test_any_axis_of_f_has_both_margins_and_another_tick():
    random = np.random.default_rng(0)
    for below, above in 1.7 * 10 ** (6 * random.uniform(size=(2000, 2)) ** 4):
        shown = labels(margin_ticks(-below, above))
        assert {"-1", "1"} < set(shown)
        assert len(set(shown)) == len(shown)


def test_any_time_axis_has_three_ticks_on_one_line():
    for log10_t in np.geomspace(2, 1e15, 500):
        end = math.asinh(log10_t)
        ticks = time_ticks(end)
        assert len(set(labels(ticks))) == len(ticks) >= 3
        assert not any(label_lines(ticks, 0, end))


def test_a_chart_needs_no_library_but_numpy():
    program = """
import sys
for name in ("matplotlib", "scipy", "contourpy", "rich", "sklearn"):
    sys.modules[name] = None
from svmscratch.views.page import chart, markup, sources, ticks, viewport
"""
    subprocess.run([sys.executable, "-c", program], check=True)
