"""LinearSVC and LinearSVR, with scikit-learn's as the oracle."""

import copy
import inspect
import pickle
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import datasets, exceptions, svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_selection import SelectFromModel
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from svmscratch import ConvergenceWarning, InputError
from svmscratch.estimator import SVC, LinearSVC, LinearSVR, pickling
from svmscratch.fitting import linear as fitting

MODELS = {
    "squared": LinearSVC(),
    "squared dual": LinearSVC(dual=True),
    "hinge": LinearSVC(loss="hinge"),
    "l1": LinearSVC(penalty="l1"),
    "svr": LinearSVR(),
    "tube": LinearSVR(epsilon=0.4),
    "squared svr": LinearSVR(loss="squared_epsilon_insensitive", epsilon=0.2),
}
every_model = pytest.mark.parametrize("name", MODELS)
both_kinds = pytest.mark.parametrize("kind", [LinearSVC, LinearSVR])
quiet_oracle = pytest.mark.filterwarnings("ignore:Liblinear failed to converge")


def make(name, **options):
    return copy.copy(MODELS[name]).set_params(**options)


def oracle(model, **options):
    tight = {"tol": 1e-10, "max_iter": 100_000, "random_state": 0}
    return getattr(svm, type(model).__name__)(**model.get_params() | tight | options)


def blobs(classes=3, n=61, d=4):
    X, y = datasets.make_blobs(n, d, centers=classes, center_box=(-2, 2), random_state=0)
    return np.where(np.abs(X) > 1.9, X / 2, 0), y


def objectives(model, X, y):
    """The primal objective of each SVM, if the rows have no weights."""
    W = np.atleast_2d(model.coef_)
    scores = X @ W.T + model.intercept_
    if hasattr(model, "classes_"):
        losses = 1 - np.where(y[:, None] == model.classes_[-len(W) :], scores, -scores)
    else:
        losses = np.abs(y[:, None] - scores) - model.epsilon
    losses = np.maximum(losses, 0) ** (2 if "squared" in model.loss else 1)
    W = np.column_stack([W, np.ones(len(W)) * model.intercept_ / model.intercept_scaling])
    penalties = np.abs(W) if getattr(model, "penalty", "") == "l1" else W**2 / 2
    return penalties.sum(axis=1) + model.C * losses.sum(axis=0)


def assert_same_weights(ours, theirs, atol=1e-5):
    assert_allclose(ours.coef_, theirs.coef_, atol=atol, strict=True)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=atol, strict=True)


def expected_failures(model):
    """scikit-learn's own fail these two checks with every loss."""
    if model.loss == "squared_hinge" and model.multi_class == "ovr":
        return {}
    names = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    return dict.fromkeys(names, "they ask for more digits than the default tol gives")


@pytest.mark.slow
@estimator_checks.parametrize_with_checks(
    [make(name) for name in ("squared", "hinge", "l1", "svr")]
    + [LinearSVC(multi_class="crammer_singer")],
    expected_failed_checks=expected_failures,
)
def test_check_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", ["hinge", "svr"])
@pytest.mark.parametrize("storage", ["dense", "sparse"])
def test_the_weight_checks_pass_with_a_small_tol(name, storage):
    check = getattr(estimator_checks, f"check_sample_weight_equivalence_on_{storage}_data")
    check(name, make(name, tol=1e-12))


@both_kinds
def test_the_signature_is_scikit_learns(kind):
    def described(kind):
        return [(p.name, p.kind, p.default) for p in inspect.signature(kind).parameters.values()]

    assert described(kind) == described(getattr(svm, kind.__name__))


@quiet_oracle
@every_model
@pytest.mark.parametrize("store", [np.array, sparse.csr_matrix])
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("options", [{"fit_intercept": False}, {"intercept_scaling": 3, "C": 0.3}])
def test_weights_and_scores_are_scikit_learns(name, store, classes, options):
    X, y = blobs(classes, d=12)
    X[:, ::2] = 0
    weights = np.random.default_rng(0).choice([0, 0.5, 2], len(y))
    ours = make(name, tol=1e-10, **options)
    if isinstance(ours, LinearSVC):
        ours.set_params(class_weight={0: 3, 1: 0.5})
    ours.fit(store(X), y, weights)
    theirs = oracle(ours).fit(store(X), y, weights)
    assert_same_weights(ours, theirs, atol=1e-4)
    method = "decision_function" if isinstance(ours, LinearSVC) else "predict"
    scores = [getattr(model, method)(store(X)) for model in (ours, theirs)]
    assert_allclose(*scores, atol=1e-3, strict=True)
    assert type(ours.n_iter_) is int
    assert set(vars(ours)) - set(vars(theirs)) == {"duality_gap_"}


@quiet_oracle
@pytest.mark.parametrize("store", [np.array, sparse.csr_matrix])
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("options", [{"fit_intercept": False}, {"intercept_scaling": 3, "C": 0.3}])
def test_crammer_singer_is_scikit_learns(store, classes, options):
    X, y = blobs(classes, d=12)
    X[:, ::2] = 0
    weights = np.random.default_rng(0).choice([0, 0.5, 2], len(y))
    # These three would be refused together, but Crammer and Singer's problem ignores them.
    ours = LinearSVC("l1", "hinge", dual=True, multi_class="crammer_singer", tol=1e-9, **options)
    ours.set_params(class_weight={0: 3, 1: 0.5}).fit(store(X), y, weights)
    assert_same_weights(ours, oracle(ours).fit(store(X), y, weights), atol=1e-4)


@pytest.mark.parametrize("load", [datasets.load_iris, datasets.load_wine])
def test_crammer_singer_converges_on_unscaled_data_or_says_that_it_did_not(load):
    X, y = load(return_X_y=True)

    def objective(model):
        scores = model.decision_function(X)
        slack = (scores + (y[:, None] != [0, 1, 2])).max(axis=1) - scores[np.arange(len(y)), y]
        return (np.sum(model.coef_**2) + np.sum(model.intercept_**2)) / 2 + slack.sum()

    best = LinearSVC(multi_class="crammer_singer").fit(X, y)
    assert best.duality_gap_ <= 1e-4
    for max_iter in (0, 4):
        with pytest.warns(ConvergenceWarning, match=f"max_iter={max_iter}"):
            model = LinearSVC(multi_class="crammer_singer", max_iter=max_iter).fit(X, y)
        assert model.n_iter_ == max_iter
        assert 1e-4 < 1 - objective(best) / objective(model) <= model.duality_gap_


def awkward(name):
    rng = np.random.default_rng(0)
    n, d = (25, 130) if name.startswith("wide") else (120, 6)
    X = rng.normal(size=(n, d))
    y = (X[:, 0] + 0.5 * rng.normal(size=n) > 0).astype(int)
    if name.endswith("unscaled"):
        X *= np.geomspace(1e-3, 1e3, d)
    if name == "far":
        X += 1000
    if name == "zero rows":
        X[::2] = 0
    if name == "duplicates":
        X = np.tile(X[:10, :3], (12, 2))
    return X, y


@quiet_oracle
@every_model
@pytest.mark.parametrize("C", [1e-6, 1, 1000])
@pytest.mark.parametrize("data", ["unscaled", "far", "zero rows", "duplicates", "wide"])
def test_the_defaults_converge_on_awkward_data(name, C, data):
    X, y = awkward(data)
    ours = make(name, C=C).fit(X, y)
    assert ours.duality_gap_ <= 1e-4
    theirs = oracle(ours, tol=1e-6, max_iter=200).fit(X, y)
    bound = objectives(ours, X, y) * (1 - ours.duality_gap_ - 1e-9)
    assert (bound <= objectives(theirs, X, y)).all()


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
@pytest.mark.parametrize("data", ["wide", "wide unscaled"])
def test_a_huge_C_gives_the_hard_margin(loss, data):
    X, y = awkward(data)
    ours = LinearSVC(loss=loss, C=1e12, fit_intercept=False).fit(X, y)
    hard = SVC(kernel="linear", C=np.inf, fit_intercept=False).fit(X, y)
    assert np.linalg.norm(ours.coef_ - hard.coef_) <= 2e-3 * np.linalg.norm(hard.coef_)


def test_the_hinge_tends_to_svc_as_the_intercept_is_freed():
    X, y = blobs(2)
    X += 3
    svc = SVC(kernel="linear").fit(X, y)
    assert_same_weights(LinearSVC(loss="hinge", intercept_scaling=1e4, tol=1e-8).fit(X, y), svc)
    assert abs(LinearSVC(loss="hinge").fit(X, y).intercept_ - svc.intercept_) > 0.5


def test_balanced_evens_out_the_classes_total_weights():
    X, y = blobs()
    weights = np.where(y == 0, 3, 1)
    weighted = LinearSVC(class_weight="balanced", tol=1e-12).fit(X, y, weights)
    totals = np.bincount(y, weights)
    explicit = LinearSVC(class_weight=dict(enumerate(totals.mean() / totals)), tol=1e-12)
    assert_same_weights(weighted, explicit.fit(X, y, weights))


@pytest.mark.parametrize("class_weight", [None, "balanced"])
@pytest.mark.parametrize("multi_class", ["ovr", "crammer_singer"])
def test_a_class_without_weight_keeps_its_row_and_is_not_predicted(class_weight, multi_class):
    X, y = blobs()
    model = LinearSVC(class_weight=class_weight, multi_class=multi_class).fit(X, y, y != 1)
    assert model.coef_.shape == (3, 4)
    assert set(model.predict(X)) == {0, 2}


def test_a_negative_weight_drops_its_row_with_a_warning():
    X, y = blobs()
    with pytest.warns(UserWarning, match="negative in 1 of 61") as caught:
        model = LinearSVC().fit(X, y, np.r_[-1, np.ones(60)])
    assert caught[0].filename == __file__
    assert_same_weights(model, LinearSVC().fit(X[1:], y[1:]))


def with_long_indices(X):
    X = sparse.csr_array(X)
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    return X


def with_repeated_entries(X):
    X = sparse.csr_array(X)
    X = sparse.csr_array((X.data.repeat(2) / 2, X.indices.repeat(2), 2 * X.indptr), X.shape)
    for part in (X.data, X.indices, X.indptr):
        part.flags.writeable = False
    return X


STORES = {
    "list": np.ndarray.tolist,
    "float32": np.float32,
    "int": np.int16,
    "fortran": np.asfortranarray,
    "read-only": lambda X: np.broadcast_to(X, X.shape),
    "frame": pd.DataFrame,
    "csc": sparse.csc_matrix,
    "lil": sparse.lil_array,
    "sparse int": lambda X: sparse.coo_array(X.astype(int)),
    "64-bit indices": with_long_indices,
    "repeated entries": with_repeated_entries,
}


@pytest.mark.parametrize("name", ["hinge", "l1", "squared svr"])
@pytest.mark.parametrize("store", STORES)
def test_every_form_of_input_gives_the_same_model(name, store):
    rng = np.random.default_rng(0)
    X = rng.integers(-3, 4, (80, 8)) * (rng.random((80, 8)) < 0.25) * 1.0
    y = np.sign(X[:, 0] + rng.normal(size=80))
    expected = make(name, tol=1e-10).fit(X, y)
    model = make(name, tol=1e-10).fit(STORES[store](X), y)
    assert_same_weights(model, expected)
    assert_allclose(model.predict(STORES[store](X)), model.predict(X))


@every_model
@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
def test_fit_neither_changes_its_input_nor_varies(name, store):
    X, y = blobs(d=20)
    X[:, ::3] = 0
    given = store(X)
    first, second = (make(name, random_state=seed).fit(given, y) for seed in (None, 1))
    assert_array_equal(first.coef_, second.coef_)
    assert_array_equal(sparse.csr_array(given).toarray(), X)


@every_model
def test_empty_columns_get_no_weight(name):
    X, y = blobs()
    columns = [7, 1000, 5000, 99_999]
    wide = sparse.lil_array((len(y), 100_000))
    wide[:, columns] = X
    model = make(name, tol=1e-10).fit(wide, y)
    assert_allclose(model.coef_[..., columns], make(name, tol=1e-10).fit(X, y).coef_, atol=1e-5)
    assert not np.delete(model.coef_, columns, axis=-1).any()
    assert not make(name).fit(sparse.csr_array((len(y), 3)), y).coef_.any()


def test_threads_give_the_same_model(monkeypatch):
    X, y = blobs(5)
    serial = LinearSVC(loss="hinge").fit(X, y)
    monkeypatch.setattr(fitting, "FEWEST_VALUES_FOR_THREADS", 0)
    monkeypatch.setattr("svmscratch._utils.threads.thread_count", lambda: 3)
    assert_array_equal(LinearSVC(loss="hinge").fit(X, y).coef_, serial.coef_)


@every_model
@pytest.mark.parametrize("max_iter", [0, 1, 2])
def test_a_fit_that_is_cut_short_warns_with_a_true_gap(name, max_iter):
    X = np.random.default_rng(0).normal(size=(120, 6))
    y = (X[:, 0] > 0).astype(int)
    X *= 20
    words = rf"duality gap is .* above tol=1e-08.*max_iter={max_iter}. Raise max_iter, standardise"
    with pytest.warns(exceptions.ConvergenceWarning, match=words) as caught:
        model = make(name, max_iter=max_iter, tol=1e-8).fit(X, y)
    assert [(w.filename, issubclass(w.category, ConvergenceWarning)) for w in caught] == [
        (__file__, True)
    ]
    assert model.n_iter_ == max_iter
    best = objectives(make(name, tol=1e-10).fit(X, y), X, y)
    assert 1e-8 < 1 - best / objectives(model, X, y) <= model.duality_gap_ + 1e-12


@every_model
def test_a_tol_beyond_float64_warns_and_ends_early(name):
    with pytest.warns(ConvergenceWarning, match="Rounding errors .* raise tol"):
        model = make(name, tol=1e-20, max_iter=10**9).fit(*blobs())
    assert model.duality_gap_ < 1e-12


@every_model
def test_overflow_gives_a_warning_and_finite_weights(name):
    X, y = blobs(2)
    with pytest.warns(ConvergenceWarning):
        model = make(name, C=1e300).fit(X * 1e50, y)
    assert np.isfinite(model.coef_).all()


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (LinearSVC("l1", "hinge"), "Unsupported set.*needs loss='squared_hinge'"),
        (LinearSVC("l1", dual=True), "Unsupported set.*needs dual='auto'"),
        (LinearSVC(loss="hinge", dual=False), "Unsupported set.*needs dual='auto'"),
        (LinearSVR(dual=False), "Unsupported set.*needs dual='auto'"),
        (LinearSVC("l0"), "penalty must be 'l2' or 'l1'"),
        (LinearSVC(dual="yes"), "dual must be 'auto', True or False"),
        (LinearSVC(multi_class="ovo"), "multi_class must be"),
        (LinearSVC(class_weight={0: -1}), "class_weight must be"),
        (LinearSVC(C=0), "C must be positive"),
        (LinearSVC(C=np.inf), "C must be a finite number"),
        (LinearSVC(tol=None), "tol must be"),
        (LinearSVC(max_iter=-1), "max_iter must be"),
        (LinearSVC(intercept_scaling=0), "intercept_scaling must be positive"),
        (LinearSVC(intercept_scaling=1e200), "intercept_scaling must be"),
        (LinearSVR(loss="hinge"), "loss must be"),
        (LinearSVR(epsilon=-1), "epsilon must be 0 or more"),
    ],
)
def test_bad_parameters_are_refused(model, words):
    with pytest.raises(InputError, match=words):
        model.fit(*blobs())


def test_a_failed_fit_leaves_no_model():
    X, y = blobs()
    model = LinearSVC().fit(X, y)
    with pytest.raises(InputError, match="only one class"):
        model.fit(X, 0 * y)
    with pytest.raises(InputError, match="belong to the same class"):
        model.fit(X, y, y == 1)
    for method in (model.sparsify, model.densify, lambda: model.predict(X)):
        with pytest.raises(exceptions.NotFittedError):
            method()


@both_kinds
@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
def test_nan_is_refused_even_in_a_column_without_weight(kind, store):
    model = kind().fit([[0, 0], [1, 0]], [0, 1])
    with pytest.raises(ValueError, match="NaN"):
        model.predict(store([[1, np.nan]]))


def test_sparsify_and_assigned_weights_are_used_in_prediction():
    X, y = blobs()
    model = LinearSVC(penalty="l1", C=0.05).fit(X, y)
    scores = model.decision_function(X)
    assert model.sparsify().coef_.nnz < 12
    for rows in (X, sparse.csr_matrix(X)):
        assert_allclose(model.decision_function(rows), scores, strict=True)
    model.densify().coef_ *= 2
    model.intercept_ = 2 * model.intercept_
    assert_allclose(model.decision_function(X), 2 * scores)


def test_it_works_inside_scikit_learns_tools():
    X, y = datasets.load_wine(return_X_y=True, as_frame=True)
    y = y.map(dict(enumerate("abc")))
    results = []
    for kind in (LinearSVC, svm.LinearSVC):
        selector = SelectFromModel(kind(penalty="l1", C=0.02, random_state=0))
        pipeline = make_pipeline(StandardScaler(), selector, CalibratedClassifierCV(kind(), cv=2))
        grid = {"calibratedclassifiercv__estimator__C": [1e-4, 1]}
        search = GridSearchCV(pipeline, grid, cv=2, scoring="neg_log_loss").fit(X, y)
        results.append(search.predict_proba(X))
    assert_allclose(*results, atol=1e-3)


def test_stored_pickles_still_predict():
    path = Path(__file__).with_name("format-4-linear.pickle")
    classifier, regressor = pickle.loads(path.read_bytes())
    assert_array_equal(classifier.predict([[-3], [3]]), ["no", "yes"])
    assert_allclose(classifier.decision_function([[1]]), [0.8])
    assert_allclose(regressor.predict([[10]]), [21], atol=1e-3)


@both_kinds
def test_a_pickle_from_a_newer_format_is_refused(kind, monkeypatch):
    model = kind().fit(*blobs())
    assert vars(pickle.loads(pickle.dumps(model))).keys() == vars(model).keys()
    with monkeypatch.context() as patch:
        patch.setattr(pickling, "PICKLE_VERSION", pickling.PICKLE_VERSION + 1)
        stored = pickle.dumps(model)
    with pytest.raises(InputError, match="newer svmscratch"):
        pickle.loads(stored)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_stops_every_thread():
    script = """
import signal, numpy as np
from svmscratch.estimator import LinearSVC
signal.signal(signal.SIGINT, signal.default_int_handler)
rng = np.random.default_rng(0)
X, y = rng.normal(size=(30_000, 100)), rng.integers(4000, size=30_000)
LinearSVC(loss="hinge").fit(X[:2000], y[:2000] % 2)
print("ready", flush=True)
LinearSVC(loss="hinge").fit(X, y)
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        try:
            assert process.stdout.readline()
            time.sleep(0.5)
            process.send_signal(signal.SIGINT)
            assert "KeyboardInterrupt" in process.communicate(timeout=30)[1]
        finally:
            process.kill()


def test_one_number_weighs_every_row():
    X = [[-1], [0.5], [1]]
    weighted = LinearSVC().fit(X, [0, 0, 1], sample_weight=2.0)
    assert weighted.coef_ == pytest.approx(LinearSVC(C=2).fit(X, [0, 0, 1]).coef_)
