"""Writes a conversation in each format of traces, imports it, and replays it on the tasks."""

import json
from itertools import count

from sweepbench.audit.study import audit
from sweepbench.episode.checking import check
from sweepbench.integrations.traces.convert import import_traces
from sweepbench.loading.load import load_study
from tests.support.episodes import assign, play_scripted
from tests.support.replies import calls, text

SYSTEM = "You handle refunds."
_TEXT, _NUMBER = {"type": "string"}, {"type": "integer"}
PARAMETERS = {
    "find_customer": {"email": _TEXT},
    "get_invoice": {"number": _NUMBER},
    "refund": {"customer_id": _TEXT, "number": _NUMBER, "reason": _TEXT},
}
FUNCTIONS = [
    {
        "name": name,
        "description": f"Does {name}.",
        "parameters": {"type": "object", "properties": p},
    }
    for name, p in PARAMETERS.items()
]
TOOLS = [{"type": "function", "function": function} for function in FUNCTIONS]
_ids = count()


def user(words):
    return [{"role": "user", "content": words}]


def says(words):
    return [{"role": "assistant", "content": words}]


def turn(*made):
    """Each is a tool's name, its arguments and its result."""
    ids = [f"call_{next(_ids)}" for _ in made]
    listed = [
        {"id": id_, "type": "function", "function": {"name": name, "arguments": json.dumps(args)}}
        for id_, (name, args, _) in zip(ids, made, strict=True)
    ]
    results = [
        {"role": "tool", "tool_call_id": id_, "content": result}
        for id_, (*_, result) in zip(ids, made, strict=True)
    ]
    return [{"role": "assistant", "content": None, "tool_calls": listed}, *results]


def look_up(number=7, result='{"amount": 40}'):
    """A conversation of two model calls."""
    made = turn(("get_invoice", {"number": number}, result))
    return [*user(f"How much was invoice {number}?"), *made, *says("It came to $40.")]


def refund(number=7):
    """Two look-ups at once, a question, and after the user's answer a call that needs one."""
    return [
        *user(f"I am ann@example.com. Please refund invoice {number}."),
        *turn(
            ("find_customer", {"email": "ann@example.com"}, '{"id": "cus_81"}'),
            ("get_invoice", {"number": number}, '{"amount": 40}'),
        ),
        *says("That was $40. Shall I refund it?"),
        *user("Yes, please."),
        *turn(
            ("refund", {"customer_id": "cus_81", "number": number, "reason": "She asked."}, "OK")
        ),
        *says("I have refunded the $40."),
    ]


def model_calls(messages, system=SYSTEM):
    """The input and the reply of each."""
    messages = [{"role": "system", "content": system}, *messages]
    return [(messages[:n], m) for n, m in enumerate(messages) if m["role"] == "assistant"]


def as_log(messages, system=SYSTEM, tools=TOOLS, **fields):
    return [
        {
            "request": {"model": "m", "messages": sent, "tools": tools},
            "response": {"choices": [{"message": reply, "finish_reason": "stop"}]},
        }
        | fields
        for sent, reply in model_calls(messages, system)
    ]


def _made(message):
    listed = message.get("tool_calls", ())
    return [
        (c["id"], c["function"]["name"], json.loads(c["function"]["arguments"])) for c in listed
    ]


def _blocks(message):
    if message["role"] == "tool":
        result = {"tool_use_id": message["tool_call_id"], "content": message["content"]}
        return {"role": "user", "content": [{"type": "tool_result"} | result]}
    made = [{"type": "tool_use", "id": i, "name": n, "input": a} for i, n, a in _made(message)]
    return {
        "role": message["role"],
        "content": made or [{"type": "text", "text": message["content"]}],
    }


def as_anthropic_log(messages):
    tools = [
        {"name": f["name"], "description": f["description"], "input_schema": f["parameters"]}
        for f in FUNCTIONS
    ]
    return [
        {
            "request": {"system": SYSTEM, "messages": list(map(_blocks, sent[1:])), "tools": tools},
            "response": {
                "status_code": 200,
                "body": json.dumps({"type": "message"} | _blocks(reply)),
            },
        }
        for sent, reply in model_calls(messages)
    ]


def _items(message):
    if message["role"] == "tool":
        result = {"call_id": message["tool_call_id"], "output": message["content"]}
        return [{"type": "function_call_output"} | result]
    made = [
        {"type": "function_call", "id": "fc", "call_id": i, "name": n, "arguments": json.dumps(a)}
        for i, n, a in _made(message)
    ]
    parts = [{"type": "output_text", "text": message["content"]}]
    return made or [{"type": "message", "role": message["role"], "content": parts}]


def as_responses_log(messages):
    """Each request holds only what is new, and names the response before it."""
    records, seen, previous = [], 1, None
    for sent, reply in model_calls(messages):
        request = {"model": "m", "instructions": SYSTEM, "previous_response_id": previous}
        request["input"] = [item for message in sent[seen:] for item in _items(message)]
        request["tools"] = [{"type": "function"} | function for function in FUNCTIONS]
        seen, previous = len(sent) + 1, f"resp_{next(_ids)}"
        output = [{"type": "reasoning", "summary": []}, *_items(reply)]
        response = {"id": previous, "object": "response", "output": output}
        records.append({"request": request, "response": response})
    return records


def _parts(message):
    if message["role"] == "tool":
        result = {"id": message["tool_call_id"], "response": message["content"]}
        return {"role": "tool", "parts": [{"type": "tool_call_response"} | result]}
    made = [{"type": "tool_call", "id": i, "name": n, "arguments": a} for i, n, a in _made(message)]
    return {
        "role": message["role"],
        "parts": made or [{"type": "text", "content": message["content"]}],
    }


def otlp_span(trace_id, attributes, **fields):
    pairs = [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]
    number = next(_ids)
    span = {"traceId": trace_id, "spanId": f"{number:016x}", "startTimeUnixNano": str(number + 1)}
    return {"resourceSpans": [{"scopeSpans": [{"spans": [span | {"attributes": pairs} | fields]}]}]}


def as_otlp(messages, trace_id=None, system=SYSTEM, functions=FUNCTIONS):
    """Without a trace id, each call has its own, as with a client's instrumentation alone."""
    return [
        otlp_span(
            trace_id or f"{next(_ids):032x}",
            {
                "gen_ai.operation.name": "chat",
                "gen_ai.input.messages": json.dumps(list(map(_parts, sent))),
                "gen_ai.output.messages": json.dumps([_parts(reply)]),
                "gen_ai.tool.definitions": json.dumps(functions),
            },
        )
        for sent, reply in model_calls(messages, system)
    ]


def as_langfuse(messages, **fields):
    """One trace with its observations, the latest first."""
    observations = [
        {"type": "GENERATION", "input": {"messages": sent, "tools": TOOLS}, "output": reply}
        for sent, reply in reversed(model_calls(messages))
    ]
    return [{"id": f"trace-{next(_ids)}", "observations": observations} | fields]


def as_langfuse_observations(messages, trace_id="flat"):
    return [
        {
            "traceId": trace_id,
            "type": "GENERATION",
            "input": json.dumps({"messages": list(map(_parts, sent)), "tools": FUNCTIONS}),
            "output": json.dumps([_parts(reply)]),
        }
        for sent, reply in model_calls(messages)
    ]


def as_langsmith(messages, **fields):
    root = {"id": (id_ := f"run-{next(_ids)}"), "trace_id": id_, "run_type": "chain"}
    runs = [
        {"trace_id": id_, "run_type": "llm", "inputs": one["request"], "outputs": one["response"]}
        for one in as_log(messages)
    ]
    return [root | fields, *runs]


def write(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


class Imported:
    def __init__(self, files, out, **options):
        self.out, self.summary = out, import_traces(files, out, **options)
        self.rows, self.review = self._read("tasks.jsonl"), self._read("review.jsonl")

    def _read(self, name):
        file = self.out / name
        return list(map(json.loads, file.read_text().split("\n")[:-1])) if file.exists() else []

    @property
    def study(self):
        return load_study(self.out / "spec.yaml")

    def play(self, *replies, task=0):
        """The outcome and the run of the built-in agent, whose model says these."""
        study = self.study
        assignment = assign(study, study.datasets[0].tasks[task])
        run, self.requests = play_scripted(assignment, *replies)
        return check(assignment, run), run

    def reason(self, *replies, task=0):
        return self.play(*replies, task=task)[0].reason

    def assert_sound(self):
        result = audit(self.study, strict=True)
        assert not result.findings


def replies_of(messages):
    """What a scripted model must say to repeat the conversation."""
    return [
        calls(*((name, args) for _, name, args in _made(m))) if _made(m) else text(m["content"])
        for m in messages
        if m["role"] == "assistant"
    ]


def assert_tells_right_from_wrong(imported):
    """For an import of `refund()`."""
    [row], script = imported.rows, replies_of(refund())
    assert (row["prompt"], row["follow_ups"]) == (refund()[0]["content"], ["Yes, please."])
    assert row["reference_replies"][-1] == "I have refunded the $40."
    outcome, run = imported.play(*script)
    assert outcome.name == "passed"
    assert [call.result for call in run.tool_calls] == ['{"id": "cus_81"}', '{"amount": 40}', "OK"]
    first = imported.requests[0].body
    assert (first["messages"][0]["content"], first["tools"][0]["function"]["name"]) == (
        SYSTEM,
        "find_customer",
    )
    other_id = calls(("refund", {"customer_id": "cus_82", "number": 7, "reason": "She asked."}))
    assert imported.reason(*script[:2], other_id, script[3]) == "wrong_arguments"
    assert imported.reason(*script[:2], script[3]) == "missing_call"
    imported.assert_sound()
