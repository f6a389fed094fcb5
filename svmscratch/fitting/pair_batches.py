"""Solving many pairs of classes at once, with the kernel rows that they share.

A set of classes has one store of kernel rows, and its pairs are solved in one batch or several.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from svmscratch._utils.arrays import ROWS_SAMPLED, Array, is_sparse, typical_row
from svmscratch.base_problem import as_bounds
from svmscratch.fitting.batches import solve_along_C, threads_for
from svmscratch.fitting.pairs import Answers, Pairs
from svmscratch.fitting.probabilities import FOLDS, HeldOut, batch_sigmoids
from svmscratch.fitting.spec import Spec
from svmscratch.formulations.batch import Batch, Segments, classifier_duals, nu_duals
from svmscratch.kernels import Linear
from svmscratch.solvers.fast.points import Points, Workspace, compact
from svmscratch.solvers.fast.small import BatchAnswer
from svmscratch.solvers.methods import Options, points_in_cache

# A batch has about this many variables. Fewer would mean more rounds of asking for kernel rows, and
# longer arrays would not stay in the processor's cache.
VARIABLES_AT_ONCE = 120_000
# The store's index has an entry for each class and point, and is searched in every round. Classes
# are taken in sets that keep it to about this size.
LARGEST_INDEX = 2**19


def solve_in_batches(
    specs: Sequence[Spec],
    pairs: Pairs,
    allowed_rows: Array,
    answers: Sequence[Answers],
    options: Options,
    held_out: HeldOut | None,
) -> None:
    """Fill in each spec's answers, with sigmoids if there are folds.

    `allowed_rows` says how many kernel rows each pair may hold, as `batch_rows` gives it.
    """
    kernel = specs[0].kernel
    may_centre = isinstance(kernel, Linear) and specs[0].intercept and not is_sparse(pairs.X)
    X = compact(kernel, pairs.X)
    centre = np.zeros(1)
    if may_centre:
        centre = typical_row(X[pairs.by_class[:: 1 + len(pairs.by_class) // ROWS_SAMPLED]])
    offset = math.sqrt(centre @ centre)
    most_points = min(points_in_cache(options), len(pairs.by_class))
    memory = np.empty(most_points**2)
    whole = (allowed_rows >= pairs.sizes).nonzero()[0]
    tried = ((allowed_rows < pairs.sizes) & (allowed_rows > 0)).nonzero()[0]
    # A pair that is on trial has a store to itself.
    sets = [(numbers, False) for numbers in _sets(pairs, whole) if len(numbers)]
    sets += [(numbers, True) for numbers in tried[:, None]]
    done = 0

    with threads_for(kernel, X, options) as parallel_for:
        for numbers, on_trial in sets:
            rows, first_points, class_edges = _points_of(pairs, numbers)
            variables = int(pairs.sizes[numbers].sum())
            room = memory[: allowed_rows[numbers[0]] * len(rows)] if on_trial else memory
            workspace = Workspace(room, parallel_for, on_trial)
            points = Points(kernel, X, rows, class_edges, variables, workspace, centre, offset)
            # The solver's b is off by w.centre, which is beta times these.
            centred = points.rows.features[:, : X.shape[1]]  # Two augmented columns follow them.
            along_centre = centred @ centre if may_centre else None

            most = VARIABLES_AT_ONCE if held_out is None else VARIABLES_AT_ONCE // FOLDS
            step = math.ceil(len(numbers) / (1 + variables // most))
            for first in range(0, len(numbers), step):
                points.make_room()
                some = numbers[first : first + step]
                classes = pairs.members[some].ravel()
                segments = Segments(first_points[classes], pairs.class_sizes[classes])
                batches = (_duals(spec, segments, pairs.weights[rows], points) for spec in specs)
                report = partial(options.progress, "Pairs of classes", done, pairs.count)
                found = solve_along_C(batches, points, options, report)
                row_of_variable = rows[segments.points]
                for answer, (batch, solved) in zip(answers, found, strict=True):
                    _read_back(answer, some, batch, solved, row_of_variable, along_centre)
                    if held_out is not None:
                        folds = held_out.of(row_of_variable)
                        sigmoids = batch_sigmoids(batch, solved, points, folds, options, report)
                        answer.sigmoids[some] = sigmoids
                done += len(some)


def _sets(pairs: Pairs, chosen: Array) -> Iterator[Array]:
    """The chosen pairs, in sets that each have a small enough index of stored rows."""
    if len(pairs.classes) * len(pairs.by_class) <= LARGEST_INDEX:
        yield chosen
        return
    # Put neighbouring classes into parts. Two parts together have four times the index of one.
    part_of_class = []
    part = classes = points = 0
    for size in pairs.class_sizes.tolist():
        if classes > 0 and 4 * (classes + 1) * (points + size) > LARGEST_INDEX:
            part += 1
            classes = points = 0
        classes += 1
        points += size
        part_of_class.append(part)
    first, second = np.array(part_of_class)[pairs.members[chosen]].T
    both = first * (part + 1) + second
    order = both.argsort(kind="stable")
    yield from np.split(chosen[order], np.flatnonzero(np.diff(both[order])) + 1)


def _points_of(pairs: Pairs, numbers: Array) -> tuple[Array, Array, Array]:
    """The rows of those pairs' classes, where each class starts in them, and their parts' edges."""
    is_present = np.bincount(pairs.members[numbers].ravel(), minlength=len(pairs.classes)) > 0
    rows = pairs.by_class[is_present.repeat(pairs.class_sizes)]
    sizes = np.where(is_present, pairs.class_sizes, 0)
    ends = sizes.cumsum()
    edges = np.concatenate([[0], ends[is_present]])
    if len(numbers) == 1:  # A lone pair wants both classes' parts of every row.
        edges = edges[::2]
    return rows, ends - sizes, edges


def _duals(spec: Spec, segments: Segments, weights: Array, points: Points) -> Batch:
    """The duals of the pairs that those segments lay out. Each point has a weight."""
    if "nu" in spec.settings:
        return nu_duals(segments, weights, spec.nu, points.lengths**2)
    return classifier_duals(segments, as_bounds(spec.C, weights)[segments.points], spec.intercept)


def _read_back(
    answers: Answers,
    numbers: Array,
    batch: Batch,
    found: BatchAnswer,
    row_of_variable: Array,
    along_centre: Array | None,
) -> None:
    """Copy a batch's answers into `answers`, as those pairs' beta and b."""
    segments = batch.segments
    # As in `Reduction`, an answer is divided by its margin, if it has one yet.
    margins = np.where(found.margins > 0, found.margins, 1.0)
    beta = found.beta / segments.per_variable(margins)
    b = found.multipliers.sum(axis=1) / found.multipliers.shape[1] / margins
    if along_centre is not None:
        b -= np.add.reduceat(beta * along_centre[segments.points], segments.dual_starts)

    # The first class's entries are in the row for the second, which is one less, and the reverse.
    other_classes = answers.pairs.members[numbers, ::-1] - np.array([1, 0])
    answers.beta[other_classes.ravel().repeat(segments.lengths), row_of_variable] = beta
    answers.b[numbers] = b
    answers.iterations[numbers] = found.steps
    answers.solved[numbers] = found.solved & np.isfinite(b)
    answers.exact[numbers] = found.exact
