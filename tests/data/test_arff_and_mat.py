import io
import random

import numpy as np
import pytest
from scipy import sparse
from scipy.io import loadmat, matlab, savemat

from svmscratch import InputError
from svmscratch._utils.arrays import dense

X, Y = np.array([[0.5, 0], [0, 2], [-1.5, 0.1], [3, 4]]), ["no", "sí", "no", "sí"]
HEAD = "@relation r\n@attribute a numeric\n@attribute 'b c' real\n@attribute kind {no,sí}\n@data\n"
BODY = "0.5,0,no\n0,2,sí\n-1.5,0.1,no\n3,4,sí\n"


def mat(options=None, **variables):
    savemat(out := io.BytesIO(), variables, **options or {})
    return out.getvalue()


ARFF = {
    "plain": HEAD + BODY,
    "capitals and tabs": HEAD.replace("@attribute ", "@ATTRIBUTE\t").replace("@data", "@DATA")
    + BODY,
    "comments": "% it's 1,2\n" * 2000 + HEAD + "%\n\n" + BODY.replace("no\n", "no % a, b\n% c'\n"),
    "single quotes": HEAD + BODY.replace("sí", "'sí'"),
    "double quotes": HEAD.replace("'", '"') + BODY.replace("sí", '"sí"'),
    "a quote in a comment": HEAD + BODY.replace("no\n", 'no % 5"\n').replace("sí", "'sí'"),
    "spaces beside commas": HEAD + BODY.replace(",", " ,\t"),
    "spaces alone": HEAD + BODY.replace(",", " "),
    "trailing comma": HEAD + BODY.replace("no\n", "no,\n"),
    "a string": HEAD.replace("{no,sí}", "string") + BODY,
    "no space before the braces": HEAD.replace(" {", "{") + BODY,
    "windows": (HEAD + BODY).replace("\n", "\r\n").encode("cp1252"),
}


@pytest.mark.parametrize("name", ARFF)
def test_arff_as_people_save_it(read, name):
    data = read(ARFF[name])
    assert (data.X.tolist(), data.y.tolist()) == (X.tolist(), Y)
    assert (data.feature_names, data.label_name) == (("a", "b c"), "kind")


def test_arff_has_its_label_last_and_escapes_its_quotes(read):
    head = HEAD.replace("a numeric", "a {x,y}")
    data = read(head + "x,1.5,'it\\'s, 5%'\ny,2.5,no\n", one_hot=True)
    assert data.y.tolist() == ["it's, 5%", "no"] and "'a'" in data.warnings[0]


MAT = {
    "words in cells": mat(meas=X, species=np.array(Y, dtype=object)[:, None]),
    "a matrix of characters": mat(X=X, Y=Y),
    "compressed": mat({"do_compression": True}, X=X, y=Y),
    "sparse": mat(inst=sparse.csc_array(X), lab=Y),
    "a column for each point": mat(data=X.T, label=Y),
    "a struct": mat(s={"X": X, "y": Y}),
    "with a validation set": mat(Xval=X[:2], yval=Y[:2], X=X, y=Y),
    "a test set alone": mat(Xtest=X, ytest=Y, note="hello"),
}


@pytest.mark.parametrize("name", MAT)
def test_mat_as_people_save_it(read, name):
    data = read(MAT[name])
    assert (dense(data.X).tolist(), data.y.tolist()) == (X.tolist(), Y)


def test_mat_with_numbers_for_labels(read):
    y = [1, 2, 1, 2]
    assert read(mat(fea=X, gnd=y)).y.tolist() == y  # as a row
    assert read(mat({"format": "4"}, X=X, y=y), "old.mat").y.tolist() == y
    assert read(MAT["with a validation set"], sheet="Xval").y.tolist() == Y[:2]
    table = mat(data=np.column_stack([y, X]))
    with pytest.raises(InputError, match="label= its position"):
        read(table)
    data = read(table, label=0)
    assert (data.X.tolist(), data.y.tolist()) == (X.tolist(), y)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (HEAD + BODY.replace("0.1", "?"), "Row 8, column 'b c'.*impute=True"),
        (HEAD + "{0 1, 3 no}\n", "Row 6 is not a sparse row"),
        (HEAD, "rows below @data"),
        (HEAD + BODY + "1,2,no,{5}\n", "Row 10 ends with an instance weight"),
        (b"MATLAB 7.3 MAT-file" + bytes(600), "-v7"),
        ("# Created by Octave 8\n# name: X\n 1 2\n\n# name: y\n 1\n", "Octave.*-v7"),
        (mat(X=X, y=Y)[:-9], "whole mat"),
        (mat(X=X * 1j, y=Y), "complex"),
        (mat(p=X, q=X), "sheet=.*p, q"),
        ("рост,вес,класс\n1.5,2,да\n3,4,нет\n".encode("cp1251"), "encoding="),
    ],
    ids=range(10),
)
def test_refusals(read, content, said):
    with pytest.raises(InputError, match=said):
        read(content)


def test_damaged_arff_gives_finite_points_or_an_input_error(read):
    rng, refused = random.Random(0), 0
    for _ in range(200):
        text = HEAD + BODY
        for at in rng.sample(range(len(text)), 3):
            text = text[:at] + rng.choice(["", *"'\"%\\,\n {?@"]) + text[at + rng.choice([0, 1]) :]
        try:
            assert np.isfinite(read(text, impute=True).X).all()
        except InputError:
            refused += 1
    assert 0 < refused < 200


def test_an_object_of_matlabs_is_refused_only_if_the_data_may_be_in_it(read, monkeypatch):
    """SciPy cannot write such an object, so the one that it would load is put in by hand."""
    table = {"T": matlab.MatlabOpaque(np.zeros(1))}
    monkeypatch.setattr("scipy.io.loadmat", lambda *a, **k: loadmat(*a, **k) | table)
    assert read(mat(X=X, y=Y)).y.tolist() == Y
    with pytest.raises(InputError, match="writetable"):
        read(mat(X=X))
