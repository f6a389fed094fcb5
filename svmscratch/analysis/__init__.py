"""Questions about answers: whether solvers agree, what is unique, and how SMO got there."""

from svmscratch.analysis.comparison import compare
from svmscratch.analysis.recover import recover_alpha

__all__ = ["compare", "recover_alpha"]
