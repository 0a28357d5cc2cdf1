"""A user's own agent as a program, which is started once for each reply."""

import os
import selectors
import signal
import threading
from collections.abc import Sequence
from functools import cache

from sweepbench.agents.gateway.access import Access
from sweepbench.agents.own.contract import agent_crashed
from sweepbench.agents.own.launch import LONGEST_REPLY_BYTES, launch
from sweepbench.agents.own.variables import without_secrets
from sweepbench.credentials.keys import redact
from sweepbench.episode.episode import Episode
from sweepbench.protocols.messages import Message
from sweepbench.system import waiting
from sweepbench.system.guardian import CANNOT_RUN
from sweepbench.system.processes import Process

LONGEST_LOG_BYTES = 64 * 1024
MAX_COMMANDS = "SWEEPBENCH_MAX_COMMANDS"
# A Python agent with its framework takes 100 to 300 MB.
_DEFAULT_MAX_COMMANDS = 8
# These exits are never the model's doing: the agent says so itself with EX_TEMPFAIL, a shell could
# not run or find a program, or a shell's child was killed, as for lack of memory.
_NOT_THE_MODEL = (os.EX_TEMPFAIL, CANNOT_RUN, 127, 128 + signal.SIGKILL, 128 + signal.SIGTERM)
_slots_lock = threading.Lock()


class _Output:
    """What a command has written: its reply, and the end of its log."""

    def __init__(self) -> None:
        self.reply, self.log = bytearray(), bytearray()

    def add_log(self, chunk: bytes) -> None:
        self.log += chunk
        # Twice what is kept, so that a key which the final cut would split is still struck out.
        del self.log[: -2 * LONGEST_LOG_BYTES]

    @property
    def is_too_long(self) -> bool:
        return len(self.reply) > LONGEST_REPLY_BYTES


def respond(episode: Episode, access: Access, messages: Sequence[Message]) -> str | None:
    output = _Output()
    try:
        exit_code = _run(episode, access, messages, output)
    finally:
        if episode.agent.reply_from == "model" or episode.sent.exchanges[-1].reply_file is not None:
            # Its output is not the reply, so it is part of the log.
            output.add_log(bytes(output.reply))
        # The command for the user's last message may have been stopped in the middle of a line.
        log = "\n".join(
            filter(None, [episode.log.removesuffix("\n"), output.log.decode(errors="replace")])
        )
        episode.log = without_secrets(log, episode.agent, access.token)[-LONGEST_LOG_BYTES:]
    if output.is_too_long:
        limit = f"{LONGEST_REPLY_BYTES >> 20} MB"
        raise agent_crashed(
            f"The command printed over {limit}. Print only the reply, and log to standard error."
        )
    if exit_code is None or access.relay.stopped:
        return None
    if exit_code == 0:
        return redact(output.reply.decode(errors="replace").strip())
    refusal = access.run.last_refusal
    is_explained = exit_code < 0 or exit_code in _NOT_THE_MODEL or refusal
    access.run.give_up(_failure(exit_code, episode.log, refusal), may_be_the_model=not is_explained)
    return None


def _run(
    episode: Episode, access: Access, messages: Sequence[Message], output: _Output
) -> int | None:
    """The exit code, or None if the command had to be stopped."""
    with _slots_lock:
        slots = _command_slots(os.environ.get(MAX_COMMANDS) or str(_DEFAULT_MAX_COMMANDS))
    with (
        waiting.locked(slots),
        launch(episode, access, messages) as started,
        episode.clock.running(),
    ):
        exit_code = _watch(episode, access, started.process, output)
    # The sandbox reports a signal as a shell does.
    return 128 - exit_code if exit_code and exit_code > 128 and started.listener else exit_code


def _watch(episode: Episode, access: Access, process: Process, output: _Output) -> int | None:
    assert process.stdout is not None
    assert process.stderr is not None
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ, output.reply.extend)
        selector.register(process.stderr, selectors.EVENT_READ, output.add_log)
        selector.register(process, selectors.EVENT_READ)

        def is_done(seconds: float) -> bool:
            for key, _ in selector.select(seconds):
                if key.data and (chunk := os.read(key.fd, 1 << 16)):
                    key.data(chunk)
                else:
                    selector.unregister(key.fileobj)
                    if key.fileobj is process:
                        process.wait()
            must_stop = episode.end_if_out_of_time() or access.relay.stopped or output.is_too_long
            return must_stop or not selector.get_map()

        waiting.wait_for(is_done)
        return None if selector.get_map() else process.wait()


def _failure(exit_code: int, log: str, refusal: str | None) -> str:
    how = f"was killed by signal {-exit_code}" if exit_code < 0 else f"exited with code {exit_code}"
    refused = f" The gateway had refused a request: {refusal}" if refusal else ""
    ending = f" Its log ends:\n{log.strip()[-1000:]}" if log.strip() else " Its log is empty."
    return f"The command {how}.{refused}{ending}"


@cache
def _command_slots(written: str) -> threading.Semaphore:
    """A worker has many more slots than its memory has room for agents."""
    if not (written.isdecimal() and int(written)):
        raise agent_crashed(f"{MAX_COMMANDS} is {written!r}. Set it to a whole number from 1 up.")
    return threading.Semaphore(int(written))
