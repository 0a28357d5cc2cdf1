"""Gives a file's rows our field names, and ids where they have none."""

import hashlib
import json
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

from sweepbench.diagnostics import Place, Unreadable, listing, shown
from sweepbench.loading.fields import as_list
from sweepbench.loading.formats.rows import Row
from sweepbench.loading.mapping.choices import Question, answers_by_position, choices_in, labels_in
from sweepbench.loading.mapping.field_map import FieldMap, is_answer_column, is_choice_column
from sweepbench.loading.mapping.values import (
    add_checks,
    checks,
    ends_with_reply,
    expected_calls,
    prompt_text,
    with_file_read,
)
from sweepbench.loading.tasks.field_names import field_of, plain_key

# The fields that make a task a different question. Its checks and labels do not, so that
# correcting them keeps its id. A change to this list or to the hash would change stored ids.
_IDENTIFYING = (
    *("prompt", "domains", "state", "agent_inputs", "follow_ups", "simulated_user"),
    "attachments",
)
_CHECKS = ("expected_answer", "gold_end_state", "acceptance_criteria")
_ID_LENGTH = 12


def mapped(rows: Iterator[Row], field_map: FieldMap) -> list[Row]:
    written = list(rows)
    _check_columns(written, field_map)
    result: list[Row] = []
    chosen = _chosen_answers(written, field_map)
    for number, (row, place) in enumerate(written):
        try:
            if isinstance(row, dict):
                row = _renamed(row, chosen.get(number, {}), field_map, place)
            result.append((row, place))
        except Unreadable as error:
            error.place.report(error.what)
    _add_ids([(row, place) for row, place in result if isinstance(row, dict)])
    return result


def columns_of(rows: Sequence[Row]) -> list[str]:
    """The rows' keys, and as `vars.question` those of the mappings in their own columns."""
    columns: dict[str, None] = {}
    for row, _ in rows:
        for key, value in row.items() if isinstance(row, dict) else ():
            is_whole = field_of(key) or is_choice_column(key) or key == "answers"
            if isinstance(value, dict) and not is_whole:
                columns |= {f"{key}.{inner}": None for inner in value if value[inner] is not None}
            elif value is not None:
                columns[key] = None
    return list(columns)


def _check_columns(rows: Sequence[Row], field_map: FieldMap) -> None:
    tasks = [row for row, _ in rows if isinstance(row, dict)]
    for column in field_map.fields:
        if tasks and all(look_up(row, column) is None for row in tasks):
            what = f"no row of {rows[0][1].source.name} has a value for {shown(column)}."
            fix = f"Its columns are {listing(map(shown, columns_of(rows)), 12)}."
            raise Unreadable(field_map.place, f"{what} {fix}")


def look_up(row: dict[str, Any], column: str) -> Any:
    """The column's value, however it is capitalised. `a.b` is the key b within a."""
    keys = [column] if column in row else [k for k in row if plain_key(k) == plain_key(column)]
    if keys:
        value = row[keys[0]]
        return None if isinstance(value, str) and not value.strip() else value
    outer, dot, inner = column.partition(".")
    within = look_up(row, outer) if dot else None
    return look_up(within, inner) if isinstance(within, dict) else None


def _chosen_answers(rows: Sequence[Row], field_map: FieldMap) -> dict[int, dict[str, str]]:
    """By row and column, the choice that an answer gives by number. The model sees only letters."""
    fields = field_map.fields
    listed = next((c for c in fields if is_choice_column(c)), None)
    chosen: dict[int, dict[str, str]] = {}
    if listed is None or fields[listed] != "prompt":
        return chosen
    for column, field in fields.items():
        if field not in _CHECKS:
            continue
        questions = {
            number: Question(choices, answer, labels_in(look_up(row, listed)))
            for number, (row, _) in enumerate(rows)
            if isinstance(row, dict)
            and (choices := choices_in(look_up(row, listed)))
            and (answer := look_up(row, column)) is not None
        }
        answers = answers_by_position(list(questions.values()), field_map.place / column)
        for number, answer in zip(questions, answers or (), strict=False):
            chosen.setdefault(number, {})[column] = answer
    return chosen


def _renamed(
    row: dict[str, Any], chosen: dict[str, str], field_map: FieldMap, place: Place
) -> dict[str, Any]:
    task: dict[str, Any] = {}
    metadata: dict[str, Any] = {}
    for column, field in field_map.fields.items():
        if (value := look_up(row, column)) is None:
            continue
        at = place / column
        if field == "metadata":
            metadata |= value if isinstance(value, dict) else {column: value}
        elif field == "prompt":
            if ends_with_reply(value) and not any(map(is_answer_column, field_map.fields)):
                what = "these messages end with the assistant's answer, which the model would see."
                raise Unreadable(at, f"{what} Make tasks of them with `sweepbench import traces`.")
            text = prompt_text(column, with_file_read(value, at), at)
            task[field] = f"{task[field]}\n\n{text}" if field in task else text
        elif field == "attachments" and field in task:
            task[field] = [*as_list(task[field]), *as_list(value)]
        elif field in _CHECKS:
            # Whatever its column is called, a choice is an answer and not a criterion.
            kind = "answer" if column in chosen else column
            for found in checks(kind, field, chosen.get(column, value), at):
                add_checks(task, found, at)
        elif field == "expected_tool_calls":
            task[field] = expected_calls(value)
        else:
            task[field] = value
    for key, value in row.items():
        own_field = field_of(key)
        if plain_key(key) in field_map.by_plain_key or value is None:
            continue
        if is_choice_column(key):
            what = f"the model will not see {shown(key)}. To show it, map it to prompt as well."
            place.file.notice(what)
        if own_field == "metadata" and isinstance(value, dict):
            metadata |= value
        elif own_field == "acceptance_criteria" and own_field in task:
            add_checks(task, {own_field: value}, place / key)
        elif own_field in task or (own_field and own_field in field_map.fields.values()):
            metadata[key] = value
        else:
            task[own_field or key] = value
    return task | ({"metadata": metadata} if metadata else {})


def _add_ids(rows: Sequence[Row]) -> None:
    """An id is a hash of what the task asks, so moving the row does not change it."""
    by_id: dict[str, list[Row]] = {}
    for row, place in rows:
        if row.get("task_id") is None or not str(row["task_id"]).strip():
            asked = {field: row[field] for field in _IDENTIFYING if row.get(field)}
            # Saving the file with another program may change its spaces and its accents' form.
            prompt = unicodedata.normalize("NFC", str(asked.get("prompt", "")))
            asked["prompt"] = " ".join(prompt.split())
            digest = hashlib.sha256(_canonical(asked).encode()).hexdigest()
            by_id.setdefault(f"t{digest[:_ID_LENGTH]}", []).append((row, place))
    for task_id, same in by_id.items():
        for _, place in same[1:]:
            what = f"this asks the same as {same[0][1]}. Both are run, and both count in scores."
            place.notice(what)
        # They are numbered by their content, since the order of the rows may change.
        for number, (row, _) in enumerate(sorted(same, key=lambda one: _canonical(one[0])), 1):
            row["task_id"] = task_id if number == 1 else f"{task_id}-{number}"


def _canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True)
