"""Tells a simulated user's mere goodbye from last words that the agent must hear.

Whatever is not plainly a goodbye in English is passed on. A goodbye is not, since the agent's last
reply would then be a courtesy in place of the one that the checks are about.
"""

import re

_COURTESY = re.compile(
    r"\b(?:(?:many )?thanks|thank you|(?:I )?(?:really )?appreciate|(?:good)?bye|cheers|take care"
    r"|have a \w+ \w+|that(?:'s| is| was| will be) (?:all|everything|it)|nothing else)\b"
    r"(?: (?!but\b|please\b|and\b)[a-z']+)*"
    r"|\b(?:no|ok|okay|great|perfect|wonderful|got it|all right|alright|understood|you too)\b",
    re.IGNORECASE,
)
_OPEN_QUESTION = re.compile(r"(?:^|[.!?\n])(?![^.!?\n]*\b(?:else|further)\b)[^.!?\n]*\?")


def needs_reply(words: str, last_reply: str) -> bool:
    if not re.search(r"\w", words):
        return False
    # "Perfect, thanks" may be the consent that the agent asked for.
    is_answer = bool(_OPEN_QUESTION.search(last_reply))
    return is_answer or bool(re.search(r"\w", _COURTESY.sub("", words.replace("\u2019", "'"))))
