from dataclasses import replace

import numpy as np
import pytest

from svmscratch import InputError
from svmscratch.data import Dataset, load_dataset
from svmscratch.kernels import RBF, Linear, Polynomial, Sigmoid
from svmscratch.models import export_libsvm, fit_model, libsvm


def by_libsvm(path, X):
    svmutil = pytest.importorskip("libsvm.svmutil")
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


def with_timestamp(classes, offset=1.7e9):
    rng = np.random.default_rng(0)
    y = np.arange(60) % classes
    X = np.column_stack([y + rng.normal(0, 0.4, 60), offset + rng.normal(0, 1, 60) + y])
    return Dataset(X, y)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("kernel", [Linear(), RBF(0.3)])
def test_a_timestamp_does_not_spoil_the_export(kernel, classes, tmp_path):
    data = with_timestamp(classes)
    model = fit_model(data, kernel=kernel)
    export_libsvm(model, tmp_path / "m")
    labels, values = by_libsvm(tmp_path / "m", data.X)
    assert np.array_equal(labels, model.predict(data.X)) and (labels == data.y).mean() > 0.7
    np.testing.assert_allclose(values, model.classifier.pair_values(data.X), atol=1e-5)


def test_a_sum_over_support_vectors_would_be_caught(tmp_path, monkeypatch):
    model = fit_model(with_timestamp(2), kernel=Linear())
    monkeypatch.setattr(libsvm, "_as_vectors", lambda fitted: replace(fitted, w=None))
    with pytest.raises(InputError, match="timestamp"):
        export_libsvm(model, tmp_path / "m")
    assert list(tmp_path.iterdir()) == []


def test_a_scaling_that_the_range_file_cannot_hold_is_refused(tmp_path):
    model = fit_model(with_timestamp(2, offset=1e15), standardise=True)
    with pytest.raises(InputError, match="subtract its mean"):
        export_libsvm(model, tmp_path / "m")
    assert list(tmp_path.iterdir()) == []


def test_a_model_with_no_support_vectors_is_exported(tmp_path):
    model = fit_model(load_dataset("moons"), method="smo", tol=5)
    export_libsvm(model, tmp_path / "m")
    assert "total_sv 0" in (tmp_path / "m").read_text()


def test_terms_that_cancel_are_refused_even_where_our_two_sums_agree(tmp_path):
    model = fit_model(Dataset([[0.0], [0.0]], [0, 1]), C=1)
    huge = replace(model.classifier, coefficients=2.0**50 * model.classifier.coefficients)
    with pytest.raises(InputError, match="could be off"):
        export_libsvm(replace(model, classifier=huge), tmp_path / "m")
