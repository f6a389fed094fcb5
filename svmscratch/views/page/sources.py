"""Reading a page's HTML, style sheets and script from the package, and putting them together."""

import base64
import hashlib
from importlib.resources import files
from string import Template


def source(name: str, package: str = "svmscratch.views.page") -> str:
    """The text of a file that is installed with the package."""
    return files(package).joinpath(name).read_text("utf-8")


def filled(template: str, script: str, **parts: str) -> str:
    """An HTML template with its script and its other parts filled in.

    The page's Content Security Policy gets the script's hash, so that no other script can run.
    """
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return Template(template).substitute(parts, script=script, script_hash=digest)
