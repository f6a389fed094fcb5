"""A Newton step in the free variables, for when SMO's steps of two at a time have become tiny.

With H the inverse of their kernel matrix, the step is H times their slopes. A constraint
a.step = 0 is imposed by taking (H a)(H a)' / (a.H a) from H. That keeps each group's sum, and then
holds each variable that meets a bound on the way, all from one factorisation.
"""

import numpy as np
from scipy.linalg import lapack

from svmscratch._utils.arrays import Array
from svmscratch.solvers.fast.inner import Box

# This share of K's largest entry is added to its diagonal, since K is often singular.
RIDGE = 1e-12


def newton_step(K: Array, slope: Array, beta: Array, box: Box) -> Array:
    """A feasible beta at which the dual is higher, or else the same beta."""
    (lower, upper, groups), m = box, len(beta)
    H = K.copy()
    H.flat[:: m + 1] += RIDGE * np.abs(K.diagonal()).max()
    factor, indefinite = lapack.dpotrf(H.T, overwrite_a=True)
    if indefinite:
        return beta
    H = lapack.dpotri(factor, overwrite_c=True)[0].T
    H += np.tril(H, -1).T  # LAPACK fills in one triangle.
    step, new, moving = H @ slope, beta, np.ones(m, dtype=bool)
    constraints = [np.flatnonzero(group) for group in groups if group.any()]
    taken = np.empty((m, m))  # After k constraints, H is less by taken[:k].T @ taken[:k].
    for k in range(m):
        if k < len(constraints):
            chosen = constraints[k]
        else:
            step *= moving  # Rounding in H must not break a constraint.
            for members in groups & moving:
                step -= members * (step @ members / max(1, np.count_nonzero(members)))
            bound = np.where(step > 0, upper, lower)
            reach = np.where(step != 0, (bound - new) / step, np.inf)
            first = int(reach.argmin())
            new = np.clip(new + min(reach[first], 1.0) * step, lower, upper)
            if not reach[first] < 1:
                break
            new[first], moving[first], chosen = bound[first], False, np.array([first])
            step *= 1 - reach[first]

        # Require that the chosen variables' steps add up to 0.
        Ha = H[chosen].sum(axis=0) - taken[:k, chosen].sum(axis=1) @ taken[:k]
        if not (aHa := Ha[chosen].sum()) > 0:
            break
        step -= Ha * (step[chosen].sum() / aHa)
        taken[k] = Ha / np.sqrt(aHa)
    change = new - beta
    return new if change @ (slope - K @ change / 2) > 0 else beta
