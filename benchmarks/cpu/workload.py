"""The work that every harness is given. Standard library only, since the peers import it too.

A run is three agent calls, two tool calls and one judge call.
"""

import random
from dataclasses import dataclass

CRITERION = "The reply says how many items are in stock."
REPLY = "There are 3 in stock."
RESULT = '{"in_stock": 3}'
CALLED_TOOLS = ("tool_0", "tool_1")
REQUESTS_PER_RUN = 4
PARAMETERS = {"item": "The item's number.", "warehouse": "The warehouse's name."}
_WORDS = (
    "account approve before billing customer deadline escalate invoice ledger manager notice "
    "policy quarter refund region request review stock supplier the to when within"
)


@dataclass(frozen=True)
class Case:
    tools: int
    # Of the system prompt alone, at four characters a token.
    prompt_tokens: int

    @property
    def system_prompt(self):
        return _prose("prompt", 4 * self.prompt_tokens)

    @property
    def tool_descriptions(self):
        return {f"tool_{n}": _prose(n, 160) for n in range(self.tools)}


CASES = {"small": Case(8, 1_000), "large": Case(128, 77_000)}


def question(number):
    return f"How many of item {number} are there?"


def _prose(seed, characters):
    words = random.Random(seed).choices(_WORDS.split(), k=characters // 3)
    return " ".join(words)[:characters].strip()
