"""Printing that treats all text as text: no markup, no escape codes, nothing cut off."""

import sys
from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from sweepbench.render.numbers import UNKNOWN
from sweepbench.render.text import plain

# A column may be folded down to this many characters, and no further.
_NARROWEST = 24
_GAP = 3


def say(text: str = "", *, style: str = "", stderr: bool = False) -> None:
    """Print a line of any text."""
    console = Console(stderr=stderr)
    console.print(Text(_printable(text, console), style=style), soft_wrap=True)


def print_table(
    headers: Sequence[str],
    rows: Iterable[Sequence[object]],
    *,
    title: str | None = None,
    right: Collection[str] = (),
) -> None:
    """Print to standard output. Columns of numbers, and those named in `right`, align right.

    None shows as a dash. Long cells fold to fit a terminal, and stay whole in a pipe.
    """
    console, values = Console(), list(rows)
    heads = [_printable(header, console) for header in headers]
    cells = [[_printable(UNKNOWN if v is None else str(v), console) for v in row] for row in values]
    widths = [max(map(_width, column)) for column in zip(heads, *cells, strict=True)]
    if sys.stdout.isatty():
        widths = _fitted(widths, console.width - _GAP * (len(widths) - 1))
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, (head, width) in enumerate(zip(heads, widths, strict=True)):
        is_figure = headers[index] in right or any(_is_number(row[index]) for row in values)
        table.add_column(
            Text(head), width=width, overflow="fold", justify="right" if is_figure else "left"
        )
    for row in cells:
        table.add_row(*map(Text, row))
    if title:
        say(title, style="bold")
    console.size = (sum(widths) + _GAP * len(widths) + 1, console.height)
    console.print(table, crop=False)


def _printable(text: str, console: Console) -> str:
    return (
        plain(text)
        .expandtabs(4)
        .encode(console.encoding, "backslashreplace")
        .decode(console.encoding)
    )


def _width(cell: str) -> int:
    return max(1, *map(cell_len, cell.split("\n")))


def _fitted(widths: list[int], room: int) -> list[int]:
    """Narrow the widest columns first. A table that still does not fit runs over the edge."""
    limit = min(max(widths, default=0), room)
    while limit > _NARROWEST and sum(min(width, limit) for width in widths) > room:
        limit -= 1
    return [min(width, max(limit, _NARROWEST)) for width in widths]


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)
