"""A loopback of the sandbox's own: its processes can connect to each other, and to nothing else.

The supervisor makes each socket, and keeps a descriptor for it until it listens or connects. So it can connect the
socket itself, to the address that it has checked.
"""

import errno
import itertools
import os
import re
import socket
import struct
from contextlib import suppress
from pathlib import Path

from pytest_methodgen.process.landlock.files import CURRENT_FOLDER, Files
from pytest_methodgen.process.landlock.seccomp import Syscall, checked, failure, libc

_INTERNET = (socket.AF_INET, socket.AF_INET6)
_CONNECTED = (socket.SOCK_STREAM, socket.SOCK_SEQPACKET)
_KIND = 0xF
_LISTENING = "0A"
_THIS_HOST = re.compile(rb"(\0{10}\xff\xff)?(\x7f...|\0{4})|\0{15}[\0\1]", re.DOTALL)
_ATTACH = re.compile(r"/tmp/\.java_pid\d+\.tmp")
"""A JVM puts the socket for its attach API, which Mockito uses, in /tmp whatever its temporary folder is."""


class Sockets:
    def __init__(self, files: Files, tmp: Path, *, allow_network: bool) -> None:
        self._files, self._tmp, self._allow_network = files, tmp, allow_network
        self._held: dict[int, tuple[socket.socket, Path]] = {}
        """Each inode maps to our descriptor, and to the one that its process got."""
        self._listeners: set[int] = set()
        self._abstract_names: set[bytes] = set()
        self._ports: dict[int, int] = {}
        """A port that is asked for by number maps to a free one, since other sandboxes share the host's ports."""
        self._attach_links: set[str] = set()
        for link in Path("/tmp").glob(".java_pid*"):
            with suppress(OSError):
                if link.readlink().name == f"{link.name}.tmp" and not link.exists():  # An earlier sandbox left it.
                    link.unlink()

    def make(self, call: Syscall) -> int | None:
        family, flags, protocol = call.integers[:3]
        kind = flags & _KIND
        if (family, protocol) == (socket.AF_NETLINK, socket.NETLINK_ROUTE):  # It lists the network interfaces.
            return None
        if self._allow_network and family in _INTERNET:
            return None
        if family not in (socket.AF_UNIX, *_INTERNET):
            raise failure(errno.EAFNOSUPPORT)
        plain = (0, socket.IPPROTO_TCP, socket.IPPROTO_UDP)
        if family in _INTERNET and (kind not in (socket.SOCK_STREAM, socket.SOCK_DGRAM) or protocol not in plain):
            raise failure(errno.EPROTONOSUPPORT)
        self._release_closed()
        with socket.socket(family, flags, protocol) as made:
            if family in _INTERNET:
                made.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
            if kind not in _CONNECTED:
                # No filter sees a datagram's address, so none may be sent. Gradle needs only to open such a socket.
                libc.shutdown(made.fileno(), socket.SHUT_WR)
            number = call.give(made, close_on_exec=bool(flags & socket.SOCK_CLOEXEC))
            if kind in _CONNECTED:
                process = re.findall(rb"Tgid:\s*(\d+)", Path(f"/proc/{call.thread}/status").read_bytes())[-1]
                self._held[os.fstat(made.fileno()).st_ino] = made.dup(), Path(f"/proc/{int(process)}/fd/{number}")
        return number

    def make_pair(self, call: Syscall) -> None:
        if call.integers[0] != socket.AF_UNIX or call.integers[1] & _KIND not in _CONNECTED:
            raise failure(errno.EACCES)

    def _release_closed(self) -> None:
        for inode, (ours, theirs) in list(self._held.items()):
            if _inode(theirs) != inode:
                del self._held[inode]
                ours.close()

    def bind(self, call: Syscall) -> int | None:
        self._release_closed()
        if (held := self._held.get(_inode_of(call))) is None:
            return None
        ours, address = held[0], _address(call)
        if ours.family == socket.AF_UNIX:
            return self._bind_for_attaching(ours, _path(address)) if _ATTACH.fullmatch(_path(address)) else None
        wanted = int.from_bytes(address[2:4])
        address = _with_port(address, self._ports.get(wanted, 0))
        checked(libc.bind(ours.fileno(), address, len(address)))
        port = ours.getsockname()[1]
        self._ports |= {port: port, wanted or port: port}
        return 0

    def _bind_for_attaching(self, ours: socket.socket, name: str) -> int:
        """Bind in the sandbox's temporary folder, and leave only a link in /tmp."""
        link, target = Path(name), self._tmp / Path(name).name
        target.unlink(missing_ok=True)
        folder = os.open(self._tmp, os.O_PATH)  # An address holds only a short path.
        try:
            ours.bind(f"/proc/self/fd/{folder}/{target.name}")
        finally:
            os.close(folder)
        link.unlink(missing_ok=True)
        link.symlink_to(target)
        self._attach_links.add(name)
        return 0

    def rename(self, call: Syscall) -> int | None:
        """Give such a link its final name. Landlock decides on any other renaming."""
        if not self._attach_links or (name := call.text(int(call.name == "renameat"))) not in self._attach_links:
            return None
        self._attach_links.remove(name)
        Path(name).replace(name.removesuffix(".tmp"))
        return 0

    def listen(self, call: Syscall) -> None:
        if held := self._held.pop(inode := _inode_of(call), None):
            with held[0] as ours:
                self._listeners.add(inode)
                if isinstance(name := ours.getsockname(), bytes):
                    self._abstract_names.add(name)

    def take(self, call: Syscall) -> socket.socket | None:
        """Give up the socket that a call is about to connect."""
        held = self._held.pop(_inode_of(call), None)
        return held[0] if held else None

    def connect(self, call: Syscall, ours: socket.socket | None) -> int | None:
        if ours is None:
            if self._allow_network:
                return None
            raise failure(errno.ENETUNREACH)
        with ours:
            address = _address(call)
            if ours.family != socket.AF_UNIX:
                address = self._own_listener(address, ours.family)
            elif self._allow_network and not _path(address).startswith(("/tmp/", "/proc/")):
                return None
            elif _path(address):
                with self._files.opened(call, CURRENT_FOLDER, _path(address)) as path:
                    address = struct.pack("H", socket.AF_UNIX) + os.fsencode(path)
                    return checked(libc.connect(ours.fileno(), address, len(address)))
            elif address[2:] not in self._abstract_names:
                raise failure(errno.ECONNREFUSED)
            return checked(libc.connect(ours.fileno(), address, len(address)))

    def _own_listener(self, address: bytes, family: int) -> bytes:
        """Return the real address of the sandbox's listener at `address`, or raise as an empty network would."""
        host = address[4:8] if family == socket.AF_INET else address[8:24]
        if address[:2] != struct.pack("H", family) or not _THIS_HOST.fullmatch(host):
            raise failure(errno.ENETUNREACH)
        port = self._ports.get(wanted := int.from_bytes(address[2:4]), wanted)
        if not ((listeners := _listeners_on(port)) and listeners <= self._listeners):
            raise failure(errno.ECONNREFUSED)
        return _with_port(address, port)


def _listeners_on(port: int) -> set[int]:
    found: set[int] = set()
    for table in filter(Path.exists, (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))):
        with table.open() as lines:
            rows = map(str.split, itertools.islice(lines, 1, None))
            listening = itertools.takewhile(lambda row: row[3] == _LISTENING, rows)  # They come first.
            found.update(int(row[9]) for row in listening if row[1].endswith(f":{port:04X}"))
    return found


def _inode(path: Path) -> int:
    try:
        return path.stat().st_ino
    except OSError:
        return 0


def _inode_of(call: Syscall) -> int:
    return _inode(Path(f"/proc/{call.thread}/fd/{call.integers[0]}"))


def _address(call: Syscall) -> bytes:
    return call.read(1, min(max(call.integers[2], 0), 128))


def _path(address: bytes) -> str:
    return os.fsdecode(address[2:].partition(b"\0")[0])


def _with_port(address: bytes, port: int) -> bytes:
    return address[:2] + port.to_bytes(2) + address[4:]
