"""Makes a domain's folder: tau2's code and data, and a domain.yaml that describes its tools."""

from dataclasses import dataclass
from typing import Any

from sweepbench.errors import SweepbenchError
from sweepbench.integrations.output import as_yaml
from sweepbench.integrations.tau2.checkout import Checkout, ConversationRules
from sweepbench.integrations.tau2.world import LoadedDomain, World, load_domain
from sweepbench.spec.domain import Code
from sweepbench.system import extras

_ENTRY = "load_tau2.py"
_LOADER = '''\
"""Loads one domain of tau2-bench, on the data in this folder whatever TAU2_DATA_DIR says."""

from pathlib import Path

import tau2.utils.utils

tau2.utils.DATA_DIR = tau2.utils.utils.DATA_DIR = Path(__file__).parent / "data"

from tau2.data_model import message, tasks
from tau2.domains.{domain} import environment, tools
'''
# A domain's code imports a file of its own folder before an installed package of that name.
_STAND_INS = {
    "dotenv.py": '''\
"""Takes the place of python-dotenv, so that tau2 reads no .env file into the worker."""


def load_dotenv(*args, **kwargs):
    return False
''',
    "loguru.py": '''\
"""Takes the place of loguru, so that tau2 logs nothing."""


class _Silent:
    def __getattr__(self, name):
        return lambda *args, **kwargs: self


logger = _Silent()
''',
    "deepdiff.py": '''\
"""Takes the place of deepdiff, which tau2 imports only to display differences."""

DeepDiff = None
''',
}


@dataclass(frozen=True)
class ImportedDomain:
    name: str
    loaded: LoadedDomain
    policy: str
    user_tools: tuple[str, ...]
    # By path inside the domain's folder.
    files: dict[str, str]


def convert_domain(checkout: Checkout, domain: str, rules: ConversationRules) -> ImportedDomain:
    files = checkout.data_files(domain)
    extras.TAU2.require()
    files |= checkout.modules(
        *(f"tau2.domains.{domain}.{module}" for module in ("environment", "tools")),
        *("tau2.data_model.message", "tau2.data_model.tasks", "tau2.utils.utils"),
    )
    files |= _STAND_INS | {_ENTRY: _LOADER.format(domain=domain)}
    if (checkout.root / "LICENSE").is_file():
        files["LICENSE"] = checkout.read("LICENSE")
    code = Code(entry=_ENTRY, files={name: text.encode() for name, text in sorted(files.items())})
    try:
        loaded = load_domain(code)
        settings = _settings(loaded, domain, rules)
    except Exception as error:
        raise SweepbenchError(
            f"The {domain} domain of {checkout.root} does not load: {error}\n"
            "Restore its code and data with git, or check out the release v1.0.1."
        ) from None
    return ImportedDomain(
        name=f"tau2_{domain}",
        loaded=loaded,
        policy=loaded.environment.get_policy(),
        user_tools=tuple(tool["name"] for tool in settings.get("user_tools", ())),
        files=files | {"domain.yaml": as_yaml(settings)},
    )


def _settings(loaded: LoadedDomain, domain: str, rules: ConversationRules) -> dict[str, Any]:
    environment = loaded.environment
    settings = {
        "tau2": domain,
        "description": f"Customer service for {domain} customers.",
        "bare_instructions": True,
        # tau2 hands any arguments to the tool, whose own error is what the model reads.
        "validate_arguments": False,
        "unknown_tool_error": World(loaded, None).call("{name}", {}, "assistant").text,
        "instructions": rules.agent_template.format(
            agent_instruction=rules.agent_instruction, domain_policy=environment.get_policy()
        ),
        "tools": [tool.openai_schema["function"] for tool in environment.get_tools()],
    }
    if environment.user_tools is not None:
        tools = environment.get_user_tools()
        settings["user_tools"] = [tool.openai_schema["function"] for tool in tools]
    return settings
