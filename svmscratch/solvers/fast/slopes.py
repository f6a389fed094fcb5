"""How much each variable violates the KKT conditions, and which variables make the next block.

A variable's slope is its gradient less its group's multiplier. Its steepness is the rate at which
the dual rises as it moves in the better of the directions that its bounds allow. So the violators
are the variables whose steepness is positive.
"""

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch._utils.compiled import inlined
from svmscratch.solvers.fast.steps import Box

# A variable that does not yet violate the KKT conditions may join a block too, if it is nearer to
# doing so than this share of the violation.
NEARLY_VIOLATING = 0.2
# A block has a queue of variables to raise, and one to lower, in each of up to two groups.
QUEUES = 4


@inlined
def measure(slope: Array, beta: Array, box: Box, multipliers: Array, steepness: Array) -> float:
    """Turn `slope` from gradients into slopes, fill in the last two, and return the violation.

    As in `DualQP.multipliers`, a multiplier is halfway between the gradients of its group's maximal
    violating pair. There are two entries, and one that has no group is left at 0.
    """
    lower, upper, groups, sums = box
    violation = 0.0
    for g in range(sums if sums else 1):
        top = -np.inf
        bottom = np.inf
        for i in range(len(beta)):
            gradient = slope[i]
            rising = gradient if (groups[i] == g) & (beta[i] < upper[i]) else -np.inf
            falling = gradient if (groups[i] == g) & (beta[i] > lower[i]) else np.inf
            top = max(top, rising)
            bottom = min(bottom, falling)
        if not sums:
            violation = 2 * max(0.0, max(top, -bottom))
            break
        violation = max(violation, top - bottom)
        if top == -np.inf:
            top = bottom if bottom < np.inf else 0.0
        if bottom == np.inf:
            bottom = top
        multipliers[g] = (top + bottom) / 2

    first = multipliers[0]
    second = multipliers[1]
    for i in range(len(beta)):
        own = slope[i] - (first if groups[i] == 0 else second)
        up = own if beta[i] < upper[i] else -np.inf
        down = -own if beta[i] > lower[i] else -np.inf
        slope[i] = own
        steepness[i] = max(up, down)
    return violation


@inlined
def choose(slope: Array, steepness: Array, groups: Array, least: float, places: int) -> Array:
    """The variables that are steeper than `least`, or up to `places` of them from each queue.

    A queue's variables are dealt to its places in turn, and each place keeps the steepest that it
    is dealt. That takes one pass, and always keeps the worst violator. It is also better than
    keeping the very worst, as those tend to lie close together, where a few steps satisfy them all.
    """
    chosen = np.empty(QUEUES * places, np.int32)
    dealt = np.empty(QUEUES, np.int32)
    for queue in range(QUEUES):
        dealt[queue] = 0
    for i in range(len(slope)):
        if steepness[i] > least:
            queue = 2 * groups[i] + (1 if steepness[i] == slope[i] else 0)
            place = queue * places + np.uint32(dealt[queue]) % np.uint32(places)
            if dealt[queue] < places or steepness[i] > steepness[chosen[place]]:
                chosen[place] = i
            dealt[queue] += 1

    # Close the gaps that the shorter queues have left.
    size = 0
    for queue in range(QUEUES):
        for place in range(dealt[queue] if dealt[queue] < places else places):
            chosen[size] = chosen[queue * places + place]
            size += 1
    return chosen[:size]
