import pytest

from svmscratch import InputError
from svmscratch._utils.files import atomic_write


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failed_write_keeps_the_old_file_and_leaves_no_draft(tmp_path, failure):
    path = tmp_path / "out"
    path.write_text("old")
    with pytest.raises(type(failure)), atomic_write(path) as stream:
        stream.write(b"half")
        raise failure
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("out", "old")]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="no folder"), atomic_write(tmp_path / "a" / "b"):
        pass
