"""Text that the terminal and the page both show, and how any text is made safe to show."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sweepbench.render.numbers import counted

if TYPE_CHECKING:  # Every command imports this file, and most have no need of the database driver.
    from sweepbench.db.reading.rates import CellRate

SIMULATED = "Simulated results: they say nothing about a real model."
LONGEST_TEXT = 800
# Control characters other than tab and newline, Unicode's line separators and direction marks,
# and lone surrogates.
_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """The text with whatever a terminal would obey spelled out, as in `\\x1b`.

    Brackets stay as they are, so hand the result to rich as `Text`, never as a string.
    """
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def shortened(text: str, longest: int = LONGEST_TEXT) -> str:
    """Keeps the start and the end, where an error or a conclusion tends to be."""
    if len(text) <= longest:
        return text
    start, end = text[: longest * 3 // 5], text[-(longest // 5) :]
    return f"{start} [... {counted(len(text) - len(start) - len(end), 'character')} ...] {end}"


def simulated_notice(rates: Sequence["CellRate"]) -> str:
    if all(rate.simulated for rate in rates):
        return SIMULATED
    return "Results marked as simulated say nothing about a real model."
