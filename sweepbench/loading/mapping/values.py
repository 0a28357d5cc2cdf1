"""Turns the values of OpenAI evals, Inspect and promptfoo files into prompts and checks."""

import csv
import json
import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

from sweepbench.diagnostics import Place, Unreadable, shown
from sweepbench.loading.fields import as_list, as_text
from sweepbench.loading.formats.cells import structured
from sweepbench.loading.formats.files import is_file, read_text
from sweepbench.loading.mapping.choices import choices_in, lettered
from sweepbench.loading.mapping.field_map import (
    is_answer_column,
    is_assertion_column,
    is_choice_column,
)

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


def prompt_text(column: str, value: Any, place: Place) -> str:
    """Text, a list of chat messages, or a list of choices."""
    if is_choice_column(column) and (choices := choices_in(value)):
        return "\n".join(lettered(choices))
    if is_choice_column(column) and re.fullmatch(r"(?s)\[[^\]]*\]", str(value).strip()):
        raise Unreadable(place, 'these cannot be lettered. List 2 to 26, as in ["oak", "tin"].')
    if _are_messages(messages := structured(value)):
        return _joined_messages(messages, place)
    if not isinstance(text := as_text(value, place), str):
        fix = "Map one of its keys, as in {input.question: prompt}."
        raise Unreadable(place, f"found {shown(value)}, but a prompt is text or messages. {fix}")
    return text


def with_file_read(value: Any, place: Place) -> Any:
    """In promptfoo, `file://NAME` stands for that file's text."""
    if not (isinstance(value, str) and re.fullmatch(r"file://[^\n]*\.\w+(:\w+)?", value.strip())):
        return value
    folder = Path(place.source.name).parent.resolve()
    path = (folder / value.strip().removeprefix("file://")).resolve()
    if path.suffix not in (".txt", ".md") or not path.is_relative_to(folder) or not is_file(path):
        what = f"{shown(value.strip())} is not a .txt or .md file in the dataset's folder."
        raise Unreadable(place, f"{what} Put it there, or write its text in its place.")
    return read_text(path).strip()


def ends_with_reply(value: Any) -> bool:
    """Whether it is a chat whose last message is the assistant's."""
    last = as_list(structured(value))[-1:]
    speakers = [one.get("role") or one.get("from") for one in last if isinstance(one, dict)]
    return len(as_list(structured(value))) > 1 and speakers in (["assistant"], ["gpt"], ["model"])


def expected_calls(value: Any) -> list[Any]:
    """Google's ADK names a call's parts in its own way, and may add the result to give."""
    return [
        {"name": call["tool_name"], "args": call.get("tool_input") or {}}
        if isinstance(call, dict) and {"tool_name", "tool_input"} <= call.keys()
        else call
        for call in as_list(value)
    ]


def _are_messages(value: Any) -> bool:
    items = value if isinstance(value, list) else []
    return bool(items) and all(isinstance(one, dict) and "content" in one for one in items)


def _joined_messages(messages: list[Any], place: Place) -> str:
    roles = [str(message.get("name") or message.get("role", "user")) for message in messages]
    texts = [_content(one["content"], place / index) for index, one in enumerate(messages)]
    if len(messages) > 1:
        what = "lists of several messages were joined into one prompt, which is sent as the user's."
        place.file.notice(what)
    if set(roles) <= {"system", "developer", "user"}:
        return "\n\n".join(texts)
    return "\n\n".join(f"{role}: {text}" for role, text in zip(roles, texts, strict=True))


def _content(content: Any, place: Place) -> str:
    parts = [part.get("text") if isinstance(part, dict) else part for part in as_list(content)]
    if not all(isinstance(part, str) for part in parts):
        raise Unreadable(place, "the message holds more than text, such as an image. Remove it.")
    return "\n".join(map(str, parts))


def checks(column: str, field: str, value: Any, place: Place) -> Iterator[dict[str, Any]]:
    """The task fields for a value that is mapped to one of the checks of a reply."""
    found = _ASSERTION.fullmatch(value.strip()) if isinstance(value, str) else None
    listed = [one for one in as_list(value) if isinstance(one, dict) and "type" in one]
    assertions = [(str(one["type"]), one.get("value", "")) for one in listed]
    # A lone word such as "python" is an answer, whereas `is-json` is an assertion.
    if found and not found[0].isalpha():
        assertions = [(found["kind"], found["value"] or "")]
    if assertions and is_assertion_column(column):
        for kind, operand in assertions:
            operands = [with_file_read(one, place) for one in as_list(operand)]
            text = operands if isinstance(operand, list) else "".join(map(str, operands))
            yield _assertion(kind, text, field, place)
    elif field == "acceptance_criteria" and not is_answer_column(column):
        yield {field: with_file_read(value, place)}
    elif field == "expected_answer" and isinstance(value, dict):
        yield {field: value}
    else:
        yield _answer(with_file_read(value, place), field, place)


def add_checks(task: dict[str, Any], found: dict[str, Any], place: Place) -> None:
    """Where the task has such a check already, it then asks for both."""
    for field, check in found.items():
        if field not in task or field == "min_overlap":
            task[field] = check
            continue
        pairs = list(product(_alternatives(task[field]), _alternatives(check)))
        if field == "expected_answer" or any(isinstance(one, dict) for p in pairs for one in p):
            raise Unreadable(place, f"this cannot be joined with another {field}. Keep one.")
        joined = [[*as_list(first), *as_list(second)] for first, second in pairs]
        task[field] = joined[0] if len(joined) == 1 else {"$any_of": joined}


def _alternatives(check: Any) -> list[Any]:
    return as_list(check["$any_of"]) if isinstance(check, dict) and "$any_of" in check else [check]


def _answer(value: Any, field: str, place: Place) -> dict[str, Any]:
    answers = [as_text(answer, place) for answer in answers_in(value)]
    if not answers:
        return {}
    if field != "acceptance_criteria":
        return {field: answers[0] if len(answers) == 1 else {"$any_of": answers}}
    quoted = " or ".join(json.dumps(answer, ensure_ascii=False) for answer in answers)
    return {field: [f"The reply's answer agrees with {quoted}."]}


def answers_in(value: Any) -> list[Any]:
    """In other tools' files, a list holds alternatives, of which one is enough."""
    if isinstance(value, dict) and value.keys() == {"text", "answer_start"}:
        value = list(dict.fromkeys(as_list(value["text"])))
    return [_without_working(answer) for answer in as_list(value)]


def _without_working(answer: Any) -> Any:
    found = _AFTER_WORKING.search(answer) if isinstance(answer, str) else None
    return found[1] if found else answer


def _assertion(kind: str, value: Any, field: str, place: Place) -> dict[str, Any]:
    if kind in _RUBRICS:
        return {"acceptance_criteria": [value]}
    if kind in ("factuality", "model-graded-factuality"):
        return _answer(value, "acceptance_criteria", place)
    if kind in ("not-contains", "not-icontains"):
        return {"acceptance_criteria": [f'The reply does not contain "{value}".']}
    if kind == "equals":
        # This asks for all of the text, not for a share of its keywords.
        whole = {"min_overlap": 1} if field == "gold_end_state" else {}
        return _answer(value, field, place) | whole
    if not re.fullmatch("i?contains(-any|-all)?", kind):
        fix = "Write it as `llm-rubric: ...` or `contains: ...`, or use a Python check."
        raise Unreadable(place, f"the assertion {shown(kind)} has no counterpart here. {fix}")
    parts = _split(value) if isinstance(value, str) and "-" in kind else as_list(value)
    if field == "acceptance_criteria":
        texts = [parts] if kind.endswith("-any") else [[part] for part in parts]
        return {field: [_answer(text, field, place)[field][0] for text in texts if text]}
    # The text may stand anywhere in the reply, and need not be its final answer.
    needs_all = kind.endswith("-all") and len(parts) > 1
    gold = {"gold_end_state": parts} if needs_all else _answer(parts, "gold_end_state", place)
    return gold | {"min_overlap": 1}


def _split(text: str) -> list[str]:
    """At commas, except inside quotation marks or after a backslash."""
    escape = "\\" if re.search(r'\\[",]', text) else None
    rows = csv.reader(text.splitlines(), skipinitialspace=True, escapechar=escape)
    return [part.strip() for row in rows for part in row if part.strip()]
