"""The KKT equations on a face of the box: some alphas are free, and the rest are held at bounds.

Each free point must lie on the margin, which is one linear equation each. In each group, one free
point is the anchor: measuring the others from it removes both the multiplier and the fixed sum.
"""

import math
from abc import ABC, abstractmethod

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

from svmscratch._utils.arrays import NOISE, Array, dense_columns
from svmscratch.solvers.dual import DualQP
from svmscratch.solvers.gram import LinearGram

# Solving again for what is left over wins back the digits that the first solve lost.
REFINEMENTS = 3


class Face(ABC):
    """The free points, split into an independent `basis` and those `dependent` on it."""

    def __init__(self, dual: DualQP, free: Array) -> None:
        self.dual, self.free = dual, free
        sizes, groups = self._load(), dual.groups[:, free]
        self.anchored = np.flatnonzero(groups.any(axis=1))  # the groups that have a free point
        shortest = [np.where(groups[g], sizes, np.inf).argmin() for g in self.anchored]
        self.anchors = np.array(shortest, dtype=int)
        self.others = np.delete(np.arange(len(free)), self.anchors)
        self.members = 1.0 * groups[self.anchored][:, self.others]
        self.scales = sizes[self.others] + sizes[self.anchors] @ self.members
        self.scales[self.scales == 0] = 1.0
        self.R, self.order = np.zeros((0, 0)), self.others
        if len(self.others):
            self.R, self.order = self._factor()
        self.rank = len(self.R)
        self.dependent = free[self.others[self.order[self.rank :]]]
        self.basis = free[np.append(self.others[self.order[: self.rank]], self.anchors)]

    def dependencies(self) -> Array:
        """Column j writes dependent point j as a combination of the basis points."""
        scales, r = self.scales[self.order], self.rank
        T = linalg.solve_triangular(self.R[:, :r], self.R[:, r:]) if r else self.R
        T = T * scales[r:] / scales[:r, None]
        members = self.members[:, self.order]
        return np.vstack([T, members[:, r:] - members[:, :r] @ T])

    @abstractmethod
    def slopes(self, beta: Array) -> Array:
        """The dual's gradient, as far as moves that leave w unchanged can feel it."""

    @abstractmethod
    def optimum(self, beta: Array) -> tuple[Array, Array | None]:
        """The best beta on this face, ignoring the box, and its w. Needs no dependent points."""

    @abstractmethod
    def _load(self) -> Array:
        """Fetch the free points, and return their lengths."""

    @abstractmethod
    def _factor(self) -> tuple[Array, Array]:
        """The independent rows of R, where R.T R is the scaled, reordered Gram matrix."""

    def _from_anchor(self, values: Array) -> Array:
        return values[self.others] - self.members.T @ values[self.anchors]

    def _shift(self, beta: Array, points: Array, change: Array | float) -> None:
        """Move those points' beta, and let each anchor keep its group's sum."""
        beta[points] += change
        for g, anchor in zip(self.anchored, self.free[self.anchors], strict=True):
            terms = beta[self.dual.groups[g] & (beta != 0)].tolist()
            beta[anchor] -= math.fsum([*terms, -self.dual.sums[g]])  # Huge terms may cancel.


class KernelFace(Face):
    """Solved by a pivoted Cholesky factorisation of the kernel matrix."""

    def slopes(self, beta: Array) -> Array:
        slopes = np.zeros(self.dual.n)
        slopes[self.free] = self.dual.p[self.free] - self.dual.K.times(beta, self.free)[0]
        return slopes

    def optimum(self, beta: Array) -> tuple[Array, None]:
        target, scales = beta.copy(), self.scales[self.order]
        points = self.basis[: self.rank]
        self._shift(target, points, 0.0)
        if self.rank:
            start, gradient = target[self.free], self.slopes(target)[self.free]
            for _ in range(REFINEMENTS):
                left = self._from_anchor(gradient - self.K @ (target[self.free] - start))
                change = linalg.cho_solve((self.R, False), left[self.order] / scales, False, False)
                self._shift(target, points, change / scales)
        return target, None

    def _load(self) -> Array:
        self.K = self.dual.K.block(self.free) if len(self.free) else np.zeros((0, 0))
        return np.sqrt(np.abs(self.K.diagonal()))

    def _factor(self) -> tuple[Array, Array]:
        H = self._from_anchor(self._from_anchor(self.K).T) / np.outer(self.scales, self.scales)
        return pivoted_cholesky(H)


class LinearFace(Face):
    """Solved by QR on the features themselves.

    The kernel matrix would square their condition number, and lose a small column altogether
    beside a large one.
    """

    def slopes(self, beta: Array) -> Array:
        return self.dual.p

    def optimum(self, beta: Array) -> tuple[Array, Array]:
        dual, target = self.dual, beta.copy()
        self._shift(target, self.others[:0], 0.0)
        if not self.rank:
            return target, self._unexplained(target, np.zeros(dual.K.X.shape[1]))

        # Householder QR is accurate for each feature if the largest features come first.
        D = self._from_anchor(self.X)
        by_size = np.argsort(-np.abs(D).max(axis=0), kind="stable")
        D, columns = D[:, by_size], self.columns[by_size]
        (reflectors, tau), R, order = linalg.qr(D.T, mode="raw", pivoting=True)
        D, points, m = D[order], self.free[self.others[order]], self.rank
        wanted = self._from_anchor(dual.p[self.free])[order]

        def rotate(vector: Array, transpose: str) -> Array:
            return lapack.dormqr("L", transpose, reflectors, tau, vector[:, None], 64)[0][:, 0]

        # The margins fix w inside the span of D. Outside it, w is what the held points add up to.
        w = np.zeros(dual.K.X.shape[1])
        for refinement in range(REFINEMENTS + 1):
            left = self._unexplained(target, w, keep_noise=refinement < 2)
            rotated = rotate(left[columns], "T")
            inside = lapack.dtrtrs(R, wanted - D @ w[columns], trans=1)[0]
            self._shift(target, points, lapack.dtrtrs(R, inside - rotated[:m])[0])
            outside = left * (refinement >= 2)  # once beta has settled
            rotated[:m], rotated[m:] = inside, rotated[m:] * (refinement >= 2)
            outside[columns] = rotate(rotated, "N")
            w += outside
        return target, w

    def _unexplained(self, beta: Array, w: Array, keep_noise: bool = False) -> Array:
        """sum(beta x) - w. Left in w, the rounding of a huge sum would swamp a small w."""
        left = self.dual.K.X.T @ beta - w
        if not keep_noise:
            left[np.abs(left) <= NOISE * (self.dual.K.magnitudes.T @ np.abs(beta))] = 0.0
        return left

    def _load(self) -> Array:
        self.X, self.columns = dense_columns(self.dual.K.X[self.free])
        # Rank is judged with every column at one size: a small column still tells points apart.
        units = np.abs(self.X).max(axis=0, initial=0.0)
        self.levelled = self.X / np.where(units > 0, units, 1.0)
        return np.linalg.norm(self.levelled, axis=1)

    def _factor(self) -> tuple[Array, Array]:
        D = self._from_anchor(self.levelled) / self.scales[:, None]
        _, R, order = linalg.qr(D.T, mode="raw", pivoting=True)
        return R[: np.sum(np.abs(R.diagonal()) > NOISE * (4 + len(R) ** 0.5))], order


def face_of(dual: DualQP, free: Array) -> Face:
    return (LinearFace if isinstance(dual.K, LinearGram) else KernelFace)(dual, free)


def pivoted_cholesky(H: Array) -> tuple[Array, Array]:
    """R and an order with R.T R = H[order][:, order], for H with a diagonal of about 1."""
    noise = NOISE * (1 + len(H) / 32)
    if not H.diagonal().max() > noise:  # LAPACK would accept any first pivot
        return np.zeros((0, len(H))), np.arange(len(H))
    R, order, rank, _ = lapack.dpstrf(H, tol=noise)
    return np.triu(R[:rank]), order - 1
