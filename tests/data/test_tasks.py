"""Finding the label of a regression, and doing without one."""

import numpy as np
import pytest

from svmscratch.data import read_dataset
from svmscratch.errors import InputError

ROWS = "0.5,7.25,1.5\n1.5,3.75,2.25\n2.25,9.5,-4\n"


@pytest.fixture
def read(tmp_path):
    def read(text, task, **options):
        (tmp_path / "file").write_text(text)
        return read_dataset(tmp_path / "file", task=task, **options)

    return read


@pytest.mark.parametrize(
    ("head", "label", "doubted"),
    [
        ("a,Target,b\n", "Target", False),
        ("y,a,b\n", "y", False),
        ("a,x,y\n", "y", False),
        ("target,x,y\n", "target", False),
        ("x,y,height\n", "height", True),
        ("class,a,fare\n", "fare", True),
        ("", "column 2", True),
        (
            "@relation r\n@attribute a real\n@attribute b real\n@attribute c real\n@data\n",
            "c",
            False,
        ),
    ],
)
def test_the_label_of_a_regression_is_named_or_last(read, head, label, doubted):
    data = read(head + ROWS, "regress")
    table = np.loadtxt(ROWS.splitlines(), delimiter=",")
    assert data.label_name == label and data.X.shape == (3, 2)
    assert data.y.tolist() == table[:, data.schema.label_position].tolist()
    assert ["label=" in text for text in data.warnings] == [True] * doubted


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (
            "a,target\n1.5,low\n2.5,high\n",
            {},
            "needs numbers.*'target'.*'low'.*leave out task='regress'",
        ),
        ("a,price\n1.5,low\n2.5,high\n", {"label": "price"}, "needs numbers.*'low'"),
        ("low 1:2\nhigh 1:3\n", {"format": "libsvm"}, "needs numbers.*'low'"),
        ("a,b,town\n1.5,2,Ur\n2.5,3,Uz\n", {}, "could be any of a, b. Say which"),
        ("target,outcome,c\n" + ROWS, {}, "could be any of target, outcome. Say which"),
        ("a,b\nx,p\nz,q\n", {"header": True}, "No column of numbers"),
        # As classes, these would be codes.
        ("a,y\n" + "0.5,1\n1.5,2\n2.5,4+\n" * 4, {}, r"Row 4, column 'y': '4\+' is not a finite"),
        ("3 1:2\n3 1:4\nill 1:3\n", {}, "Line 3: the label 'ill' is not a finite number"),
    ],
)
def test_a_regression_refuses_words_and_ties(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, "regress", **options)


@pytest.mark.parametrize("text", ["a,b,c\n" + ROWS, ROWS, "x,y,z\n" + ROWS, "1:2 3:1\n2:5\n1:4\n"])
def test_outliers_need_no_label_and_lose_no_feature(read, text):
    data = read(text, "outliers")
    assert (data.X.shape, data.y, data.label_name, data.warnings) == ((3, 3), None, None, ())


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("a,Class\n0.5,ok\n1.5,\n", {}),
        ("a,b\n0.5,ok\n1.5,?\n", {"label": "b"}),
        ("1 1:0.5\n1:1.5\n", {}),
    ],
)
def test_a_label_is_kept_out_of_the_features_and_its_gaps_lose_no_row(read, text, options):
    data = read(text, "outliers", **options)
    assert (data.X.shape, data.y, data.warnings) == ((2, 1), None, ())
    assert data.label_name is not None


@pytest.mark.parametrize(
    ("head", "row", "suspect"),
    [
        ("a,b,kind", "{x},2{x},{k}", "'kind' (0, 1)"),
        ("a,is_fraud,b", "{x},{k},2{x}", "'is_fraud' (0, 1)"),
        ("a,b,state", "{x},2{x},0", "'state' (0)"),
        ("a,label,target", "{x},2{x},3{x}", "'label' (20.5"),
    ],
)
def test_a_feature_that_looks_like_a_label_gets_a_warning(read, head, row, suspect):
    text = "\n".join([head, *(row.format(x=i + 0.5, k=i % 2) for i in range(6))])
    data = read(text, "outliers")
    assert data.X.shape == (6, 3) and suspect in data.warnings[0]
    assert read(text, "outliers", columns=head).warnings == ()


def test_an_unknown_task(read):
    with pytest.raises(InputError, match="classify, regress, outliers, not 'regression'"):
        read(ROWS, "regression")
