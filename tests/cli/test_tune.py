"""`train --tune`, its report and its heat map."""

from pathlib import Path

import numpy as np
import pytest

from svmscratch import RBF, load_dataset
from svmscratch.cli import main
from svmscratch.cli.flags import spelled
from svmscratch.figures import plot_tuning
from svmscratch.models import Tuning, load_model, tune
from svmscratch.views.figures.style import panels
from svmscratch.views.reports.tuning import tuning_blocks, tuning_warnings

TRAIN = "train wine -o m.svm --tune --standardise"


def test_the_saved_model_is_the_winner_of_the_same_search_as_in_python(cli):
    record = cli(f"{TRAIN} --cv 3 --seed 4")
    found, expected = record["tuning"], tune(load_dataset("wine"), 3, seed=4, standardise=True)
    assert found["grid"]["scores"] == expected.scores.tolist()
    assert (found["C"], found["gamma"]) == (expected.C, expected.gamma)
    assert (found["score"], found["folds"], found["fell_short"]) == (expected.scores.max(), 3, 0)
    assert "optimistic" in found["note"]
    cli(f"train wine -o plain.svm --standardise -C {found['C']} --gamma {found['gamma']}")
    assert Path("m.svm").read_bytes() == Path("plain.svm").read_bytes()


@pytest.mark.parametrize(
    ("flags", "Cs", "gammas"),
    [
        ("-C 1", 1, 10),  # It is the default, and was given all the same.
        ("--gamma 0.3", 11, 1),
        ("--kernel linear", 11, 0),
        ("--nu 0.3", 0, 10),
    ],
)
def test_only_what_is_open_is_searched(cli, flags, Cs, gammas):
    grid = cli(f"{TRAIN} --cv 2 {flags}")["tuning"]["grid"]
    assert [len(grid[name] or ()) for name in ("C", "gamma")] == [Cs, gammas]
    assert Cs != 1 or grid["C"] == [1]
    assert gammas != 1 or load_model("m.svm").classifier.kernel == RBF(0.3)


def test_the_other_flags_reach_the_search_and_the_model(cli):
    flags = "--kernel poly --degree 2 --coef0 1 -C 1 --class-weight balanced --probability"
    record = cli(f"{TRAIN} --cv 2 {flags}")
    gamma = record["tuning"]["gamma"]
    assert record["kernel"] == {"name": "poly", "degree": 2, "gamma": gamma, "coef0": 1}
    assert record["tuning"]["metric"] == "balanced_accuracy"
    found = cli("train sinc -o m.svm --tune --task regress --cv 2")["tuning"]
    assert (found["metric"], found["score"]) == ("rmse", np.min(found["grid"]["scores"]))


def test_an_edge_and_cells_that_fell_short_are_warned_of(cli):
    record = cli("train wine -o m.svm --tune --cv 2 --max-iter 60")
    found, said = record["tuning"], " ".join(record["warnings"])
    short = sum(row.count(None) for row in found["grid"]["scores"])
    assert found["fell_short"] == short > 0
    assert f"{short} of the 110 cells" in said
    record = cli("train wine -o m.svm --tune --cv 2 --nu 0.3 --no-standardise")
    assert record["tuning"]["edges"] == {"gamma": "smallest"}
    assert "--gamma 7.62939e-06 to see, or with --standardise" in " ".join(record["warnings"])


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--plot map.png", "Add --tune"),
        ("--tune --plot map.txt", "picture format"),
        ("--tune --plot nowhere/map.png", "nowhere"),
        ("--tune --task outliers", "Leave out --tune"),
        ("--tune -C 2 --gamma 1", "nothing to search"),
        ("--tune -C inf", "finite"),
        ("--tune --kernel linear --gamma 1", "has no --gamma"),
        ("--tune --degree 2", "has no --degree"),
        ("--tune --method newton", "method must be"),
    ],
)
def test_bad_flags_are_refused_before_the_search(cli, monkeypatch, flags, words):
    monkeypatch.delattr("svmscratch.fitting.grid_search.GridSearch.run")
    assert words in cli(f"train iris -o m.svm {flags}", status=2)
    assert not Path("m.svm").exists()


@pytest.mark.slow
@pytest.mark.parametrize("flags", ["", "--kernel linear", "--nu 0.3"])
def test_the_report_says_that_the_score_is_optimistic_and_the_map_is_drawn(cli, capsys, flags):
    assert main(f"{TRAIN} --plot map.png {flags}".split()) == 0
    out = " ".join(capsys.readouterr().out.split())
    assert "That score is optimistic" in out
    assert out.endswith("Wrote map.png")
    assert Path("map.png").read_bytes().startswith(b"\x89PNG")


@pytest.fixture
def made_up():
    scores, gammas = np.array([[0.5, 0.6, 0.9], [0.7, np.nan, 0.8]]), np.array([0.25, 1.0, 4.0])
    kernels = tuple(map(RBF, gammas))
    return Tuning(np.array([1.0, 10.0]), gammas, kernels, "accuracy", scores, scores[None], [0], 0)


def test_the_table_marks_the_best_and_what_fell_short(made_up):
    table = tuning_blocks(made_up)[2]
    assert table.columns == ["C \\ gamma", "2^-2", "2^0", "2^2"]
    assert table.rows == [["1", "50.0", "60.0", "90.0*"], ["10", "70.0", "-", "80.0"]]
    about_C, about_gamma = tuning_warnings(made_up, is_unscaled=False)
    assert spelled(about_C).endswith("-C 0.25 to see.")
    assert spelled(about_gamma).endswith("--gamma 16 to see.")


def test_the_map_has_gamma_across_and_C_upwards(made_up):
    ax = plot_tuning(made_up, panels(1, 1)[1][0])
    np.testing.assert_array_equal(ax.images[0].get_array().filled(np.nan), made_up.scores)
    assert not ax.yaxis_inverted()
    assert [label.get_text() for label in ax.get_yticklabels()] == ["1", "10"]
    assert ax.patches[0].get_center().tolist() == [2, 0]
    assert ax.collections[0].get_offsets().tolist() == [[1, 1]]
    assert ax.get_title() == "Best accuracy: 90.00% (optimistic)"
