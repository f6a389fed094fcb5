"""Builds the folder that `svmscratch tutorials copy` writes: notebooks, manual and textbook.py.

Each tutorial becomes a notebook. Every file that a tutorial links to is copied too, as is whatever
those files link to, and each link is rewritten to lead to the copy.

A `page` here is a file's path in the repository, since the links are written for that layout.
"""

import posixpath
import re
from functools import partial
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from svmscratch.course.published import playground_address, with_playground
from svmscratch.course.sources import PACKAGE, ROOT, tutorials

# A Markdown link that is not to the web. Either its file or its heading may be left out.
LINK = re.compile(r"\]\((?!https?:)(?P<file>[^)#\s]*)(?:#(?P<heading>[^)\s]+))?\)")
HEADING = re.compile(r"^#+ (.+)$", re.MULTILINE)
# The line that starts a cell of a tutorial.
CELL_START = re.compile(r"^# %%( \[markdown\])?\n", re.MULTILINE)
COMMENT_SIGN = re.compile(r"^# ?", re.MULTILINE)
# With this in a notebook, JupyterLab starts Python without asking which kernel to use.
JUPYTER_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
# The one page that is inside the package, and not in docs/ or tutorials/.
CREDITS = "svmscratch/data/sets/README.md"


def course_files(playground: str | None = None) -> dict[str, bytes]:
    """The contents of each file of the folder, by its name there.

    `playground` is the address of a published playground, for the links to scenes to lead to.
    """
    address = None if playground is None else playground_address(playground)
    pages = [f"tutorials/{script.name}" for script in tutorials()]
    files = {}
    for page in pages:  # The list grows as links lead to new pages.
        if page.endswith((".md", ".py")):
            text = _source(page).read_text("utf-8")
            for link in LINK.finditer(text):
                target = _target(page, link)
                if target not in pages:
                    pages.append(target)
            text = LINK.sub(partial(_link_to_copy, page), text)
            if address:
                text = with_playground(text, address)
            if page.endswith(".py"):
                text = _notebook(text)
            files[_name_of_copy(page)] = text.encode()
        else:
            files[_name_of_copy(page)] = _source(page).read_bytes()
    files["textbook.py"] = (PACKAGE / "textbook.py").read_bytes()
    return files


def _source(page: str) -> Path:
    """Where the page is on this machine."""
    if page == CREDITS:
        return PACKAGE.parent / page
    return ROOT / page


def _name_of_copy(page: str) -> str:
    """The notebooks go at the top of the folder, and all the rest goes in manual/."""
    folder, _, name = page.partition("/")
    if folder == "tutorials":
        return re.sub(r"\.py$", ".ipynb", name)
    if page == CREDITS:
        return "manual/data-credits.md"
    return f"manual/{name}"


def _target(page: str, link: re.Match[str]) -> str:
    """The page that a link on `page` leads to."""
    if not link["file"]:
        return page
    return posixpath.normpath(f"{page}/../{link['file']}")


def _link_to_copy(page: str, link: re.Match[str]) -> str:
    """A link on `page`, rewritten to lead from that page's copy to its target's copy."""
    target = _target(page, link)
    address = ""
    if link["file"]:
        # The leading slashes keep `relpath` from looking at the working directory.
        own_folder = f"/{_name_of_copy(page)}/.."
        address = posixpath.relpath(f"/{_name_of_copy(target)}", own_folder)
    if link["heading"]:
        address += _jupyter_anchor(target, link["heading"])
    return f"]({address})"


def _jupyter_anchor(page: str, slug: str) -> str:
    """JupyterLab's anchor for a heading: #What-is-proved, where the site has #what-is-proved."""
    for heading in HEADING.findall(_source(page).read_text("utf-8")):
        anchor = heading.replace("`", "").replace(" ", "-")
        if re.sub(r"[^\w-]", "", anchor.lower()) == slug:
            return f"#{anchor}"
    return ""


def _notebook(script: str) -> str:
    """The text of the .ipynb file for a tutorial, each of whose cells starts with `# %%`."""
    # Splitting gives what precedes the first cell, and then each cell's marker and its text.
    pieces = CELL_START.split(script)
    cells = []
    for is_markdown, text in zip(pieces[1::2], pieces[2::2], strict=True):
        source = text.rstrip("\n")
        if is_markdown:
            cells.append(new_markdown_cell(COMMENT_SIGN.sub("", source)))
        else:
            cells.append(new_code_cell(source))
    notebook = new_notebook(cells=cells, metadata={"kernelspec": JUPYTER_KERNEL})
    return str(nbformat.writes(notebook))
