"""The files of the static site: the page, the Python runtime, two wheels and this package."""

import hashlib
import io
import tarfile
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import svmscratch
from svmscratch._utils.progress import Progress
from svmscratch.playground import assets
from svmscratch.playground.drawing import Drawing
from svmscratch.playground.link import to_link
from svmscratch.playground.presets import PRESETS
from svmscratch.playground.scene import Scene
from svmscratch.playground.site.bytecode import compiled_library
from svmscratch.playground.site.runtime import PYODIDE, WHEELS, contents

# Pyodide's scripts, and their names in the site. Some hosts do not know that .mjs is JavaScript.
RUNTIME_SCRIPTS = {"pyodide.mjs": "pyodide.js", "pyodide.asm.mjs": "pyodide.asm.js"}
RUNTIME_DATA = ("pyodide.asm.wasm", "python_stdlib.zip", "pyodide-lock.json")
NOTICE = """\
This is the playground of svmscratch, which is under the MIT licence.
It runs on these packages, whose source is unchanged:

{packages}

The wheels hold their own licences. Pyodide's source is at https://github.com/pyodide/pyodide.
"""


@dataclass(frozen=True)
class Site:
    files: dict[str, bytes]  # the contents of each, by its name
    compiled: bool  # whether it has bytecode, without which it starts more slowly


def site_of(first: Scene, progress: Progress) -> Site:
    """The site that opens on the scene `first`."""
    runtime = _runtime(contents(PYODIDE, progress))
    archives = {wheel.file: contents(wheel, progress) for wheel in WHEELS}
    package = _package()
    # With its hash in its name, a browser's cache cannot pair an old package with a new page.
    archives[f"svmscratch-{hashlib.sha256(package).hexdigest()[:12]}.zip"] = package
    progress("Compiling Python's library", 0, None)
    library = compiled_library(runtime)
    if library is not None:
        runtime["python_stdlib.zip"] = library

    counted = [*archives.values(), *(runtime[name] for name in RUNTIME_DATA)]
    scenes = {"": first} | {name: scene for name, (_, scene) in PRESETS.items()}
    start = {
        "python": {"archives": list(archives), "first": to_link(first)},
        "bytes": sum(map(len, counted)),  # The worker counts these as they load.
        "previews": {name: _preview(scene) for name, scene in scenes.items()},
        "axes": Drawing(replace(first, across=" ", up=" ")).axes(ticks=False),
    }
    packages = [f"  {one.name} {one.version} ({one.licence})" for one in (PYODIDE, *WHEELS)]
    texts = {
        "index.html": assets.page("site.js", start),
        "worker.js": assets.script("worker.js"),
        "NOTICE.txt": NOTICE.format(packages="\n".join(packages)),
        ".nojekyll": "",  # GitHub Pages then publishes the files as they are.
    }
    files = {RUNTIME_SCRIPTS.get(name, name): data for name, data in runtime.items()}
    files |= archives | {name: text.encode() for name, text in texts.items()}
    return Site(files, compiled=library is not None)


def _runtime(tarball: bytes) -> dict[str, bytes]:
    """What a browser needs of Pyodide's package."""
    files = {}
    with tarfile.open(fileobj=io.BytesIO(tarball)) as archive:
        for name in (*RUNTIME_SCRIPTS, *RUNTIME_DATA):
            member = archive.extractfile(f"package/{name}")
            assert member is not None  # The tarball's hash has been checked.
            files[name] = member.read()
    return files


def _package() -> bytes:
    """This package's Python, as a zip file that is the same whenever the source is."""
    folder = Path(svmscratch.__file__).parent
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for path in sorted(folder.rglob("*.py")):
            entry = zipfile.ZipInfo(path.relative_to(folder.parent).as_posix())
            archive.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def _preview(scene: Scene) -> dict[str, Any]:
    """What the page needs to draw a scene's points before Python has loaded."""
    return {"task": scene.task, "window": scene.window, "points": scene.points}
