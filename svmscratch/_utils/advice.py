"""Pieces of advice that several messages share, with the options that they name kept as data."""

import numpy as np

from svmscratch._utils.arrays import Matrix, dense_columns, is_sparse
from svmscratch.errors import Message, Option, Phrase

# A feature whose root mean square is between these is near enough to being standardised.
USUAL_SIZES = (1e-3, 10.0)


class BareOption(Option):
    """An option that a sentence names without a value, as in "lower C" or "raise max_iter".

    Python shows the keyword alone, and the command line shows its flag.
    """

    def __str__(self) -> str:
        return self.name


USE_A_FINITE_C = Message("Use a finite C, such as ", Option("C", 1))
CONSTANT_FEATURE = Phrase("constant feature", "a constant feature")

# This follows the verb "standardise". `solve` has no keyword for it, so Python says what it means.
HOW_TO_STANDARDISE = Message("(", Phrase("standardising", "to mean 0 and variance 1"), ")")


def is_mostly_full(X: Matrix) -> bool:
    """Whether a sparse matrix stores over half of the values in the columns that have any."""
    return bool(2 * X.nnz > X.shape[0] * len(np.unique(X.indices)))


def standardising_may_help(X: Matrix) -> bool:
    """Whether some feature is far from unit size. Standardising harms data that is mostly zeros."""
    if is_sparse(X):
        if not is_mostly_full(X):
            return False
        X, _ = dense_columns(X)
    with np.errstate(over="ignore", under="ignore"):
        sizes = np.sqrt(np.einsum("ij,ij->j", X, X) / len(X))
    least, most = USUAL_SIZES
    return bool((sizes > most).any() or ((sizes > 0) & (sizes < least)).any())
