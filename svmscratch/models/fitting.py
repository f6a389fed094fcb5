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
from svmscratch.fitting.probabilities import Calibration
from svmscratch.fitting.result import Remarks
from svmscratch.fitting.spec import Spec
from svmscratch.kernels import RBF, Kernel, scaled_gamma
from svmscratch.models.defaults import (
    Standardise,
    epsilon_for,
    keeps_origin,
    label_unit,
    standardising_for,
)
from svmscratch.models.folds import inseparable_rows
from svmscratch.models.kinds import choose_kind
from svmscratch.models.model import Model, has_names, kernel_name
from svmscratch.models.preprocessing import Preprocessing
from svmscratch.models.weights import ClassWeight, class_weights, row_weights
from svmscratch.multiclass import Classifier
from svmscratch.solvers.methods import Options


def fit_model(
    data: Dataset,
    *,
    C: float | None = None,
    kernel: Kernel | Callable[[Matrix], Kernel] = lambda X: RBF(scaled_gamma(X)),
    intercept: bool = True,
    standardise: Standardise | None = None,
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
    C : float, optional
        The price of slack. It is 1 if not given, or in a regression the label's standard deviation.
    kernel : kernel or callable
        A kernel, or a function that makes one from the features after any standardising. The
        default is an RBF with gamma = 1 / (features * variance).
    intercept : bool
        Whether each SVM has a b.
    standardise : bool or "numbers", optional
        Whether the model standardises its features, in training and in prediction. "numbers" leaves
        the 0/1 features of categories as they are. That is the default, unless the data is sparse
        or its columns share one range, as pixels do.
    as_classes : bool
        Take each value of the label as a class, even if it looks like a measurement.
    task : str
        "classify", by an SVM for each pair of classes; "regress"; or "outliers", which needs no
        labels.
    nu : float, optional
        A bound on the share of margin errors. It takes the place of C in a classifier, and of
        epsilon in a regression. For outliers it is 0.5 if not given.
    epsilon : float, optional
        The error that a regression does not pay for, in the label's units. If not given, it is a
        tenth of the label's standard deviation.
    class_weight : dict or "balanced", optional
        What multiplies the price of slack in each class, by label or name. "balanced" gives every
        class the same total weight.
    probability : bool
        Also fit Platt's sigmoids, for the model's `probabilities`. It then predicts the likeliest
        class, and not the one with most votes.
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
    >>> fit_model(load_dataset("iris")).predict([[5, 3.5, 1.4, 0.2]]).tolist()
    [0]
    >>> fit_model(load_dataset("sinc"), task="regress", nu=0.5).kind
    'nu-SVR'
    """
    kind = choose_kind(
        task,
        C=C,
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
    standardise = standardising_for(data, standardise)
    preprocessing, X, kernel = _prepared(data, standardise, kernel, task, intercept)
    kernel_name(kernel)  # This refuses a kernel that a model file cannot hold.

    C = label_unit(data, task, intercept) if C is None else C
    epsilon = epsilon_for(data, task, epsilon)
    spec = Spec.given(kind, kernel, C=C, nu=nu, epsilon=epsilon, intercept=intercept)
    weights = row_weights(data, class_weight) if task == "classify" else np.ones(X.shape[0])
    calibration = None
    if probability:
        seed = as_count(seed, "seed", least=0)
        calibration = Calibration(seed, inseparable_rows(data), weighted=class_weight is not None)
    solver_options = Options(**options, progress=progress, reporting=True)
    found = fit(spec, as_matrix(X, copy=False), data.y, weights, solver_options, calibration)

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
        predicts_likeliest=bool(probability),
        pooled=data.pooled,
        markers=data.markers,
    )


def _prepared(
    data: Dataset,
    standardise: Standardise,
    kernel: Kernel | Callable[[Matrix], Kernel],
    task: str,
    intercept: bool,
) -> tuple[Preprocessing, Matrix, Kernel]:
    """The preprocessing, the features after it, and the kernel for those."""

    def prepared(is_uncentred: bool) -> tuple[Preprocessing, Matrix, Kernel]:
        preprocessing = Preprocessing.fit(data, standardise, is_uncentred)
        X = preprocessing.apply(data.observed)
        return preprocessing, X, kernel if isinstance(kernel, Kernel) else kernel(X)

    # A function shows which kind of kernel it makes only when it is given features.
    preprocessing, X, made = prepared(is_uncentred=False)
    if standardise == "numbers" and keeps_origin(task, intercept, made):
        return prepared(is_uncentred=True)
    return preprocessing, X, made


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
