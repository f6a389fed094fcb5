"""The tuned SMO, which needs Numba.

`blocks` is for kernels, `coordinates` for the linear SVM, and `batch` for many small duals at once.
"""

from svmscratch._utils.arrays import Array
from svmscratch.solvers.dual import Answer, DualQP, Settings
from svmscratch.solvers.gram import LinearGram


def fast_smo(dual: DualQP, start: Array, settings: Settings) -> Answer:
    if isinstance(dual.K, LinearGram):
        from svmscratch.solvers.fast.coordinates import solve_coordinates as solver
    else:
        from svmscratch.solvers.fast.blocks import solve_blocks as solver
    return solver(dual, start, settings)
