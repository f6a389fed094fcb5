"""Writing JSON that every parser reads, from values that may hold arrays, infinities or NaN."""

import json
import math
from typing import Any

import numpy as np


def to_json(value: Any, indent: int | None = None) -> str:
    """Strict JSON: an infinity becomes the string "inf" or "-inf", and NaN becomes null."""
    return json.dumps(_plain(value), indent=indent, allow_nan=False)


def _plain(value: Any) -> Any:
    """The value in the types that JSON has, with no NumPy types and no infinity or NaN."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value
