"""A dataset entry's `fields`: which of a file's own columns is which task field."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sweepbench.diagnostics import Place, listing, shown
from sweepbench.loading.fields import as_list
from sweepbench.loading.tasks.field_names import field_of, plain_key
from sweepbench.spec.task import Task

# What other tools and public datasets call our fields, the likeliest name first.
PROMPT_COLUMNS = (
    *("question", "instruction", "input", "query", "user_input", "problem", "messages"),
    *("request", "task", "message", "utterance", "text", "inputs"),
)
ANSWER_COLUMNS = (
    *("ideal", "target", "answer", "expected", "expected_answer", "expected_output", "answers"),
    *("correct_answer", "ground_truth", "reference", "gold", "output", "solution", "answerkey"),
)
CHOICE_COLUMNS = ("choices", "options")
_ASSERTIONS = re.compile(r"assert|expected(_?\d+)?")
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


def read_field_map(value: Any, place: Place) -> FieldMap | None:
    """Takes `{question: prompt}`, and also `{prompt: question}` where that cannot be mistaken."""
    if value is None:
        return None
    items = value.items() if isinstance(value, dict) else [("", None)]
    pairs = [(key, item) for key, items_ in items for item in as_list(items_) or [None]]
    if not all(isinstance(item, str) for _, item in pairs):
        place.report("it maps columns to task fields, as in {question: prompt}.")
        return None
    is_reversed = any(field_of(key) and not field_of(item) for key, item in pairs)
    fields: dict[str, str] = {}
    for key, item in pairs:
        ours_first = field_of(key) and (is_reversed or not field_of(item))
        column, name = (item, key) if ours_first else (key, item)
        if (field := field_of(name)) is None:
            what, known = f"{shown(name)} is not a task field.", Task.model_fields
            (place / key).report_unknown(what, name, known, f"They are {listing(known, 40)}.")
        elif column in fields:
            (place / key).report(f"{shown(column)} is mapped twice. Keep one.")
        elif field in fields.values() and field not in _JOINED:
            (place / key).report(f"two columns are mapped to {field}. Keep one.")
        else:
            fields[column] = field
    return FieldMap(fields, place)


def is_assertion_column(column: str) -> bool:
    """promptfoo's `assert`, or in a spreadsheet `__expected`, `__expected1` and so on."""
    return bool(_ASSERTIONS.fullmatch(plain_key(column)))


def is_choice_column(column: str) -> bool:
    return plain_key(column.rpartition(".")[2]) in CHOICE_COLUMNS


def is_answer_column(column: str) -> bool:
    return plain_key(column.rpartition(".")[2]) in ANSWER_COLUMNS or is_assertion_column(column)


def answer_columns(columns: Sequence[str]) -> list[str]:
    """The likeliest column of answers, and any of assertions."""
    named = {plain_key(column.rpartition(".")[2]): column for column in columns}
    likeliest = [named[name] for name in ANSWER_COLUMNS if name in named][:1]
    return list(dict.fromkeys(likeliest + list(filter(is_assertion_column, columns))))
