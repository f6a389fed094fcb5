import pytest
from PIL import Image, ImageSequence

from svmscratch.views.animations import curves

IRIS = "iris --classes setosa versicolor"


def distinct_frames(path):
    with Image.open(path) as gif:
        assert gif.format == "GIF"
        return len({frame.convert("RGB").tobytes() for frame in ImageSequence.Iterator(gif)})


@pytest.fixture(autouse=True)
def few_frames(monkeypatch):
    from svmscratch.figures import animate_descent, animate_smo

    monkeypatch.setattr(curves, "FRAMES", 3)
    for animate in (animate_descent, animate_smo):
        monkeypatch.setitem(animate.__kwdefaults__, "frames", 3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "status", "frames"),
    [
        ("", 0, 6),
        (f"compare {IRIS} --methods qp", 0, 3),
        (f"bias {IRIS}", 0, 3),
        ("bias moons", 0, 3),
        (f"sweep {IRIS} --step-sizes 0.001", 0, 3),
    ],
)
def test_a_gif_is_an_animation(cli, command, status, frames):
    assert cli(f"{command} --plot run.GIF", status)["warnings"] == []
    assert distinct_frames("run.GIF") == frames


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "status"),
    [
        (f"optimisers {IRIS} --steps 10 --plot", 0),
        ("bias moons --intercept --plot", 1),
        (f"train {IRIS} -o model.svm --tune --kernel linear --plot", 0),
        ("figure 2 --steps 3 --samples 20 -o", 0),
    ],
)
def test_with_nothing_to_animate_it_is_a_still_and_says_so(cli, command, status):
    warnings = cli(f"{command} still.gif", status)["warnings"]
    assert sum(text.startswith("still.gif is a still picture") for text in warnings) == 1
    assert distinct_frames("still.gif") == 1
