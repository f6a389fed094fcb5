"""The function that descent has learnt at any time in a report's history, as a Solution."""

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch.implicit_bias.alpha.report import AlphaReport
from svmscratch.implicit_bias.descent.functions import scaled_functions
from svmscratch.solution import Solution


def learnt_functions(report: AlphaReport, records: Array) -> list[Solution]:
    """Descent's f at those indices of the history, scaled so that its w is as long as the SVM's."""
    iterates = [_iterate_at(report, record) for record in records]
    return scaled_functions(report.trajectory, iterates, report.geometry.gamma)


def _iterate_at(report: AlphaReport, record: int) -> Array:
    """The recorded w that is nearest in log t to that entry of the history."""
    log_t = report.history.log_t[record]
    if report.history.extrapolated[record] and report.flow is not None:
        return report.flow.w[np.argmin(np.abs(report.flow.log_t - log_t))]
    # The search runs backwards, because step 0 is given the same log t as step 1.
    steps = report.trajectory.t[::-1]
    distances = np.abs(np.log(np.maximum(steps, 1)) - log_t)
    return report.trajectory.w[::-1][np.argmin(distances)]
