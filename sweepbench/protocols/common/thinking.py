"""Separates a model's thinking from its reply, where a server leaves both in one text."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from sweepbench.protocols.completion import Completion

# The key in `Completion.echo` for the text as the model wrote it, with its thinking.
AS_WRITTEN = "content_as_written"

_NAMES = r"think|thinking|thought|seed:think"
_TAG_OR_QUOTATION = re.compile(
    rf"""
      (?P<opening> <(?:{_NAMES})> | \[THINK\] )
    | (?P<closing> </(?:{_NAMES})> | \[/THINK\] )
    | ```.*?``` | `[^`\n]++` | "(?:[^"\\\n]|\\.)*+"
    """,
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_END_OF_SENTENCE = tuple(".!?>]\n\u3002\uff01\uff1f")
_WORD_IN_A_SENTENCE = re.compile(r"(?<=\w )[^>\]]+[>\]](?: [a-z]|[.,])")
_ANY_TAG = re.compile(rf"[<\[]/?(?:{_NAMES})[>\]]", re.IGNORECASE)


class _Block(NamedTuple):
    start: int
    end: int
    # None for a lone closing tag. The chat template opened that block, so all before it is thought.
    thought: str | None


def split_thinking(written: str) -> tuple[str, str]:
    """The thinking and the reply. A text that holds no thinking is not changed at all."""
    if not _ANY_TAG.search(written):
        return "", written
    thoughts, reply, position = [], "", 0
    for block in _blocks(written):
        before = written[position : block.start]
        if block.thought is None:
            thoughts += [reply, before]
            reply = ""
        else:
            thoughts.append(block.thought)
            reply += before
        position = block.end
    if not position:
        return "", written
    return join_thinking(*thoughts), (reply + written[position:]).strip()


def join_thinking(*thoughts: str) -> str:
    return "\n\n".join(filter(None, map(str.strip, thoughts)))


def without_thinking(completion: Completion) -> Completion:
    """Moves any thinking out of the text. The provider still gets back what the model wrote."""
    thinking, reply = split_thinking(completion.text)
    if reply == completion.text:
        return completion
    return replace(
        completion,
        text=reply,
        thinking=join_thinking(completion.thinking, thinking),
        echo=completion.echo | {AS_WRITTEN: completion.text},
    )


def _blocks(written: str) -> Iterator[_Block]:
    """A tag in code, in quotation marks or in mid-sentence is quoted, and marks no thinking."""
    position = 0
    # Closing tags that the rest of the text lacks, so that they are looked for only once.
    absent: set[str] = set()
    while found := _TAG_OR_QUOTATION.search(written, position):
        tag, (start, position) = found[0], found.span()
        if found["closing"] and not _WORD_IN_A_SENTENCE.match(written, start):
            yield _Block(start, position, None)
        elif found["opening"] and (closer := f"{tag[0]}/{tag[1:]}") not in absent:
            closed = written.find(closer, position)
            before = written[max(0, start - 20) : start].rstrip(" \t")
            if closed >= 0:
                thought, position = written[position:closed], closed + len(closer)
                if not before or before.endswith(_END_OF_SENTENCE):
                    yield _Block(start, position, thought)
            elif not before or before.endswith("\n"):
                # The output ran out while the model was still thinking.
                yield _Block(start, len(written), written[position:])
                return
            else:
                absent.add(closer)
