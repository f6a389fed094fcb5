"""The Model: a trained SVM that imputes and standardises new rows, and predicts for them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Array, Matrix, as_matrix
from svmscratch.data import Dataset, Scaling, imputation
from svmscratch.data.names import Numbered
from svmscratch.data.schema import Schema
from svmscratch.decision import DecisionFunction
from svmscratch.errors import InputError, Option
from svmscratch.fitting.spec import KINDS
from svmscratch.formulations.one_class import snapped
from svmscratch.kernels import BY_NAME, Kernel
from svmscratch.multiclass import Classifier

# Standardising makes sparse data dense, so prediction does it to this many cells at a time.
DENSE_CELLS_AT_ONCE = 2**23


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """An SVM and its preprocessing. Its methods take features from before standardising.

    Parameters
    ----------
    classifier : Classifier or None
        The support vectors and coefficients of every pair of classes, if the task is to classify.
    scaling : Scaling or None
        The standardising, if there was any.
    schema : Schema or None
        The training file's columns, or None if the features are only numbered.
    label_name : str
        The name of the label's column.
    class_names : dict
        The name of each label that is a code.
    zero_based : bool
        Whether its LIBSVM files number the features from 0.
    typical : array or None
        If the model imputes, the value that stands in for NaN in each feature.
    notes : tuple of str
        The solver's notes on each SVM, the most serious first.
    warning : str
        Empty unless the solver fell short.
    kind : str
        "C-SVC", "nu-SVC", "epsilon-SVR", "nu-SVR" or "one-class".
    function : DecisionFunction or None
        The support vectors and coefficients of f, if there is no classifier.
    parameters : dict
        The C, nu and epsilon that the kind has, and any class_weight, as a list. A model file keeps
        neither these, nor the notes, nor the warning.
    predicts_likeliest : bool
        Whether a classifier predicts by its probabilities, and not by the vote.
    pooled : tuple of str
        The classes that were pooled as "rest".
    markers : tuple of str
        The values, such as -999, that stood for a missing one in the training file.

    Examples
    --------
    >>> from svmscratch import load_dataset
    >>> from svmscratch.models import fit_model
    >>> fit_model(load_dataset("iris")).names
    ['setosa', 'versicolor', 'virginica']
    """

    classifier: Classifier | None
    scaling: Scaling | None
    schema: Schema | None
    label_name: str
    class_names: Mapping[Any, str]
    zero_based: bool = False
    typical: Array | None = None
    notes: tuple[str, ...] = ()
    warning: str = ""
    kind: str = "C-SVC"
    function: DecisionFunction | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    predicts_likeliest: bool = False
    pooled: tuple[str, ...] = ()
    markers: tuple[str, ...] = ()

    @property
    def task(self) -> str:
        """One of "classify", "regress" and "outliers"."""
        return KINDS[self.kind].task

    @property
    def fitted(self) -> Classifier | DecisionFunction:
        """Whichever of `classifier` and `function` it has."""
        fitted = self.classifier or self.function
        assert fitted is not None
        return fitted

    @property
    def labels(self) -> list[Any]:
        """Each class as `predict` gives it. Only a classifier has any."""
        return [] if self.classifier is None else self.classifier.classes.tolist()

    @property
    def names(self) -> list[Any]:
        """Each class as a reader knows it: its name if it has one, or else its label."""
        return [self.class_names.get(label, label) for label in self.labels]

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """For each decision value, the classes that a positive and a negative one stand for."""
        if self.classifier is None:
            return []
        return [(1, 0)] if len(self.labels) == 2 else self.classifier.pairs

    @property
    def has_probabilities(self) -> bool:
        return self.classifier is not None and self.classifier.sigmoids is not None

    def predict(self, X: Any) -> Array:
        """Each row's label; or its value; or -1 for an outlier and otherwise +1."""
        if self.classifier is not None and self.predicts_likeliest:
            return self.classifier.classes[self.probabilities(X).argmax(axis=1)]
        if self.classifier is not None:
            return self._evaluate(self.classifier.predict, X)
        values = self.decision_values(X)[:, 0]
        return values if self.task == "regress" else np.where(values >= 0, 1, -1)

    def decision_values(self, X: Any) -> Array:
        """f(x), with a column for each of `pairs`, or one column if there are no classes.

        Of two classes, the later one is positive.
        """
        fitted = self.fitted
        if isinstance(fitted, DecisionFunction):
            values = self._evaluate(fitted.values, X)[:, np.newaxis]
            return snapped(values, fitted.intercept) if self.task == "outliers" else values
        values = self._evaluate(fitted.pair_values, X)
        if len(fitted.classes) == 2:
            return 0.0 - values  # Unlike -values, this never gives -0.0.
        return values

    def probabilities(self, X: Any) -> Array:
        """A column for each of `names`."""
        if self.classifier is None or not self.has_probabilities:
            raise InputError(
                "The model has no probabilities. Fit a classifier with ",
                Option("probability", True),
                ".",
            )
        return self._evaluate(self.classifier.probabilities, X)

    def _evaluate(self, method: Callable[[Matrix], Array], X: Any) -> Array:
        return np.concatenate([method(part) for part in self._prepared(X)])

    def _prepared(self, X: Any) -> Iterator[Matrix]:
        """The rows after imputing and standardising, in one part or in several."""
        names = self.schema.feature_names if self.schema and hasattr(X, "columns") else []
        if names and set(names) == set(X.columns):  # A data frame may have them in another order.
            X = X[names]
        X = as_matrix(X, copy=False, finite=self.typical is None)
        features = self.fitted.features
        if sparse.issparse(X) and X.shape[1] < features:  # A sparse file omits trailing zeros.
            X = sparse.csr_array((X.data, X.indices, X.indptr), shape=(X.shape[0], features))
        if self.typical is not None and X.shape[1] == features:  # Other widths are refused below.
            X = imputation.filled(X, self.typical)
        if self.scaling is None:
            yield X
            return
        rows_at_once = max(1, DENSE_CELLS_AT_ONCE // features) if sparse.issparse(X) else len(X)
        for start in range(0, X.shape[0], rows_at_once):
            with np.errstate(over="ignore"):
                scaled = self.scaling.apply(X[start : start + rows_at_once])
            if np.isinf(scaled).any():
                raise InputError("A value is so large that standardising it overflows. Correct it.")
            yield scaled


def kernel_name(kernel: Kernel) -> str:
    """The kernel's name in a model file. A kernel that has none is refused."""
    for name, kind in BY_NAME.items():
        if type(kernel) is kind:
            return name
    raise InputError(f"A model's kernel must be one of {', '.join(BY_NAME)}, not {kernel}.")


def has_names(data: Dataset) -> bool:
    """Whether the features are called anything but x0, x1, and so on."""
    if isinstance(data.feature_names, Numbered):
        return False
    return any(name != f"x{j}" for j, name in enumerate(data.feature_names))
