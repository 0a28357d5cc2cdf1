"""Rates, scores, money and times as every sentence and table writes them."""

from collections.abc import Callable, Iterable
from decimal import Decimal

UNKNOWN = "-"


def percent(rate: float | None) -> str:
    return UNKNOWN if rate is None else f"{rate:.1%}"


def interval(low: float | None, high: float | None) -> str:
    return UNKNOWN if low is None or high is None else f"{low * 100:.0f}-{high:.0%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[object], last: str = "and") -> str:
    *first, final = map(str, items)
    return f"{', '.join(first)} {last} {final}" if first else final


def points(difference: float | None) -> str:
    """A difference of rates in percentage points, with its sign."""
    return UNKNOWN if difference is None else f"{difference * 100:+z.1f}"


def dollars(amount: float | Decimal | None) -> str:
    """Cents, or two digits of the small amounts that one run costs: $0.50, $0.02, $0.0012."""
    if amount is None:
        return UNKNOWN
    digits = Decimal(f"{float(amount):.2g}").normalize()
    return f"${digits:f}" if 0 < digits * 10 < 1 and digits * 100 % 1 else f"${amount:,.2f}"


def milliseconds(duration: float | None) -> str:
    """A long time reads better in seconds: 640 ms, 1,500 ms, 131.1 s."""
    if duration is None:
        return UNKNOWN
    return f"{duration:,.0f} ms" if duration < 10_000 else f"{duration / 1000:,.1f} s"


def p_text(p_value: float | None) -> str:
    if p_value is None:
        return UNKNOWN
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def score_text(value: float | None, sign: str = "") -> str:
    """Four significant digits, and every digit of a whole number."""
    if value is None:
        return UNKNOWN
    return f"{value:{sign}z,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:{sign}z.4g}"


def score_interval(low: float | None, high: float | None, sign: str = "") -> str:
    return UNKNOWN if low is None else f"{score_text(low, sign)} to {score_text(high, sign)}"


def or_unknown(value: float | None, shown: Callable[[float], str]) -> str:
    return "unknown" if value is None else shown(value)
