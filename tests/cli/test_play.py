import json
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pytest

from svmscratch import load_dataset
from svmscratch.cli import compare, main, play
from svmscratch.cli.problem_options import load_problem
from svmscratch.playground import installed, server
from svmscratch.playground.exports import as_command, as_csv
from svmscratch.playground.presets import PRESETS
from tests.playground.truth import random_scene


@pytest.fixture
def scene_of(cli, monkeypatch):
    """Runs `play` up to where it would serve. It gives the first scene, and the JSON."""
    scenes, idle = [], SimpleNamespace(run=lambda sockets: None)
    monkeypatch.setattr(server, "server_of", lambda scene: scenes.append(scene) or idle)
    monkeypatch.setattr(installed, "warm_up", lambda: None)
    monkeypatch.setattr(play, "PORT", 0)

    def scene_of(arguments):
        record = cli(f"play {arguments} --no-browser")
        return scenes[-1], record

    return scene_of


def test_flags_set_the_first_scene(scene_of):
    scene, record = scene_of("-C inf --kernel rbf --gamma 2 --no-intercept")
    assert (scene.C, scene.kernel, scene.gamma, scene.intercept) == (np.inf, "rbf", 2, False)
    assert record["url"].startswith("http://127.0.0.1:")


def test_data_is_cut_to_a_plane_and_says_so(scene_of):
    scene, record = scene_of("iris")
    iris = load_dataset("iris", classes=[0, 1], columns=[2, 3])
    assert np.array_equal(scene.places, iris.X)
    assert (scene.negative, scene.positive) == ("setosa", "versicolor")
    assert [text.split()[-1] for text in record["warnings"]] == ["--classes.", "--columns."]
    assert scene_of("iris --classes 1 2 --columns 0 1")[1]["warnings"] == []


def test_one_class_starts_on_the_rbf_kernel(scene_of):
    assert [scene_of(f"--task {task}")[0].kernel for task in ("outliers", "regress")] == [
        "rbf",
        "linear",
    ]
    assert scene_of("--task outliers --kernel poly")[0].kernel == "poly"


def test_unscaled_columns_get_a_hint_and_are_picked_before_they_are_scaled(scene_of):
    raw, record = scene_of("wine --task outliers")
    assert record["warnings"][-1].endswith("Add --standardise.")
    scaled, record = scene_of("wine --task outliers --standardise")
    assert (scaled.across, scaled.up) == (raw.across, raw.up) == ("proline", "magnesium")
    assert np.allclose(scaled.places.std(axis=0), 1) and len(record["warnings"]) == 1


NAMES = [
    "-1",
    "+1",
    "0",
    "10",
    "9",
    "1.0",
    "1",
    "yes",
    "no",
    "No",
    "NA",
    "true",
    "=a",
    "id",
    "total",
]


@pytest.mark.parametrize("seed", range(0, 84, 2))
def test_the_command_solves_the_scene_from_its_csv(cli, seed, monkeypatch):
    rng = np.random.default_rng(seed)
    across, up, negative, positive = rng.choice(
        [*NAMES, "", "label", "a b", "猫"], 4, replace=False
    )
    names = {"across": across, "up": up, "negative": negative, "positive": positive}
    scene = replace(random_scene(seed // 2), view="svm", **{k: str(v) for k, v in names.items()})
    scene = replace(scene, C=min(scene.C, 100), kernel=scene.kernel.replace("sigmoid", "rbf"))
    scene = replace(scene, coef0=abs(scene.coef0))
    Path("points.csv").write_text(as_csv(scene), encoding="utf-8")
    posed = []
    monkeypatch.setattr(compare, "run", lambda args: posed.append(load_problem(args)) or 0)
    assert main(as_command(scene).split()[1:]) == 0
    ((_, problem),) = posed
    right = scene.problem()
    assert repr(problem) == repr(right) and np.array_equal(problem.X, right.X)
    assert np.array_equal(problem.signs, right.signs)
    assert scene.task != "regress" or np.array_equal(problem.y, right.y)


@pytest.mark.parametrize("name", ["outlier", "wave", "one-class"])
def test_saved_points_open_again(scene_of, name):
    saved = PRESETS[name][1]
    Path("points.csv").write_text(as_csv(saved), encoding="utf-8")
    scene = scene_of(f"points.csv --task {saved.task}")[0]
    assert np.array_equal(scene.places, saved.places)
    assert saved.task != "classify" or scene.points == saved.points


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("missing.csv", "missing.csv"),
        ("iris --columns 0", "draws 2 of the features"),
        ("digits --task outliers", "up to 1,000 points"),
        ("--classes 0 1", "is about DATA"),
        ("-C -1", "C"),
        ("--task outliers -C 3", "there is no -C"),
        ("--export site --port 1", "no --port"),
        ("--port 70000", "--port is from 0"),
    ],
)
def test_bad_input_is_refused_before_it_serves(scene_of, cli, arguments, words):
    assert words in cli(f"play {arguments} --no-browser", 2)


def test_a_port_that_is_taken(scene_of, cli, monkeypatch):
    with server.listen(0) as other:
        monkeypatch.setattr(play, "PORT", port := other.getsockname()[1])
        assert "it is in use" in cli(f"play --port {port}", 2)
        record = scene_of("")[1]
    assert f":{port}/" not in record["url"] and "is taken" in record["warnings"][0]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_it_serves_until_ctrl_c():
    command = [sys.executable, "-m", "svmscratch", "play", "moons", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=-1, stderr=-1, text=True) as process:
        try:
            address = process.stdout.readline().split()[-1]
            with build_opener(ProxyHandler({})).open(f"{address}open", b"") as response:
                assert len(json.load(response)["scene"]["points"]) == len(load_dataset("moons").y)
        finally:
            process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=30)[1] == "svmscratch: interrupted\n"
    assert process.returncode == 130
