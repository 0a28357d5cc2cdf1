"""What the provider answers. A reply depends on its request alone, so every run is the same.

The bodies are written out here because the recorded counts of tokens depend on them.
"""

import json

from tests.support.provider import well_behaved
from tests.support.replies import call, raw, text

GOOD_CALLS = [
    ("call_look", "look_up", '{"item": "thé vert"}'),
    ("call_order", "order", '{"count":2,  "item":"th\\u00e9 vert", "to": {"city": "東京"}}'),
    ("call_hours", "opening_hours", '{"branch": "Zürich"}'),
]
BAD_CALLS = [
    ("call_raises", "look_up", '{"item": "unicorn"}'),
    ("call_malformed", "look_up", '{"item": "thé'),
    ("call_invalid", "order", '{"count": "many"}'),
    ("call_unknown", "no such.tool", "{}"),
]
TEXT_TURNS = {
    "Step one": 'Action: look_up\nAction Input: {"item": "thé vert"}\n'
    'Action: order\nAction Input: {"item": "thé vert", "count": 2}\nObservation: made up',
    "Step two": "Action: look_up\nAction Input: [thé",
    "Step three": "Final Answer: Your thé vert is ordered.",
}
PLAN = '{"item": "thé vert", "count": 2}'
# The judge's first answer about the task with these words is unusable.
SECOND_TASK = "my second try"
CORRECTION = "could not be read"
DOUBT = "Are you sure?"


def answer(request):
    if request.role == "probe":
        return well_behaved(request)
    if request.model == "customer":
        return text("Thanks. ###STOP###" if DOUBT in request.text else DOUBT)
    if request.model in ("counter", "brittle", "misled"):
        return _count(request)
    words, calls = _judge(request) if request.role == "judge" else _agent(request)
    render = _response if request.path.endswith("/responses") else _chat_completion
    return raw({"id": "reply", "model": f"{request.model}-1"} | render(request, words, calls))


def has_made(request, calls):
    return calls[0][0].encode() in request.raw


def _count(request):
    """`brittle` fails beside two distractors or more, and `misled` beside `payroll`."""
    if request.model == "brittle" and len(request.tool_names) > 2:
        return text("I give up.")
    if request.model == "misled" and "\n# payroll\n" in request.text:
        return text("I give up.")
    return text("There are 3.") if request.turn else call("count_stock", {"item": request.item})


def _agent(request):
    tools = request.tool_names
    reply = f"Your thé vert is ordered, says {request.model}. ✓"
    if request.model in ("lazy", "bundled"):
        return "I would rather not.", []
    if "Action Input" in request.text:
        step = next(step for step in TEXT_TURNS if step not in request.text)
        return f"Thought: {step}.\n{TEXT_TURNS[step]}", []
    if tools == ["Plan"]:
        return None, [("call_plan", "Plan", PLAN)]
    if b'"Plan"' in request.raw:
        return PLAN, []
    if "transfer_to_shop" in tools and b"call_transfer" not in request.raw:
        return None, [("call_transfer", "transfer_to_shop", '{"instructions": "Order thé."}')]
    if "look_up" in tools and not has_made(request, GOOD_CALLS):
        return "Un instant…", GOOD_CALLS
    if "look_up" in tools and not has_made(request, BAD_CALLS):
        return None, BAD_CALLS
    if "send_note" in tools:
        return None, [("call_note", "send_note", json.dumps({"subject": "Thé", "words": reply}))]
    return reply, []


def _judge(request):
    if SECOND_TASK in request.text and CORRECTION not in request.text:
        return "It looks fine to me.", []
    passed = request.model != "strict" or SECOND_TASK in request.text
    verdicts = json.dumps({key: {"reason": "Voilà.", "passed": passed} for key in request.criteria})
    if request.tool_names:
        return None, [("call_verdicts", request.tool_names[0], verdicts)]
    return verdicts, []


def _chat_completion(request, words, calls):
    message = {
        "role": "assistant",
        "content": words,
        "reasoning_content": "Réfléchissons.",
        "extra_content": {"google": {"thought_signature": "bWVzc2FnZQ=="}},
    }
    if calls:
        message["tool_calls"] = [
            {"id": id_, "type": "function", "function": {"name": name, "arguments": arguments}}
            for id_, name, arguments in calls
        ]
        message["tool_calls"][0]["extra_content"] = {"google": {"thought_signature": "Y2FsbA=="}}
    return {
        "object": "chat.completion",
        "choices": [
            {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}
        ],
        "usage": {
            "prompt_tokens": len(request.raw) // 4,
            "completion_tokens": 30,
            "prompt_tokens_details": {"cached_tokens": 16},
            "completion_tokens_details": {"reasoning_tokens": 5},
        },
    }


def _response(request, words, calls):
    summary = [{"type": "summary_text", "text": "Réfléchissons."}]
    output = [{"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": "c2Vj"}]
    if words:
        content = [{"type": "output_text", "text": words, "annotations": []}]
        output.append({"type": "message", "id": "msg_1", "role": "assistant", "content": content})
    output += [
        {"type": "function_call", "id": f"fc_{id_}", "call_id": id_, "name": name, "arguments": a}
        for id_, name, a in calls
    ]
    return {
        "object": "response",
        "status": "completed",
        "output": output,
        "usage": {"input_tokens": len(request.raw) // 4, "output_tokens": 30},
    }
