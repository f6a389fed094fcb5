"""The tuned SMO: solvers for the dual QP whose inner loops are compiled by Numba.

There are four drivers:

- `small` solves many duals at once, which share their `points`. Its compiled loop is `rounds`.
- `large` solves one dual of any size, in float32, with shrinking and a `cache`.
- `linear` solves one large dual with the linear kernel, and needs no kernel values.
- `multiclass` does the same for a MulticlassProblem, with a point's variables all in one step.

The first two are block SMO, and are built from the same parts. Read them in this order, after
`solvers/smo.py`: `steps` takes SMO steps in a block, `newton` takes a Newton step there, `slopes`
measures the violation and chooses the next block, and `rows` computes and stores kernel values.

`regularised/` has the solvers of LinearSVC and LinearSVR, which reuse the steps of `linear`.

Here a dual's violation is the gap between the gradients of its maximal violating pair, as in
LIBSVM. The multiplier lies halfway between them, so that is twice the worst of `DualQP.violations`.
"""

from svmscratch._utils.arrays import Array
from svmscratch.solvers.dual import Answer, DualQP, Settings
from svmscratch.solvers.gram import ClassGram, LinearGram, SmallClassGram


def fast_smo(dual: DualQP, start: Array, settings: Settings) -> Answer:
    """Solve one dual with the driver that suits its kernel. Numba is loaded only at this point."""
    if isinstance(dual.K, ClassGram | SmallClassGram):
        from svmscratch.solvers.fast.multiclass import solve_multiclass as solver
    elif isinstance(dual.K, LinearGram):
        from svmscratch.solvers.fast.linear import solve_linear as solver
    else:
        from svmscratch.solvers.fast.large import solve_large as solver
    return solver(dual, start, settings)
