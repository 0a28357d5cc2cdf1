"""Task files as other tools and data frames save them, and the mappings proposed for them."""

import csv
import io
import json
import random

import numpy
import pytest
import yaml

from sweepbench.loading.formats.cells import parse_python
from tests.loading.test_other_task_files import jsonl, paste_the_proposal, tasks
from tests.support.scoring import check_run, run_replying
from tests.support.spec_folder import spec_folder  # noqa: F401

ROWS = [{"input": "Capital of Peru?", "target": "Lima"}, {"input": "Of Mali?", "target": "Bamako"}]


def document(folder, value, name="t.json", **entry):
    folder.write(name, (json.dumps if name.endswith("json") else yaml.safe_dump)(value))
    folder.spec(datasets=[{"path": name} | entry])
    return folder


def table(folder, *rows, **entry):
    csv.writer(text := io.StringIO()).writerows(rows)
    folder.write("t.csv", text.getvalue())
    folder.spec(datasets=[{"path": "t.csv"} | entry])
    return folder


def passes(task, reply):
    return check_run(task, run_replying(reply)).reason is None


@pytest.mark.parametrize(
    "value",
    [
        {"canary": "Do not train.", "name": "capitals", "examples": ROWS},
        {"version": 2, "our_own_key": ROWS},
        {"features": [{"name": "input"}], "rows": [{"row_idx": 0, "row": row} for row in ROWS]},
        {"data": {"items": ROWS}},
    ],
)
def test_rows_under_a_key(folder, value):
    found = tasks(paste_the_proposal(document(folder, value)))
    assert [(t.prompt, t.expected_answer.value[0]) for t in found] == [
        tuple(r.values()) for r in ROWS
    ]


def test_one_task_with_examples_stays_one_task(folder):
    row = {"question": "Of Chad?", "answer": "N'Djamena", "examples": ROWS}
    assert paste_the_proposal(document(folder, row)).task().prompt == "Of Chad?"


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ({"train": ROWS, "test": ROWS}, "each of 'train', 'test' may hold the tasks"),
        ({"match": "any_order", "tasks": ROWS}, "match beside the list of tasks"),
    ],
)
def test_what_stands_beside_the_rows_is_not_lost_in_silence(folder, value, message):
    assert message in document(folder, value).problem()


def test_big_bench_choices(folder):
    rows = [{"input": "Peru?", "target_scores": {"Oslo": 0, "Lima": 1}}]
    task = paste_the_proposal(
        document(folder, {"task_prefix": "Capital of ", "examples": rows})
    ).task()
    assert task.prompt == "Capital of Peru?\n\nA) Oslo\nB) Lima"
    assert [passes(task, reply) for reply in ("B", "Lima", "A")] == [True, True, False]


def test_pydantic_evals(folder):
    case = {"name": "peru", "inputs": {"question": "Capital?", "country": "Peru", "context": None}}
    case |= {"expected_output": "Lima", "evaluators": [{"Contains": "Peru"}, "EqualsExpected"]}
    value = {"name": None, "cases": [case], "evaluators": [{"LLMJudge": {"rubric": "Is brief."}}]}
    task = paste_the_proposal(document(folder, value, "t.yaml")).task()
    assert (task.task_id, task.prompt, list(task.criteria)) == (
        "peru",
        "Capital?\n\nPeru",
        ["Is brief."],
    )
    assert [passes(task, reply) for reply in ("Peru's is Lima.", "Lima")] == [True, False]
    value["evaluators"] = ["MyOwn"]
    assert "the evaluator 'MyOwn' has no counterpart" in document(folder, value).problem()


def said(text):
    return {"parts": [{"text": text}]}


def test_an_eval_set_of_adk(folder):
    made = {"id": "adk-1", "name": "refund", "args": {"invoice": 7}}
    events = [{"content": {"parts": [{"functionCall": made}]}}]
    turns = [
        {
            "user_content": said("Refund 7."),
            "final_response": said("Sure?"),
            "intermediate_data": {"tool_uses": []},
        },
        {
            "userContent": said("Yes."),
            "finalResponse": said("Done."),
            "intermediateData": {"invocationEvents": events},
        },
    ]
    value = {"eval_set_id": "s", "eval_cases": [{"eval_id": "a", "conversation": turns}]}
    task = document(folder, value, domains=["billing"]).task()
    assert (task.task_id, task.script, task.reference_replies) == (
        "a",
        ("Refund 7.", "Yes."),
        ("Sure?", "Done."),
    )
    assert [(c.name, c.args, c.after_message) for c in task.required_calls] == [
        ("refund", {"invoice": 7}, 2)
    ]


def test_the_older_files_of_adk(folder):
    made = [{"tool_name": "refund", "tool_input": {"invoice": 7}, "mock_tool_output": "OK"}]
    turn = {"query": "Refund 7.", "expected_tool_use": made, "reference": "Done."}
    tested = paste_the_proposal(document(folder, [turn], domains=["billing"])).task()
    in_a_set = document(folder, [{"name": "a", "data": [turn]}], domains=["billing"]).task()
    for task in (tested, in_a_set):
        assert [(call.name, call.args) for call in task.required_calls] == [
            ("refund", {"invoice": 7})
        ]
        assert (task.match, task.reference_reply) == ("exact", "Done.")


@pytest.mark.parametrize(
    ("assertion", "right", "wrong"),
    [
        ('contains-any: "1,200","twelve hundred"', "There are 1,200.", "There is 1 left."),
        (r"contains-any: 1\,200, none", "There are 1,200.", "There are 200."),
        ('icontains-all: "1,200", apples', "1200 apples", "1 of 200 apples"),
        ("contains-all: 3,4", "Between 3 and 4.", "It is 3.4."),
        ("contains:file://fruit.txt", "A mango.", "See the file fruit.txt."),
    ],
)
def test_promptfoo_assertions(folder, assertion, right, wrong):
    folder.write("fruit.txt", "mango\n")
    task = paste_the_proposal(table(folder, ["query", "__expected"], ["What?", assertion])).task()
    assert (passes(task, right), passes(task, wrong)) == (True, False)


@pytest.mark.parametrize("name", ["missing.txt", "check.py", "../outside.txt"])
def test_a_file_that_cannot_stand_for_text_is_refused_by_name(folder, name):
    for present in ("outside.txt", "sub/check.py"):
        folder.write(present, "mango")
    folder.write("sub/t.csv", f"query,__expected\nWhat?,llm-rubric:file://{name}\n")
    folder.spec(
        datasets=[
            {"path": "sub/t.csv", "fields": {"query": "prompt", "expected": "gold_end_state"}}
        ]
    )
    assert f"'file://{name}' is not a .txt or .md file" in folder.problem()


def test_promptfoo_in_yaml(folder):
    asserts = [
        {"type": "contains-any", "value": ["Lima", "1,200"]},
        {"type": "contains", "value": "city"},
    ]
    value = {"defaultTest": {"assert": [{"type": "llm-rubric", "value": "Is brief."}]}}
    value["tests"] = [{"vars": {"question": "file://q.txt"}, "assert": asserts}]
    folder.write("q.txt", "Capital of Peru?")
    task = paste_the_proposal(document(folder, value, "t.yaml")).task()
    assert (task.prompt, list(task.criteria)) == ("Capital of Peru?", ["Is brief."])
    assert [passes(task, reply) for reply in ("The city of Lima.", "Lima.")] == [True, False]


@pytest.mark.parametrize(
    ("choices", "answers"),
    [
        ("['oak', 'tin', 'wool']", (1, 0)),
        ("['oak' 'tin'\n 'wool']", (1, 0)),
        ("('oak', 'tin', 'wool')", ("B", "A")),
        ("{'A': 'oak', 'B': 'tin', 'C': 'wool'}", ("B", "A")),
        (
            "{'text': array(['oak', 'tin', 'wool'], dtype=object), 'label': ['1', '2', '3']}",
            (2, 1),
        ),
    ],
)
def test_choices_that_pandas_saved(folder, choices, answers):
    rows = [[n, f"Which, {n}?", choices, answer] for n, answer in enumerate(answers)]
    task = tasks(paste_the_proposal(table(folder, ["", "question", "choices", "answer"], *rows)))[0]
    assert task.prompt == "Which, 0?\n\nA) oak\nB) tin\nC) wool"
    assert (passes(task, "B"), passes(task, "A")) == (True, False)


@pytest.mark.parametrize(
    ("choices", "answer", "message"),
    [("['oak', 'tin']", "n/a", "but one is 'n/a'"), ("[oak, tin]", 1, "cannot be lettered")],
)
def test_one_odd_row_does_not_leave_answers_as_bare_numbers(folder, choices, answer, message):
    rows = [["Wood?", "['oak', 'tin']", 0], ["Metal?", choices, answer]]
    assert message in table(folder, ["question", "choices", "answer"], *rows).problem()


def test_other_lists_that_pandas_saved(folder):
    messages = str([{"role": "user", "content": "Whose is it?"}])
    row = [messages, str(["Ann's", "hers"]), str(["a", "b"])]
    task = paste_the_proposal(table(folder, ["input", "ideal", "tags"], row)).task()
    assert (task.prompt, task.expected_answer.value, task.tags) == (
        "Whose is it?",
        ("Ann's", "hers"),
        ("a", "b"),
    )


def test_any_list_of_texts_is_read_as_python_and_numpy_print_it():
    for seed in range(200):
        draw = random.Random(seed)
        texts = ["".join(draw.choices("a é'\"\\\n,[]1", k=draw.randint(0, 30))) for _ in range(4)]
        for printed in (str(texts), str(numpy.array(texts, object)), repr(numpy.array(texts))):
            assert parse_python(printed) == texts


CHAT = [{"role": "user", "content": "Capital of Peru?"}, {"role": "assistant", "content": "Lima."}]


@pytest.mark.parametrize(
    "row",
    [
        {"messages": CHAT},
        {
            "id": 1,
            "conversations": [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Hi"}],
        },
        {"id": "a", "run_type": "llm", "inputs": {"input": "Hi"}, "outputs": {"text": "Lima."}},
        {"request": {"messages": CHAT[:1]}, "response": {"choices": [{"message": CHAT[1]}]}},
        {"resourceSpans": [{"scopeSpans": []}]},
    ],
)
def test_recordings_are_sent_to_import_traces(folder, row):
    for rows in ([row], [row, row]):
        assert "`sweepbench import traces t.jsonl --out DIR`" in jsonl(folder, rows).problem()


def test_a_recorded_answer_cannot_be_mapped_into_the_prompt(folder):
    assert "import traces" in jsonl(folder, [{"chat": CHAT}], {"chat": "prompt"}).problem()


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    "last",
    [
        {"answer": "It is a long answer of many more words than a final one has."},
        {
            "question": "Is it the red one or the blue one that is warm?",
            "answer": "the red one is the one that is warm",
        },
        {"answer": "03/04/2027"},
        {"id": 0},
        {"state": "Ohio"},
        {"categry": "maps"},
    ],
)
def test_a_proposal_holds_for_every_row(folder, last):
    rows = [
        {"id": n, "question": f"Question {n}?", "answer": "Lima", "state": None} for n in range(30)
    ]
    assert len(tasks(paste_the_proposal(jsonl(folder, [*rows[:-1], rows[-1] | last])))) == 30


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"question": "Why?"}, "has no check"),
        ({"question": "What?", "answer": "Cats", "image": "a.png"}, "Use `attachments`"),
        ({"question": "What?", "__expected": "is-json"}, "'is-json' has no counterpart"),
    ],
)
def test_where_no_mapping_works_none_is_proposed(folder, row, message):
    problem = jsonl(folder, [row]).problem()
    assert (message in problem, "{path:" in problem) == (True, False)


def test_only_the_ends_of_a_very_long_prompt_are_read_for_keywords(folder):
    filler = "Nothing happened. " * 3000
    folder.tasks(
        {"prompt": f"{filler}The word is mango. {filler}Which?", "gold_end_state": "mango"}
    )
    task = folder.task().model_copy(update={"acceptance_criteria": {}})
    assert (passes(task, "Mango."), passes(task, "Nothing happened.")) == (True, False)


def test_the_limit_on_size_is_for_each_task_and_not_for_a_line(folder, monkeypatch):
    monkeypatch.setattr("sweepbench.loading.formats.rows.MAX_FILE_BYTES", 1_000_000)
    rows = [{"id": n, "prompt": "a " * 300_000, "expected_tool_calls": []} for n in range(2)]
    assert len(tasks(document(folder, rows))) == 2
    rows[1]["metadata"] = {"pages": ["a " * 700_000]}
    assert "the task has 2 MB, and the limit is 1 MB" in document(folder, rows).problem()
