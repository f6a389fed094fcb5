import json
import re
from html.parser import HTMLParser

import numpy as np
import pytest

from svmscratch import RBF, Problem, load_dataset, solve
from svmscratch.analysis.comparison import compare
from svmscratch.analysis.replay import alpha_after, replay
from svmscratch.cli import main
from svmscratch.data import Dataset
from svmscratch.implicit_bias import check_alpha_condition
from svmscratch.solvers import methods
from svmscratch.views.blocks import Conclusion, Heading, Paragraph, Table
from svmscratch.views.figures import overview
from svmscratch.views.page import boundary, chart
from svmscratch.views.page.document import write_page
from svmscratch.views.page.limit_player import limit_player
from svmscratch.views.page.markup import json_script
from svmscratch.views.page.smo_player import MOVE, smo_player
from svmscratch.views.page.viewport import CHART_SIZE
from svmscratch.views.reports import bias, solver_tables

IRIS = ["iris", "--classes", "setosa", "versicolor"]
HOSTILE = "</script><img src=x onerror=alert(1)><!--\"'&amp;$body"


class Parsed(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def all(self, name):
        return [attributes for tag, attributes in self.tags if tag == name]


def report(folder, *arguments, status=0):
    assert main([*arguments, "--report", str(folder / "page.html")]) == status
    return Parsed(folder / "page.html")


def places(path):
    return np.array(re.findall(r"(\d+) (\d+)", path), dtype=float).reshape(-1, 2)


def in_data(viewport, path):
    x, y = places(path).T
    width, height = CHART_SIZE
    across = np.interp(x, (0, width), viewport.window.x)
    return np.column_stack([across, np.interp(y, (0, height), viewport.window.y[::-1])])


@pytest.mark.slow
def test_the_main_job_fits_and_puts_its_verdicts_first(tmp_path, capsys):
    page = report(tmp_path, "--json")
    steps = json.loads(capsys.readouterr().out)["comparison"]["solvers"]["smo"]["iterations"]
    assert (tmp_path / "page.html").stat().st_size < 5e6
    order = ["The solvers agree", "Alpha condition: holds", "The data:", "by itself"]
    assert sorted(order, key=page.text.index) == order
    assert f"119 of the {steps:,} steps" in page.text
    assert "projected from 784 dimensions" in page.text
    assert len({image["alt"] for image in page.all("img")}) == 8
    assert len(page.all("input")) == 2
    addresses = [a[key] for _, a in page.tags for key in ("src", "href") if key in a]
    assert all(address.startswith(("data:", "#")) for address in addresses)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "status", "players", "words"),
    [
        ("compare iris --classes 0 1 --columns 2 --methods qp -C 1", 0, 1, "no descent to replay"),
        ("compare iris --classes 0 1 --columns 2 --methods qp", 0, 2, "Alpha condition: holds"),
        ("bias iris --classes 0 1 --no-flow --steps 1", 1, 2, "Every real step is shown. "),
        ("bias xor", 0, 0, "no hard margin through the origin"),
    ],
)
def test_a_player_is_there_or_the_page_says_why(tmp_path, line, status, players, words):
    page = report(tmp_path, *line.split(), status=status)
    assert len(page.all("input")) == players
    assert words in page.text


@pytest.mark.parametrize("steps", [10, 1000])
def test_the_descent_is_called_thinned_only_if_it_is(steps):
    svm = solve(Problem([[1, 1], [1, -2], [3, 0]], [1, 1, 1], intercept=False))
    player = limit_player(check_alpha_condition(svm, steps=steps, flow=False))
    expected = f"Thinned: {len(player.stills)} of the 1,000 real steps are shown."
    assert player.notes[1] == (expected if steps == 1000 else "Every real step is shown.")


@pytest.mark.parametrize("method", ["smo", "fast-smo"])
def test_a_solver_that_runs_alone_is_described_without_the_others(capsys, method):
    assert main(["compare", "moons", "-C", "1", "--methods", method, "--details"]) == 0
    text = " ".join(capsys.readouterr().out.split())
    description = re.search(r"Of the solvers, ([^.]+)", text)[1]
    assert re.search(r"alphas|SMO", description)
    assert not re.search(r"\b(them|same)\b", description)


@pytest.mark.parametrize(("count", "rows"), [(6, 6), (7, 7), (8, 5), (60, 5)])
def test_every_support_row_is_listed_and_no_table_leaves_out_one_or_two(count, rows):
    # Every one of these points is a support vector.
    problem = Problem(np.eye(count), np.arange(count) % 2)
    table = solver_tables.largest_alphas(compare(problem, ["smo"]))
    assert table.caption.endswith(f"from 0: {', '.join(map(str, range(count)))}.")
    assert (len(table.rows), "largest" in table.caption) == (rows, rows < count)


@pytest.mark.parametrize(("count", "rows"), [(10, 10), (11, 8)])
def test_the_table_of_measured_alphas_does_not_leave_out_one_or_two(count, rows):
    svm = solve(Problem(np.eye(count), np.arange(count) % 2, intercept=False))
    table = bias._alphas(check_alpha_condition(svm, steps=10, flow=False))
    assert (len(table.rows), "largest" in table.caption) == (rows, rows < count)


def test_data_too_large_for_smo_keeps_the_other_player(tmp_path, monkeypatch):
    monkeypatch.setitem(methods.MOST_ROWS, "smo", 50)
    page = report(tmp_path, "bias", *IRIS, "--method", "primal")
    assert "There is no SMO run to replay. 100 rows are too large" in page.text
    assert len(page.all("input")) == 1


@pytest.mark.parametrize("command", [[], ["compare", "missing.csv"], ["bias", "missing.csv"]])
@pytest.mark.parametrize(
    ("name", "message"), [("no/page.html", "no folder"), ("data.csv", ".html"), ("", "folder")]
)
def test_the_destination_is_checked_before_the_work(tmp_path, capsys, command, name, message):
    assert main([*command, "--report", str(tmp_path / name)]) == 2
    out, err = capsys.readouterr()
    assert (out, message in err) == ("", True)


def test_a_failure_leaves_the_old_page(tmp_path):
    path = tmp_path / "page.html"
    path.write_text("old")
    with pytest.raises(ZeroDivisionError):
        write_page(path, "new", [], [overview.Picture(lambda ax: 1 / 0, "")], [])
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_every_kind_of_block_stays_text_and_of_bounded_size(tmp_path):
    text, path = HOSTILE, tmp_path / "page.html"
    table = Table([text, text], [[text, text]], text)
    blocks = [Heading(text), Paragraph(text), table, Conclusion(text, text, True)]
    write_page(path, text, [*blocks, Paragraph("\udcff" + "<" * 2_000_000)], [], [])
    page = Parsed(path)
    assert page.text.count(HOSTILE) == 11
    assert (page.all("img"), len(page.all("script"))) == ([], 1)
    assert page.all("td") == [{"data-column": HOSTILE}]
    assert path.stat().st_size < 50_000
    inside = json_script(HOSTILE).split(">", 1)[1].removesuffix("</script>")
    assert ("<" in inside, json.loads(inside)) == (False, HOSTILE)


def test_long_names_and_far_ticks_stay_different():
    names = [f"{'reading of the sensor ' * 3}{end}{' in volts' * 5}" for end in ("north", "south")]
    X = 1e7 + np.array([[0, 0], [1, 1], [0, 1], [1, 2]]) / 100
    data = Dataset(X, [names[0], names[0], names[1], names[1]], feature_names=names)
    drawn = smo_player(solve(Problem(X, data.y), record=True), data).charts[0]
    page = chart.chart_html(drawn, {})
    assert (page.count("north"), page.count("south")) == (2, 2)
    ticks = re.findall(r'class="end">([^<]+)', page)
    assert len(set(ticks)) == len(ticks) > 2


@pytest.mark.parametrize(
    ("labels", "entries"),
    [
        ([-1, 1], ["y = -1", "y = +1"]),
        ([-1.0, 1.0], ["y = -1", "y = +1"]),
        ([0, 1], ["y = -1 (0)", "y = +1"]),
        ([1, 2], ["y = -1 (1)", "y = +1 (2)"]),
        (["cat", "dog"], ["y = -1 (cat)", "y = +1 (dog)"]),
    ],
)
def test_the_legend_names_a_class_unless_that_only_repeats_its_sign(labels, entries):
    data = Dataset([[0, 0], [1, 1]], labels)
    drawn = smo_player(solve(Problem(data.X, data.y), record=True), data).charts[0]
    assert [layer.label for layer in drawn.layers[:2]] == entries


@pytest.mark.slow
@pytest.mark.parametrize("command", ["compare", "bias"])
def test_on_a_kernels_page_gamma_is_the_kernels(tmp_path, command):
    page = report(tmp_path, command, "moons", "--kernel", "rbf", "--gamma", "2")
    text = page.text + " ".join(image["alt"] for image in page.all("img"))
    assert "geometric margin" in text
    assert set(re.findall(r"\S*gamma[^\s,.]*", text)) <= {"RBF(gamma=2"}


def test_each_frame_draws_the_level_lines_and_the_move_of_its_own_step():
    data = load_dataset("moons")
    run = solve(Problem(data.X, data.y, 10, RBF(1.0)), record=True)
    player = smo_player(run, data)
    viewport = player.charts[0].viewport
    clipped = 0
    for frame, still in list(zip(replay(run, 120), player.stills, strict=True))[1:]:
        f, step = frame.solution.decision_function, frame.step
        # Places are whole units of an 800-unit axis, which moves f by a few hundredths.
        assert f(in_data(viewport, still.paths["boundary"])) == pytest.approx(0, abs=0.05)
        assert abs(f(in_data(viewport, still.paths["margins"]))) == pytest.approx(1, abs=0.05)
        chosen = re.findall(r"M(\d+) (\d+)", still.paths["chosen"])
        expected = viewport.place(*data.X[[step.i, step.j]].T)
        assert [[int(x) + 30, int(y)] for x, y in chosen] == expected
        if step.clipped != step.unclipped:
            clipped += 1
            wall = in_data(MOVE, still.paths["box"])[:, 0].max()
            assert wall == pytest.approx(step.clipped / step.unclipped, abs=0.002)
    assert clipped


def test_a_projection_puts_each_point_at_its_decision_value():
    data = load_dataset("iris").select(classes=[1, 2])
    run = solve(Problem(data.X, data.y, 1.0, intercept=False), record=True)
    player = smo_player(run, data)
    viewport = player.charts[0].viewport
    window = viewport.window
    f = data.X @ (data.X.T @ (run.problem.signs * alpha_after(run, 5)))
    assert player.stills[5].title.startswith("Step 5 of")
    drawn = in_data(viewport, player.stills[5].paths["positive"])[:, 0]
    assert drawn == pytest.approx(np.clip(f[data.y == 2], *window.x), abs=np.ptp(window.x) / 800)


@pytest.mark.slow
def test_noise_is_thinned_to_fit_and_says_so(tmp_path):
    random = np.random.default_rng(0)
    data = Dataset(random.uniform(size=(1100, 2)), random.integers(2, size=1100))
    run = solve(Problem(data.X, data.y, 1.0, RBF(1000.0)), record=True)
    player = smo_player(run, data)
    write_page(tmp_path / "page.html", "noise", [], [], [player])
    assert (tmp_path / "page.html").stat().st_size < 3e6  # the rest is for figures and log t
    for words in ("Thinned", "1,000 of the 1,100 points", "coarser grid", "150 largest"):
        assert words in " ".join(player.notes)
    assert (
        sum(len(places(layer.path)) for layer in player.charts[0].layers[:2])
        == boundary.MOST_DRAWN_POINTS
    )
