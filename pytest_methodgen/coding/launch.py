"""Starting an agent whose only way out is the proxy, and ending it."""

import re
import secrets
import socket
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from pytest_methodgen.errors import ToolError
from pytest_methodgen.llm.proxy.relay import Relay
from pytest_methodgen.llm.proxy.server import ProxyServer
from pytest_methodgen.process.child import Child
from pytest_methodgen.process.mounts import PYTHON, SandboxKind

_PORT = 47100
_OUTPUT_BYTES = 1 << 18
# This runs first in the sandbox. It listens on the sandbox's own loopback, hands that socket out to us, and becomes
# the agent. So nothing has to forward, and no path leads in or out.
_OPEN_THE_PORT = f"""
import os, signal, socket, sys
with socket.socket(fileno=int(sys.argv[1])) as channel, socket.create_server(("127.0.0.1", {_PORT})) as listener:
    socket.send_fds(channel, [b"."], [listener.fileno()])
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
os.execv("/bin/sh", ["sh", "-c", 'exec "$@"', "sh", *sys.argv[2:]])
"""


@dataclass(frozen=True)
class Launch:
    """A launch holds all that it takes to start one run of an agent."""

    command: Sequence[str]
    placeholders: Mapping[str, str]
    env: Mapping[str, str]
    own_env: Mapping[str, str]
    """These are the agent's own variables, which may hold placeholders."""
    folder: Path
    contain: Callable[[Sequence[str | Path]], list[str | Path]]
    sandbox: SandboxKind | None


@dataclass(frozen=True)
class Ended:
    code: int | None
    """The exit code is None if we ended the agent."""
    output: str
    seconds: float


def run_agent(launch: Launch, relay: Relay, timeout: float) -> Ended:
    """Run an agent until it exits, its time is up or the relay has ended. None of its processes survives the call."""
    with ExitStack() as stack:
        ours, theirs = map(stack.enter_context, socket.socketpair())
        listener = None if launch.sandbox else socket.create_server(("127.0.0.1", 0))
        # Only bubblewrap keeps the host's other processes from the port.
        prefix = "" if launch.sandbox == "bubblewrap" else f"/{secrets.token_hex()}"
        command, env = _addressed(
            launch, f"http://127.0.0.1:{listener.getsockname()[1] if listener else _PORT}{prefix}"
        )
        first: list[str | Path] = [] if listener else [PYTHON, "-I", "-S", "-c", _OPEN_THE_PORT, str(theirs.fileno())]
        started, code = time.monotonic(), None
        child = Child(
            launch.contain([*first, *command]),
            cwd=launch.folder,
            env=env,
            pass_fds=[] if listener else [theirs.fileno()],
            keep=_OUTPUT_BYTES,
        )
        stack.callback(child.kill)
        theirs.close()
        server = stack.enter_context(closing(ProxyServer(listener or _receive(ours, child), relay, prefix)))
        while (
            code is None and not relay.ended.is_set() and time.monotonic() + relay.replayed_seconds < started + timeout
        ):
            code = child.wait(0.05)
        seconds = time.monotonic() - started + relay.replayed_seconds
    server.wait()
    return Ended(code, re.sub(r"\x1b\[[\d;?]*[A-Za-z]", "", child.output), seconds)


def _receive(channel: socket.socket, child: Child) -> socket.socket:
    if not (descriptors := socket.recv_fds(channel, 1, 1)[1]):
        child.kill()
        raise ToolError(f"The agent's sandbox does not start: {child.output.strip()[-500:]}")
    return socket.socket(fileno=descriptors[0])


def _addressed(launch: Launch, proxy: str) -> tuple[list[str], dict[str, str]]:
    """Return the command and the variables, with every placeholder filled in."""
    values = {**launch.placeholders, "base_url": f"{proxy}/v1"}

    def filled(text: str) -> str:
        return re.sub(r"(?<!\$)\{(\w+)\}", lambda found: values.get(found[1], found[0]), text)

    env = {
        **launch.env,
        **dict.fromkeys(("OPENAI_BASE_URL", "OPENAI_API_BASE"), values["base_url"]),
        **dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"), "stand-in"),
        **dict.fromkeys(("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"), proxy),
        **{name: filled(value) for name, value in launch.own_env.items()},
    }
    return list(map(filled, launch.command)), env
