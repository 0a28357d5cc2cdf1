"""Reads YAML as JSON data, with the line of every key.

PyYAML does all the parsing. We build the values, because the libraries' loaders misread ordinary
files. PyYAML's turns `no` into false and `10:30` into 630, and refuses an anchor that is defined
twice, as in two dumps joined together. ruamel.yaml's turns `007` into 7, and refuses a tab after a
colon. Neither limits how far aliases expand.
"""

import math
import re
from pathlib import Path
from typing import Any

import yaml

from sweepbench.diagnostics import KeyPath, Place, Source, Unreadable, place_of, shown
from sweepbench.loading.formats.files import MAX_NESTING, MEGABYTE, TOO_DEEP, read_text
from sweepbench.loading.formats.json_text import json_data, parse_json

MAX_ALIAS_BYTES = 100 * MEGABYTE
# Each value counts for this much besides its text, so that aliases of empty lists add up too.
_VALUE_BYTES = 20
# Lines are kept for keys down to this depth. A deeper key is reported at its parent's line.
_DEEPEST_LINE = 5

_PARSER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_WORDS: dict[str, bool | None] = {
    spelling: value
    for word, value in {"true": True, "false": False, "null": None, "~": None, "": None}.items()
    for spelling in (word, word.title(), word.upper())
}
# Leading zeros and plus signs belong to codes and phone numbers, which stay text.
_INTEGER = re.compile(r"-?(?:0|[1-9][0-9]{0,300})")
_FLOAT = re.compile(r"-?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_OLD_BOOLEANS = frozenset({"yes", "no", "on", "off"})
# Under these keys no field's type says whether `no` is a word or a boolean.
_FREE_FORM = frozenset({"params", "state", "expected_state", "args", "arguments", "returns"})
_CUT_BY_COMMENT = re.compile(r" #\w")
# YAML 1.1 breaks lines at these, so they pass through the parser as private-use characters.
_HIDE_BREAKS = {0x85: 0x10FF85, 0x2028: 0x10FF28, 0x2029: 0x10FF29}
_SHOW_BREAKS = {hidden: character for character, hidden in _HIDE_BREAKS.items()}
_STANDARD_TAG = "tag:yaml.org,2002:"
_MISPLACED_HARD_SPACE = re.compile(r"(?m)^[ -]*(?:\w+:)?\xa0")


def read_mapping(path: Path, example: str) -> tuple[dict[str, Any], Place]:
    """A file that holds one mapping. `example` names some of its keys, for the error message."""
    text = read_text(path)
    place = place_of(path)
    if path.suffix.lower() == ".json":
        documents = [(parse_json(text, place), place)]
    else:
        documents = parse_yaml(text, place)
    if len(documents) > 1:
        raise Unreadable(place, "it holds several YAML documents. Remove the `---` between them.")
    data, data_place = documents[0] if documents else (None, place)
    if not isinstance(data, dict):
        # The content is not quoted, since the user may have named a file of API keys by mistake.
        found = "is empty" if data is None else "is not a mapping of `key: value` lines"
        raise Unreadable(place, f"the file {found}. It needs keys such as {example}.")
    data.pop("$schema", None)
    return data, data_place._replace(line=None)


def parse_yaml(text: str, place: Place) -> list[tuple[Any, Place]]:
    """Each document that is not empty, with a place that knows its keys' lines."""
    try:
        return _ValueBuilder(text, place).documents()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        if "nesting depth" in str(error.problem):
            raise Unreadable(place._replace(line=line), TOO_DEEP) from None
        context = ""
        if error.context and error.context_mark:
            context = f" {error.context} from line {error.context_mark.line + 1}"
        what = f"this is not valid YAML: {error.problem}{context}. {_fix(text, line)}"
        raise Unreadable(place._replace(line=line), what) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, text.find(chr(error.character))) + 1
        what = f"YAML does not allow the control character U+{error.character:04X}. Remove it."
        raise Unreadable(place._replace(line=line), what) from None


def _fix(text: str, line: int | None) -> str:
    written = "".join(text.split("\n")[line - 1 : line]) if line else ""
    if re.match(r" *\t", written):
        return "Indent with spaces, not tabs."
    if space := _MISPLACED_HARD_SPACE.search(text):
        number = text.count("\n", 0, space.start()) + 1
        return f"Replace the non-breaking space on line {number} with an ordinary one."
    if '"' in written and "\\" in written:
        return "Put text with backslashes in single quotes."
    return "Check the indentation, and quote text that holds `: ` or starts with a symbol."


class _ValueBuilder:
    def __init__(self, text: str, place: Place) -> None:
        self._hides_breaks = any(chr(character) in text for character in _HIDE_BREAKS)
        self._next = _PARSER(text.translate(_HIDE_BREAKS) if self._hides_breaks else text).get_event
        self._text_lines = text.split("\n") if _CUT_BY_COMMENT.search(text) else []
        self._source = place.source
        # Each anchor's value, and the bytes that an alias to it adds to the document.
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._bytes = 0
        self._alias_bytes = 0

    def documents(self) -> list[tuple[Any, Place]]:
        found = []
        while not isinstance(event := self._next(), yaml.StreamEndEvent):
            if isinstance(event, yaml.NodeEvent):
                self._source = Source(self._source.name)
                found.append((self._value(event, ()), self._place(event, ())))
        if self._alias_bytes:
            # Aliases can nest values deeper than the text does, which `json_data` refuses.
            found = [(json_data(value, place), place) for value, place in found]
        return [(value, place) for value, place in found if value is not None]

    def _value(self, event: Any, path: KeyPath) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, path)
        bytes_before = self._bytes
        value = self._node(event, path)
        if event.anchor:
            self._anchors[event.anchor] = value, self._bytes - bytes_before
        return value

    def _node(self, event: Any, path: KeyPath) -> Any:
        self._bytes += _VALUE_BYTES
        if len(path) > MAX_NESTING:
            raise Unreadable(self._place(event, ()), TOO_DEEP)
        if event.tag and event.tag.removeprefix(_STANDARD_TAG) not in ("str", "map", "seq"):
            what = f"the YAML tag {shown(event.tag)} is not supported."
            raise Unreadable(self._place(event, path), f"{what} Remove it, or quote the text.")
        if isinstance(event, yaml.ScalarEvent):
            return self._scalar(event, path)
        if isinstance(event, yaml.MappingStartEvent):
            return self._mapping(path, in_braces=bool(event.flow_style))
        items: list[Any] = []
        while not isinstance(event := self._next(), yaml.SequenceEndEvent):
            items.append(self._value(event, self._child(path, len(items), event)))
        return items

    def _mapping(self, path: KeyPath, *, in_braces: bool) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        key_lines: dict[str, int | None] = {}
        while not isinstance(event := self._next(), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                what = "a key must be plain text. If a value starts with { or [, quote it."
                raise Unreadable(self._place(event, path), what)
            key = self._text(event)
            child = self._child(path, key, event)
            value = self._value(self._next(), child)
            if in_braces and value is None and self._source.spellings.get(child) == "":
                what = "this is read as a key with no value. Quote text that holds a comma"
                self._place(event, child).report(f"{what}; put a space after `:`.")
            if key == "<<" and not event.style:
                for merged in value if isinstance(value, list) else [value]:
                    if not isinstance(merged, dict):
                        raise Unreadable(self._place(event, path), "`<<` merges mappings only.")
                    mapping |= {k: v for k, v in merged.items() if k not in mapping}
                continue
            if key in key_lines:
                what = f"this key is also on line {key_lines[key]}. Keep one of the two."
                self._place(event, child).report(what)
            key_lines[key] = self._place(event, child).line
            mapping[key] = value
        return mapping

    def _scalar(self, event: Any, path: KeyPath) -> Any:
        text = self._text(event)
        if event.style or event.tag:
            return text
        value: Any
        if text in _WORDS:
            value = _WORDS[text]
        elif _INTEGER.fullmatch(text):
            return int(text)
        elif _FLOAT.fullmatch(text) and math.isfinite(float(text)):
            value = float(text)
        else:
            self._notice_ambiguities(event, path, text)
            return text
        self._source.spellings[path] = text
        return value

    def _notice_ambiguities(self, event: Any, path: KeyPath, text: str) -> None:
        if len(text) < 4 and text.lower() in _OLD_BOOLEANS and _FREE_FORM.intersection(path):
            what = f"{text} was read as text. Write true or false for a boolean, or quote it."
            self._place(event, path).notice(what)
        end = event.end_mark
        if self._text_lines and _CUT_BY_COMMENT.match(self._text_lines[end.line], end.column):
            what = "the text ends at ` #`, which starts a comment. Quote it to keep the rest."
            self._place(event, path).notice(what)

    def _alias(self, event: Any, path: KeyPath) -> Any:
        if event.anchor not in self._anchors:
            what = f"no finished value has the anchor &{event.anchor}. If this is text, quote it."
            raise Unreadable(self._place(event, path), what)
        value, size = self._anchors[event.anchor]
        self._bytes += size
        self._alias_bytes += size
        if self._alias_bytes > MAX_ALIAS_BYTES:
            what = f"aliases expand to more than the limit of {MAX_ALIAS_BYTES // MEGABYTE} MB."
            raise Unreadable(self._place(event, ()), f"{what} Use fewer of them.")
        return value

    def _text(self, event: Any) -> str:
        text: str = event.value
        self._bytes += len(text)
        return text.translate(_SHOW_BREAKS) if self._hides_breaks else text

    def _child(self, path: KeyPath, key: str | int, event: Any) -> KeyPath:
        child = (*path, key)
        if len(child) <= _DEEPEST_LINE:
            self._source.lines[child] = event.start_mark.line + 1
        return child

    def _place(self, event: Any, path: KeyPath) -> Place:
        return Place(self._source, path, event.start_mark.line + 1)
