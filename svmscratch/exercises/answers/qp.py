"""The QP matrices. Constraints are judged by what they allow, not by how they are written."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch.exercises.answers.inputs import samples
from svmscratch.exercises.exercise import Answers, Case, Exercise, Slip, always, numbers, same

LETTERS = "PqGhAb"


def _cases() -> Iterator[Case]:
    for X, y, rng in samples(2):
        for C in (float(rng.choice([0.5, 2.0, 10.0])), math.inf):
            yield {"K": X @ X.T, "y": y, "C": C}


def _matrices(K: Array, y: Array, C: float) -> dict[str, Array]:
    n = len(y)
    G, h = np.vstack([-np.eye(n), np.eye(n)]), np.repeat([0.0, C], n)
    parts = (np.outer(y, y) * K, -np.ones(n), G[h < math.inf], h[h < math.inf], y[None], [0.0])
    return {letter: np.asarray(part) for letter, part in zip(LETTERS, parts, strict=True)}


def _named(got: Any) -> dict[str, Any] | None:
    if isinstance(got, list) and len(got) == len(LETTERS):
        return dict(zip(LETTERS, got, strict=True))
    return got if isinstance(got, dict) and set(LETTERS) <= set(got) else None


def _allows(given: dict[str, Any], G: Array, h: Array) -> bool:
    """Whether the inequalities are these, in any order and each at any positive scale."""
    theirs, limits = numbers(given["G"]), numbers(given["h"])
    if theirs.ndim != 2 or theirs.shape[1] != G.shape[1] or limits.shape != theirs.shape[:1]:
        return False
    rows = np.column_stack([theirs, limits]) / np.abs(theirs).max(axis=1, keepdims=True)
    matches = np.isclose(rows[:, None], np.column_stack([G, h]), rtol=1e-9, atol=1e-12).all(axis=2)
    return bool(matches.any(axis=0).all() and matches.any(axis=1).all())


def _is_column(given: dict[str, Any], y: Array) -> bool:
    return (
        numbers(given["A"]).shape == y.shape
        and isinstance(given["A"][-1], list)
        and (len(given["A"]) > 1)
    )


def _judge(case: Case, got: Any) -> str | None:
    given, right, y = _named(got), _matrices(**case), case["y"]
    if given is None:
        return "The answer should be six matrices: (P, q, G, h, A, b)."
    for letter in "Pq":
        if not same(given[letter], right[letter]):
            return f"{letter} is wrong."
    if not _allows(given, right["G"], right["h"]):
        return "G alpha <= h should say 0 <= alpha <= C, in finite numbers."
    A = numbers(given["A"])
    if A.shape != y.shape or _is_column(given, y):
        return f"A should be one row of {len(y)} numbers."
    if not (same(A / (A[0] * y[0]), y) and same(given["b"], 0)):
        return "A alpha = b should say y.alpha = 0."
    return None


def _fits(test: Callable[..., bool]) -> Callable[[Answers], bool]:
    return always(lambda case, got: _named(got) is not None and test(_named(got), **case))


def _box(given: dict[str, Any], K: Array, y: Array, C: float, sign: int = 1) -> bool:
    right = _matrices(K, y, C)
    return _allows(given, sign * right["G"], right["h"])


QP_MATRICES = Exercise(
    4, "qp_matrices", 3, _cases, _matrices,
    (
        Slip("missing y in Q", "The quadratic term, P (often called Q), is y_i y_j K_ij.",
             _fits(lambda given, K, y, C: same(given["P"], K))),
        Slip("half counted twice", "cvxopt halves alpha.P.alpha itself.",
             _fits(lambda given, K, y, C: same(given["P"], np.outer(y, y) * K / 2))),
        Slip("sign of q", "cvxopt minimises, so sum(alpha) enters with a minus.",
             _fits(lambda given, K, y, C: same(given["q"], np.ones(len(y))))),
        Slip("sign of G", "cvxopt takes only <=, so write alpha >= 0 as -alpha <= 0.",
             _fits(lambda given, K, y, C: _box(given, K, y, C, sign=-1))),
        Slip("no upper bound", "A finite C needs n more rows, for alpha <= C.",
             _fits(lambda given, K, y, C: _box(given, K, y, math.inf))),
        Slip("infinite C in h", "For a hard margin, leave out the rows for alpha <= C.",
             _fits(lambda given, K, y, C: C in numbers(given["h"]))),
        Slip("A is a column", "There is one equality, so A has one row: reshape y to (1, n).",
             _fits(lambda given, K, y, C: _is_column(given, y))),
    ),
    _judge,
)  # fmt: skip
