from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from svmscratch import Dataset, InputError, read_dataset
from svmscratch._utils.arrays import dense
from svmscratch.cli import main
from svmscratch.data.imputation import typical_values
from svmscratch.kernels import Linear
from svmscratch.models import Model, cross_validate, fit_model, load_model, save_model, validation

PETS = "size,coat,label\n1,red,cat\n2,,cat\nNA,red,cat\n8,blue,dog\n?,grey,dog\n9,,dog\n"
# Trained on PETS: linear, standardised, one-hot and imputed.
SAMPLE = Path(__file__).with_name("format-2.svm")


@pytest.fixture
def pets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pets.csv").write_text(PETS)
    return read_dataset("pets.csv", one_hot=True, impute=True)


def test_the_median_and_a_category_for_the_gaps(pets):
    assert pets.feature_names == ("size", "coat=blue", "coat=grey", "coat=red", "coat=(missing)")
    assert pets.X[[1, 2]].tolist() == [[2, 0, 0, 0, 1], [5, 0, 0, 1, 0]]
    assert np.isnan(pets.observed).sum(axis=0).tolist() == [2, 0, 0, 0, 0]
    assert "In 2 of 6 rows" in pets.notes[-1]
    cut = pets.select(classes=["dog"], columns=[0]).with_constant_feature()
    np.testing.assert_array_equal(cut.observed, [[8, 1], [np.nan, 1], [9, 1]])


def test_sparse_medians_count_the_zeros():
    rng = np.random.default_rng(0)
    X = rng.normal(2, 1, (21, 60)) * (rng.random((21, 60)) < np.linspace(0, 1, 60))
    X[rng.random(X.shape) < 0.2] = np.nan
    assert typical_values(sparse.csr_array(X), None).tolist() == np.nanmedian(X, axis=0).tolist()


def test_each_fold_learns_from_its_own_rows(pets, monkeypatch):
    models = []
    monkeypatch.setattr(
        validation, "fit_model", lambda *a, **k: models.append(fit_model(*a, **k)) or models[-1]
    )
    fold = cross_validate(pets, 3).fold
    medians = [np.nanmedian(pets.observed[fold != k, 0]) for k in range(3)]
    assert [model.typical[0] for model in models] == medians != [5, 5, 5]


def test_format_2_is_still_read(pets):
    model = load_model(SAMPLE)
    assert model.typical.tolist() == [5, 0, 0, 1]
    X = [[1, 0, 0, 1], [2, 0, 0, 1], [5, 0, 0, 1], [8, 1, 0, 0], [5, 0, 1, 0], [9, 0, 0, 1]]
    fresh = fit_model(Dataset(X, pets.y), kernel=Linear(), standardise=True)
    expected = fresh.decision_values([[5, 0, 0, 1]])
    np.testing.assert_allclose(model.decision_values(np.full((1, 4), np.nan)), expected, atol=1e-9)
    save_model(model, "m")
    title, _, arrays = Path("m").read_bytes()[:-32].split(b"\n", 2)
    _, _, old_arrays = SAMPLE.read_bytes()[:-32].split(b"\n", 2)
    assert (title, arrays) == (b"svmscratch model, format 4", old_arrays)
    assert load_model("m").schema == model.schema


@pytest.mark.parametrize(
    "new",
    ["coat,size\n,1\nred,\nblue,9\n", "coat,size\n,1\n,NA\n,9\n", "1,?\n?,red\n9,blue\n"],
)
def test_predict_answers_for_every_row(pets, new):
    Path("new.csv").write_text(new)
    assert main(["predict", str(SAMPLE), "new.csv", "-o", "p.csv"]) == 0
    middle = load_model(SAMPLE).predict([[5, 0, 0, 1]])[0]
    answers = [line.split(",")[1] for line in Path("p.csv").read_text().split()[1:]]
    assert answers[:2] == ["cat", middle] and len(answers) == 3


def test_sparse_data_and_a_model_that_met_no_gap(pets, capsys):
    Path("a").write_text("a 1:1 2:4\na 1:2 2:4\nb 1:8 2:4\nb 1:9 2:5 900:1\n")
    Path("b").write_text("a 1:1 2:nan\nb 1:9 2:?\n")
    assert main(["train", "a", "-o", "m", "--impute"]) == main(["predict", "m", "b"]) == 0
    assert "100.00% (2 of 2" in " ".join(capsys.readouterr().out.split())
    assert load_model("m").typical[:3].tolist() == [5, 4, 0] and Path("m").stat().st_size < 1000
    assert dense(read_dataset("b", impute=True).X).tolist() == [[1, 0], [9, 0]]


@pytest.mark.parametrize("row", ["oops,red,cat", "inf,red,cat", "3,red,"])
def test_a_bad_value_or_a_missing_label_is_not_imputed(pets, row):
    Path("pets.csv").write_text(PETS + row)
    with pytest.raises(InputError, match=r"Row 8.*Correct it, or drop such rows \(1 of 7\)"):
        read_dataset("pets.csv", one_hot=True, impute=True)
    assert len(read_dataset("pets.csv", one_hot=True, impute=True, drop_missing=True).y) == 6


def test_a_model_that_does_not_impute_says_so(pets, capsys):
    assert main(["train", "pets.csv", "-o", "m", "--ignore", "coat", "--drop-missing"]) == 0
    assert main(["predict", "m", "pets.csv"]) == 2
    assert "--impute" in capsys.readouterr().err
    assert main(["predict", "m", "pets.csv", "--drop-missing"]) == 0
    assert "2 of the rows got no prediction" in capsys.readouterr().err
    with pytest.raises(InputError, match="NaN"):
        load_model("m").predict([[np.nan]])


def test_held_out_rows_are_filled_in_by_their_folds_model(pets, monkeypatch):
    gaps, predict = [], Model.predict
    monkeypatch.setattr(
        Model, "predict", lambda m, X: gaps.append(np.isnan(X).sum()) or predict(m, X)
    )
    cross_validate(pets, 3)
    assert sum(gaps) == 2


@pytest.mark.parametrize(
    ("whole", "with_a_gap"),
    [
        ("a,label\n1,x\n2,y\n", "a,label\n1,x\nNA,y\n"),
        ("0 1:1\n1 1:2\n", "0 1:1\n1 1:nan\n"),
    ],
)
def test_only_prediction_advises_training_again(whole, with_a_gap, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("whole").write_text(whole)
    Path("gap").write_text(with_a_gap)
    with pytest.raises(InputError, match="fill it in with impute=True"):
        read_dataset("gap")

    save_model(fit_model(read_dataset("whole")), "model")
    assert main(["predict", "model", "gap"]) == 2
    assert "fill it in by training with --impute" in capsys.readouterr().err
