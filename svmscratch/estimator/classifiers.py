"""`SVC` and `NuSVC`: an SVM for each pair of classes, and a vote."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state, compute_class_weight
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from svmscratch._utils.arrays import Array, Matrix
from svmscratch.errors import InputError
from svmscratch.estimator.base import TOY, BaseSVM, Fit
from svmscratch.estimator.libsvm_attributes import LibsvmAttributes, warn_as_scikit_learn_does
from svmscratch.estimator.pickling import Solutions
from svmscratch.formulations.scales import as_nu
from svmscratch.kernels import Kernel
from svmscratch.multiclass import fit_pairs


def _wants_probabilities(model: "BaseClassifier") -> bool:
    return model.probability not in (False, "deprecated")


@dataclass(kw_only=True, eq=False, repr=False)
class BaseClassifier(ClassifierMixin, LibsvmAttributes, BaseSVM):
    """What the two share. "deprecated" is scikit-learn's default, and means False."""

    probability: bool | str = "deprecated"
    class_weight: dict[Any, float] | str | None = None
    decision_function_shape: str = "ovr"
    break_ties: bool = False
    random_state: Any = None

    _choices: ClassVar[dict[str, tuple[Any, ...]]] = {
        "probability": (True, False, "deprecated"),
        "decision_function_shape": ("ovr", "ovo"),
        "break_ties": (True, False),
    }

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

    @available_if(_wants_probabilities)
    def predict_proba(self, X: Any) -> Array:
        """A column for each of `classes_`. The likeliest is not always the one `predict` gives."""
        X = self._checked(X)
        if self._model.sigmoids is None:
            raise NotFittedError(
                "predict_proba is not available when fitted with probability=False. Fit again."
            )
        return self._model.probabilities(X)

    @available_if(_wants_probabilities)
    def predict_log_proba(self, X: Any) -> Array:
        """The logarithm of `predict_proba`."""
        return np.log(self.predict_proba(X))

    @property
    def _sign(self) -> int:
        """scikit-learn keeps LIBSVM's signs, except that it reverses them for two classes."""
        return -1 if len(self.classes_) == 2 else 1

    @abstractmethod
    def _kind(self) -> dict[str, Any]:
        """The arguments of `fit_pairs` that say which problem each pair is."""

    def _weights(self, y: Array, sample_weights: Array) -> Array:
        # Of a few plain labels, scikit-learn's check has nothing to say, and it is slow to say so.
        if y.dtype.kind not in "biuU" or 2 * len(classes := np.unique(y)) > len(y):
            check_classification_targets(y)
            classes = np.unique(y)
        index = np.searchsorted(classes, y)
        by_class = np.ones(len(classes))
        if self.class_weight is not None:
            by_class = compute_class_weight(self.class_weight, classes=classes, y=y)
        if not (np.isfinite(by_class).all() and by_class.min() >= 0 and by_class.any()):
            raise InputError(
                "class_weight must be finite, not negative and not all zero, "
                f"but is {self.class_weight!r}."
            )
        weights = by_class[index] * sample_weights
        left = np.bincount(index, weights > 0).nonzero()[0]
        if len(left) == 1 < len(classes):
            raise InputError(
                "Invalid input - all samples with positive weights belong to the same class"
                + ", so the specified nu is infeasible" * hasattr(self, "nu")
                + ". Give rows of a second class a positive weight."
            )
        self.class_weight_ = by_class[left]
        return weights

    def _solve(self, X: Matrix, y: Array, kernel: Kernel, weights: Array) -> Fit:
        options = self._kind() | self._options
        if _wants_probabilities(self):
            warn_as_scikit_learn_does("The `probability` parameter", stacklevel=4)
            random = check_random_state(0 if self.random_state is None else self.random_state)
            options |= {"probability": True, "seed": random.randint(2**31 - 1)}
        options |= {"keep_solutions": True, "together": len(y) > TOY, "solver": self._solver}
        model, found = fit_pairs(X, y, kernel=kernel, sample_weight=weights, **options)
        pairs, notes = found.pairs, [solution.warning for solution in found.alone.values()]
        return Fit(
            model,
            found.answers.iterations.copy(),
            notes,
            lambda: Solutions(list(found), pairs.X, pairs.y, pairs.weights),
        )

    def _checked(self, X: Any) -> Matrix:
        X = super()._checked(X)
        if self._n_support.sum() != len(self._model.support):
            raise InputError(
                f"The internal representation of {type(self).__name__} was altered: its counts of "
                "support vectors do not add up. Fit it again."
            )
        return X

    def _publish(self, iterations: Array) -> None:
        model = self._model
        self.classes_ = model.classes
        self.n_support_ = model.support_counts.astype(np.int32)
        self.dual_coef_ = self._stored_like_X(self._sign * model.coefficients)
        self.intercept_ = self._sign * model.intercepts + 0.0
        self.n_iter_ = iterations


@dataclass(kw_only=True, eq=False, repr=False)
class SVC(BaseClassifier):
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
        Whether to fit Platt's sigmoid too, for `predict_proba`. That takes five more fits.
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
    random_state : int or RandomState, optional
        Shuffles the folds behind the probabilities. None does so the same way every time.
    fit_intercept : bool
        False fixes b = 0.

    Examples
    --------
    >>> model = SVC(kernel="linear").fit([[0], [2]], [0, 1])
    >>> print(model.predict([[3]]), model.solutions_[0].status)
    [1] optimal
    """

    C: float = 1.0
    fit_intercept: bool = True

    _choices = BaseClassifier._choices | {"fit_intercept": (True, False)}

    def _kind(self) -> dict[str, Any]:
        return {"C": self.C, "intercept": self.fit_intercept}


@dataclass(kw_only=True, eq=False, repr=False)
class NuSVC(BaseClassifier):
    """A classifier with nu in place of C, and the parameters and attributes of scikit-learn's.

    After `fit`, `solutions_` holds a Solution for each pair of classes, as in SVC.

    Parameters
    ----------
    nu : float
        In each pair, at most this share of the rows is inside the margin, and at least this share
        are support vectors.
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
        Whether to fit Platt's sigmoid too, for `predict_proba`. That takes five more fits.
    tol : float or None
        The KKT violation that is good enough. None asks for the exact optimum.
    cache_size : float
        Megabytes of kernel rows to keep.
    class_weight : dict or "balanced", optional
        Multiplies the weights of each class's rows. nu is a share of the total weight.
    verbose : bool
        It has no effect.
    max_iter : int
        The limit on each pair's iterations, or -1 for none.
    decision_function_shape : str
        "ovr" for a score per class, or "ovo" for a value per pair.
    break_ties : bool
        Whether a tied vote goes by score, and not to the first class.
    random_state : int or RandomState, optional
        Shuffles the folds behind the probabilities. None does so the same way every time.

    Examples
    --------
    >>> model = NuSVC(kernel="linear", nu=0.25).fit([[0], [1], [3], [4]], [0, 0, 1, 1])
    >>> print(model.support_, model.solutions_[0].C)
    [1 2] 1.0
    """

    nu: float = 0.5

    def _kind(self) -> dict[str, Any]:
        return {"C": 1.0, "nu": as_nu(self.nu)}
