"""One request in the form of each protocol, whole and damaged."""

import copy
import json
import random

import pytest

from tests.agents.gateway.harness import (
    CHAT_TOOLS,
    SCHEMA,
    STOCK_TOOL,
    serving,
    shop_job,
)
from tests.support.replies import raw, text

IMAGE = "data:image/png;base64,aGk="
BODIES = {
    "/chat/completions": {
        "messages": [
            {"role": "user", "content": [{"type": "image_url", "image_url": {"url": IMAGE}}]},
            {
                "role": "assistant",
                "tool_calls": [{"id": "a", "function": {"name": "stock", "arguments": "{}"}}],
            },
            {"role": "tool", "tool_call_id": "a", "content": "3"},
        ],
        "tools": CHAT_TOOLS,
        "tool_choice": "required",
        "max_tokens": 9,
        "response_format": {"type": "json_schema", "json_schema": {"schema": SCHEMA}},
    },
    "/responses": {
        "input": [
            {"role": "user", "content": [{"type": "input_image", "image_url": IMAGE}]},
            {"type": "function_call", "call_id": "a", "name": "stock", "arguments": "{}"},
            {"type": "function_call_output", "call_id": "a", "output": "3"},
        ],
        "tools": [{"type": "function", **STOCK_TOOL}],
        "tool_choice": "required",
        "max_output_tokens": 9,
        "text": {"format": {"type": "json_schema", "schema": SCHEMA}},
    },
    "/messages": {
        "messages": [
            {
                "role": "user",
                "content": [
                    {
                        "type": "image",
                        "source": {"type": "base64", "media_type": "image/png", "data": "aGk="},
                    }
                ],
            },
            {
                "role": "assistant",
                "content": [{"type": "tool_use", "id": "a", "name": "stock", "input": {}}],
            },
            {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": "a", "content": "3"}],
            },
        ],
        "tools": [{"name": "stock", "description": "Count an item.", "input_schema": SCHEMA}],
        "tool_choice": {"type": "any"},
        "max_tokens": 9,
        "output_config": {"format": {"type": "json_schema", "schema": SCHEMA}},
    },
    "/models/m:generateContent": {
        "contents": [
            {"parts": [{"inlineData": {"mimeType": "image/png", "data": "aGk="}}]},
            {"role": "model", "parts": [{"functionCall": {"name": "stock", "args": {}}}]},
            {"parts": [{"functionResponse": {"name": "stock", "response": {"output": "3"}}}]},
        ],
        "tools": [{"functionDeclarations": [STOCK_TOOL]}],
        "toolConfig": {"functionCallingConfig": {"mode": "ANY"}},
        "generationConfig": {"maxOutputTokens": 9, "responseSchema": SCHEMA},
    },
}
REPLIES = {
    "chat": {"choices": [{"message": {"content": "OK"}}]},
    "responses": {"output": [{"type": "message", "content": [{"text": "OK"}]}]},
    "messages": {"content": [{"type": "text", "text": "OK"}]},
    "gemini": {"candidates": [{"content": {"parts": [{"text": "OK"}]}}]},
}


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    return shop_job(tmp_path_factory.mktemp("shop"), max_turns=500)


def test_one_request_in_three_other_protocols_reaches_the_model_as_the_same(job):
    with serving(job, text()) as served:
        assert [served.post(path, body).status for path, body in BODIES.items()] == [200] * 4
    assert served.requests[1].raw == served.requests[2].raw
    sent = served.requests[1].body
    assert served.requests[3].body == json.loads(
        served.requests[1].raw.replace(b'"a"', b'"call_0_0"')
    )
    assert sent["messages"][0]["content"] == [{"type": "image_url", "image_url": {"url": IMAGE}}]
    assert (sent["tool_choice"], sent["tools"]) == ("required", CHAT_TOOLS)
    assert sent["response_format"]["json_schema"]["schema"] == SCHEMA
    assert 9 in (sent.get("max_tokens"), sent.get("max_completion_tokens"))


@pytest.mark.sample(4)
@pytest.mark.parametrize("api", REPLIES)
@pytest.mark.parametrize("path", BODIES)
def test_a_damaged_request_is_served_or_refused_and_never_ends_the_run(job, path, api):
    chance = random.Random(api)
    with serving(job, raw(REPLIES[api]), api=api) as served:
        statuses = set()
        for _ in range(25):
            body = holder = copy.deepcopy(BODIES[path])
            while True:
                key = chance.choice([*holder] if isinstance(holder, dict) else range(len(holder)))
                if (
                    not (isinstance(holder[key], dict | list) and holder[key])
                    or chance.random() < 0.3
                ):
                    break
                holder = holder[key]
            holder[key] = chance.choice([None, 7, -1, "x", [], [7], {}, {"type": []}, True])
            statuses.add(served.post(path, body).status)
            assert served.episode.fault is None, body
    assert statuses == {200, 400}
