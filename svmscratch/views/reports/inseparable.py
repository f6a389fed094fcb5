"""Data on which no hard margin was found, as a written report and as a record for JSON.

Its certificate is a proof only if it was checked exactly. Otherwise a very thin margin may exist.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from svmscratch.errors import Message, NotSeparableError, Option, Phrase
from svmscratch.implicit_bias import Basis, Verdict
from svmscratch.implicit_bias.verdict import outcome
from svmscratch.problem import Problem
from svmscratch.views.blocks import Block, Conclusion, Heading, Paragraph, Table, number, sentences
from svmscratch.views.reports.bias import cut_caption, rows_shown

TITLE = "Is there a hard margin?"


@dataclass(frozen=True)
class Inseparable:
    """A problem that `solve` refused, with the certificate that it gave."""

    error: NotSeparableError
    problem: Problem
    has_constant: bool  # whether a constant feature was added to the data

    @property
    def how(self) -> str:
        """The kind of boundary that was looked for, as words to follow "separable"."""
        if not self.problem.linear:
            return "by this kernel"
        return "by a hyperplane" if self.problem.intercept else "through the origin"

    @property
    def basis(self) -> Basis | None:
        return None if self.error.proved else Basis.UNDECIDABLE

    @property
    def reason(self) -> str:
        """What was found, and what to try."""
        if self.error.proved:
            found = (
                f"The data is not separable {self.how}, so there is no hard-margin SVM for "
                "descent to find."
            )
        else:
            found = (
                f"If the data can be separated {self.how}, its margin is too thin for float64, so "
                "no hard-margin SVM can be computed."
            )
        return sentences(found, self._advice)

    @property
    def _advice(self) -> str:
        if not self.problem.linear:
            return Message(
                "Raise ", Option("gamma"), " and look for equal rows with opposite labels."
            )
        if self.has_constant or self.problem.intercept:
            return "Try other classes, or more features."
        return Message(
            "If a boundary away from the origin would separate it, add ",
            Phrase("constant feature", "a constant feature"),
            ".",
        )


def certificate_blocks(found: Inseparable) -> list[Block]:
    """The certificate's weights on the rows, and why they rule out a hard margin."""
    weights = np.asarray(found.error.certificate)
    largest_first = np.argsort(-weights, kind="stable")
    rows = largest_first[: np.count_nonzero(weights)]
    points = "y x" if found.problem.linear else "y x, in the kernel's space,"
    average = f"Under the weights u below, the points {points} average to zero"
    if found.problem.intercept:
        average += ", as do the y"
    if found.error.proved:
        text = (
            f"The data has no hard margin {found.how}, and here is the proof. {average}. So the "
            "margins of any classifier average to zero too, and cannot all be positive."
        )
    else:
        text = (
            f"No hard margin was found {found.how}. {average}, but only to within rounding. So the "
            "margin, if there is one, is too thin for float64."
        )
    table = Table(
        ("row (from 0)", "weight u"),
        [(str(row), number(weights[row])) for row in rows[: rows_shown(len(rows))]],
        cut_caption(len(rows), "weights"),
    )
    return [Heading(TITLE), Paragraph(text), table]


def inseparable_blocks(found: Inseparable, subject: str) -> list[Block]:
    """The report of a check, named by `subject`, that needs a hard margin and has none."""
    title = f"{subject}: {outcome(Verdict.NOT_APPLICABLE, found.basis)}"
    return [*certificate_blocks(found), Conclusion(title, found.reason, good=False)]


def inseparable_record(found: Inseparable) -> dict[str, Any]:
    return {
        "verdict": str(Verdict.NOT_APPLICABLE),
        "basis": found.basis,
        "reason": found.reason,
        "error": None,
        "certificate": np.asarray(found.error.certificate).tolist(),
        "proved": found.error.proved,
    }
