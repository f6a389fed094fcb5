"""The KKT equations on a face of the box: some alphas are free, and the rest are held at bounds.

Each free point must lie on the margin, which is one linear equation each. In each group, one free
point is chosen as the anchor. Subtracting its equation from the others' removes the group's
multiplier, and its beta is whatever keeps the group's sum.

There is a class for each way of solving those equations: by Cholesky for a kernel, by QR for dense
features, and by conjugate gradients for sparse ones.
"""

import math
from abc import ABC, abstractmethod

import numpy as np
from scipy import linalg, sparse
from scipy.linalg import lapack

from svmscratch._utils.arrays import EPS, NOISE, Array, dense_columns, squared_norms
from svmscratch.solvers.dual import DualQP
from svmscratch.solvers.gram import LinearGram
from svmscratch.solvers.polish.cholesky import extended, pivoted_cholesky, without

# Iterative refinement solves again for the residual, which recovers digits that a solve lost.
REFINEMENTS = 3
# With fewer free points than this, a new factorisation is as quick as an update, and more accurate.
FEWEST_TO_UPDATE = 100
# Conjugate gradients have failed if they have not converged in this many steps.
MOST_CG_STEPS = 1000
# LAPACK is given this many floats of workspace to multiply a vector by Q.
WORKSPACE = 64


class Face(ABC):
    """The free points, split into an independent `basis` and those `dependent` on it.

    Attributes
    ----------
    free, basis, dependent : array
        Indices of the dual's variables.
    anchors, others : array
        The places in `free` of the groups' anchors, and of the rest.
    anchor_of : array
        For each of the others, the place in `anchors` of its group's.
    scales : array
        For each of the others, a bound on its distance from its anchor, by which it is divided.
    R, order, rank
        The factor of the others' Gram matrix, the order of its columns, and its number of rows.
    """

    def __init__(self, dual: DualQP, free: Array) -> None:
        self.dual = dual
        self.free = free
        lengths = self._load()

        # The anchor is the group's shortest point, since subtracting it loses the fewest digits.
        groups = dual.groups[free]
        self.anchors = least_of_each(groups, lengths)[: len(dual.sums)]
        self.others = np.delete(np.arange(len(free)), self.anchors)
        self.anchor_of = np.searchsorted(groups[self.anchors], groups[self.others])
        self.scales = lengths[self.others] + self._at_anchors(lengths)
        self.scales[self.scales == 0] = 1.0

        self.R = np.zeros((0, 0))
        self.order = self.others
        if len(self.others):
            self.R, self.order = self._factor()
        self.rank = len(self.R)
        in_order = self.others[self.order]
        self.basis = free[np.append(in_order[: self.rank], self.anchors)]
        self.dependent = free[in_order[self.rank :]]

    def dependencies(self) -> Array:
        """A table whose column j writes dependent point j as a combination of the basis points."""
        rank = self.rank
        scales = self.scales[self.order]
        scaled = linalg.solve_triangular(self.R[:, :rank], self.R[:, rank:]) if rank else self.R
        of_others = scaled * scales[rank:] / scales[:rank, None]
        members = self.anchor_of[self.order] == np.arange(len(self.anchors))[:, None]
        of_anchors = members[:, rank:] - members[:, :rank] @ of_others
        return np.vstack([of_others, of_anchors])

    @abstractmethod
    def slopes(self, beta: Array) -> Array:
        """A vector whose product with a move is the dual's slope, if the move leaves w unchanged.

        The gradient p - K beta is one. K times such a move is 0, so p alone is another.
        """

    @abstractmethod
    def optimum(self, beta: Array) -> tuple[Array, Array | None]:
        """The best beta on this face, ignoring the bounds, and its w if that is known.

        The face must have no dependent points.
        """

    @abstractmethod
    def _load(self) -> Array:
        """Fetch the free points, and return their lengths."""

    @abstractmethod
    def _factor(self) -> tuple[Array, Array]:
        """R and its order, where R.T R is the others' scaled, reordered Gram matrix."""

    def _from_anchor(self, values: Array) -> Array:
        """Each of the others' values, less its anchor's value."""
        return values[self.others] - self._at_anchors(values)

    def _at_anchors(self, values: Array, which: Array | slice = slice(None)) -> Array | float:
        """For those of the others, their anchors' values. With no sums, there are no anchors."""
        if not len(self.anchors):
            return 0.0
        return values[self.anchors[self.anchor_of[which]]]

    def _keeping_sums(self, change: Array) -> Array:
        """A move of all the free points: the others' change, and the anchors' that offsets it."""
        count = len(self.anchors)
        move = np.empty(len(self.free))
        move[self.others] = change
        move[self.anchors] = -np.bincount(self.anchor_of, change, count)[:count]
        return move

    def _shift(self, beta: Array, points: Array, change: Array) -> None:
        """Move those points' beta in place, and keep each group's sum."""
        beta[points] += change
        self._restore_sums(beta)

    def _restore_sums(self, beta: Array) -> None:
        """Set each anchor's beta, in place, so that its group has the right sum."""
        dual = self.dual
        used = np.flatnonzero(beta)
        used = used[np.argsort(dual.groups[used], kind="stable")]
        terms = beta[used].tolist()
        anchors = self.free[self.anchors]
        groups = dual.groups[anchors]
        starts, stops = np.searchsorted(dual.groups[used], [groups, groups + 1]).tolist()
        for anchor, start, stop, total in zip(
            anchors, starts, stops, dual.sums[groups], strict=True
        ):
            beta[anchor] -= math.fsum([*terms[start:stop], -total])  # Huge terms may cancel.


class KernelFace(Face):
    """A face that is solved by a pivoted Cholesky factorisation of the kernel matrix.

    The face before it differs by a few points. So its kernel values are used again, and its
    factorisation is updated, which costs m^2 for m free points where a new one costs m^3.
    """

    def __init__(self, dual: DualQP, free: Array, before: Face | None = None) -> None:
        self.before: KernelFace | None = None
        if isinstance(before, KernelFace) and len(before.free) >= FEWEST_TO_UPDATE:
            self.before = before
        super().__init__(dual, free)
        self.before = None  # A chain of faces would keep all their matrices in memory.

    def slopes(self, beta: Array) -> Array:
        at_bounds = beta.copy()
        at_bounds[self.free] = 0
        from_bounds, _ = self.dual.K.times(at_bounds, self.free)
        scores = self.K @ beta[self.free] + from_bounds
        slopes = np.zeros(self.dual.n)
        slopes[self.free] = self.dual.p[self.free] - scores
        return slopes

    def optimum(self, beta: Array) -> tuple[Array, None]:
        target = beta.copy()
        self._restore_sums(target)
        if not self.rank:
            return target, None
        start = target[self.free]
        gradient_at_start = self.slopes(target)[self.free]
        for _ in range(REFINEMENTS):
            gradient = gradient_at_start - self.K @ (target[self.free] - start)
            self._shift(target, self.basis[: self.rank], self._newton_step(gradient))
        return target, None

    def inverse_column(self, place: int) -> Array:
        """A column of the inverse Hessian on this face.

        It is how the free points' best betas move for each unit added to the slope of one of them.
        """
        slopes = np.zeros(len(self.free))
        slopes[place] = 1.0
        change = np.empty(len(self.others))
        change[self.order] = self._newton_step(slopes)
        return self._keeping_sums(change)

    def _newton_step(self, gradient: Array) -> Array:
        """The change in the others' betas, in the factor's order, for the free points' gradient."""
        scales = self.scales[self.order]
        right = self._from_anchor(gradient)[self.order] / scales
        halfway, _ = lapack.dtrtrs(self.R, right, trans=1)
        solved, _ = lapack.dtrtrs(self.R, halfway)
        return solved / scales

    def _load(self) -> Array:
        free = self.free
        before = self.before
        if before is None:
            self.K = self.dual.K.block(free) if len(free) else np.zeros((0, 0))
        else:
            # Find each point's place in the old matrix. A new point gets some other point's place,
            # which the [:-1] keeps in range, and its row and column are then overwritten.
            places = np.searchsorted(before.free[:-1], free)
            self.K = before.K.take(places, axis=0).take(places, axis=1)
            new = np.flatnonzero(before.free[places] != free)
            if len(new):
                self.K[new] = self.dual.K.block(free[new], free)
                self.K[:, new] = self.K[new].T
        return np.sqrt(np.abs(self.K.diagonal()))

    def _factor(self) -> tuple[Array, Array]:
        updated = None if self.before is None else self._updated_factor(self.before)
        return updated or pivoted_cholesky(self._hessian(np.arange(len(self.others))))

    def _updated_factor(self, before: "KernelFace") -> tuple[Array, Array] | None:
        """The factor from that of the face before, or None if a new one is needed."""
        if not np.array_equal(before.free[before.anchors], self.free[self.anchors]):
            return None
        old_basis = before.basis[: before.rank]
        stays = np.isin(old_basis, self.free, assume_unique=True)
        kept = np.searchsorted(self.free[self.others], old_basis[stays])
        new = np.delete(np.arange(len(self.others)), kept)
        order = np.append(kept, new)
        R = extended(without(before.R, stays), self._hessian(new)[order])
        return None if R is None else (R, order)

    def _hessian(self, columns: Array) -> Array:
        """Those columns of the matrix to factor: K measured from the anchors, and scaled."""
        rows = self.K[self.others[columns]] - self._at_anchors(self.K, columns)  # K is symmetric.
        return self._from_anchor(rows.T) / np.outer(self.scales, self.scales[columns])


class SparseFace(Face):
    """A face that is solved by conjugate gradients, using only products with sparse features.

    Nothing is factored, so dependent points go unnoticed. They do no harm if the equations agree,
    and if not, `optimum` fails and returns NaN.
    """

    def slopes(self, beta: Array) -> Array:
        return self.dual.p

    def optimum(self, beta: Array) -> tuple[Array, None]:
        from scipy.sparse.linalg import LinearOperator, cg

        p = self.dual.p[self.free]
        points = self.free[self.others]
        hessian = LinearOperator((self.rank, self.rank), self._hessian_times, dtype=float)
        target = beta.copy()
        self._restore_sums(target)
        for _ in range(REFINEMENTS):
            scores, term_sizes = self.dual.K.times(target, self.free)
            residual = self._from_anchor(p - scores) / self.scales
            noise = EPS * np.linalg.norm((term_sizes + np.abs(p)).max() / self.scales)
            change, failed = cg(hessian, residual, rtol=1e-10, atol=noise, maxiter=MOST_CG_STEPS)
            if failed:
                return np.full(len(beta), np.nan), None
            self._shift(target, points, change / self.scales)
        return target, None

    def _hessian_times(self, change: Array) -> Array:
        """The others' scaled Gram matrix times a vector."""
        move = self._keeping_sums(change / self.scales)
        return self._from_anchor(self.X @ (self.X.T @ move)) / self.scales

    def _load(self) -> Array:
        X = self.dual.K.X[self.free]
        columns, places = np.unique(X.indices, return_inverse=True)  # Empty columns are dropped.
        self.X = sparse.csr_array((X.data, places, X.indptr), shape=(len(self.free), len(columns)))
        return np.sqrt(squared_norms(self.X))

    def _factor(self) -> tuple[Array, Array]:
        """An empty factor with a row for each point, so that all count as independent."""
        return np.zeros((len(self.others), 0)), np.arange(len(self.others))


class LinearFace(Face):
    """A face that is solved by QR on the features themselves.

    The kernel matrix would square their condition number, and lose a small column altogether
    beside a large one.
    """

    def slopes(self, beta: Array) -> Array:
        return self.dual.p

    def optimum(self, beta: Array) -> tuple[Array, Array]:
        rank = self.rank
        w = np.zeros(self.dual.K.X.shape[1])
        target = beta.copy()
        self._restore_sums(target)
        if not rank:
            return target, self._w_residual(target, w)

        # Householder QR is accurate for each feature if the largest features come first.
        differences = self._from_anchor(self.X)
        by_size = np.argsort(-np.abs(differences).max(axis=0), kind="stable")
        differences = differences[:, by_size]
        columns = self.columns[by_size]
        (reflectors, tau), R, order = linalg.qr(differences.T, mode="raw", pivoting=True)
        differences = differences[order]
        points = self.free[self.others[order]]
        wanted = self._from_anchor(self.dual.p[self.free])[order]

        def times_Q(vector: Array, transpose: str) -> Array:
            """Q @ vector if `transpose` is "N", and Q.T @ vector if it is "T"."""
            column = vector[:, None]
            product, _, _ = lapack.dormqr("L", transpose, reflectors, tau, column, WORKSPACE)
            return product[:, 0]

        # There are two sets of equations: differences @ w = wanted, and w = sum(beta x). In Q's
        # basis, the first set fixes the first `rank` coordinates of w. The second then gives beta,
        # and the rest of w, which is used only after two passes have made beta accurate.
        for done in range(REFINEMENTS + 1):
            beta_is_accurate = done >= 2
            residual = self._w_residual(target, w, keep_noise=not beta_is_accurate)
            rotated = times_Q(residual[columns], "T")
            change_in_span, _ = lapack.dtrtrs(R, wanted - differences @ w[columns], trans=1)
            change_in_beta, _ = lapack.dtrtrs(R, change_in_span - rotated[:rank])
            self._shift(target, points, change_in_beta)

            rotated[:rank] = change_in_span
            if beta_is_accurate:
                change_in_w = residual
            else:
                change_in_w = np.zeros(len(w))
                rotated[rank:] = 0.0
            change_in_w[columns] = times_Q(rotated, "N")
            w += change_in_w
        return target, w

    def _w_residual(self, beta: Array, w: Array, keep_noise: bool = False) -> Array:
        """sum(beta x) - w, with any entry that is only rounding set to 0 unless `keep_noise`.

        Added to a small w, the rounding of a huge sum would be larger than w itself.
        """
        K = self.dual.K
        residual = K.X.T @ beta - w
        if not keep_noise:
            residual[np.abs(residual) <= NOISE * (K.magnitudes.T @ np.abs(beta))] = 0.0
        return residual

    def _load(self) -> Array:
        self.X, self.columns = dense_columns(self.dual.K.X[self.free])
        # Rank is judged with every column at one size: a small column still tells points apart.
        column_sizes = np.abs(self.X).max(axis=0, initial=0.0)
        self.scaled_X = self.X / np.where(column_sizes > 0, column_sizes, 1.0)
        return np.linalg.norm(self.scaled_X, axis=1)

    def _factor(self) -> tuple[Array, Array]:
        differences = self._from_anchor(self.scaled_X) / self.scales[:, None]
        _, R, order = linalg.qr(differences.T, mode="raw", pivoting=True)
        rounding = NOISE * (4 + len(R) ** 0.5)  # A pivot up to this size counts as 0.
        rank = np.count_nonzero(np.abs(R.diagonal()) > rounding)
        return R[:rank], order


def least_of_each(groups: Array, values: Array) -> Array:
    """The place of the least value in each group that occurs, in the groups' order."""
    order = np.lexsort((values, groups))
    is_first = np.diff(groups[order], prepend=-1) != 0
    return order[is_first]


def face_of(
    dual: DualQP, free: Array, before: Face | None = None, stay_sparse: bool = False
) -> Face:
    """The face on which those variables are free. A kernel face reuses the work of `before`."""
    if not isinstance(dual.K, LinearGram):
        return KernelFace(dual, free, before)
    if stay_sparse and len(free) > 2:
        return SparseFace(dual, free)
    return LinearFace(dual, free)
