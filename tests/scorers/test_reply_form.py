"""`reply_matches` and `reply_schema`."""

import pytest

from sweepbench.scorers.reference import reference_text
from sweepbench.spec.task import Task
from tests.support.scoring import check_run, run_replying

SCHEMA = {"type": "object", "properties": {"total": {"type": "number"}}, "required": ["total"]}


@pytest.mark.parametrize(
    ("fields", "right", "wrong"),
    [
        ({"reply_matches": "OK"}, [" OK\n"], ["ok", "OK then"]),
        ({"reply_matches": {"$regex": r"^INV-\d{3}$"}}, ["INV-007"], ["See INV-007"]),
        ({"reply_matches": {"$not": {"$contains": "sorry"}}}, ["Done."], ["I am sorry."]),
        (
            {"reply_schema": SCHEMA},
            ['{"total": 3.5}\n'],
            ['{"total": "3"}', '{"total": NaN}', 'Here: {"total": 3}', "[" * 100_000, "{}"],
        ),
        ({"reply_schema": {"type": "array"}}, ["[]"], ["```json\n[]\n```", "null"]),
        ({"reply_schema": {}}, ["0"], ["zero"]),
    ],
)
def test_the_reply_must_have_the_form(fields, right, wrong):
    task = Task(task_id="t", task_class="c", prompt="?", **fields)
    for reply in [*right, reference_text(task)]:
        assert check_run(task, run_replying(reply)).name == "passed"
    for reply in wrong:
        assert check_run(task, run_replying(reply)).reason == "wrong_reply"
