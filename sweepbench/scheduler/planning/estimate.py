"""What a plan will roughly cost and how long it will take, before any model is called."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal

from sweepbench.db.reading.sent import RunSize
from sweepbench.llm import prices
from sweepbench.llm.local_servers import is_on_a_desktop
from sweepbench.llm.media_tokens import likely_tokens
from sweepbench.protocols.attachments import media_of
from sweepbench.protocols.completion import Usage
from sweepbench.protocols.request import CHARACTERS_PER_TOKEN
from sweepbench.scheduler.planning.caching import cache_use
from sweepbench.scheduler.planning.plan import Plan
from sweepbench.scheduler.planning.reuse import Reuse, Saving
from sweepbench.scheduler.planning.sizes import Sizes, size_in
from sweepbench.search.policy import GoalPolicy
from sweepbench.search.registry import policy_of
from sweepbench.search.simulation import likely_shares
from sweepbench.spec.grid.axes import Variant
from sweepbench.spec.grid.cell import Cell, Label
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.roles import JUDGE, USER
from sweepbench.spec.task import Task

Savings = Mapping[tuple[Cell, str], Saving]
# Seconds a call, by the model's name.
Latencies = Mapping[str, float]

# Guesses, which `plan` prints beside its estimate.
OUTPUT_TOKENS_PER_CALL = 150
SECONDS_PER_CALL = 3.0
SECONDS_PER_LOCAL_CALL = 20.0
_HISTORY_TOKENS_PER_TURN = 250
_HARNESS_SECONDS_PER_JOB = 0.02


@dataclass(frozen=True)
class CellEstimate:
    dataset: str
    model: str
    agent: str
    domain_count: int
    position: str
    distractor_parts: str
    jobs: int
    # The largest first request, at four characters a token.
    prompt_tokens: int
    tool_count: int
    unsupported_jobs: int
    unsupported_reason: str | None
    # It includes the judge's calls. None where a price is not known.
    cost_usd: float | None
    simulated: bool
    # The cell's label on each axis that the spec defines.
    axes: dict[str, Label] = field(default_factory=dict)

    @property
    def cell(self) -> Cell:
        return Cell.of(vars(self))


@dataclass(frozen=True)
class Estimate:
    sweep: str
    jobs: int
    unsupported_jobs: int
    model_calls: int
    cost_usd: float | None
    duration_seconds: float
    cells: list[CellEstimate]
    notices: list[str]
    # With `--reuse`: the runs whose agent makes no new call, and those of them that make none.
    reused_jobs: int = 0
    free_jobs: int = 0
    # The runs that may be reused too, and why that is not sure. All else counts them as new.
    maybe_reused_jobs: int = 0
    reuse_doubts: list[str] = field(default_factory=list)
    # The distinct system prompts and tools of all models. No cache can serve their first use.
    uncached_prompt_tokens: int = 0
    # With a goal, the figures above are the worst case. These are for typical pass rates.
    likely_jobs: int | None = None
    likely_cost_usd: float | None = None
    # The seconds a call of each model that an earlier sweep has timed. The others are guessed.
    measured_seconds: dict[str, float] = field(default_factory=dict)
    # For each of the user's own agents, how many runs its size is known from. With 0 the cost is
    # None, and the calls, tokens and time count only what sweepbench itself would send.
    measured_runs: dict[str, int] = field(default_factory=dict)


@dataclass
class _Load:
    """The calls that go to one model."""

    model: ModelSpec
    calls: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens_per_call: int = OUTPUT_TOKENS_PER_CALL
    is_known: bool = True

    def add_runs(self, runs: int, calls: list[int], shared_tokens: int, *, is_first: bool) -> None:
        """`calls` holds the input tokens of each call in a run."""
        read, written = cache_use(self.model, shared_tokens, calls, is_first=is_first)
        self.calls += runs * len(calls)
        self.input_tokens += runs * sum(calls)
        self.cached_tokens += runs * read
        self.cache_write_tokens += runs * written

    @property
    def output_tokens(self) -> int:
        each = self.output_tokens_per_call
        return self.calls * min(each, self.model.max_output_tokens or each)

    def seconds(self, latencies: Latencies) -> float:
        if self.model.simulated:
            return self.calls * self.model.simulate.latency_ms / 1000
        guess = SECONDS_PER_LOCAL_CALL if is_on_a_desktop(self.model) else SECONDS_PER_CALL
        return self.calls * latencies.get(self.model.name, guess)

    @property
    def cost(self) -> Decimal | None:
        if not self.is_known:
            return None
        if not self.calls:
            return Decimal(0)
        # Priced call by call, since some prices rise with the size of a prompt.
        counts = self.input_tokens, self.output_tokens, self.cached_tokens, self.cache_write_tokens
        read, written, cached, cache_writes = (count // self.calls for count in counts)
        each = prices.cost_of(self.model, Usage(read, written, cached, cache_writes))
        return None if each is None else each * self.calls


def _estimate_cell(
    plan: Plan, cell: Cell, model: ModelSpec, savings: Savings, size: RunSize | None
) -> tuple[CellEstimate, list[_Load]]:
    repeats, batches = plan.study.spec.repeats, plan.cells[cell]
    agent = _Load(Variant(plan.study.spec.axes, cell).model(model))
    others = {role: _Load(other) for role, other in plan.roles.items()}
    sizes, reasons = [], []
    agent.is_known = size is not None or not batches[0].agent.is_own
    for batch in batches:
        first = batch.first_request
        shared = _tokens(max(first.characters, first.specialist_characters))
        is_cached = False
        for task, misfit in zip(batch.tasks, batch.misfits(model), strict=True):
            media = media_of(task.attachments)
            attached = likely_tokens(model, media)
            sizes.append(_tokens(first.characters + len(task.prompt)) + attached)
            if misfit:
                reasons.append(str(misfit))
                continue
            exchanges = task.likely_exchanges
            # A swarm stays with its specialist, but a supervisor hands over at every message.
            hand_overs = exchanges if batch.agent.kind == "supervisor" else 1
            turns = _turns(task) + exchanges - 1 + hand_overs * first.hand_off_turns
            each = max(sizes[-1], _tokens(first.specialist_characters) + attached)
            history = range(turns if batch.agent.calls_model else 0)
            inputs = [each + _HISTORY_TOKENS_PER_TURN * turn for turn in history]
            saving = savings.get((cell, task.task_id), Saving())
            if (runs := repeats - saving.runs) and not (size or batch.agent.own_model):
                # The first run of a batch writes its prompt to the cache, and the others read it.
                agent.add_runs(1, inputs, shared, is_first=not is_cached)
                agent.add_runs(runs - 1, inputs, shared, is_first=False)
                is_cached = True
            for role, load in others.items():
                if role is USER and not batch.agent.calls_model:
                    # Such an agent gets the task's script.
                    continue
                calls = (repeats - saving.runs * (role in saving.roles)) * role.calls_for(task)
                load.calls += calls
                load.input_tokens += calls * (role.tokens_per_call + _tokens(len(task.prompt)))
                if role is JUDGE:
                    load.input_tokens += calls * likely_tokens(load.model, media)
    if size:
        saved = sum(saving.runs for (of, _), saving in savings.items() if of == cell)
        agent.calls = round(((len(sizes) - len(reasons)) * repeats - saved) * size.calls)
        agent.input_tokens = agent.calls * size.input_tokens
        agent.output_tokens_per_call = size.output_tokens
    loads = [agent, *others.values()]
    estimated = CellEstimate(
        **cell.columns,
        jobs=len(sizes) * repeats,
        prompt_tokens=size.input_tokens if size else max(sizes),
        tool_count=size.tool_count if size else max(b.first_request.tool_count for b in batches),
        unsupported_jobs=len(reasons) * repeats,
        unsupported_reason=next(iter(reasons), None),
        cost_usd=_total_cost(loads),
        simulated=any(load.model.simulated for load in loads),
    )
    return estimated, loads


def estimate(
    plan: Plan,
    slots: int,
    reused: Reuse | None = None,
    latencies: Latencies | None = None,
    sizes: Sizes | None = None,
) -> Estimate:
    """Assumes that no job is skipped, and prices caching only where we place it."""
    savings = reused.sure_savings if reused else {}
    latencies, sizes = latencies or {}, sizes or {}
    cells, loads = [], []
    measured_runs = {
        agent.name: sum(size.runs for size in sizes.get(agent.name, {}).values())
        for agent in plan.study.spec.agents
        if agent.is_own and not agent.own_model
    }
    for model in plan.models:
        for cell in plan.cells_of(model):
            size = size_in(plan, cell, sizes.get(cell.agent, {}))
            if size is None and cell.agent in measured_runs:
                measured_runs[cell.agent] = 0
            estimated, of_cell = _estimate_cell(plan, cell, model, savings, size)
            cells.append(estimated)
            loads += of_cell
    by_group: dict[str, list[_Load]] = defaultdict(list)
    for load in loads:
        by_group[load.model.limit_group].append(load)
    likely_jobs, likely_cost_usd = _likely(plan, cells)
    return Estimate(
        sweep=plan.study.spec.name,
        jobs=plan.jobs,
        unsupported_jobs=sum(cell.unsupported_jobs for cell in cells),
        model_calls=sum(load.calls for load in loads),
        cost_usd=_total_cost(loads),
        duration_seconds=max(
            plan.jobs * _HARNESS_SECONDS_PER_JOB,
            # A job makes its calls one after another, however many slots are free.
            sum(load.seconds(latencies) for load in loads) / min(slots, plan.jobs or 1),
            *(_seconds_at_limits(group, latencies) for group in by_group.values()),
            _seconds_one_at_a_time(loads, latencies),
        ),
        cells=cells,
        notices=plan.notices,
        uncached_prompt_tokens=_distinct_prompt_tokens(plan),
        measured_seconds=dict(latencies),
        measured_runs=measured_runs,
        likely_jobs=likely_jobs,
        likely_cost_usd=likely_cost_usd,
        reused_jobs=sum(saving.runs for saving in savings.values()),
        free_jobs=sum(s.runs for s in savings.values() if s.roles == plan.roles.keys()),
        maybe_reused_jobs=reused.unsure_runs if reused else 0,
        reuse_doubts=reused.doubts if reused else [],
    )


def _likely(plan: Plan, cells: list[CellEstimate]) -> tuple[int | None, float | None]:
    """The jobs and the cost of the goal, from simulations of its policy on made-up outcomes."""
    spec, policy = plan.study.spec, policy_of(plan.study)
    if not isinstance(policy, GoalPolicy):
        return None, None
    runnable = {one.cell: one for one in cells if one.jobs > one.unsupported_jobs}
    jobs = {cell: one.jobs - one.unsupported_jobs for cell, one in runnable.items()}
    controls = set(filter(plan.is_control, jobs))
    tasks = {cell: count // spec.repeats for cell, count in jobs.items()}
    shares = likely_shares(policy, tasks, spec.repeats, controls)
    likely_jobs = round(sum(share * jobs[cell] for cell, share in shares.items()))
    if any(one.cost_usd is None for one in cells):
        return likely_jobs, None
    return likely_jobs, sum(share * (runnable[c].cost_usd or 0) for c, share in shares.items())


def _distinct_prompt_tokens(plan: Plan) -> int:
    prompts = {
        (cell.model, batch.agent, batch.domain_set, batch.first_request.characters)
        for cell, batches in plan.cells.items()
        for batch in batches
    }
    return sum(_tokens(characters) for *_, characters in prompts)


def _seconds_at_limits(loads: list[_Load], latencies: Latencies) -> float:
    calls = sum(load.calls for load in loads)
    tokens = sum(load.input_tokens + load.output_tokens for load in loads)
    busy_seconds = sum(load.seconds(latencies) for load in loads)
    return max(
        needed / allowed if allowed else 0.0
        for limits in {load.model.limits for load in loads}
        for needed, allowed in (
            (60 * calls, limits.requests_per_minute),
            (60 * tokens, limits.tokens_per_minute),
            (busy_seconds, limits.concurrent),
        )
    )


def _seconds_one_at_a_time(loads: list[_Load], latencies: Latencies) -> float:
    """Unless the spec says otherwise, a desktop server takes one call at a time, of any model."""
    by_server: dict[str | None, float] = defaultdict(float)
    for load in loads:
        if is_on_a_desktop(load.model) and not load.model.limits.concurrent:
            by_server[load.model.base_url] += load.seconds(latencies)
    return max(by_server.values(), default=0.0)


def _total_cost(loads: list[_Load]) -> float | None:
    costs = [load.cost for load in loads]
    return None if None in costs else float(sum(filter(None, costs)))


def _turns(task: Task) -> int:
    if task.single_turn:
        return 1
    return 1 + (len(task.oracle_plan) if task.oracle_plan else task.expected_length or 0)


def _tokens(characters: int) -> int:
    return characters // CHARACTERS_PER_TOKEN
