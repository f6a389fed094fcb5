import json
from pathlib import Path

import pytest

from svmscratch.cli import main


@pytest.mark.parametrize(
    ("flags", "model"),
    [
        ("blobs", {"name": "C-SVC", "C": "inf", "intercept": True}),
        ("moons --kernel rbf -C 10 --no-intercept", {"name": "C-SVC", "C": 10, "intercept": False}),
        ("moons --kernel poly --coef0 1 --nu 0.3", {"name": "nu-SVC", "nu": "3/10"}),
        (
            "sinc --task regress --epsilon 0.2",
            {"name": "epsilon-SVR", "C": 1, "epsilon": 0.2, "intercept": True},
        ),
        ("sinc --task regress --nu 0.5 -C 2", {"name": "nu-SVR", "C": 2, "nu": "1/2"}),
        ("moons --task outliers --nu 0.1 --kernel rbf", {"name": "one-class", "nu": "1/10"}),
    ],
)
def test_prove_then_verify(cli, flags, model):
    record = cli(f"prove {flags} -o c.json")
    assert record["proved"] and record["error"] < 1e-6 and record["certificate"] == "c.json"
    certificate = json.loads(Path("c.json").read_text())
    assert certificate["model"] == model
    assert cli("verify c.json")["holds"]
    certificate["answer"]["b"] += 10
    Path("c.json").write_text(json.dumps(certificate))
    assert not cli("verify c.json", 1)["holds"]


def test_the_report_shows_a_homework_problems_fractions(cli, capsys):
    Path("homework.csv").write_text("x,label\n0.1,no\n0.4,yes\n0.5,yes\n0,no\n")
    assert main(["prove", "homework.csv"]) == 0
    out = capsys.readouterr().out
    assert all(text in out for text in ("200/9", "20/3", "-5/3", "proved optimal"))


def test_what_is_not_proved_exits_1_and_leaves_an_older_file(cli):
    Path("c.json").write_text("mine")
    record = cli("prove moons --kernel sigmoid -C 1 -o c.json", 1)
    assert not record["proved"] and "indefinite" in record["reason"] and not record["certificate"]
    assert Path("c.json").read_text() == "mine"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("prove moons", "not separable"),
        ("prove mnist --task outliers", "too large to prove"),
        ("prove label_hint.csv -o label_hint.csv", "already uses that file"),
        ("prove blobs -o absent/c.json", "no folder"),
        ("verify label_hint.csv", "not a certificate"),
        ("verify absent.json", "absent.json"),
    ],
)
def test_bad_input_exits_2(cli, command, cause):
    assert cause in cli(command, 2)
