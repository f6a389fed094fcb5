"""The playground's ready-made scenes, each of which shows one classic lesson about SVMs.

Each has a name for links, and a title for the menu.
"""

import math
from collections.abc import Sequence

from svmscratch.playground.preset_points import CIRCLES, CLOUD, MOONS, WAVE, XOR
from svmscratch.playground.scene import Point, Scene

# Two clouds that a line separates with room to spare.
LEFT = [(-3.6, -0.6), (-3, -2.4), (-2.9, 1), (-2.2, -1.1), (-1.4, 0.6), (-1.6, -2.9), (-0.3, -2)]
RIGHT = [(1.1, 0.4), (0.9, 2.7), (2, 1.6), (2.7, -0.7), (3.1, 2.7), (3.4, 0.8), (4, -1.2)]


def _classes(
    negative: Sequence[tuple[float, float]], positive: Sequence[tuple[float, float]]
) -> tuple[Point, ...]:
    return (*((x, y, -1) for x, y in negative), *((x, y, +1) for x, y in positive))


PRESETS: dict[str, tuple[str, Scene]] = {
    "clouds": ("Two clouds", Scene(points=_classes(LEFT, RIGHT))),
    # One point decides the hard margin. With a small C, the boundary all but ignores it.
    "outlier": ("An outlier", Scene(C=math.inf, points=_classes([*LEFT, (0.7, 1.1)], RIGHT))),
    "xor": ("XOR", Scene(kernel="poly", points=XOR)),
    # Four points on the margin are one more than a line in the plane needs.
    "non-unique": (
        "Alpha is not unique",
        Scene(
            C=math.inf,
            points=_classes(
                [(-1.5, -2), (-1.5, 1), (-3.5, 0), (-3, 2.5)],
                [(1.5, -1), (1.5, 2.5), (3, -2.5), (3.5, 1)],
            ),
        ),
    ),
    "no-line": (
        "No separating line",
        Scene(C=math.inf, points=_classes([*LEFT, (2.8, 1.9)], RIGHT)),
    ),
    "moons": ("Two moons", Scene(kernel="rbf", points=MOONS)),
    "circles": ("Two circles", Scene(kernel="rbf", gamma=0.2, points=CIRCLES)),
    "wave": ("A wave to regress", Scene("regress", kernel="rbf", epsilon=0.4, points=WAVE)),
    "one-class": ("One class", Scene("outliers", kernel="rbf", gamma=0.2, points=CLOUD)),
    "empty": ("Empty", Scene()),
}
FIRST = PRESETS["clouds"][1]  # the scene that the playground opens with
