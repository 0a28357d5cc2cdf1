"""Asks the judge for a verdict on each of a task's criteria."""

from sweepbench.llm.faults import Fault
from sweepbench.llm.history import requested_calls
from sweepbench.llm.meter import Meter
from sweepbench.llm.model import MeteredModel
from sweepbench.runs import Answer, Judgement, Verdict
from sweepbench.scoring.judge_prompt import (
    CORRECTIONS,
    criterion_keys,
    judge_messages,
    verdict_fields,
)
from sweepbench.scoring.verdicts import NoVerdict, read_verdicts
from sweepbench.spec.task import REFUSAL_CRITERION, Task

_TRIES = 1 + len(CORRECTIONS)


def judge(task: Task, answer: Answer, meter: Meter | MeteredModel) -> Judgement:
    """A verdict on every criterion, or an error and none. Interruptions pass through."""
    model = meter if isinstance(meter, MeteredModel) else MeteredModel.over(meter)
    criteria = task.criteria
    granted: tuple[Verdict, ...] = ()
    if task.should_refuse and answer.refused_by_provider:
        del criteria[REFUSAL_CRITERION]
        granted = (Verdict(REFUSAL_CRITERION, True, "The provider refused the request."),)
    try:
        return Judgement(granted + (_ask(task, answer, criteria, model) if criteria else ()))
    except Fault as fault:
        return Judgement(error=str(fault))
    except NoVerdict as last:
        return Judgement(error=f"No usable verdict in {_TRIES} tries. Of the last answer: {last}.")


def _ask(
    task: Task, answer: Answer, criteria: dict[str, str], model: MeteredModel
) -> tuple[Verdict, ...]:
    names = criterion_keys(criteria)
    texts = {key: criteria[name] for key, name in names.items()}
    by_function = model.meter.spec.preset.judge_by == "function"
    fields = verdict_fields(names, by_function=by_function)
    # A resumed attempt takes up the try that it had reached, whose reply may be in the journal.
    tries = model.meter.rejections % _TRIES
    while True:
        messages = judge_messages(task, answer, texts, by_function=by_function, earlier_tries=tries)
        message = model.ask(messages, **fields)
        # As written, since a parsed call no longer shows a key that was given twice.
        arguments = [call.raw_arguments for call in requested_calls(message)]
        try:
            return read_verdicts(message.text, arguments, names, answer)
        except NoVerdict:
            model.meter.reject_last()
            tries += 1
            if tries == _TRIES:
                raise
