"""A study that holds a secret is refused, and one with made-up data is not."""

import base64
import json
import random
import string
import subprocess
import sys
import uuid

import pytest

from sweepbench.credentials.named import looks_random
from sweepbench.loading.load import load_study
from sweepbench.loading.stored_secrets import refuse_secrets
from sweepbench.system.bundled import bundled
from tests.support.spec_folder import spec_folder  # noqa: F401

_draw = random.Random(7)
BASE62 = string.ascii_letters + string.digits


def drawn(length, alphabet=BASE62):
    return "".join(_draw.choices(alphabet, k=length))


KEY = drawn(32)
TAVILY, GITHUB = f"tvly-dev-{KEY}", f"ghp_{KEY}{drawn(4)}"
PEM = f"-----BEGIN PRIVATE KEY-----\n{KEY}{drawn(32)}\n{drawn(64)}\n-----END PRIVATE KEY-----\n"


@pytest.fixture(autouse=True)
def parameters_are_no_secret_variable(monkeypatch):
    monkeypatch.setenv("SWEEPBENCH_NOT_SECRET", "PYTEST_CURRENT_TEST")


def agent(folder, source="print(1)", *arguments, files=(), **spec):
    folder.write("agent.py", source)
    command = ["python", "agent.py", *arguments]
    folder.spec(agents=[{"name": "mine", "command": command, "files": list(files)}], **spec)


def refusal(folder):
    problem = folder.problem()
    assert KEY not in problem and "hunter2" not in problem
    return problem


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("credentials.json", '{"user": "ann", "pin": "hunter2"}'),
        ("server.pem", PEM),
        ("server.pem", "-----BEGIN RSA PRIVATE KEY-----\nhunter2\n-----END RSA PRIVATE KEY-----"),
        ("tls/client.p12", b"\x30\x82hunter2"),
        ("notes.txt", PEM),
        ("openai_key.txt", KEY),
        ("keys.json", json.dumps({"search": KEY})),
        ("password.txt", "hunter2"),
        ("config.xml", f"<apiKey>{KEY}</apiKey>"),
        ("config.yaml", f"search:\n  key: {KEY}"),
        ("config.yaml", f"api_key: >-\n  {KEY}"),
        ("setup.ipynb", json.dumps({"source": [f'api_key = "{KEY}"']})),
        ("notes.txt", f"use {GITHUB}".encode("utf-16")),
        ("config.json", json.dumps({"search": {"apiKey": KEY}})),
        ("config.yaml", "db:\n  password: hunter2hunter2\n"),
        ("config.ini", "url = postgres://app:hunter2x@db.shop.io/orders"),
        ("config.yaml", f"blob: {base64.b64encode(f'token={GITHUB}'.encode()).decode()}"),
    ],
)
@pytest.mark.parametrize("is_listed", [False, True])
def test_a_file_with_a_secret_is_refused_until_it_is_called_made_up(
    folder, name, content, is_listed
):
    folder.write(name, content)
    given = {"files": [name]} if is_listed else {"source": f"SKIPPED = [{name!r}]"}
    agent(folder, **given)
    assert refusal(folder).startswith(f"spec.yaml: {name}")
    assert f'list "{name}" under `not_secret`' in folder.problem()
    agent(folder, **given, not_secret=[name])
    assert name in folder.load().resources.code["agent mine"].files


@pytest.mark.parametrize(
    "line",
    [
        f'client = Tavily("{TAVILY}")',
        f'SEARCH_KEY: str = "{KEY}"',
        f'os.environ["SEARCH_API_KEY"] = "{KEY}"',
        f'key = os.getenv("SEARCH_TOKEN", "{KEY}")',
        f'headers = {{"Authorization": "Bearer {KEY}"}}',
        f'get("https://maps.shop.io/find?key={KEY}&q=1")',
        f'run("search --api-key {KEY}")',
        f"# {GITHUB}",
        f'Client(key="{KEY}")',
        f'api_key: str | None = "{KEY}"',
        f'api_key = os.getenv("SEARCH") or "{KEY}"',
        f'Chat(api_key=SecretStr("{KEY}"))',
        f'SECRET_KEY = b"""{KEY}"""',
        f'parser.add_argument("--api-key", default="{KEY}")',
        f'get(url, auth=("ann", "{KEY}"))',
        f'Client("lsv2_pt_{KEY}")',
        'create_engine("postgresql+psycopg://app:hunter2x@db.shop.io/orders")',
    ],
)
def test_a_key_in_source_is_refused_with_its_line(folder, line):
    agent(folder, f"import os\n\n{line}\n")
    assert "agent.py:3: it holds" in refusal(folder)


@pytest.mark.parametrize(
    "arguments",
    [
        ["--api-key", TAVILY],
        ["--api-key", "tvly-hunter2"],
        [f"--search-token={KEY}"],
        ["-k", TAVILY],
        ["-u", "ann:hunter2x"],
        [f"SEARCH_KEY={KEY}"],
        ["--db", "mysql://app:hunter2@db/shop"],
        ["-c", "search --password hunter2x --verbose"],
        ["-H", f"X-Api-Key: {KEY}"],
    ],
)
def test_a_key_in_a_command_is_refused(folder, arguments):
    agent(folder, "print(1)", *arguments)
    assert "agents[0].command[" in refusal(folder)


@pytest.mark.parametrize(
    ("spec", "where"),
    [
        ({"agents": [{"name": "a", "url": f"http://127.0.0.1:9/{TAVILY}/ask"}]}, "agents[0].url"),
        ({"agents": [{"name": "a", "system_prompt": f"Use\n{TAVILY}"}]}, "system_prompt"),
        (
            {"models": [{"provider": "sim", "model": "steady", "params": {"x_token": KEY}}]},
            "params.x_token",
        ),
        ({"axes": {"system_prompt": {"a": "Hi.", "b": f"Use {GITHUB}."}}}, "axes.system_prompt"),
    ],
)
def test_a_key_elsewhere_in_the_spec_is_refused(folder, spec, where):
    folder.spec(**spec)
    assert where in refusal(folder)


def test_a_key_in_a_task_is_refused_with_its_field(folder):
    folder.tasks(*({"task_id": f"t{n}"} for n in range(600)), {"task_id": "x", "prompt": PEM})
    assert "prompt in the task x of tasks: it holds a secret (private-key)" in refusal(folder)
    folder.spec(not_secret=["datasets/tasks"])
    assert len(folder.load().datasets[0].tasks) == 601


@pytest.mark.parametrize(
    ("name", "content", "where"),
    [
        ("domain.yaml", f"state: {{users: [{{note: {GITHUB}}}]}}", "state.users[0].note"),
        ("tools.py", f'API_KEY = "{KEY}"\ndef find(text: str):\n    "Find."', "tools.py:1"),
        ("documents/setup.md", f"Call it with\n{TAVILY}", "documents.setup"),
    ],
)
def test_a_key_in_a_domain_is_refused(folder, name, content, where):
    folder.write(f"domains/billing/{name}", content)
    folder.tasks({"domains": ["billing"]})
    assert f"{where} in the domain billing" in refusal(folder)


def test_our_own_key_is_refused_until_its_variable_is_called_no_secret(folder, monkeypatch):
    monkeypatch.setenv("SHEET_KEY", KEY)
    folder.tasks({"prompt": f"Open the sheet {KEY}."})
    folder.spec(not_secret=["*"])
    assert "holds the value of SHEET_KEY" in refusal(folder)
    monkeypatch.setenv("SWEEPBENCH_NOT_SECRET", "OTHER, SHEET_KEY")
    assert KEY in folder.task().prompt


def test_ordinary_code_and_made_up_data_are_stored(folder, monkeypatch):
    monkeypatch.setenv("SORT_KEY", "created_at_descending")
    monkeypatch.setenv("DB_PASSWORD", "postgres")
    source = f"""
        client = OpenAI(api_key=os.environ["OPENAI_API_KEY"], max_tokens=settings.max_tokens_v2)
        local = OpenAI(api_key="sk-no-key-required")
        connect(password=args.db2_password, token=oauth2Client.accessToken4User())
        URL = f"postgres://{{user}}:{{password}}@db.shop.io/orders"
        ROW = {{"key": "{drawn(32)}", "sha256": "{drawn(64, "0123456789abcdef")}"}}
        ROUTES, META_KEY = {{"password": "/reset/1"}}, "io.modelcontextprotocol/subscription"
        token, ANSWERS = look_up_token("{drawn(32)}"), "answer_key.json"
        order, certificate, prompt = "created_at_descending", "ca.pem", "Password: "
    """
    folder.write("ca.pem", f"-----BEGIN CERTIFICATE-----\n{drawn(64)}\n-----END CERTIFICATE-----")
    folder.write("answer_key.json", '{"first": "South Korea"}')
    options = [
        "-u",
        "1000:1000",
        "--sort-key",
        "created_at_desc",
        "--api-key-env",
        "SEARCH_KEY",
        "--token",
        "$TOKEN",
    ]
    agent(folder, source, *options, "--stop-token", "end_of_answer")
    folder.write("domains/billing/tools.py", 'USERS = {"ann": {"password": "Winter2024!"}}')
    made_up = {
        "password": drawn(12),
        "access_token": drawn(32),
        "api_key": "sk-" + "1234567890" * 3,
    }
    prompt = f"Log in to postgres://ann:hunter22@db.shop.io for task-{drawn(24)}."
    folder.tasks({"prompt": prompt, "domains": ["billing"], "state": made_up})
    assert "ca.pem" in folder.load().resources.code["agent mine"].files


@pytest.mark.slow
def test_the_rules_are_loaded_only_for_new_text_with_a_random_value(folder):
    def loads_rules():
        program = (
            "import sys; from sweepbench.loading.load import load_study; "
            "load_study(sys.argv[1]); print('kingfisher_sdk' in sys.modules)"
        )
        command = [sys.executable, "-c", program, "spec.yaml"]
        return subprocess.check_output(command, env={}, text=True).strip() == "True"

    folder.tasks({"prompt": "Find order 1042."})
    assert not loads_rules()
    folder.tasks({"prompt": f"Find order {uuid.uuid4().hex}."})
    assert [loads_rules(), loads_rules()] == [True, False]


@pytest.mark.slow
@pytest.mark.parametrize("example", sorted(p.stem for p in bundled("examples").glob("*.yaml")))
def test_no_bundled_example_holds_a_secret(example):
    refuse_secrets(load_study(example))


@pytest.mark.parametrize(
    "alphabet", ["0123456789abcdef", string.ascii_lowercase, string.ascii_letters, BASE62 + "-_"]
)
def test_a_drawn_key_looks_random_and_joined_words_do_not(alphabet):
    draw = random.Random(1)
    keys = ["".join(draw.choices(alphabet, k=length)) for length in [*range(32, 65)] * 30]
    assert sum(map(looks_random, keys)) >= 0.995 * len(keys)
    words = ["created", "at", "customer", "desc", "2024", "order", "region", "v2", "timestamp"]
    joined = [draw.choice("_-./:").join(draw.sample(words, 4)) for _ in range(500)]
    assert not any(map(looks_random, [*joined, "createdAtDesc", "sortByIdAscending"]))
