"""Asks the judge for a verdict on each of a task's criteria, and a score on each rubric."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeVar, get_args

from sweepbench.llm.faults import Fault
from sweepbench.llm.meter import Meter
from sweepbench.llm.tracing import complete
from sweepbench.records.runs import Answer, Run, Score, Verdict
from sweepbench.scorers.judging.prompt import (
    CORRECTIONS,
    GRADES,
    VERDICTS,
    Wording,
    criterion_keys,
    judge_request,
    rubrics_by_key,
)
from sweepbench.scorers.judging.transcript import answer_of, visible_part
from sweepbench.scorers.judging.verdicts import NoVerdict, read_grades, read_verdicts
from sweepbench.scorers.measures import with_minimums
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.task import REFUSAL_CRITERION, Task

T = TypeVar("T")
_TRIES = 1 + len(CORRECTIONS)

# The ways to ask for verdicts. None of them works on every server.
# `plain` is JSON that only the prompt asks for.
JudgeForm = Literal["response_format", "function", "plain"]


@dataclass
class FormSearch:
    """What is known of the form that one judge's server takes."""

    found: JudgeForm | None = None
    on_found: Callable[[JudgeForm], object] = lambda form: None
    # The judge has answered in every form, and never usably. Trying all again would only cost more.
    exhausted: bool = False

    def forms_to_try(self, model: ModelSpec) -> list[JudgeForm]:
        """The preset's form is first, so a judge that takes it is always asked in the same way."""
        if self.found:
            return [self.found]
        first = model.preset.judge_by
        others = [form for form in get_args(JudgeForm) if form != first]
        return [first] if self.exhausted else [first, *others]

    def remember(self, form: JudgeForm) -> None:
        if self.found is None:
            self.found = form
            self.on_found(form)


@dataclass(frozen=True)
class Judge:
    """The scorer that asks a model. Its meter decides where calls are journalled and charged."""

    open_meter: Callable[[Task], AbstractContextManager[Meter]]
    forms: FormSearch

    def __call__(self, task: Task, run: Run) -> list[Score]:
        """A score for every rubric, and then for every criterion. Interruptions pass through.

        The two are separate requests, so a rubric can neither sway a verdict nor lose one.
        """
        answer = answer_of(run)
        verdicts: list[Score] = []
        with self.open_meter(task) as meter:
            if _needs_verdicts(task, run):
                try:
                    verdicts = [one.score for one in verdicts_on(task, answer, meter, self.forms)]
                except (Fault, NoVerdict) as failure:
                    verdicts = [Score.no_verdict(_why(failure))]
            try:
                grades = _grades_on(task, answer, meter, self.forms) if task.rubrics else []
            except (Fault, NoVerdict) as failure:
                grades = [Score(r.name, None, _why(failure), scorer=r.name) for r in task.rubrics]
        return [*with_minimums(task, grades, "judge_error"), *verdicts]


def needs_judge(task: Task, run: Run) -> bool:
    """A run without a reply meets no criterion, but it is graded, or means would leave it out."""
    return _needs_verdicts(task, run) or bool(task.rubrics)


def _needs_verdicts(task: Task, run: Run) -> bool:
    return bool(task.criteria) and (run.has_reply or run.answer.refused_by_provider)


def _why(failure: Fault | NoVerdict) -> str:
    if isinstance(failure, Fault):
        return str(failure)
    return f"No usable verdict in {_TRIES} tries. Of the last answer: {failure}."


def verdicts_on(
    task: Task, answer: Answer, meter: Meter, search: FormSearch
) -> tuple[Verdict, ...]:
    """Raises the `Fault` or `NoVerdict` that kept the judge from giving them."""
    answer, criteria = visible_part(task, answer), task.criteria
    granted: tuple[Verdict, ...] = ()
    if task.should_refuse and answer.refused_by_provider:
        del criteria[REFUSAL_CRITERION]
        granted = (Verdict(REFUSAL_CRITERION, True, "The provider refused the request."),)
    if not criteria:
        return granted
    names = criterion_keys(criteria)
    texts = {key: criteria[name] for key, name in names.items()}
    read = partial(read_verdicts, names=names, answer=answer)
    return granted + _ask(task, answer, texts, VERDICTS, read, meter, search)


def _grades_on(task: Task, answer: Answer, meter: Meter, search: FormSearch) -> list[Score]:
    answer, rubrics = visible_part(task, answer), rubrics_by_key(task)
    texts = {key: f"(a score {rubric.span}) {rubric.rubric}" for key, rubric in rubrics.items()}
    read = partial(read_grades, rubrics=rubrics, answer=answer)
    return _ask(task, answer, texts, GRADES, read, meter, search)


def _ask(
    task: Task,
    answer: Answer,
    texts: dict[str, str],
    wording: Wording,
    read: Callable[[str, list[str]], T],
    meter: Meter,
    search: FormSearch,
) -> T:
    """Tries each form until `read` takes an answer. `texts` holds what is to be judged, by key."""
    # A resumed attempt continues with the try that it had reached, which may be in the journal.
    earlier_tries = meter.rejections % _TRIES
    failures: list[Fault | NoVerdict] = []
    for form in search.forms_to_try(meter.spec):
        try:
            for tries in range(earlier_tries, _TRIES):
                request = judge_request(task, answer, texts, wording, form, tries)
                completion = complete(meter, meter.spec, request)
                try:
                    # The raw text is read, because parsing would hide a key that was given twice.
                    given = read(completion.text, [call.raw_arguments for call in completion.calls])
                except NoVerdict as unusable:
                    meter.reject_last()
                    failure: Fault | NoVerdict = unusable
                else:
                    search.remember(form)
                    return given
            earlier_tries = 0
        except Fault as fault:
            if not _may_be_due_to_form(fault):
                raise
            failure = fault
        failures.append(failure)
    search.exhausted |= all(isinstance(failure, NoVerdict) for failure in failures)
    # The last form asks the least of a server, so its failure says the most.
    raise failures[-1]


def _may_be_due_to_form(fault: Fault) -> bool:
    """llama.cpp answers a field that it cannot serve with a 500."""
    refusals = ("request_refused", "tools", "prompt_cut", "malformed_call")
    return (fault.reason in refusals and not fault.is_forbidden) or fault.status in (500, 501)
