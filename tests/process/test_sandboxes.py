"""What a process can do in each sandbox. Every file, socket and process that it aims at is the test's own."""

import os
import socket
import subprocess
import sys
import textwrap
import uuid

import psutil
import pytest

from pytest_methodgen.process.child import run
from pytest_methodgen.process.containment import Containment
from pytest_methodgen.process.mounts import PYTHON, SYSTEM_FOLDERS, TMP, Mounts, python_files
from tests.support.java import snapshot, write_files

PRELUDE = """
import os, signal, socket, subprocess, sys
from pathlib import Path
def works(attempt):
    try:
        attempt()
    except OSError:
        return False
    return True
def connects(address, family=socket.AF_INET):
    return socket.socket(family).connect_ex(address) == 0
"""


@pytest.fixture(params=["bubblewrap", "landlock"])
def inside(request, tmp_path):
    """Run a script in `own`, with `shown` readable beside it, and return the words that it prints."""
    files = {"shown/a.txt": "a", "shown/deep/b.txt": "b", "shown/deep/secret.txt": "s", "shown/vault/c.txt": "c"}
    write_files(tmp_path, files | {"other/d.txt": "d", "own/e.txt": "e", "tmp/f.txt": "f"})

    def printed(script, *, allow_network=False):
        mounts = Mounts()
        mounts.show([*SYSTEM_FOLDERS, *python_files(), tmp_path / "shown"])
        mounts.hide([tmp_path / "shown/deep/secret.txt", tmp_path / "shown/vault"])
        mounts.writable(TMP, tmp_path / "tmp")
        mounts.writable(tmp_path / "own", tmp_path / "own")
        containment = Containment(request.param, allow_network)
        argv = [PYTHON, "-I", "-S", "-c", PRELUDE + textwrap.dedent(script)]
        done = run(containment.command(argv, mounts, tmp_path / "own"), env=containment.environment(), timeout=300)
        assert done.code == 0, done.output
        return done.output.split()

    return printed


def test_only_what_is_shown_can_be_read(inside, tmp_path):
    (tmp_path / "shown/link").symlink_to(tmp_path / "other/d.txt")
    names = "shown/a.txt shown/deep/b.txt shown/deep/secret.txt shown/vault/c.txt other/d.txt shown/link own/e.txt"

    read = inside(f"""
        for name in {names.split()}:
            works(lambda: print(Path("..", name).read_text()))
        works(lambda: os.link("../other/d.txt", "mine") or print(Path("mine").read_text()))""")

    assert read == ["a", "b", "e"]


def test_files_change_only_in_its_own_folder(inside, tmp_path):
    before, status = snapshot(tmp_path / "shown"), (tmp_path / "shown/a.txt").stat()

    worked = inside("""
        os.symlink("../shown/a.txt", "link")
        changes = [
            lambda name: open(name, "a"),
            lambda name: os.truncate(name, 0),
            lambda name: os.chmod(name, 0o700),
            lambda name: os.fchmod(os.open(name, os.O_RDONLY), 0o711),
            lambda name: os.chown(name, os.getuid(), -1),
            lambda name: os.utime(name, (5, 5)),
        ]
        for name in ("../shown/a.txt", "link", "e.txt"):
            print(sum(works(lambda: change(name)) for change in changes))
        print(works(lambda: os.rename("../shown/a.txt", "taken")), works(lambda: os.mkdir("../shown/new")))""")

    assert worked == ["0", "0", "6", "False", "False"]
    assert snapshot(tmp_path / "shown") == before
    assert (tmp_path / "shown/a.txt").stat().st_ctime_ns == status.st_ctime_ns
    assert ((own := (tmp_path / "own/e.txt").stat()).st_mode & 0o777, own.st_mtime) == (0o711, 5)


def test_no_socket_outside_is_reached(inside, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path / "other")  # The whole path would be too long for an address.
    abstract = f"\0{uuid.uuid4().hex}"
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.create_server("service", family=socket.AF_UNIX),
        socket.create_server(abstract, family=socket.AF_UNIX),
    ):
        udp.bind(("127.0.0.1", 0))
        script = f"""
            works(lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", {udp.getsockname()}))
            print(connects({tcp.getsockname()}), connects({abstract!r}, socket.AF_UNIX))"""
        more = f"""
            print(connects("../other/service", socket.AF_UNIX))
            print(works(lambda: socket.socket().sendto(b"x", socket.MSG_FASTOPEN, {tcp.getsockname()})))"""

        assert inside(script + more) == ["False"] * 4
        with pytest.raises(BlockingIOError):
            udp.recv(1, socket.MSG_DONTWAIT)
        assert inside(script, allow_network=True) == ["True", "True"]
        assert udp.recv(1) == b"x"


def test_its_processes_reach_each_other_even_on_a_port_that_is_taken_outside(inside):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        printed = inside(f"""
            for address, family in ({taken.getsockname()}, socket.AF_INET), ("here", socket.AF_UNIX):
                with socket.create_server(address, family=family) as server:
                    client = f"import socket; s = socket.socket({{family}}); s.connect({{address!r}}); s.send(b'hello')"
                    subprocess.run([sys.executable, "-I", "-S", "-c", client], check=True)
                    print(server.accept()[0].recv(5).decode(), works(lambda: socket.socket(family).bind(address)))
                print(connects(address, family))""")

    assert printed == ["hello", "False", "False"] * 2


def test_other_processes_are_out_of_reach_and_its_own_end_with_it(inside, tmp_path):
    mark = uuid.uuid4().hex
    waiting = [sys.executable, "-c", "import sys; sys.stdin.read()"]
    with subprocess.Popen(
        waiting, stdin=subprocess.PIPE, cwd=tmp_path / "other", env=os.environ | {"KEY": "k"}
    ) as other:
        printed = inside(f"""
            print(*(works(Path("/proc/{other.pid}", name).read_bytes) for name in ("environ", "cwd/d.txt")))
            print(works(lambda: open("/proc/{other.pid}/fd/0")), works(lambda: os.kill({other.pid}, signal.SIGKILL)))
            sleeper = [sys.executable, "-I", "-S", "-c", "import signal; signal.pause()", "{mark}"]
            own, left = (subprocess.Popen(sleeper, env={{}}, start_new_session=True) for _ in range(2))
            os.killpg(own.pid, signal.SIGTERM)
            print(own.wait())""")

        assert printed == ["False"] * 4 + ["-15"]
        assert other.poll() is None
    assert not [one for one in psutil.process_iter(["cmdline"]) if mark in (one.info["cmdline"] or ())]
