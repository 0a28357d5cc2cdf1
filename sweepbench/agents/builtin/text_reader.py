"""Reads a `text_react` turn in the many formats that models write. It never guesses content."""

import ast
import json
import re
from dataclasses import dataclass
from typing import Any

from sweepbench.protocols.completion import RequestedCall, parse_arguments

_NAMES = r"Thought|Action[ _]?Input|Action|Observation|Final[ _]?Answer"
# At the start of a line in any case, after any Markdown. In mid-line only as the prompt spells it,
# and "Action:" only before its input, since prose has "Recommended Action:" too.
_LABEL = re.compile(
    rf"""
      (?: ^ [ \t>\#*_`-]{{0,12}} (?: \d{{1,2}}[.)][ *_]{{1,4}} )? (?P<first>(?i:{_NAMES}))
        | (?<=[\s.,)}}]) [*_]{{0,2}} (?P<later>
            Action[ ]Input | Observation | Final[ ]Answer
          | Action (?= [^\n]{{1,80}} \s{{0,4}} [*_]{{0,2}} Action[ ]Input ) ) )
      (?:[ ]\d{{1,2}})? (?: [*_`]{{1,2}}[ ]?[:\uff1a] | [ ]?[:\uff1a] (?:(?:\*\*|__)(?=\s))? )
    | ^ (?:\#{{1,6}}[ ]|\*\*) (?P<heading>(?i:{_NAMES})) (?:\*\*)? [ \t\r]* $
    """,
    re.VERBOSE | re.MULTILINE,
)
_WRAPPING = r"(?:\s|```(?i:json|python|tool_code|text)?(?=[\s{])|[`*]|<tool_call>)*+"
_PADDING = " \t\r\n`*_.)"
_BEFORE_ARGUMENTS = re.compile(rf"{_WRAPPING}(?:[\w.-]++ ?)?(?=[{{(])")
_UNLABELLED_CALL = re.compile(r"(?:\A\s*|```(?:json)?\s*)(?=\{)|<tool_call>\s*")
_TOOL_NAME = re.compile(r"""["'\[]*(?:functions\.)?(\w+(?:[.-]\w+)*)[*`"'\].]*""")
_NOTHING = re.compile(r"\(?(?:none\b.*|n/a|null|no (?:action|input|arguments|tool)\b.*|-)?", re.I)
_FINISH = re.compile(r"[\"']?final[ _]?answer\b[`*\"']*:?", re.IGNORECASE)
_BRACKET_OR_STRING = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|["'(){}\[\]]""", re.S)
_ESCAPE = re.compile(r"""\\([\\'"nrtbfuUx])?""")
_NAME_KEYS = ("action", "name", "tool", "tool_name")
_INPUT_KEYS = ("action_input", "arguments", "args", "parameters", "input", "tool_input")
_DEEPEST = 64
_JSON_WORDS = {"true": True, "false": False, "null": None}


@dataclass(frozen=True)
class TextTurn:
    # Several, if the model wrote them with no observation between.
    calls: tuple[RequestedCall, ...]
    # Counts only where there are no calls.
    answer: str
    # What goes into the history: nothing that the model made up after its calls.
    kept: str


@dataclass(frozen=True)
class _Section:
    label: str
    start: int
    body: str


def read_turn(written: str) -> TextTurn:
    text = written.strip()
    parts = _split(text)
    calls: list[RequestedCall] = []
    for place, part in enumerate(parts):
        if calls and part.label in ("observation", "finalanswer"):
            return TextTurn(tuple(calls), "", text[: part.start].rstrip())
        found = _read_part(parts, place)
        if isinstance(found, RequestedCall):
            calls.append(found)
        elif found is not None and not calls:
            return TextTurn((), found, text)
    if calls:
        return TextTurn(tuple(calls), "", text)
    # Plain prose is an answer. A turn in the format, with neither action nor answer, is not.
    is_prose = not text or parts[0].body.strip(" \t\r\n`")
    return TextTurn((), text, text) if is_prose else TextTurn((_unreadable("", text),), "", text)


def _split(text: str) -> list[_Section]:
    """The first part has no label. A label inside arguments or the final answer is only text."""
    parts: list[_Section] = []
    label, start, body = "", 0, 0
    while label != "finalanswer" and (found := _LABEL.search(text, _past_arguments(text, body))):
        parts.append(_Section(label, start, text[body : found.start()]))
        label = re.sub(r"[ _]", "", found[found.lastgroup or 0].lower())
        start, body = found.span()
    rest = text[body:]
    # A fence around the whole turn closes after the answer.
    if text.count("```", 0, body) % 2:
        rest = rest.removesuffix("```")
    return [*parts, _Section(label, start, rest)]


def _past_arguments(text: str, start: int) -> int:
    opening = _BEFORE_ARGUMENTS.match(text, start)
    if opening and _read_object(written := _bracketed(text, opening.end())) is not None:
        return opening.end() + len(written)
    return start


def _read_part(parts: list[_Section], place: int) -> RequestedCall | str | None:
    """A call, the final answer, or neither."""
    part, following = parts[place], parts[place + 1 : place + 2]
    if part.label == "finalanswer":
        return part.body.strip()
    if part.label == "action":
        given = next((p.body for p in following if p.label == "actioninput"), None)
        return _read_action(_unwrapped(part.body), given)
    if part.label == "actioninput":
        return None if parts[place - 1].label == "action" else _unreadable("", part.body)
    if part.label == "observation" or any(p.label == "action" for p in following):
        return None
    blob = _UNLABELLED_CALL.search(part.body)
    return blob and _read_blob(part.body[blob.end() :], certain="tool_call" in blob[0])


def _read_action(action: str, given: str | None) -> RequestedCall | str | None:
    if finish := _FINISH.match(action):
        answer = (given or action[finish.end() :]).strip()
        quoted = _literal(answer) if answer.startswith('"') else None
        return quoted if isinstance(quoted, str) else answer or None
    if action.startswith("{"):
        return _read_blob(action, certain=True)
    if _NOTHING.fullmatch(action.rstrip(_PADDING)):
        return None
    name = _TOOL_NAME.match(action)
    if name is None:
        return _unreadable("", action)
    rest = _unwrapped(action[name.end() :].lstrip(": "))
    if given is not None:
        if rest[:1].isalnum() and "\n" not in action[: -len(rest)]:
            return _unreadable("", f"{action.strip()}\n{given.strip()}")
        rest = _unwrapped(given)
    if _NOTHING.fullmatch(rest.partition("\n")[0].rstrip(_PADDING)):
        return _call(name[1], {})
    arguments = _read_object(_bracketed(rest))
    return _unreadable(name[1], rest) if arguments is None else _call(name[1], arguments)


def _read_blob(text: str, *, certain: bool) -> RequestedCall | str | None:
    """A call as one object. Unless it is `certain` to be one, it may be an answer in JSON."""
    blob = _read_object(_bracketed(text)) or {}
    name = next((blob[key] for key in _NAME_KEYS if key in blob), None)
    given = next((blob[key] for key in _INPUT_KEYS if key in blob), None if blob else "")
    if not isinstance(name, str) or (given is None and not certain):
        return _unreadable("", text) if certain else None
    if _FINISH.fullmatch(name):
        return given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
    arguments = parse_arguments(given) if isinstance(given, str) else {} if given is None else given
    return _call(name, arguments) if isinstance(arguments, dict) else _unreadable(name, text)


def _unwrapped(text: str) -> str:
    return re.sub(rf"\A{_WRAPPING}", "", text)


def _bracketed(text: str, start: int = 0) -> str:
    """From the bracket at `start` to the one that closes it. Empty if there is no such pair."""
    depth = 0
    if text.startswith(("{", "("), start):
        for token in _BRACKET_OR_STRING.finditer(text, start):
            # The depth is bounded, or a model that repeats an unclosed call would take minutes.
            if token[0] in ("'", '"') or depth > _DEEPEST:
                break
            depth += (token[0] in ("(", "{", "[")) - (token[0] in (")", "}", "]"))
            if not depth:
                return text[start : token.end()]
    return ""


def _read_object(written: str) -> dict[str, Any] | None:
    """JSON, a Python dict, or the brackets of a Python call."""
    if written.startswith("(") and written[1:].lstrip().startswith("{"):
        written = written[1:-1].strip()
    if not written:
        return None
    if (arguments := parse_arguments(written)) is not None:
        return arguments
    value = _literal(f"dict{written}" if written.startswith("(") else written)
    return value if isinstance(value, dict) else None


def _literal(written: str) -> Any:
    """What a Python literal stands for, if JSON can hold that too. Nothing is evaluated."""
    # Python warns of an escape that it does not know, and keeps its backslash.
    written = _ESCAPE.sub(lambda found: found[0] if found[1] else "\\\\", written)
    try:
        held = parse_arguments(json.dumps({"": _value(ast.parse(written, mode="eval").body)}))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return None
    return held and held[""]


def _value(node: ast.expr | None) -> Any:
    match node:
        case ast.Name(id=word) if word in _JSON_WORDS:
            return _JSON_WORDS[word]
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_value(item) for item in items]
        case ast.Dict(keys=keys, values=values):
            names = (key.id if isinstance(key, ast.Name) else _value(key) for key in keys)
            return dict(zip(names, map(_value, values), strict=True))
        case ast.Call(func=ast.Name(id="dict"), args=[], keywords=given) if all(
            keyword.arg for keyword in given
        ):
            return {keyword.arg: _value(keyword.value) for keyword in given}
        case None:
            raise ValueError("** is no literal")
    return ast.literal_eval(node)


def _call(name: str, arguments: dict[str, Any]) -> RequestedCall:
    return RequestedCall("", name, json.dumps(arguments), arguments)


def _unreadable(name: str, written: str) -> RequestedCall:
    return RequestedCall("", name, written.strip(), None)
