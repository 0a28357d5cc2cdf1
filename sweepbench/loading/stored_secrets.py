"""Looks for secrets in everything that a sweep stores: its spec, code, domains and tasks."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import PurePosixPath
from typing import Any

from sweepbench.credentials.keys import REDACTED
from sweepbench.credentials.named import looks_random, secrets_in_command, secrets_in_setting
from sweepbench.credentials.scanner import Find, Sought, line_at, scan
from sweepbench.credentials.variables import NOT_SECRET, secret_values
from sweepbench.errors import InputError, Problem
from sweepbench.spec.domain import Domain
from sweepbench.spec.roles import roles_of
from sweepbench.spec.study import Resources, Study
from sweepbench.spec.sweep import SweepSpec
from sweepbench.spec.task import Task

MOST_LISTED = 20
_TASKS_AT_ONCE = 500
# These hold credentials in any form, such as a short password or a key in binary.
_CREDENTIAL_FILE = re.compile(
    r"(.*[-_.])?(credentials?|creds|secrets?|service[-_]?account([-_]key)?)"
    r"(\.(json|ya?ml|toml|ini|cfg|conf|txt|csv))?|client_secret.*\.json|token\.(json|txt|pickle)"
    r"|(passwords?|cookies)\.txt|_?netrc|pgpass(\.conf)?"
    r"|id_(rsa|dsa|ecdsa|ed25519)|kubeconfig|.*\.(pem|key|p12|pfx|jks|keystore|ppk)",
    re.IGNORECASE,
)
# These may as well hold an answer key or a vocabulary, so they count only with a random value.
_KEY_FILE = re.compile(
    r"(.*[-_.])?(api|access)?(keys?|tokens?)(\.(json|ya?ml|toml|ini|txt|csv))?", re.IGNORECASE
)
_PUBLIC_PEM = re.compile(rb"-----BEGIN [A-Z ]*(CERTIFICATE|PUBLIC KEY)")
_FILES_OF_DOMAIN = {"code", "hook_code", "server_folder", "workspace_binaries"}


@dataclass(frozen=True)
class StoredSecret:
    # For people, such as "tools.py:12 in the domain shop".
    where: str
    # What `not_secret` calls the place, such as "domains/shop/tools.py".
    address: str
    kind: str
    # The variable of this process that holds it. No address excuses such a find.
    variable: str | None

    def how_to_allow(self, by_address: str) -> str:
        if self.variable:
            return f"If it is no secret, set {NOT_SECRET}={self.variable}."
        return f"If it is no secret, {by_address}."


def refuse_secrets(study: Study) -> None:
    search = SecretSearch(study.spec)
    datasets = {dataset.name: dataset.tasks for dataset in study.datasets}
    problems = []
    for found in islice(search.in_inputs(study.resources, datasets), MOST_LISTED):
        what = f"it holds {found.kind}, which would be stored with the sweep and in its archives."
        fix = (
            "Keep the secret in a variable, which a command gets through `env`, or in a file "
            "that is opened by its absolute path."
        )
        allow = found.how_to_allow(
            f"list {json.dumps(found.address)} under `not_secret` in the spec"
        )
        problems.append(Problem(f"{study.source}: {found.where}", f"{what} {fix} {allow}"))
    if problems:
        raise InputError(problems)


class SecretSearch:
    def __init__(self, spec: SweepSpec, not_secret: Sequence[str] = ()) -> None:
        self._spec = spec
        self._allowed = [entry.strip("/") for entry in (*spec.not_secret, *not_secret)]
        self._seen: set[str] = set()
        models = (*spec.models, *spec.other_models, *roles_of(spec).values())
        self._variables = secret_values(m.api_key_env for m in models if m.api_key_env)

    def in_inputs(
        self, resources: Resources, datasets: Mapping[str, Iterable[Task]]
    ) -> Iterator[StoredSecret]:
        yield from self._in_spec()
        files = {file for code in resources.code.values() for file in code.files.items()}
        for name, content in sorted(files):
            yield from self._in_program_file(name, content, "", "", Sought.PASSWORDS)
        for domain in resources.domains.values():
            yield from self._in_domain(domain)
        workspaces = {d.workspace for d in resources.domains.values() if d.workspace}
        for dataset, tasks in datasets.items():
            yield from self._in_tasks(dataset, iter(tasks), workspaces)

    def in_results(self, json_text: str, where: str) -> Iterator[StoredSecret]:
        """Call this after `in_inputs`, since runs may repeat what was allowed there."""
        for find in self._scan(_unescaped(json_text), Sought.KNOWN_FORMATS):
            if find.value not in self._seen:
                yield from self._unless_allowed(find, where, "results")

    def _in_spec(self) -> Iterator[StoredSecret]:
        data = self._spec.model_dump(mode="json", exclude_defaults=True, exclude={"not_secret"})
        urls = [text for path, text in _leaves(data) if path[-1] in ("url", "base_url")]
        secrets = [secret for url in urls for secret in secrets_in_setting(url)]
        secrets += [s for agent in self._spec.agents for s in secrets_in_command(agent.command)]
        # A prompt or an input may give the agent a made-up password.
        finds = self._scan_input(_as_text(data), Sought.NAMED_KEYS)
        for path, find in _located(data, [*finds, *(Find("a secret", s) for s in secrets)]):
            address = "/".join(map(str, path[:3])) or "spec"
            yield from self._unless_allowed(find, _written(path), address)

    def _in_domain(self, domain: Domain) -> Iterator[StoredSecret]:
        owner, folder = f" in the domain {domain.name}", f"domains/{domain.name}/"
        codes = filter(None, (domain.code, *domain.hook_code.values()))
        files = {file for code in codes for file in code.files.items()}
        files |= {(name, e.content) for name, e in domain.server_folder.items() if e.content}
        for name, content in sorted(files):
            yield from self._in_program_file(name, content, owner, folder, Sought.NAMED_KEYS)
        for name, content in domain.workspace_binaries.items():
            yield from self._in_file(name, _text(content), owner, folder, Sought.NAMED_KEYS)
        data = domain.model_dump(mode="json", exclude_defaults=True, exclude=_FILES_OF_DOMAIN)
        yield from self._in_data(data, owner, folder, {domain.workspace or ""})

    def _in_tasks(
        self, dataset: str, tasks: Iterator[Task], workspaces: set[str]
    ) -> Iterator[StoredSecret]:
        while batch := list(islice(tasks, _TASKS_AT_ONCE)):
            rows = [task.model_dump(mode="json", exclude_defaults=True) for task in batch]
            # One scan clears a whole batch, which is many times faster than one for each task.
            is_suspect = self._scan(_as_text(rows), Sought.KNOWN_FORMATS)
            for task, row in zip(batch, rows, strict=True):
                if is_suspect or task.check_files or (task.state and workspaces):
                    owner = f" in the task {task.task_id} of {dataset}"
                    folder = f"datasets/{dataset}/{task.task_id}/"
                    yield from self._in_data(row, owner, folder, {"check_files", *workspaces})

    def _in_data(
        self, data: dict[str, Any], owner: str, folder: str, keys_of_files: set[str]
    ) -> Iterator[StoredSecret]:
        def is_file(path: tuple[Any, ...]) -> bool:
            return len(path) > 1 and path[-2] in keys_of_files

        for path, text in _leaves(data) if any(keys_of_files) else ():
            if is_file(path):
                yield from self._in_file(path[-1], text, owner, folder, Sought.NAMED_KEYS)
        finds = self._scan_input(_as_text(data), Sought.KNOWN_FORMATS)
        for path, find in _located(data, finds):
            if not is_file(path):
                address = folder + "".join(path[:1])
                yield from self._unless_allowed(find, _written(path) + owner, address)

    def _in_program_file(
        self, name: str, content: bytes, owner: str, folder: str, sought: Sought
    ) -> Iterator[StoredSecret]:
        found = list(self._in_file(name, _text(content), owner, folder, sought))
        yield from found
        if not found and _is_credential_file(name, content):
            find = Find("credentials, to judge by its name", "")
            yield from self._unless_allowed(find, name + owner, folder + name)

    def _in_file(
        self, name: str, text: str, owner: str, folder: str, sought: Sought
    ) -> Iterator[StoredSecret]:
        # A file is reported once, however many secrets it holds.
        for find in self._scan_input(text, sought)[:1]:
            yield from self._unless_allowed(find, f"{name}:{find.line}{owner}", folder + name)

    def _scan_input(self, text: str, sought: Sought) -> list[Find]:
        finds = self._scan(text, sought)
        self._seen.update(find.value for find in finds)
        return finds

    def _scan(self, text: str, sought: Sought) -> list[Find]:
        """The values of our own variables come first."""
        ours = [
            Find(f"the value of {name}", secret, line_at(text, offset))
            for secret, name in self._variables.items()
            if (offset := text.find(secret)) >= 0
        ]
        return ours + scan(text, sought)

    def _unless_allowed(self, find: Find, where: str, address: str) -> Iterator[StoredSecret]:
        variable = self._variables.get(find.value)
        if variable or not self._is_allowed(address.rstrip("/")):
            if find.value:
                # A task's id or a mapping's key may be the secret itself.
                where, address = (
                    where.replace(find.value, REDACTED),
                    address.replace(find.value, "*"),
                )
            yield StoredSecret(where, address.rstrip("/"), find.kind, variable)

    def _is_allowed(self, address: str) -> bool:
        return any(
            f"{address}/".startswith(f"{entry}/") or fnmatchcase(address, entry)
            for entry in self._allowed
        )


def _is_credential_file(name: str, content: bytes) -> bool:
    is_public = _PUBLIC_PEM.search(content) and b"PRIVATE KEY" not in content
    is_empty_or_script = content.strip() in (b"", b"{}") or content.startswith(b"#!")
    name = PurePosixPath(name).name
    is_named = _CREDENTIAL_FILE.fullmatch(name) or (
        _KEY_FILE.fullmatch(name) and looks_random(_text(content))
    )
    return bool(is_named) and not (is_public or is_empty_or_script)


def _text(content: bytes) -> str:
    is_utf16 = content.startswith((b"\xff\xfe", b"\xfe\xff"))
    return content.decode("utf-16" if is_utf16 else "utf-8", errors="replace")


def _as_text(data: Any) -> str:
    return _unescaped(json.dumps(data, ensure_ascii=False))


def _unescaped(json_text: str) -> str:
    """A key that follows `\\n` must not seem to start with an n."""
    return (
        json_text.replace("\\\\", "\\")
        .replace("\\n", "\n")
        .replace("\\t", "\t")
        .replace('\\"', '"')
    )


def _located(data: Any, finds: Sequence[Find]) -> Iterable[tuple[tuple[Any, ...], Find]]:
    """The first find in each value, with the value's path."""
    leaves = list(_leaves(data)) if finds else []
    located: dict[tuple[Any, ...], Find] = {}
    for find in finds:
        # One that was decoded, or that spans several values, is in none of them.
        for path in [path for path, text in leaves if find.value in text] or [()]:
            located.setdefault(path, find)
    return located.items()


def _leaves(value: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, (*path, key))


def _written(path: tuple[Any, ...]) -> str:
    keys = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path)
    return keys.removeprefix(".") or "a value"
