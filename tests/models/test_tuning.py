"""The grid search, against GridSearchCV and against `cross_validate` cell by cell."""

import os
import threading
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy import sparse
from sklearn import svm
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from svmscratch import (
    RBF,
    ConvergenceWarning,
    InputError,
    Linear,
    Polynomial,
    Precomputed,
    Sigmoid,
    load_dataset,
)
from svmscratch.data import Dataset
from svmscratch.fitting import batches, grid_search
from svmscratch.fitting.grid_search import Fold
from svmscratch.fitting.spec import Spec
from svmscratch.models import Tuning, cross_validate, fit_model, tune
from svmscratch.solvers.methods import Options

pytestmark = pytest.mark.filterwarnings("ignore:The kernel matrices of")
GRID, TOL = {"C": [0.3, 4.0, 50.0], "gamma": [0.02, 0.2, 1.0]}, 1e-7


def classes(n=150, k=3):
    """Overlapping classes of unequal sizes, named and not in order."""
    rng = np.random.default_rng(1)
    y = rng.choice(k, n, p=np.arange(2, k + 2) / np.arange(2, k + 2).sum())
    X = rng.normal(size=(k, 4))[y] + rng.normal(size=(n, 4))
    return Dataset(X * [1, 2, 0.5, 1], np.array(list("dbca"))[y])


def targets(n=120):
    rng = np.random.default_rng(2)
    X = rng.normal(size=(n, 3))
    return Dataset(X, 50 + 3 * np.sin(2 * X[:, 0]) + X[:, 1] + 0.5 * rng.normal(size=n))


def peer(data, tuning, *steps, scoring=None):
    """GridSearchCV on the same grid and folds, and its scores by fold, C and gamma."""
    model = make_pipeline(*steps)
    axes = {"C": tuning.Cs, "gamma": tuning.gammas}
    grid = {f"{model.steps[-1][0]}__{name}": v for name, v in axes.items() if v is not None}
    search = GridSearchCV(
        model, grid, scoring=scoring, cv=PredefinedSplit(tuning.fold), refit=False
    )
    X = data.observed.toarray() if sparse.issparse(data.X) else data.observed
    results = search.fit(X, data.y).cv_results_
    by_fold = [results[f"split{k}_test_score"] for k in range(len(tuning.fold_scores))]
    return search, np.reshape(by_fold, tuning.fold_scores.shape)


@pytest.fixture(params=["whole matrices", pytest.param("kernel rows", marks=pytest.mark.slow)])
def memory(request, monkeypatch):
    """Options under which the search holds whole matrices, or has no room for them."""
    if request.param == "whole matrices":
        return {"tol": TOL}
    monkeypatch.setattr(grid_search, "ROWS_MEGABYTES", 0)
    return {"tol": TOL, "cache_size": 0.002}


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (GRID, svm.SVC()),
        ({"C": GRID["C"], "kernel": Linear()}, svm.SVC(kernel="linear")),
        ({"C": GRID["C"], "kernel": RBF(0.3)}, svm.SVC(gamma=0.3)),
        ({"gamma": GRID["gamma"], "nu": 0.55}, svm.NuSVC(nu=0.55)),
        (
            {"C": [0.3, 4], "gamma": [0.02, 0.2], "kernel": partial(Polynomial, degree=2, coef0=1)},
            svm.SVC(kernel="poly", degree=2, coef0=1),
        ),
        ({"C": [0.3, 4], "gamma": [0.005, 0.02], "kernel": Sigmoid}, svm.SVC(kernel="sigmoid")),
    ],
    ids=["rbf", "linear", "fixed gamma", "nu", "poly", "sigmoid"],
)
def test_every_cell_of_every_fold_is_scikit_learns(ours, theirs, memory):
    data = classes()
    tuning = tune(data, 3, standardise=True, **ours, **memory)
    search, expected = peer(data, tuning, StandardScaler(), theirs.set_params(tol=TOL))
    np.testing.assert_allclose(tuning.fold_scores, expected, rtol=1e-12)
    np.testing.assert_allclose(tuning.scores, expected.mean(axis=0), rtol=1e-12)
    assert np.ptp(tuning.scores) > 0
    assert tuning.score == pytest.approx(search.best_score_, rel=1e-12)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"epsilon": 0.1}, svm.SVR()),
        ({"epsilon": 0.7}, svm.SVR(epsilon=0.7)),
        ({"nu": 0.31}, svm.NuSVR(nu=0.31)),
    ],
)
def test_regression_is_scikit_learns(ours, theirs, memory):
    data = targets()  # If nu n / 2 were whole, every alpha could be at a bound, and b not unique.
    tuning = tune(data, 3, task="regress", standardise=False, **GRID, **ours, **memory)
    search, error = peer(data, tuning, theirs.set_params(tol=TOL), scoring="neg_mean_squared_error")
    # scikit-learn keeps its kernel in float32.
    np.testing.assert_allclose(tuning.fold_scores, np.sqrt(-error), rtol=1e-4)
    np.testing.assert_allclose(tuning.scores, np.sqrt(-error.mean(axis=0)), rtol=1e-4)
    assert [tuning.C, tuning.gamma] == list(search.best_params_.values())


@pytest.mark.slow
@pytest.mark.parametrize("name", ["wine", "breast-cancer"])
def test_the_guides_whole_grid_is_scikit_learns(name):
    data = load_dataset(name)
    tuning = tune(data, standardise=True, tol=TOL)
    assert np.log2(tuning.Cs).tolist() == [-5, -3, -1, 1, 3, 5, 7, 9, 11, 13, 15]
    assert np.log2(tuning.gammas).tolist() == [-15, -13, -11, -9, -7, -5, -3, -1, 1, 3]
    expected = peer(data, tuning, StandardScaler(), svm.SVC(tol=TOL))[1]
    # scikit-learn keeps its kernel in float32, which tells at the largest C. There the exact
    # optimum decides.
    for row, column in np.argwhere((tuning.fold_scores != expected).any(axis=0)):
        assert row == 10
        exact = cross_validate(data, C=2**15, kernel=tuning.kernels[column], standardise=True)
        assert tuning.fold_scores[:, row, column].tolist() == exact.fold_accuracies.tolist()


@pytest.mark.slow
def test_kernel_rows_with_warm_starts_give_the_scores_of_whole_matrices(monkeypatch):
    data, options = classes(900, 2), GRID | {"tol": TOL, "cache_size": 1}
    whole = tune(data, 2, **options)
    monkeypatch.setattr(grid_search, "ROWS_MEGABYTES", 0)
    monkeypatch.delattr("svmscratch.solvers.fast.small.solve_batch")
    with pytest.warns(UserWarning, match="900 rows are too large to share.*cache_size= to 2 "):
        np.testing.assert_array_equal(tune(data, 2, **options).fold_scores, whole.fold_scores)


@pytest.mark.parametrize("class_weight", ["balanced", {"d": 6, "c": 0.5}])
def test_class_weights_shape_both_the_fit_and_the_score(class_weight, memory):
    data = classes()
    tuning = tune(data, 3, class_weight=class_weight, standardise=False, **GRID, **memory)
    labels, counts = np.unique(data.y, return_counts=True)
    weights = dict(zip(labels, 1 / counts, strict=True))
    weights = weights if class_weight == "balanced" else {"b": 1} | class_weight

    def weighted(model, X, y):
        return np.average(model.predict(X) == y, weights=[weights[label] for label in y])

    expected = peer(data, tuning, svm.SVC(class_weight=class_weight, tol=TOL), scoring=weighted)[1]
    np.testing.assert_allclose(tuning.fold_scores, expected, rtol=1e-12)
    if class_weight == "balanced":
        again = cross_validate(data, 3, class_weight="balanced", standardise=False, **tuning.best)
        assert tuning.score == pytest.approx(again.scores[tuning.metric], rel=1e-12)


def test_sparse_rows_give_the_scores_of_dense_ones(memory):
    data = classes()
    X = np.where(np.abs(data.X) > 0.7, data.X, 0)
    dense, thin = (
        tune(Dataset(form(X), data.y), 3, standardise=False, **GRID, **memory)
        for form in (np.array, sparse.csr_array)
    )
    np.testing.assert_array_equal(thin.fold_scores, dense.fold_scores)


@pytest.mark.parametrize("kernel", [RBF(0.2), Linear()])
@pytest.mark.parametrize("intercept", [True, False])
def test_a_cell_is_what_cross_validate_gives(kernel, intercept):
    data = classes(61)
    data = replace(data, X=data.X + 2, y=np.append(data.y[:-1], "alone"))  # One fold lacks a class.
    shared = {"kernel": kernel, "intercept": intercept, "seed": 5}
    tuning = tune(data, 2, C=[0.3, 4], tol=TOL, **shared)
    expected = [cross_validate(data, 2, C=C, **shared) for C in tuning.Cs]
    assert tuning.scores[:, 0].tolist() == [found.accuracy for found in expected]
    assert tuning.fold.tolist() == expected[0].fold.tolist()


def test_solve_finishes_linear_cells_that_the_path_cannot(monkeypatch):
    options = {"C": GRID["C"], "kernel": Linear(), "tol": TOL}
    expected = tune(classes(60, 2), 2, **options).scores
    monkeypatch.setattr(batches, "batch_limits", lambda kernel, variables, _: 0 * variables)
    np.testing.assert_array_equal(tune(classes(60, 2), 2, **options).scores, expected)


def test_held_out_rows_leak_into_neither_the_scaling_nor_the_imputed_values():
    data = targets()
    missing = np.random.default_rng(0).random(data.X.shape) < 0.2
    data.X[0, 0], missing[0, 0] = 300, False  # If seen, it would flatten the feature that matters.
    data = replace(data, missing=sparse.csr_array(missing))
    tuning = tune(data, 3, task="regress", epsilon=0.1, standardise=True, tol=TOL, **GRID)
    steps, score = (
        (SimpleImputer(strategy="median"), StandardScaler()),
        "neg_root_mean_squared_error",
    )
    inside = -peer(data, tuning, *steps, svm.SVR(tol=TOL), scoring=score)[1]
    np.testing.assert_allclose(tuning.fold_scores, inside, rtol=1e-4)
    for leaked in (1, 2):
        early = Dataset(make_pipeline(*steps[:leaked]).fit_transform(data.observed), data.y)
        outside = -peer(early, tuning, *steps[leaked:], svm.SVR(tol=TOL), scoring=score)[1]
        assert not np.allclose(tuning.fold_scores, outside, rtol=1e-2)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_distances_keep_their_digits_in_clusters_far_apart(form):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3)) + 1e9 * rng.integers(2, size=(200, 1))
    near = X - 1e9 * (X[:, :1] > 1e8) + 100 * (X[:, :1] > 1e8)
    y = near[:, 0] % 100 % 2 > 1
    far_scores, near_scores = (tune(Dataset(form(Z), y), 3, C=[1, 4], gamma=0.5) for Z in (X, near))
    np.testing.assert_array_equal(far_scores.fold_scores, near_scores.fold_scores)


def made_up(scores, metric="accuracy"):
    scores, values = np.array(scores), np.array([1.0, 2.0, 3.0])
    kernels = tuple(map(RBF, values))
    return Tuning(10 * values, values, kernels, metric, scores, scores[None], np.zeros(1), 0)


def test_ties_go_to_the_smaller_C_and_then_gamma_and_edges_are_named():
    tied = made_up([[np.nan, 0.1, 0.1], [0.1, 0.3, 0.1 + 0.2], [0.3, 0.3, 0.3]])
    assert (tied.best, tied.edges) == ({"C": 20, "kernel": RBF(2)}, {})
    error = made_up([[5, 4, 1], [1, 4, 9], [3, 3, np.nan]], "rmse")
    assert (error.score, error.edges) == (1, {"C": "smallest", "gamma": "largest"})


def test_the_frame_has_a_row_for_each_cell_in_order():
    tuning = tune(classes(), 3, C=[4, 0.3, 4], gamma=GRID["gamma"])
    table = tuning.to_frame()
    assert list(table) == ["C", "gamma", "accuracy", "fold_0", "fold_1", "fold_2", "fell_short"]
    assert table.iloc[3].tolist() == [4, 0.02, tuning.scores[1, 0], *tuning.fold_scores[:, 1, 0], 0]
    nu = tune(classes(), 3, nu=0.5, gamma=GRID["gamma"])
    assert "C" not in nu.to_frame()
    assert fit_model(classes(), nu=0.5, **nu.best).classifier.kernel == RBF(nu.gamma)


def test_cells_that_fall_short_have_no_score_and_are_counted():
    options = {"C": [0.1, 1, 1e4, 1e5], "gamma": [0.02, 30]}
    with pytest.warns(ConvergenceWarning, match="4 of the 8 cells.*limit of 200 steps"):
        cut = tune(classes(150, 2), 3, max_iter=200, **options)
    short = np.isnan(cut.scores)
    assert short[2:].all()
    assert np.isnan(cut.fold_scores[:, short]).all()
    assert cut.to_frame().fell_short.tolist() == short.ravel().tolist()
    whole = tune(classes(150, 2), 3, **options)
    np.testing.assert_array_equal(cut.scores[~short], whole.scores[~short])


def test_a_kernel_that_overflows_loses_only_its_own_cells(memory):
    with pytest.warns(ConvergenceWarning, match="2 of the 4 cells"):
        tuning = tune(classes(60, 2), 2, C=[1, 2], gamma=[0.1, 1e200], kernel=Polynomial, **memory)
    assert tuning.gamma == 0.1


def test_no_score_comes_from_an_unfinished_fit_or_from_infinite_values(memory):
    with pytest.raises(InputError, match="every cell"):
        tune(classes(), 2, max_iter=1, **GRID, **memory)
    data = classes(60, 2)
    data.X[0, 0] = 1e110  # When it is held out, its kernel values overflow.
    fold = Fold(data.X[9:], data.y[9:], np.ones(51), data.X[:9], data.y[:9], 0.1)
    specs = [Spec("C-SVC", Polynomial(), C) for C in (1, 2)]
    with np.errstate(all="ignore"):
        assert len(fold.losses(specs, Options(**memory))) == 0
        assert len(fold.losses(specs[:1], Options(**memory))) == 0


def test_threads_change_nothing_and_progress_stays_in_the_callers(monkeypatch):
    calls = []

    def progress(task, done, total):
        calls.append((threading.current_thread(), total, done))

    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(4), raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    many = tune(classes(), 3, progress=progress, **GRID)
    assert {call[:2] for call in calls} == {(threading.current_thread(), 9)}
    assert calls[0][2] == 0 < calls[-1][2]
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    np.testing.assert_array_equal(tune(classes(), 3, **GRID).fold_scores, many.fold_scores)


@pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError])
def test_a_failure_in_one_job_stops_the_others(error, monkeypatch):
    honest, calls = Fold.losses, []

    def failing(fold, specs, options):
        calls.append(specs)
        if (specs[0].kernel.gamma, len(calls) < 10) == (2**-11, True):
            raise error
        return honest(fold, specs, options)

    monkeypatch.setattr(Fold, "losses", failing)
    with pytest.raises(error):
        tune(classes(), 10)
    assert len(calls) < 50  # of 100


@pytest.mark.parametrize(("rows", "threads"), [(5000, 8), (10_000, 2), (15_000, 1), (16_000, 0)])
def test_memory_limits_the_threads_that_hold_matrices(rows, threads, monkeypatch):
    seen = []

    def run(search, weights):
        seen.append(search.threads * search.shares_rows)
        return search.losses

    monkeypatch.setattr(grid_search, "thread_count", lambda: 8)
    monkeypatch.setattr(grid_search.GridSearch, "run", run)
    tune(classes(rows, 2))
    assert seen == [threads]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"task": "outliers"}, "no labels to be scored against"),
        ({"task": "regress"}, "needs numbers"),
        ({"C": 1, "gamma": 1}, "nothing to search"),
        ({"kernel": Linear(), "nu": 0.5}, "nothing to search"),
        ({"nu": 0.5, "C": [1, 2]}, "finds its own C"),
        ({"nu": 0.99}, r"must be in \(0, "),
        ({"C": []}, "no values of C"),
        ({"C": [1, np.inf]}, "C must be a finite number"),
        ({"gamma": [1, -1]}, "gamma must be positive"),
        ({"gamma": "scale"}, "gamma must be a finite number"),
        ({"kernel": RBF(1), "gamma": [1, 2]}, "leaves no gamma"),
        ({"kernel": "rbf"}, "kernel must be a kernel"),
        ({"kernel": Precomputed()}, "must be one of"),
        ({"kernel": lambda gamma: RBF(gamma) if gamma < 1 else Linear()}, "same kind"),
        ({"tol": None}, "tol must be"),
        ({"folds": 1}, "at least 2"),
        ({"max_iter": 1}, "every cell"),
    ],
)
def test_bad_requests_are_refused(options, words):
    with pytest.raises(InputError, match=words):
        tune(classes(), **options)


def test_too_few_and_too_many_classes_are_refused():
    with pytest.raises(InputError, match="only one class is left"):
        tune(Dataset(np.eye(6), [0, 0, 0, 0, 0, 1]), 2)
    with pytest.raises(InputError, match="1,001 classes"):
        tune(Dataset(np.ones((2002, 1)), np.arange(2002) // 2))


def test_a_switch_is_read_by_its_truth_value():
    """NumPy's True is the default intercept, which nu needs, and 0 does not set as_classes."""
    grid = {"C": [1, 2], "gamma": 0.1, "task": "regress", "nu": 0.5}
    sinc = load_dataset("sinc")
    tuning = tune(sinc, 2, intercept=np.True_, as_classes=0, **grid)
    assert tuning.scores.tolist() == tune(sinc, 2, **grid).scores.tolist()
    with pytest.raises(InputError, match="needs an intercept"):
        tune(sinc, 2, intercept=np.False_, **grid)
