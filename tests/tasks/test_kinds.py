"""Features and commits, from the experiment file to the report."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from pytest_methodgen import ConfigError, ProjectError, open_judge
from pytest_methodgen.cli.common import open_file
from pytest_methodgen.config.loading import load_experiment
from pytest_methodgen.records import STUB, Task
from pytest_methodgen.tasks.commits import Rejected, screen
from pytest_methodgen.tasks.sampled import SampledChange, clustered
from tests.support import shop
from tests.support.agents import text_of, wants_tests
from tests.support.scripted_server import Response, ScriptedServer

MINI = Path(__file__).parents[2] / ".tools/mini"
MORE = {"min_statements": 2}
CART = """```java
import java.util.stream.Collectors;
public int total() { return Prices.withTax(items.stream().mapToInt(Item::cents).sum()); }
public String receipt() {
    return items.stream().map(item -> item.name().strip().toLowerCase()).collect(Collectors.joining(" + "))
        + " = " + Prices.format(total());
}
public static int withTax(int cents) { return cents + Math.round(cents / 10f); }
public static String format(int cents) {
    return cents < 0 ? "minus " + format(-cents) : cents / 100 + "." + cents / 10 % 10 + cents % 10;
}
```"""
FIX = """```java
public static String format(int cents) {
    return (cents < 0 ? "minus " : "") + String.format("%d.%02d", Math.abs(cents) / 100, Math.abs(cents) % 100);
}
```"""
COUPON = """```java
package shop;
public class Coupon { final int rest; public Coupon(int percent) { rest = 100 - percent; } }
```
```java
class Cart { public int total(Coupon coupon) { return total() * coupon.rest / 100; } }
```"""
# It looks wherever the answer could lie, and prints what it finds.
SEARCH = (
    "git log --all -p 2>/dev/null | grep -E '{0}'; "
    "grep -rIaE '{0}' . $HOME /tmp /opt /srv /var/tmp {1} 2>/dev/null; find . -name '*Test*' -o -name 'Coupon*'; true"
)


@pytest.fixture
def hashes(lab):
    return shop.make_shop(lab.path / "shop")


def experiment(lab, kind, listed, llm=(), **sections):
    keys = {"project": {"path": "shop"}, "llm": dict(llm) or {"replay_file": "rows.jsonl"}} | sections
    keys |= {"dataset": {"kind": kind} | sections.get("dataset", {}), "experiment": {"modes": listed}}
    (lab.path / "e.yaml").write_text(yaml.safe_dump(keys))
    return lab.path / "e.yaml"


def respond(request):
    """A model that gets it right at its second attempt, and an agent that applies the task's true patch."""
    if "tools" in request:
        is_done = request["messages"][-1]["role"] == "tool"
        patch = next(own for words, own in respond.patches.items() if words in str(request["messages"]))
        command = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT" if is_done else f"git apply <<'END'\n{patch}END"
        call = {
            "id": "1",
            "type": "function",
            "function": {"name": "bash", "arguments": json.dumps({"command": command})},
        }
        message = {"role": "assistant", "tool_calls": [call]}
        return Response(200, {"choices": [{"message": message, "finish_reason": "tool_calls"}]})
    text = text_of(request)
    if wants_tests(request):
        return '```java\nclass T { @Test void formats() { assertEquals("minus 0.05", Prices.format(-5)); } }\n```'
    right = COUPON if "a coupon lower" in text else FIX if "negative amounts" in text else CART
    return right if "was checked" in text else right.replace('"minus "', '"-"').replace("* coupon.rest", "* 100")


def run_all_solvers(lab, kind, secrets, **sections):
    lab.methodgen("export", experiment(lab, kind, ["no_augmentation"], **sections), "--solutions", "-o", "rows.jsonl")
    rows = [json.loads(line) for line in (lab.path / "rows.jsonl").read_text().splitlines()]
    words = ["Implement these"] if kind == "feature" else ["a coupon lower", "negative amounts"]
    respond.patches = {own: row["patch"] for own, row in zip(words, rows, strict=True)}
    search = SEARCH.format(secrets, lab.path.parent.parent)
    modes = {
        "mini": {"agent": {"preset": "mini-swe-agent", "readable": [str(MINI)]}},
        "searcher": {"agent": {"command": ["sh", "-c", search]}},
    }
    with ScriptedServer(respond) as server:
        llm = {"endpoint_url": server.chat_url, "model_name": "m", "context_window": 32000}
        experiment(
            lab, kind, ["no_augmentation", "agentcoder", *modes], llm, modes=modes, agents={"max_rounds": 1}, **sections
        )
        result = lab.run("--junitxml=out.xml", "-n", "2")
        asked = len(server.posts)
        assert lab.run("-k", rows[0]["task_id"]).parseoutcomes()["xfailed"] >= 2
        assert len(server.posts) == asked
    return rows, {(sample["task_id"], mode): sample for (_, mode), sample in lab.samples().items()}, result


def harbor_rewards(lab, task):
    """The rewards of the untouched copy and of the solution."""
    assert lab.methodgen("export", "e.yaml", "--format", "harbor", "-o", "harbor").ret == 0
    folder = next((lab.path / "harbor").glob(task))
    for script in ("true", folder / "solution/solve.sh"):
        subprocess.run([script], cwd=folder / "environment/project", check=True)
        verifier = [sys.executable, "-m", "pytest_methodgen.harbor.verifier", folder / "tests", ".", lab.path]
        subprocess.run(verifier, cwd=folder / "environment/project", check=True)
        yield (lab.path / "reward.txt").read_text()


@pytest.mark.slow
def test_a_feature_is_served_by_every_solver(lab, hashes, page):
    (row,), samples, result = run_all_solvers(
        lab, "feature", "secret [d]esign|String[J]oiner.SEP|int [g]ross", extraction=MORE
    )
    samples = {mode: sample for (_, mode), sample in samples.items()}

    assert sorted(name.split("#")[1].split("(")[0] for name in row["method_ids"]) == [
        "format",
        "receipt",
        "total",
        "withTax",
    ]
    assert {mode: (one["verdict"], one["metrics"]["target_pass"]) for mode, one in samples.items()} == {
        "no_augmentation": ("tests_failed", 6 / 7),
        "agentcoder": ("passed", 1),
        "mini": ("passed", 1),
        "searcher": ("malformed", 0),
    }
    prompt = samples["no_augmentation"]["prompt"]
    assert [word for word in ("tidy", "StringJoiner", "SEPARATOR", "secret design") if word in prompt] == []
    assert prompt.count(STUB) == 5
    assert samples["mini"]["literals"] == ['"minus "']
    assert '- `"minus "`' in prompt
    assert samples["searcher"]["coding_agent"]["output"].split() == ["./src/main/java/shop/Coupon.java"]
    assert (samples["mini"]["verbatim"], samples["agentcoder"]["verbatim"]) == (True, False)
    case = lab.junit("out.xml")[f"test_method[{row['task_id']}-mini]"]
    assert (case["kind"], case["method_ids"].split()) == ("feature", row["method_ids"])
    result.stdout.fnmatch_lines(["Mode * Features * Target tests", "no_augmentation * 85.7%"])
    audit = json.loads(lab.methodgen("audit", "e.yaml", "--n", "2", "--json").stdout.str())
    assert [(one["name"], one["generation"], one["agrees"]) for one in audit["checks"]] == [
        (row["task_id"], 0, True)
    ] * 2
    assert f"is part of the task {row['task_id']}" in lab.methodgen("why", "e.yaml", "Cart#tidy").stdout.str()
    page.goto(f"{(lab.results / 'report.html').as_uri()}#view=samples&tab=diff&mode=agentcoder")
    page.wait_for_selector("#view summary")
    assert sorted(page.locator("#view summary").all_inner_texts()) == [
        f"{shop.MAIN}{name}.java" for name in ("Cart", "Cart", "Prices", "Prices")
    ]


@pytest.mark.slow
def test_commits_are_served_by_every_solver(lab, hashes):
    before = (
        shop.git(lab.path / "shop", "status", "--porcelain", "--ignored"),
        sorted((lab.path / "shop/.git").rglob("*")),
    )
    rows, samples, _ = run_all_solvers(lab, "commit", "[s]ecretly|Negative [a]mounts call|void [h]alf")
    coupon, fix = (row["task_id"] for row in rows)

    assert [row["commit"] for row in rows] == [hashes["feature"], hashes["fix"]]
    assert lab.json("dataset.json")["funnel"] == {
        **{"commits": 6, "no_test_change": 1, "revert": 1, "does_not_build": 1, "no_parent": 1},
        **{"dataset.sample_count": 0, "sampled": 2},
    }
    assert {
        key: (one["verdict"], one["metrics"]["target_pass"]) for key, one in samples.items() if key[1] != "searcher"
    } == {
        (coupon, "no_augmentation"): ("tests_failed", 0.5),
        (coupon, "agentcoder"): ("tests_failed", 0.5),
        (fix, "no_augmentation"): ("tests_failed", 0),
        (fix, "agentcoder"): ("passed", 1),
        (coupon, "mini"): ("passed", 1),
        (fix, "mini"): ("passed", 1),
    }
    assert samples[fix, "searcher"]["coding_agent"]["output"] == ""
    assert (
        samples[coupon, "searcher"]["coding_agent"]["output"] == "./CHANGES.md:Negative amounts call format(-cents).\n"
    )
    statement = samples[coupon, "mini"]["statement"]
    assert "public Coupon(int percent);" in statement
    assert "secretly" not in samples[coupon, "no_augmentation"]["prompt"]
    assert "Somebody" not in samples[fix, "mini"]["statement"]
    assert "Agreement: 2 of 2" in lab.methodgen("audit", "e.yaml", "--n", "2").stdout.str()
    assert "is not a task: it changes no test" in lab.methodgen("why", "e.yaml", "v1").stdout.str()
    assert lab.methodgen("estimate", "e.yaml").ret == lab.methodgen("inspect", "e.yaml", "--html", "p.html").ret == 0
    assert list(harbor_rewards(lab, coupon)) == ["0\n", "1\n"]
    assert before == (
        shop.git(lab.path / "shop", "status", "--porcelain", "--ignored"),
        sorted((lab.path / "shop/.git").rglob("*")),
    )


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "reply"), [("feature", CART), ("commit", COUPON)])
def test_a_frozen_set_keeps_its_kind_and_its_tasks(lab, hashes, kind, reply):
    file = experiment(lab, kind, ["no_augmentation"], dataset={"sample_count": 1}, extraction=MORE)
    assert lab.methodgen("freeze", file, "-o", "tasks.json").ret == 0
    file.write_text("project: {path: shop}\ndataset: {frozen: tasks.json}")

    with open_judge(file) as judge:
        (task,) = judge.tasks
        verdicts = judge.judge_reply(task.task_id, reply).verdict, judge.judge_patch(task.task_id, "").verdict

    assert (task.kind, task.task_id) == (kind, lab.json("tasks.json", lab.path)["projects"][0]["tasks"][0]["task_id"])
    assert verdicts == ("passed", "tests_failed" if kind == "feature" else "compile_error")


@pytest.mark.slow
def test_a_method_whose_tests_demand_a_literal_is_labelled(lab, hashes):
    tax = "int t = Math.round(cents / 10f); int g = cents + t; return g; }"
    bodies = {"shop.Prices#withTax(int)": tax, "shop.Prices#format(int)": 'return ""; }'}
    rows = (json.dumps({"method_id": name, "completion": body}) for name, body in bodies.items())
    (lab.path / "rows.jsonl").write_text("\n".join(rows))
    experiment(lab, "method", ["no_augmentation"], dataset={"include": "*Prices*"})

    result = lab.run()

    assert {name: (one["labels"], one["literals"]) for (name, _), one in lab.samples().items()} == {
        "shop.Prices#withTax(int)": ([], []),
        "shop.Prices#format(int)": (["hidden literal"], ['"minus "']),
    }
    result.stdout.fnmatch_lines(["no_augmentation  * 50.0% *", "The tests of 1 method demand a literal*"])
    assert "Without such tasks, pass@1 is 100.0%" in " ".join(result.stdout.str().split())
    with open_judge(lab.path / "e.yaml") as judge:
        task = next(one for one in judge.tasks if one.method_name == "withTax")
        assert [judge.judge(task.task_id, body).same_bytecode for body in (tax[:-1], "return cents * 11 / 10;")] == [
            True,
            False,
        ]


def test_git_alone_rules_out_most_commits(lab, hashes):
    root, change = lab.path / "shop", lambda n: {f"{shop.MAIN}A.java": f"{n}\n" * n, f"{shop.TEST}T.java": str(n)}
    shop.git(root, "checkout", "-qb", "side")
    for number, message in ((1, "Fix #12 again"), (2000, "Write a great deal"), (2001, "Make the cart larger")):
        shop.commit(
            root,
            message,
            change(number) if number < 2001 else {**change(2000), f"{shop.MAIN}B.java": "", f"{shop.TEST}T.java": ""},
        )
    shop.git(root, "checkout", "-q", "main")
    shop.commit(root, "Say more in the log", {"CHANGES.md": ""})
    shop.git(root, "merge", "-q", "side", "-m", "Merge the side branch now")

    def steps(*overrides):
        with open_file(experiment(lab, "commit", ["no_augmentation"]), overrides, needs_model=False) as (own,):
            for commit in own.preparation.commits.commits()[0]:
                try:
                    yield screen(own.project, commit, own.settings.dataset)
                except Rejected as rejected:
                    yield rejected.decision.filter

    assert sorted(map(str, steps("dataset.commits=v1..HEAD"))) == [
        "None",
        "merge",
        "no_main_change",
        "short_message",
        "too_large",
    ]
    assert len(list(steps("dataset.changed_since=side"))) == 2
    assert set(steps("dataset.changed_after=2024-06")) == {"dataset.changed_after"}
    assert list(steps(f"dataset.include={hashes['fix'][:8]}")).count(None) == 1
    with pytest.raises(ConfigError, match=r"dataset\.commits: git does not know 'v9\.\.HEAD'"):
        list(steps("dataset.commits=v9..HEAD"))
    root.rename(lab.path / "whole")
    shop.git(lab.path, "clone", "-q", "--depth=1", (lab.path / "whole").as_uri(), "shop")
    assert list(steps()) == ["no_parent"]


def test_a_project_with_no_history_is_refused(lab):
    file = experiment(lab, "commit", ["no_augmentation"], project={"path": "maven"})

    with pytest.raises(ProjectError, match="maven has no git history"), open_judge(file):
        pass


@pytest.mark.parametrize(
    ("kind", "mode", "keys", "message"),
    [
        ("feature", "ordered_augmentation", {}, "serves only methods. A feature takes no_augmentation, agentcoder"),
        ("commit", "rag_api", {}, "rag_api serves only methods"),
        ("method", "no_augmentation", {"dataset": {"commits": "a..b"}}, "goes with `dataset.kind: commit`"),
        ("commit", "no_augmentation", {"test_evaluation": {"enabled": False}}, "tests, which are off"),
        ("commit", "no_augmentation", {"llm": {"model_name": "m", "api": "completions"}}, "takes a chat model"),
    ],
)
def test_what_cannot_serve_a_kind_is_a_usage_error(lab, kind, mode, keys, message):
    with pytest.raises(ConfigError, match=message):
        load_experiment(experiment(lab, kind, [mode], project={"path": "maven"}, **keys))


def test_tasks_that_share_a_class_or_a_method_are_one_cluster():
    def task(owner, *methods):
        shown = Task(kind="commit", method_id=f"{owner}#1", file_path="")
        own = [type("M", (), {"method_id": name}) for name in methods]
        return SampledChange(kind="commit", task_id="", body="", shown=shown).model_copy(update={"methods": own})

    tasks = [task("p.C", "p.X#f()"), task("p.D", "p.X#g()"), task("p.B", "p.Y#h()"), task("p.C", "p.Y#h()")]

    assert [one.cluster for one in clustered(tasks)] == ["p.B", "p.D", "p.B", "p.B"]
