import random
from collections import Counter

import pytest

from sweepbench.db.improvements import EndedRun
from sweepbench.errors import SweepbenchError
from sweepbench.records.runs import ToolCall
from sweepbench.search.improve.copying import CopyFinder
from sweepbench.search.improve.design import SplitTask
from sweepbench.search.improve.proposing import choose_text, editable, prompt_for, text_in
from sweepbench.spec.task import Task

TEXTS = {
    "system_prompt": "Help. Our office is in Lisbon.",
    "domains.shop.instructions": "Sell things.",
    "domains.farm.instructions": "Grow things.",
    "tools.find.description": "Finds.",
    "tools.refund.description": "Refunds.",
    "tools.refund.parameters": '{"amount": {}}',
    "tools.sow.description": "Sows.",
}


def task(task_id, prompt="Hello.", **fields):
    return Task.model_validate({"task_id": task_id, "prompt": prompt, "task_class": "x"} | fields)


def answer(text):
    return {"expected_answer": {"value": [text]}}


TASKS = [
    task("late_refund", "Please refund INV-20710, since the parcel never came to my house."),
    task("t7", "Write to help@shop.example.", **answer("Ouagadougou")),
    task("3", expected_tool_calls=[{"name": "find", "args": {"who": "ana@example.com"}}]),
    task("4", "How many legs have ants?", **answer("6")),
    task("5", **answer("1,250.75")),
    task("6", **answer("Lisbon")),
    task("9", reply_matches={"$any_of": [{"$contains": "Timbuktu"}, "Bamako"]}),
    task("10", **answer("one")),
    *(task(f"11{n}", "Name one.") for n in range(3)),
    task("refund", reference_reply="Your parcel left our warehouse on Monday and will come soon."),
    *(task(f"8{n}", "Ask help@shop.example.", **answer("billing")) for n in range(4)),
]
FINDER = CopyFinder([SplitTask(each, "d", each.task_id) for each in TASKS], TEXTS.values())


@pytest.mark.parametrize(
    ("text", "copied"),
    [
        ("For late_refund, say yes.", "late_refund"),
        ("In T7, be brief.", "t7"),
        ("Ids look like `inv-20710`.", "inv-20710"),
        ("Look up ANA@example.com.", "ana@example.com"),
        ("The capital is Ouagadougou.", "ouagadougou"),
        ("If in doubt, say Timbuktu.", "timbuktu"),
        ("Answer in one word.", None),
        ("Say 1,250.75.", "1 250.75"),
        ("If asked 'How many legs have ants?', say 6.", "how many legs have ants"),
        (
            "Say: parcel left our warehouse on Monday and will",
            "parcel left our warehouse on monday and will",
        ),
        ("Give a refund within 30 days, in 3 to 6 steps, by the 1st.", None),
        ("The office is in Lisbon. Answer `billing`, or write to help@shop.example.", None),
    ],
)
def test_what_counts_as_copied(text, copied):
    assert FINDER.copied_in(text) == copied


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        ("Here:\n```markdown\nBe brief.\n```\nDone.", "Be brief."),
        ("```Be brief.```", "Be brief."),
        ("```\r\nUse:\n```json\n{}\n```\n```", "Use:\n```json\n{}\n```"),
        ("Be brief.", ""),
        ("```\nBe br", ""),
    ],
)
def test_the_text_is_read_from_the_fence(reply, text):
    assert text_in(reply) == text


def test_any_text_survives_the_fence_in_which_it_is_shown():
    dice = random.Random(0)
    for _ in range(300):
        text = "".join(
            dice.choices(["`", "```", "a", " ", "\n", "{x}"], k=dice.randint(1, 9))
        ).strip()
        assert text_in(prompt_for("system_prompt", {"system_prompt": text}, [], None, 1)) == text


def test_edit_names_texts_or_says_which_there_are():
    assert editable(TEXTS, ["tools.sow", "system_prompt"]) == [
        "system_prompt",
        "tools.sow.description",
    ]
    assert len(editable(TEXTS, ["tools", "tools.sow.description"])) == 3
    with pytest.raises(SweepbenchError, match=r"Did you mean 'tools\.refund'"):
        editable(TEXTS, ["tools.refunds"])
    with pytest.raises(SweepbenchError, match="has no tool"):
        editable({"system_prompt": ""}, ["tools"])


FAILURE = (
    task("t", domains=["shop"], expected_tool_calls=[{"name": "find"}, {"name": "refund"}]),
    EndedRun(
        outcome="failed",
        why="missing_call: refund",
        steps=(ToolCall(name="find", result="x" * 10**6),),
    ),
)


def test_the_tool_that_was_missed_is_rewritten_first_and_the_others_in_time():
    tries, names = Counter(), editable(TEXTS, ["tools"])
    for _ in range(20):
        tries[choose_text(names, [FAILURE], tries)] += 1
    assert list(tries) == [f"tools.{tool}.description" for tool in ("refund", "find", "sow")]


def test_the_proposer_sees_the_reason_and_the_texts_that_bear_on_it():
    prompt = prompt_for("tools.refund.description", TEXTS, [FAILURE] * 50, None, 1)
    for shown in ("missing_call: refund", "Sell things.", "Finds.", "Lisbon", '"amount"'):
        assert shown in prompt
    assert "Grow" not in prompt
    assert "Sows" not in prompt
    assert len(prompt) < 10_000
