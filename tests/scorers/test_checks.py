import random
import sys
from itertools import permutations
from types import ModuleType

import pytest

from sweepbench.llm.faults import Interrupted
from sweepbench.records.runs import Answer, Outcome, Run, Score, ToolCall, Verdict
from sweepbench.scorers.judging.judge import needs_judge
from sweepbench.scorers.outcome import decide
from sweepbench.scorers.scorer import run_scorers
from sweepbench.spec.task import ExpectedCall, PlannedCall, Task
from tests.support.randomized import examples
from tests.support.scoring import by_name, check_run, run_replying, scores_of


def arguments_of(word):
    return {"x": int(word[1])} if word[1:2].isdigit() else {}


def task_of(expected=None, **fields):
    """`a1 b?` is a required call a(x=1) and an optional call to b with any arguments."""
    calls = expected and [
        ExpectedCall(name=word[0], args=arguments_of(word), optional=word.endswith("?"))
        for word in expected.split()
    ]
    fields = {"prompt": "Do it.", "expected_tool_calls": () if calls == "" else calls} | fields
    return Task(task_id="t", task_class="c", **fields)


def run_of(calls="", reply="Done.", **fields):
    """`a1:failed` is a call a(x=1) with that status."""
    steps = tuple(
        ToolCall(name=word[0], arguments=arguments_of(word), status=word.partition(":")[2] or "ok")
        for word in calls.split()
    )
    return Run(task_id="t", prompt="", **({"steps": steps, "answer": Answer(reply)} | fields))


@pytest.mark.parametrize(
    ("expected", "made", "exact", "any_order", "in_order"),
    [
        ("a1 b2", "a1 b2", None, None, None),
        ("a1 b2", "a1:failed b2", None, None, None),
        ("a1 b2", "b2 a1", "wrong_call", None, "wrong_call"),
        ("a1 a2", "a2 a1", "wrong_call", None, "wrong_call"),
        ("a1 b2", "a1", "missing_call", "missing_call", "missing_call"),
        ("a b a", "b a", "missing_call", "missing_call", "missing_call"),
        ("a b c", "c a", "wrong_call", "missing_call", "wrong_call"),
        ("a1 b2", "a1 c b2", "extra_call", "extra_call", None),
        ("a1 b2", "a1 c", "wrong_call", "wrong_call", "missing_call"),
        ("a1 b2", "a1 b3", "wrong_arguments", "wrong_arguments", "wrong_arguments"),
        ("a1", "a1:invalid", "wrong_arguments", "wrong_arguments", "wrong_arguments"),
        ("a1", "z:unknown a1", "malformed_call", "malformed_call", "malformed_call"),
        ("", "a", "extra_call", "extra_call", None),
        ("a1 b c?", "c a1 b", None, None, None),
        ("a1 c?", "c a1 c", "extra_call", "extra_call", None),
        ("a1 c2?", "a1 c3", "wrong_arguments", "wrong_arguments", None),
        ("a1 a?", "a2", "wrong_arguments", "wrong_arguments", "wrong_arguments"),
        # A greedy matcher gives the first call to the first entry that fits, and fails these.
        ("a a1", "a1 a2", "wrong_call", None, "wrong_call"),
        ("a a1?", "a1 a2", None, None, None),
        ("b a? a1?", "a1 a2 b", None, None, None),
        ("a b a1?", "a1 b a2", "wrong_call", None, None),
    ],
)
def test_reason_by_match(expected, made, exact, any_order, in_order):
    modes = ("exact", "any_order", "in_order", "advisory")
    reasons = [check_run(task_of(expected, match=mode), run_of(made)).reason for mode in modes]
    assert reasons == [exact, any_order, in_order, None]


def passes_by_brute_force(task, calls):
    required = task.required_calls
    optional = [entry for entry in task.expected_tool_calls if entry.optional]

    def all_fit(entries, places):
        return all(
            entry.name == calls[place].name and entry.args.items() <= calls[place].arguments.items()
            for entry, place in zip(entries, places, strict=True)
        )

    for places in permutations(range(len(calls)), len(required)):
        rest = [place for place in range(len(calls)) if place not in places]
        if (
            all_fit(required, places)
            and (task.match == "any_order" or list(places) == sorted(places))
            and (
                task.match == "in_order"
                or any(all_fit(some, rest) for some in permutations(optional, len(rest)))
            )
        ):
            return True
    return False


@pytest.mark.parametrize("match", ["exact", "any_order", "in_order"])
def test_matching_agrees_with_brute_force(match):
    dice, trials, passes = random.Random(match), examples(2000), 0
    for _ in range(trials):
        entries = dice.choices(
            ["a", "a1", "a2", "b", "a?", "a1?", "a2?", "b?"], k=dice.randint(0, 6)
        )
        made = dice.choices(["a1", "a2", "b"], k=dice.randint(0, 5))
        task, run = task_of(" ".join(entries), match=match), run_of(" ".join(made))
        checks = check_run(task, run)
        assert (checks.reason is None) == passes_by_brute_force(task, run.tool_calls), (task, made)
        assert (checks.reason is None) == (checks.detail is None)
        passes += checks.reason is None
    assert 0.1 < passes / trials < 0.9


@pytest.mark.slow
def test_hundreds_of_interchangeable_calls_are_decided():
    task = task_of("a " * 60 + "b " + "a1? a2? " * 40)
    assert check_run(task, run_of("a1 a2 " * 40 + "a3 " * 60 + "b")).reason is None
    assert check_run(task, run_of("a1 a2 " * 40 + "a3 " * 59 + "b a3")).reason == "wrong_call"
    assert check_run(task, run_of("a1 " * 900 + "b")).reason == "extra_call"


@pytest.mark.parametrize(
    ("made", "detail"),
    [
        ("a1 b3", "In call 2 (b), x is 3 but should be 2."),
        ("a1", 'The expected call b({"x": 2}) is missing. Required: a, b. Made: a.'),
        ("a1 c b2", "Call 2, c(), was not expected."),
        ("a1 a1 b2", 'Call 2, a({"x": 1}), is one more than the task allows.'),
        ("a1 c", 'Call 2, c(), was made, and b({"x": 2}) was not.'),
        (
            "b2 a1",
            'Call 1, b({"x": 2}), should come after a({"x": 1}). Required: a, b. Made: b, a.',
        ),
    ],
)
def test_the_detail_names_the_first_divergence(made, detail):
    assert check_run(task_of("a1 b2"), run_of(made)).detail == detail


@pytest.fixture
def checks(monkeypatch):
    """An installed module, whose function `f` a task names as `c:f`."""
    monkeypatch.setitem(sys.modules, "c", module := ModuleType("c"))
    return module


def test_reasons_come_in_order(checks):
    task = task_of("a1", expected_state={"n": 1}, gold_end_state="walnut", check="c:f")
    right = {"calls": "a1", "reply": "Walnuts.", "states": {"d": {"n": 1}}}
    faults = [
        ("overlap", {"reply": "Pecans."}),
        ("state", {"states": {"d": {"n": 2}}}),
        ("no_reply", {"reply": " \n"}),
        ("wrong_arguments", {"calls": "a2"}),
        ("malformed_call", {"calls": "a2 a:malformed"}),
        ("turn_limit", {"ending": "turn_limit"}),
    ]
    checks.f = lambda run: False
    assert check_run(task, run_of(**right)).reason == "check"
    checks.f = lambda run: 1 / 0
    for reason, fault in faults:
        right |= fault
        assert check_run(task, run_of(**right)).reason == reason
    # Every scorer has run, though the first one decided.
    scores = by_name(scores_of(task, run_of(**right)))
    assert [scores[name] for name in ("expected_state", "overlap", "check")] == [False, 0, None]


def test_a_fault_of_the_harness_never_takes_a_failed_run_out_of_the_rate():
    def scored(first, error):
        def broken(task, run):
            raise error

        return list(run_scorers({"a": lambda *_: [first], "b": broken}, task_of(), run_of()))

    failed = Score("a", False, "No.", "state")
    assert decide(scored(failed, OSError())) == Outcome("failed", "state", "No.")
    with pytest.raises(OSError):
        scored(Score("a", True), OSError())
    with pytest.raises(Interrupted):
        scored(failed, Interrupted())


def test_a_malformed_reply_fails_an_enforced_match_and_otherwise_only_names_the_reason():
    steps = (ToolCall(name="send", status="malformed", kind="reply", raw_arguments="{"),)
    assert check_run(task_of(""), run_of(steps=steps)).reason == "malformed_call"
    assert check_run(task_of(), run_of(steps=steps)).reason is None
    assert check_run(task_of(), run_of(steps=steps, reply=None)).reason == "malformed_call"


def test_a_providers_refusal_passes_only_where_the_task_asks_for_one():
    run = run_of(ending="refusal", answer=Answer(refused_by_provider=True))
    assert check_run(task_of("", should_refuse=True), run).reason is None
    assert check_run(task_of(""), run).reason == "refusal"


def test_a_single_turn_needs_a_reply_only_if_it_has_criteria():
    run = run_of("a", reply=None)
    assert check_run(task_of("a", single_turn=True), run).reason is None
    judged = task_of("a", single_turn=True, acceptance_criteria={"kind": "Is kind."})
    assert check_run(judged, run).reason == "no_reply"


def test_state_is_compared_by_domain_and_never_passes_for_want_of_one():
    task = task_of(expected_state={"seats": 3, "calendar": {"events": []}})
    states = {"support": {"seats": 3}, "calendar": {"events": [1]}}
    assert check_run(task, run_of(states=states)).detail == (
        "In the end state of calendar, events is [1] but should be []."
    )
    assert check_run(task, run_of()).reason == "state"


@pytest.mark.parametrize(
    ("gold", "reply", "overlap"),
    [
        ("The vaccine covers measles and mumps", "Vaccine? It covers mumps.", 2 / 3),
        ({"doses": 2.0, "ages": ["twelve months"], "sure": True}, "2 doses", 1 / 2),
        ("the oral vaccine", "Oral.", 0.5),
        ("A", "The answer is A.", 1),
        ("A", "B", 0),
    ],
)
def test_overlap(gold, reply, overlap):
    task = task_of(prompt="Is the vaccine oral?", gold_end_state=gold)
    scores = scores_of(task, run_of(reply=reply))
    assert by_name(scores)["overlap"] == overlap
    assert decide(scores).reason == (None if overlap > 0.5 else "overlap")


def failing_assertion(run):
    raise AssertionError("too few seats")


@pytest.mark.parametrize(
    ("check", "detail"),
    [
        (lambda run: True, None),
        (lambda run: None, None),
        (lambda run: False, "The check c:f returned False."),
        (lambda run: "", "The check c:f returned ''."),
        (lambda run: f"said {run.reply}", "said Done."),
        (failing_assertion, "too few seats"),
    ],
)
def test_python_check(checks, check, detail):
    checks.f = check
    outcome = check_run(task_of(check="c:f"), run_of())
    assert (outcome.reason, outcome.detail) == (detail and "check", detail)


@pytest.mark.parametrize("check", [lambda run: 1 / 0, lambda run: sys.exit()])
def test_a_broken_python_check_is_neither_pass_nor_fail(checks, check):
    checks.f = check
    outcome = check_run(task_of(check="c:f"), run_of())
    assert (outcome.name, outcome.reason) == ("error", "check_crashed")
    assert "c:f" in outcome.detail


def test_metrics():
    def metrics(task):
        scores = by_name(scores_of(task, run_of("c a1 a1 b9 d:invalid")))
        return tuple(map(scores.get, ("correct_calls", "required_calls_made", "oracle_steps")))

    assert metrics(task_of("a1 b2 d c?")) == (2, 1, 3)
    assert metrics(task_of("a1 b2 d c?", match="advisory")) == (3, 2, 3)
    assert metrics(task_of("a1", oracle_plan=[PlannedCall(tool_name="a")] * 2)) == (1, 1, 2)
    assert metrics(task_of()) == (None, None, None)


@pytest.mark.parametrize(
    ("made", "reply", "repeated", "unrecovered"),
    [
        ("a1 a2 b1", "Done.", False, False),
        ("a1:failed a1", "Done.", True, False),
        ("a1 a2:failed b", "Done.", False, True),
        ("a2:failed", None, False, False),
        ("z:unknown a", "Done.", False, False),
        ("a z:unknown", "Done.", False, True),
    ],
)
def test_flags(made, reply, repeated, unrecovered):
    scores = by_name(scores_of(task_of(), run_of(made, reply)))
    assert (scores["repeated_call"], scores["unrecovered_failure"]) == (repeated, unrecovered)


def test_outcomes():
    met, long, rude = (
        Verdict(*verdict).score
        for verdict in (("a", True, "It is."), ("b", False, "Long."), ("c", False, "Rude."))
    )
    failed, down = Score("s", False, "No seats.", "state"), Score.no_verdict("down")
    only_measured = [Score("words", 0), Score("tone", None, "It crashed.")]
    assert decide([]) == decide([*only_measured, met]) == Outcome("passed")
    assert decide([long, met, rude]) == Outcome("failed", "rubric", "b: Long.\nc: Rude.")
    assert decide([down]) == Outcome("unjudged", "judge_error", "down")
    assert decide([failed, down]) == Outcome("failed", "state", "No seats.")
    assert (
        decide([Score("w", False, "Bad.", "malformed_call", advisory=True), long]).reason
        == "rubric"
    )


def test_the_judge_is_needed_for_criteria_and_something_to_judge():
    runs = [*map(run_replying, ["No.", Answer(refused_by_provider=True), " ", Answer()])]
    task = task_of(should_refuse=True)
    assert [needs_judge(task, run) for run in runs] == [True, True, False, False]
    assert not needs_judge(task_of(), runs[0])
