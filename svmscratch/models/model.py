"""A trained classifier, with everything needed to treat new data as its training data was."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Array, Matrix, as_matrix
from svmscratch._utils.progress import Progress, silent
from svmscratch.data import Dataset, Scaling, imputation
from svmscratch.data.labels import refuse_measurement
from svmscratch.data.names import Numbered
from svmscratch.data.schema import Schema
from svmscratch.errors import ConvergenceWarning, InputError
from svmscratch.kernels import BY_NAME, RBF, Kernel, scaled_gamma
from svmscratch.models.preprocessing import Preprocessing
from svmscratch.multiclass import Classifier, fit_pairs
from svmscratch.problem import Problem
from svmscratch.solution import Solution
from svmscratch.solvers.methods import Options
from svmscratch.solvers.solve import solve_quietly

FILLED_AT_ONCE = 2**23  # cells of sparse data that are standardised together, in prediction


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A classifier and its preprocessing. Its methods take features from before standardising.

    Parameters
    ----------
    classifier : Classifier
        The support vectors and coefficients of every pair of classes.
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
        What the solver said of each pair of classes, the most serious first.
    warning : str
        Empty unless the solver fell short. A model file keeps neither this nor the notes.

    Examples
    --------
    >>> from svmscratch import load_dataset
    >>> from svmscratch.models import fit_model
    >>> fit_model(load_dataset("iris")).names
    ['setosa', 'versicolor', 'virginica']
    """

    classifier: Classifier
    scaling: Scaling | None
    schema: Schema | None
    label_name: str
    class_names: Mapping[Any, str]
    zero_based: bool = False
    typical: Array | None = None
    notes: tuple[str, ...] = ()
    warning: str = ""

    @property
    def names(self) -> list[Any]:
        """Each class as a reader knows it: its name if it has one, or else its label."""
        return [self.class_names.get(label, label) for label in self.classifier.classes.tolist()]

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """For each decision value, the classes that a positive and a negative one stand for."""
        return [(1, 0)] if len(self.classifier.classes) == 2 else self.classifier.pairs

    def predict(self, X: Any) -> Array:
        """The label of each row."""
        return np.concatenate([self.classifier.predict(part) for part in self._prepared(X)])

    def decision_values(self, X: Any) -> Array:
        """f(x), with a column for each of `pairs`. Of two classes, the later one is positive."""
        values = np.concatenate([self.classifier.pair_values(part) for part in self._prepared(X)])
        return 0.0 - values if len(self.classifier.classes) == 2 else values

    def _prepared(self, X: Any) -> Iterator[Matrix]:
        X = as_matrix(X, copy=False, finite=self.typical is None)
        features = self.classifier.features
        if sparse.issparse(X) and X.shape[1] < features:  # a sparse file omits trailing zeros
            X = sparse.csr_array((X.data, X.indices, X.indptr), shape=(X.shape[0], features))
        if self.typical is not None and X.shape[1] == features:  # Other widths are refused below.
            X = imputation.filled(X, self.typical)
        if self.scaling is None:
            yield X
            return
        step = max(1, FILLED_AT_ONCE // features) if sparse.issparse(X) else len(X)
        for start in range(0, X.shape[0], step):
            yield self.scaling.apply(X[start : start + step])


def fit_model(
    data: Dataset,
    *,
    C: float = 1.0,
    kernel: Kernel | Callable[[Matrix], Kernel] = lambda X: RBF(scaled_gamma(X)),
    intercept: bool = True,
    standardise: bool = False,
    as_classes: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> Model:
    """Fit an SVM to each pair of classes.

    Parameters
    ----------
    data : Dataset
        Labelled points, not yet standardised. If they were imputed, the model imputes.
    C : float
        The price of slack.
    kernel : kernel or callable
        A kernel, or a function that makes one from the features after any standardising. The
        default is an RBF with gamma = 1 / (features * variance).
    intercept : bool
        Whether each SVM has a b.
    standardise : bool
        Whether the model standardises its features, in training and in prediction.
    as_classes : bool
        Take each value of the label as a class, even if it looks like a measurement.
    progress : callable
        Called with (task, done, total).
    **options
        As for `solve`.

    Returns
    -------
    Model
        It predicts, and can be saved.

    Examples
    --------
    >>> from svmscratch import load_dataset
    >>> fit_model(load_dataset("iris"), standardise=True).predict([[5, 3.5, 1.4, 0.2]]).tolist()
    [0]
    """
    if data.y is None:
        raise InputError(f"{data.name} has no labels to learn from. Give it a column of them.")
    if len(data.classes) < 2:
        raise InputError(
            f"'{data.label_name}' has only one class, {data.label_text(data.y[0])}, and a "
            "classifier needs two or more. Add rows of another, or name another --label."
        )
    if not as_classes:
        refuse_measurement(data)
    preprocessing = Preprocessing.fit(data, standardise)
    X = preprocessing.apply(data.observed)
    chosen = kernel if isinstance(kernel, Kernel) else kernel(X)
    kernel_name(chosen)
    said = _Remarks(data)
    classifier, _ = fit_pairs(
        X, data.y, C, chosen, intercept, solver=said.solve, progress=progress, **options
    )
    if said.warning:
        warnings.warn(said.warning, ConvergenceWarning, stacklevel=2)
    labels = classifier.classes.tolist()
    names = {label: data.class_names[label] for label in labels if label in data.class_names}
    return Model(
        classifier,
        preprocessing.scaling,
        _schema(data),
        data.label_name or "label",
        names,
        data.zero_based,
        preprocessing.typical,
        (*said.rescues, *said.others),
        said.warning,
    )


class _Remarks:
    """Solves each pair of classes, and keeps what was said of it but not its copy of the data."""

    def __init__(self, data: Dataset) -> None:
        self.label_text, self.many = data.label_text, len(data.classes) > 2
        self.shortfalls: list[str] = []
        self.rescues: list[str] = []
        self.others: list[str] = []

    @property
    def warning(self) -> str:
        count = f"Pairs of classes that fell short: {len(self.shortfalls):,}. " * self.many
        return count + self.shortfalls[0] if self.shortfalls else ""

    def solve(self, problem: Problem, **options: Any) -> Solution:
        solution = solve_quietly(problem, Options(**options))
        pair = f"{' against '.join(map(self.label_text, problem.classes.tolist()))}: " * self.many
        if solution.warning:
            self.shortfalls.append(pair + solution.warning)
        if notes := [note for note in solution.notes if note != solution.warning]:
            (self.rescues if solution.rescued_by else self.others).append(pair + " ".join(notes))
        return solution


def kernel_name(kernel: Kernel) -> str:
    for name, kind in BY_NAME.items():
        if type(kernel) is kind:
            return name
    raise InputError(f"A model's kernel must be one of {', '.join(BY_NAME)}, not {kernel}.")


def has_names(data: Dataset) -> bool:
    """Whether the features are called anything but x0, x1, and so on."""
    if isinstance(data.feature_names, Numbered):
        return False
    return any(name != f"x{j}" for j, name in enumerate(data.feature_names))


def _schema(data: Dataset) -> Schema | None:
    if data.schema is not None:
        return data.schema
    return Schema.plain(tuple(data.feature_names), named=True) if has_names(data) else None
