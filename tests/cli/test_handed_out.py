"""Files as courses and competitions hand them out, from the first refusal to a submission."""

import json
import os
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from svmscratch.cli import main

N = 60
RNG = np.random.default_rng(0)
SIZE = RNG.uniform(1, 9, N).round(2)
KIND = np.where(SIZE > 5, "big", "small")
posix_only = pytest.mark.skipif(os.name == "nt", reason="It splits the command as sh would.")


def write(name, sep=",", decimal=".", **columns):
    pd.DataFrame(columns).to_csv(name, index=False, sep=sep, decimal=decimal)


@pytest.fixture
def second_try(cli, capsys):
    """Runs the command that a refusal prints, and gives its JSON and the flags that it added."""

    def second_try(command):
        words = shlex.split(cli(command, 2).splitlines()[-1])
        assert words[: len(command.split()) + 2] == ["svmscratch", *command.split(), "--json"]
        assert main(words[1:]) == 0
        return json.loads(capsys.readouterr().out), words[len(command.split()) + 2 :]

    return second_try


@posix_only
def test_one_refusal_names_everything(cli, second_try):
    rng = np.random.default_rng(1)
    columns = {
        "-who, it's": [f"person {i}" for i in range(N)],
        "town": np.resize(["x", "y", ""], N),
        "age": np.where(np.arange(N) % 9, rng.integers(20, 70, N), -999),
        "size": ["--", "", *SIZE[2:]],
        "target": [*(1000 * SIZE[:-1]), ""],
    }
    write("d.csv", **columns)
    record, flags = second_try("train d.csv -o m --cv 3")
    expected = "--ignore --one-hot --missing --impute --drop-missing --task"
    assert [flag for flag in flags if flag.startswith("--")] == expected.split()
    assert record["data"]["rows"] == N - 1 and record["cross_validation"]["r2"] > 0.7
    assert len(cli("predict m d.csv")["predictions"]) == N


@posix_only
def test_a_refusal_adds_to_the_flags_that_were_given(second_try):
    write("d.csv", who=[f"p {i}" for i in range(N)], u=-SIZE, size=SIZE, label=KIND)
    record, _ = second_try("train d.csv -o m --ignore u")
    assert record["data"]["features"] == ["size"]


def test_no_command_is_printed_that_would_fail(cli):
    write("d.csv", town=np.resize(["x", "y"], N), label=["a"] * N)
    said = cli("train d.csv -o m --classes a b", 2)
    assert "--one-hot" in said and "no class 'b'" in said and "svmscratch train" not in said


@posix_only
def test_an_odd_word_in_new_data_costs_no_prediction(cli, second_try):
    write("d.csv", size=SIZE, label=KIND)
    write("new.csv", size=[2, "none", 8])
    cli("train d.csv -o m --impute")
    assert len(second_try("predict m new.csv")[0]["predictions"]) == 3


def test_a_submission_has_the_ids_as_they_were_written(cli):
    write("x.csv", Id=range(N), size=SIZE)
    write("y.csv", Id=range(N)[::-1], Kind=KIND[::-1])
    write("new.csv", size=[2, 8, 8], Id=["007", "9007199254740993", "12"], note=["=a", "b", "c"])
    cli("train x.csv -o m --label y.csv")
    assert cli("predict m x.csv --label y.csv")["accuracy"] > 0.95
    cli("predict m new.csv -o p.csv")
    assert Path("p.csv").read_text() == "Id,Kind\n007,small\n9007199254740993,big\n12,big\n"
    cli("predict m new.csv -o p.csv --id note")
    assert Path("p.csv").read_text().startswith("note,Kind\n'=a,small\n")
    cli("predict m new.csv -o p.csv --ignore Id")
    assert Path("p.csv").read_text().startswith("row,prediction\n2,small\n")
    assert "already uses" in cli("train x.csv -o y.csv --label y.csv", 2)


def test_the_rest_is_scored_as_the_rest(cli):
    cli("train iris -o m --classes setosa rest")
    assert cli("predict m iris")["confusion_matrix"] == [[100, 0], [0, 50]]
    assert cli("compare iris --classes setosa rest --methods smo")["warnings"] == []


def test_a_model_of_some_classes_says_how_to_score_them(cli):
    assert cli("train digits -o m --classes 1 5 7")["classes"] == [1, 5, 7]
    found = cli("predict m digits")
    assert "--classes 1 5 7" in found["warnings"][0] and "Spell" not in found["warnings"][0]
    assert found["accuracy_on_known_classes"] == cli("predict m digits --classes 1 5 7")["accuracy"]


def test_a_group_is_held_out_whole(cli):
    rng = np.random.default_rng(1)
    patients = np.repeat(np.arange(30), 4)
    X = rng.normal(size=(30, 4))[patients] + 0.01 * rng.normal(size=(120, 4))
    write("d.csv", site=patients, **dict(zip("pqrs", X.T, strict=True)), label=patients % 2)
    command = "train d.csv -o m --cv 5 -C 100"
    assert cli(f"{command} --ignore site")["cross_validation"]["accuracy"] > 0.95
    assert cli(f"{command} --group site")["cross_validation"]["accuracy"] < 0.75


@pytest.mark.parametrize("new", ["420,400\n9,2\n2,8\n", "400.0,420.0\n2,9\n8,2\n", "2,9\n8,2\n"])
def test_predict_knows_a_header_of_numbers(cli, new):
    rng = np.random.default_rng(1)
    write("d.csv", **{"400": SIZE, "420": rng.uniform(1, 9, N), "class": KIND})
    Path("new.csv").write_text(new)
    cli("train d.csv -o m --kernel linear")
    assert cli("predict m new.csv")["predictions"] == ["small", "big"]


@pytest.mark.parametrize(
    "new", ["floor area\n2,5\n7,5\n", "2,5\n7,5\n", "floor area\n2,500\n7,500\n", "2.5\n7.5\n"]
)
def test_predict_knows_the_decimal_mark(cli, new):
    write("d.csv", ";", ",", **{"floor area": SIZE, "target": 2 * SIZE})
    Path("new.csv").write_text(new)
    cli("train d.csv -o m --task regress --kernel linear --epsilon 0")
    assert cli("predict m new.csv")["predictions"] == pytest.approx([5, 15])


def test_predict_knows_the_words_dates_units_and_markers(cli):
    days = pd.date_range("2024-01-01", periods=N, freq="3D").strftime("%d/%m/%Y")
    rates = [f"{size}%" for size in SIZE]
    gene = np.resize(["TT", "Tt", "tt", ""], N)
    write("d.csv", day=days, rate=rates, gene=gene, age=[30, -999, *SIZE[2:]], target=np.arange(N))
    cli("train d.csv -o m --task regress --one-hot --impute --missing -999")
    expected = cli("predict m d.csv")["predictions"]
    lines = Path("d.csv").read_text().splitlines()
    for row in range(4):  # One row alone, with no header, shows none of what the whole file does.
        Path("new.csv").write_text(lines[1 + row].rpartition(",")[0])
        assert cli("predict m new.csv")["predictions"] == pytest.approx([expected[row]])
    Path("new.csv").write_text("day,rate,gene,age\n01/01/2024,5,TT,3\n")
    assert "written with %" in cli("predict m new.csv", 2)


def test_one_row_of_words_is_no_header(cli):
    Path("d.csv").write_text("red,big,a\nblue,small,b\n" * 4)
    Path("new.csv").write_text("blue,small\n")
    cli("train d.csv -o m --one-hot --label 2")
    assert cli("predict m new.csv")["predictions"] == ["b"]


def test_standardising_is_not_advised_for_sparse_text(cli):
    rows = [f"{int(i < 3)} {1 + i % 25}:1 {30 + i % 17}:1\n" for i in range(N)]
    Path("d").write_text("".join(rows))
    found = cli("train d -o m -C 0.1")
    assert "one class" in found["warnings"][0] and "--standardise" not in str(found)


def test_a_large_C_on_standardised_data_converges(cli):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(650, 9))
    label = (X[:, 0] + rng.normal(size=650) > 0).astype(int)
    write("d.csv", **dict(zip("abcdefghi", X.T, strict=True)), label=label)
    found = cli("train d.csv -o m --kernel linear -C 100")
    assert found["solver_notes"] == found["warnings"] == []


def test_a_nu_that_flags_nothing_is_warned_of(cli):
    rng = np.random.default_rng(1)
    X = np.vstack([rng.normal(size=(200, 2)), [[12, 10], [-9, 11], [2, -13]]])
    write("d.csv", p=X[:, 0], q=X[:, 1])
    assert (
        "too small to flag any" in cli("train d.csv -o m --task outliers --nu 0.02")["warnings"][0]
    )
    assert cli("train d.csv -o m --task outliers --nu 0.1")["warnings"] == []
    assert cli("predict m d.csv")["predictions"][-3:] == [-1] * 3


@pytest.mark.parametrize("unit", [1e-7, 1e4])
def test_the_table_of_a_search_fits_the_screen(cli, capsys, unit):
    rng = np.random.default_rng(1)
    write("d.csv", size=SIZE, target=unit * (SIZE + rng.normal(size=N)))
    assert main(["train", "d.csv", "-o", "m", "--task", "regress", "--tune", "--cv", "2"]) == 0
    table = capsys.readouterr().out.split("C \\ gamma")[1].split("\n\n")[0].splitlines()[2:]
    assert [len(line.split()) for line in table] == [11] * 11


def test_a_footnote_is_no_row_and_a_full_stop_is_doubted(cli):
    write("d.csv", Id=range(N), size=SIZE, label=[f"{KIND[0]}.", *KIND[1:]])
    Path("d.csv").write_text(Path("d.csv").read_text() + "Source: a survey\n")
    found = cli("train d.csv -o m")
    assert (found["data"]["rows"], found["data"]["features"]) == (N, ["size"])
    assert any("If it is a slip" in warning for warning in found["warnings"])


@posix_only
def test_with_no_header_an_id_is_not_taken_for_a_feature(cli, second_try):
    Path("new.csv").write_text("8,2,3\n2,8,3\n")
    write("d.csv", id=range(N), size=SIZE, noise=np.arange(N) % 7, target=SIZE)
    cli("train d.csv -o m --task regress --kernel linear --epsilon 0")
    assert second_try("predict m new.csv")[0]["predictions"] == pytest.approx([2, 8])
    write("d.csv", id=range(N), size=SIZE, noise=np.arange(N) % 7, label=KIND)
    cli("train d.csv -o m")
    assert cli("predict m new.csv")["predictions"] == ["small", "big"]
    Path("new.csv").write_text("2,3,small\n8,3,big\n")
    assert cli("predict m new.csv")["accuracy"] == 1


@pytest.mark.parametrize(
    ("values", "warned"), [([-999], True), ([0.1, 0.9], True), ([5, 95], False), ([10], False)]
)
def test_values_unlike_the_training_datas_are_warned_of(cli, values, warned):
    write("d.csv", rate=10 * SIZE, label=KIND)
    write("new.csv", rate=values)
    cli("train d.csv -o m")
    assert ["'rate'" in text for text in cli("predict m new.csv")["warnings"]] == [True] * warned


def test_a_row_of_amounts_or_with_a_new_word_is_predicted(cli):
    Path("d.csv").write_text("20%,red,big,lo\n80%,blue,small,hi\n" * 4)
    cli("train d.csv -o m --one-hot --label 3")
    for new in ("85%,blue,small\n", "85%,pink,small\n"):
        Path("new.csv").write_text(new)
        assert cli("predict m new.csv")["predictions"] == ["hi"]


def test_a_column_of_zeros_and_ones_is_not_assumed_to_be_the_label(cli):
    write("d.csv", size=SIZE, sex=np.arange(N) % 2, label=(SIZE > 5).astype(int))
    Path("new.csv").write_text("1,1\n9,0\n")
    cli("train d.csv -o m --ignore sex")
    assert "--label 'column 1' or --ignore" in cli("predict m new.csv", 2).replace('"', "'")


def test_sparse_arff_with_words_and_gaps(cli):
    head = "@attribute a real\n@attribute c {u,v,w}\n@attribute class {n,p}\n@data\n"
    rows = [f"{{0 {i},1 v}}\n{{0 ?,2 p}}\n{{0 {i + 1},1 w,2 p}}\n" for i in range(3)]
    Path("d.arff").write_text(head + "".join(rows))
    cli("train d.arff -o m --one-hot --impute --kernel linear -C 10 --cv 2")
    assert cli("predict m d.arff")["accuracy"] == 1


@pytest.mark.parametrize(
    ("flags", "line"),
    [
        ("iris", "The model standardises its features (--no-standardise leaves them raw)."),
        ("digits", "The features are not standardised, since they share one range."),
        ("digits --standardise", "The model standardises all its features."),
    ],
)
def test_one_line_says_whether_it_standardises(cli, capsys, flags, line):
    assert main(f"train {flags} -o m --classes 0 1".split()) == 0
    assert line in capsys.readouterr().out.splitlines()


def test_probabilities_with_no_signal_are_warned_of(cli):
    # Each row's neighbours are of the other class, so a held-out row is always misjudged.
    write("d.csv", x=np.arange(20) / 2, label=np.resize(["a", "b"], 20))
    found = cli("train d.csv -o m --probability --gamma 4")
    assert any("no better than chance" in warning for warning in found["warnings"])
    assert cli("train iris -o m --probability")["warnings"] == []


def test_a_rare_category_is_no_unusual_value(cli):
    size = np.linspace(0, 10, 400)
    town = ["rare", *["usual"] * 399]  # Its row is far from the boundary, so is no support vector.
    write("d.csv", size=size, town=town, label=size > 5)
    cli("train d.csv -o m --one-hot --standardise --kernel linear")
    assert cli("predict m d.csv")["warnings"] == []


def test_an_export_says_how_to_write_percentages(cli):
    write("d.csv", rate=[f"{size}%" for size in SIZE], label=KIND)
    (warning,) = cli("train d.csv -o m --export-libsvm e")["warnings"]
    assert "percentages of rate" in warning


def test_an_export_is_tried_on_every_training_row(cli, monkeypatch):
    tried = []
    monkeypatch.setattr(
        "svmscratch.models.libsvm.refuse_if_likeliest_differs",
        lambda exported, f, points: tried.append(len(points)),
    )
    cli("train iris -o m --probability --export-libsvm e")
    assert max(tried) == 150


def test_an_id_that_repeats_is_offered_as_a_group(cli):
    write("d.csv", patient_id=np.arange(N) // 4, size=SIZE, label=KIND)
    assert "--group" in cli("train d.csv -o m")["warnings"][0]
    assert cli("train d.csv -o m --group patient_id")["warnings"] == []
