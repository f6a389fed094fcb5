"""A Scene: all that is on the playground's table. It is points in a plane, and the settings."""

import math
from dataclasses import asdict, dataclass, fields
from typing import Any, Self

import numpy as np

from svmscratch._utils.arrays import Array, dense
from svmscratch._utils.wording import distinct, quoted
from svmscratch.base_problem import BaseProblem
from svmscratch.data import Dataset
from svmscratch.errors import InputError, TooLargeError
from svmscratch.formulations import OneClassProblem, RegressionProblem
from svmscratch.kernels import BY_NAME, Kernel, scaled_gamma
from svmscratch.problem import Problem
from svmscratch.views.plane import padded, to_scale

# Past this many, the points hide each other and a drag lags.
MOST_POINTS = 1000
LONGEST_NAME, HIGHEST_DEGREE = 200, 20
# A window's width is between this and its inverse, and no less than FINEST of its distance from 0.
WIDEST, FINEST = 1e50, 1e-9
SHAPE = (5, 4)  # the picture's width and height
CHOICES = {
    "task": ("classify", "regress", "outliers"),
    "kernel": tuple(BY_NAME),
    "view": ("svm", "smo", "descent"),
}

Point = tuple[float, float, int]  # across, up, and the label as -1 or +1


@dataclass(frozen=True)
class Scene:
    """A regression takes a point's height as its target. Only a classifier looks at its label."""

    task: str = "classify"
    C: float = 10.0
    kernel: str = "linear"
    gamma: float = 0.5
    degree: int = 2
    coef0: float = 1.0
    intercept: bool = True
    epsilon: float = 0.5
    nu: float = 0.2
    view: str = "svm"
    step: float = 0  # of SMO or of descent; infinity is the last
    window: tuple[float, ...] = (-5.0, 5.0, -4.0, 4.0)  # left, right, bottom, top
    across: str = "x0"  # the names of the axes, and then of the classes
    up: str = "x1"
    negative: str = "-1"
    positive: str = "+1"
    points: tuple[Point, ...] = ()

    def __post_init__(self) -> None:
        """Refuse what cannot be drawn. What cannot be solved is refused by `problem`."""
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                raise InputError(f"{name} is one of {', '.join(choices)}, not {quoted(value)}.")
        refuse_too_many(len(self.points))
        if not 1 <= self.degree <= HIGHEST_DEGREE:
            raise InputError(f"degree is from 1 to {HIGHEST_DEGREE}, not {self.degree}.")
        if not self.step >= 0:
            raise InputError(f"step is 0 or more, not {self.step:g}.")
        if max(map(len, (self.across, self.up, self.negative, self.positive))) > LONGEST_NAME:
            raise InputError(f"A name has over {LONGEST_NAME} characters. Shorten it.")
        if self.negative == self.positive:
            raise InputError("Both classes have the same name. Rename one.")
        if not (np.abs(self.places) < WIDEST).all():
            raise InputError(f"Every coordinate must be a number below {WIDEST:g}. Rescale them.")
        if len(self.window) != 4 or not (np.abs(self.window) < WIDEST).all():
            raise InputError("window is four numbers: the left, right, bottom and top edges.")
        low, high = self.corners
        if ((self.places < low) | (self.places > high)).any():
            object.__setattr__(self, "window", window_around(self.places, self.task))
            low, high = self.corners
        if (high - low < np.maximum(FINEST * np.abs(low), 1 / WIDEST)).any():
            raise InputError("The window is too narrow to draw. Widen it, or standardise the data.")

    @property
    def places(self) -> Array:
        return np.array(self.points, dtype=float).reshape(-1, 3)[:, :2]

    @property
    def labels(self) -> Array:
        return np.array([label for _, _, label in self.points], dtype=int)

    @property
    def corners(self) -> Array:
        """The window's lower left and upper right."""
        return np.reshape(self.window, (2, 2)).T

    @property
    def descends(self) -> bool:
        return self.view == "descent" and self.task == "classify"

    @property
    def bound(self) -> float:
        """The most that an alpha can be. Descent finds the hard margin, whatever C is."""
        return math.inf if self.descends else 1.0 if self.task == "outliers" else self.C

    @property
    def method(self) -> str:
        """With a kernel the tuned SMO is the quickest solver, since Numba is loaded only once."""
        return "auto" if self.kernel == "linear" else "fast-smo"

    def problem(self) -> BaseProblem:
        """The Problem, RegressionProblem or OneClassProblem that the scene states."""
        if not self.points:
            raise InputError("There are no points yet. Click or tap in the picture to add one.")
        X, kernel = self.places, self._kernel()
        if self.task == "outliers":
            return OneClassProblem(X, self.nu, kernel)
        if self.task == "regress":
            settings = self.C, self.epsilon, kernel, self.intercept
            return RegressionProblem(X[:, :1], X[:, 1], *settings)
        if self.intercept and len(set(self.labels)) < 2:
            raise InputError("Every point is in one class. Add a point of the other.")
        return Problem(X, self.labels, self.bound, kernel, self.intercept)

    def _kernel(self) -> Kernel:
        kind: Any = BY_NAME[self.kernel]
        return kind(**{field.name: getattr(self, field.name) for field in fields(kind)})

    @classmethod
    def of(cls, problem: BaseProblem, data: Dataset | None = None) -> Self:
        """The scene of a problem in the plane. `data` supplies the names."""
        tasks = {Problem: "classify", RegressionProblem: "regress", OneClassProblem: "outliers"}
        kernels = {kind: name for name, kind in BY_NAME.items()}
        task, kernel = tasks.get(type(problem)), kernels.get(type(problem.kernel))
        if task is None or kernel is None or problem.sample_weight is not None:
            raise InputError(
                "The playground takes a Problem, a RegressionProblem or a OneClassProblem, with a "
                "Linear, RBF, Polynomial or Sigmoid kernel and no sample_weight."
            )
        if problem.d != (d := 1 if task == "regress" else 2):
            raise InputError(f"The playground draws {d} of the {problem.d:,} features. Pick {d}.")

        places, names = dense(problem.X), list(data.feature_names) if data else ["x0", "x1"][:d]
        if isinstance(problem, RegressionProblem):
            places = np.column_stack([places, problem.y])
            names.append(data.label_name or "y" if data else "y")
        # A setting that the problem lacks starts at a value that suits the data's scale.
        found: dict[str, Any] = {"gamma": float(f"{scaled_gamma(problem.X):.2g}")}
        found["epsilon"] = float(f"{np.ptp(places[:, 1]) / 10:.1g}")
        found |= asdict(problem.kernel)  # type: ignore[call-overload]
        for name in ("C", "epsilon", "nu", "intercept"):
            found[name] = getattr(problem, name, found.get(name, getattr(cls, name)))
        found["across"], found["up"] = distinct(names, LONGEST_NAME)
        if isinstance(problem, Problem) and len(problem.classes) == 2:
            classes = [data.label_text(c) if data else str(c) for c in problem.classes.tolist()]
            found["negative"], found["positive"] = distinct(classes, LONGEST_NAME)
        points = tuple(zip(*places.T.tolist(), problem.signs.astype(int).tolist(), strict=True))
        return cls(task, kernel=kernel, window=window_around(places, task), points=points, **found)


def refuse_too_many(count: int) -> None:
    if count > MOST_POINTS:
        raise TooLargeError(
            f"The playground takes up to {MOST_POINTS:,} points, and there are {count:,}. "
            "Use a sample of them."
        )


def window_around(places: Array, task: str) -> tuple[float, ...]:
    """A window with room to spare. A regression's two axes have no common scale."""
    low, high = padded(places)
    if task != "regress":
        low, high = to_scale(low, high, SHAPE)
    digits = [4 - math.floor(math.log10(width or 1)) for width in high - low]
    return tuple(round(float(edge[k]), digits[k]) for k in (0, 1) for edge in (low, high))
