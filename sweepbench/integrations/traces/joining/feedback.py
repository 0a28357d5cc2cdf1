"""Decides which feedback is bad. Exports do not give a score's scale, so its values show it."""

import re
from typing import Any

_TOPS_OF_SCALES = (1, 5, 10, 100)
_BAD_LABEL = re.compile(
    r"bad|poor|negative|(thumbs?.?)?down|dislike\w*|incorrect|wrong|fail\w*|false|no"
    r"|(un|not.)(helpful|resolved|satisfied|correct)|👎",
    re.IGNORECASE,
)
_HIGH_IS_BAD = re.compile(
    r"(?!.*\b(no|non|not|free)).*(toxic|hallucinat|harmful|frustrat|dislike|thumbs.?down)"
)
_NOT_QUALITY = re.compile(r"\b(latency|duration|cost|tokens|count|length)\b")


class Feedback:
    def __init__(self) -> None:
        # By the id of a trace or a session.
        self._scores: dict[str, list[tuple[str, Any]]] = {}
        self._highest: dict[str, float] = {}

    def add(self, owner: str, name: str, value: Any) -> None:
        if isinstance(value, str) and re.fullmatch(r"-?\d+(\.\d+)?", value):
            value = float(value)
        if isinstance(value, str | int | float) and not _NOT_QUALITY.search(_words(name)):
            self._scores.setdefault(owner, []).append((name, value))
            if not isinstance(value, str):
                self._highest[name] = max(value, self._highest.get(name, value))

    def complaint(self, owner: str) -> str | None:
        """The first bad score, such as "helpful is 0"."""
        scores = self._scores.get(owner, ())
        return next((f"{name} is {v}" for name, v in scores if self._is_bad(name, v)), None)

    def _is_bad(self, name: str, value: Any) -> bool:
        if isinstance(value, str):
            is_low, is_high = bool(_BAD_LABEL.fullmatch(value)), value.lower() in ("true", "yes")
        else:
            highest = max(self._highest[name], 5 if "star" in name.lower() else 0)
            top = next((top for top in _TOPS_OF_SCALES if highest <= top), highest)
            is_low, is_high = value <= top / 2, value >= top / 2
        return is_high if _HIGH_IS_BAD.match(_words(name)) else is_low


def _words(name: str) -> str:
    return name.lower().replace("_", " ")
