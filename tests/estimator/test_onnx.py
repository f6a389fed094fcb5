"""The manual's registration lets skl2onnx convert each estimator to a model that predicts alike."""

import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from svmscratch import load_dataset
from svmscratch.estimator import SVC, SVR, NuSVC, NuSVR, OneClassSVM

skl2onnx = pytest.importorskip("skl2onnx")
onnxruntime = pytest.importorskip("onnxruntime")
# The converter reads attributes that scikit-learn has deprecated.
pytestmark = pytest.mark.filterwarnings("ignore:.*deprecated in scikit-learn 1.9:FutureWarning")
MANUAL = Path(__file__).parents[2] / "docs" / "estimator.md"
IRIS = load_dataset("iris")
NEW = (IRIS.X + np.random.default_rng(0).normal(0, 0.2, IRIS.X.shape)).astype(np.float32)


@pytest.fixture(scope="module", autouse=True)
def registered():
    snippets = re.findall(r"^```python\n(.*?)^```$", MANUAL.read_text("utf-8"), re.M | re.S)
    (registration,) = [code for code in snippets if "update_registered_converter" in code]
    exec(registration, {})


def by_onnx(estimator, rows):
    y = IRIS.X[rows, 0] if isinstance(estimator, SVR | NuSVR) else IRIS.y[rows]
    pipeline = make_pipeline(StandardScaler(), estimator).fit(IRIS.X[rows], y)
    converted = skl2onnx.to_onnx(pipeline, NEW[:1])
    session = onnxruntime.InferenceSession(converted.SerializeToString())
    return pipeline, session.run(None, {"X": NEW})


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly", "sigmoid"])
@pytest.mark.parametrize("rows", [slice(None), slice(50, None)], ids=["three", "two"])
@pytest.mark.parametrize("kind", [SVC, NuSVC])
def test_a_classifier_gives_the_same_labels(kind, rows, kernel):
    pipeline, (labels, _) = by_onnx(kind(kernel=kernel, gamma=0.1), rows)
    assert np.array_equal(labels, pipeline.predict(NEW)) and len(set(labels)) > 1


@pytest.mark.parametrize("rows", [slice(None), slice(50, None)], ids=["three", "two"])
def test_probabilities_agree(rows):
    pipeline, (_, probabilities) = by_onnx(SVC(probability=True), rows)
    probabilities = [list(by_class.values()) for by_class in probabilities]
    assert_allclose(probabilities, pipeline.predict_proba(NEW), atol=0.01)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("kind", [SVR, NuSVR])
def test_a_regression_gives_the_same_values(kind, kernel):
    pipeline, (values,) = by_onnx(kind(kernel=kernel), slice(None))
    assert_allclose(values.ravel(), pipeline.predict(NEW), atol=1e-4)


def test_the_same_new_rows_are_outliers():
    pipeline, (labels, values) = by_onnx(OneClassSVM(nu=0.2), slice(None))
    assert np.array_equal(labels.ravel(), pipeline.predict(NEW))
    assert_allclose(values.ravel(), pipeline.decision_function(NEW), atol=1e-4)
