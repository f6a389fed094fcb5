"""A classifier's arrays in LIBSVM's layout and signs, under the names that exporters read."""

import warnings
from dataclasses import replace

import numpy as np
import sklearn

from svmscratch._utils.arrays import Array, dense
from svmscratch.multiclass import Classifier


def warn_as_scikit_learn_does(what: str, stacklevel: int) -> None:
    """Changing the import must not hide that a program is about to stop working with the other."""
    if tuple(map(int, sklearn.__version__.split(".")[:2])) >= (1, 9):
        warnings.warn(
            f"{what} was deprecated in scikit-learn 1.9. svmscratch keeps it, so this matters "
            "only if your program must also run with sklearn.svm.",
            FutureWarning,
            stacklevel=stacklevel + 1,
        )


class LibsvmAttributes:
    """Each is a view of the fitted model, so none makes a pickle larger."""

    _model: Classifier

    @property
    def probA_(self) -> Array:
        """Platt's A for each pair of classes. It is empty if there are no probabilities."""
        values = self._probA
        warn_as_scikit_learn_does("Attribute `probA_`", stacklevel=2)
        return values

    @property
    def probB_(self) -> Array:
        """Platt's B, likewise."""
        values = self._probB
        warn_as_scikit_learn_does("Attribute `probB_`", stacklevel=2)
        return values

    @property
    def _probA(self) -> Array:
        return np.empty(0) if self._model.sigmoids is None else self._model.sigmoids[:, 0]

    @property
    def _probB(self) -> Array:
        return np.empty(0) if self._model.sigmoids is None else self._model.sigmoids[:, 1]

    @property
    def _n_support(self) -> Array:
        return self._model.support_counts

    @property
    def _intercept_(self) -> Array:
        return self._model.intercepts

    @property
    def _dual_coef_(self) -> Array:
        return self._model.coefficients

    @_dual_coef_.setter
    def _dual_coef_(self, coefficients: Array) -> None:
        """Predictions then use the new coefficients, as they do in scikit-learn."""
        model = replace(self._model, coefficients=np.array(dense(coefficients), dtype=float))
        w = None if model.w is None else dense(model.by_pair().T @ model.support_vectors)
        self._model = replace(model, w=w)
