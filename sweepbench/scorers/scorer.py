"""What a scorer is, and how a run's scorers are run."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from sweepbench.llm.faults import Interrupted
from sweepbench.records.runs import Run, Score
from sweepbench.spec.task import Task
from sweepbench.system.regex_search import PatternTooSlow

# It gives no score where the task does not ask for one.
Scorer = Callable[[Task, Run], Iterable[Score]]


class CheckCrashed(Exception):
    """The task's own check is at fault, so its score is unknown."""


def run_scorers(scorers: Mapping[str, Scorer], task: Task, run: Run) -> Iterator[Score]:
    """Every scorer's scores, in order. One that crashes gives an unknown score under its name.

    A fault of the harness is raised, so that the job is tried again, unless the run has failed
    already. An error would then take a failure out of the pass rate.
    """
    is_decided = False
    for name, scorer in scorers.items():
        try:
            scores = list(scorer(task, run))
        except Interrupted:
            raise
        except Exception as error:
            if not (is_decided or isinstance(error, CheckCrashed | PatternTooSlow)):
                raise
            scores = [Score(name, None, str(error), "check_crashed")]
        for score in scores:
            is_decided = is_decided or bool(score.fails_as and not score.advisory)
            yield score
