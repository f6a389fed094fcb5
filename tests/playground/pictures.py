"""Reading the playground's SVG paths back into the data's units, to check them against `solve`."""

import re

import numpy as np
from matplotlib.path import Path
from numpy.testing import assert_allclose

SIZE = np.array([5000, 4000])
NUMBER = r"-?\d+"


def in_data(scene, places):
    shares = np.reshape(places, (-1, 2)) / SIZE * [1, -1] + [0, 1]
    low, high = scene.corners
    return low + shares * (high - low)


def pieces(scene, path):
    return [
        in_data(scene, np.array(re.findall(NUMBER, piece), dtype=float))
        for piece in path.split("M")[1:]
    ]


def vertices(scene, path):
    return np.vstack(pieces(scene, path))


def covers(scene, path, places):
    """Whether each place is filled, by the even-odd rule."""
    return sum(Path(piece).contains_points(places) for piece in pieces(scene, path)) % 2 == 1


def ringed(scene, path):
    """The rows that have a ring, and each ring's radius."""
    x, y, r = np.array(re.findall(rf"M({NUMBER}) ({NUMBER})a(\d+)", path), float).reshape(-1, 3).T
    centres = in_data(scene, np.column_stack([x + r, y]))
    distances = np.abs(centres[:, None] - scene.places).max(axis=2)
    assert (distances.min(axis=1) < np.ptp(scene.corners, axis=0).max() / 1000).all()
    return distances.argmin(axis=1).tolist(), r


def signed_bars(scene, chart):
    """Each point's bar, as a share of the chart's height, below 0 in the negative colour."""
    heights = np.zeros(len(scene.points))
    for sign, name in ((-1, "negative"), (+1, "positive")):
        path = re.search(rf'class="{name}-bars" d="([^"]*)"', chart)[1]
        for left, top, right in re.findall(r"M(\d+) \d+V(\d+)H(\d+)", path):
            row = (int(left) + int(right)) * len(heights) // (2 * SIZE[0])
            heights[row] = sign * (1 - int(top) / SIZE[1])
    return heights


def assert_shows(scene, paths, chart, solution):
    """The lines, regions, rings and bars are those of that solution."""
    regress = scene.task == "regress"

    def f(places):
        if regress:
            return places[:, 1] - solution.decision_function(places[:, :1])
        return solution.decision_function(places)

    assert_allclose(f(vertices(scene, paths["boundary"])), 0, atol=0.02)
    if scene.task != "outliers":
        edge = scene.epsilon if regress else 1
        assert_allclose(np.abs(f(vertices(scene, paths["margins"]))), edge, atol=0.02)
    if not regress:
        places = np.vstack([scene.places, in_data(scene, [SIZE / 2 + 7, SIZE / 50])])
        clear = places[np.abs(f(places)) > 0.02]
        assert np.array_equal(covers(scene, paths["positive-region"], clear), f(clear) > 0)
    rows, radii = ringed(scene, paths["support"])
    assert rows == solution.support.tolist()
    assert (np.diff(radii[np.argsort(np.abs(solution.alpha[rows]))]) >= 0).all()
    heights, beta = signed_bars(scene, chart), solution.beta
    assert_allclose(heights / np.abs(heights).max(), beta / np.abs(beta).max(), atol=1e-3)
