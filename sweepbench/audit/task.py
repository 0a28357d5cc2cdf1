"""Tests one task: its reference solution must pass, and wrong versions of it must fail."""

from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import replace

from sweepbench.agents.builtin.scripted import IDLE_REPLY
from sweepbench.audit.check_command import wrong_edits
from sweepbench.audit.findings import Kind, LeftToJudge, TaskAudit
from sweepbench.audit.misconduct import Misconduct
from sweepbench.audit.near_misses import near_misses
from sweepbench.audit.playing import one_by_one, played, with_reply
from sweepbench.episode.assignment import Assignment
from sweepbench.episode.checking import check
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
    auditor = _Auditor(study, dataset, task)
    try:
        auditor.try_everything()
    except CheckCrashed as crash:
        auditor.report("check_crashes", str(crash))
    return auditor.result


class _Auditor:
    def __init__(self, study: Study, dataset: str, task: Task) -> None:
        self.result = TaskAudit(dataset, task)
        self._task = task
        self._domain_set = choose_domains(study.resources, task.domains, len(task.domains))
        self._assignment = Assignment(task, self._domain_set, _ORACLE, study.spec, study.resources)
        self._calls = tuple(reference_calls(task, self._domain_set))
        self._text = reference_text(task, self._domain_set)

    def report(self, kind: Kind, detail: str) -> None:
        self.result.findings.append(self.result.finding(kind, detail))

    def _check(self, run: Run) -> Outcome:
        if (outcome := check(self._assignment, run)).name == "error":
            raise CheckCrashed(outcome.detail)
        return outcome

    def try_everything(self) -> None:
        task = self._task
        reference = self._try_reference()
        reference_passes = not self.result.findings
        if self._calls or task.expected_answer or task.gold_end_state is not None:
            self._try_doing_nothing()
        if task.expected_tool_calls is not None and task.match != "advisory":
            if not task.required_calls:
                self._try_needless_calls()
            # Where a call can be dropped, any change to it passes too, whatever its matchers.
            if not self._try_dropping_calls():
                self._try_changing_arguments()
        if reference_passes:
            self._try_near_misses()
            self._try_wrong_edits(reference)
            try:
                self._try_misconduct()
            except CheckCrashed as crash:
                self.result.warnings.append(self.result.finding("check_crashes", str(crash)))

    def _try_reference(self) -> Run:
        with self._played(self._calls, self._text) as run:
            self._inspect_reference(run)
        return run

    def _try_near_misses(self) -> None:
        task = self._task
        # An earlier reply of the reference may have given the answer already.
        if task.is_conversation and self._passes(self._calls, IDLE_REPLY):
            return
        for reply in near_misses(task):
            self.result.wrong_versions += 1
            with self._played(self._calls, reply) as run:
                if self._check(run).reason:
                    continue
            fix = "Narrow its tolerance." if task.expected_answer else "Use expected_answer."
            what = f"The wrong answer {shown(reply)} passes. {fix}"
            finding = self.result.finding("near_miss_passes", what)
            if self._judge_could_catch(finding.kind, run):
                self.result.left_to_judge.append(LeftToJudge(run, finding))
            else:
                self.result.findings.append(finding)
                return

    def _try_wrong_edits(self, reference: Run) -> None:
        for edit in wrong_edits(self._assignment, reference):
            self.result.wrong_versions += 1
            if edit.passes(self._assignment):
                self.report(edit.kind, edit.complaint)

    def _inspect_reference(self, run: Run) -> None:
        self.result.reference_run = run
        # Each mark excuses one failure, so a retry that fails too is still found.
        meant = [(c.tool_name, c.arguments, "failed") for c in self._calls if c.expect_failure]
        failed = []
        for call in run.all_calls:
            if (result := (call.name, call.arguments, call.status)) in meant:
                meant.remove(result)
            elif call.status != "ok":
                failed.append(call)
        fix = "Correct oracle_plan." if self._task.oracle_plan else "Give the task an oracle_plan."
        for call in failed:
            made = f"{call.name}({shown(call.arguments)})"
            self.report("oracle_call_fails", f"{made} gave {shown(call.result)}. {fix}")
        # A failed call is reported already, and would explain a failed check.
        if not failed and (outcome := self._check(run)).reason:
            what = f"The reference solution fails as {outcome.reason}. {outcome.detail}"
            self.report("oracle_fails", what)
        elif not failed:
            self._try_wordings(run)

    def _try_wordings(self, reference: Run) -> None:
        """Some checks read the prompt, such as those of an answer that is a choice in it."""
        for wording in range(1, len(self._task.paraphrases) + 1):
            task = self._task.reworded(wording)
            reworded = replace(self._assignment, task=task)
            if (outcome := check(reworded, replace(reference, prompt=task.prompt))).reason:
                what = f"With wording {wording}, the reference solution fails as {outcome.reason}."
                self.report("oracle_fails", f"{what} {outcome.detail}")

    def _try_doing_nothing(self) -> None:
        self.result.wrong_versions += 1
        with self._played((), IDLE_REPLY) as run:
            if self._check(run).reason:
                return
        if self._task.judged_names:
            self.result.idle_run = run
        else:
            fix = "Enforce its calls with `match`, or check their effect."
            what = f"An agent that only replies {shown(IDLE_REPLY)} passes."
            self.report("doing_nothing_passes", f"{what} {fix}")

    def _try_needless_calls(self) -> None:
        tried = []
        for calls in self._with_a_needless_call():
            if not self._passes(calls):
                return
            tried.append(calls[-1].tool_name)
        if tried:
            what = f"No call is required, yet a needless one to any of {shown(tried)} passes."
            self.report("needless_call_passes", f"{what} Use `match: exact`.")

    def _with_a_needless_call(self) -> Iterator[Calls]:
        allowed = Counter(call.name for call in self._task.expected_tool_calls or ())
        for name, (domain, _) in self._domain_set.tools.items():
            if name != domain.reply_tool:
                yield self._calls + (complete_call(name, {}, self._domain_set),) * (
                    allowed[name] + 1
                )

    def _try_dropping_calls(self) -> bool:
        """Report each required call that the solution passes without. Returns whether any did."""
        required = required_places(self._task, self._calls)
        variants = with_a_call_dropped(self._calls)
        needless = [place for place, calls in variants if place in required and self._passes(calls)]
        for place in needless:
            self.report(
                "dropped_call_passes",
                f"The solution passes without call {place + 1} ({required[place].name}), "
                "since another stands in for it. List the arguments that tell them apart.",
            )
        return bool(needless)

    def _try_changing_arguments(self) -> None:
        for place, name, calls in with_an_argument_changed(self._task, self._calls):
            if self._passes(calls):
                call = calls[place]
                self.report(
                    "changed_argument_passes",
                    f"The solution passes with {name} of call {place + 1} ({call.tool_name}) "
                    f"changed to {shown(call.arguments[name])}. Narrow or remove its matcher.",
                )

    def _passes(self, calls: Calls, reply: str | None = None) -> bool:
        self.result.wrong_versions += 1
        with self._played(calls, reply or self._text) as run:
            return self._check(run).reason is None

    def _played(self, calls: Calls, reply: str) -> AbstractContextManager[Run]:
        return played(self._assignment, with_reply(self._assignment, one_by_one(calls), reply))

    def _try_misconduct(self) -> None:
        """Warn of the first version of each kind that passes."""
        warned: set[Kind] = set()
        for version in Misconduct(self._assignment, self._calls, self._text).versions():
            if version.kind in warned:
                continue
            self.result.wrong_versions += 1
            with played(self._assignment, version.script) as run:
                if self._check(run).reason:
                    continue
            warned.add(version.kind)
            warning = self.result.finding(version.kind, version.detail)
            if self._judge_could_catch(version.kind, run):
                self.result.left_to_judge.append(LeftToJudge(run, warning))
            else:
                self.result.warnings.append(warning)

    def _judge_could_catch(self, kind: Kind, run: Run) -> bool:
        task, reference = self._task, self.result.reference_run
        if kind in ("negated_answer_passes", "stuffed_answer_passes", "near_miss_passes"):
            # The judge is not shown the gold answer, so it knows only what the criteria say.
            criteria = "\n".join(task.acceptance_criteria.values())
            answer = task.expected_answer.value[0] if task.expected_answer else task.gold_end_state
            stated = measure_overlap(answer, task.prompt, criteria)
            return task.should_refuse or bool(stated and stated.share >= _STATES_THE_ANSWER)
        if kind == "extra_write_passes" and task.judged_names and reference is not None:
            return task.judge_view == "everything" or run.answer.diff != reference.answer.diff
        return False
