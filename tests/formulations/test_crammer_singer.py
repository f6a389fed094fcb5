"""MulticlassProblem: its answers, its KKT check, and its certificates of no hard margin."""

import math
import pickle
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import LinearSVC

from svmscratch import (
    ConvergenceWarning,
    InputError,
    MulticlassProblem,
    NotSeparableError,
    Problem,
    Solution,
    check_kkt,
    compare,
    explain,
    load_dataset,
    prove,
    recover_alpha,
    solve,
    subgradient_descent,
)
from svmscratch.solvers import class_reduction, separability
from svmscratch.solvers.gram import ClassGram, SmallClassGram

METHODS = ["primal", "qp", "smo", "fast-smo"]
TRIANGLE = np.array([[1, 0], [0, 1], [-1, -1]])
TRIANGLE_W = np.array([[2, -1], [-1, 2], [-1, -1]]) / 3
liblinear_may_warn = pytest.mark.filterwarnings("ignore:Liblinear failed to converge")


@pytest.fixture(params=[SmallClassGram, ClassGram], ids=["stored", "unstored"])
def either_gram(request, monkeypatch):
    if request.param is ClassGram:
        monkeypatch.setattr(class_reduction, "MOST_STORED_FEATURES", 0)
    assert type(class_reduction.reduction_of(clouds()).dual.K) is request.param


def clouds(C=1.0, n=12, d=3, classes=3, seed=0):
    """They overlap, unless the margin is hard."""
    y = np.arange(n) % classes
    distance = 6 if math.isinf(C) else 1.5
    X = np.random.default_rng(seed).normal(size=(n, d)) + distance * np.eye(classes, d)[y]
    return MulticlassProblem(X.round(3), y, C)


def liblinear(problem):
    model = LinearSVC(multi_class="crammer_singer", fit_intercept=False, random_state=0)
    return model.set_params(C=problem.C, tol=1e-9).fit(problem.X, problem.y)


@pytest.mark.parametrize("method", METHODS)
def test_three_points_by_hand(method, either_gram):
    solution = solve(MulticlassProblem(TRIANGLE, ["a", "b", "c"]), method)
    assert solution.status == "optimal" and solution.b == 0
    assert solution.w == pytest.approx(TRIANGLE_W, abs=1e-13)
    assert solution.margins == pytest.approx(1)
    assert solution.dual_objective == pytest.approx(2 / 3)
    assert solution.gamma == pytest.approx(math.sqrt(3 / 4))
    assert solution.predict([[5, 1], [1, 5], [-1, -2]]).tolist() == ["a", "b", "c"]


def test_standardised_wine(either_gram):
    wine = load_dataset("wine").standardised()
    solution = solve(MulticlassProblem(wine.X, wine.y))
    assert solution.status == "optimal"
    assert solution.squared_norm == pytest.approx(5.447934779, abs=1e-9)


@pytest.mark.parametrize("C", [0.3, math.inf])
def test_two_classes_are_the_binary_svm_at_twice_the_c(C):
    problem = clouds(C, classes=2)
    binary = solve(Problem(problem.X, problem.y, 2 * C, intercept=False))
    solution = solve(problem)
    assert solution.w == pytest.approx(np.array([-binary.w, binary.w]) / 2)
    assert solution.alpha.sum(axis=1) == pytest.approx(binary.alpha / 2)
    assert (solution.support == binary.support).all()


@liblinear_may_warn
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", [(12, 3), (6, 8)], ids=["tall", "wide"])
@pytest.mark.parametrize("C", [0.3, math.inf])
def test_each_method_alone_agrees_with_liblinear(C, shape, method, either_gram):
    problem = clouds(C, *shape)
    solution = solve(problem, method, polish=False)
    assert solution.status == "tolerance" and solution.credit == method
    oracle = liblinear(replace(problem, C=min(C, 100)))  # No hard alpha is as large as that.
    assert solution.w == pytest.approx(oracle.coef_, abs=1e-4)


@pytest.mark.slow
@liblinear_may_warn
def test_600_digits_take_row_steps_and_agree_with_liblinear():
    digits = load_dataset("digits")
    problem = MulticlassProblem(digits.X[:600] / 16, digits.y[:600], 0.1)
    solution = solve(problem)
    assert solution.status == "optimal" and solution.credit == "fast-smo, then polished"
    oracle = liblinear(problem)
    assert solution.w == pytest.approx(oracle.coef_, abs=1e-6)
    assert (solution.predict(digits.X[600:]) == oracle.predict(digits.X[600:])).all()


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_sparse_input(method, either_gram):
    problem = clouds(0.3, d=8)
    X = np.where(problem.X > 0.9, problem.X, 0)
    X[:, 5] = 0
    expected = solve(replace(problem, X=X)).w
    for form in X, sparse.csr_array(X):  # Row steps make the dense one sparse for themselves.
        alone = solve(replace(problem, X=form), method, polish=False)
        assert alone.w == pytest.approx(expected, abs=1e-4)
        assert solve(replace(problem, X=form), method).w == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("C", [0.5, math.inf])
def test_a_weight_repeats_a_row_or_drops_it(C, method, either_gram):
    problem = clouds(C)
    weights = np.tile([0, 1, 2, 1], 3)
    rows = np.repeat(np.arange(12), weights)
    expected = solve(MulticlassProblem(problem.X[rows], problem.y[rows], C))
    X = np.where(weights[:, None] > 0, problem.X, -1e6 * problem.X)
    solution = solve(replace(problem, X=X, sample_weight=weights), method)
    assert solution.status == "optimal" and not solution.rescued_by
    assert solution.w == pytest.approx(expected.w)
    assert not solution.alpha[weights == 0].any()


@pytest.mark.parametrize("method", ["smo", "fast-smo"])
def test_warm_starts(method, either_gram):
    problem = clouds(0.2)
    earlier = solve(problem)
    assert solve(problem, method, start=earlier, polish=False).iterations == 0
    changed = [clouds(0.1), clouds(0.3), clouds(0.2, n=15), clouds(0.2, classes=2)]
    for other in changed:
        warm = solve(other, method, start=earlier, polish=False)
        assert warm.status == "tolerance" and warm.w == pytest.approx(solve(other).w, abs=1e-6)


def test_a_binary_answer_and_a_multiclass_one_as_each_others_start():
    problem = clouds()
    binary = Problem(problem.X, problem.y > 1, 1)
    assert solve(problem, start=solve(binary)).w == pytest.approx(solve(problem).w)
    with pytest.raises(InputError, match="Leave out start"):
        solve(binary, start=solve(problem))


@pytest.mark.parametrize("method", METHODS)
def test_max_iter_gives_a_feasible_answer_and_says_that_it_fell_short(method, either_gram):
    problem = clouds()
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        solution = solve(problem, method, max_iter=2)
    assert solution.status == "iteration-limit"
    assert check_kkt(solution).dual_feasibility.holds


@pytest.mark.slow
def test_the_primal_qp_takes_over_on_badly_scaled_columns(either_gram):
    problem = clouds(n=120, d=4, classes=4)
    solution = solve(replace(problem, X=(problem.X + 3) * [1, 30, 300, 0.1]))
    assert solution.status == "optimal" and solution.rescued_by == ("primal", "polishing")
    assert prove(solution).proved


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_huge_alphas_leave_no_common_shift_in_the_weights(method):
    X = [[3.19e-3], [1.633e-4], [-384.7], [-23770], [1.733e-3], [-32800], [5.62e-5], [-14930]]
    weights = [1, 1, 3, 1, 3, 1, 0, 1]
    problem = MulticlassProblem(X, [0, 1, 2, 0, 1, 2, 1, 2], 1e6, sample_weight=weights)
    solution = solve(problem, method)
    assert solution.status == "optimal" and prove(solution).proved


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::svmscratch.ConvergenceWarning")
@pytest.mark.parametrize("C", [1e-12, 1, 1e9])
@pytest.mark.parametrize("kind", ["ties", "columns", "rows", "far"])
def test_what_is_called_optimal_can_be_proved(kind, C, either_gram):
    for seed, method in enumerate(METHODS):
        rng = np.random.default_rng(seed)
        problem = clouds(C, n=9, seed=seed)
        X = {
            "ties": np.sign(problem.X.round()),
            "columns": problem.X * [1e-3, 1, 1e3],
            "rows": problem.X * 10.0 ** rng.integers(-3, 4, (9, 1)),
            "far": problem.X + 1000,
        }[kind]
        solution = solve(replace(problem, X=X), method)
        if solution.status == "optimal":
            assert prove(solution).proved, method
        else:
            assert solution.warning and C > 1e-12


def failures(report):
    return {condition.name for condition in report.conditions if not condition.holds}


def test_the_check_takes_the_optimum_and_its_alpha_alone():
    solution = solve(clouds())
    assert check_kkt(solution).satisfied and check_kkt(solution.problem, solution.alpha).satisfied


def test_the_check_rejects_alpha_on_a_rival_that_is_not_nearest():
    # Both rows are inside the margin with alpha = C, so only the choice of rival is wrong.
    problem = MulticlassProblem([[1], [2], [1]], [0, 1, 2], 0.01, sample_weight=[1, 1, 0])
    report = check_kkt(problem, [[0, 0, 0.01], [0, 0, 0.01], [0, 0, 0]])
    assert (report.margins[:2] < 1).all() and (report.kinds[:2] == "bound").all()
    assert failures(report) == {"complementary slackness", "duality gap"}


def test_the_check_rejects_a_sum_above_c_of_alphas_that_are_each_below_it():
    best = solve(MulticlassProblem(np.eye(3), range(3)))
    assert best.alpha.max() == pytest.approx(1 / 3)
    report = check_kkt(replace(best.problem, C=0.5), best.alpha)
    assert failures(report) == {"dual feasibility"}


def test_the_check_rejects_a_negative_alpha_in_a_row_whose_sum_is_positive():
    problem = MulticlassProblem([*np.eye(3), [1, 0, 0]], [0, 1, 2, 0])
    alpha = np.array([[0, 1.2, 0.5], [1, 0, 1], [1, 1, 0], [0, -0.2, 0.5]]) / 3
    assert failures(check_kkt(problem, alpha)) == {"dual feasibility"}


def test_the_check_rejects_a_w_that_is_not_from_alpha_but_has_its_margins():
    best = solve(clouds())
    report = check_kkt(Solution(best.problem, best.alpha, w=best.w + 1e-5))
    assert report.margins == pytest.approx(best.margins)
    assert failures(report) == {"stationarity"}


@pytest.mark.parametrize("C", [1e-12, 1, math.inf])
def test_the_check_rejects_w_0(C):
    report = check_kkt(clouds(C), np.zeros((12, 3)))
    assert report.decided and not report.satisfied


@pytest.mark.parametrize("method", METHODS)
def test_w_0_where_it_is_the_optimum(method, either_gram):
    for X in [[1, 2]] * 3, [[0, 0]] * 3:
        solution = solve(MulticlassProblem(X, range(3), 2), method)
        assert solution.status == "optimal" and solution.constant
        assert solution.dual_objective == pytest.approx(6)


@pytest.mark.parametrize(
    ("problem", "unique"),
    [
        (clouds(), True),
        (MulticlassProblem(np.eye(3), range(3)), True),
        (MulticlassProblem([*np.eye(3), [1, 0, 0]], [0, 1, 2, 0]), False),
        (MulticlassProblem([*np.eye(3), [1, 0, 0]], [0, 1, 2, 0], 0.01), False),
        (MulticlassProblem(TRIANGLE, range(3)), False),
    ],
    ids=["clouds", "orthogonal", "a copy", "a copy at C", "six constraints in four dimensions"],
)
def test_the_solvers_agree_and_say_whether_alpha_is_unique(problem, unique):
    comparison = compare(problem)
    assert comparison.verdict == "agree" and set(comparison.solutions) == set(METHODS)
    assert comparison.alpha_unique is unique


def assert_no_margin(problem):
    """The weighted constraints add up to 0 >= 1, in fractions. It returns the rows they use."""
    with pytest.raises(NotSeparableError, match="finite C") as caught:
        solve(problem)
    error = caught.value
    weights = np.array(error.exact)
    assert error.proved and weights.min() == 0 and weights.sum() == 1
    assert not weights[problem.is_own].any() and not weights[problem.weights == 0].any()
    X = problem.X.toarray() if sparse.issparse(problem.X) else problem.X
    X = np.array([[Fraction(str(x)) for x in row] for row in X.tolist()])
    beta = np.where(problem.is_own, weights.sum(axis=1)[:, None], -weights)
    assert not (beta.T @ X).any()
    assert error.certificate == pytest.approx(weights.astype(float))
    return np.flatnonzero(weights.sum(axis=1)).tolist()


def separable_only_in_pairs():
    """A pinwheel of three segments, with a constant feature. No three convex regions hold them."""
    X = [[1, 0, 1], [8, 0, 1], [3, 1, 1], [-4, 8, 1], [0, 3, 1], [0, -4, 1]]
    return MulticlassProblem(X, [0, 0, 1, 1, 2, 2])


NO_MARGIN = {
    "a row at the origin": (MulticlassProblem([*TRIANGLE, [0, 0]], [0, 1, 2, 1]), 1),
    "equal rows": (MulticlassProblem([*TRIANGLE, [0, 1]], [0, 1, 2, 2]), 2),
    "two classes that overlap": (MulticlassProblem([*TRIANGLE, [0.3, 0]], [0, 1, 2, 1]), 2),
    "only all three together": (separable_only_in_pairs(), 3),
}


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("name", NO_MARGIN)
def test_each_kind_of_suspect_gives_a_certificate_before_any_solver_runs(name, form, monkeypatch):
    monkeypatch.setattr("svmscratch.solvers.solve.to_tolerance", None)
    problem, classes = NO_MARGIN[name]
    # A first row of weight 0 must keep out of the certificate, and shift the others' numbers.
    X = form(np.vstack([np.zeros(problem.d), problem.X]))
    weights = [0] + [1] * problem.n
    padded = MulticlassProblem(X, [0, *problem.y], sample_weight=weights)
    assert len(set(padded.y[assert_no_margin(padded)])) == classes


def test_those_three_classes_are_separable_in_pairs():
    problem = separable_only_in_pairs()
    for left_out in range(3):
        kept = problem.y != left_out
        assert solve(Problem(problem.X[kept], problem.y[kept], intercept=False)).exact


def test_polishing_finds_a_certificate_that_the_suspects_miss(monkeypatch, either_gram):
    monkeypatch.setattr(separability, "suspect_pairs", lambda *_: [])
    assert len(assert_no_margin(separable_only_in_pairs())) >= 3


def test_an_answer_survives_pickling_and_replacing():
    solution = solve(clouds())
    restored = pickle.loads(pickle.dumps(solution))
    assert check_kkt(restored).satisfied and repr(restored) == repr(solution)
    assert "3 classes" in repr(solution)
    assert not check_kkt(replace(solution, alpha=solution.alpha / 2, w=None)).satisfied


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda problem: solve(problem, record=True), "not MulticlassProblem"),
        (lambda problem: recover_alpha(problem, TRIANGLE_W), "not MulticlassProblem"),
        (subgradient_descent, "not MulticlassProblem"),
        (explain, "not for a MulticlassProblem"),
        (lambda problem: replace(problem, y=[1, 1, 1]), "only one class"),
        (lambda problem: check_kkt(problem, np.ones(3)), r"\(n, classes\)"),
        (lambda problem: check_kkt(problem, np.ones((3, 3))), "own class"),
        (lambda problem: Solution(problem, np.zeros((3, 3)), w=TRIANGLE_W.T), r"\(classes, d\)"),
        (lambda _: MulticlassProblem(np.ones((6000, 1)), range(6000)), "Use fewer"),
        (lambda _: solve(clouds(n=400, d=400, classes=4), "primal"), "too large for the primal"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(call, cause):
    with pytest.raises(InputError, match=cause):
        call(MulticlassProblem(TRIANGLE, range(3), 1))
