"""Writes and reads a Scene as the part of an address after the #.

An example is `C=inf&points=0,0,-1;2,1,1`. The keys are the Scene's fields. One that is left out has
its default, or that of `preset=NAME`. Lecturers keep these links, so the defaults and the presets
are a part of the format.

The key `v` is the format's version, and is 1 if it is left out. Version 2 differs only in having
the word `end` after its keys, which shows that an email or a chat has not cut the link short.
"""

import math
from dataclasses import fields, replace
from string import punctuation, whitespace
from typing import Any
from urllib.parse import parse_qsl, urlencode

from svmscratch._utils.wording import quoted
from svmscratch.errors import InputError
from svmscratch.playground.presets import PRESETS
from svmscratch.playground.scene import Point, Scene

VERSION = "2"
END = "end"
KEYS = tuple(field.name for field in fields(Scene))


def to_link(scene: Scene) -> str:
    """A link that gives every key, and so depends on no default."""
    values = {key: getattr(scene, key) for key in KEYS}
    values["intercept"] = str(scene.intercept).lower()
    values["window"] = ",".join(map(str, scene.window))
    values["points"] = ";".join(",".join(map(str, point)) for point in scene.points)
    return urlencode({"v": VERSION, **values}, safe=",;") + f"&{END}"


def from_link(link: str) -> Scene:
    """The scene of a whole address, or of the part after its #."""
    _, _, fragment = link.rpartition("#")
    given = dict(parse_qsl(fragment, keep_blank_values=True))
    version = given.pop("v", "1")
    # A link that is copied out of a sentence may bring a full stop, a bracket or a space with it.
    ends = [key for key in given if key.rstrip(punctuation + whitespace) == END]
    given = {key: text for key, text in given.items() if key not in ends}
    if version == VERSION and not ends:
        raise InputError(
            f"The link has been cut short or altered: it should finish with &{END}. "
            "Copy the whole of it, and nothing more."
        )
    if version not in ("1", VERSION):
        raise InputError(f"The link has version {quoted(version)}. Upgrade svmscratch to open it.")
    preset = given.pop("preset", "empty")
    if preset not in PRESETS:
        raise InputError(f"preset is one of {', '.join(PRESETS)}, not {quoted(preset)}.")
    for key in given:
        if key not in KEYS:
            known = ", ".join(("preset", *KEYS))
            raise InputError(f"A link has no {quoted(key)}. Its keys are {known}.")
    _, defaults = PRESETS[preset]
    return replace(defaults, **{key: _value(key, text) for key, text in given.items()})


def _value(key: str, text: str) -> Any:
    """The value of one of the Scene's fields, from its text in a link."""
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
            return _true_or_false(text)
        if key == "degree":
            expected = "a whole number"
            return int(text)
        if key in ("C", "step") and text.strip() == "inf":
            return math.inf
        return text if isinstance(getattr(Scene, key), str) else _finite(text)
    except ValueError:
        raise InputError(f"In the link, {key} must be {expected}, not {quoted(text)}.") from None


def _point(text: str) -> Point:
    across, up, label = map(_finite, text.split(","))
    if label not in (-1, 1):
        raise ValueError
    return across, up, int(label)


def _true_or_false(text: str) -> bool:
    if text not in ("true", "false"):
        raise ValueError
    return text == "true"


def _finite(text: str) -> float:
    value = float(text.lower().replace("e ", "e+"))  # An address reads the + of 1e+3 as a space.
    if not math.isfinite(value):
        raise ValueError
    return value
