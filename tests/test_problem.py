import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from svmscratch import InputError, Precomputed, Problem, check_kkt, solve
from svmscratch.estimator import SVC

X, Y = [[0, 0], [-1, 1], [2, 1], [3, 3]], [-1, -1, 1, 1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": [[0, 0], [1, math.nan], [2, 1], [3, 3]]}, "X has NaN at row 1, column 1"),
        ({"X": sparse.csr_array([[0, 0], [0, 0], [0, math.inf], [3, 3]])}, "row 2, column 1"),
        ({"X": [[0, 0], [1, "a"], [2, 1], [3, 3]]}, "'a' at row 1, column 1"),
        ({"X": [[0, 0], [1], [2, 1], [3, 3]]}, "differ in length"),
        ({"X": np.array(X) * 1j}, "complex"),
        ({"X": np.ma.masked_equal(X, 3)}, "masked"),
        ({"X": [1, 2, 3, 4]}, "reshape"),
        ({"X": np.zeros((0, 2)), "y": []}, "X is empty"),
        ({"y": [1, -1]}, "y has shape"),
        ({"y": [1, math.nan, 0, 0]}, "y has NaN at row 1"),
        ({"y": ["a", "b", None, "a"]}, "row 2"),
        ({"y": ["a", "a", math.nan, "a"]}, "row 2"),
        ({"y": pd.Series(["a", "b", pd.NA, "a"], dtype="string")}, "row 2"),
        ({"y": [1, 2, 3, 3]}, "3 classes"),
        ({"y": [1, 1, 1, 1]}, "one class"),
        ({"sample_weight": [0, 0, 1, 1]}, "one class"),
        ({"sample_weight": [1, 1, -2, 1]}, "sample_weight is negative at row 2"),
        ({"sample_weight": [1e300] * 4, "C": 1e300}, "range"),
        ({"C": 0}, "C must be positive"),
        ({"C": math.nan}, "C must be positive"),
        ({"C": "1"}, "C must be positive"),
        ({"intercept": "no"}, "intercept"),
        ({"kernel": "gaussian"}, "RBF"),
        ({"kernel": Precomputed()}, "square"),
        ({"X": np.triu(np.ones((4, 4))), "kernel": Precomputed()}, "not symmetric"),
        ({"kernel": lambda a, b: [1, 2]}, "two matrices"),
    ],
)
def test_bad_input_names_the_argument_and_the_place(change, message):
    with pytest.raises(InputError, match=message):
        Problem(**{"X": X, "y": Y} | change)


@pytest.mark.parametrize(
    ("y", "signs"),
    [
        (["b", "a"], [1, -1]),
        ([True, False], [1, -1]),
        ([0, 0], [1, 1]),
        ([-1, -1], [-1, -1]),
        (["-1", "-1"], [1, 1]),
    ],
)
def test_the_last_label_is_positive(y, signs):
    assert Problem([[1], [2]], y, intercept=False).signs.tolist() == signs


def test_keeps_its_own_copy():
    mine = np.array(X, dtype=float)
    problem = Problem(mine, Y)
    mine[0, 0] = 9
    assert problem.X[0, 0] == 0
    assert not problem.X.flags.writeable


@pytest.mark.parametrize(("name", "accuracy"), [("refused", 1.0), ("warned", 0.925)])
def test_a_kernel_matrix_made_in_float32_is_solved_quietly(name, accuracy):
    arrays = np.load(Path(__file__).with_name("gram_float32.npz"))
    K, y = arrays[name], arrays["y"]
    arrays.close()
    assert (K != K.T).any()
    assert SVC(kernel="precomputed").fit(K, y).score(K, y) == accuracy
    for given in (K, sparse.csr_array(K)):
        assert check_kkt(solve(Problem(given, y, C=1, kernel=Precomputed()))).satisfied
