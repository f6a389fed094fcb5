"""Choosing C and gamma by cross-validation on a grid, as LIBSVM's practical guide advises."""

import math
import warnings
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from svmscratch._utils.arrays import Array, as_matrix, as_positive
from svmscratch._utils.progress import Progress, silent
from svmscratch.data import Dataset
from svmscratch.data.labels import check_labels
from svmscratch.errors import ConvergenceWarning, InputError, Message, Option, Phrase
from svmscratch.fitting.grid_search import Fold, GridSearch
from svmscratch.fitting.spec import Spec
from svmscratch.kernels import RBF, Kernel, Linear
from svmscratch.models.defaults import (
    Standardise,
    epsilon_for,
    gamma_unit,
    keeps_origin,
    label_unit,
    may_need_standardising,
    standardising_for,
)
from svmscratch.models.folds import check_folds, folds_for
from svmscratch.models.grid import Tuning
from svmscratch.models.kinds import choose_kind
from svmscratch.models.model import kernel_name
from svmscratch.models.preprocessing import Preprocessing
from svmscratch.models.weights import ClassWeight, for_part, row_weights
from svmscratch.multiclass import MOST_CLASSES
from svmscratch.solvers.methods import Options

# The guide's grid, in which each value is four times the one before.
DEFAULT_GRID = {"C": 2.0 ** np.arange(-5, 16, 2), "gamma": 2.0 ** np.arange(-15, 4, 2)}
THE_SEARCH = Phrase("tuning", "the search")


def tune(
    data: Dataset,
    folds: int = 5,
    *,
    C: float | Sequence[float] | None = None,
    gamma: float | Sequence[float] | None = None,
    kernel: Kernel | Callable[..., Kernel] = RBF,
    intercept: bool = True,
    standardise: Standardise | None = None,
    as_classes: bool = False,
    task: str = "classify",
    nu: float | None = None,
    epsilon: float | None = None,
    class_weight: ClassWeight = None,
    seed: int = 0,
    tol: float = 1e-3,
    max_iter: int | None = None,
    cache_size: float = 200,
    progress: Progress = silent,
) -> Tuning:
    """Cross-validate every C with every gamma, with the preprocessing fitted inside each fold.

    Parameters
    ----------
    data : Dataset
        Labelled points, not yet standardised.
    folds : int
        How many folds. They are those of `cross_validate` with the same seed.
    C : float or sequence of float, optional
        The values to try. By default they are 2^-5, 2^-3, ..., 2^15, and in a regression those
        times the label's standard deviation.
    gamma : float or sequence of float, optional
        The values to try. By default they are 2^-15, 2^-13, ..., 2^3. If the features are left
        alone because they share a range, those are moved to suit its width.
    kernel : kernel or callable
        What makes a kernel when called with `gamma=`, such as RBF or
        `partial(Polynomial, degree=2)`. Or else a kernel, such as Linear(), to search C alone.
    intercept, standardise, as_classes, task, nu, epsilon, class_weight : optional
        As for `fit_model`. A classifier is scored by accuracy, in which a row counts as much as its
        class's weight. A regression is scored by its root mean squared error.
    seed : int
        It shuffles the folds.
    tol, max_iter, cache_size : optional
        As for `solve`. A cell that misses `tol` in any fold has no score, and nor has any larger C
        with its gamma. A ConvergenceWarning counts them.
    progress : callable
        Called with (task, done, total).

    Returns
    -------
    Tuning
        The `scores`, and the `best` cell.

    Examples
    --------
    >>> from svmscratch import load_dataset
    >>> tuning = tune(load_dataset("wine"), C=[0.01, 1], gamma=0.1)
    >>> tuning.C, tuning.edges
    (1.0, {'C': 'largest'})
    """
    kind = choose_kind(
        task,
        intercept=intercept,
        as_classes=as_classes,
        C=C,
        nu=nu,
        epsilon=epsilon,
        class_weight=class_weight,
    )
    if task == "outliers":
        raise _outliers_cannot_be_tuned()
    check_labels(data, task, as_classes)
    Cs = None if kind == "nu-SVC" else _values_to_try("C", C, label_unit(data, task, intercept))
    gammas, kernels = _kernels_to_try(kernel, gamma, gamma_unit(data, standardise))
    standardise = standardising_for(data, standardise)
    if len(kernels) == 1 and (Cs is None or len(Cs) == 1):
        raise _nothing_to_search()
    options = Options(
        tol=as_positive(tol, "tol"),
        max_iter=max_iter,
        cache_size=cache_size,
        progress=progress,
    )
    regress = task == "regress"
    fold_of_row = folds_for(data, task, folds, seed)
    if not regress:
        _check_class_count(data)
        check_folds(data, fold_of_row, nu, class_weight, THE_SEARCH)

    spec = Spec.given(kind, kernels[0], nu=nu, intercept=intercept)
    searched_Cs = np.ones(1) if Cs is None else Cs  # nu-SVC has no C, and gets one row.
    is_uncentred = keeps_origin(task, intercept, kernels[0])
    preprocess = partial(Preprocessing.fit, standardise=standardise, keeps_origin=is_uncentred)
    prepare = partial(_fold, data, task, class_weight, preprocess, epsilon)
    search = GridSearch(spec, kernels, searched_Cs, data.y, fold_of_row, prepare, options)
    if not search.shares_rows and not isinstance(kernels[0], Linear):
        warnings.warn(_too_large_to_share(len(fold_of_row), search.megabytes_each), stacklevel=2)
    weights = _weights(data, data, regress, class_weight)
    losses = search.run(weights)

    fold_weights = np.bincount(fold_of_row, weights)
    scores = _score(losses.sum(axis=0), fold_weights.sum(), regress)
    fold_scores = _score(losses, fold_weights[:, None, None], regress)
    _report_unscored_cells(scores, options, kind, not standardise and may_need_standardising(data))
    metric = "rmse" if regress else _accuracy_name(class_weight)
    return Tuning(Cs, gammas, kernels, metric, scores, fold_scores, fold_of_row, seed)


def _fold(
    data: Dataset,
    task: str,
    class_weight: ClassWeight,
    preprocess: Callable[[Dataset], Preprocessing],
    epsilon: float | None,
    is_held_out: Array,
) -> Fold:
    """One fold's rows, with the preprocessing fitted to its training rows."""
    training = data.take(np.flatnonzero(~is_held_out))
    held_out = data.take(np.flatnonzero(is_held_out))
    preprocessing = preprocess(training)
    return Fold(
        X=as_matrix(preprocessing.apply(training.observed), copy=False),
        y=training.y,
        weights=_weights(training, data, task == "regress", class_weight),
        held_X=preprocessing.apply(held_out.observed),
        held_y=held_out.y,
        epsilon=epsilon_for(training, task, epsilon),
    )


def _weights(part: Dataset, whole: Dataset, regress: bool, class_weight: ClassWeight) -> Array:
    """The weight of each row of `part`, which is some of the rows of `whole`."""
    if regress:
        return np.ones(len(part.y))
    return row_weights(part, for_part(part, whole, class_weight))


def _values_to_try(name: str, values: float | Sequence[float] | None, unit: float) -> Array:
    """The values of C or of gamma, ascending and each once. The default ones are in that unit."""
    listed = np.array(unit * DEFAULT_GRID[name] if values is None else values, dtype=object).ravel()
    if not len(listed):
        raise InputError(f"There are no values of {name} to try. Give some, or leave {name} out.")
    return np.unique([as_positive(value, f"In a search, {name}") for value in listed])


def _kernels_to_try(
    kernel: Kernel | Callable[..., Kernel], gamma: float | Sequence[float] | None, unit: float
) -> tuple[Array | None, tuple[Kernel, ...]]:
    """The gammas, or None if the kernel was given whole, and the kernel for each column."""
    if isinstance(kernel, Kernel):
        if gamma is not None:
            raise InputError(f"{kernel} leaves no gamma to set. Leave it out, or give kernel=RBF.")
        kernel_name(kernel)  # This refuses a kernel that a model cannot have.
        return None, (kernel,)
    gammas = _values_to_try("gamma", gamma, unit)
    try:
        kernels = tuple(kernel(gamma=value) for value in gammas.tolist())
    except TypeError as error:
        raise InputError(
            "kernel must be a kernel, such as Linear(), or make one when it is called with gamma=, "
            f"as RBF does. It is {kernel!r}."
        ) from error
    if len(set(map(kernel_name, kernels))) > 1:
        raise InputError("kernel must make the same kind of kernel for every gamma.")
    return gammas, kernels


def _score(loss: Array, weight: Array, regress: bool) -> Array:
    """The RMSE or the accuracy, from the weighted sum of some rows' losses and their weight."""
    if regress:
        return np.sqrt(loss / weight)
    return np.maximum(weight - loss, 0) / weight


def _accuracy_name(class_weight: ClassWeight) -> str:
    if class_weight is None:
        return "accuracy"
    return "balanced_accuracy" if isinstance(class_weight, str) else "weighted_accuracy"


def _check_class_count(data: Dataset) -> None:
    if len(data.classes) > MOST_CLASSES:
        raise InputError(
            f"There are {len(data.classes):,} classes, and the limit is {MOST_CLASSES:,}. If the "
            "label is a measurement, use ",
            Option("task", "regress"),
            ".",
        )


def _outliers_cannot_be_tuned() -> InputError:
    return InputError(
        "Outliers have no labels to be scored against, so no gamma is better than another. "
        "Leave out ",
        THE_SEARCH,
        ", and choose ",
        Option("gamma"),
        " and ",
        Option("nu"),
        " yourself.",
    )


def _nothing_to_search() -> InputError:
    return InputError(
        "There is nothing to search: C and gamma are each given, or no part of this model. "
        "Leave out ",
        Option("C"),
        " or ",
        Option("gamma"),
        ", or else ",
        THE_SEARCH,
        ".",
    )


def _too_large_to_share(rows: int, megabytes: float) -> Message:
    return Message(
        f"The kernel matrices of {rows:,} rows are too large to share, so the search will be slow. "
        "To shorten it, tune a sample of the rows, or raise ",
        Option("cache_size"),
        f" to {math.ceil(megabytes)} if there is that much memory.",
    )


def _report_unscored_cells(scores: Array, options: Options, kind: str, is_unscaled: bool) -> None:
    """Warn if the solver missed its tolerance in some cells, and raise if it did in all."""
    unscored = np.count_nonzero(np.isnan(scores))
    if not unscored:
        return
    cause = Message("a small nu" if kind == "nu-SVC" else "a large C")
    if is_unscaled:
        standardise = Option("standardise", True)
        cause = Message(cause, ", or features on very different scales (see ", standardise, ")")
    if options.max_iter:
        limit = f"the limit of {options.max_iter:,} steps ("
        cause = Message(limit, Option("max_iter"), "), or else ", cause)
    start = f"The solver fell short of its tolerance, {options.tol:g}, in"
    tol_or_max_iter = Message(Option("tol"), " or ", Option("max_iter"))
    if unscored == scores.size:
        raise InputError(
            f"{start} every cell of the grid. The likely cause is ",
            cause,
            ". Try a larger ",
            tol_or_max_iter,
            ".",
        )
    warning = Message(
        f"{start} {unscored:,} of the {scores.size:,} cells, which have no score. The likely cause "
        "is ",
        cause,
        ". A larger ",
        tol_or_max_iter,
        " would reach more of them.",
    )
    warnings.warn(warning, ConvergenceWarning, stacklevel=3)
