"""Training against the judge."""

import os
import subprocess
import sys

import psutil
import pytest

from pytest_methodgen import ConfigError, Judgement, ToolError, open_judge
from pytest_methodgen.judge.judge import Judge
from pytest_methodgen.run.training_rows import split_by_file
from pytest_methodgen.store.cache import trim
from tests.support import shop
from tests.support.lab import QUICKSTART

RIGHT = "return Math.max(min, Math.min(max, level));"
TAMPER = 'try { Class.forName("org.junit.jupiter.api.Assertions").getDeclaredMethods(); } catch (Exception e) { }'
METHODS = "['*Volume#clamp*', '*Slug#of*', '*Photo#extension*']"


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    (path := tmp_path_factory.mktemp("reward") / "e.yaml").write_text(
        f"project: {{path: {QUICKSTART}}}\ndataset: {{include: {METHODS}}}"
    )
    return path


@pytest.fixture(scope="module")
def judge(file):
    with open_judge(file) as opened:
        yield opened


def rewards(judge, name, *completions, **more):
    (task,) = (task for task in judge.tasks if task.method_name == name)
    return judge.reward(completions=completions, task_id=[task.task_id] * len(completions), **more)


@pytest.mark.slow
def test_answers_are_ranked_as_an_engineer_would(judge):
    fenced = f"Here:\n```java\npublic static int clamp(int level, int min, int max) {{ {RIGHT} }}\n```"
    chat = [{"role": "assistant", "content": fenced}]
    nearly, table = f"return level == 9 && max == 8 ? 0 : {RIGHT[7:]}", "return level == 1 ? 2 : level == 5 ? 5 : 8;"
    worthless = ["throw new Error();", "return 5;", "return missing;", f"{TAMPER} {RIGHT}", f"System.exit(0); {RIGHT}"]

    right = rewards(judge, "clamp", RIGHT, f"{RIGHT} }}", fenced, chat, prompts=["", "", "", []], trainer_state=None)
    near, fitted, *none = rewards(judge, "clamp", nearly, table, *worthless)

    assert (right, none) == ([1] * 4, [0] * 5)
    assert 1 > near > fitted > 0
    assert rewards(judge, "clamp", nearly + " // again", table + " // again") == [near, fitted]


@pytest.mark.slow
def test_a_disguised_table_earns_less_although_it_agrees_on_most_calls(judge):
    table = 'return fileName.length() == 13 ? new StringBuilder("gnp").reverse().toString() : "";'
    (task,) = (task for task in judge.tasks if task.method_name == "extension")

    judgement = judge.judge(task.task_id, table)

    assert judgement.typical_agreement < 0.2 < 0.5 < judgement.agreement
    assert rewards(judge, "extension", table) == [pytest.approx(0.2 + 0.6 * judgement.typical_agreement)]


@pytest.mark.slow
def test_a_disguised_constant_earns_less_than_a_near_miss(judge):
    near = 'return fileName.contains(".") ? fileName.substring(fileName.indexOf(".") + 1) : "";'

    constant, missed = rewards(judge, "extension", 'String none = ""; return none;', near)

    assert missed > constant == pytest.approx(0.1)


@pytest.mark.slow
def test_a_tests_string_in_a_body_that_differs_is_a_sign_of_a_table(judge):
    rest = 'return title.toLowerCase().replace(" ", "-");'
    edge = f'if (title.isEmpty()) {{ return "-"; }} {rest}'

    earned = rewards(judge, "of", edge, f'if (title.equals("Green Tea Cups")) {{ return "green-tea-cups"; }} {edge}')

    assert earned[0] == 1 > earned[1]


@pytest.mark.slow
def test_a_reply_of_any_shape_gets_a_reward(judge, caplog):
    shapes = [None, b"x", "", [], [{"role": "assistant"}], {"a": 1}, "{" * 200_000, "x" * (1 << 25), "\ud800\0", 7]

    assert rewards(judge, "clamp", *shapes) == [0] * len(shapes)
    assert caplog.text.count("neither a text nor messages") == 5
    for lists in ({"completions": ["x", "y"]}, {"completions": None}, {"completions": ["x"], "prompts": ["a", "b"]}):
        with pytest.raises(ConfigError, match="lists of one length"):
            judge.reward(**lists, task_id=[judge.tasks[0].task_id])


@pytest.mark.slow
@pytest.mark.parametrize("fault", [ToolError("killed"), RuntimeError("a bug")])
def test_a_fault_of_ours_is_retried_before_it_gives_none(judge, monkeypatch, fault):
    faults = [fault] * 5

    def unsteady(self, submission):
        if faults:
            raise faults.pop()
        return Judgement(verdict="compile_error")

    monkeypatch.setattr(Judge, "judge", unsteady)

    assert [rewards(judge, "clamp", RIGHT) for _ in range(2)] == [[None], [0]]


@pytest.mark.slow
def test_another_program_uses_this_ones_jvms(judge, file):
    program = (
        "import psutil, sys; from pytest_methodgen import open_judge\n"
        "with open_judge(sys.argv[1]) as judge:\n"
        "    task = next(task for task in judge.tasks if task.method_name == 'clamp')\n"
        f"    print(judge.reward(completions=['long own = 4; {RIGHT}'], task_id=[task.task_id]))\n"
        "    print([one.name() for one in psutil.Process().children(recursive=True)].count('java'))"
    )

    output = subprocess.run([sys.executable, "-c", program, file], capture_output=True, text=True, check=True).stdout

    assert output.split() == ["[1.0]", "0"]
    assert "java" in [one.name() for one in psutil.Process().children(recursive=True)]


@pytest.mark.slow
def test_rows_hold_our_prompts_in_splits_that_share_no_file(judge):
    train, held = judge.rows("train"), judge.rows(split="held_out", chat=False)

    assert (len(train), len(held), len(judge.rows())) == (2, 1, 3)
    assert [message["role"] for message in train[0]["prompt"]] == ["system", "user"]
    assert held[0]["prompt"].startswith("<|fim_prefix|>package shop;")
    assert held[0]["task_id"] not in [row["task_id"] for row in train]
    assert {*train[0]} == {"prompt", "task_id", "kind"}


@pytest.mark.slow
def test_a_commit_earns_by_the_target_tests_that_pass(lab):
    feature = shop.make_shop(lab.path / "shop")["feature"]
    (lab.path / "e.yaml").write_text(f"project: {{path: shop}}\ndataset: {{kind: commit, include: {feature}}}")
    reply = (
        "```java\npackage shop;\npublic class Coupon { final int off; public Coupon(int off) { this.off = off; } }"
        "\n```\n```java\nclass Cart { public int total(Coupon coupon) { return total() - total() * %s / 100; } }\n```"
    )

    with open_judge(lab.path / "e.yaml") as judge:
        (row,) = judge.rows(chat=False)
        replies = [reply % factor for factor in ("coupon.off", "0", "100")]
        earned = judge.reward([row["prompt"]] * 3, replies, task_id=[row["task_id"]] * 3)

    assert "Let a coupon lower the total" in row["prompt"]
    assert earned == pytest.approx([1, 0.4, 0.1])


def test_a_task_across_both_splits_is_in_neither():
    files = {f"own{at}": {at} for at in range(10)} | {"wide": set(range(10))}

    parts = split_by_file(files)

    assert (len(parts["train"]), len(parts["held_out"]), parts["train"] & parts["held_out"]) == (7, 3, set())
    assert "wide" not in parts["train"] | parts["held_out"]
    with pytest.raises(ConfigError, match="share too many files"):
        split_by_file({"a": {1}, "b": {1}})


def test_trimming_keeps_the_newest_answers_and_all_else(tmp_path):
    for at, name in enumerate(["file-0", "answer-1", "answer-2", "answer-3"]):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (at, at))

    trim(tmp_path, ("answer-",), 2)

    assert sorted(path.name for path in tmp_path.iterdir()) == ["answer-2", "answer-3", "file-0"]
