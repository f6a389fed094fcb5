"""Gradient flow on data that is only partly separable: one flow for each of w's two parts.

The stuck points are those that cannot be separated. One part of w lies in their span, V, and
converges. The other part is orthogonal to V, and grows for ever.

One flow cannot follow both parts. The stuck points' gradients cancel only to rounding, and by
eta t = 1e16 that rounding is as large as the separable points' whole gradient. So the stuck points
are followed alone until their part of w has converged. That part is then frozen, and the flow goes
on with the separable points, projected orthogonally to the stuck ones. Both flows borrow from the
prediction which points are stuck, and nothing else.
"""

from svmscratch._numerics.pairs import in_basis
from svmscratch._utils.arrays import Array, Matrix
from svmscratch._utils.progress import Progress
from svmscratch.implicit_bias.descent.records import Records
from svmscratch.implicit_bias.flow.integration import alpha_has_settled
from svmscratch.implicit_bias.flow.path import Flow, flow_from
from svmscratch.implicit_bias.flow.segment import State
from svmscratch.implicit_bias.limits.offset import margin_error
from svmscratch.implicit_bias.limits.prediction import Prediction

# The test for convergence takes a Newton step, which is costly. So it is tried only once the
# margins change by less than this over an interval of the flow.
NEARLY_STILL = 1e-4


def stuck_flow(prediction: Prediction, eta: float, records: Records, progress: Progress) -> Flow:
    """The flow of the stuck points alone. Its w is how far w has moved, in `stuck_basis`."""
    stuck_loss = prediction.stuck_loss
    assert stuck_loss is not None

    def arrived(Z: Matrix, before: State, after: State) -> bool:
        nearly_still = margin_error(before.margins, after.margins) <= NEARLY_STILL
        return nearly_still and stuck_loss.is_minimised_at(after.margins)

    Z = prediction.Z[prediction.stuck]
    margins = Z @ records.w[-1]
    points = in_basis(Z, prediction.stuck_basis)
    return flow_from(points, stuck_loss.loss, margins, eta, records.steps, arrived, progress)


def separable_flow(
    prediction: Prediction, eta: float, records: Records, offset: Array, progress: Progress
) -> Flow:
    """The flow of the projected separable points, with w's part in V frozen at `offset`."""
    basis = prediction.stuck_basis
    last_w = records.w[-1]
    w = last_w - basis @ (last_w @ basis) + offset
    margins = prediction.separable_margins(w)
    loss = prediction.loss.of_rows(~prediction.stuck)
    points = prediction.projected
    return flow_from(points, loss, margins, eta, records.steps, alpha_has_settled, progress)
