import datetime
import gzip
import io
import random
import zipfile

import numpy as np
import openpyxl
import pytest
from scipy import sparse

from svmscratch._utils.arrays import dense
from svmscratch.errors import InputError

X = np.array([[0.5, 0, 2.25], [0, 0, 0], [-1.5, 0.1 + 0.2, 0], [0, 4, 1e-9]])
Y = np.array([1, -1, 1, -1])
SPARSE = "+1 1:0.5 3:2.25\n-1\n1.0 1:-1.5 2:0.30000000000000004\n-1 2:4 3:1e-9\n"
ROWS = [["a", "b", "c", "label"], *([*x, y] for x, y in zip(X.tolist(), Y.tolist(), strict=True))]
CSV = "".join(",".join(map(str, row)) + "\n" for row in ROWS)


def xlsx(*sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for k, rows in enumerate(sheets):
        sheet = book.create_sheet(f"S{k}")
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


def npz(matrix=None, **arrays):
    out = io.BytesIO()
    if matrix is not None:
        sparse.save_npz(out, matrix)
        arrays |= dict(np.load(io.BytesIO(out.getvalue())))
    np.savez(out := io.BytesIO(), **arrays)
    return out.getvalue()


SAME = {
    "libsvm": SPARSE,
    "no final newline": SPARSE.strip(),
    "comments": "# made: today\n\n" + SPARSE.replace("\n", " # a, b 9:9\n\n"),
    "qid": SPARSE.replace("-1\n", "-1 qid:7\n").replace("+1", "+1 qid:3"),
    "unsorted": SPARSE.replace("1:0.5 3:2.25", "3:2.25\t 1:.5"),
    "windows": SPARSE.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": SPARSE.encode("utf-16"),
    "libsvm.gz": gzip.compress(SPARSE.encode()),
    "csv.gz": gzip.compress(CSV.encode("utf-16")),
    "two gzip members": gzip.compress(CSV[:20].encode()) + gzip.compress(CSV[20:].encode()),
    "npz": npz(X=X, y=Y),
    "unnamed arrays": npz(arr_0=X, arr_1=Y[:, None]),
    "other keys": npz(data=np.asfortranarray(X), target=Y.astype(str), weights=Y),
    "split": npz(x_test=X[:1], y_test=Y[:1], x_train=X, y_train=Y),
    **{kind: npz(sparse.coo_array(X).asformat(kind), y=Y) for kind in ("csr", "csc", "coo")},
}
SHEETS = {
    "plain": [ROWS],
    "title": [[["Results"], [], *ROWS[:3], [], *ROWS[3:]]],
    "offset": [[[], *([None, None, *row] for row in ROWS)]],
    "cover": [[["Notes"], ["Version", 2]], ROWS],
    "text": [[[str(cell) for cell in row] for row in ROWS]],
    "some text with commas": [[ROWS[0], ["0,5", 0, " 2,25", "1"], *ROWS[2:]]],
}


@pytest.mark.parametrize("name", SAME)
def test_every_format_gives_the_same_points(read, name):
    data = read(SAME[name])
    assert (dense(data.X) == X).all() and data.y.tolist() == Y.tolist()


@pytest.mark.parametrize("name", SHEETS)
def test_a_sheet_gives_the_same_points(read, name):
    data = read(xlsx(*SHEETS[name]))
    np.testing.assert_allclose(data.X, X, rtol=1e-15)  # openpyxl writes 16 digits
    assert data.y.tolist() == Y.tolist() and data.feature_names == ("a", "b", "c")


DATED = [[*row, datetime.date(2020, 1, i + 1) if i else "day"] for i, row in enumerate(ROWS)]
REFUSED = [
    ("1 1:2\n\n-1 0:1\n", {}, "Line 3 has index 0.*zero_based=True"),
    ("1 1:2\n-1 2:1 1:1 2:3\n", {}, "Line 2 has index 2 twice"),
    ("1 1:2\n-1 2:abc\n", {}, "Line 2: '2:abc'"),
    ("1 1:2\n-1 2:1_0\n", {}, "Line 2: '2:1_0'"),
    ("1 1:2\n-1 2: 3\n", {}, "Line 2: '2:'"),
    ("1 1:2\n-1 2:3:4\n", {}, "Line 2: '2:3:4'"),
    ("1 1:2\n-1 -2:3\n", {}, "Line 2: '-2:3'.*negative"),
    ("1 1:2\n-1 2:nan\n", {}, "Line 2, index 2.*drop_missing=True"),
    ("1 1:2\n2:1\n", {}, "Line 2: the label is missing"),
    ("1,2 1:2\n3 2:1\n", {}, "Line 1: '1,2' is not a single label"),
    ("1:2\n2:1\n", {}, "no labels"),
    (SPARSE, {"sheet": 1}, "sheet= does not apply"),
    (CSV, {"format": "xlsx"}, "whole xlsx"),
    (CSV, {"format": "sav"}, "format= must be"),
    (npz(X=X, y=Y.astype(object)), {}, "Python objects"),
    (npz(X=X, y=Y[:3]), {}, r"shape \(3,\)"),
    (npz(X=X, a=Y, b=Y), {}, "a, b.*label="),
    (npz(X=np.where(X == 4, np.inf, X), y=Y), {}, "Row 3, column 1"),
    (npz(data=[1.0], indices=[9], indptr=[0, 1], shape=[1, 2], y=[1]), {}, "whole npz"),
    (xlsx(ROWS), {"sheet": "S9"}, "no sheet 'S9'.*S0"),
    (xlsx([["a", "label"], ["1,234", 1], [2, 0]]), {}, "Row 2.*decimal="),
    (xlsx([["T"], [], *ROWS, [1, "#DIV/0!", 1, 1]]), {}, "Row 8, column 'b'"),
]


@pytest.mark.parametrize(("content", "options", "said"), REFUSED, ids=[r[2] for r in REFUSED])
def test_a_refusal_names_the_place(read, content, options, said):
    with pytest.raises(InputError, match=said):
        read(content, **options)


def test_a_compression_that_declared_sizes_do_not_bound_is_refused(read):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("X.npy", b"0")
    with pytest.raises(InputError, match="unusual kind of compression"):
        read(out.getvalue())


def test_options_settle_doubts(read):
    assert read(xlsx(DATED), ignore="day").X.shape == (4, 3)
    assert read(xlsx(ROWS, ROWS[:3]), sheet="s1").X.shape == (2, 3)
    assert read(SAME["split"], sheet="x_test").y.tolist() == [1]
    assert read("1 1:2\n0 2:3\n", zero_based=True).X.toarray().tolist() == [[0, 2, 0], [0, 0, 3]]
    assert read("0 1:?\n2:1\nill 1:3\n0\n", drop_missing=True).y.tolist() == ["ill", "0"]
    assert read("1:2\n2:1\n", labelled=False).X.toarray().tolist() == [[2, 0], [0, 1]]
    assert (read(SPARSE, columns=["x2", 0]).X.toarray() == X[:, [2, 0]]).all()


def test_millions_of_columns_are_picked_by_name(read):
    data = read("1 1:2 10000000:3\n0 2:1\n")
    assert data.feature_names[-1] == "x9999999" and "x10000000" not in data.feature_names
    assert data.select(columns="X9999999,0").X.toarray().tolist() == [[3, 2], [0, 0]]
    assert data.with_constant_feature().X.shape == (2, 10**7 + 1)


def test_times_of_day_are_not_entries(read):
    assert read("at\tx\tlabel\n12:30\t1.5\ta\n9:15\t2\tb\n", ignore="at").X.tolist() == [[1.5], [2]]


def test_a_long_comment_is_skipped_and_counted(read):
    data = read(gzip.compress((SPARSE + "#" * 2**21 + "\n" + SPARSE).encode()))
    assert sparse.issparse(data.X) and (data.X.toarray() == np.vstack([X, X])).all()
    with pytest.raises(InputError, match="Line 9: 'x'"):
        read(SPARSE * 2 + "1 x\n")


def test_libsvm_agrees_with_scikit_learn(read):
    datasets = pytest.importorskip("sklearn.datasets")
    rng, out = np.random.default_rng(0), io.BytesIO()
    points = rng.normal(size=(3000, 40)) * 10.0 ** rng.integers(-30, 30, 40)
    points *= rng.random(points.shape) < 0.2
    datasets.dump_svmlight_file(points, rng.integers(3, size=3000), out, zero_based=False)
    theirs, labels = datasets.load_svmlight_file(io.BytesIO(out.getvalue()), zero_based=False)
    ours = read(out.getvalue())
    assert (theirs != ours.X).nnz == 0 and (ours.y == labels).all()


def mutated(content, rng):
    pieces = [b"", b":", b" ", b"\n", b"#", b"qid:", b"-", b"0", b"9" * 20, b"e", b"\xff", b"nan"]
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(content) + 1)
        piece = rng.choice([*pieces, rng.randbytes(1)])
        content = content[:at] + piece + content[at + rng.choice([0, 1, len(piece)]) :]
    return content


def mutated_inside(content, rng):
    """Past the checksums, to reach the parser."""
    source, out = zipfile.ZipFile(io.BytesIO(content)), io.BytesIO()
    victim = rng.choice([name for name in source.namelist() if "sheet" in name or ".npy" in name])
    with zipfile.ZipFile(out, "w") as target:
        for name in source.namelist():
            member = source.read(name)
            target.writestr(name, mutated(member, rng) if name == victim else member)
    return out.getvalue()


@pytest.mark.parametrize(
    ("name", "runs"), [("qid", 600), ("csv.gz", 100), ("npz", 300), ("csr", 300), ("xlsx", 150)]
)
def test_damage_gives_finite_points_or_an_input_error(read, name, runs):
    rng, refused = random.Random(0), 0
    clean = SAME.get(name) or xlsx(ROWS)
    clean = clean.encode() if isinstance(clean, str) else clean
    for _ in range(runs):
        change = mutated_inside if clean.startswith(b"PK") and rng.random() < 0.8 else mutated
        try:
            data = read(change(clean, rng), drop_missing=rng.random() < 0.5)
        except InputError:
            refused += 1
        else:
            assert np.isfinite(data.X.max()) and len(data.y) == data.X.shape[0]
    assert refused


def test_a_first_feature_that_counts_does_not_make_a_kernel(read):
    text = "a 0:1 1:5 2:1 3:2\nb 0:2 1:9 2:5 3:4\na 0:3 1:2 2:4 3:5\n"
    assert read(text, zero_based="auto").X.shape == (3, 4)
    with pytest.raises(InputError, match="precomputed kernel"):
        read(text.replace("1:9", "1:1"), zero_based="auto")


def test_strict_open_xml_is_refused_by_name(read):
    usual = b"schemas.openxmlformats.org/officeDocument/2006/relationships"
    source, out = zipfile.ZipFile(io.BytesIO(xlsx(ROWS))), io.BytesIO()
    with zipfile.ZipFile(out, "w") as target:
        for name in source.namelist():
            strict = source.read(name).replace(
                usual, b"purl.oclc.org/ooxml/officeDocument/relationships"
            )
            target.writestr(name, strict)
    with pytest.raises(InputError, match="Strict Open XML"):
        read(out.getvalue())
