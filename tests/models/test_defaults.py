"""The defaults that follow the data, and folds that keep the scores honest."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit

from svmscratch import Dataset, InputError, Linear, load_dataset, read_dataset
from svmscratch.fitting.folds import stratified_folds
from svmscratch.fitting.sigmoid import fit_sigmoids
from svmscratch.models import cross_validate, fit_model, tune
from svmscratch.models.defaults import reason_to_leave_alone

RNG = np.random.default_rng(0)
POINTS = RNG.normal(size=(60, 3))
UNIFORM = RNG.random((200, 3))
COUNTS = RNG.poisson(np.geomspace(0.01, 0.3, 80), (200, 80))
HOUSES = Dataset(POINTS * [40, 1, 1e-3], 5 + POINTS @ [1, 0.5, 0.2] + 0.1 * RNG.normal(size=60))
TOSSES = RNG.permutation(np.arange(60) % 2)


def test_wine_is_learnt_by_default():
    wine = load_dataset("wine")
    assert (
        cross_validate(wine).accuracy
        > 0.97
        > 0.75
        > cross_validate(wine, standardise=False).accuracy
    )


@pytest.mark.parametrize(
    ("X", "reason"),
    [
        (load_dataset("digits").X, "one range"),
        (load_dataset("mnist-0v8").X, "one range"),
        (UNIFORM, "one range"),
        (sparse.csr_array(POINTS), "sparse"),
        (COUNTS, "mostly zeros"),
        (POINTS @ POINTS.T, "kernel"),
        (POINTS[:, :1], "only one"),
        (load_dataset("iris").X, ""),
        (UNIFORM + np.array([0, 0, 2000]), ""),  # The widths agree, but a year is no pixel.
        (np.column_stack([UNIFORM, np.full(200, 2024)]), ""),
        (np.column_stack([COUNTS, 900 * UNIFORM[:, 0]]), ""),
        (1e6 * POINTS[:, :1], ""),
        (np.column_stack([100 * UNIFORM, UNIFORM[:, 0] > 0.7]), ""),  # three marks and a flag
        (np.column_stack([np.tile(UNIFORM > 0.5, 8), UNIFORM[:, 0] / 20]), ""),  # flags and a rate
    ],
    ids=range(14),
)
def test_what_is_left_alone(X, reason):
    data = Dataset(X, np.arange(X.shape[0]) % 2)
    found = reason_to_leave_alone(data)
    assert reason in found and bool(found) == bool(reason)


def test_standardising_can_be_forced_and_must_be_a_known_choice():
    data = Dataset(UNIFORM, np.arange(200) % 2)
    assert fit_model(data).scaling is None and fit_model(data, standardise=True).scaling
    with pytest.raises(InputError, match="'numbers', not 'auto'"):
        fit_model(data, standardise="auto")


def test_categories_keep_their_zeros_and_ones(tmp_path):
    (tmp_path / "d.csv").write_text("mass,coat,label\n10,red,a\n30,red,a\n50,red,b\n70,blue,b\n")
    data = read_dataset(tmp_path / "d.csv", one_hot=True)
    scaling = fit_model(data).scaling
    assert (scaling.mean.tolist(), scaling.scale[1:].tolist()) == ([40, 0, 0], [1, 1])
    assert fit_model(data, standardise=True).scaling.mean.tolist() == [40, 0.25, 0.75]


def test_a_line_through_the_origin_stays_one():
    X = UNIFORM * [1000, 10, 1] + [500, 5, 1]
    data = Dataset(X, X @ [1, 100, 1000])
    options = {"task": "regress", "kernel": Linear(), "intercept": False}
    assert fit_model(data, **options).predict([[0, 0, 0]]) == 0
    assert cross_validate(data, **options).scores["r2"] > 0.98
    assert tune(data, 2, C=[100, 1000], **options).score < 0.1 * data.y.std()


@pytest.mark.parametrize("unit", [1e-6, 1e8])
@pytest.mark.parametrize("options", [{}, {"nu": 0.43}, {"kernel": Linear()}], ids=str)
def test_a_regression_does_not_depend_on_the_labels_unit(unit, options):
    plain = fit_model(HOUSES, task="regress", tol=1e-3, **options)
    other = fit_model(replace(HOUSES, y=unit * HOUSES.y), task="regress", tol=1e-3, **options)
    assert_allclose(other.predict(HOUSES.X) / unit, plain.predict(HOUSES.X), rtol=1e-6)


@pytest.mark.parametrize("unit", [1e-6, 1e8])
def test_nor_does_its_search(unit):
    plain = tune(HOUSES, 3, task="regress", gamma=[0.01, 0.1])
    other = tune(replace(HOUSES, y=unit * HOUSES.y), 3, task="regress", gamma=[0.01, 0.1])
    assert_allclose(other.Cs / unit, plain.Cs)
    assert_allclose(other.scores / unit, plain.scores, rtol=0.02)
    again = cross_validate(HOUSES, 3, task="regress", **plain.best)
    assert plain.score == pytest.approx(again.scores["rmse"], rel=0.01)


def test_given_values_stay_in_the_labels_units():
    model = fit_model(replace(HOUSES, y=1e4 * HOUSES.y), task="regress", C=1, epsilon=0.1)
    assert model.parameters == {"C": 1, "epsilon": 0.1}


def test_the_grid_suits_pixels_of_any_depth():
    digits = load_dataset("digits").take(np.arange(200))
    scores = [tune(replace(digits, X=digits.X * depth), 2, C=4).score for depth in (2**-20, 4096)]
    assert scores[0] == scores[1] > 0.9


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_copies_share_a_fold(form):
    found = cross_validate(Dataset(form(np.tile(POINTS, (3, 1))), np.tile(TOSSES, 3)), C=1e4)
    assert np.ptp(found.fold.reshape(3, 60), axis=0).max() == 0
    assert np.bincount(found.fold).tolist() == [36] * 5 and found.accuracy < 0.7


def test_rows_that_must_repeat_are_not_copies():
    X = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (20, 1))
    assert cross_validate(Dataset(X, X[:, 0] ^ X[:, 1])).accuracy == 1


def test_a_groups_rows_share_a_fold_in_a_search_too():
    rng = np.random.default_rng(1)
    visits = np.tile(POINTS, (4, 1)) + 0.01 * rng.normal(size=(240, 3))
    data = Dataset(visits, np.tile(TOSSES, 4))
    grouped = replace(data, groups=np.tile(np.arange(60), 4))
    assert tune(data, C=100, gamma=[3, 10]).score > 0.95
    assert tune(grouped, C=100, gamma=[3, 10]).score < 0.7


def test_a_copy_joins_two_groups():
    data = Dataset(POINTS[[0, 1, 1, 2, 3, 4, 5, 6]], np.arange(8.0), groups=[*"aabbccdd"])
    fold = cross_validate(data, 3, task="regress").fold
    assert len(set(fold[:4])) == 1 and len(set(fold)) == 3
    with pytest.raises(InputError, match="The 3 such sets cannot fill 4 folds"):
        cross_validate(data, 4, task="regress")


def test_grouped_folds_are_stratified():
    rng = np.random.default_rng(1)
    groups = np.repeat(np.arange(100), rng.integers(1, 5, 100))
    y = groups < 10
    fold = stratified_folds(y, 5, 0, groups)
    assert np.ptp(np.bincount(fold[y], minlength=5)) <= 2 and np.ptp(np.bincount(fold)) <= 2
    assert not np.array_equal(fold, stratified_folds(y, 5, 1, groups))


def test_copies_do_not_make_the_probabilities_sure():
    data = Dataset(np.tile(POINTS, (3, 1)), np.tile(TOSSES, 3))
    model = fit_model(data, C=1e4, probability=True)
    assert np.median(model.probabilities(POINTS).max(axis=1)) < 0.7


@pytest.mark.parametrize("classes", [2, 4])  # The pairs of four classes are solved in a batch.
def test_class_weights_reach_the_likeliest_class(classes):
    rng = np.random.default_rng(1)
    y = np.minimum(rng.geometric(0.06, 600), classes) - 1
    data = Dataset(rng.normal(size=(600, 4)) + 1.5 * np.eye(4)[y], y)
    model = fit_model(data, class_weight="balanced", probability=True)
    predicted = model.predict(data.X)
    assert np.array_equal(predicted, model.probabilities(data.X).argmax(axis=1))
    assert np.mean(predicted[y == 0] == 0) > 0.6


def test_cross_validation_scores_the_likeliest_class():
    data = Dataset(POINTS, POINTS[:, 0] > 0.8)
    found = cross_validate(data, 2, probability=True, seed=3)
    model = fit_model(data.take(np.flatnonzero(found.fold)), probability=True, seed=3)
    assert np.array_equal(found.predicted[found.fold == 0], model.predict(POINTS[found.fold == 0]))
    assert not np.array_equal(found.predicted, cross_validate(data, 2, seed=3).predicted)


def test_a_weighted_sigmoid_is_the_most_likely():
    rng = np.random.default_rng(1)
    f = rng.normal(size=200)
    positive = f + rng.normal(size=200) > 1
    weights = np.where(positive, 4.0, 1.0)
    ((A, B),) = fit_sigmoids(f, positive, np.array([200]), weights)
    yes = positive.sum()
    errors = np.where(positive, (yes + 1) / (yes + 2), 1 / (202 - yes)) - expit(-(A * f + B))
    assert_allclose([weights @ errors, weights @ (errors * f)], 0, atol=1e-6)


def test_a_sigmoid_never_runs_backwards():
    rng = np.random.default_rng(1)
    f = rng.normal(size=200)
    ((A, B),) = fit_sigmoids(f, f < -0.6, np.array([200]))
    assert A < 0 and expit(-B) == pytest.approx(np.mean(f < -0.6), abs=0.01)


def test_with_no_intercept_C_reaches_the_labels_mean():
    data = replace(HOUSES, y=HOUSES.y + 1000)
    predicted = fit_model(data, task="regress", intercept=False).predict(data.X)
    assert np.median(abs(predicted - data.y)) < 1


def test_a_frames_columns_go_by_name():
    frame = pd.DataFrame(HOUSES.X, columns=[*"uvw"])
    model = fit_model(replace(HOUSES, feature_names=[*"uvw"]), task="regress")
    assert_allclose(model.predict(frame[[*"wuv"]]), model.predict(HOUSES.X))


def test_linear_outliers_keep_the_origin():
    data = Dataset(UNIFORM * [1000, 10, 1] + [500, 5, 1], None)
    model = fit_model(data, task="outliers", kernel=Linear(), nu=0.1)
    assert model.predict([[0, 0, 0], [1400, 14, 1.9]]).tolist() == [-1, 1]


def test_every_fold_standardises_if_the_whole_table_does():
    X = UNIFORM.copy()
    X[0, 0] = 3  # Without this row, the columns share one range.
    means = []

    def kernel(features):
        means.append(abs(features.mean(axis=0)).max())
        return Linear()

    cross_validate(Dataset(X, np.arange(200) % 2), 3, kernel=kernel)
    assert len(means) == 3 and max(means) < 1e-12
