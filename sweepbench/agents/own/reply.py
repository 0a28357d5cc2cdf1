"""Which text is the reply of a user's own agent, and whether the model wrote it."""

import ast
import json
import re
from collections import Counter
from contextlib import suppress
from typing import Any

from sweepbench.agents.own.words import words_in
from sweepbench.credentials.keys import redact
from sweepbench.episode.sent import Exchange
from sweepbench.protocols.completion import Completion
from sweepbench.spec.agent import AgentSpec

# The tools with which smolagents and pydantic-ai have the model give its answer.
FINAL_ANSWER = re.compile(r"final_answer|final_result(_\w+)?")
# smolagents' CodeAgent has the model call that tool from Python.
_ANSWER_IN_CODE = re.compile(r"(?:^|<code>)[ \t]*final_answer(?=\()", re.MULTILINE)
# Such as "Assistant:" or "**Final answer:**".
_LABEL = re.compile(r"\W*[^\W\d]+( [^\W\d]+){0,2}[*\]]*:")


def choose_reply(agent: AgentSpec, exchange: Exchange, output: str) -> str:
    """`output` is what the agent printed or returned."""
    if exchange.reply_file is not None:
        return exchange.reply_file
    if agent.reply_from == "model":
        answers = (answer_in(call.completion) for call in exchange.calls[::-1] if call.is_swept)
        return redact(next(filter(None, answers), ""))
    is_silent = exchange.last_turn is not None and exchange.last_turn.is_empty
    if is_silent and not (agent.reply_from or is_quoted(output, exchange)):
        # Whatever the agent prints in place of the missing answer, such as "None", is no reply.
        return ""
    return output


def answer_in(turn: Completion) -> str:
    """What the turn gives to a final-answer tool, or else its text."""
    for call in turn.calls:
        if call.arguments and FINAL_ANSWER.fullmatch(call.name):
            is_wrapped = list(call.arguments) in (["answer"], ["response"])
            return _as_text(next(iter(call.arguments.values())) if is_wrapped else call.arguments)
    return turn.text.strip() if (literal := _literal_answer(turn.text)) is None else literal


def is_computed(turn: Completion) -> bool:
    """Whether its final answer is known only once the agent has run the code in it."""
    return bool(_ANSWER_IN_CODE.search(turn.text)) and _literal_answer(turn.text) is None


def is_quoted(reply: str, exchange: Exchange) -> bool:
    """Whether all of the reply is in one of the model's turns, in any order and layout.

    An agent that streams also shows what the model said beside its calls on the way.
    """
    needed, turns = words_in(reply), [call.completion for call in exchange.calls]
    asides = words_in(redact(" ".join(turn.text for turn in turns if turn.calls)))
    return bool(reply.strip()) and any(
        reply.strip() in redact(turn.text) or (needed and needed <= words_of(turn) + asides)
        for turn in turns
    )


def is_labelled(reply: str, exchange: Exchange) -> bool:
    """Whether it is the model's, but for a few words and a colon before it."""
    label = _LABEL.match(reply)
    return label is not None and is_quoted(reply[label.end() :], exchange)


def words_of(turn: Completion) -> Counter[str]:
    parts = (turn.text, *(call.raw_arguments for call in turn.calls))
    written = sum(map(words_in, map(redact, parts)), Counter[str]())
    return written | words_in(redact(answer_in(turn)))


def holds_answer(reply: str, turn: Completion) -> bool:
    answer = words_in(answer_in(turn))
    return bool(answer) and answer <= words_in(reply)


def _literal_answer(text: str) -> str | None:
    _, *calls = _ANSWER_IN_CODE.split(text)
    # Of several calls, only the running code knows which one is made.
    for bracket in re.finditer(r"\)", calls[0] if len(calls) == 1 else ""):
        with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            written = re.sub(r"^\(\s*answer\s*=", "(", calls[0][: bracket.end()])
            return _as_text(ast.literal_eval(written))
    return None


def _as_text(value: Any) -> str:
    return value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
