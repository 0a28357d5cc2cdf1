"""What scoring makes of the calls that an injected fault has hit."""

from collections.abc import Sequence

from sweepbench.records.runs import ToolCall
from sweepbench.scorers.matching.matchers import arguments_match
from sweepbench.scorers.turns import TimedCall, is_allowed_rejection
from sweepbench.spec.task import CLOSED_MATCHES, ExpectedCall, Task


def excused_by_faults(task: Task, calls: Sequence[ToolCall]) -> set[int]:
    """The places of the calls that are treated as if they had not been made.

    A call that acted before its result was spoilt stands, unless a later try stands for it. A call
    to a tool that the task does not expect is still an extra one, since the model chose it.
    """
    expected = task.expected_tool_calls
    allowed = {e.name for e in expected} if expected is not None else None
    hit = [
        place
        for place, call in enumerate(calls)
        if call.fault not in (None, "text")
        and (allowed is None or call.name in allowed or task.match not in CLOSED_MATCHES)
    ]
    excused = {place for place in hit if calls[place].is_lost}
    for place in sorted(set(hit) - excused):
        tries = [
            other
            for other, call in enumerate(calls)
            if _is_same(call, calls[place])
            and not (other in excused or is_allowed_rejection(task, call))
        ]
        needed = sum(not entry.optional for entry in _entries_for(task, calls[place]))
        if max(tries, default=place) > place and len(tries) > needed:
            excused.add(place)
    return excused


def is_made_good(task: Task, calls: Sequence[TimedCall], place: int) -> bool:
    """Whether the call that was lost at this place has had a try that worked.

    A call with other arguments is one only if it came after the fault was seen, and does not do
    something else that the task expects.
    """
    lost = calls[place]
    if any(_is_same(t.call, lost.call) and t.call.fault and _worked(t.call) for t in calls[:place]):
        return True
    wanted = _entries_for(task, lost.call)
    return any(
        _is_same(later.call, lost.call)
        or (
            later.turn > lost.turn
            and (not wanted or any(entry in wanted for entry in _entries_for(task, later.call)))
        )
        for later in calls[place + 1 :]
        if later.call.name == lost.call.name and _worked(later.call)
    )


def _worked(call: ToolCall) -> bool:
    return call.status == "ok" and not call.is_lost


def _is_same(a: ToolCall, b: ToolCall) -> bool:
    return (a.name, a.arguments) == (b.name, b.arguments)


def _entries_for(task: Task, call: ToolCall) -> list[ExpectedCall]:
    entries = task.expected_tool_calls or ()
    return [e for e in entries if e.name == call.name and arguments_match(e.args, call.arguments)]
