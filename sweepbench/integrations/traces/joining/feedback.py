"""Reads feedback. Exports give neither a score's scale nor its direction, so it may be unclear."""

import re
from typing import Any

_TOPS_OF_SCALES = (1, 5, 10, 100)
# As shares of the scale. Between the two, a score is neutral.
_HIGHEST_BAD, _LOWEST_GOOD = 0.5, 0.7
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}
_BAD_LABEL = re.compile(
    r"bad|poor|negative|(thumbs?.?)?down|dislike\w*|incorrect|wrong|fail\w*"
    r"|(un|not.)(helpful|resolved|satisfied|correct)|👎"
)
_GOOD_LABEL = re.compile(
    r"good|great|excellent|positive|(thumbs?.?)?up|liked?|correct|pass(ed)?|success(ful)?"
    r"|helpful|resolved|satisfied|👍"
)
# The rest are sought in a score's name.
_NAMES_A_FAULT = re.compile(
    r"toxic|hallucinat|harmful|frustrat|dislike|thumbs? ?down|\b(error|fail|incorrect|unhelpful)"
)
_NAMES_A_MERIT = re.compile(
    r"\b(thumb|stars?\b|correct(ness)?\b|helpful|useful|quality|accura|relevan|faithful|grounded"
    r"|satisf|csat|nps|resolved|success|pass(ed)?\b|liked?\b)"
    r"|^((user|human|overall|feedback|rating|score|value|vote|evaluation) ?)+$"
)
_NEGATED = re.compile(r"\b(no|non|not|free)\b")
_NOT_QUALITY = re.compile(
    r"\b(latency|duration|cost|tokens|count|length)\b"
    r"|\b(id|key|name|at|timestamp|source|tags|topic|intent|language)$"
)
_NAMED_SCALES = {r"\bstars?\b": 5, r"\bnps\b": 10, r"\b(thumbs?|correct|passed|resolved)\b": 1}


class Feedback:
    def __init__(self) -> None:
        # By the id of a trace or a session.
        self._scores: dict[str, list[tuple[str, Any]]] = {}
        # By name: the lowest value and the highest.
        self._ranges: dict[str, tuple[float, float]] = {}

    def add(self, owner: str, name: str, value: Any) -> None:
        if isinstance(value, str):
            value = value.strip().lower()
            is_number = re.fullmatch(r"[-+]?\d+(\.\d+)?", value)
            value = float(value) if is_number else _TRUTH.get(value, value)
        if value == "" or not isinstance(value, str | int | float):
            return
        if _NOT_QUALITY.search(words := _words(name)) and not _NAMES_A_FAULT.search(words):
            return
        self._scores.setdefault(owner, []).append((name, value))
        if not isinstance(value, str | bool):
            known = (value, *self._ranges.get(name, ()))
            self._ranges[name] = min(known), max(known)

    def doubt(self, owners: list[str]) -> tuple[str, str] | None:
        """Unless every score is surely good: the kind of reason, and a score, as "helpful is 0"."""
        scores = [score for owner in owners for score in self._scores.get(owner, ())]
        for verdict, why in ((False, "bad_feedback"), (None, "unclear_feedback")):
            for name, value in scores:
                if self._is_good(name, value) is verdict:
                    # Other text is not quoted: a credential in it could not be told in lower case.
                    is_quoted = not isinstance(value, str) or verdict is False
                    return why, f"{name} is {value if is_quoted else 'not a known label'}"
        return None

    def _is_good(self, name: str, value: Any) -> bool | None:
        """None if it cannot be told."""
        if isinstance(value, str):
            if _BAD_LABEL.fullmatch(value):
                return False
            return True if _GOOD_LABEL.fullmatch(value) else None
        words = _words(name)
        is_fault = bool(_NAMES_A_FAULT.search(words))
        if not (is_fault or _NAMES_A_MERIT.search(words)):
            return None
        high_is_bad = is_fault != bool(_NEGATED.search(words))
        tops = [1] if isinstance(value, bool) else self._possible_tops(name)
        shares = [1 - value / top if high_is_bad else value / top for top in tops]
        if shares and min(shares) >= _LOWEST_GOOD:
            return True
        return False if shares and max(shares) <= _HIGHEST_BAD else None

    def _possible_tops(self, name: str) -> list[int]:
        """A lone 1 may be the best of 0 and 1, or the worst of five stars."""
        lowest, highest = self._ranges[name]
        tops = [top for top in _TOPS_OF_SCALES if highest <= top]
        for pattern, top in _NAMED_SCALES.items():
            if top in tops and re.search(pattern, _words(name)):
                return [top]
        is_shown = 0 < highest < 1 or (lowest < highest and highest in tops)
        return tops[:1] if is_shown else tops


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).lower()
