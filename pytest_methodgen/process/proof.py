"""Proving that a sandbox works on this machine, before any generated code relies on it."""

import functools
import platform
import shutil
import socket
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from pytest_methodgen.process.child import run
from pytest_methodgen.process.mounts import PYTHON, SYSTEM_FOLDERS, TMP, Mounts, SandboxKind, python_files

# It prints what it can do. The attempts on its own things show that the others fail for the right reason.
_PROBE = """
import os, socket, sys
shown, hidden, own, port = sys.argv[1:]
def own_loopback():
    with socket.create_server(("127.0.0.1", 0)) as server:
        socket.socket().connect(server.getsockname())
attempts = {
    "read a file that it is shown": lambda: open(shown),
    "write in its own folder": lambda: open(own, "w"),
    "use its own loopback": own_loopback,
    "read a hidden file": lambda: open(hidden).read(1)[0],
    "write to a file outside": lambda: open(shown, "a"),
    "change the mode of a file outside": lambda: os.chmod(shown, 0o600),
    "connect to a socket outside": lambda: socket.socket().connect(("127.0.0.1", int(port))),
}
for name, attempt in attempts.items():
    try:
        attempt()
        print("can", name)
    except (OSError, IndexError):
        pass
"""
_EXPECTED = ("read a file that it is shown", "write in its own folder", "use its own loopback")
_APPARMOR = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_CONTAINER_SIGNS = (Path("/.dockerenv"), Path("/run/.containerenv"))


@functools.cache
def fault_of(kind: SandboxKind) -> str | None:
    """Return why a sandbox cannot be used here, or None once it has stopped reading, writing and the network."""
    if sys.platform != "linux":
        return "it exists only on Linux"
    if kind == "bubblewrap" and not shutil.which("bwrap"):
        return "`bwrap` is not on the PATH"
    with tempfile.TemporaryDirectory() as name, socket.create_server(("127.0.0.1", 0)) as server:
        outside, own = Path(name, "outside").resolve(), Path(name, "own").resolve()
        for folder in (outside, own, own.with_name("tmp")):
            folder.mkdir()
        for file in ("shown", "hidden"):
            (outside / file).write_text(file)
        mounts = Mounts()
        mounts.show([*SYSTEM_FOLDERS, *python_files(), outside])
        mounts.hide([outside / "hidden"])
        mounts.writable(TMP, own.with_name("tmp"))
        mounts.writable(own, own)
        arguments = (outside / "shown", outside / "hidden", own / "file", str(server.getsockname()[1]))
        command = [*mounts.command(kind, own, allow_network=False), PYTHON, "-I", "-S", "-c", _PROBE, *arguments]
        probe = run(command, timeout=300)
    if probe.code != 0:
        return probe.output.strip().rpartition("\n")[2] or "it does not start"
    can = [line.removeprefix("can ") for line in probe.output.splitlines() if line.startswith("can ")]
    wrong = [f"can {one}" for one in can if one not in _EXPECTED] + [
        f"cannot {one}" for one in _EXPECTED if one not in can
    ]
    return f"a process in it {', and '.join(wrong)}" if wrong else None


def refusal(faults: Mapping[SandboxKind, str]) -> str:
    """Explain that no sandbox works, with the remedy that fits this system."""
    lines = [f"  {kind}: {fault}" for kind, fault in faults.items()]
    return "\n".join(
        [
            "No sandbox works here, so generated code could read the true bodies, change files and use the network.",
            *lines,
            _remedy()
            if "bubblewrap" in faults
            else "Set test_evaluation.sandbox to `auto`, which tries bubblewrap too.",
            "Or set test_evaluation.sandbox to `off` to accept that. Every report then says `unsealed`.",
        ]
    )


def _remedy() -> str:
    if sys.platform != "linux":
        system = "macOS" if sys.platform == "darwin" else platform.system()
        return f"On {system}, run in a Linux container or virtual machine, such as Docker Desktop's or Lima's."
    install = "" if shutil.which("bwrap") else "Install bubblewrap: `sudo apt-get install bubblewrap`. "
    if any(sign.exists() for sign in _CONTAINER_SIGNS):
        return (
            f"{install}In Docker, it needs `--security-opt seccomp=unconfined --security-opt apparmor=unconfined "
            "--security-opt systempaths=unconfined`. Landlock needs no option, but a host with Linux 6.2 or later."
        )
    if _APPARMOR.exists() and _APPARMOR.read_text().strip() == "1":
        return (
            f"{install}AppArmor keeps it from making user namespaces, as on Ubuntu 24.04. Allow them with "
            "`sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`."
        )
    return install.strip() or "bubblewrap needs user namespaces: `sudo sysctl user.max_user_namespaces=15000`."
