import base64
import json
import random
import sys
from itertools import chain

import pytest
from typer.testing import CliRunner

from sweepbench.cli.importing import import_
from sweepbench.errors import InputError
from sweepbench.loading.load import load_study
from sweepbench.options import Overrides
from tests.support.commands import command_agent
from tests.support.replies import call, calls, text
from tests.support.traces import (
    FUNCTIONS,
    TOOLS,
    as_langfuse,
    as_langsmith,
    as_log,
    as_otlp,
    look_up,
    otlp_span,
    refund,
    replies_of,
    says,
    turn,
    user,
    write,
)

ANY_TEXT = {"$regex": ""}


def tool(name, **properties):
    return {"name": name, "parameters": {"type": "object", "properties": properties}}


def test_free_text_and_the_order_of_look_ups_are_the_agents_own(imported):
    found, script = imported(as_log(refund())), replies_of(refund())
    invoice, customer = call("get_invoice", {"number": 7}), call(*script[0].calls[0])
    reworded = call("refund", {"customer_id": "cus_81", "number": 7, "reason": "Other words."})
    assert found.reason(invoice, customer, text("Sure?"), reworded, text("Done.")) is None
    assert (
        found.reason(invoice, customer, reworded, text("Done."), text("Yes.")) == "premature_call"
    )
    guessed = calls(*customer.calls, *reworded.calls)
    assert found.reason(invoice, text("Sure?"), guessed, text("Done.")) == "premature_call"


def test_a_call_that_was_never_recorded_is_told_so(imported):
    found = imported([*as_log(look_up(7)), *as_log(look_up(8))])
    outcome, run = found.play(call("get_invoice", {"number": 8}), text("No idea."))
    assert outcome.reason == "wrong_arguments"
    assert (run.tool_calls[0].status, "never recorded" in run.tool_calls[0].result) == (
        "failed",
        True,
    )


def test_repeated_calls_get_their_own_results(imported):
    polls = [("status", {}, "running"), ("status", {}, "done")]
    searches = [("search", {"query": "red shoes"}, "Shoes"), ("search", {"query": "a hat"}, "Hats")]
    made = [message for one in (*polls, *searches) for message in turn(one)]
    found = imported(as_log([*user("Go."), *made, *says("Done.")], tools=[]))
    asked = [("search", {"query": "any hat"}), ("status", {}), ("search", {"query": "shoes"})]
    outcome, run = found.play(calls(*asked, ("status", {})), text("Done."))
    assert [call.result for call in run.tool_calls] == ["Hats", "running", "Shoes", "done"]
    assert (outcome.name, found.summary.has_inferred_tools) == ("passed", True)
    found.assert_sound()


@pytest.mark.parametrize(
    ("name", "schema", "value", "matcher"),
    [
        ("orderId", {}, "AB 12 C", "AB 12 C"),
        ("amount", {}, 98.5, 98.5),
        ("priority", {}, "high", "high"),
        ("reason", {"anyOf": [{"enum": ["not needed"]}]}, "not needed", "not needed"),
        ("city", {}, "New York", {"$ignore_case": "New York"}),
        ("start", {}, "2027-03-08T09:00:00Z", {"$datetime": "2027-03-08T09:00:00Z"}),
        ("limit", {"default": 10}, 10, {"$any_of": [10, {"$absent": True}]}),
        ("query", {}, "INV-42", {"$contains": "INV-42"}),
        (
            "lines",
            {},
            [{"sku": "A1", "note": "Wrap it."}],
            [{"sku": "A1", "note": {"$any_of": [ANY_TEXT, {"$absent": True}]}}],
        ),
        ("filter", {}, {"$gt": 5}, {"$fields": {"$gt": 5}}),
        ("query", {}, "refunds", None),
        ("why", {}, "It arrived with a hole in it.", None),
        ("why", {}, "鞋子到货时左脚有一个破洞", None),
        ("keywords", {}, ["shoes", "red"], None),
        ("coupon", {}, None, None),
    ],
)
def test_which_arguments_are_compared(imported, name, schema, value, matcher):
    made = turn(("act", {name: value}, "OK"))
    messages = [*user("I am in new york, about INV-42."), *made, *says("Done.")]
    found = imported(as_log(messages, tools=[tool("act", **{name: schema})]))
    assert found.rows[0]["expected_tool_calls"][0]["args"] == ({name: matcher} if matcher else {})
    found.assert_sound()


@pytest.mark.parametrize(
    ("asked", "result", "after"),
    [
        ("Refund it.", '{"invoice": 98}', ["find_customer"]),
        ("Refund it.", "Invoice:\n#98.00", ["find_customer"]),
        ("Refund it.", '{"other": 198, "price": 98.5}', None),
        ("Refund invoice 98.", '{"invoice": 98}', None),
    ],
)
def test_a_call_waits_only_for_the_result_that_gave_its_argument(imported, asked, result, after):
    made = [*turn(("find_customer", {}, result)), *turn(("refund", {"number": 98}, "OK"))]
    found = imported(as_log([*user(asked), *made, *says("Done.")]))
    assert found.rows[0]["expected_tool_calls"][1].get("after") == after
    found.assert_sound()


def test_an_amount_may_be_a_number_or_text_where_the_schema_takes_both(imported):
    pay = tool("pay", amount={"anyOf": [{"type": "number"}, {"type": "string"}]})
    made = turn(("pay", {"amount": "980.00"}, "OK"))
    found = imported(as_log([*user("Pay."), *made, *says("Done.")], tools=[pay]))
    reasons = [found.reason(call("pay", {"amount": a}), text()) for a in (980, "980", "98", 980.5)]
    assert reasons == [None, None, "wrong_arguments", "wrong_arguments"]


def test_interleaved_conversations_are_joined_and_counted(imported):
    def greeted(messages):
        return [*user("Hello."), *says("How can I help?"), *messages]

    conversations = [greeted([]), greeted(look_up(1)), greeted(look_up(1)), greeted(refund(2))]
    records = [record for one in conversations for record in as_otlp(one)]
    for seed in range(5):
        random.Random(seed).shuffle(records)
        found = imported(records)
        counts = {row["task_class"]: row["metadata"]["count"] for row in found.rows}
        assert counts == {
            "no calls": 1,
            "get_invoice": 2,
            "find_customer > get_invoice > refund": 1,
        }
        assert found.summary.outcomes == {"task": len(records)}


def test_a_lost_call_does_not_split_its_conversation(imported):
    records = as_otlp(refund())
    found = imported([records[0], records[3]])
    assert (len(found.rows), found.review) == (1, [])


def test_calls_that_a_program_drops_from_its_history_are_still_expected(imported):
    def without_old_calls(number):
        first, second = refund(number)[:5], refund(number)[5:]
        return as_log(first), as_log([first[0], first[-1], *second])[1:]

    found = imported([*chain(*without_old_calls(7)), *without_old_calls(8)[1]])
    assert found.reason(*replies_of(refund())) is None
    assert ["were not recorded" in row["metadata"]["review"] for row in found.review] == [True]


def test_a_side_call_that_quotes_the_answer_is_no_task(imported):
    guard = [*user("Is this polite? It came to $40."), *says("Yes.")]
    found = imported([*as_otlp(look_up(), "t"), *as_otlp(guard, "t", "You check.", [])])
    assert ([row["prompt"] for row in found.rows], found.review) == ([look_up()[0]["content"]], [])


def test_hand_offs_and_final_answers_are_not_calls(imported):
    transfer = tool("transfer_to_billing") | {"description": "Handoff to the billing agent."}
    asked, *looked_up, _ = look_up()
    answer = turn(("final_result", {"amount": 40}, "Processed."))
    messages = [asked, *turn(("transfer_to_billing", {}, "{}")), *looked_up, *answer]
    found = imported(as_log(messages, tools=[*TOOLS, transfer, tool("final_result")]))
    assert (found.rows[0]["task_class"], found.rows[0]["reference_reply"]) == (
        "get_invoice",
        '{"amount": 40}',
    )
    assert len(found.study.resources.domains[found.rows[0]["domains"][0]].tools) == len(FUNCTIONS)


def test_a_call_is_the_whole_task_only_where_no_result_is_ever_shown(imported):
    found = imported(as_log(look_up(8))[:1])
    assert found.reason(call("get_invoice", {"number": 8})) is None
    found.assert_sound()
    found = imported([*as_log(look_up(8))[:1], *as_log(look_up(7))])
    assert (len(found.rows), found.summary.outcomes["incomplete"]) == (1, 1)


def test_without_any_tool_a_judge_compares_the_reply(imported):
    chat = as_log([*user("Capital of Peru?"), *says("Lima.")], "You chat.", [])
    spec = imported(chat).out / "spec.yaml"
    with pytest.raises(InputError, match="need a judge"):
        load_study(spec, Overrides(models=("ollama/real",)))
    [task] = load_study(spec, Overrides(judge="sim/judge")).datasets[0].tasks
    assert (task.prompt, "Lima." in task.criteria["agrees"]) == ("Capital of Peru?", True)
    assert imported([*chat, *as_log(look_up())]).summary.outcomes == {"task": 2, "no_tools": 1}


def failing_tool_span():
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "get_invoice"}
    return otlp_span("t", attributes, status={"code": 2, "message": "Boom"}, parentSpanId="1")


def cut_off():
    records = as_log(look_up())
    records[-1]["response"]["choices"][0]["finish_reason"] = "length"
    return records


IMAGE = [{"type": "text", "text": "Invoice 7?"}, {"type": "image_url", "image_url": {"url": "x"}}]
SCORE = {"traceId": "t", "name": "verdict", "value": 3, "dataType": "CATEGORICAL"}


@pytest.mark.parametrize(
    ("records", "why"),
    [
        ([*as_otlp(look_up(), "t"), failing_tool_span()], "error"),
        (as_langsmith(look_up(), error="ValueError()"), "error"),
        (as_log(look_up(result='{"error": "timed out"}')), "error"),
        ([as_log(look_up())[1] | {"response": {"error": {"message": "Overloaded"}}}], "error"),
        (cut_off(), "error"),
        (as_langsmith(look_up(), feedback_stats={"correct": {"n": 1, "avg": 0}}), "bad_feedback"),
        (as_langfuse(look_up(), scores=[{"name": "stars", "value": 1}]), "bad_feedback"),
        (as_langfuse(look_up(), toxicity=[0.9]), "bad_feedback"),
        ([*as_langfuse(look_up(), id="t"), SCORE | {"stringValue": "wrong"}], "bad_feedback"),
        (
            [as_log(look_up())[0] | {"feedback": "thumbs_down"}, as_log(look_up())[1]],
            "bad_feedback",
        ),
        (as_log(look_up("seven")), "bad_call"),
        (as_log([*user(IMAGE), *look_up()[1:]]), "media"),
    ],
)
def test_a_doubtful_recording_gives_no_checks(imported, records, why):
    good = as_langfuse(look_up(8), scores=[{"name": "stars", "value": 5}], toxicity=[0])
    found = imported([*records, *good])
    assert [row["prompt"] for row in found.rows] == ["How much was invoice 8?"]
    [row] = found.review
    assert row.keys() <= {"task_id", "prompt", "domains", "recorded_calls", "metadata"}
    assert found.summary.outcomes.keys() == {"task", why}


def test_a_task_for_review_runs_once_it_has_a_check(imported):
    found = imported(as_langfuse(look_up(), scores=[{"name": "helpful", "value": 0}]))
    write(found.out / "tasks.jsonl", found.review)
    with pytest.raises(InputError, match="has no check"):
        found.assert_sound()
    write(found.out / "tasks.jsonl", [found.review[0] | {"expected_answer": 40}])
    outcome, run = found.play(*replies_of(look_up()))
    assert (outcome.name, run.tool_calls[0].result) == ("passed", '{"amount": 40}')


def test_of_recordings_that_disagree_the_commonest_is_the_task(imported):
    guess = [look_up()[0], *says("No idea.")]
    found = imported([*as_log(guess), *as_log(look_up()), *as_log(look_up())])
    assert [row["task_class"] for row in found.rows] == ["get_invoice"]
    assert found.rows[0]["task_id"] in found.review[0]["metadata"]["review"]


def test_other_results_may_lead_to_other_calls(imported):
    unpaid = look_up(result="unpaid")
    paid = [*look_up(result="paid")[:-1], *turn(("refund", {"number": 7}, "OK")), *says("Done.")]
    assert len(imported([*as_log(unpaid), *as_log(paid)]).rows) == 2


def test_a_sample_is_seeded_and_has_the_rare_kinds(imported):
    records = [record for number in range(30) for record in as_log(look_up(number))]
    records += as_log(refund())

    def ids(records, **options):
        return {row["task_id"]: row["task_class"] for row in imported(records, **options).rows}

    chosen = ids(records, sample=4)
    assert (len(chosen), len(set(chosen.values()))) == (4, 2)
    assert chosen == ids(records[::-1], sample=4) != ids(records, sample=4, seed=1)
    assert chosen.keys() < ids(records, sample=9).keys()


def test_credentials_are_struck_out_wherever_they_stand(imported, monkeypatch):
    draw = random.Random(1)

    def drawn(size):
        return "".join(
            draw.choices("ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz23456789", k=size)
        )

    key, token, bearer, own, encoded, line = (
        f"sk-proj-{drawn(48)}",
        *map(drawn, (32, 32, 24, 36, 64)),
    )
    monkeypatch.setenv("SEARCH_API_KEY", own)
    pem = "\n".join(
        ["-----BEGIN RSA PRIVATE KEY-----", line, drawn(64), "-----END RSA PRIVATE KEY-----"]
    )
    result = {"access_token": token, "db": "postgres://app:hunter2pass@db/x", "file": pem}
    arguments = {"email": "ann@example.com", "password": "Tr0ub4dor33"}
    messages = [
        *user(f"Log in with Tr0ub4dor33.\n{key} {own} Authorization: Bearer {bearer}"),
        *turn(("find_customer", arguments, json.dumps(result))),
        *says(f"Your token is {token}."),
    ]
    hidden = base64.b64encode(f"GITHUB_TOKEN=ghp_{encoded}".encode()).decode()
    records = as_log(messages, f"Use {key}. {hidden}")
    found = imported([*records, *as_langsmith(look_up(), error=f"401 for {key}")])
    written = "".join(path.read_text() for path in found.out.rglob("*.*"))
    for secret in (key, token, bearer, own, line, "hunter2pass", "Tr0ub4dor33"):
        assert secret not in written
    assert found.rows[0]["expected_tool_calls"][0]["args"] == {"email": "ann@example.com"}
    found.assert_sound()


def test_the_command_accounts_for_every_trace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    good = [*as_langfuse(look_up()), *as_langfuse(look_up()), otlp_span("health", {})]
    write(tmp_path / "a.jsonl", good)
    write(tmp_path / "b.jsonl", as_langsmith(refund(), error="Boom"))
    command = ["traces", "a.jsonl", "b.jsonl", "--out", "suite"]
    done = CliRunner().invoke(import_, command)
    assert done.exit_code == 0
    for said in (
        "Read 4 traces, with 3 conversations.",
        "2 traces became 1 task in suite/tasks.jsonl",
        "1  an error was recorded",
        "1  no call to a model",
        "personal data remains",
    ):
        assert said in done.output
    assert "own_tools: true" in (tmp_path / "suite" / "spec.yaml").read_text()
    assert "already exist" in str(CliRunner().invoke(import_, command).exception)


def test_the_users_own_agent_is_measured_on_the_same_tasks(imported):
    found = imported(as_log(look_up()))
    agent = f"""
        messages = [{{"role": "user", "content": sys.stdin.read()}}]
        while (said := ask(messages=messages, tools={TOOLS})).get("tool_calls"):
            [call] = said["tool_calls"]
            messages += [said, {{"role": "tool", "tool_call_id": call["id"], "content": "41"}}]
        print(said["content"])
    """
    command_agent(found.out, agent)
    spec = (found.out / "spec.yaml").read_text().replace("- react", "").replace("# - {", "- {")
    (found.out / "spec.yaml").write_text(spec.replace("python", sys.executable))
    outcome, run = found.play(*replies_of(look_up()))
    assert (outcome.name, run.tool_calls[0].result) == ("passed", "41")
    assert found.reason(*replies_of(look_up(8))) == "wrong_arguments"
