"""`play --export`, with small stand-ins for the runtime and for the programs that fetch it."""

import hashlib
import io
import json
import os
import socket
import subprocess
import sys
import tarfile
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from svmscratch import InputError
from svmscratch.cli import main
from svmscratch.playground.presets import FIRST, PRESETS
from svmscratch.playground.site import files, runtime
from svmscratch.playground.site.folder import MANIFEST, export_site

MANIFEST_1 = '{"version": 1, "files": ["index.html", "svmscratch-0123456789ab.zip", "../outside"]}'


def tarball():
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as archive:
        for name in (*files.RUNTIME_SCRIPTS, *files.RUNTIME_DATA, "README.md"):
            archive.addfile(tarfile.TarInfo(f"package/{name}"), io.BytesIO())
    return stream.getvalue()


@pytest.fixture
def registry(tmp_path, monkeypatch):
    """A folder of packages, which the fetching command copies from. The cache starts empty."""
    folder = tmp_path / "registry"
    folder.mkdir()

    def offered(package, data):
        (folder / package.file).write_bytes(data)
        return replace(package, sha256=hashlib.sha256(data).hexdigest())

    def command(package, destination):
        copy = "import shutil, sys; shutil.copy(*sys.argv[1:])"
        return [sys.executable, "-Sc", copy, str(folder / package.file), destination]

    monkeypatch.setattr(files, "PYODIDE", offered(runtime.PYODIDE, tarball()))
    monkeypatch.setattr(files, "WHEELS", [offered(w, w.name.encode()) for w in runtime.WHEELS])
    monkeypatch.setattr(runtime, "_command", command)
    monkeypatch.setenv("SVMSCRATCH_CACHE", str(tmp_path / "cache"))
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return folder


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def test_a_second_export_needs_no_registry_and_is_the_same(registry):
    names = [*export_site(Path("a"), FIRST).files, MANIFEST]
    assert sorted(names) == sorted(os.listdir("a"))
    for package in registry.iterdir():
        package.unlink()
    export_site(Path("b"), FIRST)
    assert all(Path("a", name).read_bytes() == Path("b", name).read_bytes() for name in names)


def test_a_file_with_the_wrong_hash_is_neither_used_nor_kept(registry, tmp_path):
    wheel = runtime.WHEELS[0].file
    (registry / wheel).write_bytes(b"other")
    with pytest.raises(InputError, match=r"Cannot fetch numpy.*wrong SHA-256"):
        export_site(Path("site"), FIRST)
    assert os.listdir() == [] and not (tmp_path / "cache" / wheel).exists()

    (registry / wheel).write_bytes(b"numpy")
    (tmp_path / "cache" / wheel).write_bytes(b"damaged")
    export_site(Path("site"), FIRST)
    assert Path("site", wheel).read_bytes() == b"numpy"


def test_a_failed_export_leaves_the_last_one_whole(registry, monkeypatch):
    export_site(Path("site"), FIRST)
    before = contents(".")

    def full_disk(path, data):
        if path.name == "worker.js":
            raise OSError(28, "No space left on device")
        path.touch()

    monkeypatch.setattr(Path, "write_bytes", full_disk)
    for folder in ("site", "new"):
        with pytest.raises(InputError, match="No space left"):
            export_site(Path(folder), PRESETS["xor"][1])
    assert contents(".") == before


def test_its_own_files_are_replaced_and_all_others_are_kept(registry):
    Path("site/.git").mkdir(parents=True)
    names = ["site/CNAME", "outside", "site/index.html", "site/svmscratch-0123456789ab.zip"]
    for name in names:
        Path(name).write_text("old")
    Path("site", MANIFEST).write_text(MANIFEST_1)
    site = export_site(Path("site"), FIRST)
    assert set(os.listdir("site")) == {*site.files, MANIFEST, ".git", "CNAME"}
    assert not Path(names[3]).exists()
    assert [Path(name).read_text("utf-8") == "old" for name in names[:3]] == [True, True, False]


@pytest.mark.parametrize(
    ("present", "words"),
    [
        ({"site/index.html": "mine"}, "is not a site that was exported here"),
        ({f"site/{MANIFEST}": "[]"}, "is not a site that was exported here"),
        ({f"site/{MANIFEST}": '{"version": 2, "files": []}'}, "A later svmscratch"),
        ({f"site/{MANIFEST}": MANIFEST_1, "site/worker.js": "mine"}, "did not write"),
        ({"site": "a file"}, "is not a folder"),
    ],
)
def test_a_folder_that_is_not_its_own_is_left_alone(registry, present, words):
    for name, text in present.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    before = contents(".")
    with pytest.raises(InputError, match=words):
        export_site(Path("site"), FIRST)
    assert contents(".") == before


def test_a_name_in_the_first_scene_stays_text(registry):
    name = "</script><script>alert(1)</script> $view"
    export_site(Path("site"), replace(FIRST, across=name, positive=name))
    assert "<script>alert" not in Path("site/index.html").read_text("utf-8")


def test_a_runtime_that_node_cannot_run_is_exported_with_a_warning(registry, capsys):
    assert main(["play", "--export", "site", "--json"]) == 0
    record = json.loads(capsys.readouterr().out)
    assert "Install Node.js" in record["warnings"][0] and "index.html" in record["files"]


def test_a_first_scene_that_the_site_cannot_solve_is_exported_with_a_warning(registry, capsys):
    def warns(*flags):
        command = ["play", "wine", "--columns", "proline", "hue", "--export", "site", "--json"]
        assert main([*command, *flags]) == 0
        return any(
            "stops short" in text for text in json.loads(capsys.readouterr().out)["warnings"]
        )

    assert warns("-C", "1000")
    assert not warns("--standardise")


def test_without_npm_it_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("SVMSCRATCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match=r"npm, which comes with Node\.js"):
        export_site(tmp_path / "site", FIRST)
    assert os.listdir(tmp_path) == []


@pytest.mark.slow
@pytest.mark.parametrize("package", [runtime.PYODIDE, runtime.WHEELS[0]], ids=["npm", "pip"])
def test_the_users_own_registry_is_the_one_that_is_asked(package, tmp_path, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # Nothing listens on it.
        port = closed.getsockname()[1]
        for name in ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "npm_config_registry"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{port}/")
        monkeypatch.setenv("npm_config_cache", str(tmp_path / "npm"))
        monkeypatch.setenv("SVMSCRATCH_CACHE", str(tmp_path / "cache"))
        with pytest.raises(InputError, match=f"Cannot fetch {package.name}"):
            runtime.contents(package)
    assert not (tmp_path / "cache").exists()


# It runs in a Python that can import the standard library, NumPy, contourpy and the site's zip.
ONLY_THE_SITE = """
import json, sys

class Block:
    def find_spec(self, name, path=None, target=None):
        allowed = {*sys.stdlib_module_names, "numpy", "contourpy", "svmscratch"}
        if name.partition(".")[0] not in allowed and not name.startswith("_sysconfigdata"):
            raise ModuleNotFoundError(f"{name} is blocked")

sys.meta_path.insert(0, Block())
sys.path.insert(0, sys.argv[1])
import svmscratch
assert svmscratch.__file__.startswith(sys.argv[1])
*imports, start = sys.argv[2].strip().splitlines()
exec("\\n".join(imports))
respond = eval(start)("preset=clouds")
for link in json.load(sys.stdin):
    replies = [json.loads(respond(action, link, lambda: False)) for action in sys.argv[3:]]
    print(replies[-1]["title"])
"""


@pytest.mark.slow
def test_the_sites_python_needs_only_numpy_and_contourpy(registry):
    export_site(Path("site"), FIRST)
    (package,) = Path("site").glob("svmscratch-*.zip")
    zipfile.ZipFile(package).extractall("unpacked")
    program = Path("site/worker.js").read_text("utf-8").split("`")[1]
    links = [
        f"preset={preset}&kernel={kernel}&view={view}&step=inf"
        for preset in PRESETS
        for kernel in ("linear", "rbf", "poly", "sigmoid")
        for view in ("svm", "smo", "descent")
    ]
    links += ["preset=wave&kernel=linear&C=inf", "preset=no-line&intercept=false"]
    many = ";".join(
        f"{k % 40 / 5 - 4},{k // 40 / 4 - 3},{1 if k < 500 else -1}" for k in range(1000)
    )
    links += [f"points={many}&kernel={kernel}&C=inf" for kernel in ("linear", "poly")]

    def run(program):
        actions = ["open", "csv", "python", "solve"]
        command = [sys.executable, "-c", ONLY_THE_SITE, os.path.abspath("unpacked"), program]
        return subprocess.run(
            [*command, *actions], input=json.dumps(links), capture_output=True, text=True
        )

    done = run(program)
    assert done.returncode == 0, done.stderr
    titles = done.stdout.splitlines()
    assert len(titles) == len(links) and "No tube holds every point" in titles
    with_polishing = program.replace("site.engine import", "installed import Installed as")
    assert "is blocked" in run(with_polishing).stderr
