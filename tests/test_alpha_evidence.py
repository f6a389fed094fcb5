"""A slice of benchmarks/alpha_check.py."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from svmscratch.implicit_bias import check_limit


@pytest.fixture
def evidence(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    return import_module("alpha_check")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10))
def test_a_true_alpha_holds_and_one_that_is_off_does_not(evidence, seed):
    found = evidence.trial(seed)
    assert (found.outcome, found.caught) == ("holds", True), found.reason


def test_steps_that_still_overshoot_are_too_early(evidence):
    assert evidence.trial(10).outcome == "too-early"


@pytest.mark.slow
def test_a_flow_that_stalls_in_rounding_says_so(evidence):
    found = evidence.trial(40)  # an offset of 1e8
    assert found.outcome == "too-early" and "too few digits" in found.reason


def test_a_wrong_solver_is_counted(evidence, monkeypatch):
    solve = evidence.solve
    monkeypatch.setattr(evidence, "solve", lambda *given: evidence.spoiled(solve(*given), 0))
    assert evidence.trial(0).wrong


@pytest.mark.slow
def test_a_limit_whose_margin_points_are_lost_in_rounding_is_undecidable(evidence):
    problem = evidence.random_case(7075)[0]
    labels = np.random.default_rng(7075).integers(3, size=problem.n)
    assert check_limit(problem.X, labels, steps=50).basis == "undecidable in float64"
