"""The `gallery` directive: a card for each tutorial, with its title and its first figure."""

from fnmatch import fnmatchcase

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective


class Gallery(SphinxDirective):
    """An empty grid, to be filled once every tutorial has run."""

    def run(self) -> list[nodes.Node]:
        self.env.note_reread()
        return [nodes.container(classes=["gallery"])]


def fill(app: Sphinx, page: nodes.document, name: str) -> None:
    tutorials = sorted(doc for doc in app.env.found_docs if fnmatchcase(doc, "tutorials/[0-9]*"))
    for grid in list(page.findall(nodes.container)):
        if "gallery" in grid["classes"]:
            grid.extend([card(app, name, tutorial) for tutorial in tutorials])


def card(app: Sphinx, origin: str, tutorial: str) -> nodes.paragraph:
    link = nodes.reference(internal=True, refuri=app.builder.get_relative_uri(origin, tutorial))
    if figure := app.env.get_doctree(tutorial).next_node(nodes.image):
        link += nodes.image(uri=figure["uri"], candidates=figure["candidates"], alt="")
    link += nodes.inline(text=app.env.titles[tutorial].astext())
    return nodes.paragraph("", "", link)


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_directive("gallery", Gallery)
    app.connect("doctree-resolved", fill)
    return {"parallel_read_safe": True}
