"""From a Spec and data to a model that predicts.

A classifier is an SVM for each pair of classes (`one_against_one.py`), and any other model is one
SVM (`single.py`). Either way, `solvers/methods.py` says which SVMs go to the compiled solver of
small duals, which takes many at once. The rest go to `solve`, as does any that it could not finish.

X is a float64 array or CSR matrix of finite values, and no weight is negative. Nothing is copied or
written to.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from svmscratch._utils.arrays import Array, Matrix
from svmscratch.fitting.one_against_one import fit_pairs
from svmscratch.fitting.probabilities import Calibration
from svmscratch.fitting.result import Fit
from svmscratch.fitting.single import fit_single
from svmscratch.fitting.spec import Spec
from svmscratch.solvers.methods import Options

__all__ = ["Fit", "fit", "fit_path"]


def fit(
    spec: Spec,
    X: Matrix,
    y: Any,
    weights: Array,
    options: Options,
    calibration: Calibration | None = None,
) -> Fit:
    """Fit the model. With a `calibration`, a classifier gets probabilities too."""
    return next(fit_path([spec], X, y, weights, options, calibration))


def fit_path(
    specs: Sequence[Spec],
    X: Matrix,
    y: Any,
    weights: Array,
    options: Options,
    calibration: Calibration | None = None,
) -> Iterator[Fit]:
    """A Fit for each of the specs, which differ only in C, in ascending order.

    They share their kernel rows, and each starts from the answer of the one before.
    """
    if specs[0].task == "classify":
        return fit_pairs(specs, X, y, weights, options, calibration)
    return fit_single(specs, X, y, weights, options)
