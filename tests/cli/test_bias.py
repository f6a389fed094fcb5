import json

import numpy as np
import pytest

from svmscratch import Problem, solve
from svmscratch.cli import main
from svmscratch.implicit_bias import check_alpha_condition
from svmscratch.views import bias_figures
from svmscratch.views.style import panels

IRIS = ["iris", "--classes", "setosa", "versicolor"]


def table(folder, rows):
    path = folder / "points.csv"
    path.write_text("a,b,label\n" + "".join(f"{a},{b},{label}\n" for a, b, label in rows))
    return str(path)


def record(capsys, *arguments):
    status = main(["bias", *arguments, "--json"])
    return status, json.loads(capsys.readouterr().out)


def test_the_report_separates_real_steps_from_the_flow(capsys, tmp_path):
    assert main(["bias", *IRIS, "--plot", str(tmp_path / "bias.png")]) == 0
    text = capsys.readouterr().out
    for words in ("Alpha condition: holds", "real steps", "gradient flow (extrapolated)", "3B"):
        assert words in text
    assert (tmp_path / "bias.png").read_bytes().startswith(b"\x89PNG")


def test_the_options_reach_the_descent(capsys):
    options = ["--step-size", "0.01", "--steps", "1e3", "--mean", "--loss", "exponential"]
    status, result = record(capsys, *IRIS, *options, "--method", "qp")
    assert (status, result["verdict"]) == (0, "holds")
    assert result["error"] < 1e-6 < result["real"]["error"]
    assert result["descent"]["summed_step_size"] == pytest.approx(1e-4)
    assert (result["descent"]["steps"], result["descent"]["loss"]) == (1000, "exponential")


def test_without_the_flow_it_is_too_early(capsys):
    status, result = record(capsys, *IRIS, "--no-flow")
    assert (status, result["verdict"], result["extrapolated"]) == (1, "too-early", None)
    assert result["forecast_log10_t"] > 20


@pytest.mark.slow
def test_inseparable_data_gets_a_certificate_and_a_constant_feature_can_help(capsys, tmp_path):
    rows = np.array([(1.5, 1, 0), (1, 2.5, 0), (4.5, 4, 1), (4, 6.5, 1)])
    path = table(tmp_path, rows)
    status, result = record(capsys, path, "--plot", str(tmp_path / "proof.svg"))
    assert (status, result["verdict"], result["error"]) == (1, "not-applicable", None)
    weights = np.array(result["certificate"])
    assert weights.sum() == pytest.approx(1)
    assert (weights * (2 * rows[:, 2] - 1)) @ rows[:, :2] == pytest.approx([0, 0], abs=1e-9)
    assert (tmp_path / "proof.svg").exists()
    assert main(["bias", path]) == 1
    assert "--constant-feature" in capsys.readouterr().out
    assert main(["bias", path, "--constant-feature"]) == 0
    assert "third problem" in " ".join(capsys.readouterr().out.split())


@pytest.mark.slow
@pytest.mark.parametrize(
    "options", [[], ["--loss", "exponential", "--step-size", "1e300"], ["--steps", "1"]]
)
def test_a_weightless_margin_point_is_reported_and_drawn(capsys, tmp_path, options):
    path = table(tmp_path, [(1.0, 0.0, "yes"), (-1.0, -1.0, "no")])
    assert main(["bias", path, "--plot", str(tmp_path / "bias.png"), *options]) == 1
    assert "Assumption 3B fails: row 1" in capsys.readouterr().out


@pytest.mark.parametrize("option", [["--steps", "0"], ["--steps", "1.5"], ["--step-size", "nan"]])
def test_bad_options_are_named(capsys, option):
    assert main(["bias", *IRIS, *option]) == 2
    assert option[0] in capsys.readouterr().err


@pytest.mark.parametrize("Z", [[[1], [2]], [[1, 0.2], [1, -0.1]], [[1, 0.2, 1], [1, -0.1, -1]]])
def test_figures_label_what_is_projected_or_extrapolated(Z):
    report = check_alpha_condition(solve(Problem(Z, [1, 1], intercept=False)))
    left, middle, right = panels(1, 3)[1]
    assert bias_figures.plot_descent(report.trajectory, report.solution, left) is left
    assert ("projection" in left.get_title()) == (len(Z[0]) > 2)
    for ax in (
        bias_figures.plot_alpha_history(report, middle),
        bias_figures.plot_alpha_error(report, right),
    ):
        assert "extrapolated" in ax.get_legend_handles_labels()[1]
