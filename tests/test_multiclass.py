import math
import pickle
import tracemalloc
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import SVC

from svmscratch import (
    RBF,
    InputError,
    Linear,
    NotSeparableError,
    Polynomial,
    Precomputed,
    Sigmoid,
    load_dataset,
)
from svmscratch._numerics import expansion
from svmscratch._utils.arrays import dense
from svmscratch.decision import DecisionFunction
from svmscratch.fitting.fit import fit
from svmscratch.fitting.spec import Spec
from svmscratch.models import Model, export_libsvm, load_model, save_model
from svmscratch.multiclass import Classifier, vote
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


def points(count, form, seed, features=30):
    """Rows that are dense, sparse, or sparse and spread over 2^20 columns."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(count, features))
    if form == "dense":
        return X
    X = sparse.csr_array(np.where(random.random(X.shape) < 0.1, X, 0))
    if form == "sparse":
        return X
    return sparse.csr_array((X.data, 1000 * X.indices, X.indptr), shape=(count, 2**20))


def made_up(classes, vectors, kernel):
    """A classifier with two support vectors to a class, whose beta sums to 0 in each pair."""
    random = np.random.default_rng(classes)
    n = 2 * classes
    coefficients = random.normal(size=(classes - 1, classes)).repeat(2, axis=1)
    coefficients[:, ::2] *= -1
    b = random.normal(size=math.comb(classes, 2))
    counts = np.full(classes, 2)
    width = vectors.shape[1]
    return Classifier(
        np.arange(classes), kernel, width, np.arange(n), counts, vectors, coefficients, b, None
    )


def values_by_definition(model, X):
    K = model.kernel(X, model.support_vectors)
    columns = []
    for i, j in model.pairs:
        first = slice(2 * i, 2 * i + 2)
        second = slice(2 * j, 2 * j + 2)
        sums = K[:, first] @ model.coefficients[j - 1, first]
        columns.append(sums + K[:, second] @ model.coefficients[i, second])
    return np.column_stack(columns) + model.intercepts


def through_a_file(fitted, path):
    if isinstance(fitted, Classifier):
        model = Model(fitted, None, None, "y", {})
    else:
        model = Model(None, None, None, "y", {}, kind="epsilon-SVR", function=fitted)
    save_model(model, path)
    return load_model(path).fitted


@pytest.mark.parametrize("classes", [2, 3, 13, 40])
def test_the_vote_counts_wins_and_a_tie_goes_to_the_first_class(classes):
    values = np.random.default_rng(0).integers(-1, 2, size=(50, math.comb(classes, 2)))
    votes = np.zeros((50, classes))
    for column, (i, j) in zip(values.T, combinations(range(classes), 2), strict=True):
        votes[np.arange(50), np.where(column > 0, i, j)] += 1
    assert np.array_equal(vote(values, classes), votes.argmax(axis=1))


@pytest.mark.parametrize("classes", [4, 15])
def test_class_scores_are_scikit_learns(classes):
    X = points(4 * classes, "dense", 0)
    y = np.arange(len(X)) % classes
    theirs = SVC(gamma=0.05, tol=1e-8).fit(X, y).decision_function(X)
    assert fitted(X, y, RBF(0.05)).model.class_scores(X) == pytest.approx(theirs, abs=1e-5)


@pytest.mark.parametrize("form", ["dense", "sparse", "wide"])
@pytest.mark.parametrize("classes", [2, 5, 30])
@pytest.mark.parametrize("kernel", [Linear(), RBF(0.1), Polynomial(3, 0.1, 1), Sigmoid(0.1)])
def test_every_way_of_evaluating_agrees_with_the_definition(kernel, classes, form, monkeypatch):
    model = made_up(classes, points(2 * classes, form, 0), kernel)
    X = points(70, form, 1)
    expected = values_by_definition(model, X)
    assert np.allclose(model.pair_values(X), expected, rtol=0, atol=1e-11)
    if form != "wide":
        other_form = sparse.csr_matrix(X) if form == "dense" else X.toarray()
        assert np.allclose(model.pair_values(other_form), expected, rtol=0, atol=1e-11)
    # These make it use threads, compiled code and several rounds.
    for name in ("LARGE_JOB", "FEWEST_SUPPORT_VECTORS"):
        monkeypatch.setattr(expansion, name, 1)
    monkeypatch.setattr(expansion, "MOST_VALUES", 900)
    monkeypatch.setattr(expansion, "VALUES_PER_ROUND", 3000)
    assert np.allclose(replace(model).pair_values(X), expected, rtol=0, atol=1e-11)
    assert np.array_equal(model.predict(X), vote(expected, classes))


@pytest.mark.parametrize("form", ["dense", "sparse", "wide"])
@pytest.mark.parametrize("classes", [2, 5, 30])
def test_a_solvers_w_is_kept_only_if_it_matters_and_survives_storing(classes, form, tmp_path):
    plain = made_up(classes, points(2 * classes, form, 0), Linear())
    w = plain.weights
    assert sparse.issparse(w) == (form != "dense")
    last = w.shape[0] - 1
    assert plain.with_weights({last: w[[last]] * (1 + 1e-14)}).w is None

    model = plain.with_weights({0: w[[0]], last: w[[last]] * 1.5})
    assert model.pairs_with_w.tolist() == [last]
    assert abs(model.weights[[last]] - 1.5 * w[[last]]).max() == 0
    assert abs(model.weights_of(last) - 1.5 * w[[last]]).max() == 0
    X = points(20, form, 1)
    size = len(pickle.dumps(model))
    values = model.pair_values(X)
    assert np.allclose(values, dense(X @ model.weights.T) + model.intercepts, rtol=0, atol=1e-12)
    assert len(pickle.dumps(model)) == size
    assert np.array_equal(pickle.loads(pickle.dumps(model)).pair_values(X), values)
    loaded = through_a_file(model, tmp_path / "m")
    assert np.array_equal(loaded.pair_values(X), values)
    assert loaded.w.shape[0] == 1


@pytest.mark.parametrize("classes", [2, 30])
def test_a_rebuilt_w_loses_no_digits_far_from_the_origin(classes):
    vectors = points(2 * classes, "dense", 0).round(2) + 1e6
    near = made_up(classes, vectors - 1e6, Linear())
    near.coefficients[:, ::2] *= 1 + 1e-13  # A solver's sum(beta) is 0 only to rounding.
    far = replace(near, support_vectors=vectors)
    assert np.allclose(far.weights, near.weights, rtol=0, atol=1e-11)

    # Without an intercept, even so small a sum is real.
    no_intercept = replace(far, intercepts=np.zeros(len(far.intercepts)))
    expected = far.by_pair().T @ vectors
    assert np.allclose(no_intercept.weights, expected, rtol=0, atol=1e-8)
    assert not np.allclose(far.weights, expected, rtol=0, atol=1e-8)


@pytest.mark.parametrize(("classes", "form", "features"), [(60, "wide", 30), (200, "dense", 1000)])
def test_no_dense_w_is_made_for_each_pair(classes, form, features, tmp_path):
    model = made_up(classes, points(2 * classes, form, 0, features), Linear())
    X = points(20, form, 1, features)
    tracemalloc.start()
    try:
        model.predict(X)
        if form == "wide":
            loaded = through_a_file(model, tmp_path / "m")
            export_libsvm(Model(loaded, None, None, "y", {}), tmp_path / "libsvm")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 40e6  # All the w would take 15 GB and 160 MB.


@pytest.mark.parametrize("form", ["dense", "wide"])
def test_a_linear_function_is_small_and_survives_storing(form, tmp_path):
    X = points(12, form, 0)
    function = fit(Spec("epsilon-SVR"), X, np.arange(12.0), np.ones(12), Options()).model
    assert isinstance(function, DecisionFunction)
    values = function.values(X)
    assert values == pytest.approx(dense(X @ function.weights.T)[:, 0] + function.intercept)
    assert len(pickle.dumps(function)) < 5000
    assert np.array_equal(pickle.loads(pickle.dumps(function)).values(X), values)
    assert np.array_equal(through_a_file(function, tmp_path / "m").values(X), values)


@pytest.mark.parametrize("form", ["dense", "wide"])
@pytest.mark.parametrize("kernel", [Linear(), RBF()])
def test_a_model_with_no_support_vectors_gives_its_intercepts(kernel, form):
    X = points(6, form, 0)
    model = made_up(3, X, kernel)
    empty = replace(
        model,
        support=model.support[:0],
        support_counts=np.zeros(3, dtype=int),
        support_vectors=X[:0],
        coefficients=model.coefficients[:, :0],
    )
    assert np.array_equal(empty.pair_values(X), np.tile(model.intercepts, (6, 1)))


def test_bad_points_are_refused():
    model = made_up(3, points(6, "dense", 0), Polynomial())
    with pytest.raises(InputError, match="NaN at row 0"):
        model.predict(sparse.csr_array(np.full((1, 30), np.nan)))
    with pytest.raises(InputError, match=r"Polynomial.*overflow"):
        model.predict(np.full((1, 30), 1e308))
