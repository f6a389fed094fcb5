"""Measuring the three parts of descent's limit along a run: the offset, the direction and alpha.

Each is measured at real steps, and then along its flow if there is one, and compared with its
prediction.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from svmscratch._numerics.pairs import term_sizes
from svmscratch._utils.arrays import EPS, Array, read_only
from svmscratch.implicit_bias.descent.measured_alpha import capped_exp, relative_l1
from svmscratch.implicit_bias.descent.records import (
    MOST_MEASURED,
    Records,
    last_record_by,
    measured_steps,
    thinned,
)
from svmscratch.implicit_bias.flow.integration import LONG_INTERVAL
from svmscratch.implicit_bias.flow.path import Flow
from svmscratch.implicit_bias.limits.offset import margin_error
from svmscratch.implicit_bias.limits.prediction import Prediction
from svmscratch.implicit_bias.limits.report import Approach

# A slope is taken from where log t was this share of its value, as two records can be very close.
SLOPE_START = 0.9


@dataclass(frozen=True, eq=False)
class Part:
    """One part of the limit, as a run showed it."""

    measured: Array  # at the last time reached
    approach: Approach
    flow: Flow | None
    error_bound: float  # An error up to this may be only rounding, or motion too slow to see.
    history: Array | None = None  # for alpha: the support vectors' measured ones, at each time


def offset_part(prediction: Prediction, records: Records, flow: Flow | None) -> Part:
    """The part of w that lies in the span of the stuck points."""
    log_t, W = _real_steps(records)
    in_basis = W @ prediction.stuck_basis
    if flow is not None:
        in_basis = np.vstack([in_basis, in_basis[-1] + flow.w[_flow_records(flow)]])
    offsets = in_basis @ prediction.stuck_basis.T

    Z = prediction.Z[prediction.stuck]
    target = Z @ prediction.offset
    errors = [margin_error(Z @ v, target) for v in offsets]
    return Part(offsets[-1], _approach(log_t, flow, errors), flow, prediction.offset_error_bound)


def alpha_part(
    prediction: Prediction, eta: float, records: Records, flow: Flow | None, offset: Array
) -> Part:
    """eta t q on the separable points. `offset` is the measured one."""
    log_t, W = _real_steps(records)

    def log_alphas() -> Iterator[Array]:
        for log_eta_t, w in zip(np.log(eta) + log_t, W, strict=True):
            yield log_eta_t - prediction.offsets_at(w)
        if flow is not None:
            yield from (flow.log_alpha[k] for k in _flow_records(flow))

    errors = []
    history = []
    for log_alpha in log_alphas():
        alpha = prediction.with_stuck_rows(capped_exp(log_alpha))
        errors.append(relative_l1(alpha, prediction.alpha))
        history.append(alpha[prediction.alpha > 0])
    error_bound = _alpha_error_bound(prediction, W, flow, offset)
    return Part(alpha, _approach(log_t, flow, errors), flow, error_bound, np.array(history))


def direction_part(prediction: Prediction, records: Records, alpha: Part) -> Part:
    """The slope of w against log t, orthogonally to the stuck points."""
    assert prediction.svm is not None
    flow = alpha.flow
    real_log_t, W = _real_steps(records)
    W = W - W @ prediction.stuck_basis @ prediction.stuck_basis.T
    if flow is not None:
        W = np.vstack([W, W[-1] + prediction.unprojected(flow.w[_flow_records(flow)])])

    log_t = alpha.approach.log_t
    # A slope reaches no further back than the interval over which the flow is seen to settle.
    # After a huge step, w stands still through nearly all the log t before that interval.
    slope_starts = np.maximum(SLOPE_START * log_t, log_t - LONG_INTERVAL)
    earlier = [last_record_by(log_t, start) for start in slope_starts]
    spans = log_t - log_t[earlier]
    spans = np.where(spans > 0, spans, np.inf)  # A record with none before it gets a slope of 0.
    slopes = (W - W[earlier]) / spans[:, None]
    length = float(np.linalg.norm(prediction.direction))
    errors = np.linalg.norm(slopes - prediction.direction, axis=1) / length

    # The direction is sum_i alpha_i z_i. Its terms can be this many times as long as their sum,
    # which magnifies an error in alpha.
    cancellation = prediction.svm.radius / prediction.svm.solution.gamma
    error_bound = cancellation * (alpha.error_bound + alpha.approach.final)
    return Part(slopes[-1], _approach(real_log_t, flow, errors), flow, error_bound)


def _alpha_error_bound(prediction: Prediction, W: Array, flow: Flow | None, offset: Array) -> float:
    """The relative error in the measured alpha that need not mean that the prediction is wrong.

    Alpha is proportional to exp(-margin), so its relative error is the error in the margins of the
    points on the SVM's margin, S. That has three sources. Each is given a factor for safety.
    """
    svm = prediction.svm
    assert svm is not None
    # The error falls as exp(-rate log t). If that is next to nothing over the interval of log t by
    # which the flow counts as settled, then any error may be one that is still falling.
    if svm.rate * LONG_INTERVAL < 1:
        return np.inf
    flow_move = np.zeros(W.shape[1])
    if flow is not None:
        flow_move = np.abs(prediction.unprojected(flow.w[-1]))
    largest_w = np.abs(W).max(axis=0) + flow_move
    on_margin = prediction.near[svm.S]
    margin_terms = term_sizes(prediction.Z[~prediction.stuck][on_margin], largest_w)
    # 1. Rounding in the terms of z_i . w.
    from_products = 100 * EPS * prediction.loss.tail.rate * margin_terms.max()
    # 2. The error in each entry of the projected points, multiplied by how far the flow moved w.
    from_projection = 10 * svm.noise * flow_move.sum()
    # 3. The difference between the margins that the measured and the predicted offset give.
    from_offset = 2 * np.abs(prediction.offsets_at(offset)[on_margin] - svm.offsets[svm.S]).max()
    return from_products + from_projection + from_offset


def _real_steps(records: Records) -> tuple[Array, Array]:
    """log t and w, at the real steps that are measured."""
    measured = measured_steps(len(records.t))
    log_t = np.log(np.maximum(records.t[measured], 1))
    return log_t, np.array([records.w[k] for k in measured])


def _flow_records(flow: Flow) -> Array:
    """The indices of the flow's records that are measured."""
    return thinned(0, len(flow.log_t), MOST_MEASURED)


def _approach(real_log_t: Array, flow: Flow | None, errors: Sequence[float] | Array) -> Approach:
    log_t = real_log_t
    if flow is not None:
        log_t = np.append(real_log_t, flow.log_t[_flow_records(flow)])
    extrapolated = np.arange(len(log_t)) >= len(real_log_t)
    return Approach(read_only(log_t), read_only(np.array(errors)), read_only(extrapolated))
