import ast
import copy
import json
import shutil
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from svmscratch import RBF, NuProblem, NuRegressionProblem, Problem, prove, solve
from svmscratch.proof import checker
from svmscratch.proof.arithmetic import FlintKernel
from svmscratch.proof.certificate import written
from tests.proof.problems import DEGENERATE, HALVES, KERNELS, MODELS, XOR, ordinary

SAMPLES = sorted(Path(__file__).parent.glob("format-*.json"))


def certificate_of(problem):
    return prove(solve(problem)).certificate


def places(part, path=()):
    """The path to every value in a certificate, and to every list and object too."""
    yield path
    if isinstance(part, dict | list):
        for key in part if isinstance(part, dict) else range(len(part)):
            yield from places(part[key], (*path, key))


def at(certificate, path):
    for key in path:
        certificate = certificate[key]
    return certificate


def with_value(certificate, path, value):
    changed = copy.deepcopy(certificate)
    at(changed, path[:-1])[path[-1]] = value
    return changed


def altered(value, path):
    if isinstance(value, bool):
        return not value
    if path[0] == "y" and isinstance(value, int):
        return -value
    if isinstance(value, int | float):
        return value + 1 if isinstance(value, int) else value + 0.01 * (abs(value) + 1)
    if isinstance(value, str) and "/" in value:
        return written(Fraction(value) + Fraction(1, 1000))
    return {"inf": 1e-3, None: [1.0]}.get(value, "another")


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("model", MODELS)
def test_altering_any_field_that_matters_is_caught(model, kernel, verify):
    """A row's data matters if it is a free support vector, and its weight if it is a bound one."""
    solution = solve(problem := ordinary(model, kernel))
    certificate, size = prove(solution).certificate, abs(solution.alpha)
    free = (size > 0) & (size < solution.C * np.maximum(problem.weights, 0.1) * 0.999)
    bound = (size > 0) & ~free
    tried = set()
    for path in places(certificate):
        value = at(certificate, path)
        if isinstance(value, dict | list):
            continue
        if path[0] in ("X", "y") and value is not None and not free[path[1]]:
            continue
        if path in (("model", "C"), ("weights", *path[1:])) and not bound.any():
            continue
        if path[0] == "weights" and not bound[path[1]]:
            continue
        status, words = verify(with_value(certificate, path, altered(value, path)))
        assert status in (1, 2) and "certificate holds" not in words, path
        numeric = isinstance(value, float) or path[0] == "optimum"
        assert status == 1 or not numeric, (path, words)
        tried.add(path[0])
    assert tried | {"weights"} == set(certificate)


def test_a_row_that_is_no_support_vector_matters_once_it_crosses_the_margin(verify):
    certificate = certificate_of(Problem([[0], [2], [5]], [-1, 1, 1]))
    statuses = [verify(with_value(certificate, ("X", 2, 0), x))[0] for x in (2, 1.9999999999999)]
    assert statuses == [0, 1]
    assert verify(json.dumps(certificate).replace("5.0", "1.99999999999999999999999"))[0] == 1
    assert verify(with_value(certificate, ("y", 2), -1))[0] == 1
    assert verify(with_value(certificate, ("model", "C"), 0.499))[0] == 1


@pytest.mark.parametrize("name", DEGENERATE)
def test_an_optimum_forged_to_match_a_wrong_answer_is_caught(name, verify):
    certificate = certificate_of(DEGENERATE[name])
    assert verify(certificate)[0] == 0
    for factor in 0, Fraction(999, 1000), 2:
        forged = copy.deepcopy(certificate)
        optimum, answer = forged["optimum"], forged["answer"]
        optimum["alpha"] = [written(Fraction(a) * factor) for a in optimum["alpha"]]
        answer["alpha"] = [float(a * factor) for a in answer["alpha"]]
        answer["w"] = answer["w"] and [float(entry * factor) for entry in answer["w"]]
        assert verify(forged)[0] == 1, factor


def test_the_gap_of_an_rbf_optimum_counts_against_the_answer(verify):
    certificate = certificate_of(Problem(XOR, HALVES, 10, RBF(0.25)))
    statuses = []
    for change in Fraction(1, 10**30), Fraction(1, 10**8):
        alpha = [written(Fraction(a) + change) for a in certificate["optimum"]["alpha"]]
        statuses.append(verify(with_value(certificate, ("optimum", "alpha"), alpha))[0])
    assert statuses == [0, 1]


@pytest.mark.parametrize("model", ["C-SVC", "nu-SVR"])
def test_a_missing_or_mistyped_field_is_no_certificate(model, verify):
    certificate = certificate_of(ordinary(model, "poly" if model == "C-SVC" else "linear"))
    for path in list(places(certificate))[1:]:
        if any(isinstance(key, int) and key > 0 for key in path):
            continue
        for junk in None, "x", [], {}, [[]], float("nan"), float("inf"), "1/0":
            if junk != at(certificate, path):
                assert verify(with_value(certificate, path, junk))[0] == 2, (path, junk)
        shorter = copy.deepcopy(certificate)
        del at(shorter, path[:-1])[path[-1]]
        assert verify(shorter)[0] == 2, path
    for part in (), ("model",), ("kernel",), ("answer",), ("optimum",):
        assert verify(with_value(certificate, (*part, "proved"), True))[0] == 2


@pytest.mark.parametrize("text", ["", "a,b\n1,2", "[]", "{}", "7", "[" * 100_000, '{"format": 1}'])
def test_another_file_is_no_certificate(text, verify):
    assert verify(text)[0] == 2


def test_a_hard_rbf_margin_may_not_fall_short_at_all(verify):
    certificate = certificate_of(Problem(XOR, HALVES, kernel=RBF(0.25)))
    alpha = [written(Fraction(a) - Fraction(1, 10**30)) for a in certificate["optimum"]["alpha"]]
    status, words = verify(with_value(certificate, ("optimum", "alpha"), alpha))
    assert status == 1 and "breaks the KKT conditions" in words


def test_a_nu_svc_with_no_margin_has_no_answer(verify):
    certificate = certificate_of(NuProblem([[0], [2]], [-1, 1], nu=1))
    certificate["X"] = [[0], [0]]
    certificate["optimum"]["multipliers"] = ["0/1", "0/1"]
    status, words = verify(certificate)
    assert status == 1 and "not shown to have a margin" in words


def test_the_right_f_from_alphas_that_use_more_than_nu(verify):
    certificate = certificate_of(NuRegressionProblem([[0], [1], [2]], [0, 1, 2], C=10, nu=0.1))
    assert verify(with_value(certificate, ("answer", "alpha"), [0, -1, 1]))[0] == 0
    status, words = verify(with_value(certificate, ("answer", "alpha"), [1.5, -4, 2.5]))
    assert status == 1 and "sum of alphas" in words


def test_a_second_x_cannot_hide_behind_the_first(verify):
    text = json.dumps(certificate_of(Problem([[0], [2]], [-1, 1])))
    status, words = verify('{"X": [[7], [99]], ' + text[1:].replace('"X"', r'"\u0058"'))
    assert status == 2 and "twice" in words


def test_a_file_that_cannot_be_read(tmp_path):
    (tmp_path / "bytes").write_bytes(bytes(range(256)))
    assert [checker.verify(tmp_path / name)[0] for name in ("absent", ".", "bytes")] == [2, 2, 2]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_certificate_as_windows_saves_it(encoding, tmp_path):
    text = SAMPLES[0].read_text().replace("\n", "\r\n")
    (tmp_path / "c.json").write_bytes(text.encode(encoding))
    assert checker.verify(tmp_path / "c.json")[0] == 0


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        (("X", 0, 0), "1e999999999", "range"),
        (("X", 0, 0), "1e-999999999", "range"),
        (("y", 0), "0." + "1" * 10**6, "40 characters"),
        (("answer", "b"), "1" * 4000, "40 characters"),
        (("optimum", "alpha", 0), '"1/' + "7" * 10**6 + '"', "20,000 digits"),
        (("kernel", "degree"), "1000000000000", "2,000 digits"),
        (("kernel", "coef0"), "-1", "indefinite"),
        (("X",), str([[1]] * 10_001), "10,000 rows"),
        (("X",), str([[1] * 1_000_001] * 2), "2,000,000 values"),
        (("X",), str([1] * 6_000_001), "too many numbers"),
        (("version",), "3", "newer checker"),
        (("version",), "2", "another version"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_is_past_a_limit_is_refused_by_name(path, text, cause, verify):
    certificate = with_value(certificate_of(ordinary("C-SVC", "poly")), path, "HERE")
    status, words = verify(json.dumps(certificate).replace('"HERE"', text))
    assert status == 2 and cause in words


def test_many_long_denominators_and_a_large_file_are_refused(verify, monkeypatch):
    certificate = certificate_of(ordinary("C-SVC", "linear"))
    alpha = [written(Fraction(1, 10**9000 + k)) for k in range(12)]
    assert "digits" in verify(with_value(certificate, ("optimum", "alpha"), alpha))[1]
    monkeypatch.setattr(checker, "MOST_BYTES", 100)
    assert "more than 100 bytes" in verify(certificate)[1]


@pytest.mark.parametrize("kernel", KERNELS)
def test_flint_and_the_standard_library_give_the_same_sums(kernel):
    certificate = certificate_of(ordinary("C-SVC", kernel))
    certificate["X"][0] = [1e300, -1e-9]
    kernels = [
        kind(certificate["kernel"], certificate["X"]) for kind in (checker.Kernel, FlintKernel)
    ]
    beta = [Fraction(k - 5, 7) for k in range(12)]
    assert kernels[0].sums(beta) == kernels[1].sums(beta)


def test_it_says_what_problem_it_checked(verify):
    words = verify(certificate_of(ordinary("nu-SVR", "rbf")))[1]
    for fact in "nu-SVR", "rbf", "C = 0.3", "nu = 2/5", "gamma = 0.7", "12 x 2 weighted":
        assert fact in words


def test_it_imports_the_standard_library_alone():
    nodes = list(ast.walk(ast.parse(Path(checker.__file__).read_text())))
    names = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    names |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    assert {name.split(".")[0] for name in names} <= sys.stdlib_module_names


def test_a_copy_runs_alone_on_the_stored_samples(tmp_path):
    copied = shutil.copy(checker.__file__, tmp_path / "check.py")
    wrong = with_value(json.loads(SAMPLES[0].read_text()), ("answer", "b"), 9)
    (tmp_path / "wrong.json").write_text(json.dumps(wrong))
    runs = [[sample] for sample in SAMPLES] + [["wrong.json"], [copied], []]
    command = [sys.executable, "-I", "-S", copied]
    results = [subprocess.run(command + run, cwd=tmp_path, capture_output=True) for run in runs]
    assert [result.returncode for result in results] == [0, 0, 0, 0, 0, 0, 1, 2, 2]
    assert not any(result.stderr for result in results)
