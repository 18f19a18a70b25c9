"""The seccomp filter, and the system calls that it hands to the supervisor."""

import ctypes
import errno
import fcntl
import os
import socket
import struct
from collections.abc import Iterator
from contextlib import suppress

libc = ctypes.CDLL(None, use_errno=True)

ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
# Each name has its number on those two, or None where it does not exist.
_SUPERVISED = {
    "socket": (41, 198),
    "socketpair": (53, 199),
    "bind": (49, 200),
    "listen": (50, 201),
    "connect": (42, 203),
    "kill": (62, 129),
    "tkill": (200, 130),
    "tgkill": (234, 131),
    "rt_sigqueueinfo": (129, 138),
    "rt_tgsigqueueinfo": (297, 240),
    "prlimit": (302, 261),
    "sched_setaffinity": (203, 122),
    "sched_setscheduler": (144, 119),
    "sched_setattr": (314, 274),
    "setpriority": (141, 140),
    "chmod": (90, None),
    "fchmod": (91, 52),
    "fchmodat": (268, 53),
    "chown": (92, None),
    "lchown": (94, None),
    "fchown": (93, 55),
    "fchownat": (260, 54),
    "utimensat": (280, 88),
    "rename": (82, None),
    "renameat": (264, 38),
}
_ABSENT = {
    "System V IPC": ((29, 30, 31, *range(64, 72)), range(186, 198)),
    "message queues": (range(240, 246), range(180, 186)),
    "key rings": (range(248, 251), range(217, 220)),
    "older forms of utimensat": ((132, 235, 261), ()),
    "pidfd_send_signal and io_uring": (range(424, 428), range(424, 428)),
    "perf_event_open and bpf": ((298, 321), (241, 280)),
}
_CHANGES_XATTRS = ((188, 189, 190, 197, 198, 199), (5, 6, 7, 14, 15, 16))
_SECCOMP, _FCNTL, _IOCTL = (317, 277), (72, 25), (16, 29)
_SENDS = (((44, 206), 3), ((46, 211), 2), ((307, 269), 3))
"""These are sendto, sendmsg and sendmmsg, each with the position of its flags."""
_FIRST_UNKNOWN = 452

_ALLOW, _NOTIFY, _ERRNO, _KILL = 0x7FFF0000, 0x7FC00000, 0x50000, 0x80000000
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NEW_LISTENER, _WAIT_KILLABLE = 1 << 3, 1 << 5
_RECEIVE, _SEND, _ADD_FD = 0xC0502100, 0xC0182101, 0x40182103
_ALL, _FAST_OPEN = 0xFFFFFFFF, 0x20000000

_Rule = tuple[int | None, int, tuple[int, int, int] | None]
"""A rule is a system call, its action, and optionally an argument's position with a mask and the value under it."""


def checked(result: int) -> int:
    """Return the result of a call into libc, or raise its error."""
    if result < 0:
        raise failure(ctypes.get_errno())
    return result


def failure(code: int) -> OSError:
    return OSError(code, os.strerror(code))


def _column() -> int:
    return list(ARCHITECTURES).index(os.uname().machine)


def _rules(column: int) -> Iterator[_Rule]:
    denied = _ERRNO | errno.EPERM
    yield _SUPERVISED["prlimit"][column], _ALLOW, (0, _ALL, 0)
    yield from ((numbers[column], _NOTIFY, None) for numbers in _SUPERVISED.values())
    yield from ((number, _ERRNO | errno.ENOSYS, None) for numbers in _ABSENT.values() for number in numbers[column])
    yield from ((number, _ERRNO | errno.EOPNOTSUPP, None) for number in _CHANGES_XATTRS[column])
    # TCP Fast Open connects without `connect`.
    yield from ((numbers[column], denied, (flags, _FAST_OPEN, _FAST_OPEN)) for numbers, flags in _SENDS)
    yield _SECCOMP[column], denied, (1, _NEW_LISTENER, _NEW_LISTENER)
    # F_SETOWN and its like send SIGIO to any process. The last two change a file's attributes.
    yield from ((_FCNTL[column], denied, (1, _ALL, command)) for command in (8, 15))
    yield from ((_IOCTL[column], denied, (1, _ALL, command)) for command in (0x8901, 0x8902, 0x40086602, 0x401C5820))


def _program() -> Iterator[tuple[int, int, int, int]]:
    yield from ((_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, ARCHITECTURES[os.uname().machine]), (_RETURN, 0, 0, _KILL))
    yield from ((_LOAD, 0, 0, 0), (_IF_AT_LEAST, 0, 1, _FIRST_UNKNOWN), (_RETURN, 0, 0, _ERRNO | errno.ENOSYS))
    for number, action, condition in _rules(_column()):
        if number is not None:
            yield from ((_LOAD, 0, 0, 0), (_IF_EQUAL, 0, 4 if condition else 1, number))
            if condition:
                position, mask, value = condition
                yield from ((_LOAD, 0, 0, 16 + 8 * position), (_AND, 0, 0, mask), (_IF_EQUAL, 0, 1, value))
            yield _RETURN, 0, 0, action
    yield _RETURN, 0, 0, _ALLOW


def install_filter() -> int:
    """Filter this process and all that it starts. Return the descriptor on which their supervised calls arrive."""
    steps = [struct.pack("HBBI", *step) for step in _program()]
    code = ctypes.create_string_buffer(b"".join(steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    return checked(libc.syscall(_SECCOMP[_column()], 1, _NEW_LISTENER | _WAIT_KILLABLE, program))


class Syscall:
    """A system call that waits for the supervisor's answer. Creating one takes the next from the listener."""

    def __init__(self, listener: int) -> None:
        self._listener = listener
        fcntl.ioctl(listener, _RECEIVE, record := bytearray(80))
        self._id, self.thread, _, number, _, _, *arguments = struct.unpack("QIIiIQ6Q", record)
        self.name = next(name for name, numbers in _SUPERVISED.items() if numbers[_column()] == number)
        self.pointers: list[int] = arguments
        self.integers = [ctypes.c_int(argument).value for argument in arguments]

    def read(self, position: int, size: int) -> bytes:
        """Copy what an argument points to. The caller may change it at any time, so act only on the copy."""
        memory = os.open(f"/proc/{self.thread}/mem", os.O_RDONLY)
        try:
            return os.pread(memory, size, self.pointers[position])
        finally:
            os.close(memory)

    def text(self, position: int) -> str:
        return os.fsdecode(self.read(position, 4096).partition(b"\0")[0])

    def give(self, given: socket.socket, *, close_on_exec: bool) -> int:
        """Put a socket among the caller's descriptors, and return its number there."""
        record = bytearray(struct.pack("QIIII", self._id, 0, given.fileno(), 0, os.O_CLOEXEC * close_on_exec))
        return int(fcntl.ioctl(self._listener, _ADD_FD, record))

    def answer(self, result: int | None, error: int = 0) -> None:
        """End the call. With None for `result`, the kernel carries it out, under Landlock's rules."""
        with suppress(FileNotFoundError):  # The caller was killed.
            fcntl.ioctl(self._listener, _SEND, struct.pack("QqiI", self._id, result or 0, -error, result is None))
