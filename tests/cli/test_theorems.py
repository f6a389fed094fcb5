import json

import pytest

from svmscratch.cli import main
from svmscratch.implicit_bias.theorems import check

IRIS = ["theorems", "iris", "--classes", "setosa", "versicolor", "--steps", "100"]


def test_the_table_and_its_figure(capsys, tmp_path):
    assert main([*IRIS, "--plot", str(tmp_path / "table.png")]) == 0
    text = " ".join(capsys.readouterr().out.split())
    for words in ("Theorems: holds", "no longer promises", "step multiplied by", "own two points"):
        assert words in text
    assert (tmp_path / "table.png").stat().st_size > 10_000


def test_a_wrong_descent_exits_1(capsys, monkeypatch):
    descend = check.descend
    monkeypatch.setattr(check, "descend", lambda Z, w, eta, steps: descend(Z, w, -eta, steps))
    assert main([*IRIS, "--json"]) == 1
    rows = {row["name"]: row for row in json.loads(capsys.readouterr().out)["rows"]}
    assert rows["4.1B"]["verdict"] == "fails" and rows["4.2D"]["on"] == "two points"


def test_inseparable_data_exits_1(capsys):
    assert main(["theorems", "xor", "--json"]) == 1
    assert json.loads(capsys.readouterr().out)["verdict"] == "not-applicable"


@pytest.mark.parametrize("flags", [["--steps", "0"], ["--step-size", "1e300"]])
def test_bad_input_exits_2(capsys, flags):
    assert main([*IRIS, *flags]) == 2
    assert "error:" in capsys.readouterr().err
