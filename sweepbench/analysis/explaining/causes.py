"""Groups newly failing runs by what they have in common."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from sweepbench.analysis.comparing.pairing import Match
from sweepbench.analysis.explaining.new_failures import NewFailure, NewFailures
from sweepbench.db import sweeps
from sweepbench.db.connection import Database
from sweepbench.db.inputs import snapshots
from sweepbench.db.reading.samples import read_tasks
from sweepbench.db.reading.sweeps import find_sweep
from sweepbench.records.runs import Ending, ToolCall

CauseKind = Literal["distractor_tool", "distractor", "divergence", "criterion", "tag"]
KINDS: tuple[CauseKind, ...] = get_args(CauseKind)
# Trajectories are large. A random sample of this many gives each share to within two points.
MOST_EXAMINED = 2500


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
    # How many of them the causes count. It is less than `runs` only in a very large sweep.
    examined: int
    # Kind by kind, commonest first.
    causes: list[Cause]

    @property
    def top_cause(self) -> Cause | None:
        """A tag says which tasks fail and not how, so it is never the top cause."""
        ways = (cause for cause in self.causes if cause.kind != "tag")
        # Among equals, a distractor's tool or a criterion says more than a divergence.
        return max(ways, key=lambda cause: (cause.runs, cause.kind != "divergence"), default=None)


def find_causes(
    db: Database, reference: str, sweep: str, matches: Sequence[Match]
) -> list[Breakdown]:
    """Side A of each match is a cell of the sweep `reference`, and side B a cell of `sweep`."""
    if not matches:
        return []
    grouped = defaultdict(list)
    for match in matches:
        grouped[match.cell_b.dataset, match.cell_b.model].append(match)
    source, owners = NewFailures(db, reference, sweep), _tool_owners(db, sweep)
    breakdowns = []
    for (dataset, model), alike in sorted(grouped.items()):
        jobs = source.find(alike)
        sample = random.Random(0).sample(list(jobs), min(len(jobs), MOST_EXAMINED))
        failures = source.read({job_id: jobs[job_id] for job_id in sorted(sample)})
        causes = _group(failures, owners, _count_tags(db, alike))
        breakdowns.append(Breakdown(dataset, model, len(jobs), len(failures), causes))
    return breakdowns


def _group(failures: list[NewFailure], owners: dict[str, str], tags: Counter[str]) -> list[Cause]:
    groups = defaultdict(list)
    for failure in failures:
        for trait in set(_traits(failure, owners)):
            groups[trait].append(failure)
    causes = [
        Cause(
            kind=kind,
            name=name,
            runs=len(runs),
            tasks=len({run.task.task_id for run in runs}),
            job_id=runs[0].job_id,
            passed_job_id=runs[0].passed_job_id,
            domain=owners.get(name) if kind == "distractor_tool" else None,
            tagged_tasks=tags[name] if kind == "tag" else None,
        )
        for (kind, name), runs in groups.items()
    ]
    return sorted(causes, key=lambda cause: (KINDS.index(cause.kind), -cause.runs, cause.name))


def _traits(failure: NewFailure, owners: dict[str, str]) -> Iterator[tuple[CauseKind, str]]:
    found = failure.divergence
    if failure.reason in get_args(Ending) and found.kind in ("missing_call", "reply"):
        yield "divergence", f"ends in {failure.reason}"
    elif found.kind == "reply":
        yield "divergence", f"{found.summary} ({failure.reason})"
    else:
        yield "divergence", found.summary
    yield from (("tag", tag) for tag in failure.task.tags)
    yield from (("criterion", criterion) for criterion in failure.failed_criteria)
    for step in failure.steps:
        if isinstance(step, ToolCall) and step.kind == "distractor":
            yield "distractor_tool", step.name
            if step.name in owners:
                yield "distractor", owners[step.name]


def _tool_owners(db: Database, sweep: str) -> dict[str, str]:
    sweep_id = find_sweep(db, sweep).id
    resources = snapshots.load_resources(db, sweeps.load(db, sweep_id).manifest)
    owners = defaultdict(list)
    for name, domain in resources.domains.items():
        for tool in domain.tools if name in resources.distractors else ():
            owners[tool.name].append(name)
    return {tool: " or ".join(names) for tool, names in owners.items()}


def _count_tags(db: Database, matches: Sequence[Match]) -> Counter[str]:
    tasks = read_tasks(db, (after.fingerprint for match in matches for _, after in match.paired))
    return Counter(tag for task in tasks.values() for tag in set(task.tags))
