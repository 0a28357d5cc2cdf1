"""The tool, argument or criterion that a run failed on.

A check stores these only in its words, so they are read from the run's `detail`. That needs no
trajectory, and also works for runs that earlier releases scored. A test holds each pattern to
the scorer that writes it.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

_LONGEST_CRITERION = 120
_FIRST_SENTENCE = re.compile(r".{20,}?[.!?](?= [A-Z])")


@dataclass(frozen=True)
class Subject:
    # What the agent does, as in "never calls refund". It holds no argument's value, so runs of
    # different tasks that go wrong alike have the same subject.
    what: str
    tool: str | None = None
    argument: str | None = None
    criterion: str | None = None


@lru_cache(maxsize=4096)
def criterion_missed(name: str, text: str) -> Subject:
    """A long criterion's first sentence is often a rule that tasks share, and the rest its case."""
    words = " ".join(text.split())
    if len(words) > _LONGEST_CRITERION and (first := _FIRST_SENTENCE.match(words)):
        words = f"{first[0]} …"
    return Subject(f'misses the criterion "{words}"', criterion=name)


_TOOL, _OTHER = r"(?P<tool>[^\s(]+)", r"(?P<other>[^\s(]+)"
_CALL = rf"Call \d+, {_TOOL}\("
_ARGUMENT = r"(?P<argument>\S+) (?:is|should) "
_WRONG_ARGUMENT = "calls {tool} with a wrong {argument}"
# For each reason, the first pattern that matches gives the words.
_PATTERNS = {
    "missing_call": {
        rf".* Call \d+ \({_TOOL}\) met an injected fault": "carries on after a fault in {tool}",
        rf"The expected call {_TOOL}\(": "leaves out a call to {tool}",
    },
    "extra_call": {_CALL: "makes an extra call to {tool}"},
    "wrong_call": {
        rf"{_CALL}.*\), was made, and {_OTHER}\(": "calls {tool} in place of {other}",
        rf"{_CALL}.*\), should come after {_OTHER}\(": "calls {tool} before {other}",
    },
    "wrong_arguments": {
        rf"In call \d+ \({_TOOL}\), {_ARGUMENT}missing but": "calls {tool} without {argument}",
        rf"In call \d+ \({_TOOL}\), {_ARGUMENT}": _WRONG_ARGUMENT,
        rf"In call \d+ \({_TOOL}\)": "calls {tool} with wrong arguments",
        _CALL: "breaks the schema of {tool}",
    },
    "premature_call": {
        rf"Call \d+ \({_TOOL}\)": "calls {tool} too early",
        r"The reply |Reply \d+ ": "replies too early",
    },
    "malformed_call": {
        r'The agent called "(?P<tool>[^"]+)"': "calls {tool}, which it was not given",
        r'A call to "(?P<tool>[^"]+)"': "writes a call to {tool} that cannot be read",
    },
    "wrong_reply": {
        rf"(?:After [^:]+: )?In the reply \({_TOOL}\), {_ARGUMENT}": _WRONG_ARGUMENT,
    },
    "state": {r"In the end state(?: of \S+)?, (?P<other>\w+)": "leaves {other} in a wrong state"},
    "low_score": {r"(?P<other>.+?) is \S+, below the minimum": "scores too low on {other}"},
    "check": {r"(?P<other>.{1,120})$": 'is told "{other}"'},
}
_COMPILED = {
    reason: [(re.compile(pattern, re.MULTILINE), words) for pattern, words in patterns.items()]
    for reason, patterns in _PATTERNS.items()
}
# The place of an item in a list, which differs from task to task.
_INDEX = re.compile(r"\[\d+\]")


@lru_cache(maxsize=4096)
def subject_in(reason: str, detail: str) -> tuple[Subject, ...]:
    """Empty if the detail names none."""
    for pattern, words in _COMPILED.get(reason, ()):
        if found := pattern.match(detail):
            parts = found.groupdict()
            if "argument" in parts:
                parts["argument"] = _INDEX.sub("[]", parts["argument"])
            return (Subject(words.format(**parts), parts.get("tool"), parts.get("argument")),)
    return ()
