"""The environment variables of a `command` agent."""

import os
import site
from pathlib import PurePath

from sweepbench.agents.own.contract import agent_crashed
from sweepbench.credentials.keys import redact
from sweepbench.credentials.variables import guard_environment
from sweepbench.settings import DATABASE_URL, REDIS_URL, program_path
from sweepbench.spec.agent import AgentSpec

# What programs need in order to start and to find their packages. None of these holds a secret.
_SEARCH_PATHS = ("LD_LIBRARY_PATH", "PYTHONPATH", "NODE_PATH", "JAVA_HOME")
# The sandbox has none of these, and an HTTP client does not start if its certificates are missing.
_OF_THE_MACHINE = (
    *("HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "VIRTUAL_ENV"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"),
)
# Left on, these send prompts or usage to their makers, past the gateway.
_NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "OTEL_SDK_DISABLED": "true",
    "OPENAI_AGENTS_DISABLE_TRACING": "true",
    "LANGSMITH_TRACING": "false",
    "LOGFIRE_SEND_TO_LOGFIRE": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "CREWAI_TRACING_ENABLED": "false",
    "CREWAI_DISABLE_TELEMETRY": "true",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ANONYMIZED_TELEMETRY": "false",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
}
# mini-swe-agent would ask for its settings in an empty home, and stop at a model without a price.
_MINI_SWE_AGENT = {"MSWEA_CONFIGURED": "true", "MSWEA_COST_TRACKING": "ignore_errors"}
# Codex reads no address from the environment. Its web search is run by the provider.
_CODEX_SETTINGS = """\
model_provider = "sweepbench"
sandbox_mode = "{mode}"
web_search = "disabled"
check_for_update_on_startup = false
analytics.enabled = false

[model_providers.sweepbench]
name = "sweepbench"
base_url = "{OPENAI_BASE_URL}"
env_key = "OPENAI_API_KEY"
"""
# The prompt and the reply are UTF-8 in any locale, and a killed agent's last lines reach its log.
_PYTHON = {"PYTHONUTF8": "1", "PYTHONUNBUFFERED": "1"}
# The gateway sets these too, but an agent that names one has another use for it.
_GENERAL = ("BASE_URL", "GEMINI_API_KEY", "GOOGLE_API_KEY")
_NOT_A_MODELS = ("SWEEPBENCH_", "NO_PROXY", "no_proxy")
_SHORTEST_SECRET = 8


def clean_environment(
    agent: AgentSpec, gateway: dict[str, str], *, is_isolated: bool
) -> dict[str, str]:
    """The command's whole environment, given the variables that lead to the gateway."""
    # From now on, the secrets among them are struck from prompts, replies and tool results.
    guard_environment()
    names = _SEARCH_PATHS if is_isolated else _SEARCH_PATHS + _OF_THE_MACHINE
    inherited = {name: os.environ[name] for name in names if name in os.environ}
    if is_isolated:
        # Python would look for the user's own packages in the private home.
        inherited["PYTHONUSERBASE"] = site.getuserbase()
    if agent.own_model and gateway.keys() & agent.env:
        # With a provider's real key, its clients must find that provider.
        gateway = {name: value for name, value in gateway.items() if name.startswith(_NOT_A_MODELS)}
    named = {name: _read(name) for name in agent.env if name not in gateway or name in _GENERAL}
    return inherited | _NO_TELEMETRY | _PYTHON | gateway | named | {"PATH": program_path()}


def private_settings(
    home: PurePath, gateway: dict[str, str], *, is_isolated: bool, edits: bool
) -> tuple[dict[str, str], dict[str, str]]:
    """Files for a run's own home, and variables that keep coding agents from the user's logins."""
    folders = {"CODEX_HOME": str(home / ".codex"), "CLAUDE_CONFIG_DIR": str(home / ".claude")}
    # Codex writes nothing in a folder that it has not been told to trust. Its options outrank this.
    mode = "danger-full-access" if is_isolated else "workspace-write" if edits else "read-only"
    codex = _CODEX_SETTINGS.format(mode=mode, **gateway)
    return {".codex/config.toml": codex}, folders | _MINI_SWE_AGENT


def without_secrets(log: str, agent: AgentSpec, token: str) -> str:
    """Any variable in `env` may hold a password, as an address can, so the log shows none."""
    for value in (token, *(os.environ.get(name, "").strip() for name in agent.env)):
        if len(value) >= _SHORTEST_SECRET:
            log = log.replace(value, "[redacted]")
    return redact(log)


def _read(name: str) -> str:
    if (value := os.environ.get(name)) is None:
        fix = "Export it where the worker runs, or put it in a .env file."
        raise agent_crashed(f"The agent's `env` names {name}, which is not set. {fix}")
    if value and value in (os.environ.get(DATABASE_URL), os.environ.get(REDIS_URL)):
        what = f"{name} holds the address of sweepbench's own database or queue"
        raise agent_crashed(f"{what}, which an agent may not see. Remove it from `env`.")
    return value
