"""Sets the simulator up to answer one job's calls, or one probe."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from sweepbench.protocols.common.lenient import as_object
from sweepbench.protocols.completion import parse_body
from sweepbench.protocols.endpoint import Outgoing, RequestError
from sweepbench.protocols.registry import ENDPOINTS
from sweepbench.scorers.reference import placeholder
from sweepbench.simulator.agent_turns import next_turn
from sweepbench.simulator.conversation import as_user
from sweepbench.simulator.embedding import embed
from sweepbench.simulator.hints import as_proposer
from sweepbench.simulator.judging import give_verdicts
from sweepbench.simulator.play import Player
from sweepbench.simulator.prefix_cache import PrefixCache, prefixes
from sweepbench.simulator.prompt import Prompt, Speech
from sweepbench.simulator.server import serving
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.domain_set import DomainSet
from sweepbench.spec.grid.faults import FaultPlan
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.providers import SIMULATOR
from sweepbench.spec.task import PlannedCall, Task

Speaker = Callable[[Prompt], Speech]

_NO_DOMAINS = DomainSet(helpers=(), domains=(), own=())
_cache = PrefixCache()


@contextmanager
def simulate(
    model: ModelSpec,
    seed: str = "",
    task: Task | None = None,
    domain_set: DomainSet | None = None,
    agent: AgentSpec | None = None,
    *,
    plays_user: bool = False,
    proposes_for: ModelSpec | None = None,
    faults: FaultPlan | None = None,
) -> Iterator[tuple[str, dict[str, str]]]:
    """A base URL and its headers. No task means a probe; a task without an agent, the judge."""
    speak: Speaker
    if proposes_for:
        speak = partial(as_proposer, proposes_for.simulate.hint, model.simulate.pass_rate)
    elif task is None:
        speak = _answer_probe
    elif plays_user:
        speak = partial(as_user, task)
    elif agent is None:
        speak = partial(give_verdicts, task, model.simulate.pass_rate, seed)
    else:
        player = Player(model.simulate, seed, task, domain_set or _NO_DOMAINS, faults=faults)
        speak = partial(next_turn, player, agent)
    with serving(partial(_answer, model, speak)) as address:
        yield address


def _answer(model: ModelSpec, speak: Speaker, content: bytes) -> dict[str, Any]:
    due = time.monotonic() + model.simulate.latency_ms / 1000
    endpoint, body = ENDPOINTS[model.api](), as_object(parse_body(content))
    if "input" in body:
        return embed(body)
    prompt = Prompt(endpoint.read(body).request, model)
    _check_size(model, prompt)
    hashes = prefixes(model.name, prompt.parts)
    completion = prompt.completion(speak(prompt))
    usage = prompt.usage(completion, _cache.known_parts(hashes))
    reply = Outgoing(f"sim-{len(prompt.messages)}", f"{SIMULATOR}/{model.name}", completion, usage)
    if (wait := due - time.monotonic()) > 0:
        time.sleep(wait)
    # Caching after the wait makes requests that start together all miss, as at a provider.
    _cache.keep(hashes)
    return endpoint.write(reply, body)


def _check_size(model: ModelSpec, prompt: Prompt) -> None:
    if model.max_tools is not None and len(prompt.tools) > model.max_tools:
        raise RequestError(
            f"Invalid 'tools': array too long. Expected an array with maximum length "
            f"{model.max_tools}, but got an array with length {len(prompt.tools)} instead.",
            code="array_above_max_length",
        )
    if model.context_tokens is not None and prompt.tokens > model.context_tokens:
        raise RequestError(
            f"This model's maximum context length is {model.context_tokens} tokens. "
            f"However, your messages resulted in {prompt.tokens} tokens.",
            code="context_length_exceeded",
        )


def _answer_probe(prompt: Prompt) -> Speech:
    if not prompt.tools:
        return Speech("Ready.")
    function = prompt.tools.functions[0]
    arguments = placeholder({"type": "object"} | function.get("parameters", {}))
    return Speech(calls=(PlannedCall(tool_name=function["name"], arguments=arguments),))
