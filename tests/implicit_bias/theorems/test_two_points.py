from dataclasses import replace

import numpy as np
import pytest

from svmscratch.implicit_bias import check_two_points
from svmscratch.implicit_bias.theorems.divergence import divergence_rows
from svmscratch.implicit_bias.theorems.iterates import descend


@pytest.mark.parametrize("seed", range(30))
def test_every_start_that_meets_the_hypotheses_diverges(seed):
    rng = np.random.default_rng(seed)
    start = (rng.uniform(0, 2), rng.choice([-1, 1]) * 10 ** rng.uniform(0, 2))
    report = check_two_points(rng.uniform(0.01, 0.25), 4 * 250 ** rng.random(), 100, start=start)
    assert all(row.verdict == "holds" for row in report.rows[:4])
    assert all(row.verdict != "fails" for row in report.rows)
    assert report.exponential.stopped and report.exponential.log_v[-1] > 700


def test_claim_c_is_tight_at_the_corner_of_the_hypotheses():
    row = check_two_points(0.25 - 1e-9, 4, 10, start=(2, 1))["4.2C"]
    assert (row.verdict, row.step) == ("holds", 0) and row.log_looseness < 1e-8
    assert check_two_points(0.3, 4, 10, start=(2, 1))["4.2C"].verdict == "not-applicable"


def test_a_wrong_divergence_fails():
    run = check_two_points(steps=10).exponential
    for index, change in enumerate(
        [{"log_w": run.log_w + 2.5}, {"log_w": run.log_w - 1.5}, {"log_w": run.log_w + 2.5},
         {"sign": abs(run.sign)}]
    ):  # fmt: skip
        assert divergence_rows(replace(run, **change))[index].verdict == "fails"


@pytest.mark.parametrize(
    ("names", "step", "change"),
    [
        (["5.2 lower", "5.2 upper"], 200, [0.05, 0]),
        (["5.3 upper", "5.4", "5.5"], 200, [0, 0.01]),
        (["5.3 lower"], 5, [0, -1.5]),
        (["5.1"], 200, [0, 5]),
        (["5.6"], 200, [0, 8]),
    ],
)
def test_one_moved_iterate_fails_section_5(names, step, change):
    W = np.array(list(descend(np.array([[0.2, 1], [0.2, -1]]), np.array([0.0, 1]), 4, 300)))
    W[step] += np.abs(change) * np.array([1, np.sign(W[step - 1, 1]) or 1])
    report = check_two_points(steps=10, iterates=W)
    assert [report[name].verdict for name in names] == ["fails"] * len(names)


def test_section_5_holds_only_on_descents_own_steps():
    Z, start = np.array([[0.2, 1], [0.2, -1]]), np.array([0.0, 1])
    right, other = (check_two_points(iterates=descend(Z, start, eta, 50)) for eta in (4, 3.9))
    assert not right.reason and "from step 1 on" in other.reason
    assert repr(other).startswith("TwoPointReport(not-applicable")
