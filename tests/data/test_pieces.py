"""Wherever a long file is cut into pieces, the result is that of reading it whole."""

import pytest

from svmscratch import InputError, read_dataset
from svmscratch.data.reading import delimited


def outcome(path):
    try:
        data = read_dataset(path)
    except InputError as error:
        return str(error)
    return data.X.tolist(), data.y.tolist()


@pytest.mark.parametrize("piece", [1, 50])
@pytest.mark.parametrize(
    "odd", ["7,8,a", "", "1,2,3,a", "1,b", "x,2,a", "True,2,a", ",2,a", '1,2,"a\nb"']
)
def test_pieces_change_nothing(tmp_path, monkeypatch, piece, odd):
    rows = [f"{i % 7}.5,{i % 5},{'ab'[i % 2]}" for i in range(260)]
    path = tmp_path / "long.csv"
    path.write_text("\n".join(["p,q,label", *rows[:250], odd, *rows[250:]]))
    whole = outcome(path)
    monkeypatch.setattr(delimited, "PIECE", piece)
    assert outcome(path) == whole
