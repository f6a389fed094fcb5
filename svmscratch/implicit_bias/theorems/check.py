"""The theorem table: run gradient descent, and test each of the paper's inequalities at each step.

`decomposition.py` finds the data's geometry, `quantities.py` measures a chunk of iterates,
`lemmas.py` computes the two sides of each inequality, and `rows.py` keeps its tightest step.
"""

import math
from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from svmscratch._utils.arrays import EPS, Array, as_count
from svmscratch._utils.frames import DataFrame
from svmscratch._utils.progress import Progress, silent
from svmscratch.errors import InputError, Option
from svmscratch.implicit_bias.descent.features import problem_of
from svmscratch.implicit_bias.descent.points import sample_weights
from svmscratch.implicit_bias.descent.trajectory import DEFAULT_STEPS, gradient_descent
from svmscratch.implicit_bias.theorems.decomposition import (
    OFFSET_TOO_SMALL,
    Constants,
    Decomposition,
    decompose,
)
from svmscratch.implicit_bias.theorems.iterates import (
    check_step,
    chunks,
    descend,
    first_wrong_step,
    precision,
)
from svmscratch.implicit_bias.theorems.lemmas import STATEMENTS, Statement
from svmscratch.implicit_bias.theorems.quantities import Quantities
from svmscratch.implicit_bias.theorems.rows import Row, Tally, find_row, log, rows_frame
from svmscratch.implicit_bias.theorems.two_points import TwoPointReport, check_two_points
from svmscratch.implicit_bias.verdict import Verdict
from svmscratch.solution import Solution


@dataclass(frozen=True, eq=False, repr=False)
class TheoremReport:
    """The theorem table, for the data scaled to |x| <= 1. `report["4.1A"]` is one of its rows.

    Parameters
    ----------
    decomposition : Decomposition
        The data's geometry.
    step_size : float
        The step, on the data as it was given.
    eta : float
        The same step on the scaled data and the summed loss.
    steps : int
        How many were checked.
    constants : Constants or None
        Appendix B's constants, or None where the paper gives none.
    data_rows : tuple of Row
        The statements about this data.
    two_points : TwoPointReport
        Theorem 4.2 and section 5, on their own data.
    mean : bool
        Whether step_size is for the mean loss.
    reason : str
        Why the theorems do not apply to the iterates given, if they do not.

    Examples
    --------
    >>> from svmscratch import Problem, solve
    >>> from svmscratch.implicit_bias import check_theorems
    >>> svm = solve(Problem([[1, 1], [1, -2], [3, 0]], [1, 1, 1], intercept=False))
    >>> print(check_theorems(svm, steps=50)["4.1B"].verdict)
    holds
    """

    decomposition: Decomposition
    step_size: float
    eta: float
    steps: int
    constants: Constants | None
    data_rows: tuple[Row, ...]
    two_points: TwoPointReport
    mean: bool = False
    reason: str = ""

    @property
    def rows(self) -> tuple[Row, ...]:
        return self.data_rows + self.two_points.rows

    @property
    def failures(self) -> tuple[Row, ...]:
        return tuple(row for row in self.rows if row.verdict is Verdict.FAILS)

    @property
    def verdict(self) -> Verdict:
        """Not applicable if the steps are not descent's. Otherwise it fails if any row does."""
        if self.reason:
            return Verdict.NOT_APPLICABLE
        return Verdict.FAILS if self.failures else Verdict.HOLDS

    def to_frame(self) -> DataFrame:
        """A row for each statement, with its verdict and its worst step."""
        return rows_frame(self.rows)

    def __getitem__(self, name: str) -> Row:
        return find_row(self.rows, name)

    def __repr__(self) -> str:
        if self.reason:
            return f"TheoremReport({self.verdict}: {self.reason})"
        verdicts = [row.verdict for row in self.rows]
        counts = {verdict: verdicts.count(verdict) for verdict in Verdict}
        summary = ", ".join(f"{verdict}: {count}" for verdict, count in counts.items() if count)
        return f"TheoremReport({summary})"


def check_theorems(
    solution: Solution,
    step_size: float | None = None,
    steps: int = DEFAULT_STEPS,
    *,
    iterates: Iterable[Any] | None = None,
    mean: bool = False,
    progress: Progress = silent,
) -> TheoremReport:
    """Test the paper's inequalities at each step of descent from 0, on the logistic loss.

    Parameters
    ----------
    solution : Solution
        A linear hard-margin SVM with no intercept, and no sample weights but 0 and 1.
    step_size : float, optional
        The step. It is needed with `iterates`, and is otherwise a safe one by default.
    steps : int
        How many steps to take. It is not used with `iterates`.
    iterates : array or iterable, optional
        A run of your own: every w from w_0 = 0 on. If these are not descent's steps, the verdict is
        not-applicable, and names the first that is not.
    mean : bool
        Whether the loss is the mean over the points, and not their sum.
    progress : callable
        Called with (task, done, total).

    Returns
    -------
    TheoremReport
        A row for each statement, and a `verdict` on them all.

    Examples
    --------
    >>> from svmscratch import Problem, solve
    >>> svm = solve(Problem([[1, 1], [1, -2], [3, 0]], [1, 1, 1], intercept=False))
    >>> print(check_theorems(svm, step_size=1, steps=50).verdict)
    holds
    >>> print(check_theorems(svm, step_size=1, iterates=[[0, 0], [1, 0]]).verdict)
    not-applicable
    """
    if sample_weights(problem_of(solution)) is not None:
        raise InputError(
            "The paper's theorems are for an unweighted loss, so they take a sample_weight of 0 or "
            "1 only. Repeat a row to weigh it more, or use check_alpha_condition."
        )
    steps = as_count(steps, "steps")
    if iterates is not None and step_size is None:
        raise InputError(
            "The bounds depend on the step. Give the one that made the iterates, as ",
            Option("step_size"),
            ".",
        )
    progress("the geometry", 0, None)
    space = decompose(solution, progress=progress)
    # A run of no steps checks the step size, or chooses the default one.
    start = gradient_descent(problem_of(solution), step_size, 0, mean=mean)
    eta = start.eta * space.scale**2
    check_step(eta)
    constants = space.constants(eta)

    total: int | None = steps  # for the progress bar
    if iterates is None:
        run = _own_run(space, eta, steps)
    else:
        total = len(iterates) - 1 if isinstance(iterates, Sized) else None
        run = _given_run(space, eta, iterates, solution.problem.d)

    tallies = {statement: _tally_for(statement) for statement in STATEMENTS}
    applicable = [s for s in STATEMENTS if constants is not None or not s.needs_offset]
    measured = None  # Each chunk's measurements continue from those of the chunk before.
    steps_checked = 0
    reason = ""
    for chunk in run:
        measured = Quantities(space, eta, constants, chunk.t, chunk.W, measured, chunk.eps)
        for statement in applicable:
            tallies[statement].add(statement.sides(measured))
        steps_checked = int(chunk.t[-1])
        reason = chunk.reason
        progress("checking every step", steps_checked, total)

    rows = [
        tally.row() if statement in applicable else tally.skipped(space.unbounded or "")
        for statement, tally in tallies.items()
    ]
    # Put the two rows about the geometry in the paper's order: 3.1 first, and B.4 after B.2.
    offset_row, minimiser_row = _geometry_rows(space)
    after_B2 = [row.name for row in rows].index("B.2") + 1
    return TheoremReport(
        decomposition=space,
        step_size=start.step_size,
        eta=eta,
        steps=steps_checked,
        constants=constants,
        data_rows=(offset_row, *rows[:after_B2], minimiser_row, *rows[after_B2:]),
        two_points=check_two_points(),
        mean=start.mean,
        reason=reason,
    )


class _Chunk(NamedTuple):
    """Consecutive iterates of a run, on the scaled data."""

    t: Array
    W: Array
    eps: float = EPS  # the machine epsilon that they were computed with
    reason: str = ""  # where the run so far departs from gradient descent, if it does


def _own_run(space: Decomposition, eta: float, steps: int) -> Iterator[_Chunk]:
    n, d = space.Z.shape
    for t, W in chunks(descend(space.Z, np.zeros(d), eta, steps), n, d):
        yield _Chunk(t, W)


def _given_run(
    space: Decomposition, eta: float, iterates: Iterable[Any], columns: int
) -> Iterator[_Chunk]:
    """The user's iterates, scaled, with each step compared with gradient descent's."""
    n = len(space.Z)
    # `space` lacks the data's columns of zeros. Descent never moves along those, but a wrong run
    # might. So we add one column of zeros to Z, and put each iterate's total size in them there.
    Z = np.column_stack([space.Z, np.zeros(n)])
    reason = ""
    for t, given in chunks(iterates, n, columns):
        if t[0] == 0 and given[0].any():
            raise InputError("The paper's run starts at w = 0. Give that as the first iterate.")
        eps = precision(given)
        W = given[:, space.columns] * space.scale
        if not reason:
            in_zero_columns = np.abs(np.delete(given, space.columns, axis=1)).sum(axis=1)
            reason = first_wrong_step(Z, eta, t, np.column_stack([W, in_zero_columns]), eps)
        yield _Chunk(t, W, eps, reason)


def _tally_for(statement: Statement) -> Tally:
    # Of the statements that need the margin offset b, all but B.2 use W_max, G_max or H_max. Those
    # are the worst-case constants that are built on it.
    worst_case = statement.needs_offset and statement.name != "B.2"
    return Tally(statement.name, statement.text, statement.note, worst_case)


def _geometry_rows(space: Decomposition) -> tuple[Row, Row]:
    """Lemmas 3.1 and B.4, which are about the data and not about a run.

    3.1 says that the margin offset b is positive, and B.4 bounds the length of G's minimiser v*.
    """
    offset_row = partial(Row, "3.1", "b > 0")
    minimiser_row = partial(Row, "B.4", "|v*| <= log |S| / b")
    b = space.offset

    def not_applicable(reason: str) -> tuple[Row, Row]:
        verdict = Verdict.NOT_APPLICABLE
        return offset_row(verdict, reason), minimiser_row(verdict, reason)

    if space.minimiser is None:
        return not_applicable("needs Assumption 3B")
    if not space.basis.size:
        return not_applicable("the margin points span one line")
    if abs(b.lower) <= space.point_error:
        return not_applicable(OFFSET_TOO_SMALL)
    if b.lower < 0:
        reason = "some orthogonal direction separates the margin points"
        return offset_row(Verdict.FAILS, reason), minimiser_row(Verdict.NOT_APPLICABLE, reason)

    notes = []
    if space.geometry.margin_rank < space.geometry.data_rank:
        notes.append("inside the span of the margin points")
    if not b.exact:
        notes.append("with a lower bound on b")
    note = "; ".join(notes)
    log_length = float(log(np.linalg.norm(space.minimiser)))
    log_bound = math.log(math.log(space.S.sum()) / b.lower)
    return (
        offset_row(Verdict.HOLDS, note, log_observed=math.log(b.lower), log_bound=-math.inf),
        minimiser_row(
            Verdict.HOLDS if log_length <= log_bound else Verdict.FAILS,
            note,
            log_observed=log_length,
            log_bound=log_bound,
            log_looseness=log_bound - log_length,
        ),
    )
