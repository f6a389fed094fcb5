"""`SVC` and `NuSVC`: scikit-learn's interface to the one-against-one SVMs of `multiclass.py`."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state
from sklearn.utils.metaestimators import available_if

from svmscratch._utils.arrays import Array
from svmscratch.errors import InputError, Message, Option
from svmscratch.estimator import inputs
from svmscratch.estimator.base import BaseSVM
from svmscratch.estimator.libsvm_attributes import LibsvmAttributes, warn_as_scikit_learn_does
from svmscratch.fitting.probabilities import Calibration
from svmscratch.fitting.spec import Spec
from svmscratch.kernels import Kernel


def _wants_probabilities(model: "BaseClassifier") -> bool:
    return model.probability not in (False, "deprecated")


@dataclass(kw_only=True, eq=False, repr=False)
class BaseClassifier(ClassifierMixin, LibsvmAttributes, BaseSVM):
    """What both share. For `probability`, scikit-learn's default "deprecated" means False."""

    probability: bool | str = "deprecated"
    class_weight: dict[Any, float] | str | None = None
    decision_function_shape: str = "ovr"
    break_ties: bool = False
    random_state: Any = None

    _choices: ClassVar[dict[str, tuple[Any, ...]]] = BaseSVM._choices | {
        "probability": (True, False, "deprecated"),
        "decision_function_shape": ("ovr", "ovo"),
        "break_ties": (True, False),
    }

    def decision_function(self, X: Any) -> Array:
        """With two classes, f(x): positive means `classes_[1]`.

        With more, a score for each class ("ovr"), or a value for each pair that is positive for
        the pair's first class ("ovo").
        """
        model = self._fitted_model()
        if len(model.classes) == 2:
            return -self._on_new_points(model.pair_values, X)[:, 0]
        if self.decision_function_shape == "ovo":
            return self._on_new_points(model.pair_values, X)
        return self._on_new_points(model.class_scores, X)

    def predict(self, X: Any) -> Array:
        """The class with most votes. A tie goes to the first, or by score if `break_ties`."""
        model = self._fitted_model()
        if self.break_ties and self.decision_function_shape == "ovo":
            raise InputError("break_ties must be False when decision_function_shape is 'ovo'.")
        if self.break_ties and len(model.classes) > 2:
            winners = self.decision_function(X).argmax(axis=1)
        else:
            winners = self._on_new_points(model.winners, X)
        return np.asarray(self.classes_)[winners]  # The user may have renamed the classes.

    @available_if(_wants_probabilities)
    def predict_proba(self, X: Any) -> Array:
        """A column for each of `classes_`. The likeliest is not always the one `predict` gives."""
        model = self._fitted_model()
        if model.sigmoids is None:
            message = Message(
                "predict_proba is not available when fitted with ",
                Option("probability", False),
                ". Fit again.",
            )
            raise NotFittedError(message)
        return self._on_new_points(model.probabilities, X)

    @available_if(_wants_probabilities)
    def predict_log_proba(self, X: Any) -> Array:
        """The logarithm of `predict_proba`."""
        return np.log(self.predict_proba(X))

    @property
    def _sign(self) -> int:
        """scikit-learn keeps LIBSVM's signs, except that it reverses them for two classes."""
        return -1 if len(self._model.classes) == 2 else 1

    def _weights(self, y: Array, sample_weights: Array) -> Array:
        classes = inputs.classes_of(y)
        if self.class_weight is None and sample_weights.all():
            self.class_weight_ = np.ones(len(classes))
            return sample_weights
        labels = np.searchsorted(classes, y)
        class_weights = inputs.class_weights(self.class_weight, classes, labels)
        weights = class_weights[labels] * sample_weights
        self.class_weight_ = class_weights[inputs.weighted_classes(labels, weights)]
        return weights

    def _calibration(self) -> Calibration | None:
        if not _wants_probabilities(self):
            return None
        warn_as_scikit_learn_does("The `probability` parameter", stacklevel=4)
        random = check_random_state(0 if self.random_state is None else self.random_state)
        return Calibration(seed=int(random.randint(2**31 - 1)))

    def _set_iterations(self, iterations: Array) -> None:
        self.n_iter_ = iterations

    def _attributes_from(self, model: Any) -> dict[str, Any]:
        return super()._attributes_from(model) | {
            "classes_": model.classes.copy(),
            "n_support_": model.support_counts.astype(np.int32),
            "intercept_": self._sign * model.intercepts + 0.0,  # Adding 0 turns -0 into 0.
        }


@dataclass(kw_only=True, eq=False, repr=False)
class SVC(BaseClassifier):
    """A support vector classifier with the parameters and attributes of `sklearn.svm.SVC`.

    After `fit`, `solutions_` holds a Solution for each pair of classes, in the order of
    `intercept_`. In each, the later class is positive.

    Parameters
    ----------
    C : float
        The penalty on each unit of slack. Infinity is a hard margin.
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
    pickle_training_data : bool
        Whether a pickle holds every training row, which `solutions_` needs.

    Examples
    --------
    >>> model = SVC(kernel="linear").fit([[0], [2]], [0, 1])
    >>> print(model.predict([[3]]), model.solutions_[0].status)
    [1] optimal
    """

    C: float = 1.0
    fit_intercept: bool = True

    _choices = BaseClassifier._choices | {"fit_intercept": (True, False)}

    def _spec(self, kernel: Kernel) -> Spec:
        return Spec("C-SVC", kernel, C=self.C, intercept=self.fit_intercept)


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
    pickle_training_data : bool
        Whether a pickle holds every training row, which `solutions_` needs.

    Examples
    --------
    >>> model = NuSVC(kernel="linear", nu=0.25).fit([[0], [1], [3], [4]], [0, 0, 1, 1])
    >>> print(model.support_, model.solutions_[0].C)
    [1 2] 1.0
    """

    nu: float = 0.5

    def _spec(self, kernel: Kernel) -> Spec:
        return Spec("nu-SVC", kernel, nu=self.nu)
