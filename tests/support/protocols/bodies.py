"""A scripted reply as each protocol writes it.

`made` holds each call's id, name and arguments as text. `usage` is in Chat Completions form.
"""

import json


def _chat(request, reply, made, usage):
    message = {"role": "assistant", "content": reply.text, "refusal": reply.refusal}
    if reply.thinking:
        message["reasoning_content"] = reply.thinking
    if made:
        message["tool_calls"] = [
            {"id": id_, "type": "function", "function": {"name": name, "arguments": args}}
            for id_, name, args in made
        ]
        message["tool_calls"][0] |= reply.first_call_fields
    finish_reason = reply.finish_reason or ("tool_calls" if made else "stop")
    choice = {"index": 0, "message": message | reply.message_fields, "finish_reason": finish_reason}
    body = _named(request) | {"object": "chat.completion", "created": 1, "choices": [choice]}
    return body | ({"usage": usage} if usage else {})


def _responses(request, reply, made, usage):
    parts = [{"type": "output_text", "text": reply.text, "annotations": []}] * bool(reply.text)
    parts += [{"type": "refusal", "refusal": reply.refusal}] * bool(reply.refusal)
    output = list(reply.leading_items)
    if reply.thinking:
        summary = [{"type": "summary_text", "text": reply.thinking}]
        output.append({"type": "reasoning", "id": "rs_1", "summary": summary})
    if parts:
        message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed"}
        output.append(message | {"content": parts})
    output += [
        {"type": "function_call", "id": f"fc_{id_}", "call_id": id_, "name": n, "arguments": args}
        for id_, n, args in made
    ]
    body = _named(request) | {"object": "response", "status": "completed", "error": None}
    body |= {"created_at": 1, "parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    if reply.finish_reason not in (None, "stop", "tool_calls"):
        reason = reply.finish_reason.replace("length", "max_output_tokens")
        body |= {"status": "incomplete", "incomplete_details": {"reason": reason}}
    if usage:
        body["usage"] = {
            name.replace("prompt", "input").replace("completion", "output"): value
            for name, value in usage.items()
        }
    return body | {"output": output}


def _messages(request, reply, made, usage):
    blocks = []
    if reply.thinking is not None:
        signature = reply.signature or "c2lnbmVk"
        blocks.append({"type": "thinking", "thinking": reply.thinking, "signature": signature})
    blocks += [{"type": "text", "text": reply.text}] * bool(reply.text)
    blocks += [
        {"type": "tool_use", "id": id_, "name": name, "input": json.loads(args)}
        for id_, name, args in made
    ]
    body = _named(request) | {"type": "message", "role": "assistant", "content": blocks}
    body["stop_reason"] = reply.finish_reason or ("tool_use" if made else "end_turn")
    if usage:
        cache = usage.get("prompt_tokens_details", {})
        read, written = cache.get("cached_tokens", 0), cache.get("cache_write_tokens", 0)
        for_an_hour = cache.get("cache_write_1h_tokens", 0)
        body["usage"] = {
            "input_tokens": usage["prompt_tokens"] - read - written,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": written,
            "cache_creation": {
                "ephemeral_5m_input_tokens": written - for_an_hour,
                "ephemeral_1h_input_tokens": for_an_hour,
            },
            "output_tokens": usage["completion_tokens"],
            "service_tier": "standard",
        }
    return body


def _gemini(request, reply, made, usage):
    parts = [{"text": reply.thinking, "thought": True}] * bool(reply.thinking)
    parts += [{"text": reply.text}] * bool(reply.text)
    calls = [{"functionCall": {"name": name, "args": json.loads(args)}} for _, name, args in made]
    if calls and reply.signature:
        calls[0]["thoughtSignature"] = reply.signature
    candidate = {"finishReason": reply.finish_reason or "STOP", "index": 0}
    if parts or calls:
        candidate["content"] = {"role": "model", "parts": parts + calls}
    body = {"candidates": [candidate], "modelVersion": request.model}
    if usage:
        thoughts = usage.get("completion_tokens_details", {}).get("reasoning_tokens", 0)
        counts = {
            "promptTokenCount": usage["prompt_tokens"],
            "cachedContentTokenCount": usage.get("prompt_tokens_details", {}).get("cached_tokens"),
            "candidatesTokenCount": usage["completion_tokens"] - thoughts,
            "thoughtsTokenCount": thoughts,
            "totalTokenCount": usage["total_tokens"],
        }
        body["usageMetadata"] = {name: count for name, count in counts.items() if count}
    return body


def _named(request):
    return {"id": f"reply-{request.number}", "model": request.model}


BODIES = {"chat": _chat, "responses": _responses, "messages": _messages, "gemini": _gemini}
