"""What factory, command and url agents share: each is given the messages so far, and responds."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from contextvars import copy_context
from functools import partial
from typing import Any, TypeVar

from langchain_core.runnables import RunnableConfig

from sweepbench.agents.own.reply import choose_reply
from sweepbench.episode.conversation import Respond, converse
from sweepbench.episode.episode import Episode, RunOver
from sweepbench.episode.prefix import PromptPrefix
from sweepbench.episode.sent import Exchange
from sweepbench.llm.faults import Fault
from sweepbench.protocols.messages import Message
from sweepbench.usercode.time_limit import OutOfTime, run_until_deadline

T = TypeVar("T")
OpenAgent = Callable[[Episode, RunnableConfig], AbstractContextManager[Respond]]

SECONDS_TO_UNWIND = 5.0
_LONGEST_MESSAGE = 2000


def play(open_agent: OpenAgent, episode: Episode, config: RunnableConfig) -> None:
    try:
        with open_agent(episode, config) as respond:
            converse(episode, partial(_respond_in_full, episode, respond))
    except Exception as error:
        if not isinstance(error, RunOver):
            episode.record_fault(error)
        raise
    finally:
        # The agent may have left a call behind, and its reply is being paid for.
        episode.clock.wait_for_calls()


def _respond_in_full(episode: Episode, respond: Respond, messages: Sequence[Message]) -> str | None:
    episode.sent.exchanges.append(exchange := Exchange(messages))
    try:
        output = respond(messages)
    finally:
        # A call that was left behind belongs to this exchange, and not to the next.
        episode.clock.wait_for_calls()
        exchange.reply = episode.sent_reply
    if output is None or (episode.domain_set.replier and episode.has_reply_tool):
        return output
    exchange.reply = choose_reply(episode.agent, exchange, output)
    return exchange.reply


def task_for(episode: Episode, messages: Sequence[Message], prefix: PromptPrefix) -> dict[str, Any]:
    """All that an agent in another process is told. It holds no check and no answer."""
    return {
        "prompt": messages[-1].text,
        "messages": [{"role": message.role, "content": message.text} for message in messages],
        "system_prompt": prefix.system_prompt,
        "inputs": episode.task.agent_inputs,
    }


def within_time_limit(episode: Episode, work: Callable[[], T]) -> T:
    """Run the agent's work on its clock. Raises `RunOver`, and leaves it behind, at the limit."""
    give_up_at = math.inf

    def seconds_left() -> float:
        nonlocal give_up_at
        if episode.fault or not episode.clock.is_running:
            # The run has ended and its clock stands still, but the agent may ignore that.
            give_up_at = min(give_up_at, time.monotonic() + SECONDS_TO_UNWIND)
            return give_up_at - time.monotonic()
        return episode.seconds_left

    # The context carries the job's lease, so that the agent's waits end when the job is stopped.
    context = copy_context()
    with episode.clock.running(), suppress(OutOfTime):
        try:
            return run_until_deadline(seconds_left, lambda: context.run(work))
        finally:
            episode.end_if_out_of_time()
    raise RunOver


def agent_crashed(message: str) -> Fault:
    """The job ends `error`, and is left out of pass rates."""
    return Fault(message[:_LONGEST_MESSAGE], reason="agent_crashed")
