"""Regression, nu and one-class: solved by hand, against LIBSVM, and by their own properties."""

import math
import re
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm

from svmscratch import (
    RBF,
    ConvergenceWarning,
    InputError,
    Linear,
    NuProblem,
    NuRegressionProblem,
    OneClassProblem,
    Polynomial,
    Precomputed,
    Problem,
    RegressionProblem,
    check_kkt,
    compare,
    recover_alpha,
    solve,
    subgradient_descent,
)
from svmscratch.decision import DecisionFunction
from svmscratch.implicit_bias import check_alpha_condition

KINDS = ("regression", "nu-regression", "nu", "one-class")
GAUSS = RBF(0.5)
every_kind = pytest.mark.parametrize("kind", KINDS)
every_method = pytest.mark.parametrize("method", ["smo", "qp", "fast-smo", "primal"])


def data(n=60, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n, 3))
    return X + 2, np.sin(X[:, 0]) + X[:, 1] + 0.3 * random.normal(size=n)


def make(kind, X, t, kernel=GAUSS, weights=None, nu=0.5):
    shared = {"kernel": kernel, "sample_weight": weights}
    if kind == "regression":
        return RegressionProblem(X, t, C=2, epsilon=0.2, **shared)
    if kind == "nu-regression":
        return NuRegressionProblem(X, t, C=2, nu=nu, **shared)
    if kind == "nu":
        return NuProblem(X, t > np.median(t), nu, **shared)
    return OneClassProblem(X, nu, **shared)


@every_method
def test_regression_by_hand(method):
    # The ends fix the flattest line in the tube, w = 1, and the middle point is inside it.
    solution = solve(RegressionProblem([[0], [1], [2]], [0, 1.75, 3], C=5, epsilon=0.5), method)
    assert_allclose([*solution.w, solution.b, solution.dual_objective], [1, 0.5, 0.5])
    assert_allclose(solution.alpha, [-0.5, 0, 0.5])
    assert solution.support.tolist() == [0, 2] and solution.status == "optimal"
    assert_allclose(solution.predict([[10]]), [10.5])


@every_method
def test_nu_regression_by_hand(method):
    # sum|alpha| = C nu n = 1 gives w = 1, and both errors are then 1/2.
    solution = solve(NuRegressionProblem([[0], [2]], [0, 3], C=1, nu=0.5), method)
    assert_allclose([*solution.w, solution.b, solution.epsilon], [1, 0.5, 0.5])
    assert_allclose([solution.primal_objective, solution.dual_objective], [1, 1])


@every_method
def test_nu_by_hand(method):
    # Each class spends 1.5: 1 on its nearer point and 1/2 on the other. So w = 4 and rho = 8.
    solution = solve(NuProblem([[-2], [-1], [1], [2]], list("aabb"), nu=0.75), method)
    assert_allclose(solution.alpha, np.array([0.5, 1, 1, 0.5]) / 8)
    assert_allclose([*solution.w, solution.b, solution.C], [0.5, 0, 1 / 8], atol=1e-14)
    assert_allclose([solution.primal_objective, solution.dual_objective], [-8, -8])
    assert solution.predict([[0.1]]).tolist() == ["b"]


@every_method
def test_one_class_by_hand(method):
    # nu n = 1.5 goes to the points nearest the origin, so w = 2, and f(2) = 0.
    solution = solve(OneClassProblem([[1], [2], [5]], nu=0.5), method)
    assert_allclose([*solution.alpha, *solution.w, solution.b], [1, 0.5, 0, 2, -4])
    assert_allclose([solution.primal_objective, solution.dual_objective], [-2, -2])
    assert solution.predict([[1], [2], [5]]).tolist() == [-1, 1, 1]


@every_kind
@pytest.mark.parametrize(
    "store", [np.array, pytest.param(sparse.csr_matrix, marks=pytest.mark.slow)]
)
@pytest.mark.parametrize(
    ("kernel", "options"),
    [
        (Linear(), {"kernel": "linear"}),
        (GAUSS, {"gamma": 0.5}),
        pytest.param(
            Polynomial(2, 0.1, 1),
            {"kernel": "poly", "degree": 2, "gamma": 0.1, "coef0": 1},
            marks=pytest.mark.slow,
        ),
    ],
    ids=str,
)
def test_every_solver_agrees_with_libsvm(kind, kernel, options, store):
    (X, t), weights = data(), np.random.default_rng(1).uniform(0.5, 2, 60)
    problem = make(kind, store(X), t, kernel, weights)
    theirs = {
        "regression": svm.SVR(C=2, epsilon=0.2),
        "nu-regression": svm.NuSVR(C=2),
        "nu": svm.NuSVC(),
        "one-class": svm.OneClassSVM(),
    }[kind].set_params(tol=1e-8, **options)
    theirs.fit(X, getattr(problem, "y", None), weights)
    comparison = compare(problem)
    assert comparison.agree and comparison.alpha_unique and comparison.b_unique
    for method in comparison.rescued:  # Coordinate steps get fewer steps if polishing may follow.
        assert solve(problem, method, tol=1e-6, polish=False).status == "tolerance"
    expected = getattr(theirs, "decision_function", theirs.predict)(0.9 * X)
    for solution in comparison.solutions.values():
        assert_array_equal(solution.support, np.sort(theirs.support_))
        assert_allclose(solution.decision_function(0.9 * X), expected, atol=1e-4 * problem.unit)
        assert abs(solution.duality_gap) < 1e-10 * abs(solution.dual_objective)


@pytest.mark.parametrize("kind", KINDS[1:])
@pytest.mark.parametrize("nu", [0.1, 0.25, 0.6, 1])
def test_nu_bounds_the_shares_of_errors_and_of_support_vectors(kind, nu):
    solution = solve(make(kind, *data(seed=2), nu=nu))
    errors, support = np.mean(solution.margins < 1 - 1e-9), len(solution.support) / 60
    assert errors <= nu and (nu <= support or solution.epsilon == 0)


def test_the_contour_flags_no_free_support_vector():
    solution = solve(OneClassProblem(data(200)[0], 0.05, RBF(1)))
    flagged = solution.predict(solution.problem.X) < 0
    assert_array_equal(flagged, check_kkt(solution).kinds == "bound")


def test_nu_finds_the_C_and_the_epsilon_with_the_same_answer():
    X, t = data()
    by_nu = solve(make("nu", X, t))
    assert_allclose(solve(Problem(X, by_nu.problem.y, by_nu.C, GAUSS)).alpha, by_nu.alpha, 0, 1e-9)
    by_nu = solve(make("nu-regression", X, t))
    assert_allclose(
        solve(RegressionProblem(X, t, 2, by_nu.epsilon, GAUSS)).alpha, by_nu.alpha, 0, 1e-9
    )


@every_kind
def test_a_weight_is_a_repeated_row_and_a_matrix_is_its_kernel(kind):
    (X, t), counts = data(30), np.arange(30) % 3
    t = np.sign(t - np.median(t)) * (1 + (kind != "nu") * abs(t))
    weighted = make(kind, X, t, weights=counts)
    repeated = replace(
        weighted, X=X.repeat(counts, axis=0), sample_weight=None, **_y(weighted, counts)
    )
    f = solve(weighted).decision_function(X)
    assert_allclose(solve(repeated).decision_function(X), f, atol=1e-9)
    for method in ("smo", "fast-smo"):
        given = solve(make(kind, GAUSS(X, X), t, Precomputed(), counts), method)
        assert_allclose(DecisionFunction.of(given).values(GAUSS(X, X)), f, atol=1e-9)


def _y(problem, counts):
    return {"y": problem.y.repeat(counts)} if hasattr(problem, "y") else {}


@every_kind
def test_the_check_rejects_wrong_answers(kind):
    problem = make(kind, *data())
    right = solve(problem)
    assert check_kkt(problem, right.alpha, right.b).satisfied
    assert not check_kkt(problem, right.alpha, right.b + 1e-6).satisfied
    assert not check_kkt(problem, right.alpha * (1 - 1e-6), right.b).satisfied
    assert not check_kkt(problem, right.alpha * 1.1, right.b).satisfied
    assert not check_kkt(problem, 0 * right.alpha, 0).satisfied
    assert (
        not check_kkt(problem, -right.alpha, -right.b).dual_feasibility.holds or problem.sides == 2
    )
    assert compare(problem, ["qp", lambda p: (right.alpha, right.b)]).verdict == "agree"
    assert compare(problem, ["qp", lambda p: (right.alpha, right.b + 0.1)]).verdict == "differ"


@every_kind
@pytest.mark.parametrize("factor", [0.99, 1.01])
def test_the_optimum_of_a_nearby_problem_is_rejected(kind, factor):
    problem, name = make(kind, *data()), "epsilon" if kind == "regression" else "nu"
    other = solve(replace(problem, **{name: factor * getattr(problem, name)}))
    assert not check_kkt(problem, other.alpha, other.b).satisfied


@every_kind
def test_a_wrong_reduction_is_caught(kind, monkeypatch):
    problem = make(kind, *data())
    stated = problem.dual()
    monkeypatch.setattr(
        type(problem), "dual", lambda _: replace(stated, bounds=1.1 * stated.bounds)
    )
    with pytest.warns(ConvergenceWarning, match="do not hold"):
        assert solve(problem).status == "inexact"


@pytest.mark.parametrize("kind", KINDS[:2])
@pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (1e12, 0), (1, 1e6)])
def test_the_targets_units_change_nothing(kind, scale, offset):
    X, t = data()
    plain = make(kind, X, t)
    tube = {"epsilon": 0.2 * scale} if kind == "regression" else {}
    moved = solve(replace(plain, y=scale * t + offset, C=2 * scale, **tube))
    assert moved.status == "optimal"
    assert_allclose(moved.alpha / scale, solve(plain).alpha, atol=1e-6)
    assert not check_kkt(replace(moved, b=moved.b + 1e-5 * scale)).satisfied


@every_method
def test_a_tube_that_holds_every_target_has_no_support_vectors(method):
    solution = solve(RegressionProblem([[0], [1], [2]], [1, 2, 4], epsilon=2), method)
    assert (solution.status, len(solution.support), solution.b) == ("optimal", 0, 2.5)
    assert compare(solution.problem, [method]).b_interval == (2, 3)
    with_kernel = solve(replace(solution.problem, kernel=GAUSS))
    assert DecisionFunction.of(with_kernel).values([[7]]).tolist() == [2.5]


@every_method
def test_a_tube_of_no_width_keeps_its_digits_at_a_huge_C(method):
    X, t = [[0, 1], [1, 0], [3, 3]], [0.1, 0.7, 0.2]
    for problem in (NuRegressionProblem(X, t, 1e10), RegressionProblem(X, t, math.inf, 0)):
        solution = solve(problem, method)
        assert (solution.status, solution.epsilon) == ("optimal", 0)
        assert_allclose(solution.predict(X), t, rtol=1e-12)


def test_a_hard_tube_that_nothing_fits_names_its_rows():
    with pytest.raises(InputError, match=r"within epsilon of all of rows 0, 1, 2 .*finite C"):
        solve(RegressionProblem([[0], [1], [2]], [0, 5, 0], C=math.inf))


def test_regression_without_an_intercept():
    solution = solve(RegressionProblem([[1], [2]], [2, 3.5], C=9, epsilon=0.5, intercept=False))
    assert_allclose([*solution.w, solution.b], [1.5, 0])
    assert not check_kkt(replace(solution, b=1e-3)).primal_feasibility.holds


def test_too_large_a_nu_gets_a_range_whose_end_is_allowed():
    X, y = np.arange(7.0)[:, None], [0, 0, 1, 1, 1, 1, 1]
    with pytest.raises(InputError, match=r"must be in \(0, 0.5714\], not 0.6"):
        NuProblem(X, y, 0.6)
    assert (
        solve(NuProblem(X, y, 4 / 7)).status == solve(NuProblem(X, y, 0.5714)).status == "optimal"
    )
    assert NuProblem(X, y, 1, sample_weight=[2.5, 2.5, 1, 1, 1, 1, 1]).highest_nu == 1


@every_method
@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
def test_too_small_a_nu_gets_the_range_that_leaves_a_margin(method, store):
    # The classes' weights balance at w = 0 until each has spent 1.5, which is nu = 1/2.
    X, y = store([[-3], [-2], [1], [-1], [2], [3]]), [0, 0, 0, 1, 1, 1]
    with pytest.raises(InputError, match="leaves no margin") as caught:
        solve(NuProblem(X, y, 0.3), method)
    lowest = float(re.search(r"above (.*), and at most 1\.", str(caught.value))[1])
    assert solve(NuProblem(X, y, lowest + 1e-3), method).status == "optimal"
    with pytest.raises(InputError, match="leaves no margin"):
        solve(NuProblem(X, y, lowest - 1e-3), method)


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
def test_equal_rows_of_opposite_classes_set_the_lowest_nu_before_any_step(store):
    # At 0 each class has a weight of 2 or more, and at 1 of 1 or more: 6 of the 12 can cancel.
    X = store([[0], [0], [0], [1], [1], [2], [3], [3]])
    y = [0, 1, 1, 0, 1, 0, 1, 0]
    weights = [2, 1, 2, 3, 1, 1, 2, 0]
    for nu in (0.01, 0.5):
        with pytest.raises(InputError, match=r"leaves no margin.*above 0\.5,"):
            solve(NuProblem(X, y, nu, GAUSS, weights), max_iter=1)
    assert solve(NuProblem(X, y, 0.501, GAUSS, weights)).status == "optimal"


def test_an_indefinite_kernel_with_no_margin_is_named_as_the_cause():
    with pytest.raises(InputError, match="not positive semidefinite"):
        solve(NuProblem([[0, 1], [1, 0]], [0, 1], kernel=Precomputed()))


def test_classes_that_no_nu_separates_say_so():
    with pytest.raises(InputError, match=r"every nu up to the limit of 1: use another kernel"):
        solve(NuProblem([[0, 0], [1, 1], [0, 1], [1, 0]], [0, 0, 1, 1]))
    with pytest.raises(InputError, match="leaves no margin"):
        solve(NuProblem([[0], [0], [1], [2]], [0, 1, 0, 1], 0.4, GAUSS))


@pytest.mark.parametrize("method", ["smo", "fast-smo"])
def test_a_narrow_margin_tightens_the_solvers_tolerance(method):
    solution = solve(make("nu", *data(100), RBF(0.05), nu=0.15), method, tol=1e-3, polish=False)
    assert solution.C > 100 and solution.status == "tolerance"
    assert check_kkt(solution).satisfied


@every_kind
def test_a_warm_start_at_the_optimum_takes_no_step(kind):
    problem = make(kind, *data())
    assert solve(problem, "smo", start=solve(problem), polish=False).iterations == 0


@every_kind
@pytest.mark.parametrize("kernel", [GAUSS, Linear()], ids=str)
def test_the_tuned_smo_meets_its_tolerance_on_many_rows(kind, kernel):
    solution = solve(make(kind, *data(1700), kernel), tol=1e-3, polish=False)
    report = check_kkt(solution)
    assert (solution.method, solution.status) == ("fast-smo", "tolerance") and report.satisfied
    gap = float(re.search(r"gap is (.*)\.$", solution.notes[-1])[1])
    assert gap == pytest.approx(report.duality_gap, rel=0.01)


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda: OneClassProblem([[0]], nu=0), r"nu .* \(0, 1\]"),
        (lambda: NuRegressionProblem([[0]], [1], nu=1.5), r"nu .* \(0, 1\]"),
        (lambda: NuProblem([[0], [1]], [0, 1], nu="half"), "nu must be a finite number"),
        (lambda: NuRegressionProblem([[0]], [1], C=math.inf), "finite C"),
        (lambda: RegressionProblem([[0]], [1], epsilon=-1), "epsilon must be 0 or more"),
        (lambda: RegressionProblem([[0]], ["high"]), "y has 'high'"),
        (lambda: RegressionProblem([[0]], [math.nan]), "y has NaN"),
        (lambda: RegressionProblem([[0]], [1e200]), "Scale y down"),
        (lambda: solve(RegressionProblem(np.ones((2501, 1)), np.ones(2501)), "qp"), "up to 2,500"),
    ],
)
def test_bad_input_is_named(build, words):
    with pytest.raises(InputError, match=words):
        build()


@every_kind
def test_what_is_only_for_a_Problem_says_so(kind):
    problem = make(kind, *data(20), Linear(), nu=0.8)
    for call in (
        lambda: solve(problem, record=True),
        lambda: recover_alpha(problem, [0, 0, 0]),
        lambda: subgradient_descent(problem),
        lambda: check_alpha_condition(solve(problem)),
    ):
        with pytest.raises(InputError, match=rf"Problem\(X, y\), not {type(problem).__name__}"):
            call()
