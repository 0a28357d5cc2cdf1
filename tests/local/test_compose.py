"""The Compose files and the Dockerfile, as far as they can be checked with no Docker engine."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from contextlib import ExitStack, closing
from pathlib import Path

import psycopg
import pytest
import redis

from sweepbench.db.connection import Database
from sweepbench.local.processes import free_port
from sweepbench.local.servers.binaries import server_binaries
from sweepbench.system.binaries import fetch
from tests.support.fleet import Process, cli, wait_until

ROOT = Path(__file__).parents[2]
PASSWORDS = {
    "POSTGRES_PASSWORD": "postgres0secret",
    "REDIS_PASSWORD": "redis0secret",
    "SWEEPBENCH_FLOWER_PASSWORD": "flower0secret",
}


@pytest.fixture
def compose(tmp_path):
    """Runs `docker compose config` on a copy whose .env is the example plus the given values."""
    program = fetch("docker-compose", ("docker-compose",)) / "docker-compose"
    for file in ("docker-compose.yml", *(p.relative_to(ROOT) for p in ROOT.glob("*/*.yml"))):
        (tmp_path / file).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / file, tmp_path / file)

    def config(values, part=None):
        lines = [f"{name}={value}\n" for name, value in values.items()]
        (tmp_path / ".env").write_text((ROOT / ".env.example").read_text() + "".join(lines))
        alone = ["--env-file", ".env", "--file", f"{part}/compose.yml"] if part else []
        done = subprocess.run(
            [program, *alone, "config", "--format", "json"],
            cwd=tmp_path,
            env={"HOME": str(tmp_path)},
            capture_output=True,
            text=True,
        )
        if done.returncode != 0:
            raise ValueError(done.stderr)
        # Its output is a Compose file again, in which a dollar sign is written twice.
        return json.loads(done.stdout.replace("$$", "$"))["services"]

    return config


def test_the_whole_is_private_checked_and_ordered(compose, tmp_path):
    services = compose({**PASSWORDS, "OPENAI_API_KEY": "the-key"})
    assert set(services) == {
        *("postgres", "migrate", "redis"),
        *("scheduler", "flower", "viewer", "worker"),
    }
    published = {
        (name, port["host_ip"], port["target"])
        for name, service in services.items()
        for port in service.get("ports", [])
    }
    assert published == {
        ("postgres", "127.0.0.1", 5432),
        ("redis", "127.0.0.1", 6379),
        ("flower", "127.0.0.1", 5555),
        ("viewer", "127.0.0.1", 5556),
    }
    assert services["viewer"]["environment"]["SWEEPBENCH_VIEWER_PASSWORD"] == "flower0secret"

    def having(test):
        return {name for name, service in services.items() if test(service)}

    assert having(lambda s: "healthcheck" not in s or "restart" not in s) == {"migrate"}
    assert having(lambda s: "volumes" in s) == {"postgres", "redis"}
    assert having(lambda s: "the-key" in json.dumps(s)) == {"worker"}
    assert having(lambda s: "0secret" in json.dumps([s["command"], s.get("healthcheck")])) == set()
    assert having(lambda s: "migrate" in s.get("depends_on", {})) == {
        "scheduler",
        "viewer",
        "worker",
    }
    assert {s["build"]["context"] for s in services.values() if "build" in s} == {str(tmp_path)}


@pytest.mark.parametrize("missing", PASSWORDS)
def test_no_password_has_a_default(compose, missing):
    with pytest.raises(ValueError, match=missing):
        compose({name: value for name, value in PASSWORDS.items() if name != missing})


def test_each_part_stands_alone(compose):
    elsewhere = {**PASSWORDS, "POSTGRES_HOST": "db.example.com", "REDIS_HOST": "q.example.com"}
    assert set(compose(PASSWORDS, "db")) == {"postgres", "migrate"}
    assert set(compose(elsewhere, "scheduler")) == {"redis", "scheduler", "flower", "viewer"}

    del elsewhere["SWEEPBENCH_FLOWER_PASSWORD"]
    (worker,) = compose({**elsewhere, "WORKERS": 5}, "worker").values()
    assert worker["deploy"]["replicas"] == 5
    assert "@db.example.com:5432/" in worker["environment"]["SWEEPBENCH_DATABASE_URL"]
    assert "@q.example.com:6379/" in worker["environment"]["SWEEPBENCH_REDIS_URL"]


@pytest.mark.slow
def test_its_very_commands_run_a_sweep_and_its_health_checks_tell(
    compose, private_servers, tmp_path
):
    postgres = private_servers.postgres
    with closing(Database(postgres.url())) as db:
        db.run(f"ALTER ROLE sweepbench PASSWORD '{PASSWORDS['POSTGRES_PASSWORD']}'")
    services = compose(
        PASSWORDS
        | {"POSTGRES_HOST": "127.0.0.1", "POSTGRES_PORT": postgres.port}
        | {"REDIS_HOST": "127.0.0.1", "REDIS_PORT": free_port(), "FLOWER_PORT": free_port()}
        | {"VIEWER_PORT": free_port(), "SWEEPBENCH_ANALYST_PASSWORD": "analyst0secret"}
    )
    path = os.pathsep.join([str(Path(sys.executable).parent), str(server_binaries()), os.defpath])
    urls = services["scheduler"]["environment"]

    def start(name, command):
        # With no container around them, they must not listen on every interface.
        command = [word.replace("0.0.0.0", "127.0.0.1") for word in command]
        environment = {**services[name]["environment"], "PATH": path}
        return Process(command, tmp_path / f"{name}.log", environment, cwd=tmp_path)

    def is_healthy(name):
        kind, *command = services[name]["healthcheck"]["test"]
        return start(name, command if kind == "CMD" else ["sh", "-c", *command]).wait() == 0

    with ExitStack() as running:

        def bring_up(*names):
            assert not any(map(is_healthy, names))
            processes = [start(name, services[name]["command"]) for name in names]
            for process in processes:
                running.callback(process.kill)
            for name, process in zip(names, processes, strict=True):
                wait_until(lambda: not process.is_running or is_healthy(name))  # noqa: B023
                assert process.is_running, process.log
            return processes

        assert is_healthy("postgres")
        migration = start("migrate", services["migrate"]["command"])
        assert migration.wait() == 0, migration.log
        bring_up("redis")
        with redis.Redis.from_url(urls["SWEEPBENCH_REDIS_URL"], decode_responses=True) as client:
            assert client.config_get("maxmemory-policy", "appendonly") == {
                "maxmemory-policy": "noeviction",
                "appendonly": "yes",
            }
        ours = bring_up("scheduler", "worker", "flower", "viewer")

        model = {"name": "dry", "provider": "sim", "simulate": {"pass_rate": 1, "latency_ms": 1}}
        spec = {"models": [model], "judge": model, "datasets": ["customer_support_v1"]}
        (tmp_path / "sweep.yaml").write_text(json.dumps(spec))
        code, _, stderr = cli("run", "sweep.yaml", "--max-tasks", 3, environment=urls, cwd=tmp_path)
        assert code == 0, stderr
        analyst = f"sweepbench_analyst:analyst0secret@127.0.0.1:{postgres.port}"
        with psycopg.connect(f"postgresql://{analyst}/sweepbench") as connection:
            finished = "SELECT count(*) FROM runs WHERE outcome IN ('passed', 'failed')"
            assert connection.execute(finished).fetchone() == (3,)
        assert [process.stop() for process in ours] == [0, 0, 0, 0]


def dockerfile(instruction):
    lines = (ROOT / "Dockerfile").read_text().replace("\\\n", "").splitlines()
    return [shlex.split(line)[1:] for line in lines if line.startswith(f"{instruction} ")]


def copied_into_the_image():
    return [name for words in dockerfile("COPY") if "--from" not in words[0] for name in words[:-1]]


def test_the_image_is_not_roots_and_gets_what_the_wheel_needs_and_no_more():
    assert dockerfile("USER") == [["sweepbench"]]
    ignore = re.sub(r"#.*", "", (ROOT / ".dockerignore").read_text()).split()
    assert ignore[0] == "*"
    assert {line[1:] for line in ignore if line.startswith("!")} == set(copied_into_the_image())
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]
    assert {*wheel["packages"], *wheel["force-include"]} <= set(copied_into_the_image())


@pytest.mark.slow
def test_the_dockerfiles_install_steps_give_a_working_program(tmp_path, empty_database_url):
    source, installed = tmp_path / "source", tmp_path / "installed"
    source.mkdir()
    for name in copied_into_the_image():
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    for words in dockerfile("RUN"):
        if any("/opt/sweepbench" in word for word in words):
            program, *rest = (word.replace("/opt/sweepbench", str(installed)) for word in words)
            program = sys.executable if program == "python" else program
            # Compiling every module of every library would take minutes.
            environment = os.environ | {"PIP_COMPILE": "false"}
            subprocess.run([program, *rest], cwd=source, env=environment, check=True)
    shutil.rmtree(source)

    urls = {"SWEEPBENCH_DATABASE_URL": empty_database_url, "SWEEPBENCH_REDIS_URL": "redis://unused"}
    subprocess.run([installed / "bin/sweepbench", "migrate"], env=urls, cwd=tmp_path, check=True)
    with closing(Database(empty_database_url)) as db:
        assert db.run("SELECT count(*) FROM runs") == [(0,)]
