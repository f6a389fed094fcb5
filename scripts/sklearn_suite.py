"""Run the installed scikit-learn's test_svm.py with our five estimators in place of its own.

    python scripts/sklearn_suite.py [pytest's options]

It prints the tests that fail, and how many of those that used our estimators pass. A test counts
if it fitted one of them, or asked one for a prediction.
"""

import os
import sys
from functools import wraps
from pathlib import Path

import pytest
from sklearn import svm

from svmscratch import estimator
from svmscratch.estimator.base import BaseSVM


class Tally:
    """A pytest plugin that notes the outcome of each test that reaches our code."""

    def __init__(self) -> None:
        self.used, self.passed = False, {}
        for name in ("fit", "__sklearn_is_fitted__"):
            setattr(BaseSVM, name, self.watched(getattr(BaseSVM, name)))

    def watched(self, method):
        @wraps(method)
        def call(*arguments, **options):
            self.used = True
            return method(*arguments, **options)

        return call

    def pytest_runtest_logreport(self, report) -> None:
        if report.when == "call" and (self.used or report.failed):
            self.passed[report.nodeid.split("::")[-1]] = report.passed
        self.used = False


def main() -> None:
    for name in estimator.__all__:
        setattr(svm, name, getattr(estimator, name))
    tally, tests = Tally(), Path(svm.__file__).parent / "tests" / "test_svm.py"
    options = ["-q", "--tb=no", "-rN", "-p", "no:cacheprovider", "--disable-warnings"]
    pytest.main([str(tests), "-c", os.devnull, *options, *sys.argv[1:]], [tally])
    for name in (name for name, passed in tally.passed.items() if not passed):
        print("Differs:", name)
    print(f"{sum(tally.passed.values())} of {len(tally.passed)} pass")


if __name__ == "__main__":
    main()
