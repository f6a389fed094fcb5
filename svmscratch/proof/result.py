"""`Proof`, which `prove` returns: the verdict, the exact optimum, and a certificate to save."""

import json
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from svmscratch._utils.files import atomic_write
from svmscratch.errors import InputError
from svmscratch.proof.intervals import Interval


@dataclass(frozen=True, eq=False, repr=False)
class Proof:
    """What `prove` established about a Solution.

    Attributes
    ----------
    proved : bool
        Whether the Solution was shown to be the optimum, with an `error` below 1e-6.
    reason : str
        How that was shown, or why it was not.
    error : float
        An upper bound on the Solution's distance from the exact optimum: the largest relative
        error in its f, in its w, and in an alpha whose row is off the margin. It is infinite if no
        optimum was found.
    method : str or None
        "fractions", "intervals" or "duality gap". None if no optimum was found.
    alpha, b, w
        The exact optimum's, even if the Solution is wrong. They are Fractions, or for the RBF
        kernel Intervals. Only the linear kernel has a w, and the duality gap gives no alpha.
        For a MulticlassProblem, alpha and w are lists of lists, in the Solution's shapes.
    certificate : dict or None
        What `save` writes, if the Solution was proved.
    """

    proved: bool
    reason: str
    error: float = math.inf
    method: str | None = None
    alpha: Sequence[Any] | None = None
    b: Fraction | Interval | None = None
    w: list[Any] | None = None
    certificate: dict[str, Any] | None = None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the problem and the answer as JSON, for `svmscratch verify` to check."""
        if self.certificate is None:
            raise InputError(f"There is no certificate to save. {self.reason}")
        lines = [f"{json.dumps(key)}: {json.dumps(part)}" for key, part in self.certificate.items()]
        with atomic_write(path) as file:
            file.write(("{\n" + ",\n".join(lines) + "\n}\n").encode())

    def __repr__(self) -> str:
        verdict = "proved" if self.proved else "not proved"
        return f"Proof({verdict}: {self.reason})"
