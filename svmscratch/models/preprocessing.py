"""Imputing and standardising the features, with values that are learnt from the training rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from svmscratch._utils.arrays import Array, Matrix
from svmscratch.data import Dataset, Scaling, imputation
from svmscratch.errors import InputError
from svmscratch.models.defaults import Standardise


@dataclass(frozen=True, eq=False)
class Preprocessing:
    """Imputation and then standardising. A step that is None is left out."""

    typical: Array | None  # the value that stands in for NaN in each feature
    scaling: Scaling | None

    @classmethod
    def fit(cls, data: Dataset, standardise: Standardise, keeps_origin: bool) -> Self:
        """Learn the steps from these rows. It imputes if the data was read with imputation."""
        if data.scaling is not None:
            raise InputError(
                "The data is already standardised. Give it raw: a model does its own standardising."
            )
        X = data.observed
        typical = None
        if data.missing is not None:
            typical = imputation.typical_values(X, data.schema)
            X = imputation.filled(X, typical)
        if not standardise:
            return cls(typical, None)
        scaling = Scaling.fit(X)
        if standardise == "numbers":
            kept = data.is_indicator
            mean = np.where(kept | keeps_origin, 0.0, scaling.mean)
            scaling = Scaling(mean, np.where(kept, 1.0, scaling.scale))
        return cls(typical, scaling)

    def apply(self, X: Matrix) -> Matrix:
        """Preprocess rows that have NaN for what is missing, as a Dataset's `observed` has."""
        if self.typical is not None:
            X = imputation.filled(X, self.typical)
        return X if self.scaling is None else self.scaling.apply(X)
