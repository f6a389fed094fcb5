"""Every public name documents its parameters and its result, and has an example that runs."""

import doctest
import inspect
import re
from enum import Enum
from importlib import import_module

import pytest
from matplotlib import pyplot

from scripts.record_release import MODULES

PUBLIC = {
    name: thing
    for module in map(import_module, MODULES)
    for name in module.__all__
    if callable(thing := getattr(module, name))
}


def faults(name, thing):
    text, found = inspect.getdoc(thing), []
    takes_ours = inspect.isfunction(thing) or inspect.isfunction(thing.__init__)
    if takes_ours and not isinstance(thing, type(Enum)):
        signature = inspect.signature(thing)
        listed = re.findall(r"^(?:\*\*(\w+)$|([\w, ]+) : )", text, re.MULTILINE)
        documented = re.findall(r"\w+", " ".join(map(" ".join, listed)))
        found += sorted(set(signature.parameters) ^ set(documented))
        if inspect.isfunction(thing) and signature.return_annotation not in (None, "None"):
            found += ["Returns"] * ("Returns\n-------" not in text)
    example = doctest.DocTestParser().get_doctest(text, {name: thing}, name, None, None)
    failed, tried = doctest.DocTestRunner().run(example)
    return found + ["Examples"] * bool(failed or not tried)


@pytest.mark.parametrize("name", PUBLIC)
def test_docstring(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert faults(name, PUBLIC[name]) == []
    pyplot.close("all")


def test_a_poor_docstring_is_rejected():
    def double(x) -> int:
        """Twice x.

        y : int

        >>> double(1)
        3
        """
        return 2 * x

    assert faults("double", double) == ["x", "y", "Returns", "Examples"]
