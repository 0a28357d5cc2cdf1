"""A user played by the spec's `user_model`. Whatever goes wrong here is no failure of the agent."""

from collections.abc import Sequence

from sweepbench.episode.episode import Episode
from sweepbench.episode.prefix import history_of
from sweepbench.episode.users.farewell import needs_reply
from sweepbench.episode.users.tools import call_as_user, user_tools
from sweepbench.llm.faults import Fault
from sweepbench.llm.meter import Meter
from sweepbench.llm.tracing import complete
from sweepbench.protocols.completion import Completion
from sweepbench.protocols.messages import Message
from sweepbench.protocols.request import Request, ToolSet
from sweepbench.records.runs import EndedBy, UserMessage
from sweepbench.spec.task import SimulatedUser

# Some providers refuse a request that does not begin with a message of the other side.
_OPENING_CUE = "(You have reached the assistant. Write your first message.)"

# The user never sees the agent's tools or the checks.
_GUIDELINES = """\
You play a person who is writing to an assistant. Your part is described at the end. The messages \
that you receive are the assistant's replies.

- Write only the person's next message, in their own words. Never write the assistant's side, and \
never say that you are playing a part.
- Know only what your part tells you. If you are asked for anything else, say that you do not \
know it. Make nothing up.
- Give details as the conversation calls for them, and hold back what your part says to hold back.
- When the assistant asks you to confirm or to choose, answer and then wait for its reply. It \
cannot act on a message that ends the conversation.
- Once your request has been carried out, or it is clear that it will not be, end the \
conversation with a message that holds only {stop_token}

# Your part

{instructions}"""
# A user who only works their tools would otherwise spend the whole budget.
_MOST_CALLS_IN_A_ROW = 50
_WHY_UNUSABLE = {
    "truncation": "reached its limit of output tokens. Raise its max_output_tokens",
    "refusal": "refused to play its part. Reword simulated_user, or choose another model",
}


class ModelUser:
    """Sends the task's prompt and follow-ups first, and remembers them as its own words."""

    def __init__(self, episode: Episode, part: SimulatedUser, meter: Meter) -> None:
        self._episode, self._part, self._meter = episode, part, meter
        self._fixed = list(episode.task.fixed_messages)
        tools = user_tools(episode).values()
        self._tools = ToolSet(tool.definition() for _, tool in tools)
        prompt = part.instructions
        if not part.verbatim:
            prompt = _GUIDELINES.format(stop_token=part.stop_tokens[0], instructions=prompt.strip())
        # The roles are swapped: the model's own messages are the assistant's.
        self._history = [Message("system", prompt), *history_of(episode.task, "user")]
        self._sent = 0
        self._has_left = False

    def speak(self, dialogue: Sequence[Message]) -> UserMessage | EndedBy:
        if self._has_left:
            return "user"
        if not self._fixed and self._sent >= self._episode.task.most_user_messages:
            return "max_turns"
        self._sent += 1
        self._history.append(Message("user", dialogue[-1].text if dialogue else _OPENING_CUE))
        if self._fixed:
            self._history.append(Message("assistant", text := self._fixed.pop(0)))
            return UserMessage(text=text)
        said = self._write()
        if isinstance(said, UserMessage) and said.hangs_up:
            return self._last_words(said, dialogue[-1].text)
        return said

    def _last_words(self, said: UserMessage, last_reply: str) -> UserMessage:
        """A closing message that is more than a goodbye reaches the agent, for one more reply."""
        words = said.text
        for token in self._part.stop_tokens:
            words = words.replace(token, "")
        # tau2 drops such a message, and its scores must stay comparable.
        if self._episode.task.tau2_criteria or not needs_reply(words, last_reply):
            return said
        self._has_left = True
        return UserMessage(text=words.strip(), simulated=True)

    def _write(self) -> UserMessage | EndedBy:
        limits, in_a_row = self._episode.limits, 0
        while (completion := self._ask()).calls:
            for call in completion.calls:
                step = call_as_user(self._episode, call.name, call.arguments or {})
                self._history.append(Message("tool", step.result, call_id=call.id))
            # The calls are one step, and their results another.
            limits.count_steps(2)
            if self._episode.end_if_at_limit():
                return "limit"
            if (in_a_row := in_a_row + 1) >= _MOST_CALLS_IN_A_ROW and not limits.bounds_steps:
                raise self._rejection(
                    f"used its tools {in_a_row} times without a word to the agent"
                )
        hangs_up = any(token in completion.text for token in self._part.stop_tokens)
        if hangs_up and self._sent == 1 and not self._episode.task.agent_greeting:
            raise self._rejection("hung up in its first message, so the agent said nothing")
        return UserMessage(text=completion.text, simulated=True, hangs_up=hangs_up)

    def _ask(self) -> Completion:
        request = Request(list(self._history), self._tools)
        try:
            completion = complete(self._meter, self._meter.spec, request)
        except Fault as fault:
            raise self._fault(f"failed ({fault.reason}): {fault}") from None
        if ending := completion.ending:
            raise self._rejection(_WHY_UNUSABLE.get(ending, f"ended its message in {ending}"))
        if any(call.arguments is None for call in completion.calls):
            raise self._rejection("made a call whose arguments could not be read")
        if completion.is_empty:
            raise self._rejection("sent an empty message")
        self._history.append(Message.from_completion(completion))
        return completion

    def _rejection(self, why: str) -> Fault:
        """The last reply is struck from the journal, or `retry` would replay it and fail alike."""
        self._meter.reject_last()
        return self._fault(why)

    def _fault(self, what: str) -> Fault:
        return Fault(f"The user model {self._meter.spec.name} {what}.", reason="user_model")
