"""Run every snippet of the manual in page order, and follow every link."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from matplotlib import pyplot

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "tutorials" / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SNIPPET = re.compile(r"^```(\S*)[^\n]*\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# The bash on Windows's PATH may start a Linux system, which has no use for this Python.
HAS_BASH = sys.platform != "win32" and shutil.which("bash")

# Commands run in the environment under test. The test command only collects, or it would recurse.
PRELUDE = """
set -euo pipefail
python() { "$PYTHON" "$@"; }
svmscratch() { python -m svmscratch "$@"; }
pytest() { (cd "$ROOT" && python -m pytest --collect-only -q "$@"); }
uv() {
    shift
    while [ "$1" = --extra ]; do grep -q "^$2 =" "$ROOT/setup.cfg"; shift 2; done
    "$@"
}
"""


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_snippets_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "tutorials", tmp_path / "tutorials")
    environment = os.environ | {"PYTHON": sys.executable, "ROOT": str(ROOT)}
    namespace = {"__name__": "__main__"}
    for language, code in SNIPPET.findall(page.read_text(encoding="utf-8")):
        assert language in ("python", "sh", "text") or language.startswith("{"), code
        if language == "python":
            exec(compile(code, str(page), "exec"), namespace)
        elif language == "sh" and HAS_BASH:
            command = ["bash", "-c", PRELUDE + code]
            result = subprocess.run(command, env=environment, capture_output=True, text=True)
            assert result.returncode == 0, code + result.stdout[-2000:] + result.stderr[-2000:]
    pyplot.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    text = SNIPPET.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", text)
    assert [target for target in targets if not (page.parent / target).exists()] == []
