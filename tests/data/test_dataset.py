import numpy as np
import pytest
from scipy import sparse

from svmscratch.data import Dataset, Scaling, load_dataset
from svmscratch.errors import InputError


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1, 1e8), (1e-200, 0), (1e200, 0)])
def test_standardising_ignores_scale_and_offset(scale, offset):
    X = np.column_stack([np.array([1.0, 3, 1, 3, 1, 3]) * scale + offset, np.full(6, 1e8 + 0.1)])
    before = X.copy()
    np.testing.assert_allclose(Dataset(X, None).standardised().X, [[-1, 0], [1, 0]] * 3, rtol=1e-14)
    np.testing.assert_array_equal(X, before)
    assert X.flags.writeable


def test_the_scaling_follows_the_columns():
    raw = load_dataset("wine")
    data = raw.standardised().select(columns=[4, 1]).standardised().with_constant_feature()
    original = raw.select(columns=[4, 1]).with_constant_feature()
    np.testing.assert_allclose(data.scaling.apply(original.X), data.X, atol=1e-13)
    with pytest.raises(InputError, match="13 columns, but the scaling is for 3"):
        data.scaling.apply(raw.X)


def test_new_points_use_the_old_mean():
    assert Scaling.fit([[0], [4]]).apply([[8]]).tolist() == [[3]]


def test_a_constant_feature_is_not_a_pixel():
    data = load_dataset("digits").with_constant_feature()
    assert (data.image_shape, data.feature_names[-1]) == (None, "constant")
    assert (data.X[:, -1] == 1).all()


def test_sparse_data_stays_sparse():
    data = Dataset(sparse.eye_array(3), [0, 1, 2]).select(classes=[0, 2], columns=[2])
    assert data.with_constant_feature().X.toarray().tolist() == [[0, 1], [1, 1]]
