import gzip
import json
import random
from pathlib import Path

import pytest

from sweepbench.errors import SweepbenchError
from sweepbench.integrations.traces.readers import json_stream
from tests.support import traces
from tests.support.replies import call, text
from tests.support.traces import as_log, as_otlp, look_up, otlp_span, refund, write

SAMPLES = Path(__file__).parents[4] / "shared" / "data" / "traces"
FORMATS = [
    *(traces.as_log, traces.as_anthropic_log, traces.as_responses_log, traces.as_otlp),
    *(traces.as_langfuse, traces.as_langfuse_observations, traces.as_langsmith),
]


def test_a_recording_passes_its_task_and_a_wrong_one_fails(imported):
    traces.assert_tells_right_from_wrong(imported(as_log(refund())))


@pytest.mark.parametrize("written", FORMATS[1:])
def test_every_format_gives_the_same_task_in_any_order(imported, written):
    [expected] = imported(as_log(refund())).rows
    records = written(refund())
    for order in (records, records[::-1]):
        [row] = imported(order).rows
        assert row | {"metadata": None} == expected | {"metadata": None}
        assert row["metadata"]["count"] == 1


@pytest.mark.parametrize(
    ("name", "prompt", "tool", "arguments", "result"),
    [
        ("made-here/otel-genai.jsonl", "Invoice 7?", "get_invoice", {"number": 7}, "40"),
        ("made-here/openinference.jsonl", "Invoice 7?", "get_invoice", {"number": 7}, "40"),
        ("agentevals/helm.json.gz", "list all Helm", "helm_list_releases", {}, "kagent-crds"),
        (
            "agentevals/tempo_export_with_batches.json.gz",
            *("list all helm", "helm_list_releases", {}, "kagent-crds"),
        ),
    ],
)
def test_the_samples(imported, name, prompt, tool, arguments, result):
    if not SAMPLES.is_dir():
        pytest.skip("The public data is not here.")
    found = imported(files=[SAMPLES / name])
    [row] = found.rows
    assert row["prompt"].startswith(prompt)
    assert row["expected_tool_calls"] == [{"name": tool, "args": arguments}]
    outcome, run = found.play(call(tool, arguments), text("There."))
    assert (outcome.name, result in run.tool_calls[0].result) == ("passed", True)
    assert found.reason(text("There.")) == "missing_call"
    found.assert_sound()


def test_a_streamed_reply_and_a_whole_chat(imported):
    records = as_log(look_up())
    pieces = [{"delta": {"content": "It came "}}, {"delta": {"content": "to $40."}}]
    chunks = [{"choices": [c]} for c in (*pieces, {"delta": {}, "finish_reason": "stop"})]
    records[-1]["response"] = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)
    for found in (imported(records), imported([{"messages": look_up()}])):
        assert [row["reference_reply"] for row in found.rows] == ["It came to $40."]


def test_the_providers_own_tools_do_not_hide_the_agents_calls(imported):
    records = traces.as_responses_log(look_up())
    records[0]["response"]["output"].insert(0, {"type": "web_search_call", "id": "ws_1"})
    assert [row["task_class"] for row in imported(records).rows] == ["get_invoice"]


@pytest.mark.parametrize("response", [None, {}, {"choices": []}, {"output": None}])
def test_an_empty_response_is_no_reply(imported, response):
    found = imported([as_log(look_up())[-1] | {"response": response}])
    assert (found.rows, found.summary.outcomes) == ([], {"incomplete": 1})


def test_a_score_of_a_session_reaches_only_that_session(imported):
    records = [*traces.as_langfuse(look_up(7), sessionId="s"), *traces.as_langfuse(look_up(8))]
    records += [{"sessionId": id_, "name": "helpful", "value": 0} for id_ in ("s", None)]
    assert imported(records).summary.outcomes == {"task": 1, "bad_feedback": 1}


def test_a_tools_own_span_gives_the_call_that_an_agents_span_lacks(imported):
    [agent] = as_otlp([*traces.user("Invoice 7?"), *traces.says("$40.")], "t")
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "get_invoice"}
    attributes |= {"gen_ai.tool.call.arguments": '{"number": 7}', "gen_ai.tool.call.result": "40"}
    [row] = imported([agent, otlp_span("t", attributes)]).rows
    assert row["recorded_calls"] == [{"name": "get_invoice", "args": {"number": 7}, "result": "40"}]


LAYOUTS = {
    "lines": lambda records: "".join(json.dumps(r) + "\r\n" for r in records),
    "log lines": lambda records: "".join(f"12:00 INFO {json.dumps(r)}\n" for r in records),
    "array": json.dumps,
    "indented array": lambda records: json.dumps(records, indent=2),
    "documents": lambda records: "\n".join(json.dumps(r, indent=2) for r in records),
    "envelope": lambda records: json.dumps({"data": records, "total": 3}, indent=1),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_is_read_whatever_the_size_of_the_pieces(tmp_path, monkeypatch, layout):
    monkeypatch.setattr(json_stream, "_LONGEST_ENVELOPE", 20)
    records = [{"n": n, "text": 'é"{\\' * n, "list": [{"a": None}, -1.5e-3]} for n in range(12)]
    for seed in range(10):
        draw = random.Random(seed)
        monkeypatch.setattr(json_stream, "_CHUNK_BYTES", draw.randint(1, 80))
        content = LAYOUTS[layout](records).encode(draw.choice(["utf-8", "utf-8-sig", "utf-16"]))
        (tmp_path / "t").write_bytes(draw.choice([gzip.compress, bytes])(content))
        assert [value for _, value in json_stream.read_objects(tmp_path / "t")] == records


@pytest.mark.parametrize("layout", ["lines", "log lines", "indented array", "envelope"])
def test_a_broken_record_loses_only_itself(imported, tmp_path, layout):
    records = [as_log(look_up(number))[-1] for number in (1, 2, 3, 4)]
    content = LAYOUTS[layout](records).replace('invoice 2?"', "invoice 2?")
    (tmp_path / "t.json").write_text(content[: content.index("invoice 4")])
    found = imported(files=[tmp_path / "t.json"])
    assert [row["prompt"][-2] for row in found.rows] == ["1", "3"]
    assert len(found.summary.damage) == 2


def test_each_skipped_record_is_named_by_its_line(imported, tmp_path):
    good = json.dumps(as_log(look_up())[-1]).encode()
    lines = [
        b"oops",
        good.replace(b"How", b"H\xf6w"),
        b'{"other": 1}',
        good,
        b'{"spanId": 1, "attributes": 5}',
    ]
    (tmp_path / "t.jsonl").write_bytes(b"\n".join(lines))
    found = imported(files=[tmp_path / "t.jsonl"])
    assert len(found.rows) == 1
    listed = (found.out / "left_out.txt").read_text().splitlines()
    assert [line.split(":")[1] for line in listed] == ["1", "2", "3", "5"]


def test_a_gzip_file_that_is_cut_off_keeps_its_start(imported, tmp_path):
    path = write(tmp_path / "t.gz", [as_log(look_up(number))[-1] for number in range(50)])
    path.write_bytes(gzip.compress(path.read_bytes(), 0)[:-100])
    assert len(imported(files=[path]).rows) == 49


def test_traces_without_content_name_the_setting(imported):
    span = otlp_span("t", {"gen_ai.operation.name": "chat", "gen_ai.request.model": "m"})
    with pytest.raises(SweepbenchError, match="GENAI_CAPTURE_MESSAGE_CONTENT=span_only"):
        imported([span])
    assert imported([span, *as_otlp(look_up())]).summary.outcomes == {"no_content": 1, "task": 2}


@pytest.mark.parametrize("content", ["id,input\n1,Hello\n", '{"question": "Why?"}', None])
def test_another_file_is_refused_by_name(imported, tmp_path, content):
    if content:
        (tmp_path / "other").write_text(content)
    with pytest.raises(SweepbenchError, match=r"other: it (holds no traces|cannot be read)"):
        imported(files=[tmp_path / "other"])
    assert not list(tmp_path.glob("out*"))
