"""Prints why a sweep's runs fail, and what an ablation will cost and has found."""

import shlex
from collections.abc import Iterator, Sequence

from sweepbench.analysis.explaining.causes import KINDS, Breakdown, Cause
from sweepbench.analysis.explaining.explanation import PreparedAblation
from sweepbench.analysis.explaining.falls import find_changes
from sweepbench.render.causes import new_failures_sentence, top_cause
from sweepbench.render.explanation import DescribedAblation, Explanation
from sweepbench.render.numbers import counted, dollars, listed, p_text, percent, points
from sweepbench.render.terminal.printing import print_table, say
from sweepbench.render.terminal.report import print_failures
from sweepbench.render.text import SIMULATED
from sweepbench.scheduler.planning.ablation import AblationEstimate
from sweepbench.search.ablation.conclusion import Conclusion, Suspect
from sweepbench.search.ablation.policy import PARTS, AblationPolicy, Design
from sweepbench.spec.grid.arm import Arm
from sweepbench.stats.paired import Difference

_CAUSES_OF_A_KIND = 5
_KIND_NAMES = {
    "distractor_tool": "distractor tool",
    "distractor": "distractor",
    "divergence": "first divergence",
    "criterion": "criterion",
    "tag": "rule (tag)",
}


def print_explanation(found: Explanation) -> None:
    if found.failures:
        say(
            f"In {found.sweep}, an agent most often fails {top_cause(found.failures)}", style="bold"
        )
        print_failures("\nAll failed runs", found.failures)
    else:
        say(f"No run of {found.sweep} failed.")
    if found.changes:
        _print_changes(found)
    for warning in found.warnings:
        say(f"Warning: {warning}")
    if found.simulated:
        say(SIMULATED)


def _print_changes(found: Explanation) -> None:
    against = "its control" if found.baseline is None else found.baseline
    print_table(
        ["cell", "tasks", "before", "now", "points", "p", ""],
        [
            [
                change.cell.label(change.reference),
                change.difference.tasks,
                *_rates(change.difference),
                p_text(change.p_corrected),
                "falls" if change.is_significant_fall else "",
            ]
            for change in found.changes
        ],
        title=f"\n{found.sweep} against {against}",
        right=["before", "now", "points", "p"],
    )
    falls = any(change.is_significant_fall for change in found.changes)
    if not falls:
        say("No cell falls significantly, so what newly fails may be chance.")
    for breakdown in found.breakdowns:
        say()
        _print_breakdown(breakdown)
    say("`sweepbench show JOB` prints a run. A run may count in several rows.", style="dim")
    if found.ablation and found.ablated:
        say()
        say(f"Ablation of {found.ablated}", style="bold")
        command = f"{_ablate(found.sweep)} --model {shlex.quote(found.ablated.model)}"
        _print_ablation(found.ablation, command)
    elif falls and any(c.cell.domain_count > c.reference.domain_count for c in found.changes):
        say(f"To find which distractor does the harm, if any: `{_ablate(found.sweep)}`.")


def describe_plan(prepared: PreparedAblation, estimate: AblationEstimate) -> Iterator[str]:
    spec, fall = prepared.study.spec, prepared.fall
    design, [change] = AblationPolicy(prepared.study).design, find_changes([fall])
    before, now, _ = _rates(change.difference)
    yield f"To explain: {fall.cell_b} passes {now}, down from {before}."
    if not change.is_significant_fall:
        yield "Warning: that fall is not significant, so there may be nothing to find."
    yield f"The sweep {spec.name} tries {_subsets(design)}."
    runs = f"about {estimate.likely_runs:,} runs (at most {estimate.most_runs:,})"
    if estimate.likely_cost_usd is None:
        cost = "unknown (add `price`)"
    else:
        cost = f"{dollars(estimate.likely_cost_usd)} (at most {dollars(estimate.most_cost_usd)})"
    budget = "none" if spec.budget_usd is None else dollars(spec.budget_usd)
    yield f"Estimated cost in all: {cost}, for {runs}. Budget: {budget}."


def describe_stage(design: Design, arms: Sequence[Arm]) -> str:
    """What the arms that were added last are for."""
    last = arms[-1]
    if last.suspect is None:
        return f"screening {len(design.candidates)} distractors, {design.size} in each run"
    stage = [arm for arm in arms if (arm.part if last.part else arm.draw == last.draw)]
    names = ", ".join(dict.fromkeys(arm.suspect for arm in stage if arm.suspect))
    return f"splitting {names} by part" if last.part else f"testing {names} on fresh runs"


def _print_breakdown(breakdown: Breakdown) -> None:
    title = f"{breakdown.dataset}, {breakdown.model}: {counted(breakdown.runs, 'new failure')}"
    if breakdown.examined < breakdown.runs:
        title += f", of which a random {breakdown.examined:,} are counted"
    say(title, style="bold")
    if not breakdown.causes:
        return
    say(str(new_failures_sentence(breakdown)))
    by_kind = ([cause for cause in breakdown.causes if cause.kind == kind] for kind in KINDS)
    print_table(
        ["grouped by", "cause", "runs", "tasks", "failed job", "passed job"],
        [_cause_row(cause) for causes in by_kind for cause in causes[:_CAUSES_OF_A_KIND]],
        right=["tasks"],
    )


def _cause_row(cause: Cause) -> list[object]:
    name = f"{cause.name} ({cause.domain})" if cause.domain else cause.name
    tasks = f"{cause.tasks} of {cause.tagged_tasks}" if cause.tagged_tasks else str(cause.tasks)
    return [_KIND_NAMES[cause.kind], name, cause.runs, tasks, cause.job_id, cause.passed_job_id]


def _print_ablation(ablation: DescribedAblation, command: str) -> None:
    runs = counted(ablation.scored, "scored run")
    say(f"The sweep {ablation.sweep} has {runs} on {_subsets(ablation.design)}.")
    if (conclusion := ablation.conclusion) is None:
        for note in ablation.notes:
            say(note)
        say(f"It has no verdict yet. To go on: `{command}`.")
        return
    print_table(
        ["suspect", "without", "with", "points", "95% interval", "p", "instructions", "tools"],
        map(_suspect_row, conclusion.suspects),
        right=["without", "with", "points", "95% interval", "p", "instructions", "tools"],
    )
    for sentence in _verdict(conclusion, ablation.design):
        say(sentence)


def _suspect_row(suspect: Suspect) -> list[object]:
    effect, parts = suspect.effect, suspect.part_effects
    return [
        suspect.domain,
        *_rates(effect),
        f"{points(effect.low)} to {points(effect.high)}",
        p_text(suspect.p_corrected),
        *(points(parts[part].value) if part in parts else None for part in PARTS),
    ]


def _verdict(conclusion: Conclusion, design: Design) -> Iterator[str]:
    yield from (_blame(suspect) for suspect in conclusion.suspects if suspect.is_culprit)
    if conclusion.verdict == "length":
        yield "No distractor does more harm than the others: length alone explains the fall."
    elif conclusion.verdict == "unclear":
        yield "No distractor is confirmed, but the runs are too few to rule one out as the cause."
    if length := conclusion.length_effect:
        alone, among, _ = _rates(length)
        others = counted(design.size, "other distractor")
        yield (
            f"With {others} these tasks pass {among}, and with none {alone} "
            f"(p {p_text(length.p_value)})."
        )
    missed = counted(round(conclusion.detectable_cost * 100), "point")
    yield f"A distractor that costs them less than about {missed} could have been missed."


def _blame(culprit: Suspect) -> str:
    cost = counted(round(-culprit.effect.value * 100), "point")
    if culprit.by:
        how = ", " + listed(f"by its {part}" for part in culprit.by)
    else:
        how = ", though neither of its parts does clear harm alone" * bool(culprit.part_effects)
    example = f" See job {culprit.job_id}." if culprit.job_id else ""
    return f"{culprit.domain} is a culprit: it costs these tasks {cost}{how}.{example}"


def _subsets(design: Design) -> str:
    return (
        f"random subsets of {design.size} of the {len(design.candidates)} distractors, "
        f"with the {len(design.task_ids)} tasks that fell furthest"
    )


def _rates(difference: Difference) -> tuple[str, str, str]:
    return percent(difference.rate_a), percent(difference.rate_b), points(difference.value)


def _ablate(sweep: str) -> str:
    return f"sweepbench explain {shlex.quote(sweep)} --ablate"
