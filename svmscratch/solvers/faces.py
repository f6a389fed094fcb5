"""The KKT equations on a face of the box: some alphas are free, and the rest are held at bounds.

Each free point must lie on the margin, which is one linear equation each. With an intercept, one
free point is the anchor: measuring the others from it removes both b and sum(beta) = 0.
"""

import math
from abc import ABC, abstractmethod

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

from svmscratch.arrays import EPS, Array
from svmscratch.solvers.dual import Dual

# A pivot or a sum this small, relative to the numbers that it came from, is only rounding.
NOISE = 8 * EPS
# Solving again for what is left over wins back the digits that the first solve lost.
REFINEMENTS = 3


class Face(ABC):
    """The free points, split into an independent `basis` and those `dependent` on it."""

    def __init__(self, dual: Dual, free: Array) -> None:
        self.dual, self.free = dual, free
        sizes = self._load()
        self.anchor = int(np.argmin(sizes)) if dual.intercept and len(free) else None
        self.others = np.flatnonzero(np.arange(len(free)) != self.anchor)
        self.scales = (sizes + (0 if self.anchor is None else sizes[self.anchor]))[self.others]
        self.scales[self.scales == 0] = 1.0
        self.R, self.order = np.zeros((0, 0)), self.others
        if len(self.others):
            self.R, self.order = self._factor()
        self.rank = len(self.R)
        self.dependent = free[self.others[self.order[self.rank :]]]
        self.basis = free[self.others[self.order[: self.rank]]]
        if self.anchor is not None:
            self.basis = np.append(self.basis, free[self.anchor])

    def dependencies(self) -> Array:
        """Column j writes dependent point j as a combination of the basis points."""
        scales, r = self.scales[self.order], self.rank
        T = linalg.solve_triangular(self.R[:, :r], self.R[:, r:]) if r else self.R
        T = T * scales[r:] / scales[:r, None]
        return T if self.anchor is None else np.vstack([T, 1 - T.sum(axis=0)])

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
        return values[self.others] - (0 if self.anchor is None else values[self.anchor])

    def _shift(self, beta: Array, points: Array, change: Array | float) -> None:
        """Move those points' beta, and let the anchor keep the sum at zero."""
        beta[points] += change
        if self.anchor is not None:
            beta[self.free[self.anchor]] -= math.fsum(
                beta[beta != 0].tolist()
            )  # huge ones may cancel


class KernelFace(Face):
    """Solved by a pivoted Cholesky factorisation of the kernel matrix."""

    def slopes(self, beta: Array) -> Array:
        slopes = np.zeros(self.dual.n)
        slopes[self.free] = self.dual.y[self.free] - self.dual.scores(beta, self.free)[0]
        return slopes

    def optimum(self, beta: Array) -> tuple[Array, None]:
        target, scales = beta.copy(), self.scales[self.order]
        points = self.basis[: self.rank]
        self._shift(target, points, 0.0)
        if self.rank:
            start, residual = target[self.free], self.slopes(target)[self.free]
            for _ in range(REFINEMENTS):
                left = self._from_anchor(residual - self.K @ (target[self.free] - start))
                change = linalg.cho_solve((self.R, False), left[self.order] / scales, False, False)
                self._shift(target, points, change / scales)
        return target, None

    def _load(self) -> Array:
        self.K = self.dual.block(self.free) if len(self.free) else np.zeros((0, 0))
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
        return self.dual.y

    def optimum(self, beta: Array) -> tuple[Array, Array]:
        dual, target = self.dual, beta.copy()
        self._shift(target, self.others[:0], 0.0)
        if not self.rank:
            return target, self._unexplained(target, np.zeros(dual.problem.d))

        # Householder QR is accurate for each feature if the largest features come first.
        D = self._from_anchor(self.X)
        by_size = np.argsort(-np.abs(D).max(axis=0), kind="stable")
        D, columns = D[:, by_size], self.columns[by_size]
        (reflectors, tau), R, order = linalg.qr(D.T, mode="raw", pivoting=True)
        D, points, m = D[order], self.free[self.others[order]], self.rank
        wanted = self._from_anchor(dual.y[self.free])[order]

        def rotate(vector: Array, transpose: str) -> Array:
            return lapack.dormqr("L", transpose, reflectors, tau, vector[:, None], 64)[0][:, 0]

        # The margins fix w inside the span of D. Outside it, w is what the held points add up to.
        w = np.zeros(dual.problem.d)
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
        left = self.dual.X.T @ beta - w
        if not keep_noise:
            left[np.abs(left) <= NOISE * (self.dual.magnitudes.T @ np.abs(beta))] = 0.0
        return left

    def _load(self) -> Array:
        self.X, self.columns = self.dual.features(self.free)
        # Rank is judged with every column at one size: a small column still tells points apart.
        units = np.abs(self.X).max(axis=0, initial=0.0)
        self.levelled = self.X / np.where(units > 0, units, 1.0)
        return np.linalg.norm(self.levelled, axis=1)

    def _factor(self) -> tuple[Array, Array]:
        D = self._from_anchor(self.levelled) / self.scales[:, None]
        _, R, order = linalg.qr(D.T, mode="raw", pivoting=True)
        return R[: np.sum(np.abs(R.diagonal()) > NOISE * (4 + len(R) ** 0.5))], order


def face_of(dual: Dual, free: Array) -> Face:
    return (LinearFace if dual.problem.linear else KernelFace)(dual, free)


def pivoted_cholesky(H: Array) -> tuple[Array, Array]:
    """R and an order with R.T R = H[order][:, order], for H with a diagonal of about 1."""
    noise = NOISE * (1 + len(H) / 32)
    if not H.diagonal().max() > noise:  # LAPACK would accept any first pivot
        return np.zeros((0, len(H))), np.arange(len(H))
    R, order, rank, _ = lapack.dpstrf(H, tol=noise)
    return np.triu(R[:rank]), order - 1
