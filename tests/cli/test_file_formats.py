import gzip
import io
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from svmscratch.cli import main

TRAIN = "a 1:2 2:1\na 1:3 3:1\nb 2:3\nb 2:4 3:1\n"
TABLE = "p,q,r,label\n2,1,0,a\n3,0,1,a\n0,3,0,b\n0,4,1,b\n"
FROM_ZERO = "a 0:2 1:1\na 0:3 2:1\nb 1:3\nb 1:4 2:1\n"


@pytest.fixture
def predict(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def predict(train, new, flags="", status=0):
        Path("train").write_text(train)
        if isinstance(new, str):
            Path("new.npz").write_text(new)  # the content decides, not the name
        else:
            np.savez("new.npz", **new)
        assert main(f"train train -o m --gamma 0.1 --no-standardise {flags}".split()) == 0
        capsys.readouterr()
        assert main(["predict", "m", "new.npz", "--json", "--decision-values"]) == status
        out, err = capsys.readouterr()
        return err if status else json.loads(out)

    return predict


@pytest.mark.parametrize("flags", ["", "--standardise", "--columns 1 0"])
@pytest.mark.parametrize("train", [TRAIN, TABLE])
def test_formats_agree_in_training_and_prediction(predict, train, flags):
    wanted = predict(TABLE, "p,q,r\n3,0,0\n0,3,0\n", flags)["decision_values"]
    news = ["p,q,r,label\n3,0,0,a\n0,3,0,b\n"]
    if train is TRAIN or "columns" not in flags:
        news += ["a 1:3\nb 2:3\n", "1:3\n2:3 9:5\n", {"X": [[3, 0, 0], [0, 3, 0]]}]
    for new in news:
        assert predict(train, new, flags)["decision_values"] == pytest.approx(wanted, abs=5e-3)


def test_the_model_keeps_the_first_index(predict):
    wanted = predict(TRAIN, "b 2:3\n")["decision_values"]
    assert predict(FROM_ZERO, "b 1:3\n")["decision_values"] == wanted
    assert "--zero-based" in predict(TRAIN, FROM_ZERO, status=2)


def test_rows_are_lines_and_may_lack_a_label(predict):
    found = predict(TRAIN, "# new\na 1:3\n\n2:3 7:1\n")
    assert (found["rows"], found["predictions"]) == ([2, 4], ["a", "b"])
    assert found["labelled_rows"] == 1 and "past the model's 3" in found["notes"][-1]


def test_a_dense_array_must_be_as_wide_as_the_model(predict):
    assert "takes 3" in predict(TRAIN, {"X": np.ones((2, 4))}, status=2)


def declaring(size):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("xl/workbook.xml", b"")
        archive.filelist[0].file_size = size
    return out.getvalue()


def array_of_shape(shape):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive, archive.open("X.npy", "w") as stream:
        header = {"descr": "<f8", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(stream, header)
    return out.getvalue()


def stray_cell():
    book, out = openpyxl.Workbook(), io.BytesIO()
    for i in range(4000):
        book.active.append([i, i % 2])
    book.active["XFD1048576"] = 1
    book.save(out)
    return out.getvalue()


WIDE = b"1 1:1 10000000:1\n-1 2:1\n" * 10
CAPPED = {
    "index": (lambda: b"1 1:1\n-1 99999999999:1\n", "", "Line 2"),
    "gzip": (lambda: gzip.compress(b"0" * 2**24) * 200, "", "Unpacked"),
    "zip": (lambda: declaring(2**31 + 1), "", "Unpacked"),
    "array": (lambda: array_of_shape((10**6, 10**6)), "", "250,000,000 cells"),
    "sheet": (stray_cell, "", "stray cells"),
    "columns": (lambda: b"1," * 10**7, "", "500,000 columns"),
    "standardise": (lambda: WIDE, "--standardise", "would fill in"),
    "wide but allowed": (lambda: WIDE, "--json", None),
}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
@pytest.mark.parametrize("name", CAPPED)
def test_limits_hold_under_a_cap_on_memory_and_time(tmp_path, name):
    make, flags, said = CAPPED[name]
    (tmp_path / "data").write_bytes(make())
    capped = (
        "import resource, sys; resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30)); "
        "resource.setrlimit(resource.RLIMIT_CPU, (60, 60)); "
        "from svmscratch.cli import main; sys.exit(main())"
    )
    done = subprocess.run(
        [sys.executable, "-c", capped, "train", "data", "-o", "m", *flags.split()],
        cwd=tmp_path,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        timeout=120,
    )
    if said is None:
        assert json.loads(done.stdout)["data"]["columns"] == 10**7
    else:
        assert done.returncode == 2 and said in done.stderr and not (tmp_path / "m").exists()


def test_an_export_counts_from_where_the_data_did(cli):
    found = cli("train export_zero_based.txt -o m --export-libsvm e")
    assert found["warnings"] == [] and " 0:" in Path("e").read_text()
    svmutil = pytest.importorskip("libsvm.svmutil")
    y, X = svmutil.svm_read_problem("export_zero_based.txt")
    assert svmutil.svm_predict(y, X, svmutil.svm_load_model("e"), "-q")[0] == y


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("export_columns.txt --columns 1 2", "cut to x1, x2 (indices 2, 3), and renumbered from 1"),
        ("id_repeated.csv", "cut to depth, span"),
        ("export_columns.txt --impute", "cannot --impute"),
    ],
)
def test_an_export_warns_of_what_libsvm_will_not_do(cli, flags, said):
    (warning,) = cli(f"train {flags} -o m --export-libsvm e")["warnings"]
    assert said in warning


def test_a_scaled_export_of_index_0_is_refused(cli):
    assert "index 0" in cli("train export_zero_based.txt -o m --standardise --export-libsvm e", 2)
    assert cli("train export_zero_based.txt -o m --export-libsvm e")["warnings"] == []


def test_a_refused_export_keeps_the_model(cli):
    rows = [f"{i % 2} 1:{i % 2} 2:{10**15 + i % 7}\n" for i in range(20)]
    Path("d").write_text("".join(rows))
    assert "saved as m" in cli("train d -o m --standardise --export-libsvm e", 2)
    assert cli("predict m d")["accuracy"] == 1 and not Path("e").exists()
