"""Reports, pages and figures say only what holds for a weighted run, or for a user's own loss."""

import json
from functools import cache

import numpy as np
import pytest

from svmscratch import Problem, figures, solve
from svmscratch.implicit_bias import CustomLoss, check_alpha_condition
from svmscratch.views.figures.overview import of_alpha_report
from svmscratch.views.figures.style import panels
from svmscratch.views.page.limit_player import limit_player
from svmscratch.views.page.player import Absent
from svmscratch.views.reports.bias import alpha_blocks, alpha_record

LOSSES = {
    "logistic": "logistic",
    "steep": CustomLoss(
        "steep", lambda m: 5 * np.exp(-3 * m), lambda m: -15 * np.exp(-3 * m), "exponential"
    ),
    "inverse": CustomLoss(
        "inverse",
        lambda m: np.where(m > 0, 1 / (1 + m), 1 - m),
        lambda m: np.where(m > 0, -1 / (1 + m) ** 2, -1),
        "polynomial",
    ),
}
TIED = ((1, -1), (1, 0), (1, 1))


@cache
def report_of(loss, last_weight, Z=TIED):
    problem = Problem(Z, [1, 1, 1], intercept=False, sample_weight=[1, 1, last_weight])
    return check_alpha_condition(solve(problem), steps=30, loss=LOSSES[loss])


def text_of(report):
    return " ".join(map(repr, alpha_blocks(report)))


@pytest.mark.parametrize(
    ("loss", "last_weight", "formula", "term", "typeset"),
    [
        ("logistic", 1, "eta t exp(-y f(x))", "that exp(-y v.x)", r"t\, e^{-y"),
        ("logistic", 4, "eta t c exp(-y f(x))", "that c exp(-y v.x)", r"t\, c\, e^{-y"),
        ("steep", 4, "eta t c a k^2 exp(-k y f(x))", "c exp(-k y v.x)", r"c\, a\, k^2\, e^{-k"),
    ],
)
def test_the_formula_shown_is_the_one_measured(loss, last_weight, formula, term, typeset):
    report = report_of(loss, last_weight)
    text = text_of(report)
    assert formula in text and term in text
    assert formula in repr(limit_player(report))
    assert typeset in figures.plot_alpha_history(report, panels(1, 1)[1][0]).get_ylabel()
    weighted = last_weight != 1
    assert ("its sample weight, c" in text) == weighted
    assert ("most evenly spread" in text) != weighted
    assert ("greatest relative entropy" in text) == weighted
    assert alpha_record(report)["descent"]["weighted"] == weighted


def test_an_own_tail_is_given_and_labelled_and_no_rate_is_claimed():
    report = report_of("steep", 4)
    assert "continued as 5 exp(-3 m)" in repr(alpha_blocks(report)[0])
    assert "a = 5 and k = 3" in text_of(report)
    assert "error falls as" not in text_of(report)
    assert "error falls as" in text_of(report_of("logistic", 4))


@pytest.mark.parametrize("Z", [TIED, ((1, 0), (1, 2), (3, 3))])
def test_a_polynomial_tail_gets_angles_and_no_claim(Z):
    report = report_of("inverse", 4, Z)
    text = text_of(report)
    assert "angle (degrees)" in text and "summed inverse loss" in text
    for claim in ("never told about margins", "form 1", "assum", "largest alphas"):
        assert claim not in text
    assert isinstance(limit_player(report), Absent)
    record = json.loads(json.dumps(alpha_record(report)))
    assert (record["descent"]["loss"], record["descent"]["tail"]) == ("inverse", "polynomial")

    _, angles = of_alpha_report(report)
    ax = angles.draw(ax=panels(1, 1)[1][0])
    assert "angle" in ax.get_ylabel() and "not-applicable" in ax.get_title()
    assert ax.lines[0].get_ydata()[-1] == pytest.approx(np.degrees(report.angle))
