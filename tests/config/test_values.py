import pytest

from pytest_methodgen.config.loading import load_experiment
from pytest_methodgen.config.settings import DEFAULT_MODES, Settings
from pytest_methodgen.config.sniffing import is_experiment
from pytest_methodgen.errors import ConfigError


def test_a_project_and_a_model_are_enough(load_file, folder):
    loaded = load_file()
    assert (loaded.path, loaded.notes) == (folder / "my.yaml", ())
    assert loaded.settings.experiment.modes == DEFAULT_MODES
    assert loaded.settings.experiment.baseline == "no_augmentation"
    assert loaded.settings.runs_tests


@pytest.mark.parametrize(
    ("key", "written", "expected"),
    [
        ("dataset.sample_count", '"5"', 5),
        ("dataset.sample_count", "ALL", "all"),
        ("dataset.sample_count", "", 100),
        ("dataset.random_seed", "010", 10),
        ("dataset.include", '"*Cart#add(int,int)"', ("*Cart#add(int,int)",)),
        ("extraction.min_coverage_ratio", "5e-1", 0.5),
        ("extraction.exclude_categories", "[getter, Test]", ("GETTER", "TEST")),
        ("extraction.exclude_categories", "[]", ()),
        ("extraction.require_public", "Yes", True),
        ("compilability.enabled", '"false"', False),
        ("test_evaluation.sandbox", "off", "off"),
        ("test_evaluation.judge", "Build", "build"),
        ("experiment.modes", "Ordered_Augmentation", ("ordered_augmentation",)),
        ("llm.seed", "null", None),
        ("llm.prompt_format", "Qwen", "qwen"),
        ("llm.prompt_format", '"<A> {prefix}<B>{suffix}\\n"', "<A> {prefix}<B>{suffix}\n"),
        ("llm.stop_sequences", '["\\n\\n", " }"]', ("\n\n", " }")),
        ("project.name", "1.10", "1.10"),
        ("project.build_args", "-Pfast '-Dname=a b'", ("-Pfast", "-Dname=a b")),
    ],
)
def test_a_value_means_what_its_writer_meant_in_the_file_and_as_an_override(load, key, written, expected):
    section, name = key.split(".")
    needed = {"llm": "  model_name: tiny\n", "project": "  path: shop\n"}.get(section, "")
    in_file = load(f"{section}:\n{needed}  {name}: {written}\n")
    assert getattr(getattr(in_file, section), name) == expected
    assert load(overrides=[f"{key}={written}"]) == in_file


def test_empty_sections_keep_their_defaults(load):
    assert load("dataset:\nmodes: {}\nmetrics: null\nagents:\nretrieval:") == load()


def test_extra_body_keeps_json_types(load):
    body = "{a: 1e-3, b: 7, c: '7', d: true, e: off, f: null, g: [2024-01-01, e5], h: {13: -100}}"
    assert load(f"llm: {{model_name: m, extra_body: {body}}}").llm.extra_body == {
        **{"a": 0.001, "b": 7, "c": "7", "d": True, "e": "off", "f": None},
        **{"g": ["2024-01-01", "e5"], "h": {"13": -100}},
    }


def test_anchors_and_merges_work(load):
    settings = load("llm: &base {model_name: a, seed: 1}\nmodes:\n  other:\n    llm: {model_name: b, <<: *base}")
    assert (settings.mode("other").llm.model_name, settings.mode("other").llm.seed) == ("b", 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dataset:\n  sample_cont: 3", "my.yaml:2: dataset.sample_cont: unknown key. Did you mean 'sample_count'?"),
        ("datset: {}", "my.yaml:1: datset: unknown key. Did you mean 'dataset'?"),
        ("sample_count: 3", "my.yaml:1: sample_count: unknown key. Did you mean 'dataset.sample_count'?"),
        ("dataset.sample_count: 3", "my.yaml:1: dataset.sample_count: unknown key. Write a dotted key as nested"),
        (
            "test_evaluation:\n  judge: fats",
            "my.yaml:2: test_evaluation.judge: unknown value 'fats'. Did you mean 'fast'",
        ),
        ("dataset:\n  sample_count: 0", "my.yaml:2: dataset.sample_count: expected a number greater than 0 or 'all'"),
        ("dataset:\n  sample_count: many", "my.yaml:2: dataset.sample_count: expected a whole number or 'all'"),
        ("dataset:\n  random_seed: true", "my.yaml:2: dataset.random_seed: expected a whole number, but got 'true'"),
        ("llm:\n  temperature: 0,5", "my.yaml:2: llm.temperature: expected a number, but got '0,5'"),
        ("llm:\n  timeout_seconds: inf", "my.yaml:2: llm.timeout_seconds: expected a number, but got 'inf'"),
        ("llm:\n  model_name: [a]", "my.yaml:2: llm.model_name: expected text, not a list"),
        ("llm:\n  stop_sequences:\n    - a\n    -", "my.yaml:4: llm.stop_sequences: an item is empty"),
        ("test_evaluation:\n  readable: [shop, '']", "my.yaml:2: test_evaluation.readable: an item is empty"),
        ("output:\n  dir: [a]", "my.yaml:2: output.dir: expected a path, not a list"),
        ("output:\n  save_prompts: {a: b}", "my.yaml:2: output.save_prompts: expected true or false, not a section"),
        ("project:\n  build_args: -Da='b", "my.yaml:2: project.build_args: cannot be split into arguments"),
        ("project:\nprojects:\n- path: shop\n- pth: shop", "my.yaml:4: projects.1.pth: unknown key. Did you mean"),
        ("dataset: 5", "my.yaml:1: dataset: expected a section"),
        ("dataset:\n  include: {a: b}", "my.yaml:2: dataset.include: expected a list"),
        ("llm:\n  seed: 1\n  seed: 2", "my.yaml:3: llm.seed: given twice, first on line 2"),
        ("dataset: !!python/object:a.B {}", "my.yaml:1: dataset: the YAML tag"),
        ("dataset: {}\n---\nmetrics: {}", "my.yaml:3: a second YAML document"),
        ("dataset: {}\n# \x07", "my.yaml:2: YAML does not allow a control character"),
    ],
)
def test_a_mistake_is_reported_with_its_file_line_and_key(refusal, text, message):
    assert refusal(text).startswith(message)


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("dataset:\n\tsample_count: 3", "Use spaces"),
        ("dataset:\n  include: *Cart", "Quote a value that starts with `*`"),
        ('output:\n  dir: "C:\\Users"', "single quotes"),
        ("dataset:\n  include: a: b", "Check the indentation"),
    ],
)
def test_a_syntax_error_is_one_line_with_a_remedy(refusal, text, remedy):
    (line,) = refusal(text).splitlines()
    assert line.startswith("my.yaml:2: not valid YAML")
    assert remedy in line


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: " + "[" * 5000, "nested more than 32 deep"),
        ("a: &a [*a]", "nested more than 32 deep"),
        ("a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}, *a{i}]\n" for i in range(20)), "50,000 values"),
        ("#" * 1_000_001, "larger than the limit"),
    ],
    ids=["depth", "cycle", "aliases", "size"],
)
def test_a_file_beyond_the_limits_is_refused(refusal, text, message):
    assert message in refusal(text)


@pytest.mark.parametrize(("text", "message"), [("", "no project is named"), ("- a\n", "is a mapping")])
def test_a_file_that_holds_no_experiment_says_what_it_needs(tmp_path, text, message):
    (tmp_path / "my.yaml").write_text(text)
    with pytest.raises(ConfigError, match=message):
        load_experiment(tmp_path / "my.yaml")


def test_the_last_override_wins_and_leaves_other_keys_alone(load):
    llm = load("llm: {model_name: m, seed: 1, temperature: 1}", overrides=["llm.seed=2", "llm.seed=3"]).llm
    assert (llm.seed, llm.temperature) == (3, 1)


def test_an_override_needs_no_yaml_quotes_around_a_pattern(load):
    assert load(overrides=["dataset.include=*Cart#*"]).dataset.include == ("*Cart#*",)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("llm.sed=1", "--methodgen-set: llm.sed: unknown key. Did you mean 'seed'?"),
        ("llm.seed", "--methodgen-set: expected KEY=VALUE"),
        ("dataset.include=[a", "--methodgen-set: dataset.include: the value is not valid YAML"),
        ("project.path=/no/such/place", "--methodgen-set: project.path: /no/such/place does not exist"),
    ],
)
def test_a_wrong_override_names_the_option(refusal, override, message):
    assert refusal(overrides=[override]).startswith(message)


def test_settings_survive_the_trip_to_a_worker_as_json(load):
    settings = load("modes: {stored: {llm: {replay_file: r.jsonl, stop_sequences: x}}}")
    assert Settings.model_validate_json(settings.model_dump_json()).mode("stored").llm == settings.mode("stored").llm


SAVED = "# Größe\nproject: {path: shop}\nllm: {model_name: m}\nprompt:\n  system: |\n    名\n    😀\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_usual_way_of_saving_gives_the_same_settings(folder, encoding, newline):
    (folder / "my.yaml").write_bytes(SAVED.replace("\n", newline).encode(encoding))
    assert load_experiment(folder / "my.yaml").settings.prompt.system == "名\n😀"


@pytest.mark.parametrize("text", [SAVED, "project: {path: shop} # é\nllm: {model_name: m}\n"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le", "utf-32"])
def test_any_other_encoding_is_named_as_the_cause(folder, text, encoding):
    (folder / "my.yaml").write_bytes(text.encode(encoding, "replace"))
    assert is_experiment(folder / "my.yaml", named=False)
    with pytest.raises(ConfigError, match=r"my.yaml:\d: this is not UTF-8 text. Save the file as UTF-8"):
        load_experiment(folder / "my.yaml")


def test_a_pasted_code_fence_is_named(refusal):
    assert "Markdown code fence" in refusal("```yaml\ndataset: {sample_count: 1}\n```")


@pytest.mark.parametrize("space", ["\xa0", "\u202f", "\u3000"])
def test_a_unicode_space_is_a_space_except_inside_a_value(load, folder, space):
    text = """\
        project:_
        __path:_shop_ # pasted
        llm:_{model_name:_tiny,_label:_"_a_b_"}
        dataset_:
        __include:
        __-_one_two
        prompt:
          system:_|_
          __three_four
    """
    settings = load(text.replace("_", space).replace(f"model{space}name", "model_name"))

    assert is_experiment(folder / "my.yaml", named=False)
    assert (settings.project.path, settings.llm.model_name) == (folder / "shop", "tiny")
    values = (settings.llm.label.strip(), *settings.dataset.include, settings.prompt.system.strip())
    assert values == (f"a{space}b", f"one{space}two", f"three{space}four")
