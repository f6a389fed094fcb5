"""`check_limit` on many classes: by accelerated real steps, and without the matrix of pairs."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit, softmax

from svmscratch import MulticlassProblem, load_dataset, solve
from svmscratch._numerics import pairs
from svmscratch.errors import InputError, TooLargeError
from svmscratch.implicit_bias import CustomLoss, check_limit
from svmscratch.implicit_bias.alpha import near_margin
from svmscratch.implicit_bias.descent import near_steps
from svmscratch.implicit_bias.descent.loop import Descent, DescentLoop
from svmscratch.implicit_bias.descent.optimisers import ACCELERATED
from svmscratch.implicit_bias.limits import accelerated, check, prediction
from svmscratch.implicit_bias.limits.constraints import constraints_of

THREE = np.array([[1, 0], [0, 1], [-1, -1]]), [0, 1, 2]
A, B, C = 0.410802707, 0.178394586, 0.077469374
THREE_ALPHA = np.array([[0, A, B], [A, 0, B], [C, C, 0]])  # of greatest entropy
# These are alike but for a rotation, so that every alpha is right from the first step.
ANGLES = 2 * np.pi * np.arange(3) / 3
SYMMETRIC = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)]), [0, 1, 2]
MIXED = np.array([[1, 0], [1, 0], [-1, 0], [0, 1], [1, 1]]), np.ones(5)
IRIS = load_dataset("iris")


def clusters(seed, n=30, d=6, classes=4):
    random = np.random.default_rng(seed)
    y = np.arange(n) % classes
    return 3 * np.eye(classes, d)[y] + random.normal(size=(n, d)) / 2, y


@pytest.fixture
def never_stored(monkeypatch):
    """Make small data take the way of large data."""
    monkeypatch.setattr(pairs, "BLOCK_ENTRIES", 150)
    monkeypatch.setattr(near_margin, "FEWEST_ADDED", 1)


def test_the_reference_is_reached_by_real_steps():
    limit = check_limit(*THREE)
    assert (limit.outcome, limit.optimiser) == ("holds by real steps", "accelerated")
    assert not limit.extrapolated
    assert limit.measured_alpha == pytest.approx(THREE_ALPHA, abs=1e-6)
    assert 3 * limit.measured_direction == pytest.approx(np.array([[2, -1], [-1, 2], [-1, -1]]))
    assert limit.alpha_history.shape == (len(limit.errors["alpha"].log_t), 6)
    assert limit.alpha_history[-1].tolist() == limit.measured_alpha[limit.alpha > 0].tolist()


def test_the_steps_are_those_of_a_plain_loop_with_momentum():
    X, y = clusters(0)
    own = np.eye(4)[y]
    W = np.zeros((4, 6))
    velocity = np.zeros((4, 6))
    for t in range(1, 22):
        P = softmax(X @ W.T, axis=1) * (1 - own)
        P /= P.sum()
        g = (P.sum(axis=1, keepdims=True) * own - P).T @ X
        velocity = t / (t + 20) * velocity + g
        W += 0.01 * velocity
    limit = check_limit(X, y, 0.01, 20, optimiser="accelerated")
    assert (limit.verdict, limit.steps) == ("too-early", 20)
    assert limit.measured_alpha == pytest.approx(P / (g**2).sum(), rel=1e-9)


@pytest.mark.parametrize("near", [near_steps.NEAR, 1.0])
def test_steps_on_the_near_points_are_the_whole_steps(near, monkeypatch):
    monkeypatch.setattr(near_steps, "NEAR", near)  # At 1, too few are near, and that must be seen.
    X, y = clusters(1)
    data = constraints_of(X, y, sample_weight=1 + np.arange(30) % 3)
    descent = Descent(data.Z, data.loss, 0.05, ACCELERATED)
    quick = near_steps.NearLoop(descent, 600)
    plain = DescentLoop(descent, np.zeros(24), 600)
    for loop in (quick, plain):
        loop.run(lambda *_: None)
    assert (quick.burst == near_steps.LONG_BURST) == (near > 1)
    assert quick.w == pytest.approx(plain.w, abs=1e-7)


@pytest.mark.parametrize("case", [THREE, SYMMETRIC, clusters(2)])
@pytest.mark.parametrize("part", ["direction", "alpha"])
def test_a_prediction_that_is_one_percent_off_fails(part, case, monkeypatch):
    class Spoiled(check.Prediction):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            setattr(self, part, 1.01 * getattr(self, part))

    monkeypatch.setattr(check, "Prediction", Spoiled)
    limit = check_limit(*case)
    assert limit.outcome == "fails (real steps)" and f"the {part} is" in limit.reason


def test_another_optimal_alpha_is_not_the_limit():
    other = solve(MulticlassProblem(*THREE)).alpha
    assert abs(other - THREE_ALPHA).max() > 0.01
    assert check_limit(*THREE, alpha=other).verdict == "fails"


@pytest.mark.parametrize(("step_size", "steps"), [(None, 5), (1e-12, 200), (1e-320, 200)])
def test_symmetry_does_not_pass_a_run_that_has_hardly_moved(step_size, steps):
    limit = check_limit(*SYMMETRIC, step_size, steps, optimiser="accelerated")
    assert limit.errors["alpha"].final < 1e-9
    assert limit.verdict == "too-early"


def test_an_overflow_is_no_limit():
    limit = check_limit(*THREE, 1e200, optimiser="accelerated")
    assert limit.verdict == "not-applicable" and "overflows" in limit.reason


def test_the_flow_gets_the_credit_if_it_took_over(monkeypatch):
    monkeypatch.setattr(accelerated, "MOST_WORK", 1)
    limit = check_limit(*clusters(0), steps=30)
    assert (limit.outcome, limit.optimiser) == ("holds by extrapolation", "descent")
    assert "accelerated optimiser had not arrived" in limit.reason
    assert check_limit(*clusters(0), flow=False).outcome == "too-early (real steps)"


def test_a_margin_too_thin_for_real_steps_goes_straight_to_the_flow():
    X, y = clusters(0, n=12)
    limit = check_limit(X + 1e4 * np.eye(6)[5], y)
    assert limit.outcome == "holds by extrapolation" and "accelerated" not in limit.reason


CASES = {
    "separable": clusters(3),
    "sparse": (sparse.csr_array(clusters(4)[0]), clusters(4)[1]),
    "partly separable": (IRIS.X, IRIS.y),
    "stuck": (clusters(5, n=40, d=3)[0], np.random.default_rng(0).integers(3, size=40)),
    "with a row of zeros": (np.vstack([clusters(6)[0], np.zeros(6)]), [*clusters(6)[1], 0]),
}


@pytest.mark.slow
@pytest.mark.parametrize("optimiser", ["auto", "descent"])
@pytest.mark.parametrize("name", CASES)
def test_not_storing_the_pairs_changes_nothing(name, optimiser, request):
    stored = check_limit(*CASES[name], optimiser=optimiser)
    request.getfixturevalue("never_stored")
    limit = check_limit(*CASES[name], optimiser=optimiser)
    assert limit.outcome == stored.outcome and limit.verdict == "holds"
    assert (limit.stuck == stored.stuck).all()
    for field in ("alpha", "direction", "offset"):
        assert getattr(limit, field) == pytest.approx(getattr(stored, field), abs=1e-7)


@pytest.mark.parametrize("guess", [None, np.ones(24)])
def test_the_working_set_ends_at_the_svm_of_all_the_pairs(guess, never_stored):
    X, y = clusters(7, n=60)
    Z = constraints_of(X, y).Z
    solution, working = near_margin.solve_near_margin(Z, guess, lambda *_: None)
    assert len(working) < len(Z)
    assert solution.w == pytest.approx(solve(MulticlassProblem(X, y), "qp").w.ravel(), abs=1e-9)


@pytest.mark.slow
def test_a_last_layer_takes_far_less_memory_than_its_pairs_would():
    X, y = clusters(8, n=3000, d=40, classes=20)
    X[np.arange(3000), y] += 3
    check_limit(X[:600], y[:600], steps=1, flow=False)  # This loads the compiled code.
    tracemalloc.start()
    limit = check_limit(X, y)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert limit.outcome == "holds by real steps" and limit.measured_alpha.shape == (3000, 20)
    assert peak < 8 * (3000 * 19) * (20 * 40) / 4


def test_large_data_with_no_margin_is_refused_with_the_limit(never_stored, monkeypatch):
    monkeypatch.setattr(prediction, "MOST_DENSE_ENTRIES", 10)
    monkeypatch.setattr(prediction, "MOST_FACTOR_WORK", 1e3)
    with pytest.raises(TooLargeError, match=r"at most 1e\+03. Here there are 300 pairs and 12"):
        check_limit(IRIS.X, IRIS.y)
    limit = check_limit(*clusters(0), optimiser="descent", steps=5)
    assert limit.verdict == "too-early" and "optimiser='accelerated'" in limit.reason


def test_a_class_of_weight_zero_is_still_a_rival_on_large_data(never_stored, monkeypatch):
    X, y = clusters(9)
    monkeypatch.setattr(prediction, "MOST_DENSE_ENTRIES", 10)
    monkeypatch.setattr(prediction, "MOST_FACTOR_WORK", 1e3)
    limit = check_limit(X, y, sample_weight=y != 1)
    svm = solve(MulticlassProblem(X, y, sample_weight=y != 1), "qp")
    assert limit.outcome == "holds by real steps" and limit.measured_alpha[:, 1].any()
    assert limit.measured_direction == pytest.approx(svm.w, abs=1e-5)


@pytest.mark.parametrize("case", [THREE, MIXED, CASES["partly separable"]])
def test_a_whole_weight_is_a_repeated_row(case):
    X, y = map(np.asarray, case)
    weights = 1 + np.arange(len(y)) % 3
    weights[len(y) - 1 :] *= len(y) < 10  # The larger case has a row of weight 0.
    rows = np.repeat(np.arange(len(y)), weights)
    weighted = check_limit(X, y, sample_weight=weights)
    repeated = check_limit(X[rows], y[rows])
    assert weighted.verdict == repeated.verdict == "holds"
    summed = np.zeros_like(weighted.alpha)
    np.add.at(summed, rows, repeated.measured_alpha)
    assert weighted.measured_alpha == pytest.approx(summed, rel=1e-6, abs=1e-5)
    assert weighted.measured_offset == pytest.approx(repeated.measured_offset, abs=1e-6)


def test_a_steeper_tail_shortens_the_direction_and_the_offset():
    steep = CustomLoss(
        "steep", lambda m: np.logaddexp(0, -2 * m), lambda m: -2 * expit(-2 * m), "exponential"
    )
    limit = check_limit(*MIXED, loss=steep)
    assert (limit.verdict, limit.loss) == ("holds", "steep")
    assert limit.measured_direction == pytest.approx([0, 0.5], abs=1e-6)
    assert limit.measured_offset == pytest.approx([np.log(2) / 2, 0], abs=1e-6)
    assert limit.measured_alpha == pytest.approx([0, 0, 0, 2 / 3, 1 / 3], abs=1e-6)
    separable = check_limit([[1, 1], [1, -2]], [1, 1], loss=steep, optimiser="accelerated")
    assert separable.outcome == "holds by real steps"
    assert separable.measured_direction == pytest.approx([0.5, 0], abs=1e-6)


def test_no_limit_is_predicted_for_a_polynomial_tail():
    slow = CustomLoss(
        "slow", lambda m: np.hypot(1, m) - m, lambda m: m / np.hypot(1, m) - 1, "polynomial"
    )
    with pytest.raises(InputError, match="only for a loss with an exponential tail"):
        check_limit(*MIXED, loss=slow)


@pytest.mark.parametrize(
    ("X", "y", "weights"),
    [
        (np.repeat(np.eye(2), 2, axis=0), [0, 1] * 2, [1, 1, 1e-30, 3e-30]),
        (np.repeat(np.eye(2), 3, axis=0), [0, 1, 2] * 2, [1, 1, 1, 1e-30, 2e-30, 4e-30]),
        ([[1], [1]], [1, 0], [1, 1e-90]),
    ],
)
def test_weights_that_hide_the_offset_get_no_verdict(X, y, weights):
    limit = check_limit(X, y, sample_weight=weights)
    assert limit.outcome == "too-early (undecidable in float64)" and "weights" in limit.reason


def test_the_widest_weights_that_are_taken_give_the_right_offset():
    X = np.repeat(np.eye(2), 2, axis=0)
    limit = check_limit(X, [0, 1] * 2, sample_weight=[1e12, 1e12, 1, 3])
    assert limit.verdict == "holds"
    assert limit.measured_offset == pytest.approx([0, np.log(3)], abs=1e-6)


def test_a_loss_that_is_not_convex_has_no_predicted_offset():
    sigmoid = CustomLoss(
        "sigmoid", lambda m: expit(-m), lambda m: -expit(m) * expit(-m), "exponential"
    )
    with pytest.raises(InputError, match="not convex"):
        check_limit([[1], [1], [1]], [1, 1, -1], loss=sigmoid)


def test_a_long_row_that_is_no_support_vector_makes_the_margin_thin():
    X = [[0.1, -0.1, -0.1, -0.1, -0.1], [0, 0, 0, -0.01, 0.01], [1, 0, -1, -1, 1]]
    X += [[-1e3, 1e3, 1e3, -1e3, 0], [0, 0, -1, 1, -1]]
    limit = check_limit(X, [0, 1, 2, 3, 1])
    assert limit.outcome == "holds by extrapolation" and "accelerated" not in limit.reason
