"""The student's folder."""

import os
from importlib.resources import files
from pathlib import Path

from svmscratch._utils.files import atomic_write
from svmscratch.errors import InputError

DEFAULT = "svm-exercises"


def templates() -> dict[str, bytes]:
    """Each file that a student is given, by name."""
    entries = sorted(files("svmscratch.exercises.templates").iterdir(), key=lambda e: e.name)
    return {e.name: e.read_bytes() for e in entries if e.name.startswith(("ex", "README"))}


def has_exercises(folder: Path) -> bool:
    return any((folder / name).is_file() for name in templates() if name.endswith(".py"))


def default_folder() -> Path:
    """The current folder if the student is working in it, or else the usual one."""
    return Path() if has_exercises(Path()) else Path(DEFAULT)


def copy(folder: Path) -> tuple[list[str], list[str]]:
    """Write the files that are not there yet. Return the names written, and the names kept."""
    if os.path.lexists(folder) and not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give the name of a folder, new or old.")
    folder.mkdir(parents=True, exist_ok=True)
    written, kept = [], []
    for name, content in templates().items():
        if os.path.lexists(folder / name):
            kept.append(name)
            continue
        with atomic_write(folder / name) as stream:
            stream.write(content)
        written.append(name)
    return written, kept
