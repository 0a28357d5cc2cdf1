"""Finds a simulated user who agrees and hangs up in one message, so that the agent cannot act.

Such a run is scored like any other, and flagged. The test goes by English wording alone.
"""

import re
from collections.abc import Iterator

from sweepbench.records.runs import Run, Score, UserMessage
from sweepbench.spec.task import Task

_ASKS_PERMISSION = re.compile(
    r"\b(?:(?:please|kindly|you) confirm|confirm (?:if|whether)"
    r"|(?:reply|say|type)\W+(?:with\W+)?yes|yes ?(?:/|or) ?no)\b"
    r"|\b(?:(?:shall|should|may|can) I(?! help| assist)|(?:like|want) me to(?! help| assist)"
    r"|proceed|go ahead|confirm|is (?:that|this) (?:ok|okay|right|correct))\b[^.!?]{0,300}\?",
    re.IGNORECASE,
)
_AGREES = re.compile(
    r"^\W*(?:yes|yeah|yep|sure|confirm(?:ed)?)\b(?!\W+that(?:\Ws| is| will be) (?:all|everything))"
    r"|(?<!not )(?<!n't )(?<!n\u2019t )"
    r"\b(?:go ahead|yes,? please|please (?:proceed|do(?! not))|I (?:confirm|agree)|do it)\b",
    re.IGNORECASE,
)


def agreed_and_left(task: Task, run: Run) -> Iterator[Score]:
    if run.ended_by is not None:
        yield Score("agreed_and_left", _agreed_and_left(run))


def _agreed_and_left(run: Run) -> bool:
    last = run.steps[-1] if run.steps else None
    if not (isinstance(last, UserMessage) and last.hangs_up and run.replies):
        return False
    return bool(_ASKS_PERMISSION.search(run.replies[-1]) and _AGREES.search(last.text))
