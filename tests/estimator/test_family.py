import pickle
import re
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import datasets, svm
from sklearn.exceptions import NotFittedError
from sklearn.metrics import log_loss
from sklearn.utils import estimator_checks

from svmscratch import RBF, InputError, check_kkt
from svmscratch._utils.arrays import dense
from svmscratch.estimator import SVC, SVR, NuSVC, NuSVR, OneClassSVM

ROOT = Path(__file__).parents[2]
NEW = [NuSVC, SVR, NuSVR, OneClassSVM]
WEIGHT_CHECKS = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
quietly = pytest.mark.filterwarnings("ignore:.*deprecated in:FutureWarning")
every_estimator = pytest.mark.parametrize("kind", [SVC, *NEW])


def blobs(classes=3):
    X, y = datasets.make_blobs(61, 4, centers=classes, center_box=(-2, 2), random_state=0)
    return X + 1, y


def values(model, X):
    return getattr(model, "decision_function", model.predict)(X)


def expected_failures(model):
    reasons = dict.fromkeys(WEIGHT_CHECKS, 'gamma="scale" ignores weights, as in scikit-learn')
    if isinstance(model, NuSVC):
        reasons["check_class_weight_classifiers"] = "its class weights make nu = 0.5 infeasible"
    return reasons


@pytest.mark.slow
@quietly
@estimator_checks.parametrize_with_checks(
    [*(kind() for kind in NEW), SVC(probability=True)], expected_failed_checks=expected_failures
)
def test_check_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", WEIGHT_CHECKS)
@pytest.mark.parametrize("model", [SVR(), NuSVR(), NuSVC(nu=0.2), OneClassSVM()], ids=str)
def test_the_weight_checks_pass_with_a_fixed_gamma(model, name):
    getattr(estimator_checks, name)(type(model).__name__, model.set_params(gamma=0.3))


@pytest.mark.parametrize("kind", NEW)
def test_parameters_and_defaults_are_scikit_learns(kind):
    ours, theirs = kind().get_params(), getattr(svm, kind.__name__)().get_params()
    for parameters in (ours, theirs):
        for name in ("probability", "fit_intercept", "pickle_training_data"):
            parameters.pop(name, None)
    assert ours == theirs


@pytest.mark.parametrize("kind", NEW)
@pytest.mark.parametrize("store", [np.array, sparse.csr_matrix])
@pytest.mark.parametrize(("kernel", "classes"), [("rbf", 2), ("rbf", 3), ("linear", 3)])
def test_attributes_and_signs_are_scikit_learns(kind, kernel, classes, store):
    (X, y), weights = blobs(classes), np.random.default_rng(0).uniform(0.5, 2, 61)
    ours = kind(kernel=kernel).fit(store(X), y, weights)
    theirs = getattr(svm, kind.__name__)(kernel=kernel, tol=1e-8).fit(store(X), y, weights)
    for name in ("support_", "n_support_", "shape_fit_", "fit_status_"):
        assert_array_equal(getattr(ours, name), getattr(theirs, name), strict=True, err_msg=name)
    for name in ("support_vectors_", "dual_coef_", "intercept_", "coef_", "offset_", "_gamma"):
        a, b = getattr(ours, name, 0), getattr(theirs, name, 0)
        assert sparse.issparse(a) == sparse.issparse(b), name
        assert_allclose(dense(a), dense(b), atol=1e-3, strict=True, err_msg=name)
    assert type(ours.n_iter_) is type(theirs.n_iter_)
    assert_allclose(values(ours, store(0.9 * X)), values(theirs, store(0.9 * X)), atol=1e-3)
    assert_allclose(ours.predict(store(0.9 * X)), theirs.predict(store(0.9 * X)), atol=1e-3)


@pytest.mark.parametrize("kind", NEW)
def test_a_kernel_as_a_function_or_a_matrix(kind):
    X, y = blobs()
    expected, K = values(kind(gamma=0.2).fit(X, y), X[:7]), RBF(0.2)(X, X)
    assert_allclose(values(kind(kernel="precomputed").fit(K, y), K[:7]), expected, atol=1e-9)
    model = kind(kernel=lambda A, B: RBF(0.2)(A, B)).fit(X, y)
    assert_allclose(values(model, X[:7]), expected, atol=1e-9)


def test_tol_is_no_looser_than_libsvms_on_large_targets():
    X, y = datasets.make_regression(300, 3, noise=10, random_state=0)
    model = SVR(C=100, epsilon=5).fit(X, y)
    solution = model.solutions_[0]
    free = check_kkt(solution).kinds == "free"
    assert not solution.exact and solution.problem.unit > 10
    assert np.abs(np.abs(y - model.predict(X))[free] - 5).max() <= 1e-3


@every_estimator
def test_a_negative_weight_drops_its_row_with_a_warning(kind):
    (X, y), weights = blobs(), np.where(np.arange(61) % 5, 1.0, -1.0)
    with pytest.warns(UserWarning, match="negative in 13 of 61 rows") as caught:
        model = kind(gamma=0.3).fit(X, y, weights)
    assert caught[0].filename == __file__
    kept = kind(gamma=0.3).fit(X[weights > 0], y[weights > 0])
    assert_allclose(values(model, X), values(kept, X), atol=1e-9)
    with pytest.raises(InputError, match="zero or negative"):
        kind().fit(X, y, -np.ones(61))


@pytest.mark.parametrize("kind", [SVR, NuSVR, OneClassSVM])
@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
def test_weights_that_leave_one_row_give_that_rows_model(kind, kernel):
    X, y = blobs()
    weights = np.zeros(61)
    weights[3] = 1
    model = kind(kernel=kernel, gamma=0.3).fit(X, y, weights)
    alone = kind(kernel=kernel, gamma=0.3).fit(X[3:4], y[3:4])
    assert model.solutions_[0].status == "optimal"
    assert_allclose(values(model, X), values(alone, X), atol=1e-9)


@quietly
@pytest.mark.parametrize("kind", [SVC, NuSVC])
@pytest.mark.parametrize("classes", [2, 4])
def test_probabilities_are_near_libsvms(kind, classes):
    X, y = datasets.make_blobs(600, 4, centers=classes, center_box=(-1.5, 1.5), random_state=0)
    ours, theirs = (
        make(probability=True, random_state=0).fit(X[:300], y[:300])
        for make in (kind, getattr(svm, kind.__name__))
    )
    p, q = ours.predict_proba(X[300:]), theirs.predict_proba(X[300:])
    assert log_loss(y[300:], p) < 1.05 * log_loss(y[300:], q) and np.abs(p - q).mean() < 0.03
    assert_allclose(p.sum(axis=1), 1)
    assert_allclose(np.exp(ours.predict_log_proba(X[300:])), p)
    assert_allclose(ours.probA_, theirs.probA_, rtol=0.3)
    assert_allclose(ours.probB_, theirs.probB_, atol=0.4)


@quietly
def test_probabilities_are_seeded_and_only_there_if_asked_for():
    X, y = blobs()
    a, b, c = (SVC(probability=True, random_state=s).fit(X, y)._probA for s in (None, None, 1))
    assert_array_equal(a, b)
    assert not np.allclose(a, c)
    model = SVC().fit(X, y)
    assert not hasattr(model, "predict_proba")
    with pytest.raises(NotFittedError, match="probability=False"):
        model.set_params(probability=True).predict_proba(X)


@pytest.mark.parametrize(("version", "count"), [("1.8.0", 0), ("1.10.0", 1)])
def test_probability_warns_only_where_scikit_learn_does(monkeypatch, version, count):
    monkeypatch.setattr(sklearn, "__version__", version)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        SVC(probability=True).fit(*blobs(2))
        SVC(probability=False).fit(*blobs(2))
    assert [warning.filename for warning in caught] == [__file__] * count


def test_libsvms_arrays_are_there_for_exporters():
    ours, theirs = (
        SVC(kernel="linear").fit(*blobs(2)),
        svm.SVC(kernel="linear", tol=1e-8).fit(*blobs(2)),
    )
    for name in ("_dual_coef_", "_intercept_", "_n_support"):
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-4, err_msg=name)
    with pytest.raises(AttributeError):
        ours._dual_coef_ = 2 * ours._dual_coef_


@every_estimator
def test_values_that_would_overflow_are_refused(kind):
    X, y = blobs()
    with pytest.raises(InputError, match="Scale X down"):
        kind().fit(1e300 * X, y)


@pytest.mark.parametrize("kind", [SVC, NuSVC])
def test_weights_that_leave_one_class_are_refused(kind):
    X, y = blobs()
    with pytest.raises(InputError, match="second class"):
        kind().fit(X, y, sample_weight=np.where(y == y[0], 1.0, 0.0))


@every_estimator
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("name", ["iris", pytest.param("digits", marks=pytest.mark.slow)])
def test_a_whole_pickle_is_at_most_twice_scikit_learns_and_the_data(kind, kernel, name):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    ours, theirs = (make(kernel=kernel).fit(X, y) for make in (kind, getattr(svm, kind.__name__)))
    ours.set_params(pickle_training_data=True)
    assert len(pickle.dumps(ours)) <= 2 * len(pickle.dumps(theirs)) + X.nbytes


@every_estimator
@pytest.mark.parametrize("form", ["rbf", "linear", "sparse", "precomputed"])
def test_a_whole_pickle_gives_back_every_solution(kind, form):
    (X, y), weights = blobs(4), np.arange(61) % 4
    weights[y == 1] = 0
    X = {"sparse": sparse.csr_array(X), "precomputed": RBF(0.2)(X, X)}.get(form, X)
    model = kind(kernel="rbf" if form == "sparse" else form).fit(X, y, weights)
    model.set_params(pickle_training_data=True)
    expected = values(model, X)
    for array in (X.data if form == "sparse" else X, y):
        array *= 2  # The model has its own copy.
    restored = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(model))))
    assert_array_equal(values(restored, X / 2), expected)
    for a, b in zip(model.solutions_, restored.solutions_, strict=True):
        assert repr(a) == repr(b) and check_kkt(b).satisfied
        assert_array_equal(dense(a.problem.X), dense(b.problem.X))
        assert_array_equal(a.alpha, b.alpha)
        assert_allclose(a.raw.alpha, b.raw.alpha, atol=1e-12)
        assert (a.raw.status, a.raw.iterations) == (b.raw.status, b.raw.iterations)


def test_the_stored_pickles_of_the_other_estimators_still_load():
    stored = pickle.loads(Path(__file__).with_name("format-3-family.pickle").read_bytes())
    expected = {"NuSVC": 1, "SVR": 4.5, "NuSVR": 4.5, "OneClassSVM": 4}
    assert {type(m).__name__: pytest.approx(values(m, [[4]])[0]) for m in stored} == expected
    assert all(check_kkt(model.solutions_[0]).satisfied for model in stored)
    assert stored[0].predict_proba([[4]])[0, 1] > 0.5


@pytest.mark.slow
def test_scikit_learns_own_suite_passes_but_for_the_documented_differences():
    command = [sys.executable, str(ROOT / "scripts" / "sklearn_suite.py")]
    output = subprocess.run(command, capture_output=True, text=True, timeout=600, check=True).stdout
    page = (ROOT / "docs" / "estimator.md").read_text(encoding="utf-8")
    passed, total = map(int, re.search(r"(\d+) of (\d+) pass", output).groups())
    differing = re.findall(r"Differs as expected: (\w+)", output)
    assert total - passed == len(differing) <= 15
    assert total > 55
    assert [name for name in differing if name not in page] == []


@pytest.mark.parametrize("rows", [500, pytest.param(2600, marks=pytest.mark.slow)])
@pytest.mark.parametrize(("nu", "gamma"), [(1e-6, 0.5), (0.004, 0.5), (0.1, 0.5), (0.1, 1e-7)])
def test_one_class_flags_the_rows_that_the_exact_answer_does(nu, gamma, rows):
    X = np.random.default_rng(0).normal(size=(rows, 3))
    fitted = OneClassSVM(nu=nu, gamma=gamma).fit(X)
    flagged = fitted.predict(X) < 0
    exact = OneClassSVM(nu=nu, gamma=gamma, tol=1e-8).fit(X).predict(X) < 0
    assert fitted.solutions_[0].status == "tolerance" and flagged.sum() <= nu * rows
    assert (flagged != exact).sum() <= 0.05 * exact.sum()
