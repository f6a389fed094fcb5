"""What the package raises and warns. Every message names the cause and the way out."""

from typing import Any


class InputError(ValueError):
    """The input cannot be used as it is."""


class TooLargeError(InputError):
    """The input is past a documented limit, and was refused before the memory was taken."""


class IndefiniteKernelError(InputError):
    """The kernel matrix is not positive semidefinite, and the request needs it to be."""


class NotSeparableError(InputError):
    """No hard margin exists.

    `certificate` is the proof: one weight u_i >= 0 per row, summing to 1, with
    sum(u_i y_i x_i) = 0 to rounding (in the kernel's feature space), and sum(u_i y_i) = 0 if there
    is an intercept. Under those weights the margins of any classifier average 0, so they cannot
    all be 1 or more.
    """

    def __init__(self, message: str, certificate: Any = None) -> None:
        super().__init__(message)
        self.certificate = certificate


class ConvergenceWarning(UserWarning):
    """The answer is the best found, but it does not meet the KKT conditions as asked."""
