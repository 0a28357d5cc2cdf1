"""A reply's body as the events of a stream, with its text in small pieces."""

import json

_PIECE = 7


def server_sent(event):
    if isinstance(event, str):
        return f"data: {event}\n\n".encode()
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event, ensure_ascii=False)}\n\n".encode()


def _pieces(text):
    return [text[start : start + _PIECE] for start in range(0, len(text or ""), _PIECE)]


def _chat(body, request):
    [choice] = body["choices"]
    message, deltas = choice["message"], [{"role": "assistant", "content": ""}]
    for name in ("reasoning_content", "reasoning", "content", "refusal"):
        deltas += [{name: piece} for piece in _pieces(message.get(name))]
    for index, call in enumerate(message.get("tool_calls", ())):
        opening = call | {"index": index, "function": call["function"] | {"arguments": ""}}
        rest = _pieces(call["function"]["arguments"])
        pieces = [opening, *({"index": index, "function": {"arguments": p}} for p in rest)]
        deltas += [{"tool_calls": [piece]} for piece in pieces]
    choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
    choices.append({"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]})
    chunk = body | {"object": "chat.completion.chunk", "usage": None}
    events = [chunk | {"choices": [each]} for each in choices]
    if request.body.get("stream_options", {}).get("include_usage"):
        events.append(chunk | {"choices": [], "usage": body.get("usage")})
    return [*events, "[DONE]"]


def _responses(body, request):
    begun = body | {"status": "in_progress", "output": [], "usage": None}
    events = [{"type": "response.created", "response": begun}]
    for index, item in enumerate(body["output"]):
        at = {"output_index": index, "item_id": item["id"]}
        blank = {name: type(item[name])() for name in ("content", "arguments") if name in item}
        events.append({"type": "response.output_item.added", "item": item | blank} | at)
        for piece in _pieces(item.get("arguments")):
            events.append({"type": "response.function_call_arguments.delta", "delta": piece} | at)
        for place, part in enumerate(item.get("content", ())):
            within = at | {"content_index": place}
            events.append(
                {"type": "response.content_part.added", "part": part | {"text": ""}} | within
            )
            delta = {"type": "response.output_text.delta", "logprobs": []} | within
            events += [delta | {"delta": piece} for piece in _pieces(part.get("text"))]
        events.append({"type": "response.output_item.done", "item": item} | at)
    events.append({"type": f"response.{body['status']}", "response": body})
    return [event | {"sequence_number": number} for number, event in enumerate(events)]


def _messages(body, request):
    usage = body["usage"]
    begun = body | {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
    events = [{"type": "message_start", "message": begun}, {"type": "ping"}]
    for index, block in enumerate(body["content"]):
        if block["type"] == "tool_use":
            blank, pieces = {"input": {}}, _pieces(json.dumps(block["input"]))
            deltas = [{"type": "input_json_delta", "partial_json": p} for p in ["", *pieces]]
        else:
            names = [name for name in ("text", "thinking", "signature") if name in block]
            blank = dict.fromkeys(names, "")
            deltas = [
                {"type": f"{name}_delta", name: piece}
                for name in names
                for piece in ([block[name]] if name == "signature" else _pieces(block[name]))
            ]
        events += [
            {"type": "content_block_start", "index": index, "content_block": block | blank},
            *({"type": "content_block_delta", "index": index, "delta": each} for each in deltas),
            {"type": "content_block_stop", "index": index},
        ]
    totals = {"input_tokens": None, "output_tokens": usage["output_tokens"]}
    ending = {"stop_reason": body["stop_reason"], "stop_sequence": None}
    return [
        *events,
        {"type": "message_delta", "delta": ending, "usage": totals},
        {"type": "message_stop"},
    ]


def _gemini(body, request):
    [candidate] = body["candidates"]
    pieces = [
        piece
        for part in candidate.get("content", {}).get("parts", ())
        for piece in [part | {"text": text} for text in _pieces(part.get("text"))] or [part]
    ]
    so_far = {"usageMetadata": {"promptTokenCount": request.prompt_tokens}}
    events = [
        body | so_far | {"candidates": [{"content": {"role": "model", "parts": [piece]}}]}
        for piece in pieces
    ]
    return [*events, body | {"candidates": [{"finishReason": candidate["finishReason"]}]}]


EVENTS = {"chat": _chat, "responses": _responses, "messages": _messages, "gemini": _gemini}
