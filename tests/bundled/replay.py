"""Plays a written solution through the real agent loop, tools and checks.

A solution is a list of turns. A turn is `{"calls": [[name, arguments], ...]}` or `{"text": ...}`.
"""

from functools import cache

from sweepbench.episode.checking import score_run
from sweepbench.loading.load import study_from_mapping
from sweepbench.scorers.outcome import decide
from sweepbench.system.bundled import bundled
from tests.support import replies
from tests.support.episodes import assign, play_against
from tests.support.provider import Provider

EMAIL_DATASETS = ["customer_support_v2", "calendar_scheduling_v2", "cross_domain_v2"]
DATASETS = [*EMAIL_DATASETS, "public_health_v2"]
CODING_DATASETS = [
    "simple_edit_v2",
    "multi_file_refactor_v2",
    "debug_from_error_v2",
    "add_test_coverage_v2",
]


@cache
def study_of(*datasets):
    spec = {"models": ["sim/any"], "judge": "sim/judge", "datasets": list(datasets)}
    return study_from_mapping(spec | {"user_model": "sim/user"}, bundled("examples"))


def tasks_of(*datasets):
    return {task.task_id: task for d in study_of(*datasets).datasets for task in d.tasks}


class Player:
    """One scripted provider, which serves many solutions in turn."""

    def __init__(self, datasets=DATASETS):
        self._turns = iter(())
        self._study = study_of(*datasets)
        self._tasks = tasks_of(*datasets)
        self.provider = Provider(self._next_reply)

    def checks_of(self, task_id, turns):
        return decide(self.scores_of(task_id, turns))

    def scores_of(self, task_id, turns):
        self._turns = iter(turns)
        assignment = assign(self._study, self._tasks[task_id])
        return score_run(assignment, play_against(self.provider, assignment))

    def _next_reply(self, request):
        turn = next(self._turns, {"text": "Done."})
        return replies.calls(*turn["calls"]) if "calls" in turn else replies.text(turn["text"])
