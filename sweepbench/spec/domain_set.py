"""The domains that one job's agent is given, in the order in which it meets them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from sweepbench.spec.domain import Domain, Tool
from sweepbench.spec.grid.arm import Arm
from sweepbench.spec.grid.axes import Variant
from sweepbench.spec.grid.cell import DISTRACTOR_PARTS, POSITION, Cell
from sweepbench.spec.seeded import seeded_order
from sweepbench.spec.study import Resources
from sweepbench.spec.sweep import DistractorParts, Position, SweepSpec
from sweepbench.spec.task import Task


@dataclass(frozen=True, eq=False)
class DomainSet:
    # Domains that the task's own require, such as email. They are not counted.
    helpers: tuple[Domain, ...]
    # The counted domains. A distractor lacks the part that its cell leaves out.
    domains: tuple[Domain, ...]
    # The names of the task's own domains. An agent must never learn which ones they are.
    own: tuple[str, ...]
    # How many distractors come before the task's own domains, or before an agent's own tools.
    own_place: int = 0

    @cached_property
    def tools(self) -> dict[str, tuple[Domain, Tool]]:
        everything = (*self.helpers, *self.domains)
        return {tool.name: (domain, tool) for domain in everything for tool in domain.tools}

    @cached_property
    def needed(self) -> dict[str, Domain]:
        """The task's own domains, then their helpers."""
        by_name = {domain.name: domain for domain in self.domains}
        return {name: by_name[name] for name in self.own} | {h.name: h for h in self.helpers}

    @cached_property
    def distractors(self) -> dict[str, Domain]:
        return {domain.name: domain for domain in self.domains if domain.name not in self.own}

    @cached_property
    def replier(self) -> Domain | None:
        """The domain whose reply tool carries the final answer, if any."""
        return next((domain for domain in self.needed.values() if domain.reply_tool), None)

    def unknown_tool_error(self, name: str) -> str:
        """The answer to a call of a tool that the caller was not given."""
        for domain in self.needed.values():
            if domain.unknown_tool_error:
                return domain.unknown_tool_error.replace("{name}", name)
        # This does not list the real tools: the list would be long, and would help the model.
        return "Error: there is no tool of that name."


def domains_of_cell(
    resources: Resources, spec: SweepSpec, task: Task, cell: Cell, repeat: int = 1
) -> DomainSet:
    """Only in an ablation do the repeats of a task get different distractors."""
    position, parts = cell[POSITION.name], cell[DISTRACTOR_PARTS.name]
    if arm := Variant(spec.axes, cell).arm:
        distractors = [
            _only(arm.part if arm.part and name == arm.suspect else parts, resources.domains[name])
            for name in drawn_in_arm(arm, resources, spec, task, cell.domain_count, repeat)
        ]
        return _arranged(resources, task.domains, distractors, position)
    # Tasks without distractors go on sharing one domain set, and so one prompt.
    draws = spec.distractor_draw == "per_task" and cell.domain_count > len(task.domains)
    draw = f"{spec.seed}:{task.task_id}" if draws else None
    return choose_domains(resources, task.domains, cell.domain_count, position, parts, draw)


def drawn_in_arm(
    arm: Arm, resources: Resources, spec: SweepSpec, task: Task, domain_count: int, repeat: int
) -> list[str]:
    size = domain_count - len(task.domains)
    return arm.subset(resources.pool(task.domains), size, f"{spec.seed}:{task.task_id}", repeat)


@lru_cache(maxsize=256)
def choose_domains(
    resources: Resources,
    own: tuple[str, ...],
    domain_count: int,
    position: Position = "first",
    parts: DistractorParts = "both",
    draw: str | None = None,
) -> DomainSet:
    """`draw` seeds a ranking of the distractors, in place of the one that all tasks share."""
    pool = resources.pool(own)
    chosen = (pool if draw is None else seeded_order(pool, draw))[: domain_count - len(own)]
    distractors = [_only(parts, resources.domains[name]) for name in chosen]
    return _arranged(resources, own, distractors, position)


def _arranged(
    resources: Resources, own: tuple[str, ...], distractors: list[Domain], position: Position
) -> DomainSet:
    place = {"first": 0, "middle": len(distractors) // 2, "last": len(distractors)}[position]
    return DomainSet(
        helpers=_look_up(resources, resources.helpers(own)),
        domains=(*distractors[:place], *_look_up(resources, own), *distractors[place:]),
        own=own,
        own_place=place,
    )


def _look_up(resources: Resources, names: Sequence[str]) -> tuple[Domain, ...]:
    return tuple(resources.domains[name] for name in names)


def _only(parts: DistractorParts, domain: Domain) -> Domain:
    if parts == "both":
        return domain
    left_out = {"instructions": "", "documents": {}} if parts == "tools" else {"tools": ()}
    return domain.model_copy(update=left_out)
