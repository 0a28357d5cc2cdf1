"""The real procedure, on the benchmark's made-up outcomes."""

import copy
from dataclasses import replace

import pytest

from benchmarks.improve import ORIGINAL, REPAIR, SimulatedRunner, World, trial
from sweepbench.search.improve.runner import OutOfBudget, Stopped

FAULT = World(fault=0.3, insight=0.5)


class Scripted(SimulatedRunner):
    """`script(is_candidate, number of the task, is_test)` gives each outcome."""

    def __init__(self, script, **options):
        super().__init__(World(), 0, **options)
        self.script = script

    def outcome(self, text, task_id, repeat):
        is_test = any(each.task.task_id == task_id for each in self.design.test)
        return self.script(text != ORIGINAL, int(task_id[-4:]), is_test)


def test_a_planted_fault_is_repaired_and_the_proposer_sees_only_training_tasks():
    runner = SimulatedRunner(FAULT, 1)
    found = runner.improve()
    assert (found.verdict, found.originals) == ("improved", {"system_prompt": ORIGINAL})
    assert REPAIR in found.edits["system_prompt"]
    assert found.ci_low < 0.3 < found.ci_high
    assert found.runs <= 1000
    design, shown = runner.design, "".join(runner.replies)
    assert found.test_tasks == sorted(each.task.task_id for each in design.test)
    assert not any(each.task.prompt in shown for each in (*design.validation, *design.test))
    tested = {text for text, task_id, _ in runner.runs if task_id in found.test_tasks}
    assert tested == {ORIGINAL, found.edits["system_prompt"]}


def test_a_gain_on_the_tasks_that_chose_the_finalist_is_no_improvement():
    found = Scripted(
        lambda new, n, test: "passed" if n % 2 or (new and not test) else "failed"
    ).improve()
    assert found.candidates[found.finalist - 1].validation_gain > 0.3
    assert (found.verdict, found.gain) == ("not_improved", 0)


def test_proposals_that_copy_ids_are_turned_down_unrun_and_the_test_stays_unused():
    runner = SimulatedRunner(World(memorises="ids"), 0)
    found = runner.improve()
    assert {each.dropped[:29] for each in found.candidates} == {"turned down: it copies 'order"}
    assert {text for text, *_ in runner.runs} == {ORIGINAL}
    assert (found.verdict, found.gain, found.edits, found.test_tasks) == (
        "not_improved",
        None,
        {},
        [],
    )


def test_an_agent_that_never_fails_costs_no_proposal():
    found = Scripted(lambda *_: "passed").improve()
    assert (found.verdict, found.candidates) == ("not_improved", [])
    assert found.runs < 100


@pytest.mark.sample(2)
@pytest.mark.parametrize("max_runs", [24, 31, 60, 150])
def test_max_runs_is_never_passed(max_runs):
    for seed in range(5):
        assert SimulatedRunner(FAULT, seed).improve(40, max_runs).runs <= max_runs


def test_the_class_that_got_worse_is_named():
    def script(is_new, number, is_test):
        return "passed" if is_new != (number % 4 == 0) else "failed"

    found = Scripted(script).improve()
    assert (found.verdict, found.gain) == ("improved", 0.5)
    assert {name: change.gain for name, change in found.worse_classes.items()} == {"class 0": -1}


def test_a_second_test_needs_more_evidence():
    def improve(*earlier):
        runner = Scripted(None, earlier_tests=earlier)
        six = lambda: [int(each.task.task_id[-4:]) for each in runner.design.test[:6]]  # noqa: E731
        runner.script = lambda new, n, test: (
            "passed" if new and (not test or n in six()) else "failed"
        )
        return runner.improve()

    first, second = improve(), improve("first")
    assert (first.verdict, second.verdict) == ("improved", "not_improved")
    assert first.gain == second.gain
    assert second.ci_low < first.ci_low


def test_the_originals_faults_are_no_gain_for_a_candidate():
    def script(is_new, number, is_test):
        return "error" if not is_new and number % 10 == 1 else "passed" if number % 2 else "failed"

    found = Scripted(script).improve()
    assert found.candidates
    assert {each.validation_gain for each in found.candidates} == {None}
    assert found.finalist is None


@pytest.mark.parametrize(("mends", "verdict"), [(True, "improved"), (False, "not_improved")])
def test_a_few_tasks_that_always_end_in_a_fault_do_not_stop_the_search(mends, verdict):
    runner = Scripted(None)

    def script(is_new, number, is_test):
        broken = [*runner.design.train[::4], *runner.design.validation[::4]]
        if any(each.task.task_id.endswith(f"{number:04}") for each in broken[:4] + broken[12:]):
            return "error"
        return "passed" if number % 2 or (is_new and mends) else "failed"

    runner.script = script
    assert runner.improve().verdict == verdict


def test_faults_on_the_very_tasks_that_a_candidate_should_mend_are_not_its_score():
    def script(is_new, number, is_test):
        return "passed" if number % 10 else "error" if is_new else "failed"

    found = Scripted(script).improve()
    assert found.verdict == "incomplete"
    assert "could not be scored" in found.why


def test_faults_that_could_hide_the_finalists_failures_leave_no_verdict():
    runner = Scripted(None)

    def script(is_new, number, is_test):
        if not is_test:
            return "passed" if is_new else "failed"
        place = [int(each.task.task_id[-4:]) for each in runner.design.test].index(number)
        return (
            "error" if is_new and place < 7 else "failed" if not is_new and place > 39 else "passed"
        )

    runner.script = script
    found = runner.improve()
    assert (found.verdict, found.gain) == ("incomplete", None)
    assert "depends on 28 test runs" in found.why


@pytest.mark.parametrize("whose", [False, True])
def test_a_side_that_cannot_be_scored_is_incomplete(whose):
    found = Scripted(lambda is_new, *_: "error" if is_new == whose else "failed").improve()
    assert found.verdict == "incomplete"
    assert "could not be scored" in found.why


class Stopping(SimulatedRunner):
    """Raises `stop` once, at that step."""

    step, stop, saved = 0, Stopped("Stopped."), None

    def _count(self):
        self.step -= 1
        if self.step == 0:
            raise self.stop

    def run(self, evaluations, **options):
        self._count()
        return super().run(evaluations, **options)

    def propose(self, prompt, about):
        self._count()
        return super().propose(prompt, about)


@pytest.mark.slow
def test_stopped_at_any_step_it_goes_on_to_the_same_result_with_the_same_runs():
    unbroken = Stopping(FAULT, 2)
    whole = unbroken.improve(40, 200)
    assert whole.test
    for step in range(1, 1 - unbroken.step):
        runner = Stopping(FAULT, 2)
        runner.step = step
        stopped = runner.improve(40, 200)
        assert (stopped.verdict, stopped.why) == ("incomplete", "Stopped.")
        assert runner.improve(40, 200, copy.deepcopy(stopped)) == whole
        assert (runner.runs, runner.replies) == (unbroken.runs, unbroken.replies)


def test_a_search_that_runs_out_of_money_still_tests_its_best_candidate():
    def improve(step):
        runner = Stopping(replace(FAULT, insight=1), 1)
        runner.step, runner.stop = step, OutOfBudget("Raise it.")
        return runner.improve()

    assert (improve(3).verdict, improve(3).why) == ("incomplete", "Raise it.")
    assert improve(12).verdict == "improved"


@pytest.mark.slow
def test_it_finds_a_fault_and_is_not_fooled_by_noise():
    def improved(world):
        return sum(trial(world, seed).verdict == "improved" for seed in range(40))

    assert improved(World(fault=0.3)) >= 32
    assert improved(World()) + improved(World(memorises="hidden")) <= 4
