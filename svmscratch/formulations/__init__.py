"""The rest of the SVM family. Each kind states its primal and its dual, as `problem.py` does."""

from svmscratch.formulations.multiclass import MulticlassProblem
from svmscratch.formulations.nu import NuProblem
from svmscratch.formulations.one_class import OneClassProblem
from svmscratch.formulations.regression import NuRegressionProblem, RegressionProblem

__all__ = [
    "MulticlassProblem",
    "NuProblem",
    "NuRegressionProblem",
    "OneClassProblem",
    "RegressionProblem",
]
