"""Scores a run's tool calls: which were made, and whether each waited for its look-ups."""

from collections.abc import Iterable, Iterator

from sweepbench.records.runs import Run, Score, ToolCall
from sweepbench.scorers.faults import excused_by_faults, is_made_good
from sweepbench.scorers.matching.matchers import matches, shown
from sweepbench.scorers.matching.trajectory import CallPairing, Failure, fits
from sweepbench.scorers.turns import (
    TimedCall,
    exchange_count,
    is_allowed_rejection,
    is_sent_reply,
    timed_calls,
)
from sweepbench.spec.task import ExpectedCall, Prerequisite, Task


def well_formed_calls(task: Task, run: Run) -> Iterator[Score]:
    """A malformed call fails a run by itself only where the task enforces its calls."""
    if failure := next(filter(None, map(_malformation, run.all_calls)), None):
        advisory = task.expected_tool_calls is None or task.match == "advisory"
        yield Score("well_formed_calls", False, failure, "malformed_call", advisory)
    else:
        yield Score("well_formed_calls", True)


def tool_calls(task: Task, run: Run) -> Iterator[Score]:
    if task.expected_tool_calls is not None or task.reply_after:
        check = _CallCheck(task, run)
        fails_as, reason = check.failure() or (None, None)
        yield Score("tool_calls", fails_as is None, reason, fails_as)
        if task.expected_tool_calls is not None:
            yield Score("correct_calls", check.pairing.correct_calls)
            yield Score("required_calls_made", check.pairing.required_calls_made)
    if task.oracle_plan is not None:
        # The reply does not count as a step of the agent's, so it must not count in the plan.
        reply_tools = {call.name for call in run.all_calls if call.kind == "reply"}
        yield Score("oracle_steps", sum(c.tool_name not in reply_tools for c in task.oracle_plan))
    elif task.expected_length is not None:
        yield Score("oracle_steps", task.expected_length)


def _malformation(call: ToolCall) -> str | None:
    if call.status == "unknown":
        return f"The agent called {shown(call.name)}, a tool it was not given."
    if call.status == "malformed":
        written = f": {shown(call.raw_arguments)}" if call.raw_arguments else ""
        return f"A call to {shown(call.name)} could not be read{written}."
    return None


class _CallCheck:
    """A call's `place` is its index among the scored calls. Its `number` is for messages."""

    def __init__(self, task: Task, run: Run) -> None:
        self._task = task
        self._entries = task.expected_tool_calls or ()
        every = timed_calls(run.steps)
        self._exchanges = exchange_count(run.steps)
        self._replies = {t.message: t for t in reversed(every) if is_sent_reply(t.call)}
        numbered = dict(enumerate((t for t in every if t.call.kind != "reply"), start=1))
        self._attempted = list(numbered.values())
        made = [timed.call for timed in self._attempted]
        excused = excused_by_faults(task, made)
        self._rejected = {
            number: call
            for number, call in enumerate(made, start=1)
            if is_allowed_rejection(task, call) or number - 1 in excused
        }
        self._numbers = [number for number in numbered if number not in self._rejected]
        self._timed = [numbered[number] for number in self._numbers]
        self._calls = [timed.call for timed in self._timed]
        self.pairing = CallPairing(self._entries, self._calls, task.match, self._numbers)

    def failure(self) -> Failure | None:
        if self._task.expected_tool_calls is not None and (failure := self.pairing.failure()):
            reason, detail = failure
            return reason, detail + self._uncorrected()
        early = self._premature_call() or self._premature_reply()
        return ("premature_call", early) if early else None

    def _uncorrected(self) -> str:
        """A sentence on a rejected call that the agent may have taken for a success."""
        for number, call in reversed(self._rejected.items()):
            later = zip(self._numbers, self._calls, strict=True)
            if call.is_lost:
                is_corrected = is_made_good(self._task, self._attempted, number - 1)
            else:
                is_corrected = any(n > number and other.name == call.name for n, other in later)
            if not is_corrected:
                what = f"met an injected fault ({call.fault})" if call.fault else "was rejected"
                return f" Call {number} ({call.name}) {what}: {shown(call.result)}."
        return ""

    def _premature_call(self) -> str | None:
        if not any(entry.prerequisites or entry.after_message for entry in self._entries):
            return None
        early: list[str] = []
        for place, call in enumerate(self._calls):
            unmet = [self._unmet(entry, place) for entry in self._entries if fits(entry, call)]
            if unmet and all(unmet):
                return unmet[0]
            early += filter(None, unmet)
        if not early:
            return None
        # Each early call also fits an entry that needs no look-up. There may be too few of those.
        in_time = CallPairing(
            self._entries,
            self._calls,
            self._task.match,
            may_pair=lambda entry, place: self._unmet(entry, place) is None,
        )
        return None if in_time.passes() else early[0]

    def _premature_reply(self) -> str | None:
        for needed in self._task.reply_after:
            number = min(needed.reply or self._exchanges, self._exchanges)
            # A reply in plain text is a turn of its own, after every call of its exchange.
            turns = (t.turn + 1 for t in self._timed if t.message <= number)
            reply = self._replies.get(number) or TimedCall(ToolCall(name=""), max(turns, default=0))
            if fault := self._too_early(reply, [needed], same_turn_counts=False):
                name = f"Reply {number}" if self._task.is_conversation else "The reply"
                return f"{name} {fault}."
        return None

    def _unmet(self, entry: ExpectedCall, place: int) -> str | None:
        made = self._timed[place]
        fault = self._too_early(made, entry.after, same_turn_counts=False) or self._too_early(
            made, entry.not_before, same_turn_counts=True
        )
        if not fault and made.message < (entry.after_message or 0):
            fault = f"came before the user's message {entry.after_message}, which it must wait for"
        return fault and f"Call {self._numbers[place]} ({made.call.name}) {fault}."

    def _too_early(
        self, made: TimedCall, prerequisites: Iterable[Prerequisite], *, same_turn_counts: bool
    ) -> str | None:
        """As a clause, the first prerequisite that this call did not wait for."""
        for needed in prerequisites:
            turns = [t.turn for t in self._look_ups(needed, made.call) if t is not made]
            if any(turn < made.turn + same_turn_counts for turn in turns):
                continue
            named = f"{needed.name}({shown(needed.args)})" if needed.args else needed.name
            if made.call.name and made.turn in turns:
                return f"came in the same turn as {named}, before that call's result was seen"
            if turns:
                return f"came before the call to {named} that it must follow"
            return f"must follow {named}, but no such call was made"
        return None

    def _look_ups(self, needed: Prerequisite, dependent: ToolCall) -> list[TimedCall]:
        """The calls that count as the look-up for `dependent`: those with the right arguments."""
        entries = [entry for entry in self._entries if entry.name == needed.name]
        if needed.args or not entries:
            return [t for t in self._timed if fits(needed, t.call) and t.call.status == "ok"]
        entries = [entry for entry in entries if not entry.optional] or entries
        # Where two accounts are looked up, a change to one needs the look-up of that one.
        entries = [entry for entry in entries if _shares_argument(entry, dependent)] or entries
        return [t for t in self._timed if any(fits(entry, t.call) for entry in entries)]


def _shares_argument(entry: ExpectedCall, call: ToolCall) -> bool:
    listed = entry.args.get("$fields", entry.args)
    return any(
        matches(listed[name], call.arguments[name]) for name in listed if name in call.arguments
    )
