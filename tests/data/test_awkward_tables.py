"""Tables that could be misread in silence. All of their values are generated."""

import datetime
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.io import savemat

from svmscratch import InputError, load_dataset

N = 40
RNG = np.random.default_rng(0)
SIZE = RNG.uniform(1, 9, N).round(2)
COUNT = RNG.integers(10, 60, N)
KIND = np.resize(["a", "b"], N)
DAYS = pd.date_range("2023-12-20", periods=N, freq="3D")


def csv(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


def with_value(values, value, rows=(3, 7, 20)):
    return [value if i in rows else old for i, old in enumerate(values)]


def refusal(read, *arguments, **options):
    with pytest.raises(InputError) as caught:
        read(*arguments, **options)
    return caught.value


SPECTRA = RNG.uniform(0.8, 1, (N, 8)).round(3)
BODY = "".join(f"{'abcdefghij'[i % 10]},{','.join(map(str, x))}\n" for i, x in enumerate(SPECTRA))


@pytest.mark.parametrize("corner", ["Blend", "", "0"])
@pytest.mark.parametrize(
    "names", [range(1, 9), range(1990, 1998), np.geomspace(4000, 600, 8).round(1), np.arange(8) / 4]
)
def test_a_header_of_numbers_is_not_data(read, corner, names):
    content = f"{corner},{','.join(map(str, names))}\n{BODY}"
    try:
        data = read(content, label=0)
    except InputError as error:
        assert corner == "0" and error.remedy == {"header": True}
    else:
        assert data.X.tolist() == SPECTRA.tolist()


@pytest.mark.parametrize("first", ["a,1,2,3", "c,4,2,3", "a,3,2,1"])
def test_a_row_of_data_in_order_is_no_header(read, first):
    rng = np.random.default_rng(1)
    rows = [f"{'ab'[i % 2]},{','.join(map(str, rng.integers(1, 6, 3)))}" for i in range(9)]
    assert len(read("\n".join([first, *rows]), label=0).y) == 10


SHOPS = {"shop": [f"s{i}" for i in range(N)], "size": SIZE, "staff": COUNT, "target": 2 * SIZE}
SUMS = f"{SIZE.sum():.1f},{COUNT.sum()},{2 * SIZE.sum():.0f}\n"


@pytest.mark.parametrize(
    "end",
    [
        f"Total,{SUMS}",
        f"Alle Filialen,{SUMS}",
        f"\n,{SUMS}",
        f"TOTAL:,,{COUNT.sum()},\n",
        f"Grand total,{SUMS}Average,5.1,33,10.2\n",
        f"Mean,{SIZE.mean():.1f},{COUNT.mean():.0f},{2 * SIZE.mean():.2f}\nStd,2,14,4\n",
    ],
)
def test_totals_at_the_end_are_left_out(read, end):
    data = read(csv(**SHOPS) + end, task="regress", ignore="shop")
    assert data.X[:, 0].tolist() == SIZE.tolist() and "Left out" in data.notes[0]


def test_a_total_at_the_top_and_subtotals_are_left_out(read):
    head, *rows = csv(**SHOPS).splitlines(keepends=True)
    halves = [
        f"{name} Total,{SIZE[part].sum()},{COUNT[part].sum()},{2 * SIZE[part].sum()}\n"
        for name, part in (("North", slice(20)), ("South", slice(20, N)))
    ]
    lines = [head, f"All,{SUMS}", *rows]
    assert len(read("".join(lines), task="regress", ignore="shop").y) == N
    lines = [head, *rows[:20], halves[0], *rows[20:], halves[1], f"Total,{SUMS}"]
    assert len(read("".join(lines), task="regress", ignore="shop").y) == N


@pytest.mark.parametrize("words", [["poor", "Average"], ["partial", "Total"]])
def test_a_category_is_no_total(read, words):
    assert len(read(csv(kind=np.resize(words, N), size=SIZE, label=KIND), one_hot=True).y) == N
    assert len(read("u,v,label\n0,0,0\n0,1,0\n1,0,0\n1,1,1\n").y) == 4


@pytest.mark.parametrize("marker", [-999, -9999.9, 9999, -200, -32768, 1e20])
def test_a_sentinel_is_refused_and_can_be_made_a_gap(read, marker):
    content = csv(size=with_value(SIZE, marker), label=KIND)
    error = refusal(read, content, impute=True)
    assert [float(value) for value in error.remedy["missing"]] == [marker]
    data = read(content, impute=True, missing=marker)
    assert np.flatnonzero(np.isnan(data.observed)).tolist() == [3, 7, 20]
    assert read(content, missing="NA").X[3, 0] == marker


def test_a_marker_names_its_column_if_the_value_is_real_elsewhere(read):
    content = csv(kids=with_value(COUNT % 4, 99), mass=with_value(COUNT + 50, 99, [0]), label=KIND)
    assert refusal(read, content).remedy == {"missing": ["kids=99"]}
    data = read(content, missing="kids=99", impute=True)
    assert np.isnan(data.observed).sum(axis=0).tolist() == [3, 0]


@pytest.mark.parametrize(
    "values", [with_value(20 * COUNT, 999), with_value(COUNT + 900, 0), with_value(SIZE - 5, -9)]
)
def test_a_real_value_is_no_sentinel(read, values):
    assert read(csv(u=values, label=KIND)).X[:, 0].tolist() == values


@pytest.mark.parametrize("name", ["npz", "libsvm"])
def test_a_sentinel_in_other_formats(read, name):
    X = np.column_stack([with_value(SIZE, -999), SIZE])
    np.savez(out := io.BytesIO(), X=X, y=KIND)
    lines = "".join(f"{k} 1:{u} 2:{v}\n" for k, (u, v) in zip(KIND, X, strict=True))
    content = out.getvalue() if name == "npz" else lines
    assert refusal(read, content).remedy == {"missing": ["-999"]}
    assert len(read(content, missing=-999, drop_missing=True).y) == N - 3


def test_a_word_in_most_rows_of_a_measurement_is_no_category(read):
    content = csv(u=["unknown"] * 60 + list(SIZE), label=np.resize(KIND, 100))
    assert refusal(read, content, one_hot=True).remedy == {"missing": ["unknown"]}


@pytest.mark.parametrize("present", ["yes", "1", "TRUE"])
@pytest.mark.parametrize("options", [{"one_hot": True}, {"one_hot": True, "impute": True}])
def test_a_gap_among_words_is_a_category(read, present, options):
    data = read(csv(garage=np.resize([present, ""], N), label=KIND), **options)
    assert data.feature_names[1] == "garage=(missing)"
    assert data.X[:2].tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("words", "count"),
    [
        (["TT", "Tt", "tt"], 3),
        (["AaBb", "AABB", "aabb"], 3),
        (["yes", "Yes", "no", "No"], 2),
        (["m"] * 19 + ["M"] + ["f"] * 20, 2),
    ],
)
def test_case_tells_codes_apart_but_not_words(read, words, count):
    content = csv(gene=np.resize(words, N), label=KIND)
    assert read(content, one_hot=True).X.shape[1] == count
    assert read(content, one_hot=True, case_sensitive=True).X.shape[1] == len(set(words))


def test_classes_that_differ_in_case_need_a_choice(read):
    content = csv(size=SIZE, label=np.resize([*"cCoO"], N))
    assert refusal(read, content).remedy == {"case_sensitive": True}
    assert read(content, case_sensitive=True).classes.tolist() == [*"COco"]
    assert len(read(content, case_sensitive=False).classes) == 2


@pytest.mark.parametrize(
    "form",
    [
        *["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y", "%B %d, %Y"],
        *["%Y%m%dT000000", "%Y-%m-%dT01:00:00+01:00", "%m/%d/%Y 12:00 AM"],
    ],
)
def test_dates_are_days(read, form):
    data = read(csv(day=DAYS.strftime(form), label=KIND), one_hot=True)
    first = (datetime.date(2023, 12, 20) - datetime.date(1970, 1, 1)).days
    assert data.X[:, 0].tolist() == [*range(first, first + 3 * N, 3)]


def test_times_early_years_and_dates_in_a_workbook(read):
    assert read("at,label\n06:00,a\n18:00:00,b\n").X[:, 0].tolist() == [0.25, 0.75]
    assert np.diff(read("at,label\n1857-06-01,a\n1857-06-03,b\n").X[:, 0]) == 2
    pd.DataFrame({"day": DAYS, "size": SIZE, "label": KIND}).to_excel(out := io.BytesIO())
    assert set(np.diff(read(out.getvalue()).X[:, 0])) == {3}


def test_dates_that_could_be_either_way_are_not_guessed(read):
    content = csv(month=[f"01/{month:02}/2024" for month in range(1, 5)], label=[*"abab"])
    assert refusal(read, content).remedy == {"day_first": True}
    assert np.diff(read(content, day_first=True).X[:, 0]).tolist() == [31, 29, 31]
    assert np.diff(read(content, day_first=False).X[:, 0]).tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("form", "factor"), [("${:,.2f}", 1), ("{:.2f} kg", 1), ("{:.2f}€", 1), ("{:.2f}%", 0.01)]
)
def test_numbers_with_a_unit(read, form, factor):
    written = [form.format(500 * size) for size in SIZE]
    data = read(csv(u=written, target=written), task="regress", one_hot=True)
    assert_allclose([data.X[:, 0], data.y], [500 * factor * SIZE] * 2)


def test_two_units_are_not_taken_for_one_and_a_class_keeps_its_name(read):
    mixed = with_value([f"{size} kg" for size in SIZE], "3 lb", [5])
    assert "'3 lb' is not a number written with kg" in str(refusal(read, csv(u=mixed, label=KIND)))
    assert read(csv(u=SIZE, label=np.resize(["2WD", "4WD"], N))).classes.tolist() == ["2WD", "4WD"]


def test_sentences_are_never_one_hot(read):
    sentences = [f"we meet at {i} on the bridge" for i in range(N)]
    for one_hot in (False, True):
        error = refusal(read, csv(label=KIND, message=sentences), one_hot=one_hot)
        assert "word counts" in str(error) and not error.options
    error = refusal(read, csv(label=KIND, message=sentences, size=SIZE))
    assert error.remedy == {"ignore": ["message"]}


def test_empty_columns_are_left_out_but_an_empty_label_is_refused(read):
    data = read(csv(u=SIZE, spare=[""] * N, more=["NA"] * N, label=KIND))
    assert data.feature_names == ("u",) and "'spare', 'more'" in data.notes[0]
    assert "no values in column 'label'" in str(refusal(read, csv(k=KIND, u=SIZE, label=[""] * N)))


def test_spaces_and_then_a_tab(read):
    rows = [f'{u}   {v}  3\t"mark {k}"\n' for u, v, k in zip(SIZE, COUNT, KIND, strict=True)]
    assert read("".join(rows), label=3).X[0].tolist() == [SIZE[0], COUNT[0], 3]
    assert read("u\tlabel\n1 200\ta b\n1 300\tc d\n").X[:, 0].tolist() == [1200, 1300]


def test_one_column_of_decimal_commas_is_not_split(read):
    content = "years\n2,5\n4,9\n7,5\n"
    assert refusal(read, content, task="outliers").remedy == {"decimal": "comma"}
    assert read(content, task="outliers", decimal="comma").X.tolist() == [[2.5], [4.9], [7.5]]


def test_many_columns_that_could_be_the_label(read):
    three = np.resize([*"xyz"], N)
    error = refusal(read, csv(u=SIZE, p=three, q=COUNT % 2, r=COUNT % 3, s=KIND), one_hot=True)
    assert error.remedy == {"label": "s"}
    error = refusal(read, csv(u=SIZE, river=COUNT % 2, price=SIZE + 1))
    assert error.remedy == {"label": "price", "task": "regress"}


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (gzip.compress(b"RDX3\nX\n\0\0\0\3", mtime=0), "write.csv"),
        (gzip.compress(b"X\n\0\0\0\3\0", mtime=0), "write.csv"),
        (b"PAR1\x15\0\x15PAR1", "Parquet"),
        (b"\x80\x04\x95", "pickle"),
        (b"<stata_dta><header>", "Stata"),
        (b"$FL2@(#) IBM SPSS", "SPSS"),
        (b"\n<!DOCTYPE html>\n<html>", "web page"),
        (b'[{"a": 1, "b": 2}]', "JSON"),
    ],
    ids=range(8),
)
def test_other_programs_files_are_named(read, content, said):
    error = refusal(read, content)
    assert said in str(error) and not error.options


@pytest.mark.parametrize(
    ("other", "labels"), [("Xval", "yval"), ("X2", "y2"), ("Xnew", "ynew"), ("Z", "y_test")]
)
def test_labels_of_another_array_are_not_taken(read, other, labels):
    savemat(out := io.BytesIO(), {"X": SPECTRA, other: SPECTRA + 1, labels: np.arange(N) % 2})
    assert f"'{labels}', belong to" in str(refusal(read, out.getvalue()))
    assert read(out.getvalue(), task="outliers").y is None
    assert len(read(out.getvalue(), label=labels).y) == N


@pytest.mark.parametrize(
    "labels",
    [
        csv(label=KIND),
        csv(label=KIND).removeprefix("label\n"),
        pd.DataFrame({"kind": KIND}).to_csv(),
        csv(Id=range(N)[::-1], kind=KIND[::-1]),
        csv(Id=[*range(N), 99], note="x", label=[*KIND, "c"]),
    ],
    ids=range(5),
)
def test_labels_from_a_second_file(read, tmp_path, labels):
    (tmp_path / "y.csv").write_text(labels)
    data = read(csv(Id=range(N), size=SIZE), label=str(tmp_path / "y.csv"))
    assert (data.feature_names, data.y.tolist()) == (("size",), KIND.tolist())


def test_labels_with_spaces_or_decimal_commas_and_for_sparse_rows(read, tmp_path):
    (path := tmp_path / "y").write_text("very good\nbad\nvery good\nbad\n")
    assert read("1:2\n2:1\n1:3\n2:5\n", label=path).y.tolist() == ["very good", "bad"] * 2
    path.write_text("price\n1,5\n2,5\n")
    assert read("u;v\n1,5;2\n3;4\n", label=path, task="regress").y.tolist() == [1.5, 2.5]


@pytest.mark.parametrize(
    ("labels", "said"),
    [
        (csv(label=KIND[1:]), "39 labels and the header, 'label', but the data has 40"),
        (csv(Id=range(1, N + 1), label=KIND), "no label for '0', which is in row 2"),
        (csv(Id=[1, *range(1, N)], label=KIND), "'1' is repeated"),
        (csv(p=KIND, q=KIND), "needs one column"),
    ],
    ids=range(4),
)
def test_labels_that_do_not_match_the_rows(read, tmp_path, labels, said):
    (tmp_path / "y.csv").write_text(labels)
    assert said in str(refusal(read, csv(Id=range(N), size=SIZE), label=tmp_path / "y.csv"))


def test_a_group_is_no_feature_and_follows_its_rows(read):
    content = csv(site=COUNT % 4, size=with_value(SIZE, ""), label=KIND)
    data = read(content, group="site", drop_missing=True).select(classes=["a"])
    kept = [str(COUNT[i] % 4) for i in range(0, N, 2) if i != 20]
    assert (data.feature_names, data.groups.tolist()) == (("size",), kept)


def test_one_class_against_the_rest(read):
    iris = load_dataset("iris", classes=["virginica", "rest"])
    assert iris.y.tolist() == ["rest"] * 100 + ["virginica"] * 50
    real = read(csv(u=SIZE, label=np.resize(["run", "rest", "walk", "sit"], N)))
    assert len(real.select(classes=["run", "rest"]).y) == N / 2
    with pytest.raises(InputError, match="none is left"):
        load_dataset("moons", classes=[-1, 1, "rest"])


ARFF = "@relation r\n@attribute x numeric\n@attribute class {p,P,NA,'a b'}\n@data\n"


@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        ('1,\'p\'\n2,"p" % it\'s\n3,"a b"\n', ["p", "p", "a b"]),
        ("1,NA\n2,?\n3,p\n", ["NA", "p"]),
        ("1\tp % a, b\n2,P\n3 ,\t'a b'\n", ["p", "P", "a b"]),
        ("{0 1}\n{1 'a b'}\n3,NA\n{}\n", ["p", "a b", "NA", "p"]),
    ],
)
def test_arff_as_weka_reads_it(read, rows, labels):
    data = read(ARFF + rows, drop_missing=True)
    assert data.y.tolist() == labels and sparse.issparse(data.X) == rows.startswith("{")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (ARFF + "1,p,{2}\n", "instance weight"),
        (ARFF + "1,p {2}\n", "instance weight"),
        (ARFF + "{0 1}, {2}\n", "instance weight"),
        (ARFF.replace("x numeric", "bag relational\n@attribute x real\n@end bag") + "1,p", "'bag'"),
    ],
)
def test_what_arff_cannot_give_is_refused_by_name(read, content, said):
    error = refusal(read, content)
    assert said in str(error) and not error.options


def test_a_declared_date_format_is_used(read):
    for form, dates in [
        ("dd/MM/yyyy", ("01/02/2020", "01/03/2020")),
        ("yyyyMMdd", (20200201, 20200301)),
    ]:
        head = ARFF.replace("x numeric", f'x date "{form}"')
        assert np.diff(read(head + "{},p\n{},NA\n".format(*dates)).X[:, 0]) == 29


@pytest.mark.parametrize("head", ["", "kg;colour;label\n"])
def test_one_column_of_decimal_commas_among_words(read, head):
    rows = "".join(f"{i},5;{'red' if i % 3 else 'blue'};{KIND[i]}\n" for i in range(N))
    data = read(head + rows, one_hot=True, label=2)
    assert data.X[:, 0].tolist() == [i + 0.5 for i in range(N)]


@pytest.mark.parametrize("name", ["Max", "SD", "Count", "Total", "Average"])
def test_a_name_is_no_statistic(read, name):
    names = [*(f"dog {i}" for i in range(N - 1)), name]
    assert len(read(csv(name=names, size=SIZE, label=KIND), ignore="name").y) == N


def test_an_average_below_a_total_among_categories(read):
    content = csv(region=KIND, size=SIZE, staff=COUNT, target=2 * SIZE)
    data = read(f"{content}Grand Total,{SUMS}Average,5,33,10\n", task="regress", one_hot=True)
    assert len(data.y) == N


def test_an_id_under_another_name_still_matches_the_labels(read, tmp_path):
    (tmp_path / "y.csv").write_text(csv(sample_id=range(N)[::-1], label=KIND[::-1]))
    assert read(csv(Id=range(N), size=SIZE), label=tmp_path / "y.csv").y.tolist() == KIND.tolist()


def test_the_headers_that_pandas_writes_are_no_data(read):
    joined = pd.concat([pd.DataFrame(SPECTRA), pd.Series(COUNT % 2)], axis=1)
    assert len(read(joined.to_csv(index=False), label=-1).y) == N
    whole = pd.DataFrame(np.column_stack([COUNT % 17, COUNT % 13, COUNT % 11, COUNT % 2]))
    assert refusal(read, whole.to_csv(index=False), label=-1).remedy == {"header": True}


def test_a_bound_is_not_offered_as_a_gap(read):
    error = refusal(read, csv(u=with_value(SIZE, "<1"), label=KIND), impute=True)
    assert "Write a number" in str(error) and not error.remedy


def test_a_sentinel_in_one_column_is_sought_in_the_others(read):
    content = csv(t=with_value(20 * SIZE - 30, -200), rh=with_value(SIZE, -200), label=KIND)
    assert refusal(read, content).remedy == {"missing": ["-200"]}


def test_a_value_in_most_rows_is_a_state(read):
    days = [999] * 100 + list(COUNT)
    assert read(csv(days=days, label=np.resize(KIND, 140))).X[:, 0].tolist() == days


def test_a_first_row_of_amounts_is_data(read):
    data = read("$20,2020-01-04,$7\n$80,2020-01-05,$9\n$90,2020-01-09,$12\n", task="regress")
    assert data.y.tolist() == [7, 9, 12]


def test_decimal_commas_between_spaces(read):
    assert read("x z label\n1,5 2,5 a\n2,5 3,1 b\n").X.tolist() == [[1.5, 2.5], [2.5, 3.1]]
    assert read("Shop 1,5\nShop 2,7\n", label=0).y.tolist() == ["Shop 1", "Shop 2"]


def test_labels_that_pandas_saved_with_no_name(read, tmp_path):
    pd.Series(COUNT % 2).to_csv(tmp_path / "y.csv", index=False)
    assert read(csv(size=SIZE), label=tmp_path / "y.csv").y.tolist() == (COUNT % 2).tolist()


def test_columns_may_be_an_iterator_though_the_table_is_judged_twice(read):
    data = read("a,b,label\n1,2,x\nNA,NA,NA\n3,4,y\n", columns=iter(["a"]))
    assert data.X.tolist() == [[1], [3]]
