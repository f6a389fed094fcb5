"""The KKT equations on a face of the box: some alphas are free, and the rest are held at bounds.

Each free point must lie on the margin, which is one linear equation each. In each group, one free
point is the anchor: measuring the others from it removes both the multiplier and the fixed sum.
"""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.linalg import lapack

from svmscratch._utils.arrays import EPS, NOISE, Array, dense_columns, squared_norms
from svmscratch.solvers.dual import DualQP
from svmscratch.solvers.gram import LinearGram
from svmscratch.solvers.polish.cholesky import extended, pivoted_cholesky, without

# Solving again for what is left over wins back the digits that the first solve lost.
REFINEMENTS = 3
FEWEST_TO_UPDATE = 100  # With fewer free points, a new factorisation is as quick, and surer.
MOST_CG_STEPS = 1000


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
    """Solved by a pivoted Cholesky factorisation of the kernel matrix.

    The face before it differs by a few points. So its kernel values are used again, and its
    factorisation is updated, which costs m^2 for m free points where a new one costs m^3.
    """

    def __init__(self, dual: DualQP, free: Array, before: Face | None = None) -> None:
        worthwhile = isinstance(before, KernelFace) and len(before.free) >= FEWEST_TO_UPDATE
        self.before: Any = before if worthwhile else None
        super().__init__(dual, free)
        self.before = None  # A chain of faces would keep all their matrices.

    def slopes(self, beta: Array) -> Array:
        slopes, held = np.zeros(self.dual.n), beta.copy()
        held[self.free] = 0
        scores = self.K @ beta[self.free] + self.dual.K.times(held, self.free)[0]
        slopes[self.free] = self.dual.p[self.free] - scores
        return slopes

    def optimum(self, beta: Array) -> tuple[Array, None]:
        target, scales = beta.copy(), self.scales[self.order]
        points = self.basis[: self.rank]
        self._shift(target, points, 0.0)
        if self.rank:
            start, gradient = target[self.free], self.slopes(target)[self.free]
            for _ in range(REFINEMENTS):
                left = self._from_anchor(gradient - self.K @ (target[self.free] - start))
                self._shift(target, points, self._solve(left[self.order] / scales) / scales)
        return target, None

    def response(self, place: int) -> Array:
        """How the free points' best betas move, for each unit added to the slope of one of them."""
        move, scales = np.zeros(len(self.free)), self.scales[self.order]
        move[place] = 1.0
        change = self._solve(self._from_anchor(move)[self.order] / scales) / scales
        move[self.others[self.order]], move[self.anchors] = (
            change,
            -self.members[:, self.order] @ change,
        )
        return move

    def _solve(self, right: Array) -> Array:
        return lapack.dtrtrs(self.R, lapack.dtrtrs(self.R, right, trans=1)[0])[0]

    def _load(self) -> Array:
        free, before = self.free, self.before
        if before is None:
            self.K = self.dual.K.block(free) if len(free) else np.zeros((0, 0))
        else:
            places = np.searchsorted(before.free[:-1], free)
            self.K = before.K.take(places, axis=0).take(places, axis=1)
            if len(new := np.flatnonzero(before.free[places] != free)):
                self.K[new] = self.dual.K.block(free[new], free)
                self.K[:, new] = self.K[new].T
        return np.sqrt(np.abs(self.K.diagonal()))

    def _factor(self) -> tuple[Array, Array]:
        everyone, before = np.arange(len(self.others)), self.before
        if before and np.array_equal(before.free[before.anchors], self.free[self.anchors]):
            basis = before.basis[: before.rank]
            stays = np.isin(basis, self.free, assume_unique=True)
            kept = np.searchsorted(self.free[self.others], basis[stays])
            new = np.delete(everyone, kept)
            order = np.append(kept, new)
            if (R := extended(without(before.R, stays), self._H(new)[order])) is not None:
                return R, order
        return pivoted_cholesky(self._H(everyone))

    def _H(self, columns: Array) -> Array:
        """Those columns of the matrix to factor: K measured from the anchors, and scaled."""
        K = self.K[:, self.others[columns]] - self.K[:, self.anchors] @ self.members[:, columns]
        return self._from_anchor(K) / np.outer(self.scales, self.scales[columns])


class SparseFace(Face):
    """Solved by conjugate gradients, which need only products with the sparse features.

    Nothing is factored, so dependent points go unnoticed. They do no harm if the equations agree,
    and if not, `optimum` fails and returns NaN.
    """

    def slopes(self, beta: Array) -> Array:
        return self.dual.p

    def optimum(self, beta: Array) -> tuple[Array, None]:
        from scipy.sparse.linalg import LinearOperator, cg

        dual, target, scales = self.dual, beta.copy(), self.scales

        def times(change: Array) -> Array:
            move = np.zeros(len(self.free))
            move[self.others], move[self.anchors] = (
                change / scales,
                -self.members @ (change / scales),
            )
            return self._from_anchor(self.X @ (self.X.T @ move)) / scales

        self._shift(target, self.others[:0], 0.0)
        H = LinearOperator((self.rank, self.rank), times, dtype=float)
        for _ in range(REFINEMENTS):
            scores, sizes = dual.K.times(target, self.free)
            left = self._from_anchor(dual.p[self.free] - scores) / scales
            noise = EPS * np.linalg.norm((sizes + np.abs(dual.p[self.free])).max() / scales)
            change, failed = cg(H, left, rtol=1e-10, atol=noise, maxiter=MOST_CG_STEPS)
            self._shift(target, self.free[self.others], np.nan if failed else change / scales)
            if failed:
                break
        return target, None

    def _load(self) -> Array:
        X = self.dual.K.X[self.free]
        columns, places = np.unique(X.indices, return_inverse=True)
        self.X = sparse.csr_array((X.data, places, X.indptr), shape=(len(self.free), len(columns)))
        return np.sqrt(squared_norms(self.X))

    def _factor(self) -> tuple[Array, Array]:
        return np.zeros((len(self.others), 0)), np.arange(len(self.others))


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


def face_of(
    dual: DualQP, free: Array, before: Face | None = None, stay_sparse: bool = False
) -> Face:
    if not isinstance(dual.K, LinearGram):
        return KernelFace(dual, free, before)
    return (SparseFace if stay_sparse and len(free) > 2 else LinearFace)(dual, free)
