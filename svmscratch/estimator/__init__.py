"""Our solvers behind scikit-learn's interface. No other package here imports scikit-learn."""

try:
    from sklearn.utils.validation import validate_data  # noqa: F401
except ImportError as error:
    raise ImportError(
        "svmscratch.estimator needs scikit-learn 1.6 or later. "
        'For svmscratch[sklearn], run this in a clone: pip install ".[sklearn]"'
    ) from error

from svmscratch.estimator.classifiers import SVC, NuSVC
from svmscratch.estimator.functions import SVR, NuSVR, OneClassSVM
from svmscratch.estimator.linear import LinearSVC, LinearSVR

__all__ = ["SVC", "SVR", "LinearSVC", "LinearSVR", "NuSVC", "NuSVR", "OneClassSVM"]
