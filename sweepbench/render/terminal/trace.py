"""`show`: one job's trace in the terminal."""

from textwrap import indent

from sweepbench.analysis.trace import Trace
from sweepbench.render.terminal.printing import say
from sweepbench.render.text import plain
from sweepbench.render.trace import describe

_STYLES = {"": "", "good": "green", "bad": "red", "note": "yellow"}


def print_trace(trace: Trace, *, full: bool = False) -> None:
    sections = describe(trace, full=full)
    for number, section in enumerate(sections):
        say(("\n" if number else "") + section.title, style="bold")
        for entry in section.entries:
            # A head stays on one line and each line of a body starts with a bar, so that
            # a model's text cannot pass for our own output.
            if entry.head:
                say("  " + plain(entry.head).replace("\n", "\\n"), style=_STYLES[entry.tone])
            if entry.body:
                say(indent(plain(entry.body).rstrip("\n"), "    | ", lambda _: True))
    if sections != describe(trace, full=True):
        say("\nLong texts are shortened; --full prints them whole.")
