from dataclasses import replace

import numpy as np
import pytest

from svmscratch import load_dataset
from svmscratch.implicit_bias.experiments import figure_1, figure_2, figure_3, paper
from svmscratch.implicit_bias.experiments.claims import claims


def verdicts(experiment):
    return [claim.reproduced for claim in claims(experiment)]


def altered(experiment, index, **changes):
    runs = list(experiment.runs)
    runs[index] = replace(runs[index], **changes)
    return replace(experiment, runs=tuple(runs))


@pytest.fixture(scope="module")
def logistic():
    return figure_2(steps=30)


@pytest.mark.slow
def test_figure_2_reproduces_and_starts_where_theory_says(logistic):
    assert verdicts(logistic) == [True] * 8
    top = np.linalg.norm(load_dataset("mnist-0v8").X, 2) ** 2 / 4000
    for run in logistic.runs:
        assert (run.loss[0], run.sharpness[0]) == pytest.approx((np.log(2), top))


def test_each_claim_rejects_a_run_that_contradicts_it(logistic):
    small, large = logistic.runs[:2]
    for claim, wrong in [
        (0, altered(logistic, 0, rises=1, last_rise=3)),
        (1, altered(logistic, 0, sharpness=np.append(small.sharpness[:-1], 201))),
        (1, altered(logistic, 0, sharpness=np.append(small.sharpness[:-1], np.nan))),
        (2, altered(logistic, 1, rises=0, last_rise=None)),
        (2, altered(logistic, 1, loss=np.append(large.loss[:-1], 1))),
        (2, altered(logistic, 1, stopped="it diverged")),
        (3, altered(logistic, 1, sharpness=np.minimum(large.sharpness, 19))),
    ]:
        assert verdicts(wrong) == [k != claim for k in range(8)]


def test_a_run_that_stopped_early_bears_out_no_claim_about_every_step(logistic):
    assert verdicts(altered(logistic, 0, stopped="it diverged"))[:2] == [False, False]


def test_figure_1_compares_accuracy_from_one_start():
    experiment = figure_1(steps=6, width=32, samples=100)
    small, large = experiment.runs
    assert (small.loss[0], experiment.test_samples) == (large.loss[0], 4900)
    assert small.loss[-1] < small.loss[0] and len(large.test_accuracy) == len(large.sharpness) == 7
    for lead in (0.01, 0, -0.01):
        other = altered(experiment, 1, test_accuracy=small.test_accuracy + lead)
        assert verdicts(other)[-1] is (lead > 0)


def test_the_sample_has_every_digit_and_is_not_tested_on(monkeypatch):
    seen = []
    monkeypatch.setattr(paper, "train", lambda net, *a, test, **k: seen.append((net, test)))
    figure_1(width=2)
    network, (X, y) = seen[0]
    assert np.bincount(network.truth[1], minlength=10).min() > 70
    assert (np.bincount(network.truth[1]) + np.bincount(y)).tolist() == [500] * 10
    assert not {row.tobytes() for row in network.a[0]} & {row.tobytes() for row in X}


def test_figure_3_needs_a_margin_that_is_positive_and_growing():
    experiment = figure_3(steps=200, width=100, samples=100)
    margin = experiment.runs[1].margin
    assert margin[0] < 0 and verdicts(experiment) == [True]
    for wrong in (margin - 2 * margin.max(), np.append(margin[:-1], 0.9 * margin[100])):
        assert verdicts(altered(experiment, 1, margin=wrong)) == [False]


def test_the_seed_decides_the_run():
    a, b, c = (figure_3(steps=2, width=8, samples=20, seed=s).runs[0].loss for s in (1, 1, 2))
    assert a.tolist() == b.tolist() != c.tolist()
