"""Marking a folder: call each function on growing inputs, and explain the first that fails."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from svmscratch._utils.arrays import as_positive
from svmscratch._utils.progress import Progress, silent
from svmscratch.errors import InputError
from svmscratch.exercises.answers import EXERCISES
from svmscratch.exercises.exercise import Case, Exercise, Slip
from svmscratch.exercises.folder import has_exercises
from svmscratch.exercises.runner import Reply, Runner


@dataclass(frozen=True)
class Mark:
    exercise: Exercise
    status: str  # passed, to-do, wrong, error, timeout, crashed or missing
    message: str = ""
    case: Case | None = None  # the smallest input that failed
    expected: Any = None  # None unless an answer was returned, and was wrong
    got: Any = None
    slip: Slip | None = None
    file: str | None = None  # where it stopped, which may be in an earlier exercise
    line: int | None = None
    code: str | None = None
    printed: str = ""

    @property
    def passed(self) -> bool:
        return self.status == "passed"


def mark(
    folder: Path, *, only: Sequence[str] = (), timeout: float, progress: Progress = silent
) -> list[Mark]:
    """Mark every exercise, or `only` those named. Each call may take `timeout` seconds."""
    timeout = as_positive(timeout, "--timeout")
    numbers = {_find(name).number for name in only}
    chosen = [exercise for exercise in EXERCISES if not only or exercise.number in numbers]
    if not has_exercises(folder):
        raise InputError(
            f"There are no exercises in {folder}. Name their folder, or make it with "
            "`svmscratch exercises copy`."
        )
    marks: list[Mark] = []
    with closing(Runner(folder, timeout)) as runner, np.errstate(all="ignore"):
        for exercise in chosen:
            progress("Marking", len(marks), len(chosen))
            marks.append(_mark(exercise, runner))
    return marks


def _find(name: str) -> Exercise:
    """By function name, number or file name."""
    word = Path(name).name.removesuffix(".py").replace("-", "_").lower()
    for e in EXERCISES:
        if word.removeprefix("ex").lstrip("0") in (e.name, str(e.number), f"{e.number}_{e.name}"):
            return e
    names = ", ".join(exercise.name for exercise in EXERCISES)
    raise InputError(f"There is no exercise {name!r}. Give its number, or one of: {names}.")


def _mark(exercise: Exercise, runner: Runner) -> Mark:
    if not (runner.folder / exercise.file).is_file():
        message = f"There is no {exercise.file}. `svmscratch exercises copy` puts it back."
        return Mark(exercise, "missing", message)
    reply = runner.ask({"file": exercise.file, "name": exercise.name})
    if "status" in reply:
        return _stopped(exercise, reply, None)

    # Go on past a wrong answer, since a slip is told from its neighbours by all its answers.
    answers: list[tuple[Case, Any]] = []
    first: tuple[Case, Reply, str] | None = None
    for case in exercise.cases():
        reply = runner.ask({"case": case})
        if "status" in reply:
            if first is None:
                return _stopped(exercise, reply, case)
            if reply["status"] in ("timeout", "crashed"):
                break
            continue
        answers.append((case, reply["got"]))
        if first is None and (fault := exercise.fault(case, reply["got"])):
            first = case, reply, fault
        if first is None and reply["changed"]:
            message = f"It changed its argument {reply['changed'][0]}. Work on a .copy() of it."
            return Mark(exercise, "wrong", message, case, printed=reply["printed"])
    if first is None:
        return Mark(exercise, "passed")

    case, reply, fault = first
    slips = (slip for slip in exercise.slips if slip.fits(answers))
    expected, slip = exercise.solution(**case), next(slips, None)
    return Mark(
        exercise, "wrong", fault, case, expected, reply["got"], slip, printed=reply["printed"]
    )


def _stopped(exercise: Exercise, reply: Reply, case: Case | None) -> Mark:
    details = {key: reply[key] for key in ("file", "line", "code", "printed") if key in reply}
    if reply["status"] == "to-do":
        other = reply.get("file", exercise.file)
        message = reply["message"] if other == exercise.file else f"It needs {other} first."
        return Mark(exercise, "to-do", message, **details)
    return Mark(exercise, reply["status"], reply["message"], case, **details)
