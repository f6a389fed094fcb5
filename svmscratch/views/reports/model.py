"""The report of `svmscratch train`: the model, its scores, and notes on its export to LIBSVM."""

from typing import Any

from svmscratch._utils.wording import listing
from svmscratch.data import Dataset
from svmscratch.errors import Message, Option, Phrase
from svmscratch.models import CrossValidation, Model
from svmscratch.models.defaults import reason_to_leave_alone
from svmscratch.models.libsvm import range_path
from svmscratch.models.model import kernel_name
from svmscratch.models.scores import Scores
from svmscratch.views.blocks import Block, Heading, Paragraph, number
from svmscratch.views.reports.score import (
    THE_JSON,
    confusion_blocks,
    outlier_words,
    regression_words,
)


def training_blocks(
    model: Model, scores: Scores, folds: CrossValidation | None, tuned: bool, scaling_note: str
) -> list[Block]:
    """The report for a reader. `scores` are those on the training rows."""
    blocks: list[Block] = [Heading("The model"), Paragraph(_description(model))]
    if scaling_note:
        blocks.append(Paragraph(scaling_note))
    if model.notes:
        blocks.append(Paragraph(_solver_notes(model.notes)))
    if folds is None:
        unseen = _without_held_out_rows(model.task, tuned)
    else:
        unseen = _held_out_words(model.task, folds)
    blocks.append(Paragraph(Message(_training_words(model.task, scores), " ", unseen)))
    if model.classifier is None:
        return blocks
    if folds is None:
        return blocks + confusion_blocks(scores, model.names, "the training rows")
    return blocks + confusion_blocks(folds.scores, model.names, "the held-out rows")


def training_record(model: Model, scores: Scores, folds: CrossValidation | None) -> dict[str, Any]:
    """The same facts, for JSON."""
    kernel = model.fitted.kernel
    validation = None
    if folds is not None:
        validation = folds.scores | {"seed": folds.seed}
        if model.classifier is not None:
            validation["fold_accuracies"] = folds.fold_accuracies.tolist()
    return {
        "task": model.task,
        "kind": model.kind,
        "parameters": dict(model.parameters),
        "kernel": {"name": kernel_name(kernel), **vars(kernel)},
        "classes": model.names,
        "probability": model.has_probabilities,
        "support_vectors": len(model.fitted.support),
        "standardised": model.scaling is not None,
        "imputed": model.typical is not None,
        "solver_notes": list(model.notes),
        **{f"training_{name}": value for name, value in scores.items()},
        "cross_validation": validation,
    }


def _description(model: Model) -> str:
    """The model's kind, its settings, its size and its preprocessing, in sentences."""
    kernel = model.fitted.kernel
    parameters = vars(kernel) | dict(model.parameters)
    weights = parameters.pop("class_weight", None)
    found_epsilon = parameters.pop("epsilon") if model.kind == "nu-SVR" else None
    settings = "".join(f", {name} = {number(value)}" for name, value in parameters.items())
    text = f"{model.kind} with the {kernel_name(kernel)} kernel{settings}."
    if found_epsilon is not None:
        text += f" It found epsilon = {number(found_epsilon)}."
    if weights is not None:
        pairs = [f"{name} ({number(w, 3)})" for name, w in zip(model.names, weights, strict=True)]
        text += f" Class weights: {listing(pairs, 10, width=None)}."
    if len(model.pairs) > 1:
        text += f" An SVM for each of the {len(model.pairs):,} pairs of classes"
        text += "." if model.predicts_likeliest else ", and a vote."
    text += f" Support vectors: {len(model.fitted.support):,}."
    if model.has_probabilities:
        text += (
            " It gives probabilities, by Platt's sigmoid on cross-validated decision values, and "
            "predicts the likeliest class."
        )
    if model.typical is not None:
        text += " It fills in missing values with those typical of its training rows."
    return text


def scaling_note(data: Dataset, standardise: bool | None) -> str:
    """One line on whether the model standardises, given what was asked for."""
    if standardise is not None:
        return "The model standardises all its features." if standardise else ""
    reason = reason_to_leave_alone(data)
    if reason:
        return f"The features are not standardised, since {reason}."
    what = "numeric features" if data.is_indicator.any() else "features"
    return Message(
        f"The model standardises its {what} (", Option("standardise", False), " leaves them raw)."
    )


def _solver_notes(notes: tuple[str, ...]) -> Message:
    """The first note, which is the most serious, and a count of the others."""
    first, *others = notes
    text = Message("The solver's notes. ", first)
    if not others:
        return text
    return Message(
        text, f" There are notes on {len(others):,} more of the pairs in ", THE_JSON, "."
    )


def _without_held_out_rows(task: str, tuned: bool) -> str:
    """A caution that the scores on the training rows say little about unseen ones."""
    folds = Option("folds", 5)
    if task == "outliers":
        return Message("Unseen rows may be flagged more often; ", folds, " estimates how often.")
    if tuned:  # With a search, that option only sets the folds of the search.
        return "That is optimistic."
    return Message("That is optimistic; ", folds, " estimates it on unseen rows.")


def _training_words(task: str, scores: Scores) -> str:
    if task == "regress":
        return f"On the training rows: {regression_words(scores)}."
    if task == "outliers":
        return Message(
            f"Training rows flagged as outliers: {outlier_words(scores)}. ",
            Option("nu"),
            " sets that share, give or take the rows on the boundary, so it does not measure how "
            "many are unusual.",
        )
    return (
        f"Accuracy on the training rows: {scores['accuracy']:.2%}, and balanced accuracy "
        f"{scores['balanced_accuracy']:.2%}."
    )


def _held_out_words(task: str, folds: CrossValidation) -> str:
    count = folds.fold.max() + 1
    if task == "regress":
        return f"Cross-validated over {count:,} folds: {regression_words(folds.scores)}."
    if task == "outliers":
        return f"Flagged when held out, over {count:,} folds: {outlier_words(folds.scores)}."
    each = folds.fold_accuracies
    return (
        f"Cross-validated accuracy: {folds.accuracy:.2%}, over {count:,} stratified folds that "
        f"range from {each.min():.2%} to {each.max():.2%}, and balanced accuracy "
        f"{folds.scores['balanced_accuracy']:.2%}."
    )


def export_notes(model: Model, path: str, codes: list[int]) -> list[str]:
    """What someone must know to use the export."""
    notes = []
    if codes != model.names:
        pairs = ", ".join(
            f"{code} is {name}" for code, name in zip(codes, model.names, strict=True)
        )
        notes.append(f"LIBSVM's labels are whole numbers: {pairs}.")
    if model.schema is not None:
        names = listing(model.schema.feature_names, 10, width=None)
        notes.append(f"Its features, numbered from {_first_index(model)}, are: {names}.")
    if model.scaling is not None:
        notes.append(
            "Its format cannot hold the standardising, so pass data through "
            f"`svm-scale -r {range_path(path)}` before svm-predict."
        )
    if model.has_probabilities:
        notes.append("Give svm-predict `-b 1`, or it will predict by the vote.")
    if model.kind == "nu-SVC" and len(codes) > 2:
        notes.append(
            "Python's svm_predict, in LIBSVM 3.37, can crash on any nu-SVC of three or more "
            "classes. For that, change nu_svc to c_svc in the first line, which predicts the same."
        )
    return notes


def export_warnings(model: Model) -> list[str]:
    """Where LIBSVM would silently give wrong answers for data like the training file's."""
    warnings = []
    schema = model.schema
    if schema is not None and not schema.is_whole:
        first_index = _first_index(model)
        kept = listing(schema.feature_names, 10)
        if schema.is_numbered:
            indices = [column.position + first_index for column in schema.inputs]
            kept += f" (indices {listing(indices, 10)})"
        warnings.append(
            f"LIBSVM cannot pick columns, so the data for the export must be cut to {kept}, and "
            f"renumbered from {first_index} in that order."
        )
    inputs = () if schema is None else schema.inputs
    converted = [column.name for column in inputs if column.dates or column.unit == "%"]
    if converted:
        warnings.append(
            f"In the data for the export, write the dates and percentages of {listing(converted)} "
            "as days since 1970 and as fractions."
        )
    if model.typical is not None:
        warnings.append(
            Message(
                "LIBSVM cannot ",
                Phrase("imputing", "impute"),
                ", and takes an absent value for 0. Fill in the data for the export first, with "
                f"these for the features in order: {listing(model.typical, 10)}.",
            )
        )
    return warnings


def _first_index(model: Model) -> int:
    """The number of the first feature in the export."""
    return 0 if model.zero_based else 1
