"""A fully connected ReLU network under the mean cross-entropy loss, with exact derivatives.

    forward    a_0 = X      z_l = a_l W_l + b_l      a_(l+1) = max(z_l, 0)      scores = the last z
    backward   delta_l = dL/dz_l      dL/dW_l = a_l^T delta_l      dL/db_l = sum of delta_l's rows

The Hessian times v is the derivative of both passes as the weights move along v (Pearlmutter,
1994). A name that starts with d is such a derivative.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from svmscratch._utils.arrays import Array

# A probability below this counts as 0. Its products would be subnormal in float32, and very slow.
LEAST_PROBABILITY = 1e-20
# On Lanczos's relative residual. The eigenvalue's error is at most this, and usually its square.
FLOAT32_RESIDUAL = 1e-2
LANCZOS_VECTORS = 8


class Network:
    """The network on one training set, in X's precision. `w` holds all its weights in a row.

    After changing `w`, call `evaluate`: the other methods reuse what it leaves in the work arrays.
    """

    def __init__(self, X: Array, labels: Array, sizes: Sequence[int], *, biases: bool) -> None:
        self.shapes = list(pairwise([X.shape[1], *sizes]))
        self.biases = biases
        self.w = np.zeros(sum((m + biases) * n for m, n in self.shapes), X.dtype)
        self.gradient = np.zeros_like(self.w)
        self.truth = (np.arange(len(X)), labels)  # where each point's own class is in the scores
        self.z, self.delta, self.dz, self.ddelta, self.scratch = (
            [np.zeros((len(X), size), X.dtype) for size in sizes] for _ in range(5)
        )
        self.a = [X, *self.z[:-1]]  # each ReLU overwrites its z
        self.active = [np.zeros(z.shape, bool) for z in self.z[:-1]]
        self.p = np.zeros(self.z[-1].shape)

    def layers(self, w: Array) -> list[tuple[Array, Array]]:
        """Each layer's W and b, as views of w. Without biases, b is zeros that are not in w."""
        views, start = [], 0
        for m, n in self.shapes:
            block = w[start : start + (m + self.biases) * n].reshape(-1, n)
            views.append((block[:m], block[m] if self.biases else np.zeros(n, w.dtype)))
            start += block.size
        return views

    def initialise(self, rng: np.random.Generator, gain: float) -> None:
        """Normal weights of variance gain / (the layer's inputs), and biases of 0."""
        for W, b in self.layers(self.w):
            W[:], b[:] = rng.normal(0, math.sqrt(gain / len(W)), W.shape), 0

    def evaluate(self) -> float:
        """The loss at `w`. It also fills `gradient`."""
        layers = self.layers(self.w)
        for k, (W, b) in enumerate(layers):
            z = np.matmul(self.a[k], W, out=self.z[k])
            z += b
            if k < len(self.active):
                z *= np.greater(z, 0, out=self.active[k])

        scores = self.z[-1].astype(np.float64)  # so that a small loss keeps its digits
        scores -= scores.max(axis=1, keepdims=True)
        log_p = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
        self.p = np.exp(log_p) * (log_p > math.log(LEAST_PROBABILITY))
        error = self.p.copy()
        error[self.truth] = 0
        error[self.truth] = -error.sum(axis=1)  # p - 1, without the cancellation
        self.delta[-1][:] = error / len(error)

        for k, (of_W, of_b) in reversed(list(enumerate(self.layers(self.gradient)))):
            np.matmul(self.a[k].T, self.delta[k], out=of_W)
            self.delta[k].sum(axis=0, out=of_b)
            if k:
                np.matmul(self.delta[k], layers[k][0].T, out=self.delta[k - 1])
                self.delta[k - 1] *= self.active[k - 1]
        return -float(log_p[self.truth].mean())

    def hessian_times(self, v: Array) -> Array:
        """The loss's Hessian times v, with each ReLU staying on its side of the kink."""
        layers, moves = self.layers(self.w), self.layers(v)
        dz, ddelta, scratch = self.dz, self.ddelta, self.scratch
        for k, (dW, db) in enumerate(moves):
            np.matmul(self.a[k], dW, out=dz[k])
            dz[k] += db
            if k:
                dz[k - 1] *= self.active[k - 1]  # from here on it is the derivative of a_k
                dz[k] += np.matmul(dz[k - 1], layers[k][0], out=scratch[k])

        dp = self.p * (dz[-1] - (self.p * dz[-1]).sum(axis=1, keepdims=True))
        ddelta[-1][:] = dp / len(dp)

        product = np.empty_like(v)
        for k, (of_W, of_b) in reversed(list(enumerate(self.layers(product)))):
            np.matmul(self.a[k].T, ddelta[k], out=of_W)
            ddelta[k].sum(axis=0, out=of_b)
            if k:
                of_W += dz[k - 1].T @ self.delta[k]
                np.matmul(ddelta[k], layers[k][0].T, out=ddelta[k - 1])
                ddelta[k - 1] += np.matmul(self.delta[k], moves[k][0].T, out=scratch[k - 1])
                ddelta[k - 1] *= self.active[k - 1]
        return product

    def sharpness(self, start: Array) -> tuple[float, Array]:
        """The Hessian's top eigenvalue and its eigenvector, which makes a good next `start`."""
        if not self.hessian_times(start).any():  # the loss is flat, which ARPACK refuses
            return 0.0, start
        hessian = LinearOperator((len(start),) * 2, self.hessian_times, dtype=self.w.dtype)
        values, vectors = eigsh(
            hessian, 1, which="LA", v0=start, ncv=LANCZOS_VECTORS, tol=FLOAT32_RESIDUAL
        )
        return float(values[0]), vectors[:, 0]

    def normalised_margin(self) -> float:
        """The least lead of a true class over the best other one, divided by |w|^depth.

        Without biases, scaling w by c scales the scores by c^depth and leaves this as it is.
        """
        others = self.z[-1].astype(np.float64)
        others[self.truth] = -np.inf
        lead = (self.z[-1][self.truth] - others.max(axis=1)).min()
        squared_norm = np.einsum("i,i", self.w, self.w, dtype=np.float64)
        return float(lead / squared_norm ** (len(self.shapes) / 2))

    def predict(self, X: Array) -> Array:
        """The class with the highest score, for each row."""
        *hidden, (last_W, last_b) = self.layers(self.w)
        for W, b in hidden:
            X = np.maximum(X @ W + b, 0)
        return np.asarray((X @ last_W + last_b).argmax(axis=1))
