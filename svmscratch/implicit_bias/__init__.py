"""Gradient descent on separable data, and the hard-margin SVM that it finds without being asked.

Many w separate such data, and the logistic loss does not mention the margin. Yet descent on that
loss always turns towards the w of largest margin. That preference is called its implicit bias.

    descent/       takes real steps, and measures an alpha from each iterate
    flow/          extrapolates those steps, by gradient flow
    alpha/         checks that the measured alpha tends to the SVM's
    limits/        does the same for data that is not separable, or has more classes
    stability/     follows steps so large that the loss rises
    theorems/      tests the paper's inequalities at every step
    experiments/   repeats the paper's experiments

"The paper" is Wu, Braverman and Lee, "Implicit Bias of Gradient Descent for Logistic Regression at
the Edge of Stability" (2023). These symbols are used throughout:

    z_i      y_i x_i, so that point i's margin is m_i = z_i . w. They are the rows of Z.
    c_i      point i's sample weight, which is 1 by default
    q_i      -c_i loss'(m_i), so that the gradient is -sum_i q_i z_i
    eta      the step size, when the loss is the sum over the points and not their mean
    w_t      the iterate after t steps
    w_hat    the SVM's w
    gamma    the SVM's geometric margin, 1 / |w_hat|
    S        the points on the SVM's margin, where z_i . w_hat = 1
"""

from typing import TYPE_CHECKING, Any

from svmscratch._utils.lazy import imported

if TYPE_CHECKING:
    from svmscratch.implicit_bias.alpha.check import check_alpha_condition
    from svmscratch.implicit_bias.alpha.geometry import Geometry, margin_geometry
    from svmscratch.implicit_bias.alpha.iterates import IterateReport, judge_iterates
    from svmscratch.implicit_bias.alpha.report import AlphaReport
    from svmscratch.implicit_bias.descent.custom_loss import CustomLoss
    from svmscratch.implicit_bias.descent.optimisers import Optimiser
    from svmscratch.implicit_bias.descent.trajectory import Trajectory, gradient_descent
    from svmscratch.implicit_bias.flow.path import Flow, gradient_flow
    from svmscratch.implicit_bias.limits.check import check_limit
    from svmscratch.implicit_bias.limits.optimiser_comparison import (
        OptimiserComparison,
        compare_optimisers,
    )
    from svmscratch.implicit_bias.limits.report import LimitReport
    from svmscratch.implicit_bias.stability.edge import EdgeRun, edge_of_stability
    from svmscratch.implicit_bias.stability.sharpness import sharpness
    from svmscratch.implicit_bias.stability.sweep import Sweep, sweep_step_sizes
    from svmscratch.implicit_bias.theorems import TheoremReport, check_theorems, check_two_points
    from svmscratch.implicit_bias.verdict import Basis, Verdict

__all__ = [
    "AlphaReport",
    "Basis",
    "CustomLoss",
    "EdgeRun",
    "Flow",
    "Geometry",
    "IterateReport",
    "LimitReport",
    "Optimiser",
    "OptimiserComparison",
    "Sweep",
    "TheoremReport",
    "Trajectory",
    "Verdict",
    "check_alpha_condition",
    "check_limit",
    "check_theorems",
    "check_two_points",
    "compare_optimisers",
    "edge_of_stability",
    "gradient_descent",
    "gradient_flow",
    "judge_iterates",
    "margin_geometry",
    "sharpness",
    "sweep_step_sizes",
]

# The public names, under the module that defines them.
_HOMES = {
    "alpha.check": ("check_alpha_condition",),
    "alpha.geometry": ("Geometry", "margin_geometry"),
    "alpha.iterates": ("IterateReport", "judge_iterates"),
    "alpha.report": ("AlphaReport",),
    "descent.custom_loss": ("CustomLoss",),
    "descent.optimisers": ("Optimiser",),
    "descent.trajectory": ("Trajectory", "gradient_descent"),
    "flow.path": ("Flow", "gradient_flow"),
    "limits.check": ("check_limit",),
    "limits.optimiser_comparison": ("OptimiserComparison", "compare_optimisers"),
    "limits.report": ("LimitReport",),
    "stability.edge": ("EdgeRun", "edge_of_stability"),
    "stability.sharpness": ("sharpness",),
    "stability.sweep": ("Sweep", "sweep_step_sizes"),
    "theorems": ("TheoremReport", "check_theorems", "check_two_points"),
    "verdict": ("Basis", "Verdict"),
}


def __getattr__(name: str) -> Any:
    """Import a name on first use, so that `gradient_descent` needs only NumPy."""
    return imported(__name__, _HOMES, name)


def __dir__() -> list[str]:
    return list(__all__)
