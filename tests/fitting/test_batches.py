"""Pairs solved together in compiled code, against the same pairs solved one by one."""

import copy
import math
import subprocess
import sys
import tracemalloc
import warnings
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from svmscratch import (
    RBF,
    ConvergenceWarning,
    InputError,
    Linear,
    NotSeparableError,
    Polynomial,
    Precomputed,
    check_kkt,
    load_dataset,
    solve,
)
from svmscratch._utils.arrays import as_matrix
from svmscratch._utils.symmetry import _random_vector, checksum_if_symmetric
from svmscratch.estimator import SVC, SVR, NuSVC, NuSVR, OneClassSVM
from svmscratch.fitting import batches, pair_batches
from svmscratch.fitting.fit import fit
from svmscratch.fitting.spec import Spec
from svmscratch.solvers import methods
from svmscratch.solvers.fast import points, small
from svmscratch.solvers.fast.rows import KernelRows
from svmscratch.solvers.methods import Options


def clouds(classes, n, d=4, apart=1.0):
    rng = np.random.default_rng(0)
    y = rng.permutation(n) % classes
    return apart * rng.normal(size=(classes, d))[y] + rng.normal(size=(n, d)), y


def fitted(X, y, spec, weights=None, **options):
    weights = np.ones(len(y)) if weights is None else weights
    return fit(spec, as_matrix(X), y, weights, Options(**options))


def in_a_batch(X, y, spec, **options):
    """The Solution of a single pair, which must not have been left to `solve`."""
    found = fitted(X, y, spec, **options)
    assert not found.remarks
    return found.solutions()[0]


def assert_together_as_alone(X, y, spec, weights=None, left=(), **options):
    together = fitted(X, y, spec, weights, **options)
    assert [said.classes for said in together.remarks] == list(left)
    model, alone = together.model, fitted(X, y, spec, weights, method="smo").model
    assert_array_equal(model.support, alone.support)
    assert_allclose(model.coefficients, alone.coefficients, atol=1e-7)
    assert_allclose(model.pair_values(X), alone.pair_values(X), atol=1e-8)
    assert {solution.status for solution in together.solutions()} == {"optimal"}


@pytest.fixture
def on_demand(monkeypatch):
    """Rows are computed a few at a time, however small the matrix."""
    monkeypatch.setattr(points, "ON_DEMAND_COST", 0)
    monkeypatch.setattr(points, "ON_DEMAND_COST_PER_CLASS", 0)
    monkeypatch.setattr(points, "ON_DEMAND_COST_PER_VARIABLE", 0)


@pytest.fixture
def values_computed(monkeypatch):
    counts, honest = [], KernelRows.compute

    def counted(rows, tasks):
        counts.extend(out.size for *_, out in tasks)
        honest(rows, tasks)

    monkeypatch.setattr(KernelRows, "compute", counted)
    return counts


@pytest.mark.parametrize("whole", [True, False])
@pytest.mark.parametrize("kind", ["C-SVC", "nu-SVC", "no intercept"])
@pytest.mark.parametrize("name", ["rbf", "linear", "poly", "precomputed", "sparse", "sparser"])
def test_the_answers_are_those_of_solve(name, kind, whole, request, monkeypatch):
    if not whole:
        request.getfixturevalue("on_demand")
    X, y = clouds(4, 150, apart=1.5)
    kernels = {"rbf": RBF(0.3), "poly": Polynomial(2, 0.3, 1), "precomputed": Precomputed()}
    X = RBF(0.3)(X, X) if name == "precomputed" else X + 5 * (name == "linear")
    if name.startswith("sparse"):
        X = sparse.hstack([X, sparse.csr_array((150, 1 if name == "sparse" else 1000))], "csr")
    if name == "sparser":
        monkeypatch.setattr(points, "MOST_DENSE_VALUES", 0)
    weights = np.random.default_rng(1).uniform(0.8, 1.2, 150) * (np.arange(150) % 11 > 0)
    spec = Spec("nu-SVC" if kind == "nu-SVC" else "C-SVC", kernels.get(name, Linear()), 3, 0.6)
    assert_together_as_alone(X, y, replace(spec, intercept=kind != "no intercept"), weights)


@pytest.mark.parametrize("index", [1, 600, 10**6])
def test_classes_are_shared_out_when_they_do_not_fit_at_once(index, monkeypatch):
    monkeypatch.setattr(pair_batches, "VARIABLES_AT_ONCE", 200)
    monkeypatch.setattr(pair_batches, "LARGEST_INDEX", index)
    X, y = clouds(12, 180)
    y[y > 8] = 3  # This class has 60 rows, and the others have 15.
    spec = Spec("C-SVC", RBF(0.3))
    too_large = [tuple(sorted([3, other])) for other in (0, 1, 2, 4, 5, 6, 7, 8)]
    assert_together_as_alone(X, y, spec, left=too_large, cache_size=70**2 * 8 / 2**20)
    assert_together_as_alone(X, y, spec, cache_size=80**2 * 8 / 2**20)


@pytest.mark.parametrize("kernel", [RBF(0.5), Linear()])
@pytest.mark.parametrize("tol", [1e-3, None])
def test_a_pair_too_large_for_one_block_meets_its_tol(kernel, tol):
    found = in_a_batch(*clouds(2, 1500, apart=0.3), Spec("C-SVC", kernel, 2), tol=tol)
    assert found.status == ("tolerance" if tol else "optimal")
    assert check_kkt(found, tol=(tol or 1e-8) / 2).satisfied


@pytest.mark.parametrize("spec", [Spec("C-SVC", RBF(0.5), 1e-6), Spec("nu-SVC", RBF(1e-4), nu=0.9)])
def test_the_tolerance_follows_a_small_f_or_a_narrow_margin(spec):
    found = in_a_batch(*clouds(2, 601, apart=0.3), spec, tol=1e-3)
    assert found.status == "tolerance"


def test_newton_steps_finish_what_smo_crawls_on():
    data = load_dataset("wine", classes=[0, 1])  # Its columns differ in scale a thousandfold.
    found = in_a_batch(data.X / 100, data.y, Spec(C=1e3))
    assert found.status == "optimal" and found.iterations < 2000
    assert solve(found.problem, "smo").raw.status == "iteration-limit"


def test_an_easy_problem_needs_few_kernel_rows(values_computed):
    SVC(kernel="linear").fit(*clouds(2, 2000, apart=10))
    assert 0 < sum(values_computed) < 200 * 2000


@pytest.mark.parametrize("cache_size", [200, 3])
def test_pairs_share_kernel_rows_even_if_the_whole_matrix_does_not_fit(
    cache_size, on_demand, values_computed
):
    X, y = clouds(12, 1200, apart=0.1)
    model = SVC(C=0.1, cache_size=cache_size).fit(X, y)
    assert len(model.support_) == 1200
    one_pair_at_a_time = 66 * 200**2
    assert sum(values_computed) <= 0.9 * one_pair_at_a_time
    assert cache_size < 200 or sum(values_computed) <= 1200**2


@pytest.mark.parametrize("name", ["linear", "rbf", "precomputed"])
@pytest.mark.parametrize("apart", [20, 0.3])
def test_a_pair_too_large_for_the_cache_stays_in_a_batch_only_if_it_is_easy(name, apart):
    X, y = clouds(2, 800, apart=apart)
    kernel = {"linear": Linear(), "rbf": RBF(0.001), "precomputed": Precomputed()}[name]
    X = X @ X.T if name == "precomputed" else X
    found = fitted(X, y, Spec("C-SVC", kernel, 10), tol=1e-3, cache_size=1)
    assert len(found.remarks) == (0 if apart == 20 else 1)
    assert check_kkt(found.solutions()[0], tol=1e-3).satisfied


@pytest.mark.parametrize("kernel", [RBF(0.1), Linear()])
@pytest.mark.parametrize(
    ("spec", "easy"),
    [
        (Spec("one-class", nu=0.01), True),
        (Spec("one-class", nu=0.5), False),
        (Spec("epsilon-SVR", epsilon=3), True),
        (Spec("epsilon-SVR", epsilon=0.01), False),
    ],
)
def test_so_does_a_single_svm(spec, easy, kernel):
    X, _ = clouds(1, 800)
    y = X[:, 0] + np.sin(9 * X[:, 1])
    found = fitted(X + 9, y, replace(spec, kernel=kernel), tol=1e-3, cache_size=1)
    assert len(found.remarks) == (0 if easy else 1)
    assert check_kkt(found.solutions()[0], tol=1e-3).satisfied


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("n", [60, 700])
@pytest.mark.parametrize("kernel", ["linear", "poly"])
def test_a_one_class_svm_with_no_contour_flags_no_training_row(kernel, n, form):
    X = np.random.default_rng(0).normal(size=(n, 2))  # These surround the origin.
    model = OneClassSVM(kernel=kernel, nu=0.2).fit(form(X))
    assert (model.predict(form(X)) == 1).all()
    assert model.solutions_[0].status == "optimal" and model.solutions_[0].constant


@pytest.mark.parametrize("seed", range(12))
def test_rounding_in_large_terms_makes_no_outliers_where_there_is_no_contour(seed):
    X = np.random.default_rng(seed).normal(size=(2000, 2))
    model = OneClassSVM(kernel="poly", nu=0.2).fit(X)
    assert (model.predict(X) == 1).all() and model.solutions_[0].constant


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("scales", [1, [1e8, 1, 1e-4, 1, 1]])
def test_such_a_model_passes_the_check_and_keeps_to_its_limit(seed, scales):
    X = np.random.default_rng(seed).normal(size=(500, 5)) * scales
    with warnings.catch_warnings(record=True, action="always") as said:
        model = OneClassSVM(kernel="linear", nu=0.01).fit(X)
    assert bool(said) == bool(model.solutions_[0].warning)
    with warnings.catch_warnings(action="ignore"):
        assert OneClassSVM(kernel="linear", nu=0.01, max_iter=20).fit(X).n_iter_ <= 20


def test_a_constant_target_has_w_of_exactly_zero():
    model = NuSVR(kernel="linear").fit(clouds(1, 30)[0], np.full(30, 5.0))
    assert not model.coef_.any() and model.solutions_[0].status == "optimal"


def test_a_kernel_with_a_zero_diagonal_does_not_hide_its_rounding():
    X, y = clouds(2, 60)
    K = X @ X.T - np.diag((X * X).sum(axis=1))
    with pytest.warns(ConvergenceWarning):
        SVC(kernel="precomputed", C=3e11, tol=1e-6).fit(K, y)


@pytest.mark.slow
def test_a_hard_margin_that_an_indefinite_kernel_leaves_unbounded_is_refused():
    X = np.random.default_rng(0).normal(size=(250, 20))
    with pytest.raises(InputError, match="not positive semidefinite"):
        SVC(kernel="sigmoid", gamma=100, coef0=-1, C=math.inf).fit(X, X[:, 0] > 0)


@pytest.fixture
def no_textbook_smo(monkeypatch):
    monkeypatch.setitem(methods.METHODS, "smo", None)


@pytest.mark.parametrize(("scale", "shift", "C"), [(1e4, 0, 1), (1, 1e8, 1), (1, 0, 1e10)])
def test_what_rounding_could_spoil_is_left_to_solve(scale, shift, C, no_textbook_smo):
    X, y = clouds(2, 40, apart=0.3)
    assert len(fitted(scale * X + shift, y, Spec(C=C)).remarks) == 1


def lognormal(classes):
    rng = np.random.default_rng(0)
    return rng.lognormal(size=(30 * classes, 3)), np.arange(30 * classes) % classes


def test_large_kernel_values_do_not_stop_a_batch_that_has_a_tolerance():
    found = fitted(*lognormal(10), Spec("C-SVC", Polynomial(3, 0.2), 10), tol=1e-3)
    assert not found.remarks
    assert all(check_kkt(solution, tol=1e-5).satisfied for solution in found.solutions())


@pytest.mark.slow
def test_at_the_rounding_guard_the_tuned_smo_goes_on_from_there(no_textbook_smo):
    found = fitted(*lognormal(3), Spec("C-SVC", Polynomial(3, 1.0), 100))
    assert found.remarks and not found.warnings
    assert {solution.method for solution in found.solutions()} == {"fast-smo"}


@pytest.mark.parametrize("kind", [SVC, NuSVC, SVR, NuSVR, OneClassSVM])
def test_the_limit_on_iterations_is_kept_and_reported(kind):
    with pytest.warns(ConvergenceWarning, match="max_iter=5"):
        model = kind(max_iter=5).fit(*clouds(2, 200))
    assert np.all(model.n_iter_ == 5) and model.solutions_[0].status == "iteration-limit"


def test_targets_far_from_zero_still_warn_at_once():
    with pytest.warns(ConvergenceWarning, match="far from 0"):
        SVR(kernel="linear", epsilon=0).fit(np.arange(20)[:, None], np.full(20, 1e12))


def test_a_tiny_scale_does_not_put_alphas_on_bounds():
    X, y = clouds(2, 41)
    assert SVC(kernel="linear").fit(1e-8 * X, y).solutions_[0].status == "optimal"


def test_no_hard_margin_is_still_proved():
    data = load_dataset("iris")
    with pytest.raises(NotSeparableError, match="Classes 1 and 2"):
        SVC(kernel="linear", C=math.inf).fit(data.X, data.y)


def test_the_check_on_first_use_rejects_a_wrong_answer(monkeypatch):
    monkeypatch.setattr(small, "EXACT_GOAL", 0.5)
    monkeypatch.setattr(small, "ALLOWANCE_IN_ROUNDINGS", 1e20)
    monkeypatch.setattr(small, "LARGEST_ALLOWANCE", 0.5)
    (solution,) = SVC().fit(*clouds(2, 60)).solutions_
    assert (solution.status, solution.exact) == ("inexact", False)
    assert "do not hold" in solution.warning


@pytest.mark.parametrize("kind", [SVC, SVR, NuSVR, OneClassSVM])
def test_solutions_are_made_on_first_use_from_a_copy_of_the_data(kind, monkeypatch):
    X, y = clouds(3, 60)
    checks, check = [], batches.check_kkt
    monkeypatch.setattr(batches, "check_kkt", lambda found: checks.append(found) or check(found))
    model, unread = kind().fit(X, y), kind().fit(X, y)
    X[:], y[:] = 0, 0
    assert not checks
    assert isinstance(model.solutions_, list) and model.solutions_ is model.solutions_
    assert len(checks) == len(model.solutions_) == len(model.intercept_)
    for solutions in (model.solutions_, copy.deepcopy(unread).solutions_):
        assert {solution.status for solution in solutions} == {"optimal"}
        assert_allclose([abs(solution.b) for solution in solutions], abs(model.intercept_))


def test_solutions_can_be_deleted_unread():
    model = SVC().fit(*clouds(3, 60))
    del model.solutions_
    assert not hasattr(model, "solutions_") and not hasattr(SVC(), "solutions_")
    assert not hasattr(copy.deepcopy(model), "solutions_")


def test_a_tube_of_no_width_has_no_cancelling_alphas():
    X, _ = clouds(1, 12, d=30)
    (solution,) = NuSVR(kernel="linear", C=1e3, tol=None).fit(X, X[:, 0]).solutions_
    assert (solution.status, solution.epsilon) == ("optimal", pytest.approx(0, abs=1e-9))
    assert solution.credit.endswith("then polished")
    assert_allclose(solution.decision_values, X[:, 0], atol=1e-12)


def test_alphas_that_cancel_to_a_few_digits_are_not_trusted():
    X = [[1000, -1000], [2000, -1000], [-1000, 1000]]
    model = NuSVR(kernel="linear", C=1e5, nu=0.2).fit(X, [0, 1e-4, 1e-4])
    assert check_kkt(model.solutions_[0]).satisfied
    assert_allclose(model.dual_coef_ @ model.support_vectors_, [[1e-7, 1.5e-7]], rtol=1e-6)


@pytest.mark.parametrize("shape", [(9, 2), (9, 60), (300, 20), (600, 2)])
def test_a_one_class_model_with_w_0_flags_nothing_however_far(shape):
    X = np.random.default_rng(0).normal(size=shape)
    model = OneClassSVM(kernel="linear").fit(X - X.mean(axis=0))
    assert not model.coef_.any()
    assert (model.predict(1e9 * X) == 1).all()
    assert model.solutions_[0].method == "fast-smo"  # No slower solver had to take over.


def test_the_pair_with_the_most_equal_rows_refuses_a_small_nu_at_once():
    # Classes b and c share two of their four points, and a shares one with each.
    X = np.array([0, 1, 2, 3, 3, 4, 5, 6, 0, 5, 6, 7])[:, None]
    y = np.repeat(["a", "b", "c"], 4)
    with pytest.raises(InputError, match=r"classes b and c overlap.*above 0\.5,"):
        NuSVC(nu=0.1, max_iter=1).fit(X, y)
    assert NuSVC(nu=0.51, gamma=1).fit(X, y).fit_status_ == 0


@pytest.mark.slow
@pytest.mark.parametrize(("data", "compiled"), [("iris", False), ("digits", True)])
def test_training_loads_numba_only_for_many_pairs(data, compiled, tmp_path):
    script = (
        "import sys; from svmscratch.cli import main; "
        f"main(['train', '{data}', '-o', 'model.svm']); "
        "print('svmscratch.solvers.fast.small' in sys.modules, 'numba' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.stdout.split()[-2:] == [str(compiled).encode()] * 2, done.stderr


def test_wide_sparse_data_never_has_a_dense_w_for_each_pair():
    rng = np.random.default_rng(0)
    columns = np.sort(rng.integers(2**20, size=(600, 5)), axis=1).ravel()
    X = sparse.csr_array((np.ones(3000), columns, np.arange(0, 3001, 5)), shape=(600, 2**20))
    y = np.arange(600) % 40
    SVC(kernel="linear").fit(X[:80], y[:80])  # Compiling is not to be counted.
    tracemalloc.start()
    model = SVC(kernel="linear").fit(X, y)
    assert (model.predict(X) == y).all() and sparse.issparse(model.coef_)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6  # Those w would take 6,500 MB.


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("kind", [SVC, SVR])
def test_points_far_from_the_origin_give_the_same_linear_model(kind, form):
    X, y = clouds(2, 60)
    near, far = (kind(kernel="linear").fit(form(X + shift), y) for shift in (0, 1e6))
    f = "decision_function" if kind is SVC else "predict"
    assert_allclose(getattr(far, f)(form(X + 1e6)), getattr(near, f)(form(X)), atol=1e-5)


def test_a_symmetric_kernel_of_low_rank_is_not_averaged_with_its_transpose():
    v = _random_vector(500)
    x = np.random.default_rng(0).normal(size=500)
    x -= v * (x @ v) / (v @ v)  # Then K v cancels to nothing but rounding.
    assert checksum_if_symmetric(np.outer(x, x)) is not None
    K = np.outer(x, x)
    K[3, 4] += 1e-9
    assert checksum_if_symmetric(K) is None
