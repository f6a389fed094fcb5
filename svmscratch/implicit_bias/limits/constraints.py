"""Labelled data as points z that each ask for z . w > 0, whatever the number of classes.

With two classes, z_i = y_i x_i. With more, there is a z for each point and each wrong class: see
`descent/classes.py`.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from svmscratch._numerics.pairs import Pairs
from svmscratch._utils.arrays import Array, as_matrix, dense
from svmscratch.errors import InputError
from svmscratch.formulations import MulticlassProblem
from svmscratch.implicit_bias.descent.classes import class_points
from svmscratch.implicit_bias.descent.custom_loss import CustomLoss
from svmscratch.implicit_bias.descent.features import loss_on
from svmscratch.implicit_bias.descent.losses import Loss
from svmscratch.implicit_bias.descent.points import among_zeros, signed_points, used_columns
from svmscratch.problem import Problem, as_labels, sorted_classes


@dataclass(frozen=True, eq=False)
class Constraints:
    """The points z as the rows of Z, and where each row and column belongs in the data."""

    Z: Array | Pairs  # without the rows of weight 0, or the columns of X that are all zero
    loss: Loss
    classes: Array
    labels: Array  # the index of each row's class
    has_row: Array  # (n,) or (n, classes): True where there is a z
    has_column: Array  # (d,) or (classes, d): True where Z has a column

    def by_row(self, values: Array) -> Array:
        """A value for each z, in the shape (n,) or (n, classes). A point's own class has 0."""
        return among_zeros(values, self.has_row, self.has_row.shape)

    def by_column(self, w: Array) -> Array:
        """w in the shape (d,) or (classes, d)."""
        return among_zeros(w, self.has_column, self.has_column.shape)


def constraints_of(
    X: Any, y: Any, sample_weight: Any = None, loss: str | CustomLoss = "logistic"
) -> Constraints:
    X = as_matrix(X)
    y = as_labels(y, X.shape[0])
    classes = sorted_classes(y)
    labels = np.searchsorted(classes, y)
    problem: Problem | MulticlassProblem
    if len(classes) > 2:
        problem = MulticlassProblem(X, y, sample_weight=sample_weight)
    else:
        problem = Problem(X, y, intercept=False, sample_weight=sample_weight)
    used = dense(abs(X[problem.rows]).sum(axis=0)) > 0
    if not used.any():
        raise InputError("X is all zeros, so there is no gradient to follow. Check the data.")

    if isinstance(problem, MulticlassProblem):
        pairs = class_points(problem, loss, np.flatnonzero(used))
        has_column = np.tile(used, (len(classes), 1))
        return Constraints(pairs.Z, pairs.loss, classes, labels, pairs.has_row, has_column)
    Z, _ = used_columns(signed_points(problem))
    return Constraints(Z, loss_on(problem, loss), classes, labels, problem.bounds > 0, used)
