"""Running a solver that the user wrote, and turning what it gives into a Solution.

If it raises an exception or returns the wrong thing, the result is a sentence that says so.
"""

import inspect
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from svmscratch.analysis.watching import StepRecorder
from svmscratch.base_problem import BaseProblem
from svmscratch.errors import InputError, Message
from svmscratch.kkt import check_kkt
from svmscratch.problem import Problem
from svmscratch.solution import Solution, Status
from svmscratch.solvers.class_reduction import reduction_of
from svmscratch.solvers.methods import METHODS, refusal

UserSolver = Callable[..., tuple[Any, Any]]  # It takes a Problem, or (K, y, C) as in the exercise.


def named(methods: Sequence[str | UserSolver]) -> dict[str, str | UserSolver]:
    """Each solver under its name. A function whose name is taken gets a prime after it."""
    solvers: dict[str, str | UserSolver] = {}
    for method in methods:
        name = method if isinstance(method, str) else getattr(method, "__name__", "yours")
        if not isinstance(method, str) and not callable(method):
            raise InputError(f"Each method must be a solver's name or a function, not {method!r}.")
        while callable(method) and name in (*solvers, *METHODS, "auto"):
            name += "'"
        solvers[name] = method
    return solvers


def run_user_solver(
    problem: BaseProblem, name: str, solver: UserSolver, tol: float, record: bool = False
) -> Solution | str:
    """Its answer exactly as it gave it, with a status at `tol`, or else what went wrong."""
    takes_matrix = _accepts(solver, 3) and not _accepts(solver, 1)
    arguments = _matrix_form(problem, name) if takes_matrix else (problem,)
    recorder = StepRecorder(*arguments) if record and takes_matrix else None
    started = time.perf_counter()
    try:
        with recorder or nullcontext():
            result: Any = solver(*arguments)
    except (Exception, SystemExit) as error:
        return what_went_wrong(error)
    seconds = time.perf_counter() - started
    if not isinstance(result, tuple | list) or len(result) != 2:
        return f"it must return a pair (alpha, b), not this {type(result).__name__}."
    alpha, b = result
    with np.errstate(all="ignore"):
        indefinite = reduction_of(problem).dual.indefinite
        try:
            solution = Solution(
                problem,
                alpha,
                b,
                method=name,
                tol=tol,
                seconds=seconds,
                indefinite=indefinite,
            )
        except ValueError as error:
            why = error.message if isinstance(error, InputError) else str(error)
            return Message("its answer cannot be used. ", why)
    status = Status.TOLERANCE if check_kkt(solution).satisfied else Status.INEXACT
    steps = recorder.steps(solution.alpha) if recorder else ()
    return replace(solution, status=status, steps=steps, iterations=len(steps))


def _accepts(solver: UserSolver, count: int) -> bool:
    """Whether it can be called with that many arguments."""
    arguments = [None for _ in range(count)]
    try:
        inspect.signature(solver).bind(*arguments)
    except (TypeError, ValueError):
        return False
    return True


def _matrix_form(problem: BaseProblem, name: str) -> tuple[Any, ...]:
    """The problem as (K, y, C), in arrays that the solver may change."""
    if not isinstance(problem, Problem) or not problem.intercept or _weighted(problem):
        raise InputError(
            f"{name} takes (K, y, C), so give it a classifier with an intercept and no weights."
        )
    if refusal(problem, "smo"):
        raise InputError(f"{name} takes the whole kernel matrix. Give it fewer rows.")
    K = np.array(problem.kernel(problem.X, problem.X))
    y = problem.signs.astype(float)
    return K, y, problem.C


def _weighted(problem: Problem) -> bool:
    return bool(np.any(problem.bounds != problem.C))


def what_went_wrong(error: BaseException, file: str | None = None) -> str:
    """A sentence that names the exception, and the last line of the user's `file` that it passed.

    By default that is the file of the function that we called.
    """
    frames = traceback.extract_tb(error.__traceback__)[1:]  # The first frame is our own call.
    if frames and not file:
        file = frames[0].filename
    own = [frame for frame in frames if frame.filename == file]
    where = ""
    if own:
        where = f" at line {own[-1].lineno} of {Path(own[-1].filename).name}"
    text = str(error).rstrip(".") or "no message"
    return f"it raised {type(error).__name__}{where}: {text}."
