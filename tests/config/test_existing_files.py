import itertools
import json
from pathlib import Path

import pytest

from docs.make_schema import ORIGINAL_KEYS
from pytest_methodgen.config.loading import load_experiment
from pytest_methodgen.config.settings import Settings
from pytest_methodgen.migration import stored_settings

HERE = Path(__file__).parent
REPOSITORY = HERE.parents[1]


def test_the_original_s_file_loads_with_one_note(load_file, folder):
    loaded = load_file((HERE / "original.yaml").read_text())
    project = loaded.settings.project
    assert (project.path, project.repo, project.tag) == (folder / "shop", None, None)
    assert loaded.settings.output.dir == folder / "results"
    assert not loaded.settings.runs_tests
    assert loaded.notes == (
        "my.yaml: not needed here, and ignored: project.fallback_tag, extraction.extractor_jar, compilability.mode, "
        "compilability.source_version, retrieval.retriever_jar, retrieval.index_dir, "
        "project.repo, project.tag",
    )


def test_the_original_s_jdk_and_build_system_become_the_project_s(load, folder):
    project = load("compilability: {java_home: jdk}\ntest_evaluation: {build_system: Gradle}").project
    assert (project.java_home, project.build_system) == (folder / "jdk", "gradle")


def test_the_project_s_own_build_system_wins_and_the_other_is_noted(load_file):
    loaded = load_file("project: {path: shop, build_system: maven}\ntest_evaluation: {build_system: gradle}")
    assert loaded.settings.project.build_system == "maven"
    assert loaded.notes[0].endswith("ignored: test_evaluation.build_system")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("project: {path: shop, test_command: make check}", "Put its options in project.build_args"),
        ("retrievers: {x: {retriever_type: external}}", "retrievers.x.retriever_type: external Java retrievers"),
        ("retrieval: {topk: 3}", "Did you mean 'top_k'?"),
    ],
)
def test_what_we_do_not_do_is_refused_with_a_way_forward(refusal, text, message):
    assert message in refusal(text)


@pytest.mark.parametrize(("name", "backend"), [("quickstart", "local"), ("commons-csv", "local"), ("junit5", "http")])
def test_the_shipped_experiments_load_without_notes(name, backend):
    loaded = load_experiment(REPOSITORY / "experiments" / f"{name}.yaml")
    assert (loaded.settings.project.name, loaded.settings.llm.backend, loaded.notes) == (name, backend, ())


def test_the_studys_replay_has_a_whole_row_for_each_pinned_method_and_mode():
    settings = load_experiment(REPOSITORY / "experiments/commons-cli-study.yaml").settings
    rows = [json.loads(line) for line in settings.llm.replay_file.read_text().splitlines()]
    wanted = itertools.product(settings.dataset.include, settings.experiment.modes)
    assert sorted((row["method_id"], row["mode"]) for row in rows) == sorted(wanted)
    assert len(rows) == 600
    assert all(row["finish_reason"] and row["usage"]["completion_tokens"] and row["latency_ms"] for row in rows)


def test_the_first_releases_run_file_opens_with_its_name_for_a_solver():
    keys = json.loads((REPOSITORY / "tests/released/results/run.json").read_bytes())["settings"]
    keys["modes"] = {"renamed": {"context": "rag_api", "strategy": "compile_repair", "llm": {"seed": 1}}}

    mode = stored_settings(keys).mode("renamed")

    assert (mode.solver, mode.context, mode.llm.seed, mode.llm.context_window) == ("compile_repair", "rag_api", 1, 4096)


def test_every_key_is_documented():
    page = (REPOSITORY / "docs/configuration.md").read_text(encoding="utf-8")
    keys = [
        f"{section}.{name}"
        for section, field in Settings.model_fields.items()
        for name in getattr(field.annotation, "model_fields", ())
    ]
    keys += map(".".join, ORIGINAL_KEYS)
    assert "llm.seed" in keys
    assert [key for key in keys if f"`{key}`" not in page] == []
