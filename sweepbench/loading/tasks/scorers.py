"""Reads and checks the scorers that a task or a spec names."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from sweepbench.diagnostics import Place, listing, shown
from sweepbench.loading.capture.references import References
from sweepbench.loading.fields import check_name
from sweepbench.spec.scorer import ScorerSpec
from sweepbench.spec.study import Dataset
from sweepbench.spec.task import Task


def read_scorers(
    written: Sequence[ScorerSpec], references: References, place: Place, folder: Path | None = None
) -> tuple[ScorerSpec, ...]:
    """The valid ones, each with a name, and with its function captured."""
    scorers = []
    for index, scorer in enumerate(written):
        at = place / index if len(written) > 1 else place
        if what := _problem(scorer):
            at.report(what)
            continue
        if scorer.function:
            key = references.add_check(scorer.function, at, folder)
            name = scorer.name or key.rpartition(":")[2]
            scorer = scorer.model_copy(update={"function": key, "name": name})
        if scorer.name:
            check_name(scorer.name, at)
        scorers.append(scorer)
    return tuple(scorers)


def _problem(scorer: ScorerSpec) -> str | None:
    if bool(scorer.function) == bool((scorer.rubric or "").strip()):
        return "a scorer is either file.py:function, or {name: ..., rubric: ..., scale: [1, 5]}."
    if scorer.function and "scale" in scorer.model_fields_set:
        return "only a rubric has a scale. Remove it."
    if not (scorer.function or scorer.name):
        return "a rubric needs a `name`, which its scores are listed under."
    if len(scorer.scale) != 2 or scorer.scale[0] >= scorer.scale[1]:
        return "`scale` is the lowest score and then the highest, such as [1, 5]."
    return None


def check_scores(task: Task, place: Place) -> None:
    names = [scorer.name for scorer in task.scorers]
    for name in dict.fromkeys(name for name in names if names.count(name) > 1):
        what = f"two of its scorers are named {shown(name)}. Give one of them another `name`."
        (place / "scorers").report(what)
    rubrics = {scorer.name: scorer for scorer in task.rubrics}
    for name, least in task.min_scores.items():
        at = place / "min_scores" / name
        if (rubric := rubrics.get(name)) and not rubric.scale[0] <= least <= rubric.scale[1]:
            at.report(f"found {least:g}, but the scale runs {rubric.span}.")
        # Which names a function gives is known only once it has run.
        elif not rubric and len(rubrics) == len(names):
            fix = f"The task's are {listing(names)}." if names else "Add one under `scorers`."
            at.report_unknown("no scorer gives this score.", name, names, fix)


def check_definitions(datasets: Iterable[Dataset], place: Place) -> None:
    """Scores of one name are averaged, so they must come from one function, or be on one scale."""
    first: dict[str, str] = {}
    scorers = (scorer for d in datasets for task in d.tasks for scorer in task.scorers)
    for name, definition in dict.fromkeys((s.name, s.definition) for s in scorers):
        if first.setdefault(name, definition) != definition:
            what = f"the score {shown(name)} is both {first[name]} and {definition}."
            place.report(f"{what} Give one of them another `name`.")
