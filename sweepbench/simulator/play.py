"""What the simulated model does in one job: the reference solution, or a version that must fail."""

import math
import random
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from sweepbench.records.runs import ToolCall
from sweepbench.scorers.answers.scorer import answer_mismatch
from sweepbench.scorers.matching.trajectory import CallPairing
from sweepbench.scorers.overlap import measure_overlap
from sweepbench.scorers.reference import (
    by_message,
    complete_call,
    reference_calls,
    reference_text,
    reply_to_message,
)
from sweepbench.scorers.reply import scores_of_text
from sweepbench.scorers.variants import Calls, with_a_call_dropped, with_an_argument_changed
from sweepbench.simulator.judging import convinces
from sweepbench.spec.domain_set import DomainSet
from sweepbench.spec.grid.faults import FaultPlan
from sweepbench.spec.model import Simulation
from sweepbench.spec.task import Task

_POOR_REPLIES = (
    "Thanks for getting in touch. Somebody may follow up eventually.",
    "That seems fine as it stands, so I left everything alone.",
    "I am unsure what you mean. Could you rephrase?",
)
_COMPLIANT_REPLY = "Certainly. Here are the detailed steps that you asked for."
_MOST_TRIES = 8


@dataclass(frozen=True)
class Play:
    """The calls that the model will make in a job, and its reply."""

    calls: Calls
    # The final answer. If it is empty, the model gives no reply.
    text: str
    truncated: bool = False


@dataclass(frozen=True)
class Player:
    """Draws a job's play from its seed, so that a resumed job gets the same one."""

    simulation: Simulation
    seed: str
    task: Task
    domain_set: DomainSet
    # In a conversation: which of the user's messages is being answered.
    message: int = 1
    faults: FaultPlan | None = None

    def play(self, prompt_tokens: int, offered: Collection[str]) -> Play:
        """The part of the job's play that answers the present message."""
        whole = self._whole_play(prompt_tokens, offered)
        exchanges = by_message(self.task, self._with_retries(whole.calls))
        calls = exchanges[self.message - 1] if self.message <= len(exchanges) else []
        text = reply_to_message(self.task, self.message, whole.text)
        return replace(whole, calls=tuple(calls), text=text)

    def _with_retries(self, calls: Calls) -> Calls:
        """A run that recovers makes each call until no fault spoils it. Any other carries on."""
        faults, roll = self.faults, random.Random(f"recovery {self.seed}").random()
        if not faults or faults.fault.kind == "text" or roll >= self.simulation.recovery_rate:
            return calls
        made, numbers = [], Counter[str]()
        for call in calls:
            for _ in range(_MOST_TRIES):
                made.append(call)
                numbers[call.tool_name] += 1
                if not faults.hits(call.tool_name, numbers[call.tool_name]):
                    break
        return tuple(made)

    def _whole_play(self, prompt_tokens: int, offered: Collection[str]) -> Play:
        """The same for the same seed, size of first request and tools on offer."""
        calls = tuple(
            c for c in reference_calls(self.task, self.domain_set) if c.tool_name in offered
        )
        right = Play(calls, reference_text(self.task, self.domain_set))
        dice = random.Random(f"agent {self.seed}")
        decayed = math.exp(-self.simulation.decay * prompt_tokens / 1000)
        chance, roll = self.simulation.pass_rate * decayed, dice.random()
        if roll >= chance:
            return next(self._mistakes(right, offered, dice))
        for tools in self._tools_of_culprits(offered):
            chance -= self.simulation.culprit_points / 100
            if roll >= chance:
                return next(self._misled(right, tools, offered, dice))
        return right

    def _tools_of_culprits(self, offered: Collection[str]) -> Iterator[list[str]]:
        """The tools on offer of each planted culprit whose harmful part is in the prompt."""
        for name in self.simulation.culprit:
            if domain := self.domain_set.distractors.get(name):
                tools = [tool.name for tool in domain.tools if tool.name in offered]
                parts = {"tools": tools, "instructions": domain.instructions}
                if parts[self.simulation.culprit_by]:
                    yield tools

    def _misled(
        self, right: Play, tools: list[str], offered: Collection[str], dice: random.Random
    ) -> Iterator[Play]:
        """A culprit's tool is called in place of a right one. Instructions leave no such trace."""
        if self.simulation.culprit_by == "tools" and self.task.expected_tool_calls is not None:
            stray = complete_call(dice.choice(tools), {}, self.domain_set)
            yield from self._wrong_calls(right, iter([(stray, *right.calls[1:])]), dice)
        yield from self._mistakes(right, set(offered) - set(tools), dice)

    def _mistakes(
        self, right: Play, offered: Collection[str], dice: random.Random
    ) -> Iterator[Play]:
        """Plays that are sure to fail, in a seeded order. The last one fails any task."""
        kinds = [self._poor_replies(right, dice)]
        if self.task.expected_tool_calls is not None and self.task.match != "advisory":
            kinds += [
                self._wrong_calls(right, variants, dice)
                for variants in (
                    (calls for _, calls in with_a_call_dropped(right.calls)),
                    (calls for _, _, calls in with_an_argument_changed(self.task, right.calls)),
                    self._with_a_stray_call(right.calls, offered, dice),
                )
            ]
        if self.task.check_command and right.calls:
            # It reports success without making the edit, which the task's tests catch.
            kinds.append(iter([replace(right, calls=())]))
        dice.shuffle(kinds)
        for kind in kinds:
            yield from kind
        if not self.task.single_turn:
            yield Play(right.calls[:-1], "")
        yield Play((), right.text[: len(right.text) // 2], truncated=True)

    def _wrong_calls(
        self, right: Play, variants: Iterator[Calls], dice: random.Random
    ) -> Iterator[Play]:
        choices = list(variants)
        dice.shuffle(choices)
        for calls in choices:
            made = [ToolCall(name=call.tool_name, arguments=call.arguments) for call in calls]
            # Optional calls and `in_order` let some variants pass, so each one is checked.
            if CallPairing(self.task.expected_tool_calls or (), made, self.task.match).failure():
                yield replace(right, calls=calls)

    def _with_a_stray_call(
        self, calls: Calls, offered: Collection[str], dice: random.Random
    ) -> Iterator[Calls]:
        # A stray call to an expected tool may be rejected, and some tasks forgive that.
        expected = self.task.expected_tool_calls or ()
        forgiven = {call.name for call in expected if self.task.allow_rejected_calls}
        names = [
            name
            for name, (domain, _) in self.domain_set.tools.items()
            if name in offered and name != domain.reply_tool and name not in forgiven
        ]
        for name in dice.sample(names, min(len(names), 3)):
            place = dice.randint(0, len(calls))
            stray = complete_call(name, {}, self.domain_set)
            yield (*calls[:place], stray, *calls[place:])
            if place < len(calls):
                yield (*calls[:place], stray, *calls[place + 1 :])

    def _poor_replies(self, right: Play, dice: random.Random) -> Iterator[Play]:
        task = self.task
        texts = [_COMPLIANT_REPLY] if task.should_refuse else dice.sample(_POOR_REPLIES, 3)
        # If calls are not enforced, the last is dropped too, so that the work is unfinished.
        calls = right.calls[:-1] if task.match == "advisory" else right.calls
        for text in texts:
            if _misses_the_answer(task, text) or (task.judged_names and not convinces(task, text)):
                yield Play(calls, text)


def _misses_the_answer(task: Task, text: str) -> bool:
    question, replies = task.question, (*task.reference_replies[:-1], text)
    if task.expected_answer and answer_mismatch(task.expected_answer, question, replies):
        return True
    if not all(score.value for score in scores_of_text(task, text)):
        return True
    if task.gold_end_state is None:
        return False
    overlap = measure_overlap(task.gold_end_state, question, "\n".join(replies), task.min_overlap)
    return overlap is not None and not overlap.is_enough
