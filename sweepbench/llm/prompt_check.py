"""Catches a server that answers HTTP 200 after dropping the tools or cutting the prompt."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache

from sweepbench.llm import media_tokens
from sweepbench.llm.faults import Fault, ModelFailure, TooLarge
from sweepbench.protocols.attachments import inline_media
from sweepbench.protocols.completion import Completion, Usage
from sweepbench.protocols.messages import Message, TextPart
from sweepbench.protocols.request import Request, fewest_tokens_in
from sweepbench.spec.model import ModelSpec

# A few tokenizers join common words, and a small request leaves too little to go by.
_TOLERANCE = 0.9
LEAST_TOKENS_TO_CHECK = 150
# No server's context is smaller, so a count that stalls below this has another cause.
_SMALLEST_CONTEXT = 2000
# What a chat template may add to a message.
_TOKENS_AROUND_A_MESSAGE = 30
# An empty reply takes fewer, even with empty tags for thinking.
_SHORTEST_CALL_TOKENS = 10
# At worst, a token is two letters, or one other byte.
_SMALLEST_TOKEN = re.compile(rb"[A-Za-z]{1,2}| *[^ ]")

# Asks the server how many tokens of a request it reads.
Count = Callable[[Request], int | None]


class PromptCheck:
    """Follows one caller's requests and the token counts that the server gave for them."""

    def __init__(self) -> None:
        self._previous: tuple[Request, int] | None = None
        # Each request repeats the messages of the one before, and they are counted only once.
        self._count = cache(fewest_tokens_in)

    def fault_in(self, request: Request, counted: int | None) -> Fault | None:
        if counted is None or _may_be_shortened(request):
            return None
        previous, self._previous = self._previous, (request, counted)
        fewest = request.fewest_tokens(self._count)
        if fewest >= LEAST_TOKENS_TO_CHECK and counted < fewest * _TOLERANCE:
            lost = "dropped the tools or cut the prompt" if request.tools else "cut the prompt"
            return _cut(f"{lost}: it counted {counted:,} tokens of at least {fewest:,}")
        if (
            previous
            and _extends(request, previous[0])
            and not _may_drop_thinking(request, previous[0])
            and _SMALLEST_CONTEXT <= previous[1] >= counted
        ):
            return _cut(
                f"cut the prompt: the conversation grew, but its count went from {previous[1]:,} "
                f"tokens to {counted:,}"
            )
        return None


def overflow_in(request: Request, usage: Usage, context: int, count: Count) -> Fault | None:
    """For a server that cuts what does not fit: the fault that any other server would have sent."""
    if usage.input_tokens is None:
        return None
    size = f"the server's context of {context:,} tokens"
    if _was_cut(request, usage.input_tokens, context, count):
        return TooLarge(f"the request does not fit {size}, so the server cut it", "context")
    if (usage.total or 0) > context:
        # The server has forgotten part of the prompt to let the model write on.
        return ModelFailure(f"The reply ran past {size}.", "truncation")
    return None


def hides_a_call(model: ModelSpec, request: Request, empty: Completion, usage: Usage) -> bool:
    """Whether the model wrote a call that the server could not parse, and dropped without a word.

    Ollama does that. Hosted providers are exempt, since some leave thinking out of their counts.
    """
    may_be_local = model.is_local or (model.provider is None and model.api == "chat")
    if not (request.tools and may_be_local) or empty.ending:
        return False
    thought = usage.reasoning_tokens or len(
        _SMALLEST_TOKEN.findall(empty.thinking.encode(errors="replace"))
    )
    return (usage.output_tokens or 0) - thought >= _SHORTEST_CALL_TOKENS


def may_hide_a_cut(model: ModelSpec, completion: Completion) -> bool:
    """Whether only the counts can tell. On Responses, llama.cpp calls every reply completed."""
    may_be_local = model.is_local or model.provider is None
    return may_be_local and model.api == "responses" and completion.finish_reason == "completed"


def _may_be_shortened(request: Request) -> bool:
    """Whether the caller has asked the provider to keep some of the request from the model."""
    declarations = request.source.declarations.values() if request.source else ()
    return (
        request.embeds
        or any(map(request.params.get, ("context_management", "compaction")))
        or request.params.get("truncation") == "auto"
        or any(declared.written.get("defer_loading") for declared in declarations)
    )


def _was_cut(request: Request, counted: int, context: int, count: Count) -> bool:
    """Ollama drops the oldest messages, other than the system's, until the rest fits.

    If that is still too long, it keeps a whole context of it, or in later versions half of one.
    """
    if counted >= context - 1:
        return True
    spoken = [message for message in request.messages if message.role != "system"]
    may_have_dropped = any(counted + _most_tokens(message) > context for message in spoken[:-1])
    may_have_halved = 0 <= counted - context // 2 < _TOKENS_AROUND_A_MESSAGE
    if not (spoken and (may_have_dropped or may_have_halved)):
        return False
    # The count rises with a longer first message only if the server still reads all of it.
    messages = [_longer(each) if each is spoken[0] else each for each in request.messages]
    recounted = count(replace(request, messages=messages, max_output_tokens=1))
    return recounted is not None and recounted <= counted


def _most_tokens(message: Message) -> int:
    calls = (f"{call.name} {call.raw_arguments}" for call in message.calls)
    text = " ".join([message.text, *calls, str(message.echo or "")]).encode(errors="replace")
    around = _TOKENS_AROUND_A_MESSAGE * (1 + len(message.calls))
    of_media = media_tokens.most_tokens(each.media for each in inline_media(message))
    return len(_SMALLEST_TOKEN.findall(text)) + around + of_media


def _longer(message: Message) -> Message:
    content, more = message.content, " and so on"
    return replace(
        message, content=content + more if isinstance(content, str) else (*content, TextPart(more))
    )


def _extends(request: Request, earlier: Request) -> bool:
    shared = len(earlier.texts)
    return (
        len(request.texts) > shared
        and request.tools.names == earlier.tools.names
        and request.texts[:shared] == earlier.texts
        # An agent may take an image out of its history, or shrink it.
        and all(
            now.other_parts == before.other_parts
            for now, before in zip(request.messages, earlier.messages, strict=False)
        )
    )


def _may_drop_thinking(request: Request, earlier: Request) -> bool:
    """Providers keep a model's thinking through its tool calls, and drop it at the user's turn."""
    return any(
        message.role == "user" for message in request.messages[len(earlier.texts) :]
    ) and any(
        message.role == "assistant" and (message.echo or message.calls or "</think" in message.text)
        for message in earlier.messages
    )


def _cut(what: str) -> Fault:
    return Fault(
        f"the server silently {what}. Give it a larger context (Ollama: OLLAMA_CONTEXT_LENGTH) "
        "and a chat template with tool support (llama.cpp: --jinja), or set "
        "`check_prompt_tokens: false` if its counts are wrong",
        reason="prompt_cut",
    )
