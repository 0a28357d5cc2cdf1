"""The most that one request can cost, whatever fields its caller has put in it."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any

from sweepbench.llm import media_tokens, prices
from sweepbench.llm.request_size import EncodedRequest
from sweepbench.protocols.attachments import inline_media
from sweepbench.protocols.completion import Usage
from sweepbench.protocols.request import OUTPUT_CAP_PARAMS, Request
from sweepbench.spec.model import ModelSpec

# Field names are compared in lower case and without underscores, to cover Gemini's spellings too.
_COPIES = {"n", "bestof", "ncmpl", "candidatecount", "numreturnsequences"}
_CAPS = {
    *("maxtokens", "maxcompletiontokens", "maxoutputtokens", "maxnewtokens"),
    *("npredict", "numpredict"),
}
_OTHER_MODELS = {"model", "models", "fallbacks"}
# Some servers bill this much thinking on top of the cap.
_THINKING_BUDGETS = {"thinkingbudget", "thinkingtokenbudget", "reasoningbudget"}
# Under a budget a caller may send only these, and the fields above. Any other may bring in input
# that the request does not hold, or work that is billed apart from tokens.
_BOUNDED = {
    # How tokens are drawn
    *("temperature", "topp", "topk", "minp", "topa", "typicalp", "seed", "randomseed"),
    *("frequencypenalty", "presencepenalty", "repetitionpenalty", "repeatpenalty", "logitbias"),
    *("stop", "stopsequences", "stoptokenids", "mintokens", "numctx"),
    # The form of the reply
    *("responseformat", "text", "verbosity", "outputconfig", "outputformat", "format", "grammar"),
    *("responsemimetype", "responseschema", "responsejsonschema", "structuredoutputs"),
    *("guidedjson", "guidedregex", "guidedchoice", "guidedgrammar"),
    *("logprobs", "toplogprobs", "responselogprobs", "include", "stream", "streamoptions"),
    *("dimensions", "encodingformat"),
    # Thinking that counts towards the cap
    *("reasoning", "reasoningeffort", "reasoningformat", "includereasoning"),
    *("thinking", "thinkingconfig", "think", "chattemplatekwargs"),
    # Tools, whose kinds are checked one by one
    *("tools", "toolchoice", "toolconfig", "paralleltoolcalls", "maxtoolcalls"),
    # What `upper_bound` prices
    *("servicetier", "speed", "inferencegeo", "prediction", "contextmanagement", "truncation"),
    *("cachecontrol", "promptcachekey", "promptcacheretention", "promptcacheoptions"),
    # Labels and storage
    *("user", "metadata", "clientmetadata", "labels", "safetyidentifier", "safetysettings"),
    *("store", "keepalive", "usage"),
}
# The objects in which providers nest their settings. Any other may be the caller's own data.
_GROUPS = {"extrabody", "generationconfig", "options", "parameters", "samplingparams"}


def upper_bound(model: ModelSpec, encoded: EncodedRequest) -> Decimal | None:
    """None if the model's price or output cap is not known."""
    if prices.is_free(model):
        return Decimal(0)
    if prices.needs_a_cap(model):
        return None
    request = encoded.request
    params = {**model.params, **request.params}
    settings = [*_settings(params)]
    # A wire lowers the usual caps to the model's. It passes any other spelling on as it is.
    caps = [_number(v) for name, v, is_lowered in settings if name in _CAPS and not is_lowered]
    copies = [_number(value) for name, value, _ in settings if name in _COPIES]
    thinking = [_number(value) for name, value, _ in settings if name in _THINKING_BUDGETS]
    cap = max([model.max_output_tokens or 0, *caps])
    output = (cap + max([0, *thinking])) * max([1, *copies])
    if any(name == "prediction" for name, _, _ in settings):
        # A prediction that the model rejects is billed as output.
        output += encoded.text_bytes
    links = sum(kind.endswith(("image", "image_url")) for kind in _unmeasured_parts(request))
    tokens = encoded.most_text_tokens + links * media_tokens.MOST_PER_IMAGE
    if encoded.media:
        tokens += media_tokens.most_tokens(encoded.media, media_tokens.most_per_page(model))
    kept_long = tokens if b'"1h"' in encoded.body or b'"12h"' in encoded.body else 0
    # A workspace may send every call to the dearer region, whatever the request says.
    region = "us" if model.api == "messages" else None
    costs = [
        prices.cost_of(model, replace(usage, service_tier=tier, region=region))
        # A provider may serve a request at the standard tier whatever it asks for.
        for tier in {prices.tier_in(params) or "default", "default"}
        # Writing to a cache can cost more than plain input, and a spec may price reading higher.
        for usage in (
            Usage(tokens, output),
            Usage(tokens, output, cached_tokens=tokens),
            Usage(tokens, output, cache_write_tokens=tokens, long_cache_write_tokens=kept_long),
        )
    ]
    return max((cost for cost in costs if cost is not None), default=None)


def other_model_in(model: ModelSpec, request: Request) -> Any:
    """Any model that the caller asks for in place of this one, which has its label and price."""
    asked = (value for name, value in _callers_own(model, request) if name in _OTHER_MODELS)
    return next((value for value in asked if value not in (model.model, [model.model])), None)


def unbounded_part(model: ModelSpec, request: Request) -> str | None:
    """What the caller has put in the request whose cost `upper_bound` cannot cover."""
    tools: list[Mapping[str, Any]] = list(request.tools.definitions)
    tools += [{"type": name} for name in request.source.hosted_tools] if request.source else []
    for name, value in _callers_own(model, request):
        if not _is_bounded(name, value):
            return f"the field {_spelling(name, request.params)}"
        if name == "tools" and isinstance(value, list):
            tools += [tool for tool in value if isinstance(tool, Mapping)]
    for tool in tools:
        if (kind := tool.get("type", "function")) not in ("function", "custom"):
            return f"the provider's own tool {kind}"
    unsized = (kind for kind in _unmeasured_parts(request) if "file" in kind or kind == "document")
    return next((f"an attached {kind}" for kind in unsized), None)


def _is_bounded(name: str, value: Any) -> bool:
    if name in _CAPS | _THINKING_BUDGETS:
        # A negative number lifts the limit.
        return _number(value) >= 0
    if name == "contextmanagement":
        # Compaction is a further call to the model, which is billed beside this one.
        return "compact" not in str(value)
    if name in ("modalities", "responsemodalities"):
        return str(value).lower() == "['text']"
    is_switched_off = value is False or value == []
    return is_switched_off or name in _BOUNDED | _COPIES | _OTHER_MODELS


def _settings(params: Mapping[str, Any], *, on_top: bool = True) -> Iterator[tuple[str, Any, bool]]:
    """Each field's plain name and value, and whether a wire holds it to the model's cap."""
    for key, value in params.items():
        name = _plain(key)
        if name in _GROUPS and isinstance(value, Mapping):
            yield from _settings(value, on_top=on_top and key == "extra_body")
        elif value is not None:
            yield name, value, on_top and key in OUTPUT_CAP_PARAMS


def _callers_own(model: ModelSpec, request: Request) -> list[tuple[str, Any]]:
    """What the spec itself sets is the user's choice, and its price is the user's to state."""
    if not request.params:
        return []
    of_spec = [(name, value) for name, value, _ in _settings(model.params)]
    return [(n, value) for n, value, _ in _settings(request.params) if (n, value) not in of_spec]


def _unmeasured_parts(request: Request) -> Iterator[str]:
    """The type of each part that is neither text nor an image or a PDF of a known size."""
    for message in request.messages:
        if parts := message.other_parts:
            kinds = Counter(str(part.block.get("type")) for part in parts)
            yield from (kinds - Counter(each.kind for each in inline_media(message))).elements()


def _spelling(name: str, params: Mapping[str, Any]) -> str:
    nested = (key for value in params.values() if isinstance(value, Mapping) for key in value)
    return next((key for key in (*params, *nested) if _plain(key) == name), name)


def _plain(key: Any) -> str:
    return str(key).replace("_", "").lower()


def _number(value: Any) -> int:
    """Some servers take "5" for 5. They refuse what is no number, so that costs nothing."""
    try:
        return int(min(float(value), 2**31))
    except (TypeError, ValueError, OverflowError):
        return 0
