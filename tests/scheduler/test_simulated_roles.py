"""Which real models a stored sweep lets go on with its simulated judge."""

import pytest

from sweepbench.db.sweeps import StoredSweep
from sweepbench.errors import InputError
from sweepbench.loading.load import study_from_mapping
from sweepbench.options import Overrides
from sweepbench.scheduler.planning import simulated_roles
from sweepbench.scheduler.planning.plan import make_plan

REAL = {"name": "real", "model": "real", "base_url": "http://127.0.0.1:9/v1"}
PLAIN = {"name": "plain", "tasks": [{"id": "a", "prompt": "Two and two?", "expected_answer": 4}]}
JUDGED = {"name": "judged", "tasks": [{"id": "b", "prompt": "Hi.", "acceptance_criteria": "Kind."}]}


@pytest.fixture
def resume(tmp_path, monkeypatch):
    def plan(**changes):
        spec = {"models": [REAL], "judge": "sim/judge", "datasets": [PLAIN, JUDGED]}
        return make_plan(study_from_mapping(spec | changes, tmp_path))

    def resume(**earlier):
        first, now = plan(**earlier), plan()
        # `rescore --judge real` stores that model too.
        models = dict(enumerate([*first.roles.values(), *first.models, *now.models]))
        roles = {role.name: number for number, role in enumerate(first.roles)}
        stored = StoredSweep(1, first.study.spec, {}, models, roles)
        monkeypatch.setattr(simulated_roles, "find_sweep", lambda *_: 1)
        monkeypatch.setattr(simulated_roles.sweeps, "load", lambda *_: stored)
        simulated_roles.refuse_simulated_roles(None, now, Overrides())

    return resume


@pytest.mark.parametrize(
    "earlier", [{"datasets": [PLAIN]}, {"agents": ["oracle"]}, {"models": ["sim/dry"]}]
)
def test_a_stored_model_that_has_not_met_the_simulated_judge_is_refused(resume, earlier):
    with pytest.raises(InputError, match="sim/judge is simulated"):
        resume(**earlier)


def test_one_that_has_met_it_goes_on(resume):
    resume()
