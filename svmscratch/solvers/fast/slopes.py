"""How much each variable violates the KKT conditions, and which variables make the next block.

A variable's slope is its gradient less its group's multiplier. Its steepness is the rate at which
the dual rises as it moves in the better of the directions that its bounds allow. So the violators
are the variables whose steepness is positive.
"""

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch._utils.compiled import inlined, inlined_without_nan
from svmscratch.solvers.fast.steps import Box

# A variable that does not yet violate the KKT conditions may join a block too, if it is nearer to
# doing so than this share of the violation.
NEARLY_VIOLATING = 0.2
# A block has a queue of variables to raise, and one to lower, in each of up to two groups.
QUEUES = 4


@inlined_without_nan
def measure(slope: Array, beta: Array, box: Box, multipliers: Array, steepness: Array) -> float:
    """Turn `slope` from gradients into slopes, fill in the last two, and return the violation.

    As in `DualQP.multipliers`, a multiplier is halfway between the gradients of its group's maximal
    violating pair. There are at most two. If there are no sums, there is one, which stays 0.
    """
    lower, upper, groups, sums = box
    for g in range(sums):
        top = -np.inf
        bottom = np.inf
        for i in range(len(beta)):
            gradient = slope[i]
            rising = gradient if (groups[i] == g) & (beta[i] < upper[i]) else -np.inf
            falling = gradient if (groups[i] == g) & (beta[i] > lower[i]) else np.inf
            top = rising if rising > top else top
            bottom = falling if falling < bottom else bottom
        if top == -np.inf:
            top = bottom if bottom < np.inf else 0.0
        if bottom == np.inf:
            bottom = top
        multipliers[g] = (top + bottom) / 2

    first = multipliers[0]
    last = multipliers[-1]
    steepest = 0.0
    for i in range(len(beta)):
        own = slope[i] - (first if groups[i] == 0 else last)
        up = own if beta[i] < upper[i] else -np.inf
        down = -own if beta[i] > lower[i] else -np.inf
        steeper = up if up > down else down
        steepest = steeper if steeper > steepest else steepest
        slope[i] = own
        steepness[i] = steeper
    return 2 * steepest


@inlined
def choose(slope: Array, steepness: Array, groups: Array, least: float, places: int) -> Array:
    """The variables that are steeper than `least`, or up to `places` of them from each queue.

    A queue's variables are dealt to its places in turn, and each place keeps the steepest that it
    is dealt. That takes one pass, and always keeps the worst violator. It is also better than
    keeping the very worst, as those tend to lie close together, where a few steps satisfy them all.
    """
    chosen = np.empty(QUEUES * places, np.int32)
    next_place = np.empty(QUEUES, np.int32)
    lengths = np.empty(QUEUES, np.int32)
    for queue in range(QUEUES):
        next_place[queue] = 0
        lengths[queue] = 0

    for i in range(len(slope)):
        if steepness[i] > least:
            queue = 2 * groups[i] + (1 if steepness[i] == slope[i] else 0)
            place = queue * places + next_place[queue]
            next_place[queue] = next_place[queue] + 1 if next_place[queue] + 1 < places else 0
            if lengths[queue] < places:
                lengths[queue] += 1
                chosen[place] = i
            elif steepness[i] > steepness[chosen[place]]:
                chosen[place] = i

    # Close the gaps that the shorter queues have left.
    size = 0
    for queue in range(QUEUES):
        for place in range(lengths[queue]):
            chosen[size] = chosen[queue * places + place]
            size += 1
    return chosen[:size]
