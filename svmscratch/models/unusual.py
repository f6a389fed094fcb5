"""Finding the features of new data that are unlike the training data's, as in another unit."""

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Matrix
from svmscratch.models.model import Model

FAR = 10  # A value this many standard deviations from the mean is far from it.
TINY = 1 / 20  # Values that are all under this share of the mean may be in a larger unit.


def unusual_features(model: Model, X: Matrix) -> list[str]:
    """The numeric features with a far value, or whose values are all tiny.

    Only a model that standardises knows what is usual.
    """
    scaling = model.scaling
    vectors = model.fitted.support_vectors
    if scaling is None or model.schema is None or sparse.issparse(X) or not len(vectors):
        return []
    with np.errstate(all="ignore"):
        scaled = (X - scaling.mean) / scaling.scale
        least = np.fmin.reduce(scaled)
        most = np.fmax.reduce(scaled)
        # A skewed feature has far values in training too, and those are usually support vectors.
        limit = np.maximum(FAR, 2 * abs(vectors).max(axis=0))
        is_far = np.maximum(-least, most) > limit
    is_tiny = np.fmax.reduce(abs(X)) < TINY * scaling.mean
    is_unusual = is_far | (is_tiny & (most < np.minimum(vectors.min(axis=0), -1)))
    is_unusual &= ~model.schema.is_indicator
    names = model.schema.feature_names
    return [names[j] for j in np.flatnonzero(is_unusual)]
