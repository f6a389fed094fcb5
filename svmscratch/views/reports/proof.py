"""A Proof in words and a table, and as a JSON record."""

from decimal import Decimal
from fractions import Fraction
from typing import Any

from svmscratch._utils.wording import how_many_to_show
from svmscratch.base_problem import BaseProblem
from svmscratch.proof.intervals import Interval
from svmscratch.proof.result import Proof
from svmscratch.views.blocks import Block, Conclusion, Heading, Paragraph, Table, number
from svmscratch.views.reports.solver import problem_text

MOST_SHOWN = 8  # The table has about this many entries of w, and this many alphas.
LONGEST_FRACTION = 10**15  # One with a larger numerator or denominator is described, not shown.


def proof_blocks(proof: Proof, problem: BaseProblem) -> list[Block]:
    """What a proof is, and then its verdict, which is the last block."""
    text = (
        f"This SVM has {problem_text(problem)}. A KKT check in float64 has to allow for rounding, "
        "and a proof does not. It reads each number of the data as an exact decimal, finds the "
        "exact optimum, and measures the solver's answer against that."
    )
    title = "The SVM is proved optimal" if proof.proved else "The SVM is not proved"
    return [Heading("The proof"), Paragraph(text), Conclusion(title, proof.reason, proof.proved)]


def exact_optimum(proof: Proof) -> list[Block]:
    """A table of b, the first entries of w, and the first alphas that are not 0."""
    if proof.b is None:
        return []
    weights = [(f"w[{k}]", entry) for k, entry in enumerate(proof.w or [])]
    alphas = [(f"alpha[{i}]", a) for i, a in enumerate(proof.alpha or []) if float(a)]
    shown: list[tuple[str, Fraction | Interval]] = [
        ("b", proof.b),
        *weights[: how_many_to_show(len(weights), MOST_SHOWN)],
        *alphas[: how_many_to_show(len(alphas), MOST_SHOWN)],
    ]
    rows = [(name, number(float(value), 15), _exactly(value)) for name, value in shown]
    left_out = 1 + len(weights) + len(alphas) - len(shown)
    if proof.alpha is None:
        caption = "There is no alpha to show."
    elif left_out:
        caption = f"Rows count from 0. Alphas of 0 are left out, as are {left_out:,} more entries."
    else:
        caption = "Rows count from 0. Alphas of 0 are left out."
    return [Table(("the optimum", "rounded", "exactly"), rows), Paragraph(caption)]


def proof_record(proof: Proof) -> dict[str, Any]:
    """The verdict, for --json."""
    names = ("proved", "reason", "error", "method")
    return {name: getattr(proof, name) for name in names}


def _exactly(value: Fraction | Interval) -> str:
    """The fraction if it is short, and otherwise how long it is, or how wide its interval is."""
    if isinstance(value, Interval):
        width = float(value.high - value.low)
        return f"in an interval of width {width:.0e}" if width else _exactly(value.low)
    if max(abs(value.numerator), value.denominator) <= LONGEST_FRACTION:
        return str(value)
    # Python's `str` refuses an integer of many thousands of digits, so Decimal counts them.
    digits = Decimal(value.denominator).adjusted() + 1
    return f"a fraction with {digits:,} digits below the line"
