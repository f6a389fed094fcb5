import json
from pathlib import Path

import pytest

from svmscratch.cli import main
from svmscratch.implicit_bias.experiments import paper
from svmscratch.implicit_bias.experiments.network import Network

SAMPLE = Path(__file__).parents[1] / "implicit_bias" / "experiments" / "figure-format-1.json"
SMALL = ["--steps", "3", "--samples", "20"]
NETWORK = [*SMALL, "--width", "8"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def outline(value):
    """A JSON value's fields, and the types of their values."""
    if isinstance(value, dict):
        return {(key, *rest) for key, item in value.items() for rest in outline(item)}
    if isinstance(value, list):
        return {("[]", *rest) for item in value for rest in outline(item)}
    return {(type(value).__name__,)}


@pytest.mark.slow
@pytest.mark.parametrize(("number", "options"), [("1", NETWORK), ("2", SMALL), ("3", NETWORK)])
def test_each_figure_is_written_beside_its_numbers(capsys, number, options):
    assert main(["figure", number, *options]) == 0
    text, record = capsys.readouterr().out, json.loads(Path(f"figure-{number}.json").read_text())
    assert Path(f"figure-{number}.png").read_bytes().startswith(b"\x89PNG")
    assert (record["figure"], record["steps"], record["samples"]) == (int(number), 3, 20)
    assert "the paper reports" in text
    assert text.count(" NO") == sum(not claim["reproduced"] for claim in record["claims"])
    for run in record["runs"]:
        assert f"{run['loss'][-1]:.4g}" in text


def test_the_format_keeps_the_fields_of_its_first_version(capsys):
    assert main(["figure", "1", *NETWORK, "-o", "net.svg", "--json"]) == 0
    record, sample = json.loads(capsys.readouterr().out), json.loads(SAMPLE.read_text())
    assert record == json.loads(Path("net.json").read_text())
    assert (record["format"], record["version"]) == (sample["format"], sample["version"])
    assert outline(sample) <= outline(record)
    del record["claims"]
    assert not outline(sample) <= outline(record)


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        "1 --width 1 --samples 1",
        "3 --width 1 --samples 1",
        "2 --samples 1",
        "1 --width 8 --gain 10",
    ],
)
def test_the_smallest_and_wildest_set_ups_finish_without_a_warning(capsys, options):
    assert main(["figure", "--steps", "30", "--samples", "2", *options.split()]) == 0
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("1 -o missing/a.png", "no folder"),
        ("1 -o a.json", "picture format"),
        ("1 -o taken.png", "it is a folder"),
        ("1 --steps 0", "at least 1"),
        ("1 --steps nan", "finite"),
        ("1 --samples 5000", "at most 4,999"),
        ("1 --gain 1e30", "from 0.1 to 10"),
        ("2 --samples 1001", "at most 1,000"),
        ("2 --width 5", "no network"),
        ("3 --width 100000", "at most 1,000"),
        ("3 --seed -1", "at least 0"),
    ],
)
def test_bad_input_is_refused_before_the_work(capsys, monkeypatch, options, words):
    for work in ("train", "edge_of_stability"):
        monkeypatch.setattr(paper, work, lambda *a, **k: pytest.fail("the work started"))
    Path("taken.json").mkdir()
    assert main(["figure", *options.split()]) == 2
    assert words in capsys.readouterr().err
    assert list(Path().iterdir()) == [Path("taken.json")]


def test_an_interruption_leaves_earlier_files_alone(monkeypatch):
    def interrupt(self, v):
        raise KeyboardInterrupt

    Path("figure-1.json").write_text("earlier")
    monkeypatch.setattr(Network, "hessian_times", interrupt)
    assert main(["figure", "1", *NETWORK]) == 130
    assert [path.read_text() for path in Path().iterdir()] == ["earlier"]
