"""Groups newly failing runs by what they have in common."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

from sweepbench.analysis.comparing.pairing import Match
from sweepbench.analysis.comparing.sides import Results
from sweepbench.analysis.explaining.divergence import Divergence, first_divergence
from sweepbench.analysis.explaining.failures import (
    Failure,
    FailureGroup,
    group_failures,
    newly_failing,
)
from sweepbench.db import sweeps
from sweepbench.db.connection import Database
from sweepbench.db.inputs import snapshots
from sweepbench.db.reading.traces import read_passed_jobs, read_run_steps
from sweepbench.records.runs import Ending, Step, ToolCall
from sweepbench.spec.grid.cell import Cell

CauseKind = Literal["distractor_tool", "distractor", "divergence", "criterion", "tag"]
KINDS: tuple[CauseKind, ...] = get_args(CauseKind)
# Trajectories are large. A random sample of this many gives each share to within two points.
MOST_EXAMINED = 2500
# A task can be passed in several ways, so a failure is held against the closest of a few passes.
_PASSES_COMPARED = 3


@dataclass(frozen=True)
class Cause:
    """Something that newly failing runs share. One run may count under several causes."""

    kind: CauseKind
    name: str
    runs: int
    tasks: int
    # One of the runs, and a run of the same task that passed.
    job_id: int
    passed_job_id: int
    # For a distractor's tool: whose it is.
    domain: str | None = None
    # For a tag: the compared tasks that have it. A common tag is on many failures by chance.
    tagged_tasks: int | None = None


@dataclass(frozen=True)
class Breakdown:
    """The newly failing runs of one model on one dataset."""

    dataset: str
    model: str
    runs: int
    # By reason, so the first is the top cause.
    failures: list[FailureGroup]
    # How many of the runs `causes` counts. It is less than `runs` only in a very large sweep.
    examined: int = 0
    # What their steps show: kind by kind, commonest first.
    causes: Sequence[Cause] = ()


def break_down(failures: Iterable[Failure], matches: Sequence[Match]) -> list[Breakdown]:
    """Without `causes`, which need the runs' steps."""
    return [
        Breakdown(*key, len(runs), group_failures(runs))
        for key, runs in _new_by_model(failures, matches).items()
    ]


def find_causes(
    db: Database, a: Results, b: Results, failures: list[Failure], matches: Sequence[Match]
) -> list[Breakdown]:
    """`failures` are those of B. Each new one is held against runs of its task that passed in A."""
    passes, owners = _passes(db, a, matches), _tool_owners(db, b.sweep.id)
    new, breakdowns = _new_by_model(failures, matches), []
    for one in break_down(failures, matches):
        runs = new[one.dataset, one.model]
        sample = sorted(random.Random(0).sample(runs, min(one.runs, MOST_EXAMINED)))
        compared = {
            after.fingerprint
            for match in matches
            if (match.cell_b.dataset, match.cell_b.model) == (one.dataset, one.model)
            for _, after in match.paired
        }
        tags = Counter(tag for task in compared for tag in set(b.tasks[task].tags))
        causes = _group(db, sample, passes, owners, tags)
        breakdowns.append(replace(one, examined=len(sample), causes=causes))
    return breakdowns


def _new_by_model(
    failures: Iterable[Failure], matches: Sequence[Match]
) -> dict[tuple[str, str], list[Failure]]:
    keys = sorted({(match.cell_b.dataset, match.cell_b.model) for match in matches})
    grouped: dict[tuple[str, str], list[Failure]] = {key: [] for key in keys}
    for failure in newly_failing(failures, matches):
        grouped[failure.cell.dataset, failure.cell.model].append(failure)
    return grouped


def _passes(
    db: Database, a: Results, matches: Sequence[Match]
) -> dict[tuple[Cell, str], list[int]]:
    """For each cell and task of side B, the jobs of that task that passed on side A."""
    passed = read_passed_jobs(db, list(a.cell_ids.values()))
    # A sample names its first passed job, whichever of a dataset's control cells holds it.
    by_first = {min(jobs): jobs[:_PASSES_COMPARED] for jobs in passed}
    return {
        (match.cell_b, after.fingerprint): by_first.get(first, [first])
        for match in matches
        for before, after in match.paired
        if (first := before.passed_job_id)
    }


def _group(
    db: Database,
    failures: list[Failure],
    passes: dict[tuple[Cell, str], list[int]],
    owners: dict[str, str],
    tags: Counter[str],
) -> list[Cause]:
    passed = {run.job_id: passes[run.cell, run.fingerprint] for run in failures}
    steps = read_run_steps(db, [*passed, *{job for jobs in passed.values() for job in jobs}])
    groups, closest = defaultdict(list), {}
    for run in failures:
        own, expected = steps[run.job_id], run.task.expected_tool_calls
        ways = {job: first_divergence(steps[job], own, expected) for job in passed[run.job_id]}
        closest[run.job_id], way = max(ways.items(), key=lambda way: way[1].shared_calls)
        for trait in set(_traits(run, own, way, owners)):
            groups[trait].append(run)
    causes = [
        Cause(
            kind=kind,
            name=name,
            runs=len(runs),
            tasks=len({run.fingerprint for run in runs}),
            job_id=runs[0].job_id,
            passed_job_id=closest[runs[0].job_id],
            domain=owners.get(name) if kind == "distractor_tool" else None,
            tagged_tasks=tags[name] if kind == "tag" else None,
        )
        for (kind, name), runs in groups.items()
    ]
    return sorted(causes, key=lambda cause: (KINDS.index(cause.kind), -cause.runs, cause.name))


def _traits(
    failure: Failure, steps: Sequence[Step], found: Divergence, owners: dict[str, str]
) -> Iterator[tuple[CauseKind, str]]:
    if failure.reason in get_args(Ending) and found.kind in ("missing_call", "reply"):
        yield "divergence", f"ends in {failure.reason}"
    elif found.kind == "reply":
        yield "divergence", f"{found.summary} ({failure.reason})"
    else:
        yield "divergence", found.summary
    yield from (("tag", tag) for tag in failure.task.tags)
    yield from (("criterion", one.criterion) for one in failure.subjects if one.criterion)
    for step in steps:
        if isinstance(step, ToolCall) and step.kind == "distractor":
            yield "distractor_tool", step.name
            if step.name in owners:
                yield "distractor", owners[step.name]


def _tool_owners(db: Database, sweep_id: int) -> dict[str, str]:
    resources = snapshots.load_resources(db, sweeps.load(db, sweep_id).manifest)
    owners = defaultdict(list)
    for name, domain in resources.domains.items():
        for tool in domain.tools if name in resources.distractors else ():
            owners[tool.name].append(name)
    return {tool: " or ".join(names) for tool, names in owners.items()}
