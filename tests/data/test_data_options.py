import argparse
import json
import subprocess
import sys

import pytest

from svmscratch.cli import data_options
from svmscratch.data.bundled import SETS
from svmscratch.errors import InputError


def load(*argv, **options):
    parser = argparse.ArgumentParser()
    data_options.add_arguments(parser)
    return data_options.load(parser.parse_args(map(str, argv)), **options)


def test_flags_reach_the_reader(tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text("who;a;kind\nAl;1,0;p\nBo;3,0;q\nCy;;q\nDi;9,0;r\n")
    flags = "--label kind --ignore who --drop-missing --classes p q --standardize --decimal comma"
    data = load(path, *flags.split())
    assert data.X.tolist() == [[-1], [1]]
    record = json.loads(json.dumps(data_options.record(data)))
    assert (record["label"], record["features"], record["rows"]) == ("kind", ["a"], 2)
    assert "p (1 point) is y = -1 and q (1 point) is y = +1" in data_options.describe(data)[1].text


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        ("iris", "setosa, versicolor, virginica.*--classes setosa versicolor"),
        ("irs", "no file or bundled set.*Did you mean 'iris'"),
        ("iris --label 0", "--label is for files"),
    ],
)
def test_refusals(argv, message):
    with pytest.raises(InputError, match=message):
        load(*argv.split())


def test_many_classes_are_allowed_on_request():
    assert len(load("iris", binary=False).classes) == 3


def test_help_lists_every_set_without_importing_numpy():
    assert data_options.BUNDLED.split(", ") == list(SETS)
    code = "import sys, svmscratch.cli.data_options; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
