"""The kernel estimators' base class: their parameters, fitted attributes, warnings and copies.

`fit` checks the input, calls `fitting.fit` with a subclass's Spec, and sets the attributes that
scikit-learn's estimators have. What prediction needs is kept in `_model`.
"""

import copy
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn import exceptions, get_config
from sklearn.base import BaseEstimator
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import check_is_fitted

from svmscratch import errors
from svmscratch._utils.arrays import Array, Matrix, as_count, as_number, is_sparse, read_only
from svmscratch.base_problem import symmetric
from svmscratch.errors import InputError, Message
from svmscratch.estimator import inputs, pickling
from svmscratch.estimator.training_rows import TrainingRows
from svmscratch.fitting.fit import Fit, fit
from svmscratch.fitting.probabilities import Calibration
from svmscratch.fitting.spec import Spec
from svmscratch.kernels import BY_NAME, Kernel, Precomputed, scaled_gamma
from svmscratch.solution import Solution
from svmscratch.solvers.methods import Options

# These are all that `fit` sets in any of the five. A subclass's own attributes are left alone.
FITTED_ATTRIBUTES = (
    "_function",
    "_gamma",
    "_model",
    "class_weight_",
    "classes_",
    "dual_coef_",
    "feature_names_in_",
    "fit_status_",
    "intercept_",
    "n_features_in_",
    "n_iter_",
    "n_support_",
    "offset_",
    "shape_fit_",
    "solutions_",
    "support_",
    "support_vectors_",
)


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
    pickle_training_data: bool = False

    # These are the allowed values of each parameter that has only a few.
    _choices: ClassVar[dict[str, tuple[Any, ...]]] = {"pickle_training_data": (True, False)}
    _has_y: ClassVar[bool] = True

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Solve the SVM, or one for each pair of classes. A row's weight multiplies its C."""
        return self._fit(X, y, sample_weight)

    def _fit(self, X: Any, y: Any, sample_weight: Any) -> Self:
        self._forget()
        self._check_parameters()
        rows, y, shape = self._training_data(X, y)
        X = rows.X
        weights = self._weights(y, inputs.sample_weights(sample_weight, X.shape[0]))
        gamma = self._gamma_for(X)
        spec = self._spec(self._kernel_for(gamma))
        found = fit(spec, X, y, weights, self._options(), self._calibration())

        self._model: Any = found.model
        self._gamma = gamma
        self.shape_fit_ = shape
        self.solutions_ = lambda: rows.solutions(found.solutions, y, weights)
        self._set_iterations(found.iterations)
        for name, value in self._attributes_from(found.model).items():
            setattr(self, name, value)
        self._report_convergence(found)
        return self

    def _training_data(self, X: Any, y: Any) -> tuple[TrainingRows, Any, tuple[int, ...]]:
        """The checked rows, a checked copy of y, and the shape of X as it was given.

        If the kernel is a plain function, the rows are those of its kernel matrix. `_function` then
        keeps the function and the training data, which prediction needs. Otherwise it is None.
        """
        self._function: Any = None
        if callable(self.kernel) and not isinstance(self.kernel, Kernel):
            # A function may compare anything, such as strings, so only its result is validated.
            check_consistent_length(X, y)
            shape = getattr(X, "shape", None) or (len(X),)
            y = inputs.labels_alone(self, y, shape[0]) if self._has_y else None
            training = X.copy() if is_sparse(X) else copy.copy(X)
            self._function = self.kernel, training
            return TrainingRows.of_kernel(self, self._kernel_values(X)), y, shape
        X, y = inputs.training_data(self, X, y, self._has_y)
        if self._is_precomputed:
            return TrainingRows.of_kernel(self, X), y, X.shape
        rows = TrainingRows.of_features(self, X)
        if isinstance(self.kernel, Kernel):
            symmetric(self.kernel, rows.X)
        return rows, y, X.shape

    @property
    def solutions_(self) -> list[Solution]:
        """The Solutions behind the model. They are made and checked when they are first read."""
        name = type(self).__name__
        if not self.__sklearn_is_fitted__():
            raise AttributeError(f"This {name} has no solutions_. Fit it first.")
        if "solutions_" not in vars(self):
            raise AttributeError(
                f"This {name} has no solutions_, because it was pickled without its training data "
                "or they were deleted. Fit it again, and set pickle_training_data=True to keep "
                "them in a pickle."
            )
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
        weights = self._fitted_model().weights
        if weights is None:
            raise AttributeError("coef_ is only available when using a linear kernel.")
        if is_sparse(weights):
            return in_chosen_type(self._sign * weights)
        return read_only(self._sign * np.atleast_2d(weights))

    @abstractmethod
    def _spec(self, kernel: Kernel) -> Spec:
        """The SVM that the parameters describe."""

    @abstractmethod
    def _set_iterations(self, iterations: Array) -> None:
        """Set `n_iter_`, given the iterations of each SVM."""

    def _attributes_from(self, model: Any) -> dict[str, Any]:
        """The fitted attributes that repeat what is in the model, in scikit-learn's layout."""
        vectors = model.support_vectors
        if isinstance(model.kernel, Precomputed):
            vectors = np.empty((0, 0))
        elif is_sparse(vectors):
            vectors = in_chosen_type(vectors)
        coefficients = self._sign * np.atleast_2d(model.coefficients)
        if is_sparse(vectors):
            coefficients = _with_every_entry_stored(coefficients)
        return {
            "support_": model.support.astype(np.int32),
            "support_vectors_": vectors,
            "dual_coef_": coefficients,
        }

    @property
    def _sign(self) -> int:
        """The factor that turns the signs of `_model` into those of the public attributes."""
        return 1

    def _weights(self, y: Any, sample_weights: Array) -> Array:
        """The factor on each row's C. A classifier includes its class weights."""
        return sample_weights

    def _options(self) -> Options:
        """The parameters that go to the solver."""
        limit = None if self.max_iter == -1 else self.max_iter
        return Options(tol=self.tol, max_iter=limit, cache_size=self.cache_size, as_in_libsvm=True)

    def _calibration(self) -> Calibration | None:
        """How the probabilities are to be fitted, or None if none are wanted."""
        return None

    def _forget(self) -> None:
        """Delete the last fit, so that a failed fit cannot leave a mixture of old and new."""
        for name in FITTED_ATTRIBUTES:
            self.__dict__.pop(name, None)

    def _check_parameters(self) -> None:
        """Check the parameters that no kernel, problem or solver checks under the same name."""
        for name in self._choices:
            self._check_choice(name)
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

    def _check_choice(self, name: str) -> None:
        inputs.check_choice(name, getattr(self, name), self._choices[name])

    @property
    def _is_precomputed(self) -> bool:
        return isinstance(self.kernel, Precomputed) or self.kernel == "precomputed"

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
        return inputs.kernel_matrix(function(X, training))

    def _fitted_model(self) -> Any:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)  # This is slow, so it is called only to raise its error.
        return self._model

    def _on_new_points(self, method: Callable[[Matrix], Array], X: Any) -> Array:
        """The result of one of `_model`'s methods on X, once X is checked."""
        if self._function:
            return method(self._kernel_values(X))
        X = inputs.new_points(self, X)
        try:
            return method(X)
        except InputError as error:
            refusal = error
        # The model checks that X is finite, so X is read for that only once. If that is why it was
        # refused, the error is given in scikit-learn's words.
        inputs.check_finite(self, X)
        raise refusal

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
        tags.input_tags.pairwise = self._is_precomputed
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if self.__sklearn_is_fitted__():
            self._check_choice("pickle_training_data")
            if not self.pickle_training_data:
                state = pickling.without_training_data(state)
            elif "solutions_" in state:  # The function that makes them cannot be pickled.
                state["solutions_"] = self.solutions_
            state = pickling.without_repeats(state, self._attributes_from(state["_model"]))
        return pickling.with_version(state)

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = pickling.upgraded(state, type(self).__name__)
        left_out = state.pop(pickling.LEFT_OUT, ())
        super().__setstate__(state)
        if left_out:
            attributes = self._attributes_from(self._model)
            self.__dict__.update({name: attributes[name] for name in left_out})

    # Without these two, `copy` would use `__getstate__`, and so would drop the training data.
    def __copy__(self) -> Self:
        copied = type(self).__new__(type(self))
        copied.__dict__.update(vars(self))
        return copied

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        copied = type(self).__new__(type(self))
        memo[id(self)] = copied
        copied.__dict__.update(copy.deepcopy(vars(self), memo))
        return copied


def in_chosen_type(*arguments: Any) -> Matrix:
    """A CSR matrix made from those arguments, in the type that scikit-learn is set to use."""
    if get_config().get("sparse_interface") == "sparray":
        return sparse.csr_array(*arguments)
    return sparse.csr_matrix(*arguments)


def _with_every_entry_stored(values: Array) -> Matrix:
    """A sparse matrix that stores its zeros too, as scikit-learn's `dual_coef_` does."""
    rows, columns = values.shape
    indices = np.tile(np.arange(columns, dtype=np.int32), rows)
    row_starts = columns * np.arange(rows + 1, dtype=np.int32)
    return in_chosen_type((values.ravel(), indices, row_starts), values.shape)
