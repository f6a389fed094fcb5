import os
import sys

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
