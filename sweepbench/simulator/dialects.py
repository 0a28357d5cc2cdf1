"""How the simulated agent puts its play into words, for each kind of agent.

A dialect is a pure function from the request to the next turn. It keeps no state, since a job
that resumes after a crash sends only the requests that its journal cannot answer.
"""

from collections.abc import Callable

from sweepbench.scoring.reference import reply_call
from sweepbench.simulator.chat import ChatRequest, Speech
from sweepbench.simulator.play import Player
from sweepbench.spec.sweep import AgentKind, AgentSpec

Dialect = Callable[[Player, AgentSpec, ChatRequest], Speech]


def native_calls(player: Player, agent: AgentSpec, request: ChatRequest) -> Speech:
    """One function call a turn, then the reply."""
    play = player.play(request.opening_tokens, request.tool_names)
    turn = request.turns_taken
    if play.truncated:
        return Speech(play.text, truncated=True)
    if turn < len(play.calls) and not player.task.single_turn:
        return Speech(calls=(play.calls[turn],))
    unmade = play.calls if turn == 0 else ()
    reply = reply_call(player.task, player.scene, play.text) if play.text else None
    # A later turn means that the reply tool failed, so the reply is given as text.
    if reply and reply.tool_name in request.tool_names and turn <= len(play.calls):
        return Speech(calls=(*unmade, reply))
    return Speech(play.text, unmade)


_DIALECTS: dict[AgentKind, Dialect] = {"react": native_calls}


def dialect_of(agent: AgentSpec) -> Dialect:
    return _DIALECTS.get(agent.kind, native_calls)
