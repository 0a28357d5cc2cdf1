"""The simulated model as each member of a supervisor's team or a swarm."""

import re
from dataclasses import dataclass, replace

from sweepbench.agents.builtin.team import INSTRUCTIONS, Team, team_of
from sweepbench.scorers.reference import reply_call
from sweepbench.simulator.play import Play, Player
from sweepbench.simulator.prompt import Prompt, Speech, tokens_in
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.task import PlannedCall

# A sub-agent cannot see the supervisor's conversation, so its instructions say which leg is its.
_ORDER = "Do step {} of the simulated plan."
_STEP = re.compile(_ORDER.format(r"(\d+)") + r"\Z")
_FOR_MESSAGE = "This is for message {}. "
_MESSAGE = re.compile(_FOR_MESSAGE.format(r"(\d+)") + _STEP.pattern)


@dataclass(frozen=True)
class _Leg:
    """Turns that one member takes in a row."""

    # The tool that hands over to that member. None for the first agent, which has the helpers.
    transfer: str | None
    turns: list[Speech]


def as_supervised(player: Player, agent: AgentSpec, prompt: Prompt) -> Speech:
    asked = prompt.messages[1].text
    if message := _MESSAGE.search(asked):
        player = replace(player, message=int(message[1]))
    play, legs = _plan(player, team_of(player.domain_set, agent))
    if step := _STEP.search(asked):
        return _next(prompt, legs[int(step[1]) - 1].turns, Speech("My part is done."))
    turns = []
    place = _FOR_MESSAGE.format(player.message) if player.task.is_conversation else ""
    for number, leg in enumerate(legs, start=1):
        order = {INSTRUCTIONS: place + _ORDER.format(number)}
        turns += [_hand_off(leg.transfer, order)] if leg.transfer else leg.turns
    return _next(prompt, turns, Speech(play.text, truncated=play.truncated))


def as_swarm(player: Player, agent: AgentSpec, prompt: Prompt) -> Speech:
    team = team_of(player.domain_set, agent)
    play, legs = _plan(player, team)
    # The member who answered the user's last message still has the conversation.
    made = (call.name for m in prompt.earlier for call in m.calls)
    turns, present = [], next(reversed([name for name in made if name in team.domains]), None)
    for leg in legs:
        if leg.transfer and leg.transfer != present:
            turns.append(_hand_off(present := leg.transfer, {}))
        turns += leg.turns
    return _next(prompt, turns, Speech(play.text, truncated=play.truncated))


def _plan(player: Player, team: Team) -> tuple[Play, list[_Leg]]:
    task, domain_set = player.task, player.domain_set
    transfers = {domain.name: transfer for transfer, domain in team.domains.items()}
    own = [transfers[name] for name in domain_set.own]
    # Pass or fail is drawn once for the job, from the largest prompt among the members it needs.
    largest = max(prefix.characters for prefix in (team.front, *map(team.member, own)))
    play = player.play(tokens_in(largest + len(task.prompt)), domain_set.tools)
    reply = reply_call(task, domain_set, play.text) if play.text and not play.truncated else None

    legs: list[_Leg] = []
    for call in (*play.calls, *([reply] if reply else ())):
        transfer = transfers.get(domain_set.tools[call.tool_name][0].name)
        if not legs or legs[-1].transfer != transfer:
            legs.append(_Leg(transfer, []))
        turns = legs[-1].turns
        earlier = turns.pop().calls if task.single_turn and turns else ()
        turns.append(Speech(calls=(*earlier, call)))
    # A task with no calls is still handed over, since only the specialist has its instructions.
    if own and not task.single_turn and not any(leg.transfer for leg in legs):
        legs.insert(0, _Leg(own[0], []))
    return play, legs


def _hand_off(transfer: str, arguments: dict[str, str]) -> Speech:
    return Speech(calls=(PlannedCall(tool_name=transfer, arguments=arguments),))


def _next(prompt: Prompt, turns: list[Speech], last: Speech) -> Speech:
    return turns[prompt.turns_taken] if prompt.turns_taken < len(turns) else last
