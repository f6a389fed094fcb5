"""Reading a Dataset from a file."""

from typing import Any

from svmscratch.errors import InputError


def read_dataset(path: Any, **options: Any) -> Any:
    raise InputError(f"Cannot read {path}: files are not supported. Use a bundled set.")
