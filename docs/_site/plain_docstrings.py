"""Let docstrings write |w| and a * b as they are, which reStructuredText would take for markup."""

import re
from typing import Any

from sphinx.application import Sphinx


def escape(app: Sphinx, what: str, name: str, thing: Any, options: Any, lines: list[str]) -> None:
    if what == "property" and lines:  # Napoleon would read what precedes a colon as a type.
        lines[0] = lines[0].replace(": ", " --- ")
    for number, line in enumerate(lines):
        if line.strip() == "Examples":
            break
        # Backticks quote code, which needs no escapes, and ** starts a parameter's name.
        lines[number] = re.sub(r"(`[^`]*`|^\*\*)|([|*])", lambda m: m[1] or "\\" + m[2], line)


def setup(app: Sphinx) -> dict[str, bool]:
    app.setup_extension("sphinx.ext.autodoc")
    app.connect("autodoc-process-docstring", escape, priority=400)  # before napoleon reads them
    return {"parallel_read_safe": True}
