"""`bias` on more than two classes: its own steps, its figures, and a recorded softmax run."""

import numpy as np
import pytest
from scipy.special import softmax

from svmscratch import InputError, figures
from svmscratch.cli import main
from svmscratch.implicit_bias import check_limit
from svmscratch.views.figures.style import panels

X = np.array([[2, 0], [3, 2], [0, 1], [-1, 3], [-1, -1], [0, -3]])
NAMES = np.repeat(["$a$", "b", "c"], 2)


@pytest.fixture
def points(cli, tmp_path):
    rows = [f"{a},{b},{name}\n" for (a, b), name in zip(X, NAMES, strict=True)]
    (tmp_path / "points.csv").write_text("u,v,label\n" + "".join(rows))
    return "bias points.csv"


def softmax_run(X, labels):
    is_own = np.eye(labels.max() + 1)[labels]
    W = [np.zeros((is_own.shape[1], X.shape[1]))]
    for _ in range(300):
        W.append(W[-1] + 0.05 * (is_own - softmax(X @ W[-1].T, axis=1)).T @ X)
    return np.array(W)


@pytest.mark.parametrize(
    ("flags", "optimiser", "basis"),
    [
        ("", "accelerated", "real steps"),
        ("--optimiser accelerated --no-flow", "accelerated", "real steps"),
        ("--optimiser descent", "descent", "extrapolated"),
        ("--step-size 0.1", "descent", "extrapolated"),
    ],
)
def test_the_record_says_what_took_the_steps(cli, points, flags, optimiser, basis):
    record = cli(f"{points} {flags}")
    assert (record["verdict"], record["basis"]) == ("holds", basis)
    assert record["limit"]["optimiser"] == optimiser
    assert np.shape(record["limit"]["measured_alpha"]) == (6, 3)


@pytest.mark.slow
def test_the_report_does_not_call_accelerated_steps_plain_ones(points, capsys):
    assert main([*points.split(), "--details", "--report", "page.html"]) == 0
    text = " ".join(capsys.readouterr().out.split())
    assert "They were accelerated" in text and "eta" not in text and "extrapolat" not in text


def test_a_softmax_run_with_a_bias(cli, points):
    np.save("run.npy", softmax_run(np.column_stack([X, np.ones(6)]), np.repeat([0, 1, 2], 2)))
    record = cli(f"{points} --iterates run.npy --constant-feature")
    low, high = record["gamma_bounds"]
    assert record["resembles_descent"] and 0 < low < record["gamma"] < high
    assert "add --constant-feature" in cli(f"{points} --iterates run.npy", 2)
    assert ".npy file" in cli(f"{points} --iterates points.csv", 2)


def test_a_softmax_run_on_two_classes(cli, points):
    np.save("run.npy", softmax_run(X[2:], np.repeat([0, 1], 2)))
    command = f"{points} --iterates run.npy --classes b c"
    assert cli(command)["resembles_descent"]
    assert "Leave out --intercept" in cli(f"{command} --intercept", 2)


def test_the_figures_draw_each_alpha_in_its_class_and_at_its_limit():
    limit = check_limit(X, NAMES)
    _, (left, right) = panels(1, 2)
    rings, dots = figures.plot_class_support(limit, left).collections
    points, _ = np.nonzero(limit.alpha)
    assert rings.get_offsets()[:, 0].tolist() == limit.alpha[limit.alpha > 0].tolist()
    assert dots.get_offsets()[:, 0].tolist() == limit.measured_alpha[limit.alpha > 0].tolist()
    assert dots.get_offsets()[:, 1].round().tolist() == (points // 2).tolist()
    assert left.get_yticklabels()[0].get_text() == r"\$a\$"
    assert [note.get_text() for note in left.texts] == ["1 point", "1 point", "2 points"]

    curves = [c for c in figures.plot_alphas_settling(limit, right).lines if "row" in c.get_label()]
    for curve in curves:
        _, row, _, name = curve.get_label().replace("\\", "").split()
        column = limit.classes.tolist().index(name)
        assert curve.get_ydata()[-1] == pytest.approx(limit.alpha[int(row), column], abs=1e-5)
    assert len(curves) == len(points)


@pytest.mark.parametrize("plot", [figures.plot_class_support, figures.plot_alphas_settling])
def test_with_nothing_separable_there_is_no_alpha_to_draw(plot):
    with pytest.raises(InputError, match="Every point is stuck"):
        plot(check_limit([[1], [1], [1]], [0, 1, 2]))
