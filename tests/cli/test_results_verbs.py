import hashlib
import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from lxml import etree

from pytest_methodgen.cli import main
from tests.support.java import snapshot
from tests.support.results import generation, store, store_original, store_verdicts

FAILED = {"success": False, "tests_failed": 1, "failed_test_names": ["shop.CartTest.testAdd"], "build_success": True}


@pytest.fixture
def methodgen(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, code=0):
        result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    return run


def read(path):
    return json.loads(Path(path).read_text())


def test_each_question_gets_one_sentence_that_is_the_same_everywhere(methodgen):
    few, many = "1" * 8 + "0" * 52, "1" * 44 + "0" * 16
    store_verdicts(Path("r"), no_augmentation=few, ordered_augmentation=many, shuffled_augmentation=many[1:] + "1")
    store_verdicts(Path("r"), rag_api=few, agentcoder=few, resample=many, single_agent=few[:4])
    output = methodgen("report r --latex t.tex --svg p.svg")
    answers = [finding for mode in read("r/summary.json").values() for finding in mode["findings"]]
    assert {one["question"]: one["answer"].partition(":")[0] for one in answers} == {
        "Do signatures help?": "Yes",
        "Does their order matter?": "No difference shown",
        "Does retrieval help?": "No difference shown",
        "Does the agent loop beat resampling?": "No",
        "Do separate agents beat a single one?": "No difference shown",
    }
    assert "ordered_augmentation is 60.0 points of pass@1 above no_augmentation (95% interval +3" in output
    assert "60 methods); this sample could have shown about " in output
    assert "4 methods); this sample has 2 classes, and it takes 9 to show any." in output
    for one in answers:
        assert one["answer"] in output
        assert one["answer"] in Path("r/report.md").read_text()
        assert one["answer"] in "".join(etree.parse("r/report.html", etree.HTMLParser()).getroot().itertext())
    order = read("r/summary.json")["ordered_augmentation"]["comparisons"][1]
    assert (order["against"], order["wins"], order["losses"], order["ties"]) == ("shuffled_augmentation", 1, 1, 58)
    assert read("r/summary.json")["resample"]["slices"]["up to 5 lines"]["count"] == 60
    assert r"{}agentcoder against resample & 60 & 13.3, 73.3 & $-$60.0 [" in Path("t.tex").read_text()
    assert len(etree.parse("p.svg").findall("{*}circle")) == 9


def test_runs_are_paired_by_method_and_mode_and_a_changed_method_is_left_out(methodgen):
    store_verdicts(Path("small"), no_augmentation="0" * 21, rag_api="0")
    store_verdicts(Path("large"), no_augmentation="1" * 30)
    store(Path("large"), 20, "no_augmentation", "passed", ground_truth="return 7; }")
    output = methodgen("compare small large -o c.md --latex t.tex --svg p.svg")
    assert "large in no_augmentation is 100.0 points of pass@1 above small" in output
    assert "1 method left out, because the true body differs" in output
    assert "left out: rag_api" in Path("c.md").read_text()
    assert json.loads(methodgen("compare small large --json"))["comparisons"][0]["wins"] == 20
    assert "have no method in the same mode" in methodgen(f"compare small {store_verdicts(Path('other'), mine='1')}", 1)


def test_rescoring_stores_new_text_metrics_and_leaves_verdicts(methodgen):
    store(Path("r"), 0, "a", "tests_failed", generation("passed", generated="int sum=a+b;log(sum);return sum;}"))
    methodgen("report r --rescore")
    first, second = read("r/a/samples/sample_000.json")["generations"]
    assert (first["verdict"], first["metrics"]["em"], second["metrics"]["codebleu"]) == ("tests_failed", False, 1)
    assert read("r/summary.json")["a"]["em"]["mean"] == 0.5


def test_the_original_s_results_are_read_and_never_rewritten(methodgen):
    store_original(Path("r"), 0, test_eval={"success": True})
    store_original(Path("r"), 1, test_eval=FAILED)
    store_original(Path("r"), 2, test_eval={"success": False, "error_messages": ["Skipped: non-public method"]})
    store_original(Path("r"), 3, compilable=False, test_eval={"success": False, "build_success": False})
    Path("r/no_augmentation/samples/sample_004.json").write_text("{")
    Path("r/dataset.json").write_text("{")
    before = snapshot(Path("r"))
    output = methodgen("report r --rescore --output page.html")
    assert "1 passed, 1 compiled, 1 compile_error, 1 tests_failed" in output
    assert "| test_pass  | 0.3333" in output
    assert "| em         | 1.0000" in output
    assert "sample_004.json is damaged" in output
    assert "dataset.json is damaged" in output
    assert snapshot(Path("r")) == before

    methodgen("failures r/no_augmentation/samples -o f.json --require-related-failure")
    (row,) = read("f.json")
    digest = hashlib.sha256(b'{"generated": "return 1;", "method_id": "shop.Cart#add"}').hexdigest()
    assert row["candidate_id"] == f"no_augmentation:sample_001:{digest[:12]}"
    assert row["verdict"]["related_failed_tests"][0]["reasons"] == [
        "target_class_test_class_match",
        "method_name_overlap",
    ]
    assert read("f.json.summary.json")["rejected"]["invalid_json"] == 1


def test_failures_are_related_by_coverage_ranked_and_their_rejections_counted(methodgen):
    covered = {
        "test_file_paths": ["src/test/java/shop/TillTest.java"],
        "direct_test_methods": [{"test_file": "", "test_class": "shop.TillTest$Edge", "test_method": "sums"}],
    }
    for mode, failing in (
        ("a", "shop.TillTest.other"),
        ("b", "shop.TillTest$Edge.sums[2]"),
        ("c", "shop.Cart0Test.m0"),
    ):
        store(Path("r"), 0, mode, generation("tests_failed", failing=[failing]), "passed", "compile_error", **covered)

    def rows(options):
        methodgen(f"failures r -o f.jsonl {options}")
        found = map(json.loads, Path("f.jsonl").read_text().splitlines())
        return [(row["source"]["mode"], row["verdict"]["relation_score"], "prompt" in row) for row in found]

    assert rows("") == [("b", 6, False), ("a", 2, False), ("c", 0, False)]
    assert rows("--mode a c --include-prompts") == [("a", 2, True), ("c", 0, True)]
    assert rows("--require-related-failure --dedupe method_generated") == [("a", 2, False)]
    rejected = {"tests_passed": 3, "not_compilable_or_unchecked": 3, "duplicate": 1, "unrelated_test_failure": 1}
    assert read("f.jsonl.summary.json")["rejected"] == rejected
    assert "no samples of 'd'" in methodgen("failures r --mode d", 1)


def test_a_folder_without_samples_or_of_a_later_format_is_refused(methodgen):
    store(Path("results/my"), 0, "a", "passed", format_version=2)
    assert "Did you mean results/my?" in methodgen("report results", 1)
    assert "written by a later pytest-methodgen" in methodgen("report results/my", 1)


def test_a_backup_of_a_mode_is_left_out_and_an_unfinished_mode_is_named(methodgen):
    store_verdicts(Path("r"), a="000", b="11")
    shutil.copytree(store_verdicts(Path("old"), a="111") / "a", "r/a_old")
    output = methodgen("report r")
    assert "a_old holds the samples of another mode" in output
    assert "b: only 2 of 3 methods have been run" in output
    assert read("r/summary.json")["a"]["test_pass"]["mean"] == 0


@pytest.mark.parametrize(
    "line",
    [
        "failures r -o r/run.json",
        "failures r -o f.json --summary-output f.json",
        "failures r -o f.csv",
        "report r -o r/run.json",
    ],
)
def test_an_output_that_would_destroy_a_file_or_mislead_is_refused(methodgen, line):
    before = snapshot(store_verdicts(Path("r"), a="0"))
    methodgen(line, 1)
    assert snapshot(Path("r")) == before


def test_runs_that_other_tests_judged_are_compared_with_a_note(methodgen):
    for name, tests in {
        "a": {"green": 9, "red": [], "flaky": []},
        "b": {"green": 8, "red": ["T.a"], "flaky": []},
    }.items():
        store_verdicts(Path(name), no_augmentation="10")
        Path(name, "run.json").write_text(json.dumps({"settings": {}, "tests": tests}))

    assert "b: other tests judged it" in methodgen("compare a b")
    assert "Judged by 8 green tests. Left out: 1 red." in methodgen("report b --latex b.tex")
    assert "Judged by 8 green tests." in Path("b.tex").read_text()


@pytest.mark.parametrize("settings", [None, [], {"experiment": None}, {"llm": {"model_name": 5}}])
def test_a_run_file_with_unusable_settings_is_called_damaged(methodgen, settings):
    store_verdicts(Path("a"), no_augmentation="10")
    Path("a/run.json").write_text(json.dumps({"settings": settings}))

    assert "run.json is damaged" in methodgen("report a")


@pytest.mark.parametrize("text", ['{"settings": {"pro', "[]", ""])
def test_a_run_file_that_is_no_json_object_is_named_as_the_cause(methodgen, text):
    store_verdicts(Path("a"), no_augmentation="10")
    Path("a/run.json").write_text(text)

    assert "run.json is damaged, so" in methodgen("report a")
    assert "Restore it" in methodgen("audit a", 1)
    assert "is not a frozen task set" in methodgen("freeze a/run.json -o a/report.html", 1)


def test_of_many_generations_only_the_usual_pass_rates_are_printed(methodgen):
    store(Path("a"), 0, "no_augmentation", *["passed", "tests_failed"] * 15)

    rows = [line.split()[1] for line in methodgen("report a").splitlines() if line.startswith("| pass@")]

    assert rows == [f"pass@{k}" for k in (2, 3, 4, 5, 10, 20, 25, 30)]


def test_any_two_cells_are_compared_and_the_flipped_tasks_are_shown(methodgen):
    store_verdicts(Path("a"), no_augmentation="100", rag_api="110")
    store_verdicts(Path("b"), no_augmentation="011", rag_api="111")
    line = "compare a b --label small --label large --pair large:no_augmentation small:rag_api"

    found = json.loads(methodgen(f"{line} --json"))
    methodgen(f"{line} -o plain.html")
    methodgen(f"{line} -o code.html --code")

    assert [[cell.partition(" [")[0] for cell in row] for row in found["models"][1:]] == [
        ["small", "33.3%", "66.7%"],
        ["large", "66.7%", "100.0%"],
    ]
    assert [(flip["task"], flip["gained"]) for flip in found["flips"]] == [
        ("shop.Cart0#m0(int,int)", False),
        ("shop.Cart1#m2(int,int)", True),
    ]
    assert ["log(sum)" in Path(name).read_text() for name in ("plain.html", "code.html")] == [False, True]
    assert "Did you mean 'a:rag_api'" in methodgen("compare a b --pair a:rag b:rag_api", 1)


def test_one_run_of_two_models_has_their_table_and_a_plot_for_a_paper(methodgen):
    for mode, model, verdict in (("no_augmentation", "small", "tests_failed"), ("mine", "large", "passed")):
        store(Path("r"), 0, mode, verdict, task_id="t", project="shop", model=model, approach="no_augmentation")

    output = methodgen("report r --latex t.tex --rates-svg rates.svg")

    assert "| pass@1 by model | no_augmentation " in output
    assert "Results of small, large on shop." in Path("t.tex").read_text()
    assert "{}pass@1 (\\%) & 0.0 [0.0, 100.0] & 100.0 [" in Path("t.tex").read_text()
    assert len(etree.parse("rates.svg").findall("{*}circle")) == 2
    assert "gained shop.Cart0#m0" in methodgen("compare r --pair mine no_augmentation")


def test_a_table_for_a_paper_replaces_no_experiment(methodgen):
    store_verdicts(Path("r"), no_augmentation="10")
    Path("e.yaml").write_text("project:")

    assert "would be lost" in methodgen("report r --latex e.yaml", 1)
    assert Path("e.yaml").read_text() == "project:"
