"""Running a solver that the user wrote, whatever it does."""

import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from svmscratch.base_problem import BaseProblem
from svmscratch.errors import InputError
from svmscratch.kkt import check_kkt
from svmscratch.solution import Solution, Status
from svmscratch.solvers.methods import METHODS
from svmscratch.solvers.reduction import Reduction

UserSolver = Callable[[Any], tuple[Any, Any]]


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
    problem: BaseProblem, name: str, solver: UserSolver, tol: float
) -> Solution | str:
    """Its answer exactly as it gave it, with a status at `tol`, or else what went wrong."""
    started = time.perf_counter()
    try:
        result: Any = solver(problem)
    except (Exception, SystemExit) as error:
        return what_went_wrong(error)
    seconds = time.perf_counter() - started
    if not isinstance(result, tuple | list) or len(result) != 2:
        return f"it must return a pair (alpha, b), not this {type(result).__name__}."
    with np.errstate(all="ignore"):
        indefinite = Reduction(problem).dual.indefinite
        try:
            solution = Solution(
                problem,
                result[0],
                result[1],
                method=name,
                tol=tol,
                seconds=seconds,
                indefinite=indefinite,
            )
        except ValueError as error:
            return f"its answer cannot be used. {error}"
    status = Status.TOLERANCE if check_kkt(solution).satisfied else Status.INEXACT
    return replace(solution, status=status)


def what_went_wrong(error: BaseException, file: str | None = None) -> str:
    """The exception, and its last line in `file`, which by default is the first one called."""
    frames = traceback.extract_tb(error.__traceback__)[1:]
    own = [frame for frame in frames if frame.filename == (file or frames[0].filename)]
    where = f" at line {own[-1].lineno} of {Path(own[-1].filename).name}" if own else ""
    return f"it raised {type(error).__name__}{where}: {str(error).rstrip('.') or 'no message'}."
