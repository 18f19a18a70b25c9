import os
import shlex
import subprocess
import sys
import threading

import pytest

from tests.support.faults import PYTEST, Running, findings, mixed_answer, undisturbed, wait_until
from tests.support.scripted_server import ScriptedServer

pytestmark = pytest.mark.slow

FILLER = """
import os, pathlib, threading, time

DISK = pathlib.Path("disk").resolve()
(DISK / "filler").unlink(missing_ok=True)

def fill():
    os.system(f"cat /dev/zero >> '{DISK}/filler' 2>/dev/null")

def fill_once_the_tests_start():
    while not list(DISK.glob("cache/projects/*/workspaces/0/methodgen-exchange")):
        time.sleep(0.02)
    fill()

if os.environ["FILL"] == "survey":
    threading.Thread(target=fill_once_the_tests_start, daemon=True).start()

def pytest_methodgen_result():
    if os.environ["FILL"] == "items":
        fill()
"""


def test_a_full_disk_is_named_and_spoils_nothing(lab):
    disk = lab.pytester.mkdir("disk")
    with ScriptedServer(mixed_answer) as server:
        lab.experiment(server=server)
        expected = undisturbed(lab)
        lab.pytester.makeconftest(FILLER)
        command = shlex.join([*PYTEST, "e.yaml", "--methodgen-output-dir=disk/results"])
        script = (
            f'for FILL in survey items never; do export FILL; {command}; echo "exit $?"; done; cp -r disk/results .'
        )
        small_disk = ["bwrap", "--dev-bind", "/", "/", "--size", str(64 << 20), "--tmpfs", disk]
        env = {**os.environ, "METHODGEN_CACHE_DIR": str(disk / "cache")}
        done = subprocess.run([*small_disk, "sh", "-c", f"({script}) 2>&1"], env=env, capture_output=True, text=True)

    pytest.LineMatcher(done.stdout.splitlines()).fnmatch_lines(
        ["*No space left on device*", "exit 4", "*No space left on device*", "exit 1", "exit 0"]
    )
    assert "Traceback" not in done.stdout
    assert "INTERNALERROR" not in done.stdout
    assert findings(lab.path / "results") == expected


def test_an_endpoint_that_goes_away_stops_the_run_and_the_next_one_finishes_it(lab):
    asked, gone = [], threading.Event()

    def respond(request):
        asked.append(request)
        if len(asked) == 3:
            gone.set()
            wait_until(lambda: not gone.is_set())
        return mixed_answer(request)

    with ScriptedServer(respond) as server:
        lab.experiment(server=server)
        run = Running(lab, os.environ["METHODGEN_CACHE_DIR"])
        assert gone.wait(300)
        second = lab.run()
    gone.clear()
    code, output = run.finish()
    with ScriptedServer(respond, port=server.port):
        assert lab.run().ret == 0
        assert findings(lab.results) == undisturbed(lab)

    second.stderr.fnmatch_lines(["*Another run is writing to*"])
    assert code != 0
    assert "Cannot reach" in output
    assert all(asked.count(request) == 1 for request in asked)


OFFLINE = """
import subprocess, sys
from tests.support.faults import mixed_answer
from tests.support.scripted_server import ScriptedServer

with ScriptedServer(mixed_answer, port=int(sys.argv[1])):
    sys.exit(subprocess.call(sys.argv[2:]))
"""


def test_a_cache_serves_two_runs_at_once_then_one_offline_and_mends_itself(lab, request):
    cache = lab.path / "own cache"
    with ScriptedServer(mixed_answer) as server:
        lab.experiment(server=server)
        expected = undisturbed(lab)
        server.requests.clear()
        runs = {name: Running(lab, cache, f"--methodgen-output-dir={name}") for name in ("one", "other")}
        for name, run in runs.items():
            assert run.finish()[0] == 0, run.lines
            assert findings(lab.path / name) == expected
        assert all(server.posts.count(post) == 1 for post in server.posts)

    def run_offline(folder):
        env = {**os.environ, "METHODGEN_CACHE_DIR": str(cache), "PYTHONPATH": str(request.config.rootpath)}
        command = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", sys.executable, "-c", OFFLINE, str(server.port)]
        command += [*PYTEST, "e.yaml", "--methodgen-fresh", f"--methodgen-output-dir={folder}"]
        done = subprocess.run(command, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        assert findings(lab.path / folder) == expected
        return done.stdout

    assert "Building" not in run_offline("offline")

    for pattern in ("projects/*/built/*/target/classes/words/Words.class", "jars/junit*.jar", "helpers/runner*.jar"):
        data = bytearray((path := min(cache.glob(pattern))).read_bytes())
        data[len(data) // 2] ^= 0xFF
        path.write_bytes(data)
    for path in (*cache.glob("projects/*/methods-*.json"), *cache.glob("projects/*/admission-*/*.json")):
        path.write_bytes(path.read_bytes()[:10])

    assert "Building" in run_offline("mended")
