"""Turns what a user's scorer returns into scores, and holds scores to the task's `min_scores`."""

import asyncio
import inspect
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import fields, replace
from functools import partial
from typing import Any

from sweepbench.llm.faults import Interrupted
from sweepbench.records.runs import Run, Score
from sweepbench.spec.task import Task
from sweepbench.usercode.time_limit import OutOfTime, within

# Beyond these, the views' sums of squares would leave the range of a float.
_LARGEST, _SMALLEST = 1e100, 1e-100
_LONGEST_NAME, _LONGEST_REASON = 240, 2000


def measure(
    scorer: str,
    load: Callable[[], Callable[[Run], object]],
    run: Run,
    seconds: float,
    taken: Collection[str] = (),
) -> list[Score]:
    """A failure leaves only this scorer's scores unknown. `taken` are other scorers' names."""

    def call(function: Callable[[Run], object]) -> list[Score]:
        result = function(run)
        return _scores(scorer, asyncio.run(result) if inspect.iscoroutine(result) else result)

    try:
        scores = within(seconds, partial(call, load()))
    except Interrupted:
        raise
    except OutOfTime:
        why = f"{scorer} did not finish within {seconds:g} seconds."
    except Exception as error:
        why = f"{scorer} raised {type(error).__name__}: {error}"
    else:
        if not (twice := [score.name for score in scores if score.name in taken]):
            return scores
        why = f"{scorer} gave {twice[0]!r}, which another scorer gives. Rename one of the two."
    return [Score.none_from(scorer, why[:_LONGEST_REASON])]


def _scores(scorer: str, result: object) -> list[Score]:
    if not isinstance(result, Mapping):
        score = _score(scorer, scorer, result)
        return [Score.none_from(scorer, score.reason) if score.value is None else score]
    for name in result:
        is_name = isinstance(name, str) and name.strip() and name.isprintable()
        if not is_name or len(name) > _LONGEST_NAME:
            why = f"{scorer} returned the key {name!r:.80}, but a score's name is short text."
            return [Score.none_from(scorer, why)]
    scores = [_score(scorer, name, value) for name, value in result.items()]
    return scores or [Score.none_from(scorer, None)]


def _score(scorer: str, name: str, value: Any) -> Score:
    # Unlike `numbers.Real`, this also takes a Decimal and NumPy's truth values.
    is_number = hasattr(value, "__float__") and not isinstance(value, str)
    if is_number and abs(number := float(value)) <= _LARGEST:
        return Score(name, number if abs(number) >= _SMALLEST else 0.0, scorer=scorer)
    why = f"{scorer} returned {value!r:.80}, but a score is a finite number or a truth value."
    return Score(name, None, why, scorer=scorer)


def with_minimums(task: Task, scores: Iterable[Score], if_unknown: str) -> list[Score]:
    """Each score that `min_scores` names fails the run if it is too low, or is unknown."""
    held = []
    for score in scores:
        if (least := task.min_scores.get(score.name)) is not None:
            if score.value is None:
                score = replace(score, fails_as=if_unknown)
            # 0.1 + 0.7 is just below 0.8 as a float.
            elif score.value < least and not math.isclose(score.value, least, rel_tol=1e-12):
                what = f"{score.name} is {score.value:.12g}, below the minimum of {least:.12g}."
                why = f"{what} {score.reason}" if score.reason else what
                score = replace(score, reason=why, fails_as="low_score")
        held.append(score)
    # A score that is too low decides, whatever an unknown one would have been.
    return sorted(held, key=lambda score: score.value is None)


def missing_minimums(task: Task, scores: Collection[Score]) -> Iterator[Score]:
    """The run cannot pass without a score that `min_scores` asks of the task's functions."""
    given = {score.name for score in scores} | {rubric.name for rubric in task.rubrics}
    for name in task.min_scores:
        if name not in given:
            why = " ".join(s.reason for s in scores if not s.name and s.reason)
            why = why or f"The scorers gave only {sorted(given - {''})}."
            yield Score(name, None, f"min_scores needs {name!r}. {why}", "check_crashed")


class NotStored(Exception):
    pass


def measure_stored(
    scorer: str,
    load: Callable[[], Callable[[Run], object]],
    run: Run,
    lacking: Collection[str],
    seconds: float,
) -> list[Score]:
    """A scorer that reads what is lacking gives unknown scores, even if it catches the error."""
    # Through `__dict__`, a copy or `vars` would get the defaults that stand in for what is lacking.
    refused, asked_for = {*lacking, "__dict__"}, []

    class StoredRun(Run):
        def __getattribute__(self, name: str) -> Any:
            if name in refused:
                asked_for.append(name)
                raise NotStored(name)
            return super().__getattribute__(name)

        def __repr__(self) -> str:
            return f"StoredRun(task_id={self.task_id!r})"

    guarded = StoredRun(**{field.name: getattr(run, field.name) for field in fields(Run)})
    scores = measure(scorer, load, guarded, seconds)
    if not asked_for:
        return scores
    why = (
        f"{scorer} reads run.{asked_for[0]}, which this stored run cannot give. List the scorer "
        "under `scorers` in the spec, and run that with --fresh --reuse."
    )
    return [Score.none_from(scorer, why)]
