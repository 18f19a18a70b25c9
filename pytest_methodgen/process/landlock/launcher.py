"""Starting a command under Landlock, and supervising it until it ends."""

import errno
import functools
import os
import signal
import socket
import struct
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from pytest_methodgen.process.landlock import processes
from pytest_methodgen.process.landlock.files import Files
from pytest_methodgen.process.landlock.seccomp import ARCHITECTURES, Syscall, checked, install_filter, libc
from pytest_methodgen.process.landlock.sockets import Sockets

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_OLDEST_ABI = 3
"""Before this version, which came with Linux 6.2, any file could be truncated."""
_EXECUTE, _WRITE_FILE, _READ_FILE, _LIST, _TRUNCATE = 1, 2, 4, 8, 1 << 14
_FOR_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_EVERYTHING = (1 << 15) - 1
_RIGHTS = {"read": _EXECUTE | _READ_FILE | _LIST, "list": _LIST, "write": _EVERYTHING}
_DEVICES = ("null", "zero", "full", "random", "urandom")
_SET_CHILD_SUBREAPER, _SET_NO_NEW_PRIVILEGES, _CAPABILITIES_V3 = 36, 38, 0x20080522


def main() -> NoReturn:
    """Run the command that follows `--`. Each word before that is `option=value`, as `Mounts.command` makes it."""
    end = sys.argv.index("--")
    options: dict[str, list[Path]] = {name: [] for name in (*_RIGHTS, "tmp", "chdir", "network")}
    for name, _, value in (word.partition("=") for word in sys.argv[1:end]):
        options[name].append(Path(value))
    try:
        ruleset = _ruleset(options)
        checked(libc.prctl(_SET_NO_NEW_PRIVILEGES, 1, 0, 0, 0))
        checked(libc.prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
        checked(libc.capset(struct.pack("Ii", _CAPABILITIES_V3, 0), bytes(24)))
        os.chdir(options["chdir"][0])
    except OSError as error:
        sys.exit(f"Landlock does not start: {error}")
    ours, theirs = socket.socketpair()
    if not (child := os.fork()):
        _become(sys.argv[end + 1 :], ruleset, theirs)
    theirs.close()
    if listeners := socket.recv_fds(ours, 1, 1)[1]:
        files = Files(options["write"])
        sockets = Sockets(files, options["tmp"][0], allow_network=bool(options["network"]))
        threading.Thread(target=_supervise, args=(listeners[0], files, sockets), daemon=True).start()
    while (ended := os.wait())[0] != child:
        pass
    processes.kill_all()
    code = os.waitstatus_to_exitcode(ended[1])
    os._exit(128 - code if code < 0 else code)


def _ruleset(options: Mapping[str, Sequence[Path]]) -> int:
    if os.uname().machine not in ARCHITECTURES:
        raise OSError(f"our system call filter is for {' and '.join(ARCHITECTURES)} only")
    if libc.syscall(_CREATE_RULESET, None, 0, 1) < _OLDEST_ABI:
        raise OSError("it needs Linux 6.2 or later, with `landlock` among the security modules (the boot option lsm=)")
    ruleset = checked(libc.syscall(_CREATE_RULESET, struct.pack("Q", _EVERYTHING), 8, 0))
    # Landlock itself keeps a sandbox from the memory, variables and descriptors of processes outside it.
    rules = [(Path("/proc"), _RIGHTS["read"]), *((Path("/dev", name), _FOR_FILES) for name in _DEVICES)]
    for path, rights in [*rules, *((path, rights) for name, rights in _RIGHTS.items() for path in options[name])]:
        with suppress(FileNotFoundError, PermissionError):
            descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW)
            allowed = rights if path.is_dir() else rights & _FOR_FILES
            checked(libc.syscall(_ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed, descriptor), 0))
            os.close(descriptor)
    return ruleset


def _become(command: Sequence[str], ruleset: int, channel: socket.socket) -> NoReturn:
    try:
        # Python has changed these signals, and may have added a locale to its variables.
        variables = (entry.partition(b"=") for entry in Path("/proc/self/environ").read_bytes().split(b"\0")[:-1])
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        checked(libc.syscall(_RESTRICT_SELF, ruleset, 0))
        socket.send_fds(channel, [b"."], [listener := install_filter()])
        os.close(listener)
        os.execve(command[0], list(command), {name: value for name, _, value in variables})
    except OSError as error:
        print(f"Landlock does not start: {error}", file=sys.stderr, flush=True)
    finally:
        os._exit(1)


def _supervise(listener: int, files: Files, sockets: Sockets) -> NoReturn:
    handlers: dict[str, Callable[[Syscall], int | None]] = {
        "socket": sockets.make,
        "socketpair": sockets.make_pair,
        "bind": sockets.bind,
        "listen": sockets.listen,
        **dict.fromkeys(("rename", "renameat"), sockets.rename),
        **dict.fromkeys(("chmod", "fchmod", "fchmodat", "utimensat"), files.change),
        **dict.fromkeys(("chown", "lchown", "fchown", "fchownat"), files.change),
    }
    while True:
        with suppress(FileNotFoundError, InterruptedError):  # The caller has gone.
            call = Syscall(listener)
            if call.name == "connect":  # It may block.
                connect = functools.partial(sockets.connect, ours=sockets.take(call))
                threading.Thread(target=_answer, args=(call, connect), daemon=True).start()
            else:
                _answer(call, handlers.get(call.name, processes.aim))


def _answer(call: Syscall, handler: Callable[[Syscall], int | None]) -> None:
    try:
        result = handler(call)
    except (OSError, ValueError, OverflowError) as error:
        call.answer(0, getattr(error, "errno", None) or errno.EINVAL)
    else:
        call.answer(result)
