"""Compiles the modules that Pyodide imports as it starts, which saves each visitor some seconds.

Pyodide ships its standard library as source. Bytecode belongs to one version of Python, so only
Pyodide itself can compile it, and Node.js runs it for that.
"""

import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from svmscratch.playground.assets import static

MOST_SECONDS = 120


def compiled_library(runtime: Mapping[str, bytes]) -> bytes | None:
    """The standard library's zip file, from Pyodide's files. None if Node.js cannot run them."""
    node = shutil.which("node")
    if node is None:
        return None
    with tempfile.TemporaryDirectory() as folder:
        for name, data in runtime.items():
            Path(folder, name).write_bytes(data)
        Path(folder, "bytecode.mjs").write_text(static("bytecode.js"), "utf-8")
        try:
            command = [node, "bytecode.mjs"]
            subprocess.run(
                command, cwd=folder, capture_output=True, check=True, timeout=MOST_SECONDS
            )
        except subprocess.SubprocessError:
            return None
        return Path(folder, "compiled.zip").read_bytes()
