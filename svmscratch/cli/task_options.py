"""The flags that choose the task and the kind of SVM, and their conversion to keywords."""

import argparse
import re
from contextlib import suppress
from typing import Any

from svmscratch._utils.wording import quoted
from svmscratch.errors import InputError

# One LABEL=WEIGHT of --class-weight. A label may hold "=" or a comma, as <=50K does.
# A weight holds neither.
PAIR = re.compile(r"(.+?)=([^=,]+)(?:,|$)")


def add_task(
    parser: argparse.ArgumentParser, epsilon_default: str = "0.1"
) -> argparse._ArgumentGroup:
    """Add the flags that choose among the five kinds of SVM, and return their group."""
    group = parser.add_argument_group("the task")
    group.add_argument(
        "--task",
        choices=("classify", "regress", "outliers"),
        default="classify",
        help="predict a class (the default) or a number, or flag unusual rows without labels",
    )
    group.add_argument(
        "--nu",
        type=float,
        help="a bound on the share of margin errors, in place of -C to classify and of --epsilon "
        "to regress; for outliers, about the share to flag (default there: 0.5)",
    )
    group.add_argument(
        "--epsilon",
        type=float,
        help="the error that a regression does not pay for, in the label's units "
        f"(default: {epsilon_default})",
    )
    return group


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags of `add_task`, and the two that only `train` has."""
    group = add_task(parser, epsilon_default="a tenth of the label's standard deviation")
    group.add_argument(
        "--class-weight",
        nargs="+",
        action="extend",
        metavar="LABEL=WEIGHT",
        help="multiply the price of errors in these classes; or `balanced`, by their rarity",
    )
    group.add_argument(
        "--probability",
        action="store_true",
        help="give each class's probability, and predict the likeliest",
    )
    # Otherwise argparse takes the weight of the label -1, as in -1=5, for an unknown flag.
    parser._negative_number_matcher = re.compile(r"-\.?\d")


def kind(args: argparse.Namespace, **other_keywords: Any) -> str:
    """The kind of SVM that the flags ask for. A flag that would have no effect is refused."""
    from svmscratch.models.kinds import choose_kind

    C = args.C if args.C_given else None
    name = choose_kind(C=C, **_task_keywords(args), **other_keywords)
    if args.task == "regress" and args.classes is not None:
        raise InputError("A regression has no --classes. Leave that out, or change --task.")
    return name


def options(args: argparse.Namespace) -> dict[str, Any]:
    """The flags of `train` as `fit_model`'s keywords, once they are known to go together."""
    other_keywords = {
        "probability": args.probability,
        "class_weight": _class_weight(args.class_weight),
    }
    kind(args, **other_keywords)
    return _task_keywords(args) | other_keywords | {"C": args.C if args.C_given else None}


def _task_keywords(args: argparse.Namespace) -> dict[str, Any]:
    names = ("task", "nu", "epsilon", "intercept", "as_classes")
    return {name: getattr(args, name) for name in names}


def _class_weight(words: list[str] | None) -> dict[str, float] | str | None:
    """The words after --class-weight, as the value of the keyword."""
    if words is None:
        return None
    if words == ["balanced"]:
        return "balanced"
    weights: dict[str, float] = {}
    for word in words:
        for label, weight in _weight_pairs(word):
            if label in weights:
                raise InputError(f"The class {quoted(label)} has two weights. Give it one.")
            weights[label] = weight
    return weights


def _weight_pairs(word: str) -> list[tuple[str, float]]:
    """The pairs in one word, such as yes=5 or yes=5,no=1."""
    left_over = PAIR.sub("", word)
    if word and not left_over:
        with suppress(ValueError):
            return [(label, float(weight)) for label, weight in PAIR.findall(word)]
    raise InputError(
        "--class-weight takes `balanced` alone, or pairs such as yes=5 no=1, and not "
        f"{quoted(word)}."
    )
