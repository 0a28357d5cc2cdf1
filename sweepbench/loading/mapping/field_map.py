"""A dataset entry's `fields`: which of a file's own columns is which task field."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sweepbench.diagnostics import Diagnostics, Place, listing, shown
from sweepbench.loading.readers.fields import as_list
from sweepbench.loading.readers.task_fields import field_of, plain_key
from sweepbench.spec.task import Task

# What other tools and public datasets call our fields, the likeliest name first.
PROMPT_COLUMNS = (
    *("question", "instruction", "input", "query", "user_input", "problem", "messages"),
    *("request", "task", "message", "utterance", "text", "inputs"),
)
ANSWER_COLUMNS = (
    *("ideal", "target", "answer", "expected", "expected_answer", "expected_output", "answers"),
    *("correct_answer", "ground_truth", "reference", "gold", "output", "solution"),
)
CHOICE_COLUMNS = ("choices", "options")
_CRITERIA_COLUMNS = ("criteria", "rubric")
_ID_COLUMNS = ("uid", "uuid", "qid", "question_id", "sample_id", "case_id", "test_id")
_NUMBERED_ASSERTION = re.compile(r"expected_?\d+")
# Several columns may go into each of these fields.
_JOINED = (
    *("prompt", "attachments", "metadata"),
    *("expected_answer", "gold_end_state", "acceptance_criteria"),
)


@dataclass(frozen=True)
class FieldMap:
    # Each column as the spec spells it, with its task field.
    fields: dict[str, str]
    place: Place

    @cached_property
    def by_plain_key(self) -> dict[str, str]:
        return {plain_key(column): field for column, field in self.fields.items()}


def read_field_map(value: Any, place: Place, diagnostics: Diagnostics) -> FieldMap | None:
    """Takes `{question: prompt}`, and also `{prompt: question}` where that cannot be mistaken."""
    if value is None:
        return None
    items = value.items() if isinstance(value, dict) else [("", None)]
    pairs = [(key, item) for key, items_ in items for item in as_list(items_) or [None]]
    if not all(isinstance(item, str) for _, item in pairs):
        diagnostics.problem(place, "it maps columns to task fields, as in {question: prompt}.")
        return None
    is_reversed = any(field_of(key) and not field_of(item) for key, item in pairs)
    fields: dict[str, str] = {}
    for key, item in pairs:
        ours_first = field_of(key) and (is_reversed or not field_of(item))
        column, name = (item, key) if ours_first else (key, item)
        if (field := field_of(name)) is None:
            what, known = f"{shown(name)} is not a task field.", Task.model_fields
            diagnostics.unknown(place / key, what, name, known, f"They are {listing(known, 40)}.")
        elif column in fields:
            diagnostics.problem(place / key, f"{shown(column)} is mapped twice. Keep one.")
        elif field in fields.values() and field not in _JOINED:
            diagnostics.problem(place / key, f"two columns are mapped to {field}. Keep one.")
        else:
            fields[column] = field
    return FieldMap(fields, place)


def is_assertion_column(column: str) -> bool:
    """promptfoo's `__expected`, `__expected1` and so on."""
    return plain_key(column) == "expected" or bool(_NUMBERED_ASSERTION.fullmatch(plain_key(column)))


def is_answer_column(column: str) -> bool:
    return plain_key(column.rpartition(".")[2]) in ANSWER_COLUMNS or is_assertion_column(column)


def answer_columns(columns: Sequence[str]) -> list[str]:
    """The likeliest column of answers, and any of assertions."""
    named = {plain_key(column.rpartition(".")[2]): column for column in columns}
    likeliest = [named[name] for name in ANSWER_COLUMNS if name in named][:1]
    return list(dict.fromkeys(likeliest + list(filter(is_assertion_column, columns))))


def proposal(columns: Iterable[str], path: str, *, short_answers: bool = False) -> str:
    """A dataset entry to paste into the spec, with the likeliest meaning of each column."""
    columns = list(columns)
    named = {plain_key(column.rpartition(".")[2]): column for column in columns}
    ours = {field_of(column) for column in columns}

    def first(names: Iterable[str]) -> list[str]:
        return [named[name] for name in names if name in named][:1]

    fields: dict[str, str] = {}
    if "task_id" not in ours:
        fields |= dict.fromkeys(first(_ID_COLUMNS), "task_id")
    if "prompt" not in ours:
        others = [c for c in columns if not (field_of(c) or is_answer_column(c) or c in fields)]
        prompts = first(PROMPT_COLUMNS) or others[:1] or ["YOUR_COLUMN"]
        # Beside a question or an instruction, these hold the rest of what the model must see.
        prompts += [named[n] for n in ("input", "context", *CHOICE_COLUMNS) if n in named]
        fields |= dict.fromkeys(prompts, "prompt")
    if "acceptance_criteria" not in ours:
        fields |= dict.fromkeys(first(_CRITERIA_COLUMNS), "acceptance_criteria")
    if "gold_end_state" not in ours:
        answers = answer_columns(columns)
        is_final = len(answers) == 1 and (short_answers or first(CHOICE_COLUMNS))
        check = "expected_answer" if is_final else "gold_end_state"
        fields |= dict.fromkeys(answers, check)
    pairs = ", ".join(f"{_as_yaml(column)}: {field}" for column, field in fields.items())
    return f"{{path: {_as_yaml(path)}, fields: {{{pairs}}}}}"


def _as_yaml(text: str) -> str:
    return text if re.fullmatch(r"[^\W\d][\w./-]*", text) else json.dumps(text, ensure_ascii=False)
