"""A Scene to take away: its points as CSV, and a Python program that finds the same answer."""

import math
import textwrap
from dataclasses import fields
from typing import Any

from svmscratch.data.spreadsheet import csv_text, inert
from svmscratch.playground.scene import Scene

PROGRAM = """\
import numpy as np

from svmscratch import {imports}
{more_imports}
points = np.array([  # {columns}
{rows}
])
problem = {problem}
"""
SOLVE = """\
solution = solve(problem{method})
print(solution.support, solution.alpha[solution.support], solution.b)
print(check_kkt(solution).summary)
"""
# That no hard margin exists is an answer too. Each model's error, and what to print of it:
REFUSALS = {
    "classify": ("NotSeparableError", "error, error.certificate"),
    "regress": ("InputError", "error"),
}
SOLVE_OR_REFUSE = """\
try:
{}except {} as error:
    print({})
"""
RUNS = {
    "smo": 'print(*solve(problem, "smo", record=True).steps[:10], sep="\\n")\n',
    "descent": "print(check_alpha_condition(solution).reason)\n",
}


def as_csv(scene: Scene) -> str:
    """A table that `svmscratch play` reads back, with the scene's task."""
    header = [inert(scene.across), inert(scene.up), "label"]
    names = {-1: inert(scene.negative), +1: inert(scene.positive)}
    rows: list[list[Any]] = [header, *([x, y, names[label]] for x, y, label in scene.points)]
    width = 3 if scene.task == "classify" else 2
    return csv_text((row[:width] for row in rows), [*header, *names.values()])


def as_python(scene: Scene) -> str:
    problem: Any = scene.problem()
    classify, kind = scene.task == "classify", type(problem).__name__
    arguments = {
        "classify": ["points[:, :2]", "points[:, 2]"],
        "regress": ["points[:, :1]", "points[:, 1]"],
        "outliers": ["points"],
    }[scene.task]
    for field in fields(problem):
        if field.name in ("C", "epsilon", "nu", "kernel", "intercept"):
            value = getattr(problem, field.name)
            arguments.append(f"{field.name}={'np.inf' if value == math.inf else repr(value)}")
    imports = [kind, type(problem.kernel).__name__, "check_kkt", "solve"]
    steps = SOLVE.format(method="" if scene.method == "auto" else f', "{scene.method}"')
    steps += RUNS.get(scene.view, "") * classify
    if scene.bound == math.inf:
        imports.append(REFUSALS[scene.task][0])
        steps = SOLVE_OR_REFUSE.format(textwrap.indent(steps, "    "), *REFUSALS[scene.task])
    more = "from svmscratch.implicit_bias import check_alpha_condition\n"
    return (
        PROGRAM.format(
            imports=", ".join(sorted(imports)),
            more_imports=more * scene.descends,
            columns="across, up" + ", label" * classify,
            rows="\n".join(f"    {list(point[: 2 + classify])}," for point in scene.points),
            problem=f"{kind}({', '.join(arguments)})",
        )
        + steps
    )
