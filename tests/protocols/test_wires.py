"""What each wire makes of a neutral request, and what the LangChain adapter puts into one."""

import json
import subprocess
import sys
from dataclasses import replace
from typing import get_args

import pytest
from langchain_core.messages import HumanMessage
from pydantic import BaseModel

from sweepbench.llm.from_langchain import read_request
from sweepbench.llm.model import MeteredModel
from sweepbench.llm.transport import Route
from sweepbench.protocols.messages import Message, OtherPart, TextPart
from sweepbench.protocols.registry import WIRES, wire_for
from sweepbench.protocols.request import Request, ToolChoice, ToolSet
from sweepbench.spec.model import ModelSpec
from tests.support.episodes import meter_for, provider_saying
from tests.support.replies import calls, text

HELLO = Message("user", "Hello.")
LOOK = {"type": "function", "function": {"name": "look", "parameters": {"type": "object"}}}
each_api = pytest.mark.parametrize("api", ["chat", "responses"])


def body_of(request, **spec):
    model = ModelSpec(name="m", model="m", **spec)
    return json.loads(wire_for(model).encode(model, request))


def meter_on(provider, **spec):
    return meter_for(ModelSpec(name="m", model="m", **spec), Route(provider.url))


def test_every_api_that_a_spec_may_name_has_a_wire():
    assert set(get_args(ModelSpec.model_fields["api"].annotation)) == set(WIRES)


@each_api
def test_a_reply_goes_back_with_its_garbled_calls_repaired(api):
    with provider_saying(calls(("look", {"at": 1}), ("lo ok", "{oops")), text("Done.")) as provider:
        meter = meter_on(provider, api=api)
        first = Request([HELLO], ToolSet([LOOK]))
        completion = meter.call(first).completion
        results = [Message("tool", "Seen.", call_id=call.id) for call in completion.calls]
        history = [HELLO, Message.from_completion(completion), *results]
        assert meter.call(replace(first, messages=history)).completion.text == "Done."
    assert [call.arguments for call in completion.calls] == [{"at": 1}, None]
    assert b'"name":"lo_ok","arguments":"{}"' in provider.requests[1].raw
    assert all(provider.requests[1].raw.count(f'"{c.id}"'.encode()) == 2 for c in completion.calls)


@pytest.mark.parametrize(
    ("api", "field"), [("chat", "max_tokens"), ("responses", "max_output_tokens")]
)
@pytest.mark.parametrize(
    ("asked", "cap"),
    [
        ({}, 100),
        ({"max_output_tokens": 7}, 7),
        ({"max_output_tokens": 900}, 100),
        ({"params": {"max_completion_tokens": 900}}, 100),
        ({"params": {"extra_body": {"max_tokens": 900}}}, 100),
    ],
)
def test_a_caller_may_lower_the_output_cap_but_not_raise_it(api, field, asked, cap):
    body = body_of(Request([HELLO], **asked), api=api, max_output_tokens=100)
    assert {name: value for name, value in body.items() if name.startswith("max_")} == {field: cap}


def test_responses_translates_settings_and_parts():
    image = OtherPart({"type": "image_url", "image_url": {"url": "data:,"}})
    request = Request(
        [Message("user", (TextPart("See."), image))],
        ToolSet([LOOK]),
        ToolChoice("required", "look"),
        stop=["x"],
        params={"reasoning_effort": "low", "verbosity": "low"},
    )
    parts = [{"type": "input_text", "text": "See."}, {"type": "input_image", "image_url": "data:,"}]
    assert body_of(request, api="responses") == {
        "model": "m",
        "tools": [{"type": "function", "strict": False, **LOOK["function"]}],
        "tool_choice": {"type": "function", "name": "look"},
        "reasoning": {"effort": "low"},
        "text": {"verbosity": "low"},
        "input": [{"type": "message", "role": "user", "content": parts}],
    }


def test_an_agents_settings_are_typed_and_reach_the_provider():
    settings = {"seed": 1, "tool_choice": "required", "top_p": 0.5, "stop": ["x"]}
    request = read_request([HumanMessage("Hello.")], settings)
    assert (request.messages, request.tool_choice) == ([HELLO], ToolChoice("required"))
    assert settings.items() <= body_of(request).items()


@each_api
def test_a_users_graph_gets_structured_output(api):
    class Count(BaseModel):
        items: int

    with provider_saying(text('{"items": 3}')) as provider:
        model = MeteredModel.over(meter_on(provider, api=api))
        assert model.with_structured_output(Count).invoke("How many?") == Count(items=3)
    assert b'"name":"Count","strict":true' in provider.requests[0].raw


def test_stop_sequences_in_a_models_params_reach_the_provider():
    with provider_saying(text()) as provider:
        MeteredModel.over(meter_on(provider, params={"stop": ["END"]})).invoke("Hello.")
    assert provider.requests[0].body["stop"] == ["END"]


@pytest.mark.slow
def test_a_worker_loads_openais_libraries_only_for_a_users_agent():
    loaded = "sorted({'openai', 'langchain_openai'} & set(sys.modules))"
    code = f"import sys, sweepbench.worker.job, sweepbench.worker.probe; print({loaded})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
