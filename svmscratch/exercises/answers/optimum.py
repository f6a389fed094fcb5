"""The optimum: checking it, finding its b, and reaching it."""

import math
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np

from svmscratch import Precomputed, Problem, check_kkt, solve
from svmscratch._utils.arrays import Array
from svmscratch.analysis.box import b_bounds, on_walls
from svmscratch.exercises.answers.inputs import BY_HAND, samples, values
from svmscratch.exercises.exercise import (
    SIGN_OF_B,
    Answers,
    Case,
    Exercise,
    Slip,
    always,
    like,
    numbers,
)

KKT_TOL = 1e-6  # what the templates tell the student to allow
JITTER = 1e-10  # stands for rounding: so far under KKT_TOL that any sensible tolerance forgives it
SMO_TOL = 1e-3  # where Platt's SMO and LIBSVM stop, and what `compare` asks of a user's solver
SMALLEST_F = 0.01  # In every case, the right answer's f varies by more than this.


def _hard_margins(seed: int) -> Iterator[tuple[Array, Array, Array, Array, float]]:
    """The X, y, alpha, w and b of some optima. The last is the seed's own."""
    for points, labels, multipliers, normal, b in (
        ([[2], [0]], [1, -1], [0.5, 0.5], [1], -1.0),
        ([[2], [0], [4]], [1, -1, 1], [0.5, 0.5, 0], [1], -1.0),
        ([[1, 0], [3, 0], [3, 1]], [1, -1, -1], [0.5, 0.5, 0], [-1, 0], 2.0),
        ([[0, 0], [2, 0], [0, 2], [3, 3]], [-1, 1, 1, 1], [1, 0.5, 0.5, 0], [1, 1], -1.0),
    ):
        X, y, alpha, w = (np.array(v, float) for v in (points, labels, multipliers, normal))
        yield X, y, alpha, w, b
    # Shuffle the last of those, and move all its points together, which changes only b.
    rng = np.random.default_rng(seed)
    order, shift = rng.permutation(4), values(rng, BY_HAND + 1, 2)  # not whole numbers
    yield X[order] + shift, y[order], alpha[order], w, b - w @ shift


def _kkt_cases(seed: int) -> Iterator[Case]:
    """Optima, and copies of them with one thing spoilt."""
    for X, y, alpha, w, b in _hard_margins(seed):
        changes: list[Case] = [{}, {"alpha": 2 * alpha}, {"alpha": 0 * alpha}]
        changes += [{"alpha": k * alpha, "w": k * w, "b": k * b} for k in (2, 0.5, -1)]
        for size in (0.5, -0.5, 1e-4, -1e-4, JITTER, -JITTER):
            changes += [{"b": b + size}, *({"w": w + size * e} for e in np.eye(len(w)))]
            for moved in alpha + size * np.eye(len(y)):
                changes += [{"alpha": moved}, {"alpha": moved, "w": (moved * y) @ X}]
        for change in changes:
            case: Case = {"X": X, "y": y, "alpha": alpha, "w": w, "b": b} | change
            if _kkt(**case, tol=KKT_TOL / 10) == _kkt(**case, tol=KKT_TOL * 10):  # no close calls
                yield case


def _kkt(
    X: Array, y: Array, alpha: Array, w: Array, b: float, *,
    tol: float = KKT_TOL, balance: bool = True, summed: bool = False,
) -> tuple[bool, ...]:  # fmt: skip
    """The right verdicts. Each option turns them into one of the slips."""
    excess = y * (X @ w + b) - 1
    violations = (
        max(np.abs(w - (alpha * y) @ X).max(), abs(alpha @ y) * balance),
        -excess.min(),
        -alpha.min(),
        abs(alpha @ excess) if summed else np.abs(alpha * excess).max(),
    )
    return tuple(bool(violation <= tol) for violation in violations)


KKT_HOLDS = Exercise(
    2, "kkt_holds", "02", _kkt_cases, _kkt,
    (
        Slip("no tolerance", "Floats are rounded. Let each condition be off by 1e-6.",
             like(partial(_kkt, tol=0.0))),
        Slip("sum(alpha y) forgotten", "Stationarity in b needs sum(alpha y) = 0 as well.",
             like(partial(_kkt, balance=False))),
        Slip("slackness summed", "Terms of opposite sign cancel in a sum. Test each point.",
             like(partial(_kkt, summed=True))),
        Slip(*SIGN_OF_B, like(lambda X, y, alpha, w, b: _kkt(X, y, alpha, w, -b))),
    ),
    pass_mark="all four verdicts are right",
)  # fmt: skip


def _problems(seed: int) -> Iterator[Case]:
    for X, y, _ in samples(2, seed):
        K = X @ X.T
        curved = np.exp(-((X[:, None] - X) ** 2).sum(axis=2))  # separates any distinct points
        hard = K if len(y) == 2 else curved + np.eye(len(y)) / 8
        for kernel, C in ((K, 1.0), (K, 1 / 64), (hard, math.inf), (curved, 2.0)):
            yield {"K": kernel, "y": y, "C": C}


def _smo(K: Array, y: Array, C: float) -> dict[str, Any]:
    return _solved(tuple(K.flat), tuple(y), C)


@cache  # two exercises, and several slips, ask for the same optimum
def _solved(K: tuple[float, ...], y: tuple[float, ...], C: float) -> dict[str, Any]:
    solution = solve(Problem(np.reshape(K, (len(y), -1)), np.array(y), C, Precomputed()))
    return {"alpha": solution.alpha, "b": solution.b}


def _optima(seed: int) -> Iterator[Case]:
    for case in _problems(seed):
        yield {"K": case["K"], "y": case["y"], "alpha": _smo(**case)["alpha"], "C": case["C"]}


def _b_range(K: Array, y: Array, alpha: Array, C: float) -> tuple[float, float]:
    return b_bounds(y - K @ (alpha * y), y, alpha, C)


def _intercept(K: Array, y: Array, alpha: Array, C: float) -> float:
    return sum(_b_range(K, y, alpha, C)) / 2


def _judge_b(case: Case, got: Any) -> str | None:
    (low, high), b = _b_range(**case), numbers(got)
    if b.ndim:
        return "The answer should be one number."
    if low - KKT_TOL <= b <= high + KKT_TOL:
        return None
    return f"b should be from {low:g} to {high:g}." if high - low > KKT_TOL else "b is wrong."


def _where_free(answers: Answers) -> Answers:
    return [(c, got) for c, got in answers if ((c["alpha"] > 0) & (c["alpha"] < c["C"])).any()]


def _from_any_support_vector(case: Case, got: Any) -> bool:
    y, alpha, b = case["y"], case["alpha"], numbers(got)
    residual = (y - case["K"] @ (alpha * y))[alpha > 0]
    return b.ndim == 0 and bool(np.isclose([*residual, residual.mean()], b).any())


INTERCEPT = Exercise(
    6, "intercept", "04", _optima, _intercept,
    (
        Slip(*SIGN_OF_B, lambda answers: like(lambda **c: -_intercept(**c))(_where_free(answers))),
        Slip("no free alpha", "When every alpha is 0 or C, take b from the inequalities.",
             lambda answers: like(_intercept)(_where_free(answers))),
        Slip("bound support vectors used", "A point with alpha = C need not be on the margin.",
             always(_from_any_support_vector)),
    ),
    _judge_b, "b is within 1e-6 of one that meets the KKT conditions",
)  # fmt: skip


def _pair(case: Case, got: Any) -> tuple[Array, float] | None:
    if isinstance(got, list) and len(got) == 2:
        alpha, b = numbers(got[0]), numbers(got[1])
        if alpha.shape == case["y"].shape and b.ndim == 0 and np.isfinite([*alpha, b]).all():
            return alpha, float(b)
    return None


def _no_b_will_do(case: Case, alpha: Array) -> bool:
    """Whether the fault is in alpha, since it fails even with the b that suits it best."""
    best_b = _intercept(**case, alpha=on_walls(alpha, case["C"], JITTER))
    return bool(_judge_smo(case, [alpha, best_b]))


def _judge_smo(case: Case, got: Any) -> str | None:
    if (pair := _pair(case, got)) is None:
        return f"The answer should be (alpha, b): {len(case['y'])} finite numbers, and one more."
    problem = Problem(case["K"], case["y"], case["C"], Precomputed())
    report = check_kkt(problem, *pair, tol=SMO_TOL)
    if report.stationarity.holds and report.dual_feasibility.holds and report.size < 1:
        # The pass mark is in margins, as LIBSVM's stopping rule is, even where a small C makes f
        # small. The check's own tolerance is a share of the size of f.
        in_margins = SMO_TOL / max(report.size, SMALLEST_F)
        if check_kkt(problem, *pair, tol=in_margins).satisfied:
            return None
    return None if report.satisfied else report.summary


def _smo_slip(name: str, hint: str, test: Any) -> Slip:
    """Recognised on the smallest failing input, since no two SMOs take the same path."""

    def fits(answers: Answers) -> bool:
        case, got = next((case, got) for case, got in answers if _judge_smo(case, got))
        return (pair := _pair(case, got)) is not None and bool(test(case, *pair))

    return Slip(name, hint, fits)


SMO = Exercise(
    9, "smo", "05", _problems, _smo,
    (
        _smo_slip(*SIGN_OF_B, lambda c, alpha, b: not _judge_smo(c, [alpha, -b])),
        _smo_slip("y alpha for alpha", "Alpha is never negative. Return it without the labels.",
                  lambda c, alpha, b: not _judge_smo(c, [alpha * c["y"], b])),
        _smo_slip("outside the box", "Clip every step, so that 0 <= alpha <= C.",
                  lambda c, alpha, b: alpha.min() < -KKT_TOL or alpha.max() > c["C"] + KKT_TOL),
        _smo_slip("sum(alpha y) drifts", "Move both alphas together, and clip before, not after.",
                  lambda c, alpha, b: abs(alpha @ c["y"]) > KKT_TOL),
        _smo_slip("stopped early", "A pair can still gain. Go on until r_i - r_j <= 1e-3.",
                  lambda c, alpha, b: _no_b_will_do(c, alpha)),
    ),
    _judge_smo, "the KKT conditions hold to 1e-3",
)  # fmt: skip
