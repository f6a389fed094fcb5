"""Integrating the gradient flow until it reaches its limit, or can go no further.

`path.py` has the equations, and defines the normalised time s and the sum A. The time s is cut into
ever longer intervals. After each, a test compares the states at its two ends, to see whether the
limit has been reached. An interval is integrated as one or more segments, by `segment.py`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from svmscratch._numerics.pairs import term_sizes
from svmscratch._utils.arrays import EPS, Matrix
from svmscratch._utils.progress import Progress
from svmscratch.implicit_bias.descent.losses import Loss
from svmscratch.implicit_bias.flow.segment import (
    NEAR_ENTRY_WORK,
    State,
    segment,
    shares_and_log_total,
)

# The error in a margin that one step may make. Nearby paths of the flow draw together, so such
# errors die away and do not change the limit.
STEP_TOLERANCE = 1e-6
# A step that takes more operations than this is costly.
COSTLY_STEP = 1e9
# A costly step may make this larger error, so that fewer steps are needed.
COSTLY_STEP_TOLERANCE = 1e-3
# The flow has settled when the measured alpha moves by less than this (relative l1) in an interval.
SETTLED = 1e-9
# That interval must raise log t by at least this much: slow change alone does not show arrival.
LONG_INTERVAL = 1e3
# After large steps the gradient is tiny, and w barely moves until t has grown. One Euler step
# covers that wait, up to where the sum A of the measured alphas is this.
STANDSTILL = 1e-4
# The first interval is about as long as it takes log t to grow by 1, but no longer than this.
LONGEST_FIRST_INTERVAL = 1e9
# Each interval is this many times as long as the one before.
INTERVAL_GROWTH = 4
# Past this log t, its rounding error is as large as log(a_i), which is log(eta t) less a margin.
LARGEST_LOG_T = 1e15
# s grows as log t / gamma^2, so no margin that float64 can show takes it past this.
LARGEST_S = LARGEST_LOG_T / EPS**2
# The integration gives up after this many steps.
MOST_STEPS = 15_000
# A step may factorise a rank x rank matrix, so the arithmetic operations are bounded too.
MOST_OPERATIONS = 1e13
# An interval that takes more than this many steps is only following rounding error.
MOST_INTERVAL_STEPS = 1500
# It is allowed this many more for each dimension.
INTERVAL_STEPS_PER_RANK = 20
# A record is kept each time log t has grown by this factor,
RECORD_SPACING = 1.06
# and then by this much more, which keeps the records apart while log t is near 0.
RECORD_GAP = 0.1
TOO_FEW_DIGITS = "float64 has too few digits to extrapolate any further"

# A test of whether the limit is reached. It takes Z, and the states at both ends of an interval.
Arrival = Callable[[Matrix, State, State], bool]


@dataclass(frozen=True, eq=False)
class Integration:
    """The recorded states, and how the integration ended. The fields are as in a Flow."""

    states: list[State]
    settled: bool = False
    stopped: str | None = None
    out_of_digits: bool = False


def integrate(
    Z: Matrix,
    loss: Loss,
    state: State,
    log_eta: float,
    end: float,
    arrived: Arrival | None,
    progress: Progress,
) -> Integration:
    """Follow the flow from that state, until it has `arrived` or log(eta t) = end."""
    state = _skip_standstill(Z, loss, state, end)
    rank = min(Z.shape)
    costly = rank**3 + NEAR_ENTRY_WORK * len(Z) * rank > COSTLY_STEP
    tolerance = COSTLY_STEP_TOLERANCE if costly else STEP_TOLERANCE
    length = _first_interval(loss, state)
    records = [state]
    steps = 0
    work = 0.0
    while state.log_eta_t < end:
        interval_start = state
        goal = state.s + length
        step_limit = steps + MOST_INTERVAL_STEPS + INTERVAL_STEPS_PER_RANK * rank
        while state.s < goal:
            segment_start = state
            for state in segment(Z, loss, segment_start, goal, end, tolerance):
                steps += 1
                work += state.work
                if state.log_eta_t >= end:
                    return Integration([*records, state])
                last_recorded_log_t = records[-1].log_eta_t - log_eta
                if state.log_eta_t - log_eta > RECORD_SPACING * last_recorded_log_t + RECORD_GAP:
                    records.append(state)
                progress("gradient flow", steps, None)

            took_no_step = state is segment_start
            too_late = state.log_eta_t - log_eta > LARGEST_LOG_T or goal > LARGEST_S
            if took_no_step or too_late or steps > step_limit:
                states = _ending_with(records, state)
                return Integration(states, stopped=TOO_FEW_DIGITS, out_of_digits=True)
            if steps > MOST_STEPS or work > MOST_OPERATIONS:
                why = f"the extrapolation reached its limit of work, at {steps:,} integration steps"
                return Integration(_ending_with(records, state), stopped=why)

        if arrived is not None and arrived(Z, interval_start, state):
            # The last interval's start is kept too, because the direction is read from that move.
            by_s = {record.s: record for record in (*records, interval_start, state)}
            return Integration([by_s[s] for s in sorted(by_s)], settled=True)
        length *= INTERVAL_GROWTH
    return Integration(records)


def alpha_has_settled(Z: Matrix, before: State, after: State) -> bool:
    """Whether alpha stayed the same over a long interval, and no point's alpha is still growing.

    A point whose alpha is too small to count yet, but grows, will change the others in the end.
    """
    move = after.position - before.position
    w_move = move[:-1]
    log_t_move = move[-1]
    if not log_t_move >= LONG_INTERVAL:
        return False
    old = np.exp(before.log_alpha)
    new = np.exp(after.log_alpha)
    # The terms of z_i . w can be this many times their sum, which magnifies its rounding error.
    shares = new / new.sum()
    counted = shares > EPS
    cancellation = shares[counted] @ term_sizes(Z[counted], w_move) / log_t_move
    tolerance = SETTLED + 10 * EPS * cancellation
    fastest_growth = (after.log_alpha - before.log_alpha).max() / log_t_move
    return bool(np.abs(new - old).sum() <= tolerance * new.sum() and fastest_growth <= tolerance)


def _skip_standstill(Z: Matrix, loss: Loss, state: State, end: float) -> State:
    """Advance by one Euler step to where A = STANDSTILL, if A is still below that."""
    shares, log_total = shares_and_log_total(loss, state.log_alpha, state.log_eta_t)
    log_t_move = min(math.log(STANDSTILL) - log_total, end - state.log_eta_t)
    if log_t_move <= 0:
        return state
    # While w is nearly still, A grows in proportion to t, and s grows by as much as A does.
    s_move = math.exp(min(log_total + log_t_move, 0)) - math.exp(log_total)
    w_move = s_move * (shares @ Z)
    log_alpha = state.log_alpha + log_t_move - Z @ w_move
    return State(loss, state.position + np.append(w_move, log_t_move), state.velocity, log_alpha)


def _first_interval(loss: Loss, state: State) -> float:
    """Its length in s is A, because d(log t)/ds = 1 / A."""
    _, log_total = shares_and_log_total(loss, state.log_alpha, state.log_eta_t)
    if log_total > math.log(LONGEST_FIRST_INTERVAL):
        return LONGEST_FIRST_INTERVAL
    return math.exp(log_total)


def _ending_with(records: list[State], last: State) -> list[State]:
    return records if records[-1].s == last.s else [*records, last]
