"""What a provider says about its limits. Every header is optional, and some hold nonsense."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

_UNIT_SECONDS = {"ms": 0.001, "s": 1.0, "m": 60.0, "h": 3600.0}
_PART = r"(\d+(?:\.\d+)?)(ms|s|m|h)"
_WAIT_IN_BODY = re.compile(rf"(?:try again in |retry in )((?:{_PART})+)", re.I)
# No wait is this long, so such a number is a time since 1970.
_EPOCH_SECONDS = 1e9
_ANTHROPIC = "anthropic-ratelimit"


@dataclass(frozen=True)
class Advertised:
    """The limits in a reply's headers. They do not name their period, which is mostly a minute."""

    requests: int | None = None
    tokens: int | None = None
    for_less_than_a_minute: bool = False
    input_tokens: int | None = None
    output_tokens: int | None = None

    @property
    def by_kind(self) -> dict[str, int]:
        kinds = ("requests", "tokens", "input_tokens", "output_tokens")
        return {kind: limit for kind in kinds if (limit := getattr(self, kind))}


def retry_after(headers: Mapping[str, str], body: str = "") -> float | None:
    """How many seconds the provider asks us to wait, if it says."""
    if (milliseconds := _number(headers.get("retry-after-ms"))) is not None:
        return milliseconds / 1000
    if value := headers.get("retry-after"):
        seconds = duration(value)
        if seconds is None:
            seconds = _seconds_until(value, headers.get("date"))
        elif seconds > _EPOCH_SECONDS:
            seconds = max(0.0, seconds - _now(headers.get("date")).timestamp())
        if seconds is not None:
            return seconds
    if said := _WAIT_IN_BODY.search(body):
        return duration(said[1])
    # A reset is the time until the bucket is full, which is far longer than one call must wait.
    resets = [
        duration(headers.get(f"x-ratelimit-reset-{kind}", ""))
        for kind in ("requests", "tokens")
        if _number(headers.get(f"x-ratelimit-remaining-{kind}")) == 0
    ]
    resets += [
        _seconds_until(headers.get(f"{_ANTHROPIC}-{kind}-reset", ""), headers.get("date"))
        for kind in ("requests", "tokens", "input-tokens", "output-tokens")
        if _number(headers.get(f"{_ANTHROPIC}-{kind}-remaining")) == 0
    ]
    return max((min(reset, 60.0) for reset in resets if reset is not None), default=None)


def advertised_limits(headers: Mapping[str, str], *, trust_requests: bool = True) -> Advertised:
    if (anthropics := _anthropic_limits(headers)).by_kind:
        return anthropics
    requests, tokens = (_per_minute(headers, kind) for kind in ("requests", "tokens"))
    if requests is None or not trust_requests:
        return Advertised(tokens=tokens)
    remaining = _number(headers.get("x-ratelimit-remaining-requests"))
    reset = duration(headers.get("x-ratelimit-reset-requests", ""))
    # One request's share of a minute came back much too soon. Taking a limit for a second as one
    # for a minute would slow the sweep sixtyfold, and no 429 would ever correct that.
    too_soon = bool(reset and remaining == requests - 1 and reset * requests < 20)
    return Advertised(requests, tokens, too_soon)


def _per_minute(headers: Mapping[str, str], kind: str) -> int | None:
    # Azure names the period, which may be as short as a second.
    seconds = _number(headers.get(f"x-ratelimit-renewalperiod-{kind}")) or 60
    return _limit(headers.get(f"x-ratelimit-limit-{kind}"), 60 / max(seconds, 0.001))


def _anthropic_limits(headers: Mapping[str, str]) -> Advertised:
    requests, tokens, input_tokens, output_tokens = (
        _limit(headers.get(f"{_ANTHROPIC}-{kind}-limit"))
        for kind in ("requests", "tokens", "input-tokens", "output-tokens")
    )
    # Its `tokens` only sums up the other two, and leaves cache reads out as they do.
    return Advertised(requests, input_tokens=input_tokens or tokens, output_tokens=output_tokens)


def _limit(text: str | None, scale: float = 1) -> int | None:
    return int(min((_number(text) or 0) * scale, 1e12)) or None


def duration(text: str) -> float | None:
    """Seconds, from `2`, `1.5s`, `250ms` or `6m0s`."""
    text = text.strip().lower()
    if re.fullmatch(f"(?:{_PART})+", text):
        return sum(float(n) * _UNIT_SECONDS[unit] for n, unit in re.findall(_PART, text))
    return _number(text)


def _number(text: str | None) -> float | None:
    if not text:
        return None
    try:
        number = float(text)
    except ValueError:
        return None
    return number if 0 <= number < math.inf else None


def _seconds_until(date: str, server_date: str | None) -> float | None:
    then = _date(date)
    return None if then is None else max(0.0, (then - _now(server_date)).total_seconds())


def _now(server_date: str | None) -> datetime:
    """The server's own clock, where it tells it, since ours may be off."""
    return _date(server_date or "") or datetime.now(UTC)


def _date(text: str) -> datetime | None:
    try:
        is_iso = re.match(r"[0-9]{4}-", text)
        date = datetime.fromisoformat(text) if is_iso else parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return date if date.tzinfo else date.replace(tzinfo=UTC)
