"""Sample weights: they repeat rows, leave the SVM as the limit, and move only w_tilde."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from svmscratch import RBF, InputError, Problem, Solution, solve
from svmscratch._utils.progress import silent
from svmscratch.implicit_bias import (
    Optimiser,
    check_alpha_condition,
    check_theorems,
    compare_optimisers,
    edge_of_stability,
    gradient_descent,
    gradient_flow,
    judge_iterates,
    margin_geometry,
    sharpness,
    sweep_step_sizes,
)
from svmscratch.implicit_bias.descent import loop
from svmscratch.implicit_bias.descent.loop import Descent
from svmscratch.implicit_bias.descent.losses import Exponential, Logistic, Softmax
from svmscratch.implicit_bias.descent.optimisers import OPTIMISERS
from svmscratch.implicit_bias.driver import take_real_steps

X = np.array([[-1, -3], [2, 0], [9, 9], [0, 4], [5, 5.0]])
Y = np.array([-1, 1, -1, 1, 1])
COUNTS = np.array([3, 1, 0, 5, 2])
COPIED = np.repeat(np.arange(5), COUNTS)
TIED = [[1, -1], [1, 0], [1, 1]]


def weighted_and_repeated(form=np.array, **options):
    weighted = Problem(form(X), Y, sample_weight=COUNTS, **options)
    return weighted, Problem(form(X[COPIED]), Y[COPIED], **options)


def summed_over_copies(alpha):
    return np.bincount(COPIED, alpha)


def one_class(Z, weights):
    return solve(Problem(Z, np.ones(len(Z)), intercept=False, sample_weight=weights))


@pytest.mark.parametrize("optimiser", [name for name in OPTIMISERS if name != "sgd"])
@pytest.mark.parametrize(
    ("intercept", "loss", "mean", "form"),
    [
        (False, "logistic", False, np.array),
        (False, "exponential", True, sparse.csr_array),
        (True, "logistic", True, np.array),
        (True, "exponential", False, np.array),
    ],
)
def test_a_whole_weight_repeats_the_row(optimiser, intercept, loss, mean, form):
    ours, theirs = (
        gradient_descent(problem, steps=15, loss=loss, mean=mean, optimiser=optimiser)
        for problem in weighted_and_repeated(form, intercept=intercept)
    )
    assert (ours.step_size, ours.eta) == pytest.approx((theirs.step_size, theirs.eta))
    assert ours.w == pytest.approx(theirs.w, rel=1e-9)
    assert ours.log_loss == pytest.approx(theirs.log_loss, rel=1e-9, abs=1e-12)
    assert ours.measured_alpha()[-1] == pytest.approx(
        summed_over_copies(theirs.measured_alpha()[-1])
    )
    if intercept:
        assert ours.b == pytest.approx(theirs.b)


def test_sgd_multiplies_a_rows_gradient_by_its_weight():
    problem = Problem([[1, 0], [0, 2]], [1, 1], intercept=False, sample_weight=[8, 0.5])
    epoch = gradient_descent(problem, steps=2, optimiser="sgd")
    assert epoch.step_size == 1 / 8
    assert epoch.w[-1] == pytest.approx([8 * 1 / 2 / 8, 0.5 * 2 / 2 / 8])


@pytest.mark.parametrize("loss", ["logistic", "exponential"])
@pytest.mark.parametrize("d", [3, 30])
def test_compiled_steps_repeat_the_rows_too(d, loss, monkeypatch):
    random = np.random.default_rng(d)
    Z = random.normal(size=(21, d))
    counts = random.integers(1, 6, 21)
    repeated = Problem(np.repeat(Z, counts, axis=0), np.ones(counts.sum()), intercept=False)
    expected = gradient_descent(repeated, steps=100, loss=loss)
    monkeypatch.setattr(loop, "WORTH_COMPILING", 0)
    monkeypatch.setattr(loop, "take_steps", None)
    weighted = Problem(Z, np.ones(21), intercept=False, sample_weight=counts)
    assert gradient_descent(weighted, steps=100, loss=loss).w == pytest.approx(expected.w)


@pytest.mark.parametrize("options", [{}, {"intercept": False}, {"kernel": RBF(0.1)}])
def test_the_flow_repeats_the_rows_too(options):
    ours, theirs = (
        gradient_flow(gradient_descent(problem, steps=5), until=1e4)
        for problem in weighted_and_repeated(**options)
    )
    expected = summed_over_copies(np.exp(theirs.log_alpha[-1]))
    assert np.exp(ours.log_alpha[-1]) == pytest.approx(expected, rel=1e-4)
    assert np.linalg.norm(ours.w[-1]) == pytest.approx(np.linalg.norm(theirs.w[-1]), rel=1e-5)


def test_sharpness_and_the_edge_of_stability_repeat_the_rows_too():
    weighted, repeated = weighted_and_repeated(intercept=False)
    for options in ({}, {"loss": "exponential", "mean": True}):
        expected = sharpness(repeated, [0.3, -0.2], **options)
        assert sharpness(weighted, [0.3, -0.2], **options) == pytest.approx(expected)
    ours, theirs = (edge_of_stability(p, 3, 20, mean=True) for p in (weighted, repeated))
    assert ours.log_loss == pytest.approx(theirs.log_loss)
    assert ours.sharpness == pytest.approx(theirs.sharpness)


def test_sweeps_and_comparisons_repeat_the_rows_too():
    svms = [solve(problem) for problem in weighted_and_repeated(intercept=False)]
    ours, theirs = (sweep_step_sizes(svm, [0.01], 50) for svm in svms)
    assert ours.holds and ours.runs[0].log_loss == pytest.approx(theirs.runs[0].log_loss)
    ours, theirs = (compare_optimisers(svm, ["descent"], 50).runs["descent"] for svm in svms)
    assert ours.last_gaps == pytest.approx(theirs.last_gaps)
    assert ours.alpha_error == pytest.approx(theirs.alpha_error)


def test_recorded_iterates_are_judged_on_the_weighted_loss():
    weighted, _ = weighted_and_repeated(intercept=False)
    W = gradient_descent(weighted, steps=2).w
    assert judge_iterates(weighted, W).resembles_descent
    assert not judge_iterates(replace(weighted, sample_weight=COUNTS > 0), W).resembles_descent


def test_the_softmax_weighs_points_and_keeps_the_weights_of_some_rows():
    margins = np.array([0.3, -1.0, 2.0, 0.5])
    moves = np.array([[1.0], [-2], [0.5], [3]])
    weighted = Softmax(np.array([0, 0, 1, 1]), weights=np.array([1.0, 1, 2, 2]))
    repeated = Softmax(np.array([0, 0, 1, 1, 2, 2]))
    rows = np.array([0, 1, 2, 3, 2, 3])
    assert weighted.total_weight(4) == repeated.total_weight(6) == 3
    assert weighted.log_value(margins) == pytest.approx(repeated.log_value(margins[rows]))
    q = np.exp(weighted.log_derivatives(margins))
    assert q == pytest.approx(np.bincount(rows, np.exp(repeated.log_derivatives(margins[rows]))))
    expected = repeated.decay_rates(margins[rows], moves[rows])[:4]
    assert weighted.decay_rates(margins, moves) == pytest.approx(expected)
    last_point = weighted.of_rows(np.array([False, False, True, True]))
    assert np.exp(last_point.log_derivatives(margins[2:])) == pytest.approx(q[2:])


@pytest.mark.parametrize("kind", [Logistic, Exponential])
@pytest.mark.parametrize("ratio", [1e-40, 1e-3, 7, 1e40])
def test_the_best_intercept_of_one_point_in_both_classes_is_the_log_odds(kind, ratio):
    loss = kind(signs=np.array([1.0, -1]), weights=np.array([ratio, 1]))
    expected = math.log(ratio) if kind is Logistic else math.log(ratio) / 2
    assert loss.intercept(np.zeros(2)) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("separable", [True, False])
def test_heavy_weights_make_a_step_too_large(separable):
    Z = np.array([[0.01, 1], [0.01, -0.7]])
    for weight, stable in ((1.0, True), (1000.0, False)):
        descent = Descent(Z, Logistic(weights=np.full(2, weight)), 0.1)
        assert take_real_steps(descent, 50, 50, silent, separable=separable).stable is stable


@pytest.mark.parametrize("weights", [[1, 1, 1], [16, 1, 1e6], [1e-9, 1e9, 1]])
def test_weights_move_only_the_constant_part_of_w(weights):
    # w_hat = (1, 0) and alpha = (2/3, 1/3), so form 2 is c_0 exp(-v) = 2 c_1 exp(2 v).
    report = check_alpha_condition(one_class([[1, 1], [1, -2], [3, 0]], weights), steps=50)
    v = [0, math.log(weights[0] / (2 * weights[1])) / 3]
    assert report.verdict == "holds"
    assert report.measured_alpha == pytest.approx([2 / 3, 1 / 3, 0], abs=1e-8)
    assert report.final.v == pytest.approx(v, abs=1e-7)
    assert report.geometry.v == pytest.approx(v, abs=1e-12)


@pytest.mark.parametrize("optimiser", ["descent", "accelerated"])
def test_weights_choose_among_tied_optima(optimiser):
    # alpha is in proportion to (exp(v), 1, 4 exp(-v)), whose ends are equal if exp(v) = 2.
    svm = one_class(TIED, [1, 1, 4])
    report = check_alpha_condition(svm, optimiser=optimiser)
    assert report.verdict == "holds" and "relative to the sample weights" in report.reason
    assert report.measured_alpha == pytest.approx([0.4, 0.2, 0.4], abs=1e-7)
    assert margin_geometry(svm).alpha == pytest.approx([0.4, 0.2, 0.4])
    assert margin_geometry(svm).v == pytest.approx([0, math.log(2)])


def test_weights_choose_among_tied_optima_of_the_weightless_points():
    report = check_alpha_condition(one_class([[1, 0], [1, 2], [1, 2]], [5, 1, 3]), steps=50)
    assert report.second_order.verdict == "holds"
    assert report.second_order.measured_beta == pytest.approx([0, 1 / 16, 3 / 16], rel=1e-3)


def test_an_alpha_that_was_multiplied_by_the_weights_fails():
    svm = one_class([[1, 1], [1, -2]], [2, 1])
    assert check_alpha_condition(Solution(svm.problem, svm.alpha * [2, 1])).verdict == "fails"


@pytest.mark.parametrize(("Z", "weights"), [([[1, 0.5]], [7]), (TIED, [4, 1, 4])])
def test_a_run_that_never_moves_does_not_hold_on_degenerate_data(Z, weights):
    still = Optimiser("still", lambda w: None, lambda g, state, t: (0 * g, state))
    svm = one_class(Z, weights)
    assert check_alpha_condition(svm, steps=50, optimiser=still).verdict == "fails"
    assert check_alpha_condition(svm, steps=50).verdict == "holds"


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_random_weights_end_at_the_unweighted_svm(seed):
    random = np.random.default_rng(seed)
    points = random.normal(size=(12, 3))
    labels = np.sign(points @ random.normal(size=3))
    options = [{"intercept": False}, {}, {"kernel": RBF(0.5)}][seed % 3]
    unweighted = solve(Problem(points, labels, **options))
    weights = 10 ** random.uniform(-3, 3, 12)
    svm = solve(Problem(points, labels, sample_weight=weights, **options))
    report = check_alpha_condition(svm, steps=50, mean=seed % 2 == 0)
    assert report.verdict == "holds"
    assert report.measured_alpha == pytest.approx(unweighted.alpha, rel=1e-6, abs=1e-9)


def test_the_theorems_refuse_weights_and_descent_refuses_extreme_ones():
    with pytest.raises(InputError, match="unweighted loss"):
        check_theorems(one_class(TIED, [1, 2, 1]), steps=5)
    for weight in (1e-101, 1e101):
        with pytest.raises(InputError, match="weights nearer to 1"):
            gradient_descent(
                Problem(TIED, [1, 1, 1], intercept=False, sample_weight=[1, weight, 1])
            )
