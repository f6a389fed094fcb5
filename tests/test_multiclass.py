import math

import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import SVC

from svmscratch import (
    RBF,
    InputError,
    Linear,
    NotSeparableError,
    Precomputed,
    load_dataset,
)
from svmscratch._numerics import expansion
from svmscratch.fitting.fit import fit
from svmscratch.fitting.spec import Spec
from svmscratch.solvers.methods import Options


def fitted(X, y, kernel, C=1.0, weights=None, **settings):
    weights = np.ones(len(y)) if weights is None else weights
    return fit(Spec(kernel=kernel, C=C, **settings), X, y, weights, Options())


@pytest.mark.parametrize("at_once", [50, 2**22])
@pytest.mark.parametrize("name", ["rbf", "linear", "precomputed", "sparse"])
def test_the_layout_is_libsvms(name, at_once, monkeypatch):
    monkeypatch.setattr(expansion, "MOST_VALUES", at_once)
    rng = np.random.default_rng(0)
    y = rng.choice(list("abcd"), 90)
    X = rng.normal(size=(90, 3)) + (y == "b")[:, None]
    kernel = {"linear": Linear(), "precomputed": Precomputed()}.get(name, RBF(0.5))
    X = RBF(0.5)(X, X) if name == "precomputed" else X
    theirs = SVC(
        kernel=name.replace("sparse", "rbf"),
        gamma=0.5,
        tol=1e-6 if name == "linear" else 1e-8,
        max_iter=10**6,
        decision_function_shape="ovo",
    )
    theirs.fit(X, y)
    result = fitted(sparse.csr_array(X) if name == "sparse" else X, y, kernel)
    ours = result.model
    assert len(result.solutions()) == 6
    assert ours.pair_values(X) == pytest.approx(theirs.decision_function(X), abs=1e-4)
    assert np.array_equal(ours.predict(X), theirs.predict(X))
    if name != "linear":
        assert np.array_equal(ours.support, theirs.support_)
        assert ours.coefficients == pytest.approx(theirs.dual_coef_, abs=1e-4)


def test_errors_speak_of_the_whole_data():
    data = load_dataset("iris")
    with pytest.raises(NotSeparableError, match="Classes 1 and 2") as caught:
        fitted(data.X, data.y, Linear(), C=math.inf)
    assert set(data.y[caught.value.certificate > 0]) == {1, 2}
    with pytest.raises(InputError, match="1 class"):
        fitted(data.X, data.y, Linear(), weights=np.where(data.y == 0, 1.0, 0.0))
