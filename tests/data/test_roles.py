"""Which column is what."""

import numpy as np
import pandas as pd
import pytest

from svmscratch import InputError, read_dataset
from svmscratch.data import Dataset
from svmscratch.data.labels import refuse_measurement

N = 60
RNG = np.random.default_rng(0)
SIZE, KIND = RNG.normal(size=N).round(3), np.resize(["a", "b", "b"], N)
COUNTER = np.arange(1, N + 1)
SERIALS = np.resize(RNG.choice(900_000, N - 5, replace=False) + 100_000, N)  # A few repeat.
READINGS = RNG.choice(400, N, replace=False)
WORDS = [f"LP{k}" for k in SERIALS]


@pytest.fixture
def read(tmp_path):
    def read(table, header=True, rows=N, **options):
        pd.DataFrame(table)[:rows].to_csv(tmp_path / "d.csv", index=False, header=header)
        return read_dataset(tmp_path / "d.csv", **options)

    return read


IDS = ["id", "ID", "PassengerId", "customerID", "Loan_ID", "userid", "id_number", "RowNumber"]
IDS += ["Sample code number", "Sample_code_number", "Serial No.", "S.No", "patient_nbr", "No", "#"]


@pytest.mark.parametrize("values", [COUNTER, SERIALS, WORDS], ids=["counter", "serials", "words"])
@pytest.mark.parametrize("name", IDS)
def test_an_id_by_name_and_values_is_left_out(read, name, values):
    data = read({"size": SIZE, name: values, "label": KIND})
    assert (data.feature_names, data.warnings) == (("size",), ())
    assert f"Left out column '{name}'" in data.notes[0]


@pytest.mark.parametrize(
    ("name", "values", "warned"),
    [
        ("store_id", COUNTER % 4, True),
        ("ID", SIZE + 1, True),
        ("NO", READINGS, True),
        ("hours", COUNTER, True),
        ("shuffled", RNG.permutation(COUNTER), True),
        ("chart", SERIALS, True),
        ("NO", SIZE + 1, False),
        ("weight", READINGS, False),
        ("SNR", READINGS, False),
        ("acid", READINGS, False),
        ("LIPID", READINGS, False),
        ("refractive index", READINGS, False),
        ("Reynolds number", READINGS, False),
    ],
)
def test_one_sign_alone_keeps_the_column(read, name, values, warned):
    data = read({name: values, "size": SIZE, "label": KIND})
    assert data.X[:, 0].tolist() == values.tolist()
    assert ["ignore=0" in text and name in text for text in data.warnings] == [True] * warned


def test_a_vague_name_needs_plain_values(read):
    assert read({"patient": COUNTER, "size": SIZE, "label": KIND}).X.shape == (N, 1)
    assert read({"Name": [f"n{i}" for i in COUNTER], "size": SIZE, "y": KIND}).X.shape == (N, 1)


def test_a_gas_that_counts_to_eight_is_data(read):
    assert read({"NO": COUNTER, "size": SIZE, "label": KIND}, rows=8).X.shape == (8, 2)


def test_serial_numbers_are_doubted_wherever_they_stand(read):
    assert "ignore=1" in read({"size": SIZE, "chart": SERIALS, "label": KIND}).warnings[0]
    assert "ignore=1" in read({0: KIND, 1: READINGS * 999, 2: SIZE}, header=False).warnings[0]
    assert read({"size": SIZE, "income": READINGS * 999, "label": KIND}).warnings == ()


def test_naming_the_features_settles_the_doubt(read):
    data = read({"id": COUNTER, "hours": COUNTER, "label": KIND}, columns=["id", "hours"])
    assert (data.X.shape, data.warnings) == ((N, 2), ())


def test_without_a_header_only_a_long_count_is_left_out(read):
    short = read({0: COUNTER, 1: SIZE, 2: KIND}, header=False, rows=8)
    assert short.X[:, 0].tolist() == [*range(1, 9)] and "ignore=0" in short.warnings[0]
    assert read({0: COUNTER, 1: SIZE, 2: KIND}, header=False).X.shape == (N, 1)


def test_ids_in_an_array(tmp_path):
    X = np.column_stack([SERIALS, SIZE])
    np.savez(tmp_path / "a.npz", X=X, y=KIND)
    assert "ignore=0" in read_dataset(tmp_path / "a.npz").warnings[0]
    np.savez(tmp_path / "a.npz", X=X, y=KIND, feature_names=["id", "size"])
    assert read_dataset(tmp_path / "a.npz").feature_names == ("size",)


@pytest.mark.parametrize(
    ("columns", "label", "rival"),
    [
        ({"u": SIZE, "ill": COUNTER % 2, "v": -SIZE, "ward": KIND}, "ward", "ill"),
        ({"u": SIZE, "grade": COUNTER % 3, "v": -SIZE, "ward": KIND}, "ward", "grade"),
        ({"type": KIND, "u": SIZE, "score": COUNTER % 7}, "type", "score"),
        ({"survived": COUNTER % 2, "class": KIND, "u": SIZE}, "class", "survived"),
        ({"sex": COUNTER % 2, "u": SIZE, "class": KIND}, "class", None),
        ({"u": SIZE, "age": READINGS, "ward": KIND}, "ward", None),
        ({"ward": KIND, "u": SIZE, "v": -SIZE}, "ward", None),
    ],
)
def test_a_rival_for_the_label(read, columns, label, rival):
    data = read(columns, one_hot=True)
    assert data.label_name == label
    assert [f"'{rival}'" in text for text in data.warnings] == [True] * bool(rival)


@pytest.mark.parametrize(
    ("y", "refused"),
    [
        (SIZE, True),
        (READINGS, True),
        (np.resize(SIZE[:15], N), True),
        ([f"${price}" for price in READINGS], True),
        (COUNTER % 4 / 2, False),
        (COUNTER % 30, False),
        ([0.5, 1.5], False),
        (np.arange(6), False),
    ],
)
def test_a_measurement_is_told_from_classes(y, refused):
    try:
        refuse_measurement(Dataset(np.ones((len(y), 1)), y))
    except InputError as error:
        assert refused and "measurement" in str(error)
    else:
        assert not refused


def test_codes_are_told_from_mistakes(read):
    doors = np.resize(["2", "3", "4", "5more"], N)
    assert read({"doors": doors, "label": KIND}, one_hot=True).X.sum(axis=0).tolist() == [15] * 4
    assert read({"size": SIZE, "label": doors}).classes.tolist() == ["2", "3", "4", "5more"]
    tickets = [f"PC {k}" if k % 4 == 0 else str(k) for k in READINGS]
    with pytest.raises(InputError, match=r"free text.*ignore="):
        read({"ticket": tickets, "size": SIZE, "label": KIND})
    for column in (["2"] * (N - 2) + ["3", "x"], ["x", "x", *SIZE[2:]]):
        with pytest.raises(InputError, match=r"'x' is not a finite number.*drop_missing=True"):
            read({"u": column, "label": KIND}, one_hot=True)


@pytest.mark.parametrize(
    "gap", ["<null>", "(null)", "missing", "\\N", "#DIV/0!", "#NAME?", ".", "--", "*", "\u2014"]
)
def test_a_placeholder_among_small_numbers_is_no_code(read, gap):
    counts = np.resize(["0", "1", "2", gap], N)
    data = read({"vessels": counts, "label": KIND}, one_hot=True, drop_missing=True)
    assert data.X.ravel().tolist() == [0, 1, 2] * 15
    with pytest.raises(InputError, match="is not a finite number"):
        read({"size": SIZE, "label": counts})


def test_a_placeholder_beside_real_codes_is_one_of_them(read):
    data = read({"shelf": np.resize(["1", "2", "K1", "-"], N), "label": KIND}, one_hot=True)
    assert set(data.feature_names) == {"shelf=1", "shelf=2", "shelf=K1", "shelf=-"}


def test_dropping_most_rows_is_warned_of(read):
    data = read({"u": np.where(COUNTER % 4, np.nan, SIZE), "label": KIND}, drop_missing=True)
    assert "Only 15 of 60" in data.warnings[0]


def test_a_column_of_different_words_is_left_out(read):
    data = read({"size": SIZE, "town": [f"t{i}" for i in COUNTER], "label": KIND}, one_hot=True)
    (warning,) = data.warnings
    assert "free text" in warning and data.feature_names == ("size",)


def test_a_nameless_id_does_not_hide_that_the_label_comes_first(read):
    assert read({0: SERIALS, 1: COUNTER % 3, 2: SIZE}, header=False).label_name == "column 1"


def test_mixed_codes_come_with_a_warning(read):
    (warning,) = read({"size": SIZE, "label": np.resize(["2", "4", "more"], N)}).warnings
    assert "'more' is not a number" in warning and "taken as codes" in warning
