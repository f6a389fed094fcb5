import math

import numpy as np
import pytest
from scipy import sparse

from svmscratch import RBF, InputError, Precomputed, Problem, solve
from svmscratch.implicit_bias import check_alpha_condition, gradient_descent

X = np.array([[1.0, 0.2], [-1.0, 0.1], [3.0, 0.0]])
Y = np.array([1, -1, 1])
PROBLEM = Problem(X, Y, intercept=False)


@pytest.mark.parametrize("loss", ["logistic", "exponential"])
def test_steps_follow_the_numerical_gradient_of_the_loss(loss):
    def risk(w):
        tail = np.exp(-Y * (X @ w))
        return np.sum(np.log1p(tail) if loss == "logistic" else tail)

    w = np.array([0.3, -0.2])
    path = gradient_descent(PROBLEM, 0.1, 5, loss=loss, start=w)
    assert path.t.tolist() == [0, 1, 2, 3, 4, 5]
    for iterate, log_loss in zip(path.w, path.log_loss, strict=True):
        assert iterate == pytest.approx(w, abs=1e-8)
        assert log_loss == pytest.approx(math.log(risk(w)), abs=1e-7)
        w = w - 0.1 * np.array([(risk(w + h) - risk(w - h)) / 2e-6 for h in 1e-6 * np.eye(2)])


def test_the_mean_loss_divides_the_step_by_the_rows_that_count():
    padded = Problem([*X, [9, 9]], [*Y, -1], intercept=False, sample_weight=[1, 1, 1, 0])
    mean = gradient_descent(padded, 3.0, 50, mean=True)
    summed = gradient_descent(PROBLEM, 1.0, 50)
    assert mean.w == pytest.approx(summed.w)
    assert mean.log_loss == pytest.approx(summed.log_loss - math.log(3))


def test_the_record_is_log_spaced_and_has_both_ends():
    path = gradient_descent(PROBLEM, steps=12_345)
    assert (path.t[0], path.t[-1]) == (0, 12_345)
    assert len(path.t) < 100
    assert (np.diff(path.t) > 0).all()
    assert (np.diff(path.log_loss) < 0).all()


def test_the_default_step_follows_the_scale_and_sparse_input_changes_nothing():
    scaled = gradient_descent(Problem(sparse.csr_array(X * 1e6), Y, intercept=False), steps=100)
    assert scaled.w * 1e6 == pytest.approx(gradient_descent(PROBLEM, steps=100).w)


def test_a_loss_that_underflows_keeps_its_logarithm():
    path = gradient_descent(PROBLEM, 1e4, 10)
    assert path.log_loss[-1] == pytest.approx(-(Y * (X @ path.w[-1])).min())
    assert path.log_loss[-1] < -1e4


def test_theorem_4_2_overflows_with_a_reason_where_the_logistic_loss_converges():
    problem = Problem([[0.2, 1], [0.2, -1]], [1, 1], intercept=False)
    path = gradient_descent(problem, 4.0, 100, loss="exponential", start=[0, 1])
    assert "overflows" in path.stopped
    assert np.isfinite(path.w).all()
    assert (np.diff(path.log_loss) > 0).all()
    assert (path.w[1:, 1] * path.w[:-1, 1] < 0).all()
    logistic = gradient_descent(problem, 4.0, 1000, start=[0, 1])
    assert logistic.stopped is None
    assert abs(logistic.w[-1, 1]) < 1e-6


def test_split_gives_the_two_components():
    path = gradient_descent(PROBLEM, 0.5, 100)
    along, orthogonal = path.split(solve(PROBLEM))  # w_hat = (1, 0)
    assert along == pytest.approx(path.w[:, 0])
    assert orthogonal == pytest.approx(path.w * [0, 1], abs=1e-12)


@pytest.mark.parametrize(
    ("problem", "options", "words"),
    [
        (Problem(X, Y), {"optimiser": "sgd"}, "intercept=False"),
        (Problem(X, Y, kernel=RBF(gamma=1)), {"start": [0, 0]}, "Leave out start"),
        (PROBLEM, {"optimiser": "lion"}, "one of: descent, accelerated"),
        (X, {}, "Expected a Problem"),
        (PROBLEM, {"step_size": 0}, "positive"),
        (PROBLEM, {"step_size": math.nan}, "finite"),
        (PROBLEM, {"steps": 2.5}, "whole number"),
        (PROBLEM, {"loss": "hinge"}, "logistic"),
        (PROBLEM, {"start": [1, 2, 3]}, "columns"),
    ],
)
def test_bad_input_is_refused(problem, options, words):
    with pytest.raises(InputError, match=words):
        gradient_descent(problem, **options)


def test_the_measured_alpha_has_both_forms_and_is_zero_on_a_dropped_row():
    padded = Problem([*X, [9, 9]], [*Y, -1], intercept=False, sample_weight=[1, 1, 1, 0])
    Z = Y[:, None] * X
    plain = gradient_descent(padded, 0.3, 50, mean=True)
    expected = 0.1 * np.maximum(plain.t, 1)[:, None] * np.exp(-plain.w @ Z.T)
    assert plain.measured_alpha()[:, :3] == pytest.approx(expected)
    assert not plain.measured_alpha()[:, 3].any()

    other = gradient_descent(padded, steps=50, optimiser="adam")
    q = 1 / (1 + np.exp(Z @ other.w[-1]))
    p = q / q.sum()
    assert other.measured_alpha()[-1] == pytest.approx([*p / np.sum((p @ Z) ** 2), 0])


@pytest.mark.parametrize("optimiser", ["descent", "accelerated"])
@pytest.mark.parametrize("options", [{}, {"intercept": False}, {"kernel": RBF(1)}])
def test_the_measured_alpha_is_the_one_that_the_check_judges(options, optimiser):
    svm = solve(Problem(X, Y, **options))
    report = check_alpha_condition(svm, steps=30, flow=False, optimiser=optimiser)
    assert report.trajectory.measured_alpha()[1:] == pytest.approx(report.history.alpha)


def test_a_kernel_of_zeros_has_one_feature_and_no_gradient():
    problem = Problem(np.zeros((2, 2)), [1, -1], kernel=Precomputed(), intercept=False)
    assert gradient_descent(problem, steps=3).w.tolist() == [[0]] * 4
