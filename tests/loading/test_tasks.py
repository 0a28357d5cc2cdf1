import json

import pytest

from sweepbench.spec.task import ExpectedCall
from tests.support.spec_folder import spec_folder  # noqa: F401

REFUND = {"tool_name": "refund", "arguments": {"invoice": 7}}
UNJUDGED = {"acceptance_criteria": None}


def calling(name, **args):
    return {"expected_tool_calls": [{"name": name, "args": args}]}


def test_a_list_of_criteria_runs_without_a_domain(folder):
    task = folder.task()
    assert (task.task_class, task.domains) == ("tasks", ())
    assert task.criteria == {"Is polite.": "Is polite."}


def test_an_array_with_gold_answers_and_plans_runs_as_it_is(folder):
    row = {
        "id": 1,
        "task_text": "How infectious is measles?",
        "category": "virology",
        "task_type": "single_tool",
        "gold_end_state": {"answer": {"r0": [12, 18]}},
        "oracle_plan": [{"step": 1, "tool_name": "web_search", "arguments": {"query": "measles"}}],
    }
    folder.write("gold.json", json.dumps([row], indent=2))
    folder.spec(datasets=[{"path": "gold.json", "domains": ["public_health"]}], judge=None)
    task = folder.task()
    assert (task.task_id, task.task_class, task.match) == ("1", "virology", "advisory")
    assert task.expected_tool_calls == (ExpectedCall(name="web_search", args={"query": "measles"}),)
    assert task.gold_end_state == row["gold_end_state"]


def test_a_plan_may_reply_but_that_call_is_not_expected(folder):
    plan = [REFUND, {"tool_name": "respond", "arguments": {"body": "Done."}}]
    folder.tasks({"domains": "billing", "oracle_plan": plan, "match": "exact"} | UNJUDGED)
    task = folder.task()
    assert ([call.name for call in task.expected_tool_calls], task.match) == (["refund"], "exact")
    assert len(task.oracle_plan) == 2


def test_a_tasks_own_fields_win_over_defaults_even_when_empty(folder):
    entry = {"path": "tasks.jsonl", "name": "mine", "domains": ["billing"], "match": "any_order"}
    folder.spec(datasets=[entry])
    folder.tasks({}, {"task_id": "t2", "domains": [], "match": "exact", "category": "own"})
    assert [(t.domains, t.match, t.task_class) for t in folder.load().datasets[0].tasks] == [
        (("billing",), "any_order", "mine"),
        ((), "exact", "own"),
    ]


def test_other_fields_are_metadata(folder):
    others = {"difficulty": 3, "status": "new", "stage": 2, "patch": "x", "id": 9, "task": "y"}
    folder.tasks(others | {"metadata": {"by": "me"}})
    assert folder.task().metadata == others | {"by": "me"}


@pytest.mark.parametrize(
    ("key", "field"),
    [
        ("reply_regex", "reply_matches"),
        ("must_contain", "reply_matches"),
        ("image", "attachments"),
        ("Image URL", "attachments"),
        ("json_schema", "reply_schema"),
        ("ground_truth", "expected_answer"),
    ],
)
def test_a_key_that_sounds_like_a_check_or_an_input_is_refused(folder, key, field):
    folder.tasks({key: "42"})
    assert f"Use `{field}`" in folder.problem()
    folder.tasks({"metadata": {key: "42"}})
    assert folder.task().metadata == {key: "42"}


@pytest.mark.parametrize("check", [{"check": "c.py:f"}, {"gold_end_state": "done"}])
def test_an_answer_beside_a_check_that_may_use_it_stays_metadata(folder, check):
    folder.write("c.py", "def f(run):\n    return run.reply == run.metadata['target']\n")
    folder.tasks({"target": "42"} | check)
    [notice] = folder.load().notices
    assert "is kept as metadata" in notice


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (0, '"0"'),
        (False, '"false"'),
        (["Paris", 7], '"Paris" or "7"'),
        ({"$any_of": ["Paris", 7]}, '"Paris" or "7"'),
        ({"value": 3.14, "tolerance": 0.01}, '"3.14" within 0.01'),
        ({"value": "42 kg", "tolerance": "2%"}, '"42 kg" within 2%'),
    ],
)
def test_forms_of_an_expected_answer(folder, written, read):
    folder.tasks(UNJUDGED | {"expected_answer": written})
    assert str(folder.task().expected_answer) == read


def test_a_matcher_may_stand_for_all_arguments(folder):
    folder.tasks({"domains": ["billing"]} | calling("refund", **{"$fields": {"invoice": 7}}))
    assert folder.task().expected_length == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"task_id": None}, "no task_id"),
        ({"prompt": " "}, "no prompt"),
        ({"prompt": ["a"]}, "found a list, but it must be text"),
        ({"prompt": None, "promt": "Hi"}, "Did you mean 'prompt'?"),
        ({"macth": "exact"}, "Did you mean 'match'?"),
        ({"expected_calls": []}, "Did you mean 'expected_tool_calls'?"),
        ({"match": "anyorder"}, "Did you mean 'any_order'"),
        ({"task_id": "a\0"}, "control character"),
        ({"tags": ["a\0"]}, "control character"),
        ({"acceptance_criteria": {"a\0": "b"}}, "NUL"),
        ({"acceptance_criteria": [{"Says": "hello"}]}, "a criterion is text"),
        ({"acceptance_criteria": {"declines": "x"}, "should_refuse": True}, "Rename this one"),
        (calling("refnd"), "Did you mean 'refund'"),
        (calling("refund", invoce=7), "Did you mean 'invoice'?"),
        (calling("refund", **{"$fields": {"invoce": 7}}), "Did you mean 'invoice'?"),
        (calling("refund", invoice={"$anyof": [7]}), "$any_of"),
        (calling("respond"), "is the reply tool"),
        (calling("refund") | {"domains": []}, "Name the tool's domain"),
        ({"expected_tool_calls": [{"name": "refund", "optinal": True}]}, "'optional'?"),
        ({"oracle_plan": [REFUND | {"arguments": {"sum": 1}}]}, "It takes invoice."),
        ({"oracle_plan": [{"tool_name": "refund", "params": {}}]}, "no such key"),
        ({"expected_state": {"invoices": {"$regex": "("}}}, "expected_state: "),
        ({"expected_state": {"invoices": []}, "domains": []}, "the task has none"),
        ({"gold_end_state": {"answer": "The invoice", "refunds": 7}}, "echoing the question"),
        ({"expected_answer": {"value": 3, "tolerence": 1}}, "Did you mean 'tolerance'?"),
        ({"expected_answer": {"value": 3, "tolerance": -1}}, "a size such as 0.01 or 2%"),
        ({"expected_answer": {"value": "Paris", "tolerance": 1}}, "it is for a number"),
        ({"expected_answer": {"tolerance": 1}}, "this key is required"),
        ({"expected_answer": "03/08/2027"}, "Write YYYY-MM-DD"),
        ({"expected_answer": "word " * 9}, "Use gold_end_state or acceptance_criteria"),
        (UNJUDGED, "has no check"),
        (UNJUDGED | {"oracle_plan": [REFUND]}, "has no check. Advisory"),
        (UNJUDGED | {"expected_tool_calls": [], "match": "in_order"}, "has no check"),
        (UNJUDGED | {"gold_end_state": "paid", "min_overlap": 0}, "has no check"),
        (UNJUDGED | {"expected_state": {}}, "has no check"),
    ],
)
def test_refused(folder, change, message):
    folder.tasks({"domains": ["billing"]} | change)
    problem = folder.problem()
    assert problem.startswith("tasks.jsonl:1: ")
    assert message in problem


def test_tasks_without_a_prompt_are_told_of_fields_only_if_a_column_may_hold_it(folder):
    folder.tasks({"prompt": None})
    assert "Give each task a `prompt`, or a `simulated_user`" in folder.problem()
    assert "`fields`" not in folder.problem()
    folder.tasks({"prompt": None, "frage": "Wer?"})
    assert "Give each a `prompt`, or name the column" in folder.problem()
    assert "Ids are made" not in folder.problem()
    assert folder.problem().endswith("fields: {frage: prompt}}")


def test_calling_nothing_is_a_check(folder):
    folder.tasks(UNJUDGED | {"expected_tool_calls": []})
    assert folder.task().expected_length == 0


def test_a_mistake_on_every_line_is_cut_short(folder):
    folder.tasks(*({"task_id": number, "match": "x"} for number in range(200)))
    problems = folder.problems()
    assert len(problems) == 51
    assert "more mistakes" in problems[-1]


def test_the_frozen_fingerprint_follows_the_files_content_alone(folder):
    def frozen(*tasks, defaults=None, **overrides):
        folder.tasks(*tasks, file="mine_v1.jsonl")
        folder.spec(datasets=[{"path": "mine_v1.jsonl"} | (defaults or {})])
        return folder.load(**overrides).datasets[0].frozen_fingerprint

    assert folder.load().datasets[0].frozen_fingerprint is None
    first, second = {}, {"task_id": "t2"}
    original = frozen(first, second)
    assert original == frozen(second, first | {"tags": []})
    assert original == frozen(first, second, defaults={"domains": ["billing"]}, max_tasks=1)
    assert original not in (None, frozen(first), frozen(first, second | {"prompt": "Other."}))


def test_groups_that_differ_only_in_spelling_get_a_notice(folder):
    folder.tasks({"category": "Billing"}, {"task_id": "t2", "category": "billing"})
    [notice] = folder.load().notices
    assert "'Billing' and 'billing' are separate groups" in notice
