"""Printing to a terminal or a pipe: a report's blocks, strict JSON, and progress bars."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich import box
from rich import progress as bars
from rich.console import Console, RenderableType
from rich.panel import Panel
from rich.table import Table as RichTable
from rich.text import Text

from svmscratch._utils.progress import Progress, silent
from svmscratch._utils.strict_json import to_json
from svmscratch._utils.wording import printable
from svmscratch.views.blocks import Block, Heading, Paragraph, Table

__all__ = ["printable", "progress_bars", "show", "show_json"]

WIDEST = 100  # Longer lines are hard to read.
SUMMARY_WIDTH = 80  # A summary fits a standard terminal, even if it goes through a pipe.


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # rich would exit with 1, which means that a check did not hold.


def show(blocks: Sequence[Block]) -> None:
    """Print a report, in lines no wider than the terminal."""
    is_summary = any(block.only_in == "summary" for block in blocks)
    width = SUMMARY_WIDTH if is_summary else WIDEST
    console = _Console(highlight=False)
    console.width = min(console.width, width) if console.is_terminal else width
    for block in blocks:
        console.print(_render(block))
        if not isinstance(block, Heading):
            console.print()


def show_json(value: Any) -> None:
    print(to_json(value, indent=2), flush=True)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A progress callback that draws on standard error, if that is a terminal."""
    console = _Console(stderr=True)
    if not console.is_terminal:
        yield silent
        return
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
    )
    with bars.Progress(*columns, console=console, transient=True) as display:
        current: dict[str, bars.TaskID] = {}  # One bar is shown, and a new task replaces it.

        def report(task: str, done: float, total: float | None) -> None:
            if task not in current:
                for finished in current.values():
                    display.remove_task(finished)
                current.clear()
                current[task] = display.add_task(printable(task), total=total)
            display.update(current[task], completed=done, total=total)

        yield report


def _render(block: Block) -> RenderableType:
    if isinstance(block, Heading):
        return Text(printable(block.text), style="bold underline")
    if isinstance(block, Paragraph):
        return Text(printable(block.text))
    if isinstance(block, Table):
        return _render_table(block)
    return Panel(
        Text(printable(block.text)),
        title=Text(printable(block.title), style="bold"),
        title_align="left",
        border_style="green" if block.good else "yellow",
    )


def _render_table(block: Table) -> RichTable:
    table = RichTable(
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
        caption=Text(printable(block.caption), style="dim") if block.caption else None,
        caption_justify="left",
    )
    for column in block.columns:
        table.add_column(Text(printable(column)), overflow="fold")
    for row in block.rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    return table
