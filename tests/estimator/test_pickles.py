"""What a pickle holds by default, what it holds on request, and what a copy holds."""

import copy
import io
import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import datasets, svm
from sklearn.base import clone
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import cross_validate

from svmscratch import InputError, check_kkt
from svmscratch._utils.arrays import dense
from svmscratch.estimator import SVC, SVR, NuSVC, NuSVR, OneClassSVM

KINDS = [SVC, NuSVC, SVR, NuSVR, OneClassSVM]
ATTRIBUTES = ["support_", "support_vectors_", "n_support_", "dual_coef_", "intercept_", "coef_"]
ATTRIBUTES += ["classes_", "class_weight_", "offset_", "n_iter_", "shape_fit_", "fit_status_"]
every_estimator = pytest.mark.parametrize("kind", KINDS)


def blobs(n=150):
    return datasets.make_blobs(n, 3, centers=3, random_state=0)


def values(model, X):
    return getattr(model, "decision_function", model.predict)(X)


def through_joblib(model):
    file = io.BytesIO()
    joblib.dump(model, file)
    return file.getvalue()


def rows_in(stored, X):
    """The rows of X that have an entry anywhere in those bytes."""
    return [i for i, row in enumerate(X) if any(entry.tobytes() in stored for entry in row)]


def rbf(A, B):
    return rbf_kernel(A, B, gamma=0.3)


def rbf_scaled_by_the_training_data(A, B):
    return rbf_kernel(A, B, gamma=1 / B.var())


def shared_letters(A, B):
    return np.array([[len(set(a) & set(b)) for b in B] for a in A])


@every_estimator
@pytest.mark.parametrize("dump", [pickle.dumps, through_joblib])
@pytest.mark.parametrize("store", [np.array, sparse.csr_matrix, pd.DataFrame])
@pytest.mark.parametrize("kernel", ["rbf", "linear", rbf])
def test_only_the_support_vectors_are_stored(kind, kernel, store, dump):
    X, y = blobs()
    weights = np.random.default_rng(0).uniform(0.9, 1.1, len(y))
    model = kind(kernel=kernel).fit(store(X), y, weights)
    expected = values(model, store(X))  # Whatever this prepares must not be stored either.
    stored = dump(model)
    others = np.setdiff1d(np.arange(len(y)), model.support_)
    assert len(others) > 0
    assert rows_in(stored, X) == sorted(model.support_)
    assert rows_in(stored, weights[others, None]) == []
    assert y.tobytes() not in stored

    restored = joblib.load(io.BytesIO(stored))
    assert_allclose(values(restored, store(X)), expected, atol=1e-12)
    assert_allclose(values(pickle.loads(pickle.dumps(restored)), store(X)), expected, atol=1e-12)
    for name in ATTRIBUTES:
        before = getattr(model, name, None)
        after = getattr(restored, name, None)
        assert type(before) is type(after), name
        assert_array_equal(dense(before), dense(after), strict=True, err_msg=name)
    with pytest.raises(AttributeError, match="pickle_training_data=True"):
        restored.solutions_  # noqa: B018


@every_estimator
@pytest.mark.parametrize("form", ["rbf", "linear", "precomputed", "sparse", "function", "wide"])
def test_a_pickle_is_at_most_twice_scikit_learns_plus_4_kB(kind, form):
    X, y = blobs(300)
    kernel = {"sparse": "linear", "wide": "linear", "function": rbf}.get(form, form)
    if form == "precomputed":
        X = rbf(X, X)
    elif form == "sparse":
        X = sparse.random(60, 2**14, 0.001, "csr", random_state=0)
        y = np.arange(60) % 10
    elif form == "wide":  # It has many more pairs of classes than rows.
        X = np.random.default_rng(0).normal(size=(40, 200))
        y = np.arange(40) % 20
    ours = kind(kernel=kernel).fit(X, y)
    theirs = getattr(svm, kind.__name__)(kernel=kernel).fit(X, y)
    assert len(pickle.dumps(ours)) <= 2 * len(pickle.dumps(theirs)) + 4000


def test_pickling_makes_the_solutions_only_if_it_stores_them():
    model = SVC().fit(*blobs())
    pickle.dumps(model)
    assert callable(vars(model)["solutions_"])
    model.pickle_training_data = True
    assert len(pickle.loads(pickle.dumps(model)).solutions_) == 3
    assert clone(model).pickle_training_data is True
    model.pickle_training_data = "no"
    with pytest.raises(InputError, match="pickle_training_data must be True or False"):
        pickle.dumps(model)


@every_estimator
@pytest.mark.parametrize("copied", [copy.copy, copy.deepcopy])
@pytest.mark.parametrize("read", [False, True])
def test_a_copy_keeps_everything(kind, copied, read):
    X, y = blobs(60)
    model = kind().fit(X, y)
    if read:
        assert model.solutions_
    twin = copied(model)
    assert (twin.dual_coef_ is model.dual_coef_) == (copied is copy.copy)
    model.fit(X[:30], y[:30])
    assert twin.shape_fit_ == X.shape
    assert all(check_kkt(solution).satisfied for solution in twin.solutions_)


def test_attributes_that_the_user_has_changed_are_stored_as_they_are():
    X, y = blobs()
    model = SVC().fit(X, y)
    names = np.array(["c", "a", "b"])
    expected = names[model.predict(X)]
    model.classes_ = names
    model.intercept_[0] = 7
    del model.support_vectors_
    restored = pickle.loads(pickle.dumps(model))
    assert_array_equal(restored.predict(X), expected)
    assert restored.intercept_[0] == 7
    assert not hasattr(restored, "support_vectors_")


def test_a_kernel_function_on_text_keeps_only_its_support_vectors():
    words = ["ab", "abcdefgh", "xy", "stuvwxyz"]
    model = SVC(kernel=shared_letters, C=10).fit(words, [0, 0, 1, 1])
    stored = pickle.dumps(model)
    assert model.support_.tolist() == [0, 2]
    assert b"abcdefgh" not in stored
    assert pickle.loads(stored).predict(["cab", "zy"]).tolist() == [0, 1]


def test_a_kernel_function_that_needs_every_row_keeps_them_with_a_warning():
    X, y = blobs()
    model = SVC(kernel=rbf_scaled_by_the_training_data).fit(X, y)
    with pytest.warns(UserWarning, match="holds every training row") as caught:
        restored = pickle.loads(pickle.dumps(model))
    assert caught[0].filename == __file__
    assert_array_equal(restored.decision_function(X), model.decision_function(X))


def test_a_kernel_function_without_support_vectors_stores_no_row():
    X, y = blobs()
    model = SVR(kernel=rbf, epsilon=10).fit(X, y)
    stored = pickle.dumps(model)
    assert rows_in(stored, X) == []
    assert_array_equal(pickle.loads(stored).predict(X[:5]), model.predict(X[:5]))


@pytest.mark.slow
@pytest.mark.parametrize("whole", [False, True])
def test_estimators_from_other_processes_have_solutions_only_on_request(whole):
    model = SVC(pickle_training_data=whole)
    found = cross_validate(model, *blobs(), cv=2, n_jobs=2, return_estimator=True)
    assert [hasattr(fitted, "solutions_") for fitted in found["estimator"]] == [whole, whole]
