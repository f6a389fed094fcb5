import hashlib
import json
import pickle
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


def sealed(header, body):
    content = b"svmscratch model, format 1\n" + json.dumps(header).encode() + b"\n" + body
    return content + hashlib.sha256(content).digest()


def test_format_1_is_still_read_and_written(tmp_path):
    model = load_model(SAMPLE)
    values = model.decision_values([[0, 0, 1], [2, 1, 0], [4, 1, 0]])
    np.testing.assert_allclose(values[:, 0], [-1, 1, 5 / 3], atol=1e-12)
    assert model.schema.inputs[1].categories == ("blue", "red")
    save_model(model, tmp_path / "m")
    assert (tmp_path / "m").read_bytes() == SAMPLE.read_bytes()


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


def test_inconsistent_files_with_a_good_checksum_are_refused(tmp_path):
    _, line, body = SAMPLE.read_bytes()[:-32].split(b"\n", 2)
    header = json.loads(line)
    assert sealed(header, body) == SAMPLE.read_bytes()
    wrong = [-1, 10**30, 1.5, [], [10**15, 10**15], [[1], [2]], {"a": 1}]
    files = [sealed(header | {key: value}, body) for key in header for value in wrong]
    files += [sealed({k: v for k, v in header.items() if k != key}, body) for key in header]
    files += [sealed(header, b) for b in (body[:-8], body + bytes(8), body[:-8] + b"\xff" * 8)]
    for content in [*files, sealed([], body), sealed(header | {"sparse": True}, body)]:
        (tmp_path / "m").write_bytes(content)
        with pytest.raises(InputError, match="damaged"):
            load_model(tmp_path / "m")


@pytest.mark.parametrize(
    ("content", "message"),
    [(pickle.dumps([1]), "not a svmscratch"), (b"svmscratch model, format 3\n", "Upgrade")],
)
def test_foreign_and_newer_files(content, message, tmp_path):
    (tmp_path / "m").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "m")
