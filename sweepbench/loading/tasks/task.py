"""Reads one task as it is written, and checks what needs no domain."""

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
from sweepbench.loading.readers.answer import answer_problems, as_answer_record
from sweepbench.loading.readers.lookalikes import check_lookalike
from sweepbench.loading.tasks.attachments import read_attachments
from sweepbench.loading.tasks.calls import prerequisites_of
from sweepbench.loading.tasks.checks import check_conversation
from sweepbench.loading.tasks.field_names import (
    ALIASES,
    DEFAULTABLE,
    NAME_LISTS,
    field_of,
    misspelt_field,
    plain_key,
)
from sweepbench.loading.tasks.scorers import check_scores
from sweepbench.scorers.matching.matchers import matcher_problems
from sweepbench.scorers.overlap import adds_keywords
from sweepbench.spec.record import aliases_of
from sweepbench.spec.task import REFUSAL_CRITERION, ExpectedCall, PlannedCall, Task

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
            (place / key).report_unknown(
                "there is no such key.", key, [*DEFAULTABLE, "path", "name"], fix
            )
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
    for field in ("check_files", "workspace_files"):
        if field in fields:
            fields[field] = read_files(fields[field], folder, place / field)
    if "attachments" in fields:
        at = place / "attachments"
        fields["attachments"] = read_attachments(fields["attachments"], folder, at)
    if "oracle_plan" in fields:
        steps = as_list(fields["oracle_plan"])
        fields["oracle_plan"] = [_plan_step(step, place) for step in steps]
    if "acceptance_criteria" in fields:
        at = place / "acceptance_criteria"
        fields["acceptance_criteria"] = _criteria(fields["acceptance_criteria"], at)
    if "expected_answer" in fields:
        fields["expected_answer"] = as_answer_record(fields["expected_answer"])
    if "gold_end_state" in fields:
        fields["gold_end_state"] = _gold(fields["gold_end_state"], place / "gold_end_state")
    if "reply_matches" in fields:
        fields["reply_matches"] = as_text(fields["reply_matches"], place / "reply_matches")
    for field in ("task_id", "task_class", "task_type"):
        if isinstance(fields.get(field), str):
            fields[field] = fields[field].strip()
            check_name(fields[field], place / field)
    for field in NAME_LISTS:
        if isinstance(value := fields.get(field), list) and all(isinstance(v, str) for v in value):
            fields[field] = list(dict.fromkeys(value))
    task = read_valid_fields(Task, fields, _UNSET, place)
    for tag in task.tags:
        check_name(tag, place / "tags")
    for at, expected in _matched_values(task, place):
        for what in matcher_problems(expected):
            at.report(what)
    return task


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


def _gold(value: Any, place: Place) -> Any:
    # A spreadsheet cannot tell 42 from "42", and the overlap check does not either.
    return (
        None if value in ({}, []) else value if isinstance(value, bool) else as_text(value, place)
    )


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


def _answer_problems(task: Task, place: Place) -> Iterator[tuple[Place, str]]:
    question = task.question
    if task.expected_answer:
        yield from answer_problems(task.expected_answer, question, place / "expected_answer")
    if task.gold_end_state is not None and not adds_keywords(task.gold_end_state, question):
        what = "it has no keyword that the prompt lacks, so echoing the question would pass."
        yield place / "gold_end_state", f"{what} Use expected_answer."


def _check_paraphrases(task: Task, place: Place) -> None:
    for index, text in enumerate(task.paraphrases):
        at = place / "paraphrases" / index
        if not task.prompt:
            at.report("it rewords the prompt, and the task has none. Give it one.")
        elif not text.strip() or text in (task.prompt, *task.paraphrases[:index]):
            at.report("it is empty, or repeats a wording. Write another.")
        else:
            for _, what in _answer_problems(task.reworded(index + 1), place):
                at.report(f"with this wording, the answer cannot be checked: {what}")


def check_task(task: Task, place: Place) -> None:
    """Refuse a task that any run would pass, or that none could."""
    check_conversation(task, place)
    check_scores(task, place)
    before = problem_count()
    for at, what in _answer_problems(task, place):
        at.report(what)
    if problem_count() == before:
        _check_paraphrases(task, place)
    if task.should_refuse and REFUSAL_CRITERION in task.acceptance_criteria:
        what = f"should_refuse adds a criterion called {REFUSAL_CRITERION!r}. Rename this one."
        (place / "acceptance_criteria").report(what)
    if task.check_command is not None and not "".join(task.check_command).strip():
        (place / "check_command").report("it is empty. Give a command, or remove it.")
    if task.check_files and task.check_command is None:
        what = "nothing would run these files. Add check_command, or put them under `metadata`."
        (place / "check_files").report(what)
    if task.exact_state and task.expected_tool_calls is None:
        what = "it needs a reference solution. Add oracle_plan or expected_tool_calls."
        (place / "exact_state").report(what)
    judged = task.acceptance_criteria or task.should_refuse
    programmed = task.check or task.check_command or task.tau2_criteria
    if judged or programmed or task.expected_state or task.exact_state or task.reply_arguments:
        return
    if task.min_scores or task.reply_matches is not None or task.reply_schema is not None:
        return
    if task.expected_answer or (task.gold_end_state is not None and task.min_overlap > 0):
        return
    if task.expected_tool_calls is None:
        fix = "Add expected_tool_calls, expected_answer, acceptance_criteria or another check."
    elif task.match == "advisory":
        fix = "Advisory calls give metrics only: set `match: exact`, or add another check."
    elif task.match == "in_order" and not task.required_calls:
        fix = "With `in_order` and no required call any run passes: use `match: exact`."
    else:
        return
    if task.scorers:
        fix += " A score decides a run only if min_scores names it."
    place.report(f"the task {shown(task.task_id)} has no check. {fix}")
