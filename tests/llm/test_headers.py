"""A model's `headers`, whose values come from variables and are never stored."""

import pytest

from sweepbench.errors import InputError
from sweepbench.llm.transport import Route, route_to
from sweepbench.loading.load import load_study
from sweepbench.scheduler.planning.plan import make_plan, missing_keys
from sweepbench.spec.model import ModelSpec
from tests.support.provider import write_sweep
from tests.support.replies import error

TOKEN = "Zk3q9TuvW81mNcPx47Lr"
HEADERS = {"Authorization": "Basic ${PROXY_LOGIN}", "x-api-key": "PROXY_LOGIN", "X-Team": "TEAM"}


def test_they_are_sent_and_not_stored(sweep, monkeypatch):
    for name, value in {"PROXY_LOGIN": TOKEN, "TEAM": "blue", "KEY": "unused"}.items():
        monkeypatch.setenv(name, value)
    sweep.script(error(400, f"Unknown login {TOKEN}."))
    sweep.run(model={"headers": HEADERS, "api_key_env": "KEY"})
    for request in sweep.provider.requests:
        sent = [request.headers[name.lower()] for name in HEADERS]
        assert sent == [f"Basic {TOKEN}", TOKEN, "blue"]
    stored = str([sweep.rows("runs"), sweep.db.run("SELECT * FROM store.models")])
    assert ("Unknown login" in stored, TOKEN in stored) == (True, False)


def test_plan_names_a_variable_that_is_not_set(sweep):
    models = [sweep.provider.model(headers={"X-Team": "NO_SUCH_TEAM"})]
    plan = make_plan(load_study(write_sweep(sweep.folder, sweep.provider, models=models)))
    assert "NO_SUCH_TEAM is not set" in str(missing_keys(plan))


@pytest.mark.parametrize("headers", [{"x-api-key": TOKEN}, {"a b": "TEAM"}, {"a": "${TEAM}\n"}])
def test_a_value_in_the_spec_itself_or_a_bad_header_is_refused(sweep, headers):
    spec = write_sweep(sweep.folder, sweep.provider, models=[sweep.provider.model(headers=headers)])
    with pytest.raises(InputError, match="headers") as caught:
        load_study(spec)
    assert TOKEN not in str(caught.value)


def test_the_specs_betas_join_the_agents():
    route = Route("", {"Anthropic-Beta": "ours"}).also_sending({"anthropic-beta": "theirs"})
    assert route.headers == {"anthropic-beta": "theirs,ours"}


@pytest.mark.parametrize(("api", "header"), [("chat", "api-key"), ("messages", "x-api-key")])
def test_azure_takes_claudes_key_under_another_name(monkeypatch, api, header):
    monkeypatch.setenv("KEY", "unused")
    fields = {"provider": "azure", "base_url": "http://127.0.0.1/v1", "api_key_env": "KEY"}
    assert route_to(ModelSpec(name="m", model="m", api=api, **fields)).headers == {header: "unused"}
