"""Multiple choice: the choices that a prompt shows, and answers that give one by its number."""

import re
from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any, NamedTuple

from sweepbench.diagnostics import Place, Unreadable, shown
from sweepbench.loading.fields import as_list
from sweepbench.loading.formats.cells import structured

_WHOLE_NUMBER = re.compile(r"\s*(\d{1,9})(?:\.0)?\s*")


class Question(NamedTuple):
    choices: list[Any]
    answer: Any
    # What the file calls the choices, if it names them.
    labels: list[str]


def choices_in(value: Any) -> list[Any] | None:
    """None unless the value is a list that can be lettered, alone or with its labels."""
    value = structured(value)
    if isinstance(value, dict) and labels_in(value):
        value = value.get("text", list(value.values()))
    items = value if isinstance(value, list) else []
    are_plain = all(isinstance(one, str | int | float) for one in items)
    return items if are_plain and 1 < len(items) <= len(ascii_uppercase) else None


def labels_in(value: Any) -> list[str]:
    """Of `{text: [...], label: [...]}`, as in ARC, or of `{A: ..., B: ...}`."""
    value = structured(value)
    if not isinstance(value, dict):
        return []
    if value.keys() == {"text", "label"}:
        return [str(label) for label in as_list(value["label"])]
    return list(value) if "".join(value).upper() == ascii_uppercase[: len(value)] else []


def lettered(choices: Sequence[Any]) -> list[str]:
    return [f"{letter}) {one}" for letter, one in zip(ascii_uppercase, choices, strict=False)]


def answers_by_position(questions: Sequence[Question], place: Place) -> list[str] | None:
    """The lettered choice at each answer's position. None if the answers are not positions.

    MMLU counts from 0 and other files from 1, and a number may also be the choice itself. Only
    the whole file can tell these apart.
    """
    answers = [", ".join(map(str, as_list(question.answer))) for question in questions]
    labelled = [dict(zip(q.labels, lettered(q.choices), strict=False)) for q in questions]
    if all(answer in choices for answer, choices in zip(answers, labelled, strict=True)):
        return [choices[answer] for answer, choices in zip(answers, labelled, strict=True)]
    found = [_WHOLE_NUMBER.fullmatch(answer) for answer in answers]
    pairs = [(int(n[1]), q.choices) for n, q in zip(found, questions, strict=True) if n]
    if all(str(number) in map(str, choices) for number, choices in pairs):
        return None
    if not all(found):
        what = f"some answers number their choices, but one is {shown(answers[found.index(None)])}."
        raise Unreadable(place, f"{what} Write them all as numbers, or all as letters.")
    starts = [s for s in (0, 1) if all(0 <= number - s < len(c) for number, c in pairs)]
    if len(starts) != 1:
        what = "the answers are numbers, and do not show whether the choices count from 0 or 1."
        raise Unreadable(place, f"{what} Write each answer as its letter, such as B.")
    return [lettered(choices)[number - starts[0]] for number, choices in pairs]
