import math

import cvxopt
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.svm import SVC, LinearSVC

from svmscratch import (
    RBF,
    ConvergenceWarning,
    InputError,
    Linear,
    NotSeparableError,
    Polynomial,
    Precomputed,
    Problem,
    Sigmoid,
    check_kkt,
    load_dataset,
    solve,
)
from svmscratch.data import make_blobs, make_moons, make_xor
from svmscratch.solvers.methods import METHODS

every_method = pytest.mark.parametrize("method", METHODS)
seeds = st.integers(0, 10**6)


def laplacian(A, B):
    return np.exp(-np.abs(A[:, None] - B).sum(axis=2))


def overlapping(seed, n=30, d=3):
    rng = np.random.default_rng(seed)
    y = np.resize([-1, 1], n)
    return rng.normal(size=(n, d)) + 0.6 * y[:, None], y, rng


@every_method
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("C", [0.3, math.inf])
@pytest.mark.parametrize("name", ["linear", "poly", "rbf", "sigmoid", "precomputed", "callable"])
def test_kkt_holds_for_every_solver_kernel_and_margin(method, intercept, C, name):
    data = make_blobs(24, d=30 if name == "sigmoid" else 3, margin=0.5, seed=1)
    X = laplacian(data.X, data.X) if name == "precomputed" else data.X
    kernel = {
        "linear": Linear(),
        "poly": Polynomial(3, 0.3, 1),
        "rbf": RBF(0.4),
        "sigmoid": Sigmoid(0.002),  # gentle enough to be positive definite on these points
        "precomputed": Precomputed(),
        "callable": laplacian,
    }[name]
    problem = Problem(X, data.y, C, kernel, intercept, np.resize([1, 0, 2, 0.5, 3], 24))
    if method == "primal" and name != "linear":
        with pytest.raises(InputError, match="linear kernel"):
            solve(problem, method)
        return
    solution = solve(problem, method)
    report = check_kkt(solution, tol=1e-12)
    assert report.satisfied
    assert solution.exact
    assert not solution.alpha[1::5].any()
    assert solution.raw.dual_objective == pytest.approx(solution.dual_objective, rel=1e-6)
    assert check_kkt(solution.raw, tol=1e-3).satisfied  # The solver got there before polishing.


@every_method
def test_three_points_by_hand(method):
    solution = solve(Problem([[0, 0], [2, 0], [0, 2]], [-1, 1, 1]), method)
    assert solution.alpha == pytest.approx([1, 0.5, 0.5], abs=1e-15)
    assert [*solution.w, solution.b] == pytest.approx([1, 1, -1], abs=1e-15)
    assert solution.predict([[5, 5], [0, 0]]).tolist() == [1, -1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "classes", "gamma", "size"),
    [
        ("mnist-0v8", None, 1.40001137066649, 65),
        ("iris", [0, 1], 0.743137490176, 3),
        ("digits", [3, 8], 3.3190465109, 29),
    ],
)
def test_reference_margins(name, classes, gamma, size):
    data = load_dataset(name, classes=classes)
    solutions = [solve(Problem(data.X, data.y, intercept=False), method) for method in METHODS]
    for solution in solutions:
        assert solution.gamma == pytest.approx(gamma, rel=1e-10)
        assert len(solution.support) == size
        assert np.array_equal(solution.support, solutions[0].support)
        if name == "mnist-0v8" and solution.method == "smo":
            assert check_kkt(solution.raw).satisfied


@pytest.mark.parametrize("method", [m for m in METHODS if m != "primal"])
@pytest.mark.parametrize(
    ("kernel", "name"), [(Linear(), "linear"), (RBF(0.7), "rbf"), (Polynomial(2, 0.5, 1), "poly")]
)
def test_against_scikit_learn(method, kernel, name):
    X, y, rng = overlapping(3, n=80)
    weights = rng.uniform(0.5, 2, 80)
    theirs = SVC(C=2, kernel=name, tol=1e-9, **vars(kernel)).fit(X, y, sample_weight=weights)
    ours = solve(Problem(X, y, 2, kernel, sample_weight=weights), method)
    assert ours.decision_function(X) == pytest.approx(theirs.decision_function(X), abs=1e-4)
    assert ours.support.tolist() == sorted(theirs.support_)


@every_method
def test_no_intercept_against_liblinear(method):
    X, y, _ = overlapping(4, n=80)
    theirs = LinearSVC(loss="hinge", fit_intercept=False, tol=1e-10, max_iter=10**6, random_state=0)
    ours = solve(Problem(X, y, 1, intercept=False), method)
    assert ours.w == pytest.approx(theirs.fit(X, y).coef_[0], abs=1e-7)


@pytest.mark.slow
@every_method
@given(seeds, st.booleans())
def test_permuting_and_rotating_change_nothing(method, seed, intercept):
    X, y, rng = overlapping(seed)
    order, rotation = rng.permutation(30), np.linalg.qr(rng.normal(size=(3, 3)))[0]
    plain = solve(Problem(X, y, 1, intercept=intercept), method)
    moved = solve(Problem(X[order] @ rotation, y[order], 1, intercept=intercept), method)
    assert moved.alpha == pytest.approx(plain.alpha[order], abs=1e-9)
    assert moved.w == pytest.approx(plain.w @ rotation, abs=1e-10)


@pytest.mark.slow
@every_method
@given(seeds, st.booleans(), st.sampled_from([1e-6, 1e6]))
def test_scaling_keeps_the_support_set(method, seed, intercept, scale):
    data = make_blobs(30, d=4, margin=0.2, seed=seed)
    X = data.X + 0.03 * np.random.default_rng(seed).uniform(-1, 1, data.X.shape)
    plain = solve(Problem(X, data.y, intercept=intercept), method)
    scaled = solve(Problem(X * scale, data.y, intercept=intercept), method)
    assert np.array_equal(scaled.support, plain.support)
    assert scaled.alpha * scale**2 == pytest.approx(plain.alpha, rel=1e-7)


@pytest.mark.slow
@every_method
@given(seeds, st.booleans())
def test_a_duplicate_row_is_weight_two(method, seed, intercept):
    X, y, _ = overlapping(seed)
    rows = [*range(30), 0, 1, 2]
    twice = solve(Problem(X[rows], y[rows], 1, intercept=intercept), method)
    weighted = solve(Problem(X, y, 1, intercept=intercept, sample_weight=np.bincount(rows)), method)
    assert twice.decision_function(X) == pytest.approx(weighted.decision_function(X), abs=1e-9)


@every_method
@pytest.mark.parametrize("scale", [1e-6, 0.1, 1, 3, 1e6])
def test_a_margin_point_with_no_weight_is_not_support(method, scale):
    X = scale * np.array([[1.0, 0], [1, 1], [4, 1]]) @ [[0.6, 0.8], [-0.8, 0.6]]
    solution = solve(Problem(X, [1, 1, 1], intercept=False), method)
    assert solution.support.tolist() == [0]
    assert check_kkt(solution).kinds.tolist() == ["free", "touching", "outside"]


@every_method
def test_a_truly_tiny_alpha_is_support(method):
    solution = solve(Problem([[1, 0], [1 - 1e-10, 1]], [1, 1], intercept=False), method)
    assert solution.alpha[1] == pytest.approx(1e-10, rel=1e-5)


@every_method
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(("n", "d"), [(40, 2), pytest.param(2000, 300, marks=pytest.mark.slow)])
def test_not_separable_carries_its_proof(method, intercept, n, d):
    rng = np.random.default_rng(0)
    problem = Problem(rng.normal(size=(n, d)), rng.integers(2, size=n), intercept=intercept)
    with pytest.raises(NotSeparableError, match="finite C") as caught:
        solve(problem, method)
    u = caught.value.certificate
    assert caught.value.proved
    assert u.min() >= 0
    assert u.sum() == pytest.approx(1)
    assert np.abs((u * problem.signs) @ problem.X).max() < 1e-13
    assert not intercept or abs(u @ problem.signs) < 1e-13


def test_not_separable_in_a_kernels_space():
    data, kernel = make_xor(60, noise=1), Polynomial(2, 1, 1)
    with pytest.raises(NotSeparableError) as caught:
        solve(Problem(data.X, data.y, kernel=kernel))
    assert np.abs(kernel(data.X, data.X) @ (caught.value.certificate * data.y)).max() < 1e-10
    with pytest.raises(NotSeparableError, match="rows 0, 2 right"):
        solve(Problem([[0], [1], [0]], [0, 0, 1], kernel=RBF()))


@pytest.mark.parametrize("intercept", [True, False])
def test_the_record_replays_to_smos_answer(intercept):
    data = make_moons(40)
    problem = Problem(data.X, data.y, 2, RBF(1), intercept, np.arange(40) != 3)
    solution = solve(problem, "smo", record=True)
    alpha = np.zeros(40)
    for step in solution.steps:
        alpha[step.i] += problem.signs[step.i] * step.clipped
        if intercept:
            alpha[step.j] -= problem.signs[step.j] * step.clipped
        assert alpha[step.i] == pytest.approx(step.alpha_i, abs=1e-12)
        assert abs(step.clipped) <= abs(step.unclipped)
    assert alpha == pytest.approx(solution.raw.alpha, abs=1e-12)
    assert any(step.clipped != step.unclipped for step in solution.steps)
    objectives = [step.objective for step in solution.steps]
    assert np.diff(objectives).min() >= 0
    assert objectives[-1] == pytest.approx(solution.dual_objective)


@every_method
def test_an_iteration_limit_warns_with_the_gap(method):
    X, y, _ = overlapping(0, n=200)
    with pytest.warns(ConvergenceWarning, match=r"duality gap.*max_iter=2"):
        solution = solve(Problem(X, y, 10), method, max_iter=2)
    assert not solution.exact
    assert solution.status == solution.raw.status == "iteration-limit"
    assert not check_kkt(solution).satisfied


@every_method
def test_any_array_gives_the_same_answer_and_nothing_is_changed(method):
    X = np.random.default_rng(0).integers(-3, 4, size=(30, 4))
    y = np.arange(30) % 2
    state, options = np.random.get_state()[1].copy(), dict(cvxopt.solvers.options)  # noqa: NPY002
    frozen = X.astype(float)
    frozen.flags.writeable = False
    expected = solve(Problem(frozen, y, 1), method).decision_function(X)
    strided = np.repeat(X, 2, axis=1).astype(float)[:, ::2]
    for form in (
        X.astype(np.int8),
        np.asfortranarray(X, np.float32),
        strided,
        sparse.coo_matrix(X),
    ):
        before = form.copy()
        found = solve(Problem(form, y, 1), method).decision_function(form)
        assert found == pytest.approx(expected, abs=1e-10)
        assert (form != before).sum() == 0
    assert np.array_equal(np.random.get_state()[1], state)  # noqa: NPY002
    assert cvxopt.solvers.options == options


@pytest.mark.parametrize(
    "options",
    [
        {"method": "newton"},
        {"tol": 0},
        {"max_iter": -1},
        {"method": "qp", "record": True},
        {"start": [0, 0]},
    ],
)
def test_bad_options(options):
    with pytest.raises(InputError, match=r"method|tol|max_iter|start"):
        solve(Problem([[0], [1]], [0, 1]), **options)
