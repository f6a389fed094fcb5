import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics.pairwise import pairwise_kernels

from svmscratch import RBF, InputError, Linear, Polynomial, Problem, Sigmoid

A, B = np.split(np.random.default_rng(0).normal(size=(12, 3)), [5])


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize(
    ("kernel", "name"),
    [
        (Linear(), "linear"),
        (RBF(9), "rbf"),
        (Polynomial(3, 0.5, 1), "poly"),
        (Sigmoid(2, -1), "sigmoid"),
    ],
)
def test_matches_scikit_learn(kernel, name, form):
    expected = pairwise_kernels(A, B, name, **vars(kernel))
    assert kernel(form(A), form(B)) == pytest.approx(expected, abs=1e-13)
    assert kernel.diagonal(form(A)) == pytest.approx(kernel(A, A).diagonal())


def test_rbf_keeps_its_digits_in_clusters_far_apart():
    X = np.array([[0.0], [1], [2], [1e8], [1e8 + 1]])
    assert RBF(0.5)(X, X)[[0, 3], [1, 4]] == pytest.approx(np.exp(-0.5), rel=1e-15)


@pytest.mark.parametrize("d", [1, 2, 3, 4])
@pytest.mark.parametrize("function", [np.dot, lambda a, b: a @ b.T, lambda a, b: np.sum(a * b)])
def test_functions_of_points_or_of_matrices(function, d):
    X = np.random.default_rng(d).normal(size=(d + 1, d))
    kernel = Problem(X, np.arange(d + 1) % 2, kernel=function).kernel
    assert kernel(X, X) == pytest.approx(X @ X.T)


@pytest.mark.parametrize("build", [lambda: RBF(-1), lambda: RBF("scale"), lambda: Polynomial(2.5)])
def test_bad_parameters(build):
    with pytest.raises(InputError, match=r"gamma|degree"):
        build()
