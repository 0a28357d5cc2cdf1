"""Gathers the domains that a sweep's cells use, and checks that their tool names do not clash."""

from collections.abc import Sequence
from itertools import islice

from sweepbench.diagnostics import Place, listing, shown
from sweepbench.loading.domains.library import Library
from sweepbench.spec.domain import STUB_ANSWER, Domain
from sweepbench.spec.study import Dataset
from sweepbench.spec.sweep import SweepSpec


def gather_domains(
    datasets: Sequence[Dataset],
    pool: Sequence[str],
    spec: SweepSpec,
    library: Library,
    place: Place,
) -> dict[str, Domain]:
    """The tasks' domains, their helpers, and as many distractors as the largest cell takes."""
    counts = spec.domain_counts
    largest = max((count for count in counts if isinstance(count, int)), default=0)
    domains: dict[str, Domain] = {}
    largest_cells: list[set[str]] = []
    shortfall: tuple[int, str] | None = None
    own_domains = {task.domains: dataset.name for dataset in datasets for task in dataset.tasks}
    for own, dataset in own_domains.items():
        # A domain that is missing or invalid was reported when its task was read.
        if (needed := library.read_so_far(own)) is None:
            continue
        wanted = None if "all" in counts else max(largest - len(own), 0)
        chosen = list(islice((name for name in pool if name not in needed), wanted))
        if (reach := len(own) + len(chosen)) < largest:
            shortfall = min(shortfall or (reach, dataset), (reach, dataset))
        if chosen and spec.distractor_draw == "per_task":
            # Each task ranks the pool in its own way, so any distractor may be drawn.
            chosen = [name for name in pool if name not in needed]
        domains |= needed
        for name in chosen:
            if name not in domains and (distractor := library.get(name, place / "distractors")):
                domains[name] = distractor
        largest_cells.append({*needed, *chosen})
    if shortfall:
        reach, dataset = shortfall
        (place / "domain_counts").report(
            f"{largest} domains cannot be filled: a task of {dataset} reaches {reach} with every"
            f" distractor. Use a count up to {reach} or `all`, or add distractors."
        )
    _check_tool_names(domains, largest_cells, library)
    _check_own_domains(datasets, library)
    return domains


def _check_tool_names(
    domains: dict[str, Domain], cells: Sequence[set[str]], library: Library
) -> None:
    owners: dict[str, set[str]] = {}
    for domain in domains.values():
        for tool in domain.tools:
            owners.setdefault(tool.name, set()).add(domain.name)
    for tool_name, names in owners.items():
        if len(names) > 1 and (met := next((m for c in cells if len(m := names & c) > 1), None)):
            first, *others = sorted(met)
            what = f"the tool name {shown(tool_name)} is also used by {listing(others)}, and one"
            fix = "agent would get both. Rename one of the tools, or keep the domains apart."
            library.places[first].report(f"{what} {fix}")


def _check_own_domains(datasets: Sequence[Dataset], library: Library) -> None:
    used = {(task.domains, task.exact_state) for dataset in datasets for task in dataset.tasks}
    # A single turn ends before the model sees a result.
    answered = {task.domains for d in datasets for task in d.tasks if not task.single_turn}
    for own, exact_state in sorted(used):
        for name, domain in (library.read_so_far(own) or {}).items():
            if exact_state and domain.is_shared:
                what = "`exact_state` would play a task's reference solution on this shared server."
                (library.places[name] / "mcp").report(f"{what} Use a Python `check`.")
            elif exact_state and domain.mcp and not domain.workspace:
                what = "`exact_state` cannot see what this server's tools change."
                fix = "To compare its folder's files, add `workspace`. Or use a Python `check`."
                (library.places[name] / "mcp").notice(f"{what} {fix}")
            if name in own and own in answered and (stubs := _imported_stubs(domain)):
                what = f"tasks use its tools {listing(stubs, 3)}, which are stubs that do nothing"
                fix = "Import the server with --live, or give each a real `returns`."
                library.places[name].notice(f'{what} and answer "{STUB_ANSWER}" {fix}')


def _imported_stubs(domain: Domain) -> list[str]:
    """A tool whose answer someone wrote is as they meant it."""
    stubs = (tool for tool in domain.tools if tool.is_stub and tool.returns == STUB_ANSWER)
    return [tool.name for tool in stubs if tool.name != domain.reply_tool]
