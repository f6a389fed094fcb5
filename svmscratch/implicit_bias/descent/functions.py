"""The function f that an iterate of descent stands for, as a Solution that can be drawn."""

from collections.abc import Iterable

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch.implicit_bias.descent.features import features
from svmscratch.implicit_bias.descent.trajectory import Trajectory
from svmscratch.solution import Solution


def scaled_functions(run: Trajectory, iterates: Iterable[Array], gamma: float) -> list[Solution]:
    """The f of each iterate, scaled so that its w is as long as that of an SVM of margin gamma."""
    problem = run.problem
    space = features(problem)
    loss = run.summed_loss
    weights = []
    intercepts = []
    for w in iterates:
        b = loss.intercept(space.Z @ w) - w @ space.centre
        length = np.hypot.reduce(np.abs(w))  # This is |w|, even where its square would overflow.
        scale = length * gamma  # The SVM's w has the length 1 / gamma.
        if scale == 0:
            scale = 1.0
        weights.append(w / scale)
        intercepts.append(b / scale)

    alphas = np.zeros((len(weights), problem.n))
    if problem.linear:
        functions = zip(alphas, intercepts, weights, strict=True)
        return [Solution(problem, alpha, b, w) for alpha, b, w in functions]
    # With a kernel, f is a sum over the points. Its weights solve w = sum(alpha_i y_i F_i).
    signed_features = space.Z + np.outer(problem.signs[problem.rows], space.centre)
    alphas[:, problem.rows] = np.linalg.lstsq(signed_features.T, np.transpose(weights))[0].T
    return [Solution(problem, alpha, b) for alpha, b in zip(alphas, intercepts, strict=True)]
