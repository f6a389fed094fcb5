"""What fitting returns: the model, and how each of its SVMs was solved."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from svmscratch._utils.arrays import Array
from svmscratch.decision import DecisionFunction
from svmscratch.multiclass import Classifier
from svmscratch.solution import Solution


@dataclass(frozen=True)
class Remarks:
    """What a Solution said of itself. Unlike the Solution, this holds none of the data."""

    classes: tuple[object, ...]  # its pair of classes, or none
    in_fold: bool  # whether it was one of the SVMs behind the probabilities
    warning: str
    notes: tuple[str, ...]  # the others
    rescued: bool

    @classmethod
    def of(cls, solution: Solution, in_fold: bool = False) -> Self:
        classes = getattr(solution.problem, "classes", None)
        return cls(
            classes=() if classes is None else tuple(classes.tolist()),
            in_fold=in_fold,
            warning=solution.warning,
            notes=tuple(note for note in solution.notes if note != solution.warning),
            rescued=bool(solution.rescued_by),
        )


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted model. An SVM that was solved in a batch has no remarks, as nothing went wrong."""

    model: Classifier | DecisionFunction
    iterations: Array  # for each SVM
    remarks: list[Remarks]
    # This makes and checks each SVM's Solution. It reads the data that the model was fitted to.
    solutions: Callable[[], list[Solution]]

    @property
    def warnings(self) -> list[str]:
        """For each of the model's own SVMs that did not converge, why not."""
        return [said.warning for said in self.remarks if said.warning and not said.in_fold]
