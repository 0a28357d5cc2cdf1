"""From a run's scores to its outcome."""

from collections.abc import Iterable
from itertools import tee

from sweepbench.records.runs import Outcome, Score

# Raise this, once in a release, when the same replies could lead to another outcome than before.
# Comparisons and resumed sweeps then warn that their runs were not scored alike.
SCORING_REVISION = 3


def decide(scores: Iterable[Score]) -> Outcome:
    """The first score that keeps the run from passing decides. The judge's come last."""
    scores, all_scores = tee(scores)
    unmet = (score for score in scores if score.fails_as)
    cause = None
    for score in unmet:
        if score.advisory:
            cause = cause or score
        elif score.fails_as == "judge_error":
            return Outcome("unjudged", score.fails_as, score.reason)
        elif score.value is None:
            return Outcome("error", score.fails_as, score.reason)
        elif score.fails_as == "rubric":
            criteria = [score, *(other for other in unmet if other.fails_as == "rubric")]
            return Outcome("failed", "rubric", "\n".join(f"{c.name}: {c.reason}" for c in criteria))
        else:
            cause = cause or score
            return Outcome("failed", cause.fails_as, cause.reason)
    return Outcome("passed", None, "\n".join(s.notice for s in all_scores if s.notice) or None)
