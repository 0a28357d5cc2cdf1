"""Reads one task as it is written."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from sweepbench.diagnostics import Place, close_names, problem_count, shown
from sweepbench.loading.domains.workspace import read_files
from sweepbench.loading.fields import (
    as_list,
    as_text,
    check_name,
    expand_shorthands,
    read_valid_fields,
)
from sweepbench.loading.tasks.attachments import read_attachments
from sweepbench.loading.tasks.calls import prerequisites_of
from sweepbench.loading.tasks.field_names import (
    ALIASES,
    DEFAULTABLE,
    NAME_LISTS,
    check_lookalike,
    field_of,
    misspelt_field,
    plain_key,
)
from sweepbench.scorers.matching.matchers import matcher_problems
from sweepbench.spec.record import aliases_of
from sweepbench.spec.task import ExpectedCall, PlannedCall, Task

_UNSET = {"task_id": "", "prompt": "", "task_class": ""}


def read_written_task(
    row: Any, place: Place, folder: Path, defaults: Collection[str] = ()
) -> tuple[Task, bool]:
    """The task with only the valid fields that the row gives, and whether that is all of them."""
    if not isinstance(row, dict):
        place.report(f"found {shown(row)}, but a task is a mapping with task_id and prompt.")
        return Task.model_validate(_UNSET), False
    before = problem_count()
    fields = _group_fields(row, place, defaults)
    if "task_id" not in fields and problem_count() == before:
        place.report("the task has no task_id (or id). Give it one.")
    if fields.keys().isdisjoint(("prompt", "simulated_user")) and problem_count() == before:
        place.report("the task has no prompt (or task_text). Give it one.")
    task = _validate(fields, folder, place)
    return task, problem_count() == before


def read_defaults(entry: dict[str, Any], place: Place, folder: Path) -> dict[str, Any]:
    """The validated task fields of a dataset's entry in the spec."""
    for key in entry:
        if field_of(key) not in DEFAULTABLE:
            fix = "A dataset takes path, name, and task fields other than the id and the prompt."
            known = [*DEFAULTABLE, "path", "name"]
            (place / key).report_unknown("there is no such key.", key, known, fix)
    fields = _group_fields({k: v for k, v in entry.items() if field_of(k) in DEFAULTABLE}, place)
    task = _validate(fields, folder, place)
    return {name: getattr(task, name) for name in fields if name in task.model_fields_set}


def _group_fields(
    row: dict[str, Any], place: Place, defaults: Collection[str] = ()
) -> dict[str, Any]:
    """Known fields under their own names, and the rest under `metadata`."""
    fields: dict[str, Any] = {}
    others: dict[str, Any] = {}
    for key, value in row.items():
        if value is None or (isinstance(value, str) and not value.strip()):
            continue
        field = field_of(key)
        if field is None or (plain_key(key) in ALIASES and row.get(field) not in (None, "")):
            others[key] = value
        elif field in fields:
            (place / key).report(f"the task gives {field} twice. Keep one of the two.")
        elif field != key and field in ("task_id", "task_class", "prompt"):
            fields[field] = as_text(value, place / key)
        else:
            fields[field] = value
    for key in others:
        meant = misspelt_field(key)
        if meant and field_of(meant) not in fields:
            fix = f"Did you mean {meant!r}? To keep it as it is, put it under `metadata`."
            (place / key).report(f"there is no such field. {fix}")
        else:
            check_lookalike(key, {*fields, *defaults}, place)
    if others and isinstance(metadata := fields.get("metadata", {}), dict):
        fields["metadata"] = others | metadata
    return fields


def _validate(fields: dict[str, Any], folder: Path, place: Place) -> Task:
    fields = {key: _converted(key, value, folder, place / key) for key, value in fields.items()}
    task = read_valid_fields(Task, fields, _UNSET, place)
    for tag in task.tags:
        check_name(tag, place / "tags")
    for at, expected in _matched_values(task, place):
        for what in matcher_problems(expected):
            at.report(what)
    return task


def _converted(field: str, value: Any, folder: Path, place: Place) -> Any:
    """From the forms in which people write a field to the one that `Task` takes."""
    match field, value:
        case "check_files" | "workspace_files", _:
            return read_files(value, folder, place)
        case "attachments", _:
            return read_attachments(value, folder, place)
        case "oracle_plan", _:
            return [_plan_step(step, place) for step in as_list(value)]
        case "acceptance_criteria", _:
            return _criteria(value, place)
        case "expected_answer", _:
            return _answer(value)
        case "gold_end_state", _ if value in ({}, []):
            return None
        case "gold_end_state", _ if not isinstance(value, bool):
            # A spreadsheet cannot tell 42 from "42", and the overlap check does not either.
            return as_text(value, place)
        case "reply_matches", _:
            return as_text(value, place)
        case "task_id" | "task_class" | "task_type", str():
            check_name(value.strip(), place)
            return value.strip()
        case _, list() if field in NAME_LISTS and all(isinstance(name, str) for name in value):
            return list(dict.fromkeys(value))
    return value


def _matched_values(task: Task, place: Place) -> Iterator[tuple[Place, Any]]:
    """Every value in which a matcher may stand."""
    for index, call in enumerate(task.expected_tool_calls or ()):
        yield place / "expected_tool_calls" / index / "args", call.args
    for at, needed in prerequisites_of(task, place):
        yield at / "args", needed.args
    for index, recorded in enumerate(task.recorded_calls):
        yield place / "recorded_calls" / index / "args", recorded.args
    yield place / "reply_arguments", task.reply_arguments
    yield place / "expected_state", task.expected_state


def _plan_step(step: Any, place: Place) -> Any:
    """Drop the notes that other tools add to a plan's steps, such as `reason`."""
    step = expand_shorthands(PlannedCall, step)
    # In a step that lacks a field, another key may be a misspelling of it, so all are kept.
    if isinstance(step, dict) and {"tool_name", "arguments"} <= step.keys():
        for key in step.keys() - PlannedCall.model_fields.keys():
            if not close_names(key, aliases_of(PlannedCall)):
                place.file.notice(f"passed over {shown(key)} in oracle plans.")
                del step[key]
    return step


def _criteria(value: Any, place: Place) -> dict[str, str]:
    criteria = {}
    for key, item in value.items() if isinstance(value, dict) else enumerate(as_list(value)):
        text = as_text(item, place / key)
        name = key if isinstance(key, str) else text
        if not isinstance(text, str) or not text.strip():
            fix = "Write a sentence, in quotes if it holds `: `."
            (place / key).report(f"found {shown(item)}, but a criterion is text. {fix}")
        elif "\0" in name or not name.strip():
            (place / key).report("a criterion's name cannot be empty or hold NUL. Rename it.")
        else:
            criteria[name] = text
    return criteria


def _answer(value: Any) -> Any:
    """A value, a list of them or `$any_of`, alone or as `value`."""
    record = value if isinstance(value, dict) and "$any_of" not in value else {"value": value}
    match record.get("value"):
        case {"$any_of": values, **others} if not others:
            return record | {"value": values}
    return record


def complete_task(written: Task, defaults: dict[str, Any], dataset: str) -> Task:
    """The task with its dataset's defaults, and its oracle plan as expected calls if none."""
    given = written.model_fields_set
    update = {name: value for name, value in defaults.items() if name not in given}
    update["task_class"] = written.task_class or defaults.get("task_class") or dataset
    if "metadata" in defaults:
        update["metadata"] = defaults["metadata"] | written.metadata
    plan = update.get("oracle_plan", written.oracle_plan)
    if plan is not None and update.get("expected_tool_calls", written.expected_tool_calls) is None:
        calls = (
            ExpectedCall(name=step.tool_name, args=step.arguments, after_message=step.after_message)
            for step in plan
        )
        update["expected_tool_calls"] = tuple(calls)
        if "match" not in given:
            update.setdefault("match", "advisory")
    return written.model_copy(update=update)
