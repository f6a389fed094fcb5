"""Check that every supported platform and Python installs from wheels alone. It needs uv.

Asking a resolver for wheels only would prove too little, because it would fall back to old
releases that a plain install never picks. So this resolves as a plain install does, and then asks
for a wheel of each release that was picked. It does so for the metadata, which `pip install` reads,
and for the lock file, which `uv run` writes and installs from.
"""

import os
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from packaging.specifiers import SpecifierSet

ROOT = Path(__file__).parents[1]
INTEL_MAC, APPLE_MAC = "x86_64-apple-darwin", "aarch64-apple-darwin"

# Each row is a platform, its version of macOS, and the Pythons that it is known to lack wheels for.
# The table in docs/install.md says the same.
PLATFORMS = [
    ("x86_64-manylinux_2_28", "", []),
    ("aarch64-manylinux_2_28", "", []),
    ("x86_64-pc-windows-msvc", "", []),
    (APPLE_MAC, "15.0", []),
    (APPLE_MAC, "12.0", ["3.13", "3.14"]),
    (INTEL_MAC, "14.0", ["3.14"]),
    (INTEL_MAC, "12.0", ["3.13", "3.14"]),
]


def pythons(specifiers: str) -> list[str]:
    return list(SpecifierSet(specifiers).filter(f"3.{minor}" for minor in range(11, 20)))


def uv(*arguments: str, macos: str = "", given: str = "") -> str:
    environment = os.environ | ({"MACOSX_DEPLOYMENT_TARGET": macos} if macos else {})
    return subprocess.run(
        ["uv", "--quiet", *arguments],
        input=given,
        cwd=ROOT,
        env=environment,
        capture_output=True,
        encoding="utf-8",
        check=True,
    ).stdout


def fault(source: str, platform: str, macos: str, python: str) -> str:
    """What uv says is missing, or nothing. The source is pyproject.toml or uv.lock."""
    resolve = ["pip", "compile", "--python-platform", platform, "--python-version", python]
    try:
        if source == "uv.lock":
            picked = uv("export", "--frozen", "--extra", "test", "--no-emit-project", "--no-hashes")
        else:
            picked = uv(*resolve, source, "--extra", "test", "--no-config", macos=macos)
        # Resolving has left the lists of files in uv's cache, so this step needs no network.
        wheels_only = ["--offline", "--no-deps", "--only-binary", ":all:"]
        uv(*resolve, "-", *wheels_only, macos=macos, given=picked)
    except subprocess.CalledProcessError as error:
        return f"{source} on {platform} {macos} with Python {python}:\n{error.stderr}\n"
    return ""


def main() -> int:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    preferred = pythons((ROOT / ".python-versions").read_text("utf-8").split("cpython")[-1])
    cases = [
        (source, platform, macos, python)
        for source in ("pyproject.toml", "uv.lock")
        for platform, macos, lacking in PLATFORMS
        for python in pythons(project["requires-python"])
        if python in preferred or python not in lacking
    ]
    uv("lock", "--upgrade")
    with ThreadPoolExecutor(8) as pool:
        faults = "".join(pool.map(lambda case: fault(*case), cases))
    print(faults or f"All {len(cases)} installs have their wheels.")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
