"""Turns the simulated model's planned calls and reply into the form that each agent kind reads.

The next turn is a pure function of the prompt. Nothing is kept between turns, since a job
that resumes after a crash sends only the requests that its journal cannot answer.
"""

import json
from collections.abc import Collection

from sweepbench.episode.prefix import full_prefix
from sweepbench.scorers.reference import placeholder, reference_calls, reply_call
from sweepbench.simulator.conversation import in_exchange
from sweepbench.simulator.hints import as_hinted
from sweepbench.simulator.play import Player
from sweepbench.simulator.prompt import Prompt, Speech
from sweepbench.simulator.team_turns import as_supervised, as_swarm
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.task import PlannedCall


def native_calls(player: Player, agent: AgentSpec, prompt: Prompt) -> Speech:
    return _speech(player, prompt.first_request_tokens, prompt.tools.names, prompt.turns_taken)


def calls_in_text(player: Player, agent: AgentSpec, prompt: Prompt) -> Speech:
    offered = full_prefix(player.domain_set, agent).tools.names
    speech = _speech(player, prompt.first_request_tokens, offered, prompt.turns_taken)
    actions = [
        f"Action: {call.tool_name}\nAction Input: {json.dumps(call.arguments)}"
        for call in speech.calls
    ]
    lines = ["Thought: I know what to do.", *(actions or [f"Final Answer: {speech.text}"])]
    return Speech("\n".join(lines), truncated=speech.truncated)


def as_own_agent(player: Player, agent: AgentSpec, prompt: Prompt) -> Speech:
    """A user's agent may have turns, tools and a form of answer of its own."""
    # With `own_tools`, a task may expect a tool that is in no domain.
    planned = reference_calls(player.task, player.domain_set)
    ours = {*player.domain_set.tools, *(call.tool_name for call in planned)}
    made = (call for message in prompt.messages for call in message.calls)
    turn = sum(call.name in ours for call in made)
    speech = _speech(player, prompt.first_request_tokens, prompt.tools.names, turn)
    if speech.calls or speech.truncated:
        return speech
    if wanted := prompt.request.response_format:
        schema = (wanted.json_schema or {}).get("schema", {})
        return Speech(json.dumps(placeholder({"type": "object"} | schema, speech.text)))
    own = [function for function in prompt.tools.functions if function["name"] not in ours]
    if own and (choice := prompt.request.tool_choice) and choice.mode == "required":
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


def next_turn(player: Player, agent: AgentSpec, prompt: Prompt) -> Speech:
    player = as_hinted(player, prompt)
    if player.task.is_conversation:
        player, prompt = in_exchange(player, prompt)
    by_kind = {"text_react": calls_in_text, "supervisor": as_supervised, "swarm": as_swarm}
    speak = as_own_agent if agent.is_own else by_kind.get(agent.kind, native_calls)
    return speak(player, agent, prompt)
