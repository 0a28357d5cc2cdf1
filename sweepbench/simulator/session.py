"""Sets the simulator up to answer one job's calls, or one probe."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from sweepbench.scorers.reference import placeholder
from sweepbench.simulator.chat import ChatRequest, Refused, Speech, completion
from sweepbench.simulator.conversation import as_user, in_exchange
from sweepbench.simulator.dialects import dialect_of
from sweepbench.simulator.judging import give_verdicts
from sweepbench.simulator.play import Player
from sweepbench.simulator.prefix_cache import PrefixCache, prefixes
from sweepbench.simulator.server import serving
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.domain_set import DomainSet
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.providers import SIMULATOR
from sweepbench.spec.task import PlannedCall, Task

Speaker = Callable[[ChatRequest], Speech]

_NO_DOMAINS = DomainSet(helpers=(), domains=(), own=())
_cache = PrefixCache()


@contextmanager
def simulate(
    model: ModelSpec,
    seed: str,
    task: Task | None,
    domain_set: DomainSet | None,
    agent: AgentSpec | None,
    *,
    plays_user: bool = False,
) -> Iterator[tuple[str, dict[str, str]]]:
    """A base URL and its headers. No task means a probe; a task without an agent, the judge."""
    speak: Speaker
    if task is None:
        speak = _answer_probe
    elif plays_user:
        speak = partial(as_user, task)
    elif agent is None:
        speak = partial(give_verdicts, task, model.simulate.pass_rate, seed)
    else:
        player = Player(model.simulate, seed, task, domain_set or _NO_DOMAINS)
        speak = partial(_as_agent, player, agent)
    with serving(partial(_answer, model, speak)) as address:
        yield address


def _as_agent(player: Player, agent: AgentSpec, request: ChatRequest) -> Speech:
    if player.task.is_conversation:
        player, request = in_exchange(player, request)
    return dialect_of(agent)(player, agent, request)


def _answer(model: ModelSpec, speak: Speaker, body: bytes) -> dict[str, Any]:
    due = time.monotonic() + model.simulate.latency_ms / 1000
    request = ChatRequest(body)
    _check_size(model, request)
    hashes = prefixes(model.name, request.parts)
    known = _cache.known_parts(hashes)
    cached_tokens = request.tokens_through[known - 1] if known else 0
    reply = completion(request, speak(request), f"{SIMULATOR}/{model.name}", cached_tokens)
    if (wait := due - time.monotonic()) > 0:
        time.sleep(wait)
    # Caching after the wait makes requests that start together all miss, as at a provider.
    _cache.keep(hashes)
    return reply


def _check_size(model: ModelSpec, request: ChatRequest) -> None:
    if model.max_tools is not None and len(request.functions) > model.max_tools:
        raise Refused(
            f"Invalid 'tools': array too long. Expected an array with maximum length "
            f"{model.max_tools}, but got an array with length {len(request.functions)} instead.",
            "array_above_max_length",
            "tools",
        )
    if model.context_tokens is not None and request.tokens > model.context_tokens:
        raise Refused(
            f"This model's maximum context length is {model.context_tokens} tokens. "
            f"However, your messages resulted in {request.tokens} tokens.",
            "context_length_exceeded",
            "messages",
        )


def _answer_probe(request: ChatRequest) -> Speech:
    if not request.functions:
        return Speech("Ready.")
    function = request.functions[0]
    arguments = placeholder({"type": "object"} | function.get("parameters", {}))
    return Speech(calls=(PlannedCall(tool_name=function["name"], arguments=arguments),))
