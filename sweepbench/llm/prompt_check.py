"""Catches a server that answers HTTP 200 after dropping the tools or cutting the prompt."""

from functools import cache

from sweepbench.llm.faults import Fault
from sweepbench.protocols.request import Request, fewest_tokens_in

# A few tokenizers join common words, and a small request leaves too little to go by.
_TOLERANCE = 0.9
LEAST_TOKENS_TO_CHECK = 150
# No server's context is smaller, so a count that stalls below this has another cause.
_SMALLEST_CONTEXT = 2000


class PromptCheck:
    """Follows one caller's requests and the token counts that the server gave for them."""

    def __init__(self) -> None:
        self._previous: tuple[Request, int] | None = None
        # Each request repeats the messages of the one before, and they are counted only once.
        self._count = cache(fewest_tokens_in)

    def fault_in(self, request: Request, counted: int | None) -> Fault | None:
        if counted is None:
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


def _extends(request: Request, earlier: Request) -> bool:
    shared = len(earlier.texts)
    return (
        len(request.texts) > shared
        and request.tools.names == earlier.tools.names
        and request.texts[:shared] == earlier.texts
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
