"""What providers' errors are known to mean. The first rule that fits decides.

Status codes alone mislead: a 429 may be a passing limit, an empty account or a request that can
never fit, and llama.cpp sends a 500 both for its own full cache and for the model's bad output.
An error that no rule knows is left to its status, and is never held against the model.
"""

from dataclasses import KW_ONLY, dataclass
from enum import Enum, auto


class Meaning(Enum):
    # The model's own failure, which is scored.
    MALFORMED_CALL = auto()
    OUTPUT_LIMIT = auto()
    FILTERED = auto()
    # The request can never fit.
    TOO_MANY_TOOLS = auto()
    OVER_CONTEXT = auto()
    OVER_TOKEN_LIMIT = auto()
    # It counts only for a request that holds an image or a file.
    NO_ATTACHMENTS = auto()
    # Nothing will work until the user acts.
    NO_MONEY = auto()
    BAD_KEY = auto()
    ACCOUNT_BARRED = auto()
    NO_MODEL = auto()
    NEEDS_RESPONSES = auto()
    # It concerns this request, and another try would meet the same answer.
    REFUSED = auto()
    # It will pass.
    RATE_LIMITED = auto()
    SERVER_FULL = auto()
    OVERLOADED = auto()


@dataclass(frozen=True)
class Rule:
    meaning: Meaning
    # Who sends it, and where that is recorded.
    source: str
    _: KW_ONLY
    # A regular expression for the whole of one of the error's codes. Case never counts.
    code: str | None = None
    # A regular expression to find in the message. Either it or `code` is enough.
    says: str | None = None
    # Further conditions: the error's `param`, its status, and the model's `api`.
    param: str | None = None
    statuses: tuple[int, ...] = ()
    api: str | None = None


def _coded(meaning: Meaning, source: str, *codes: str) -> Rule:
    """A gateway may keep the provider's code only as a word in its own message."""
    either = "|".join(codes)
    return Rule(meaning, source, code=either, says=rf"\b(?:{either})\b")


_M = Meaning
_ANTHROPIC = "Anthropic's API reference, on errors"
_GEMINI_ENDINGS = "Gemini, FinishReason in google-genai"
_WORDING = "a common wording; no record of its sender"

RULES = (
    # The model's output could not be read. These come first, since they quote that output.
    _coded(_M.MALFORMED_CALL, "Groq, groq-typescript#28", "tool_use_failed"),
    _coded(_M.MALFORMED_CALL, "Groq, users' reports", "output_parse_failed"),
    _coded(_M.MALFORMED_CALL, _GEMINI_ENDINGS, "MALFORMED_FUNCTION_CALL", "MALFORMED_RESPONSE"),
    Rule(_M.MALFORMED_CALL, "llama.cpp#20761, #27025", says=r"failed to parse input at pos"),
    Rule(
        _M.MALFORMED_CALL,
        "llama.cpp and Ollama, users' reports",
        says=r"(error parsing|failed to parse) tool call"
        r"|output that does not match the expected \S+ format",
    ),
    Rule(
        _M.OUTPUT_LIMIT,
        "OpenAI's reasoning models and Groq, users' reports",
        says=r"(max[_ ](completion[_ ]|output[_ ])?tokens|output (token )?limit)"
        r"( limit)? (was |has been )?reached",
    ),
    Rule(
        _M.MALFORMED_CALL, "Groq, users' reports", code="json_validate_failed", statuses=(200, 400)
    ),
    # Money.
    _coded(
        _M.NO_MONEY,
        "OpenAI, session_turn_error.py in its SDK; shell_gpt#653",
        "insufficient_quota",
        "credit_balance_exhausted",
        "billing_hard_limit_reached",
        r"\w*(?:spend|usage)_limit_exceeded",
    ),
    _coded(_M.NO_MONEY, _ANTHROPIC, "billing_error", r"\w*(?:spend|usage)_limit_reached"),
    Rule(
        _M.NO_MONEY,
        "Anthropic, users' reports",
        says=r"credit balance is too low|reached your specified .{0,20}usage limits",
    ),
    Rule(_M.NO_MONEY, "Gemini's daily quota, gemini-cli#8437", code=r".*PerDay.*"),
    Rule(_M.NO_MONEY, "Gemini, users' reports", says=r"credits (are|have been) depleted"),
    Rule(
        _M.NO_MONEY,
        _WORDING,
        says=r"insufficient (account )?(balance|credits?|funds)|(run|are) out of credits"
        r"|used all available credits|(exceeded|reached) (its|your) monthly spending (cap|limit)",
    ),
    # Size.
    Rule(_M.TOO_MANY_TOOLS, "OpenAI, julep#330", code="array_above_max_length", param="tools"),
    Rule(_M.TOO_MANY_TOOLS, "OpenAI, julep#330", says=r"tools'?: array too long"),
    Rule(_M.TOO_MANY_TOOLS, "Groq, ha-groq-cloud-api#25", says=r"'tools' ?: maximum number of"),
    Rule(_M.TOO_MANY_TOOLS, "Gemini, gemini-cli#19083", says=r"at most \d+ function declarations"),
    Rule(_M.TOO_MANY_TOOLS, _WORDING, says=r"too many tools|at most \d+ tools|maximum tools limit"),
    _coded(_M.OVER_CONTEXT, "OpenAI, langchain-openai's base.py", "context_length_exceeded"),
    _coded(_M.OVER_CONTEXT, "llama.cpp's server", "exceed_context_size_error"),
    # Every request in flight gets this when the cache that they share is full.
    Rule(
        _M.SERVER_FULL,
        "llama.cpp#16736, #23652",
        says=r"context size has been exceeded|failed to find (free space in the kv|a memory slot)",
    ),
    Rule(_M.OVER_CONTEXT, "Gemini, users' reports", says=r"input token count.{0,40}exceeds"),
    Rule(
        _M.OVER_CONTEXT,
        "Anthropic and Bedrock, users' reports",
        says=r"(prompt|input) is too long|exceed context limit",
    ),
    Rule(
        _M.OVER_CONTEXT,
        "vLLM, Mistral and xAI, users' reports",
        says=r"maximum (context|prompt) length|longer than the maximum model length",
    ),
    # It has taken the prompt's length from the context, to find the room for the reply.
    Rule(_M.OVER_CONTEXT, "vLLM, users' reports", says=r"max_tokens must be at least 1, got (-|0)"),
    Rule(
        _M.OVER_CONTEXT,
        _WORDING,
        says=r"(exceeds?|longer than|greater than) the (model's )?(available |maximum )?context"
        r"|input tokens exceed|reduce the length of the messages"
        r"|context (length|window) (is |was )?exceeded|loaded with context length of only",
    ),
    Rule(
        _M.OVER_TOKEN_LIMIT,
        "OpenAI, continue#11717; Groq, koassistant#106",
        says=r"request too large",
    ),
    Rule(_M.OVER_TOKEN_LIMIT, _ANTHROPIC, code="request_too_large"),
    # Policy.
    Rule(_M.REFUSED, "OpenAI's SDK; it concerns one run", code="misalignment_policy_violation"),
    Rule(
        _M.FILTERED,
        "OpenAI's SDK; Azure, users' reports",
        code=r"content_filter|content_policy_violation|(bio|cyber)_policy"
        r"|ResponsibleAIPolicyViolation",
        says=r"\b(content_filter|content_policy_violation|bio_policy)\b|flagged as potentially",
        statuses=(200, 400, 403),
    ),
    Rule(
        _M.FILTERED,
        "Anthropic, users' reports",
        says=r"output blocked by content filtering policy",
        statuses=(200, 400),
    ),
    Rule(
        _M.FILTERED,
        "OpenRouter's guide to errors",
        says=r"your input was flagged",
        statuses=(200, 403),
    ),
    # The account, the key and the model.
    _coded(_M.BAD_KEY, "OpenAI's SDK", "invalid_api_key"),
    _coded(_M.BAD_KEY, _ANTHROPIC, "authentication_error"),
    Rule(
        _M.BAD_KEY,
        "Gemini and xAI, which send it as a 400; users' reports",
        code="API_KEY_INVALID",
        says=r"API key (not valid|expired)|(valid|incorrect) API key",
    ),
    Rule(_M.ACCOUNT_BARRED, _GEMINI_ENDINGS, code="PUP_LIMITED_DISABLED"),
    Rule(
        _M.ACCOUNT_BARRED,
        "OpenAI, users' reports",
        code=r"unsupported_(country_)?region\w*|account_deactivated",
    ),
    Rule(_M.REFUSED, _GEMINI_ENDINGS, code="MISSING_THOUGHT_SIGNATURE"),
    Rule(
        _M.NO_ATTACHMENTS,
        "OpenRouter, nexu#733; Ollama#17301; vLLM, openwiki#63; llama.cpp, users' reports",
        says=r"(support|required for) (image|file|pdf|vision|multimodal)|part type"
        r"|(image input|images|multimodal) (is |are )?not supported|unsupported content",
        statuses=(200, 400, 404, 500, 501),
    ),
    Rule(
        _M.NO_ATTACHMENTS,
        "Ollama, kilocode#11878; and any refusal that speaks of such a part",
        says=r"\b(image(s|_url)?|vision|multi-?modal|modalit\w+|pdfs?|documents?|files?|mime)\b"
        r"|input_(image|file)|media.type|text.only|invalid message format"
        r"|content.{0,20}(must|should) be a (valid )?string|(invalid|unsupported) content",
        statuses=(400, 415, 422),
    ),
    Rule(
        _M.REFUSED,
        "OpenRouter, which sends it as a 404; users' reports",
        says=r"no endpoints found that (support|can handle)",
    ),
    Rule(
        _M.NEEDS_RESPONSES,
        "OpenAI, openai-openapi#541",
        says=r"v1/responses",
        statuses=(400, 404),
        api="chat",
    ),
    _coded(
        _M.NO_MODEL,
        "OpenAI, Groq and Azure, users' reports",
        "model_not_found",
        "model_decommissioned",
        "DeploymentNotFound",
    ),
    Rule(_M.NO_MODEL, "OpenRouter, users' reports", says=r"is not a valid model"),
    # Inside a stream these come with no status of their own.
    _coded(_M.RATE_LIMITED, "OpenAI's guide to rate limits", "rate_limit_exceeded", "slow_down"),
    _coded(_M.RATE_LIMITED, _ANTHROPIC, "rate_limit_error"),
    Rule(_M.RATE_LIMITED, "Gemini, gemini-cli#8437", code="RESOURCE_EXHAUSTED"),
    Rule(_M.OVERLOADED, _ANTHROPIC, code="overloaded_error"),
    Rule(_M.OVERLOADED, "DeepSeek, users' reports", code="insufficient_system_resource"),
)
