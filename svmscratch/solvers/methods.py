"""The solvers by name: which one to run, where each stops, and which problems each takes.

    "smo"        the textbook SMO, on the whole kernel matrix
    "fast-smo"   a compiled SMO for large problems, also called the tuned SMO
    "qp"         the dual, by cvxopt's interior-point method
    "primal"     the primal of a linear SVM, by the same method

This is the one place that chooses among them. `choose` does so for one problem. For a model's SVMs,
`batch_rows` first picks those that `fast/small.py` solves together.

Sizes here count the dual's variables: one for each row, in regression two, and in a multiclass
problem one for each class. The formulas for times and iteration limits are empirical.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from svmscratch._utils.advice import BareOption
from svmscratch._utils.arrays import Array, Matrix, as_count, as_positive, is_sparse
from svmscratch._utils.progress import Progress, silent
from svmscratch.base_problem import BaseProblem
from svmscratch.errors import InputError, Message, Option, TooLargeError
from svmscratch.formulations import MulticlassProblem
from svmscratch.kernels import Kernel, Linear, Precomputed
from svmscratch.kkt import DEFAULT_TOL
from svmscratch.problem import classifier
from svmscratch.solution import Solution
from svmscratch.solvers.dual import Answer, DualQP, Settings
from svmscratch.solvers.fast import fast_smo
from svmscratch.solvers.gram import ClassGram, SmallClassGram
from svmscratch.solvers.smo import smo

# Up to this many variables, an answer is polished whatever `tol` allows. That takes milliseconds.
TINY = 400
# "auto" takes "smo" or "primal" if it should need less than this many seconds. That spares a small
# problem the loading of Numba, and keeps them within a few times the tuned SMO's time.
PLAIN_SECONDS = 0.04
# A model that is fitted once takes "primal" if it should need less than this. Unlike the tuned SMO,
# that needs no more steps for a large C.
PRIMAL_SECONDS = 0.1
# Up to this many features, work that grows as their square or cube is cheap.
FEW_FEATURES = 200

# Up to this many small SVMs take less time to solve one by one than Numba takes to load.
FEW_FITS = 20
# With more points than this, an SVM that is solved only once is quicker in `fast/large.py`, whose
# float32 then saves more than it costs.
MOST_BATCHED_POINTS = 4500
# A larger SVM that has a quicker solver to go to is tried in a batch with this many kernel rows.
TRIAL_ROWS = 600

# Row steps that have not converged in this many epochs leave a multiclass problem to the primal
# QP, or to polishing if it is too large for that.
EPOCHS_BEFORE_POLISHING = 4000

# Both of these solvers hold n by n matrices, and cvxopt factors one in every iteration.
MOST_ROWS = {"smo": 10_000, "qp": 5_000}
# The primal QP factors a matrix with a row per feature (or per point, if there are fewer).
MOST_PRIMAL_UNKNOWNS = 5_000
# It also holds X as a dense array.
MOST_PRIMAL_VALUES = 50_000_000
# For a multiclass problem it has that many unknowns for each class, and needs more iterations.
MOST_CLASS_UNKNOWNS = 1500


# The two QP solvers need SciPy and cvxopt, so each is imported only when it is run.
def _primal(dual: DualQP, start: Array, settings: Settings) -> Answer:
    from svmscratch.solvers.class_primal import solve_class_primal
    from svmscratch.solvers.primal import solve_primal

    if isinstance(dual.K, ClassGram | SmallClassGram):
        return solve_class_primal(dual, start, settings)
    return solve_primal(dual, start, settings)


def _qp(dual: DualQP, start: Array, settings: Settings) -> Answer:
    from svmscratch.solvers.qp import solve_qp

    return solve_qp(dual, start, settings)


METHODS: dict[str, Callable[[DualQP, Array, Settings], Answer]] = {
    "primal": _primal,
    "qp": _qp,
    "smo": smo,
    "fast-smo": fast_smo,
}


@dataclass
class Options:
    """The arguments of `solve`, checked, and three facts about a caller that fits a model."""

    method: str = "auto"
    tol: float | None = None
    max_iter: int | None = None
    record: bool = False
    cache_size: float = 200
    progress: Progress = silent
    start: Solution | None = None
    polish: bool = True

    # It fits once, and reports on each SVM, as `train` does. The estimators fit again and again.
    reporting: bool = False
    # It is one thread of a grid search, which only needs each SVM's score at `tol`.
    searching: bool = False
    # Its `tol` must hold in the units of f too, as LIBSVM's does.
    as_in_libsvm: bool = False

    def __post_init__(self) -> None:
        if self.tol is not None:
            self.tol = as_positive(self.tol, BareOption("tol"))
        if self.max_iter is not None:
            self.max_iter = as_count(self.max_iter, BareOption("max_iter"))
        self.cache_size = as_positive(self.cache_size, BareOption("cache_size"))
        names = ("auto", *METHODS)
        if self.method not in names:
            raise InputError(
                BareOption("method"), f" must be one of {', '.join(names)}, not {self.method!r}."
            )
        if self.record and self.method not in ("auto", "smo"):
            raise InputError(
                "Only the textbook SMO records its steps. Use ", Option("method", "smo"), "."
            )
        if not isinstance(self.start, Solution | None):
            raise InputError("start must be a Solution. Make one with Solution(problem, alpha).")

    def in_unit(self, unit: float) -> "Options":
        """These options for a problem of that unit, which our `tol` is a share of."""
        if not self.as_in_libsvm or self.tol is None or unit <= 1:
            return self
        # Take the tighter of the two meanings, but do not tighten it to below DEFAULT_TOL.
        tol = min(self.tol, max(self.tol / unit, DEFAULT_TOL))
        return replace(self, tol=tol, as_in_libsvm=False)

    def starting_from(self, earlier: Solution | None) -> "Options":
        """These options with that warm start, unless the problem is tiny.

        There it would save little, and it would rule out the primal QP.
        """
        if earlier is None or _variables(earlier.problem) <= TINY:
            return self
        return replace(self, start=earlier)


def choose(problem: BaseProblem, options: Options) -> str:
    """The method to run, with "auto" resolved. It raises an error if that one cannot be run."""
    if not isinstance(problem, BaseProblem):
        raise InputError(f"solve takes a Problem(X, y), not {type(problem).__name__}.")
    method = options.method
    if options.record:
        classifier(problem, "record=True")
        method = "smo"
    elif method == "auto":
        method = _automatic(problem, options)
    error = refusal(problem, method)
    if error is not None:
        raise error
    return method


def _automatic(problem: BaseProblem, options: Options) -> str:
    """The primal QP or the textbook SMO for a small problem, and otherwise the tuned SMO."""
    # The primal QP cannot use a warm start.
    suits_primal = problem.linear and problem.d <= FEW_FEATURES and options.start is None
    fits_once = suits_primal and options.reporting
    if fits_once and estimated_seconds(problem, "primal", options.tol) < PRIMAL_SECONDS:
        return "primal"
    if options.tol is not None and _variables(problem) > TINY:
        return "fast-smo"
    if isinstance(problem, MulticlassProblem):  # The textbook SMO is slow on its many groups.
        is_tiny = _variables(problem) <= TINY and refusal(problem, "primal") is None
        return "primal" if suits_primal and is_tiny else "fast-smo"
    uncompiled = "primal" if suits_primal else "smo"
    if estimated_seconds(problem, uncompiled, options.tol) > PLAIN_SECONDS:
        return "fast-smo"
    return uncompiled


def batch_rows(
    kernel: Kernel,
    X: Matrix,
    points: Array,
    fits_each: int,
    options: Options,
    looks_easy: Callable[[int], bool],
) -> Array:
    """For each of a model's SVMs, how many of its kernel rows a batch may hold.

    The SVMs have those numbers of `points` of X, and each is solved `fits_each` times, for its
    folds or its Cs. One that may hold no rows goes straight to `solve`. One that may not hold them
    all is on trial: a batch is far quicker if it has few support vectors, and otherwise gives up.
    """
    asks_for_solve = (
        options.method != "auto" or options.start or options.record or not options.polish
    )
    # Only `solve` makes a note of an indefinite kernel.
    few_or_indefinite = len(points) * fits_each <= FEW_FITS or not kernel.always_semidefinite
    if asks_for_solve or points.min() < 2 or (options.reporting and few_or_indefinite):
        return np.zeros_like(points)

    most = points_in_cache(options)
    # Float32 and the coordinate steps both need the features, and the first needs them dense.
    has_quicker_solver = isinstance(kernel, Linear) or not (
        is_sparse(X) or isinstance(kernel, Precomputed)
    )
    shares_no_rows = len(points) * fits_each == 1
    if has_quicker_solver and shares_no_rows:
        most = min(most, MOST_BATCHED_POINTS)
    rows = points.copy()
    for svm in (points > most).nonzero()[0].tolist():
        affordable = points_in_cache(options) ** 2 // points[svm]
        if not has_quicker_solver:
            rows[svm] = affordable
        elif isinstance(kernel, Linear) or looks_easy(svm):
            rows[svm] = min(affordable, TRIAL_ROWS)
        else:  # A trial that failed would mean compiling both block solvers.
            rows[svm] = 0
    return rows


def points_in_cache(options: Options) -> int:
    """The most points whose whole kernel matrix fits in the cache, in float64."""
    return math.isqrt(int(options.cache_size * 2**20) // 8)


def batch_limits(kernel: Kernel, variables: Array, options: Options) -> Array:
    """The steps that a batch may take on duals of those sizes."""
    if options.max_iter is not None:
        return np.full(len(variables), options.max_iter)
    # The linear kernel gets fewer, since the primal QP can then take over.
    steps_each = 200 if isinstance(kernel, Linear) else 2000
    return steps_each * (variables + 50)


def taking_over(partial: Solution, options: Options) -> Options:
    """The options with which `solve` finishes an SVM that a batch has left at that answer.

    Bad scaling or rounding has then stopped SMO. The primal QP suffers from neither, and polishing
    follows the tuned SMO if it falls short again. The textbook SMO would only be slower.
    """
    problem = partial.problem
    steps_left = options.max_iter and options.max_iter - partial.iterations
    if refusal(problem, "primal") is None and min(problem.d, problem.n) <= TINY:
        return replace(options, method="primal", max_iter=steps_left)
    return replace(options, method="fast-smo", start=partial, max_iter=steps_left)


def estimated_seconds(problem: BaseProblem, method: str, tol: float | None) -> float:
    """About how long "primal" or "smo" takes. It reads no clock, so the choice is repeatable."""
    n = _variables(problem)
    d = problem.X.size / problem.n  # For sparse X, this is the stored entries per row.
    if method == "primal":  # Each of some 15 iterations forms and factors a small matrix.
        return 0.01 + n * (1e-5 + 4e-9 * d * min(n, d))

    # A step moves an alpha by about 1 / k(x, x), so reaching C takes about C k(x, x) steps.
    sample = problem.X[:32, :32] if isinstance(problem.kernel, Precomputed) else problem.X[:32]
    with np.errstate(all="ignore"):
        typical_diagonal = np.abs(problem.kernel.diagonal(sample)).mean()
        steps_to_bound = np.fmin(problem.bounds.max() * typical_diagonal, 100)
    for_accuracy = 3 if tol is None else 1.5  # The tight default tolerance doubles the steps.
    steps = n * (2.5 + steps_to_bound**0.5) * for_accuracy
    kernel_work = n * n * (d + 100)
    seconds_per_step = 1e-5 + 1e-8 * n
    return float(steps * seconds_per_step + 5e-11 * kernel_work)


def settings_for(problem: BaseProblem, method: str, options: Options) -> Settings:
    """The caller's stopping rule, with the method's own in place of what was left out."""
    # An interior-point method takes `tol` as its gap, but never one looser than this.
    loosest_gap = 1e-6 if options.polish else Settings.gap
    return Settings(
        tol=options.tol or _default_tol(problem, method, options.polish),
        max_iter=options.max_iter or int(_default_limit(problem, method, options.polish)),
        progress=options.progress,
        record=options.record,
        cache_size=options.cache_size,
        gap=min(options.tol or Settings.gap, loosest_gap),
    )


def _default_tol(problem: BaseProblem, method: str, polish: bool) -> float:
    """The KKT violation at which a method stops, if the caller names none."""
    if method in ("primal", "qp"):
        return 1e-3  # On unscaled data, their duality gap of 1e-10 leaves violations near this.
    if method == "fast-smo" and problem.linear and polish and problem.d <= FEW_FEATURES:
        return 1e-4  # Coordinate steps converge slowly near the end, and polishing is cheap.
    return 1e-9  # This is near enough for polishing's first guess at the support set to be right.


def _default_limit(problem: BaseProblem, method: str, polish: bool) -> float:
    """The iterations that a method may take, if the caller names no limit.

    Well-scaled data needs a fraction of these, and past them polishing is faster.
    """
    n = _variables(problem)
    if method in ("primal", "qp"):  # Many classes need more: 130 for 20,000 rows of 26 letters.
        return 200 if isinstance(problem, MulticlassProblem) else 100
    if method == "smo":
        return 2000 + 100 * n
    if not problem.linear:
        # SMO converges very slowly to a thin hard margin, which polishing finds in seconds.
        steps_each = min(2000, n / 10) if problem.hard_margin and polish else 2000
        return 100_000 + n * steps_each
    limit = 20_000 * n
    if isinstance(problem, MulticlassProblem):  # A step is of a whole row.
        return (EPOCHS_BEFORE_POLISHING if polish else 20_000) * len(problem.rows)
    if not polish or refusal(problem, "primal") is not None:
        return limit
    # The primal QP can take over, so coordinate steps get most of the time that it would take.
    newton_cost_per_row = 1500 + problem.d * min(problem.d, n) / 15
    step_cost = 25 + 0.4 * problem.X.size / problem.n
    return min(limit, 16 * n * newton_cost_per_row / step_cost)


def refusal(problem: BaseProblem, method: str) -> InputError | None:
    """Why that method does not take this problem, found before anything large is allocated."""
    n = len(problem.rows)
    way_out = Message("Use ", Option("method", "fast-smo"), ".")
    if method == "primal":
        if not problem.linear:
            return InputError(
                "The primal needs the linear kernel. Use ",
                Option("method", "smo"),
                " or ",
                Option("method", "qp"),
                ".",
            )
        if isinstance(problem, MulticlassProblem):
            unknowns = problem.sides * min(problem.d, n)
            if unknowns > MOST_CLASS_UNKNOWNS:
                return TooLargeError(f"{problem} is too large for the primal QP. ", way_out)
        d = min(problem.d, problem.X.size)  # The size of a sparse array counts its stored entries.
        if min(n, d) > MOST_PRIMAL_UNKNOWNS or _variables(problem) * d > MOST_PRIMAL_VALUES:
            return TooLargeError(f"{n:,} x {d:,} values are too large for the primal QP. ", way_out)
    if method in MOST_ROWS:
        most = MOST_ROWS[method] // problem.sides
        if n > most:
            return TooLargeError(
                f"{n:,} rows are too large for ",
                Option("method", method),
                f", which holds the whole kernel matrix and takes up to {most:,}. ",
                way_out,
            )
    return None


def _variables(problem: BaseProblem) -> int:
    """How many variables the problem's dual has."""
    return problem.sides * len(problem.rows)
