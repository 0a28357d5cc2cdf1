"""What `improve` has found so far. It is stored after each step, and is the command's JSON."""

from dataclasses import dataclass, field
from typing import Literal

# By name: `system_prompt`, or `tools.NAME.description`.
Texts = dict[str, str]


@dataclass(kw_only=True)
class Candidate:
    """One proposal. They are numbered from 1, and 0 stands for the original."""

    number: int
    parent: int
    # The one text in which it differs from its parent.
    edited: str
    text: str
    # Why it got no further, if it did not.
    dropped: str | None = None
    # Its pass rate less the original's. The finalist is chosen by this, so it is no evidence.
    validation_gain: float | None = None


@dataclass(frozen=True, kw_only=True)
class Change:
    """The finalist against the original, on some of the test tasks."""

    # Duplicates count once.
    tasks: int
    pass_rate_before: float
    pass_rate_after: float
    gain: float
    ci_low: float
    ci_high: float
    p_value: float
    # Of a run. None where any is unknown.
    cost_usd_before: float | None
    cost_usd_after: float | None
    latency_ms_before: float | None
    latency_ms_after: float | None


@dataclass(kw_only=True)
class Improvement:
    """Without a test, the gain and its interval are None, and `edits` and `test_tasks` empty."""

    verdict: Literal["improved", "not_improved", "incomplete"] = "incomplete"
    gain: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    # The finalist's texts, where they differ from the original's.
    edits: Texts = field(default_factory=dict)
    test_tasks: list[str] = field(default_factory=list)
    # Why there is no test or no verdict.
    why: str | None = None
    sweep: str = ""
    simulated: bool = False
    # The original's text for each of `edits`.
    originals: Texts = field(default_factory=dict)
    candidates: list[Candidate] = field(default_factory=list)
    finalist: int | None = None
    test_repeats: int = 0
    # The sweeps that had used some of the test tasks before. Each raises the confidence needed.
    earlier_tests: list[str] = field(default_factory=list)
    confidence: float = 0.95
    test: Change | None = None
    # Without the distractors and faults under which the agent was improved, if there were any.
    control: Change | None = None
    worse_classes: dict[str, Change] = field(default_factory=dict)
    # Test runs that a fault left without a result.
    unscored_runs: int = 0
    runs: int = 0
    spent_usd: float | None = None
