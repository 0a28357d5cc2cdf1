"""Expands a study into cells and their tasks, and finds what cannot work before any is stored."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, product

from sweepbench.agents.first_request import (
    FirstRequest,
    first_request_of,
    shares_first_request,
    uses_native_tools,
)
from sweepbench.credentials.keys import read_key
from sweepbench.diagnostics import listing
from sweepbench.environments.registry import require_ready
from sweepbench.errors import InputError, Problem, did_you_mean
from sweepbench.llm import prices
from sweepbench.llm.faults import TooLarge
from sweepbench.llm.local_servers import HOW_TO_RAISE, kind_of
from sweepbench.llm.request_size import misfit
from sweepbench.protocols.attachments import media_of
from sweepbench.protocols.common.tool_schemas import refusals
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.domain_set import DomainSet, domains_of_cell
from sweepbench.spec.grid.arm import ARM
from sweepbench.spec.grid.axes import PARAMS, PARAPHRASE, Variant, paraphrases_needed
from sweepbench.spec.grid.cell import AXES, UNSET, Cell, Label
from sweepbench.spec.model import OWN_MODEL, ModelSpec
from sweepbench.spec.roles import PROPOSER, Role, roles_of
from sweepbench.spec.study import Dataset, Study
from sweepbench.spec.sweep import SweepSpec
from sweepbench.spec.task import Task

MAX_JOBS = 10_000_000
MAX_AXIS_COMBINATIONS = 1000

# A key of the spec, and what is wrong there.
Mistake = tuple[str, str]


@dataclass(frozen=True)
class Batch:
    """The tasks of a cell that share a system prompt."""

    agent: AgentSpec
    domain_set: DomainSet
    tasks: list[Task]
    first_request: FirstRequest
    has_distractors: bool

    def misfits(self, model: ModelSpec) -> list[TooLarge | None]:
        """For each task, why its first request can never fit the model, if it cannot."""
        least = self.first_request.added or self.first_request
        size, tools = least.characters, least.tool_count
        if not least.certain:
            return [None] * len(self.tasks)
        if self.agent.reads_attachments:
            return [misfit(model, size + len(task.prompt), tools) for task in self.tasks]
        return [
            misfit(model, size + len(task.prompt), tools, media_of(task.attachments))
            for task in self.tasks
        ]


@dataclass(frozen=True)
class Plan:
    study: Study
    # Model by model, and smallest domain count first, which is the order in which they run.
    cells: dict[Cell, list[Batch]]
    notices: list[str] = field(default_factory=list)

    @property
    def jobs(self) -> int:
        tasks = sum(len(batch.tasks) for batches in self.cells.values() for batch in batches)
        return tasks * self.study.spec.repeats

    @cached_property
    def roles(self) -> dict[Role, ModelSpec]:
        """The roles that some task needs, each with its model."""
        tasks = [task for dataset in self.study.datasets for task in dataset.tasks]
        named = roles_of(self.study.spec)
        needed = {role: model for role, model in named.items() if any(map(role.calls_for, tasks))}
        return needed | ({PROPOSER: self.study.proposer} if self.study.proposer else {})

    @cached_property
    def models(self) -> list[ModelSpec]:
        """Those that have cells."""
        spec = self.study.spec
        swept = () if all(agent.own_model for agent in spec.agents) else spec.models
        return [*swept, *[OWN_MODEL] * any(agent.own_model for agent in spec.agents)]

    def cells_of(self, model: ModelSpec) -> dict[Cell, list[Batch]]:
        return {cell: batches for cell, batches in self.cells.items() if cell.model == model.name}

    def is_control(self, cell: Cell) -> bool:
        return not any(batch.has_distractors for batch in self.cells[cell])


def make_plan(study: Study, *, needs_keys: bool = False) -> Plan:
    """`needs_keys` says that the workers start from here, so keys and the sandbox must be here."""
    notices = [*study.notices, *_absent_culprits(study)]
    refuse(study, _axis_mistakes(study))
    # Prompts do not depend on the model, so they are worked out once, for cells that name none.
    grid: dict[Cell, list[Batch]] = {}
    for dataset in study.datasets:
        for cell, batch in _expand(study, dataset, notices):
            grid.setdefault(cell, []).append(batch)
    cells = {
        cell.replace(model=model.name): grid[cell]
        for model in (*study.spec.models, OWN_MODEL)
        for cell in sorted(grid, key=lambda cell: cell.domain_count)
        if grid[cell][0].agent.own_model == (model is OWN_MODEL)
    }
    plan = Plan(study, cells, notices)
    notices += _small_contexts(plan)
    refuse(study, _mistakes(plan, needs_keys=needs_keys))
    if needs_keys:
        tasks = [task for dataset in study.datasets for task in dataset.tasks]
        resources = study.resources
        require_ready(resources.domains.values(), tasks, study.spec.agents, resources.distractors)
    return plan


def refuse(study: Study, mistakes: Iterable[Mistake]) -> None:
    if problems := problems_in(study, mistakes):
        raise InputError(problems)


def problems_in(study: Study, mistakes: Iterable[Mistake]) -> list[Problem]:
    return [Problem(f"{study.source}: {key}", what) for key, what in mistakes]


def missing_keys(plan: Plan) -> list[Problem]:
    return problems_in(plan.study, _of_called_models(plan, unset_variables))


def unset_variables(model: ModelSpec) -> list[str]:
    return [
        f"{model.name} needs {'an API key' if name == model.api_key_env else 'a header'}, but "
        f"{name} is not set. Export it, or put it in a .env file in this folder."
        for name in model.variables
        if read_key(name) is None
    ]


def _mistakes(plan: Plan, *, needs_keys: bool) -> Iterator[Mistake]:
    spec = plan.study.spec
    if spec.budget_usd is not None:
        yield from _of_called_models(plan, prices.why_no_budget)
    if needs_keys:
        yield from _of_called_models(plan, unset_variables)
    for place, model in enumerate(spec.models):
        yield from ((f"models[{place}]", why) for why in _refused_tools(plan, model))
    if not plan.jobs:
        what = "every count is below what the tasks need, so there is no job. Add `own`."
        yield "domain_counts", what
    if plan.jobs > MAX_JOBS:
        yield "repeats", f"{plan.jobs:,} jobs are over the limit of {MAX_JOBS:,}. Split the sweep."


def _of_called_models(plan: Plan, check: Callable[[ModelSpec], Iterable[str]]) -> list[Mistake]:
    spec, called = plan.study.spec, []
    if any(agent.calls_model and not agent.own_model for agent in spec.agents):
        called = [(f"models[{place}]", model) for place, model in enumerate(spec.models)]
    called += [(role.spec_key, model) for role, model in plan.roles.items()]
    return [(key, why) for key, model in called for why in check(model)]


def _refused_tools(plan: Plan, model: ModelSpec) -> Iterator[str]:
    """Each tool that an agent would send, and that the model's provider would refuse."""
    if model.preset.schema_dialect is None:
        return
    batches = chain.from_iterable(plan.cells_of(model).values())
    offered = {(batch.agent, batch.domain_set) for batch in batches}
    sent = {
        (domain.name, name): tool
        for agent, domain_set in offered
        if uses_native_tools(agent)
        for name, (domain, tool) in domain_set.tools.items()
        if agent.tools is None or name in agent.tools or name == domain.reply_tool
    }
    for (domain_name, name), tool in sent.items():
        for why in refusals(model, tool.definition()["function"]):
            what = f"the tool {name} of the domain {domain_name} would fail every request to"
            yield f"{what} {model.name} that offers it. {why}"


def _small_contexts(plan: Plan) -> Iterator[str]:
    """A local server's context is a setting, so the user can make these jobs fit."""
    for model in plan.study.spec.models:
        if not (model.context_tokens and (kind := kind_of(model))):
            continue
        counts = {
            cell.domain_count
            for cell, batches in plan.cells_of(model).items()
            for batch in batches
            if any(misfit and misfit.reason == "context" for misfit in batch.misfits(model))
        }
        if counts:
            yield (
                f"{model.name} has a context of {model.context_tokens:,} tokens, which is too "
                f"small for jobs at {', '.join(map(str, sorted(counts)))} domains. They are "
                f"unsupported. {HOW_TO_RAISE[kind]}, and run the spec again."
            )


def _absent_culprits(study: Study) -> Iterator[str]:
    """A misspelt culprit would do no harm, and the sweep would seem to have missed it."""
    pool = study.resources.distractors
    for model in study.spec.models:
        for name in model.simulate.culprit:
            if name not in pool:
                what = f"The culprit {name!r} of {model.name} is not among the distractors."
                yield what + did_you_mean(name, pool)


def _axis_mistakes(study: Study) -> Iterator[Mistake]:
    # Axes multiply, so a few lines can name more cells than could even be listed.
    if (combinations := math.prod(map(len, study.spec.axes.values()))) > MAX_AXIS_COMBINATIONS:
        what = f"their values make {combinations:,} combinations, over the limit of"
        yield "axes", f"{what} {MAX_AXIS_COMBINATIONS:,}. Split the sweep."
    needed = paraphrases_needed(study.spec.axes)
    for dataset in study.datasets:
        if ids := [task.task_id for task in dataset.tasks if len(task.paraphrases) < needed]:
            yield (
                f"axes.{PARAPHRASE}",
                f"it asks for wording {needed}, but in {dataset.name} the `paraphrases` of "
                f"{listing(ids)} are too few. Add them, or ask for fewer wordings.",
            )


def _expand(study: Study, dataset: Dataset, notices: list[str]) -> Iterator[tuple[Cell, Batch]]:
    spec, resources = study.spec, study.resources
    by_domains: dict[tuple[str, ...], list[Task]] = {}
    for task in dataset.tasks:
        by_domains.setdefault(task.domains, []).append(task)
    if len({len(own) for own in by_domains}) > 1 and spec.domain_counts != ("own",):
        notices.append(
            f"The tasks of {dataset.name} need different numbers of domains, so its cells may hold "
            "different tasks and their pass rates may not be comparable. Split the dataset."
        )
    too_few: dict[int, int] = {}
    per_task = spec.distractor_draw == "per_task"
    for own, tasks in by_domains.items():
        for count in sorted({resources.resolve_count(count, own) for count in spec.domain_counts}):
            if count < len(own):
                too_few[count] = too_few.get(count, 0) + len(tasks)
                continue
            has_distractors = count > len(own)
            for axes, agent in product(_axis_values(spec, has_distractors), spec.agents):
                cell = Cell(dataset.name, "", agent.name, count).replace(**axes)
                if agent.own_model:
                    # It runs once, whatever the swept models and their parameters.
                    varied = [name for name in axes if name.startswith(PARAMS)]
                    if any(axes[name] != spec.axes[name][0].label for name in varied):
                        continue
                    cell = cell.replace(**dict.fromkeys(varied, UNSET))
                played = Variant(spec.axes, cell).agent(agent)
                shares_prompt = shares_first_request(agent) and not (has_distractors and per_task)
                for alike in [tasks] if shares_prompt else ([task] for task in tasks):
                    domain_set = domains_of_cell(resources, spec, alike[0], cell)
                    first_request = first_request_of(domain_set, played, alike[0].prompt)
                    yield cell, Batch(played, domain_set, alike, first_request, has_distractors)
    notices += [
        f"Domain count {count} makes no job for {tasks} tasks of {dataset.name}: "
        "they need more domains of their own."
        for count, tasks in too_few.items()
    ]


def _axis_values(spec: SweepSpec, has_distractors: bool) -> list[dict[str, Label]]:
    """Every combination of the axes that apply to a cell with or without distractors."""
    axes = [axis for axis in AXES if has_distractors or not axis.needs_distractors]
    choices = [[(axis.name, value) for value in getattr(spec, axis.spec_key)] for axis in axes]
    defined = [name for name in spec.axes if has_distractors or name != ARM]
    choices += [[(name, each.label) for each in spec.axes[name]] for name in defined]
    return [dict(combination) for combination in product(*choices)]
