"""What the paper says of each figure, set against what a run found."""

from dataclasses import dataclass

import numpy as np

from svmscratch.implicit_bias.experiments.results import Experiment, Run

LARGE_STEP = 0.1  # the captions report oscillation from this step size up, and none below it


@dataclass(frozen=True)
class Claim:
    step_size: float
    paper: str
    found: str
    reproduced: bool


def claims(experiment: Experiment) -> list[Claim]:
    """Judge the figure's claims by its numbers."""
    runs = experiment.runs
    if experiment.figure == 3:
        return [_margin(run) for run in runs if run.step_size >= LARGE_STEP]
    judged = [judge(run) for run in runs for judge in (_loss, _sharpness)]
    return [*judged, _accuracy(*runs)] if experiment.figure == 1 else judged


def _loss(run: Run) -> Claim:
    found = f"rose in {run.rises:,} of {run.t[-1]:,} steps"
    found += f", last at step {run.last_rise:,}" if run.rises else ""
    found += f"; from {run.loss[0]:.3g} to {run.loss[-1]:.3g}"
    fell = bool(run.loss[-1] < run.loss[0]) and not run.stopped
    if run.step_size >= LARGE_STEP:
        return Claim(run.step_size, "the loss oscillates, yet falls", found, fell and run.rises > 0)
    return Claim(run.step_size, "the loss only falls", found, fell and run.rises == 0)


def _sharpness(run: Run) -> Claim:
    assert run.sharpness is not None and run.measured_t is not None
    above, edge = run.measured_t[run.sharpness >= run.threshold], f"{run.threshold:g}"
    found = f"peak {run.sharpness.max():.4g}; above in {len(above)} of {len(run.sharpness)} "
    found += f"measurements, last at step {above[-1]:,}" if len(above) else "measurements"
    if run.step_size >= LARGE_STEP:
        return Claim(run.step_size, f"the sharpness can exceed {edge}", found, len(above) > 0)
    below = bool((run.sharpness < run.threshold).all()) and not run.stopped
    return Claim(run.step_size, f"the sharpness is always below {edge}", found, below)


def _accuracy(small: Run, large: Run) -> Claim:
    assert small.test_accuracy is not None and large.test_accuracy is not None
    ours, other = large.test_accuracy[-1], small.test_accuracy[-1]
    return Claim(
        large.step_size,
        f"better test accuracy than at {small.step_size:g}",
        f"{ours:.2%} against {other:.2%}, at the end",
        bool(ours > other) and not (small.stopped or large.stopped),
    )


def _margin(run: Run) -> Claim:
    """The paper speaks only of margin maximisation: taken as positive, and growing late on."""
    assert run.margin is not None
    half, wrong = len(run.t) // 2, np.flatnonzero(run.margin <= 0)
    before, after = run.margin[half], run.margin[-1]
    found = f"{before:.3g} at step {run.t[half]:,} and {after:.3g} at step {run.t[-1]:,}"
    if after > 0 and len(wrong):
        found += f"; positive from step {run.t[wrong[-1] + 1]:,}"
    grew = bool(after > max(before, 0)) and not run.stopped
    return Claim(run.step_size, "the normalised margin turns positive and grows", found, grew)
