"""Reads a provider's error and says which kind of fault it is.

Status codes alone mislead: a 429 may be a passing limit, an empty account or a request that can
never fit, and llama.cpp reports an overflow as a 500. So the body is read first.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sweepbench.keys import redact
from sweepbench.llm.faults import Blocked, Fault, ModelFailure, TooLarge, TransientFault
from sweepbench.llm.limits.headers import retry_after
from sweepbench.spec.model import ModelSpec

# A provider that asks for a longer wait has run out of an hourly or daily allowance.
_LONGEST_WAIT_SECONDS = 600
_LONGEST_MESSAGE = 2000


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_NO_MONEY = _any_of(
    "insufficient_quota",
    "credit_balance_exhausted",
    "(spend|usage)_limit_(exceeded|reached)",
    "billing_hard_limit_reached",
    "credit balance is too low",
    "reached your specified .{0,20}usage limits",
    r"quotaId.{0,80}PerDay",
)
_BAD_KEY = _any_of("invalid_api_key", "API_KEY_INVALID", "API key not valid", "valid API key")
_NO_MODEL = _any_of(
    "model_not_found", "model_decommissioned", "DeploymentNotFound", "is not a valid model"
)
_TOO_MANY_TOOLS = _any_of(
    r"tools'?: array too long",
    r"array_above_max_length.{0,200}\"param\": \"tools\"",
    r"\"param\": \"tools\".{0,200}array_above_max_length",
    r"'tools' ?: maximum number of items",
    r"at most \d+ (function declarations|tools)",
    "too many tools",
)
_OVER_CONTEXT = _any_of(
    "context_length_exceeded",
    "exceed_context_size",
    "context size has been exceeded",
    "maximum context length",
    r"exceeds? the (model's )?(available )?context",
    "exceed context limit",
    r"input token count.{0,40}exceeds",
    "input tokens exceed",
    r"(prompt|input) is too long",
    "longer than the maximum model length",
    "reduce the length of the messages",
)
_OVER_TOKEN_LIMIT = _any_of("request too large")
_MALFORMED_CALL = _any_of(
    "tool_use_failed",
    "MALFORMED_FUNCTION_CALL",
    "error parsing tool call",
    "failed to parse tool call",
)
_FILTERED = _any_of(
    "content_filter", "content_policy_violation", "flagged as potentially", "flagged_input"
)
_RATE_LIMITED = _any_of("rate_limit_(exceeded|error)")


@dataclass(frozen=True)
class WrongApi:
    """How a provider says that the model needs another protocol, and what the user should do."""

    pattern: re.Pattern[str]
    # `{message}` stands for the provider's words.
    advice: str


def classify(
    model: ModelSpec,
    status: int,
    headers: Mapping[str, str],
    error: Mapping[str, Any],
    wrong_api: WrongApi | None = None,
) -> Fault | Blocked:
    """`error` is the unwrapped error object. With a status of 200, it came inside a reply."""
    error = dict(error)
    generation = error.pop("failed_generation", None)
    text = json.dumps(error, default=str)[:20_000]
    said = redact(str(error.get("message") or text))[:_LONGEST_MESSAGE]
    message = f"HTTP {status}: {said}"
    generating = status == 200
    if generating and re.fullmatch(r"[45]\d\d", code := str(error.get("code"))):
        status = int(code)
    elif generating and _RATE_LIMITED.search(text):
        status = 429
    wait = retry_after(headers, text)

    if _MALFORMED_CALL.search(text):
        return ModelFailure(str(generation or said), "malformed_call", maybe_billed=generating)
    if _NO_MONEY.search(text) or (status == 402 and wait is None):
        return Blocked(f"its quota or credit is used up ({message}). Add credit or raise the cap.")
    if _TOO_MANY_TOOLS.search(text):
        return TooLarge(message, "tools")
    if _OVER_CONTEXT.search(text):
        return TooLarge(message, "context")
    if status == 413 or _OVER_TOKEN_LIMIT.search(text):
        return TooLarge(message, "token_limit")
    if _FILTERED.search(text) and (generating or status in (400, 403)):
        return ModelFailure(said, "refusal", maybe_billed=generating)
    if status in (401, 403) or _BAD_KEY.search(text):
        return Blocked(_bad_key(model, status, error))
    if wrong_api and status in (400, 404) and wrong_api.pattern.search(text):
        return Blocked(wrong_api.advice.format(message=message))
    if status == 404 or _NO_MODEL.search(text):
        return Blocked(
            f"{model.base_url} does not know the model {model.model!r} ({message}). "
            "Check `model` and `base_url`."
        )
    if 300 <= status < 400:
        return Blocked(
            f"{model.base_url} redirects (HTTP {status}), and a key is never sent on. "
            "Set `base_url` to the final address."
        )
    if wait is not None and wait > _LONGEST_WAIT_SECONDS:
        return Blocked(f"the provider asks to wait {wait / 60:.0f} minutes ({message}).")
    if status in (402, 429):
        return TransientFault(message, reason="rate_limit", retry_after=wait)
    advice = headers.get("x-should-retry")
    if advice == "true" or (advice != "false" and (status in (200, 408, 409) or status >= 500)):
        # A gateway that timed out cannot know whether the model went on working.
        return TransientFault(
            message, retry_after=wait, maybe_billed=generating or status in (504, 524)
        )
    return Fault(message, reason="request_refused", maybe_billed=generating)


def _bad_key(model: ModelSpec, status: int, error: dict[str, Any]) -> str:
    # The provider's own words are left out, because they often quote part of the key.
    code = str(error.get("code") or "")
    said = f"HTTP {status}, {code}" if re.fullmatch(r"[A-Za-z_]{1,64}", code) else f"HTTP {status}"
    if model.api_key_env is None:
        return f"it needs an API key ({said}). Name the key's variable in `api_key_env`."
    return (
        f"the API key in {model.api_key_env} was refused as invalid or unauthorized "
        f"({said}). Set a key that may use this model."
    )
