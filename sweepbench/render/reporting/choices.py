"""The report's tables of the set-ups worth choosing, one for each task class."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from sweepbench.analysis.reporting.frontier import Contender, comparable_rates, rank_contest
from sweepbench.render.numbers import counted
from sweepbench.render.reporting.overview import DescribedOverview


@dataclass(frozen=True)
class Frontier:
    title: str
    names: list[str]
    # Only contenders that saw the same prompt compete. Keyed by that prompt, then by name.
    contests: dict[str, dict[str, Contender]]

    @property
    def choices(self) -> list[tuple[str, int]]:
        """Each choice, and in how many contests. The most often chosen, then the best, is first."""
        chosen = [
            (-(one.rate.rate or 0), name)
            for contest in self.contests.values()
            for name, one in contest.items()
            if one.standing == "choice"
        ]
        return Counter(name for _, name in sorted(chosen)).most_common()


def frontiers(overview: DescribedOverview) -> list[Frontier]:
    names = overview.names
    who = [axis for axis in names.axes if not axis.needs_distractors]
    where = [axis for axis in names.axes if axis not in who]
    metrics = {(m.cell, m.task_class): m for m in overview.metrics}
    classes: dict[tuple[str, str], dict[str, dict[str, Contender]]] = defaultdict(dict)
    rates = comparable_rates(overview, is_race=any(answer.is_race for answer in overview.answers))
    for rate in sorted(rates, key=lambda rate: rate.cell.domain_count):
        cell = rate.cell
        prompt = [counted(cell.domain_count, "domain")]
        prompt += [names.along(cell, where)] if where and not rate.is_control else []
        contest = classes[cell.dataset, rate.group].setdefault(", ".join(prompt), {})
        samples = [s for s in overview.samples[cell] if s.task_class == rate.group]
        contest[names.along(cell, who)] = Contender(rate, metrics.get((cell, rate.group)), samples)
    return [
        Frontier(
            title=": ".join(dict.fromkeys(key)),
            names=sorted({name for contest in contests.values() for name in contest}),
            contests={prompt: rank_contest(contest) for prompt, contest in contests.items()},
        )
        for key, contests in sorted(classes.items())
    ]
