"""The search, which is GEPA's. It sees the training and validation tasks, and never the test's.

GEPA picks a parent and a few training tasks, and has one of the parent's texts rewritten. A child
that beats its parent on those tasks runs on the validation tasks, and may become a parent.
"""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from gepa.api import optimize
from gepa.core.adapter import EvaluationBatch

from sweepbench.db.improvements import EndedRun
from sweepbench.records.improvement import Candidate, Improvement, Texts
from sweepbench.search.improve.copying import CopyFinder
from sweepbench.search.improve.design import Design, SplitTask
from sweepbench.search.improve.proposing import Failure, choose_text, editable, prompt_for, text_in
from sweepbench.search.improve.runner import (
    Evaluation,
    OutOfBudget,
    OutOfRuns,
    Results,
    Runner,
    Stopped,
    why_too_few_scored,
)
from sweepbench.spec.grid.axes import SYSTEM_PROMPT
from sweepbench.spec.record import fingerprint

# Rounds in a row that ran nothing new: no training task fails, or no proposal can be used.
_MOST_IDLE_ROUNDS = 10
# Some tasks may always end in a fault, and a small batch may hold several. The search goes on
# without them, since only a candidate's validation and the test decide anything.
_LEAST_SCORED_TO_GO_ON = 0.5


class Search:
    """It is GEPA's adapter, acceptance criterion and logger. Its candidates go into the record."""

    def __init__(
        self, runner: Runner, design: Design, record: Improvement, edit: Sequence[str]
    ) -> None:
        self._runner, self._design, self._record, self._edit = runner, design, record, edit
        self._originals: Texts = {}
        # Both are by the fingerprint of a candidate's edits, and the list is by its number.
        self._runs: dict[tuple[str, SplitTask], EndedRun] = {}
        self._numbers = {fingerprint({}): 0}
        self._edits: list[Texts] = [{}]
        self._tries: Counter[str] = Counter()
        self._runs_by_round: list[int] = []
        self._failures: list[Failure] = []
        # Why a candidate could not be scored, and why the proposer could not be asked.
        self._fault: str | None = None
        self._error: Exception | None = None

    def choose_finalist(self) -> None:
        """Leaves the record without one if no candidate deserves the test."""
        record, out_of_budget = self._record, None
        try:
            self._optimize()
        except OutOfRuns:
            pass
        except OutOfBudget as stop:
            out_of_budget = stop
        gains = [(each.validation_gain, each.number) for each in record.candidates]
        # Of two that tie, the later may hold the earlier one's edit and another that has helped.
        if best := max(
            (each for each in gains if each[0] is not None and each[0] >= 0), default=None
        ):
            record.finalist, record.edits = best[1], self._edits[best[1]]
            record.originals = {name: self._originals[name] for name in record.edits}
        elif out_of_budget:
            raise out_of_budget
        elif self._fault:
            raise Stopped(f"A candidate could not be scored: {self._fault}.")

    def _optimize(self) -> None:
        design = self._design
        sample = self._baseline(Evaluation({}, design.sample, is_control=True))
        self._originals = self._runner.texts_of_agent(sample)
        self._editable = editable(self._originals, self._edit)
        tasks = [*design.train, *design.validation, *design.test]
        self._copies = CopyFinder(tasks, known=self._originals.values())
        baseline = self._baseline(Evaluation({}, design.validation))
        self._runs = {(fingerprint({}), task): run for task, [run] in baseline.items()}
        self._validation = {task: run for task, [run] in baseline.items() if run.passed is not None}
        adapter: Any = self
        optimize(
            self._originals,
            list(design.train),
            list(self._validation),
            adapter=adapter,
            acceptance_criterion=adapter,
            logger=adapter,
            module_selector=adapter.choose_component,
            stop_callbacks=self._should_stop,
            reflection_minibatch_size=design.minibatch,
            seed=design.seed,
        )

    def evaluate(
        self, batch: list[SplitTask], candidate: Texts, capture_traces: bool = False
    ) -> EvaluationBatch[Failure, bool | None]:
        edits = self._edits_in(candidate)
        results = self._results(edits, batch)
        runs = [results[task][0] for task in batch]
        passes = [run.passed for run in runs]
        if batch[0] not in self._validation:
            # GEPA reads these scores only to skip a round in which nothing has failed.
            scores = [float(passed is not False) for passed in passes]
            fault = why_too_few_scored(results, _LEAST_SCORED_TO_GO_ON)
        else:
            before = [bool(self._validation[task].passed) for task in batch]
            # Where a fault left no result, the candidate is neither better nor worse.
            scores = [float(a if b is None else b) for a, b in zip(before, passes, strict=True)]
            fault = why_too_few_scored(results)
            if edits:
                proposed = self._candidate_with(edits)
                proposed.dropped = fault
                proposed.validation_gain = None if fault else _gain(before, passes)
        self._fault = fault or self._fault
        traces = [(task.task, run) for task, run in zip(batch, runs, strict=True)]
        return EvaluationBatch(passes, scores, traces)

    def should_accept(self, proposal: Any, state: Any) -> bool:
        before, after = proposal.eval_before.outputs, proposal.eval_after.outputs
        if (_gain(before, after) or 0) > 0:
            return True
        proposed = self._candidate_with(self._edits_in(proposal.candidate))
        proposed.dropped = "no better on the training tasks"
        if all(new is None for old, new in zip(before, after, strict=True) if old is False):
            proposed.dropped = "no result on the tasks that its parent failed"
            self._fault = self._fault or f"it has {proposed.dropped}"
        return False

    def make_reflective_dataset(self, *_: object) -> dict[str, list[dict[str, Any]]]:
        """The failures are kept from `choose_component`, since the prompt is our own."""
        return {}

    def propose_new_texts(self, parent: Texts, _: object, names: list[str]) -> Texts:
        try:
            return self._propose(parent, names[0])
        except Exception as error:
            # GEPA would log it and go on, so it is raised between two rounds.
            self._error = error
            return {}

    def log(self, message: str) -> None:
        pass

    def choose_component(self, _: Any, traces: list[Failure], *more: Any) -> list[str]:
        self._failures = [(task, run) for task, run in traces if run.passed is False]
        return [choose_text(self._editable, self._failures, self._tries)]

    def _propose(self, parent: Texts, name: str) -> Texts:
        candidates = self._record.candidates
        self._tries[name] += 1
        ran = (each for each in reversed(candidates) if self._edits[each.number])
        rejected = next((each.text for each in ran if each.edited == name and each.dropped), None)
        number = len(candidates) + 1
        prompt = prompt_for(name, parent, self._failures, rejected, number)
        text = text_in(self._runner.propose(prompt, self._failures[0][1]))
        is_a_part = text and text != self._originals[name] and text in self._originals[name]
        if is_a_part and name == SYSTEM_PROMPT and self._runner.has_own_agent:
            # A request that already holds the text is left as it is, so a cut would not arrive.
            text += "\n\nThese are all of your instructions."
        edits = self._edits_in(parent | {name: text})
        dropped = self._why_turned_down(text, edits)
        parent_number = self._numbers[fingerprint(self._edits_in(parent))]
        candidates.append(
            Candidate(number=number, parent=parent_number, edited=name, text=text, dropped=dropped)
        )
        self._edits.append({} if dropped else edits)
        if dropped:
            return {}
        self._numbers[fingerprint(edits)] = number
        return {name: text}

    def _why_turned_down(self, text: str, edits: Texts) -> str | None:
        if not text:
            return "turned down: the reply held no whole text in a code fence"
        # One that lost on a few training tasks may have been unlucky, and can try others.
        is_known = fingerprint(edits) in self._numbers
        if not edits or (is_known and not self._candidate_with(edits).dropped):
            return "turned down: it has been tried already"
        copied = self._copies.copied_in(text)
        return copied and f"turned down: it copies {copied!r} from a task"

    def _should_stop(self, gepa_state: Any) -> bool:
        if self._error:
            raise self._error
        self._runner.save(self._record)
        design = self._design
        runs = len(design.sample) + len(self._runs)
        self._runs_by_round.append(runs)
        return (
            runs + 2 * design.minibatch + len(self._validation) > design.search_runs
            or len(self._record.candidates) >= design.most_proposals
            or self._runs_by_round.count(runs) > _MOST_IDLE_ROUNDS
        )

    def _baseline(self, evaluation: Evaluation) -> Results:
        results = self._run(evaluation)
        if why := why_too_few_scored(results, _LEAST_SCORED_TO_GO_ON):
            raise Stopped(f"The original could not be scored: {why}.")
        runs = [run for [run] in results.values()]
        if all(run.outcome == "unsupported" for run in runs):
            raise Stopped(f"The original does not fit its model ({runs[0].why}).")
        return results

    def _run(self, evaluation: Evaluation) -> Results:
        [results] = self._runner.run([evaluation])
        if why_too_few_scored(results):
            [results] = self._runner.run([evaluation], retry=True)
        return results

    def _results(self, edits: Texts, tasks: Sequence[SplitTask]) -> Results:
        key = fingerprint(edits)
        if new := [task for task in dict.fromkeys(tasks) if (key, task) not in self._runs]:
            results = self._run(Evaluation(edits, new))
            self._runs |= {(key, task): run for task, [run] in results.items()}
        return {task: [self._runs[key, task]] for task in tasks}

    def _edits_in(self, texts: Texts) -> Texts:
        return {name: text for name, text in texts.items() if text != self._originals[name]}

    def _candidate_with(self, edits: Texts) -> Candidate:
        return self._record.candidates[self._numbers[fingerprint(edits)] - 1]


def _gain(before: Sequence[bool | None], after: Sequence[bool | None]) -> float | None:
    """Over the tasks that are scored on both sides."""
    gains = [b - a for a, b in zip(before, after, strict=True) if a is not None and b is not None]
    return fmean(gains) if gains else None
