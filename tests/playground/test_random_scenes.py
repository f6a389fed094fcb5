"""Random scenes in every model, kernel and view. `truth.py` checks all that is said of each."""

import json
from collections import Counter

import pytest

from svmscratch.playground.installed import Installed
from svmscratch.playground.link import from_link, to_link
from svmscratch.playground.presets import FIRST
from svmscratch.playground.responder import Responder
from svmscratch.playground.site.engine import InBrowser
from tests.playground.truth import KINDS, check, random_scene

SORTS = {"optimum", "not yet", "stationary", "no answer", "constant", "not unique", "no margin"}


def sorts_of(seeds, shown_for):
    found = Counter()
    for seed in seeds:
        scene = random_scene(seed)
        try:
            found[check(scene, shown_for(scene))] += 1
        except AssertionError as error:
            error.add_note(f"seed {seed}: {to_link(scene)}")
            raise
    return found


def python_with(engine):
    """One Responder answers every scene, as for a page, so its warm starts are tried too."""
    responder = Responder(FIRST, engine())
    return lambda scene: json.loads(responder.respond("solve", to_link(scene), lambda: False))


@pytest.mark.parametrize("engine", [Installed, InBrowser])
@pytest.mark.parametrize("rounds", [4, pytest.param(30, marks=pytest.mark.slow)])
def test_what_python_says(engine, rounds):
    found = sorts_of(range(rounds * len(KINDS)), python_with(engine))
    assert set(found) >= SORTS | {"arrived"}
    assert found["unchecked"] <= found.total() / 100


@pytest.mark.browser
def test_what_the_page_shows(visit):
    you = visit()

    def shown_for(scene):
        you.open(to_link(scene))
        return you.reads()

    assert set(sorts_of(range(1000, 1000 + 4 * len(KINDS)), shown_for)) >= SORTS


CLOUDS = "preset=clouds"
DESCENT = "preset=clouds&view=descent&step=inf"
CONSTANT = "preset=clouds&task=outliers&nu=0.5"
# Each has a link, a part of what is shown for it, and the link whose own part is put in its place.
LIES = [
    (CLOUDS, "paths", "preset=clouds&intercept=false"),
    (CLOUDS, "points", "preset=clouds&C=0.1"),
    (CLOUDS, "text", "preset=clouds&C=0.1"),
    (CLOUDS, "remark", CONSTANT),
    (CONSTANT, "remark", CLOUDS),
    ("preset=clouds&view=smo&step=2", "good", CLOUDS),
    ("preset=clouds&view=smo&step=2", "paths", "preset=clouds&view=smo&step=1"),
    (DESCENT, "paths", "preset=clouds&view=descent&step=0"),
    ("preset=clouds&view=descent&step=0", "good", DESCENT),
]


@pytest.mark.parametrize(("link", "part", "other"), LIES)
def test_the_check_rejects_a_part_from_another_scene(link, part, other):
    shown_for = python_with(Installed)
    scene = from_link(link)
    shown = shown_for(scene)
    check(scene, shown)
    with pytest.raises(AssertionError):
        check(scene, shown | {part: shown_for(from_link(other))[part]})


def test_the_check_rejects_a_false_claim():
    shown_for = python_with(Installed)
    tied = from_link("preset=non-unique")
    shown = shown_for(tied)
    shown["text"] = shown["text"].replace("Alpha is not unique", "")
    with pytest.raises(AssertionError):
        check(tied, shown)
    # These are true pictures, but of the answer to another problem.
    with pytest.raises(AssertionError):
        check(from_link("preset=clouds&C=0.2"), shown_for(from_link("preset=clouds&C=0.1")))
    with pytest.raises(AssertionError):
        check(from_link("preset=no-line&kernel=rbf"), shown_for(from_link("preset=no-line")))
