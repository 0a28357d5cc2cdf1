"""Proposes `fields` for a file that lacks our names. Only a mapping that was tried is proposed."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextvars import Context
from itertools import chain, islice
from typing import Any

from sweepbench.diagnostics import Place, Unreadable, listing, shown
from sweepbench.loading.formats.cells import structured
from sweepbench.loading.formats.rows import Row
from sweepbench.loading.mapping.field_map import (
    CHOICE_COLUMNS,
    PROMPT_COLUMNS,
    FieldMap,
    answer_columns,
    is_answer_column,
    is_choice_column,
)
from sweepbench.loading.mapping.rows import columns_of, look_up
from sweepbench.loading.mapping.values import answers_in, ends_with_reply
from sweepbench.loading.tasks.field_names import field_of, is_instruction, misspelt_field, plain_key

# Reads the whole file with a mapping, and reports its problems.
Trial = Callable[[FieldMap], None]

_ROWS_SAMPLED = 20
_WORDS_IN_SHORT_ANSWER = 5
_CRITERIA_COLUMNS = ("criteria", "rubric")
_CALL_COLUMNS = ("expected_tool_use", "expected_calls", "expected_tools", "reference_trajectory")
_ID_COLUMNS = ("uid", "uuid", "qid", "question_id", "sample_id", "case_id", "test_id")
_RECORDED = re.compile(r"(outputs?|response|completion|reply|expected_output)(\.|$)", re.IGNORECASE)
_PLAIN_YAML = re.compile(r"(?!(?i:true|false|null)$)[^\W\d][\w./-]*")
_KEYS_OF_TRACES = frozenset(
    {"resourceSpans", "scopeSpans", "instrumentationLibrarySpans", "spans", "spanId", "traceId"}
    | {"observations", "run_type", "dotted_order"}
)
# Other files have columns of these names that mean something else.
_MAY_BE_METADATA = (None, "task_id", "task_class", "state", "domains", "tags")
_ADD_OR_MAP = "Give each a `prompt`, or name the column that holds it in the entry's `fields`."
_NEEDS = {
    "acceptance_criteria": " Its criteria need a `judge` in the spec.",
    "expected_tool_calls": " Its calls need their `domains`, or an agent with `own_tools: true`.",
}


def with_our_names(rows: Iterator[Row], entry: dict[str, Any], trial: Trial) -> Iterator[Row]:
    """The rows unchanged. A file that lacks our names gets one error that says what to do."""
    sample = list(islice(rows, _ROWS_SAMPLED))
    columns = columns_of(sample)
    fields = {field_of(misspelt_field(key) or key) for key in columns}
    lacking = [] if "task_id" in fields else ["task_id"]
    lacking += [] if fields & {"prompt", "simulated_user"} else ["prompt"]
    if not (columns and lacking):
        return chain(sample, rows)
    place = sample[0][1]._replace(path=())
    if "prompt" in lacking and any(_is_trace(row) for row, _ in sample if isinstance(row, dict)):
        command = f"sweepbench import traces {_as_yaml(entry['path'])} --out DIR"
        what = "these are recordings of an agent, with its answers, and not tasks."
        raise Unreadable(place, f"{what} Make tasks of them with `{command}`.")
    what = f"the tasks have no {' and no '.join(lacking)}; "
    what += f"they have {listing(map(shown, columns), 12)}."
    raise Unreadable(place, f"{what} {_advice(sample, lacking, entry, trial)}")


def _is_trace(row: dict[str, Any]) -> bool:
    is_logged_call = any(
        isinstance(look_up(row, f"{key}.{inner}"), list | str)
        for key in ("request", "request.body", "request_body")
        for inner in ("messages", "model")
    )
    is_chat = any(map(ends_with_reply, row.values())) and not answer_columns(list(row))
    has_reply = "messages" in row and isinstance(row.get("response"), dict)
    return is_logged_call or is_chat or has_reply or not _KEYS_OF_TRACES.isdisjoint(row)


def _advice(sample: Sequence[Row], lacking: list[str], entry: dict[str, Any], trial: Trial) -> str:
    columns, refusals = columns_of(sample), []
    if "prompt" in lacking and all(map(field_of, columns)):
        return "Give each task a `prompt`, or a `simulated_user` who opens the conversation."
    for fields in _candidates(columns, _has_short_answers(sample)):
        if refusal := _refusal(fields, sample, trial):
            refusals.append(f" With {_as_yaml(fields)}, {refusal}")
            continue
        has = {*fields.values(), *map(field_of, columns)}
        needs = "".join(need for field, need in _NEEDS.items() if field in has)
        fix = "Ids are made for you once the spec's entry has `fields`."
        if "task_id" not in lacking:
            fix = _ADD_OR_MAP
        return f"{fix}{needs} Check this one, and use it: {_as_yaml(entry | {'fields': fields})}"
    fix = "Give the spec's entry `fields`, which maps them to task fields such as prompt."
    return (fix if "task_id" in lacking else _ADD_OR_MAP) + "".join(refusals[:1])


def _refusal(fields: dict[str, str], sample: Sequence[Row], trial: Trial) -> str | None:
    """Why the mapping fails. A column that is only in the way is added to it, as metadata."""
    row_path = sample[0][1].path
    while True:
        try:
            # An empty context has no `Diagnostics`, so the first problem ends the trial.
            Context().run(trial, FieldMap(fields, Place(sample[0][1].source)))
            return None
        except Unreadable as error:
            place, what = error.place, error.what
        key = str([*place.path[len(row_path) :], ""][0])
        named = (c for c in columns_of(sample) if key in (plain_key(c), c, field_of(c)))
        column = next(named, key)
        is_needed = field_of(key) not in _MAY_BE_METADATA or is_instruction(column)
        if not column or is_needed or fields.get(column, "task_id") != "task_id":
            return f"{place}: {what}"
        fields[column] = "metadata"


def _candidates(columns: Sequence[str], has_short_answers: bool) -> Iterator[dict[str, str]]:
    """The likeliest meaning of each column, with each way to check the answer in turn."""
    asked = [column for column in columns if not _RECORDED.match(column)]
    named = {plain_key(column.rpartition(".")[2]): column for column in asked}
    ours = {field_of(column) for column in columns}

    def first(names: Sequence[str]) -> list[str]:
        return [named[name] for name in names if name in named][:1]

    fields: dict[str, str] = {}
    if "task_id" not in ours:
        fields |= dict.fromkeys(first(_ID_COLUMNS), "task_id")
        if "name" in columns and any(column.partition(".")[0] == "inputs" for column in columns):
            fields = fields or {"name": "task_id"}
    if "prompt" not in ours:
        others = [c for c in asked if not (field_of(c) or is_answer_column(c) or c in fields)]
        others = [column for column in others if not is_choice_column(column)]
        # A template or a function is given all of these, so the model must see them all.
        given = [c for c in others if c.partition(".")[0] in ("inputs", "vars")]
        if not (prompts := first(PROMPT_COLUMNS) or given or others[:1]):
            return
        # Beside a question or an instruction, these hold the rest of what the model must see.
        rest = [named[n] for n in ("input", "context", "passage", *CHOICE_COLUMNS) if n in named]
        fields |= dict.fromkeys([*prompts, *given, *rest], "prompt")
    if "acceptance_criteria" not in ours:
        fields |= dict.fromkeys(first(_CRITERIA_COLUMNS), "acceptance_criteria")
    if "expected_tool_calls" not in ours:
        fields |= dict.fromkeys(first(_CALL_COLUMNS), "expected_tool_calls")
    answers = [] if "gold_end_state" in ours else answer_columns(columns)
    is_final = has_short_answers or first(CHOICE_COLUMNS)
    checks = ["gold_end_state", "expected_answer", "acceptance_criteria"]
    if first(_CALL_COLUMNS) and answers == ["reference"]:
        checks = ["reference_reply"]
    elif len(answers) == 1 and is_final:
        checks = ["expected_answer", "gold_end_state", "acceptance_criteria"]
    for check in checks if answers else checks[:1]:
        yield fields | dict.fromkeys(answers, check)


def _has_short_answers(rows: Sequence[Row]) -> bool:
    answers = [
        answer
        for column in answer_columns(columns_of(rows))
        for row, _ in rows
        if isinstance(row, dict)
        for answer in answers_in(structured(look_up(row, column)))
    ]
    return all(len(str(answer).split()) <= _WORDS_IN_SHORT_ANSWER for answer in answers)


def _as_yaml(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_as_yaml(k)}: {_as_yaml(v)}' for k, v in value.items())}}}"
    is_plain = isinstance(value, str) and _PLAIN_YAML.fullmatch(value)
    return value if is_plain else json.dumps(value, ensure_ascii=False)
