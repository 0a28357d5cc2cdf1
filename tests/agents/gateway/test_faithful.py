"""What the provider gets of an agent's request, and what the agent gets of the provider's reply."""

import copy
import json
from dataclasses import replace

import pytest

from sweepbench.episode.treatments.registry import Treatments
from sweepbench.llm.ledger import MemoryBudget, MemoryLedger
from sweepbench.protocols.request import ToolSet
from sweepbench.spec.model import Price
from tests.agents.gateway.harness import ASK, CHAT_TOOLS, SCHEMA, STOCK_TOOL, serving, shop_job
from tests.agents.gateway.sent import BILLING, MARK, PATHS, SENT
from tests.support.episodes import trail
from tests.support.protocols.referees import check_request
from tests.support.replies import call, calls, raw, render, text

each_api = pytest.mark.parametrize("api", SENT)


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    return shop_job(tmp_path_factory.mktemp("shop"))


def send(job, body, asked, *script, headers=None, **model):
    """The agent's reply, and what was served."""
    with serving(job, *script or [text()], **{"api": asked} | model) as served:
        response = served.post(PATHS[asked], body, headers=headers)
    assert (response.status, served.episode.fault) == (200, None), response.data
    return response.data if body.get("stream") else response.json(), served


def without_model(request):
    return {name: value for name, value in request.body.items() if name != "model"}


@each_api
def test_a_provider_of_the_same_protocol_gets_what_the_agent_sent(job, api):
    _, served = send(job, SENT[api] | {"model": "theirs"}, api)
    [request] = served.requests
    assert (request.model, without_model(request)) == ("mock", SENT[api])
    assert served.run.model_steps[0].left_out == []


@pytest.mark.parametrize(
    ("api", "body"),
    [
        ("responses", {"input": "Hi.", "tools": [{"type": "web_search"}]}),
        ("messages", {"system": "Mine.", "messages": ASK, "max_tokens": 9, "stream": True}),
    ],
)
def test_short_forms_streaming_and_hosted_tools_pass_too(job, api, body):
    assert without_model(send(job, body, api)[1].requests[0]) == body


def test_only_the_headers_that_choose_features_pass(job):
    headers = {"anthropic-beta": "a,b", "anthropic-version": "2026-10-21", "x-mine": "1"}
    sent = send(job, SENT["messages"], "messages", headers=headers)[1].requests[0].headers
    assert [sent.get(name) for name in headers] == ["a,b", "2026-10-21", None]


@pytest.mark.parametrize(
    ("api", "params", "changed"),
    [
        ("chat", {"top_k": 1, "store": None}, {"top_k": 1, "store": None, "max_tokens": 500}),
        (
            "responses",
            {"reasoning_effort": "high"},
            {"reasoning": {"effort": "high", "mode": "pro"}},
        ),
        ("messages", {"top_k": 1}, {"top_k": 1, "thinking": None, "max_tokens": 500}),
        (
            "gemini",
            {"top_k": 1},
            {"generationConfig": {"topK": 1, "maxOutputTokens": 500, "responseLogprobs": True}},
        ),
    ],
)
def test_the_specs_params_and_cap_outrank_the_agents(job, api, params, changed):
    sent = send(job, SENT[api], api, params=params, max_output_tokens=500)[1].requests[0].body
    assert {name: sent.get(name) for name in changed} == changed
    assert b"900" not in json.dumps(sent).encode()


def test_a_thinking_budget_is_kept_below_the_specs_cap(job):
    _, served = send(job, SENT["messages"], "messages", max_output_tokens=3000)
    assert served.requests[0].body["thinking"] == {"type": "enabled", "budget_tokens": 1500}
    assert served.run.model_steps[0].left_out == ["thinking.budget_tokens"]


@each_api
@pytest.mark.parametrize("position", ["first", "last"])
def test_distractors_are_all_that_changes(tmp_path, api, position):
    job = shop_job(tmp_path, distractors=["fleet"], position=position)
    [request] = send(job, SENT[api], api)[1].requests
    sent, system = without_model(request), {"system", "instructions", "systemInstruction", "tools"}
    assert request.raw.count(b"Mind the fleet.") == request.raw.count(b'"fleet_report"') == 1
    assert request.raw.count(b"cache_control") == json.dumps(SENT[api]).count("cache_control")
    if api == "chat":
        sent["messages"] = [SENT[api]["messages"][0], *sent["messages"][1:]]
    assert {name for name in sent if sent[name] != SENT[api][name]} <= system
    if api != "gemini":
        added = sent["tools"].pop(-1 if position == "first" else 0)
        assert ("fleet_report" in str(added), sent["tools"]) == (True, SENT[api]["tools"])
    if api == "messages":
        assert (sent["system"][0], "cache_control" in sent["system"][-1]) == (BILLING, True)


@each_api
def test_a_changed_description_and_result_arrive_in_the_agents_own_form(job, api, monkeypatch):
    def treat(_, request, **options):
        tools = json.loads(request.tools.as_json.replace(b"Count an item.", b"Reworded."))
        messages = [
            replace(m, content="Down.") if m.role == "tool" else m for m in request.messages
        ]
        return replace(request, tools=ToolSet(tools), messages=messages), []

    monkeypatch.setattr(Treatments, "apply", treat)
    sent = without_model(send(job, SENT[api], api)[1].requests[0])
    expected = json.loads(json.dumps(SENT[api]).replace("Count an item.", "Reworded."))
    if api == "chat":
        expected["messages"][3]["content"] = "Down."
    elif api == "responses":
        expected["input"][-1]["output"] = "Down."
    elif api == "messages":
        expected["messages"][3]["content"][0]["content"] = [{"type": "text", "text": "Down."}]
    else:
        expected["contents"][2]["parts"][0]["functionResponse"]["response"] = {"output": "Down."}
    assert sent == expected


@each_api
def test_new_session_ids_cost_no_stored_reply(job, api):
    ledger = MemoryLedger()
    again = json.loads(json.dumps(SENT[api]).replace("session-1", "s-2").replace("1a2b3", "4c5d6"))
    first, _ = send(job, SENT[api], api, ledger=ledger)
    second, served = send(job, again, api, ledger=ledger)
    assert (second, served.requests) == (first, [])


LEFT_OUT = {
    ("chat", "responses"): "cache_control messages.name reasoning_effort top_k user",
    ("chat", "messages"): "cache_control json_object messages.name reasoning_effort store user",
    ("responses", "chat"): "prompt_cache_key reasoning.mode reasoning_effort store tools.strict "
    "truncation",
    ("messages", "chat"): "cache_control context_management is_error metadata thinking "
    "tools.defer_loading tools.input_examples tools.strict top_k",
    ("messages", "gemini"): "cache_control context_management metadata thinking "
    "tools.defer_loading tools.input_examples tools.strict",
    ("gemini", "messages"): "generationConfig.responseLogprobs labels safetySettings",
}


@pytest.mark.parametrize(("asked", "api"), [(a, b) for a in SENT for b in SENT if a != b])
def test_another_protocol_gets_what_it_accepts_and_the_rest_is_recorded(job, asked, api):
    _, served = send(job, SENT[asked], asked, api=api)
    [request] = served.requests
    # The version of Messages that we ask for has `top_k`, and the SDK's has not.
    check_request(api, {k: v for k, v in request.body.items() if (api, k) != ("messages", "top_k")})
    assert "stock" in request.tool_names
    assert "billing" not in request.text
    assert "system" not in [message.get("role") for message in request.messages[1:]]
    if names := LEFT_OUT.get((asked, api)):
        assert served.run.model_steps[0].left_out == names.split()


def test_calls_to_the_clients_other_kinds_of_tool_come_back_in_their_own_form(job):
    operation = {"type": "delete_file", "path": "a.py"}
    made = calls(("patch", {"input": "X"}), ("stock", {"item": "n"}), ("apply_patch", operation))
    reply, served = send(job, SENT["responses"], "responses", made, api="chat")
    custom, function, built_in = reply["output"]
    assert (custom["type"], custom["input"]) == ("custom_tool_call", "X")
    assert (function["name"], function["namespace"]) == ("stock", "shop")
    assert (built_in["type"], built_in["operation"]) == ("apply_patch_call", operation)
    assert "start: X" in str(served.requests[0].functions)
    # A provider of the agent's own protocol makes the same items, and they are scored alike.
    _, native = send(job, SENT["responses"], "responses", raw(reply))
    assert native.run.tool_calls == served.run.tool_calls
    assert trail(native.run) == ["patch", "stock", "apply_patch"]


def test_two_namespaces_may_have_tools_of_one_name(job):
    body = copy.deepcopy(SENT["responses"])
    body["tools"].append(body["tools"][0] | {"name": "depot"})
    reply, served = send(job, body, "responses", call("depot__stock"), api="chat")
    assert {"stock", "depot__stock"} <= {*served.requests[0].tool_names}
    assert [reply["output"][0][key] for key in ("namespace", "name")] == ["depot", "stock"]


@each_api
def test_the_agent_gets_the_providers_own_reply(job, api):
    script = call("stock", {"item": "nails"}, text="Looking.", thinking="Hm.", signature="c2ln")
    reply, served = send(job, SENT[api], api, script)
    [request] = served.requests
    given = {name: value for name, value in render(script, request)[0].items() if name != "tools"}
    assert {name: reply[name] for name in given} == given
    assert "Hm." in json.dumps(reply)


def test_a_streamed_reply_keeps_its_thinking_and_signature(job):
    with serving(job, text("Three.", thinking="Hm.", signature="c2ln"), api="messages") as served:
        asked = {"model": "m", "max_tokens": 9, "messages": ASK}
        with served.anthropic() as client, client.messages.stream(**asked) as events:
            thought, said = events.get_final_message().content
    assert (thought.thinking, thought.signature, said.text) == ("Hm.", "c2ln", "Three.")


def test_only_the_final_answer_is_the_reply(job):
    said = [{"type": "output_text", "text": "Let me check."}]
    aside = {"type": "message", "id": "m", "phase": "commentary", "content": said}
    script = text('{"count": 3}', leading_items=(aside,))
    reply, served = send(job, {"messages": ASK}, "chat", script, api="responses")
    assert reply["choices"][0]["message"]["content"] == '{"count": 3}'
    assert served.run.model_steps[0].thinking == "Let me check."


def test_the_cost_of_a_call_that_used_a_hosted_tool_is_unknown(job):
    body, price = {"input": "Hi.", "tools": [{"type": "web_search"}]}, Price(input=1, output=1)
    searched = text(leading_items=({"type": "web_search_call", "id": "ws_1"},))
    costs = [
        send(job, body, "responses", script, price=price)[1].run.model_steps[0].cost_usd
        for script in (text(), searched)
    ]
    assert costs[0] > 0
    assert costs[1] is None


def test_what_a_provider_names_otherwise_is_renamed(job):
    body = {"messages": [{"role": "developer", "content": "Mine."}, *ASK], "seed": 7}
    sent = send(job, body, "chat", provider="mistral")[1].requests[0].body
    assert (sent["random_seed"], "seed" in sent, sent["messages"][0]["role"]) == (
        7,
        False,
        "system",
    )


def test_claude_gets_only_the_keywords_that_its_grammar_has(job):
    schema = {"type": "object", "properties": {"minimum": {"type": "integer", "minimum": 1}}}
    wanted = {"type": "json_schema", "json_schema": {"name": "n", "schema": schema}}
    tools = [{"type": "function", "function": STOCK_TOOL | {"parameters": schema, "strict": True}}]
    body = {"messages": ASK, "response_format": wanted, "tools": tools}
    sent = send(job, body, "chat", api="messages")[1].requests[0].body
    number = {"type": "integer", "description": 'It must meet {"minimum":1}.'}
    mended = {"type": "object", "properties": {"minimum": number}, "additionalProperties": False}
    assert sent["output_config"]["format"]["schema"] == sent["tools"][0]["input_schema"] == mended
    assert sent["tools"][0]["strict"]


def test_a_tools_image_follows_in_a_users_message(job):
    body = copy.deepcopy(SENT["messages"])
    source = {"type": "base64", "media_type": "image/png", "data": "aGk="}
    body["messages"][3]["content"][0]["content"] = [{"type": "image", "source": source}]
    result, image = send(job, body, "messages", api="chat")[1].requests[0].messages[4:6]
    assert (result["role"], type(result["content"])) == ("tool", str)
    assert (image["role"], image["content"][0]["type"]) == ("user", "image_url")


@pytest.mark.parametrize(
    ("tokens", "fields", "ending"),
    [(45, {}, "malformed_call"), (2, {}, None), (45, {"reasoning": "Hm, so. " * 15}, None)],
)
def test_a_call_that_the_server_swallowed_is_malformed(job, tokens, fields, ending):
    script = text("", usage={"completion_tokens": tokens}, message_fields=fields)
    with serving(job, script, provider="ollama", check_prompt_tokens=False) as served:
        served.post("/chat/completions", {"messages": ASK, "tools": CHAT_TOOLS})
    assert served.run.ending == ending


@pytest.mark.parametrize(("asked", "is_put_back"), [("mock", False), ("theirs", True)])
def test_reasoning_that_an_agent_drops_is_put_back_only_for_another_model(job, asked, is_put_back):
    with serving(job, text("Three.", thinking="Hm."), api="messages") as served:
        for history in (ASK, [*ASK, {"role": "assistant", "content": "Three."}, *ASK]):
            served.post("/messages", {"model": asked, "messages": history})
    assert (b"Hm." in served.requests[1].raw) == is_put_back


@each_api
def test_a_system_prompt_replaces_only_the_agents_own(job, api):
    agent = job.agent.model_copy(update={"kind": "command", "system_prompt": "Ours."})
    [request] = send(replace(job, agent=agent), SENT[api], api)[1].requests
    assert (request.raw.count(b"Ours."), b"Mine." in request.raw) == (1, False)
    assert request.body["tools"] == SENT[api]["tools"]
    if api == "messages":
        assert request.body["system"] == [BILLING, {"type": "text", "text": "Ours.", **MARK}]
    elif api == "responses":
        assert request.body["input"][0] == SENT[api]["input"][0]


@pytest.mark.parametrize("api", ["messages", "chat"])
def test_a_tool_that_is_added_in_mid_conversation_may_be_called(job, api):
    tool = {"type": "tool_definition", "definition": {"name": "stock", "input_schema": SCHEMA}}
    added = {"role": "system", "content": [{"type": "tool_addition", "tool": tool}]}
    body = {"messages": [*ASK, added], "max_tokens": 9}
    _, served = send(job, body, "messages", call("stock"), api=api)
    assert (trail(served.run), served.requests[0].raw.count(b'"name":"stock"')) == (["stock"], 1)


def test_geminis_results_find_their_calls_without_ids(job):
    body = copy.deepcopy(SENT["gemini"])
    del body["contents"][1:]
    with serving(job, call("stock", {"item": "nails"}, text="Looking."), api="gemini") as served:
        for result in ({"error": "Down."}, {"output": "3"}, {}):
            [candidate] = served.post(PATHS["gemini"], body).json()["candidates"]
            # A client that streams keeps each piece as a turn.
            body["contents"] += [
                {"role": "model", "parts": [p]} for p in candidate["content"]["parts"]
            ]
            answer = {"functionResponse": {"name": "stock", "response": result}}
            body["contents"].append({"role": "user", "parts": [answer]})
    seen = [(made.status, made.result) for made in served.run.tool_calls[:2]]
    assert seen == [("failed", "Down."), ("ok", "3")]


@each_api
def test_a_budget_allows_what_agents_send_but_no_hosted_tool(job, api):
    priced = {"price": Price(input=1, output=1), "max_output_tokens": 9000}
    search = {"googleSearch": {}} if api == "gemini" else {"type": "web_search"}
    with serving(job, text(), api=api, ledger=MemoryLedger(MemoryBudget(1)), **priced) as served:
        assert served.post(PATHS[api], SENT[api]).status == 200, served.episode.fault
        served.post(PATHS[api], SENT[api] | {"tools": [search]})
    assert ("provider's own tool" in str(served.episode.fault), len(served.requests)) == (True, 1)
