"""The sentences that open a report: what to choose, where it breaks, why, and what is unknown."""

import math
from collections import defaultdict
from collections.abc import Iterable

from sweepbench.analysis.cells import CONDITIONS, grouped, set_up_of
from sweepbench.analysis.explaining.failures import group_failures
from sweepbench.analysis.reporting.choice import SMALL_GAP, Choice, tallies_by_task
from sweepbench.analysis.reporting.contrasts import Contrast, Overload
from sweepbench.analysis.reporting.rates import TASKS_FOR_A_TAG
from sweepbench.db.reading.samples import Sample
from sweepbench.render.causes import top_cause
from sweepbench.render.corrected import corrected_lead
from sweepbench.render.improving.sentences import describe_result
from sweepbench.render.numbers import counted, listed
from sweepbench.render.reporting.choices import verdict
from sweepbench.render.reporting.overview import DescribedOverview
from sweepbench.render.sentence import Link, Sentence
from sweepbench.spec.grid.cell import Cell
from sweepbench.stats.paired import Pair, tasks_to_detect
from sweepbench.stats.rates import pass_rate

_MOST_NAMED = 3


def find_lead(overview: DescribedOverview) -> list[Sentence]:
    """Never more than five. All but the first speak of the set-up that leads."""
    if overview.improvement:
        caveat = "The rates on training and validation tasks chose the finalist, and flatter it."
        return [Sentence(next(describe_result(overview.improvement))), Sentence(caveat)]
    if (choice := overview.choice) is None:
        why = "No task is scored in every set-up" if overview.scored else "No run is scored"
        return [Sentence(f"{why}, so there is nothing to conclude.")]
    own = [cell for cell in overview.samples if set_up_of(cell) == choice.leader.set_up]
    sentences = (
        _decision(overview, choice),
        _goal(overview, choice) or _fall(overview, choice) or _weak_spot(overview, choice, own),
        _commonest_failure(overview, choice, own),
        not choice.is_corrected and _doubt(overview, choice),
        corrected_lead(choice, overview.names),
    )
    return [Sentence(sentence) for sentence in sentences if sentence]


def scope(overview: DescribedOverview, choice: Choice) -> str:
    """Where the set-ups were compared, as in "at 43 domains". Empty if that is everywhere."""
    *smaller, largest = sorted({cell.domain_count for cell in choice.cells})
    has_others = {cell.domain_count for cell in overview.samples} > {*smaller, largest}
    at = f"at {listed([*smaller, counted(largest, 'domain')], 'or')}" if has_others else ""
    varied = [a.plural for a in overview.names.varying if a.name in CONDITIONS]
    return ", ".join(filter(None, [at, f"over all {listed(varied)}" if varied else ""]))


def _decision(overview: DescribedOverview, choice: Choice) -> str:
    is_final = all(one.outcome not in ("pending", "running") for one in overview.left_out)
    is_final &= all(answer.is_settled for answer in overview.answers)
    by = "corrected for the judge" if choice.is_corrected else ""
    start = ", ".join(filter(None, ["" if is_final else "so far", by, scope(overview, choice)]))
    said = ", ".join(filter(None, [start, verdict(choice, overview.names)]))
    # A model's name keeps its case.
    starts_with_name = said.startswith(f"{overview.names.set_up(choice.leader.set_up)} passes")
    return f"{said if starts_with_name else said[0].upper() + said[1:]}."


def _goal(overview: DescribedOverview, choice: Choice) -> str | None:
    """The leader's breaking point. A race's answer is the decision itself."""
    answers = [a for a in overview.answers if not a.is_race and a.set_up == choice.leader.set_up]
    if not answers:
        return None
    first = min(answers, key=lambda answer: answer.breaks_at or math.inf)
    return f"On {first.dataset}: {first.claim}" if len(answers) > 1 else first.claim


def _fall(overview: DescribedOverview, choice: Choice) -> str | None:
    """Where more domains first break the leader, and the set-up that they break soonest."""
    names, falls = overview.names, _falls(overview)
    if (own := falls.pop(choice.leader.set_up, None)) is None:
        return None

    def described(cell: Cell, fall: Contrast) -> str:
        rates = f"{fall.difference.rate_a:.0%} to {fall.difference.rate_b:.0%}"
        unfit = f", with {counted(fall.unfit, 'task')} too large to fit" if fall.unfit else ""
        how = "breaks at" if fall.is_fall else "shows no clear fall up to"
        return f"{names.set_up(set_up_of(cell))} {how} {names.place(cell)} ({rates}{unfit})"

    broken = sorted((one for one in falls.values() if one[1].is_fall), key=_soonest)
    more = f", and {counted(len(broken) - 1, 'other')} too" if len(broken) > 1 else ""
    return described(*own) + (f"; {described(*broken[0])}{more}." if broken else ".")


def _falls(overview: DescribedOverview) -> dict[Cell, tuple[Cell, Contrast]]:
    """Each set-up's first significant fall, or else its change over the longest stretch."""
    tests = ((q.cell, found) for q, found in overview.contrasts.items() if isinstance(q, Overload))
    tested = grouped(tests, lambda one: set_up_of(one[0]))
    return {
        set_up: min([one for one in found if one[1].is_fall], key=_soonest, default=None)
        or max(found, key=lambda one: (_soonest(one)[0], -one[1].difference.value))
        for set_up, found in tested.items()
    }


def _soonest(fall: tuple[Cell, Contrast]) -> tuple[float, float]:
    """A fall of the pooled datasets has no count of its own, and comes last."""
    return fall[0].domain_count or math.inf, fall[1].difference.value


def _weak_spot(overview: DescribedOverview, choice: Choice, own: list[Cell]) -> Sentence | None:
    """The class, tag or condition whose pass rate is most surely low."""
    leader, names = choice.leader, overview.names
    name = names.set_up(leader.set_up)
    if leader.unfit_tasks:
        unfit = counted(leader.unfit_tasks, "task")
        return Sentence(f"{name} cannot take {unfit} at all, which count as failed.")
    groups: dict[tuple[str, Link], list[Sample]] = defaultdict(list)
    for cell in set(own) & set(choice.cells):
        for axis in (axis for axis in names.varying if axis.name in CONDITIONS):
            alike = tuple(other for other in own if other[axis.name] == cell[axis.name])
            groups["with", Link(names.spelled(cell, [axis]), cells=alike)] += overview.samples[cell]
        by_label = defaultdict(list)
        for sample in overview.samples[cell]:
            by_label["class", sample.task_class].append(sample)
            for tag in set(overview.tasks[sample.fingerprint].tags):
                by_label["tag", tag].append(sample)
        for (kind, label), samples in by_label.items():
            link = Link(label, cells=tuple(own), group=f"{kind}:{label}")
            groups[f"on the {kind}", link] += samples
    weak = [
        (rate.high, words, link.text, rate.value, len(tallies), link)
        for (words, link), samples in groups.items()
        if len(tallies := tallies_by_task(samples)) >= TASKS_FOR_A_TAG
        and (rate := pass_rate(tallies.values()))
        and rate.value < leader.rate.value - 2 * SMALL_GAP
    ]
    if weak:
        _, words, _, value, tasks, link = min(weak, key=lambda one: one[:3])
        figures = f", where it passes {value:.0%} of {counted(tasks, 'task')}."
        return Sentence(f"{name} is weakest {words} ", link, figures)
    never = [overview.tasks[task].task_id for task, t in leader.tallies.items() if not t.passed]
    if not never or len(never) == len(leader.tallies):
        return None
    shown = never if len(never) <= _MOST_NAMED else [*never[:2], f"{len(never) - 2:,} more tasks"]
    return Sentence(f"{name} never passes {listed(shown, 'or')}.")


def _commonest_failure(
    overview: DescribedOverview, choice: Choice, own: list[Cell]
) -> Sentence | None:
    name, cells = overview.names.set_up(choice.leader.set_up), set(own)
    if groups := group_failures(one for one in overview.failures if one.cell in cells):
        return Sentence(f"{name} most often fails ", top_cause(groups, own))
    if groups := overview.failure_groups:
        start = f"No scored run of {name} failed; a rival most often fails "
        return Sentence(start, top_cause(groups))
    return None


def _doubt(overview: DescribedOverview, choice: Choice) -> str:
    """The open question that matters most to the decision, and the tasks that would settle it."""
    leader, names = choice.leader, overview.names
    name = names.set_up(leader.set_up)
    if open_duels := [duel for duel in choice.duels if duel.advantage != "better"]:
        duel = min(open_duels, key=lambda duel: (bool(duel.advantage), duel.difference.low))
        rival, found = names.set_up(duel.rival.set_up), duel.difference
        if found.value > SMALL_GAP:
            question = f"whether the lead of {name} over {rival}, {_points(found.value)}, is real"
            return f"The data cannot tell {question}; {_more(duel.pairs, found.value, duel.alpha)}."
        behind = f"{name} passes up to {_points(max(-found.low, 0.01))} less often than {rival}"
        if found.low >= -SMALL_GAP:
            return f"At worst, {behind}."
        more = _more(duel.pairs, SMALL_GAP, duel.alpha)
        return f"The data cannot rule out that {behind}; {more} show a gap of {_points(SMALL_GAP)}."
    _, fall = _falls(overview).get(leader.set_up, (None, None))
    if fall and not fall.is_fall and (size := -fall.difference.value) > SMALL_GAP:
        question = f"whether the fall of {name} by {_points(size)} is real"
        return f"The data cannot tell {question}; {_more(fall.pairs, size, fall.alpha)}."
    between = f"between {leader.rate.low:.0%} and {leader.rate.high:.0%}"
    more = f"about {_rounded(3 * len(leader.tallies))} more tasks would halve that range"
    return f"The data cannot tell where {between} the true pass rate of {name} lies; {more}."


def _more(pairs: Iterable[Pair], gap: float, alpha: float) -> str:
    have = len({pair.task for pair in pairs})
    more = max(tasks_to_detect(pairs, gap, alpha) - have, have // 10, 2)
    return f"about {_rounded(more)} more tasks would"


def _rounded(tasks: int) -> str:
    return f"{float(f'{tasks:.2g}'):,.0f}"


def _points(gap: float) -> str:
    return counted(round(gap * 100), "point")
