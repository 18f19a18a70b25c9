import gzip
import json

import pytest
from click.testing import CliRunner

from pytest_methodgen.cli import main
from tests.support.agents import script, suite
from tests.support.scripted_server import ScriptedServer

PROBLEM = {
    "task_id": "Java/7",
    "prompt": "import java.util.*;\nclass Solution {\n  int help() { return 2; }\n"
    "  /** Doubles. */\n  public int twice(int n) {\n",
    "canonical_solution": "    return n * help();\n  }\n}",
    "test": "public class Main { public static void main(String[] a) {\n"
    "  if (!List.of(new Solution().twice(4)).contains(8)) throw new AssertionError(); } }",
}
LINE = json.dumps(PROBLEM) + "\n"


@pytest.mark.slow
def test_the_problems_become_a_project_and_an_experiment_that_runs_all_strategies(lab):
    (lab.path / "he.jsonl.gz").write_bytes(gzip.compress(LINE.encode()))
    assert lab.methodgen("init", "--humaneval", "he.jsonl.gz", "-o", "e.yaml").ret == 0
    with ScriptedServer(script(["return n + n;"], [suite(one="assertEquals(2, new Solution().twice(1));")])) as server:
        result = lab.run("-v", "--methodgen-set", f"llm.endpoint_url={server.chat_url}")
    result.assert_outcomes(passed=5)
    result.stdout.fnmatch_lines(["| Agents *| agentcoder *| single_agent *| compile_repair *| resample *|"])
    sample = lab.samples()["p007.Solution#twice(int)", "agentcoder"]
    assert "assertEquals(2" in sample["agent"]["turns"][1]["reply"]
    assert lab.json("summary.json")["agentcoder"]["agents"]["test_accuracy"] == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LINE + "{", "he.jsonl:2: this is not a line of JSON"),
        (LINE.replace("canonical_", ""), "`canonical_solution` is missing"),
        (LINE.replace("Java/", "Python/"), "Python/7 is not a Java problem"),
        (LINE * 2, "there twice"),
        ("\n", "holds no problem"),
        ("PAR1", "Parquet"),
    ],
)
def test_a_wrong_file_is_refused_and_nothing_is_written(tmp_path, monkeypatch, content, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "he.jsonl").write_text(content)
    result = CliRunner().invoke(main, ["init", "--humaneval", "he.jsonl"])
    assert message in result.output
    assert [path.name for path in tmp_path.iterdir()] == ["he.jsonl"]
