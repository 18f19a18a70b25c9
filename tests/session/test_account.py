"""One run on a project with red, skipped and lost tests, and a chat model that adds to the method."""

import csv

import pytest

from pytest_methodgen import open_judge
from tests.support.java import TEST_IMPORTS, pom, write_files

pytestmark = pytest.mark.slow

LISTS = """package p;
public class Lists {
    public static int count(String text) { return text.split(",").length; }
}"""
KEYS = "package p; public class Keys { public static int size(String key) { return key.length(); } }"
TESTS = {
    "ListsTest": r"""@Test void counts() { assertEquals(2, Lists.count("a,b"), "\u001b[2J"); }
        @Test void red() { fail("never worked"); }
        @Test @Disabled("later") void skipped() { }""",
    "KeysTest": '@Test void sizes() { assertEquals(1, Keys.size("a")); }',
    "ServiceTest": """@Test void connects() {
        Assumptions.assumeTrue(System.getenv("SERVICE_KEY") != null);
        assertEquals(3, Keys.size(System.getenv("SERVICE_KEY")));
    }""",
}
SPLIT = 'return Arrays.asList(text.split(",")).size();'
REPLIES = [
    "public static int count(String text) { return 1; }",
    f"import java.util.Arrays;\npublic static int count(String text) {{ {SPLIT} }}",
    "public static int count(String text) { return commas(text) + 1; }\nstatic int commas(String text) { return 1; }",
    'public static int count(String list) { return list.split(",").length; }',
]


def test_every_test_and_every_part_of_a_reply_is_accounted_for(lab, monkeypatch):
    monkeypatch.setenv("SERVICE_KEY", "abc")
    files = {f"src/test/java/p/{n}.java": f"package p; {TEST_IMPORTS} class {n} {{ {t} }}" for n, t in TESTS.items()}
    files |= {"pom.xml": pom(), "src/main/java/p/Lists.java": LISTS, "src/main/java/p/Keys.java": KEYS}
    write_files(lab.path / "lists", files)
    lab.experiment(
        replies=[("p.Lists#count(java.lang.String)", f"```java\n{reply}\n```") for reply in REPLIES],
        project={"path": "lists"},
        llm={"num_generations": 5},
        experiment={"modes": ["no_augmentation"]},
        extraction={"min_statements": 1},
        dataset={"include": ["p.*", "p.Lsts#*"]},
        output={"save_extracted_methods": False},
    )

    result = lab.run("--junitxml=out.xml", "-rA")

    account = "Judged by 2 green tests. Left out: 1 lost by us, 1 red, 1 skipped."
    result.stdout.fnmatch_lines(["*warning: these tests do not pass here*p.ServiceTest.connects*pass_env*", account])
    result.stdout.fnmatch_lines(["*`p.Lsts#[*]` in dataset.include matches no method*"])
    for name in ("report.md", "report.html", "comparison_table.txt"):
        assert account in (lab.results / name).read_text()
    causes = {one["test"]: one["cause"] for one in lab.json("summary.json")["no_augmentation"]["tests"]["left_out"]}
    assert "never worked" in causes["p.ListsTest.red"]
    assert "later" in causes["p.ListsTest.skipped"]
    assert "never worked" in (lab.results / "report.html").read_text()
    assert lab.json("dataset.json")["funnel"]["lost_tests"] == 1
    assert not (lab.results / "extracted_methods.json").exists()

    (sample,) = lab.samples().values()
    wrong, imported, helped, renamed, missing = sample["generations"]
    assert (imported["verdict"], imported["imports"]) == ("passed", ["java.util.Arrays"])
    assert (helped["verdict"], renamed["verdict"]) == ("passed", "passed")
    assert "+    static int commas(" in helped["patch"]
    assert (wrong["verdict"], missing["verdict"]) == ("tests_failed", "not_measured")
    result.assert_outcomes(failed=1)
    (case,) = lab.junit("out.xml").values()
    assert (case["green_tests"], case["tests_left_out"]) == ("2", "3")
    assert "not_measured: 1 of 5 generations" in case["message"]
    row = next(csv.DictReader((lab.results / "results.csv").read_text().splitlines()))
    assert (row["green_tests"], r"\x1b[2J" in row["reason"]) == ("2", True)

    keys = KEYS.replace("key.length()", "1")
    with open_judge(lab.path / "e.yaml") as judge:
        judgement = judge.judge_reply(judge.tasks[0].task_id, f"```java\n{keys}\n```\n```java\n{REPLIES[3]}\n```")
    assert (judgement.verdict, "a lost test might run" in judgement.reason) == ("not_measured", True)
