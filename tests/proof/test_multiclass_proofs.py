"""Proofs and certificates of Crammer and Singer's SVM."""

import copy
import json
import math
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from svmscratch import InputError, MulticlassProblem, Problem, Solution, load_dataset, prove, solve
from svmscratch.cli import main
from svmscratch.proof.certificate import written
from tests.proof.test_checker import altered, at, certificate_of, places, with_value

SAMPLE = Path(__file__).parent / "format-2-crammer-singer.json"
TRIANGLE = [[1, 0], [0, 1], [-1, -1]]
COMPASS = [[1, 0], [0, 1], [-1, 0], [0, -1]]


def clouds(C, spread=1.0, weighted=True):
    y = np.arange(12) % 3
    X = 2 * np.array(TRIANGLE)[y] + spread * np.random.default_rng(1).normal(size=(12, 2))
    weights = [1, 0.5, 2, 0, 1.3, 1] * 2 if weighted else None
    return MulticlassProblem(X.round(2), y, C, sample_weight=weights)


PROBLEMS = {
    "hard": clouds(math.inf, 0.4, weighted=False),
    "hard, weighted": clouds(math.inf, 0.4),
    "soft, weighted": clouds(0.3, 1.5),
    "sparse": replace(clouds(1), X=sparse.csr_array(clouds(1).X)),
    "tiny C": clouds(1e-9),
    "huge C": clouds(1e6, 2),
    "one row per class": MulticlassProblem(TRIANGLE, ["a", "b", "c"]),
    "two rows": MulticlassProblem([[1], [-2]], [0, 1]),
    "symmetric ties": MulticlassProblem(COMPASS, range(4)),
    "equal rows": MulticlassProblem(COMPASS * 2, [0, 1, 2, 3] * 2, 0.7),
    "W = 0": MulticlassProblem([[1, 2]] * 3, range(3), 1),
    "a row at the origin": MulticlassProblem([*TRIANGLE, [0, 0]], [0, 1, 2, 1], 2),
    "a class of weight 0": MulticlassProblem(TRIANGLE, range(3), sample_weight=[1, 1, 0]),
}


def test_the_optimum_by_hand():
    proof = prove(solve(PROBLEMS["one row per class"]))
    third = Fraction(1, 3)
    assert proof.proved and proof.method == "fractions" and proof.b == 0
    assert proof.w == [[2 * third, -third], [-third, 2 * third], [-third, -third]]
    assert sum(map(sum, proof.alpha)) == 4 * third  # It is |W|^2, though alpha is not unique.


@pytest.mark.parametrize("name", PROBLEMS)
def test_the_proved_optimum_has_no_duality_gap_by_the_definition(name, verify):
    problem = PROBLEMS[name]
    solution = solve(problem)
    proof = prove(solution)
    assert proof.proved and verify(proof.certificate)[0] == 0
    alpha = np.array(proof.alpha)
    W = np.array(proof.w)
    assert alpha.shape == solution.alpha.shape and W.shape == solution.w.shape
    assert {type(entry) for entry in [*alpha.flat, *W.flat]} == {Fraction}

    X = np.array([[Fraction(str(x)) for x in row] for row in proof.certificate["X"]])
    is_own = problem.is_own
    assert alpha.min() == 0 and not alpha[is_own].any()
    assert (np.where(is_own, alpha.sum(axis=1)[:, None], -alpha).T @ X == W).all()
    scores = X @ W.T
    slacks = (scores + ~is_own).max(axis=1) - scores[is_own]
    penalty = 0
    for row in problem.rows:
        if problem.hard_margin:
            assert slacks[row] == 0
        else:
            bound = Fraction(str(problem.C)) * Fraction(str(problem.weights[row]))
            assert alpha[row].sum() <= bound
            penalty += bound * slacks[row]
    assert (W * W).sum() + penalty == alpha.sum()


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_wrong_answer_is_not_proved_and_the_optimum_is_still_found(name):
    right = solve(PROBLEMS[name])
    shift = 1e-4 * (np.abs(right.w).max() or 1)
    wrong_answers = [
        Solution(right.problem, 0 * right.alpha),
        Solution(right.problem, 1.0001 * right.alpha),
        Solution(right.problem, right.alpha, w=right.w + shift),  # It has the same margins.
        Solution(right.problem, right.alpha, b=0.01),
    ]
    best = prove(right).w
    for wrong in wrong_answers:
        proof = prove(wrong)
        assert not proof.proved and proof.certificate is None and proof.w == best


def test_any_optimal_alpha_is_proved_and_no_other_with_the_same_w():
    problem = MulticlassProblem([*TRIANGLE, [1, 0], [2, 0]], [0, 1, 2, 0, 0])
    others = [[1, 0, 1], [0, 0, 0]]
    claims = {
        "all on one copy": [[0, 1, 1], *others, [0, 0, 0], [0, 0, 0]],
        "shared": [[0, 1, 0.25], *others, [0, 0, 0.75], [0, 0, 0]],
        "negative": [[0, 2, 1], *others, [0, -1, 0], [0, 0, 0]],
        "beyond the margin": [[0, 0, 1], *others, [0, 0, 0], [0, 0.5, 0]],
    }
    solutions = [Solution(problem, np.array(alpha) / 3) for alpha in claims.values()]
    assert all(np.allclose(solution.w, solutions[0].w) for solution in solutions)
    assert [prove(solution).proved for solution in solutions] == [True, True, False, False]


@pytest.mark.parametrize("name", PROBLEMS)
def test_an_optimum_forged_to_match_a_wrong_answer_is_caught(name, verify):
    certificate = certificate_of(PROBLEMS[name])
    for factor in 0, Fraction(999, 1000), 2:
        forged = copy.deepcopy(certificate)
        optimum = forged["optimum"]
        optimum["alpha"] = [written(Fraction(a) * factor) for a in optimum["alpha"]]
        for key in "alpha", "w":
            forged["answer"][key] = (float(factor) * np.array(forged["answer"][key])).tolist()
        assert verify(forged)[0] == 1, factor


def test_one_against_the_rest_cannot_pass_for_the_optimum(verify):
    """With multipliers of 0 these alphas meet every condition but the sum in each row."""
    certificate = certificate_of(MulticlassProblem([[1, 0], [0, 1]], [0, 1]))
    certificate["optimum"] = {"alpha": ["1/1", "0/1", "0/1", "1/1"], "multipliers": ["0/1"] * 2}
    status, words = verify(certificate)
    assert status == 1 and "do not have the sum" in words


def test_altering_any_field_that_matters_is_caught(verify):
    """A row's data matters if it is a support vector, and its weight if that is a bound one."""
    problem = PROBLEMS["soft, weighted"]
    solution = solve(problem)
    certificate = prove(solution).certificate
    totals = problem.split(solution.alpha)[0]
    is_free = (totals > 0) & (totals < problem.bounds)
    matters = {"X": totals > 0, "y": totals > 0, "weights": (totals > 0) & ~is_free}
    tried = set()
    for path in places(certificate):
        value = at(certificate, path)
        if isinstance(value, dict | list):
            continue
        if path[0] in matters and not matters[path[0]][path[1]]:
            continue
        if path[:2] == ("optimum", "multipliers") and not is_free[path[2]]:
            continue
        new = (value + 1) % 3 if path[0] == "y" else altered(value, path)
        expected = 2 if path[0] in ("format", "version") or path[-1] == "name" else 1
        assert verify(with_value(certificate, path, new))[0] == expected, path
        tried.add(path[0])
    assert tried == set(certificate) and is_free.any()


@pytest.mark.slow
def test_a_missing_or_mistyped_field_is_no_certificate(verify):
    certificate = json.loads(SAMPLE.read_text())
    for path in list(places(certificate))[1:]:
        if any(isinstance(key, int) and key > 0 for key in path):
            continue
        for junk in None, "x", [], {}, [[]], float("nan"), "1/0":
            assert verify(with_value(certificate, path, junk))[0] == 2, (path, junk)
        shorter = copy.deepcopy(certificate)
        del at(shorter, path[:-1])[path[-1]]
        assert verify(shorter)[0] == 2, path


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"version": 1}, "another version"),
        ({"kernel": {"name": "rbf", "gamma": 1}}, "must be linear"),
        ({"y": [0, 1, 3]}, "numbered"),
        ({"y": [0, 0, 0]}, "one class"),
        ({"X": [[1]] * 101, "y": list(range(101))}, "10,000 rows, counted once for each class"),
        ({"X": [[1] * 201] * 100, "y": list(range(100))}, "values, counted once for each class"),
    ],
)
def test_what_the_format_does_not_allow_is_refused_by_name(changes, cause, verify):
    status, words = verify(certificate_of(PROBLEMS["one row per class"]) | changes)
    assert status == 2 and cause in words


@pytest.mark.parametrize(("n", "d"), [(1001, 1), (500, 401)])
def test_a_problem_past_a_limit_is_refused_before_any_work(n, d):
    problem = MulticlassProblem(np.ones((n, d)), np.arange(n) % 10, 1)
    tasks = []
    with pytest.raises(InputError, match="once for each of the 10 classes"):
        prove(Solution(problem, np.zeros((n, 10))), progress=lambda *task: tasks.append(task))
    assert not tasks


def test_only_a_multiclass_certificate_needs_version_2(tmp_path, capsys):
    assert certificate_of(Problem([[0], [2]], [-1, 1]))["version"] == 1
    prove(solve(PROBLEMS["soft, weighted"])).save(tmp_path / "new.json")
    for path in tmp_path / "new.json", SAMPLE:
        assert json.loads(path.read_text())["version"] == 2
        assert main(["verify", str(path)]) == 0
        assert "Crammer-Singer" in capsys.readouterr().out


@pytest.mark.slow
@pytest.mark.parametrize(("name", "C"), [("wine", math.inf), ("digits", 1)])
def test_real_data_is_proved(name, C, verify):
    data = load_dataset(name)
    proof = prove(solve(MulticlassProblem(data.X[:150], data.y[:150], C)))
    assert proof.proved and verify(proof.certificate)[0] == 0
