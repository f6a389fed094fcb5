"""The exact finish: from a solver's estimate to the optimum, with true zeros in alpha.

No cut on alpha can find the support set, since alpha scales as 1 / scale^2. So guess which alphas
are free, solve the KKT equations for them, and correct the guess until every condition holds to
rounding. This is an active-set method: each round raises the dual, so a poor guess costs time and
not accuracy.
"""

import numpy as np

from svmscratch.arrays import EPS, Array
from svmscratch.progress import Progress, silent
from svmscratch.solvers.dual import Dual, Estimate
from svmscratch.solvers.faces import NOISE, Face, face_of
from svmscratch.solvers.separability import unbounded_error

# A free alpha this near a bound, relative to the largest, may owe the distance to rounding. It is
# put on the bound, and comes back only if the KKT conditions need it.
SUSPECT = 1e-7
# A coefficient this small beside the others in a linear dependence is taken to be zero.
NEGLIGIBLE = 1e-13


def round_cost(dual: Dual, beta: Array) -> float:
    """Roughly the multiply-adds in one round near this beta."""
    free = np.flatnonzero((beta > dual.lower) & (beta < dual.upper))
    m, d = len(free), dual.problem.d
    if not dual.problem.linear:
        return m**3 / 3 + dual.n * np.count_nonzero(beta) * (30 if dual.has_gram else d + 100)
    columns = min(d, dual.X[free].size)  # the size of a sparse array counts its stored entries
    return (16 * min(m, columns) + 1000) * m * columns + 100 * dual.X.size + 1


def finish(dual: Dual, start: Array, rounds: int, progress: Progress = silent) -> Estimate:
    """The optimum, from any beta in the box. Not `converged` if the rounds ran out."""
    best = _climb(dual, start, rounds, progress)
    beta = best.beta
    room = np.minimum(beta - dual.lower, dual.upper - beta)
    suspect = (room > 0) & (room <= SUSPECT * np.abs(beta).max())
    if best.converged and suspect.any():
        nearest = np.where(beta - dual.lower < dual.upper - beta, dual.lower, dual.upper)
        again = _climb(dual, np.where(suspect, nearest, beta), rounds, progress)
        best = again if again.converged else best
    return best


def _climb(dual: Dual, start: Array, rounds: int, progress: Progress) -> Estimate:
    beta = dual.balanced(start)
    free = (beta > dual.lower) & (beta < dual.upper)
    visited: set[int] = set()
    leeway = 1.0

    for done in range(rounds):
        progress("Exact finish", done, None)
        face = face_of(dual, np.flatnonzero(free))
        if len(face.dependent):
            _shed_dependent(face, beta, free)
            continue

        # Head for the best point of this face. A bound in the way takes its alpha off the face.
        target, w = face.optimum(beta)
        if not np.isfinite(target).all():
            break
        inside = np.clip(target, dual.lower, dual.upper)
        if (np.abs(target - inside) > NOISE * np.abs(inside)).any():
            _move(dual, beta, free, face.free, (target - beta)[face.free], furthest=1.0)
            continue
        beta = inside

        # The free points are now on the margin. Release those held on the wrong side of it.
        b, violation, rounding = _violations(dual, beta, free, w)
        violators = np.flatnonzero((violation > leeway * rounding) & ~free)
        if not len(violators):
            return Estimate(beta, b, w, done + 1)
        state = hash((free.tobytes(), (~free & (beta != 0)).tobytes()))
        if state in visited:  # only rounding can lead back to a face, so allow for more of it
            leeway *= 2
        visited.add(state)
        worst_first = violators[np.argsort(-violation[violators], kind="stable")]
        free[worst_first[: max(2, len(face.free) // 4) if leeway == 1 else 1]] = True

    residual = dual.y - dual.scores(beta)[0]
    return Estimate(beta, dual.best_b(beta, residual), None, rounds, converged=False)


def _violations(
    dual: Dual, beta: Array, free: Array, w: Array | None
) -> tuple[float, Array, Array]:
    """b, how far each point is on the wrong side of its margin, and how far rounding could be."""
    scores, sizes = dual.scores(beta) if w is None else (dual.X @ w, dual.magnitudes @ np.abs(w))
    residual = dual.y - scores
    b, b_size = 0.0, 0.0
    if dual.intercept and free.any():
        surest = np.flatnonzero(free)[np.argmin(sizes[free])]
        b, b_size = float(residual[surest]), sizes[surest]
    if dual.intercept and not ((beta > dual.lower) & (beta < dual.upper)).any():
        middle = dual.best_b(beta, residual)
        if not free.any() or dual.wrong_side(beta, residual - middle).max() <= 0:
            b = middle
    return b, dual.wrong_side(beta, residual - b), NOISE * (sizes + b_size + 1)


def _move(
    dual: Dual, beta: Array, free: Array, points: Array, direction: Array, furthest: float
) -> int:
    """Move beta until a point meets a bound, hold it there, and return its place in `points`."""
    bound = np.where(direction > 0, dual.upper[points], dual.lower[points])
    reach = np.where(direction != 0, (bound - beta[points]) / direction, np.inf)
    first = int(np.argmin(reach))
    step = min(reach[first], furthest)
    if np.isinf(step):
        ray = np.zeros(dual.n)
        ray[points] = np.abs(direction)
        raise unbounded_error(dual, ray)
    beta[points] = np.clip(beta[points] + step * direction, dual.lower[points], dual.upper[points])
    beta[points[first]], free[points[first]] = bound[first], False
    return first


def _shed_dependent(face: Face, beta: Array, free: Array) -> None:
    """Trade alpha along each linear dependence, until the free points are independent.

    Such a trade leaves w as it is, so the dual is a straight line along it: follow it uphill to a
    bound. If there is none, the dual has no top, and the data no hard margin.
    """
    basis, T, slopes = face.basis.copy(), face.dependencies(), face.slopes(beta)
    for column, point in enumerate(face.dependent):
        points, direction = np.append(basis, point), np.append(-T[:, column], 1.0)
        direction[:-1] *= np.abs(direction[:-1]) > NEGLIGIBLE * np.abs(T[:, column]).max(initial=0)
        direction *= 1.0 if slopes[points] @ direction >= 0 else -1.0
        stopped = _move(face.dual, beta, free, points, direction, furthest=np.inf)
        if stopped < len(basis):  # a basis point left, and this one takes its place
            pivot = T[stopped, column]
            if abs(pivot) < EPS**0.25 * np.abs(T[:, column]).max():
                return  # swapping would lose too many digits: factor afresh
            rest = T[:, column + 1 :]
            row = rest[stopped] / pivot
            rest -= np.outer(T[:, column], row)
            rest[stopped], basis[stopped] = row, point
