"""Fitting a Model: check the task, preprocess the features, and solve one SVM or one per pair."""

import math
import warnings
from collections.abc import Callable
from typing import Any

from svmscratch._utils.arrays import Matrix, as_count
from svmscratch._utils.progress import Progress, silent
from svmscratch.data import Dataset
from svmscratch.data.labels import check_labels
from svmscratch.data.schema import Schema
from svmscratch.decision import DecisionFunction
from svmscratch.errors import ConvergenceWarning, InputError, Message, Option
from svmscratch.fitting.one_against_one import fit_pairs
from svmscratch.fitting.probabilities import FOLDS
from svmscratch.fitting.spec import Spec, parameters_of
from svmscratch.kernels import RBF, Kernel, scaled_gamma
from svmscratch.models.kinds import choose_kind
from svmscratch.models.model import Model, has_names, kernel_name
from svmscratch.models.preprocessing import Preprocessing
from svmscratch.models.weights import ClassWeight, class_weights, row_weights
from svmscratch.solution import Solution
from svmscratch.solvers.methods import Options
from svmscratch.solvers.solve import solve_quietly

# Up to this many small SVMs take less time to solve one by one than Numba takes to load.
FEW_FITS = 20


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

    solver = _RecordingSolver(data, task)
    classifier = None
    function = None
    class_names = {}
    parameters: dict[str, Any]
    if task == "classify":
        options |= {"nu": nu, "progress": progress}
        fits = math.comb(len(data.classes), 2)
        if probability:
            options |= {"probability": True, "seed": as_count(seed, "seed", least=0)}
            fits *= 1 + FOLDS
        # An indefinite kernel is left to `solve`, which makes a note of it.
        options["together"] = kernel.always_semidefinite and fits > FEW_FITS
        weights = row_weights(data, class_weight)
        classifier, _ = fit_pairs(
            X, data.y, C, kernel, intercept, weights, solver=solver.solve, **options
        )
        for label in classifier.classes.tolist():
            if label in data.class_names:
                class_names[label] = data.class_names[label]
        parameters = {"C": C} if nu is None else {"nu": nu}
        if class_weight is not None:
            parameters["class_weight"] = list(class_weights(data, class_weight).values())
    else:
        problem = Spec.given(
            kind, kernel, C=C, nu=nu, epsilon=epsilon, intercept=intercept
        ).problem(X, data.y)
        solution = solver.solve(problem, progress=progress, **options)
        function = DecisionFunction.of(solution)
        parameters = dict(parameters_of(problem))
        if task == "regress":  # nu-SVR finds its own epsilon.
            parameters["epsilon"] = solution.epsilon
    if solver.warning:
        warnings.warn(solver.warning, ConvergenceWarning, stacklevel=2)
    return Model(
        classifier=classifier,
        scaling=preprocessing.scaling,
        schema=_schema(data),
        label_name=data.label_name or "label",
        class_names=class_names,
        zero_based=data.zero_based,
        typical=preprocessing.typical,
        notes=(*solver.rescue_notes, *solver.other_notes),
        warning=solver.warning,
        kind=kind,
        function=function,
        parameters=parameters,
    )


class _RecordingSolver:
    """Solves each problem, and keeps its notes and its warning.

    It does not keep the Solutions, because each holds a copy of its rows.
    """

    def __init__(self, data: Dataset, task: str) -> None:
        self.label_text = data.label_text
        self.has_many_pairs = task == "classify" and len(data.classes) > 2
        self.first_warnings: dict[str, str] = {}  # the first one for each pair of classes
        self.rescue_notes: list[str] = []  # of the SVMs that another solver had to finish
        self.other_notes: list[str] = []

    @property
    def warning(self) -> str:
        """The first warning, and a count if there are many pairs. It is empty if there is none."""
        if not self.first_warnings:
            return ""
        first = next(iter(self.first_warnings.values()))
        if not self.has_many_pairs:
            return first
        return Message(f"Pairs of classes that fell short: {len(self.first_warnings):,}. ", first)

    def solve(self, problem: Any, **options: Any) -> Solution:
        solution = solve_quietly(problem, Options(**options))
        pair = ""
        if self.has_many_pairs:
            pair = " against ".join(map(self.label_text, problem.classes.tolist())) + ": "
        is_fold = not problem.weights.all()  # Only the folds for probabilities leave rows out.
        if solution.warning:
            where = "In a fold for the probabilities: " if is_fold else ""
            self.first_warnings.setdefault(pair, Message(pair, where, solution.warning))
        notes = [note for note in solution.notes if note != solution.warning]
        if notes and not is_fold:
            kept = self.rescue_notes if solution.rescued_by else self.other_notes
            kept.append(Message(pair, Message(" ").join(notes)))
        return solution


def _schema(data: Dataset) -> Schema | None:
    """The columns that the model will look for in new data, or None if they are only numbered."""
    if data.schema is not None:
        return data.schema
    return Schema.plain(tuple(data.feature_names), named=True) if has_names(data) else None
