"""A culprit that is planted in a simulated model."""

import pytest

from sweepbench.loading.load import study_from_mapping
from sweepbench.scheduler.planning.plan import make_plan
from sweepbench.simulator.play import Player
from sweepbench.spec.domain_set import choose_domains

DRAWS = 400


def study_with(folder, **simulate):
    spec = {
        "models": [{"name": "misled", "provider": "sim", "simulate": simulate}],
        "judge": "sim/judge",
        "datasets": ["customer_support_v2"],
        "distractors": ["payroll", "facilities"],
        "domain_counts": ["all"],
    }
    return study_from_mapping(spec, folder)


def plays(study, parts, **changes):
    task = study.datasets[0].tasks[0]
    domain_set = choose_domains(study.resources, task.domains, 3, "first", parts)
    simulation = study.spec.models[0].simulate.model_copy(update=changes)
    players = (Player(simulation, str(seed), task, domain_set) for seed in range(DRAWS))
    return [player.play(0, domain_set.tools) for player in players]


@pytest.mark.parametrize(("by", "harmless"), [("instructions", "tools"), ("tools", "instructions")])
def test_a_culprit_costs_its_points_by_one_part_only(tmp_path, by, harmless):
    study = study_with(tmp_path, culprit="payroll", culprit_by=by, culprit_points=30)
    [right] = {repr(play) for play in plays(study, "both", culprit=())}
    its_tools = {tool.name for tool in study.resources.domains["payroll"].tools}

    wrong = [play for play in plays(study, "both") if repr(play) != right]

    assert len(wrong) / DRAWS == pytest.approx(0.3, abs=0.06)
    assert {any(c.tool_name in its_tools for c in play.calls) for play in wrong} == {by == "tools"}
    assert {repr(play) for play in plays(study, harmless)} == {right}


def test_a_misspelt_culprit_gets_a_warning(tmp_path):
    [notice] = make_plan(study_with(tmp_path, culprit=["payrol", "facilities"])).notices

    assert "'payrol' of misled is not among the distractors. Did you mean 'payroll'?" in notice
