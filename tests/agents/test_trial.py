"""A user's own agent is tried on one job first, and every run is held to the same evidence."""

import json

import pytest

from sweepbench.analysis.comparing.compare import find_differences
from sweepbench.analysis.comparing.sides import Side
from sweepbench.db import sweeps
from sweepbench.db.queue.progress import read_progress
from sweepbench.db.reading.sent import identical_cells
from sweepbench.errors import InputError, SweepbenchError
from sweepbench.loading.load import load_study
from sweepbench.render.reporting.overview import describe_sweep
from sweepbench.render.status import needs_attention
from sweepbench.render.terminal.plan import print_estimate
from sweepbench.render.warnings import unused_model_warning
from sweepbench.scheduler.planning.estimate import estimate
from sweepbench.scheduler.planning.plan import make_plan
from sweepbench.scheduler.planning.sizes import measured_sizes
from tests.agents.test_own_figures import PRICED, factory_agent
from tests.agents.test_url import ask, service
from tests.support.commands import command_agent
from tests.support.media import image
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.provider import write_sweep
from tests.support.replies import call, error, text

PASSED, WAITING = ("passed", None), ("pending", None)
ANSWER = {"domains": [], "expected_tool_calls": None, "expected_answer": 3}
PLAIN = "print(ask(sys.stdin.read())['content'])"
LOGGING = "print('look_up gave 3'); " + PLAIN
WITH_PROMPT = """
    messages = [{"role": "system", "content": "Mine."}, {"role": "user", "content": input()}]
    print(ask(messages=messages)["content"])
"""
WITH_TOOLS = """
    tools = [{"type": "function", "function": {"name": NAME, "parameters": {}}}]
    messages = [{"role": "user", "content": input()}]
    for _ in range(2):
        if not (said := ask(messages=messages, tools=tools)).get("tool_calls"):
            break
        messages += [said, {"role": "tool", "tool_call_id": said["tool_calls"][0]["id"], "content": "3"}]
    print(said["content"] or "I gave up.")
"""  # noqa: E501
READS_TASK = "task = json.load(open(os.environ['SWEEPBENCH_TASK']))\n"


def run(sweep, body, tasks=2, task=ANSWER, spec=None, **fields):
    return sweep.run(
        tasks, task=task, agents=[command_agent(sweep.folder, body, **fields)], **spec or {}
    )


def stop_message(sweep):
    progress = read_progress(sweep.db, sweep.id)
    assert progress.at_rest
    assert not progress.complete
    [message] = needs_attention(progress)
    return message


def test_one_job_goes_ahead_and_counts_while_other_agents_do_not_wait(sweep):
    sweep.submit(4, task=ANSWER, agents=[command_agent(sweep.folder, PLAIN), "react"])
    sweep.probe()
    trial, *built_in = sweep.queue()
    assert (len(built_in), sweep.queue()) == (4, [])
    assert sweep.attempt(trial) == "passed"
    assert (len(sweep.queue()), len(sweep.requests())) == (3, 1)


def test_logs_stop_the_trial_and_the_line_that_it_names_goes_on_for_free(sweep):
    sweep.script(text("It is 40."))
    assert run(sweep, LOGGING) == [("error", "reply_unclear"), WAITING]
    assert "`reply_from: model`" in stop_message(sweep)
    assert run(sweep, LOGGING) == [("error", "reply_unclear"), WAITING]
    assert run(sweep, LOGGING, reply_from="model") == [("failed", "wrong_answer")] * 2
    assert {row.reply for row in sweep.rows("runs")} == {"It is 40."}
    assert len(sweep.requests()) == 2
    assert needs_attention(read_progress(sweep.db, sweep.id)) == []
    with pytest.raises(InputError, match="mine has changed"):
        run(sweep, LOGGING, reply_from="stdout")


@pytest.mark.slow
def test_a_stopped_agents_code_may_be_mended_and_its_reply_file_outranks_all(sweep):
    run(sweep, LOGGING, reply_from=None)
    mended = LOGGING + "; open(os.environ['SWEEPBENCH_REPLY'], 'w').write('3\\n')"
    assert run(sweep, mended, reply_from="model") == [PASSED] * 2
    assert {row.reply for row in sweep.rows("runs")} == {"3"}
    with pytest.raises(InputError, match="code or data files have changed"):
        run(sweep, PLAIN, reply_from="model")


def test_an_agent_that_calls_another_address_is_credited_to_no_swept_model(sweep):
    spec = {"models": [sweep.provider.model(name) for name in "ab"]}
    assert run(sweep, "print(3)", spec=spec) == [("error", "model_unused"), *[WAITING] * 3]
    assert "`own_model: true`" in stop_message(sweep)
    spec["axes"] = {"params.temperature": [0, 1]}
    assert run(sweep, "print(3)", spec=spec, own_model=True) == [PASSED] * 2
    assert {(row.model, row.cost_usd) for row in sweep.rows("runs")} == {("own", None)}
    assert unused_model_warning(sweep.db, sweep.name) is None


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("kind", "body"),
    [
        (command_agent, "ask(input()); print('There are 3 of those.')"),
        (factory_agent, "return model | (lambda route: 'There are 3 of those.')"),
    ],
)
def test_a_router_on_the_gateway_does_not_vouch_for_the_answer(sweep, kind, body):
    sweep.script(text("stock"))
    agent = kind(sweep.folder, body)
    assert sweep.run(2, task=ANSWER, agents=[agent]) == [("error", "reply_unclear"), WAITING]
    assert "another model wrote it" in stop_message(sweep)


@pytest.mark.slow
def test_what_a_dropped_cell_paid_for_stays_on_the_bill(sweep):
    sweep.script(text("stock"))
    run(sweep, "ask(input()); print(3)", spec={"model": PRICED})
    [before] = sweep.rows("sweeps")
    assert run(sweep, "print(3)", spec={"model": PRICED}, own_model=True) == [PASSED] * 2
    assert sweep.rows("sweeps")[0].spent_usd == before.spent_usd > 0


@pytest.mark.slow
def test_a_later_run_is_held_to_the_same_evidence_and_a_line_takes_it_up(sweep):
    body = "said = ask(asked := input())['content']; print('Three, or 3' if '2' in asked else said)"
    assert run(sweep, body, 3) == [PASSED, ("error", "reply_unclear"), PASSED]
    assert run(sweep, body, 3, reply_from="stdout") == [PASSED] * 3
    assert [row.attempts for row in sweep.rows("runs", "job_id")] == [1, 2, 1]


@pytest.mark.slow
def test_resume_tries_another_task_and_retry_the_same(sweep):
    body = "print(3 if '1' in (asked := input()) else ask(asked)['content'])"
    run(sweep, body, 3)
    first, second, _ = (row.job_id for row in sweep.rows("runs", "job_id"))
    for reopen, expected in [(sweeps.retry, first), (sweeps.resume, second)]:
        sweep.db.atomically(lambda tx, reopen=reopen: reopen(tx, sweep.id))
        assert sweep.queue() == [expected]
        sweep.attempt(expected)
    assert len(sweep.queue()) == 2


@pytest.mark.parametrize(
    ("first", "outcome"),
    [
        (error(400, "Odd."), ("error", "request_refused")),
        (error(500), ("error", "provider_error")),
        (text("It is 4."), ("failed", "wrong_answer")),
        (text(""), ("failed", "no_reply")),
        (text("It is", finish_reason="length"), ("failed", "truncation")),
        (call("count"), ("failed", "wrong_answer")),
    ],
)
@pytest.mark.slow
def test_a_providers_fault_or_a_models_bad_answer_is_no_finding(sweep, first, outcome):
    sweep.script(lambda request: first if request.item == 1 else text("3"))
    spec = {"model": {"max_retries": 0}}
    body = WITH_TOOLS.replace("NAME", "'count'")
    assert run(sweep, body, spec=spec, own_tools=True) == [outcome, PASSED]


@pytest.mark.slow
def test_an_agent_that_keeps_crashing_is_stopped_after_three_tries(sweep):
    assert run(sweep, "import absent", 4) == [*[("error", "agent_crashed")] * 3, WAITING]
    assert "No module named" in needs_attention(read_progress(sweep.db, sweep.id))[0]
    assert run(sweep, PLAIN, 4) == [PASSED] * 4


@pytest.mark.slow
def test_a_lost_history_is_found_though_the_first_task_is_no_conversation(sweep):
    talk = {"task_id": "talk", "prompt": "My order is for nails.", "follow_ups": ["How many?"]}
    tasks = [{"task_id": f"t{n}", "prompt": "Count the screws."} for n in range(4)] + [talk]
    spec = {"datasets": [{"name": "mixed", "tasks": tasks, "expected_answer": 3}]}
    assert run(sweep, PLAIN, spec=spec) == [PASSED, *[WAITING] * 3, ("error", "history_lost")]
    assert "SWEEPBENCH_TASK" in stop_message(sweep)
    mended = READS_TASK + "print(ask(messages=task['messages'])['content'])"
    assert run(sweep, mended, spec=spec) == [PASSED] * 5
    # The run that was scored with the old code is made again.
    assert sweep.rows("runs", "job_id")[0].attempts == 2


@pytest.mark.slow
def test_an_input_that_is_never_read_stops_the_trial(sweep):
    spec = {"axes": {"inputs.top_k": [3, 10]}}
    assert run(sweep, PLAIN, 1, spec=spec) == [("error", "input_unread"), WAITING]
    assert "top_k" in stop_message(sweep)
    assert run(sweep, PLAIN, 1, spec=spec, unchecked=["inputs"]) == [PASSED] * 2
    [pair] = identical_cells(sweep.db, sweep.name)
    assert {cell["inputs.top_k"] for cell in pair} == {3, 10}


@pytest.mark.slow
def test_identical_cells_are_neither_compared_nor_chosen_between(sweep):
    # The model fails at first and passes later, which looks like a gap between the two cells.
    sweep.script(*[text("4")] * 8, text("3"))
    agents = [factory_agent(sweep.folder, "return model", unchecked=["inputs"])]
    sweep.run(8, task=ANSWER, agents=agents, axes={"inputs.top_k": [3, 10]})
    overview = describe_sweep(sweep.db, sweep.name)
    assert [rate.rate for rate in overview.rates] == [0, 1]
    assert (overview.contrasts, overview.choice.is_made) == ({}, False)
    assert "identical requests" in overview.warnings[0]
    sides = (Side(sweep.name, axes=(("inputs.top_k", value),)) for value in ("3", "10"))
    with pytest.raises(SweepbenchError, match="identical requests"):
        find_differences(sweep.db, *sides)


@pytest.mark.slow
def test_cells_are_identical_only_if_every_paired_run_is(sweep):
    body = READS_TASK + (
        "k = min(task['inputs']['top_k'], 5 if '2' in task['prompt'] else 1)\n"
        "print(ask(task['prompt'] + ' Document.' * k)['content'])"
    )
    assert run(sweep, body, spec={"axes": {"inputs.top_k": [3, 5, 10]}}) == [PASSED] * 6
    [pair] = identical_cells(sweep.db, sweep.name)
    assert {cell["inputs.top_k"] for cell in pair} == {5, 10}


def test_a_prompt_that_never_reaches_the_model_is_not_the_models_failure(sweep):
    sweep.script(text("How can I help?"))
    assert run(sweep, "print(ask()['content'])", 1) == [("error", "input_unread")]
    assert "standard input" in needs_attention(read_progress(sweep.db, sweep.id))[0]


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("name", "task"), [("look_up", {}), ("wipe", {"expected_tool_calls": []}), ("count", ANSWER)]
)
def test_tools_of_its_own_must_be_declared(sweep, name, task):
    sweep.script(lambda r: text("3") if r.turn else call(name, {"item": r.item}))
    body = WITH_TOOLS.replace("NAME", repr(name))
    assert run(sweep, body, task=task) == [("error", "undeclared_tools"), WAITING]
    assert "`own_tools: true`" in stop_message(sweep)
    scored = ("failed", "extra_call") if name == "wipe" else PASSED
    assert run(sweep, body, task=task, own_tools=True) == [scored] * 2


@pytest.mark.slow
def test_calls_in_code_cannot_be_seen_and_the_tasks_may_then_be_changed(sweep):
    sweep.script(text("<code>\nfinal_answer('3' if look_up(1) else '0')\n</code>"))
    body, fields = "ask(input()); print(3)", {"own_tools": True, "reply_from": "stdout"}
    task = {"expected_answer": 3}
    assert run(sweep, body, task=task, **fields) == [("error", "calls_unseen"), WAITING]
    assert "cannot be seen" in stop_message(sweep)
    assert run(sweep, body, task=task | {"match": "advisory"}, **fields) == [PASSED] * 2


@pytest.mark.slow
def test_a_model_that_routes_away_from_the_tools_fails_once_they_have_been_seen(sweep):
    body = """
        if (said := ask(asked := input())["content"]) == "stock":
            tools = [{"type": "function", "function": {"name": "look_up", "parameters": {}}}]
            said = ask(asked, tools=tools)["tool_calls"][0]["function"]["name"]
        print(said)
    """
    routes = {1: text("chat"), 2: text("stock")}
    sweep.script(lambda r: call("look_up", {"item": r.item}) if r.tool_names else routes[r.item])
    assert run(sweep, body, task={}, own_tools=True) == [WAITING, PASSED]
    [again] = sweep.queue()
    assert (sweep.attempt(again), len(sweep.requests())) == ("failed", 3)


@pytest.mark.slow
def test_unsent_attachments_stop_the_trial(sweep):
    sweep.folder.mkdir()
    (sweep.folder / "shelf.png").write_bytes(image())
    task = ANSWER | {"attachments": ["shelf.png"]}
    assert run(sweep, PLAIN, task=task) == [("error", "attachments_unsent"), WAITING]
    assert run(sweep, PLAIN, task=task, reads_attachments=True) == [PASSED] * 2


@pytest.mark.slow
def test_a_race_comes_to_rest_when_one_of_its_agents_is_stopped(sweep):
    agents = [command_agent(sweep.folder, LOGGING), "react"]
    sweep.run(40, task=ANSWER, agents=agents, goal="best")
    assert read_progress(sweep.db, sweep.id).models[0].held_by_policy
    assert "reply_from" in stop_message(sweep)


@pytest.mark.slow
def test_an_agent_that_an_earlier_release_began_goes_on_as_it_began(sweep):
    sweep.submit(2, task=ANSWER, agents=[command_agent(sweep.folder, "print(3)")])
    sweep.db.run("DELETE FROM store.trials WHERE sweep_id = %(id)s", id=sweep.id)
    assert run(sweep, "print(3)") == [PASSED] * 2
    assert "mine in 2 of 2" in unused_model_warning(sweep.db, sweep.name)


def test_plan_knows_an_agents_size_only_once_it_has_run(sweep, capsys):
    body = "asked = input() + ' Padding.' * 3000\nask(asked); print(ask(asked + '?')['content'])"

    def plan(body):
        agents, models = [command_agent(sweep.folder, body)], [sweep.provider.model(**PRICED)]
        spec = write_sweep(
            sweep.folder, sweep.provider, 10, task=ANSWER, agents=agents, models=models
        )
        planned = make_plan(load_study(spec))
        estimated = estimate(planned, 1, sizes=measured_sizes(sweep.db, planned))
        print_estimate(estimated, 1, planned.study.spec)
        return estimated, capsys.readouterr().out

    before, said = plan(body)
    assert (before.cost_usd, "cannot know" in said, "$" in said) == (None, True, False)
    run(sweep, body, 1, spec={"model": PRICED})
    after, said = plan(body)
    assert after.model_calls == 20
    assert after.cost_usd == pytest.approx(10 * float(sweep.rows("runs")[0].cost_usd), rel=0.01)
    assert "1 measured run" in said
    assert plan(body + "\n# Edited.")[0].cost_usd is None


@pytest.mark.slow
def test_a_structured_answer_is_the_models_in_any_layout(sweep):
    sweep.script(call("final_result", {"count": 3, "note": "Thé\nvert"}))
    body = """
        tools = [{"type": "function", "function": {"name": "final_result", "parameters": {}}}]
        made = ask(input(), tools=tools)["tool_calls"][0]["function"]["arguments"]
        print(json.dumps(json.loads(made), indent=2, sort_keys=True))
    """
    task = ANSWER | {"expected_answer": None, "reply_schema": {"required": ["count"]}}
    assert run(sweep, body, 1, task=task) == [PASSED]
    assert json.loads(sweep.rows("runs")[0].reply)["count"] == 3


@pytest.mark.slow
def test_a_service_may_wrap_the_models_answer_but_not_replace_it(sweep):
    def answer(task):
        said = ask(task)["content"]
        return {"reply": f"Stock: {said}" if "1" in task["prompt"] else "We have got 3 left."}

    with service(answer) as url:
        outcomes = sweep.run(2, task=ANSWER, agents=[{"name": "mine", "url": url}])
    assert outcomes == [PASSED, ("error", "reply_unclear")]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("head", "outcome"), [("", ("error", "input_unread")), (READS_TASK, PASSED)]
)
def test_the_sandbox_shows_a_reply_file_and_an_unread_input_too(sweep, head, outcome):
    body = head + "ask(input()); print(4); open(os.environ['SWEEPBENCH_REPLY'], 'w').write('3')"
    task = ANSWER | {"domains": ["coding_v2"], "agent_inputs": {"depth": 2}}
    assert run(sweep, body, 1, task=task, own_tools=True) == [outcome]
