"""Compares what a task expects with what happened: by value, or by a matcher such as `$regex`.

A matcher is an object whose one key is a matcher's name. Everything but `matcher_problems`
takes for granted that `matcher_problems` found nothing.
"""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from sweepbench.errors import did_you_mean
from sweepbench.scorers.matching.addresses import addresses_in
from sweepbench.scorers.matching.bipartite import pair_up
from sweepbench.system.regex_search import compiled, is_found

# Each matcher's operand: its type, and how a message names that.
_OPERANDS: dict[str, tuple[type, str]] = {
    "$absent": (bool, "true"),
    "$all_of": (list, "a list of one or more values"),
    "$any_of": (list, "a list of one or more values"),
    "$contains": (object, "a value"),
    "$datetime": (str, 'a date and time with an offset, such as "2027-03-08T09:00:00-05:00"'),
    "$email": (object, "an email address, or a list of them"),
    "$fields": (dict, "an object"),
    "$ignore_case": (str, "text"),
    "$loose_text": (str, "text"),
    "$not": (object, "a value"),
    "$regex": (str, "a regular expression as text"),
    "$unordered": (list, "a list"),
}
_LOOSE_SPELLING = str.maketrans("'", '"', " ,./-_*^")
_SHOWN_CHARACTERS = 160
# Stands for the value of a key that is not there.
_ABSENT: Any = object()


class NoExample(ValueError):
    """No literal could be derived from a matcher."""


def matches(expected: Any, actual: Any) -> bool:
    """4 is 4.0, true is not 1, and an object has exactly the expected keys."""
    return _fits(expected, actual, open_objects=False)


def arguments_match(expected: Mapping[str, Any], actual: Mapping[str, Any]) -> bool:
    """Whether the listed arguments match. `{"$fields": ...}` in their place allows no others."""
    if _matcher(expected):
        return matches(expected, actual)
    return all(matches(value, actual.get(key, _ABSENT)) for key, value in expected.items())


def arguments_mismatch(expected: Mapping[str, Any], actual: Mapping[str, Any]) -> str | None:
    """Where `arguments_match` fails, in words."""
    if _matcher(expected):
        return next(_differences(expected, actual, "", open_objects=False), None)
    for key, value in expected.items():
        for difference in _differences(value, actual.get(key, _ABSENT), key, open_objects=False):
            return difference
    return None


def state_mismatch(expected: Any, actual: Any) -> str | None:
    """The first difference in words, comparing only the listed keys at every depth."""
    return next(_differences(expected, actual, "", open_objects=True), None)


def could_match_text(expected: Any) -> bool:
    """False for what only a number, a list or an object can match, also inside `$not`."""
    name, operand = _matcher(expected) or ("", expected)
    if name in ("$any_of", "$all_of", "$not"):
        return all(map(could_match_text, [operand] if name == "$not" else operand))
    return name == "$email" or isinstance(operand, str)


def example(expected: Any) -> Any:
    """A literal that matches. Raises NoExample where none can be derived."""
    found = _example(expected)
    if found is _ABSENT:
        raise NoExample(f"Only a missing key matches {shown(expected)}.")
    return found


def shown(value: Any) -> str:
    """A value as a message quotes it: JSON, on one line, cut short."""
    text = json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}..."


def _matcher(expected: Any) -> tuple[str, Any] | None:
    if isinstance(expected, dict) and len(expected) == 1 and next(iter(expected)) in _OPERANDS:
        return next(iter(expected.items()))
    return None


def _fits(expected: Any, actual: Any, open_objects: bool) -> bool:
    if matcher := _matcher(expected):
        return _satisfies(*matcher, actual, open_objects)
    if isinstance(expected, dict):
        return (
            isinstance(actual, dict)
            and (open_objects or actual.keys() <= expected.keys())
            and all(_fits(v, actual.get(k, _ABSENT), open_objects) for k, v in expected.items())
        )
    if isinstance(expected, list | tuple):
        return _has_same_length(expected, actual) and all(
            _fits(*pair, open_objects) for pair in zip(expected, actual, strict=True)
        )
    return isinstance(expected, bool) == isinstance(actual, bool) and bool(expected == actual)


def _satisfies(name: str, operand: Any, actual: Any, open_objects: bool) -> bool:
    match name, actual:
        case "$absent", _:
            return actual is _ABSENT
        case "$any_of", _:
            return any(_fits(choice, actual, open_objects) for choice in operand)
        case "$all_of", _:
            return all(_fits(part, actual, open_objects) for part in operand)
        case "$not", _:
            # A missing value must fail, or a file that was never written would satisfy `$not`.
            return actual is not _ABSENT and not _fits(operand, actual, open_objects)
        case "$contains", str():
            return isinstance(operand, str) and operand in actual
        case "$contains", list() | tuple():
            return any(_fits(operand, item, open_objects) for item in actual)
        case "$unordered", _ if _has_same_length(operand, actual):
            options = [
                [place for place, item in enumerate(actual) if _fits(wanted, item, open_objects)]
                for wanted in operand
            ]
            return len(pair_up(options)) == len(operand)
        case "$fields", dict():
            return actual.keys() <= operand.keys() and all(
                _fits(v, actual.get(k, _ABSENT), open_objects) for k, v in operand.items()
            )
        case "$email", _:
            return addresses_in(None if actual is _ABSENT else actual) == addresses_in(operand)
        case "$regex", str():
            return is_found(operand, actual)
        case "$datetime", str():
            return (instant := _instant(actual)) is not None and instant == _instant(operand)
        case "$ignore_case", str():
            return bool(operand.casefold() == actual.casefold())
        case "$loose_text", str():
            wanted, said = (text.translate(_LOOSE_SPELLING).lower() for text in (operand, actual))
            return bool(wanted == said)
    return False


def _has_same_length(expected: list[Any] | tuple[Any, ...], actual: Any) -> bool:
    return isinstance(actual, list | tuple) and len(actual) == len(expected)


def _instant(text: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        return None
    return moment if moment.tzinfo else None


def path_to(path: str, key: object) -> str:
    """How a message names the item `key` of the value at `path`."""
    if isinstance(key, str) and key.isidentifier():
        return f"{path}.{key}" if path else key
    return f"{path}[{shown(key)}]"


def _differences(expected: Any, actual: Any, path: str, open_objects: bool) -> Iterator[str]:
    if _fits(expected, actual, open_objects):
        return
    name, operand = _matcher(expected) or (None, expected)
    if name in (None, "$fields") and isinstance(operand, dict) and isinstance(actual, dict):
        for key, value in operand.items():
            inner = actual.get(key, _ABSENT)
            yield from _differences(value, inner, path_to(path, key), open_objects)
        if name or not open_objects:
            yield from (f"{path_to(path, k)} should be absent" for k in actual if k not in operand)
    elif name == "$all_of":
        for part in operand:
            yield from _differences(part, actual, path, open_objects)
    elif isinstance(expected, list | tuple) and _has_same_length(expected, actual):
        for place, value in enumerate(expected):
            yield from _differences(value, actual[place], path_to(path, place), open_objects)
    else:
        found = "is missing" if actual is _ABSENT else f"is {shown(actual)}"
        wanted = f"{'match' if name else 'be'} {shown(expected)}"
        yield f"{path or 'the value'} {found} but should {wanted}"


def matcher_problems(expected: Any, path: str = "") -> list[str]:
    """A sentence for each matcher that is misspelled or has the wrong kind of operand."""
    at = f"At {path}: " if path else ""
    name, inner = _matcher(expected) or (None, expected)
    if name and (problem := _operand_problem(name, inner)):
        return [at + problem]
    if name not in (None, "$fields"):
        return matcher_problems(inner, path)
    problems = []
    if name is None and isinstance(inner, dict):
        problems = [at + _key_problem(key) for key in inner if str(key).startswith("$")]
    if isinstance(inner, dict | list | tuple):
        for key, value in inner.items() if isinstance(inner, dict) else enumerate(inner):
            problems += matcher_problems(value, path_to(path, key))
    return problems


def _key_problem(key: str) -> str:
    if key in _OPERANDS:
        return f"{key} must be the only key of its object. Join matchers with $all_of."
    hint = did_you_mean(key, _OPERANDS) or f" The matchers are {', '.join(_OPERANDS)}."
    return f"{key!r} is not a matcher.{hint} If it is a real key, wrap its object in $fields."


def _operand_problem(name: str, operand: Any) -> str | None:
    kind, wanted = _OPERANDS[name]
    if (
        not isinstance(operand, kind)
        or (name in ("$absent", "$all_of", "$any_of") and not operand)
        or (name == "$datetime" and _instant(str(operand)) is None)
        or (name == "$email" and addresses_in(operand) is None)
    ):
        return f"{name} takes {wanted}, not {shown(operand)}."
    if name == "$regex":
        try:
            compiled(str(operand))
        except ValueError as error:
            return f"$regex {shown(operand)} is not a regular expression: {error}."
    return None


def _example(expected: Any) -> Any:
    for guess in _guesses(expected):
        if matches(expected, guess):
            return guess
    raise NoExample(f"No value could be derived from {shown(expected)}.")


def _guesses(expected: Any) -> Iterator[Any]:
    """Values that may match, likeliest first."""
    name, operand = _matcher(expected) or (None, expected)
    match name, operand:
        case "$absent", _:
            yield _ABSENT
        case "$any_of" | "$all_of", _:
            guesses = [guess for part in operand for guess in _guesses(part)]
            # Leaving the argument out is tried last, since the tool may require it.
            yield from sorted(guesses, key=lambda guess: guess is _ABSENT)
            yield " ".join(guess for guess in guesses if isinstance(guess, str))
            yield [item for guess in guesses if isinstance(guess, list) for item in guess]
        case "$not", bool():
            yield not operand
        case "$not", int() | float():
            yield operand + 1
        case "$not", _:
            yield from ("other", "", None)
        case "$contains", _:
            yield from [operand] if isinstance(operand, str) else []
            yield from ([guess] for guess in _guesses(operand) if guess is not _ABSENT)
        case "$email", list():
            yield ", ".join(operand) or _ABSENT
        case "$regex", _:
            yield _text_matching(operand)
        case _, dict():
            with suppress(NoExample):
                values = {key: _example(value) for key, value in operand.items()}
                yield {key: value for key, value in values.items() if value is not _ABSENT}
        case _, list() | tuple():
            with suppress(NoExample):
                yield [example(item) for item in operand]
        case _:
            yield operand


# Turns a plain pattern into text that it matches. `_example` discards a wrong guess.
_SPELLING_OUT = (
    (r"\(\?[a-z]+\)|^\^|(?<=\))\^|(?<!\\)\$$|\\[bAZ]", ""),
    (r"(?<!\\)\((?:\?:)?([^()|]*)[^()]*(?<!\\)\)", r"\1"),
    (r"(?<!\\)\|.*", ""),
    (r"(?<!\\)\[(\\?[^\]])[^\]]*\]", r"\1"),
    (r"(\\?.)\{(\d{1,3})(?:,\d*)?\}", lambda found: found[1] * int(found[2])),
    (r"\\s|(?<!\\)\.(?=[*+])", " "),
    (r"\\[dwS]", "1"),
    (r"(?<!\\)[*+?]", ""),
    (r"\\(.)", r"\1"),
)


def _text_matching(pattern: str) -> str:
    for part, replacement in _SPELLING_OUT:
        pattern = re.sub(part, replacement, pattern)
    return pattern
