import json
import subprocess
import sys
from pathlib import Path

import pytest

from svmscratch.cli import main

PETS = "size,colour,kind\n1,red,cat\n2,blue,cat\n1.5,red,cat\n8,blue,dog\n9,red,dog\n8.5,blue,dog\n"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(command, new=None, status=0):
        if new is not None:
            Path("new.csv").write_text(new)
        assert main([*command.split(), "--json"]) == status
        out, err = capsys.readouterr()
        return err if status else json.loads(out)

    Path("pets.csv").write_text(PETS)
    run("train pets.csv -o m --label kind --one-hot --standardise --kernel linear")
    return run


@pytest.mark.parametrize(
    ("new", "accuracy", "said"),
    [
        ("KIND,x,colour,Size\nCAT,5,Red,1\ndog,6,red,9\n", 1, "does not use: x"),
        ("colour,size\nred,1\ngreen,9\n", None, "'green'"),
        ("size,colour,kind\n1,red,\n9,red,\n", None, ""),
        ("size,colour,kind\n1,red,cat\n9,red,fox\n", 0.5, ""),
        ("1,red,cat\n9,red,dog\n", 1, "by position"),
        ("1,red\n9,red\n", None, "by position"),
    ],
)
def test_columns_are_matched(run, new, accuracy, said):
    found = run("predict m new.csv", new)
    assert (found["predictions"], found.get("accuracy")) == (["cat", "dog"], accuracy)
    assert said in " ".join(found["notes"])


@pytest.mark.parametrize(
    ("command", "new", "message"),
    [
        ("predict m new.csv", "sizes,colour\n1,red\n", "needs 'size'"),
        ("predict m new.csv", "size,colour\n1,red\n,red\n", "Row 3, column 'size'"),
        ("predict m new.csv", "1,2,3,4,5\n", "by position"),
        ("predict m new.csv", "1,2,3\n4,5,6\n", "none of the model's classes"),
        ("predict m pets.csv -o ./pets.csv", None, "already uses"),
        ("predict m pets.csv -o m", None, "already uses"),
        ("predict pets.csv m", None, "not a svmscratch model"),
        ("train pets.csv -o pets.csv", None, "already uses"),
        ("train iris -o a --export-libsvm a", None, "already uses"),
        ("train iris -o nowhere/a", None, "no folder"),
    ],
)
def test_refusals(run, command, new, message):
    assert message in run(command, new, status=2)
    assert Path("pets.csv").read_text() == PETS


def test_dropped_rows_keep_their_numbers(run):
    run("predict m new.csv --drop-missing -o out.csv", "size,colour\n1,red\n,red\n9,red\n")
    assert Path("out.csv").read_text() == "row,prediction\n2,cat\n4,dog\n"


def test_formulas_stay_text_and_numbers_stay_numbers(run):
    run("train new.csv -o m --header", "x,label\n0,=1+1\n5,-1\n9,@a\n")
    run("predict m new.csv -o out.csv")
    assert Path("out.csv").read_text() == "row,prediction\n2,'=1+1\n3,-1\n4,'@a\n"


def test_numeric_labels_and_the_sign_of_f(run):
    run("train new.csv -o m --kernel linear", "x,label\n0,-1\n2,1\n")
    found = run("predict m new.csv --decision-values", "x,label\n0,-1.0\n3,+1\n")
    assert (found["predictions"], found["accuracy"]) == ([-1, 1], 1)
    assert found["decision_values"] == pytest.approx([-1, 2])


@pytest.mark.parametrize(("data", "more"), [("iris", "--classes 1 virginica"), ("moons", "")])
def test_bundled_sets(run, data, more):
    trained = run(f"train {data} -o m --cv 3 {more}")
    assert trained["cross_validation"]["accuracy"] > 0.8
    assert run(f"predict m {data} {more}")["accuracy"] == trained["training_accuracy"]


@pytest.mark.slow
def test_without_scikit_learn(tmp_path):
    code = (
        "import sys; sys.modules['sklearn'] = None; from svmscratch.cli import main; "
        "sys.exit(main('train iris -o m --cv 2 --export-libsvm e'.split()) "
        "or main('predict m iris'.split()))"
    )
    result = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True)
    assert result.returncode == 0, result.stderr
    assert b"Accuracy" in result.stdout


@pytest.mark.parametrize("interrupted", ["Model.predict", "cross_validate"])
def test_the_model_is_saved_before_it_is_scored(run, monkeypatch, interrupted):
    def interrupt(*arguments, **keywords):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(f"svmscratch.models.{interrupted}", interrupt)
        assert "interrupted" in run("train iris -o kept --cv 3", status=130)
    assert run("predict kept iris")["accuracy"] > 0.9


def test_folds_that_cannot_be_used_are_refused_before_a_model_is_written(run):
    assert "cannot fill" in run("train iris -o unwritten --cv 151", status=2)
    assert not Path("unwritten").exists()
