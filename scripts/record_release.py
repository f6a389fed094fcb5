"""Record what a release promises, for tests/released to hold later releases to.

    python scripts/record_release.py tests/released/COMMIT

Run it once, on the commit that is released. It writes the public names with their signatures, the
flags, the JSON keys and exit status of each command, and a sample of each stored format.
"""

import argparse
import contextlib
import dataclasses
import inspect
import io
import json
import pickle
import re
import sys
import tempfile
import typing
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from scipy import sparse

from svmscratch import Dataset, Linear, Polynomial, Sigmoid
from svmscratch.cli import main
from svmscratch.estimator import SVC
from svmscratch.models import fit_model, save_model

MODULES = [
    "svmscratch",
    "svmscratch.data",
    "svmscratch.estimator",
    "svmscratch.figures",
    "svmscratch.implicit_bias",
    "svmscratch.implicit_bias.experiments",
    "svmscratch.implicit_bias.theorems",
    "svmscratch.models",
    "svmscratch.playground",
    "svmscratch.solvers",
]
# They run in this order in one folder, each with --json.
COMMANDS = [
    "",
    "compare blobs",
    "compare moons --kernel rbf -C 10 --methods qp smo",
    "compare breast-cancer -C 1 --methods smo primal",
    "compare xor",
    "bias blobs",
    "bias blobs --no-flow",
    "bias xor",
    "theorems blobs --steps 20",
    "theorems xor",
    "sweep blobs --step-sizes 0.01",
    "train iris -o iris.svm --cv 2 --standardise --export-libsvm iris.txt",
    "predict iris.svm iris --decision-values",
    "predict absent.svm iris",
    "figure 2 --steps 3 --samples 20",
    "exercises copy work",
    "exercises mark work --only 1",
]


def parameters(function: Any) -> list[list[str | None]]:
    """Each parameter's name, kind and default. A default that is a function is given by name."""

    def default(value: Any) -> str | None:
        if value is inspect.Parameter.empty:
            return None
        return getattr(value, "__name__", re.sub(r" at 0x\w+", "", repr(value)))

    found = inspect.signature(function).parameters.values()
    return [[p.name, p.kind.name, default(p.default)] for p in found]


def python_names() -> dict[str, Any]:
    """Each public name and attribute, with its parameters if it is a function.

    The classes that public functions return are included, under their bare names.
    """
    names: dict[str, Any] = {}

    def follow(annotation: Any) -> None:
        for part in typing.get_args(annotation):
            follow(part)
        if inspect.isclass(annotation) and ours(annotation) and annotation.__name__ not in names:
            names[annotation.__name__] = None
            members(annotation)

    def ours(thing: Any) -> bool:
        return getattr(thing, "__module__", "").startswith("svmscratch")

    def members(kind: Any) -> None:
        fields = typing.get_type_hints(kind) if dataclasses.is_dataclass(kind) else {}
        attributes = [name for base in kind.__mro__ if ours(base) for name in vars(base)]
        for name in (name for name in [*fields, *attributes] if not name.startswith("_")):
            describe(f"{kind.__name__}.{name}", getattr(kind, name, None))
            follow(fields.get(name))

    def describe(name: str, thing: Any) -> None:
        routine = inspect.isfunction(thing) or inspect.ismethod(thing)
        names[name] = parameters(thing) if routine else None
        if routine:
            follow(typing.get_type_hints(thing).get("return"))

    for module in map(import_module, MODULES):
        for name in module.__all__:
            thing = getattr(module, name)
            describe(f"{module.__name__}.{name}", thing)
            follow(thing)
            if inspect.isclass(thing) and inspect.isfunction(thing.__init__):
                names[f"{module.__name__}.{name}"] = parameters(thing)
    return names


def flags() -> dict[str, Any]:
    """Each flag and positional argument of each command."""
    found: dict[str, Any] = {}

    def walk(parser: argparse.ArgumentParser, *arguments: Any) -> None:
        for action in parser._actions:
            if isinstance(action.choices, dict) and action.nargs == argparse.PARSER:
                for command in action.choices.values():
                    walk(command)
                continue
            for flag in action.option_strings or [action.dest]:
                found[f"{parser.prog} {flag}"] = {
                    "nargs": action.nargs,
                    "default": repr(action.default),
                    "required": action.required,
                    "choices": action.choices and list(action.choices),
                }

    def stop_at_the_parser(parser: argparse.ArgumentParser, *arguments: Any) -> None:
        walk(parser)
        raise SystemExit

    parsing = mock.patch.object(argparse.ArgumentParser, "parse_args", stop_at_the_parser)
    with parsing, contextlib.suppress(SystemExit):
        main([])
    return found


def keys(value: Any, path: str = "") -> set[str]:
    """The path to each value in a JSON record, with its type."""
    if isinstance(value, dict):
        return {key for name, item in value.items() for key in keys(item, f"{path}.{name}")}
    if isinstance(value, list):
        return {f"{path}: list"}.union(*(keys(x, f"{path}[]") for x in value if type(x) is dict))
    return {f"{path}: {type(value).__name__}"}


def outputs(lines: list[str]) -> dict[str, Any]:
    """Each command's exit status and JSON keys."""
    found = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for line in lines:
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                status = main([*line.split(), "--json"])
            record = json.loads(printed.getvalue() or "{}")
            found[line] = {"status": status, "keys": sorted(keys(record))}
    return found


def store_samples(folder: Path) -> dict[str, Any]:
    """Write models and pickles. Return some rows, and what each file predicts for them."""
    rng = np.random.default_rng(0)
    y = np.arange(18) % 3
    X = (rng.normal(size=(18, 4)) + np.eye(4)[y] * 2).round(2) * (rng.random((18, 4)) < 0.8)
    words, rows = np.array(["ash", "elm", "oak"])[y], sparse.csr_array(X)
    models = {
        "multiclass.svm": fit_model(Dataset(X, words), standardise=True),
        "sparse-linear.svm": fit_model(Dataset(rows, y), kernel=Linear()),
        "sparse-poly.svm": fit_model(Dataset(rows, y > 0), kernel=Polynomial(2, 0.5, 1)),
        "sigmoid.svm": fit_model(Dataset(X, y > 0), kernel=Sigmoid(0.01), intercept=False),
    }
    estimators = {
        "multiclass.pickle": SVC().fit(X, words),
        "sparse-linear.pickle": SVC(kernel="linear").fit(rows, y),
        "sparse-poly.pickle": SVC(kernel="poly", class_weight="balanced").fit(rows, y > 0),
        "precomputed.pickle": SVC(kernel="precomputed").fit(X @ X.T, y),
        "stopped-early.pickle": SVC(kernel="sigmoid", max_iter=2).fit(X, y > 0),
    }
    expected: dict[str, Any] = {}
    for name, model in models.items():
        save_model(model, folder / name)
        expected[name] = [X[:3], model.decision_values(X[:3]), model.predict(X[:3])]
    for name, svc in estimators.items():
        (folder / name).write_bytes(pickle.dumps(svc))
        new = X[:3] @ X.T if svc.kernel == "precomputed" else X[:3]
        expected[name] = [new, svc.decision_function(new), svc.predict(new)]
    return {name: [part.tolist() for part in parts] for name, parts in expected.items()}


def record(folder: Path) -> None:
    folder.mkdir()
    for name, entries in {
        "names": python_names(),
        "flags": flags(),
        "outputs": outputs(COMMANDS),
        "samples": store_samples(folder),
    }.items():
        lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
        (folder / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    record(Path(sys.argv[1]))
