"""Notes on a comparison: what else could explain a gap, and why `check` may answer otherwise."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product

from sweepbench.analysis.comparing.compare import Differences
from sweepbench.analysis.comparing.gaps import measure_rows
from sweepbench.analysis.comparing.pairing import Match, Pairing, pair_sides
from sweepbench.analysis.comparing.sides import Results
from sweepbench.db import provenance, reuse, sweeps
from sweepbench.db.connection import Database
from sweepbench.db.reading.sweeps import FoundSweep, served_models
from sweepbench.db.sweeps import StoredSweep
from sweepbench.render.numbers import counted, p_text
from sweepbench.render.warnings import (
    incompleteness,
    left_out_warning,
    mixture_warning,
    overruled_warning,
    provenance_clauses,
    stopped_early_warning,
    unused_model_warning,
)
from sweepbench.spec.model import ADJUSTABLE
from sweepbench.spec.record import Record
from sweepbench.spec.roles import JUDGE, ROLES, Role
from sweepbench.stats.significance import ALPHA

_MOST_LISTED = 5
# What a user can do when two sweeps have different models in a role.
_ADVICE = {JUDGE.name: " `sweepbench rescore` can give both the same one."}


@dataclass(frozen=True)
class Caveat:
    # One of the keys in `find_caveats`. Scripts read it, so a topic is never renamed.
    topic: str
    message: str


def find_caveats(db: Database, pairing: Pairing) -> list[Caveat]:
    a, b, matches = pairing.a, pairing.b, pairing.matches
    stored_a, stored_b = sweeps.load(db, a.sweep.id), sweeps.load(db, b.sweep.id)
    # Both sides may be parts of one sweep, which is then looked at once.
    involved = dict.fromkeys([a.sweep, b.sweep])
    messages: dict[str, Iterable[str | None]] = {
        "incomplete": (incompleteness(db, sweep) for sweep in involved),
        "cells": _cells(pairing),
        "tasks": _tasks(a, b, matches),
        "unsupported": _unsupported(a, b, matches),
        "domains": _domains(stored_a, stored_b),
        "distractors": _distractors(stored_a, stored_b, matches),
        **{role.name: _role(db, role, stored_a, stored_b) for role in ROLES},
        "served_model": _served_models(a, b, matches),
        "settings": _settings(stored_a, stored_b, matches),
        "provenance": _provenance(db, a.sweep, b.sweep),
        "model_unused": (unused_model_warning(db, sweep.name) for sweep in involved),
        "left_out": (left_out_warning(db, sweep.name) for sweep in involved),
        "stopped_early": (stopped_early_warning(db, sweep.name) for sweep in involved),
        "overruled": (overruled_warning(db, sweep) for sweep in involved),
        "reuse": (_reused(db, stored) for stored in (stored_a, stored_b)),
    }
    return [
        Caveat(topic, message)
        for topic, found in messages.items()
        for message in dict.fromkeys(found)
        if message
    ]


def sweep_caveats(db: Database, sweep: FoundSweep) -> list[Caveat]:
    """Those that apply to one sweep by itself."""
    messages = {
        "provenance": mixture_warning(sweep, provenance.of_sweep(db, sweep.id)),
        "model_unused": unused_model_warning(db, sweep.name),
        "left_out": left_out_warning(db, sweep.name),
        "stopped_early": stopped_early_warning(db, sweep.name),
        "overruled": overruled_warning(db, sweep),
    }
    return [Caveat(topic, message) for topic, message in messages.items() if message]


def _provenance(db: Database, a: FoundSweep, b: FoundSweep) -> Iterator[str | None]:
    found = {sweep_id: provenance.of_sweep(db, sweep_id) for sweep_id in {a.id, b.id}}
    in_a, in_b = found[a.id], found[b.id]
    yield from (mixture_warning(a, in_a), mixture_warning(b, in_b))
    # If both hold the same mixture, the warnings above have said all that there is to say.
    is_same = all(one in in_b for one in in_a) and all(one in in_a for one in in_b)
    if not is_same and (clauses := provenance_clauses(product(in_a, in_b))):
        yield f"The sweeps {a.name} and {b.name} differ in what made their results: {clauses}."


def _reused(db: Database, sweep: StoredSweep) -> str | None:
    if sweep.reuses and (count := reuse.count_reused_runs(db, sweep.id)):
        return (
            f"{sweep.spec.name} reuses the replies of {sweep.reuses} in {counted(count, 'run')}. "
            "Those are no fresh sample: they show a change of checks, not of the model."
        )
    return None


def _cells(pairing: Pairing) -> Iterator[str]:
    for results, cells in ((pairing.a, pairing.only_a), (pairing.b, pairing.only_b)):
        if alone := [f"({cell})" for cell in cells]:
            yield f"Cells that only {results.side} has are left out: {_listed(alone)}."


def _tasks(a: Results, b: Results, matches: list[Match]) -> Iterator[str]:
    groups: dict[str, set[str]] = defaultdict(set)
    for match in matches:
        ids_a = {s.task_id for s in match.samples_a} - {s.task_id for s, _ in match.identical}
        ids_b = {s.task_id for s in match.samples_b} - {s.task_id for _, s in match.identical}
        groups["that differ between the two"] |= ids_a & ids_b
        groups[f"that only {a.side} has"] |= ids_a - ids_b
        groups[f"that only {b.side} has"] |= ids_b - ids_a
        unscored = {s.task_id for _, s in match.identical} - {s.task_id for _, s in match.compared}
        groups["with no scored run on one side of a cell"] |= unscored
    for which, task_ids in groups.items():
        if task_ids:
            yield f"Tasks {which} are left out: {_listed(sorted(task_ids))}."


def _unsupported(a: Results, b: Results, matches: list[Match]) -> Iterator[str]:
    for index, results in enumerate((a, b)):
        samples = (pair[index] for match in matches for pair in match.compared)
        if task_ids := sorted({sample.task_id for sample in samples if sample.unsupported}):
            yield f"Tasks that do not fit {results.side} count as failed: {_listed(task_ids)}."


def _domains(a: StoredSweep, b: StoredSweep) -> Iterator[str]:
    if changed := _changed(a.manifest["domains"], b.manifest["domains"]):
        yield f"These domains differ between the sweeps: {_listed(changed)}."


def _distractors(a: StoredSweep, b: StoredSweep, matches: list[Match]) -> Iterator[str]:
    with_distractors = [
        m for m in matches if not (m.samples_a[0].is_control and m.samples_b[0].is_control)
    ]
    # A prompt of N domains uses at most the first N distractors, so later ones may differ freely.
    depth = max((match.cell_a.domain_count for match in with_distractors), default=0)
    pool_a, pool_b = (sweep.manifest["distractors"][:depth] for sweep in (a, b))
    draw_a, draw_b = a.spec.distractor_draw, b.spec.distractor_draw
    if depth and "per_task" in (draw_a, draw_b):
        drawn_a, drawn_b = ((s.spec.seed, s.manifest["distractors"]) for s in (a, b))
        if (draw_a, drawn_a) != (draw_b, drawn_b):
            yield (
                "The distractors differ: the sweeps draw them in different ways, with different "
                "seeds, or from different pools."
            )
    elif pool_a != pool_b:
        yield (
            f"The distractors differ: {a.spec.name} draws on {_listed(pool_a)}; "
            f"{b.spec.name} on {_listed(pool_b)}."
        )


def _role(db: Database, role: Role, a: StoredSweep, b: StoredSweep) -> Iterator[str]:
    if a.id == b.id:
        return
    id_a, id_b = a.roles.get(role.name), b.roles.get(role.name)
    model_a = None if id_a is None else a.models[id_a]
    model_b = None if id_b is None else b.models[id_b]
    advice = _ADVICE.get(role.name, "")
    if model_a is None or model_b is None or model_a.model != model_b.model:
        if model_a or model_b:
            name_a, name_b = (model.model if model else "none" for model in (model_a, model_b))
            used = f"{name_a} in {a.spec.name}, {name_b} in {b.spec.name}"
            yield f"The {role.noun} differs: {used}.{advice}"
    elif changed := _changed_fields(model_a, model_b):
        yield f"The {role.noun} differs in its settings: {_listed(changed)}.{advice}"
    else:
        served_a, served_b = (served_models(db, id_, role.name) for id_ in (id_a, id_b))
        if served_a and served_b and served_a != served_b:
            yield (
                f"The {role.noun}'s served model differs: {_listed(served_a)} in {a.spec.name}, "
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
    for name in sorted(a.spec.axes.keys() & b.spec.axes.keys()):
        values_a, values_b = ({str(v.label): v.value for v in s.spec.axes[name]} for s in (a, b))
        if changed := _changed(values_a, values_b):
            yield f"These labels of {name} stand for different values: {_listed(changed)}."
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


def why_check_differs(found: Differences) -> list[Caveat]:
    """A note for `compare`, if it finds no drop where a gate would find one."""
    # A one-sided test about halves a p-value, so it cannot confirm a drop that is far from clear.
    drops = (gap for gap in found.gaps if (gap.difference or 0) < 0)
    has_drop = any((gap.p_corrected or 0) <= 4 * ALPHA for gap in drops)
    if not has_drop or any(gap.is_regression for gap in found.gaps):
        return []
    one_sided = (row.gap for row in measure_rows(found.pairing, "worse"))
    if not (p_values := [gap.p_corrected or 0.0 for gap in one_sided if gap.is_regression]):
        return []
    message = (
        f"`check` against A would report a regression (p {p_text(min(p_values))}). "
        "It asks only whether B is worse, by a one-sided test. This comparison is two-sided, "
        "which about doubles each p."
    )
    return [Caveat("test", message)]


def why_compare_differs(baseline: Results, candidate: Results, breached: set[str]) -> list[Caveat]:
    """Notes for `check`, given the gates that were breached, if `compare` finds no drop."""
    if not breached:
        return []
    gaps = [row.gap for row in measure_rows(pair_sides(baseline, candidate), "different")]
    if not any(gap.tasks for gap in gaps) or any(gap.is_regression for gap in gaps):
        return []
    reasons = []
    if "baseline" in breached:
        rows = counted(sum(gap.p_value is not None for gap in gaps), "row")
        reasons.append(
            f"Its test is two-sided, over all its {rows}, while --baseline asks only whether the "
            "checked rows are worse, which about halves each p."
        )
    if limits := sorted(f"--{gate.replace('_', '-')}" for gate in breached - {"baseline"}):
        reasons.append(
            f"A limit ({', '.join(limits)}) applies to the observed figure, with no test, so "
            "chance alone can breach it."
        )
    return [Caveat("test", " ".join(["`compare` finds no significant drop here.", *reasons]))]
