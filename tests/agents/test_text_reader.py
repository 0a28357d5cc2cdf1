"""The reader of `text_react` turns."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sweepbench.agents.builtin.text_reader import read_turn
from tests.support.randomized import seeded

SEARCH = [("search", {"q": "flu"})]


def calls_in(text):
    return [(call.name, call.arguments) for call in read_turn(text).calls]


@pytest.mark.parametrize(
    "text",
    [
        'Thought: Look.\nAction: search\nAction Input: {"q": "flu"}',
        '**Thought:** Look.\r\n**Action:** `search`\r\n**Action Input**: `{"q": "flu"}`\r\n',
        'Action: **search**\nAction Input:\n```json\n{\n  "q": "flu"\n}\n```\nI await it.',
        '```\nThought: Look.\nAction: search\nAction Input: {"q": "flu"}\n```',
        "1. thought: Look.\n2. action: search\n3. action_input: {'q': 'flu',}",
        '### Action\nsearch\n### Action Input\n{q: "flu"}',
        'Thought 1: I look. Action: search Action Input: {"q": "flu"} Observation: Nothing.',
        'Action: search(q="flu")',
        'Action: functions.search({"q": "flu"})',
        'Action: search\n{"q": "flu"}',
        'Action:\n```json\n{"action": "search", "action_input": {"q": "flu"}}\n```',
        '{"name": "search", "arguments": "{\\"q\\": \\"flu\\"}"}',
        'Let me see.\n<tool_call>\n{"name": "search", "arguments": {"q": "flu"}}\n</tool_call>',
        'Action: search\nAction Input: {"q": "flu"}\nThought: I know.\nFinal Answer: Made up.',
    ],
)
def test_ways_of_writing_a_call(text):
    assert calls_in(text) == SEARCH


@pytest.mark.parametrize("ending", ["", "()", "\nAction Input:", "\nAction Input: None"])
def test_ways_of_giving_no_arguments(ending):
    assert calls_in(f"Action: list_files{ending}") == [("list_files", {})]


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Thought: Easy.\nFinal Answer: Two\nlines.", "Two\nlines."),
        ("```\n**Final answer:** Yes.\n```", "Yes."),
        ("Final Answer: Do this.\nAction: restart it", "Do this.\nAction: restart it"),
        ("Final Answer:\n```python\nx = 1\n```", "```python\nx = 1\n```"),
        ("Action: None\nAction Input: None\nObservation: -\nFinal Answer: Yes.", "Yes."),
        ('Action: Final Answer\nAction Input: "Yes."', "Yes."),
        ('{"action": "Final Answer", "action_input": "Yes."}', "Yes."),
        ("Recommended Action: rest.", "Recommended Action: rest."),
        ('{"name": "Jenner", "born": 1749}', '{"name": "Jenner", "born": 1749}'),
        ("", ""),
    ],
)
def test_ways_of_answering(text, answer):
    turn = read_turn(text)
    assert (turn.calls, turn.answer) == ((), answer)


@pytest.mark.parametrize(
    ("text", "name", "raw"),
    [
        ('Action: search\nAction Input: {"q": "flu', "search", '{"q": "flu'),
        ("Action: search\nAction Input: flu", "search", "flu"),
        ("Action: search\nAction Input: [1]", "search", "[1]"),
        ('Action: search\nAction Input: {"q": NaN}', "search", '{"q": NaN}'),
        ("Action: search(q=open('x').read())", "search", "(q=open('x').read())"),
        ("Action: search('flu')", "search", "('flu')"),
        ("Action: I will search\nAction Input: {}", "", "I will search\n{}"),
        ('Action Input: {"q": "flu"}', "", '{"q": "flu"}'),
        ("Thought: Hmm.", "", "Thought: Hmm."),
    ],
)
def test_what_cannot_be_read_is_a_malformed_call(text, name, raw):
    [call] = read_turn(text).calls
    assert (call.name, call.raw_arguments, call.arguments) == (name, raw, None)


def test_a_model_that_recites_the_form_has_neither_called_nor_answered():
    # As a 360M model wrote it.
    turn = read_turn(
        "Thought: why you need it\nAction: the tool's name\n"
        "Action Input: its arguments, as one JSON object\n\n"
        "The result comes back to you as an Observation. Never write one yourself. "
        "When you are done, write:\n\nThought: why you are done\nFinal Answer: your reply"
    )
    [call] = turn.calls
    assert (call.name, call.arguments, turn.answer) == ("", None, "")


PIECES = ["Action:", "Action Input:", "Observation:", "Final Answer:", "Thought:", "<tool_call>"]
PIECES += [
    "<think>",
    "</think>",
    "```",
    "search",
    "None",
    '{"name": "a", "args": {}}',
    "**",
    "1e999",
]
PIECES += list("{}[]()'\"\\\n :,=`\x00")
awkward = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=14).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | awkward,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(awkward, inner, max_size=2),
    max_leaves=4,
)
calls = st.tuples(
    st.sampled_from(["search", "get-time", "json_dump", "none_left", "action", "math.add"]),
    st.dictionaries(awkward, values, max_size=3),
)


@seeded(200)
@given(
    made=st.lists(calls, min_size=1, max_size=3),
    label=st.sampled_from(["{}: ", "**{}:** ", "**{}**: ", "- {}:\n"]),
    fence=st.sampled_from(["{}", "`{}`", "\n```json\n{}\n```"]),
    dump=st.sampled_from([json.dumps, lambda value: json.dumps(value, indent=2), repr]),
    invented=awkward,
)
def test_calls_come_back_as_written_and_what_follows_them_is_dropped(
    made, label, fence, dump, invented
):
    action, given = label.format("Action"), label.format("Action Input")
    lines = (f"{action}{name}\n{given}{fence.format(dump(arguments))}" for name, arguments in made)
    real = "Thought: I act.\n" + "\n".join(lines)
    text = f"{real}\n{label.format('Observation')}{invented}"
    assert (calls_in(text), read_turn(text).kept) == (made, real)


@seeded(200)
@given(awkward)
def test_a_final_answer_is_never_read_for_calls(answer):
    turn = read_turn(f"Thought: Done.\nFinal Answer: {answer}")
    assert (turn.calls, turn.answer) == ((), answer.strip())


@seeded(200)
@given(awkward)
def test_any_text_is_read_and_its_arguments_are_json(text):
    turn = read_turn(text)
    assert turn.kept in text
    assert not (turn.calls and turn.answer)
    for call in turn.calls:
        assert call.arguments is None or json.loads(call.raw_arguments) == call.arguments
