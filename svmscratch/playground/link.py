"""A Scene as the part of an address after the #, such as `v=1&C=inf&points=0,0,-1;2,1,1`.

The keys are the Scene's fields. One that is left out has its default, or that of `preset=NAME`.
Lecturers keep these links, so the defaults and the presets are a part of the format.
"""

import math
from dataclasses import fields, replace
from typing import Any
from urllib.parse import parse_qsl, urlencode

from svmscratch._utils.wording import quoted
from svmscratch.errors import InputError
from svmscratch.playground.presets import PRESETS
from svmscratch.playground.scene import Point, Scene

VERSION = "1"
KEYS = tuple(field.name for field in fields(Scene))


def to_link(scene: Scene) -> str:
    values = {key: getattr(scene, key) for key in KEYS}
    values["intercept"] = str(scene.intercept).lower()
    values["window"] = ",".join(map(str, scene.window))
    values["points"] = ";".join(",".join(map(str, point)) for point in scene.points)
    return urlencode({"v": VERSION, **values}, safe=",;")


def from_link(link: str) -> Scene:
    """The scene of a whole address, or of the part after its #."""
    given = dict(parse_qsl(link.rpartition("#")[2], keep_blank_values=True))
    if (version := given.pop("v", VERSION)) != VERSION:
        raise InputError(f"The link has version {quoted(version)}. Upgrade svmscratch to open it.")
    if (preset := given.pop("preset", "empty")) not in PRESETS:
        raise InputError(f"preset is one of {', '.join(PRESETS)}, not {quoted(preset)}.")
    if unknown := [key for key in given if key not in KEYS]:
        known = ", ".join(("preset", *KEYS))
        raise InputError(f"A link has no {quoted(unknown[0])}. Its keys are {known}.")
    return replace(PRESETS[preset][1], **{key: _value(key, text) for key, text in given.items()})


def _value(key: str, text: str) -> Any:
    expected = "a number"
    try:
        if key == "points":
            expected = "three numbers for each point (across, up, and -1 or 1)"
            return tuple(_point(part) for part in text.split(";") if part)
        if key == "window":
            expected = "four numbers"
            return tuple(map(_finite, text.split(",")))
        if key == "intercept":
            expected = "true or false"
            return bool(("false", "true").index(text))
        if key == "degree":
            expected = "a whole number"
            return int(text)
        if key in ("C", "step") and text == "inf":
            return math.inf
        return text if isinstance(getattr(Scene, key), str) else _finite(text)
    except ValueError:
        raise InputError(f"In the link, {key} must be {expected}, not {quoted(text)}.") from None


def _point(text: str) -> Point:
    across, up, label = map(_finite, text.split(","))
    if label not in (-1, 1):
        raise ValueError
    return across, up, int(label)


def _finite(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError
    return value
