"""What `train` and `predict` say."""

from typing import Any

from svmscratch._utils.wording import as_flags, listing
from svmscratch.data.names import quoted
from svmscratch.models import CrossValidation, Model
from svmscratch.models.libsvm import range_path
from svmscratch.models.model import kernel_name
from svmscratch.models.new_data import UNKNOWN
from svmscratch.models.predictions import Predictions
from svmscratch.views.blocks import Block, Heading, Paragraph, Table, number

ROWS_SHOWN, COLUMNS_SHOWN = 20, 5


def training_blocks(
    model: Model, C: float, accuracy: float, folds: CrossValidation | None
) -> list[Block]:
    fitted = model.classifier
    settings = "".join(f", {key} = {number(value)}" for key, value in vars(fitted.kernel).items())
    text = f"The {kernel_name(fitted.kernel)} kernel{settings}, C = {number(C)}."
    if len(fitted.classes) > 2:
        text += f" An SVM for each of the {len(fitted.intercepts):,} pairs of classes, and a vote."
    text += f" Support vectors: {len(fitted.support):,}."
    if model.scaling is not None:
        text += " The model standardises its features, in training and in prediction."
    if model.typical is not None:
        text += " It fills in missing values with those typical of its training rows."
    score = f"Accuracy on the training rows: {accuracy:.2%}."
    if folds is None:
        score += " That flatters the model; --cv 5 estimates it on unseen rows."
    else:
        each = folds.fold_accuracies
        score += (
            f" Cross-validated accuracy: {folds.accuracy:.2%}, over {len(each):,} stratified folds "
            f"that range from {each.min():.2%} to {each.max():.2%}."
        )
    notes = [f"The solver's notes. {as_flags(note)}" for note in model.notes[:1]]
    if more := len(model.notes[1:]):
        notes[0] += f" There are notes on {more:,} more of the pairs in --json."
    return [Heading("The model"), *map(Paragraph, [text, *notes, score])]


def training_record(model: Model, accuracy: float, folds: CrossValidation | None) -> dict[str, Any]:
    fitted = model.classifier
    return {
        "kernel": {"name": kernel_name(fitted.kernel), **vars(fitted.kernel)},
        "classes": model.names,
        "support_vectors": len(fitted.support),
        "standardised": model.scaling is not None,
        "imputed": model.typical is not None,
        "solver_notes": list(map(as_flags, model.notes)),
        "training_accuracy": accuracy,
        "cross_validation": folds
        and {
            "accuracy": folds.accuracy,
            "fold_accuracies": folds.fold_accuracies.tolist(),
            "seed": folds.seed,
        },
    }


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
        notes.append(f"Its features, numbered from {int(not model.zero_based)}, are: {names}.")
    if model.scaling is not None:
        notes.append(
            "Its format cannot hold the standardising, so pass data through "
            f"`svm-scale -r {range_path(path)}` before svm-predict."
        )
    return notes


def export_warnings(model: Model) -> list[str]:
    """Where LIBSVM would silently give wrong answers for data like the training file's."""
    found, schema = [], model.schema
    if schema is not None and not schema.is_whole:
        base, kept = int(not model.zero_based), listing(schema.feature_names, 10)
        if schema.is_numbered:
            kept += f" (indices {listing([c.position + base for c in schema.inputs], 10)})"
        found.append(
            f"LIBSVM cannot pick columns, so the data for the export must be cut to {kept}, and "
            f"renumbered from {base} in that order."
        )
    if model.typical is not None:
        found.append(
            "LIBSVM cannot --impute, and takes an absent value for 0. Fill in the data for the "
            f"export first, with these for the features in order: {listing(model.typical, 10)}."
        )
    if model.zero_based and model.scaling is not None:
        found.append("svm-scale leaves out index 0 where a line lacks it, so write 0:0 there.")
    return found


def prediction_warnings(found: Predictions) -> list[str]:
    data, warnings = found.data, []
    if data.unknown_labels:
        theirs, ours = (
            listing(list(map(quoted, names)), width=None)
            for names in (data.unknown_labels, found.model.names)
        )
        warnings.append(
            f"The data has labels that the model never saw: {theirs}. The model's are: {ours}. "
            "Spell them alike, or name another column with --label."
        )
    if data.dropped:
        warnings.append(
            f"{data.dropped:,} of the rows got no prediction, for a missing or bad value."
            + " A model trained with --impute fills in missing ones."
            * (found.model.typical is None)
        )
    return warnings


def prediction_blocks(found: Predictions, name: str, *, preview: bool) -> list[Block]:
    n, truth = len(found.winners), found.data.truth
    blocks: list[Block] = [Heading(f"Predictions: {name}")]
    if found.data.notes:
        blocks.append(Paragraph(" ".join(found.data.notes)))
    if preview:
        labels, shown = found.labels, range(min(n, ROWS_SHOWN))
        rows = [[str(found.data.rows[i]), str(labels[i])] for i in shown]
        if found.values is not None:
            rows = [[*rows[i], *map(number, found.values[i])][:COLUMNS_SHOWN] for i in shown]
        blocks.append(Table(found.columns[:COLUMNS_SHOWN], rows))
        if n > ROWS_SHOWN or len(found.columns) > COLUMNS_SHOWN:
            blocks.append(Paragraph("That is only the start: -o FILE.csv or --json gives it all."))
    counts = [f"{c} ({(found.winners == k).sum():,})" for k, c in enumerate(found.model.names)]
    text = f"Predicted {n:,} row{'s' * (n != 1)}: {listing(counts, 10, width=None)}."
    if truth is not None and found.scored:
        share = found.correct / found.scored
        text += f" Accuracy: {share:.2%} ({found.correct:,} of {found.scored:,} labelled rows)."
        if unknown := (truth == UNKNOWN).sum():
            text += f" Rows of a class that the model never saw count as wrong: {unknown:,}."
    return [*blocks, Paragraph(text)]


def prediction_record(found: Predictions) -> dict[str, Any]:
    record: dict[str, Any] = {"predictions": found.labels, "rows": found.data.rows.tolist()}
    if found.data.truth is not None and found.scored:
        record["accuracy"] = found.correct / found.scored
        record["labelled_rows"] = found.scored
        record["unknown_labels"] = int((found.data.truth == UNKNOWN).sum())
    if found.values is not None:
        names, pairs = found.model.names, found.model.pairs
        record["decision_values"] = (
            found.values[:, 0] if len(pairs) == 1 else found.values
        ).tolist()
        record["decision_pairs"] = [[names[a], names[b]] for a, b in pairs]
    return record | {"notes": list(found.data.notes)}
