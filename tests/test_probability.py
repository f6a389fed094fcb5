import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from svmscratch import RBF, InputError, Linear, Problem, load_dataset, solve
from svmscratch.coupling import couple
from svmscratch.fitting.one_against_one import fit_pairs
from svmscratch.fitting.probabilities import fit_sigmoid, held_out_values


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


def test_held_out_values_do_not_see_their_own_label():
    random = np.random.default_rng(0)
    problem = Problem(random.normal(size=(100, 2)), np.arange(100) % 2, 1e3, RBF(100))
    assert (solve(problem).margins > 0).mean() > 0.95
    assert (problem.signs * held_out_values(problem, solve, random) > 0).mean() < 0.65


def test_a_class_of_one_row_and_rows_of_no_weight():
    X, y = [[0], [5], [6], [7], [9]], list("abbba")
    model = fit_pairs(X, y, 1, Linear(), sample_weight=[1, 1, 1, 1, 0], probability=True)[0]
    assert_array_equal(
        model.sigmoids, fit_pairs(X[:4], y[:4], 1, Linear(), probability=True)[0].sigmoids
    )
    assert_allclose(model.probabilities(X).sum(axis=1), 1)


def test_the_seed_decides_the_folds():
    data = load_dataset("iris")
    a, b, c = (fit_pairs(data.X, data.y, 1, RBF(), probability=True, seed=s)[0] for s in (0, 0, 1))
    assert_array_equal(a.sigmoids, b.sigmoids)
    assert not np.allclose(a.sigmoids, c.sigmoids)
    with pytest.raises(InputError, match="probability=True"):
        fit_pairs(data.X, data.y, 1, RBF())[0].probabilities(data.X)


def test_the_range_of_nu_is_that_of_the_most_uneven_pair():
    data = load_dataset("wine")
    with pytest.raises(InputError, match=r"\(0, 0.8067\]"):
        fit_pairs(data.X, data.y, 1, RBF(), nu=0.95)
