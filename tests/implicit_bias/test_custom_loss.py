"""A loss of the user's own: how it is checked, and where descent on it ends."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, log_ndtr

from svmscratch import RBF, InputError, Problem, Solution, solve
from svmscratch.implicit_bias import (
    CustomLoss,
    Optimiser,
    check_alpha_condition,
    gradient_descent,
    gradient_flow,
    judge_iterates,
    sharpness,
)
from svmscratch.implicit_bias.descent.losses import loss_named
from svmscratch.implicit_bias.descent.optimisers import OPTIMISERS


def decay(m):
    return np.exp(-m)


def slope(m):
    return -np.exp(-m)


def logistic(a=1.0, k=1.0):
    return CustomLoss(
        "own",
        lambda m: a * np.logaddexp(0, -k * m),
        lambda m: -a * k * expit(-k * m),
        "exponential",
    )


LOGISTIC = logistic()
# Both functions are exactly 0 from a margin of 37 on, and noisy well before that.
CARELESS = CustomLoss(
    "careless", lambda m: np.log(1 + np.exp(-m)), lambda m: expit(m) - 1, "exponential"
)
SIGMOID = CustomLoss(
    "sigmoid", lambda m: expit(-m), lambda m: -np.exp(m) / (1 + np.exp(m)) ** 2, "exponential"
)
INVERSE = CustomLoss(
    "inverse",
    lambda m: np.where(m > 0, 1 / (1 + m), 1 - m),
    lambda m: np.where(m > 0, -1 / (1 + m) ** 2, -1),
    "polynomial",
)
PROBIT = CustomLoss(
    "probit",
    lambda m: -log_ndtr(m),
    lambda m: -np.exp(-(m**2) / 2 - log_ndtr(m)) / math.sqrt(2 * math.pi),
    "other",
)
HINGE = CustomLoss(
    "hinge", lambda m: np.maximum(1 - m, 0), lambda m: np.where(m < 1, -1, 0), "other"
)
X = [[-1, -3], [2, 0], [0, 4], [5, 5]]
Y = [-1, 1, 1, 1]
THREE = [[1, 1], [1, -2], [3, 0]]  # w_hat = (1, 0) and alpha = (2/3, 1/3, 0)
AXES = [[1, 0], [0, 2]]  # w_hat = (1, 1/2)


def one_class(Z, weights=None):
    return solve(Problem(Z, np.ones(len(Z)), intercept=False, sample_weight=weights))


def clipped(m):
    return np.exp(-np.minimum(m, 50))


@pytest.mark.parametrize(
    ("value", "derivative", "tail", "words"),
    [
        (decay, None, "exponential", "two functions"),
        (decay, slope, "fast", "tail must be one of"),
        (decay, decay, "other", "minus sign"),
        (decay, lambda m: 1.0001 * slope(m), "other", "does not match"),
        (decay, lambda m: 0.9999 * slope(m), "other", "does not match"),
        (decay, lambda m: np.where(m > 5, 2, 1) * slope(m), "other", "does not match"),
        (lambda m: (1 - m) ** 2, lambda m: 2 * (m - 1), "other", "not decreasing"),
        (lambda m: decay(m) + (m > 2), slope, "other", "not decreasing"),
        (lambda m: decay(m) - 0.5, slope, "other", "is negative at"),
        (lambda m: (1 + m) ** -0.5, lambda m: -((1 + m) ** -1.5) / 2, "polynomial", "NaN at"),
        (decay, lambda m: np.where(m > 3, np.nan, slope(m)), "other", "NaN at a margin of 3"),
        (lambda m: math.exp(-m), slope, "other", "must take an array"),
        (decay, lambda m: -1 if m < 1 else 0, "other", "must take an array"),
        (lambda m: decay(m).sum(), slope, "other", "do not sum"),
        (lambda m: decay(m) / len(m), lambda m: slope(m) / len(m), "other", "with the others"),
        (decay, lambda m: slope(m).astype(np.float32), "other", "gave float32"),
        (decay, slope, "polynomial", "not polynomial"),
        (lambda m: 1 + decay(m), slope, "exponential", "Subtract its limit"),
        (clipped, lambda m: -clipped(m), "exponential", "clipping"),
        (INVERSE.value, INVERSE.derivative, "exponential", "not exponential"),
        (PROBIT.value, PROBIT.derivative, "exponential", "not exponential"),
        (PROBIT.value, PROBIT.derivative, "polynomial", "not polynomial"),
        (HINGE.value, HINGE.derivative, "exponential", "drops to 0"),
        (
            lambda m: decay(m) + 1e-100 * INVERSE.value(m),
            lambda m: slope(m) + 1e-100 * INVERSE.derivative(m),
            "exponential",
            "not exponential",
        ),
        (
            lambda m: np.where(m > 0, (2 + m) * decay(m), 2 - m),
            lambda m: np.where(m > 0, (1 + m) * slope(m), -1),
            "exponential",
            "not exponential",
        ),
    ],
)
def test_a_bad_loss_is_refused_as_it_is_made(value, derivative, tail, words):
    with pytest.raises(InputError, match=words):
        CustomLoss("bad", value, derivative, tail)


def test_a_value_that_loses_its_digits_far_out_is_not_a_mismatch():
    loss = CustomLoss(
        "hyperbola", lambda m: np.hypot(1, m) - m, lambda m: m / np.hypot(1, m) - 1, "polynomial"
    )
    assert loss.profile.convex and loss.profile.curvature == 1


def test_a_nan_that_only_a_run_meets_is_named():
    loss = CustomLoss(
        "naive", LOGISTIC.value, lambda m: -np.exp(-m) / (1 + np.exp(-m)), "exponential"
    )
    with pytest.raises(InputError, match="derivative is NaN at a margin of -1000"):
        gradient_descent(one_class(THREE).problem, loss=loss, start=[0, 500])


def test_a_loss_is_its_fields_and_not_its_name():
    assert replace(INVERSE) == INVERSE != replace(INVERSE, tail="other")
    assert replace(LOGISTIC, tail="other").fitted_tail is None
    svm = one_class(THREE)
    for name in ("logistic", "exponential"):
        report = check_alpha_condition(svm, steps=5, loss=replace(INVERSE, name=name))
        assert report.verdict == "not-applicable"


@pytest.mark.parametrize(
    ("optimiser", "intercept"), [*((name, False) for name in OPTIMISERS), ("descent", True)]
)
def test_a_copy_of_a_built_in_loss_takes_the_same_steps(optimiser, intercept):
    problem = Problem(X, Y, intercept=intercept, sample_weight=[3, 1, 0.5, 2])
    copies = {"logistic": LOGISTIC, "exponential": CustomLoss("e", decay, slope, "exponential")}
    for name, copy in copies.items():
        ours = gradient_descent(problem, steps=20, loss=copy, optimiser=optimiser)
        theirs = gradient_descent(problem, steps=20, loss=name, optimiser=optimiser)
        assert ours.w == pytest.approx(theirs.w, rel=1e-9)
        assert ours.log_loss == pytest.approx(theirs.log_loss, rel=1e-9)
        assert ours.measured_alpha() == pytest.approx(theirs.measured_alpha())


@pytest.mark.parametrize("loss", [LOGISTIC, CARELESS, replace(LOGISTIC, value=CARELESS.value)])
def test_the_tail_stands_in_where_the_functions_underflow(loss):
    margins = np.array([-5, 0, 10, 17, 20, 36, 40, 700, 800, 5000.0])
    expected = loss_named("logistic")
    ours = loss_named(loss)
    assert ours.log_derivatives(margins) == pytest.approx(expected.log_derivatives(margins))
    assert ours.log_value(margins[:, None]) == pytest.approx(expected.log_value(margins[:, None]))
    assert loss.decay_rates(margins) == pytest.approx(expit(margins), rel=1e-3)


@pytest.mark.parametrize("optimiser", ["descent", "accelerated"])
@pytest.mark.parametrize(("a", "k"), [(5, 3), (1e-6, 1e-3), (1, 1e6)])
def test_any_exponential_tail_has_the_svms_alpha_and_w_divided_by_k(a, k, optimiser):
    loss = logistic(a, k)
    assert (loss.fitted_tail.scale, loss.fitted_tail.rate) == pytest.approx((a, k))
    svm = one_class(THREE, [16, 1, 1])
    report = check_alpha_condition(svm, steps=400, loss=loss, optimiser=optimiser)
    assert report.verdict == "holds" and "relies on the declared tail" in report.reason
    assert report.measured_alpha == pytest.approx([2 / 3, 1 / 3, 0], abs=1e-6)
    for v in (report.final.v, report.geometry.v):  # 16 exp(-k v) = 2 exp(2 k v)
        assert k * v == pytest.approx([0, math.log(2)], abs=1e-6)
    if report.flow:
        slope_in_log_t = report.flow.w[-1] / report.flow.log_t[-1]
        assert k * slope_in_log_t == pytest.approx([1, 0], abs=1e-2)


@pytest.mark.parametrize("intercept", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_the_flow_on_a_scaled_loss_follows_its_real_steps(intercept):
    problem = Problem(X, Y, intercept=intercept, sample_weight=[3, 1, 0.5, 2])
    loss = logistic(0.2, 4)
    real = gradient_descent(problem, steps=600, loss=loss)
    flow = gradient_flow(gradient_descent(problem, steps=100, loss=loss), until=600)
    assert flow.w[-1] == pytest.approx(real.w[-1], rel=2e-3)
    assert np.exp(flow.log_alpha[-1]) == pytest.approx(real.measured_alpha()[-1], abs=1e-3)


@pytest.mark.slow
def test_the_log_log_t_term_is_divided_by_k():
    term = check_alpha_condition(
        one_class([[1, 0], [1, 2]]), steps=50, loss=logistic(2, 5)
    ).second_order
    assert term.verdict == "holds"
    assert term.measured_w == pytest.approx([0, 0.1], abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("options", [{"intercept": False}, {}, {"kernel": RBF(0.5)}])
@pytest.mark.parametrize("seed", range(2))
def test_it_holds_on_random_data(seed, options):
    random = np.random.default_rng(seed)
    points = random.normal(size=(10, 3))
    labels = np.sign(points @ random.normal(size=3))
    svm = solve(Problem(points, labels, sample_weight=random.uniform(0.1, 9, 10), **options))
    loss = CARELESS if seed == 0 else logistic(*10 ** random.uniform(-2, 2, 2))
    assert check_alpha_condition(svm, steps=100, loss=loss).verdict == "holds"


@pytest.mark.parametrize("Z", [[[1, 0.5]], [[1, 1], [1, -1]], THREE])
def test_wrong_answers_and_wrong_runs_still_fail(Z):
    svm = one_class(Z)
    loss = logistic(5, 3)
    wrong = Solution(svm.problem, svm.alpha / 3)
    assert check_alpha_condition(wrong, steps=30, flow=False, loss=loss).verdict == "fails"
    still = Optimiser("still", lambda w: None, lambda g, state, t: (0 * g, state))
    assert check_alpha_condition(svm, steps=30, loss=loss, optimiser=still).verdict == "fails"


def test_no_rate_is_forecast_for_a_loss_that_may_near_its_tail_slowly():
    report = check_alpha_condition(one_class(THREE), steps=30, flow=False, loss=LOGISTIC)
    assert (report.verdict, report.forecast_log_t) == ("too-early", None)


def test_a_step_is_too_large_if_the_loss_curves_more_than_its_derivative():
    svm = one_class([[0.001, 1], [0.001, -0.7]])
    report = check_alpha_condition(svm, 0.01, 30, loss=logistic(1, 50))
    assert report.flow is None and "too large to be extrapolated" in report.reason


def test_a_loss_that_is_not_convex_is_extrapolated_only_once_it_separates_the_points():
    assert check_alpha_condition(one_class(THREE), steps=50, loss=SIGMOID).verdict == "holds"
    given_up = check_alpha_condition(one_class(THREE, [100, 1, 1]), steps=50, loss=SIGMOID)
    assert given_up.verdict == "too-early" and "still misclassified" in given_up.reason
    with pytest.raises(InputError, match="not convex"):
        gradient_descent(Problem(X, Y), loss=SIGMOID)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("weights", "ratio"), [([1, 1], 0.5 ** (1 / 3)), ([1, 16], 2.0), ([4, 1], 0.5)]
)
def test_a_polynomial_tail_ends_where_the_weights_say(weights, ratio):
    # Each coordinate moves alone: (1 + w_0)^3 = 3 eta c_0 t, and (1 + 2 w_1)^3 = 12 eta c_1 t.
    # So w_1 / w_0 tends to the cube root of c_1 / (2 c_0), which is the SVM's only by coincidence.
    report = check_alpha_condition(one_class(AXES, weights), steps=10_000, loss=INVERSE)
    expected = math.atan(ratio) - math.atan(0.5)
    assert report.direction_error == pytest.approx(expected, abs=2e-3)
    assert (report.verdict, report.error, report.flow) == ("not-applicable", None, None)
    w = report.trajectory.w[-1]
    assert report.angle == pytest.approx(abs(math.atan2(w[1], w[0]) - math.atan(0.5)))
    assert f"w is {math.degrees(report.angle):.3g} degrees from the SVM's" in report.reason
    assert "has a polynomial one" in report.reason


def test_a_faster_tail_nears_the_svms_direction_until_its_derivative_underflows():
    normalised = replace(OPTIMISERS["descent"], name="normalised", gradient="normalised")
    report = check_alpha_condition(one_class(AXES, [1, 16]), 0.1, loss=PROBIT, optimiser=normalised)
    assert report.verdict == "not-applicable" and report.angle < 2e-3
    assert "derivative is 0 at every point" in report.reason
    assert not report.measured_alpha.any() and report.history.alpha[-3].any()


def test_nothing_is_claimed_without_an_exponential_tail_even_where_the_run_is_the_svms():
    svm = one_class([[1, 1], [1, -1]])
    report = check_alpha_condition(svm, loss=INVERSE, optimiser="accelerated")
    assert report.trajectory.steps == 2000
    assert report.verdict == "not-applicable" and report.angle < 1e-12
    wrong = check_alpha_condition(Solution(svm.problem, [1, 2]), steps=50, loss=INVERSE)
    assert wrong.verdict == "not-applicable" and "not optimal" in wrong.reason
    assert wrong.angle < 1e-12
    with pytest.raises(InputError, match="needs an exponential tail"):
        gradient_flow(wrong.trajectory)


@pytest.mark.parametrize("intercept", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_loss_that_reaches_zero_stops_and_still_brackets_the_margin(intercept):
    svm = solve(Problem(X, Y, intercept=intercept))
    report = check_alpha_condition(svm, 0.1, 40, loss=HINGE)
    assert report.trajectory.log_loss[-1] == -math.inf
    assert report.direction_error is None and "has stopped moving" in report.reason
    lower, upper = judge_iterates(svm.problem, report.trajectory.w, loss=HINGE).gamma_bounds
    assert 0 < lower <= svm.gamma <= upper


@pytest.mark.parametrize("tail", ["exponential", "other"])
@pytest.mark.parametrize(
    ("optimiser", "words"), [("descent", "overflows"), ("accelerated", "outside float64's range")]
)
def test_a_derivative_that_overflows_ends_the_run(tail, optimiser, words):
    loss = CustomLoss("e", decay, slope, tail)
    svm = one_class([[0.1, 1], [0.1, -2]])
    report = check_alpha_condition(svm, 1e4, 50, loss=loss, optimiser=optimiser)
    assert report.verdict == "not-applicable" and words in report.reason
    assert report.trajectory.steps == 1


def test_a_run_that_stays_at_zero_has_no_angle():
    still = Optimiser("still", lambda w: None, lambda g, state, t: (0 * g, state))
    report = check_alpha_condition(one_class(AXES), steps=5, loss=INVERSE, optimiser=still)
    assert "w is still 0" in report.reason


@pytest.mark.parametrize("score", [0.0, 1e6])
def test_the_best_intercept_on_a_polynomial_tail(score):
    loss = loss_named(INVERSE, np.array([1.0, -1]), np.array([1e4, 1]))
    # At a score of 0, the negative point is misclassified and its q is 1, so (1 + b)^2 = 1e4.
    # Otherwise 1 + score + b = 100 (1 + score - b).
    expected = 99 * (1 + score) / 101 if score else 99
    assert loss.intercept(np.full(2, score)) == pytest.approx(expected, rel=1e-10)


def test_sharpness_is_that_of_the_second_derivative_which_may_be_negative():
    problem = one_class(AXES, [1, 3]).problem
    assert sharpness(problem, [1, 0.5], loss=INVERSE) == pytest.approx(3 * 4 * 2 / 2**3)
    assert sharpness(problem, [0.5, 0.25], loss=HINGE) == 0
    p = expit(1)
    curvature = p * (1 - p) * (2 * p - 1)  # at a margin of 1; at -1 it is the negative of this
    assert sharpness(problem, [1, -0.5], loss=SIGMOID) == pytest.approx(curvature)
    assert sharpness(problem, [-1, -0.5], loss=SIGMOID, mean=True) == pytest.approx(-curvature / 4)
