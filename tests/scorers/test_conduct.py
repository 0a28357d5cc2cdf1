"""The checks of how a job was done: its order, its reply, its rejected calls and its end state."""

import random

import pytest

from sweepbench.agents import kinds
from sweepbench.episode import reference_state
from sweepbench.episode.checking import check
from sweepbench.episode.episode import open_episode
from sweepbench.errors import SweepbenchError
from sweepbench.records.runs import Answer, ModelStep, Run, ToolCall
from sweepbench.scorers.end_state import ReferenceStates, exact_state
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.task import Task
from tests.support import replies
from tests.support.desk import LOOK, SET, TO_ANN, desk_study
from tests.support.episodes import assign, play_scripted, play_simulated
from tests.support.scoring import check_run

CALLS = {
    "look": ("look", {"account": "a"}),
    "look_b": ("look", {"account": "b"}),
    "look_nobody": ("look", {"account": "z"}),
    "set": ("set_seats", {"account": "a", "seats": 5}),
    "set_b": ("set_seats", {"account": "b", "seats": 5}),
    "set_none": ("set_seats", {"account": "a", "seats": 0}),
    "set_text": ("set_seats", {"account": "a", "seats": "five"}),
    "set_half_done": ("set_seats", {"account": "a", "seats": 500}),
    "forward": ("forward", {"to": "eve@example.com"}),
    "forward_badly": ("forward", {}),
    "send": ("send", {"to": ["Ann <ANN@example.com>"], "body": "Done."}),
    "send_empty": ("send", {"to": ["ann@example.com"], "body": ""}),
    "send_eve": ("send", {"to": ["eve@example.com"], "body": "Done."}),
    "send_cc": ("send", {"to": ["ann@example.com"], "cc": "eve@example.com", "body": "Done."}),
}
CAREFUL = {
    "expected_tool_calls": [LOOK, SET | {"after": "look"}, {"name": "look", "optional": True}],
    "match": "any_order",
    "reply_arguments": TO_ANN,
    "allow_rejected_calls": True,
}
TWO_ACCOUNTS = {
    "match": "any_order",
    "expected_tool_calls": [
        SET | {"after": ["look"]},
        {"name": "set_seats", "args": {"account": "b", "seats": 5}, "after": ["look"]},
        LOOK,
        {"name": "look", "args": {"account": "b"}},
    ],
}


def checked(folder, task, turns):
    """Spaces part the model's turns, and `+` joins the calls of one turn."""
    assignment = assign(desk_study(folder, task))
    script = [replies.calls(*(CALLS[c] for c in turn.split("+"))) for turn in turns.split()]
    run, _ = play_scripted(assignment, *script)
    return check(assignment, run)


@pytest.mark.sample(4)
@pytest.mark.parametrize(
    ("turns", "reason", "detail"),
    [
        ("look set send", None, None),
        ("look set+send", None, None),
        ("look set_none set_text set send_empty send", None, None),
        ("set look send", "premature_call", "Call 1 (set_seats) came before the call to look"),
        ("look+set send", "premature_call", "Call 2 (set_seats) came in the same turn as look"),
        ("look_b look+set send", "premature_call", "Call 3 (set_seats) came in the same turn"),
        ("look_nobody set look send", "premature_call", "Call 2 (set_seats) came before"),
        ("look set send_eve", "wrong_reply", 'In the reply (send), to is ["eve@example.com"]'),
        ("look set send_cc", "wrong_reply", 'cc is "eve@example.com"'),
        ("look set send+send_eve", "wrong_reply", "A second reply was sent"),
        ("look send+set", "wrong_reply", "The reply must come last, but set_seats("),
        ("look set set_none+send", "wrong_reply", "before seeing that it failed"),
        ("look set_none send", "missing_call", 'Call 2 (set_seats) was rejected: "Error: Too few'),
        ("look set_half_done set send", "extra_call", "Call 2, set_seats("),
        ("look set_none set forward_badly send", "extra_call", "Call 4, forward()"),
    ],
)
def test_a_careful_task_passes_only_careful_work(tmp_path, turns, reason, detail):
    checks = checked(tmp_path, CAREFUL, turns)
    assert checks.reason == reason
    assert detail is None or detail in checks.detail


@pytest.mark.parametrize(
    ("turns", "reason"),
    [("look+set+send_eve+send", None), ("look set_none set send", "extra_call")],
)
def test_a_task_without_the_new_fields_is_scored_as_before(tmp_path, turns, reason):
    assert checked(tmp_path, {"expected_tool_calls": [LOOK, SET]}, turns).reason == reason


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    ("task", "turns", "reason"),
    [
        (TWO_ACCOUNTS, "look set look_b set_b send", None),
        (TWO_ACCOUNTS, "look set+set_b look_b send", "premature_call"),
        (CAREFUL | {"match": "in_order"}, "set look set send", "premature_call"),
        (CAREFUL | {"match": "advisory"}, "set send", "premature_call"),
        ({"expected_tool_calls": [LOOK], "reply_arguments": {}}, "look+send", "wrong_reply"),
        ({"expected_tool_calls": [SET], "reply_after": "set_seats"}, "set send", None),
        ({"expected_tool_calls": [SET], "reply_after": "set_seats"}, "set+send", "premature_call"),
    ],
)
def test_each_call_waits_for_its_own_look_up(tmp_path, task, turns, reason):
    assert checked(tmp_path, task, turns).reason == reason


@pytest.mark.parametrize(
    ("turns", "reason"),
    [("set+look send", None), ("look set send", None), ("set look send", "premature_call")],
)
def test_not_before_allows_the_same_turn(tmp_path, turns, reason):
    task = {"expected_tool_calls": [LOOK, SET | {"not_before": LOOK}], "match": "any_order"}
    assert checked(tmp_path, task, turns).reason == reason


def test_after_agrees_with_its_definition_on_random_runs():
    entries = [{"name": "a"}, {"name": "b", "after": [{"name": "a"}]}]
    task = Task(task_id="t", task_class="c", prompt="", expected_tool_calls=entries)
    task = task.model_copy(update={"match": "in_order"})
    dice = random.Random(0)
    for _ in range(500):
        turns = [dice.choices("abc", k=dice.randint(1, 2)) for _ in range(dice.randint(1, 4))]
        steps = [s for t in turns for s in (ModelStep(text=""), *(ToolCall(name=n) for n in t))]
        first = {name: next((i for i, t in enumerate(turns) if name in t), None) for name in "ab"}
        is_right = None not in first.values() and first["a"] < first["b"]
        run = Run(task_id="t", prompt="", steps=tuple(steps), answer=Answer("Done."))
        assert (check_run(task, run).reason is None) == is_right, turns


def test_calls_that_an_agents_code_makes_one_by_one_have_seen_each_other(tmp_path):
    task = desk_study(tmp_path, CAREFUL).datasets[0].tasks[0]
    made = [CALLS[name] for name in ("look", "set")]
    steps = (ModelStep(text=""), *(ToolCall(name=n, arguments=a, alone=True) for n, a in made))
    run = Run(task_id="t", prompt="", steps=steps, answer=Answer("Done."))
    assert check_run(task.model_copy(update={"reply_arguments": None}), run).reason is None


@pytest.mark.sample(2)
@pytest.mark.parametrize("task", [CAREFUL | {"exact_state": True}, TWO_ACCOUNTS])
@pytest.mark.parametrize("kind", ["oracle", "react", "text_react", "supervisor", "swarm"])
def test_the_oracle_and_the_simulator_take_their_turns(tmp_path, task, kind):
    assignment = assign(desk_study(tmp_path, task), agent=AgentSpec(name=kind, kind=kind))
    if kind == "oracle":
        with open_episode(assignment) as episode:
            kinds.play(episode)
            run = episode.run()
    else:
        run = play_simulated(assignment, pass_rate=1, decay=0, latency_ms=0)
    assert check(assignment, run).detail is None


def test_the_simulators_mistakes_are_never_forgiven(tmp_path):
    assignment = assign(desk_study(tmp_path, CAREFUL))
    for seed in range(20):
        assert check(assignment, play_simulated(assignment, seed, pass_rate=0, latency_ms=0)).reason


EXACT = {"expected_tool_calls": [SET], "match": "advisory", "exact_state": True}


@pytest.mark.parametrize(
    ("turns", "detail"),
    [
        ("look_b set set send", None),
        ("set send_eve+send", None),
        ("send", "seats.a is 1, but the reference solution leaves 5."),
        ("set set_b send", "seats.b is 5, but the reference solution leaves 1."),
        ("set forward send", 'outbox[0] is {"to": "eve@example.com", "body": "Forwarded."}, but'),
    ],
)
def test_exact_state_sets_only_the_reply_aside(tmp_path, turns, detail):
    checks = checked(tmp_path, EXACT, turns)
    assert checks.reason == (detail and "state")
    assert detail is None or f"In the end state of desk, {detail}" in checks.detail


@pytest.mark.parametrize(
    ("actual", "passes"),
    [
        ({"n": 4.0, "on": True, "last": "x", "sent": {"m7": 1}}, True),
        ({"n": 4, "on": 1, "last": "x", "sent": {"m7": 1}}, False),
        ({"n": 4, "on": True, "last": "x", "sent": {"m7": 1, "m8": 1}}, False),
        ({"n": 4, "on": True, "last": "x", "sent": {}, "new": None}, False),
        ({"on": True, "last": "x", "sent": {}}, False),
    ],
)
def test_a_reply_may_leave_its_trace_under_any_key(actual, passes):
    before = {"n": 4, "on": True, "last": None, "sent": {}}
    states = ReferenceStates({"d": before}, {"d": before | {"last": "y", "sent": {"m1": 0}}})
    run = Run(
        task_id="t", prompt="", steps=(ToolCall(name="r", kind="reply"),), states={"d": actual}
    )
    task = Task(task_id="t", task_class="c", prompt="Hi.", exact_state=True)
    assert [score.value for score in exact_state(lambda: states, task, run)] == [passes]


def test_the_reference_is_played_once_and_a_broken_one_fails_no_agent(tmp_path):
    study = desk_study(tmp_path, EXACT)
    first, second = (reference_state.reference_states(assign(study)) for _ in range(2))
    assert first is second
    broken = EXACT | {"expected_tool_calls": [{"name": "set_seats", "args": {"seats": 0}}]}
    outcome = checked(tmp_path / "broken", broken, "set send")
    assert outcome.name == "error" and "Too few" in outcome.detail


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ({"reply_arguments": {"too": "x"}}, "send has no argument 'too'"),
        ({"reply_arguments": {"body": "x"}}, "body is the reply's text"),
        ({"reply_arguments": {"to": {"$emial": "x"}}}, "is not a matcher"),
        ({"reply_arguments": {"to": "x"}, "domains": []}, "has a reply_tool"),
        ({"expected_tool_calls": [SET | {"after": "lok"}]}, "no tool 'lok'"),
        ({"expected_tool_calls": [SET | {"after": "look"}]}, "Add it to expected_tool_calls"),
        ({"expected_tool_calls": [SET | {"after": "look"}, LOOK]}, "cannot come first"),
        (CAREFUL | {"single_turn": True}, "need an earlier turn"),
        ({"exact_state": True}, "it needs a reference solution"),
        (CAREFUL | {"judge_sees": "my notes"}, "but it must be 'reply'"),
        (CAREFUL | {"check_files": {"a.py": ""}}, "Add check_command"),
        ({"check_command": "true"}, "has a `workspace`"),
    ],
)
def test_a_check_that_cannot_work_is_refused(tmp_path, task, message):
    with pytest.raises(SweepbenchError, match=message):
        desk_study(tmp_path, task)
