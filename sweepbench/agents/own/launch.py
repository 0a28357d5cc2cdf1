"""Starts a `command` agent for one reply, in its own folder or the task's workspace."""

import json
import os
import shlex
import stat
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from sweepbench.agents.gateway.access import Access
from sweepbench.agents.own.contract import agent_crashed, task_for
from sweepbench.agents.own.variables import clean_environment, private_settings
from sweepbench.credentials.keys import redact
from sweepbench.episode.assignment import Assignment
from sweepbench.episode.episode import Episode
from sweepbench.episode.sent import Exchange
from sweepbench.loading.domains.workspace import KEPT_SECRET
from sweepbench.loading.in_place.edits import code_in_place, key_of
from sweepbench.protocols.completion import encodable
from sweepbench.protocols.messages import Message
from sweepbench.sandbox import bubblewrap, installation, unisolated
from sweepbench.sandbox.command import Entry, Files
from sweepbench.sandbox.program import Program, Started, start_in_folder, start_in_sandbox
from sweepbench.sandbox.workspace import BadWorkspace, new_file, normal_path, read_back
from sweepbench.settings import SandboxSettings, program_path
from sweepbench.spec.domain import Code
from sweepbench.spec.record import fingerprint
from sweepbench.system import scratch

# Folders in the program's home: its stored files, and a script for each program that it names.
_FILES, _PROGRAMS = "agent", "bin"
_TASK_FILE, _REPLY_FILE = "task.json", "reply"
LONGEST_REPLY_BYTES = 4 * 1024 * 1024


@contextmanager
def launch(episode: Episode, access: Access, messages: Sequence[Message]) -> Iterator[Started]:
    """When the block ends the program is stopped, and what it left becomes the task's workspace."""
    with ExitStack() as stack:
        # Agents tell the model their folder, so a random one would make every request a new one.
        name = fingerprint([os.getuid(), episode.assignment.job_name])[:16]
        folder = stack.enter_context(scratch.named_folder(name))
        (folder / "prompt").write_bytes(encodable(messages[-1].text).encode())
        stdin = stack.enter_context((folder / "prompt").open("rb"))
        launcher = _Launcher(episode, access, messages, folder / "run")
        try:
            started = launcher.start(stdin, stack)
        except BadWorkspace as problem:
            raise agent_crashed(f"The command could not be started: {problem}.") from None
        except (OSError, ValueError) as error:
            fix = "A long prompt, or one with a NUL, must be read from standard input."
            raise agent_crashed(f"The command could not be started: {error}. {fix}") from None
        yield started
        _note_files(episode.sent.exchanges[-1], started.home)
        started.process.stop()
        launcher.keep_changes(started)


class _Launcher:
    def __init__(
        self, episode: Episode, access: Access, messages: Sequence[Message], folder: Path
    ) -> None:
        self._episode, self._access, self._folder = episode, access, folder
        agent = episode.agent
        self._domain = episode.assignment.workspace_of_program
        self._settings = SandboxSettings.from_environment()
        self._is_isolated = bool(self._domain and agent.sandbox and self._settings.isolated)
        self._home = PurePosixPath(bubblewrap.HOME if self._is_isolated else folder / "home")
        self._stored = _stored_files(episode.assignment.resources.code[agent.files_key])
        self._programs: dict[str, Path] = {}
        self._prompt = encodable(messages[-1].text)
        self._command = list(agent.command)
        # The paths are relative, so a request that quotes one is the same in every attempt.
        attachments = {
            f"sweepbench-attachments/{number}/{each.name}": new_file(each.read())
            for number, each in enumerate(episode.task.attachments, 1)
        }
        # These are in the working folder, though they are not the task's.
        self._added = self._stored | attachments
        told = task_for(episode, messages, access.relay.prefix)
        told |= {"attachments": list(attachments)} if attachments else {}
        settings, variables = private_settings(
            self._home, access.variables, is_isolated=self._is_isolated, edits=bool(self._domain)
        )
        if agent.own_model:
            # Its model is the one that the user's own settings name.
            settings, variables = {}, {}
        texts = settings | {_TASK_FILE: json.dumps(told)}
        self._home_files = {path: new_file(text.encode()) for path, text in texts.items()}
        self._home_files["tmp"] = Entry(stat.S_IFDIR | 0o700)
        self._variables = variables | clean_environment(
            agent, access.variables, is_isolated=self._is_isolated
        )
        self._variables["SWEEPBENCH_TASK"] = str(self._home / _TASK_FILE)
        self._variables["SWEEPBENCH_REPLY"] = str(self._home / _REPLY_FILE)
        self._variables["TMPDIR"] = "/tmp" if self._is_isolated else str(self._home / "tmp")

    def start(self, stdin: IO[bytes], stack: ExitStack) -> Started:
        domain, workspace = self._domain, {}
        if domain:
            workspace = self._episode.environments.files_of(domain)
            self._keep_code_apart(workspace)
            self._find_programs(domain.sandbox_environment, domain.sandbox_programs)
        first, *rest = self._command
        arguments = [first, *(word.replace("{prompt}", self._prompt) for word in rest)]
        files = self._added | workspace
        program = Program(arguments, self._variables, stdin, files, self._home_files)
        if not (domain and self._is_isolated):
            return stack.enter_context(start_in_folder(program, self._folder))
        visible = _files_to_show(self._episode.assignment, self._programs)
        sandbox = bubblewrap.command_line(
            self._settings, domain.sandbox_environment, domain.sandbox_programs, visible
        )
        self._folder.mkdir()
        port = self._access.server.port
        starting = start_in_sandbox(program, self._folder, sandbox, port, self._settings)
        started = stack.enter_context(starting)
        assert started.listener is not None
        stack.enter_context(self._access.server.also_serving(started.listener))
        return started

    def keep_changes(self, started: Started) -> None:
        if not self._domain:
            return
        try:
            left = read_back(started.workspace, self._settings.workspace_mb * 2**20)
        except BadWorkspace as problem:
            fix = "SWEEPBENCH_SANDBOX_WORKSPACE_MB raises the size."
            raise agent_crashed(f"The agent's work cannot be checked: {problem}. {fix}") from None
        added = {(path, entry.content) for path, entry in self._added.items()}
        work = {path: entry for path, entry in left.items() if (path, entry.content) not in added}
        self._episode.environments.replace_files(self._domain, work)

    def _keep_code_apart(self, workspace: Files) -> None:
        """Run stored scripts from the home, where the task's modules cannot shadow their own."""
        self._home_files |= {f"{_FILES}/{path}": entry for path, entry in self._stored.items()}
        named = set()
        for place, word in enumerate(self._command):
            option, equals, value = word.rpartition("=")
            is_on_the_path = place == 0 and "/" not in word
            if (path := os.path.normpath(value)) in self._stored and not is_on_the_path:
                self._command[place] = f"{option}{equals}{self._home / _FILES / path}"
                named.add(path)
        if any(path.endswith(".py") for path in named):
            named |= {path for path in self._stored if path.endswith(".py")}
        self._added = {p: e for p, e in self._added.items() if p not in named | workspace.keys()}

    def _find_programs(self, environment: str | None, task_programs: tuple[str, ...]) -> None:
        """The agent starts with the worker's programs, and the model's commands get the task's."""
        words = self._episode.agent.command
        scripts = [self._stored.get(os.path.normpath(word), Entry(0)).content for word in words]
        texts = [*words, *(os.fsdecode(script) for script in scripts)]
        self._programs = installation.find_programs(texts)
        # None for a stored script, and for one of the system's tools, such as `sh` or `timeout`.
        first = self._programs.get(words[0])
        start = installation.start_of(first) if first else scripts[0]
        self._command[:1] = installation.with_interpreter(first or Path(self._command[0]), start)
        ours = str(self._home / _PROGRAMS)
        self._home_files |= {
            f"{_PROGRAMS}/{word}": _script_for(path, ours)
            for word, path in self._programs.items()
            if "/" not in word
        }
        search_path = bubblewrap.search_path if self._is_isolated else unisolated.search_path
        folders = [search_path(environment, task_programs), ours, program_path()]
        if not start or installation.is_shell_script(start):
            # A shell must find the agent's `python` before the task's.
            folders.insert(0, ours)
        self._variables["PATH"] = os.pathsep.join(folders)


def _script_for(program: Path, folder: str) -> Entry:
    """It starts the program, and takes its own folder off the front of the program's PATH."""
    line = shlex.join(installation.with_interpreter(program, installation.start_of(program)))
    script = f'#!/usr/bin/env bash\nours={shlex.quote(folder)}\nPATH=${{PATH/"$ours:"}}\n'
    return new_file(os.fsencode(f'{script}exec {line} "$@"\n'))


def _stored_files(code: Code) -> Files:
    def mode(name: str) -> int:
        return stat.S_IFREG | (0o755 if name in code.executables else 0o644)

    return {normal_path(n): new_file(text)._replace(mode=mode(n)) for n, text in code.files.items()}


def _files_to_show(assignment: Assignment, programs: Mapping[str, Path]) -> bubblewrap.AgentFiles:
    """The programs' installations and the code that runs in place, but no key or hidden test."""
    shown = {path for program in programs.values() for path in installation.installed_with(program)}
    code = assignment.resources.code.get(key_of(assignment.agent.files_key))
    sources = code_in_place(code.in_place) if code and code.in_place else []
    shown.update(path for source in sources for path in installation.with_node_modules(source))
    tests = {text.encode() for text in assignment.task.check_files.values() if text.strip()}
    paths = (path for source in sources for path in (source, *source.rglob("*")))
    hidden = frozenset(filter(partial(_is_private, tests), paths))
    return bubblewrap.AgentFiles(frozenset(shown - hidden), hidden)


def _is_private(tests: set[bytes], path: Path) -> bool:
    if KEPT_SECRET.fullmatch(path.name):
        return True
    return path.is_file() and path.stat().st_size in map(len, tests) and path.read_bytes() in tests


def _note_files(exchange: Exchange, home: int) -> None:
    """Whether the program read its task's file, and what it wrote to its reply's.

    `home` is a descriptor of the folder that holds both.
    """
    if _is_unread(home):
        # A file system may keep no access times. Then reading the file ourselves changes nothing.
        _read(_TASK_FILE, home)
        exchange.reads_inputs = _is_unread(home)
    if (reply := _read(_REPLY_FILE, home)) is not None:
        if len(reply) > LONGEST_REPLY_BYTES:
            limit = f"{LONGEST_REPLY_BYTES >> 20} MB"
            raise agent_crashed(f"The file SWEEPBENCH_REPLY is over {limit}.")
        exchange.reply_file = redact(reply.decode("utf-8-sig", "replace").strip())


def _is_unread(home: int) -> bool:
    try:
        times = os.stat(_TASK_FILE, dir_fd=home, follow_symlinks=False)
    except OSError:
        return False
    return times.st_atime_ns <= times.st_ctime_ns


def _read(name: str, home: int) -> bytes | None:
    try:
        # A link could lead out of the sandbox, and a pipe would never end.
        descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=home)
    except OSError:
        return None
    try:
        is_file = stat.S_ISREG(os.fstat(descriptor).st_mode)
        return os.read(descriptor, LONGEST_REPLY_BYTES + 1) if is_file else None
    finally:
        os.close(descriptor)
