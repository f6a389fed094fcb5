"""The numbers behind a figure."""

from dataclasses import dataclass

from svmscratch._utils.arrays import Array


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """Gradient descent at one step size, on the mean loss. What a figure does not show is None."""

    step_size: float
    t: Array  # the steps at which the loss was kept, from 0 to the last
    loss: Array
    rises: int  # how many steps raised the loss
    last_rise: int | None
    stopped: str | None = None  # why the run ended before its last step, if it did
    margin: Array | None = None  # the normalised margin at each of `t`
    measured_t: Array | None = None  # the steps at which the next two were measured
    sharpness: Array | None = None
    test_accuracy: Array | None = None

    @property
    def threshold(self) -> float:
        """2 / step_size: the sharpness above which a step overshoots."""
        return 2 / self.step_size

    def __repr__(self) -> str:
        return f"Run({self.t[-1]:,} steps of {self.step_size:g}, rises={self.rises:,})"


@dataclass(frozen=True, eq=False)
class Experiment:
    """A figure's set-up, and its runs from the smallest step size to the largest."""

    figure: int
    runs: tuple[Run, ...]
    steps: int
    samples: int
    seed: int
    test_samples: int | None = None
    width: int | None = None
    gain: float | None = None  # the first weights have variance gain / (the layer's inputs)
