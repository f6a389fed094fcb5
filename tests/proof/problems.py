"""Small problems of every model, ordinary and degenerate."""

import math

import numpy as np

from svmscratch import (
    RBF,
    Linear,
    NuProblem,
    NuRegressionProblem,
    OneClassProblem,
    Polynomial,
    Problem,
    RegressionProblem,
)

KERNELS = {"linear": Linear(), "poly": Polynomial(2, 0.5, 1), "rbf": RBF(0.7)}
MODELS = [
    "C-SVC",
    "C-SVC through the origin",
    "hard C-SVC",
    "nu-SVC",
    "epsilon-SVR",
    "epsilon-SVR through the origin",
    "hard epsilon-SVR",
    "nu-SVR",
    "one-class",
]


def ordinary(model, kernel, seed=0, weighted=True):
    rng, kernel = np.random.default_rng(seed), KERNELS[kernel]
    labels = np.repeat([-1, 1], 6)
    X = (rng.normal(size=(12, 2)) + 0.7 * labels[:, None] + 1).round(2)
    targets = (X @ [1, -0.5] + rng.uniform(-0.3, 0.3, 12)).round(2)
    weights = np.array([1, 0.5, 2, 0, 1.3, 1] * 2) if weighted else None
    intercept = "origin" not in model
    if model == "hard C-SVC":
        return Problem(X + 3 * labels[:, None], labels, math.inf, kernel, True, weights)
    if "C-SVC" in model:
        return Problem(X, labels, 2.0, kernel, intercept, weights)
    if model == "nu-SVC":
        return NuProblem(X, labels, 0.85, kernel, weights)
    if model == "hard epsilon-SVR":
        return RegressionProblem(X, targets, math.inf, 0.35, kernel, True, weights)
    if "epsilon-SVR" in model:
        return RegressionProblem(X, targets, 2.0, 0.1, kernel, intercept, weights)
    if model == "nu-SVR":
        return NuRegressionProblem(X, targets, 0.3, 0.4, kernel, weights)
    return OneClassProblem(X + 3, 0.3, kernel, weights)


SQUARE, HALVES = [[0, 0], [0, 1], [2, 0], [2, 1]], [-1, -1, 1, 1]
XOR = [[1, 1], [-1, -1], [1, -1], [-1, 1]]
CLOUD = np.random.default_rng(0).normal(size=(30, 2))
DEGENERATE = {
    "symmetric": Problem(SQUARE, HALVES),
    "symmetric, RBF": Problem(XOR, HALVES, kernel=RBF(0.25)),
    "one support vector": Problem([[1, 0.1], [30, 4], [-25, -3]], [1, 1, -1], intercept=False),
    "w = 0 and f = 0": Problem(XOR, HALVES, C=1, intercept=False),
    "w = 0": Problem([[-2, -2], [2, -2], [0, 2.5], [0, 0]], [1, 1, 1, -1], C=1),
    "w = 0, polynomial": Problem(XOR, HALVES, C=1, kernel=Polynomial(1), intercept=False),
    "equal rows, RBF": Problem([[0], [0], [2], [2], [3]], [-1, -1, 1, 1, 1], 9, RBF(1)),
    "tiny C": Problem(CLOUD, CLOUD[:, 0] > 0, C=1e-9, intercept=False),
    "huge scale": Problem(CLOUD * 1e8, CLOUD[:, 0] > 0),
    "far row": Problem([[0], [1], [1e9]], [-1, 1, 1]),
    "tiny nu": OneClassProblem(CLOUD, 1e-5, RBF(0.5)),
    "centred one-class": OneClassProblem(XOR, 1.0),
    "tiny nu-SVR": NuRegressionProblem(CLOUD, CLOUD[:, 0], 1, 1e-5),
    "nu-SVR with no tube": NuRegressionProblem([[0], [1], [2]], [0, 1, 2], 10, 0.9),
    "a far row of weight 0": RegressionProblem(
        [[0], [1], [2], [1e7]], [0, 1, 2, 1e7], 10, sample_weight=[1, 1, 1, 0]
    ),
    "a wild target": RegressionProblem([[0], [1], [2], [1]], [1.7e6, 1700010, 1700020, 0], 100),
    "w far below b": Problem([[0], [1e-8], [5e-8]], [-1, 1, 1], C=1),
    "targets far from 0": RegressionProblem(CLOUD, CLOUD[:, 0] ** 2 + 1e6),
}
