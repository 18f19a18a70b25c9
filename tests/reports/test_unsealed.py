"""Every report of code that ran without a sandbox says so, and no other does."""

import json

import pytest
from click.testing import CliRunner

from pytest_methodgen.cli.compare import compare
from pytest_methodgen.cli.failures import failures
from pytest_methodgen.cli.report import report
from pytest_methodgen.progress import Progress
from pytest_methodgen.reports.gate import hold_against
from pytest_methodgen.reports.reading import StoredRun
from pytest_methodgen.reports.screen import screen_lines
from tests.support.lab import COUNT, RIGHT
from tests.support.results import store, store_pool, store_verdicts

FILES = [
    "summary.md",
    "summary.json",
    "report.md",
    "report.html",
    "results.csv",
    "records.jsonl",
    "comparison_table.txt",
]


def say_in_run_file(folder, tests):
    path = folder / "run.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"tests": tests}))


def printed(command, *arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False).output


@pytest.mark.parametrize(
    ("labels", "tests", "is_unsealed"),
    [
        (["unsealed"], None, True),
        ([], {"green": 2, "sandboxed": False}, True),
        ([], {"green": 2, "sandboxed": True}, False),
        ([], None, False),
    ],
    ids=["labelled", "stored before the label", "sealed", "no tests ran"],
)
def test_each_report_says_whether_it_is_unsealed(tmp_path, labels, tests, is_unsealed):
    run, out, other = tmp_path / "run", tmp_path / "out", store_verdicts(tmp_path / "other", a="11", b="11")
    for index, verdict in enumerate(["passed", "tests_failed"]):
        store(run, index, "a", verdict, verdict, labels=labels, oracle=True)
        store(run, index, "b", verdict, verdict, labels=labels, retrieval_degraded=True)
    say_in_run_file(run, tests)
    out.mkdir()

    texts = {
        "screen": " ".join(screen_lines(StoredRun(run, Progress()).summary())),
        "one mode": " ".join(screen_lines(StoredRun(run / "a", Progress()).summary())),
        "gate": " ".join(hold_against(StoredRun(run, Progress()), StoredRun(other, Progress())).findings),
        "report": printed(report, run, "--latex", out / "r.tex", "--svg", out / "r.svg", "--rates-svg", out / "k.svg"),
        "compare": printed(compare, other, run, "-o", out / "c.md", "--latex", out / "c.tex", "--svg", out / "c.svg"),
        "compare as JSON": printed(compare, run, other, "-o", out / "c.html", "--json"),
    }
    printed(report, run, "--no-code", "-o", out / "no-code.html")
    printed(failures, run, "-o", out / "failures.jsonl", "--summary-output", tmp_path / "counts.json")
    texts |= {path.name: path.read_text() for path in (*(run / name for name in FILES), *out.iterdir())}

    assert len(texts) == 22
    assert [name for name, text in texts.items() if ("unsealed" in text) != is_unsealed] == []


def test_a_pool_names_the_project_that_ran_without_a_sandbox(tmp_path):
    store_pool(tmp_path, {"left": "11", "right": "10"})
    say_in_run_file(tmp_path / "projects/right", {"green": 2, "sandboxed": False})

    assert "These results are unsealed in right:" in printed(report, tmp_path)
    mode = json.loads((tmp_path / "summary.json").read_text())["a"]
    assert [own["labels"] for own in (mode, *mode["by_project"].values())] == [["unsealed"], [], ["unsealed"]]


@pytest.mark.slow
def test_a_run_is_labelled_only_while_it_holds_what_ran_without_a_sandbox(lab):
    def says_so(*options):
        screen = lab.run("--junitxml=out.xml", *options).stdout.str().partition("= methodgen: e.yaml =")[2]
        assert "Results:" in screen
        texts = [screen, *((lab.results / name).read_text() for name in FILES)]
        labels = {case.get("labels") == "unsealed" for case in lab.junit("out.xml").values()}
        return {"unsealed" in text for text in texts} | labels

    lab.experiment(replies=[(COUNT, RIGHT[COUNT])], dataset={"include": COUNT})
    off = "--methodgen-set=test_evaluation.sandbox=off"

    assert says_so(off) == {True}
    assert says_so(off, "-mno_augmentation") == {True}
    assert says_so("-mno_augmentation") == {False}
    assert len(lab.samples()) == 1
    assert says_so(off, "--methodgen-skip-tests") == {False}
