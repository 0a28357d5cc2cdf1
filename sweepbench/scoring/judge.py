"""Asks the judge for a verdict on each of a task's criteria."""

from sweepbench.llm.faults import Fault
from sweepbench.llm.meter import Meter
from sweepbench.llm.tracing import complete
from sweepbench.runs import Answer, Judgement, Verdict
from sweepbench.scoring.judge_prompt import (
    CORRECTIONS,
    criterion_keys,
    judge_messages,
    verdict_request,
)
from sweepbench.scoring.verdicts import NoVerdict, read_verdicts
from sweepbench.spec.task import REFUSAL_CRITERION, Task

_TRIES = 1 + len(CORRECTIONS)


def judge(task: Task, answer: Answer, meter: Meter) -> Judgement:
    """A verdict on every criterion, or an error and none. Interruptions pass through."""
    criteria = task.criteria
    granted: tuple[Verdict, ...] = ()
    if task.should_refuse and answer.refused_by_provider:
        del criteria[REFUSAL_CRITERION]
        granted = (Verdict(REFUSAL_CRITERION, True, "The provider refused the request."),)
    try:
        return Judgement(granted + (_ask(task, answer, criteria, meter) if criteria else ()))
    except Fault as fault:
        return Judgement(error=str(fault))
    except NoVerdict as last:
        return Judgement(error=f"No usable verdict in {_TRIES} tries. Of the last answer: {last}.")


def _ask(task: Task, answer: Answer, criteria: dict[str, str], meter: Meter) -> tuple[Verdict, ...]:
    names = criterion_keys(criteria)
    texts = {key: criteria[name] for key, name in names.items()}
    by_function = meter.spec.preset.judge_by == "function"
    # A resumed attempt continues with the try that it had reached, which may be in the journal.
    tries = meter.rejections % _TRIES
    while True:
        messages = judge_messages(task, answer, texts, by_function=by_function, earlier_tries=tries)
        completion = complete(
            meter, meter.spec, verdict_request(messages, names, by_function=by_function)
        )
        # The raw text is read, because parsing would hide a key that was given twice.
        arguments = [call.raw_arguments for call in completion.calls]
        try:
            return read_verdicts(completion.text, arguments, names, answer)
        except NoVerdict:
            meter.reject_last()
            tries += 1
            if tries == _TRIES:
                raise
