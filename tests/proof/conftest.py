import json

import pytest

from svmscratch.proof import checker


@pytest.fixture
def verify(tmp_path):
    def run(certificate):
        text = certificate if isinstance(certificate, str) else json.dumps(certificate)
        (tmp_path / "c.json").write_text(text, encoding="utf-8")
        return checker.verify(tmp_path / "c.json")

    return run
