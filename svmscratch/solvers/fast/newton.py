"""A Newton step in the free variables, for when SMO's steps of two at a time have become tiny.

With their kernel matrix factored as L L', the step is L'^-1 z, where z = L^-1 slope. A constraint
a.step = 0 is imposed by removing from z its component along L^-1 a. That keeps each group's sum,
and then holds each variable that meets a bound on the way, all from one factorisation.
"""

import math

import numpy as np
from scipy.linalg import lapack

from svmscratch._utils.arrays import Array
from svmscratch._utils.compiled import inlined, jit
from svmscratch.solvers.fast.inner import Box

# This share of K's largest entry is added to its diagonal, since K is often singular.
RIDGE = 1e-12


def newton_step(K: Array, slope: Array, beta: Array, box: Box) -> Array:
    """A feasible beta at which the dual is higher, or else the same beta. K is overwritten."""
    K.flat[:: len(K) + 1] += RIDGE * np.abs(K.diagonal()).max()
    factor, indefinite = lapack.dpotrf(K.T, overwrite_a=True)
    beta = beta.copy()
    if not indefinite:
        _walk(factor.T, slope, beta, box)
    return beta


@inlined
def cholesky(K: Array) -> bool:
    """The same factor L for compiled callers, in K's lower triangle. False if there is none."""
    ridge = 0.0
    for j in range(len(K)):
        ridge = max(ridge, RIDGE * abs(K[j, j]))
    for j in range(len(K)):
        for i in range(j, len(K)):
            rest = K[i, j]
            for k in range(j):
                rest -= K[np.uint64(i), k] * K[j, k]
            K[i, j] = rest / K[j, j] if i > j else math.sqrt(rest + ridge)
        if not K[j, j] > 0:
            return False
    return True


@inlined
def walk(L: Array, slope: Array, beta: Array, box: Box) -> int:
    """Move beta in place, if that raises the dual. Return how many constraints were imposed."""
    (lower, upper, groups), m = box, len(beta)
    Q, step, new = np.empty((m + len(groups) + 1, m)), np.empty(m), np.empty(m)
    moving, first = np.empty(m, np.bool_), 0
    for i in range(m):
        new[i], moving[i] = beta[i], True

    # Row 0 of Q is z, and the others are the constraints' directions, made orthonormal.
    for k in range(len(Q)):
        for i in range(m):
            rest = slope[i] if k == 0 else groups[k - 1, i] if k <= len(groups) else i == first
            for j in range(i):
                rest -= L[i, j] * Q[k, j]
            Q[k, i] = rest / L[i, i]
        if k:
            for earlier in range(1, k):
                _remove(Q, earlier, k)
            _remove(Q, k, np.int64(0))
        if k < len(groups):
            continue

        for i in range(m):
            step[i] = Q[0, i]
        for i in range(m - 1, -1, -1):
            size = step[i] / L[i, i]
            step[i] = size * moving[i]  # Rounding must not break a constraint.
            for j in range(i):
                step[j] -= size * L[np.uint64(i), j]
        for g in range(len(groups)):
            excess, members = 0.0, 0
            for i in range(m):
                excess, members = (
                    excess + step[i] * groups[g, i],
                    members + (groups[g, i] & moving[i]),
                )
            for i in range(m):
                step[i] -= excess / members if groups[g, i] & moving[i] else 0.0

        reach, first = 1.0, -1
        for i in range(m):
            room = (upper[i] if step[i] > 0 else lower[i]) - new[i]
            if abs(room) < reach * abs(step[i]):
                reach, first = room / step[i], i
        for i in range(m):
            new[i] = min(max(new[i] + reach * step[i], lower[i]), upper[i])
            Q[0, i] *= 1 - reach
        if first < 0:
            break
        new[first], moving[first] = upper[first] if step[first] > 0 else lower[first], False

    gain = 0.0
    for j in range(m):
        curved = 0.0
        for i in range(j, m):
            curved += L[i, j] * (new[i] - beta[i])
        gain += slope[j] * (new[j] - beta[j]) - curved * curved / 2
    for i in range(m if gain > 0 else 0):
        beta[i] = new[i]
    return k


@inlined
def _remove(Q: Array, direction: int, row: int) -> None:
    """Take from that row of Q its component along another."""
    along, length = 0.0, 1e-300
    for i in range(Q.shape[1]):
        along, length = along + Q[row, i] * Q[direction, i], length + Q[direction, i] ** 2
    for i in range(Q.shape[1]):
        Q[row, i] -= along / length * Q[direction, i]


_walk = jit(walk.py_func)
