"""Files that invite a silent guess. All of their values are generated."""

import errno
import re
from pathlib import Path

import numpy as np
import pytest

from svmscratch import InputError, read_dataset
from svmscratch.cli import main
from svmscratch.data import Dataset
from svmscratch.estimator import SVC
from svmscratch.models import cross_validate, fit_model, save_model
from svmscratch.views import terminal


def said(record, pattern):
    return any(re.search(pattern, text) for text in record["warnings"])


@pytest.mark.parametrize("file", ["id_repeated.csv", "id_camelcase.csv", "table.arff", "table.mat"])
def test_two_features_are_read_with_nothing_to_warn_of(cli, file):
    found = cli(f"train {file} -o m --cv 5")
    assert (found["data"]["rows"], found["data"]["columns"]) == (40, 2)
    assert (found["training_accuracy"], found["warnings"]) == (1, [])
    assert ("Left out" in found["data"]["notes"][0]) == file.startswith("id")
    assert cli(f"predict m {file}")["accuracy"] == 1


def test_an_id_with_no_name_gets_a_warning_whose_advice_works(cli):
    assert said(cli("train id_headerless.data -o m"), "column 0 .*--ignore 0")
    mended = cli("train id_headerless.data -o m --ignore 0")
    assert (mended["training_accuracy"], mended["warnings"]) == (1, [])


def test_a_model_that_used_an_id_still_predicts(cli):
    model = fit_model(data := read_dataset("id_repeated.csv", columns="ID,depth,span"))
    save_model(model, "m")
    assert cli("predict m id_repeated.csv")["predictions"] == model.predict(data.X).tolist()


def test_a_precomputed_kernel_is_refused_by_name_and_the_advice_works(cli):
    assert "precomputed kernel" in cli("train precomputed.txt -o m", 2)
    data = read_dataset("precomputed.txt", zero_based=True)
    assert SVC(kernel="precomputed").fit(data.X[:, 1:], data.y).shape_fit_ == (40, 40)
    assert said(cli("train precomputed.txt -o m --zero-based"), "'x0'.*--ignore 0")


@pytest.mark.parametrize("command", ["train -o m", "train -o m --cv 2", "bias", "compare"])
def test_a_continuous_label_is_refused(cli, command):
    assert re.search("measurement.*--as-classes", cli(f"{command} continuous_label.txt", 2))
    assert not Path("m").exists()


@pytest.mark.parametrize("command", ["train -o m", "compare", "bias", "theorems", "sweep"])
def test_commands_that_need_classes_refuse_the_regression_set(cli, command):
    assert re.search("measurement.*train --task regress", cli(f"{command} sinc", 2))


def test_one_may_insist_on_a_continuous_label(cli):
    Path("few.txt").write_text("".join(f"{i}.5 1:{i}\n" for i in range(5)))
    assert "measurement" in cli("train few.txt -o m", 2)
    assert len(cli("train few.txt -o m --as-classes --cv 2")["classes"]) == 5


def test_rival_labels_are_named(cli):
    found = cli("train label_in_middle.csv -o m --one-hot")
    assert said(found, r"'Bed'.*'Sprouted' \(0, 1\).*--label")
    assert cli("train label_in_middle.csv -o m --one-hot --label Sprouted")["warnings"] == []
    refusal = cli("train label_hint.csv -o m --one-hot", 2)
    assert "'kind' (dull, shiny) or 'soil' (clay, peat, sand)" in refusal


def test_codes_are_encoded_and_every_row_is_kept(cli):
    assert "--one-hot" in cli("train mixed_codes.csv -o m", 2)
    found = cli("train mixed_codes.csv -o m --one-hot")
    assert found["data"]["rows"] == 40 and {"shelf=1", "shelf=K2"} < set(found["data"]["features"])
    assert cli("predict m mixed_codes.csv")["accuracy"] == found["training_accuracy"]
    assert cli("train mixed_codes.csv -o m --drop-missing")["data"]["rows"] == 30


def test_a_model_of_one_class_and_its_cause(cli):
    found = cli("train one_class_model.csv -o m --no-standardise")
    assert said(found, "one class, shiny.*--standardise") and said(found, "'load' dominates")
    mended = cli("train one_class_model.csv -o m")
    assert mended["training_accuracy"] >= 0.975 and mended["warnings"] == []


@pytest.mark.parametrize(
    ("data", "culprit"), [("wine", "proline"), ("iris", None), ("digits --classes 0 1", None)]
)
def test_swamping_on_real_data(cli, data, culprit):
    found = cli(f"train {data} -o m --no-standardise")
    assert said(found, f"{culprit}' dominates") if culprit else found["warnings"] == []


def test_swamping_in_sparse_data(cli):
    Path("s").write_text("".join(f"{i % 2} 2:{i % 2} 9:{i * 37 % 101}000.5\n" for i in range(20)))
    assert said(cli("train s -o m"), "'x8' dominates")


def test_unknown_labels_are_shown_beside_the_models(cli):
    cli("train unseen_train.csv -o m")
    assert said(cli("predict m unseen_test.csv"), r"'dull\.', 'shiny\.'.*'dull', 'shiny'")
    assert cli("predict m unseen_train.csv")["warnings"] == []


def test_a_solver_that_falls_short_warns_once_and_in_flags(cli):
    found = cli("train iris -o m --cv 3 --max-iter 2 --method smo")
    short = [text for text in found["warnings"] if "best answer so far" in text]
    assert len(short) == 2 and "setosa against" in short[0] and "3 of 3 folds" in short[1]
    assert all("--max-iter 2" in text and "--standardise" not in text for text in short)
    assert "max_iter" not in str(found)


def test_the_solvers_notes_are_shown(cli, capsys):
    command = "train moons -o m --kernel sigmoid --gamma 5"
    assert "not positive semidefinite" in cli(command)["solver_notes"][0]
    assert main(command.split()) == 0
    assert "not positive semidefinite" in " ".join(capsys.readouterr().out.split())


def test_advice_in_an_error_is_in_flags_and_a_path_is_left_alone(cli):
    assert "such as -C 1" in cli("compare xor", 2)
    assert "max_iter=5.csv" in cli("compare max_iter=5.csv", 2)


def test_python_keeps_its_own_spelling():
    with pytest.warns(UserWarning, match="max_iter=1"):
        fit_model(Dataset([[0], [1], [3]], [1, 0, 1]), C=9, method="smo", max_iter=1)


@pytest.mark.parametrize(
    "command",
    [
        "compare blobs --methods smo",
        "bias blobs --steps 20",
        "bias blobs --iterates w.npy",
        "optimisers blobs --steps 20",
        "theorems blobs --steps 20",
        "sweep blobs --steps 20",
        "exercises copy here",
        "tutorials copy here",
    ],
)
def test_every_json_object_has_warnings(cli, capsys, command):
    np.save("w.npy", [[1.0, 1.0], [2.0, 1.5]])
    assert main([*command.split(), "--json"]) in (0, 1)
    assert '"warnings": []' in capsys.readouterr().out


@pytest.mark.slow
def test_a_page_has_the_warnings_as_text(cli):
    rows = "".join(f"{i % 2},{i % 2 * 3 + i / 50},{i % 2}\n" for i in range(10))
    Path("d.csv").write_text("<b>_id,x,label\n" + rows)
    assert said(cli("compare d.csv -C 1 --report r.html"), "--ignore 0")
    page = Path("r.html").read_text("utf-8")
    assert "Warning: Kept column" in page and "<b>_id" not in page


def test_a_tilde_is_the_home_folder(cli, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    cli("train ~/table.arff -o ~/m --export-libsvm=~/e")
    cli("predict ~/m ~/table.arff -o ~/p.csv")
    assert all((tmp_path / name).exists() for name in ("m", "e", "p.csv"))


@pytest.mark.parametrize(("filename", "status"), [(None, 141), ("a?b", 2)])
def test_windows_closed_pipe(monkeypatch, tmp_path, filename, status):
    def show(blocks):
        raise OSError(errno.EINVAL, "Invalid argument", filename)

    monkeypatch.setattr(terminal, "show", show)
    assert main(["compare", "blobs", "--plot", str(tmp_path / "p.png")]) == status
    assert (tmp_path / "p.png").exists() == (status == 141)


@pytest.mark.parametrize("function", [fit_model, cross_validate])
def test_python_refuses_a_continuous_label_too(function):
    with pytest.raises(InputError, match="measurement"):
        function(Dataset(np.eye(6), np.arange(6) + 0.5))


def test_decision_values_that_overflow_are_refused(cli):
    Path("small.csv").write_text("x,label\n0,a\n0.01,b\n")
    Path("huge.csv").write_text("x,label\n1e308,a\n")
    cli("train small.csv -o m --kernel linear -C inf")
    assert "overflow" in cli("predict m huge.csv", 2)
