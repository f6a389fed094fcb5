"""The one quadratic programme that every solver takes, and what a solver is given and returns.

    maximise    p.beta - beta.K.beta / 2
    subject to  lower <= beta <= upper,   and a fixed sum of beta in each group

For the classifier, beta = y * alpha and p = y. The bounds, which are called the box, say that
0 <= alpha <= C. With an intercept, one group holds all the variables, and its sum is 0. The other
kinds of SVM differ only in these numbers, so a solver needs to know nothing of labels.

The gradient is p - K beta. Each group's sum has a Lagrange multiplier, which for the classifier is
b. A variable's slope is its gradient less its group's multiplier. The KKT conditions say that a
variable with a positive slope is at its upper bound, and one with a negative slope at its lower.

A solver is a function (dual, start, settings) -> Answer, where `start` is a feasible beta.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svmscratch._utils.arrays import EPS, NOISE, ROUNDING, Array
from svmscratch._utils.progress import Progress, silent
from svmscratch.solution import Status, Step
from svmscratch.solvers.gram import Gram

# Eigenvalues of an n by n kernel matrix are uncertain by n times this, relative to its entries.
EIGENVALUE_ROUNDING = 100 * EPS
# If the solver has not stored the kernel matrix, this many rows are tested for semidefiniteness.
ROWS_TESTED = 1000


@dataclass(frozen=True)
class Settings:
    """When a solver stops, and what it may use and report on the way."""

    tol: float  # the KKT violation that is good enough
    max_iter: int
    progress: Progress = silent
    record: bool = False  # whether SMO keeps its steps
    cache_size: float = 200  # the megabytes of kernel rows that may be kept
    # An interior-point method stops by this relative duality gap. Much tighter, and it stalls.
    gap: float = 1e-10


@dataclass(frozen=True)
class Answer:
    """What a solver returns. Its status is a claim, which `solve` goes on to check.

    Attributes
    ----------
    beta : array
        The variables. If the status is "unbounded", a direction in which the dual rises for ever.
    multipliers : array
        The Lagrange multiplier of each group's sum.
    w : array, optional
        X.T beta, if the solver has it more accurately than that sum would give it.
    gradient : array, optional
        p - K beta, accurate to float64 for each variable that is near to violating the conditions.
    guess : array, optional
        Only from an interior-point method, which never reaches a bound: beta, with the variables
        that seem to belong on a bound put on it.
    steps : tuple of Step
        SMO's steps, if they were recorded.
    """

    beta: Array
    multipliers: Array
    status: Status
    iterations: int = 0
    w: Array | None = None
    gradient: Array | None = None
    guess: Array | None = None
    steps: tuple[Step, ...] = ()


@dataclass(frozen=True, eq=False)
class DualQP:
    """The programme at the top of this file."""

    K: Gram
    p: Array
    lower: Array
    upper: Array
    groups: Array  # the index of each variable's group, or 0 if there are no sums
    sums: Array  # what each group's beta adds up to

    @property
    def n(self) -> int:
        """The number of variables."""
        return len(self.p)

    @cached_property
    def members(self) -> Array:
        """A row of booleans for each group, so that the constraint is members @ beta = sums."""
        return self.groups == np.arange(len(self.sums))[:, None]

    def totals(self, values: Array) -> Array:
        """The sum of the values in each group."""
        return np.bincount(self.groups, values, len(self.sums))[: len(self.sums)]

    def free(self, beta: Array) -> Array:
        """Whether each variable is strictly between its bounds."""
        return (beta > self.lower) & (beta < self.upper)

    def multipliers(self, beta: Array, gradient: Array) -> Array:
        """Each group's multiplier, such as b, in the middle of the interval that is left for it."""
        ends = self.multiplier_bounds(beta, gradient)
        # If one end is missing, the other is taken. If both are, no variable can move.
        finite = np.isfinite(ends)
        return np.where(finite, ends, 0).sum(axis=0) / np.maximum(finite.sum(axis=0), 1)

    def multiplier_bounds(self, beta: Array, gradient: Array) -> Array:
        """Two rows: the least and the most that each group's multiplier may be.

        By the KKT conditions it is at least the gradient of any variable that can rise, and at most
        the gradient of any that can fall. The two extremes are the maximal violating pair.
        """
        at_least = np.full(len(self.sums) or 1, -np.inf)
        at_most = np.full(len(self.sums) or 1, np.inf)
        np.maximum.at(at_least, self.groups, np.where(beta < self.upper, gradient, -np.inf))
        np.minimum.at(at_most, self.groups, np.where(beta > self.lower, gradient, np.inf))
        return np.array([at_least, at_most])[:, : len(self.sums)]

    def violations(self, beta: Array, gradient: Array, multipliers: Array) -> Array:
        """Each variable's KKT violation: the size of its slope, unless a bound stops it moving."""
        slope = gradient - multipliers[self.groups] if len(self.sums) else gradient
        stopped_above = (slope > 0) & (beta >= self.upper)
        stopped_below = (slope < 0) & (beta <= self.lower)
        return np.where(stopped_above | stopped_below, 0.0, np.abs(slope))

    def rounding(self, beta: Array) -> float:
        """A bound on the rounding error in any entry of K beta."""
        largest_entry = np.abs(self.K.kernel.diagonal(self.K.X)).max()
        return float(ROUNDING * largest_entry * np.abs(beta).sum())

    def first_feasible(self) -> Array:
        """A feasible beta. Each group's variables go in turn to a bound, until its sum is met."""
        beta = np.zeros(self.n)
        for group in self.sums.nonzero()[0]:
            total = self.sums[group]
            room = np.where(self.groups == group, self.upper if total > 0 else -self.lower, 0)
            room_before = np.concatenate([[0], room[:-1].cumsum()])
            taken = np.minimum(room, np.maximum(abs(total) - room_before, 0))
            beta += np.sign(total) * taken
        return beta

    def feasible(self, start: Array) -> Array:
        """A beta near `start` that meets every constraint.

        It is clipped to the bounds, and then each group's sum is corrected. That moves the free
        variables that can shrink towards 0, then the other free ones, then any that can shrink,
        and then the rest.
        """
        beta = np.clip(np.where(np.isfinite(start), start, 0.0), self.lower, self.upper)
        is_off = np.abs(self.totals(beta) - self.sums) > EPS * self.totals(np.abs(beta))
        for g in np.flatnonzero(is_off):
            group = self.groups == g
            total = self.sums[g]
            sign = np.sign(beta[group].sum() - total)
            bounds = self.lower if sign > 0 else self.upper
            shrinks = group & (sign * beta > 0)
            free = group & self.free(beta)
            for movable in (free & shrinks, free & ~shrinks, shrinks, group):
                excess = sign * (beta[group].sum() - total)
                if excess <= NOISE * np.abs(beta[group]).sum():
                    break
                # Each variable in turn moves as far as its bound, until the excess is gone.
                bound = bounds[movable]
                room = np.abs(beta[movable] - bound)
                room_before = np.append(0, np.cumsum(room))[:-1]
                taken = np.clip(excess - room_before, 0, room)
                beta[movable] = np.where(taken < room, beta[movable] - sign * taken, bound)
        return beta

    def curvature(self, K: Array, rows: Array | slice = slice(None)) -> Array:
        """The dual's curvature along moves that keep the sums: K, with each group centred.

        K is the Gram matrix of those rows. The result is the Gram matrix of the same points, after
        each has had its group's mean subtracted in the kernel's feature space.
        """
        if not len(self.sums):
            return K
        groups = self.groups[rows]
        members = self.members[:, rows]
        counts = np.maximum(members.sum(axis=1), 1)
        K = K - (K @ members.T / counts)[:, groups]
        K -= (members @ K / counts[:, None])[groups]
        return K

    @cached_property
    def indefinite(self) -> bool:
        """Whether the dual curves upwards in some feasible direction, so that it is not concave.

        If the matrix is not stored, only a sample is tested, which can miss such a direction.
        """
        if self.K.kernel.always_semidefinite:
            return False
        rows = self.sample(ROWS_TESTED if self.K.stored is None else self.n)
        K = self.K.block(rows)
        # Adding this to the diagonal makes a semidefinite matrix definite, even one that is all 0.
        rounding = (EIGENVALUE_ROUNDING * len(K) * np.abs(K).max()) or 1.0
        K = self.curvature(K, rows)
        K[np.diag_indices_from(K)] += rounding
        try:
            np.linalg.cholesky(K)  # Only a positive definite matrix has this factorisation.
        except np.linalg.LinAlgError:
            return True
        return False

    def sample(self, most: int) -> Array:
        """The indices of all the variables, or of `most` of them, the same ones every time."""
        if self.n <= most:
            return np.arange(self.n)
        return np.sort(np.random.default_rng(0).choice(self.n, most, replace=False))


def status_of(converged: bool, iterations: int, settings: Settings) -> Status:
    """Why an iterative solver stopped."""
    if converged:
        return Status.TOLERANCE
    if iterations >= settings.max_iter:
        return Status.ITERATION_LIMIT
    return Status.INEXACT
