"""For each task class, the models that no other beats on quality, cost and speed together."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from typing import Literal

from sweepbench.analysis.numbers import counted, listed
from sweepbench.analysis.overview import Overview
from sweepbench.analysis.rates import CellRate


@dataclass(frozen=True)
class Contender:
    rate: CellRate
    cost_per_run_usd: float | None
    latency_p50_ms: float | None
    beaten_by: tuple[str, ...] = ()

    @property
    def standing(self) -> Literal["unbeaten", "beaten", "unranked"]:
        if self._lower_is_better() is None:
            return "unranked"
        return "beaten" if self.beaten_by else "unbeaten"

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
    # Only contenders that saw the same prompt compete. Keyed by that prompt, then by name.
    contests: dict[str, dict[str, Contender]]

    @property
    def summary(self) -> str:
        wins = Counter(
            name
            for contest in self.contests.values()
            for name, one in contest.items()
            if one.standing == "unbeaten"
        )
        rows = len(self.contests)
        unbeaten = [
            name if rows == 1 else f"{name} ({count} of {rows} rows)"
            for name, count in wins.most_common()
        ]
        unpriced = {
            name
            for contest in self.contests.values()
            for name, one in contest.items()
            if one.rate.scored and one.cost_per_run_usd is None
        }
        groups = {"Unbeaten": unbeaten, "Cost unknown": sorted(unpriced)}
        sentences = [f"{lead}: {listed(names)}." for lead, names in groups.items() if names]
        return " ".join(sentences) or "Nothing is scored."


def frontiers(overview: Overview) -> list[Frontier]:
    names = overview.names
    who = [axis for axis in names.axes if not axis.needs_distractors]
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
