from dataclasses import replace

import numpy as np
import pytest
from libsvm import svmutil

from svmscratch.data import load_dataset
from svmscratch.kernels import RBF, Linear, Polynomial, Sigmoid
from svmscratch.models import export_libsvm, fit_model


def by_libsvm(path, X):
    labels, _, values = svmutil.svm_predict([], X.tolist(), svmutil.svm_load_model(str(path)), "-q")
    return np.array(labels), np.array(values)


@pytest.mark.parametrize("kernel", [Linear(), RBF(0.3), Polynomial(2, 0.1, 1), Sigmoid(0.01, -0.2)])
@pytest.mark.parametrize("classes", [None, (1, 2)])
def test_libsvm_predicts_as_we_do(kernel, classes, tmp_path):
    data = load_dataset("iris", classes)
    model = fit_model(data, kernel=kernel)
    export_libsvm(model, tmp_path / "m")
    labels, values = by_libsvm(tmp_path / "m", data.X)
    assert np.array_equal(labels, model.predict(data.X))
    np.testing.assert_allclose(values, model.classifier.pair_values(data.X), atol=1e-10)


def test_words_are_numbered_and_the_range_file_standardises(tmp_path):
    data = load_dataset("wine")
    data = replace(data, y=np.array(["z", "a", "m"])[data.y])
    model = fit_model(data, standardise=True)
    assert export_libsvm(model, tmp_path / "m") == [0, 1, 2]
    lower, upper = np.loadtxt(tmp_path / "m.range", skiprows=1, max_rows=1)
    _, low, high = np.loadtxt(tmp_path / "m.range", skiprows=2).T
    scaled = lower + (upper - lower) * (data.X - low) / (high - low)
    labels, values = by_libsvm(tmp_path / "m", scaled)
    assert np.array_equal(model.classifier.classes[labels.astype(int)], model.predict(data.X))
    np.testing.assert_allclose(values, model.decision_values(data.X), atol=1e-10)
