"""Inputs of every form are taken as scikit-learn takes them, and none is written to."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import datasets, svm
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier

from svmscratch import RBF, InputError, check_kkt
from svmscratch.estimator import SVC, SVR, NuSVC, NuSVR, OneClassSVM
from svmscratch.estimator.training_rows import MOST_KERNEL_ROWS_COPIED

every_estimator = pytest.mark.parametrize("kind", [SVC, NuSVC, SVR, NuSVR, OneClassSVM])
X, Y = datasets.make_blobs(42, 4, centers=3, center_box=(-2, 2), random_state=0)
FRAME = pd.DataFrame(X, columns=list("pqrs"))
WORDS = np.array(["elm", "ash", "oak"])[Y]


def values(model, X):
    return getattr(model, "decision_function", model.predict)(X)


def with_entry(array, value):
    changed = np.array(array, dtype=np.result_type(array, np.asarray(value)))
    changed.flat[5] = value
    return changed


POINTS = {
    "float32": X.astype(np.float32),
    "integers": (3 * X).astype(np.int8),
    "booleans": X > 0,
    "Fortran order": np.asfortranarray(X),
    "big-endian": X.astype(">f8"),
    "lists": X.tolist(),
    "objects": X.astype(object),
    "frame": FRAME,
    "unnamed frame": pd.DataFrame(X),
    "mixed frame": FRAME.assign(p=Y, q=Y > 0, r=FRAME.r.astype("float32")),
    "nullable frame": FRAME.astype("Float64"),
    "mixed names": FRAME.rename(columns={"p": 1}),
    "frame with text": FRAME.assign(p=WORDS),
    "frame with NaN": FRAME.assign(p=np.nan),
    "NaN": with_entry(X, np.nan),
    "infinity": with_entry(X, -np.inf),
    "complex": with_entry(X, 1j),
    "ragged": [*X[:-1].tolist(), [1.0]],
    "one axis": X[:, 0],
    "no columns": X[:, :0],
    "fewer rows": X[:-1],
    "fewer columns": X[:, :3],
    "other names": FRAME.rename(columns={"p": "z"}),
}
LABELS = {
    "text": WORDS,
    "list": WORDS.tolist(),
    "objects": WORDS.astype(object),
    "series": pd.Series(WORDS),
    "categories": pd.Series(WORDS, dtype="category"),
    "numbered categories": pd.Series(Y, dtype="category"),
    "nullable": pd.Series(Y, dtype="Int64"),
    "floats": 1.0 * Y,
    "booleans": Y > 0,
    "column": Y[:, None],
    "measurements": X[:, 0],
    "too many classes": np.arange(42) % 30,
    "numbers as objects": Y.astype(object),
    "NaN": with_entry(Y, np.nan),
    "missing text": pd.Series([None, *WORDS[1:]]),
    "None": None,
}


def outcome(call):
    """The result or the error of a call, and its warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = call().tolist()
        except (TypeError, ValueError) as error:
            result = type(error), str(error)
    return result, {(warning.category, str(warning.message)) for warning in caught}


def assert_as_in_scikit_learn(use):
    assert outcome(lambda: use(SVC())) == outcome(lambda: use(svm.SVC(tol=1e-8)))


@pytest.mark.parametrize("name", POINTS)
def test_points_give_scikit_learns_results_warnings_and_errors(name):
    points = POINTS[name]
    assert_as_in_scikit_learn(lambda model: model.fit(points, Y).predict(points))
    assert_as_in_scikit_learn(lambda model: model.fit(X, Y).predict(points))
    assert_as_in_scikit_learn(lambda model: model.fit(FRAME, Y).predict(points))


@pytest.mark.parametrize("name", LABELS)
def test_labels_give_scikit_learns_results_warnings_and_errors(name):
    assert_as_in_scikit_learn(lambda model: model.fit(X, LABELS[name]).classes_)
    assert_as_in_scikit_learn(lambda model: np.array(model.fit(X, LABELS[name]).classes_.dtype.str))


@pytest.mark.parametrize("class_weight", ["balanced", {"ash": 2}, {"ash": 2, "yew": 3}, {}])
def test_class_weights_are_scikit_learns(class_weight):
    def use(model):
        return model.set_params(class_weight=class_weight).fit(X[:40], WORDS[:40]).class_weight_

    assert_as_in_scikit_learn(use)


def untidy(matrix, dtype, index):
    """A read-only CSR matrix of those values, with each stored as two halves, and out of order."""
    n, d = matrix.shape
    stored = sparse.csr_matrix((n, d))
    stored.data = np.tile(matrix[:, ::-1] / 2, 2).ravel().astype(dtype)
    stored.indices = np.tile(np.arange(d, dtype=index)[::-1], 2 * n)
    stored.indptr = 2 * d * np.arange(n + 1, dtype=index)
    return frozen(stored)


def frozen(matrix):
    for name in ("data", "indices", "indptr"):
        getattr(matrix, name).flags.writeable = False
    return matrix


def mapped(array, path):
    np.save(path, array)
    return np.load(path, mmap_mode="r")


@every_estimator
@pytest.mark.parametrize("kernel", ["rbf", "linear", "precomputed"])
def test_no_input_is_written_to(kind, kernel, tmp_path):
    points = RBF(0.3)(X, X) if kernel == "precomputed" else X
    points = points.astype(np.float32).astype(np.float64)
    expected = values(kind(kernel=kernel).fit(points, Y), points)
    y = mapped(Y, tmp_path / "y.npy")
    weights = mapped(np.ones(42), tmp_path / "weights.npy")
    for given in (
        untidy(points, np.float64, np.int32),
        untidy(points, np.float32, np.int64),
        frozen(sparse.csr_array(points)),
        frozen(sparse.csc_array(points)),
        mapped(points, tmp_path / "X.npy"),
    ):
        model = kind(kernel=kernel).fit(given, y, weights)
        assert_allclose(values(model, given), expected, atol=1e-6)
        assert check_kkt(model.solutions_[0]).satisfied


def test_sparse_input_is_not_written_to_on_the_way_to_a_warning_or_an_error():
    with pytest.warns(UserWarning, match="column-vector"):
        model = SVC().fit(untidy(X, np.float32, np.int32), Y[:, None])
    with pytest.raises(ValueError, match="contains NaN"):
        model.predict(untidy(with_entry(X, np.nan), np.float32, np.int32))


@every_estimator
def test_the_callers_arrays_stay_writable_and_are_not_kept(kind):
    given = X.copy(), 1.0 * Y, np.ones(42)
    model = kind().fit(*given)
    for array in given:
        array[:] = 0
    expected = kind().fit(X, Y)
    assert_array_equal(values(model, X), values(expected, X))
    assert_array_equal(model.solutions_[0].problem.X, expected.solutions_[0].problem.X)
    assert check_kkt(model.solutions_[0]).satisfied


@pytest.mark.slow
def test_tf_idf_in_other_processes():
    random = np.random.default_rng(0)
    texts = [" ".join(f"w{i}" for i in random.integers(3000, size=600)) for _ in range(400)]
    rows = TfidfVectorizer().fit_transform(texts)  # joblib maps an array of over 1 MB, read-only.
    y = np.arange(400) % 3
    assert rows.data.nbytes > 1e6
    assert OneVsRestClassifier(SVC(), n_jobs=2).fit(rows, y).score(rows, y) == 1


@every_estimator
def test_fit_resets_only_its_own_attributes(kind):
    class Subclass(kind):
        def __init__(self, lambda_=2):
            super().__init__()
            self.lambda_ = lambda_

        def fit(self, X, y):
            self.rows_ = len(X)
            return super().fit(X, y)

    model = Subclass().fit(FRAME, Y).fit(X, Y)
    assert (model.rows_, model.get_params()) == (42, {"lambda_": 2})
    assert not hasattr(model, "feature_names_in_")
    with pytest.raises(ValueError, match="NaN"):
        model.fit(FRAME, with_entry(Y, np.nan)).fit(POINTS["NaN"], Y)
    left = set(vars(model)) - set(vars(Subclass())) - {"rows_", "_function"}
    assert left <= {"n_features_in_", "feature_names_in_"}


@pytest.mark.parametrize("break_ties", [False, True])
@pytest.mark.parametrize("y", [Y, Y % 2], ids=["three", "two"])
def test_predictions_follow_renamed_classes(y, break_ties):
    model = SVC(break_ties=break_ties).fit(X, y)
    codes = model.predict(X)
    names = np.array(["oak", "ash", "elm"])[: len(model.classes_)]
    model.classes_ = names
    assert_array_equal(model.predict(X), names[codes])


def large_kernel():
    points, y = datasets.make_blobs(MOST_KERNEL_ROWS_COPIED + 50, centers=2, random_state=0)
    return RBF(0.3)(points, points), y


@pytest.mark.parametrize("change", ["scale", "one pair", "reorder", "NaN"])
def test_a_large_kernel_that_is_changed_after_the_fit_gives_no_solutions(change):
    K, y = large_kernel()
    new = K[:5].copy()
    model, read = (SVC(kernel="precomputed").fit(K, y) for _ in range(2))
    assert read.solutions_
    if change == "scale":
        K *= 2
    elif change == "reorder":
        K[:] = K[::-1, ::-1].copy()
    else:
        K[3, 200] = K[200, 3] = np.nan if change == "NaN" else K[3, 200] + 1e-9
    with pytest.raises(AttributeError, match="has changed since fit"):
        model.solutions_  # noqa: B018
    assert check_kkt(read.solutions_[0]).satisfied
    assert_array_equal(model.decision_function(new), read.decision_function(new))


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("place", [(0, 1), (3, 300), (305, 128)])
def test_one_bad_entry_of_a_kernel_is_found(place, store):
    def fitted(change):
        K, y = large_kernel()
        K[place] += change
        K.flags.writeable = False
        return SVC(kernel="precomputed").fit(store(K), y)

    with pytest.raises(InputError, match=f"not symmetric.*rows {min(place)} and {max(place)}"):
        fitted(2e-3)
    with pytest.raises(ValueError, match="contains NaN"):
        fitted(np.nan)
    with pytest.raises(InputError, match="Scale X down"):
        fitted(1e260)
    averaged = fitted(1e-9).solutions_[0].problem.X
    assert abs(averaged - averaged.T).max() == 0
