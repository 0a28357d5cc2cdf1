"""Holds a run to its evidence, and tells the trial of a user's own agent what the run showed."""

from collections.abc import Callable
from typing import NamedTuple

from sweepbench.agents.own.evidence import AGENT, Evidence, Flaw, undelivered
from sweepbench.agents.own.tool_names import examine_names
from sweepbench.db.connection import Database
from sweepbench.db.queue import trials
from sweepbench.episode.episode import Episode
from sweepbench.records.runs import Outcome, Run, Score
from sweepbench.worker.catalog import Job

# One of these may be down to a task, or to a model's answer. Several in a row are the agent's.
_AGENT_FAULTS = ("agent_crashed", "agent_unreachable", "request_refused")


class _Verdict(NamedTuple):
    state: trials.Verdict
    finding: str | None = None
    # The kind of trial that the finding stops, if this was its last try.
    suspected: str | None = None


class Trial:
    """One attempt's part in its agent's trial. Most jobs have none, and are only checked."""

    def __init__(self, db: Database, job: Job) -> None:
        self._db, self._claim, self._agent = db, job.claim, job.assignment.agent
        self._verdict: _Verdict | None = None
        # By kind of trial: the tools' names that this run is the first to show, or leaves in doubt.
        self._known_names: list[str] = []
        self._doubted_names: dict[str, str] = {}
        self.standing = (
            trials.standing(db, job.claim, self._agent.name)
            if self._agent.is_own
            else trials.Standing()
        )

    def examine(
        self, episode: Episode, run: Run, checked: Outcome, judge: Callable[[Run], list[Score]]
    ) -> Outcome | None:
        """The `error` that a run without its evidence ends as. `checked` is what it scored."""
        standing = self.standing
        if standing.has_trial:
            evidence = Evidence(
                episode, run, standing.sound, judge, passes=checked.name == "passed"
            )
            flaws, is_conclusive = evidence.flaws, evidence.is_conclusive
        else:
            flaws, is_conclusive = undelivered(episode, run), True
        flaws = [flaw for flaw in flaws if flaw.doubt not in (*standing.sound, *standing.undecided)]
        flaws += self._examine_names(episode, run)
        if not flaws:
            self._verdict = _Verdict("sound" if is_conclusive else "inconclusive")
            doubts = " ".join(self._doubted_names.values())
            return Outcome("error", "treatment_undelivered", doubts) if doubts else None
        reason, finding = flaws[0].reason, " ".join(flaw.message for flaw in flaws)
        if all(flaw.doubt for flaw in flaws):
            self._verdict = _Verdict("doubted", finding, suspected=flaws[0].doubt)
        else:
            self._verdict = _Verdict("stopped", finding)
        return Outcome("error", reason, finding)

    def note_fault(self, outcome: Outcome) -> None:
        """For a run that was cut short by something other than the model."""
        if outcome.reason in ("undeclared_tools", "unknown_model"):
            self._verdict = _Verdict("stopped", outcome.detail)
        elif outcome.name != "unsupported":
            suspected = AGENT if outcome.reason in _AGENT_FAULTS else None
            self._verdict = _Verdict("inconclusive", outcome.detail, suspected)

    def note_prompt_passed_on(self) -> None:
        trials.note_prompt_passed_on(self._db, self._claim, self._agent.name)

    def _examine_names(self, episode: Episode, run: Run) -> list[Flaw]:
        """Returns the sure flaws. A doubt of a name does not count against the other trials."""
        found = dict(examine_names(episode, run)) if _has_answered(run) else {}
        if found.keys() - self.standing.sound:
            # Another job may have shown the name while this one ran.
            sound = trials.standing(self._db, self._claim, self._agent.name).sound
            unknown = {kind: flaw for kind, flaw in found.items() if kind not in sound}
            self._known_names = [kind for kind, flaw in unknown.items() if not flaw]
            self._doubted_names = {k: f.message for k, f in unknown.items() if f and f.doubt}
        return [flaw for flaw in found.values() if flaw and not flaw.doubt]

    def record(self) -> None:
        """Call it once the run is sure to be kept."""
        if self._known_names:
            trials.note_known_tools(self._db, self._claim, self._agent.name, self._known_names)
        if self.standing.is_candidate and self._verdict:
            for kind, finding in self._doubted_names.items():
                trials.record_if_held(self._db, self._claim, "doubted", finding, kind, only=kind)
            trials.record_if_held(self._db, self._claim, *self._verdict)


def _has_answered(run: Run) -> bool:
    return any(step.model is None for step in run.model_steps)
