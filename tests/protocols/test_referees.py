"""The makers' SDKs take our requests, and read the stand-in servers as we do."""

import json
from dataclasses import replace

import pytest
from pydantic import ValidationError

from sweepbench.llm.transport import Route
from sweepbench.protocols.messages import Message, OtherPart, TextPart
from sweepbench.protocols.registry import WIRES
from sweepbench.protocols.request import Request, ResponseFormat, ToolChoice, ToolSet
from sweepbench.spec.model import ModelSpec
from tests.support.episodes import meter_for, provider_saying
from tests.support.protocols.referees import check_request
from tests.support.replies import calls

SCHEMA = {"type": "object", "properties": {"at": {"type": "string"}}}
TOOLS = ToolSet([{"type": "function", "function": {"name": "look", "parameters": SCHEMA}}])
PICTURE = {
    "type": "image_url",
    "image_url": {"url": "data:image/png;base64,AAAA", "detail": "auto"},
}
PDF = {"type": "file", "file": {"file_data": "data:application/pdf;base64,AAAA"}}
OPENING = [
    Message("system", "Be brief."),
    Message("user", (TextPart("What is this?"), OtherPart(PICTURE), OtherPart(PDF))),
]
ARGUMENTS = [{"at": "the café's door"}, {}]
WORDS = "Let me look at the café."
TURN = calls(*(("look", each) for each in ARGUMENTS), text=WORDS, signature="c2lnbmVk")
each_way = pytest.mark.parametrize("stream", [False, True], ids=["plain", "streamed"])


@pytest.mark.sample(2)
@each_way
@pytest.mark.parametrize("api", WIRES)
def test_a_conversation_is_in_the_sdks_types(api, stream):
    model = ModelSpec(name="m", model="m", api=api, stream=stream, max_output_tokens=99)
    # Chat Completions has no field of its own for thinking.
    with provider_saying(replace(TURN, thinking=None if api == "chat" else "Hm.")) as provider:
        meter = meter_for(model, Route(provider.url))
        completion = meter.call(Request(OPENING, TOOLS, stop=["END"])).completion
        first, second = (Message("tool", "Seen.", call_id=call.id) for call in completion.calls)
        history = [*OPENING, Message.from_completion(completion), first]
        history.append(replace(second, is_error=True))
        wanted = ResponseFormat({"name": "answer", "schema": SCHEMA})
        params = {"reasoning_effort": "low", "parallel_tool_calls": False}
        meter.call(Request(history, TOOLS, ToolChoice("required", "look"), wanted, params=params))
    assert (completion.text, [call.arguments for call in completion.calls]) == (WORDS, ARGUMENTS)
    assert [request.streams for request in provider.requests] == [stream, stream]
    for request in provider.requests:
        check_request(api, request.body)


@pytest.mark.parametrize(
    ("api", "body"),
    [
        ("messages", {"model": "m", "messages": []}),
        ("messages", {"model": "m", "max_tokens": 1, "messages": [], "stop": ["x"]}),
        ("messages", {"model": "m", "max_tokens": 1, "messages": [{"role": "tool"}]}),
        ("gemini", {"contents": [{"parts": [{"function": {}}]}]}),
        ("chat", {"model": "m", "messages": [{"role": "tool", "content": "no id"}]}),
    ],
)
def test_the_referee_can_say_no(api, body):
    with pytest.raises((AssertionError, ValidationError)):
        check_request(api, body)


@each_way
def test_anthropics_client_reads_the_stand_in(stream):
    import anthropic

    asked = {"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": "Hi."}]}
    with (
        provider_saying(replace(TURN, thinking="Hm, a café.")) as provider,
        anthropic.Anthropic(api_key="k", base_url=provider.url.removesuffix("/v1")) as client,
    ):
        if stream:
            with client.messages.stream(**asked) as events:
                message = events.get_final_message()
        else:
            message = client.messages.create(**asked)
    thought, said, *used = anthropic.types.Message.model_validate(message.to_dict()).content
    assert (thought.thinking, thought.signature, said.text) == ("Hm, a café.", "c2lnbmVk", WORDS)
    assert [use.input for use in used] == ARGUMENTS
    assert (message.usage.input_tokens, message.usage.output_tokens) == provider.tokens()


@each_way
def test_googles_client_reads_the_stand_in(stream):
    from google import genai

    with provider_saying(TURN) as provider:
        options = {"base_url": provider.url.removesuffix("/v1")}
        with genai.Client(api_key="k", vertexai=False, http_options=options) as client:
            ask = {"model": "m", "contents": "Hi."}
            models = client.models
            replies = (
                [*models.generate_content_stream(**ask)]
                if stream
                else [models.generate_content(**ask)]
            )
    parts = [part for reply in replies for part in reply.parts or ()]
    assert "".join(part.text or "" for part in parts) == WORDS
    assert [part.function_call.args for part in parts[-2:]] == ARGUMENTS
    assert parts[-2].thought_signature == b"signed"
    usage = replies[-1].usage_metadata
    assert (usage.prompt_token_count, usage.candidates_token_count) == provider.tokens()
    wire, model = WIRES["gemini"], ModelSpec(name="m", model="m")
    ours = wire.stream(model).path if stream else wire.path(model)
    assert provider.requests[0].path == f"/v1{ours}"


@each_way
def test_openais_client_reads_the_stand_in(stream):
    import openai

    chat = {"model": "m", "messages": [{"role": "user", "content": "Hi."}]}
    responses = {"model": "m", "input": chat["messages"]}
    with (
        provider_saying(TURN) as provider,
        openai.OpenAI(api_key="k", base_url=provider.url) as client,
    ):
        if stream:
            with client.chat.completions.stream(**chat) as events:
                completion = events.get_final_completion()
            with client.responses.stream(**responses) as events:
                response = events.get_final_response()
        else:
            completion = client.chat.completions.create(**chat)
            response = client.responses.create(**responses)
    message = completion.choices[0].message
    assert (message.content, response.output_text) == (WORDS, WORDS)
    assert [json.loads(call.function.arguments) for call in message.tool_calls] == ARGUMENTS
    assert [json.loads(item.arguments) for item in response.output[1:]] == ARGUMENTS
