"""Theorem 4.2: descent on the exponential loss, for the points (gamma, 1) and (gamma, -1).

    L = exp(-gamma w) 2 cosh v      w <- w + eta gamma L      v <- v - eta exp(-gamma w) 2 sinh v

Each |v| is about the exponential of the one before, so the run is kept in logarithms.
"""

import math
from dataclasses import dataclass

import numpy as np

from svmscratch._utils.arrays import Array, read_only
from svmscratch.implicit_bias.theorems.rows import Row, Sides, Tally, log, log_minus

# exp of more than this is about to overflow.
LARGEST_LOG = 700.0
# Past this, log |v| is too coarse to subtract gamma w from, which is only gamma^2 of |v| by then.
BLURRED_LOG = 1e12


@dataclass(frozen=True, eq=False, repr=False)
class Divergence:
    """A run on the exponential loss, with an entry for each step from 0.

    Parameters
    ----------
    gamma : float
        The two points' margin.
    step_size : float
        The step, eta.
    start : pair of float
        The first iterate, (w_0, v_0).
    log_w : array
        The logarithm of w.
    log_v : array
        The logarithm of |v|.
    sign : array
        The sign of v.
    stopped : str or None
        Why it ended before its last step, if it did.

    Examples
    --------
    >>> from svmscratch.implicit_bias import check_two_points
    >>> check_two_points().exponential.sign[:4]
    array([ 1., -1.,  1., -1.])
    """

    gamma: float
    step_size: float
    start: tuple[float, float]
    log_w: Array
    log_v: Array
    sign: Array
    stopped: str | None

    @property
    def log_log_loss(self) -> Array:
        """log(log L), which is in range at every step. It is -inf where L <= 1."""
        log_cosh = np.logaddexp(self.log_v, log(np.log1p(np.exp(-2 * _capped(self.log_v)))))
        along = np.maximum(math.log(self.gamma) + self.log_w, -LARGEST_LOG)
        return np.where(self.log_v > BLURRED_LOG, self.log_v, log_minus(log_cosh, along))

    @property
    def unmet(self) -> list[str]:
        """The hypotheses of Theorem 4.2 that this run does not meet."""
        w, v = self.start
        hypotheses = {
            "0 <= w_0 <= 2": 0 <= w <= 2,
            "|v_0| >= 1": abs(v) >= 1,
            "gamma < 1/4": self.gamma < 1 / 4,
            "eta >= 4": self.step_size >= 4,
        }
        return [text for text, met in hypotheses.items() if not met]


def exponential_run(gamma: float, eta: float, start: tuple[float, float], steps: int) -> Divergence:
    log_w, log_v, sign = log(start[0]), log(abs(start[1])), np.sign(start[1])
    run, stopped = [(log_w, log_v, sign)], None
    for t in range(steps):
        if max(log_w, log_v) > LARGEST_LOG:
            stopped = (
                f"At step {t:,} the iterate is past float64's range, and only its logarithm is "
                "known. The next step needs its exponential, whose logarithm does not fit either."
            )
            break
        size = math.exp(log_v)
        larger = math.log(eta) + size - gamma * math.exp(log_w)  # the larger of the two terms
        log_w = np.logaddexp(log_w, math.log(gamma) + larger + math.log1p(math.exp(-2 * size)))
        if size > 0:
            move = larger + math.log(-math.expm1(-2 * size))
            sign *= np.sign(log_v - move)
            log_v = log_minus(max(log_v, move), min(log_v, move))
        run.append((log_w, log_v, sign))
    log_ws, log_vs, signs = (read_only(np.array(column)) for column in zip(*run, strict=True))
    return Divergence(gamma, eta, start, log_ws, log_vs, signs, stopped)


def divergence_rows(run: Divergence) -> list[Row]:
    """The four claims. A limit cannot be observed, so A and B are the bounds that force them."""
    t, along = np.arange(len(run.sign)), math.log(run.gamma) + run.log_w
    line = log(run.start[0] + run.step_size * run.gamma * t)
    flips = np.append(0, np.cumsum(run.sign[1:] * run.sign[:-1] < 0))
    claims = (
        ("4.2A", "log L >= gamma w", Sides(t, run.log_log_loss, along)),
        ("4.2B", "w >= w_0 + eta gamma t", Sides(t, run.log_w, line, where=t > 0)),
        ("4.2C", "|v| >= 2 gamma w", Sides(t, run.log_v, math.log(2) + along)),
        ("4.2D", "flips of v's sign >= t", Sides(t, log(flips), log(t))),
    )
    rows = []
    for name, text, sides in claims:
        tally = Tally(name, text)
        tally.add(sides)
        rows.append(tally.skipped(f"needs {' and '.join(run.unmet)}") if run.unmet else tally.row())
    return rows


def _capped(logs: Array) -> Array:
    return np.exp(np.minimum(logs, LARGEST_LOG))
