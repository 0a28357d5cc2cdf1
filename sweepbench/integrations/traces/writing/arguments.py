"""Which of a recorded call's arguments another agent must repeat, and where they came from."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import Any

from sweepbench.credentials.keys import REDACTED
from sweepbench.integrations.traces.span import Json
from sweepbench.protocols.common.lenient import as_object, as_objects

# An argument's last word says which of the two it is, where its value does not.
_FREE_TEXT = re.compile(
    r"(?:^|_)(?:q|quer(?:y|ies)|search|keywords?|terms?|topic|question|prompt|request|task|text"
    r"|message|body|content|subject|title|summary|description|details?|reason|notes?|comments?|memo"
    r"|explanation|thought|answer|reply|feedback|expression|sql|command|pattern)$"
)
_ID = re.compile(r"(?:^|_)(?:ids?|number|no|sku|isbn|iban|zip|postcode|phone|ref|reference)$")
_AMOUNT = re.compile(r"(?:^|_)(?:amount|price|discount)(?:_|$)")
_PAGING = re.compile(r"(?:^|_)(?:limit|page|max|top|results)(?:_|$)")
_ONE_TOKEN = re.compile(r"[!-~]{1,200}|[\d\s:./+()-]{1,40}")
_INSTANT = re.compile(r"\d{4}-\d\d-\d\dT([01]\d|2[0-3]):[0-5]\d(:[0-5]\d)?(Z|[+-][01]\d:[0-5]\d)")
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]{,11})(\.[0-9]{1,4})?")
_WHOLE = re.compile(r"^(-?\d+)\.0+$")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|\W")
_WORD_BEFORE = re.compile(r"(?<![A-Za-z0-9])(?<!\d[.,])|(?<=\\[nt])")
_WORD_AFTER = re.compile(r"(?:\.0+)?(?![A-Za-z0-9]|[.,]\d)")
_WORDS_IN_A_NAME = 4
_LONGEST_NAME = 40
_ANY_TEXT = {"$regex": ""}
_ABSENT = {"$absent": True}


def compared(arguments: Json, schema: Json, seen: str) -> Json:
    """Matchers for the arguments that are not free text. `seen` is all that the model had read."""
    maker = _Matchers(schema, seen.casefold())
    matchers = maker.of_fields(arguments, schema)
    kept = {name: m for name, m in matchers.items() if arguments[name] is not None and _binds(m)}
    kept |= maker.of_omitted(arguments, schema)
    return {name: matcher for name, matcher in kept.items() if not name.startswith("$")}


def looked_up_values(matcher: Any) -> Iterator[str]:
    """The values in a matcher that an agent could not know by itself, as a result spells them."""
    if isinstance(matcher, dict) and _ABSENT in as_objects(matcher.get("$any_of")):
        return
    if isinstance(matcher, dict | list):
        for item in matcher.values() if isinstance(matcher, dict) else matcher:
            yield from looked_up_values(item)
    elif matcher not in (None, "") and not isinstance(matcher, bool):
        yield _WHOLE.sub(r"\1", str(matcher)).casefold()


def mentions(text: str, value: str) -> bool:
    """Whether the value stands in the text whole: 7 is in `#7` and `7.00`, and not in 17 or 7.5."""
    at = text.find(value)
    while at >= 0:
        if _WORD_BEFORE.match(text, at) and _WORD_AFTER.match(text, at + len(value)):
            return True
        at = text.find(value, at + 1)
    return False


class _Matchers:
    def __init__(self, root: Json, seen: str) -> None:
        self._definitions = as_object(root.get("$defs") or root.get("definitions"))
        self._seen = seen

    def of_fields(self, fields: Json, schema: Json) -> Json:
        matchers = {}
        for name, value in fields.items():
            part = self._resolved(as_object(schema.get("properties")).get(name))
            matchers[name] = matcher = self._of(value, part, name)
            if value is None or value == part.get("default") or not _binds(matcher):
                matchers[name] = {"$any_of": [matcher, _ABSENT]}
        return matchers

    def of_omitted(self, fields: Json, schema: Json) -> Json:
        """An omitted argument must stay out, where giving it surely makes another call."""
        matchers = {}
        for name, part in as_object(schema.get("properties")).items():
            words = _words(name)
            if fields.get(name) is not None or _PAGING.search(words) or _FREE_TEXT.search(words):
                continue
            default = self._resolved(part).get("default")
            if isinstance(default, int | float) or (default and "enum" in self._resolved(part)):
                matchers[name] = {"$any_of": [default, None, _ABSENT]}
            elif default is None and (_ID.search(words) or _AMOUNT.search(words)):
                matchers[name] = {"$any_of": ["", None, _ABSENT]}
        return matchers

    def _of(self, value: Any, schema: Json, name: str) -> Any:
        if isinstance(value, dict):
            fields = self.of_fields(value, schema)
            return {"$fields": fields} if any(key[:1] == "$" for key in fields) else fields
        if isinstance(value, list):
            return [self._of(item, self._resolved(schema.get("items")), name) for item in value]
        types = {str(part.get("type")) for part in as_objects(schema.get("anyOf"))}
        if types >= {"number", "string"} and _DECIMAL.fullmatch(str(value)):
            # pydantic's schema of a Decimal takes 98 and "98.00" alike.
            digits = f"{Decimal(str(value)).normalize():f}"
            zeros = "0*" if "." in digits else r"(\.0*)?"
            return {"$any_of": [json.loads(digits), {"$regex": f"^{re.escape(digits)}{zeros}$"}]}
        if not isinstance(value, str) or "enum" in schema or "const" in schema:
            return value
        return self._of_text(value, _words(name))

    def _of_text(self, text: str, name: str) -> Any:
        if not text.strip() or REDACTED in text:
            return _ANY_TEXT
        is_token = bool(_ONE_TOKEN.fullmatch(text))
        is_copied = len(text) <= _LONGEST_NAME and mentions(self._seen, text.casefold())
        if _FREE_TEXT.search(name):
            is_id = is_token and is_copied and re.search(r"[\d@]", text)
            return {"$contains": text} if is_id else _ANY_TEXT
        if _INSTANT.fullmatch(text):
            return {"$datetime": text}
        if is_token or _ID.search(name):
            return text
        # A few words that the model copied are a name, such as a person's or a town's.
        is_name = is_copied and len(text.split()) <= _WORDS_IN_A_NAME
        return {"$ignore_case": text} if is_name else _ANY_TEXT

    def _resolved(self, schema: Any) -> Json:
        """With what its reference and its alternatives say, as an optional enum has them."""
        merged = as_object(schema)
        if merged.keys().isdisjoint(("$ref", "anyOf", "allOf")):
            return merged
        for part in (merged, *as_objects(merged.get("anyOf") or merged.get("allOf"))):
            defined = self._definitions.get(str(part.get("$ref")).rpartition("/")[2])
            merged = as_object(defined) | part | merged
        return merged


@lru_cache(maxsize=4096)
def _words(name: str) -> str:
    return _WORD_BREAK.sub("_", name).lower()


def _binds(matcher: Any) -> bool:
    """False if there is only free text in it."""
    if matcher is _ANY_TEXT or matcher is _ABSENT or matcher is None:
        return False
    if matcher and isinstance(matcher, dict | list):
        return any(map(_binds, matcher.values() if isinstance(matcher, dict) else matcher))
    return True
