"""Each kind of model, its weights and its scores, against scikit-learn's."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics, svm
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from svmscratch import ConvergenceWarning, InputError
from svmscratch.data import Dataset, load_dataset
from svmscratch.kernels import Linear
from svmscratch.models import cross_validate, fit_model
from svmscratch.models.scores import class_scores, regression_scores

SINC, IRIS = load_dataset("sinc"), load_dataset("iris")
RARE = IRIS.take(np.arange(50, 112))  # 50 versicolor and 12 virginica
CASES = {
    "weights": (RARE, {"class_weight": {"virginica": 7}}, svm.SVC(class_weight={2: 7})),
    "balanced": (RARE, {"class_weight": "balanced"}, svm.SVC(class_weight="balanced")),
    "nu-SVC": (RARE, {"nu": 0.2}, svm.NuSVC(nu=0.2)),
    "default-SVR": (
        SINC,
        {"task": "regress"},
        TransformedTargetRegressor(svm.SVR(tol=1e-9), transformer=StandardScaler()),
    ),
    "SVR": (SINC, {"task": "regress", "C": 3, "epsilon": 0}, svm.SVR(C=3, epsilon=0)),
    "nu-SVR": (SINC, {"task": "regress", "C": 3, "nu": 0.3}, svm.NuSVR(C=3, nu=0.3)),
    "default-one-class": (RARE, {"task": "outliers"}, svm.OneClassSVM()),
    "one-class": (RARE, {"task": "outliers", "nu": 0.1}, svm.OneClassSVM(nu=0.1)),
}


@pytest.mark.parametrize("case", CASES)
def test_values_and_held_out_predictions_are_a_pipelines(case):
    data, options, estimator = CASES[case]
    if "tol" in estimator.get_params():
        estimator.set_params(tol=1e-9)
    peer = make_pipeline(StandardScaler(), estimator).fit(data.X, data.y)
    expected = getattr(peer, "decision_function", peer.predict)(data.X)
    model = fit_model(data, standardise=True, **options)
    assert_allclose(model.decision_values(data.X)[:, 0], expected, atol=1e-4)

    found = cross_validate(data, 3, standardise=True, **options)
    held_out = cross_val_predict(peer, data.X, data.y, cv=PredefinedSplit(found.fold))
    assert_allclose(found.predicted, held_out, atol=1e-4)


def test_the_folds_of_a_regression_do_not_follow_its_label():
    found = cross_validate(SINC, 4, task="regress", seed=1)
    backwards = cross_validate(replace(SINC, y=-SINC.y), 4, task="regress", seed=1)
    assert np.array_equal(found.fold, backwards.fold) and set(np.bincount(found.fold)) == {25}
    assert found.scores["rmse"] == pytest.approx(np.sqrt(np.mean((found.predicted - SINC.y) ** 2)))
    with pytest.raises(InputError, match="Read `scores`"):
        _ = found.accuracy


def test_a_weighted_class_may_be_absent_from_a_fold():
    data = IRIS.take(np.r_[0:10, 50:60, 100])
    found = cross_validate(data, 2, class_weight={"virginica": 5})
    assert found.scores["confusion_matrix"][2] == [0, 1, 0]


def test_probabilities_are_seeded_and_leave_f_alone():
    plain, *seeded = (fit_model(RARE, probability=s is not None, seed=s) for s in (None, 0, 0, 1))
    first, again, other = (model.probabilities(RARE.X) for model in seeded)
    assert np.array_equal(first, again) and not np.allclose(first, other)
    assert metrics.roc_auc_score(RARE.y, first[:, 1]) > 0.95
    assert np.array_equal(seeded[0].decision_values(RARE.X), plain.decision_values(RARE.X))
    with pytest.raises(InputError, match="probability=True"):
        plain.probabilities(RARE.X)


def test_the_folds_behind_probabilities_are_not_counted_as_pairs():
    with pytest.warns(ConvergenceWarning, match="fell short: 3. setosa against versicolor"):
        fit_model(IRIS, probability=True, method="smo", max_iter=2)
    plain, with_folds = (fit_model(IRIS, method="smo", tol=0.1, probability=p) for p in (0, 1))
    assert plain.notes and with_folds.notes == plain.notes


def test_a_regression_without_an_intercept():
    data = Dataset([[1], [2]], [3, 4])  # Through the origin, the least absolute error is at w = 2.
    model = fit_model(data, task="regress", C=99, epsilon=0, kernel=Linear(), intercept=False)
    assert_allclose(model.predict([[0], [5]]), [0, 10], atol=1e-9)


def test_nu_svr_reports_the_tube_that_it_found():
    model = fit_model(SINC, task="regress", nu=0.3, kernel=Linear())
    same = fit_model(SINC, task="regress", epsilon=model.parameters["epsilon"], kernel=Linear())
    assert_allclose(same.function.w, model.function.w, atol=1e-9)
    outside = abs(model.predict(SINC.X) - SINC.y) > model.parameters["epsilon"] + 1e-9
    assert 0.25 < outside.mean() <= 0.3


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (IRIS, {"nu": 0.5, "C": 2}, "finds its own C"),
        (IRIS, {"task": "cluster"}, "task must be one of"),
        (IRIS, {"class_weight": "auto"}, "'balanced' or a dict"),
        (IRIS, {"class_weight": {0: 2, "setosa": 3}}, "two weights"),
        (IRIS, {"probability": True, "seed": -1}, "seed must be"),
        (Dataset([[0], [1]], ["a", "b"]), {"task": "regress"}, "needs numbers"),
        (Dataset([[0], [1]], None), {"task": "regress"}, "no labels"),
        (SINC, {"task": "regress", "class_weight": {1: 2}}, "is for task='classify'"),
        (SINC, {"task": "regress", "probability": True}, "is for task='classify'"),
    ],
)
def test_refusals(data, options, message):
    with pytest.raises(InputError, match=message):
        fit_model(data, **options)
    with pytest.raises(InputError, match=message):
        cross_validate(data, 2, **options)


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
@pytest.mark.parametrize("true_classes", [[0, 1, 2], [0, 2], [0, 1, 2, 3]])
def test_scores_of_classes_when_one_is_absent_or_new(true_classes):
    rng = np.random.default_rng(0)
    truth, predicted = rng.choice([0, 0, *true_classes], 60), rng.integers(3, size=60)
    found = class_scores(truth, predicted, 3)
    matrix = metrics.confusion_matrix(truth, predicted)[:, :3]
    assert found["confusion_matrix"] == matrix.tolist()
    assert found["accuracy"] == metrics.accuracy_score(truth, predicted)
    assert_allclose(found["balanced_accuracy"], metrics.balanced_accuracy_score(truth, predicted))


@pytest.mark.parametrize("unit", [1, 1e200, 1e-200])
def test_scores_of_a_regression_in_any_unit(unit):
    truth, predicted = np.array([1.0, 2, 6]), np.array([2.0, 2, 3])
    expected = {"rmse": unit * np.sqrt(10 / 3), "mae": unit * 4 / 3, "r2": 1 - 10 / 14}
    assert regression_scores(unit * truth, unit * predicted) == pytest.approx(
        expected, abs=0, rel=1e-12
    )
    assert regression_scores(np.full(3, 0.1 * unit), unit * predicted)["r2"] is None
