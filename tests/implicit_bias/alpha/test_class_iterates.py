"""`judge_iterates` on a run with a row of weights for each class."""

import numpy as np
import pytest
from scipy.special import softmax

from svmscratch import InputError, MulticlassProblem, Problem, load_dataset
from svmscratch.implicit_bias import CustomLoss, judge_iterates

X = np.array([[1.0, 0], [0, 1], [-1, -1]])
PROBLEM = MulticlassProblem(X, [0, 1, 2])
W_HAT = np.array([[2, -1], [-1, 2], [-1, -1]]) / 3
GAMMA = 1 / np.linalg.norm(W_HAT)


def run(problem, steps, start=0.0, eta=0.5):
    W = [start + np.zeros((len(problem.classes), problem.d))]
    for _ in range(steps):
        errors = problem.is_own - softmax(problem.X @ W[-1].T, axis=1)
        W.append(W[-1] + eta * (problem.weights * errors.T) @ problem.X)
    return np.array(W)


def test_softmax_descent_nears_the_alpha_of_greatest_entropy():
    report = judge_iterates(PROBLEM, run(PROBLEM, 3000))
    assert report.solution.w == pytest.approx(W_HAT)
    assert (report.lower <= GAMMA).all() and (report.upper >= GAMMA).all()
    assert report.resembles_descent and report.alpha_error < 0.01
    a, b, c = 0.4108, 0.1784, 0.0775
    assert report.measured_alpha == pytest.approx(
        np.array([[0, a, b], [a, 0, b], [c, c, 0]]), abs=5e-3
    )


def test_weights_change_which_alpha_is_the_limit():
    weighted = MulticlassProblem(X, [0, 1, 2], sample_weight=[9, 1, 1])
    W = run(weighted, 3000, eta=0.1)
    report = judge_iterates(weighted, W)
    assert report.resembles_descent and report.alpha_error < 0.03
    unweighted = judge_iterates(PROBLEM, run(PROBLEM, 3000))
    assert abs(report.measured_alpha - unweighted.measured_alpha).max() > 0.05
    assert not judge_iterates(PROBLEM, W).resembles_descent


def test_what_all_the_classes_share_is_no_part_of_the_angle():
    report = judge_iterates(PROBLEM, 7 * W_HAT + [100, -50])
    assert report.angle < 1e-12
    assert report.gamma_bounds[0] == pytest.approx(GAMMA)


def test_classes_in_another_order_are_seen_to_have_no_margin():
    report = judge_iterates(PROBLEM, run(PROBLEM, 200)[:, [1, 0, 2]])
    assert report.gamma_bounds[0] < 0 and report.angle > 1 and not report.resembles_descent


def test_a_run_that_never_moves_shows_nothing():
    report = judge_iterates(PROBLEM, np.ones((5, 3, 2)))
    assert (report.resembles_descent, report.still_since) == (None, 0)
    assert report.angle == pytest.approx(np.pi / 2) and report.gamma_bounds[0] < 0


def test_classes_that_overlap_have_a_certificate_and_no_svm():
    iris = load_dataset("iris")
    problem = MulticlassProblem(iris.X, iris.y)
    report = judge_iterates(problem, run(problem, 50, eta=1e-5))
    assert report.solution is None and report.inseparable.proved and report.resembles_descent


def test_the_users_array_is_left_as_it_was():
    W = np.ones((2, 3, 2))
    judge_iterates(PROBLEM, W)
    assert (W == 1).all()


@pytest.mark.parametrize(
    ("W", "words"),
    [
        (np.ones((4, 2, 3)), "transposed"),
        (np.ones((4, 3, 3)), "constant feature"),
        (np.ones((4, 3, 1)), "last column"),
        (np.ones((4, 6)), "reshape"),
        (np.ones((0, 3, 2)), r"\(iterates, 3, 2\)"),
        ([np.ones((3, 2)), np.ones((2, 2))], "differ in shape"),
        (np.full((1, 3, 2), np.nan), "NaN"),
        (np.full((1, 3, 2), "a"), "not a number"),
        ([[[1e308, 0], [1e308, 0], [0, 0]]], "diverged"),
    ],
)
def test_iterates_of_another_layout_are_refused(W, words):
    with pytest.raises(InputError, match=words):
        judge_iterates(PROBLEM, W)


def test_a_polynomial_tail_has_an_angle_and_no_alpha_error():
    slow = CustomLoss(
        "slow", lambda m: np.hypot(1, m) - m, lambda m: m / np.hypot(1, m) - 1, "polynomial"
    )
    report = judge_iterates(Problem(X[:2], [1, 1], intercept=False), [[1, 0]], loss=slow)
    assert report.angle == pytest.approx(np.pi / 4) and report.alpha_error is None
