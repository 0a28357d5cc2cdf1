"""A fault that a text can mend: the simulated model lacks a hint, which the proposer knows."""

import random
import re
from dataclasses import replace

from sweepbench.simulator.play import Player
from sweepbench.simulator.prompt import Prompt, Speech

_FIRST_FENCE = re.compile(r"(`{3,})\n(.*?)\n\1", re.DOTALL)
_PLATITUDES = ("Be careful.", "Be thorough.", "Think before you act.", "Check your work.")


def as_hinted(player: Player, prompt: Prompt) -> Player:
    """The player, with a lower pass rate unless the system prompt or a tool gives its hint."""
    simulation = player.simulation
    if simulation.hint is None:
        return player
    told = [message.text for message in prompt.messages if message.role in ("system", "developer")]
    told += [function.get("description") or "" for function in prompt.tools.functions]
    if any(simulation.hint in text for text in told):
        return player
    lower = max(0.0, simulation.pass_rate - simulation.hint_points / 100)
    return replace(player, simulation=simulation.model_copy(update={"pass_rate": lower}))


def as_proposer(hint: str | None, chance: float, prompt: Prompt) -> Speech:
    """It adds a sentence to the present text: with this chance the hint, or else an empty one."""
    asked = prompt.messages[-1].text
    found, dice = _FIRST_FENCE.search(asked), random.Random(asked)
    text = found[2] if found else ""
    knows_it = hint and hint not in text and dice.random() < chance
    return Speech(f"```\n{text} {hint if knows_it else dice.choice(_PLATITUDES)}\n```")
