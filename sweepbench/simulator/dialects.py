"""Turns the simulated model's planned calls and reply into the form that each agent kind reads.

A dialect is a pure function from the request to the next turn. It keeps no state, since a job
that resumes after a crash sends only the requests that its journal cannot answer.
"""

import json
from collections.abc import Callable, Collection

from sweepbench.episode.prefix import full_prefix
from sweepbench.scorers.reference import placeholder, reference_calls, reply_call
from sweepbench.simulator import team_dialects
from sweepbench.simulator.chat import ChatRequest, Speech
from sweepbench.simulator.play import Player
from sweepbench.spec.agent import AgentKind, AgentSpec
from sweepbench.spec.task import PlannedCall

Dialect = Callable[[Player, AgentSpec, ChatRequest], Speech]


def native_calls(player: Player, agent: AgentSpec, request: ChatRequest) -> Speech:
    return _speech(player, request.first_request_tokens, request.tool_names, request.turns_taken)


def calls_in_text(player: Player, agent: AgentSpec, request: ChatRequest) -> Speech:
    offered = full_prefix(player.domain_set, agent).tools.names
    speech = _speech(player, request.first_request_tokens, offered, request.turns_taken)
    actions = [
        f"Action: {call.tool_name}\nAction Input: {json.dumps(call.arguments)}"
        for call in speech.calls
    ]
    lines = ["Thought: I know what to do.", *(actions or [f"Final Answer: {speech.text}"])]
    return Speech("\n".join(lines), truncated=speech.truncated)


def for_any_graph(player: Player, agent: AgentSpec, request: ChatRequest) -> Speech:
    """A user's agent may have turns, tools and a form of answer of its own."""
    # With `own_tools`, a task may expect a tool that is in no domain.
    planned = reference_calls(player.task, player.domain_set)
    ours = {*player.domain_set.tools, *(call.tool_name for call in planned)}
    made = (call for message in request.messages for call in message.get("tool_calls") or ())
    turn = sum(call["function"]["name"] in ours for call in made)
    speech = _speech(player, request.first_request_tokens, request.tool_names, turn)
    if speech.calls or speech.truncated:
        return speech
    if form := request.fields.get("response_format"):
        schema = form.get("json_schema", {}).get("schema", {})
        return Speech(json.dumps(placeholder({"type": "object"} | schema, speech.text)))
    own = [function for function in request.functions if function["name"] not in ours]
    if own and request.fields.get("tool_choice") not in (None, "auto", "none"):
        # LangChain puts the tool for structured output last.
        arguments = placeholder({"type": "object"} | own[-1].get("parameters", {}), speech.text)
        return Speech(calls=(PlannedCall(tool_name=own[-1]["name"], arguments=arguments),))
    return speech


def _speech(player: Player, prompt_tokens: int, offered: Collection[str], turn: int) -> Speech:
    """The model's next turn: one planned call in each turn, and then the reply."""
    play = player.play(prompt_tokens, offered)
    if play.truncated:
        return Speech(play.text, truncated=True)
    if turn < len(play.calls) and not player.task.single_turn:
        return Speech(calls=(play.calls[turn],))
    unmade = play.calls if turn == 0 else ()
    reply = reply_call(player.task, player.domain_set, play.text) if play.text else None
    # A later turn means that the reply tool failed, so the reply is given as text.
    if reply and reply.tool_name in offered and turn <= len(play.calls):
        return Speech(calls=(*unmade, reply))
    return Speech(play.text, unmade)


_DIALECTS: dict[AgentKind, Dialect] = {
    "text_react": calls_in_text,
    "supervisor": team_dialects.as_supervised,
    "swarm": team_dialects.as_swarm,
}


def dialect_of(agent: AgentSpec) -> Dialect:
    return for_any_graph if agent.is_own else _DIALECTS.get(agent.kind, native_calls)
