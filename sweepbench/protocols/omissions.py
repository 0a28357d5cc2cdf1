"""What a request asks for that its model is not given, so that the run's record can say it."""

from sweepbench.protocols.anthropic.wire import has_room_to_think, has_strict_tools
from sweepbench.protocols.request import Request
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.providers import PARAMS_WITHOUT_COUNTERPART


def left_out(model: ModelSpec, request: Request) -> list[str]:
    """Under the names that the caller knows them by."""
    names = set(request.source.left_out if request.source else ())
    is_claude = model.api == "messages"
    if is_claude and not has_room_to_think(model, request):
        names.add("thinking.budget_tokens")
    if not request.passes_to(model):
        names |= request.params.keys() & PARAMS_WITHOUT_COUNTERPART.get(model.api, ())
        lacks_strict = model.api == "gemini" or (is_claude and not has_strict_tools(request.tools))
        if lacks_strict and any(function.get("strict") for function in request.tools.functions):
            names.add("tools.strict")
        if is_claude and request.response_format and not request.response_format.json_schema:
            names.add("json_object")
    return sorted(names)
