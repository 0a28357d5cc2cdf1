"""What else differs between two sides, and so could explain a gap between their results."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from sweepbench.analysis.comparing.sides import Match, Results
from sweepbench.analysis.lookup import incompleteness
from sweepbench.db import sweeps
from sweepbench.db.connection import Database
from sweepbench.db.sweeps import StoredSweep
from sweepbench.spec.model import ADJUSTABLE
from sweepbench.spec.record import Record

Topic = Literal[
    "incomplete", "cells", "tasks", "domains", "distractors", "judge", "served_model", "settings"
]
_MOST_LISTED = 5


@dataclass(frozen=True)
class Caveat:
    topic: Topic
    message: str


def find_caveats(db: Database, a: Results, b: Results, matches: list[Match]) -> list[Caveat]:
    stored_a, stored_b = sweeps.load(db, a.sweep.id), sweeps.load(db, b.sweep.id)
    messages: dict[Topic, Iterable[str | None]] = {
        "incomplete": (incompleteness(db, side.sweep) for side in (a, b)),
        "cells": _cells(a, b, matches),
        "tasks": _tasks(a, b, matches),
        "domains": _domains(stored_a, stored_b),
        "distractors": _distractors(stored_a, stored_b, matches),
        "judge": _judge(db, stored_a, stored_b),
        "served_model": _served_models(a, b, matches),
        "settings": _settings(stored_a, stored_b, matches),
    }
    return [
        Caveat(topic, message)
        for topic, found in messages.items()
        for message in dict.fromkeys(found)
        if message
    ]


def _cells(a: Results, b: Results, matches: list[Match]) -> Iterator[str]:
    for side, matched in ((a, {m.cell_a for m in matches}), (b, {m.cell_b for m in matches})):
        if alone := [f"({cell})" for cell in side.cells if cell not in matched]:
            yield f"Cells that only {side.side} has are left out: {_listed(alone)}."


def _tasks(a: Results, b: Results, matches: list[Match]) -> Iterator[str]:
    groups: dict[str, set[str]] = defaultdict(set)
    for match in matches:
        ids_a, ids_b = ({s.task_id for s in side} for side in (match.samples_a, match.samples_b))
        identical = {sample.task_id for sample, _ in match.identical}
        groups["that differ between the two"] |= (ids_a & ids_b) - identical
        groups[f"that only {a.side} has"] |= ids_a - ids_b
        groups[f"that only {b.side} has"] |= ids_b - ids_a
        unscored = identical - {sample.task_id for sample, _ in match.paired}
        groups["with no scored run on one side of a cell"] |= unscored
    for which, task_ids in groups.items():
        if task_ids:
            yield f"Tasks {which} are left out: {_listed(sorted(task_ids))}."


def _domains(a: StoredSweep, b: StoredSweep) -> Iterator[str]:
    if changed := _changed(a.manifest["domains"], b.manifest["domains"]):
        yield f"These domains differ between the sweeps: {_listed(changed)}."


def _distractors(a: StoredSweep, b: StoredSweep, matches: list[Match]) -> Iterator[str]:
    crowded = [m for m in matches if not (m.samples_a[0].is_control and m.samples_b[0].is_control)]
    # A prompt of N domains uses at most the first N distractors, so later ones may differ freely.
    depth = max((match.cell_a.domain_count for match in crowded), default=0)
    pool_a, pool_b = (sweep.manifest["distractors"][:depth] for sweep in (a, b))
    if pool_a != pool_b:
        yield (
            f"The distractors differ: {a.spec.name} draws on {_listed(pool_a)}; "
            f"{b.spec.name} on {_listed(pool_b)}."
        )


def _judge(db: Database, a: StoredSweep, b: StoredSweep) -> Iterator[str]:
    if a.id == b.id:
        return
    judge_a, judge_b = (None if s.judge_id is None else s.models[s.judge_id] for s in (a, b))
    advice = "`sweepbench rescore` can give both the same one."
    if judge_a is None or judge_b is None or judge_a.model != judge_b.model:
        if judge_a or judge_b:
            name_a, name_b = (judge.model if judge else "none" for judge in (judge_a, judge_b))
            used = f"{name_a} in {a.spec.name}, {name_b} in {b.spec.name}"
            yield f"The judge differs: {used}. {advice}"
    elif changed := _changed_fields(judge_a, judge_b):
        yield f"The judge differs in its settings: {_listed(changed)}. {advice}"
    else:
        served_a, served_b = ([row[0] for row in db.run(_SERVED, id=s.judge_id)] for s in (a, b))
        if served_a and served_b and served_a != served_b:
            yield (
                f"The judge's served model differs: {_listed(served_a)} in {a.spec.name}, "
                f"{_listed(served_b)} in {b.spec.name}."
            )


def _served_models(a: Results, b: Results, matches: list[Match]) -> Iterator[str]:
    served: dict[tuple[str, str], tuple[set[str], set[str]]] = defaultdict(lambda: (set(), set()))
    for match in matches:
        in_a, in_b = served[match.cell_a.model, match.cell_b.model]
        for sample_a, sample_b in match.paired:
            in_a.update(sample_a.served_models)
            in_b.update(sample_b.served_models)
    for (model_a, model_b), (in_a, in_b) in served.items():
        names_a, names_b = _listed(sorted(in_a)), _listed(sorted(in_b))
        if in_a and in_b and in_a != in_b:
            yield (
                f"The served model differs: {model_a} in {a.sweep.name} was {names_a}, "
                f"and {model_b} in {b.sweep.name} was {names_b}."
            )
        elif in_a and in_b and (model_a != model_b or len(in_a) > 1):
            yield f"Both sides were served by {names_a}."


def _settings(a: StoredSweep, b: StoredSweep, matches: list[Match]) -> Iterator[str]:
    named: list[tuple[str, Mapping[str, Record], Mapping[str, Record]]] = [
        ("model", {m.name: m for m in a.spec.models}, {m.name: m for m in b.spec.models}),
        ("agent", {g.name: g for g in a.spec.agents}, {g.name: g for g in b.spec.agents}),
    ]
    for axis, in_a, in_b in named:
        pairs = {(m.cell_a[axis], m.cell_b[axis]) for m in matches}
        for name in sorted(in_a.keys() & in_b.keys()):
            if (name, name) in pairs and (changed := _changed_fields(in_a[name], in_b[name])):
                yield f"The {axis} {name} differs in its settings: {_listed(changed)}."
    for setting in ("max_turns", "tool_timeout_seconds"):
        value_a, value_b = getattr(a.spec, setting), getattr(b.spec, setting)
        if value_a != value_b:
            yield f"{setting} is {value_a:g} in {a.spec.name} and {value_b:g} in {b.spec.name}."
    if changed := _changed(a.manifest["code"], b.manifest["code"]):
        yield f"The code of these agents or checks differs: {_listed(changed)}."


def _changed(a: Mapping[str, object], b: Mapping[str, object]) -> list[str]:
    return sorted(key for key in a.keys() & b.keys() if a[key] != b[key])


def _changed_fields(a: Record, b: Record) -> list[str]:
    """The fields that differ, leaving out those that cannot change a result."""
    changed = _changed(a.model_dump(), b.model_dump())
    return [field for field in changed if field != "name" and field not in ADJUSTABLE]


def _listed(names: list[str]) -> str:
    more = len(names) - _MOST_LISTED
    return (", ".join(names[:_MOST_LISTED]) or "none") + (f" and {more} more" if more > 0 else "")


_SERVED = """
    SELECT DISTINCT served_model FROM store.calls
    WHERE model_id = %(id)s AND role = 'judge' AND served_model IS NOT NULL
    ORDER BY served_model
"""
