"""Fitting a model: check the task, prepare the features, and solve one SVM or one per pair."""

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
from svmscratch.errors import ConvergenceWarning, InputError
from svmscratch.kernels import RBF, Kernel, scaled_gamma
from svmscratch.models.kinds import choose_kind, make_problem, parameters_of
from svmscratch.models.model import Model, has_names, kernel_name
from svmscratch.models.preprocessing import Preprocessing
from svmscratch.models.weights import ClassWeight, class_weights, row_weights
from svmscratch.multiclass import fit_pairs
from svmscratch.probability import FOLDS
from svmscratch.solution import Solution
from svmscratch.solvers.methods import Options
from svmscratch.solvers.solve import solve_quietly

FEW_FITS = 20  # Up to this many small SVMs are solved one by one before Numba would have loaded.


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
        C=None if C == 1 else C,
        nu=nu,
        epsilon=epsilon,
        intercept=bool(intercept),
        class_weight=class_weight,
        probability=bool(probability),
        as_classes=bool(as_classes),
    )
    check_labels(data, task, as_classes)
    if class_weight is not None and math.inf == C:
        raise InputError(
            "A hard margin has no slack for --class-weight to price. Give a finite -C."
        )
    preprocessing = Preprocessing.fit(data, standardise)
    X = preprocessing.apply(data.observed)
    chosen = kernel if isinstance(kernel, Kernel) else kernel(X)
    kernel_name(chosen)

    said, classifier, function, names = _Remarks(data, task), None, None, {}
    if task == "classify":
        options |= {"nu": nu, "progress": progress}
        if probability:
            options |= {"probability": True, "seed": as_count(seed, "seed", least=0)}
        weights = row_weights(data, class_weight)
        # An indefinite kernel is left to `solve`, which makes a note of it.
        fits = math.comb(len(data.classes), 2) * (1 + FOLDS * bool(probability))
        options["together"] = chosen.always_semidefinite and fits > FEW_FITS
        classifier, _ = fit_pairs(
            X, data.y, C, chosen, intercept, weights, solver=said.solve, **options
        )
        labels = classifier.classes.tolist()
        names = {label: data.class_names[label] for label in labels if label in data.class_names}
        parameters: dict[str, Any] = {"C": C} if nu is None else {"nu": nu}
        if class_weight is not None:
            parameters["class_weight"] = list(class_weights(data, class_weight).values())
    else:
        problem = make_problem(
            kind, X, data.y, chosen, C=C, nu=nu, epsilon=epsilon, intercept=intercept
        )
        parameters = dict(parameters_of(problem))
        solution = said.solve(problem, progress=progress, **options)
        function = DecisionFunction.of(solution)
        parameters |= {"epsilon": solution.epsilon} if task == "regress" else {}
    if said.warning:
        warnings.warn(said.warning, ConvergenceWarning, stacklevel=2)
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
        kind,
        function,
        parameters,
    )


class _Remarks:
    """Solves each problem, and keeps what was said of it but not its copy of the data."""

    def __init__(self, data: Dataset, task: str) -> None:
        self.label_text, self.many = data.label_text, task == "classify" and len(data.classes) > 2
        self.shortfalls: dict[str, str] = {}  # the first of each pair of classes
        self.rescues: list[str] = []
        self.others: list[str] = []

    @property
    def warning(self) -> str:
        count = f"Pairs of classes that fell short: {len(self.shortfalls):,}. " * self.many
        return count + next(iter(self.shortfalls.values())) if self.shortfalls else ""

    def solve(self, problem: Any, **options: Any) -> Solution:
        solution = solve_quietly(problem, Options(**options))
        pair = ""
        if self.many:
            pair = " against ".join(map(self.label_text, problem.classes.tolist())) + ": "
        is_fold = not problem.weights.all()  # Only the folds for probabilities leave rows out.
        if solution.warning:
            where = "In a fold for the probabilities: " * is_fold
            self.shortfalls.setdefault(pair, pair + where + solution.warning)
        notes = [note for note in solution.notes if note != solution.warning]
        if notes and not is_fold:
            (self.rescues if solution.rescued_by else self.others).append(pair + " ".join(notes))
        return solution


def _schema(data: Dataset) -> Schema | None:
    if data.schema is not None:
        return data.schema
    return Schema.plain(tuple(data.feature_names), named=True) if has_names(data) else None
