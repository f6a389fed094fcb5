"""What the package raises and warns. Every message names the cause and the way out."""

from typing import Any


class InputError(ValueError):
    """The input cannot be used as it is. It is a ValueError.

    Examples
    --------
    >>> from svmscratch import Problem
    >>> try:
    ...     Problem([[0], [1]], [0, 1], C=-1)
    ... except InputError as error:
    ...     print(error)
    C must be positive (math.inf for a hard margin), not -1.
    """


class TooLargeError(InputError):
    """The input is past a documented limit, and was refused before the memory was taken."""


class IndefiniteKernelError(InputError):
    """The kernel matrix is not positive semidefinite, and the request needs it to be."""


class NotSeparableError(InputError):
    """No hard margin exists, or none that is wide enough for float64. `proved` says which.

    Parameters
    ----------
    message : str
        Which rows cannot all be right, and the way out.
    certificate : array of shape (n,)
        One weight u_i >= 0 per row, summing to 1, with sum(u_i y_i x_i) = 0 to rounding (in the
        kernel's feature space), and sum(u_i y_i) = 0 if there is an intercept. Under those
        weights the margins of any classifier average 0, so they cannot all be 1 or more.
    proved : bool
        Whether those sums were shown to be exactly 0, with each number of the data read as its
        shortest decimal. If not, there may be a margin that is too thin for float64.
    exact : list of Fraction, optional
        If it is proved, the weights for which they are 0. `certificate` is these, rounded.

    Examples
    --------
    >>> from svmscratch import Problem, solve
    >>> try:
    ...     solve(Problem([[0], [1], [2]], [1, -1, 1]))
    ... except NotSeparableError as error:
    ...     print(error.certificate, error.proved, *error.exact)
    [0.25 0.5  0.25] True 1/4 1/2 1/4
    """

    def __init__(
        self, message: str, certificate: Any = None, proved: bool = False, exact: Any = None
    ) -> None:
        super().__init__(message)
        self.certificate = certificate
        self.proved = proved
        self.exact = exact


class NoTubeError(InputError):
    """No function is within epsilon of every target, or none that float64 can hold.

    `certificate` weighs the rows that show it, and `proved` says whether it does so exactly.
    """

    def __init__(self, message: str, certificate: Any = None, proved: bool = False) -> None:
        super().__init__(message)
        self.certificate = certificate
        self.proved = proved


class ConvergenceWarning(UserWarning):
    """The answer is the best found, but it does not meet the KKT conditions as asked.

    Examples
    --------
    >>> import warnings
    >>> from svmscratch import Problem, solve
    >>> with warnings.catch_warnings(record=True) as caught:
    ...     warnings.simplefilter("always", ConvergenceWarning)
    ...     solution = solve(Problem([[0], [1], [3]], [1, -1, 1], C=9), "smo", max_iter=1)
    >>> print(len(caught), solution.status)
    1 iteration-limit
    """
