from pathlib import Path

import pytest

from pytest_methodgen.project.origin import project_at


def test_paths_start_at_the_file_but_those_of_options_at_the_working_directory(load, folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings = load("dataset: {output: d.json}", overrides=["extraction.output=e.json"], output_dir=Path("out"))
    assert settings.project.path == folder / "shop"
    assert settings.dataset.output == folder / "d.json"
    assert settings.extraction.output == folder.parent / "e.json"
    assert settings.output.dir == folder.parent / "out"


def test_a_tilde_is_the_home_folder(load, folder, monkeypatch):
    monkeypatch.setenv("HOME", str(folder))
    assert load("project: {path: ~/shop}").project.path == folder / "shop"


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("path: shop/", "shop"),
        ("repo: 'https://example.org/team/tool.git/'", "tool"),
        ("repo: 'git@example.org:tool.git'", "tool"),
        ("artifact: 'org.example:lib:1.0'", "lib"),
        ("path: shop, name: mine", "mine"),
    ],
)
def test_the_project_is_named_after_its_source(load, source, name):
    assert load(f"project: {{{source}}}").project.name == name


def test_a_local_repository_is_found_from_the_file_and_its_tag_stays_text(load, folder):
    project = load("project: {repo: shop, tag: 1.10}").project
    assert (project.repo, project.tag) == (str(folder / "shop"), "1.10")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("name: x", "project: no project is named"),
        ("path: shpo", "project.path: shpo does not exist"),
        ("path: my.yaml", "project.path: my.yaml is not a folder"),
        ('path: "a\\0b"', "is not a usable path"),
        ("path: shop, artifact: 'a:b:1'", "project.artifact: cannot be given with project.path"),
        ("artifact: 'a:b'", "expected GROUP:ARTIFACT:VERSION"),
        ("repo: shop, tag: --all", "project.tag: starts with `-`"),
    ],
)
def test_a_project_needs_one_usable_source(refusal, source, message):
    assert message in refusal(f"project: {{{source}}}")


def test_results_go_beside_the_file(load, folder):
    assert load().output.dir == folder / "results" / "my"


def test_results_go_beside_the_project_when_the_file_is_inside_it(load, folder):
    assert load("project: {path: .}").output.dir == folder.parent / "work-results" / "my"


@pytest.mark.parametrize("key", ["output.dir", "dataset.output", "extraction.output"])
def test_nothing_may_be_written_into_the_project_even_through_a_link(refusal, folder, key):
    (folder / "link").symlink_to(folder / "shop")
    section, name = key.split(".")
    assert f"{key}: shop/out is inside the project" in refusal(f"{section}: {{{name}: link/out}}")


def test_the_results_folder_cannot_be_a_file(refusal):
    assert "output.dir: my.yaml is a file. Name a folder" in refusal("output: {dir: my.yaml}")


@pytest.mark.parametrize(
    ("name", "system"), [("pom.xml", "maven"), ("build.gradle", "gradle"), ("settings.gradle.kts", "gradle")]
)
def test_a_build_file_stands_for_its_folder_and_chooses_the_tool(load, refusal, folder, name, system):
    for one in ("pom.xml", name):
        (folder / "shop" / one).touch()

    for project in (load(f"project: {{path: shop/{name}}}").project, project_at(folder / "shop" / name)):
        assert (project.path, project.build_system) == (folder / "shop", system)
    below = load(f"project: {{path: ., subfolder: shop/{name}}}").project
    assert (below.subfolder, below.build_system) == ("shop", system)
    assert "inside the project" in refusal(f"project: {{path: shop/{name}}}\noutput: {{dir: shop/out}}")
