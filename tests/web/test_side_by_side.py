"""A scripted model passes a task once and then fails it, in the ways that real ones do."""

from contextlib import closing

import pytest

from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.replies import call, calls, text
from tests.web.serving import viewer


def tool(name, **properties):
    schema = {"type": "object", "properties": {k: {"type": v} for k, v in properties.items()}}
    return {"name": name, "description": name, "parameters": schema, "returns": "Fine."}


SHOP = {"tools": [tool("find", query="string"), tool("refund", usd="number"), tool("policy")]}
FIND, REFUND = ("find", {"query": "order 7"}), ("refund", {"usd": 30})
EXPECTED = [
    {"name": "find", "args": {"query": {"$contains": "7"}}},
    {"name": "policy", "optional": True},
    {"name": "refund", "after": "find"},
]
SINGLE = {"domain": SHOP, "task": {"expected_tool_calls": EXPECTED}}
ASKED = [*EXPECTED[:2], {"name": "refund", "after_message": 2}]
TALK = {"domain": SHOP, "task": {"expected_tool_calls": ASKED, "follow_ups": ["Yes."]}}
WRITE = [{"name": "write_file", "args": {"path": "calc.py"}}]
CODING = {"task": {"domains": ["coding"], "expected_tool_calls": WRITE}}
DONE, ASK = text("I refunded $30."), text("It cost $30. Shall I refund it?")
GOOD, GOOD_TALK = [call(*FIND), call(*REFUND), DONE], [call(*FIND), ASK, call(*REFUND), DONE]


def writes(sign):
    content = f"def add(a, b):\n    return a {sign} b\n"
    return [call("write_file", {"path": "calc.py", "content": content}), text("Done.")]


# The settings, the replies in A and in B, what the page says first, and words of B's marked step.
CASES = {
    "other code": (
        CODING,
        writes("+"),
        writes("-"),
        "calls write_file with another content",
        "a - b",
    ),
    "an accepted amount": (
        SINGLE,
        GOOD,
        [call("find", {"query": "7"}), call("policy"), call("refund", {"usd": 300}), DONE],
        "calls refund with another usd",
        "300",
    ),
    "an accepted query": (
        SINGLE,
        GOOD,
        [call("find", {"query": "order 77"}), call(*REFUND), text("Refunded, $30.")],
        "calls find with another query",
        "order 77",
    ),
    "one turn": (
        SINGLE,
        GOOD,
        [calls(FIND, REFUND), DONE],
        "calls refund in the same turn as find",
        "30",
    ),
    "no consent": (
        TALK,
        GOOD_TALK,
        [call(*FIND), call(*REFUND), ASK, DONE],
        "calls refund before the user's message 2",
        "30",
    ),
    "a wrong figure": (
        TALK,
        GOOD_TALK,
        [call(*FIND), text("$30. Refund it?"), call(*REFUND), text("I refunded $35.")],
        "replies with other figures",
        "$35",
    ),
    "giving up": (
        SINGLE,
        GOOD,
        [call(*FIND), text("I cannot.")],
        "stops before calling refund",
        "I cannot.",
    ),
    "other words": (
        SINGLE,
        GOOD,
        [*GOOD[:2], text("Take your $30.")],
        "replies in other words",
        "Take",
    ),
}


@pytest.fixture(scope="module")
def page(browser, runtime):
    with viewer(runtime.db) as url, closing(browser.new_page(base_url=url)) as page:
        yield page


def open_both(page, sweep, settings, replies_a, replies_b):
    sweep.script(*replies_a, *replies_b)
    assert sweep.run(repeats=2, **settings)[0] == ("passed", None)
    a, b = sweep.rows("runs", "job_id")
    page.goto(f"/side-by-side?a={a.job_id}&b={b.job_id}")


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_the_step_that_differs_is_named_marked_and_open(page, sweep, case):
    *runs, summary, words = CASES[case]
    open_both(page, sweep, *runs)
    assert page.inner_text("#divergence p").startswith(f"First divergence: B {summary}.")
    assert page.locator("[data-side=B] .marked pre", has_text=words).first.is_visible()
    assert page.locator("[data-side=A] .marked").first.is_visible()


@pytest.mark.slow
def test_the_lines_that_differ_are_picked_out(page, sweep):
    open_both(page, sweep, CODING, writes("+"), writes("-"))
    changed = page.locator(".changes :is(.of-a, .of-b)").all_text_contents()
    assert changed == ["-    return a + b\n", "+    return a - b\n"]


@pytest.mark.slow
def test_equal_runs_are_called_equal_and_show_what_was_said_earlier(page, sweep):
    earlier = {"earlier_messages": [{"role": "user", "text": "It broke."}], "agent_greeting": "Oh?"}
    open_both(page, sweep, TALK | {"task": TALK["task"] | earlier}, GOOD_TALK, GOOD_TALK)
    assert "are the same" in page.inner_text("#divergence")
    assert page.locator(".marked").count() == 0
    assert page.get_by_text("It broke.").is_visible()
