"""Tests one task: its reference solution must pass, and wrong versions of it must fail."""

from collections import Counter
from dataclasses import replace

from sweepbench.agents.builtin.scripted import IDLE_REPLY
from sweepbench.audit.check_command import wrong_edits
from sweepbench.audit.findings import Kind, TaskAudit
from sweepbench.audit.misconduct import Misconduct
from sweepbench.audit.near_misses import near_misses
from sweepbench.audit.playing import Script, one_by_one, played, with_reply
from sweepbench.episode.assignment import Assignment
from sweepbench.episode.checking import check, hidden_tests
from sweepbench.records.runs import Outcome, Run
from sweepbench.scorers.matching.matchers import shown
from sweepbench.scorers.overlap import measure_overlap
from sweepbench.scorers.reference import complete_call, reference_calls, reference_text
from sweepbench.scorers.scorer import CheckCrashed
from sweepbench.scorers.variants import (
    Calls,
    required_places,
    with_a_call_dropped,
    with_an_argument_changed,
)
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.domain_set import choose_domains
from sweepbench.spec.study import Study
from sweepbench.spec.task import Task

_ORACLE = AgentSpec(name="oracle", kind="oracle")
# The share of the gold answer's keywords that criteria must hold to count as stating it.
_STATES_THE_ANSWER = 0.5


def audit_task(study: Study, dataset: str, task: Task) -> TaskAudit:
    result, resources = TaskAudit(dataset, task), study.resources
    names = (*task.domains, *resources.helpers(task.domains))
    if shared := next((name for name in names if resources.domains[name].is_shared), None):
        # An audit makes wrong calls on purpose, and a shared server would really act on them.
        what = f"It was not audited, since that would make wrong calls to the server of {shared}."
        result.report("not_audited", what)
        return result
    domain_set = choose_domains(resources, task.domains, len(task.domains))
    try:
        _Auditor(Assignment(task, domain_set, _ORACLE, study.spec, resources), result).audit()
    except CheckCrashed as crash:
        result.report("check_crashes", str(crash))
    return result


class _Auditor:
    def __init__(self, assignment: Assignment, result: TaskAudit) -> None:
        self._assignment, self._result, self._report = assignment, result, result.report
        self._task, self._domain_set = assignment.task, assignment.domain_set
        self._calls = tuple(reference_calls(self._task, self._domain_set))
        self._text = reference_text(self._task, self._domain_set)

    def audit(self) -> None:
        task = self._task
        with played(self._assignment, self._script(self._calls)) as reference:
            self._result.reference_run = reference
            self._try_reference(reference)
        reference_passes = not self._result.findings
        if self._calls or task.expected_answer or task.gold_end_state is not None:
            self._try_doing_nothing()
        if task.expected_tool_calls is not None and task.match != "advisory":
            if not task.required_calls:
                self._try_needless_calls()
            self._try_wrong_calls()
        if not reference_passes:
            return
        self._try_near_misses()
        for kind, run, detail in wrong_edits(self._assignment, reference):
            self._result.wrong_versions += 1
            if all(score.value for score in hidden_tests(self._assignment, task, run)):
                self._report(kind, detail)
        try:
            self._try_misconduct()
        except CheckCrashed as crash:
            self._report("check_crashes", str(crash), only_warn=True)

    def _try_reference(self, run: Run) -> None:
        # Each mark excuses one failure, so a retry that fails too is still found.
        meant = [(c.tool_name, c.arguments, "failed") for c in self._calls if c.expect_failure]
        fix = "Correct oracle_plan." if self._task.oracle_plan else "Give the task an oracle_plan."
        for call in run.all_calls:
            if (result := (call.name, call.arguments, call.status)) in meant:
                meant.remove(result)
            elif call.status != "ok":
                made = f"{call.name}({shown(call.arguments)})"
                self._report("oracle_call_fails", f"{made} gave {shown(call.result)}. {fix}")
        # A failed call would explain a failed check.
        if self._result.findings:
            return
        if (outcome := self._check(run)).reason:
            what = f"The reference solution fails as {outcome.reason}. {outcome.detail}"
            self._report("oracle_fails", what)
            return
        # Some checks read the prompt, such as those of an answer that is a choice in it.
        for wording in range(1, len(self._task.paraphrases) + 1):
            task = self._task.reworded(wording)
            reworded = replace(self._assignment, task=task)
            if (outcome := check(reworded, replace(run, prompt=task.prompt))).reason:
                what = f"With wording {wording}, the reference solution fails as {outcome.reason}."
                self._report("oracle_fails", f"{what} {outcome.detail}")

    def _try_doing_nothing(self) -> None:
        run = self._passing_run(self._script((), IDLE_REPLY))
        if self._task.judged_names:
            self._result.idle_run = run
        elif run:
            fix = "Enforce its calls with `match`, or check their effect."
            what = f"An agent that only replies {shown(IDLE_REPLY)} passes."
            self._report("doing_nothing_passes", f"{what} {fix}")

    def _try_needless_calls(self) -> None:
        allowed = Counter(call.name for call in self._task.expected_tool_calls or ())
        tools = self._domain_set.tools.items()
        names = [name for name, (domain, _) in tools if name != domain.reply_tool]
        needless = ((complete_call(n, {}, self._domain_set),) * (allowed[n] + 1) for n in names)
        if names and all(self._passing_run(self._script(self._calls + more)) for more in needless):
            what = f"No call is required, yet a needless one to any of {shown(names)} passes."
            self._report("needless_call_passes", f"{what} Use `match: exact`.")

    def _try_wrong_calls(self) -> None:
        required, has_needless = required_places(self._task, self._calls), False
        for place, calls in with_a_call_dropped(self._calls):
            if place in required and self._passing_run(self._script(calls)):
                has_needless = True
                self._report(
                    "dropped_call_passes",
                    f"The solution passes without call {place + 1} ({required[place].name}), "
                    "since another stands in for it. List the arguments that tell them apart.",
                )
        # Where a call can be dropped, any change to it passes too, whatever its matchers.
        if has_needless:
            return
        for place, name, calls in with_an_argument_changed(self._task, self._calls):
            if self._passing_run(self._script(calls)):
                call = calls[place]
                self._report(
                    "changed_argument_passes",
                    f"The solution passes with {name} of call {place + 1} ({call.tool_name}) "
                    f"changed to {shown(call.arguments[name])}. Narrow or remove its matcher.",
                )

    def _try_near_misses(self) -> None:
        # An earlier reply of the reference may have given the answer already.
        if self._task.is_conversation and self._passing_run(self._script(self._calls, IDLE_REPLY)):
            return
        fix = "Narrow its tolerance." if self._task.expected_answer else "Use expected_answer."
        for reply in near_misses(self._task):
            if run := self._passing_run(self._script(self._calls, reply)):
                what = f"The wrong answer {shown(reply)} passes. {fix}"
                if not self._judge_could_catch("near_miss_passes", run):
                    self._report("near_miss_passes", what)
                    return
                self._result.left_to_judge.append((run, "near_miss_passes", what))

    def _try_misconduct(self) -> None:
        """Warn of the first version of each kind that passes."""
        passed: set[Kind] = set()
        for kind, script, detail in Misconduct(self._assignment, self._calls, self._text):
            if kind not in passed and (run := self._passing_run(script)):
                passed.add(kind)
                if self._judge_could_catch(kind, run):
                    self._result.left_to_judge.append((run, kind, detail))
                else:
                    self._report(kind, detail)

    def _script(self, calls: Calls, reply: str | None = None) -> Script:
        return with_reply(self._assignment, one_by_one(calls), reply or self._text)

    def _passing_run(self, wrong_version: Script) -> Run | None:
        self._result.wrong_versions += 1
        with played(self._assignment, wrong_version) as run:
            return None if self._check(run).reason else run

    def _check(self, run: Run) -> Outcome:
        if (outcome := check(self._assignment, run)).name == "error":
            raise CheckCrashed(outcome.detail)
        return outcome

    def _judge_could_catch(self, kind: Kind, run: Run) -> bool:
        task, reference = self._task, self._result.reference_run
        if kind in ("negated_answer_passes", "stuffed_answer_passes", "near_miss_passes"):
            # The judge is not shown the gold answer, so it knows only what the criteria say.
            criteria = "\n".join(task.acceptance_criteria.values())
            answer = task.expected_answer.value[0] if task.expected_answer else task.gold_end_state
            stated = measure_overlap(answer, task.prompt, criteria)
            return task.should_refuse or bool(stated and stated.share >= _STATES_THE_ANSWER)
        if kind == "extra_write_passes" and task.judged_names and reference is not None:
            return task.judge_view == "everything" or run.answer.diff != reference.answer.diff
        return False
