"""What the check of the alpha condition returns."""

from dataclasses import dataclass

from svmscratch._utils.arrays import Array
from svmscratch._utils.frames import DataFrame, frame, numbered
from svmscratch.implicit_bias.alpha.geometry import Geometry
from svmscratch.implicit_bias.alpha.second_order import SecondOrder
from svmscratch.implicit_bias.descent.trajectory import Trajectory
from svmscratch.implicit_bias.flow.path import Flow
from svmscratch.implicit_bias.verdict import Basis, Verdict, outcome
from svmscratch.solution import Solution


@dataclass(frozen=True, eq=False, repr=False)
class Measurement:
    """The alpha that descent shows at one time, and its relative l1 distance from the SVM's."""

    log_t: float
    alpha: Array  # for every row: as in `Trajectory.measured_alpha`
    equality_error: float  # form 1: that alpha as it stands
    orthogonal_error: float  # form 2: c_i exp(-z_i . v_t) over S, scaled to sum to 1 / gamma^2
    v: Array  # the part of w_t that is orthogonal to w_hat and inside the span of S
    extrapolated: bool
    angle: float  # of w_t from w_hat, in radians; it closes far more slowly than the errors do

    @property
    def error(self) -> float:
        """The larger of the two forms' errors."""
        return max(self.equality_error, self.orthogonal_error)


@dataclass(frozen=True, eq=False, repr=False)
class History:
    """The measured alpha at a bounded number of times: real steps first, then the flow."""

    log_t: Array
    alpha: Array  # one row for each time
    equality_error: Array
    orthogonal_error: Array
    extrapolated: Array  # True where it comes from the flow
    angle: Array

    def to_frame(self) -> DataFrame:
        """A row for each time, with both errors and every measured alpha."""
        names = ("log_t", "extrapolated", "equality_error", "orthogonal_error")
        return frame({name: getattr(self, name) for name in names} | numbered("alpha", self.alpha))


@dataclass(frozen=True, eq=False, repr=False)
class AlphaReport:
    """Whether the limit of gradient descent has the SVM's alpha, and the evidence.

    Parameters
    ----------
    verdict : Verdict
        The answer.
    reason : str
        Why, in a few sentences.
    solution : Solution
        As it was given.
    svm_alpha : array
        The alpha given; of many optimal ones, that of greatest entropy relative to the weights.
    tolerance : float
        The error up to which the condition counts as holding.
    geometry : Geometry
        That of the true optimum, even if the Solution given is not.
    trajectory : Trajectory
        The real steps.
    flow : Flow or None
        Their extrapolation, if it ran.
    real : Measurement
        What real steps reached.
    extrapolated : Measurement or None
        What the flow reached, if it ran.
    history : History
        The measured alpha and its errors over time.
    forecast_log_t : float or None
        If too early: an estimate of the log t that would be enough. There is none for a CustomLoss.
    second_order : SecondOrder or None
        If some margin points are weightless: the log log t term that they add, from the flow.
    basis : Basis or None
        What the verdict rests on. None if it follows from the data or the Solution, without a run.
    direction_error : float or None
        The angle of the last move from the SVM's w, in radians. None if the run was not judged,
        or if w stopped moving on a loss whose tail is not exponential.

    Examples
    --------
    >>> from svmscratch import Problem, solve
    >>> from svmscratch.implicit_bias import check_alpha_condition
    >>> svm = solve(Problem([[1, 1], [1, -2], [3, 0]], [1, 1, 1], intercept=False))
    >>> report = check_alpha_condition(svm)
    >>> print(report.verdict, report.measured_alpha.round(3))
    holds [0.667 0.333 0.   ]
    """

    verdict: Verdict
    reason: str
    solution: Solution
    svm_alpha: Array
    tolerance: float
    geometry: Geometry
    trajectory: Trajectory
    flow: Flow | None
    real: Measurement
    extrapolated: Measurement | None
    history: History
    forecast_log_t: float | None
    second_order: SecondOrder | None = None
    basis: Basis | None = None
    direction_error: float | None = None

    @property
    def outcome(self) -> str:
        """The verdict and what it rests on, such as "holds by extrapolation"."""
        return outcome(self.verdict, self.basis)

    @property
    def final(self) -> Measurement:
        """The measurement that the verdict rests on."""
        return self.extrapolated or self.real

    @property
    def measured_alpha(self) -> Array:
        """The alpha at the last time reached. It comes from the descent alone."""
        return self.final.alpha

    @property
    def angle(self) -> float:
        """The angle of w from the SVM's at the last time reached, in radians."""
        return self.final.angle

    @property
    def error(self) -> float | None:
        """The relative l1 distance of `measured_alpha` from `svm_alpha`; None if not applicable."""
        return None if self.verdict is Verdict.NOT_APPLICABLE else self.final.equality_error

    @property
    def orthogonal_error(self) -> float | None:
        """The same for the second form of the condition."""
        return None if self.verdict is Verdict.NOT_APPLICABLE else self.final.orthogonal_error

    def to_frame(self) -> DataFrame:
        """A row for each point: the SVM's alpha, and those measured from descent."""
        later = None if self.extrapolated is None else self.extrapolated.alpha
        return frame({"svm_alpha": self.svm_alpha, "real": self.real.alpha, "extrapolated": later})

    def __repr__(self) -> str:
        return f"AlphaReport({self.verdict}: {self.reason})"
