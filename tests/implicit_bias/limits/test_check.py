"""`check_limit`: data that is not separable, and more than two classes."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from svmscratch import Problem, load_dataset, solve
from svmscratch._numerics.pairs import stored
from svmscratch.errors import InputError, TooLargeError
from svmscratch.implicit_bias import check_limit
from svmscratch.implicit_bias.alpha import near_margin
from svmscratch.implicit_bias.limits import check, offset
from svmscratch.implicit_bias.limits.constraints import constraints_of

MIXED = np.array([[1, 0], [1, 0], [-1, 0], [0, 1], [1, 1]]), np.ones(5)
THREE = np.array([[1, 0], [0, 1], [-1, -1]]), [0, 1, 2]
WEIGHTLESS = np.array([[1, 0], [1, 2]]), np.ones(2)
IRIS = load_dataset("iris")


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_the_reference_that_is_partly_separable(form):
    limit = check_limit(form(MIXED[0]), MIXED[1])
    assert limit.verdict == "holds" and limit.extrapolated
    assert limit.separable.tolist() == [False, False, False, True, True]
    for found in (limit.offset, limit.measured_offset):
        assert found == pytest.approx([math.log(2), 0], abs=1e-9)
    for found in (limit.direction, limit.measured_direction):
        assert found == pytest.approx([0, 1], abs=1e-9)
    for found in (limit.alpha, limit.measured_alpha):
        assert found == pytest.approx([0, 0, 0, 2 / 3, 1 / 3], abs=1e-9)


def test_a_million_real_steps_agree_with_it():
    limit = check_limit(*MIXED, 0.5, 1e6, flow=False)
    assert (limit.verdict, limit.extrapolated) == ("too-early", False)
    assert limit.errors["alpha"].final == pytest.approx(1e-5, rel=0.1)
    assert limit.errors["offset"].final == pytest.approx(1e-6, rel=0.1)


@pytest.mark.parametrize(
    ("eta", "verdict", "words"),
    [
        (2.9, "holds", ""),
        (3.1, "not-applicable", "below 3,"),
        (1e200, "not-applicable", "overflow"),
    ],
)
def test_the_step_must_be_stable_at_the_offset(eta, verdict, words):
    limit = check_limit(*MIXED, eta)
    assert limit.verdict == verdict and words in limit.reason


def test_a_cycle_at_a_step_that_is_stable_at_the_offset_is_not_extrapolated():
    Z = np.array([[1.0]] * 5 + [[-1.0]] * 4 + [[50.0]])  # Steps up to 0.886 are stable there.
    assert check_limit(Z, np.ones(10), 0.3).verdict == "holds"
    limit = check_limit(Z, np.ones(10), 0.84, 2000)
    assert limit.verdict == "too-early" and not limit.extrapolated
    assert "overshoot" in limit.reason


@pytest.mark.parametrize("eta", [1e5, 1e8, 1e11])
def test_the_wait_after_a_huge_step_is_no_part_of_the_direction(eta):
    limit = check_limit(np.eye(2), [1, 1], eta, 30)
    assert limit.verdict == "holds"
    assert limit.measured_direction == pytest.approx([1, 1])


def test_the_reference_with_three_classes():
    limit = check_limit(*THREE, optimiser="descent")
    assert limit.verdict == "holds"
    assert limit.direction == pytest.approx(np.array([[2, -1], [-1, 2], [-1, -1]]) / 3)
    a = 0.410802707
    b = 0.178394586
    c = 0.077469374
    expected = np.array([[0, a, b], [a, 0, b], [c, c, 0]])
    assert limit.measured_alpha == pytest.approx(expected, abs=1e-9)
    assert not limit.offset.any() and limit.offset.shape == (3, 2)


def test_the_real_steps_are_softmax_descent():
    X = IRIS.X
    y = IRIS.y
    W = np.zeros((3, 4))
    right = np.eye(3)[y]
    for _ in range(40):
        W += 1e-4 * (right - softmax(X @ W.T, axis=1)).T @ X
    # The stuck pairs span the difference of the last two classes.
    half = (W[1] - W[2]) / 2
    measured = check_limit(X, y, 1e-4, 40, flow=False).measured_offset
    assert measured == pytest.approx(np.array([0 * half, half, -half]), abs=1e-12)


def test_a_points_stuck_classes_share_the_denominator_of_its_separable_ones():
    X = np.array([[1], [1], [1], [-1]])
    y = [0, 0, 1, 2]
    W = np.zeros((3, 1))
    for _ in range(20_000):
        P = softmax(X @ W.T, axis=1)
        W += 0.5 * (np.eye(3)[y] - P).T @ X
    limit = check_limit(X, y)
    assert limit.verdict == "holds" and limit.stuck.sum() == 3
    assert limit.alpha == pytest.approx(0.5 * 20_000 * P * limit.separable, rel=2e-3)


# Older releases of scikit-learn read this solver's count of iterations from past the end of an
# array, and so warn at random. The peer's weights, which must be ours, show that it converged.
@pytest.mark.filterwarnings("ignore:Liblinear failed to converge")
def test_wine_is_crammer_and_singers_svm():
    data = load_dataset("wine").standardised()
    limit = check_limit(data.X, data.y)
    assert limit.verdict == "holds"
    assert (limit.direction**2).sum() == pytest.approx(5.447934779, rel=1e-9)
    peer = LinearSVC(C=1e3, multi_class="crammer_singer", fit_intercept=False, tol=1e-8)
    peer.set_params(max_iter=100_000, random_state=0).fit(data.X, data.y)
    assert limit.direction == pytest.approx(peer.coef_, abs=1e-5)


def test_iris_has_a_hundred_stuck_pairs():
    limit = check_limit(IRIS.X, IRIS.y)
    assert (limit.verdict, limit.stuck.sum(), limit.separable.sum()) == ("holds", 100, 200)
    table = limit.to_frame()
    assert len(table) == 300 and (IRIS.y[table.row] != table.against).all()
    assert table.measured_alpha.sum() == pytest.approx((limit.direction**2).sum())


@pytest.mark.slow
def test_digits_hide_their_separable_points():
    data = load_dataset("digits")
    limit = check_limit(data.X, data.y == 9)
    assert (limit.verdict, limit.separable.sum()) == ("holds", 24)
    assert np.abs(data.X[limit.separable] @ limit.offset).max() == pytest.approx(78, abs=1)


@pytest.mark.parametrize("classes", [2, 4])
def test_with_nothing_separable_the_offset_is_logistic_regression(classes):
    random = np.random.default_rng(0)
    X = random.normal(size=(80, 3))
    y = random.integers(classes, size=80)
    limit = check_limit(X, y)
    weights = np.full(80, 1e12)  # They act as C = 1e12, which scikit-learn 1.10 has renamed.
    peer = LogisticRegression(fit_intercept=False, tol=1e-12).fit(X, y, weights)
    assert limit.verdict == "holds" and list(limit.errors) == ["offset"]
    assert limit.measured_offset == pytest.approx(peer.coef_.squeeze(), abs=1e-6)
    assert not limit.direction.any() and not limit.measured_alpha.any()


def test_on_separable_data_it_is_the_alpha_condition():
    data = IRIS.select(classes=[0, 1])
    svm = solve(Problem(data.X, data.y, intercept=False))
    limit = check_limit(data.X, data.y)
    assert limit.direction == pytest.approx(svm.w)
    assert limit.measured_alpha == pytest.approx(svm.alpha, abs=1e-9)


def test_weightless_points_still_reach_their_limit():
    limit = check_limit([[1, 0, 5], [1, 2, -1], [0, 0, 1], [0, 0, -1]], np.ones(4))
    assert limit.verdict == limit.second_order.verdict == "holds"
    assert limit.second_order.w == pytest.approx([0, 0.5, 0], abs=1e-12)
    assert limit.second_order.measured_beta == pytest.approx([0, 0.25, 0, 0], abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("case", [MIXED, THREE, WEIGHTLESS, (IRIS.X, IRIS.y)])
def test_an_alpha_that_is_one_percent_off_fails(case):
    alpha = check_limit(*case).alpha.copy()
    assert check_limit(*case, alpha=alpha).verdict == "holds"
    alpha.flat[alpha.argmax()] *= 1.01
    assert check_limit(*case, alpha=alpha).verdict == "fails"


def test_the_alpha_of_greatest_entropy_is_not_the_limit():
    limit = check_limit(*MIXED, alpha=[0, 0, 0, 0.5, 0.5])
    assert limit.verdict == "fails" and "given as 0.5" in limit.reason


@pytest.mark.parametrize("part", ["direction", "offset", "alpha"])
def test_a_prediction_that_is_one_percent_off_fails(part, monkeypatch):
    class Spoiled(check.Prediction):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            setattr(self, part, 1.01 * getattr(self, part))

    monkeypatch.setattr(check, "Prediction", Spoiled)
    limit = check_limit(*MIXED)
    assert limit.verdict == "fails" and f"the {part} is" in limit.reason


@pytest.mark.parametrize("case", [MIXED, THREE])
def test_an_svm_that_was_not_solved_exactly_predicts_nothing(case, monkeypatch):
    right = near_margin.solve_quietly
    monkeypatch.setattr(near_margin, "solve_quietly", lambda *a: replace(right(*a), warning="No."))
    limit = check_limit(*case)
    assert limit.verdict == "not-applicable" and "not be solved exactly" in limit.reason


def test_an_offset_that_was_not_found_is_no_failure_of_descent(monkeypatch):
    monkeypatch.setattr(offset, "NEWTON_STEPS", 1)
    assert check_limit(*MIXED).verdict == "too-early"


@pytest.mark.parametrize("seed", range(12))
def test_random_data_holds_and_is_split_as_the_linear_programme_splits_it(seed):
    random = np.random.default_rng(seed)
    X = random.integers(-2, 3, (14, 5))
    X[random.random((14, 5)) >= 0.4] = 0
    y = random.integers(2 + seed % 2, size=14)
    Z = stored(constraints_of(X, y).Z)
    n, d = Z.shape
    bounds = [(None, None)] * d + [(0, 1)] * n
    lifted = linprog([0] * d + [-1] * n, np.c_[-Z, np.eye(n)], np.zeros(n), bounds=bounds).x[d:]
    turned = X @ np.linalg.qr(random.normal(size=(5, 5)))[0] * 10.0 ** random.integers(-8, 9)
    limit = check_limit(turned, y, steps=50)
    assert limit.verdict == "holds"
    assert limit.to_frame().separable.tolist() == (lifted > 0.5).tolist()


def test_a_row_of_zeros_is_stuck():
    limit = check_limit([[0, 0], [2, 0]], ["a", "b"])
    assert (limit.verdict, limit.stuck.tolist()) == ("holds", [True, False])
    assert limit.direction == pytest.approx([0.5, 0])


@pytest.mark.parametrize(
    ("X", "y", "options", "words"),
    [
        (np.zeros((3, 2)), [0, 1, 2], {}, "all zeros"),
        (THREE[0], [0, 1], {}, "lengths must match"),
        (THREE[0], np.array([0, "a", 2], object), {}, "cannot be sorted"),
        (1e200 * THREE[0], THREE[1], {}, "Scale X"),
        (*THREE, {"step_size": 0}, "positive"),
        (*THREE, {"steps": 0}, "at least 1"),
        (*THREE, {"optimiser": "adam"}, "optimiser must be one of"),
        (*THREE, {"loss": "exponential"}, "softmax"),
        (*THREE, {"sample_weight": [1, -1, 1]}, "negative"),
        (*MIXED, {"optimiser": "accelerated"}, "only on separable data"),
        (*THREE, {"alpha": np.ones((3, 2))}, r"\(n, classes\)"),
    ],
)
def test_bad_input_is_refused(X, y, options, words):
    with pytest.raises(InputError, match=words):
        check_limit(X, y, **options)


@pytest.mark.parametrize("classes", [1500, 6000])
def test_too_many_classes_are_refused(classes):
    with pytest.raises(TooLargeError, match=f"With {classes:,} classes"):
        check_limit(np.ones((classes, 2)), np.arange(classes))
