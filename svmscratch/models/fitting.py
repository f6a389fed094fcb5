"""Fitting a Model: check the task, preprocess the features, and solve one SVM or one per pair."""

import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from svmscratch._utils.arrays import Matrix, as_count, as_matrix
from svmscratch._utils.progress import Progress, silent
from svmscratch.data import Dataset
from svmscratch.data.labels import check_labels
from svmscratch.data.schema import Schema
from svmscratch.decision import DecisionFunction
from svmscratch.errors import ConvergenceWarning, InputError, Message, Option
from svmscratch.fitting.fit import fit
from svmscratch.fitting.result import Remarks
from svmscratch.fitting.spec import Spec
from svmscratch.kernels import RBF, Kernel, scaled_gamma
from svmscratch.models.kinds import choose_kind
from svmscratch.models.model import Model, has_names, kernel_name
from svmscratch.models.preprocessing import Preprocessing
from svmscratch.models.weights import ClassWeight, class_weights, row_weights
from svmscratch.multiclass import Classifier
from svmscratch.solvers.methods import Options


def fit_model(
    data: Dataset,
    *,
    C: float = 1.0,
    kernel: Kernel | Callable[[Matrix], Kernel] = lambda X: RBF(scaled_gamma(X)),
    intercept: bool = True,
    standardise: bool = False,
    as_classes: bool = False,
    task: str = "classify",
    nu: float | None = None,
    epsilon: float | None = None,
    class_weight: ClassWeight = None,
    probability: bool = False,
    seed: int = 0,
    progress: Progress = silent,
    **options: Any,
) -> Model:
    """Fit a classifier, a regression or a detector of outliers.

    An option that means nothing for the task is refused.

    Parameters
    ----------
    data : Dataset
        Points, not yet standardised. If they were imputed, the model imputes.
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
    task : str
        "classify", by an SVM for each pair of classes; "regress"; or "outliers", which needs no
        labels.
    nu : float, optional
        A bound on the share of margin errors. It takes the place of C in a classifier, and of
        epsilon in a regression. For outliers it is 0.5 if not given.
    epsilon : float, optional
        The error that a regression does not pay for, in the label's units. It is 0.1 if not given.
    class_weight : dict or "balanced", optional
        What multiplies the price of slack in each class, by label or name. "balanced" gives every
        class the same total weight.
    probability : bool
        Also fit Platt's sigmoids, for the model's `probabilities`.
    seed : int
        It shuffles the folds that those sigmoids are fitted on.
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
    >>> fit_model(load_dataset("sinc"), task="regress", nu=0.5).kind
    'nu-SVR'
    """
    kind = choose_kind(
        task,
        C=None if C == 1 else C,  # The default counts as not given, so that nu can replace it.
        nu=nu,
        epsilon=epsilon,
        intercept=intercept,
        class_weight=class_weight,
        probability=probability,
        as_classes=as_classes,
    )
    check_labels(data, task, as_classes)
    if class_weight is not None and math.inf == C:
        raise InputError(
            "A hard margin has no slack for ",
            Option("class_weight"),
            " to price. Give a finite ",
            Option("C"),
            ".",
        )
    preprocessing = Preprocessing.fit(data, standardise)
    X = preprocessing.apply(data.observed)
    if not isinstance(kernel, Kernel):
        kernel = kernel(X)
    kernel_name(kernel)  # This refuses a kernel that a model file cannot hold.

    spec = Spec.given(kind, kernel, C=C, nu=nu, epsilon=epsilon, intercept=intercept)
    weights = row_weights(data, class_weight) if task == "classify" else np.ones(X.shape[0])
    fold_seed = as_count(seed, "seed", least=0) if probability else None
    solver_options = Options(**options, progress=progress, reporting=True)
    found = fit(spec, as_matrix(X, copy=False), data.y, weights, solver_options, fold_seed)

    classifier = found.model if isinstance(found.model, Classifier) else None
    labels = [] if classifier is None else classifier.classes.tolist()
    class_names = {label: data.class_names[label] for label in labels if label in data.class_names}
    parameters = {name: value for name, value in spec.settings.items() if name != "intercept"}
    if class_weight is not None:
        parameters["class_weight"] = list(class_weights(data, class_weight).values())
    if kind == "nu-SVR":  # It finds its own epsilon.
        parameters["epsilon"] = found.solutions()[0].epsilon
    warning = _warning(found.remarks, data, has_many_pairs=len(labels) > 2)
    if warning:
        warnings.warn(warning, ConvergenceWarning, stacklevel=2)
    return Model(
        classifier=classifier,
        scaling=preprocessing.scaling,
        schema=_schema(data),
        label_name=data.label_name or "label",
        class_names=class_names,
        zero_based=data.zero_based,
        typical=preprocessing.typical,
        notes=_notes(found.remarks, data, has_many_pairs=len(labels) > 2),
        warning=warning,
        kind=kind,
        function=found.model if isinstance(found.model, DecisionFunction) else None,
        parameters=parameters,
    )


def _warning(remarks: list[Remarks], data: Dataset, has_many_pairs: bool) -> str:
    """The first warning, and a count if there are many pairs. It is empty if there is none."""
    short = [said for said in remarks if said.warning]
    if not short:
        return ""
    first = short[0]
    where = "In a fold for the probabilities: " if first.in_fold else ""
    if not has_many_pairs:
        return Message(where, first.warning)
    count = len({said.classes for said in short})
    pair = _pair_name(first, data)
    return Message(f"Pairs of classes that fell short: {count:,}. ", pair, where, first.warning)


def _notes(remarks: list[Remarks], data: Dataset, has_many_pairs: bool) -> tuple[str, ...]:
    """The notes on each SVM. Those that another solver had to finish come first."""
    notes = []
    for said in sorted(remarks, key=lambda said: not said.rescued):
        if said.notes and not said.in_fold:
            pair = _pair_name(said, data) if has_many_pairs else ""
            notes.append(Message(pair, Message(" ").join(said.notes)))
    return tuple(notes)


def _pair_name(said: Remarks, data: Dataset) -> str:
    return " against ".join(map(data.label_text, said.classes)) + ": "


def _schema(data: Dataset) -> Schema | None:
    """The columns that the model will look for in new data, or None if they are only numbered."""
    if data.schema is not None:
        return data.schema
    return Schema.plain(tuple(data.feature_names), named=True) if has_names(data) else None
