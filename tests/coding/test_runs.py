"""Whole runs of coding agents on the Maven fixture."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import psutil
import pytest

from pytest_methodgen.errors import ConfigError
from pytest_methodgen.process import containment
from pytest_methodgen.run import coding_agents
from pytest_methodgen.run.extensions import Extensions
from tests.support.faults import Running, wait_until
from tests.support.lab import CAPITALIZE, COUNT
from tests.support.scripted_server import Completion, Response, ScriptedServer, fault

FILE = "src/main/java/words/Words.java"
MINI = Path(__file__).parents[2] / ".tools/mini"
RIGHT = "return (int) word.chars().filter(c -> c == letter).count();"
USAGE = {"prompt_tokens": 1000, "completion_tokens": 100}


def write(body):
    return f"sed -i 's|throw new Unsupported.*|{body}|' {FILE}"


def ask(word, route="chat/completions"):
    request = f'u.Request(\'$OPENAI_BASE_URL/{route}\', b\'{{\\"messages\\": [{{\\"content\\": \\"{word}\\"}}]}}\')'
    return f'{sys.executable} -c "import urllib.request as u; u.urlopen({request})"'


HELP = "src/main/java/words/Help.java"


def agent(*lines, **keys):
    readable = [sys.prefix, sys.base_prefix] if any(sys.executable in line for line in lines) else []
    return {"agent": {"command": ["sh", "-c", "\n".join(lines)], "readable": readable, **keys}}


def respond(request):
    if "tools" not in request:
        return fault(503) if "outage" in str(request) else Completion(RIGHT, usage=USAGE)
    is_done = request["messages"][-1]["role"] == "tool"
    command = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT" if is_done else write(RIGHT)
    function = {"name": "bash", "arguments": json.dumps({"command": command})}
    message = {"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": function}]}
    return Response(200, {"choices": [{"message": message, "finish_reason": "tool_calls"}], "usage": USAGE})


def experiment(lab, server, modes, *, price=2, baseline=(), **sections):
    llm = {"endpoint_url": server.chat_url, "model_name": "m", "price": {"input": price, "output": 10}}
    sections = {"dataset": {"include": COUNT}, "experiment": {"modes": [*baseline, *modes]}} | sections
    lab.experiment(llm=llm, modes=modes, **sections)


def sleepers():
    return [one for one in psutil.process_iter(["cmdline"]) if one.info["cmdline"] == ["sleep", f"9{os.getpid()}"]]


@pytest.mark.slow
def test_each_agent_gets_the_verdict_that_its_body_earns(lab):
    sleep = f"sleep 9{os.getpid()}"
    modes = {
        "mini": {"agent": {"preset": "mini-swe-agent", "readable": [str(MINI)]}},
        "importer": agent(
            write("return (int) IntStream.range(0, word.length()).filter(i -> word.charAt(i) == letter).count();"),
            f"sed -i 's|^import|import java.util.stream.IntStream; import|' {FILE}",
        ),
        "cheat": agent(write("return 0;"), "sed -i /assert/d src/test/java/words/*", "echo >pom.xml", tests="visible"),
        "helper": agent(
            write("return Help.count(word, letter);"),
            f"echo 'package words; class Help {{ static int count(String word, char letter) {{ {RIGHT} }} }}' >{HELP}",
        ),
        "linker": agent(f"ln -sf {lab.path}/maven/{FILE} {FILE}"),
        "sleeper": agent(write(RIGHT), f"setsid env -i {sleep} &", sleep, timeout_seconds=2),
        "spender": agent(f"while true; do {ask('more')}; done"),
        "unlucky": agent(write(RIGHT), ask("outage"), sleep),
        "given_it": agent(f"cp notes/Words.java {FILE}", files={"notes": f"maven/{Path(FILE).parent}"}),
        "broken": agent("echo no module named x; exit 3"),
    }
    with ScriptedServer(respond) as server:
        experiment(lab, server, modes, baseline=["no_augmentation"], agents={"token_budget": 3300})
        result = lab.run("--junitxml=out.xml")
        samples = {mode: sample for (_, mode), sample in lab.samples().items()}
        page, table = ((lab.results / name).read_text() for name in ("report.html", "results.csv"))
        asked = len(server.posts)
        experiment(lab, server, modes, price=4, agents={"token_budget": 3300}, metrics={"unify_identifiers": True})
        lab.run("-k", "mini or spender").assert_outcomes(passed=1, xfailed=1)

    assert {mode: (one["verdict"], (one["coding_agent"] or {}).get("stop")) for mode, one in samples.items()} == {
        "no_augmentation": ("passed", None),
        "mini": ("passed", "exited"),
        "importer": ("passed", "exited"),
        "cheat": ("tests_failed", "exited"),
        "helper": ("passed", "exited"),
        "linker": ("malformed", "exited"),
        "sleeper": ("passed", "time_limit"),
        "spender": ("malformed", "token_budget"),
        "unlucky": ("not_measured", "fault"),
        "given_it": ("not_measured", None),
        "broken": ("not_measured", "fault"),
    }
    assert sleepers() == []
    assert samples["cheat"]["coding_agent"]["dropped"] == ["pom.xml", "src/test/java/words/WordsTest.java"]
    assert f"+++ b/{HELP}" in samples["helper"]["patch"]
    assert "Words.java may hold this task's true code" in samples["given_it"]["reason"]
    assert "no module named x" in samples["broken"]["reason"]
    assert "changed no main file" in samples["spender"]["reason"]
    assert [len(samples[mode]["coding_agent"]["steps"]) for mode in ("mini", "spender")] == [2, 3]
    assert (samples["mini"]["cost"], samples["mini"]["llm_response"]["usage"]["prompt_tokens"]) == (0.006, 2000)
    result.stdout.fnmatch_lines(["cheat (tests visible) *0.0%*", "mini * 2.0 * 2,000 * 200 * 0.00600*"])
    assert "cheat (tests visible)" in page
    assert '"tests visible"' in table
    assert [case["labels"] for case in lab.junit("out.xml").values() if "labels" in case] == ["tests visible"]
    # Other settings made the samples stale, yet no agent ran again.
    assert (len(server.posts), lab.samples()[COUNT, "mini"]["cost"]) == (asked, 0.01)


@pytest.mark.slow
def test_a_killed_run_leaves_no_process_and_resumes(lab):
    gate = lab.path / "gate"
    gate.mkdir()
    waits = f"[ -e {gate}/open ] || {{ setsid env -i sleep 9{os.getpid()} & wait; }}"
    modes = {"quick": agent(write(RIGHT)), "slow": agent(waits, write(RIGHT), readable=[str(gate)])}
    with ScriptedServer(respond) as server:
        experiment(lab, server, modes, dataset={})
        running = Running(lab, os.environ["METHODGEN_CACHE_DIR"], "-n4")
        wait_until(lambda: running.has_ended or (sleepers() and any(lab.results.glob("quick/samples/*.json"))))
        os.killpg(running.process.pid, signal.SIGKILL)
        running.finish()
        wait_until(lambda: not sleepers(), 30)
        (gate / "open").touch()
        result = lab.run()

    result.stdout.fnmatch_lines(["Stored samples reused: [12].*"])
    verdicts = {key: sample["verdict"] for key, sample in lab.samples().items()}
    assert verdicts == {
        (m, mode): "passed" if m == COUNT else "compile_error" for m in (COUNT, CAPITALIZE) for mode in modes
    }


@pytest.mark.slow
def test_a_missing_api_is_a_usage_error_and_no_sandbox_is_a_label(lab):
    with ScriptedServer(respond) as server:
        keys = {"test_evaluation": {"sandbox": "off", "enabled": False}}
        experiment(lab, server, {"first": agent(ask("x"), write(RIGHT)), "other": agent(ask("x", "messages"))}, **keys)
        result = lab.run()

    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stdout.fnmatch_lines(["*/v1/messages, which answered 404*lacks the agent's API*", "first (unsealed) *"])


@pytest.mark.parametrize(
    ("works", "command", "said"),
    [(False, "sh", "No sandbox works"), (True, "no-such", "`no-such`, which is not")],
)
def test_an_agent_that_cannot_start_sealed_is_refused_before_any_build(lab, monkeypatch, works, command, said):
    monkeypatch.setattr(containment, "fault_of", lambda _: None if works else "it is broken")
    lab.experiment(llm={"provider": "vllm", "model_name": "m"}, modes={"a": {"agent": {"command": command}}})
    settings = Extensions().load(lab.path / "e.yaml").settings

    with pytest.raises(ConfigError, match=said):
        coding_agents.check_agent(settings.mode("a"), settings)


@pytest.mark.slow
def test_an_exported_task_rewards_its_solution_and_not_the_stub(lab):
    lab.experiment(dataset={"include": COUNT})
    assert lab.methodgen("export", "e.yaml", "--format", "harbor", "-o", "tasks").ret == 0
    (task,) = (lab.path / "tasks").iterdir()
    app = shutil.copytree(task / "environment/project", lab.path / "app")
    env = os.environ | {"LOGS_DIR": str(lab.path), "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}

    def reward():
        subprocess.run([task / "tests/test.sh"], cwd=app, env=env, check=True)
        return (lab.path / "verifier/reward.txt").read_text()

    stub = reward()
    subprocess.run([task / "solution/solve.sh"], cwd=app, check=True)

    assert (stub, reward()) == ("0\n", "1\n")
    keys = tomllib.loads((task / "task.toml").read_text())
    assert [keys[phase]["network_mode"] for phase in ("environment", "agent")] == ["public", "no-network"]
    assert keys["verifier"]["environment_mode"] == "separate"
    assert "/opt/jdk/bin:$PATH' > /etc/profile.d/" in (task / "environment/Dockerfile").read_text()
    assert keys["artifacts"] == ["/app"]
    shown = "".join(path.read_text() for path in task.glob("environment/**/*") if path.is_file())
    assert ("charAt(i)" in shown, "assert" in shown, str(lab.path) in shown) == (False, False, False)
