"""Run the installed scikit-learn's test_svm.py with our estimators in place of its own.

    python scripts/sklearn_suite.py [pytest's options]

It prints the tests that fail with the reason for each, and how many of those that used our
estimators pass. A test counts if it fitted one of them, or asked one for a prediction. The exit
status is 1 if a test fails that is not in EXPECTED_FAILURES.
"""

import os
import sys
from functools import wraps
from pathlib import Path

import pytest
from sklearn import svm

from svmscratch import estimator
from svmscratch.estimator.base import BaseSVM
from svmscratch.estimator.linear import BaseLinear

# docs/estimator.md lists these too. A test may fail in only some of its cases.
EXPECTED_FAILURES = {
    "test_bad_input": "a model fitted on dense data also predicts sparse rows",
    "test_sparse_precomputed": "a sparse precomputed kernel is accepted",
    "test_probability_raises_futurewarning": "probability=False gives no warning",
    "test_svr_errors": "a kernel function of the wrong shape is refused by fit, not by predict",
    "test_libsvm_convergence_warnings": "our SMO solves its six points within max_iter=2",
    "test_n_iter_libsvm": "nu=0.5 leaves one pair of its classes no margin, which is an error here",
    "test_tweak_params": "it assigns to the private _dual_coef_, which is read-only here",
    "test_svc_raises_error_internal_representation": "changes to _n_support are not looked for",
    "test_negative_weights_svc_leave_just_one_label": "NuSVC's error is worded as SVC's is",
    "test_svc_nonfinite_params": "the error for X near float64's limit is worded differently",
    "test_linear_svm_convergence_warnings": "it expects a warning that names LIBLINEAR",
}


class Tally:
    """A pytest plugin that notes the outcome of each test that reaches our code."""

    def __init__(self) -> None:
        self.used = False  # whether the current test has reached our code
        self.passed: dict[str, bool] = {}
        for name in ("_fit", "__sklearn_is_fitted__"):
            setattr(BaseSVM, name, self.watched(getattr(BaseSVM, name)))
        BaseLinear._begin_fit = self.watched(BaseLinear._begin_fit)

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


def main() -> int:
    for name in estimator.__all__:
        setattr(svm, name, getattr(estimator, name))
    tally = Tally()
    tests = Path(svm.__file__).parent / "tests" / "test_svm.py"
    options = ["-q", "--tb=no", "-rN", "-p", "no:cacheprovider", "--disable-warnings"]
    pytest.main([str(tests), "-c", os.devnull, *options, *sys.argv[1:]], [tally])
    status = 0
    for case, passed in tally.passed.items():
        if passed:
            continue
        test = case.partition("[")[0]
        if test in EXPECTED_FAILURES:
            print(f"Differs as expected: {case}: {EXPECTED_FAILURES[test]}")
        else:
            print(f"Fails: {case}")
            status = 1
    print(f"{sum(tally.passed.values())} of {len(tally.passed)} pass")
    return status


if __name__ == "__main__":
    sys.exit(main())
