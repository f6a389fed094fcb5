"""Awkward data through the commands that descend. Warnings would appear on standard error."""

import json

import numpy as np
import pytest

from svmscratch.cli import main

X, LABELS = np.array([[1, 0.2], [-1, 0.1], [3, 0], [-2, 1]]), "pnpn"
CASES = {
    "tiny": (X * 1e-8, LABELS, "holds"),
    "huge": (X * 1e8, LABELS, "holds"),
    "one row": (X[:1], "p", "holds"),
    "one class": (abs(X), "pppp", "holds"),
    "a zero row": (np.vstack([X, [0, 0]]), LABELS + "p", "not-applicable"),
    "opposite duplicates": (np.vstack([X, X[0]]), LABELS + "n", "not-applicable"),
}


@pytest.mark.parametrize("command", ["bias", "theorems"])
@pytest.mark.parametrize("case", CASES)
def test_the_right_verdict_and_no_warning(command, case, tmp_path, capsys):
    points, labels, verdict = CASES[case]
    rows = [f"{a!r},{b!r},{label}" for (a, b), label in zip(points.tolist(), labels, strict=True)]
    (path := tmp_path / "data.csv").write_text("\n".join(["a,b,label", *rows]))
    if command == "bias":  # With no hard margin it checks where descent goes instead.
        verdict = "holds"
    assert main([command, str(path), "--json", "--steps", "200"]) == (verdict != "holds")
    printed, said = capsys.readouterr()
    assert (json.loads(printed)["verdict"], said) == (verdict, "")
