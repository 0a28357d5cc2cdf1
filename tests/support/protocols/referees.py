"""The makers' SDKs, as judges of whether a request is in their protocol."""

import json
from collections.abc import Iterator
from functools import cache

from pydantic import TypeAdapter


def check_request(api, body):
    """Raises unless the SDK's types take the body, and have a place for every field in it."""
    if api == "gemini":
        return _check_gemini(dict(body))
    adapter = _adapter(api, bool(body.get("stream")))
    # What the types do not know is dropped, so the result differs from the body.
    assert _unrolled(adapter.validate_python(body)) == body
    return None


@cache
def _adapter(api, streams):
    if api == "messages":
        from anthropic.types import message_create_params as params

        stem = "MessageCreateParams"
    elif api == "responses":
        from openai.types.responses import response_create_params as params

        stem = "ResponseCreateParams"
    else:
        from openai.types.chat import completion_create_params as params

        stem = "CompletionCreateParams"
    return TypeAdapter(getattr(params, f"{stem}{'' if streams else 'Non'}Streaming"))


def _unrolled(value):
    """Pydantic checks an Iterable only as it is read."""
    if isinstance(value, dict):
        return {name: _unrolled(item) for name, item in value.items()}
    return [*map(_unrolled, value)] if isinstance(value, list | Iterator) else value


def _check_gemini(body):
    from google.genai import types

    kinds = {
        "contents": list[types.Content],
        "systemInstruction": types.Content,
        "tools": list[types.Tool],
        "toolConfig": types.ToolConfig,
        "generationConfig": types.GenerationConfig,
        "safetySettings": list[types.SafetySetting],
        "serviceTier": types.ServiceTier,
    }
    for name, value in body.items():
        TypeAdapter(kinds[name]).validate_json(json.dumps(value))
