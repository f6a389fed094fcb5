"""Regression, outliers, weights and probabilities, from the command line."""

import re
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics

from svmscratch import load_dataset
from svmscratch.cli import main

SINC, IRIS = load_dataset("sinc"), load_dataset("iris")


def write(name, head, *columns):
    rows = (",".join(map(str, row)) for row in zip(*columns, strict=True))
    Path(name).write_text("\n".join([head, *rows]).lstrip())


def advice(record, pattern):
    """The flags that the one warning that fits the pattern says to try."""
    (warning,) = [text for text in record["warnings"] if re.search(pattern, text)]
    return re.search(r"Try (.*?)(, or .*|\.)$", warning)[1]


@pytest.fixture
def shown(cli, capsys):
    """What a command prints without --json, with its spacing evened out."""

    def shown(command):
        assert main(command.split()) == 0
        return " ".join(capsys.readouterr().out.split())

    return shown


@pytest.mark.parametrize(("flags", "kind"), [("", "epsilon-SVR"), ("--nu 0.5", "nu-SVR")])
def test_a_regression_is_trained_scored_and_written(cli, shown, flags, kind):
    write("wave.csv", "id,target,x", range(100), SINC.y, SINC.X[:, 0])
    command = f"train wave.csv -o m --task regress --gamma 0.1 --cv 4 {flags}"
    trained = cli(command)
    assert (trained["kind"], trained["warnings"], trained["data"]["classes"]) == (kind, [], [])
    assert (
        trained["training_rmse"] < trained["cross_validation"]["rmse"] < 0.13
    )  # The noise is 0.1.
    assert f"4 folds: RMSE {trained['cross_validation']['rmse']:.4g}," in shown(command)

    found = cli("predict m wave.csv -o out.csv")
    written = np.loadtxt("out.csv", delimiter=",", skiprows=1)[:, 1]
    assert written.tolist() == found["predictions"]
    assert found["rmse"] == pytest.approx(metrics.root_mean_squared_error(SINC.y, written))
    assert found["mae"] == pytest.approx(metrics.mean_absolute_error(SINC.y, written))
    assert found["r2"] == pytest.approx(metrics.r2_score(SINC.y, written))
    assert found["r2"] == trained["training_r2"]
    assert f"R^2 {found['r2']:.4g}" in shown("predict m wave.csv")


def test_a_regression_scores_only_the_rows_with_a_number(cli):
    write("line.csv", "x,price", [0, 2], [0, 4])
    cli("train line.csv -o m --task regress --kernel linear --epsilon 0 -C 9")
    write("new.csv", "price,x", [5, "", "sold", "inf", 4], [1, 2, 3, 4, 0])
    found = cli("predict m new.csv")
    assert found["predictions"] == pytest.approx([2, 4, 6, 8, 0])
    assert (found["labelled_rows"], found["mae"]) == (2, pytest.approx(3.5))
    assert "not scored: 'inf', 'sold'" in found["warnings"][0]
    write("new.csv", "x,class", [1, 2], [3, 1])
    assert "rmse" not in cli("predict m new.csv")
    write("new.csv", "", [1, 2], ["a", "b"])
    assert "it holds no numbers" in cli("predict m new.csv", 2)
    assert "no --classes" in cli("predict m line.csv --classes 0 4", 2)


def test_a_regression_on_libsvms_format(cli):
    trained = cli("train continuous_label.txt -o m --task regress")
    assert cli("predict m continuous_label.txt")["rmse"] == trained["training_rmse"]


@pytest.mark.parametrize(
    ("unit", "flags", "pattern"),
    [
        (0.05, "--epsilon 0.1", "tube contains every label"),
        (0.2, "--epsilon 0.1", "tube contains most labels"),
        (1e5, "-C 1", "C is 1 but"),
        (1e5, "-C 1 --nu 0.5", "C is 1 but"),
    ],
)
def test_a_label_on_another_scale_gets_advice_that_works(cli, unit, flags, pattern):
    write("d.csv", "x,y", SINC.X[:, 0], unit * SINC.y)
    command = f"train d.csv -o m --task regress --gamma 0.1 {flags}"
    mended = cli(f"{command} {advice(cli(command), pattern)}")
    assert mended["warnings"] == [] and mended["training_r2"] > 0.9


@pytest.mark.slow
def test_after_a_search_neither_C_nor_cv_is_advised(cli, shown):
    write("noise.csv", "x,y", np.arange(60) % 2, np.random.default_rng(0).normal(0, 1e6, 60))
    command = "train noise.csv -o m --task regress --kernel linear"
    assert advice(cli(f"{command} -C 1"), "C is 1 but") and "--cv 5 estimates" in shown(command)
    assert "Try -C" not in str(cli(f"{command} --tune")["warnings"])
    assert "--cv 5 estimates" not in shown(f"{command} --tune")


def test_labels_smaller_than_the_tolerance_are_still_learnt(cli):
    write("d.csv", "x,y", SINC.X[:, 0], 1e-4 * SINC.y)
    command = "train d.csv -o m --task regress --gamma 0.1 --nu 0.5 -C 1e-4 --method smo"
    result = cli(command)
    assert result["warnings"] == [] and result["training_r2"] > 0.9


def test_labels_that_suit_no_regression(cli, shown):
    assert "codes for classes" in cli("train iris -o m --task regress")["warnings"][0]
    write("d.csv", "x,y", [0.5, 1, 2], [0.1] * 3)
    flat = cli("train d.csv -o m --task regress --export-libsvm e")
    assert flat["training_r2"] is None and "nothing to learn" in flat["warnings"][0]
    assert "R^2 undefined" in shown("predict m d.csv")


@pytest.mark.parametrize("head", ["a,b,c,d", ""])
def test_outliers_in_a_file_with_no_label(cli, shown, head):
    write("d.csv", head, *IRIS.X.T)
    command = "train d.csv -o m --task outliers --nu 0.2 --standardise --cv 3 --export-libsvm e"
    trained = cli(command)
    assert (trained["data"]["columns"], trained["data"]["label"]) == (4, None)
    assert trained["training_outlier_share"] == pytest.approx(0.2, abs=0.04)
    assert trained["warnings"] == [] and "There is no label" in shown(command)
    write("new.csv", head, [5.8, 5.8, 5.0], [2.8, 2.8, 3.3], [4.3, 40.3, 1.5], [1.3, 1.3, 0.3])
    found = cli("predict m new.csv --decision-values -o out.csv")
    assert (found["predictions"], found["outliers"]) == ([1, -1, 1], 1)
    assert np.sign(found["decision_values"]).tolist() == [1, -1, 1]
    assert Path("out.csv").read_text().startswith("row,prediction,f(x)\n")
    assert "Flagged as outliers: 1 (33.33%)" in shown("predict m new.csv")


def test_a_spare_column_without_a_name_is_not_guessed_at(cli):
    write("d.csv", "", *IRIS.X.T)
    write("new.csv", "", IRIS.y, *IRIS.X.T)
    cli("train d.csv -o m --task outliers")
    assert "there are 5 and the model takes 4" in cli("predict m new.csv", 2)
    assert cli("predict m new.csv --label 0")["outliers"] == cli("predict m d.csv")["outliers"]


@pytest.mark.parametrize("data", ["iris", "d.csv"])
def test_a_class_left_out_of_training_is_flagged(cli, shown, data):
    write("d.csv", "a,b,c,d,species", *IRIS.X.T, map(IRIS.label_text, IRIS.y))
    cli(f"train {data} -o m --task outliers --nu 0.1 --classes versicolor virginica")
    setosa, versicolor, _ = cli(f"predict m {data}")["outliers_by_label"]
    assert (setosa["label"], setosa["outliers"]) == ("setosa", 50) and versicolor["outliers"] < 10
    assert "setosa 50 50 (100.00%)" in shown(f"predict m {data}")


@pytest.mark.parametrize(
    ("flags", "said"), [("--kernel linear", "--kernel rbf"), ("--gamma 50", "smaller --gamma")]
)
def test_a_boundary_that_encloses_nothing(cli, flags, said):
    assert said in cli(f"train moons -o m --task outliers --nu 0.1 {flags}")["warnings"][0]


def test_the_confusion_matrix_and_a_class_never_seen(cli, shown):
    write("d.csv", "x,label", [0, 1, 8, 9], "aabb")
    assert cli("train d.csv -o m")["training_confusion_matrix"] == [[2, 0], [0, 2]]
    write("new.csv", "x,label", [0, 0, 0, 9, 9, 9, 9], ["a", "a", "a", "a", "b", "c", ""])
    found = cli("predict m new.csv")
    assert found["confusion_matrix"] == [[3, 1], [0, 1], [0, 1]]
    assert found["balanced_accuracy"] == pytest.approx((3 / 4 + 1 + 0) / 3)
    table = "true class a b recall ─+ a 3 1 75.0% b 0 1 100.0% .never seen. 0 1 0.0%"
    assert re.search(f"4 of 6 .*Balanced accuracy: 58.33%.*{table}", shown("predict m new.csv"))


def test_train_shows_the_held_out_matrix_if_it_has_one(cli, shown):
    found = cli(command := "train moons -o m --cv 2 --gamma 500")
    (a, b), _ = held_out = found["cross_validation"]["confusion_matrix"]
    assert held_out != found["training_confusion_matrix"]
    assert re.search(f"held-out rows.*─ -1 {a} {b} ", shown(command))


@pytest.mark.slow
def test_matrices_too_wide_for_a_terminal(shown):
    write("d.csv", "x,label", np.arange(26) // 2, [f"c{i // 2:02}" for i in range(26)])
    shown("train d.csv -o m --kernel linear -C 9")
    write("new.csv", "x,label", [0, 1, 1, 5], ["c00", "c02", "c02", "c00"])
    assert "mistakes: c02 as c01 (2), c00 as c05 (1)." in shown("predict m new.csv")
    write("d.csv", "x,label", [0, 1], ["a" * 40, "b" * 40])
    assert re.search("#1 #2 recall ─+ #1 a{40} 1 0 ", shown("train d.csv -o m"))


def test_a_rare_class_that_is_never_predicted_gets_advice_that_works(cli):
    rare = IRIS.take(np.arange(104))
    write("d.csv", "a,b,c,d,label", *rare.X.T, rare.y)
    (warning,) = (plain := cli("train d.csv -o m --no-standardise"))["warnings"]
    assert re.search("never predicts 2 .*--class-weight balanced", warning)
    mended = cli("train d.csv -o m --no-standardise --class-weight balanced")
    assert mended["warnings"] == []
    assert plain["training_balanced_accuracy"] < 0.7 < 0.9 < mended["training_balanced_accuracy"]


@pytest.mark.parametrize(
    ("data", "words", "weights"),
    [
        ("moons", "-1=5", [5, 1]),
        ("moons", "+1=2 -1=0.5", [0.5, 2]),
        ("moons", "-1=3,1=2", [3, 2]),
        ("iris", "Virginica=2 --class-weight 0=4", [4, 1, 2]),
        ("d.csv", "<=50K=2,a,b=3", [2, 3]),
    ],
)
def test_ways_to_write_class_weights(cli, data, words, weights):
    write("d.csv", "x,label", [0, 1], ["<=50K", '"a,b"'])
    found = cli(f"train {data} -o m --class-weight {words}")
    assert found["parameters"]["class_weight"] == weights


def test_probabilities_are_written_beside_the_likeliest_class(cli, shown):
    write("d.csv", "x,label", [0, 1, 2, 3, 4, 5, 6, 7, 8, 9], "aaaaaaabbb")
    cli("train d.csv -o m --kernel linear --probability")
    write("new.csv", "x", np.linspace(0, 9, 91))
    found = cli("predict m new.csv -o out.csv --decision-values")
    assert Path("out.csv").read_text().startswith("row,prediction,P(a),P(b),f(b against a)\n")
    table = np.loadtxt("out.csv", delimiter=",", skiprows=1, usecols=(2, 3, 4))
    assert table[:, :2].tolist() == found["probabilities"] and found["classes"] == ["a", "b"]
    assert found["predictions"] == np.where(table[:, 1] > 0.5, "b", "a").tolist()
    assert ((table[:, 1] > 0.5) != (table[:, 2] >= 0)).any()  # The vote would differ.
    assert "most probable class" in shown("predict m new.csv")
    cli("train d.csv -o m --kernel linear --probability --seed 1")
    assert cli("predict m new.csv")["probabilities"] != found["probabilities"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--nu 0.2 -C 1", "nu-SVC, which finds its own C. Leave out -C, or --nu"),
        ("--nu 0.2 --no-intercept", "needs an intercept"),
        ("--epsilon 0", "--epsilon is for --task regress"),
        ("--task regress --nu 0.2 --epsilon 0.1", "nu-SVR, which finds its own epsilon"),
        ("--task regress --probability", "--probability is for --task classify"),
        ("--task regress --class-weight balanced", "--class-weight is for --task classify"),
        ("--task regress --as-classes", "--as-classes is for --task classify"),
        ("--task regress --classes -1 1", "no --classes"),
        ("--task regress --epsilon -1", "epsilon must be"),
        ("--task outliers -C 1", "-C is for --task classify or regress"),
        ("--task outliers --no-intercept", "--no-intercept is for --task classify or regress"),
        ("--task outliers --nu 0", "nu is a share"),
        ("--nu 1.5", "nu is a share"),
        ("--class-weight balanced 1=2", "`balanced` alone"),
        ("--class-weight 1=much", "pairs such as"),
        ("--class-weight 1=2 1=3", "two weights"),
        ("--class-weight 1=0", "class '1' must be positive"),
        ("--class-weight 1=nan", "class '1' must be a finite"),
        ("--class-weight 0=2", "no class '0'.*-1, 1"),
        ("--class-weight balanced -C inf", "Give a finite -C"),
    ],
)
def test_refusals(cli, flags, message):
    assert re.search(message, cli(f"train moons -o m {flags}", 2))
    assert not Path("m").exists()


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--cv 7", 0.6666),  # The most uneven fold leaves 7 of c beside 14 of a.
        ("--cv 3 --class-weight a=0.5", 0.8148),  # It leaves 11 halves of a beside 8 of b.
        ("--tune --cv 4", 0.6666),  # It leaves 6 of c beside 12 of a.
    ],
)
def test_the_limit_on_nu_that_is_given_suits_every_fold(cli, flags, expected):
    write("d.csv", "x,label", np.arange(37) / 9, "a" * 17 + "b" * 11 + "c" * 9)
    command = f"train d.csv -o m {flags} --nu"
    limit = float(re.search(r"every fold.*\(0, (.*)\]", cli(f"{command} 1", 2))[1])
    assert limit == expected
    assert cli(f"{command} {limit}")["kind"] == "nu-SVC"
    assert "every fold" in cli(f"{command} {limit + 1e-4}", 2)


@pytest.mark.parametrize(("flags", "blamed"), [("--cv 3", "--cv"), ("--tune --cv 3", "--tune")])
def test_a_fold_that_takes_the_only_row_of_a_class_is_refused(cli, flags, blamed):
    write("d.csv", "x,label", np.arange(9) / 7, "a" * 8 + "b")
    message = cli(f"train d.csv -o m {flags}", 2)
    assert re.search(f"Without fold 3, only one class.*leave out {blamed}", message)


def test_a_table_with_no_classes_points_to_the_other_tasks(cli):
    write("d.csv", "a,b", SINC.X[:, 0], SINC.y)
    assert re.search("--task regress.*--task outliers", cli("train d.csv -o m", 2))


def test_a_tiny_nu_flags_no_row(cli):
    trained = cli("train tiny_nu.csv -o m --task outliers --nu 0.000001")
    assert trained["training_outliers"] == 0


@pytest.mark.parametrize("kernel", ["linear", "poly --degree 1"])
@pytest.mark.parametrize("task", ["classify", "regress", "regress --nu 0.5", "outliers"])
def test_a_constant_f_is_said_to_be(cli, task, kernel):
    Path("flat.csv").write_text("a,b,y\n-2,-2,1\n2,-2,1\n0,2.5,1\n0,0,0\n")
    flags = f"flat.csv --label y --task {task} --kernel {kernel}"
    assert "f is constant" in cli(f"train {flags} -o m")["warnings"][-1]
    assert "f is constant" not in " ".join(cli(f"train {flags.split('--k')[0]} -o m")["warnings"])


def test_the_pair_of_classes_with_a_constant_f_is_named(cli):
    Path("flat.csv").write_text("a,b,y\n-2,-2,p\n2,-2,p\n0,2.5,p\n0,0,q\n9,9,r\n9,8,r\n")
    said = cli("train flat.csv -o m --kernel linear")["warnings"][-1]
    assert said.startswith("For p against q, f is constant")


@pytest.mark.parametrize("task", ["classify", "outliers"])
def test_a_constant_f_is_found_in_an_answer_that_stopped_at_its_tolerance(cli, task):
    rng = np.random.default_rng(0)
    table = np.column_stack([rng.normal(size=(600, 3)), rng.random(600) < 0.2])
    np.savetxt("noise.csv", table, "%g", ",", header="a,b,c,y", comments="")
    trained = cli(f"train noise.csv -o m --label y --task {task} --kernel linear")
    assert "f is constant" in trained["warnings"][-1]
    assert trained.get("training_outliers", 0) == 0
