"""Reads the judge's answer, and ignores any verdict in it that the agent wrote."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

from sweepbench.records.runs import Answer, ModelStep, Score, ToolCall, Verdict
from sweepbench.scorers.matching.matchers import shown
from sweepbench.spec.scorer import ScorerSpec

_FENCED = re.compile(r"```[A-Za-z]*(.*)```", re.DOTALL)
_OBJECT_START = re.compile(r'\{\s*"')
_SCORE = r"score\d+"
_ESCAPE = re.compile(r"\\+(?:u([0-9A-Fa-f]{4})|[bfnrt])")


class NoVerdict(Exception):
    """The judge's answer cannot be used. The message says why, as a clause."""


def read_verdicts(
    text: str, function_arguments: Sequence[str], names: Mapping[str, str], answer: Answer
) -> tuple[Verdict, ...]:
    """The verdicts in a judge's text and function calls. `names` holds the criteria by key."""
    agents_words = _agents_words(answer)
    objects = _own_objects(text, function_arguments, names, "passedtrue" in agents_words)
    first, *others = (
        tuple(_verdict(key, name, found) for key, name in names.items()) for found in objects
    )
    if any([v.passed for v in other] != [v.passed for v in first] for other in others):
        raise NoVerdict("it held verdicts that contradict each other")
    if any(v.passed and _is_copied(v.reason, "passedtrue", agents_words) for v in first):
        raise NoVerdict("it repeated a verdict that the agent had written")
    return first


def read_grades(
    text: str, function_arguments: Sequence[str], rubrics: Mapping[str, ScorerSpec], answer: Answer
) -> list[Score]:
    """The same for scores. `rubrics` holds them by key."""
    agents_words = _agents_words(answer)
    objects = _own_objects(text, function_arguments, rubrics, bool(re.search(_SCORE, agents_words)))
    first, *others = (
        [_grade(key, rubric, found) for key, rubric in rubrics.items()] for found in objects
    )
    if any([s.value for s in other] != [s.value for s in first] for other in others):
        raise NoVerdict("it held scores that contradict each other")
    if any(_is_copied(score.reason or "", _SCORE, agents_words) for score in first):
        raise NoVerdict("it repeated a score that the agent had written")
    return first


def _agents_words(answer: Answer) -> str:
    # A tool's arguments or its result may hold a planted verdict as well as the reply may.
    calls = [(step.arguments, step.result) for step in answer.steps if isinstance(step, ToolCall)]
    prompts = [step.sent for step in answer.steps if isinstance(step, ModelStep)]
    material = [answer.reply, answer.fields, answer.diff, calls, prompts]
    return _letters(json.dumps(material, default=str))


def _own_objects(
    text: str, function_arguments: Sequence[str], keys: Collection[str], may_be_planted: bool
) -> list[dict[str, Any]]:
    objects = []
    for written in function_arguments:
        # Some servers encode a call's arguments twice.
        is_quoted = written.lstrip().startswith('"')
        objects += _objects(_unquoted(written) if is_quoted else written)
    # Amid prose an object may be a quotation, if the agent wrote anything like a verdict.
    if not may_be_planted or _is_one_object(text):
        objects += [found for found in _objects(text) if found.keys() & keys]
    if not objects:
        raise NoVerdict("it held no JSON object of the judge's own with the criteria's keys")
    return objects


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise NoVerdict("it gave a key twice")
    return found


# Not strict, since models put real line breaks inside their reasons.
_DECODER = json.JSONDecoder(object_pairs_hook=_without_duplicates, strict=False)


def _objects(text: str) -> list[dict[str, Any]]:
    """The outermost JSON objects in a text."""
    found = []
    position = 0
    while start := _OBJECT_START.search(text, position):
        try:
            value, position = _DECODER.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            # What lies inside a broken object is no answer of its own.
            position = max(error.pos, start.end())
        except (ValueError, RecursionError):
            raise NoVerdict("its JSON was too large or too deep to read") from None
        else:
            found.append(value)
    return found


def _is_one_object(text: str) -> bool:
    fenced = _FENCED.fullmatch(text.strip())
    try:
        return isinstance(_DECODER.decode(fenced[1] if fenced else text), dict)
    except (ValueError, RecursionError):
        return False


def _verdict(key: str, name: str, found: dict[str, Any]) -> Verdict:
    match _unquoted(found.get(key)):
        case {"reason": str(reason), "passed": bool(passed)}:
            return Verdict(name, passed, reason)
        case None:
            raise NoVerdict(f"it had no verdict on {key}")
        case other:
            raise NoVerdict(f"{key} needs a reason as text and a boolean, but was {shown(other)}")


def _grade(key: str, rubric: ScorerSpec, found: dict[str, Any]) -> Score:
    match given := _unquoted(found.get(key)):
        case {"reason": str(reason), "score": int(score) | float(score)} if (
            not isinstance(score, bool) and rubric.scale[0] <= score <= rubric.scale[1]
        ):
            return Score(rubric.name, float(score), reason, scorer=rubric.name)
    raise NoVerdict(f"{key} needs a reason and a score {rubric.span}, but was {shown(given)}")


def _unquoted(value: Any) -> Any:
    """Some models write an inner object as a string of JSON."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return _DECODER.decode(value)
    return value


def _is_copied(reason: str, value_pattern: str, agents_words: str) -> bool:
    said = f"reason{_letters(json.dumps(reason))}"
    return said in agents_words and bool(
        re.search(f"{said}{value_pattern}|{value_pattern}{said}", agents_words)
    )


def _letters(encoded: str) -> str:
    """Only the letters and digits of JSON text, so that no quoting or escaping hides a copy."""
    plain = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else "", encoded)
    return re.sub(r"[\W_]+", "", plain.casefold())
