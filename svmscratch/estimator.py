"""`SVC`: our solvers behind scikit-learn's interface. No other module imports scikit-learn."""

import copy
import warnings
from dataclasses import fields
from typing import Any, Self

import numpy as np
from scipy import sparse

from svmscratch import errors
from svmscratch._utils.arrays import Array, Matrix, as_count, as_matrix, as_number, read_only
from svmscratch.base_problem import as_weights
from svmscratch.errors import InputError
from svmscratch.kernels import BY_NAME, Kernel, Precomputed, scaled_gamma
from svmscratch.multiclass import Classifier, fit_pairs
from svmscratch.solution import Solution, Status
from svmscratch.solvers.methods import Options
from svmscratch.solvers.solve import solve_quietly

try:
    from sklearn import exceptions, get_config
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils import check_consistent_length, column_or_1d, compute_class_weight
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "svmscratch.estimator needs scikit-learn 1.6 or later. "
        'For svmscratch[sklearn], run this in a clone: pip install ".[sklearn]"'
    ) from error

__all__ = ["SVC"]

# Raise it when a pickled attribute changes meaning, and convert older states in __setstate__.
PICKLE_VERSION = 2


class ConvergenceWarning(errors.ConvergenceWarning, exceptions.ConvergenceWarning):
    """Matched by a filter on either package's ConvergenceWarning."""


class SVC(ClassifierMixin, BaseEstimator):
    """A support vector classifier with the parameters and attributes of `sklearn.svm.SVC`.

    After `fit`, `solutions_` holds a Solution for each pair of classes, in the order of
    `intercept_`. In each, the later class is positive.

    Parameters
    ----------
    C : float
        The price of slack. Infinity is a hard margin.
    kernel : str, kernel or callable
        "linear", "rbf", "poly", "sigmoid", "precomputed", a kernel of this package, or a function
        of two data sets.
    degree : int
        The polynomial's power.
    gamma : float, "scale" or "auto"
        The kernel's scale.
    coef0 : float
        The constant term.
    shrinking : bool
        It has no effect.
    probability : bool
        Not supported. Use `CalibratedClassifierCV(SVC(), ensemble=False)`.
    tol : float or None
        The KKT violation that is good enough. None asks for the exact optimum.
    cache_size : float
        Megabytes of kernel rows to keep.
    class_weight : dict or "balanced", optional
        Multiplies each class's C.
    verbose : bool
        It has no effect.
    max_iter : int
        The limit on each pair's iterations, or -1 for none.
    decision_function_shape : str
        "ovr" for a score per class, or "ovo" for a value per pair.
    break_ties : bool
        Whether a tied vote goes by score, and not to the first class.
    random_state : object
        It has no effect.
    fit_intercept : bool
        False fixes b = 0.

    Examples
    --------
    >>> model = SVC(kernel="linear").fit([[0], [2]], [0, 1])
    >>> print(model.predict([[3]]), model.solutions_[0].status)
    [1] optimal
    """

    _function: Any  # a kernel function and the training data that it needs, or None

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool | str = "deprecated",
        tol: float | None = 1e-3,
        cache_size: float = 200,
        class_weight: dict[Any, float] | str | None = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
        fit_intercept: bool = True,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.probability = probability
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state
        self.fit_intercept = fit_intercept

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Solve one SVM for each pair of classes. A row's weights multiply its C."""
        self._forget()
        self._check_parameters()
        if callable(self.kernel) and not isinstance(self.kernel, Kernel):
            # A function may compare anything, such as strings, so only its result is validated.
            check_consistent_length(X, y)
            y, self._function = column_or_1d(y, warn=True), (self.kernel, copy.copy(X))
            shape = getattr(X, "shape", (len(y),))
            X = self._similarities(X)
        else:
            X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64, order="C")
            shape, self._function = X.shape, None
        check_classification_targets(y)
        classes, index = np.unique(y, return_inverse=True)
        class_weights = self._class_weights(classes, y)
        weights = class_weights[index]
        if sample_weight is not None:
            weights *= as_weights(sample_weight, len(y))

        model, self.solutions_ = fit_pairs(
            X,
            y,
            self.C,
            self._kernel_for(X),
            self.fit_intercept,
            weights,
            keep_solutions=True,
            # One warning for all the pairs follows.
            solver=lambda problem, **options: solve_quietly(problem, Options(**options)),
            tol=self.tol,
            max_iter=None if self.max_iter == -1 else self.max_iter,
            cache_size=self.cache_size,
        )
        self.shape_fit_ = shape
        self.class_weight_ = class_weights[np.searchsorted(classes, model.classes)]
        self._publish(model)
        self._report_shortfalls()
        return self

    def decision_function(self, X: Any) -> Array:
        """With two classes, f(x): positive means `classes_[1]`.

        With more, a score for each class ("ovr"), or a value for each pair that is positive for
        the pair's first class ("ovo").
        """
        X = self._checked(X)
        values = self._model.pair_values(X)
        if len(self.classes_) == 2:
            return -values[:, 0]
        if self.decision_function_shape == "ovo":
            return values
        votes, totals = np.zeros((2, len(values), len(self.classes_)))
        for value, (first, second) in zip(values.T, self._model.pairs, strict=True):
            votes[:, first] += value >= 0
            votes[:, second] += value < 0
            totals[:, first] += value
            totals[:, second] -= value
        # Squashed into (-1/3, 1/3), the totals order tied classes but cannot outweigh a vote.
        return votes + totals / (3 * (np.abs(totals) + 1))

    def predict(self, X: Any) -> Array:
        """The class with most votes. A tie goes to the first, or by score if `break_ties`."""
        check_is_fitted(self)
        if self.break_ties and self.decision_function_shape == "ovo":
            raise InputError("break_ties must be False when decision_function_shape is 'ovo'.")
        if self.break_ties and len(self.classes_) > 2:
            return self.classes_[self.decision_function(X).argmax(axis=1)]
        return self._model.predict(self._checked(X))

    @property
    def coef_(self) -> Matrix:
        """w, with a row for each pair of classes. Only the linear kernel has it."""
        check_is_fitted(self)
        if self._model.w is None:
            raise AttributeError("coef_ is only available when using a linear kernel.")
        return self._stored_like_X(read_only(self._sign * self._model.w))

    @property
    def _sign(self) -> int:
        """scikit-learn keeps LIBSVM's signs, except that it reverses them for two classes."""
        return -1 if len(self.classes_) == 2 else 1

    def _forget(self) -> None:
        """Drop the last fit, so that a failed one cannot leave half of each."""
        for name in [name for name in vars(self) if name.endswith("_") or name == "_model"]:
            delattr(self, name)

    def _check_parameters(self) -> None:
        """Those that the kernels, Problem and solve do not check under the same name."""
        if self.probability not in (False, "deprecated"):
            raise InputError(
                f"probability={self.probability!r} is not supported. For predict_proba, use "
                "sklearn.calibration.CalibratedClassifierCV(SVC(), ensemble=False)."
            )
        choices: dict[str, tuple[Any, ...]] = {
            "decision_function_shape": ("ovr", "ovo"),
            "break_ties": (True, False),
            "fit_intercept": (True, False),
        }
        for name, allowed in choices.items():
            if (value := getattr(self, name)) not in allowed:
                raise InputError(f"{name} must be {allowed[0]!r} or {allowed[1]!r}, not {value!r}.")
        if not callable(self.kernel) and self.kernel not in (*BY_NAME, "precomputed"):
            raise InputError(
                f"kernel must be {', '.join(BY_NAME)}, precomputed or a function, "
                f"not {self.kernel!r}."
            )
        if self.gamma not in ("scale", "auto") and (
            isinstance(self.gamma, str) or as_number(self.gamma, "gamma") < 0
        ):
            raise InputError(f"gamma must be 'scale', 'auto', or 0 or more, not {self.gamma!r}.")
        if self.max_iter != -1:
            as_count(self.max_iter, "max_iter (-1 for no limit)")

    def _class_weights(self, classes: Array, y: Array) -> Array:
        weights = compute_class_weight(self.class_weight, classes=classes, y=y)
        if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
            raise InputError(
                "class_weight must be finite, not negative and not all zero, "
                f"but is {self.class_weight!r}."
            )
        return weights

    def _kernel_for(self, X: Matrix) -> Kernel:
        if isinstance(self.kernel, Kernel):
            return self.kernel
        if self._function or self.kernel == "precomputed":
            return Precomputed()
        kind: Any = BY_NAME[self.kernel]
        options = {field.name: getattr(self, field.name) for field in fields(kind)}
        if isinstance(options.get("gamma"), str):
            options["gamma"] = scaled_gamma(X) if self.gamma == "scale" else 1 / X.shape[1]
        return kind(**options)

    def _similarities(self, X: Any) -> Matrix:
        function, training = self._function
        return as_matrix(function(X, training), "The kernel's result", copy=False)

    def _checked(self, X: Any) -> Matrix:
        check_is_fitted(self)
        if self._function:
            return self._similarities(X)
        return validate_data(self, X, accept_sparse="csr", dtype=np.float64, order="C", reset=False)

    def _publish(self, model: Classifier) -> None:
        self._model = model
        self.classes_ = model.classes
        self.support_ = model.support.astype(np.int32)
        self.n_support_ = model.support_counts.astype(np.int32)
        self.support_vectors_ = self._stored_like_X(model.support_vectors)
        if isinstance(model.kernel, Precomputed):
            self.support_vectors_ = np.empty((0, 0))
        self.dual_coef_ = self._stored_like_X(self._sign * model.coefficients)
        self.intercept_ = self._sign * model.intercepts + 0.0
        self.n_iter_ = np.array([solution.iterations for solution in self.solutions_])

    def _stored_like_X(self, matrix: Matrix) -> Matrix:
        """Sparse, in the type that scikit-learn is set to return, if the training data was."""
        if not sparse.issparse(self._model.support_vectors):
            return matrix
        arrays = get_config().get("sparse_interface") == "sparray"
        return sparse.csr_array(matrix) if arrays else sparse.csr_matrix(matrix)

    def _report_shortfalls(self) -> None:
        notes = [solution.warning for solution in self.solutions_ if solution.warning]
        self.fit_status_ = int(bool(notes))
        if notes:
            pairs = len(self.solutions_)
            count = f"{len(notes)} of {pairs} pairs of classes did not converge. The first: "
            warnings.warn(count * (pairs > 1) + notes[0], ConvergenceWarning, stacklevel=3)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = self.kernel in ("precomputed", Precomputed())
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_pickle_version": PICKLE_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        if (version := state.pop("_pickle_version")) > PICKLE_VERSION:
            raise InputError(
                f"This SVC was pickled by a newer svmscratch, in format {version}, and this one "
                f"reads up to format {PICKLE_VERSION}. Upgrade svmscratch, or fit it again."
            )
        if version == 1:
            for solution in state.get("solutions_", ()):
                _add_status(solution)
        super().__setstate__(state)


def _add_status(solution: Solution) -> None:
    """Format 1 kept a Solution's outcome in the words of its notes, and had no field for it."""

    def note(words: str) -> str:
        return next((note for note in solution.notes if words in note), "")

    warning = note("This is the best answer so far") or note("as nearly as float64 can tell")
    indefinite = bool(note("not positive semidefinite"))
    if warning:
        status = Status.ITERATION_LIMIT if "max_iter=" in warning else Status.INEXACT
    elif solution.exact:
        status = Status.KKT_POINT if indefinite else Status.OPTIMAL
    else:
        status = Status.TOLERANCE
    helpers = ("primal",) * bool(note("the primal QP took over"))
    if helpers or note("did the rest") or note("cvxopt broke down"):
        helpers += ("polishing",)
    vars(solution).update(status=status, warning=warning, indefinite=indefinite, rescued_by=helpers)
