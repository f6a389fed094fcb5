"""Scene, the whole state of the playground: the points, the model's settings and the view."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from svmscratch._utils.arrays import Array, dense, read_only
from svmscratch._utils.wording import distinct, quoted
from svmscratch.base_problem import BaseProblem
from svmscratch.errors import InputError, TooLargeError
from svmscratch.fitting.spec import KINDS, Spec
from svmscratch.formulations import RegressionProblem
from svmscratch.kernels import BY_NAME, Kernel, scaled_gamma
from svmscratch.problem import Problem
from svmscratch.views.plane.coordinates import UNNAMED_FEATURES, feature_names
from svmscratch.views.plane.window import Window

if TYPE_CHECKING:
    from svmscratch.data import Dataset

# Past this many, the points hide each other and a drag lags.
MOST_POINTS = 1000
LONGEST_NAME = 200  # characters, so that any scene fits in a request
HIGHEST_DEGREE = 20
# No coordinate is above this, and no window is narrower than its inverse.
LARGEST_COORDINATE = 1e50
# A window's width is at least this share of its distance from 0, or rounding would show.
NARROWEST_WINDOW = 1e-9
PICTURE_SHAPE = (5, 4)  # the proportions of its width and height
SCALE_TOLERANCE = 0.4  # Scales that differ by a smaller share than this need no remark.
CHOICES = {
    "task": ("classify", "regress", "outliers"),
    "kernel": tuple(BY_NAME),
    "view": ("svm", "smo", "descent"),
}
KIND_OF_TASK = {"classify": "C-SVC", "regress": "epsilon-SVR", "outliers": "one-class"}

Point = tuple[float, float, int]  # the two coordinates, and the label as -1 or +1


@dataclass(frozen=True)
class Scene:
    """What the playground shows. Its fields are the keys of a link, so they keep their names.

    A regression takes a point's height as its target. Only a classifier looks at its label.
    """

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
    across: str = UNNAMED_FEATURES[0]  # the names of the axes, and then of the classes
    up: str = UNNAMED_FEATURES[1]
    negative: str = "-1"
    positive: str = "+1"
    points: tuple[Point, ...] = ()

    def __post_init__(self) -> None:
        """Refuse what cannot be drawn. What cannot be solved is refused by `problem`."""
        for name, choices in CHOICES.items():
            value = getattr(self, name)
            if value not in choices:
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
        if not (np.abs(self.places) < LARGEST_COORDINATE).all():
            raise InputError(
                f"Every coordinate must be a number below {LARGEST_COORDINATE:g}. Rescale them."
            )
        self._check_window()

    def _check_window(self) -> None:
        """Refuse a window that cannot be drawn, and replace one that leaves a point out."""
        if len(self.window) != 4 or not (np.abs(self.window) < LARGEST_COORDINATE).all():
            raise InputError("window is four numbers: the left, right, bottom and top edges.")
        low, high = self.corners
        if ((self.places < low) | (self.places > high)).any():
            object.__setattr__(self, "window", window_around(self.places, self.task))
            low, high = self.corners
        narrowest = np.maximum(NARROWEST_WINDOW * np.abs(low), 1 / LARGEST_COORDINATE)
        if (high - low < narrowest).any():
            raise InputError("The window is too narrow to draw. Widen it, or standardise the data.")

    @cached_property
    def places(self) -> Array:
        """The points' coordinates, with a row for each point."""
        return read_only(np.array(self.points, dtype=float).reshape(-1, 3)[:, :2])

    @cached_property
    def labels(self) -> Array:
        return read_only(np.array([label for _, _, label in self.points], dtype=int))

    @property
    def corners(self) -> Array:
        """The window's lower left and upper right."""
        return np.reshape(self.window, (2, 2)).T

    @property
    def descends(self) -> bool:
        """Whether it shows gradient descent, which only a classifier has."""
        return self.view == "descent" and self.task == "classify"

    @property
    def bound(self) -> float:
        """The most that an alpha can be. Descent finds the hard margin, whatever C is."""
        if self.descends:
            return math.inf
        return 1.0 if self.task == "outliers" else self.C

    @property
    def to_scale(self) -> bool:
        """Whether the two axes have about one scale, so that distances look as they are."""
        low, high = self.corners
        units_across, units_up = (high - low) / PICTURE_SHAPE
        return math.isclose(units_across, units_up, rel_tol=SCALE_TOLERANCE)

    def problem(self) -> BaseProblem:
        """The Problem, RegressionProblem or OneClassProblem that the scene states."""
        if not self.points:
            raise InputError("There are no points yet. Click or tap in the picture to add one.")
        X = self.places
        kind = KIND_OF_TASK[self.task]
        spec = Spec(kind, self.chosen_kernel(), self.bound, self.nu, self.epsilon, self.intercept)
        if self.task == "regress":
            return spec.problem(X[:, :1], X[:, 1])
        if self.task == "classify" and self.intercept and len(set(self.labels)) < 2:
            raise InputError("Every point is in one class. Add a point of the other.")
        return spec.problem(X, self.labels)

    def chosen_kernel(self) -> Kernel:
        """The named kernel, with those of gamma, degree and coef0 that it takes."""
        kind: Any = BY_NAME[self.kernel]
        return kind(**{field.name: getattr(self, field.name) for field in fields(kind)})

    @classmethod
    def of(cls, problem: BaseProblem, data: Dataset | None = None) -> Self:
        """The scene of a problem in the plane. `data` supplies the names."""
        tasks = {KINDS[kind].problem: task for task, kind in KIND_OF_TASK.items()}
        task = tasks.get(type(problem))
        kernel_names = {kind: name for name, kind in BY_NAME.items()}
        kernel = kernel_names.get(type(problem.kernel))
        if task is None or kernel is None or problem.sample_weight is not None:
            raise InputError(
                "The playground takes a Problem, a RegressionProblem or a OneClassProblem, with a "
                "Linear, RBF, Polynomial or Sigmoid kernel and no sample_weight."
            )
        d = 1 if task == "regress" else 2
        if problem.d != d:
            raise InputError(f"The playground draws {d} of the {problem.d:,} features. Pick {d}.")

        places = dense(problem.X)
        if isinstance(problem, RegressionProblem):
            places = np.column_stack([places, problem.y])
        points = tuple(zip(*places.T.tolist(), problem.signs.astype(int).tolist(), strict=True))
        others: dict[str, Any] = _settings(problem, places) | _names(problem, data)
        return cls(task, kernel=kernel, window=window_around(places, task), points=points, **others)


def refuse_too_many(count: int) -> None:
    if count > MOST_POINTS:
        raise TooLargeError(
            f"The playground takes up to {MOST_POINTS:,} points, and there are {count:,}. "
            "Use a sample of them."
        )


def window_around(places: Array, task: str) -> tuple[float, ...]:
    """The left, right, bottom and top edges of a window that holds those places."""
    window = Window.around(places)
    if task != "regress":  # A regression's feature and its target have no common scale.
        window = window.to_scale(PICTURE_SHAPE)
    edges = []
    for low, high in (window.x, window.y):
        # Five digits of the width are finer than a pixel, and keep links short.
        width = high - low
        digits = 4 - math.floor(math.log10(width or 1))
        edges += [round(float(low), digits), round(float(high), digits)]
    return tuple(edges)


def _settings(problem: BaseProblem, places: Array) -> dict[str, Any]:
    """The problem's settings. If it has no gamma or no epsilon, they suit the data's scale."""
    settings = {
        "gamma": float(f"{scaled_gamma(problem.X):.2g}"),
        "epsilon": float(f"{np.ptp(places[:, 1]) / 10:.1g}"),
    }
    settings |= asdict(problem.kernel)  # type: ignore[call-overload]
    for name in ("C", "epsilon", "nu", "intercept"):
        if hasattr(problem, name):
            settings[name] = getattr(problem, name)
    return settings


def _names(problem: BaseProblem, data: Dataset | None) -> dict[str, str]:
    """The names of the two axes, and of a classifier's two classes."""
    axes = list(feature_names(data, problem.d))
    if isinstance(problem, RegressionProblem):
        target_name = None if data is None else data.label_name
        axes.append(target_name or "y")
    names = {}
    names["across"], names["up"] = distinct(axes, LONGEST_NAME)
    if isinstance(problem, Problem) and len(problem.classes) == 2:
        text_of = str if data is None else data.label_text
        classes = [text_of(label) for label in problem.classes.tolist()]
        names["negative"], names["positive"] = distinct(classes, LONGEST_NAME)
    return names
