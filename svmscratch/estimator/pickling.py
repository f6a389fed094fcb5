"""How a fitted estimator's Solutions are stored, and how older pickles are brought up to date."""

import pickle
import zlib
from dataclasses import fields
from functools import partial
from typing import Any

import numpy as np

from svmscratch._utils.arrays import Array, Matrix, as_matrix
from svmscratch.base_problem import BaseProblem
from svmscratch.errors import InputError
from svmscratch.kernels import Kernel
from svmscratch.pairs import rows_of
from svmscratch.solution import Solution, Status
from svmscratch.solvers.methods import Options
from svmscratch.solvers.solve import solve_quietly

# Raise it when a pickled attribute changes meaning, and convert older states in `upgraded`.
PICKLE_VERSION = 3
# A problem's other arguments are a few numbers.
SHARED = ("X", "y", "sample_weight", "kernel")
SOLVE_AGAIN = "solve again"


class Solutions(list[Solution]):
    """A list that pickles the training data once, though each Solution has a copy of its rows."""

    def __init__(self, solutions: list[Solution], X: Matrix, y: Array | None, weights: Array):
        super().__init__(solutions)
        first = solutions[0].problem
        self.X = first.X if first.n == X.shape[0] else as_matrix(X)
        self.y, self.weights, self.kernel = None if y is None else y.copy(), weights, first.kernel

    def __reduce__(self) -> tuple[Any, ...]:
        records = [
            (
                type(solution.problem),
                _arguments(solution.problem, SHARED),
                getattr(solution.problem, "classes", None),
                _arguments(solution, ("problem",)),
                _own_answer(solution),
            )
            for solution in self
        ]
        # Most alphas are 0 or C, and most weights are 1, so they shrink to almost nothing.
        packed = zlib.compress(pickle.dumps((self.y, self.weights, records), protocol=4))
        return unpack, (self.X, self.kernel, packed)


def unpack(X: Matrix, kernel: Kernel, packed: bytes) -> Solutions | list[Solution]:
    """The Solutions again, each with its own problem. Pickles name this function."""
    (y, weights, records), solutions = pickle.loads(zlib.decompress(packed)), []
    for kind, settings, classes, final, own in records:
        rows = np.arange(len(weights)) if classes is None else np.flatnonzero(np.isin(y, classes))
        data = [rows_of(X, rows, kernel)] + ([] if y is None else [y[rows]])
        problem = kind(*data, kernel=kernel, sample_weight=weights[rows], **settings)
        solutions.append(solution := Solution(problem, **final))
        if own == SOLVE_AGAIN:
            vars(solution)["raw"] = partial(_solved_again, problem, solution.tol)
        elif own:
            vars(solution)["raw"] = Solution(problem, **own)
    return solutions and Solutions(solutions, X, y, weights)


def _own_answer(solution: Solution) -> dict[str, Any] | str | None:
    """What to store of `raw`.

    An interior point has no zero alphas, so the pairs' would outweigh the data. The primal QP
    starts afresh and has nothing random in it, so its answer is found again if it is asked for.
    """
    if solution.method == "primal" and solution.exact:
        return SOLVE_AGAIN
    return None if solution.raw is solution else _arguments(solution.raw, ("problem",))


def _solved_again(problem: BaseProblem, tol: float | None) -> Solution:
    return solve_quietly(problem, Options("primal", tol)).raw


def _arguments(value: Any, left_out: tuple[str, ...]) -> dict[str, Any]:
    names = (field.name for field in fields(value) if field.init and field.name not in left_out)
    return {name: getattr(value, name) for name in names}


def stamped(state: dict[str, Any]) -> dict[str, Any]:
    return {**state, "_pickle_version": PICKLE_VERSION}


def upgraded(state: dict[str, Any], name: str) -> dict[str, Any]:
    """A pickled estimator's attributes, as today's code expects them."""
    state = dict(state)
    if (version := state.pop("_pickle_version")) > PICKLE_VERSION:
        raise InputError(
            f"This {name} was pickled by a newer svmscratch, in format {version}, and this one "
            f"reads up to format {PICKLE_VERSION}. Upgrade svmscratch, or fit it again."
        )
    if version < 2:
        for solution in state.get("solutions_", ()):
            _add_status(solution)
    if version < 3 and "_model" in state:
        state["_gamma"] = getattr(state["_model"].kernel, "gamma", 0.0)
    return state


def _add_status(solution: Solution) -> None:
    """Format 1 kept a Solution's outcome in the words of its notes, and had no field for it."""

    def note(words: str) -> str:
        return next((note for note in solution.notes if words in note), "")

    warning = note("This is the best answer so far") or note("as nearly as float64 can tell")
    indefinite = bool(note("not positive semidefinite"))
    if warning:
        status = Status.ITERATION_LIMIT if "max_iter=" in warning else Status.INEXACT
    elif solution.exact:
        status = Status.KKT_POINT if indefinite else Status.OPTIMAL
    else:
        status = Status.TOLERANCE
    helpers = ("primal",) * bool(note("the primal QP took over"))
    if helpers or note("did the rest") or note("cvxopt broke down"):
        helpers += ("polishing",)
    vars(solution).update(status=status, warning=warning, indefinite=indefinite, rescued_by=helpers)
