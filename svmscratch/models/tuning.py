"""Choosing C and gamma by cross-validation on a grid, as LIBSVM's practical guide advises."""

import math
import warnings
from collections.abc import Callable, Sequence

import numpy as np

from svmscratch._utils.arrays import Array, as_positive
from svmscratch._utils.progress import Progress, silent
from svmscratch.data import Dataset
from svmscratch.data.labels import check_labels
from svmscratch.errors import ConvergenceWarning, InputError
from svmscratch.kernels import RBF, Kernel, Linear
from svmscratch.models.grid import Tuning
from svmscratch.models.kinds import DEFAULT_EPSILON, choose_kind
from svmscratch.models.model import kernel_name
from svmscratch.models.validation import check_folds, folds_for
from svmscratch.models.weights import ClassWeight
from svmscratch.multiclass import MOST_CLASSES
from svmscratch.solvers.methods import Options

# The guide's grid, in which each value is four times the one before.
GUIDE = {"C": 2.0 ** np.arange(-5, 16, 2), "gamma": 2.0 ** np.arange(-15, 4, 2)}


def tune(
    data: Dataset,
    folds: int = 5,
    *,
    C: float | Sequence[float] | None = None,
    gamma: float | Sequence[float] | None = None,
    kernel: Kernel | Callable[..., Kernel] = RBF,
    intercept: bool = True,
    standardise: bool = False,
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
        The values to try. By default they are 2^-5, 2^-3, ..., 2^15.
    gamma : float or sequence of float, optional
        The values to try. By default they are 2^-15, 2^-13, ..., 2^3.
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
    >>> tuning = tune(load_dataset("wine"), C=[0.01, 1], gamma=0.1, standardise=True)
    >>> tuning.C, tuning.edges
    (1.0, {'C': 'largest'})
    """
    from svmscratch.models.fold import Recipe  # These load Numba.
    from svmscratch.models.grid_search import GridSearch

    given = {"C": C, "nu": nu, "epsilon": epsilon, "class_weight": class_weight}
    kind = choose_kind(task, intercept=intercept, as_classes=as_classes, **given)
    if task == "outliers":
        raise InputError(
            "Outliers have no labels to be scored against, so no gamma is better than another. "
            "Leave out --tune, and choose --gamma and --nu yourself."
        )
    check_labels(data, task, as_classes)
    Cs, (gammas, kernels) = None if kind == "nu-SVC" else _axis("C", C), _kernels(kernel, gamma)
    if len(kernels) == 1 and (Cs is None or len(Cs) == 1):
        raise InputError(
            "There is nothing to search: C and gamma are each given, or no part of this model. "
            "Leave out -C or --gamma, or else --tune."
        )
    options = Options("auto", as_positive(tol, "tol"), max_iter, False, cache_size, progress)
    fold, regress = folds_for(data, task, folds, seed), task == "regress"
    if not regress:
        _check_class_count(data)
        check_folds(data, fold, nu, class_weight, "--tune")

    width = DEFAULT_EPSILON if epsilon is None else epsilon
    recipe = Recipe(regress, nu, width, intercept, class_weight, standardise)
    search = GridSearch(data, fold, kernels, np.ones(1) if Cs is None else Cs, recipe, options)
    if not search.whole_matrices and not isinstance(kernels[0], Linear):
        warnings.warn(
            f"The kernel matrices of {len(fold):,} rows are too large to share, so the search will "
            "be slow. To shorten it, tune a sample of the rows, or raise --cache-size to "
            f"{math.ceil(search.megabytes_each)} if there is that much memory.",
            stacklevel=2,
        )
    losses, weights = search.run(), np.bincount(fold, search.row_weights)
    scores = _score(losses.sum(axis=0), weights.sum(), regress)
    fold_scores = _score(losses, weights[:, None, None], regress)
    _report_shortfall(scores, options, kind)
    metric = "rmse" if regress else _accuracy_name(class_weight)
    return Tuning(Cs, gammas, kernels, metric, scores, fold_scores, fold, seed)


def _axis(name: str, values: float | Sequence[float] | None) -> Array:
    """The values to try, in ascending order and each once."""
    listed = np.array(GUIDE[name] if values is None else values, dtype=object).ravel()
    if not len(listed):
        raise InputError(f"There are no values of {name} to try. Give some, or leave {name} out.")
    return np.unique([as_positive(value, f"In a search, {name}") for value in listed])


def _kernels(
    kernel: Kernel | Callable[..., Kernel], gamma: float | Sequence[float] | None
) -> tuple[Array | None, tuple[Kernel, ...]]:
    if isinstance(kernel, Kernel):
        if gamma is not None:
            raise InputError(f"{kernel} leaves no gamma to set. Leave it out, or give kernel=RBF.")
        kernel_name(kernel)
        return None, (kernel,)
    gammas = _axis("gamma", gamma)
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


def _check_class_count(data: Dataset) -> None:
    if len(data.classes) > MOST_CLASSES:
        raise InputError(
            f"There are {len(data.classes):,} classes, and the limit is {MOST_CLASSES:,}. If the "
            "label is a measurement, use --task regress."
        )


def _score(losses: Array, weight: Array, regress: bool) -> Array:
    return np.sqrt(losses / weight) if regress else np.maximum(weight - losses, 0) / weight


def _accuracy_name(class_weight: ClassWeight) -> str:
    if class_weight is None:
        return "accuracy"
    return "balanced_accuracy" if isinstance(class_weight, str) else "weighted_accuracy"


def _report_shortfall(scores: Array, options: Options, kind: str) -> None:
    cause = "a small nu" if kind == "nu-SVC" else "a large C"
    cause += ", or features on very different scales"
    if options.max_iter:
        cause = f"the limit of {options.max_iter:,} steps (--max-iter), or else {cause}"
    short = np.count_nonzero(np.isnan(scores))
    text = f"The solver fell short of its tolerance, {options.tol:g}, in"
    if short == scores.size:
        raise InputError(
            f"{text} every cell of the grid. The likely cause is {cause}. Try --standardise, or a "
            "larger --tol or --max-iter."
        )
    if short:
        warnings.warn(
            f"{text} {short:,} of the {scores.size:,} cells, which have no score. The likely cause "
            f"is {cause}. A larger --tol or --max-iter would reach more of them.",
            ConvergenceWarning,
            stacklevel=3,
        )
