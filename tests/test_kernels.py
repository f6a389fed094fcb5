import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics.pairwise import pairwise_kernels

from svmscratch import RBF, InputError, Linear, Polynomial, Problem, Sigmoid
from svmscratch.kernels import scaled_gamma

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


@pytest.mark.parametrize("clusters", [2, 30])
@pytest.mark.parametrize("spacing", [30, 1e4, 1e12, 1e200])
@pytest.mark.parametrize("form_of_B", [np.array, sparse.csr_array])
@pytest.mark.parametrize("form_of_A", [np.array, sparse.csr_array])
def test_rbf_of_far_points_is_as_accurate_as_subtracting(form_of_A, form_of_B, spacing, clusters):
    random = np.random.default_rng(0)
    centres = spacing * random.normal(size=(clusters, 3))
    X = centres[np.arange(90) % clusters] + random.normal(size=(90, 3))
    with np.errstate(over="ignore"):
        expected = np.exp(-0.5 * np.square(X[:50, None] - X).sum(axis=2))
    error = 1e-14 if form_of_A is form_of_B is np.array else 1e-11
    found = RBF(0.5)(form_of_A(X[:50]), form_of_B(X))
    assert np.allclose(found, expected, rtol=0, atol=error)
    assert np.array_equal(found == 0, expected == 0)


@pytest.mark.parametrize("rows", [1, 300])
@pytest.mark.parametrize("kernel", [Linear(), RBF(0.3), Polynomial(2, 0.5, 1)])
def test_empty_columns_change_nothing(kernel, rows):
    random = np.random.default_rng(0)
    X = sparse.csr_array(np.where(random.random((400, 500)) < 0.01, random.random((400, 500)), 0))
    wide = sparse.csr_array((X.data, 2000 * X.indices, X.indptr), shape=(400, 2**20))
    expected = kernel(X[:rows].toarray(), X.toarray())
    assert np.allclose(kernel(wide[:rows], wide), expected, rtol=1e-13, atol=0)
    assert np.allclose(kernel(wide, wide[:rows]), expected.T, rtol=1e-13, atol=0)


@pytest.mark.parametrize("degree", [0, 1, 2, 5, 12])
def test_powers(degree):
    assert Polynomial(degree, 1, 1)(A, B) == pytest.approx((A @ B.T + 1) ** degree, rel=1e-13)


def test_a_diagonal_that_overflows_is_refused():
    with pytest.raises(InputError, match="overflow"):
        Polynomial(9).diagonal(1e20 * A)


def test_scaled_gamma_reads_any_layout_and_writes_to_none():
    unsorted = sparse.csr_matrix(([1.0, 2, 3, 4], [2, 0, 2, 1], [0, 3, 4]), shape=(2, 3))
    for array in (unsorted.data, unsorted.indices, unsorted.indptr):
        array.flags.writeable = False
    X = unsorted.toarray()
    for form in (unsorted, X, np.asfortranarray(X), X.astype(np.float32), sparse.csr_array(X)):
        assert scaled_gamma(form) == pytest.approx(1 / (3 * X.var()), rel=1e-14)
    tall = np.random.default_rng(0).normal(1e6, size=(50_000, 3))
    assert scaled_gamma(tall) == pytest.approx(1 / (3 * tall.var()), rel=1e-12)
    assert scaled_gamma(np.ones((2, 2))) == scaled_gamma(sparse.csr_array((2, 2))) == 1


@pytest.mark.parametrize("clusters", [2, 30])
@pytest.mark.parametrize("width", [3, 2**20])
def test_rbf_of_far_sparse_rows_at_any_width(width, clusters):
    random = np.random.default_rng(0)
    X = 1e6 * random.normal(size=(clusters, 3))[np.arange(90) % clusters]
    X += random.normal(size=X.shape)
    stored = sparse.csr_matrix(X)
    stored.resize(90, width)
    assert np.allclose(RBF(0.5)(stored[:50], stored), RBF(0.5)(X[:50], X), rtol=0, atol=1e-14)
