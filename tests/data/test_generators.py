import numpy as np
import pytest
from scipy.optimize import nnls

from svmscratch.data import load_dataset, make_blobs, make_circles, make_moons, make_sinc, make_xor
from svmscratch.errors import InputError


@pytest.mark.parametrize(("n", "d"), [(2, 1), (3, 2), (40, 2), (41, 5), (10, 30)])
@pytest.mark.parametrize("margin", [0.01, 1, 7])
def test_blobs_have_the_margin_asked_for(n, d, margin):
    data = make_blobs(n, margin=margin, d=d, seed=n)
    Z = data.y[:, None] * data.X
    # gamma is the distance from 0 to the hull of the y x. With an intercept, each class has half
    # the weight, so it cannot be less; balanced weights show that it is no more.
    weights = nnls(np.vstack([Z.T, np.ones(n)]), np.append(np.zeros(d), 1))[0]
    weights /= weights.sum()
    assert np.linalg.norm(weights @ Z) == pytest.approx(margin, rel=1e-12)
    assert d == 1 or weights @ data.y == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("make", [make_blobs, make_moons, make_circles, make_xor])
def test_seeds(make):
    data = make()
    np.testing.assert_array_equal(data.X, load_dataset(data.name).X)
    assert not np.array_equal(data.X, make(seed=1).X)
    assert sorted(data.y) == [-1] * 50 + [1] * 50


def test_shapes_without_noise():
    moons, circles, xor = (make(noise=0) for make in (make_moons, make_circles, make_xor))
    np.testing.assert_allclose(np.hypot(*(moons.X - np.outer(moons.y, [0.5, 0.25])).T), 1)
    np.testing.assert_allclose(np.hypot(*circles.X.T), np.where(circles.y > 0, 0.5, 1))
    np.testing.assert_array_equal(xor.X.prod(axis=1), -xor.y)
    assert len(np.unique(xor.X, axis=0)) == 4


def test_sinc_is_its_curve_plus_the_noise_asked_for():
    data = make_sinc(4000, noise=0.3)
    x = data.X[:, 0]
    assert np.std(data.y - np.sin(x) / x) == pytest.approx(0.3, rel=0.05)
    assert -10 < x.min() < -9.9 and 9.9 < x.max() < 10
    np.testing.assert_array_equal(make_sinc().y, load_dataset("sinc").y)
    assert not np.array_equal(make_sinc().y, make_sinc(seed=1).y)


@pytest.mark.parametrize("bad", [{"n": 1}, {"margin": 0}, {"d": 0}, {"seed": -1}])
def test_bad_settings(bad):
    with pytest.raises(InputError, match=f"^{next(iter(bad))} must"):
        make_blobs(**bad)
