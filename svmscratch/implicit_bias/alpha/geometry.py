"""The hard-margin SVM in the paper's terms, and which of the paper's assumptions the data meets.

The paper is Wu, Braverman and Lee (2023). Its theorems are stated with the SVM's margin gamma, the
next margin theta, and the set S of points on the margin. Its assumptions are numbered 1 to 3B.
"""

from dataclasses import dataclass

from svmscratch._utils.arrays import EPS, Array, Matrix, read_only
from svmscratch._utils.wording import listing
from svmscratch.implicit_bias.alpha.margin_points import MarginPoints
from svmscratch.implicit_bias.descent.features import hard_margin_problem, problem_of
from svmscratch.implicit_bias.descent.points import rank_of, signed_points
from svmscratch.solution import Solution


@dataclass(frozen=True)
class Assumption:
    """One of the paper's assumptions, and whether this data meets it."""

    name: str  # the paper's number for it
    statement: str
    met: bool
    needed: bool  # the alpha condition has no meaning without it
    detail: str


@dataclass(frozen=True, eq=False, repr=False)
class Geometry:
    """The hard-margin SVM, in the paper's terms.

    With a kernel, the points are features F for which K = F F^T. With an intercept, they are
    measured from a point on the SVM's boundary, and the ranks count y_i as one more column.

    Parameters
    ----------
    gamma : float
        The smallest margin of the unit vector along w_hat.
    theta : float
        The second smallest. It is infinite if every point is on the margin.
    on_margin : array
        S: the rows with z_i . w_hat = 1, which can be more than the support.
    weightless : array
        The rows of S whose alpha is 0 in every optimum.
    margin_rank : int
        The rank of the points of S.
    data_rank : int
        The rank of all the points.
    rate : float
        The r with which the measured alpha's error falls as t^-r. It is 0 if a row is weightless.
    alpha : array
        The optimal alpha that descent picks: that of greatest entropy, relative to the sample
        weights c. It maximises -sum alpha_i log(alpha_i / c_i).
    v : array or None
        The minimiser of G(v) = sum over S of c_i exp(-z_i . v), orthogonal to w_hat. In the report
        on a loss with the tail a exp(-k m), it is divided by k.
    assumptions : tuple of Assumption
        The paper's assumptions, and whether each is met.

    Examples
    --------
    >>> from svmscratch import Problem, solve
    >>> from svmscratch.implicit_bias import margin_geometry
    >>> svm = solve(Problem([[1, 1], [1, -2], [3, 0]], [1, 1, 1], intercept=False))
    >>> margin_geometry(svm).on_margin
    array([0, 1])
    """

    gamma: float
    theta: float
    on_margin: Array
    weightless: Array
    margin_rank: int
    data_rank: int
    rate: float
    alpha: Array
    v: Array | None
    assumptions: tuple[Assumption, ...]

    @property
    def independent(self) -> bool:
        """Whether the points of S are linearly independent. If so, only one alpha is optimal."""
        return self.margin_rank == len(self.on_margin)


def margin_geometry(solution: Solution) -> Geometry:
    """The geometry of an exact solution, with an audit of the paper's assumptions.

    Parameters
    ----------
    solution : Solution
        Any hard-margin SVM.

    Returns
    -------
    Geometry
        The margins, the points on the margin, and the rate at which descent nears its limit.

    Examples
    --------
    >>> from svmscratch import Problem, solve
    >>> svm = solve(Problem([[1, 1], [1, -2], [3, 0]], [1, 1, 1], intercept=False))
    >>> geometry = margin_geometry(svm)
    >>> print(round(geometry.gamma, 9), round(geometry.theta, 9))
    1.0 3.0
    """
    return geometry_of(MarginPoints(solution))


def geometry_of(svm: MarginPoints) -> Geometry:
    solution = svm.solution
    problem = solution.problem
    margin_rank = svm.U.shape[1]  # U has a column for each dimension that the points of S span.
    # A kernel's features are independent, or they would not have been kept.
    data_rank = rank_of(svm.Z) if problem.linear else svm.d
    if problem.intercept:
        data_rank += 1
    data_rank = max(data_rank, margin_rank)

    weightless = problem.rows[svm.weightless]
    v = None
    if not len(weightless):
        w_tilde, _ = svm.constant_part
        v = svm.orthogonal_part(w_tilde)
    return Geometry(
        gamma=solution.gamma,
        theta=solution.gamma * svm.next_margin,
        on_margin=read_only(problem.rows[svm.S]),
        weightless=read_only(weightless),
        margin_rank=margin_rank,
        data_rank=data_rank,
        rate=svm.rate,
        alpha=svm.in_all_rows(svm.alpha),
        v=v,
        assumptions=(
            _separable(solution),
            _short_points(svm.radius),
            _full_rank(data_rank, svm.d + 1 if problem.intercept else svm.d),
            _margin_spans_data(margin_rank, data_rank),
            _positive_alphas(weightless),
        ),
    )


def hard_margin_points(solution: Solution) -> Matrix:
    """The points z_i of a Solution, if it answers the paper's own problem."""
    Z = signed_points(problem_of(solution))
    hard_margin_problem(solution)  # This refuses a soft margin.
    return Z


def name_rows(rows: Array) -> str:
    """'row 3' or 'rows 3, 5', for a sentence."""
    noun = "rows" if len(rows) > 1 else "row"
    return f"{noun} {listing(rows, 10)}"


def _separable(solution: Solution) -> Assumption:
    """The data of a hard-margin Solution always is."""
    statement = "separable" if solution.problem.intercept else "separable with b = 0"
    detail = f"geometric margin {solution.gamma:.6g}"
    return Assumption("1", statement, met=True, needed=True, detail=detail)


def _short_points(radius: float) -> Assumption:
    met = radius <= 1 + 4 * EPS
    detail = f"the longest is {radius:.4g}"
    if not met:
        detail += f"; harmless: dividing x by that multiplies eta by {radius**2:.4g}"
    return Assumption("2A", "every |x| <= 1", met, needed=False, detail=detail)


def _full_rank(data_rank: int, dimension: int) -> Assumption:
    met = data_rank == dimension
    detail = f"rank {data_rank} of {dimension}"
    if not met:
        detail += "; harmless: descent stays in the data's span"
    return Assumption("2B", "the data has full rank", met, needed=False, detail=detail)


def _margin_spans_data(margin_rank: int, data_rank: int) -> Assumption:
    met = margin_rank == data_rank
    detail = f"rank {margin_rank} of {data_rank}"
    if not met:
        detail += "; the alphas still match, but they determine v only within that span"
    return Assumption("3A", "margin points span the data", met, needed=False, detail=detail)


def _positive_alphas(weightless: Array) -> Assumption:
    met = len(weightless) == 0
    if met:
        detail = "some optimum gives weight to all of them"
    else:
        detail = f"alpha = 0 in every optimum at {name_rows(weightless)}"
    return Assumption("3B", "margin points have alpha > 0", met, needed=True, detail=detail)
