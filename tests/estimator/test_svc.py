import base64
import math
import pickle
import re
import subprocess
import sys
import warnings
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import exceptions, svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_blobs
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from svmscratch import RBF, ConvergenceWarning, InputError, NotSeparableError, check_kkt
from svmscratch._utils.arrays import dense
from svmscratch.estimator import SVC
from svmscratch.estimator.pickling import PICKLE_VERSION

# LIBSVM keeps kernel values in float32, which limits how well its alphas can agree.
AGREEMENT = 1e-3
UNWEIGHTED = 'gamma="scale" takes the variance of X without weights, as in scikit-learn'
EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": UNWEIGHTED,
    "check_sample_weight_equivalence_on_sparse_data": UNWEIGHTED,
}
# Format 1, of SVC(kernel="linear", C=10).fit([[0], [2]], ["no", "yes"]). It must load for ever.
FORMAT_1 = """
eNqdVk2LHEUYnt7J9PROZrMh8QsCakKQLIYhEMUVhFkYYSCtQzAqXqSp7q6ZKra/rKre7EQjejDuQnna0qtn8agXT3ONuSjevPkT
IrkFwbxVPT3bE2Yy0Yaequmu5/2q532qvzjx7QOnZi75DN+LecCQCEgHc0FjJFKmZP3Ghz11pLa+VLfVJWn1lNuS9i5mCY6UtCOa
YASr7BCPGMbKrcvGCMUxUrLBAxRhGIMUD6+ofm16yXVOGE12aTJSB/JkxlIf+TSiYqxkK8QZwwESOATPIo1Uv3vdf/ePv3/4R7YC
FBDscXoL3NyV7SBCnHs3MR0RoQayuYeZn3KsDqUTo32PCszUtX/hks+HOKCcpok3zJNA6AknKIPY6ukeBN/yGUa7nqCYA7rNUBKm
sccFhAGGN4ZUeDQBcwHOBIR8CuxgJHKGOTz3lGvJ9ZllALR4GuV6zj31sZJnK3Ut3yjp3Cins9o2dSkiHCt5pgKZPWxen86ON+Mj
JZ9L8jgbd7wgZbgT55GgiDEEpWx7UEiIQbA8EICRDbMS7CRhseRIubWvVM/y1dfqPXXJtdw117qjyGXZCMUYygOgteG2Ojwo3tel
9ZYaDAamqObHrQnlH/ZO1+avHQWPpTVW5FXS0T7IlZkH+PO6XPvg6rFV8ibYdNvuCdcx1l5IwEQ6NTWGG8PN4dZWSaO/c7F4Rey5
OhWU5EDFdwpOmjLJ9erObXAUZxEuSbM4vO1ZQve75WgSahrGAUcW495eETo0BB0lfLXXyZxX20/zJFwNu7hTjhqWgzsUZQStxP3V
Lcdi13zVn9yfdqp1cwHcKuDOfJQxFiSFprUzBsoB0tDA+wiId0A2Ky2smxKZ1lCuLZtcMxRy63d/fvHay0fgsZGkAiq8JesMgfOX
CqaTC+QVQpdn8uvDc+d1Bneno2FKZvI4f+7hPfLJ8izuGUiRBdknY3LrsBIx+dS1yWf97k/f/fb7G0C521vk8wFspMAZBJn75Bv4
QdDxWk48LRSqaCK5UZUn779SzfbiNNQC+2yF4aa7jVmQrJ4e6ZBiNtMD8v7/IyaxiSudUtK0nDV5nmUpE8sbmG4/1sDLRcGajiax
U1PLoFd5Ipax+keAW4vgmyV8DwdwOi3EGw3bXqZKbX0aDWlA8WL3YODOwvaYGHhrJif8KVtjIfnKGMuVk2nPOlOJAcJ8L50y2Sds
w2urtsEpa1iEDyffk43+CRCrCjn9WMkB+Auc0zmKPF1K72lqOJmTmOMaeqtrWJS9mZjzfNl64ItjV3lyUreiPsBziNetyU0vo8Eu
KD98JOgPASB57nceAfwbINc=
"""


def blobs(classes=3, n=60, spread=1.5):
    return make_blobs(n, 4, centers=classes, cluster_std=spread, center_box=(-2, 2), random_state=0)


def libsvm(**parameters):
    return svm.SVC(tol=1e-7, max_iter=10**6, **parameters)


def assert_same_model(ours, theirs, X):
    for name in ("classes_", "support_", "n_support_", "class_weight_", "shape_fit_"):
        assert_array_equal(getattr(ours, name), getattr(theirs, name), strict=True, err_msg=name)
    for name in ("support_vectors_", "dual_coef_", "intercept_", "coef_", "n_features_in_"):
        assert hasattr(ours, name) == hasattr(theirs, name), name
        a, b = getattr(ours, name, 0), getattr(theirs, name, 0)
        assert sparse.issparse(a) == sparse.issparse(b), name
        assert_allclose(dense(a), dense(b), atol=AGREEMENT, strict=True, err_msg=name)
    assert type(ours.dual_coef_) is type(theirs.dual_coef_)
    assert (ours.fit_status_, ours.n_iter_.shape) == (theirs.fit_status_, theirs.n_iter_.shape)
    assert_array_equal(ours.predict(X), theirs.predict(X), strict=True)
    for shape in ("ovo", "ovr"):
        a, b = (m.set_params(decision_function_shape=shape) for m in (ours, theirs))
        assert_allclose(a.decision_function(X), b.decision_function(X), atol=AGREEMENT, strict=True)


@estimator_checks.parametrize_with_checks(
    [SVC()], expected_failed_checks=lambda _: EXPECTED_FAILURES
)
def test_check_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", [*EXPECTED_FAILURES, "check_dataframe_column_names_consistency"])
def test_further_checks_pass_with_a_fixed_gamma(name):
    getattr(estimator_checks, name)("SVC", SVC(gamma=0.3))


def test_parameters_and_defaults_are_scikit_learns():
    ours = {"probability": "deprecated", "fit_intercept": True, "pickle_training_data": False}
    assert SVC().get_params() == svm.SVC().get_params() | ours


@pytest.mark.parametrize("store", [np.array, sparse.csr_matrix])
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"kernel": "linear", "C": 0.3},
        {"kernel": "poly", "degree": 2, "coef0": 1, "gamma": "auto"},
        {"kernel": "sigmoid", "gamma": 0.005, "C": 3},
        {"gamma": 0.4, "C": math.inf},
        {"class_weight": "balanced"},
        {"class_weight": {"a": 3}},
    ],
    ids=str,
)
def test_agrees_with_scikit_learn(parameters, classes, store):
    X, y = blobs(classes, n=61)
    X, y = store(X), np.array(list("dabc"))[y]
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    ours, theirs = (make(**parameters).fit(X, y, weights) for make in (SVC, libsvm))
    assert_same_model(ours, theirs, X * 0.9)
    assert all(check_kkt(solution).satisfied for solution in ours.solutions_)


@pytest.mark.parametrize("classes", [2, 3])
def test_precomputed_and_callable_kernels(classes):
    X, y = blobs(classes)
    K = RBF(0.2)(X, X)
    ours, theirs = (make(kernel="precomputed") for make in (SVC, libsvm))
    assert_same_model(ours.fit(K, y), theirs.fit(K, y), K[:7])
    assert_allclose(cross_val_score(ours, K, y), cross_val_score(theirs, K, y))
    assert_allclose(SVC(kernel=RBF(0.2)).fit(X, y).dual_coef_, ours.dual_coef_, atol=1e-9)
    ours, theirs = (make(kernel=lambda A, B: RBF(0.2)(A, B)).fit(X, y) for make in (SVC, libsvm))
    assert_same_model(ours, theirs, X[:7])


def test_a_kernel_on_strings():
    def shared_letters(A, B):
        return np.array([[len(set(a) & set(b)) for b in B] for a in A])

    model = SVC(kernel=shared_letters).fit(["ab", "abc", "xy", "xyz"], [0, 0, 1, 1])
    assert model.predict(["cab", "zy"]).tolist() == [0, 1]


def test_break_ties():
    X, y = blobs(4, spread=3)
    new = np.random.default_rng(0).normal(0, 3, (300, 4))
    ours, theirs = (make(kernel="linear", break_ties=True).fit(X, y) for make in (SVC, libsvm))
    broken = ours.predict(new)
    assert_array_equal(broken, theirs.predict(new))
    assert (broken != ours.set_params(break_ties=False).predict(new)).any()
    with pytest.raises(InputError, match="break_ties"):
        ours.set_params(break_ties=True, decision_function_shape="ovo").predict(new)


def test_large_pairs_stop_at_tol_unless_it_is_none():
    X, y = blobs(2, n=500)
    quick, exact = SVC().fit(X, y), SVC(tol=None).fit(X, y)
    assert exact.solutions_[0].exact and not quick.solutions_[0].exact
    assert_allclose(quick.decision_function(X), exact.decision_function(X), atol=1e-2)


@pytest.mark.parametrize("whole_class", [False, True])
def test_zero_weights_drop_rows_and_keep_their_numbers(whole_class):
    X, y = blobs()
    kept = y != 1 if whole_class else np.arange(len(y)) % 3 > 0
    ours, theirs = SVC(gamma=0.3).fit(X, y, kept), libsvm(gamma=0.3).fit(X[kept], y[kept])
    assert_array_equal(ours.support_, np.flatnonzero(kept)[theirs.support_])
    assert_array_equal(ours.classes_, theirs.classes_)
    assert_array_equal(ours.class_weight_, theirs.class_weight_)
    assert_array_equal(ours.predict(X), theirs.predict(X))
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=AGREEMENT)


def test_no_intercept_and_a_hard_margin():
    model = SVC(kernel="linear", C=math.inf, fit_intercept=False).fit([[-1], [4]], [0, 1])
    assert_allclose([model.coef_[0, 0], model.intercept_[0]], [1, 0])
    with pytest.raises(NotSeparableError):
        model.fit([[1], [4]], [0, 1])
    with pytest.raises(exceptions.NotFittedError):
        model.predict([[1]])


def test_data_frames():
    X, y = blobs()
    frame, labels = pd.DataFrame(X, columns=list("pqrs")), pd.Series(list("xyz"))[y]
    ours, theirs = (make().fit(frame, labels.astype("category")) for make in (SVC, libsvm))
    assert_same_model(ours, theirs, frame)
    assert_array_equal(ours.feature_names_in_, theirs.feature_names_in_, strict=True)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_sparse_and_dense_mix(kernel):
    X, y = blobs()
    S = sparse.coo_array(X)
    a, b = SVC(kernel=kernel).fit(X, y), SVC(kernel=kernel).fit(S, y)
    assert_allclose(a.decision_function(S), b.decision_function(X), atol=1e-8)


@pytest.mark.parametrize("category", [ConvergenceWarning, exceptions.ConvergenceWarning])
def test_one_warning_that_either_filter_matches(category):
    with pytest.warns(category, match="3 of 3 pairs.*duality gap.*max_iter=2") as caught:
        SVC(max_iter=2).fit(*blobs())
    assert [warning.filename for warning in caught] == [__file__]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", category)
        model = SVC(max_iter=2).fit(*blobs())
    assert (model.fit_status_, model.n_iter_.tolist()) == (1, [2, 2, 2])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("C", 0),
        ("kernel", "gauss"),
        ("gamma", "large"),
        ("gamma", -1),
        ("tol", 0),
        ("max_iter", -2),
        ("cache_size", 0),
        ("class_weight", {0: -1}),
        ("class_weight", "even"),
        ("decision_function_shape", "all"),
        ("break_ties", "no"),
        ("probability", "yes"),
        ("fit_intercept", "no"),
        ("pickle_training_data", "no"),
    ],
)
def test_bad_parameters_are_named(name, value):
    with pytest.raises(ValueError, match=name):
        SVC(**{name: value}).fit(*blobs())


def test_it_can_be_calibrated():
    X, y = blobs()
    models = SVC(probability=False, shrinking=False, verbose=True, random_state=1), libsvm()
    ours, theirs = (CalibratedClassifierCV(m, ensemble=False).fit(X, y) for m in models)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=AGREEMENT)


@pytest.mark.slow
def test_grid_search_over_a_pipeline_in_two_processes():
    def scores(model, jobs):
        pipeline, grid = make_pipeline(StandardScaler(), model), {"svc__C": [0.3, 10]}
        return GridSearchCV(pipeline, grid, n_jobs=jobs).fit(*blobs()).cv_results_

    assert_allclose(scores(SVC(), 2)["mean_test_score"], scores(libsvm(), 1)["mean_test_score"])


@pytest.mark.slow
def test_the_documented_dask_recipe_as_a_script(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "estimator.md").read_text(encoding="utf-8")
    first, *_, recipe = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    recipe = recipe.replace(
        ".fit(X, y)\n", ".fit(X, y)\n        tasks = cluster.scheduler.n_tasks\n"
    )
    check = """
    alone = GridSearchCV(pipeline, grid, cv=3).fit(X, y)
    assert tasks > 0
    assert (sweep.cv_results_["mean_test_score"] == alone.cv_results_["mean_test_score"]).all()
    """
    (tmp_path / "sweep.py").write_text(first + recipe + check, encoding="utf-8")
    command = [sys.executable, "sweep.py"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr


def test_pickles_with_or_without_its_solutions():
    X, y = blobs()
    model = SVC(pickle_training_data=True).fit(X, y)
    restored = pickle.loads(pickle.dumps(model))
    assert vars(restored).keys() == vars(model).keys()
    assert check_kkt(restored.solutions_[0]).satisfied
    del restored.solutions_
    restored = pickle.loads(pickle.dumps(restored))
    assert_array_equal(restored.decision_function(X), model.decision_function(X))


def test_a_newer_pickle_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("svmscratch.estimator.pickling.PICKLE_VERSION", PICKLE_VERSION + 1)
        stored = pickle.dumps(SVC())
    with pytest.raises(InputError, match="newer svmscratch"):
        pickle.loads(stored)


@pytest.mark.parametrize("version", range(1, PICKLE_VERSION + 1))
def test_a_stored_pickle_still_loads(version):
    if version == 1:
        model = pickle.loads(zlib.decompress(base64.b64decode(FORMAT_1)))
    else:
        model = pickle.loads(Path(__file__).with_name(f"format-{version}.pickle").read_bytes())
    assert model.get_params()["pickle_training_data"] is True
    assert pickle.loads(pickle.dumps(model)).solutions_[0].status == "optimal"
    assert model.solutions_[0].status == "optimal"
    assert_allclose(model.decision_function([[0.5], [4]]), [-0.5, 3])
    assert model.predict([[0.5], [4]]).tolist() == ["no", "yes"]
    assert_allclose(model.coef_, [[1]])
    assert check_kkt(model.solutions_[0]).satisfied
    assert model.solutions_[0].raw.status == ("tolerance" if version > 1 else "unchecked")
    assert isinstance(model._gamma, float) and not model._probA.size


@pytest.mark.parametrize(
    ("note", "helpers", "status"),
    [
        (
            "smo had not converged after 9 iterations, and the exact finish did the rest.",
            ("polishing",),
            "optimal",
        ),
        (
            "After 9 slow coordinate steps, the primal QP took over.",
            ("primal", "polishing"),
            "optimal",
        ),
        ("The kernel matrix is not positive semidefinite.", (), "kkt-point"),
    ],
)
def test_format_1_notes_become_a_status(note, helpers, status):
    model = pickle.loads(zlib.decompress(base64.b64decode(FORMAT_1)))
    vars(model.solutions_[0])["notes"] = (note,)
    model.__setstate__(model.__getstate__() | {"_pickle_version": 1})
    assert (model.solutions_[0].rescued_by, model.solutions_[0].status) == (helpers, status)


def test_a_stored_pickle_without_its_training_data_still_loads():
    model = pickle.loads(Path(__file__).with_name("format-4-default.pickle").read_bytes())
    assert_allclose(model.decision_function([[0.5], [4]]), [-0.5, 3])
    assert model.predict([[0.5], [4]]).tolist() == ["no", "yes"]
    assert_allclose(model.support_vectors_, [[0], [2]])
    assert_allclose(model.dual_coef_, [[-0.5, 0.5]])
    assert (model.support_.tolist(), model.shape_fit_) == ([0, 1], (3, 1))
    assert not hasattr(model, "solutions_")


def test_without_scikit_learn_the_import_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.utils.validation", None)
    monkeypatch.delitem(sys.modules, "svmscratch.estimator")
    with pytest.raises(ImportError, match=r"svmscratch\[sklearn\]"):
        __import__("svmscratch.estimator")
