import numpy as np
import pytest
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from svmscratch.data import Dataset, load_dataset
from svmscratch.errors import InputError
from svmscratch.kernels import Linear
from svmscratch.models import cross_validate


def test_stratified_folds_score_as_a_pipeline_does():
    data = load_dataset("wine")
    found = cross_validate(data, 5, standardise=True)
    peer = make_pipeline(StandardScaler(), SVC(tol=1e-8))
    expected = cross_val_predict(peer, data.X, data.y, cv=PredefinedSplit(found.fold))
    assert np.array_equal(found.correct, expected == data.y)
    assert all(np.ptp(np.bincount(found.fold[data.y == c])) <= 1 for c in data.classes)


def test_each_fold_makes_its_own_scaling_and_kernel():
    seen = []

    def kernel(X):
        seen.append((len(X), np.abs(X.mean(axis=0)).max() < 1e-12))
        return Linear()

    found = cross_validate(load_dataset("iris"), 3, kernel=kernel)
    assert seen == [(150 - held_out, True) for held_out in np.bincount(found.fold)]


@pytest.mark.parametrize(("folds", "message"), [(1, "at least 2"), (4, "fill"), (3, "one class")])
def test_impossible_folds(folds, message):
    with pytest.raises(InputError, match=message):
        cross_validate(Dataset([[0], [1], [2]], [0, 0, 1]), folds)
