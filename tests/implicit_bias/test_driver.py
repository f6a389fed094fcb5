"""The driver that the checks share, and what they therefore have in common."""

from dataclasses import replace

import numpy as np
import pytest

from svmscratch import Problem, solve
from svmscratch._utils.progress import silent
from svmscratch.implicit_bias import Flow, check_alpha_condition, check_limit
from svmscratch.implicit_bias.descent.loop import Descent
from svmscratch.implicit_bias.descent.losses import Logistic
from svmscratch.implicit_bias.descent.optimisers import OPTIMISERS
from svmscratch.implicit_bias.driver import judge_miss, take_real_steps
from svmscratch.implicit_bias.verdict import Basis, Judgement, Verdict

THIN = np.array([[0.01, 1], [0.01, -0.7]])  # Steps of 100 overshoot for hundreds of steps.


def steps_on(step_size, steps, most_steps, separable=True, optimiser="descent"):
    descent = Descent(THIN, Logistic(), step_size, OPTIMISERS[optimiser])
    return take_real_steps(descent, steps, most_steps, silent, separable=separable)


@pytest.mark.parametrize("separable", [True, False])
def test_a_run_is_lengthened_only_while_it_is_unstable_and_may_be(separable):
    small = steps_on(0.1, 50, 50_000, separable)
    assert (small.records.steps, small.stable, small.advice) == (50, True, "")
    capped = steps_on(100, 50, 799, separable)
    assert (capped.records.steps, capped.stable) == (200, False)
    assert "smaller ones" in capped.advice
    large = steps_on(100, 50, 60_000, separable)
    # The overshooting is chaotic, so rounding decides at which length the run is first stable.
    assert large.stable and large.records.steps in (800, 3200, 12_800, 51_200)
    assert not steps_on(100, 50, large.records.steps - 1, separable).stable


def test_a_run_that_overflows_is_not_lengthened():
    run = steps_on(1e300, 50, 50_000)
    assert (run.records.steps, run.stable) == (0, False)
    assert "overflows" in run.records.stopped


def test_only_a_normalised_run_ends_once_it_has_settled_and_no_flow_follows_it():
    settled = steps_on(1, 50, 1_000_000, optimiser="accelerated")
    assert settled.records.steps < 100_000 and not settled.stable
    assert steps_on(1, 50, 2500, optimiser="heavy-ball").records.steps == 2500


SETTLED = Flow(np.zeros(1), np.zeros((1, 2)), np.zeros((1, 2)), settled=True, stopped=None)
GAVE_UP = replace(SETTLED, settled=False, stopped="it gave up")
ROUNDING = Judgement(Verdict.TOO_EARLY, Basis.UNDECIDABLE, "It is rounding.")


@pytest.mark.parametrize(
    ("step_size", "flow", "explanation", "verdict", "basis", "words"),
    [
        (100, None, None, "too-early", "real steps", "too large"),
        (0.1, None, ROUNDING, "too-early", "real steps", "switched off"),
        (0.1, GAVE_UP, ROUNDING, "too-early", "extrapolated", "because it gave up"),
        (0.1, replace(GAVE_UP, out_of_digits=True), None, "too-early", Basis.UNDECIDABLE, "gave"),
        (0.1, SETTLED, ROUNDING, "too-early", Basis.UNDECIDABLE, "It is rounding."),
        (0.1, SETTLED, None, "fails", "extrapolated", "settled there"),
    ],
)
def test_a_miss_fails_only_if_nothing_else_explains_it(
    step_size, flow, explanation, verdict, basis, words
):
    judged = judge_miss("It missed.", steps_on(step_size, 20, 20), flow, explanation)
    assert (judged.verdict, judged.basis) == (verdict, basis)
    assert judged.reason.startswith("It missed. ") and words in judged.reason


@pytest.mark.parametrize("Z", [np.eye(2), np.array([[1.0, 0], [3, 1]])])
def test_a_flow_that_starts_past_the_digits_of_float64_is_undecidable(Z):
    y = np.ones(len(Z))
    report = check_alpha_condition(solve(Problem(Z, y, intercept=False)), 1e13, 50)
    limit = check_limit(Z, y, 1e13, 50)
    assert report.outcome == limit.outcome == "too-early (undecidable in float64)"
    assert report.flow.out_of_digits
