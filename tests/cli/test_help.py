import subprocess
import sys

from typer.main import get_command

from sweepbench.cli import build_app

HEAVY = {
    *("alembic", "celery", "flower", "httpx2", "jinja2", "jsonschema", "kombu", "mcp", "openai"),
    *("langchain", "langchain_core", "langchain_openai", "langgraph", "langsmith"),
    *("pandas", "plotly", "psycopg", "pydantic", "rattler", "redis", "sqlalchemy", "yaml"),
}


def test_help_imports_no_heavy_library(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "sweepbench", "--help"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert {"init", "import"} <= set(done.stdout.split())
    assert "typer" in imported
    assert imported & HEAVY == set()


def test_a_command_that_is_named_is_the_only_one_built():
    def built(*arguments):
        return set(get_command(build_app(arguments)).commands)

    assert built("status", "run") == {"status"}
    assert built("import", "mcp") == {"import"}
    assert built("statsu") == built("--help") == built() > {"status", "list"}
