import os
import shutil
import sys

import pytest
from hypothesis import settings

from svmscratch import _FALSE_ALARMS

os.environ["MPLBACKEND"] = "Agg"
# The tests already share the cores between processes, where BLAS's threads would only collide.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


def pytest_configure(config):
    if sys.platform == "darwin":  # Each test starts without the filter that the package set.
        config.addinivalue_line("filterwarnings", f"ignore:{_FALSE_ALARMS}:RuntimeWarning")


@pytest.fixture(scope="module")
def browser():
    """Real Chromium. With REQUIRE_BROWSER set, a missing browser fails, not skips."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        stop = pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip
        stop("needs chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program)
        yield chromium
        chromium.close()
