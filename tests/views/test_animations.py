import math
import re

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex
from numpy.testing import assert_allclose
from PIL import Image, ImageSequence

from svmscratch import RBF, InputError, Problem, figures, solve
from svmscratch.analysis.replay import alpha_after
from svmscratch.data import make_blobs, make_moons
from svmscratch.errors import ConvergenceWarning
from svmscratch.figures import animate_descent, animate_smo
from svmscratch.implicit_bias import check_alpha_condition, check_limit
from svmscratch.solution import Solution
from svmscratch.views.animations.film import write_gif

MOONS, FLAT, DEEP = make_moons(24, noise=0.1), make_blobs(20, margin=0.5), make_blobs(20, d=4)
HARD = {
    "linear": Problem(FLAT.X, FLAT.y, intercept=False),
    "intercept": Problem(FLAT.X + 3, FLAT.y),
    "kernel": Problem(MOONS.X, MOONS.y, kernel=RBF(2)),
}


def frames_of(film):
    """Turn to each frame, and give its caption."""
    film.figure.canvas.draw()
    for frame in range(len(film.captions)):
        film.show(frame)
        yield film.figure.get_suptitle()


def labelled(ax, label):
    return next(artist for artist in ax.collections if artist.get_label() == label)


def bars(ax):
    """Each bar's row and height."""
    rows = [int(ax.xaxis.get_major_formatter()(place)) for place in ax.get_xticks()]
    return rows, [bar.get_height() for bar in ax.patches]


def boundary(ax):
    return np.vstack(labelled(ax, "boundary").get_segments())


@pytest.fixture
def figure():
    yield pyplot.figure()
    pyplot.close("all")


@pytest.mark.parametrize("intercept", [True, False])
def test_each_smo_frame_shows_its_own_step(figure, intercept):
    solution = solve(Problem(MOONS.X, MOONS.y, 5, RBF(1), intercept), record=True)
    film, steps = animate_smo(solution, frames=8, figure=figure), []
    left, right = figure.axes
    for caption in frames_of(film):
        steps.append(done := int(re.match(r"SMO step (\d+)", caption)[1]))
        alpha, (rows, heights) = alpha_after(solution, done), bars(right)
        assert_allclose(heights, alpha[rows])
        assert_allclose(
            labelled(left, r"support, sized by $\alpha$").get_offsets(), MOONS.X[alpha > 0]
        )
        if done:
            step = solution.steps[done - 1]
            moved = [step.i, step.j] if intercept else [step.i]
            assert_allclose(labelled(left, "just moved").get_offsets(), MOONS.X[moved])
            green = [to_hex(bar.get_facecolor()) == figures.GREEN.lower() for bar in right.patches]
            assert set(np.compress(green, rows)) == set(moved) & set(rows)
            # Whatever b is, the rest of f is the same all along the boundary.
            scores = Solution(solution.problem, alpha).decision_function(boundary(left))
            assert np.ptp(scores) < 0.02
    assert (steps[0], steps[-1], len(set(steps))) == (0, len(solution.steps), 8)
    assert_allclose(solution.decision_function(boundary(left)), 0, atol=0.02)


def test_in_a_projection_the_points_move_to_their_decision_values(figure):
    solution = solve(Problem(DEEP.X, DEEP.y), record=True)
    film = animate_smo(solution, frames=3, figure=figure)
    positive = labelled(figure.axes[0], "y = +1")
    first, *_, last = (positive.get_offsets()[:, 0].copy() for _ in frames_of(film))
    assert np.ptp(first) == 0
    assert_allclose(last, solution.decision_values[DEEP.y > 0], atol=0.01)
    assert "projected from 4 dimensions" in figure.axes[0].get_title()
    assert figure.axes[0].get_ylabel() == "widest direction along the SVM's boundary"


def test_a_run_that_stopped_short_says_so(figure):
    with pytest.warns(ConvergenceWarning):
        solution = solve(HARD["kernel"], record=True, max_iter=3)
    *earlier, last = frames_of(animate_smo(solution, figure=figure))
    assert "stopped short" in last
    assert "stopped short" not in " ".join(earlier)


@pytest.mark.parametrize("name", HARD)
def test_descent_settles_on_the_svm_and_says_what_is_extrapolated(figure, name):
    report = check_alpha_condition(svm := solve(HARD[name]))
    film, history = animate_descent(report, frames=6, figure=figure), report.history
    (left, right), flags, distances = figure.axes, [], []
    for caption in frames_of(film):
        rows, heights = bars(right)
        shown = np.minimum(history.alpha[:, rows], 2 * right.get_ylim()[1])
        record = np.flatnonzero((shown == heights).all(axis=1))[0]
        flags.append("extrapolated" in caption)
        assert flags[-1] == history.extrapolated[record]
        distances.append(np.abs(svm.decision_function(boundary(left))).max())
    assert flags == [False] * 3 + [True] * 3
    assert_allclose(heights, svm.alpha[rows], rtol=1e-5)
    assert distances[-1] < 0.02 < distances[0]


@pytest.mark.parametrize("name", ["linear", "intercept"])
def test_a_real_frame_has_the_boundary_of_that_step(figure, name):
    report = check_alpha_condition(solve(HARD[name]), steps=30, flow=False)
    *_, caption = frames_of(animate_descent(report, frames=3, figure=figure))
    run = report.trajectory
    assert "t = 30 (real steps)" in caption
    b = 0 if run.b is None else run.b[-1]
    assert_allclose(boundary(figure.axes[0]) @ run.w[-1] + b, 0, atol=1e-9)


def test_a_limit_is_traced_up_to_the_time_in_its_caption(figure):
    limit = check_limit([[1, 0], [0, 1], [-1, -1]], [0, 1, 2], optimiser="descent")
    film, flags = animate_descent(limit, frames=8, figure=figure), []
    (ax,) = figure.axes
    for caption in frames_of(film):
        digits = ax.transData.inverted().transform(ax.lines[0].get_clip_box().max)[0]
        flags.append("extrapolated" in caption)
        assert flags[-1] == (digits > math.log10(limit.steps))
    assert not flags[0] and flags[-1]
    assert digits == pytest.approx(ax.get_xlim()[1])


@pytest.mark.slow
def test_a_gif_and_a_notebook_need_no_other_program(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("PATH", "")
    film = animate_smo(solve(HARD["kernel"], record=True), frames=4)
    film.save(tmp_path / "smo.gif", dpi=40)
    with Image.open(tmp_path / "smo.gif") as gif:
        assert len({frame.convert("RGB").tobytes() for frame in ImageSequence.Iterator(gif)}) == 4
    assert film._repr_html_().count("data:image/png") == 4
    assert not caplog.records
    assert not pyplot.get_fignums()


def test_a_gif_is_written_whole_or_not_at_all(tmp_path, monkeypatch):
    def fail(image, stream, *args, **kwargs):
        stream.write(b"GIF89a")
        raise KeyboardInterrupt

    (path := tmp_path / "smo.gif").write_text("old")
    monkeypatch.setattr(Image.Image, "save", fail)
    with pytest.raises(KeyboardInterrupt):
        write_gif([animate_smo(solve(HARD["linear"], record=True), frames=2)], path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_bad_arguments_are_named(figure):
    recorded = solve(HARD["linear"], record=True)
    with pytest.raises(InputError, match="record=True"):
        animate_smo(solve(HARD["linear"]))
    with pytest.raises(InputError, match="frames must"):
        animate_smo(recorded, frames=1)
    with pytest.raises(InputError, match="empty Figure"):
        animate_smo(recorded, figure=figure.subplots())
    with pytest.raises(InputError, match="check_alpha_condition"):
        animate_descent(recorded)
