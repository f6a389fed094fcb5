import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from svmscratch import RBF, InputError, Linear, load_dataset
from svmscratch.coupling import couple
from svmscratch.fitting.fit import fit
from svmscratch.fitting.probabilities import Calibration
from svmscratch.fitting.sigmoid import fit_sigmoids
from svmscratch.fitting.spec import Spec
from svmscratch.solvers.methods import Options


def fit_sigmoid(values, positive):
    return fit_sigmoids(values, positive, np.array([len(values)]))[0]


def model_of(X, y, spec, weights=None, seed=0, **options):
    weights = np.ones(len(y)) if weights is None else np.array(weights, float)
    calibration = None if seed is None else Calibration(seed)
    return fit(
        spec, np.array(X, float), np.array(y), weights, Options(**options), calibration
    ).model


def test_the_sigmoid_of_two_values_goes_through_platts_targets():
    A, B = fit_sigmoid(np.array([1.0, 1, 1, -1]), np.array([True, True, True, False]))
    assert_allclose(expit(-(A * np.array([1, -1]) + B)), [4 / 5, 1 / 3], rtol=1e-6)


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_the_sigmoid_is_the_logistic_regression_of_those_targets(scale):
    random = np.random.default_rng(0)
    f = random.normal(size=200)
    positive = random.random(200) < expit(2 * f + 1)
    yes, no = positive.sum(), (~positive).sum()
    targets = np.where(positive, (yes + 1) / (yes + 2), 1 / (no + 2))
    weights = 1e12 * np.r_[targets, 1 - targets]  # Beside these, the penalty counts for nothing.
    oracle = LogisticRegression(tol=1e-10).fit(np.r_[f, f][:, None], [1] * 200 + [0] * 200, weights)
    A, B = fit_sigmoid(scale * f, positive)
    assert_allclose([-A * scale, -B], [oracle.coef_[0, 0], oracle.intercept_[0]], rtol=1e-5)


def test_coupling_recovers_probabilities_that_the_pairs_agree_on():
    p, (i, j) = np.random.default_rng(0).dirichlet(np.ones(5), 10), np.triu_indices(5, 1)
    assert_allclose(couple(p[:, i] / (p[:, i] + p[:, j]), 5), p)
    assert_allclose(couple(np.array([[0.3], [1.0]]), 2), [[0.3, 0.7], [1 - 1e-7, 1e-7]], 1e-6)
    assert_allclose(couple(np.array([[0.9, 0.1, 0.9]]), 3), [[1 / 3] * 3])  # a circle of wins


def test_sigmoids_fitted_together_are_those_fitted_alone_however_awkward():
    random = np.random.default_rng(0)
    separated = np.r_[np.full(3000, 1.0), -1, -1] + 1e-3 * random.normal(size=3002)
    outlier = np.r_[random.normal(size=500), 1e6]
    cases = [
        (separated, separated > 0),
        (outlier, outlier + random.normal(size=501) > 0),
        (np.zeros(5), np.arange(5) < 1),
    ]
    values, positive = map(np.concatenate, zip(*cases, strict=True))
    together = fit_sigmoids(values, positive, np.array([3002, 501, 5]))
    for (f, positive), (A, B) in zip(cases, together, strict=True):
        yes, no = positive.sum(), (~positive).sum()
        errors = np.where(positive, (yes + 1) / (yes + 2), 1 / (no + 2)) - expit(-(A * f + B))
        assert_allclose([errors.mean(), errors @ f / (np.abs(f).sum() or 1)], 0, atol=1e-8)


@pytest.mark.parametrize("method", ["auto", "smo"])
def test_held_out_values_do_not_see_their_own_label(method):
    X, y = np.random.default_rng(0).normal(size=(100, 2)), np.arange(100) % 2
    model = model_of(X, y, Spec("C-SVC", RBF(100), 1e3), method=method)
    assert (model.predict(X) == y).mean() > 0.95
    assert model.probabilities(X).max(axis=1).mean() < 0.7


@pytest.mark.parametrize(
    "spec",
    [
        Spec("C-SVC", RBF(0.3), 3),
        Spec("C-SVC", Linear()),
        Spec("C-SVC", RBF(0.3), intercept=False),
        Spec("nu-SVC", RBF(0.3), nu=0.03),
    ],
)
def test_folds_in_a_batch_give_the_sigmoids_of_folds_solved_alone(spec):
    random = np.random.default_rng(0)
    y = np.r_[np.arange(90) % 3, 3]  # The last class has one row, so a fold is without it.
    X = 2 * random.normal(size=(4, 3))[y] + random.normal(size=(91, 3)) + 10
    weights = random.uniform(0.8, 1.2, 91) * (np.arange(91) % 13 != 1)
    together = model_of(X, y, spec, weights, tol=1e-9)
    alone = model_of(X, y, spec, weights, tol=1e-9, method="qp")
    assert_allclose(together.sigmoids, alone.sigmoids, rtol=1e-5, atol=1e-6)


def test_a_class_of_one_row_and_rows_of_no_weight():
    X, y = [[0], [5], [6], [7], [9]], list("abbba")
    model = model_of(X, y, Spec(), [1, 1, 1, 1, 0])
    assert_array_equal(model.sigmoids, model_of(X[:4], y[:4], Spec()).sigmoids)
    assert_allclose(model.probabilities(X).sum(axis=1), 1)


def test_the_seed_decides_the_folds():
    data, spec = load_dataset("iris"), Spec("C-SVC", RBF())
    a, b, c = (model_of(data.X, data.y, spec, seed=seed) for seed in (0, 0, 1))
    assert_array_equal(a.sigmoids, b.sigmoids)
    assert not np.allclose(a.sigmoids, c.sigmoids)
    with pytest.raises(InputError, match="probability=True"):
        model_of(data.X, data.y, spec, seed=None).probabilities(data.X)


def test_the_range_of_nu_is_that_of_the_most_uneven_pair():
    data = load_dataset("wine")
    with pytest.raises(InputError, match=r"\(0, 0.8067\]"):
        model_of(data.X, data.y, Spec("nu-SVC", RBF(), nu=0.95))
