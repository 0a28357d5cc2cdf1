"""For each task class, the models that no other beats on quality, cost and speed together."""

from collections import defaultdict
from dataclasses import dataclass, replace

from sweepbench.report.findings import listed
from sweepbench.report.overview import Overview
from sweepbench.report.rates import AXES, CellRate, counted


@dataclass(frozen=True)
class Contender:
    rate: CellRate
    cost_per_run_usd: float | None
    latency_p50_ms: float | None
    beaten_by: tuple[str, ...] = ()

    @property
    def is_unbeaten(self) -> bool:
        return self.rate.rate is not None and not self.beaten_by

    def beats(self, other: "Contender") -> bool:
        """No worse on any count, and better on one. An unknown figure settles nothing."""
        mine, theirs = self._lower_is_better(), other._lower_is_better()
        if mine is None or theirs is None or mine == theirs:
            return False
        return all(a <= b for a, b in zip(mine, theirs, strict=True))

    def _lower_is_better(self) -> tuple[float, float, float] | None:
        if self.rate.rate is None or self.cost_per_run_usd is None or self.latency_p50_ms is None:
            return None
        return -self.rate.rate, self.cost_per_run_usd, self.latency_p50_ms


@dataclass(frozen=True)
class Frontier:
    title: str
    names: list[str]
    # By the prompt that they all saw, then by name.
    contests: dict[str, dict[str, Contender]]

    @property
    def summary(self) -> str:
        scored = [c for c in self.contests.values() if any(x.is_unbeaten for x in c.values())]
        if not scored:
            return "Nothing is scored."
        wins = {n: sum(n in c and c[n].is_unbeaten for c in scored) for n in self.names}
        parts = [
            name if count == len(scored) else f"{name} (in {count} of {len(scored)} rows)"
            for name, count in sorted(wins.items(), key=lambda item: -item[1])
            if count
        ]
        return f"Unbeaten: {listed(parts)}"


def frontiers(overview: Overview) -> list[Frontier]:
    names = overview.names
    who = [axis for axis in names.axes if axis in AXES[:2]]
    where = [axis for axis in names.axes if axis not in who]
    metrics = {(m.cell, m.task_class): m for m in overview.metrics}
    classes: dict[tuple[str, str], dict[str, dict[str, Contender]]] = defaultdict(dict)
    for rate in sorted(overview.by_class, key=lambda rate: rate.cell.domain_count):
        cell, found = rate.cell, metrics.get((rate.cell, rate.group))
        prompt = [counted(cell.domain_count, "domain")]
        prompt += [names.along(cell, where)] if where and not rate.is_control else []
        contest = classes[cell.dataset, rate.group].setdefault(", ".join(prompt), {})
        figures = (found.cost_per_run_usd, found.latency_p50_ms) if found else (None, None)
        contest[names.along(cell, who)] = Contender(rate, *figures)
    return [
        Frontier(
            title=": ".join(dict.fromkeys(key)),
            names=sorted({name for contest in contests.values() for name in contest}),
            contests={prompt: _settled(contest) for prompt, contest in contests.items()},
        )
        for key, contests in sorted(classes.items())
    ]


def _settled(contest: dict[str, Contender]) -> dict[str, Contender]:
    return {
        name: replace(one, beaten_by=tuple(n for n, other in contest.items() if other.beats(one)))
        for name, one in contest.items()
    }
