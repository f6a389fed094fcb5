import math
from dataclasses import replace

import numpy as np
import pytest

from svmscratch import InputError
from svmscratch.data import Dataset, load_dataset
from svmscratch.kernels import RBF, Linear, Polynomial, Sigmoid
from svmscratch.models import export_libsvm, fit_model, libsvm, libsvm_trial


def by_libsvm(path, X):
    svmutil = pytest.importorskip("libsvm.svmutil")
    theirs = svmutil.svm_load_model(str(path))
    # svm_predict leaves room for one decision value of a nu-SVC, and crashes if there are more.
    labels, values = [], np.zeros((len(X), math.comb(theirs.get_nr_class(), 2)))
    for x, row in zip(X.tolist(), values, strict=True):
        nodes, _ = svmutil.gen_svm_nodearray(x)
        labels.append(svmutil.libsvm.svm_predict_values(theirs, nodes, np.ctypeslib.as_ctypes(row)))
    return np.array(labels), values


@pytest.mark.parametrize("kernel", [Linear(), RBF(0.3), Polynomial(2, 0.1, 1), Sigmoid(0.01, -0.2)])
@pytest.mark.parametrize("classes", [None, (1, 2)])
def test_libsvm_predicts_as_we_do(kernel, classes, tmp_path):
    data = load_dataset("iris", classes)
    model = fit_model(data, kernel=kernel, standardise=False)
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
    model = fit_model(data, kernel=kernel, standardise=False)
    export_libsvm(model, tmp_path / "m")
    labels, values = by_libsvm(tmp_path / "m", data.X)
    assert np.array_equal(labels, model.predict(data.X)) and (labels == data.y).mean() > 0.7
    np.testing.assert_allclose(values, model.classifier.pair_values(data.X), atol=1e-5)


def test_a_sum_over_support_vectors_would_be_caught(tmp_path, monkeypatch):
    model = fit_model(with_timestamp(2), kernel=Linear(), standardise=False)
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


@pytest.mark.parametrize("kernel", [Linear(), RBF(0.3), Polynomial(2, 0.1, 1)])
def test_libsvm_predicts_with_every_kind(fit_each, kernel, tmp_path):
    svmutil = pytest.importorskip("libsvm.svmutil")
    model, data = fit_each(kernel=kernel, standardise=False)
    export_libsvm(model, tmp_path / "m")
    X = data.X + 0.013  # On the boundary, where some training rows lie, rounding picks the side.
    predicted, values = by_libsvm(tmp_path / "m", X)
    ours = model.classifier.pair_values(X) if model.classifier else model.decision_values(X)
    np.testing.assert_allclose(values, ours, atol=1e-9)
    by_vote = replace(model, predicts_likeliest=False)
    np.testing.assert_allclose(predicted, by_vote.predict(X), atol=1e-9)

    theirs = svmutil.svm_load_model(str(tmp_path / "m"))
    kinds = ["C-SVC", "nu-SVC", "one-class", "epsilon-SVR", "nu-SVR"]  # in the order of its -s
    assert kinds[theirs.get_svm_type()] == model.kind
    assert theirs.is_probability_model() == model.has_probabilities
    if model.has_probabilities:  # LIBSVM stops its coupling at an error of 0.005 / classes.
        likeliest, _, probabilities = svmutil.svm_predict([], X.tolist(), theirs, "-q -b 1")
        assert likeliest == model.predict(X).tolist()
        np.testing.assert_allclose(probabilities, model.probabilities(X), atol=0.005)


@pytest.mark.parametrize("task", ["regress", "outliers"])
def test_a_spoilt_export_is_caught_however_small_the_values(task, tmp_path):
    data = with_timestamp(4, offset=1e15)
    options = {"epsilon": 0} if task == "regress" else {}
    model = fit_model(data, task=task, standardise=True, **options)
    f = model.function
    tiny = replace(f, coefficients=1e-9 * f.coefficients, intercept=1e-9 * f.intercept)
    with pytest.raises(InputError, match="subtract its mean"):
        export_libsvm(replace(model, function=tiny), tmp_path / "m")


@pytest.mark.parametrize("kernel", [RBF(0.5), RBF(1e-6), Linear(), Polynomial(1, 0.3, 0)], ids=str)
@pytest.mark.parametrize(("rows", "nu"), [(120, 0.1), (120, 1e-6), (500, 0.1)])
@pytest.mark.parametrize("standardise", [False, True])
def test_libsvm_flags_the_same_training_rows(standardise, rows, nu, kernel, tmp_path):
    X = np.random.default_rng(rows).normal(size=(rows, 3)) + 3
    options = {"task": "outliers", "nu": nu, "kernel": kernel, "tol": 1e-3}
    model = fit_model(Dataset(X, None), standardise=standardise, **options)
    export_libsvm(model, tmp_path / "m")
    theirs = X
    if standardise:  # svm-scale writes six digits.
        _, low, high = np.loadtxt(tmp_path / "m.range", skiprows=2).T
        theirs = np.char.mod("%g", (X - low) / (high - low)).astype(float)
    assert np.array_equal(by_libsvm(tmp_path / "m", theirs)[0], model.predict(X))
    assert (model.predict(X) < 0).sum() <= nu * rows


def test_an_export_that_would_flag_the_rows_on_the_contour_is_caught(tmp_path, monkeypatch):
    X = np.random.default_rng(0).normal(size=(120, 3))
    model = fit_model(Dataset(X, None), task="outliers", nu=0.1)
    monkeypatch.setattr(libsvm, "with_contour_inside", lambda model, exported: exported)
    with pytest.raises(InputError, match="training rows differently"):
        export_libsvm(model, tmp_path / "m")
    assert not (tmp_path / "m").exists()


def test_an_export_is_refused_exactly_if_libsvm_finds_another_class_likeliest(
    tmp_path, monkeypatch
):
    svmutil = pytest.importorskip("libsvm.svmutil")
    outcomes = set()
    for seed in range(8):
        rng = np.random.default_rng(seed)
        y = np.arange(400) % 4
        X = rng.normal(size=(400, 2)) + 0.5 * np.array([[0, 0], [0, 1], [1, 0], [1, 1]])[y]
        model = fit_model(Dataset(X, y), probability=True, standardise=False)
        with monkeypatch.context() as patch:
            patch.setattr(libsvm, "refuse_if_likeliest_differs", lambda *arguments: None)
            export_libsvm(model, tmp_path / "m")
        points = model.fitted.support_vectors
        theirs = svmutil.svm_load_model(str(tmp_path / "m"))
        labels, _, probabilities = svmutil.svm_predict([], points.tolist(), theirs, "-q -b 1")
        A, B = model.classifier.sigmoids.T
        first_wins = 1 / (1 + np.exp(A * model.decision_values(points) + B))
        imitated = libsvm_trial._coupled_as_in_libsvm(first_wins, 4)
        np.testing.assert_allclose(imitated, probabilities, atol=1e-9)
        agrees = labels == model.predict(points).tolist()
        outcomes.add(agrees)
        if agrees:
            export_libsvm(model, tmp_path / "m")
        else:
            with pytest.raises(InputError, match="another class"):
                export_libsvm(model, tmp_path / "m")
    assert outcomes == {True, False}


def test_a_scaling_of_index_0_is_refused(tmp_path):
    model = fit_model(replace(load_dataset("iris"), zero_based=True), standardise=True)
    with pytest.raises(InputError, match=r"index 0.*standardise=False"):
        export_libsvm(model, tmp_path / "m")
    assert list(tmp_path.iterdir()) == []


def test_a_near_tie_on_a_row_that_is_no_support_vector_is_refused(tmp_path):
    svmutil = pytest.importorskip("libsvm.svmutil")
    iris = load_dataset("iris")
    model = fit_model(iris, probability=True, standardise=False)
    export_libsvm(model, tmp_path / "m", iris.X)
    # Far from the data the pairs disagree most, and some of these rows are near ties.
    rows = iris.X.mean(axis=0) + 2 * np.random.default_rng(0).normal(size=(10_000, 4))
    theirs = svmutil.svm_load_model(str(tmp_path / "m"))
    labels = svmutil.svm_predict([], rows.tolist(), theirs, "-q -b 1")[0]
    differing = np.count_nonzero(labels != model.predict(rows))
    assert differing
    with pytest.raises(InputError, match="another class"):
        export_libsvm(model, tmp_path / "other", rows)
    assert not (tmp_path / "other").exists()
