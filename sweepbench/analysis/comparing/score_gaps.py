"""B against A on one score: in all cells, and in each."""

import ast
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, replace
from statistics import fmean

from sweepbench.analysis.comparing.gaps import TestedGap, with_holm
from sweepbench.analysis.comparing.pairing import Match, Pairing
from sweepbench.analysis.comparing.sides import Results
from sweepbench.db import sweeps
from sweepbench.db.connection import Database
from sweepbench.db.inputs import snapshots
from sweepbench.db.outcomes.scores import scorers_of
from sweepbench.db.reading.samples import read_tasks
from sweepbench.db.reading.scores import TaskScore, read_score_names, read_task_scores
from sweepbench.errors import SweepbenchError, nearest
from sweepbench.loading.in_place.edits import key_of
from sweepbench.spec.domain import Code
from sweepbench.spec.grid.cell import Cell
from sweepbench.stats.paired import Difference, Pair, paired_difference, paired_means
from sweepbench.stats.rates import Tally

_Scores = dict[tuple[Cell, str], TaskScore]


@dataclass(frozen=True, kw_only=True)
class ScoreGap(TestedGap):
    """Over the tasks that have the score on both sides."""

    # Runs whose score is unknown.
    unknown_a: int
    unknown_b: int
    mean_a: float | None = None
    mean_b: float | None = None


@dataclass(frozen=True)
class ScoreComparison:
    name: str
    # The first covers all the others.
    gaps: list[ScoreGap]
    # The scorer's file, or code that it imports, differs between the sides.
    code_differs: bool


def compare_score(db: Database, pairing: Pairing, name: str) -> ScoreComparison:
    sides, matches = (pairing.a, pairing.b), pairing.matches
    code_differs = _require_one_definition(db, pairing, name)
    in_a, in_b = (read_task_scores(db, side.sweep.name, name) for side in sides)
    groups = [matches] * (len(matches) > 1) + [[match] for match in matches]
    gaps = with_holm([_gap(group, in_a, in_b) for group in groups], pairing.looks)
    return ScoreComparison(name, gaps, code_differs)


def _gap(matches: list[Match], in_a: _Scores, in_b: _Scores) -> ScoreGap:
    tasks: dict[Hashable, list[tuple[TaskScore, TaskScore]]] = defaultdict(list)
    unknown_a = unknown_b = 0
    for match in matches:
        for a, b in match.identical:
            of_a = in_a.get((match.cell_a, a.fingerprint))
            of_b = in_b.get((match.cell_b, b.fingerprint))
            unknown_a += of_a.unknown if of_a else 0
            unknown_b += of_b.unknown if of_b else 0
            if of_a and of_b and of_a.scored and of_b.scored:
                tasks[a.key].append((of_a, of_b))
    cell_a, cell_b = (matches[0].cell_a, matches[0].cell_b) if len(matches) == 1 else (None, None)
    gap = ScoreGap(cell_a=cell_a, cell_b=cell_b, unknown_a=unknown_a, unknown_b=unknown_b)
    if not tasks:
        return gap
    found = _difference(tasks)
    return replace(gap.with_test(found), mean_a=found.rate_a, mean_b=found.rate_b)


def _difference(tasks: dict[Hashable, list[tuple[TaskScore, TaskScore]]]) -> Difference:
    """A task counts once, in however many cells. A truth value is tested as passing is."""
    if all(a.is_binary and b.is_binary for pairs in tasks.values() for a, b in pairs):
        return paired_difference(
            Pair(task, _tally(a), _tally(b)) for task, pairs in tasks.items() for a, b in pairs
        )
    return paired_means(
        [
            (fmean(a.mean or 0 for a, _ in pairs), fmean(b.mean or 0 for _, b in pairs))
            for pairs in tasks.values()
        ]
    )


def _tally(score: TaskScore) -> Tally:
    return Tally(round((score.mean or 0) * score.scored), score.scored)


def _require_one_definition(db: Database, pairing: Pairing, name: str) -> bool:
    """Refuses a score that means one thing in A and another in B. Returns `code_differs`."""
    (function_a, code_a), (function_b, code_b) = (
        _function(db, side, name) for side in (pairing.a, pairing.b)
    )
    pairs = {(a.fingerprint, b.fingerprint) for m in pairing.matches for a, b in m.identical}
    tasks = read_tasks(db, (fingerprint for pair in pairs for fingerprint in pair))
    rubrics = {key: r for key, task in tasks.items() for r in task.rubrics if r.name == name}
    is_reworded = any(rubrics[a] != rubrics[b] for a, b in pairs if a in rubrics and b in rubrics)
    if function_a != function_b or is_reworded:
        raise SweepbenchError(
            f"The scorer of {name!r} in {pairing.a.sweep.name} is not that in "
            f"{pairing.b.sweep.name}, so a gap would say nothing about the agents.",
            "Give both one function with `sweepbench rescore --scorer`, or run them with one "
            "rubric and --reuse.",
        )
    return code_a != code_b


def _function(db: Database, side: Results, name: str) -> tuple[str, list[Code | None]]:
    """The text of the function that gives the score, without comments or layout, and its code."""
    names = read_score_names(db, side.sweep.name)
    if name not in names:
        fix = (
            nearest(name, list(names)) if names else " Add one with `sweepbench rescore --scorer`."
        )
        raise SweepbenchError(f"The sweep {side.sweep.name!r} has no score named {name!r}.{fix}")
    scorer = scorers_of(db, side.sweep.id)[names[name]]
    keys = scorer.definition, key_of(scorer.definition)
    if scorer.added:
        code = [scorer.added.code.get(key) for key in keys]
    else:
        hashes = sweeps.load(db, side.sweep.id).manifest["code"]
        code = [snapshots.load_code(db, hashes[key]) if key in hashes else None for key in keys]
    if (captured := code[0]) is None:
        # An installed function, or a rubric, whose text is compared task by task.
        return scorer.definition.partition(": ")[0], code
    function = scorer.definition.rpartition(":")[2]
    for node in ast.parse(captured.files[captured.entry]).body:
        if getattr(node, "name", None) == function:
            return ast.dump(node), code
    return function, code
