"""A report's first sentences: which set-up passes most as domains are added, and its cost."""

from dataclasses import dataclass
from functools import partial

from sweepbench.analysis.reporting.contrasts import Series
from sweepbench.analysis.reporting.endurance import Endurance, rank_set_ups
from sweepbench.render.numbers import counted, dollars, listed
from sweepbench.render.reporting.overview import DescribedOverview
from sweepbench.stats.significance import ALPHA


@dataclass(frozen=True)
class Headline:
    claim: str
    evidence: str
    # The largest domain count, as in "43 domains". It can differ between datasets.
    load: str
    # The best at that count comes first.
    set_ups: list[Endurance]


def find_headline(overview: DescribedOverview) -> Headline | None:
    """None if there is nothing to rank. A sweep with a goal leads with the goal's answer."""
    if overview.answers or not (ranking := rank_set_ups(overview, partial(_name, overview))):
        return None
    best, *rest = set_ups = ranking.set_ups
    *smaller, largest = ranking.domain_counts
    load = listed([*smaller, counted(largest, "domain")], "or")
    evidence = [_falls(set_ups), _lead(best, ranking.tied, len(rest))]
    if ranking.absent:
        evidence.append(f"Nothing could be compared there for {listed(ranking.absent)}.")
    basis = f"This rests on the {counted(ranking.tasks, 'task')} scored in every set-up"
    if ranking.is_pooled:
        basis += ", with the datasets pooled, which can show what none shows alone"
    return Headline(_claim(set_ups, load), " ".join([*evidence, f"{basis}."]), load, set_ups)


def _name(overview: DescribedOverview, series: Series) -> str:
    names = overview.names
    if len(names.varying) == 1:
        return names.spelled(series.name, names.varying)
    return names.subject(series.name)


def _claim(set_ups: list[Endurance], load: str) -> str:
    def figures(one: Endurance) -> str:
        cost = f", at {dollars(one.cost_per_run_usd)} a run" if one.cost_per_run_usd else ""
        return f"from {one.rate_before:.0%} to {one.rate_after:.0%}{cost}"

    best, steepest = set_ups[0], min(reversed(set_ups), key=lambda one: one.change)
    tied = [one.name for one in set_ups[1:] if one.rate_after == best.rate_after]
    claim = f"At {load}, {best.name} passes most"
    claim += f" (tied with {listed(tied)})" if tied else ""
    claim += f": it goes {figures(best)}."
    if steepest is not best and steepest.change < 0:
        claim += f" The steepest fall is that of {steepest.name}: {figures(steepest)}."
    return claim


def _falls(set_ups: list[Endurance]) -> str:
    if fallen := [one.name for one in set_ups if one.change < 0 and one.p_corrected <= ALPHA]:
        return f"The fall is significant for {listed(fallen)}."
    return "No fall is significant."


def _lead(best: Endurance, tied: list[str], rivals: int) -> str:
    if not tied:
        return f"The lead of {best.name} is significant."
    others = " It is significantly ahead of the rest." if len(tied) < rivals else ""
    return f"The data cannot separate {best.name} from {listed(tied, 'or')}.{others}"
