"""The journal finds a reply by what was asked, and not by the bytes that were sent."""

import json
from dataclasses import fields, replace

import pytest

from sweepbench.cli.running import plan
from sweepbench.db import sweeps
from sweepbench.llm.journal_key import journal_key
from sweepbench.protocols.chat.wire import ChatWire
from sweepbench.protocols.completion import RequestedCall
from sweepbench.protocols.messages import Message, OtherPart, TextPart
from sweepbench.protocols.request import Request, ResponseFormat, ToolChoice, ToolSet
from sweepbench.protocols.source import Source
from sweepbench.spec.model import ModelSpec
from tests.scheduler.test_reuse import Sweeps
from tests.support.in_process import invoke
from tests.support.live import finish
from tests.support.replies import error

MODEL = ModelSpec(name="m", model="m")
HELLO = Message("user", "Hello.")
REQUEST = Request([HELLO])
IMAGE = OtherPart({"type": "image_url", "image_url": {"url": "data:,"}})
OTHER_REQUESTS = {
    "messages": [[HELLO, HELLO], [Message("system", "A.")], [Message("system", "B.")]],
    "tools": [ToolSet([{"name": "a"}]), ToolSet([{"name": "a", "description": "A."}])],
    "tool_choice": [ToolChoice("required"), ToolChoice("required", "a")],
    "response_format": [ResponseFormat(), ResponseFormat({"schema": {}})],
    "max_output_tokens": [5],
    "stop": [["x"]],
    "params": [{"seed": 1}, {"seed": 2}],
    "source": [Source("chat"), Source("chat", headers={"openai-beta": "a"})],
    "embeds": [True],
}
OTHER_MESSAGES = {
    "role": ["assistant"],
    "content": ["Hi.", (TextPart("Hello."), IMAGE), (IMAGE, TextPart("Hello."))],
    "name": ["Ann"],
    "calls": [
        (RequestedCall(*call),)
        for call in [("1", "a", "", {}), ("1", "b", "", {}), ("1", "a", "{", None)]
    ],
    "call_id": ["1"],
    "is_error": [True],
}
OTHER_MODELS = {"model": "n", "api": "messages", "params": {"top_p": 1}, "max_output_tokens": 9}


def test_all_that_reaches_a_model_is_in_the_key():
    assert set(OTHER_REQUESTS) == {field.name for field in fields(Request)}
    assert {*OTHER_MESSAGES, "echo", "written"} == {field.name for field in fields(Message)}
    requests = [
        REQUEST,
        *(replace(REQUEST, **{k: v}) for k, values in OTHER_REQUESTS.items() for v in values),
        *(Request([replace(HELLO, **{k: v})]) for k, vs in OTHER_MESSAGES.items() for v in vs),
    ]
    keys = [journal_key(MODEL, request) for request in requests]
    keys += [journal_key(MODEL.model_copy(update={k: v}), REQUEST) for k, v in OTHER_MODELS.items()]
    assert len(set(keys)) == len(keys)


def test_the_order_of_settings_and_what_a_wire_echoes_are_not():
    first = Request([HELLO], params={"seed": 1, "top_p": 1})
    second = Request([replace(HELLO, echo={"reasoning": "Hm."})], params={"top_p": 1, "seed": 1})
    assert journal_key(MODEL, first) == journal_key(MODEL, second)


def test_a_mended_wire_costs_no_stored_reply(sweep, monkeypatch):
    both, encode = Sweeps(sweep), ChatWire.encode
    both.run("old")
    monkeypatch.setattr(ChatWire, "encode", lambda *given: encode(*given) + b" ")
    assert both.run("new", reuse="old")[0] == []


def outdate_keys(sweep):
    statement = """
        UPDATE store.calls SET request_hash = md5(request_hash)
        WHERE model_id IN (SELECT id FROM store.models WHERE sweep_id = %(id)s)
    """
    sweep.db.run(statement, id=sweep.id)


def planned(sweep, *options):
    spec = str(sweep.folder / "spec.yaml")
    return json.loads(invoke(plan, sweep.runtime.servers, spec, "--json", *options).stdout)


def test_plan_says_that_replies_with_outdated_keys_are_not_reused(sweep):
    both = Sweeps(sweep)
    both.run("old")
    outdate_keys(sweep)
    printed = planned(sweep, "--reuse", sweep.name)
    assert printed["cost_usd"] > 0 == printed["reused_jobs"] == printed["maybe_reused_jobs"]
    assert any("older sweepbench stored 3 runs" in notice for notice in printed["notices"])
    assert len(both.run("new", reuse="old")[0]) == printed["model_calls"]


@pytest.mark.parametrize("is_outdated", [False, True])
def test_plan_says_when_a_run_that_stopped_halfway_pays_again(sweep, is_outdated):
    sweep.script(None, error(500), None)
    assert sweep.run(model={"max_retries": 0})[0][0] == "error"
    sweep.db.atomically(lambda tx: sweeps.retry(tx, sweep.id))
    if is_outdated:
        outdate_keys(sweep)
    assert any("runs halfway" in notice for notice in planned(sweep)["notices"]) == is_outdated
    assert finish(sweep) == [("passed", None)]
    assert len(sweep.calls()) == 2 + is_outdated
