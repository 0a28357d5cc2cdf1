import io
import sys
import unicodedata
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sweepbench.render.numbers import dollars, points
from sweepbench.render.terminal.printing import print_table, say
from sweepbench.render.text import plain
from tests.support.randomized import seeded


class Terminal(io.StringIO):
    def isatty(self):
        return True


@seeded()
@given(st.text(st.characters(exclude_categories=()) | st.characters(categories=["Cc", "Cs"])))
def test_plain_text_holds_no_control_but_tab_and_newline(text):
    unsafe = {c for c in plain(text) if unicodedata.category(c) in ("Cc", "Cs")}
    assert unsafe <= {"\n", "\t"}


def test_plain_spells_controls_out_and_leaves_the_rest():
    assert plain("\x1b[2J\x9b\r\u202e") == r"\x1b[2J\x9b\r\u202e"
    assert plain("[red]é 日本 👩‍💻\r\n") == "[red]é 日本 👩‍💻\n"


def test_a_piped_table_keeps_every_cell_whole_and_literal(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    long = " ".join(["word"] * 100)
    print_table(["[b]", "n"], [[long, 1], ["[/x] :smile: \x1b[0m", None]], title="[i]title")
    printed = capsys.readouterr().out
    for text in ("[i]title", "[b]", long, r"[/x] :smile: \x1b[0m"):
        assert text in printed


@pytest.mark.parametrize("columns", [2, 30])
def test_a_narrow_terminal_folds_cells_and_loses_nothing(monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", "70")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stdout", screen := Terminal())
    print_table(["h"] * columns, [["x" * 100] * columns])
    assert screen.getvalue().count("x") == 100 * columns
    assert "x" * 70 not in screen.getvalue()


def test_text_that_the_terminal_cannot_encode_is_escaped(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(raw := io.BytesIO(), encoding="ascii"))
    say("日")
    print_table(["é"], [["本"]])
    assert all(code in raw.getvalue() for code in (rb"\u65e5", rb"\xe9", rb"\u672c"))


def test_small_amounts_do_not_round_to_nothing():
    amounts = [None, 0, 0.0000123, 0.002, 0.02, 0.0983, 0.0996, 0.123, Decimal("0.5"), 1234.5]
    assert [dollars(a) for a in amounts] == [
        *("-", "$0.00", "$0.000012", "$0.002", "$0.02", "$0.098", "$0.10", "$0.12", "$0.50"),
        "$1,234.50",
    ]
    assert [points(d) for d in (-0.00001, -0.125)] == ["+0.0", "-12.5"]
