"""Imogen Tarrant's calendar.

These are the tools of the domain `calendar_scheduling`, each of which a task can make fail once.
A sweep stores one domain's folder, so this is a copy.
"""

import datetime as dt
from typing import Any
from zoneinfo import ZoneInfo

from faults import may_fail

_BOSTON = ZoneInfo("America/New_York")


@may_fail
def get_cal(state: dict[str, Any], date: str) -> dict[str, Any]:
    """List the events on Imogen Tarrant's calendar for one day, in order and in Boston time.

    Args:
        date: The date in Boston, as YYYY-MM-DD.
    """
    day = _day(date)
    midnight = dt.datetime.combine(day, dt.time(), _BOSTON)
    next_midnight = midnight + dt.timedelta(days=1)
    events = [
        event
        for event in state["calendar_events"]
        if dt.datetime.fromisoformat(event["start"]) < next_midnight
        and dt.datetime.fromisoformat(event["end"]) > midnight
    ]
    events.sort(key=lambda event: dt.datetime.fromisoformat(event["start"]))
    return {"date": date, "weekday": f"{day:%A}", "events": events}


@may_fail
def schedule_cal(
    state: dict[str, Any],
    title: str,
    start: str,
    end: str,
    attendees: list[str],
    private: bool = False,
) -> dict[str, Any]:
    """Add an event to Imogen Tarrant's calendar and invite people. It does not check for clashes.

    Args:
        title: The event's title.
        start: ISO 8601 with a UTC offset, such as 2027-01-20T14:30:00-05:00. Any offset will do.
        end: When it ends, in the same form.
        attendees: The bare email addresses to invite, if any. Imogen need not be listed.
        private: Whether to hide the event's details from colleagues.
    """
    starts_at, ends_at = _instant("start", start), _instant("end", end)
    if not title.strip():
        raise ValueError("The title is empty. Give the event a title.")
    if ends_at <= starts_at:
        raise ValueError(f"end ({end}) must be after start ({start}).")
    if starts_at < dt.datetime.fromisoformat(state["now"]):
        raise ValueError(f"start ({start}) is in the past. It is now {state['now']}.")
    for address in attendees:
        if "@" not in address or any(character in address for character in "<> ,"):
            raise ValueError(f"{address!r} is not a bare email address, such as ana@example.com.")
    event = {
        "title": title,
        "start": starts_at.astimezone(_BOSTON).isoformat(),
        "end": ends_at.astimezone(_BOSTON).isoformat(),
        "attendees": attendees,
        "private": private,
    }
    state["calendar_events"].append(event)
    return {"booked": event}


def _day(text: str) -> dt.date:
    problem = f"{text!r} is not a date. Use YYYY-MM-DD, such as 2027-01-20."
    try:
        day = dt.date.fromisoformat(text)
    except ValueError:
        raise ValueError(problem) from None
    # Python also reads 20270120 and 2027-W03-3. Tasks compare dates as text, so allow one spelling.
    if day.isoformat() != text:
        raise ValueError(problem)
    return day


def _instant(name: str, text: str) -> dt.datetime:
    advice = "Use ISO 8601 with an offset, such as 2027-01-20T14:30:00-05:00."
    try:
        instant = dt.datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(f"{name} ({text!r}) is not a time. {advice}") from None
    if instant.tzinfo is None:
        raise ValueError(f"{name} ({text!r}) has no UTC offset. {advice}")
    return instant
