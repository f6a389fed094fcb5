import hashlib
import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from svmscratch.data import Dataset, load_dataset
from svmscratch.errors import InputError
from svmscratch.kernels import RBF, Linear, Polynomial, Sigmoid
from svmscratch.models import fit_model, load_model, save_model

# Trained on size,colour,label = 0,red,no and 2,blue,yes: linear, standardised, one-hot.
SAMPLE = Path(__file__).with_name("format-1.svm")
# These are linear too, with one feature. The regression has C = 9 and epsilon = 0.5, and fits y = 0
# and 5 at x = 0 and 2. The outliers have nu = 0.5, and no label, at x = 1, 2, 4 and 8. The classes
# have nu = 0.5, and are "no" at x = 0 to 3, and "yes" at x = 4 to 7.
REGRESSION, OUTLIERS, PROBABILITIES = (
    SAMPLE.with_name(f"format-3-{name}.svm") for name in ("regression", "outliers", "probabilities")
)
# Class a against the rest, with probabilities, from dates and from prices with decimal commas.
NEWEST = SAMPLE.with_name("format-4.svm")


def assert_holds_all_of(old, new):
    _, old_header, old_arrays = old.read_bytes()[:-32].split(b"\n", 2)
    title, header, arrays = new.read_bytes()[:-32].split(b"\n", 2)
    assert (title, arrays) == (b"svmscratch model, format 4", old_arrays)
    assert load_model(new).schema == load_model(old).schema
    kept = {key: value for key, value in json.loads(old_header).items() if key != "schema"}
    assert kept.items() <= json.loads(header).items()


def sealed(header, body, title=b"svmscratch model, format 1"):
    content = title + b"\n" + json.dumps(header).encode() + b"\n" + body
    return content + hashlib.sha256(content).digest()


def test_format_1_is_still_read_and_is_saved_again_as_format_4(tmp_path):
    model = load_model(SAMPLE)
    values = model.decision_values([[0, 0, 1], [2, 1, 0], [4, 1, 0]])
    np.testing.assert_allclose(values[:, 0], [-1, 1, 5 / 3], atol=1e-12)
    assert model.schema.inputs[1].categories == ("blue", "red")
    save_model(model, tmp_path / "m")
    assert_holds_all_of(SAMPLE, tmp_path / "m")


@pytest.mark.parametrize(
    ("path", "kind", "values", "predicted"),
    [
        (REGRESSION, "epsilon-SVR", [0.5, 12.5], [0.5, 12.5]),  # f = 2 x + 0.5
        (OUTLIERS, "one-class", [-9, 9], [-1, 1]),  # f = 3 x - rho, and rho is between 6 and 12
        (PROBABILITIES, "nu-SVC", [-1.75, 1.25], ["no", "yes"]),  # f = (x - 3.5) / 2
    ],
)
def test_format_3_is_still_read_and_written(path, kind, values, predicted, tmp_path):
    model = load_model(path)
    assert (model.kind, model.predict([[0], [6]]).tolist()) == (kind, pytest.approx(predicted))
    np.testing.assert_allclose(model.decision_values([[0], [6]])[:, 0], values, atol=1e-12)
    save_model(model, tmp_path / "m")
    assert_holds_all_of(path, tmp_path / "m")


def test_format_4_is_read_and_written(tmp_path):
    model = load_model(NEWEST)
    assert (model.predicts_likeliest, model.pooled, model.markers) == (True, ("b", "c"), ("-999",))
    day, price = model.schema.inputs
    assert (day.dates, price.unit, model.schema.delimiter) == ("day first", "€", ";")
    assert model.predict([[19725, 1.5], [19745, 11.5]]).tolist() == ["a", "rest"]
    save_model(model, tmp_path / "m")
    assert (tmp_path / "m").read_bytes() == NEWEST.read_bytes()


def test_an_older_model_keeps_the_vote():
    model = load_model(PROBABILITIES)
    X = np.linspace(3, 4, 200)[:, None]
    by_vote = model.decision_values(X)[:, 0] > 0
    assert np.array_equal(model.predict(X) == "yes", by_vote)
    assert not np.array_equal(model.probabilities(X)[:, 1] > 0.5, by_vote)


def test_stored_probabilities_are_still_read():
    yes = load_model(PROBABILITIES).probabilities([[0], [6]])[:, 1]
    np.testing.assert_allclose(yes, [0.105117, 0.820696], atol=1e-6)


@pytest.mark.parametrize("kernel", [Linear(), RBF(0.3)])
@pytest.mark.parametrize("is_sparse", [False, True])
def test_every_kind_comes_back_the_same(fit_each, kernel, is_sparse, tmp_path):
    def change(data):
        X = sparse.csr_array(data.X) if is_sparse else data.X
        return replace(data, X=X, missing=sparse.csr_array(data.X.max() - 0.1 < data.X))

    model, data = fit_each(change, kernel=kernel, standardise=not is_sparse)
    save_model(model, tmp_path / "m")
    assert (tmp_path / "m").read_bytes().startswith(b"svmscratch model, format 4\n")
    loaded, X = load_model(tmp_path / "m"), data.observed
    assert (loaded.kind, loaded.has_probabilities) == (model.kind, model.has_probabilities)
    for method in ["predict", "decision_values", *["probabilities"] * model.has_probabilities]:
        assert np.array_equal(getattr(loaded, method)(X), getattr(model, method)(X))


@pytest.mark.parametrize("class_weight", [None, {1: 3}])
def test_the_plainest_model_is_written_in_the_newest_format(class_weight, tmp_path):
    save_model(fit_model(load_dataset("moons"), class_weight=class_weight), tmp_path / "m")
    assert (tmp_path / "m").read_bytes().startswith(b"svmscratch model, format 4\n")


@pytest.mark.parametrize("kernel", [Linear(), RBF(0.3), Polynomial(2, 0.1, 1), Sigmoid(0.01)])
@pytest.mark.parametrize("standardise", [False, True])
def test_same_values_and_same_bytes(kernel, standardise, tmp_path):
    data = load_dataset("iris")
    for name in "ab":
        model = fit_model(data, kernel=kernel, standardise=standardise)
        save_model(model, tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    loaded = load_model(tmp_path / "a")
    assert np.array_equal(loaded.decision_values(data.X), model.decision_values(data.X))
    assert loaded.names == ["setosa", "versicolor", "virginica"]


@pytest.mark.parametrize("kernel", [Linear(), RBF(0.3)])
def test_sparse_stays_small_and_short_rows_are_padded(kernel, tmp_path):
    X = sparse.csr_array(([1.0, 2, 3, 1], ([0, 1, 2, 3], [0, 1, 2, 199_999])))
    model = fit_model(Dataset(X, [0, 1, 0, 1]), kernel=kernel)
    save_model(model, tmp_path / "m")
    assert (tmp_path / "m").stat().st_size < 1000
    values = load_model(tmp_path / "m").decision_values(X[:3, :3])
    assert np.array_equal(values, model.decision_values(X[:3]))


def test_every_cut_and_seeded_bit_flips_are_refused(tmp_path):
    good, rng = SAMPLE.read_bytes(), np.random.default_rng(0)
    files = [good[:n] for n in range(len(good))] + [good + b"\n"]
    for i, bit in enumerate(rng.integers(8, size=len(good)).tolist()):
        files.append(good[:i] + bytes([good[i] ^ 1 << bit]) + good[i + 1 :])
    for i, content in enumerate(files):
        (tmp_path / str(i)).write_bytes(content)
        with pytest.raises(InputError, match=r"damaged|not a svmscratch model|newer"):
            load_model(tmp_path / str(i))


@pytest.mark.parametrize(
    "path", [SAMPLE, REGRESSION, OUTLIERS, PROBABILITIES, NEWEST], ids=lambda p: p.stem
)
def test_inconsistent_files_with_a_good_checksum_are_refused(path, tmp_path):
    title, line, body = path.read_bytes()[:-32].split(b"\n", 2)
    header = json.loads(line)
    assert sealed(header, body, title) == path.read_bytes()
    wrong = [-1, 10**30, 1.5, [], [10**15, 10**15], [[1], [2]], {"a": 1}]
    changes = [{key: value} for key in header for value in wrong if value != header[key]]
    changes = [change for change in changes if change not in ({"pooled": []}, {"markers": []})]
    changes.append({"sparse": True})
    if "kind" in header:
        changes += [{"kind": "nu-SVR" if header["classes"] else "nu-SVC"}, {"kind": "LS-SVM"}]
        changes.append({"probability": not header["probability"]})
    files = [(header | change, body) for change in changes]
    files += [({k: v for k, v in header.items() if k != key}, body) for key in header]
    files += [(header, b) for b in (body[:-8], body + bytes(8), body[:-8] + b"\xff" * 8)]
    files += [([], body), (header | {"probability": True, "kind": "nu-SVR"}, body + bytes(16))]
    for parts in files:
        (tmp_path / "m").write_bytes(sealed(*parts, title))
        with pytest.raises(InputError, match="damaged"):
            load_model(tmp_path / "m")


@pytest.mark.parametrize(
    ("content", "message"),
    [(pickle.dumps([1]), "not a svmscratch"), (b"svmscratch model, format 5\n", "Upgrade")],
)
def test_foreign_and_newer_files(content, message, tmp_path):
    (tmp_path / "m").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "m")
