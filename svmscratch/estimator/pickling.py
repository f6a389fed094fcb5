"""What a fitted estimator's pickle holds, and how older pickles are brought up to date.

By default it holds no training row but the support vectors. With `pickle_training_data`, it holds
the Solutions too, and their training data once.
"""

import pickle
import warnings
import zlib
from dataclasses import fields, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils import _safe_indexing

from svmscratch._utils.arrays import Array, Matrix, dense, is_sparse
from svmscratch.base_problem import BaseProblem
from svmscratch.errors import InputError
from svmscratch.estimator.inputs import kernel_matrix
from svmscratch.fitting.pairs import rows_of
from svmscratch.kernels import Kernel
from svmscratch.multiclass import Classifier
from svmscratch.solution import Solution, Status
from svmscratch.solvers.methods import Options
from svmscratch.solvers.solve import solve_quietly

# Raise this when a pickled attribute changes its meaning, and convert older states in `upgraded`.
PICKLE_VERSION = 4
# Under this key, a pickle names the attributes that are to be made again from its model.
LEFT_OUT = "_left_out"
# A kernel function is tried on this many rows, to see whether it needs only the support vectors.
ROWS_TRIED = 32
# Its values may then differ by this share of the largest, as a matrix product's rounding depends on
# its shape, and an RBF kernel magnifies that.
SAME_VALUES = 1e-10
# These arguments of a problem are stored once for all the Solutions. The others are a few numbers.
SHARED_ARGUMENTS = ("X", "y", "sample_weight", "kernel")
# This is stored in place of a `raw` answer that is to be computed again when it is read.
SOLVE_AGAIN = "solve again"


class Solutions(list[Solution]):
    """A list that pickles the training data once, though each Solution has a copy of its rows."""

    def __init__(self, solutions: list[Solution], X: Matrix, y: Array | None, weights: Array):
        super().__init__(solutions)
        first = solutions[0].problem
        # If the first problem has every row, share its copy of X and let this one go.
        self.X = first.X if first.n == X.shape[0] else X
        self.y = y
        self.weights = weights
        self.kernel = first.kernel

    def __reduce__(self) -> tuple[Any, ...]:
        records = [
            (
                type(solution.problem),
                _arguments(solution.problem, left_out=SHARED_ARGUMENTS),
                getattr(solution.problem, "classes", None),
                _arguments(solution, left_out=("problem",)),
                _stored_raw(solution),
            )
            for solution in self
        ]
        # Most alphas are 0 or C, and most weights are 1, so they compress to almost nothing.
        packed = zlib.compress(pickle.dumps((self.y, self.weights, records), protocol=4))
        return unpack, (self.X, self.kernel, packed)


def unpack(X: Matrix, kernel: Kernel, packed: bytes) -> Solutions | list[Solution]:
    """The Solutions again, each with its own problem. Stored pickles name this function."""
    y, weights, records = pickle.loads(zlib.decompress(packed))
    solutions = []
    for problem_type, settings, classes, answer, raw in records:
        rows = np.arange(len(weights)) if classes is None else np.flatnonzero(np.isin(y, classes))
        data = [rows_of(X, rows, kernel)]
        if y is not None:
            data.append(y[rows])
        problem = problem_type(*data, kernel=kernel, sample_weight=weights[rows], **settings)
        solution = Solution(problem, **answer)
        # A Solution is frozen, so `raw` is set directly. A function is called when it is read.
        if raw == SOLVE_AGAIN:
            vars(solution)["raw"] = partial(_solved_again, problem, solution.tol)
        elif raw:
            vars(solution)["raw"] = Solution(problem, **raw)
        solutions.append(solution)
    if not solutions:
        return []
    return Solutions(solutions, X, y, weights)


def _stored_raw(solution: Solution) -> dict[str, Any] | str | None:
    """What to store of `raw`, the solver's answer before polishing. None means that it is the same.

    An interior-point answer has no zero alphas, so those of all the pairs would take more room than
    the data. The primal QP is deterministic and uses no warm start, so it can be solved again.
    """
    if solution.method == "primal" and solution.exact:
        return SOLVE_AGAIN
    if solution.raw is solution:
        return None
    return _arguments(solution.raw, left_out=("problem",))


def _solved_again(problem: BaseProblem, tol: float | None) -> Solution:
    return solve_quietly(problem, Options("primal", tol)).raw


def _arguments(value: Any, left_out: tuple[str, ...]) -> dict[str, Any]:
    """The arguments that would build that dataclass again, but for those left out."""
    names = [field.name for field in fields(value) if field.init and field.name not in left_out]
    return {name: getattr(value, name) for name in names}


def without_training_data(state: dict[str, Any]) -> dict[str, Any]:
    """A fitted estimator's attributes, less the Solutions and any row that prediction can spare."""
    state = dict(state)
    state.pop("solutions_", None)
    model = _without_large_weights(state["_model"])
    state["_model"] = model
    if state["_function"] is None or len(model.support) == model.features:
        return state
    if len(model.support) == 0:  # f is constant, and a function may refuse an empty argument.
        state["_function"] = column_of_zeros, None
        state["_model"] = replace(model, features=1)
        return state
    function, training = state["_function"]
    vectors = _support_vectors_for(function, training, model.support, model.features)
    if vectors is None:
        warnings.warn(
            "This pickle holds every training row, because the kernel function does not give the "
            "same values against the support vectors alone. Make each value depend only on its two "
            "rows, or set pickle_training_data=True to accept this.",
            stacklevel=3,
        )
        return state
    # The model reads a column of kernel values for each row that is kept.
    count = len(model.support)
    state["_function"] = function, vectors
    state["_model"] = replace(model, features=count, support=np.arange(count))
    return state


def _without_large_weights(model: Any) -> Any:
    """The model, less any w that can be rebuilt, if w is larger than its support vectors."""
    if not isinstance(model, Classifier) or model.w is None or model.pairs_with_w is not None:
        return model  # It has no w, or only those that it needs.
    if model.w.size <= model.support_vectors.size:
        return model
    return replace(model, w=None).with_weights(dict(enumerate(model.w)))


def column_of_zeros(X: Any, training: None) -> Array:
    """The kernel function of a model with no support vectors. Stored pickles name this function."""
    return np.zeros((X.shape[0] if hasattr(X, "shape") else len(X), 1))


def _support_vectors_for(function: Any, training: Any, support: Array, n: int) -> Any:
    """Those of the n training rows, or None if the kernel function needs the others too.

    It may, for example if it takes its scale from the variance of its second argument.
    """
    try:
        rows = training.tocsr() if is_sparse(training) else training
        vectors = _safe_indexing(rows, support)
        points = _safe_indexing(rows, np.arange(0, n, 1 + n // ROWS_TRIED))
        expected = dense(kernel_matrix(function(points, training)))[:, support]
        found = dense(kernel_matrix(function(points, vectors)))
    except Exception:  # The user's function and container can refuse a part of the rows in any way.
        return None
    if found.shape != expected.shape:
        return None
    agrees = np.abs(found - expected).max() <= SAME_VALUES * np.abs(expected).max()
    return vectors if agrees else None


def without_repeats(state: dict[str, Any], attributes: dict[str, Any]) -> dict[str, Any]:
    """The state, less those of the attributes that it holds unchanged. LEFT_OUT names them."""
    left_out = [name for name, value in attributes.items() if _same(value, state.get(name))]
    kept = {name: value for name, value in state.items() if name not in left_out}
    return kept | {LEFT_OUT: left_out}


def _same(matrix: Matrix, other: Any) -> bool:
    """Whether the other is an array or sparse matrix of the same type, with the same entries."""
    if type(other) is not type(matrix) or (other.shape, other.dtype) != (
        matrix.shape,
        matrix.dtype,
    ):
        return False
    if is_sparse(matrix):
        return bool((matrix != other).nnz == 0)
    return np.array_equal(matrix, other)


def with_version(state: dict[str, Any]) -> dict[str, Any]:
    """An estimator's attributes, marked with the format that they are pickled in."""
    return {**state, "_pickle_version": PICKLE_VERSION}


def upgraded(state: dict[str, Any], name: str) -> dict[str, Any]:
    """A pickled estimator's attributes, converted from its format to PICKLE_VERSION."""
    state = dict(state)
    version = state.pop("_pickle_version")
    if version > PICKLE_VERSION:
        raise InputError(
            f"This {name} was pickled by a newer svmscratch, in format {version}, and this one "
            f"reads up to format {PICKLE_VERSION}. Upgrade svmscratch, or fit it again."
        )
    if version < 2:
        for solution in state.get("solutions_", ()):
            _add_status(solution)
    if version < 3 and "_model" in state:
        state["_gamma"] = getattr(state["_model"].kernel, "gamma", 0.0)
    if version < 4:  # A fitted model was pickled whole, and so it stays whole if pickled again.
        state["pickle_training_data"] = "_model" in state
    return state


def _add_status(solution: Solution) -> None:
    """Format 1 has no fields for a Solution's outcome, so read that from the words of its notes."""

    def note(words: str) -> str:
        """The first note that has those words, or "" if none has."""
        return next((note for note in solution.notes if words in note), "")

    warning = note("This is the best answer so far") or note("as nearly as float64 can tell")
    indefinite = bool(note("not positive semidefinite"))
    if warning:
        status = Status.ITERATION_LIMIT if "max_iter=" in warning else Status.INEXACT
    elif solution.exact:
        status = Status.KKT_POINT if indefinite else Status.OPTIMAL
    else:
        status = Status.TOLERANCE
    rescued_by: tuple[str, ...] = ()
    if note("the primal QP took over"):
        rescued_by = ("primal", "polishing")
    elif note("did the rest") or note("cvxopt broke down"):
        rescued_by = ("polishing",)
    vars(solution).update(
        status=status, warning=warning, indefinite=indefinite, rescued_by=rescued_by
    )
