"""Scores a stored run, which lacks a part of what a new one has."""

from collections.abc import Callable, Collection
from dataclasses import fields
from typing import Any

from sweepbench.records.runs import Run, Score
from sweepbench.scorers.measures import measure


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
