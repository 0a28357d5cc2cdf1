"""What `plan`, `run`, `submit` and `resume` say and refuse before anything is spent."""

from collections import Counter
from types import SimpleNamespace

import pytest

from sweepbench.cli import follow
from sweepbench.cli.running import plan, submit
from sweepbench.db.queue import pools
from sweepbench.errors import InputError, SweepbenchError
from sweepbench.settings import Project
from tests.support.in_process import invoke
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.provider import write_sweep

JUDGED = {"judged": True, "judge": "sim/judge"}
TALKING = {"task": {"simulated_user": {"instructions": "Ask."}}, "user_model": "sim/user"}


def submitted(sweep, *options, **settings):
    spec = write_sweep(sweep.folder, sweep.provider, **settings)
    return invoke(submit, sweep.runtime.servers, spec, *options).stderr


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("settings", "flag", "model"),
    [(JUDGED, "--judge", "sim/judge"), (TALKING, "--user-model", "sim/user")],
)
def test_a_real_model_gets_a_simulated_role_only_by_choice(sweep, settings, flag, model):
    with pytest.raises(InputError, match=f"Add `{flag} provider/model`"):
        submitted(sweep, **settings)
    assert not sweep.db.run("SELECT FROM store.sweeps WHERE name = %(name)s", name=sweep.name)

    assert "Submitted" in submitted(sweep, flag, model, **settings)
    assert "Resumed" in submitted(sweep, **settings)


def test_a_real_model_cannot_join_a_stored_sweep_whose_judge_is_simulated(sweep):
    submitted(sweep, models=["sim/dry"], **JUDGED)
    with pytest.raises(InputError, match="--judge provider/model --fresh"):
        submitted(sweep, **JUDGED)


@pytest.mark.parametrize("settings", [{"judge": "sim/judge"}, JUDGED | {"agents": ["oracle"]}])
def test_a_simulated_judge_that_meets_no_real_reply_is_accepted(sweep, settings):
    assert "Submitted" in submitted(sweep, **settings)


@pytest.mark.parametrize("is_real", [False, True])
def test_another_folder_never_lends_its_shells_keys_to_a_real_model(sweep, tmp_path, is_real):
    sweep.submit(**({} if is_real else {"models": ["sim/dry"]}))

    def move(name):
        (tmp_path / name).mkdir(exist_ok=True)
        project = Project(f"{sweep.name}-{name}", str(tmp_path / name), "python")
        sweep.db.atomically(lambda tx: pools.move_to_project(tx, sweep.id, project))

    move("ours")
    if is_real:
        with pytest.raises(SweepbenchError, match=f"cd {tmp_path / 'ours'}"):
            move("theirs")
    else:
        move("theirs")
    assert pools.pool_of(sweep.db, sweep.id).endswith("ours" if is_real else "theirs")


def test_the_plan_of_a_desktop_model_gives_one_pace_and_no_price(sweep):
    models = [sweep.provider.model(provider="ollama")]
    spec = write_sweep(sweep.folder, sweep.provider, 45, models=models)

    said = invoke(plan, sweep.runtime.servers, spec).stdout

    assert "Estimated time: 30 minutes.\n" in said
    assert "takes 1 call at a time, at a guess of 20 seconds each." in said
    assert "Estimated cost: nothing, since about 90 model calls go to your own server." in said
    assert "$" not in said


def test_a_log_gets_an_unchanged_progress_line_once_a_minute(monkeypatch, capsys):
    clock = SimpleNamespace(now=0)

    def watch(*_):
        for clock.now in range(100):
            left = 9 if clock.now < 80 else 8
            yield SimpleNamespace(jobs=Counter(pending=left, passed=9 - left), unfinished=left)

    monkeypatch.setattr(follow, "watch", watch)
    monkeypatch.setattr(follow, "time", SimpleNamespace(monotonic=lambda: clock.now))
    nothing = SimpleNamespace(db=None, logs=None, sweep_id=None)
    follow.show_progress(SimpleNamespace(connected=nothing, submitted=nothing))

    *lines, _bar = capsys.readouterr().err.splitlines()
    assert lines == ["9 pending", "9 pending", "1 passed, 8 pending"]
