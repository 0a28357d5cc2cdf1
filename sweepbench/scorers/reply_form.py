"""Scores the text of the reply against the task's `reply_matches` and `reply_schema`."""

import json
from collections.abc import Iterator
from typing import Any, NoReturn

from sweepbench.records.runs import Run, Score
from sweepbench.scorers.matching.matchers import matches, shown
from sweepbench.spec.task import Task
from sweepbench.system.regex_search import is_found


def reply_form(task: Task, run: Run) -> Iterator[Score]:
    return scores_of_text(task, run.reply or "")


def scores_of_text(task: Task, reply: str) -> Iterator[Score]:
    reply = reply.strip()
    if (wanted := task.reply_matches) is not None:
        failure = None
        if not matches(wanted.strip() if isinstance(wanted, str) else wanted, reply):
            failure = f"The reply does not match {shown(wanted)}: {shown(reply)}."
        yield Score.of_check("reply_matches", "wrong_reply", failure)
    if task.reply_schema is not None:
        failure = _schema_failure(task.reply_schema, reply)
        yield Score.of_check("reply_schema", "wrong_reply", failure)


def _schema_failure(schema: dict[str, Any], reply: str) -> str | None:
    from sweepbench.json_schema.validation import first_error, validator_of

    try:
        value = json.loads(reply, parse_constant=_refuse)
    except (ValueError, RecursionError) as error:
        why = "it is inside a code fence" if reply.startswith("```") else error
        return f"The reply is not JSON: {why}."
    try:
        misfit = first_error(validator_of(schema, is_found), value)
    except (RecursionError, OverflowError):
        misfit = "it is too deep or too large to check"
    return misfit and f"The reply does not fit reply_schema: {misfit}."


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"JSON has no {constant}")
