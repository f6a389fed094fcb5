"""`SVR`, `NuSVR` and `OneClassSVM`: the estimators that fit one SVM, and so one function f(x)."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin, RegressorMixin

from svmscratch._utils.arrays import Array
from svmscratch.estimator.base import BaseSVM
from svmscratch.fitting.spec import Spec
from svmscratch.formulations.one_class import snapped
from svmscratch.kernels import Kernel


class BaseFunction(BaseSVM):
    """What the three share. After `fit`, `solutions_` is a list of one Solution."""

    def _set_iterations(self, iterations: Array) -> None:
        self.n_iter_ = int(iterations[0])

    def _attributes_from(self, model: Any) -> dict[str, Any]:
        return super()._attributes_from(model) | {
            "n_support_": np.array([len(model.support)], dtype=np.int32),
            "intercept_": np.array([model.intercept]),
        }


class BaseRegressor(RegressorMixin, BaseFunction):
    def predict(self, X: Any) -> Array:
        """f(x) for each row of X."""
        return self._on_new_points(self._fitted_model().values, X)


@dataclass(kw_only=True, eq=False, repr=False)
class SVR(BaseRegressor):
    """Support vector regression, with the parameters and attributes of `sklearn.svm.SVR`.

    After `fit`, `solutions_[0]` is its Solution.

    Parameters
    ----------
    C : float
        The penalty on each unit by which a target is outside the tube.
    epsilon : float
        The tube's half-width, in the units of y.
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
    tol : float or None
        The KKT violation that is good enough. None asks for the exact optimum.
    cache_size : float
        Megabytes of kernel rows to keep.
    verbose : bool
        It has no effect.
    max_iter : int
        The limit on the solver's iterations, or -1 for none.
    fit_intercept : bool
        False fixes b = 0.
    pickle_training_data : bool
        Whether a pickle holds every training row, which `solutions_` needs.

    Examples
    --------
    >>> model = SVR(kernel="linear", epsilon=0.5).fit([[0], [1], [2]], [0, 2, 3])
    >>> print(model.predict([[4]]), model.solutions_[0].status)
    [4.5] optimal
    """

    C: float = 1.0
    epsilon: float = 0.1
    fit_intercept: bool = True

    _choices = BaseSVM._choices | {"fit_intercept": (True, False)}

    def _spec(self, kernel: Kernel) -> Spec:
        return Spec(
            "epsilon-SVR", kernel, C=self.C, epsilon=self.epsilon, intercept=self.fit_intercept
        )


@dataclass(kw_only=True, eq=False, repr=False)
class NuSVR(BaseRegressor):
    """Regression that finds its tube, with the parameters and attributes of `sklearn.svm.NuSVR`.

    After `fit`, `solutions_[0]` is its Solution, whose `epsilon` is the half-width found.

    Parameters
    ----------
    nu : float
        At most this share of the rows is outside the tube.
    C : float
        The penalty on each unit by which a target is outside the tube.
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
    tol : float or None
        The KKT violation that is good enough. None asks for the exact optimum.
    cache_size : float
        Megabytes of kernel rows to keep.
    verbose : bool
        It has no effect.
    max_iter : int
        The limit on the solver's iterations, or -1 for none.
    pickle_training_data : bool
        Whether a pickle holds every training row, which `solutions_` needs.

    Examples
    --------
    >>> model = NuSVR(kernel="linear").fit([[0], [2]], [0, 3])
    >>> print(model.coef_, model.solutions_[0].epsilon)
    [[1.]] 0.5
    """

    nu: float = 0.5
    C: float = 1.0

    def _spec(self, kernel: Kernel) -> Spec:
        return Spec("nu-SVR", kernel, C=self.C, nu=self.nu)


@dataclass(kw_only=True, eq=False, repr=False)
class OneClassSVM(OutlierMixin, BaseFunction):
    """Outlier detection, with the parameters and attributes of `sklearn.svm.OneClassSVM`.

    After `fit`, `solutions_[0]` is its Solution.

    Parameters
    ----------
    nu : float
        At most this share of the rows is left outside the contour.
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
    tol : float or None
        The KKT violation that is good enough. None asks for the exact optimum.
    cache_size : float
        Megabytes of kernel rows to keep.
    verbose : bool
        It has no effect.
    max_iter : int
        The limit on the solver's iterations, or -1 for none.
    pickle_training_data : bool
        Whether a pickle holds every training row, which `solutions_` needs.

    Examples
    --------
    >>> OneClassSVM(gamma=0.2).fit([[-1], [0], [1]]).predict([[0.5], [3]])
    array([ 1, -1])
    """

    nu: float = 0.5

    _has_y = False

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Enclose most of the rows of X. y is not used."""
        return self._fit(X, None, sample_weight)

    def decision_function(self, X: Any) -> Array:
        """f(x): negative for an outlier, and 0 on the contour."""
        model = self._fitted_model()
        return snapped(self._on_new_points(model.values, X), model.intercept)

    def score_samples(self, X: Any) -> Array:
        """f(x) without its intercept. The lower it is, the more unusual the row."""
        return self.decision_function(X) + self.offset_

    def predict(self, X: Any) -> Array:
        """+1 inside the contour or on it, and -1 for an outlier."""
        return np.where(self.decision_function(X) >= 0, 1, -1)

    def _spec(self, kernel: Kernel) -> Spec:
        return Spec("one-class", kernel, nu=self.nu)

    def _attributes_from(self, model: Any) -> dict[str, Any]:
        return super()._attributes_from(model) | {"offset_": np.array([-model.intercept])}
