import json
import shutil

import ir_measures
import pytest
import yaml

from pytest_methodgen.config.settings import RETRIEVERS
from tests.support.java import pom, write_files
from tests.support.lab import QUICKSTART
from tests.support.scripted_server import ScriptedServer

pytestmark = pytest.mark.slow

BODY = """
        int sum = Rates.base(); // TRUE_MARKER
        Runnable inner = new Runnable() { public void run() { System.out.println("TRUE_MARKER"); } };
        for (int price : prices) { sum += rates.scale(price) + "TRUE_MARKER".length(); }
        return sum;
"""
FILLER = "".join(f"    int filler{n}() {{ return {n} + {n}; }}\n" for n in range(60))
LEAKY = {
    "pom.xml": pom(dependencies=()),
    "src/main/java/p/Till.java": f"package p;class Till {{\n{FILLER}int total(int[] prices, Rates rates) {{{BODY}}}}}",
    "src/main/java/p/Old.java": "package p;\npublic class Old { public int total(int[] prices, Rates rates) {"
    + BODY.replace("sum", "all")
    + "}\n public int totalOfNone(Rates rates) { return rates.scale(0); } }",
    "src/main/java/p/Rates.java": "package p;\npublic interface Rates { int scale(int total);"
    " static int base() { return 1; } }",
    "src/test/java/p/Helper.java": 'package p;\nclass Helper { String total(Rates rates) { return "TEST_MARKER"; } }',
}
SPY = """
from pathlib import Path

def spy(query, documents):
    with Path("seen.txt").open("a") as seen:
        print(query, documents, file=seen)
    return ["p.Till#total(int[],p.Rates)", "p.Old#total(int[],p.Rates)", *documents]
"""


@pytest.mark.parametrize("window", [8192, 700])
def test_neither_the_true_body_nor_its_copy_nor_a_test_reaches_a_prompt_a_query_or_a_retriever(lab, window):
    write_files(lab.path / "leaky", LEAKY)
    (lab.path / "spies.py").write_text(SPY)
    lab.pytester.makeconftest(SPY + "\ndef pytest_methodgen_retrievers():\n    return {'hooked': spy}")
    retrieving = ["retrieval_augmentation", *(f"rag_{name}" for name in (*RETRIEVERS, "lucene", "hooked", "imported"))]
    modes = ["no_augmentation", "ordered_augmentation", "shuffled_augmentation", *retrieving]
    with ScriptedServer(lambda request: "return 0; }") as server:
        lab.experiment(
            server=server,
            llm={"context_window": window, "max_tokens": 50},
            project={"path": "leaky"},
            dataset={"include": ["p.Till#total*"]},
            experiment={"modes": modes},
            retrievers={"imported": {"retriever_type": "spies:spy"}},
            compilability={"enabled": False},
        )
        lab.run().assert_outcomes(passed=len(modes))

    samples = {mode: sample for (_, mode), sample in lab.samples().items()}
    queries = [samples[mode]["retrieval_query"] for mode in retrieving]
    seen = (lab.path / "seen.txt").read_text()
    assert "totalOfNone" in seen
    assert "_MARKER" not in json.dumps([server.posts, queries, seen])
    assert "TRUE_MARKER" in samples["rag_api"]["ground_truth"]
    for mode in retrieving:
        sample = samples[mode]
        assert sample["retrieval_results"], mode
        assert sample["prompt_trimmed"] == (window == 700)
        assert sample["prompt_tokens"] <= window - 50
        assert sample["prompt"] == sample["augmentation_block"] + samples["no_augmentation"]["prompt"]
    assert samples["rag_api"]["metrics"]["project_api_coverage"] == 1
    assert samples["no_augmentation"]["metrics"]["recall_at_k"] is None
    assert "retrieval_results" not in samples["no_augmentation"]


def test_inspect_and_search_show_hits_and_an_edit_rebuilds_the_index(lab):
    write_files(lab.path / "leaky", LEAKY)
    lab.experiment(
        replies=[("unused", "")],
        project={"path": "leaky"},
        dataset={"include": ["p.Till#total*"]},
        experiment={"modes": ["rag_structural"]},
        compilability={"enabled": False},
    )
    shown = ["*Query of rag_structural*", "typeProfile:(*rates*)^5", "*. p.Old#totalOfNone(p.Rates)"]
    lab.methodgen("inspect", "e.yaml").stdout.fnmatch_lines(
        [*shown, "*has p.Rates::scale(int) -> int", "*rates (BM25 *"]
    )
    assert lab.methodgen("search", "leaky", "scaling").outlines[0].split()[:2] == [
        "p.Rates#scale(int)",
        "src/main/java/p/Rates.java:2",
    ]
    write_files(lab.path / "leaky", {"src/main/java/p/New.java": "package p; record New(int scaleFactor) {}"})
    assert lab.methodgen("search", "leaky", "scale factor").outlines[0].startswith("p.New#scaleFactor() ")


def search_file(lab, **keys):
    def label(name, owner, grade):
        return {"name": name, "path": f"src/main/java/shop/{owner}.java", "grade": grade}

    queries = [
        {
            "id": "sum",
            "query": "total",
            "grep_pattern": "Money",
            "relevant": [label("total", "Cart", 2), label("Money", "Money", 1)],
        },
        {"id": "none", "query": "zebra", "tags": ["hard"], "relevant": [label("Receipt", "Receipt", 2)]},
    ]
    shutil.copytree(QUICKSTART, lab.path / "quickstart", dirs_exist_ok=True)
    (lab.path / "e.yaml").write_text(yaml.safe_dump({"project": {"path": "quickstart"}, "queries": queries, **keys}))


def test_the_search_benchmark_s_figures_agree_with_ir_measures_on_its_trec_files(lab):
    search_file(lab, derived_queries=3)
    result = lab.run("-n", "2", "--junitxml=out.xml")
    result.assert_outcomes(passed=25)
    result.stdout.fnmatch_lines(
        ["| Mean of 2 labelled queries | structural | symbol | hybrid | api * grep *", "| Mean of 3 derived*"]
    )
    results = lab.json("results.json")
    assert results["aggregate"]["hybrid_active_for_any_query"]
    assert 0 < results["aggregate"]["mean_ndcg_naive_grep"] < 1
    assert float(lab.junit("out.xml")["search[sum-symbol]"]["ndcg"]) == results["queries"][0]["ndcg_symbol"] > 0
    for kind, part in (("labelled", results), ("derived", results["derived"])):
        for level, key in (("symbol", "mean_ndcg"), ("file", "mean_file_ndcg")):
            qrels = list(ir_measures.read_trec_qrels((lab.results / f"trec/{kind}/{level}.qrels").read_text()))
            for name in RETRIEVERS:
                text = (lab.results / f"trec/{kind}/{level}.{name}.run").read_text()
                run = list(ir_measures.read_trec_run(text + "\n"))
                assert part["aggregate"][f"{key}_{name}"] == pytest.approx(
                    (ir_measures.nDCG @ 10).calc_aggregate(qrels, run)
                )


def test_min_ndcg_is_a_gate(lab):
    search_file(lab, retrievers=["symbol"], min_ndcg=0.9)
    result = lab.run()
    result.assert_outcomes(passed=4)
    assert result.ret == 1
    result.stdout.fnmatch_lines(["The mean NDCG@10 of symbol is 0.*min_ndcg 0.9."])
    assert lab.run("--methodgen-set", "min_ndcg=0.2", "-m", "symbol").ret == 0


def test_hybrid_without_its_model_is_a_usage_error(lab):
    (lab.path / "no-model").mkdir()
    search_file(lab, embedding_model="no-model")
    searched = lab.run()
    lab.experiment(
        replies=[("unused", "")], experiment={"modes": ["rag_hybrid"]}, retrieval={"embedding_model": "no-model"}
    )

    for result in (searched, lab.run()):
        assert result.ret == pytest.ExitCode.USAGE_ERROR
        result.stderr.fnmatch_lines(["*`hybrid` cannot load its model*onnx/model.onnx*"])
