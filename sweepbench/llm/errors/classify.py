"""Turns a provider's error into the fault that decides what becomes of the job."""

import re
from collections.abc import Mapping
from types import MappingProxyType

from sweepbench.credentials.keys import redact_with_fragments
from sweepbench.llm.errors.echo import OwnWords
from sweepbench.llm.errors.reading import ProviderError
from sweepbench.llm.errors.rules import RULES, Meaning, Rule
from sweepbench.llm.faults import Blocked, Fault, ModelFailure, TooLarge, TransientFault
from sweepbench.llm.limits.headers import duration, retry_after
from sweepbench.llm.request_size import EncodedRequest
from sweepbench.spec.model import ModelSpec

# A provider that asks for a longer wait has run out of an hourly or daily allowance.
_LONGEST_WAIT_SECONDS = 600
_LONGEST_MESSAGE = 2000
_BY_STATUS = {
    401: Meaning.BAD_KEY,
    404: Meaning.NO_MODEL,
    413: Meaning.OVER_TOKEN_LIMIT,
    429: Meaning.RATE_LIMITED,
}
_PASSING = (Meaning.RATE_LIMITED, Meaning.SERVER_FULL, Meaning.OVERLOADED)
# These settle a job's result for good. A gateway's notice of a quota or an overload may use the
# same words, such as "output token limit reached", so with its statuses only a code is believed.
_SETTLE_A_RESULT = (
    *(Meaning.MALFORMED_CALL, Meaning.OUTPUT_LIMIT),
    *(Meaning.OVER_CONTEXT, Meaning.TOO_MANY_TOOLS),
)
_NOT_ABOUT_THE_REQUEST = (401, 402, 403, 429, 503, 529)


def classify(
    model: ModelSpec,
    error: ProviderError,
    headers: Mapping[str, str] = MappingProxyType({}),
    sent: EncodedRequest | None = None,
) -> Fault | Blocked:
    """What the error repeats of `sent` counts for nothing."""
    status = error.named_status or 200 if error.status == 200 else error.status
    words = OwnWords(error.message, sent)
    wait = duration(error.retry_delay or "") or retry_after(headers, _wait_in(words))
    has_attachments = bool(sent and any(message.other_parts for message in sent.request.messages))
    rule = _find_rule(model, error, status, words, has_attachments)
    meaning = rule.meaning if rule else _meaning_of_status(status, headers, wait)
    if meaning in _PASSING and wait is not None and wait > _LONGEST_WAIT_SECONDS:
        return Blocked(f"the provider asks to wait {wait / 60:.0f} minutes ({_told(error)}).")
    if rule is None and 300 <= status < 400:
        return Blocked(
            f"{model.base_url} redirects (HTTP {status}), and a key is never sent on. "
            "Set `base_url` to the final address."
        )
    fault = _fault(meaning, model, error, wait)
    if isinstance(fault, Fault):
        fault.status = status
        # A 200 means that the model had begun. A gateway that timed out cannot know if it went on.
        fault.maybe_billed |= error.status == 200 or status in (504, 524)
    return fault


def _find_rule(
    model: ModelSpec, error: ProviderError, status: int, words: OwnWords, has_attachments: bool
) -> Rule | None:
    for rule in RULES:
        applies = (
            rule.api in (None, model.api)
            and (has_attachments or rule.meaning is not Meaning.NO_ATTACHMENTS)
            and rule.param in (None, error.param)
            and (not rule.statuses or status in rule.statuses or error.status in rule.statuses)
        )
        may_mislead = rule.meaning in _SETTLE_A_RESULT and status in _NOT_ABOUT_THE_REQUEST
        if applies and (
            (rule.code and any(re.fullmatch(rule.code, c, re.IGNORECASE) for c in error.codes))
            or (rule.says and not may_mislead and any(words.matches(rule.says)))
        ):
            return rule
    return None


def _meaning_of_status(status: int, headers: Mapping[str, str], wait: float | None) -> Meaning:
    if status == 402:
        # OpenRouter asks for a wait when calls in flight have only reserved the credit.
        return Meaning.NO_MONEY if wait is None else Meaning.RATE_LIMITED
    if status in _BY_STATUS:
        return _BY_STATUS[status]
    advice = headers.get("x-should-retry")
    passes = advice == "true" or (
        advice != "false" and (status in (200, 408, 409) or status >= 500)
    )
    return Meaning.OVERLOADED if passes else Meaning.REFUSED


def _fault(
    meaning: Meaning, model: ModelSpec, error: ProviderError, wait: float | None
) -> Fault | Blocked:
    told = _told(error)
    match meaning:
        case Meaning.MALFORMED_CALL:
            return ModelFailure(error.generation or _said(error), "malformed_call")
        case Meaning.OUTPUT_LIMIT:
            return ModelFailure(_said(error), "truncation", maybe_billed=True)
        case Meaning.FILTERED:
            return ModelFailure(_said(error), "refusal")
        case Meaning.TOO_MANY_TOOLS:
            return TooLarge(told, "tools")
        case Meaning.OVER_CONTEXT:
            return TooLarge(told, "context")
        case Meaning.OVER_TOKEN_LIMIT:
            return TooLarge(told, "token_limit")
        case Meaning.NO_ATTACHMENTS:
            return TooLarge(f"the model does not take this image or file ({told})", "attachments")
        case Meaning.NO_MONEY:
            return Blocked(f"its quota or credit is used up ({told}). Add credit or raise the cap.")
        case Meaning.BAD_KEY:
            return Blocked(_bad_key(model, error))
        case Meaning.ACCOUNT_BARRED:
            return Blocked(f"the provider does not serve this account ({told}).")
        case Meaning.NO_MODEL:
            return Blocked(
                f"{model.base_url} does not know the model {model.model!r} ({told}). "
                "Check `model` and `base_url`."
            )
        case Meaning.NEEDS_RESPONSES:
            return Blocked(f"Chat Completions cannot serve it ({told}). Set `api: responses`.")
        case Meaning.REFUSED:
            return Fault(told, reason="request_refused")
        case Meaning.RATE_LIMITED:
            return TransientFault(told, reason="rate_limit", retry_after=wait)
        case Meaning.SERVER_FULL:
            return TransientFault(told, reason="server_full", retry_after=wait)
        case Meaning.OVERLOADED:
            return TransientFault(told, retry_after=wait)


def _wait_in(words: OwnWords) -> str:
    return next((found[0] for found in words.matches(r"(try again|retry) in [\d.hms]+")), "")


def _said(error: ProviderError) -> str:
    said = redact_with_fragments(error.message or error.unread)[:_LONGEST_MESSAGE]
    if error.codes and error.codes[0] not in said:
        return f"{said} [{error.codes[0]}]".strip()
    return said or "(no message)"


def _told(error: ProviderError) -> str:
    return f"HTTP {error.status}: {_said(error)}"


def _bad_key(model: ModelSpec, error: ProviderError) -> str:
    # The provider's own words are left out, because they often quote part of the key.
    codes = [code for code in error.codes[:1] if re.fullmatch(r"[A-Za-z_]{1,64}", code)]
    said = ", ".join([f"HTTP {error.status}", *codes])
    if model.api_key_env is None:
        return f"it needs an API key ({said}). Name the key's variable in `api_key_env`."
    return (
        f"the API key in {model.api_key_env} was refused as invalid or unauthorized "
        f"({said}). Set a key that may use this model."
    )
