"""Flower, in a real browser."""

import json
import re
import socket
import time
from contextlib import closing
from urllib.parse import quote, urlsplit

import pytest
from flower.app import Flower
from playwright.sync_api import expect

from sweepbench.broker import QUEUE, RUN_JOB, celery_app
from sweepbench.local.flower import mark_dead_workers_offline
from sweepbench.local.processes import free_port
from tests.support.fleet import PATIENCE_SECONDS, cli, wait_until
from tests.support.local import wait_for_text


def start_flower(fleet, **environment):
    port = free_port()
    flower = fleet.start("flower", "--port", port, environment=environment)
    wait_for_text(flower, f"http://127.0.0.1:{port}")
    return flower, f"http://127.0.0.1:{port}"


@pytest.mark.slow
def test_it_shows_the_worker_and_its_jobs_during_a_sweep(fleet, browser, tmp_path):
    # Flower's own settings must not be able to open it up.
    flower, url = start_flower(fleet, FLOWER_UNAUTHENTICATED_API="true", FLOWER_READ_ONLY="false")
    model = {"name": "<i>dry", "provider": "sim", "simulate": {"latency_ms": 500}}
    spec = {"models": [model], "judge": model, "datasets": ["customer_support_v1"], "repeats": 100}
    (tmp_path / "watched.yaml").write_text(json.dumps(spec))
    code, _, stderr = fleet.cli("submit", tmp_path / "watched.yaml")
    assert code == 0, stderr
    (worker,) = wait_until(fleet.live_workers)
    password = urlsplit(fleet.servers.redis_url).password

    with closing(browser.new_page()) as page:
        page.set_default_timeout(PATIENCE_SECONDS * 1000)

        def open_when_it_shows(path, text):
            def shows():
                page.goto(url + path, wait_until="networkidle")
                return text in page.locator("body").text_content()

            wait_until(shows, what=f"{text!r} at {path}")
            assert password not in page.content()

        open_when_it_shows("/", worker)
        page.get_by_role("row").filter(has_text=worker).filter(has_text="Online").wait_for()

        open_when_it_shows("/tasks?state=SUCCESS", RUN_JOB)
        row = page.get_by_role("row").filter(has_text=RUN_JOB).first
        job_id = int(re.search(r"[(\[](\d+)", row.inner_text())[1])
        [about] = fleet.db.run(
            "SELECT sweep, model, task_id FROM runs WHERE job_id = %(id)s", id=job_id
        )
        assert about.sweep == "watched" and " · ".join(about) in row.inner_text()
        open_when_it_shows("/tasks?state=STARTED", RUN_JOB)

        open_when_it_shows(f"/worker/{quote(worker)}", "broker_url")
        expect(page.get_by_text("Shut Down")).to_have_count(0)
        open_when_it_shows("/broker", QUEUE)
        assert page.request.post(f"{url}/api/worker/shutdown/{quote(worker)}").status == 401

    assert fleet.cli("cancel", "watched").code in (0, 3)
    assert flower.stop() == 0


def test_a_silent_workers_jobs_stop_counting_as_active(servers):
    flower, now = Flower(capp=celery_app(servers.redis_url)), time.time()
    state = flower.events.state
    for name, at in (("dead", now - 60), ("alive", now - 2)):
        event = {"hostname": name, "timestamp": at, "local_received": at, "clock": 1}
        state.event(event | {"type": "worker-heartbeat", "active": 1})
        state.event(event | {"type": "task-started", "uuid": f"{name} at work"})
        state.event(event | {"type": "task-succeeded", "uuid": f"{name} done"})
    mark_dead_workers_offline(flower, now)
    assert {name: one.active for name, one in state.workers.items()} == {"dead": 0, "alive": 1}
    assert not state.workers["dead"].alive
    assert {name: task.state for name, task in state.tasks.items()} == {
        "dead at work": "REVOKED",
        "dead done": "SUCCESS",
        "alive at work": "STARTED",
        "alive done": "SUCCESS",
    }


def test_a_password_is_asked_for_and_even_then_nothing_can_be_changed(fleet, browser):
    flower, url = start_flower(fleet, SWEEPBENCH_FLOWER_PASSWORD="open,sesame")
    (worker,) = wait_until(fleet.live_workers)

    def statuses(password):
        credentials = {"username": "sweepbench", "password": password, "send": "always"}
        with closing(browser.new_context(http_credentials=credentials)) as context:
            context.set_default_timeout(PATIENCE_SECONDS * 1000)
            shutdown = context.request.post(f"{url}/api/worker/shutdown/{quote(worker)}")
            return context.request.get(url).status, shutdown.status

    assert statuses("open") == (401, 401)
    assert statuses("open,sesame") == (200, 403)
    assert flower.stop() == 0


@pytest.mark.sample(1)
@pytest.mark.parametrize("address", ["0.0.0.0", "::", ""])
def test_an_open_address_is_refused_without_a_password(address, servers, tmp_path):
    code, _, stderr = cli(
        "flower", "--address", address, environment=servers.environment(), cwd=tmp_path
    )
    assert code == 2
    assert "SWEEPBENCH_FLOWER_PASSWORD" in stderr


@pytest.mark.slow
def test_a_taken_port_is_explained(servers, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        code, _, stderr = cli(
            "flower", "--port", port, environment=servers.environment(), cwd=tmp_path
        )
    assert code == 2
    assert f"port {port}" in stderr and "Traceback" not in stderr
