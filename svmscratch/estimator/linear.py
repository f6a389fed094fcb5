"""`LinearSVC` and `LinearSVR`: scikit-learn's interface to the SVMs of `fitting/linear.py`.

A fitted model is only its `coef_` and `intercept_`, and predicts with whatever they then hold.
"""

import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from svmscratch._utils.advice import BareOption, standardising_may_help
from svmscratch._utils.arrays import (
    Array,
    Matrix,
    as_count,
    as_number,
    as_positive,
    as_vector,
    dense,
    is_sparse,
)
from svmscratch.errors import InputError, Message, Option
from svmscratch.estimator import inputs, pickling
from svmscratch.estimator.base import ConvergenceWarning, in_chosen_type
from svmscratch.fitting.linear import (
    LinearFit,
    LinearSpec,
    fit_crammer_singer,
    fit_one_against_rest,
    fit_regression,
)

# These are all that `fit` sets in either of the two. A subclass's own attributes are left alone.
FITTED_ATTRIBUTES = (
    "classes_",
    "coef_",
    "duality_gap_",
    "feature_names_in_",
    "intercept_",
    "n_features_in_",
    "n_iter_",
)
# The solvers multiply and divide by the square of `intercept_scaling`, which must not overflow.
LARGEST_SCALING = 1e100


class BaseLinear(BaseEstimator):
    """What both share. Each declares the parameters itself, since their defaults differ."""

    C: float
    dual: bool | str
    fit_intercept: bool
    intercept_scaling: float
    loss: str
    max_iter: int
    random_state: Any
    tol: float

    # These are the allowed values of each parameter that has only a few.
    _choices: ClassVar[dict[str, tuple[Any, ...]]] = {
        "dual": ("auto", True, False),
        "fit_intercept": (True, False),
    }

    def _begin_fit(self) -> None:
        """Delete the last fit, so that a failed one leaves no mixture, and check the choices."""
        for name in FITTED_ATTRIBUTES:
            self.__dict__.pop(name, None)
        for name, allowed in self._choices.items():
            inputs.check_choice(name, getattr(self, name), allowed)
        check_random_state(self.random_state)

    def _spec(self, l1: bool = False, epsilon: float | None = None) -> LinearSpec:
        """The SVM that the parameters describe, once they are checked."""
        constant = 0.0
        if self.fit_intercept:
            constant = as_positive(self.intercept_scaling, "intercept_scaling")
            if not 1 / LARGEST_SCALING <= constant <= LARGEST_SCALING:
                raise InputError(
                    f"intercept_scaling must be between {1 / LARGEST_SCALING:g} and "
                    f"{LARGEST_SCALING:g}, not {constant:g}."
                )
        return LinearSpec(
            C=as_positive(self.C, "C"),
            squared=self.loss.startswith("squared"),
            l1=l1,
            epsilon=epsilon,
            constant=constant,
            dual=None if self.dual == "auto" else bool(self.dual),
            tol=as_positive(self.tol, "tol"),
            max_iter=as_count(self.max_iter, "max_iter", least=0),
        )

    def _check_combination(self, penalty: str) -> None:
        """Refuse the combinations that scikit-learn refuses, and begin the error as it does."""
        is_squared = self.loss.startswith("squared")
        is_chosen = self.dual != "auto"
        if penalty == "l1" and not is_squared:
            way_out = Message("The L1 penalty needs ", Option("loss", "squared_hinge"), ".")
        elif penalty == "l1" and is_chosen and self.dual:
            way_out = Message("The L1 penalty needs ", Option("dual", "auto"), " or False.")
        elif not is_squared and is_chosen and not self.dual:
            way_out = Message("This loss needs ", Option("dual", "auto"), " or True.")
        else:
            return
        given = f"penalty={penalty!r}, loss={self.loss!r}, dual={self.dual!r}"
        raise InputError(f"Unsupported set of arguments: {given}. ", way_out)

    def _training_data(self, X: Any, y: Any) -> tuple[Matrix, Any]:
        X, y = inputs.training_data(self, X, y, has_y=True)
        X = inputs.uncopied_matrix(X)
        inputs.check_values(self, X)
        return X, y

    def _end_fit(self, found: LinearFit, coefficients: Array, X: Matrix) -> None:
        """Set the fitted attributes, and warn once if any of the SVMs did not converge."""
        self.coef_: Any = coefficients
        self.intercept_ = found.b if self.fit_intercept else 0.0
        self.n_iter_ = int(found.iterations.max())
        self.duality_gap_ = float(found.gaps.max())
        if self.duality_gap_ > self.tol:
            warnings.warn(self._shortfall(found, X), ConvergenceWarning, stacklevel=3)

    def _shortfall(self, found: LinearFit, X: Matrix) -> Message:
        """How far the fit is from `tol`, why it stopped, and the way out."""
        failed = found.gaps > self.tol
        subject = f"{type(self).__name__} failed to converge"
        if len(failed) > 1:
            subject += f" for {failed.sum()} of {len(failed)} classes"
        gap = f"{subject}: the duality gap is {self.duality_gap_:.2g} of the objective, above "
        if found.iterations[failed].max() >= self.max_iter:
            cause = Message("It stopped at ", Option("max_iter", self.max_iter), ". ")
            first_resort = Message("Raise ", BareOption("max_iter"))
            last_resort = Message("lower ", BareOption("C"))
        else:
            cause = Message("Rounding errors stopped its progress. ")
            first_resort = Message("Lower ", BareOption("C"))
            last_resort = Message("raise ", BareOption("tol"))
        scaling = ", standardise the features" if standardising_may_help(X) else ""
        way_out = Message(first_resort, scaling, ", or ", last_resort, ".")
        return Message(gap, Option("tol", self.tol), ". ", cause, way_out)

    def _scores(self, X: Any) -> Array:
        """X coef_.T + intercept_, once X is checked."""
        self._check_is_fitted()
        X = inputs.new_points(self, X)
        if is_sparse(X):
            X = X.tocsr()
        with np.errstate(all="ignore"):
            # A sum is finite only if all its terms are, and is quicker than testing each of them.
            if not np.isfinite((X.data if is_sparse(X) else X).sum()):
                inputs.check_finite(self, X)
            return dense(X @ self.coef_.T) + self.intercept_

    def _check_is_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)  # This is slow, so it is called only to raise its error.

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return pickling.with_version(super().__getstate__())

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(pickling.upgraded(state, type(self).__name__))


@dataclass(eq=False, repr=False)
class LinearSVC(ClassifierMixin, BaseLinear):
    """A linear classifier with the parameters and attributes of `sklearn.svm.LinearSVC`.

    After `fit`, `duality_gap_` bounds how far the objective is above the optimum, as a share of it.

    Parameters
    ----------
    penalty : str
        "l2" for half of w's squared length, or "l1" for the sum of its entries' sizes, which makes
        many of them 0.
    loss : str
        "squared_hinge", or "hinge", which needs the L2 penalty.
    dual : "auto" or bool
        Whether to start on the dual. It changes the speed, and not the problem that is solved.
    tol : float
        The duality gap that is good enough, as a share of the objective.
    C : float
        The weight of each row's loss.
    multi_class : str
        "ovr" for one class against the rest, or "crammer_singer" for one problem over all the
        classes, which ignores `penalty`, `loss` and `dual`.
    fit_intercept : bool
        False fixes b = 0.
    intercept_scaling : float
        The constant feature whose weight gives b. The larger it is, the less b is penalised.
    class_weight : dict or "balanced", optional
        Multiplies each class's C. Against the rest, it does so only in that class's own SVM.
    verbose : int
        It has no effect.
    random_state : int or RandomState, optional
        It has no effect, as the same data always gives the same model.
    max_iter : int
        The limit on each SVM's iterations, which are passes over the data or Newton steps.

    Examples
    --------
    >>> model = LinearSVC().fit([[-1], [1]], ["no", "yes"])
    >>> print(model.coef_, model.predict([[3]]), model.duality_gap_ < 1e-12)
    [[0.8]] ['yes'] True
    """

    penalty: str = "l2"
    loss: str = "squared_hinge"
    _: KW_ONLY
    dual: bool | str = "auto"
    tol: float = 1e-4
    C: float = 1.0
    multi_class: str = "ovr"
    fit_intercept: bool = True
    intercept_scaling: float = 1
    class_weight: dict[Any, float] | str | None = None
    verbose: int = 0
    random_state: Any = None
    max_iter: int = 1000

    _choices = BaseLinear._choices | {
        "penalty": ("l2", "l1"),
        "loss": ("squared_hinge", "hinge"),
        "multi_class": ("ovr", "crammer_singer"),
    }

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Solve the SVM, or one for each class. A row's weight multiplies its C."""
        self._begin_fit()
        if self.multi_class == "ovr":
            self._check_combination(self.penalty)
        spec = self._spec(l1=self.penalty == "l1")
        X, y = self._training_data(X, y)
        weights = inputs.sample_weights(sample_weight, len(y), stacklevel=3)
        classes = inputs.classes_of(y)
        if len(classes) < 2:
            raise InputError(
                f"y has only one class, {classes.tolist()[0]!r}. Give rows of at least 2 classes."
            )
        labels = np.searchsorted(classes, y)
        inputs.weighted_classes(labels, weights)
        class_weights = inputs.class_weights(self.class_weight, classes, labels, weights)

        fit = fit_one_against_rest if self.multi_class == "ovr" else fit_crammer_singer
        found = fit(spec, X, labels, weights, class_weights)
        self.classes_ = classes
        self._end_fit(found, found.w, X)
        return self

    def decision_function(self, X: Any) -> Array:
        """A score for each class. With two there is one, and positive means `classes_[1]`."""
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1:] == (1,) else scores

    def predict(self, X: Any) -> Array:
        """The class with the highest score."""
        scores = self.decision_function(X)
        winners = (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        return np.asarray(self.classes_)[winners]

    def sparsify(self) -> Self:
        """Store `coef_` as a sparse matrix, which is smaller if the L1 penalty left mostly 0."""
        self._check_is_fitted()
        self.coef_ = in_chosen_type(self.coef_)
        return self

    def densify(self) -> Self:
        """Store `coef_` as an array again."""
        self._check_is_fitted()
        self.coef_ = dense(self.coef_)
        return self


@dataclass(kw_only=True, eq=False, repr=False)
class LinearSVR(RegressorMixin, BaseLinear):
    """Linear regression with the parameters and attributes of `sklearn.svm.LinearSVR`.

    After `fit`, `duality_gap_` bounds how far the objective is above the optimum, as a share of it.

    Parameters
    ----------
    epsilon : float
        The tube's half-width, in the units of y.
    tol : float
        The duality gap that is good enough, as a share of the objective.
    C : float
        The weight of each row's loss.
    loss : str
        "epsilon_insensitive" for a target's distance from the tube, or
        "squared_epsilon_insensitive" for its square.
    fit_intercept : bool
        False fixes b = 0.
    intercept_scaling : float
        The constant feature whose weight gives b. The larger it is, the less b is penalised.
    dual : "auto" or bool
        Whether to start on the dual. It changes the speed, and not the problem that is solved.
    verbose : int
        It has no effect.
    random_state : int or RandomState, optional
        It has no effect, as the same data always gives the same model.
    max_iter : int
        The limit on the iterations, which are passes over the data or Newton steps.

    Examples
    --------
    >>> model = LinearSVR(C=10).fit([[0], [1], [2], [3], [4]], [1, 3, 5, 0, 9])
    >>> print(model.coef_.round(3), model.intercept_.round(3))
    [2.] [1.]
    """

    epsilon: float = 0.0
    tol: float = 1e-4
    C: float = 1.0
    loss: str = "epsilon_insensitive"
    fit_intercept: bool = True
    intercept_scaling: float = 1.0
    dual: bool | str = "auto"
    verbose: int = 0
    random_state: Any = None
    max_iter: int = 1000

    _choices = BaseLinear._choices | {
        "loss": ("epsilon_insensitive", "squared_epsilon_insensitive")
    }

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Solve the SVM. A row's weight multiplies its C."""
        self._begin_fit()
        self._check_combination("l2")
        epsilon = as_number(self.epsilon, "epsilon")
        if epsilon < 0:
            raise InputError(f"epsilon must be 0 or more, not {self.epsilon}.")
        spec = self._spec(epsilon=epsilon)
        X, y = self._training_data(X, y)
        weights = inputs.sample_weights(sample_weight, len(y), stacklevel=3)

        found = fit_regression(spec, X, as_vector(y, "y", len(y)), weights)
        self._end_fit(found, found.w[0], X)
        return self

    def predict(self, X: Any) -> Array:
        """f(x) for each row of X."""
        return self._scores(X)
