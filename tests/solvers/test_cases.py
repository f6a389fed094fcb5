"""Small inputs whose answers were found by enumerating active sets in rational arithmetic.

In cases.json `objective` is the dual's maximum, `alpha` and `support` are given where unique, `b`
is the middle of `b_interval`, `kkt_objectives` lists the KKT points of an indefinite kernel, and
`error` is what the message must be about.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from svmscratch import RBF, InputError, Linear, Polynomial, Problem, check_kkt, compare, solve
from svmscratch.solvers.methods import METHODS

CASES = json.loads(Path(__file__).with_name("cases.json").read_text())
RUNS = [
    pytest.param(case, method, id=f"{case['name']}-{method}")
    for case in CASES
    for method in (*METHODS, "auto")
    if method != "primal" or case["params"]["kernel"] == "linear"
]
# Too badly scaled for these solvers alone. Everywhere else, polishing may not do a solver's work.
MAY_NEED_RESCUE = {
    "huge_C_overlap": set(METHODS),
    "mixed_column_scales": set(METHODS),
    "scale_huge": {"primal"},
    "hard_thin_margin": {"qp", "fast-smo"},
}
SOLVABLE = [c for c in CASES if "alpha_unique" in c["expect"]]


def problem_of(case):
    params = dict(case["params"])
    shape = {key: params.pop(key) for key in ("degree", "gamma", "coef0") if key in params}
    kernel = {"linear": Linear, "rbf": RBF, "poly": Polynomial}[params.pop("kernel")](**shape)
    X = [[float(v) if isinstance(v, str) else v for v in row] for row in case["X"]]
    return Problem(X, case["y"], C=float(params.pop("C")), kernel=kernel, **params)


@pytest.mark.parametrize(("case", "method"), RUNS)
def test_known_answer(case, method):
    expect = case["expect"]
    if "error" in expect or ("kkt_objectives" in expect and method == "qp"):
        with pytest.raises(InputError, match=expect.get("error", "positive semidefinite")):
            solve(problem_of(case), method)
        return
    solution = solve(problem_of(case), method)
    assert check_kkt(solution).satisfied
    assert solution.exact
    if solution.method not in MAY_NEED_RESCUE.get(case["name"], ()):
        alone = solve(problem_of(case), method, polish=False)
        assert (alone.status, solution.raw.status) == ("tolerance", "tolerance")
        assert not alone.exact and alone.raw is alone and not solution.rescued_by
        assert alone.dual_objective == pytest.approx(solution.dual_objective, rel=1e-6, abs=0)
    if "kkt_objectives" in expect:
        assert np.isclose(solution.dual_objective, expect["kkt_objectives"], rtol=1e-9).any()
        assert solution.status == "kkt-point"
        assert "may not be the optimum" in " ".join(solution.notes)
        return
    assert solution.status == "optimal"
    assert solution.dual_objective == pytest.approx(expect["objective"], rel=1e-6, abs=0)
    decision = solution.decision_function(solution.problem.X)
    assert decision == pytest.approx(expect["decision"], abs=1e-6)
    assert solution.b == pytest.approx(expect["b"], rel=1e-6, abs=1e-9)
    if "w" in expect:
        size = np.abs(expect["w"]).max()
        assert solution.w == pytest.approx(expect["w"], rel=1e-9, abs=1e-12 * size)
    if "alpha" in expect:
        assert solution.alpha == pytest.approx(expect["alpha"], rel=1e-6, abs=0)
        assert solution.support.tolist() == expect["support"]


@pytest.mark.parametrize("case", SOLVABLE, ids=lambda case: case["name"])
def test_compare_knows_what_is_unique(case):
    comparison, expect = compare(problem_of(case)), case["expect"]
    assert comparison.agree
    assert set(comparison.rescued) <= MAY_NEED_RESCUE.get(case["name"], set())
    assert comparison.alpha_unique == expect["alpha_unique"]
    assert comparison.b_unique == ("b_interval" not in expect)
    if "b_interval" in expect:
        assert comparison.b_interval == pytest.approx(expect["b_interval"], abs=1e-12)
