"""The matrix of pairs that is never stored, against the same matrix written out."""

import numpy as np
import pytest
from scipy import sparse

from svmscratch._numerics import pairs
from svmscratch._numerics.pairs import Pairs
from svmscratch.implicit_bias.descent.losses import Softmax

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(9, 3)) * (RANDOM.random((9, 3)) < 0.8)
LABELS = np.arange(9) % 4
E = np.eye(4)
WRITTEN = np.array(
    [np.kron(E[y] - E[k], x) for x, y in zip(X, LABELS, strict=True) for k in range(4) if k != y]
)
ROWS = RANDOM.random(27) < 0.5
BASIS = RANDOM.normal(size=(12, 5))
DIVISORS = RANDOM.uniform(1, 2, 27)
CHANGES = {
    "whole": (lambda Z: Z, WRITTEN),
    "some rows": (lambda Z: Z[ROWS], WRITTEN[ROWS]),
    "scaled": (lambda Z: pairs.divided(Z, DIVISORS), WRITTEN / DIVISORS[:, None]),
    "in a basis": (lambda Z: pairs.in_basis(Z, BASIS), WRITTEN @ BASIS),
    "all three": (
        lambda Z: pairs.in_basis(pairs.in_basis(pairs.divided(Z, DIVISORS), BASIS), -np.eye(5))[
            ROWS
        ],
        -(WRITTEN / DIVISORS[:, None] @ BASIS)[ROWS],
    ),
}


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(pairs, "BLOCK_ENTRIES", 20)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("name", CHANGES)
def test_it_acts_as_the_written_matrix_does(name, form):
    change, written = CHANGES[name]
    Z = change(Pairs.of(form(X), LABELS, 4))
    assert isinstance(Z, Pairs) and Z.shape == written.shape
    random = np.random.default_rng(1)
    w = random.normal(size=(written.shape[1], 2))
    u = random.random((len(written), 2))
    R = pairs.compressed(Z)
    for found, right in [
        (pairs.stored(Z), written),
        (Z @ w, written @ w),
        (Z.T @ u, written.T @ u),
        (u[:, 0] @ Z, u[:, 0] @ written),
        (pairs.squared_lengths(Z), (written**2).sum(axis=1)),
        (pairs.column_sizes(Z), abs(written).max(axis=0)),
        (pairs.term_sizes(Z, w[:, 0]), abs(written) @ abs(w[:, 0])),
        (pairs.gram_of(Z), written.T @ written),
        (Z.gram(u[:, 0]), written.T @ (u[:, :1] * written)),
        (pairs.inner_products(Z), written @ written.T),
        (R.T @ R, written.T @ written),
    ]:
        assert found == pytest.approx(right, abs=1e-12)


@pytest.mark.parametrize("name", ["whole", "some rows", "in a basis"])
def test_the_softmaxs_hessian_is_the_slope_of_its_gradient(name):
    change, written = CHANGES[name]
    Z = change(Pairs.of(X, LABELS, 4))
    loss = Softmax(Z.points, weights=1.0 + Z.points)
    w = np.random.default_rng(2).normal(size=Z.shape[1]) / 3

    def gradient(w):
        return -np.exp(loss.log_derivatives(written @ w)) @ written

    slopes = [(gradient(w + h) - gradient(w - h)) / 2e-6 for h in 1e-6 * np.eye(len(w))]
    margins = Z @ w
    hessian = loss.hessian(Z, margins, np.exp(loss.log_derivatives(margins)))
    assert hessian == pytest.approx(np.array(slopes), abs=1e-6)
