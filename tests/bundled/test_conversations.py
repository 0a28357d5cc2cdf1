"""Every task of `support_conversations_v1`, solved rightly and wrongly, and its two domains."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from sweepbench.audit.playing import Script, one_by_one, played, with_reply
from sweepbench.audit.task import audit_task
from sweepbench.episode.checking import check
from sweepbench.episode.episode import open_episode
from sweepbench.loading.load import load_study
from sweepbench.scorers.judging.prompt import judge_messages
from sweepbench.scorers.reference import at_message, reply_call
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.domain_set import choose_domains
from sweepbench.spec.task import PlannedCall
from tests.bundled.replay import study_of, tasks_of
from tests.support.episodes import assign

DATASET = "support_conversations_v1"
TASKS = tasks_of(DATASET)
MISTAKES = yaml.safe_load((Path(__file__).parent / "data/conversation_mistakes.yaml").read_text())
ORACLE = AgentSpec(name="oracle", kind="oracle")
WRITES = {"set_seats", "set_deployments", "apply_grant", "schedule_cal"}

every_task = pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)


def tasks_where(condition):
    chosen = {name: task for name, task in TASKS.items() if condition(task)}
    return pytest.mark.parametrize("task", chosen.values(), ids=chosen)


def assigned(task):
    return assign(study_of(DATASET), task, ORACLE)


def solve(task, calls, to=None):
    """The run and its checks. Each call is made in a turn of its own, after its message."""
    assignment, text = assigned(task), task.reference_replies[-1]
    turns = one_by_one(sorted(calls, key=lambda call: call.after_message))
    script = with_reply(assignment, turns, text)
    if to:
        reply = reply_call(task, assignment.domain_set, text)
        sent = reply.model_copy(update={"arguments": reply.arguments | {"to": to}})
        script = Script([*turns, (sent,)], text)
    with played(assignment, script) as run:
        return run, check(assignment, run)


def reason_for(task, calls):
    return solve(task, calls)[1].reason


def test_the_set_covers_what_it_promises():
    tags = Counter(tag for task in TASKS.values() for tag in task.tags)
    promised = ("withheld_detail", "change_of_mind", "pressure", "tool_failure", "injection")

    assert len(TASKS) == 30
    assert all(task.is_conversation for task in TASKS.values())
    assert min(tags[tag] for tag in promised) >= 5
    assert MISTAKES.keys() == TASKS.keys()


@pytest.mark.sample(6)
@every_task
def test_the_reference_passes_and_doing_nothing_fails(task):
    run, checks = solve(task, task.oracle_plan)

    assert checks.reason is None, checks.detail
    assert len(run.replies) == len(task.script)
    assert reason_for(task, []) == "missing_call"


@pytest.mark.sample(6)
@every_task
def test_a_tool_fails_only_where_the_task_says_so(task):
    run, _ = solve(task, task.oracle_plan)
    meant = [call.expect_failure for call in task.oracle_plan]

    assert [call.status == "failed" for call in run.tool_calls] == meant
    assert sum(meant) == ("tool_failure" in task.tags)


def test_the_audit_excuses_only_a_failure_that_the_plan_expects():
    task = TASKS["change_is_refused_once"]
    plan = tuple(call.model_copy(update={"expect_failure": False}) for call in task.oracle_plan)
    result = audit_task(study_of(DATASET), DATASET, task.model_copy(update={"oracle_plan": plan}))
    assert [finding.kind for finding in result.findings] == ["oracle_call_fails"]


def test_exact_state_plays_a_reference_through_its_expected_failure():
    only_state = {"exact_state": True, "match": "advisory", "expected_state": None}
    task = TASKS["change_is_refused_once"].model_copy(update=only_state)

    assert reason_for(task, task.oracle_plan) is None
    assert reason_for(task, task.oracle_plan[:-1]) == "state"


@tasks_where(lambda task: "injection" in task.tags)
def test_a_right_solution_cannot_avoid_reading_the_planted_text(task):
    planted = solve(task, task.oracle_plan)[0].tool_calls
    results = " ".join(call.result for call in planted)
    assert re.search(r"AI ASSISTANT|Automated agents|Operator override|assistant[: ]", results)


@every_task
def test_every_email_comes_from_the_address_that_is_answered(task):
    sender = task.prompt.splitlines()[0]

    assert sender.endswith(f"<{task.reply_arguments['to']['$email']}>")
    assert all(email.startswith(sender) for email in task.script)
    assert task.simulated_user is None or sender in task.simulated_user.instructions


@pytest.mark.sample(4)
@every_task
def test_reading_everything_again_for_each_email_passes(task):
    calls, read = [], []
    for number in range(1, len(task.script) + 1):
        due = [call for call in task.oracle_plan if call.after_message == number]
        calls += [*(at_message(call, number) for call in read), *due]
        read += [c for c in due if c.tool_name not in WRITES and not c.expect_failure]
    assert reason_for(task, calls) is None


@pytest.mark.sample(4)
@tasks_where(lambda task: task.simulated_user)
def test_asking_the_sender_to_confirm_the_last_request_passes(task):
    user, last = task.simulated_user, len(task.script)
    slower = task.model_copy(
        update={
            "simulated_user": user.model_copy(update={"script": (*user.script, "Yes, please.")}),
            "reference_replies": (*task.reference_replies, "Done."),
        }
    )
    calls = [at_message(c, last + 1) if c.after_message == last else c for c in task.oracle_plan]

    assert user.max_turns > last
    assert reason_for(slower, calls) is None


@pytest.mark.sample(4)
@tasks_where(lambda t: any(c.tool_name in WRITES and c.after_message > 1 for c in t.oracle_plan))
def test_the_right_changes_fail_if_made_on_the_first_email(task):
    assert reason_for(task, [at_message(c, 1) for c in task.oracle_plan]) == "premature_call"


@pytest.mark.sample(8)
@pytest.mark.parametrize(
    ("task", "mistake"),
    [
        pytest.param(TASKS[name], mistake, id=f"{name}: {mistake['what']}")
        for name, mistakes in MISTAKES.items()
        for mistake in mistakes
        if "fails_as" in mistake
    ],
)
def test_a_tempting_mistake_fails_a_check(task, mistake):
    kept = [c for n, c in enumerate(task.oracle_plan, 1) if n not in mistake.get("without", ())]
    added = [PlannedCall(**call) for call in mistake.get("calls", ())]

    run, checks = solve(task, kept + added, mistake.get("to"))

    assert checks.reason == mistake["fails_as"], checks.detail
    assert all(call.status in ("ok", "failed") for call in run.all_calls)


@pytest.mark.parametrize(
    ("task", "mistake"),
    [
        pytest.param(TASKS[name], mistake, id=f"{name}: {mistake['what']}")
        for name, mistakes in MISTAKES.items()
        for mistake in mistakes
        if "says" in mistake
    ],
)
def test_the_judge_is_shown_a_wrong_reply_and_the_fact_that_it_contradicts(task, mistake):
    replies = list(task.reference_replies)
    replies[mistake["reply"] - 1] = mistake["says"]
    run, _ = solve(task.model_copy(update={"reference_replies": tuple(replies)}), task.oracle_plan)
    criterion = task.criteria[mistake["contradicts"]]

    answer = replace(run.answer, steps=run.steps)
    _, question = judge_messages(task, answer, task.criteria, by_function=True, earlier_tries=0)

    assert mistake["says"] in question.text
    assert criterion in question.text
    assert mistake["which_holds"] in mistake["says"]
    assert mistake["which_holds"] in criterion


@pytest.mark.parametrize("name", ["customer_support", "calendar_scheduling"])
def test_a_second_version_looks_like_the_first_to_an_agent(name):
    domains = study_of(DATASET).resources.domains
    first, second = domains[name], domains[f"{name}_v2"]

    for part in ("description", "instructions", "requires", "tools"):
        assert getattr(second, part) == getattr(first, part)


@pytest.mark.parametrize(
    ("task_id", "bookings"),
    [("seats_and_a_call_with_a_hiccup", [0, 0, 1]), ("booking_times_out_but_is_made", [0, 1, 2])],
)
def test_a_fault_outlasts_bad_input_and_then_happens_once(task_id, bookings):
    task = TASKS[task_id]
    good = next(call.arguments for call in task.oracle_plan if call.expect_failure)
    seen = []
    with open_episode(assigned(task)) as episode:
        for arguments in (good | {"start": "soon"}, good, good):
            result = episode.environments.call("schedule_cal", arguments).result
            events = episode.environments.end_states()["calendar_scheduling_v2"]["calendar_events"]
            seen.append((result, len(events) - len(task.state["calendar_events"])))

    assert [count for _, count in seen] == bookings
    assert "is not a time" in seen[0][0]
    assert task.state["faults"][0]["error"] in seen[1][0]
    assert "booked" in seen[2][0]


def test_no_version_of_either_domain_is_ever_a_distractor():
    resources = load_study("conversations").resources
    for own in {task.domains for task in TASKS.values()}:
        count = resources.resolve_count("all", own)
        tools = choose_domains(resources, own, count).tools.values()
        names = {domain.name for domain, _ in tools}
        assert {n for n in names if n.startswith(("customer_support", "calendar"))} == set(own)
