"""Finds what we need in a checkout of tau2-bench. Nothing here runs its code."""

import ast
import re
import subprocess
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sweepbench.errors import SweepbenchError, did_you_mean

DATA_FILES = {
    "retail": ("db.json", "policy.md"),
    "airline": ("db.json", "policy.md"),
    "telecom": ("db.toml", "user_db.toml", "main_policy.md", "tech_support_manual.md"),
}
_CURRENT_VERSION = re.compile(r"1\.0\.\d+")
# What pyproject.toml says at the tags from v0.1.0 to v1.0.0.
_EARLIER_VERSIONS = ("0.0.1", "0.2.1-dev")
_SUPPORTED = "Check out a release that this importer knows, such as v1.0.1."


@dataclass(frozen=True)
class ConversationRules:
    """tau2's prompts, as templates, and its other fixed texts and limits."""

    agent_instruction: str
    agent_template: str
    user_template: str
    greeting: str
    stop_tokens: tuple[str, ...]
    max_steps: int
    max_errors: int


class Checkout:
    def __init__(self, root: Path) -> None:
        self.root = root
        if not (root / "src" / "tau2").is_dir():
            raise SweepbenchError(
                f"{root} is not a checkout of tau2-bench: it has no folder src/tau2. "
                "Clone sierra-research/tau2-bench, and name the folder that git makes."
            )
        self.version = self._read_version()

    @property
    def is_current(self) -> bool:
        return self.version not in _EARLIER_VERSIONS

    def read(self, name: str) -> str:
        path = self.root / name
        try:
            text = path.read_text(encoding="utf-8-sig")
        except FileNotFoundError:
            raise SweepbenchError(
                f"{path} is missing. Restore it with git, or clone tau2-bench again."
            ) from None
        except (OSError, UnicodeDecodeError) as error:
            raise SweepbenchError(f"{path} cannot be read: {error}. Restore it with git.") from None
        if text.startswith("version https://git-lfs"):
            raise SweepbenchError(f"{path} is only a Git LFS pointer. Run `git lfs pull` there.")
        return text

    def commit(self) -> str | None:
        """It ends in -dirty if files were edited. None if git cannot tell."""
        # Without this test, git would answer for a repository that merely holds the folder.
        if not (self.root / ".git").exists():
            return None
        command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        try:
            return subprocess.run(
                command, cwd=self.root, capture_output=True, text=True, check=True, timeout=60
            ).stdout.strip()
        except (OSError, subprocess.SubprocessError):
            return None

    def data_files(self, domain: str) -> dict[str, str]:
        if domain not in DATA_FILES:
            raise SweepbenchError(
                f"The domain {domain!r} cannot be imported.{did_you_mean(domain, DATA_FILES)} "
                f"Choose from {', '.join(DATA_FILES)}."
            )
        names = [f"data/tau2/domains/{domain}/{name}" for name in DATA_FILES[domain]]
        return {name: self.read(name) for name in names}

    def modules(self, *wanted: str) -> dict[str, str]:
        """The source of these modules and of all that they import from tau2, by path in src/."""
        # The package's own __init__.py imports all of tau2, and with it many large libraries.
        found = {"tau2/__init__.py": ""}
        waiting = list(wanted)
        for module in waiting:
            if (name := self._file_of(module)) not in found:
                found[name] = self.read(f"src/{name}")
                waiting += [module.rpartition(".")[0], *self._imported_by(name)]
        return found

    def user_guidelines(self, *, with_tools: bool) -> str:
        suffix = "_tools" if with_tools else ""
        text = self.read(f"data/tau2/user_simulator/simulation_guidelines{suffix}.md")
        # tau2 fills this place only for a persona that is chosen on its command line.
        return text.replace("<PERSONA_GUIDELINES>", "")

    def rules(self) -> ConversationRules:
        has_moved = (self.root / "src/tau2/user/user_simulator_base.py").is_file()
        tokens = "user/user_simulator_base.py" if has_moved or self.is_current else "user/base.py"
        return ConversationRules(
            agent_instruction=self._constant("agent/llm_agent.py", "AGENT_INSTRUCTION"),
            agent_template=self._constant("agent/llm_agent.py", "SYSTEM_PROMPT"),
            user_template=self._constant("user/user_simulator.py", "SYSTEM_PROMPT"),
            greeting=self._constant("orchestrator/orchestrator.py", "DEFAULT_FIRST_AGENT_MESSAGE"),
            stop_tokens=tuple(
                self._constant(tokens, name) for name in ("STOP", "TRANSFER", "OUT_OF_SCOPE")
            ),
            max_steps=self._constant("config.py", "DEFAULT_MAX_STEPS"),
            max_errors=self._constant("config.py", "DEFAULT_MAX_ERRORS"),
        )

    def unknown_version(self, what: str) -> SweepbenchError:
        return SweepbenchError(
            f"{self.root} holds an unknown version of tau2-bench: {what}. {_SUPPORTED}"
        )

    def _read_version(self) -> str:
        try:
            version = str(tomllib.loads(self.read("pyproject.toml"))["project"]["version"])
        except (tomllib.TOMLDecodeError, KeyError, TypeError):
            raise self.unknown_version("its pyproject.toml states none") from None
        if not (_CURRENT_VERSION.fullmatch(version) or version in _EARLIER_VERSIONS):
            raise self.unknown_version(f"its pyproject.toml says {version}, whose rules may differ")
        return version

    def _file_of(self, module: str) -> str:
        path = module.replace(".", "/")
        return f"{path}/__init__.py" if (self.root / "src" / path).is_dir() else f"{path}.py"

    def _statements(self, name: str) -> list[ast.stmt]:
        try:
            return ast.parse(self.read(f"src/{name}")).body
        except SyntaxError as error:
            what = f"this Python cannot read src/{name}, line {error.lineno} ({error.msg})"
            raise self.unknown_version(what) from None

    def _imported_by(self, name: str) -> Iterator[str]:
        """Imports inside functions are left out. They serve voice calls and tau2's displays."""
        for statement in self._statements(name):
            modules = []
            if isinstance(statement, ast.Import):
                modules = [alias.name for alias in statement.names]
            elif isinstance(statement, ast.ImportFrom):
                package = name.split("/")[: -statement.level] if statement.level else []
                source = ".".join(filter(None, [*package, statement.module]))
                members = [f"{source}.{alias.name}" for alias in statement.names]
                modules = [source, *filter(self._is_module, members)]
            yield from (module for module in modules if module.startswith("tau2."))

    def _is_module(self, module: str) -> bool:
        # A file system that ignores case would take the class Task for a module task.py.
        return module.islower() and (self.root / "src" / self._file_of(module)).is_file()

    def _constant(self, file: str, name: str) -> Any:
        """The modules that hold the prompts import a model client, so they are read, not run."""
        for statement in self._statements(f"tau2/{file}"):
            match statement:
                case ast.Assign([ast.Name(target)], value) if target == name:
                    if (found := _literal(value)) is not None:
                        return found
        raise self.unknown_version(f"src/tau2/{file} does not set {name} to a plain value")


def _literal(node: ast.expr) -> Any:
    """The value of a constant, of a stripped string, or of a message's `content`."""
    match node:
        case ast.Constant(value):
            return value
        case ast.Call(ast.Attribute(ast.Constant(str(text)), "strip"), []):
            return text.strip()
        case ast.Call(keywords=keywords):
            return next((_literal(k.value) for k in keywords if k.arg == "content"), None)
    return None
