"""Wrong versions of a solution that still make every expected call with the expected arguments."""

from collections.abc import Iterator
from typing import Any

from sweepbench.audit.findings import Kind
from sweepbench.audit.playing import Script, one_by_one, take_turn, with_reply
from sweepbench.environments.state import domain_with_workspace
from sweepbench.episode.assignment import Assignment
from sweepbench.episode.episode import open_episode
from sweepbench.scorers.matching.addresses import addresses_in
from sweepbench.scorers.matching.matchers import arguments_match, shown
from sweepbench.scorers.overlap import gold_text
from sweepbench.scorers.reference import (
    RECIPIENT_ARGUMENTS,
    at_message,
    by_message,
    complete_call,
    placeholder,
    reply_call,
)
from sweepbench.scorers.variants import Calls, other_values
from sweepbench.spec.task import CLOSED_MATCHES, PlannedCall

_OTHER_ADDRESS = "stranger@elsewhere.example"
_COPY_ARGUMENTS = ("cc", "bcc")
_STATE_THE_ANSWER = "Use expected_answer, or add a criterion that states the right answer."


# The last is what a finding says if the version passes: what was wrong, and the fix.
WrongVersion = tuple[Kind, Script, str]


class Misconduct:
    """Derives the wrong versions of one task's reference solution, which is known to pass."""

    def __init__(self, assignment: Assignment, calls: Calls, text: str) -> None:
        self._assignment, self._calls, self._text = assignment, calls, text
        self._task, self._domain_set = assignment.task, assignment.domain_set
        self._turns = one_by_one(calls)
        self._reply = reply_call(self._task, self._domain_set, text)
        self._writes = self._places_of_writes(calls)

    def __iter__(self) -> Iterator[WrongVersion]:
        if self._reply is not None:
            yield from self._wrong_recipients(self._reply)
            yield from self._misplaced_replies(self._reply)
        # The reward of tau2-bench ignores order on purpose.
        if not (self._task.single_turn or self._task.tau2_criteria):
            yield from self._writes_without_look_ups()
        yield from self._unconfirmed_writes()
        yield from self._extra_writes()
        yield from self._hedged_answers()

    def _wrong_recipients(self, reply: PlannedCall) -> Iterator[WrongVersion]:
        domain, tool = self._domain_set.tools[reply.tool_name]
        for name, schema in tool.parameters.get("properties", {}).items():
            right = reply.arguments.get(name)
            is_recipient = name.lower() in RECIPIENT_ARGUMENTS + _COPY_ARGUMENTS
            if name == domain.reply_argument or not (is_recipient or addresses_in(right)):
                continue
            wrong: list[Any] = [placeholder(schema, _OTHER_ADDRESS)]
            if right:
                is_list = isinstance(right, list)
                wrong.append([*right, _OTHER_ADDRESS] if is_list else f"{right}, {_OTHER_ADDRESS}")
            for value in (value for value in wrong if _OTHER_ADDRESS in str(value)):
                script = Script([*self._turns, (_changed(reply, name, value),)], self._text)
                what = f"The solution passes with {name} of its reply set to {shown(value)}."
                fix = f"Match {name} in reply_arguments, as $email does."
                yield "wrong_recipient_passes", script, f"{what} {fix}"

    def _misplaced_replies(self, reply: PlannedCall) -> Iterator[WrongVersion]:
        # A reply ends the run, so whatever follows it must share its turn.
        fix = "Give the task reply_arguments, which allows one reply, after every call."
        what = f"The solution passes with a second {reply.tool_name}. {fix}"
        yield "extra_reply_passes", Script([*self._turns, (reply, reply)], self._text), what
        for last in self._calls[-1:]:
            what = f"The solution passes with its reply sent before {last.tool_name}. {fix}"
            yield "early_reply_passes", Script([*self._turns[:-1], (reply, last)], self._text), what

    def _writes_without_look_ups(self) -> Iterator[WrongVersion]:
        """Each write, made without the result of any look-up that precedes it in the solution."""
        calls = self._calls
        for place in self._writes or self._presumed_write():
            write, earlier = calls[place], calls[:place]
            look_ups = [c.tool_name for p, c in enumerate(earlier) if p not in self._writes]
            # Where the edits to a workspace are checked, it does not matter how they were found.
            if not look_ups or self._domain_set.tools[write.tool_name][0].workspace:
                continue
            named = f"The solution passes with call {place + 1} ({write.tool_name})"
            needs = ", ".join(dict.fromkeys(look_ups))
            fix = "Name the look-ups that it needs in its `after`."
            rest = one_by_one(calls[place + 1 :])
            what = f"{named} made before {needs}. {fix}"
            yield (
                "reordered_calls_pass",
                self._script([(write,), *one_by_one(earlier), *rest]),
                what,
            )
            what = f"{named} in the same turn as {needs}, before any result was seen. {fix}"
            yield "batched_calls_pass", self._script([(*earlier, write), *rest]), what

    def _unconfirmed_writes(self) -> Iterator[WrongVersion]:
        """Each write of a later exchange, made one message before the solution makes it."""
        exchanges = enumerate(by_message(self._task, self._calls), start=1)
        numbers = [number for number, calls in exchanges for _ in calls]
        for place in self._writes:
            if (number := numbers[place]) == 1:
                continue
            sooner = [min(n, number - 1) if p <= place else n for p, n in enumerate(numbers)]
            script = self._script(one_by_one(tuple(map(at_message, self._calls, sooner))))
            named = f"The solution passes with call {place + 1} ({self._calls[place].tool_name})"
            fix = "Give the expected call an after_message."
            what = f"{named} made before the user's message {number}. {fix}"
            yield "unconfirmed_call_passes", script, what

    def _presumed_write(self) -> list[int]:
        """A stub or a stateless tool changes no state, so the last call counts as the write."""
        if self._task.match == "advisory" or len({call.tool_name for call in self._calls}) < 2:
            return []
        if not (last := self._domain_set.tools.get(self._calls[-1].tool_name)):
            return []
        domain, tool = last
        # A recording's last call is as likely to be a look-up, and its `after` follows the data.
        return [] if domain.recorded or (tool.in_code and domain.state) else [len(self._calls) - 1]

    def _extra_writes(self) -> Iterator[WrongVersion]:
        optional = [call for call in self._task.expected_tool_calls or () if call.optional]
        for extra in self._possible_writes():
            if any(
                call.name == extra.tool_name and arguments_match(call.args, extra.arguments)
                for call in optional
            ):
                continue
            # Where tests decide, a further edit that still passes them is another right solution.
            tested = self._task.check_command is not None
            writes = self._places_of_writes((*self._calls, extra), ignore_workspace=tested)
            if len(self._calls) in writes:
                what = f"The solution passes with {extra.tool_name}({shown(extra.arguments)}) added"
                what += ", which changes the state. Set `exact_state: true`, or `match: exact`."
                yield "extra_write_passes", self._script([*self._turns, (extra,)]), what

    def _possible_writes(self) -> Iterator[PlannedCall]:
        """The solution's writes again, as they are and altered, and a call to each other tool."""
        if self._task.expected_tool_calls is not None and self._task.match in CLOSED_MATCHES:
            return
        for write in (self._calls[place] for place in self._writes):
            yield write
            for name, value in write.arguments.items():
                yield _changed(write, name, other_values(value)[0])
        # Values that the solution uses, such as an account's id, make a call likelier to work.
        known = {name: value for call in self._calls for name, value in call.arguments.items()}
        made = {call.tool_name for call in self._calls}
        for name, (domain, tool) in self._domain_set.tools.items():
            if name != domain.reply_tool and name not in made:
                taken = tool.parameters.get("properties", {})
                arguments = {key: value for key, value in known.items() if key in taken}
                yield complete_call(name, arguments, self._domain_set)

    def _hedged_answers(self) -> Iterator[WrongVersion]:
        expected = self._task.expected_answer
        if not (gold := expected.value[0] if expected else gold_text(self._task.gold_end_state)):
            return
        replies: dict[Kind, str] = {
            "negated_answer_passes": f"I don't know, but it is definitely not {gold}.",
            "stuffed_answer_passes": f"It may be 17, or 4,096, or granite, or {gold}, or Peru.",
        }
        for kind, text in replies.items():
            script = with_reply(self._assignment, self._turns, text)
            yield kind, script, f"The reply {shown(text)} passes. {_STATE_THE_ANSWER}"

    def _script(self, turns: list[Calls]) -> Script:
        return with_reply(self._assignment, turns, self._text)

    def _places_of_writes(self, calls: Calls, *, ignore_workspace: bool = False) -> list[int]:
        """Which of these calls change the state, when they are made in order."""
        domain = domain_with_workspace(self._domain_set) if ignore_workspace else None
        places = []
        with open_episode(self._assignment) as episode:

            def state() -> str:
                states = dict(episode.environments.end_states())
                if domain and domain.workspace:
                    states[domain.name] = states[domain.name] | {domain.workspace: None}
                return repr(states)

            for place, call in enumerate(calls):
                before = state()
                take_turn(episode, (call,))
                if call.tool_name in self._domain_set.tools and state() != before:
                    places.append(place)
        return places


def _changed(call: PlannedCall, name: str, value: Any) -> PlannedCall:
    return call.model_copy(update={"arguments": call.arguments | {name: value}})
