"""Finds a model provider's key that the worker does not hold, as one that a tool read from a file.

Other services' tokens are left alone, since the model may need one that a tool issues.
"""

import re

from sweepbench.credentials.named import looks_random
from sweepbench.spec.providers import PRESETS

_VARIABLES = "|".join(filter(None, (preset.api_key_env for preset in PRESETS.values())))
# The value of a preset's variable, or a key in the form of OpenAI, Anthropic, OpenRouter, Groq,
# xAI or Google.
_KEY = re.compile(
    rf"(?:{_VARIABLES})[\\\"' ]*[=:][\\\"' ]*([\w+/=-]{{20,}})"
    r"|(?:\b|(?<=\\n))((?:sk-(?:proj|svcacct|admin|ant|or)-|AIza)[\w-]{30,}|(?:gsk_|xai-)\w{30,})",
    re.ASCII,
)
# Each match holds one of these, and they are far quicker to look for than the pattern.
_MARKS = ("_API_KEY", "_TOKEN", "sk-", "AIza", "gsk_", "xai-")


def provider_keys_in(text: str) -> set[str]:
    if not any(mark in text for mark in _MARKS):
        return set()
    return set(filter(looks_random, map("".join, _KEY.findall(text))))
