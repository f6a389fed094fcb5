"""What `check_limit` returns."""

from dataclasses import dataclass, fields

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch._utils.frames import DataFrame, frame
from svmscratch.implicit_bias.alpha.second_order import SecondOrder
from svmscratch.implicit_bias.verdict import Basis, Verdict, outcome


@dataclass(frozen=True, eq=False, repr=False)
class Approach:
    """How far one part of the limit was from its prediction over time: real steps, then flow."""

    log_t: Array
    error: Array
    extrapolated: Array  # True where it comes from the flow

    @property
    def after_real_steps(self) -> float:
        return float(self.error[~self.extrapolated][-1])

    @property
    def final(self) -> float:
        return float(self.error[-1])

    def to_frame(self) -> DataFrame:
        """A row for each time."""
        return frame({field.name: getattr(self, field.name) for field in fields(self)})


@dataclass(frozen=True, eq=False, repr=False)
class LimitReport:
    """Where gradient descent should go, w_t = offset + direction log t, and where it went.

    With two classes, a w has the shape (d,) and a value for each point has the shape (n,). With
    more, they have the shapes (classes, d) and (n, classes), and a point's own class has 0.

    Parameters
    ----------
    verdict : Verdict
        Whether descent reached the predicted limit.
    reason : str
        Why, in a few sentences.
    classes : array
        The distinct labels, sorted.
    separable : array of bool
        The points, or pairs of a point and a wrong class, whose margins grow for ever.
    stuck : array of bool
        Those whose margins stay finite, as far as float64 can tell.
    direction : array
        w_hat: the SVM of the separable points, projected orthogonally to the stuck ones. It is 0
        if nothing is separable.
    offset : array
        v: the minimiser of the stuck points' loss, within their span. It is 0 if none is stuck.
    alpha : array
        That SVM's alpha; of many optimal ones, the one that descent picks. A stuck point has 0.
    measured_direction : array
        The slope of w against log t, orthogonally to the stuck points, at the last time reached.
        For the accelerated optimiser it is the last move, over the margins' gain during it.
    measured_offset : array
        The part of w in the span of the stuck points, at the last time reached.
    measured_alpha : array
        eta t q on the separable points, at the last time reached. For the accelerated optimiser it
        is p / |g|^2, where p is each one's share of the gradient and g = sum(p z).
    errors : dict of Approach
        For each of "offset", "direction" and "alpha" that this data has, its error over time.
    tolerance : float
        The error up to which a part counts as reached.
    step_size : float
        eta, on the summed loss, or the accelerated optimiser's step on the normalised gradient.
    steps : int
        How many real steps were taken. Anything later is extrapolated.
    second_order : SecondOrder or None
        If some margin points are weightless: the log log t term that they add.
    basis : Basis or None
        What the verdict rests on. None if the step or the run rules out a limit.
    optimiser : str
        What took the steps: "descent", which is plain gradient descent, or "accelerated".
    loss : str
        The loss's name, such as "logistic" or "softmax".
    labels : array
        The index in `classes` of each row's label.
    alpha_history : array
        The measured alphas over time, with a row for each time in `errors["alpha"]`, and a column
        for each of `alpha[alpha > 0]`. It is empty if nothing is separable.

    Examples
    --------
    >>> from svmscratch.implicit_bias import check_limit
    >>> limit = check_limit([[1, 0], [1, 0], [-1, 0], [0, 1], [1, 1]], [1, 1, 1, 1, 1])
    >>> print(limit.verdict, limit.stuck)
    holds [ True  True  True False False]
    """

    verdict: Verdict
    reason: str
    classes: Array
    separable: Array
    stuck: Array
    direction: Array
    offset: Array
    alpha: Array
    measured_direction: Array
    measured_offset: Array
    measured_alpha: Array
    errors: dict[str, Approach]
    tolerance: float
    step_size: float
    steps: int
    second_order: SecondOrder | None
    basis: Basis | None
    optimiser: str
    loss: str
    labels: Array
    alpha_history: Array

    @property
    def outcome(self) -> str:
        """The verdict and what it rests on, such as "holds by extrapolation"."""
        return outcome(self.verdict, self.basis)

    @property
    def error(self) -> float:
        """The largest of the parts' errors, at the last time reached."""
        return max((part.final for part in self.errors.values()), default=0.0)

    @property
    def extrapolated(self) -> bool:
        """Whether the measurements come from gradient flow, and not from real steps alone."""
        return any(part.extrapolated[-1] for part in self.errors.values())

    def to_frame(self) -> DataFrame:
        """A row for each point, or each pair of a point and a wrong class, with both alphas."""
        where = self.separable | self.stuck
        indices = np.nonzero(where)
        return frame(
            {
                "row": indices[0],
                "against": self.classes[indices[1]] if where.ndim == 2 else None,
                "separable": self.separable[where],
                "alpha": self.alpha[where],
                "measured_alpha": self.measured_alpha[where],
            }
        )

    def __repr__(self) -> str:
        return f"LimitReport({self.verdict}: {self.reason})"
