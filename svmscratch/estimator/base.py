"""What the five estimators share: parameters, input checks, kernels and warnings."""

import copy
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, ClassVar, NamedTuple, Self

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
from svmscratch.base_problem import BaseProblem
from svmscratch.errors import InputError
from svmscratch.estimator.pickling import Solutions, stamped, upgraded
from svmscratch.kernels import BY_NAME, LARGEST_VALUE, Kernel, Precomputed, scaled_gamma
from svmscratch.solution import Solution
from svmscratch.solvers.methods import Options
from svmscratch.solvers.solve import solve_quietly

MATRIX: dict[str, Any] = {"accept_sparse": "csr", "dtype": np.float64, "order": "C"}
# Up to this many rows are an example to check by hand. They go to `solve`, whose polishing gets the
# last digits right, and which does not wait for Numba.
TOY = 10


class ConvergenceWarning(errors.ConvergenceWarning, exceptions.ConvergenceWarning):
    """Matched by a filter on either package's ConvergenceWarning."""


class Fit(NamedTuple):
    """What solving leaves. The Solutions can wait, as most callers never read them."""

    model: Any  # what prediction needs
    iterations: Array  # for each SVM
    warnings: list[str]
    solutions: Callable[[], Solutions]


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

    _choices: ClassVar[dict[str, tuple[Any, ...]]] = {}  # the parameters that take few values

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Solve the SVM, or one for each pair of classes. A row's weight multiplies its C."""
        return self._fit(X, y, sample_weight)

    def _fit(self, X: Any, y: Any, sample_weight: Any) -> Self:
        self._forget()
        self._check_parameters()
        self._function: Any = None  # a kernel function, and the training data that it needs
        if callable(self.kernel) and not isinstance(self.kernel, Kernel):
            # A function may compare anything, such as strings, so only its result is validated.
            check_consistent_length(X, y)
            y = column_or_1d(y, warn=True) if self.__sklearn_tags__().target_tags.required else None
            self._function = self.kernel, copy.copy(X)
            shape = getattr(X, "shape", None) or (len(X),)
            X = self._similarities(X)
        elif _needs_no_conversion(X, y, self.__sklearn_tags__().target_tags.required):
            shape, self.n_features_in_ = X.shape, X.shape[1]
        else:
            checked = validate_data(self, X, y, **MATRIX)
            X, y = (checked, None) if y is None else checked
            shape = X.shape
        weights = self._weights(y, _sample_weights(sample_weight, X.shape[0]))
        if not self._function and max(X.max(), -X.min()) > LARGEST_VALUE:
            raise InputError(
                "The dual coefficients or intercepts are not finite for X this large. Scale X down."
            )
        gamma = self._gamma_for(X)
        fit = self._solve(X, y, self._kernel_for(gamma), weights)

        model = fit.model
        self._model: Any = model
        self.solutions_ = fit.solutions
        self.shape_fit_, self._gamma = shape, gamma
        self.support_ = model.support.astype(np.int32)
        self.support_vectors_ = self._stored_like_X(model.support_vectors)
        if isinstance(model.kernel, Precomputed):
            self.support_vectors_ = np.empty((0, 0))
        self._publish(fit.iterations)
        self._report_shortfalls(fit)
        return self

    @property
    def solutions_(self) -> list[Solution]:
        """The Solutions behind the model. They are made and checked when they are first read."""
        if "solutions_" not in vars(self):
            raise AttributeError(f"This {type(self).__name__} has no solutions_. Fit it first.")
        if callable(make := vars(self)["solutions_"]):
            self.solutions_ = make()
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
    def _solve(self, X: Matrix, y: Any, kernel: Kernel, weights: Array) -> Fit: ...

    @abstractmethod
    def _publish(self, iterations: Array) -> None:
        """Set the attributes whose layout depends on the kind of model."""

    @property
    def _sign(self) -> int:
        return 1

    def _weights(self, y: Any, sample_weights: Array) -> Array:
        return sample_weights

    def _solver(self, problem: BaseProblem, **options: Any) -> Solution:
        """Solve without a warning, since one for the whole fit follows."""
        return solve_quietly(problem, Options(**options))

    @property
    def _options(self) -> dict[str, Any]:
        limit = None if self.max_iter == -1 else self.max_iter
        return {"tol": self.tol, "max_iter": limit, "cache_size": self.cache_size}

    def _forget(self) -> None:
        """Drop the last fit, so that a failed one cannot leave half of each."""
        for name in [n for n in vars(self) if n.endswith("_") or n in ("_model", "_gamma")]:
            delattr(self, name)

    def _check_parameters(self) -> None:
        """Those that the kernels, the problems and solve do not check under the same name."""
        for name, allowed in self._choices.items():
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

    def _gamma_for(self, X: Matrix) -> float:
        if callable(self.kernel) or self.kernel == "precomputed":
            return getattr(self.kernel, "gamma", 0.0) if isinstance(self.kernel, Kernel) else 0.0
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

    def _similarities(self, X: Any) -> Matrix:
        function, training = self._function
        return as_matrix(function(X, training), "The kernel's result", copy=False)

    def _checked(self, X: Any) -> Matrix:
        check_is_fitted(self)
        if self._function:
            return self._similarities(X)
        return validate_data(self, X, reset=False, **MATRIX)

    def _stored_like_X(self, matrix: Matrix) -> Matrix:
        """Sparse, in the type that scikit-learn is set to return, if the training data was."""
        if not sparse.issparse(self._model.support_vectors):
            return matrix
        arrays = get_config().get("sparse_interface") == "sparray"
        return sparse.csr_array(matrix) if arrays else sparse.csr_matrix(matrix)

    def _report_shortfalls(self, fit: Fit) -> None:
        notes, pairs = [note for note in fit.warnings if note], len(fit.iterations)
        self.fit_status_ = int(bool(notes))
        if notes:
            count = f"{len(notes)} of {pairs} pairs of classes did not converge. The first: "
            warnings.warn(count * (pairs > 1) + notes[0], ConvergenceWarning, stacklevel=4)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = self.kernel in ("precomputed", Precomputed())
        return tags

    def __getstate__(self) -> dict[str, Any]:
        made = {"solutions_": self.solutions_} if "solutions_" in vars(self) else {}
        return stamped(super().__getstate__() | made)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(upgraded(state, type(self).__name__))


def _needs_no_conversion(X: Any, y: Any, has_y: bool) -> bool:
    """Whether scikit-learn's checks, which outlast a small fit, would pass both unchanged."""
    if type(X) is not np.ndarray or X.dtype != np.float64 or X.ndim != 2 or not X.size:
        return False
    plain = type(y) is np.ndarray and y.shape == X.shape[:1] and y.dtype.kind in "biufU"
    if has_y and not plain:
        return False
    finite = np.isfinite(X).all() and (not has_y or y.dtype.kind != "f" or np.isfinite(y).all())
    return bool(finite and X.flags.c_contiguous)


def _sample_weights(sample_weight: Any, n: int) -> Array:
    """As in scikit-learn, a negative weight drops its row. Its programs match the error's words."""
    if sample_weight is None:
        return np.ones(n)
    weights = as_vector(sample_weight, "sample_weight", n)
    if not weights.max() > 0:
        raise InputError(
            "Invalid input - all samples have zero or negative weights. "
            "Give some rows a positive sample_weight."
        )
    if weights.min() < 0:
        rows = f"{np.sum(weights < 0):,} of {n:,} rows"
        warnings.warn(f"sample_weight is negative in {rows}, which are dropped.", stacklevel=4)
    return np.maximum(weights, 0)
