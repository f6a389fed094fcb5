"""`loop.take_steps` again, compiled by Numba. Read that first: the steps agree to rounding.

A step on a few columns spends its time on exps, so `_narrow_steps` computes several at once. A step
on many columns spends it waiting for memory, so `_wide_steps` reads each row once for both of its
uses, and the cores share the rows. The result does not depend on how many cores there are.
"""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from svmscratch._utils.arrays import Array
from svmscratch._utils.compiled import inlined, jit
from svmscratch._utils.exp import exp64
from svmscratch._utils.threads import thread_pool

# Up to this many columns, `_narrow_steps` is the faster of the two.
MOST_NARROW = 24
# Z is padded with zeros, which add nothing to any sum, so that no loop has a remainder.
# Along memory it is padded to a multiple of this many entries, for the vector instructions.
VECTOR = 16
# `_wide_steps` takes this many rows together, so it pads the rows to a multiple of that.
BLOCK = 4
# The bytes in a line of the processor's cache, and in one float64.
CACHE_LINE = 64
ENTRY_BYTES = 8
# A wide step is cut into pieces of about this many entries, for the cores to share.
PIECE = 60_000
# Each piece has its own sum, and one thread adds those up, so there are no more than this many.
MOST_PIECES = 16
# Starting threads pays only if the steps asked for come to at least this many pieces.
WORTH_THREADS = 200
# A thread looks for a piece this many times before it leaves: about as long as ten pieces take.
MOST_IDLE_POLLS = 200_000
# Outside this range, exp is within a few powers of two of float64's ends. It counts as 0 or inf.
LOWEST_POWER = -708.0
HIGHEST_POWER = 709.0

# The threads share an array of four counters, and these are their indices in it. The numbering of
# the pieces does not restart at each step: with 4 pieces to a step, step 1 has pieces 4 to 7.
OPENED = 0  # The pieces below this number may be taken. It is -1 when no steps are left.
CLAIMED = 1  # how many pieces threads have taken
DONE = 2  # how many pieces they have finished
STEPS_TAKEN = 3


class CompiledSteps:
    """Steps from w, on the distinct columns of Z.

    Equal columns, like the blank pixels of images, get equal updates. So k of them act as one
    column whose weight is their sum and whose step is k eta. That removes most of the columns that
    a change of basis would, and unlike one it never mixes columns of different sizes.

    `state` has three rows: each merged column's weight, its step k eta, and the factor 1 / k with
    which the square of its weight counts in |w|^2.
    """

    def __init__(
        self,
        Z: Array,
        w: Array,
        eta: float,
        logistic: bool,
        largest: float,
        weights: Array | None = None,
    ) -> None:
        self.logistic = logistic
        self.largest_square = largest**2

        # Equal columns get the same group number.
        numbers: dict[bytes, int] = {}
        self.group = np.array([numbers.setdefault(z.tobytes(), len(numbers)) for z in Z.T])
        _, first, self.copies = np.unique(self.group, return_index=True, return_counts=True)
        merged_w = np.bincount(self.group, w)
        self.fixed = w - (merged_w / self.copies)[self.group]  # the part of w that no step moves

        n = len(Z)
        d = len(first)
        self.narrow = d <= MOST_NARROW
        if self.narrow:
            self.Z = _aligned_zeros(d, _rounded_up(n, VECTOR))
            self.Z[:, :n] = Z[:, first].T
            self.state = _aligned_zeros(3, d)
        else:
            self.Z = _aligned_zeros(_rounded_up(n, BLOCK), _rounded_up(d, VECTOR))
            self.Z[:n, :d] = Z[:, first]
            self.state = _aligned_zeros(3, self.Z.shape[1])
        self.sample_weights = _aligned_zeros(1, _rounded_up(n, VECTOR))[0]
        self.sample_weights[:n] = 1 if weights is None else weights
        self.state[0, :d] = merged_w
        self.state[1, :d] = eta * self.copies
        self.state[2, :d] = 1 / self.copies

    def take(self, steps: int, margins_out: Array | None) -> tuple[Array, int]:
        """The iterate after `steps` more steps, or the last before an overflow, and the count."""
        if margins_out is None:
            margins_out = np.empty((0, 0))
        arguments = (
            self.Z,
            self.sample_weights,
            self.state,
            self.largest_square,
            steps,
            self.logistic,
            margins_out,
        )
        if self.narrow:
            taken = _narrow_steps(*arguments)
        else:
            # The count is rounded down to an even one, so that two cores can share it equally.
            even_count = self.Z.size // (2 * PIECE) * 2
            pieces = min(MOST_PIECES, max(1, even_count))
            totals = _aligned_zeros(pieces, self.Z.shape[1])
            counters = np.zeros(4, dtype=np.int64)
            counters[OPENED] = pieces if steps else -1
            with thread_pool(serial=pieces * steps < WORTH_THREADS) as parallel_for:
                # The threads claim pieces for themselves, so they ignore the range they are given.
                parallel_for(lambda *_: _wide_steps(*arguments, totals, counters), pieces, 1)
            taken = int(counters[STEPS_TAKEN])
        return self.fixed + self.state[0, self.group] / self.copies[self.group], taken


def _rounded_up(count: int, multiple: int) -> int:
    """The least multiple of `multiple` that is `count` or more."""
    return (count + multiple - 1) // multiple * multiple


def _aligned_zeros(rows: int, columns: int) -> Array:
    """Zeros that start on a cache line, so that no vector straddles two."""
    memory = np.zeros(rows * columns + CACHE_LINE // ENTRY_BYTES)
    bytes_to_line = -memory.ctypes.data % CACHE_LINE
    start = bytes_to_line // ENTRY_BYTES
    return memory[start : start + rows * columns].reshape(rows, columns)


@inlined
def _exp(x: float) -> float:
    """The vectorised exp, for any x."""
    value = exp64(x)
    value = 0.0 if x < LOWEST_POWER else value
    return math.inf if x > HIGHEST_POWER else value


@inlined
def _negative_derivative(margin: float, logistic: bool) -> float:
    """q = -loss'(margin), for the logistic loss or else the exponential."""
    return 1 / (1 + _exp(margin)) if logistic else _exp(-margin)


@jit
def _narrow_steps(
    columns: Array,
    sample_weights: Array,
    state: Array,
    largest_square: float,
    steps: int,
    logistic: bool,
    margins_out: Array,
) -> int:
    """Take steps on Z's transpose, so that every inner loop runs over the points."""
    w = state[0]
    eta = state[1]
    norm_factor = state[2]
    d, n = columns.shape
    q = np.empty(n)  # It holds the margins first, and then their negative derivatives.
    next_w = np.empty(d)
    for taken in range(steps):
        weight = w[0]
        for i in range(n):
            q[i] = columns[0, i] * weight
        for j in range(1, d):
            weight = w[j]
            for i in range(n):
                q[i] += columns[j, i] * weight
        for i in range(margins_out.shape[1]):
            margins_out[taken, i] = q[i]
        if logistic:
            for i in range(n):
                q[i] = sample_weights[i] * _negative_derivative(q[i], True)
        else:
            for i in range(n):
                q[i] = sample_weights[i] * _negative_derivative(q[i], False)
        squared_norm = 0.0
        for j in range(d):
            total = 0.0
            for i in range(n):
                total += columns[j, i] * q[i]
            next_w[j] = w[j] + eta[j] * total
            squared_norm += norm_factor[j] * next_w[j] * next_w[j]
        if not squared_norm < largest_square:
            return taken
        for j in range(d):
            w[j] = next_w[j]
    return steps


@jit
def _wide_steps(
    Z: Array,
    sample_weights: Array,
    state: Array,
    largest_square: float,
    steps: int,
    logistic: bool,
    margins_out: Array,
    totals: Array,
    counters: Array,
) -> None:
    """Claim pieces of steps and sum their gradients, until none is left. Every thread runs this.

    A step is over too soon to hand its pieces out from Python. So the thread that finishes a step's
    last piece updates w and opens the next step. A thread that is waiting holds no piece, so it is
    free to leave. On a busy machine it does, and the thread that it waited for does the rest.
    """
    pieces = len(totals)
    blocks = len(Z) // BLOCK
    w = state[0]
    margins = np.empty(len(Z))
    idle_polls = 0
    while idle_polls < MOST_IDLE_POLLS:
        idle_polls += 1
        opened = _atomic_read(counters, OPENED)
        number = _atomic_read(counters, CLAIMED)
        if opened < 0:
            return
        if number >= opened or not _compare_and_swap(counters, CLAIMED, number, number + 1):
            continue
        idle_polls = 0

        step, piece = divmod(number, pieces)
        start = blocks * piece // pieces * BLOCK
        stop = blocks * (piece + 1) // pieces * BLOCK
        _sum_rows(Z, sample_weights, start, stop, w, logistic, totals[piece], margins)
        for i in range(start, min(stop, margins_out.shape[1])):
            margins_out[step, i] = margins[i]

        done = _atomic_read(counters, DONE)
        while not _compare_and_swap(counters, DONE, done, done + 1):
            done = _atomic_read(counters, DONE)
        if done + 1 == opened:
            next_opened = -1
            if _update_w(state, totals, largest_square):
                counters[STEPS_TAKEN] = step + 1
                if step + 1 < steps:
                    next_opened = opened + pieces
            _compare_and_swap(counters, OPENED, opened, next_opened)


@inlined
def _sum_rows(
    Z: Array,
    sample_weights: Array,
    start: int,
    stop: int,
    w: Array,
    logistic: bool,
    total: Array,
    margins: Array,
) -> None:
    """Set total to sum(q_i z_i) over those rows. A block of rows stays in cache for both uses."""
    total.fill(0)
    for i in range(start, stop, BLOCK):
        m0 = m1 = m2 = m3 = 0.0
        for j in range(len(w)):
            m0 += Z[i, j] * w[j]
            m1 += Z[i + 1, j] * w[j]
            m2 += Z[i + 2, j] * w[j]
            m3 += Z[i + 3, j] * w[j]
        margins[i] = m0
        margins[i + 1] = m1
        margins[i + 2] = m2
        margins[i + 3] = m3
        q0 = sample_weights[i] * _negative_derivative(m0, logistic)
        q1 = sample_weights[i + 1] * _negative_derivative(m1, logistic)
        q2 = sample_weights[i + 2] * _negative_derivative(m2, logistic)
        q3 = sample_weights[i + 3] * _negative_derivative(m3, logistic)
        for j in range(len(w)):
            total[j] += q0 * Z[i, j] + q1 * Z[i + 1, j] + q2 * Z[i + 2, j] + q3 * Z[i + 3, j]


@inlined
def _update_w(state: Array, totals: Array, largest_square: float) -> bool:
    """Add up the pieces' sums and take the step, unless it overflows. Say whether it was taken."""
    w = state[0]
    eta = state[1]
    norm_factor = state[2]
    next_w = totals[0]  # It holds the sum of the pieces first.
    for piece in range(1, len(totals)):
        for j in range(len(w)):
            next_w[j] += totals[piece, j]
    squared_norm = 0.0
    for j in range(len(w)):
        next_w[j] = w[j] + eta[j] * next_w[j]
        squared_norm += norm_factor[j] * next_w[j] * next_w[j]
    if squared_norm < largest_square:
        for j in range(len(w)):
            w[j] = next_w[j]
    return squared_norm < largest_square


def _instruction(definition: Any) -> Any:
    """Declare an operation that Numba lacks, and that is written in LLVM's own instructions.

    `definition` takes the types of the arguments. It returns the operation's signature, and a
    function that writes its instructions.
    """
    return intrinsic(definition)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """A pointer to counters[index], where those are the first two arguments."""
    counters = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(counters.data, [arguments[1]])


@_instruction
def _atomic_read(typing: Any, counters: Any, index: Any) -> Any:
    """counters[index]. After this, whatever its writer wrote before it is visible too."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(_address(context, builder, signature, arguments), "acquire", 8)

    return types.int64(counters, types.int64), code


@_instruction
def _compare_and_swap(typing: Any, counters: Any, index: Any, old: Any, new: Any) -> Any:
    """Atomically set counters[index] to `new` if it is `old`, and say whether it was."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.extract_value(builder.cmpxchg(address, *arguments[2:], "seq_cst"), 1)

    return types.boolean(counters, types.int64, types.int64, types.int64), code
