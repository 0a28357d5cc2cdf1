"""Holds a run to its evidence, and tells the trial of a user's own agent what the run showed."""

from typing import NamedTuple

from sweepbench.agents.own.evidence import AGENT, Evidence, Flaw
from sweepbench.db.connection import Database
from sweepbench.db.queue import trials
from sweepbench.episode.episode import Episode
from sweepbench.records.runs import Outcome, Run
from sweepbench.worker.catalog import Job

# One of these may be down to a task, or to a model's answer. Several in a row are the agent's.
_AGENT_FAULTS = ("agent_crashed", "agent_unreachable", "request_refused")
_OWN_MODEL = (
    "With `own_model: true` the agent's requests cannot be seen, so they cannot be given "
    "distractors, a system prompt or other descriptions. Run it in a spec without those."
)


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
        self.standing = (
            trials.standing(db, job.claim, self._agent.name)
            if self._agent.is_own
            else trials.Standing()
        )

    def examine(self, episode: Episode, run: Run, checked: Outcome) -> Outcome | None:
        """The `error` that a run without its evidence ends as. `checked` is what it scored."""
        flaws, is_conclusive = [], True
        if self.standing.has_trial:
            evidence = Evidence(episode, run, passes=checked.name == "passed")
            flaws = [flaw for flaw in evidence.flaws if flaw.doubt not in self.standing.sound]
            is_conclusive = evidence.is_conclusive
        flaws += [Flaw("treatment_undelivered", why) for why in self._undelivered(episode, run)]
        if not flaws:
            self._verdict = _Verdict("sound" if is_conclusive else "inconclusive")
            return None
        reason, finding = flaws[0].reason, " ".join(flaw.message for flaw in flaws)
        if all(flaw.doubt for flaw in flaws):
            self._verdict = _Verdict("doubted", finding, suspected=flaws[0].doubt)
        elif run.ending and reason == "treatment_undelivered":
            # The model may have ended the run before the treatment was due.
            self._verdict = _Verdict("inconclusive", finding, suspected=AGENT)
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

    def _undelivered(self, episode: Episode, run: Run) -> list[str]:
        if self._agent.own_model:
            return [_OWN_MODEL] if episode.treatments.undelivered() else []
        has_answered = any(step.model is None for step in run.model_steps)
        return episode.treatments.undelivered() if has_answered else []

    def record(self) -> None:
        """Call it once the run is sure to be kept."""
        if self.standing.is_candidate and self._verdict:
            trials.record_if_held(self._db, self._claim, *self._verdict)
