"""The playground: move a point, and see the SVM, its alphas and its KKT conditions follow.

The page holds a Scene and sends it as a link. Python solves it and works out the drawing, down to
its paths. That Python runs in one of three places, behind the same front end in `static/`:

    server.py    in `svmscratch play`, which serves the page
    widget.py    in a notebook's kernel
    site/        in the visitor's own browser, from the folder that `play --export` writes

Each hands its requests to `responder.py`. Only the `Engine`, which does the solving, differs.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from svmscratch.playground.widget import Playground

__all__ = ["Playground"]


def __getattr__(name: str) -> Any:
    """Import the widget on first use, so that the page works without anywidget."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from svmscratch.playground.widget import Playground

    return Playground
