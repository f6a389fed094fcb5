import json
import shutil
from pathlib import Path

import pytest

from svmscratch.cli import main


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command among copies of the awkward files. It gives the JSON, or else the error."""
    shutil.copytree(Path(__file__).with_name("files"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def cli(command, status=0):
        assert main([*command.split(), "--json"]) == status
        out, err = capsys.readouterr()
        if status == 2:
            return err
        record = json.loads(out)
        assert err.splitlines() == [f"svmscratch: warning: {text}" for text in record["warnings"]]
        return record

    return cli
