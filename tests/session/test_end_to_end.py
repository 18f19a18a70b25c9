import shutil

import pytest

from tests.support.java import snapshot
from tests.support.lab import CAPITALIZE, COUNT, PROJECTS, REVERSE, RIGHT, right_answer
from tests.support.real_servers import SERVED_NAME, llama_server
from tests.support.scripted_server import ScriptedServer

pytestmark = pytest.mark.slow

MODES = ("no_augmentation", "ordered_augmentation", "shuffled_augmentation")
PARSE = "units.Lengths#parse(java.lang.String)"
RIGHT_PARSE = 'return Integer.parseInt(text.replaceAll("[a-z]", "")) * (text.endsWith("cm") ? 10 : 1); }'


# Gradle's build judge is slow, and tests/judge/test_unseen.py gets each verdict from it.
@pytest.mark.parametrize(
    ("judge", "project", "method", "right", "test"),
    [
        ("fast", "maven", COUNT, RIGHT[COUNT], "words.WordsTest"),
        ("build", "maven", COUNT, RIGHT[COUNT], "words.WordsTest"),
        ("fast", "gradle", PARSE, RIGHT_PARSE, "report.TotalTest"),
    ],
    ids=["maven-fast", "maven-build", "gradle-fast"],
)
def test_a_right_a_wrong_and_a_broken_reply_get_their_verdicts(lab, judge, project, method, right, test):
    shutil.copytree(PROJECTS / project, lab.path / project, dirs_exist_ok=True)
    before = snapshot(lab.path / project)
    bodies = (right, "return 2; }", "return missing; }")
    lab.experiment(
        replies=[(method, body, mode) for body, mode in zip(bodies, MODES, strict=True)],
        project={"path": project},
        dataset={"include": [method]},
        experiment={"modes": list(MODES)},
        test_evaluation={"judge": judge},
    )

    result = lab.run("--junitxml=out.xml")

    result.assert_outcomes(passed=1, xfailed=2)
    assert result.ret == 0
    result.stdout.fnmatch_lines(
        [f"{mode} * 1  *{rate} *" for mode, rate in zip(MODES, ("100.0%", " 0.0%", " 0.0%"), strict=True)]
    )
    passed, wrong, broken = (lab.samples()[method, mode] for mode in MODES)
    assert [s["verdict"] for s in (passed, wrong, broken)] == ["passed", "tests_failed", "compile_error"]
    assert [s["metrics"]["compilable"] for s in (passed, wrong, broken)] == [True, True, False]
    assert {s["judge_route"] for s in (passed, wrong, broken)} == {judge}
    assert passed["test_eval"]["tests_passed"] > 0
    assert wrong["test_eval"]["failed_test_names"][0].startswith(test)
    messages = {case["verdict"]: case.get("message") for case in lab.junit("out.xml").values()}
    assert test in messages["tests_failed"]
    assert "cannot find symbol" in messages["compile_error"]
    assert broken["reason"].endswith("cannot find symbol: variable missing")
    assert "workspaces" not in messages["compile_error"]
    assert snapshot(lab.path / project) == before


def without_timings(value):
    if isinstance(value, dict):
        return {key: without_timings(item) for key, item in value.items() if not str(key).endswith("_ms")}
    return [without_timings(item) for item in value] if isinstance(value, list) else value


def test_two_workers_give_what_a_serial_run_gives(lab):
    def respond(request):
        return right_answer(request) if "Method invocations" in request["prompt"] else "return null; }"

    with ScriptedServer(respond) as server:
        lab.experiment(server=server, experiment={"modes": list(MODES)})
        serial = lab.run("--junitxml=serial.xml", "--methodgen-output-dir=serial")
        parallel = lab.run("--junitxml=parallel.xml", "--methodgen-output-dir=parallel", "-n2", "--methodgen-fresh")

    serial.assert_outcomes(passed=4, xfailed=2)
    parallel.assert_outcomes(passed=4, xfailed=2)
    one, two = lab.path / "serial", lab.path / "parallel"
    assert without_timings(lab.samples(one)) == without_timings(lab.samples(two))
    for name in ("summary.json", "dataset.json", "no_augmentation/aggregate.json", "comparison_table.txt"):
        assert (one / name).read_bytes() == (two / name).read_bytes()
    cases = lab.junit("parallel.xml")
    assert cases == lab.junit("serial.xml")
    assert all(
        {"method_id", "mode", "verdict", "em", "es", "iou", "test_pass"} <= case.keys() for case in cases.values()
    )


SPY = """
import sys

def spy(event, arguments):
    if event == "subprocess.Popen":
        with open("started.txt", "a") as log:
            print(arguments[1], file=log)

sys.addaudithook(spy)
"""


def test_a_second_run_makes_no_request_and_starts_no_build(lab):
    with ScriptedServer(right_answer, window=4096) as server:
        lab.experiment(server=server, llm={"context_window": None}, experiment={"modes": ["no_augmentation"]})
        lab.run("--junitxml=first.xml").assert_outcomes(passed=2)
        asked = len(server.requests)
        lab.pytester.makeconftest(SPY)

        second = lab.run("--junitxml=second.xml")

        assert len(server.requests) == asked
    second.assert_outcomes(passed=2)
    second.stdout.fnmatch_lines(["*window 4096*", "Stored samples reused: 2*"])
    started = (lab.path / "started.txt").read_text()
    assert "bwrap" in started
    assert "mvn" not in started
    assert "bin/java" not in started
    assert lab.junit("first.xml") == lab.junit("second.xml")


def test_a_method_that_no_test_runs_is_rejected_or_only_compiled(lab):
    lab.experiment(replies=RIGHT.items(), experiment={"modes": ["no_augmentation"]})
    lab.run().assert_outcomes(passed=2)
    assert {method["method_id"] for method in lab.json("dataset.json")["methods"]} == {CAPITALIZE, COUNT}
    assert lab.json("dataset.json")["funnel"]["extraction.require_test_coverage"] == 1

    lab.run("--methodgen-set", "extraction.require_test_coverage=false").assert_outcomes(passed=3)

    sample = lab.samples()[REVERSE, "no_augmentation"]
    assert (sample["verdict"], sample["metrics"]["test_pass"]) == ("compiled", None)


def test_a_real_llama_server_writes_a_body(lab):
    with llama_server(window=2048) as url:
        lab.experiment(
            llm={"endpoint_url": url, "model_name": SERVED_NAME, "prompt_format": "prefix", "max_tokens": 48},
            dataset={"include": [COUNT]},
            experiment={"modes": ["no_augmentation"]},
        )
        result = lab.run()

    assert result.ret == 0
    result.stdout.fnmatch_lines(["*window 2048*"])
    sample = lab.samples()[COUNT, "no_augmentation"]
    assert sample["reply"].strip()
    assert sample["llm_response"]["usage"]["completion_tokens"] > 0
    assert sample["verdict"] != "not_measured"


def test_the_key_reaches_the_endpoint_and_nothing_else(lab, monkeypatch):
    monkeypatch.setenv("MY_KEY", "s3cret-value")
    body = 'if (System.getenv("MY_KEY") != null) throw new Error(System.getenv("MY_KEY")); ' + RIGHT[COUNT]
    with ScriptedServer(lambda request: body) as server:
        lab.experiment(
            server=server,
            llm={"api_key_env": "MY_KEY"},
            dataset={"include": [COUNT]},
            experiment={"modes": ["no_augmentation"]},
        )
        result = lab.run()

    result.assert_outcomes(passed=1)
    assert server.requests[-1].headers["authorization"] == "Bearer s3cret-value"
    assert not [path for path in lab.path.rglob("*") if path.is_file() and b"s3cret-value" in path.read_bytes()]
