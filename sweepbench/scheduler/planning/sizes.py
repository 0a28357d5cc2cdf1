"""How large the runs of users' own agents are, which only earlier runs can tell."""

from collections.abc import Mapping

from sweepbench.db import sweeps
from sweepbench.db.connection import Database
from sweepbench.db.inputs.snapshots import hashes_of
from sweepbench.db.reading.sent import RunSize, run_sizes, sweeps_of_agent
from sweepbench.protocols.request import CHARACTERS_PER_TOKEN
from sweepbench.scheduler.planning.plan import Plan
from sweepbench.scheduler.planning.trials import code_keys
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.grid.cell import Cell

# By the agent's name, and then the domain count.
Sizes = Mapping[str, Mapping[int, RunSize]]


def measured_sizes(db: Database, plan: Plan) -> Sizes:
    return {a.name: _sizes_of(db, plan, a) for a in plan.study.spec.agents if a.is_own}


def _sizes_of(db: Database, plan: Plan, agent: AgentSpec) -> dict[int, RunSize]:
    """From the last sweep that ran this very agent, on one of the plan's datasets."""
    code = hashes_of(plan.study.resources)["code"]
    datasets = [dataset.name for dataset in plan.study.datasets]
    for sweep_id in sweeps_of_agent(db, agent.name, datasets):
        old = sweeps.load(db, sweep_id)
        is_same = all(old.manifest["code"].get(key) == code.get(key) for key in code_keys(agent))
        if is_same and agent in old.spec.agents and (sizes := run_sizes(db, sweep_id, agent.name)):
            return sizes
    return {}


def size_in(plan: Plan, cell: Cell, measured: Mapping[int, RunSize]) -> RunSize | None:
    """As measured at the nearest domain count, with the distractors that it has more or less."""
    for count in sorted(measured, key=lambda count: abs(count - cell.domain_count)):
        for near in (
            cell.replace(domain_count=count),
            cell.as_control().replace(domain_count=count),
        ):
            if near in plan.cells:
                here, there = (plan.cells[one][0].first_request for one in (cell, near))
                size, added = measured[count], here.characters - there.characters
                return size._replace(
                    input_tokens=max(size.input_tokens + added // CHARACTERS_PER_TOKEN, 0),
                    tool_count=max(size.tool_count + here.tool_count - there.tool_count, 0),
                )
    return None
