"""The base class of the five estimators: their parameters, input checks, kernels and warnings.

`fit` checks the input, calls `fitting.fit` with a Spec, and sets the attributes that scikit-learn's
estimators have. What prediction needs is kept in `_model`.
"""

import copy
import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn import exceptions, get_config
from sklearn.base import BaseEstimator
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from svmscratch import errors
from svmscratch._utils.arrays import (
    Array,
    Matrix,
    as_count,
    as_matrix,
    as_number,
    as_vector,
    read_only,
)
from svmscratch.base_problem import symmetric
from svmscratch.errors import InputError, Message
from svmscratch.estimator.pickling import Solutions, upgraded, with_version
from svmscratch.fitting.fit import Fit, fit
from svmscratch.fitting.spec import Spec
from svmscratch.kernels import BY_NAME, LARGEST_VALUE, Kernel, Precomputed, scaled_gamma
from svmscratch.solution import Solution
from svmscratch.solvers.methods import Options

# This is the form that scikit-learn's `validate_data` is asked to give X.
MATRIX_FORMAT: dict[str, Any] = {"accept_sparse": "csr", "dtype": np.float64, "order": "C"}


class ConvergenceWarning(errors.ConvergenceWarning, exceptions.ConvergenceWarning):
    """Matched by a filter on either package's ConvergenceWarning."""


@dataclass(kw_only=True, eq=False, repr=False)
class BaseSVM(BaseEstimator, ABC):
    """A dataclass, since scikit-learn wants a constructor that only stores its arguments."""

    kernel: Any = "rbf"
    degree: int = 3
    gamma: float | str = "scale"
    coef0: float = 0.0
    shrinking: bool = True
    tol: float | None = 1e-3
    cache_size: float = 200
    verbose: bool | int = False
    max_iter: int = -1

    # These are the allowed values of each parameter that has only a few. Errors name the first two.
    _choices: ClassVar[dict[str, tuple[Any, ...]]] = {}

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Solve the SVM, or one for each pair of classes. A row's weight multiplies its C."""
        return self._fit(X, y, sample_weight)

    def _fit(self, X: Any, y: Any, sample_weight: Any) -> Self:
        self._forget()
        self._check_parameters()
        X, y, shape = self._training_data(X, y)
        X = as_matrix(X)
        y = None if y is None else y.copy()
        weights = self._weights(y, _sample_weights(sample_weight, X.shape[0]))
        if not self._function and max(X.max(), -X.min()) > LARGEST_VALUE:
            raise InputError(
                f"X has values beyond {LARGEST_VALUE:g}, so solving would overflow. Scale X down."
            )
        gamma = self._gamma_for(X)
        spec = self._spec(self._kernel_for(gamma))
        X = symmetric(spec.kernel, X)
        found = fit(spec, X, y, weights, self._options(spec, X, y, weights), self._seed())

        model = found.model
        self._model: Any = model
        self._gamma = gamma
        self.solutions_ = lambda: Solutions(found.solutions(), X, y, weights)
        self.shape_fit_ = shape
        self.support_ = model.support.astype(np.int32)
        if isinstance(model.kernel, Precomputed):
            self.support_vectors_: Matrix = np.empty((0, 0))
        else:
            self.support_vectors_ = self._stored_like_X(model.support_vectors)
        self._set_attributes(found.iterations)
        self._report_convergence(found)
        return self

    def _training_data(self, X: Any, y: Any) -> tuple[Matrix, Any, tuple[int, ...]]:
        """X and y as checked arrays, and the shape of X as it was given.

        If the kernel is a plain function, the X returned is its kernel matrix. `_function` then
        keeps the function and the training data, which prediction needs. Otherwise it is None.
        """
        self._function: Any = None
        has_y = self.__sklearn_tags__().target_tags.required
        if callable(self.kernel) and not isinstance(self.kernel, Kernel):
            # A function may compare anything, such as strings, so only its result is validated.
            check_consistent_length(X, y)
            y = column_or_1d(y, warn=True) if has_y else None
            self._function = self.kernel, copy.copy(X)
            shape = getattr(X, "shape", None) or (len(X),)
            return self._kernel_values(X), y, shape
        if _needs_no_conversion(X, y, has_y):
            self.n_features_in_ = X.shape[1]
        elif y is None:  # scikit-learn then returns X alone, or raises if y was needed.
            X = validate_data(self, X, y, **MATRIX_FORMAT)
        else:
            X, y = validate_data(self, X, y, **MATRIX_FORMAT)
        return X, y, X.shape

    @property
    def solutions_(self) -> list[Solution]:
        """The Solutions behind the model. They are made and checked when they are first read."""
        if "solutions_" not in vars(self):
            raise AttributeError(f"This {type(self).__name__} has no solutions_. Fit it first.")
        stored = vars(self)["solutions_"]
        if callable(stored):  # `fit` stores a function that makes them.
            self.solutions_ = stored()
        return vars(self)["solutions_"]

    @solutions_.setter
    def solutions_(self, solutions: Any) -> None:
        self.__dict__["solutions_"] = solutions

    @solutions_.deleter
    def solutions_(self) -> None:
        self.__dict__.pop("solutions_", None)

    @property
    def coef_(self) -> Matrix:
        """w, with a row for each pair of classes, or one row. Only the linear kernel has it."""
        check_is_fitted(self)
        if self._model.w is None:
            raise AttributeError("coef_ is only available when using a linear kernel.")
        return self._stored_like_X(read_only(self._sign * np.atleast_2d(self._model.w)))

    @abstractmethod
    def _spec(self, kernel: Kernel) -> Spec:
        """The SVM that the parameters describe."""

    @abstractmethod
    def _set_attributes(self, iterations: Array) -> None:
        """Set the attributes whose layout depends on the kind of model."""

    @property
    def _sign(self) -> int:
        """The factor that turns the signs of `_model` into those of the public attributes."""
        return 1

    def _weights(self, y: Any, sample_weights: Array) -> Array:
        """The factor on each row's C. A classifier includes its class weights."""
        return sample_weights

    def _options(self, spec: Spec, X: Matrix, y: Any, weights: Array) -> Options:
        """The parameters that go to the solver."""
        limit = None if self.max_iter == -1 else self.max_iter
        return Options(tol=self.tol, max_iter=limit, cache_size=self.cache_size)

    def _seed(self) -> int | None:
        """The seed of the folds behind the probabilities, or None if none are wanted."""
        return None

    def _forget(self) -> None:
        """Delete the last fit, so that a failed fit cannot leave a mixture of old and new."""
        for name in list(vars(self)):
            if name.endswith("_") or name in ("_model", "_gamma"):
                delattr(self, name)

    def _check_parameters(self) -> None:
        """Check the parameters that no kernel, problem or solver checks under the same name."""
        for name, allowed in self._choices.items():
            value = getattr(self, name)
            if value not in allowed:
                raise InputError(f"{name} must be {allowed[0]!r} or {allowed[1]!r}, not {value!r}.")
        if not callable(self.kernel) and self.kernel not in (*BY_NAME, "precomputed"):
            raise InputError(
                f"kernel must be {', '.join(BY_NAME)}, precomputed or a function, "
                f"not {self.kernel!r}."
            )
        if isinstance(self.gamma, str):
            gamma_is_invalid = self.gamma not in ("scale", "auto")
        else:
            gamma_is_invalid = as_number(self.gamma, "gamma") < 0
        if gamma_is_invalid:
            raise InputError(f"gamma must be 'scale', 'auto', or 0 or more, not {self.gamma!r}.")
        if self.max_iter != -1:
            as_count(self.max_iter, "max_iter (-1 for no limit)")

    def _gamma_for(self, X: Matrix) -> float:
        """gamma as a number. It is 0 for a kernel that has none."""
        if isinstance(self.kernel, Kernel):
            return getattr(self.kernel, "gamma", 0.0)
        if callable(self.kernel) or self.kernel == "precomputed":
            return 0.0
        if isinstance(self.gamma, str):
            return scaled_gamma(X) if self.gamma == "scale" else 1 / X.shape[1]
        return self.gamma

    def _kernel_for(self, gamma: float) -> Kernel:
        if isinstance(self.kernel, Kernel):
            return self.kernel
        if self._function or self.kernel == "precomputed":
            return Precomputed()
        kind: Any = BY_NAME[self.kernel]
        known = {"gamma": gamma, "degree": self.degree, "coef0": self.coef0}
        return kind(**{field.name: known[field.name] for field in fields(kind)})

    def _kernel_values(self, X: Any) -> Matrix:
        """The user's kernel function, between X and the training data."""
        function, training = self._function
        return as_matrix(function(X, training), "The kernel's result", copy=False)

    def _checked(self, X: Any) -> Matrix:
        """New points, checked, in the form that `_model` takes."""
        check_is_fitted(self)
        if self._function:
            return self._kernel_values(X)
        return validate_data(self, X, reset=False, **MATRIX_FORMAT)

    def _stored_like_X(self, matrix: Matrix) -> Matrix:
        """If the training data was sparse, the matrix in scikit-learn's chosen sparse type."""
        if not sparse.issparse(self._model.support_vectors):
            return matrix
        if get_config().get("sparse_interface") == "sparray":
            return sparse.csr_array(matrix)
        return sparse.csr_matrix(matrix)

    def _report_convergence(self, found: Fit) -> None:
        """Set `fit_status_`, and warn once if any of the SVMs did not converge."""
        failures = found.warnings
        self.fit_status_ = 1 if failures else 0
        if not failures:
            return
        message = failures[0]
        pairs = len(found.iterations)
        if pairs > 1:
            count = f"{len(failures)} of {pairs} pairs of classes did not converge. The first: "
            message = Message(count, message)
        warnings.warn(message, ConvergenceWarning, stacklevel=4)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = self.kernel in ("precomputed", Precomputed())
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "solutions_" in state:  # The function that makes them cannot be pickled, so call it.
            state["solutions_"] = self.solutions_
        return with_version(state)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(upgraded(state, type(self).__name__))


def _needs_no_conversion(X: Any, y: Any, has_y: bool) -> bool:
    """Whether scikit-learn's checks, which take longer than a small fit, would change nothing."""
    if type(X) is not np.ndarray or X.dtype != np.float64 or X.ndim != 2 or not X.size:
        return False
    if not X.flags.c_contiguous or not np.isfinite(X).all():
        return False
    if not has_y:
        return True
    if type(y) is not np.ndarray or y.shape != X.shape[:1]:
        return False
    if y.dtype.kind == "f":
        return bool(np.isfinite(y).all())
    return y.dtype.kind in "biuU"  # booleans, integers or text


def _sample_weights(sample_weight: Any, n: int) -> Array:
    """A weight for each row. As in scikit-learn, a negative weight drops its row."""
    if sample_weight is None:
        return np.ones(n)
    weights = as_vector(sample_weight, "sample_weight", n)
    if not weights.max() > 0:
        raise InputError(
            "Invalid input - all samples have zero or negative weights. "
            "Give some rows a positive sample_weight."
        )
    if weights.min() < 0:
        rows = f"{np.count_nonzero(weights < 0):,} of {n:,} rows"
        warnings.warn(f"sample_weight is negative in {rows}, which are dropped.", stacklevel=4)
    return np.maximum(weights, 0)
