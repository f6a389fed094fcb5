"""Fitting a classifier: an SVM for each pair of classes, gathered in LIBSVM's layout."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from svmscratch._utils.advice import USE_A_FINITE_C
from svmscratch._utils.arrays import NOISE, Array, Matrix
from svmscratch._utils.progress import silent
from svmscratch.decision import support_rows
from svmscratch.errors import Message, NotSeparableError
from svmscratch.fitting.batches import checked, finished, is_usable
from svmscratch.fitting.pairs import Answers, Pairs
from svmscratch.fitting.probabilities import FOLDS, Calibration, HeldOut, sigmoid_alone
from svmscratch.fitting.result import Fit, Remarks
from svmscratch.fitting.spec import Spec
from svmscratch.formulations.nu import nu_limit
from svmscratch.formulations.scales import as_nu
from svmscratch.multiclass import Classifier
from svmscratch.solution import Solution
from svmscratch.solvers.methods import Options, batch_rows
from svmscratch.solvers.nu_margin import lowest_nu_of_copies, refuse_if_copies_cancel
from svmscratch.solvers.reduction import Reduction
from svmscratch.solvers.solve import solve_quietly


def fit_pairs(
    specs: Sequence[Spec],
    X: Matrix,
    y: Array,
    weights: Array,
    options: Options,
    calibration: Calibration | None,
) -> Iterator[Fit]:
    """A Fit for each of the specs, which differ only in C. A class with no weight is left out.

    With a `calibration`, each pair also gets a sigmoid.
    """
    pairs = Pairs.of(X, y, weights)
    if "nu" in specs[0].settings:
        _check_nu(specs[0], pairs)
    held_out = None
    fits_each = len(specs)
    if calibration is not None:
        held_out = calibration.held_out(pairs.labels, weights)
        fits_each *= 1 + FOLDS

    all_answers = [Answers(pairs) for _ in specs]
    allowed_rows = batch_rows(specs[0].kernel, X, pairs.sizes, fits_each, options, pairs.far_apart)
    batched = allowed_rows >= pairs.sizes  # A pair that fails its trial starts afresh.
    if allowed_rows.any():
        from svmscratch.fitting.pair_batches import solve_in_batches  # This loads Numba.

        with np.errstate(all="ignore"):
            solve_in_batches(specs, pairs, allowed_rows, all_answers, options, held_out)

    before = None
    for spec, answers in zip(specs, all_answers, strict=True):
        remarks = _solve_the_rest(spec, answers, batched, before, options, held_out)
        yield Fit(
            model=_classifier(spec, answers, has_sigmoids=calibration is not None),
            iterations=answers.iterations.copy(),
            remarks=remarks,
            solutions=partial(_solutions, spec, answers, options.tol),
        )
        before = answers


def _check_nu(spec: Spec, pairs: Pairs) -> None:
    """Refuse a nu that is too large or too small for some pair, with that pair's own error."""
    nu = as_nu(spec.nu)
    rows = pairs.by_class
    labels = pairs.labels[rows]
    class_totals = np.bincount(labels, pairs.weights[rows])
    if nu > nu_limit(class_totals) * (1 + NOISE):
        most_uneven = sorted([class_totals.argmin(), class_totals.argmax()])
        pairs.problem(spec, int(np.argmax((pairs.members == most_uneven).all(axis=1))))

    if spec.kernel.always_semidefinite:
        by_classes = lowest_nu_of_copies(pairs.X[rows], labels, pairs.weights[rows])
        lowest = by_classes[pairs.members[:, 0], pairs.members[:, 1]]
        if nu <= lowest.max():
            refuse_if_copies_cancel(Reduction(pairs.problem(spec, int(lowest.argmax()))))


def _solve_the_rest(
    spec: Spec,
    answers: Answers,
    batched: Array,
    before: Answers | None,
    options: Options,
    held_out: HeldOut | None,
) -> list[Remarks]:
    """Find, one pair at a time, each answer and sigmoid that no batch has given."""
    pairs = answers.pairs
    lacking = ~answers.solved
    if held_out is not None:
        lacking |= np.isnan(answers.sigmoids[:, 0])
    progress = options.progress
    remarks = []
    for pair in lacking.nonzero()[0].tolist():
        if pairs.count > 1:  # Progress is then counted in pairs, and not in one solver's steps.
            progress("Pairs of classes", pair, pairs.count)
            options = replace(options, progress=progress if options.searching else silent)
        if answers.solved[pair]:
            solution = answers.solution(spec, pair, options.tol)
        else:
            solution = _solve_alone(spec, answers, pair, batched[pair], before, options)
            answers.record(pair, solution)
            remarks.append(Remarks.of(solution))
        if held_out is not None:
            folds = held_out.of(pairs.rows(pair))
            answers.sigmoids[pair], said = sigmoid_alone(solution, folds, options)
            remarks += said
    return remarks


def _solve_alone(
    spec: Spec, answers: Answers, pair: int, batched: bool, before: Answers | None, options: Options
) -> Solution:
    """One pair's Solution, from where its batch stopped or else from its answer at the last C."""
    pairs = answers.pairs
    try:
        if batched and is_usable(answers.pair_beta(pair), answers.b[pair]):
            return finished(answers.solution(spec, pair, options.tol), options)
        start = before.solution(spec, pair, options.tol) if before else None
        return solve_quietly(pairs.problem(spec, pair, borrow=True), options.starting_from(start))
    except NotSeparableError as error:
        classes = pairs.classes[pairs.members[pair]]
        raise _renumbered(error, classes, pairs.rows(pair), len(pairs.y)) from None


def _renumbered(error: NotSeparableError, classes: Array, rows: Array, n: int) -> NotSeparableError:
    """One pair's error, naming its two classes, with a certificate for all n rows of the data."""
    if len(rows) == n:
        return error
    certificate = np.zeros(n)
    certificate[rows] = error.certificate
    first, second = classes
    way_out = Message(USE_A_FINITE_C, ".")
    if not error.proved:
        message = Message(
            f"The margin between classes {first} and {second}, if there is one, is too thin for "
            "float64: to rounding, they are not separable. ",
            way_out,
        )
        return NotSeparableError(message, certificate)
    exact = np.full(n, Fraction(0))
    exact[rows] = error.exact
    message = Message(f"Classes {first} and {second} are not separable. ", way_out)
    return NotSeparableError(message, certificate, proved=True, exact=exact.tolist())


def _solutions(spec: Spec, answers: Answers, tol: float | None) -> list[Solution]:
    """Every pair's Solution, checked."""
    solutions = []
    for pair in range(answers.pairs.count):
        solution = answers.solution(spec, pair, tol)
        solutions.append(solution if pair in answers.alone else checked(solution))
    return solutions


def _classifier(spec: Spec, answers: Answers, has_sigmoids: bool) -> Classifier:
    """The answers with LIBSVM's signs. Writing 0.0 - x for -x keeps a zero from becoming -0."""
    pairs = answers.pairs
    is_support = np.asarray(answers.beta.any(axis=0))
    support = pairs.by_class[is_support[pairs.by_class]]
    classifier = Classifier(
        classes=pairs.classes,
        kernel=spec.kernel,
        features=pairs.X.shape[1],
        support=support,
        support_counts=np.bincount(pairs.labels[support], minlength=len(pairs.classes)),
        support_vectors=support_rows(spec.kernel, pairs.X, support),
        coefficients=0.0 - answers.beta.take(support, axis=1),
        intercepts=0.0 - answers.b,
        w=None,
        sigmoids=answers.sigmoids if has_sigmoids else None,
    )
    return classifier.with_weights({pair: -w for pair, w in answers.own_weights().items()})
