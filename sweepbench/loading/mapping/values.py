"""Turns the values of OpenAI evals, Inspect and promptfoo files into prompts and checks."""

import json
import re
from contextlib import suppress
from typing import Any

from sweepbench.diagnostics import Diagnostics, Place, Unreadable, shown
from sweepbench.loading.mapping.choices import choices_in, lettered
from sweepbench.loading.mapping.field_map import (
    CHOICE_COLUMNS,
    is_answer_column,
    is_assertion_column,
)
from sweepbench.loading.readers.fields import as_list, as_text
from sweepbench.loading.readers.task_fields import plain_key

_ASSERTION = re.compile(
    r"(?P<kind>(?:not-)?(?:i?contains|equals|starts-with|regex|similar|levenshtein|javascript|fn"
    r"|eval|python|file|grade|llm-rubric|factuality|latency|cost|bleu|webhook|classifier"
    r"|(?:is|i?contains|model-graded|context|answer|rouge)-[a-z-]+))"
    r"(?:\([\d.]+\))?(?::\s*(?P<value>.*))?",
    re.DOTALL,
)
_RUBRICS = ("llm-rubric", "grade", "model-graded-closedqa")
# Datasets such as GSM8K give the working, and then a last line such as `#### 18`.
_AFTER_WORKING = re.compile(r"\n#### *(-?[\d.,]+)\s*\Z")


def prompt_text(column: str, value: Any, place: Place, diagnostics: Diagnostics) -> str:
    """Text, a list of chat messages, or a list of choices."""
    if plain_key(column) in CHOICE_COLUMNS and (choices := choices_in(value)):
        return "\n".join(lettered(choices))
    if isinstance(value, str) and value.lstrip().startswith("["):
        # A spreadsheet holds a list as JSON.
        with suppress(ValueError, RecursionError):
            parsed = json.loads(value)
            value = parsed if _are_messages(parsed) else value
    if _are_messages(value):
        return _joined_messages(value, place, diagnostics)
    if not isinstance(text := as_text(value, place), str):
        fix = "Map one of its keys, as in {input.question: prompt}."
        raise Unreadable(place, f"found {shown(value)}, but a prompt is text or messages. {fix}")
    return text


def _are_messages(value: Any) -> bool:
    items = value if isinstance(value, list) else []
    return bool(items) and all(isinstance(one, dict) and "content" in one for one in items)


def _joined_messages(messages: list[Any], place: Place, diagnostics: Diagnostics) -> str:
    roles = [str(message.get("name") or message.get("role", "user")) for message in messages]
    texts = [_content(one["content"], place / index) for index, one in enumerate(messages)]
    if len(messages) > 1:
        what = "lists of several messages were joined into one prompt, which is sent as the user's."
        diagnostics.notice(Place(place.source), what)
    if set(roles) <= {"system", "developer", "user"}:
        return "\n\n".join(texts)
    return "\n\n".join(f"{role}: {text}" for role, text in zip(roles, texts, strict=True))


def _content(content: Any, place: Place) -> str:
    parts = [part.get("text") if isinstance(part, dict) else part for part in as_list(content)]
    if not all(isinstance(part, str) for part in parts):
        raise Unreadable(place, "the message holds more than text, such as an image. Remove it.")
    return "\n".join(map(str, parts))


def checks(column: str, field: str, value: Any, place: Place) -> dict[str, Any]:
    """The task fields for a value that is mapped to one of the checks of a reply."""
    found = _ASSERTION.fullmatch(value.strip()) if isinstance(value, str) else None
    # A lone word such as "python" is an answer, whereas `is-json` is an assertion.
    if found and is_assertion_column(column) and not found[0].isalpha():
        return _assertion(found["kind"], found["value"] or "", field, place)
    is_as_written = field == "acceptance_criteria" and not is_answer_column(column)
    if is_as_written or (field == "expected_answer" and isinstance(value, dict)):
        return {field: value}
    return _answer(value, field, place)


def _answer(value: Any, field: str, place: Place) -> dict[str, Any]:
    """In other tools' files, a list holds alternatives, of which one is enough."""
    answers = [without_working(as_text(answer, place)) for answer in as_list(value)]
    if not answers:
        return {}
    if field != "acceptance_criteria":
        return {field: answers[0] if len(answers) == 1 else {"$any_of": answers}}
    quoted = " or ".join(json.dumps(answer, ensure_ascii=False) for answer in answers)
    return {field: [f"The reply's answer agrees with {quoted}."]}


def without_working(answer: Any) -> Any:
    found = _AFTER_WORKING.search(answer) if isinstance(answer, str) else None
    return found[1] if found else answer


def _assertion(kind: str, value: str, field: str, place: Place) -> dict[str, Any]:
    if kind in _RUBRICS:
        return {"acceptance_criteria": [value]}
    if kind in ("factuality", "model-graded-factuality"):
        return _answer(value, "acceptance_criteria", place)
    if kind in ("not-contains", "not-icontains"):
        return {"acceptance_criteria": [f'The reply does not contain "{value}".']}
    answers: Any = value
    if field == "expected_answer" and kind != "equals":
        # The text may stand anywhere in the reply, and need not be its final answer.
        field = "gold_end_state"
    if kind in ("contains-any", "icontains-any"):
        answers = [part.strip() for part in value.split(",")]
    elif kind not in ("equals", "contains", "icontains", "contains-all", "icontains-all"):
        fix = "Write it as `llm-rubric: ...` or `contains: ...`, or use a Python check."
        raise Unreadable(place, f"the assertion {shown(kind)} has no counterpart here. {fix}")
    # These ask for all of the text, not for a share of its keywords.
    return _answer(answers, field, place) | (
        {"min_overlap": 1} if field == "gold_end_state" else {}
    )
