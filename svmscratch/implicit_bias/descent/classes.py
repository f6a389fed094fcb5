"""A MulticlassProblem as descent sees it: points z that each ask for z . w > 0, and the softmax.

There is a z for each pair of a point and a wrong class, and w is W with its rows end to end. The
hard-margin SVM of those z is Crammer and Singer's. They are never stored: see `_numerics/pairs.py`.
"""

from dataclasses import dataclass
from typing import Any

from svmscratch._numerics.pairs import Pairs
from svmscratch._utils.arrays import Array, Matrix
from svmscratch.errors import InputError, Option
from svmscratch.formulations import MulticlassProblem
from svmscratch.implicit_bias.descent.losses import Loss, Softmax
from svmscratch.implicit_bias.descent.points import check_size_and_weights, sample_weights


@dataclass(frozen=True, eq=False)
class LossPoints:
    """The points z, their loss, and where each belongs among the problem's rows and classes."""

    Z: Matrix
    loss: Loss
    has_row: Array  # (n,) or (n, classes): True where there is a z


def class_points(problem: MulticlassProblem, loss: Any, columns: Array | slice) -> LossPoints:
    """The pairs of `problem.rows`, in those columns of X. `loss` is what the user asked for."""
    if loss != "logistic":
        raise InputError(
            "With a score for each class, the loss is the softmax, which is the logistic loss's "
            "form for many classes. Leave out ",
            Option("loss"),
            ".",
        )
    check_size_and_weights(problem)
    rows = problem.rows
    Z = Pairs.of(problem.X[rows][:, columns], problem.labels[rows], len(problem.classes))
    weights = sample_weights(problem)
    softmax = Softmax(Z.points, weights=None if weights is None else weights[Z.points])
    has_row = ~problem.is_own & (problem.bounds > 0)[:, None]
    return LossPoints(Z, softmax, has_row)
