"""`compare` and `check` for a pull request, and why the two can differ."""

import random

import pytest
from markdown_it import MarkdownIt

from sweepbench.cli.comparing import check, compare
from sweepbench.errors import SweepbenchError
from tests.support.in_process import invoke
from tests.support.stored import runs_of, store_sweep, task

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = ["`", "```", "|", "\\", "\n\n", "\r", "<img src=x>", "[a](b)", "@team", "**", " ", "#1"]


def store(db, name, letters):
    store_sweep(db, name, [runs_of(f"t{n}", letter)[0] for n, letter in enumerate(letters)])


def test_each_command_says_why_the_other_differs(db, servers):
    store(db, "old", "P" * 20)
    store(db, "new", "F" * 5 + "P" * 15)
    compared = invoke(compare, servers, "old", "new", "--markdown").stdout
    assert "No difference is significant." in compared
    assert "| 20 | 100.0% | 75.0% | -25.0 |" in compared and "| 0.062 |" in compared
    assert "`check` against A would report a regression (p 0.031)" in compared
    checked = invoke(check, servers, "new", "--baseline", "old", "--markdown")
    assert checked.exit_code == 1
    assert checked.stdout.startswith("### Failed: `new` against `old`. Pass rate 100.0% to 75.0%")
    assert "1 of 1 check failed." in checked.stdout
    assert "`compare` finds no significant drop here. Its test is two-sided" in checked.stdout


def test_a_limit_is_said_to_be_no_test(db, servers):
    store(db, "old", "P" * 10)
    store(db, "new", "FF" + "P" * 8)
    compared = invoke(compare, servers, "old", "new").stdout
    assert "largest observed drop is 20.0 points" in compared and "would report" not in compared
    checked = invoke(check, servers, "new", "--baseline", "old", "--max-drop", 0.1).stdout
    assert "A limit (--max-drop) applies to the observed figure" in checked
    assert "two-sided" not in checked


def test_nothing_is_explained_where_both_agree(db, servers):
    store(db, "old", "P" * 10)
    store(db, "new", "F" * 10)
    compared = invoke(compare, servers, "old", "new", "--markdown").stdout
    assert "significantly worse in 1 of 1 row" in compared and "`check" not in compared
    assert "`compare`" not in invoke(check, servers, "new", "--baseline", "old").stdout
    assert invoke(check, servers, "old", "--baseline", "new", "--markdown").stdout.startswith(
        "### Passed"
    )
    with pytest.raises(SweepbenchError, match="Give one of them"):
        invoke(compare, servers, "old", "new", "--markdown", "--json")


def test_names_are_inert_and_the_size_is_bounded(db, servers):
    chance = random.Random(0)

    def odd():
        return "ODD".join(chance.choices(PIECES, k=150))

    tasks, models = [task(odd(), task_class=odd()) for _ in range(40)], [odd(), odd()]
    old, new = odd(), odd()
    for name, letter, extra in ((old, "P", odd()), (new, "F", odd())):
        runs = [runs_of(what, letter, model=model)[0] for what in tasks for model in models]
        store_sweep(db, name, runs + runs_of(odd(), "E", model=extra))
    for command, arguments in (
        (compare, ["--markdown", "--", old, new]),
        (check, ["--markdown", f"--baseline={old}", "--max-drop=0", "--", new]),
    ):
        text = invoke(command, servers, *arguments).stdout
        assert len(text) < 65_536 and "more rows not shown" in text
        blocks = PARSER.parse(text)
        tokens = [token for block in blocks for token in block.children or [block]]
        assert {token.type for token in tokens if "ODD" in token.content} == {
            "code_inline",
            "fence",
        }
