import subprocess
import sys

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
