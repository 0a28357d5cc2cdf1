"""What `import traces` made of each trace."""

import shlex
from pathlib import Path

from sweepbench.integrations.traces.convert import (
    FOR_REVIEW,
    HOW_TO_RECORD_CONTENT,
    LEFT_OUT,
    LEFT_OUT_FILE,
    REVIEW,
    SPEC,
    TASKS,
    ImportedTraces,
)
from sweepbench.render.numbers import counted
from sweepbench.render.terminal.printing import say

_DAMAGE_LISTED = 3


def print_import(imported: ImportedTraces, out: Path) -> None:
    outcomes = imported.outcomes
    traces = counted(outcomes.total(), "trace")
    say(f"Read {traces}, with {counted(imported.conversations, 'conversation')}.")
    duplicates = imported.merged - imported.tasks
    say(
        f"{counted(outcomes['task'], 'trace')} became {counted(imported.tasks, 'task')} in "
        f"{out / TASKS}, with {counted(imported.kinds, 'kind')} of call sequence."
        + (f" {counted(duplicates, 'duplicate')} merged." if duplicates else "")
    )
    to_complete = f"became {counted(imported.for_review, 'task')} without checks in {out / REVIEW}"
    for reasons, what in (
        (FOR_REVIEW, f"{to_complete}, for you to complete"),
        (LEFT_OUT, f"left out, as {out / LEFT_OUT_FILE} lists"),
    ):
        if counts := {reasons[why]: n for why, n in outcomes.most_common() if why in reasons}:
            say(f"{counted(sum(counts.values()), 'trace')} {what}:")
            for reason, count in counts.items():
                say(f"  {count:>7,}  {reason}")
    if imported.damage:
        say(f"Skipped {counted(len(imported.damage), 'record')} that could not be read:")
        for one in imported.damage[:_DAMAGE_LISTED]:
            say(f"  {one}")
    if outcomes["no_content"]:
        say(HOW_TO_RECORD_CONTENT)
    if imported.side_conversations:
        side = counted(imported.side_conversations, "side conversation")
        say(f"Passed over {side}, such as a router's or a sub-agent's.")
    if imported.domains > 1:
        say(f"The system prompts or tools differ, so there are {imported.domains:,} domains.")
    if imported.has_inferred_tools:
        say(f"Some tools' definitions were not recorded. Describe them in {out / 'domains'}.")
    if imported.needs_judge:
        say(
            "No tool was recorded, so a real model needs --judge provider/model to compare replies."
        )
    say(
        f"Warning: {counted(imported.secrets, 'credential')} struck out, but your customers' "
        "personal data remains in these files. A sweep stores it, and sends it to its models."
    )
    if imported.tasks:
        say("Run it on a simulated model, which needs no key:")
        judge = " --judge sim/judge" if imported.needs_judge else ""
        say(f"  sweepbench run {shlex.quote(str(out / SPEC))}{judge}")
