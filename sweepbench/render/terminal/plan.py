"""`plan`, for people."""

import json
from collections import defaultdict

from sweepbench.llm.local_servers import is_on_a_desktop, kind_of
from sweepbench.llm.prices import is_free
from sweepbench.render.numbers import counted, dollars
from sweepbench.render.terminal.printing import print_table, say
from sweepbench.scheduler.planning.estimate import (
    OUTPUT_TOKENS_PER_CALL,
    SECONDS_PER_CALL,
    SECONDS_PER_LOCAL_CALL,
    CellEstimate,
    Estimate,
)
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.sweep import SweepSpec


def print_estimate(estimate: Estimate, slots: int, spec: SweepSpec) -> None:
    mark = " (simulated)" if any(cell.simulated for cell in estimate.cells) else ""
    say(f"{estimate.sweep}{mark}: {estimate.jobs:,} jobs", style="bold")
    unmeasured = {name for name, runs in estimate.measured_runs.items() if not runs}
    unknown = unmeasured | {agent.name for agent in spec.agents if agent.own_model}
    rows: dict[tuple[str, int], list[CellEstimate]] = defaultdict(list)
    for cell in estimate.cells:
        rows[cell.model, cell.domain_count].append(cell)
    free = {model.name for model in spec.models if _is_local_and_free(model)}
    print_table(
        ["model", "domains", "jobs", "unsupported", "prompt tokens", "tools", "cost"],
        [[*key, *_figures(cells, unknown, free)] for key, cells in rows.items()],
        right=["cost", "prompt tokens"],
    )
    contexts = {model.name: model.context_tokens for model in spec.models}
    for (model, count), cells in rows.items():
        if reason := next(filter(None, (cell.unsupported_reason for cell in cells)), None):
            say(f"unsupported: {model} at {count} domains: {reason}.")
        elif (context := contexts.get(model)) and any(
            cell.prompt_tokens > context for cell in cells
        ):
            say(f"{model} at {count} domains may not fit its context; the provider will decide.")
    for name, values in spec.axes.items():
        labels = ", ".join(json.dumps(each.label, ensure_ascii=False) for each in values)
        say(f"Each row crosses {name}: {labels}.")
    if spec.distractor_draw == "per_task":
        _print_cost_of_drawing(estimate)
    if estimate.reused_jobs or estimate.maybe_reused_jobs:
        _print_reuse(estimate)
    for agent in spec.agents:
        if agent.is_own:
            say(_about_own(agent, estimate.measured_runs.get(agent.name)))
    if unknown:
        say("Estimated cost and time: unknown.")
        return
    worst = " at worst" if spec.goal is not None or estimate.maybe_reused_jobs else ""
    calls = f"about {estimate.model_calls:,} model calls"
    if estimate.cost_usd == 0 and any(map(_is_local_and_free, spec.models)):
        say(f"Estimated cost: nothing, since {calls} go to your own server.")
    else:
        cost = "unknown (add `price`)" if estimate.cost_usd is None else dollars(estimate.cost_usd)
        limit = spec.budget_usd
        budget = "" if limit is None else f", against a budget of {dollars(limit)}"
        say(f"Estimated cost{worst}: {cost}{budget}, for {calls}.")
    if spec.goal is not None:
        _print_likely(estimate, is_race=spec.goal == "best")
    # A desktop server sets the pace, and its own line says how.
    pace = "" if any(map(is_on_a_desktop, spec.models)) else f" with {slots} jobs at once"
    say(f"Estimated time{worst}: {_duration(estimate.duration_seconds)}{pace}.")
    for name, seconds in estimate.measured_seconds.items():
        say(f"{name} took {seconds:.1f} s a call in its last sweep, and is reckoned so.")
    for local in filter(kind_of, spec.models):
        say(_about_local(local, is_timed=local.name in estimate.measured_seconds))
    has_own_time = estimate.measured_seconds or any(map(is_on_a_desktop, spec.models))
    untimed = "any other real call" if has_own_time else "a real call"
    say(
        f"This assumes four characters a token, {OUTPUT_TOKENS_PER_CALL} output tokens a call, "
        f"{SECONDS_PER_CALL:g} seconds for {untimed}, no skipped cell, and a cache discount only "
        "with `api: messages`.",
        style="dim",
    )


def _about_own(agent: AgentSpec, runs: int | None) -> str:
    if agent.own_model:
        return f"{agent.name} calls a model of its own, so sweepbench cannot know what it costs."
    if runs:
        return (
            f"{agent.name} is reckoned by the calls and tokens of {counted(runs, 'measured run')}."
        )
    return (
        f"sweepbench cannot know what the agent {agent.name} sends until its trial has run. To "
        "measure it, run the spec with `--max-tasks 1`, and plan again."
    )


def _print_reuse(estimate: Estimate) -> None:
    reused, unsure = estimate.reused_jobs, estimate.maybe_reused_jobs
    if reused:
        say(
            f"Reused: {estimate.free_jobs:,} runs need no call, and "
            f"{reused - estimate.free_jobs:,} need only judging. The other "
            f"{estimate.jobs - estimate.unsupported_jobs - reused:,} are counted as new."
        )
    if unsure:
        say(
            f"{unsure:,} runs are reused only as far as their requests come out the same, so they "
            f"are counted as paid for: {'; '.join(estimate.reuse_doubts)}."
        )


def _print_likely(estimate: Estimate, *, is_race: bool) -> None:
    cost = "unknown" if estimate.likely_cost_usd is None else dollars(estimate.likely_cost_usd)
    typical = (
        "one close rival and the others well behind; equal set-ups run to the end"
        if is_race
        else "a steady fall through the threshold; a curve that lingers near it takes more"
    )
    say(
        f"Likely cost with the goal: {cost}, for about {estimate.likely_jobs:,} of the "
        f"{estimate.jobs:,} jobs. That assumes {typical}."
    )


def _print_cost_of_drawing(estimate: Estimate) -> None:
    # With a shared draw, a cell's tasks have one prompt, as large as the largest of these.
    shared = sum(cell.prompt_tokens for cell in estimate.cells)
    say(
        f"Each task has its own distractors, so {estimate.uncached_prompt_tokens:,} prompt tokens "
        f"cannot come from a provider's cache, against about {shared:,} with a shared draw."
    )


def _is_local_and_free(model: ModelSpec) -> bool:
    return model.is_local and is_free(model)


def _about_local(model: ModelSpec, *, is_timed: bool) -> str:
    size = model.context_tokens
    said = f"has a context of {size:,} tokens." if size else "has not said what its context is."
    if is_on_a_desktop(model):
        seconds = "" if is_timed else f", at a guess of {SECONDS_PER_LOCAL_CALL:g} seconds each"
        calls = counted(model.limits.concurrent or 1, "call")
        said += f" Its server takes {calls} at a time{seconds}."
    return f"{model.name} {said}"


def _figures(cells: list[CellEstimate], unknown_agents: set[str], free: set[str]) -> list[object]:
    is_known = not any(cell.agent in unknown_agents for cell in cells)
    costs = [cell.cost_usd for cell in cells]
    cost = None if None in costs else sum(filter(None, costs))
    return [
        sum(cell.jobs for cell in cells),
        sum(cell.unsupported_jobs for cell in cells),
        f"{max(cell.prompt_tokens for cell in cells):,}" if is_known else "unknown",
        max(cell.tool_count for cell in cells) if is_known else "unknown",
        "free" if cost == 0 and cells[0].model in free else dollars(cost),
    ]


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:.1f} hours"
