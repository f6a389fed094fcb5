"""The alpha that one iterate of descent shows. Nothing here comes from the SVM.

A step of plain gradient descent adds eta sum_i q_i z_i to w, where q_i = -loss'(z_i . w) is about
exp(-z_i . w) once the margins are large. Late in a run w_t grows like w_hat log t, where w_hat is
the SVM's w, so that step is also about w_hat / t. Together these give

    w_hat = sum_i a_i z_i,    where    a_i = eta t exp(-z_i . w_t)

That is the SVM's own formula for w, with a_i in place of alpha_i. So we call a the measured alpha.

A sample weight c_i is a factor of q_i, and so of a_i. A user's loss may have the tail
a exp(-k m), for two constants a and k. Then q_i has the factor a k, and w_t grows like
(w_hat / k) log t. So in general

    a_i = eta t c_i a k^2 exp(-k z_i . w_t)

Another optimiser, or another tail, needs a form without the step size and the time. Call
p = q / sum(q) the shares of the gradient, and g = sum_i p_i z_i the normalised gradient. The SVM's
alphas sum to |w_hat|^2, so if p is in proportion to them, then |g|^2 = 1 / sum(alpha). That gives
the step-free alpha,

    a = p / |g|^2

Then sum_i a_i z_i = g / |g|^2, and if that w gives every point a margin of 1 or more, a is optimal.
"""

import math

import numpy as np

from svmscratch._utils.arrays import Array, Matrix
from svmscratch.implicit_bias.descent.losses import Loss, shares_of
from svmscratch.implicit_bias.descent.optimisers import Optimiser

# A measured alpha above exp(this) is reported as exp(this), so that sums of them stay finite.
LARGEST_LOG_ALPHA = 600.0
# |g|^2 counts as at least this, so that a stays finite. g is 0 only if the data is not separable.
SMALLEST_SQUARED_GRADIENT = 1e-290


def has_timed_alpha(optimiser: Optimiser, loss: Loss) -> bool:
    """Whether a run's alpha is measured with eta t, and not in the step-free form."""
    return optimiser.plain and loss.exponential_tail


def alpha_at(Z: Matrix, loss: Loss, optimiser: Optimiser, eta: float, t: int, w: Array) -> Array:
    """The measured alpha at step t, in the form that suits the optimiser and the loss."""
    if has_timed_alpha(optimiser, loss):
        return capped_exp(log_timed_alpha(Z, loss, eta, t, w))
    margins = loss.margins(Z @ w)
    if not loss.has_shares(margins):
        return np.zeros(len(margins))  # There is no gradient for a point to have a share of.
    shares = shares_of(loss.log_derivatives(margins))
    return step_free_alpha(shares, Z.T @ shares)


def log_timed_alpha(Z: Matrix, loss: Loss, eta: float, t: int, w: Array) -> Array:
    """log a_i. Step 0 has no log t, and is measured as if it were step 1."""
    log_eta_t = math.log(eta) + math.log(max(t, 1))
    return log_eta_t + 2 * math.log(loss.tail.rate) + loss.log_tails(loss.margins(Z @ w))


def capped_exp(log_alpha: Array) -> Array:
    """The measured alpha from its logarithm, cut off where it would overflow."""
    return np.exp(np.minimum(log_alpha, LARGEST_LOG_ALPHA))


def shares_and_gradient(Z: Matrix, loss: Loss, w: Array) -> tuple[Array, Array]:
    """The shares p and the normalised gradient g, at w."""
    log_q = loss.log_derivatives(loss.margins(Z @ w))
    shares = shares_of(log_q)
    return shares, Z.T @ shares


def step_free_alpha(shares: Array, g: Array) -> Array:
    """p / |g|^2."""
    return shares / max(g @ g, SMALLEST_SQUARED_GRADIENT)


def relative_l1(alpha: Array, target: Array) -> float:
    """The l1 distance from the target, as a share of the target's l1 norm.

    From a target of 0 the distance is measured against alpha itself, so it is 1 unless both are 0.
    """
    if not (target.any() or alpha.any()):
        return 0.0
    size = np.abs(target).sum() if target.any() else alpha.sum()
    return float(np.abs(alpha - target).sum()) / float(size)
