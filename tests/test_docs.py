"""The examples of the README and the manual, run as they are written, but for the project and the server."""

import json
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from pytest_methodgen.cli import main
from pytest_methodgen.config.loading import load_experiment
from pytest_methodgen.config.search import load_search
from tests.cli.test_humaneval import LINE
from tests.coding.test_presets import TOOLS
from tests.support import shop
from tests.support.lab import QUICKSTART, right_answer
from tests.support.providers import KEY, ProviderServer
from tests.support.scripted_server import ScriptedServer
from tests.support.vendors import VendorServer

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
WALKS = ROOT / "docs/walks.md"
SMALLEST = {"project": {"path": "../my-java-project"}, "llm": {"replay_file": "x.jsonl"}}
# These need other hosts, a download or hours. Tests of their own run the first three on small inputs.
NOT_RUN = re.compile(r"--tx|--accept|pytest he\.yaml|experiments/|^pytest$")


def blocks(language, pages=PAGES):
    pattern = rf"(?ms)^```{language}\n(.*?)^```$"
    return [(page.name, text) for page in pages for text in re.findall(pattern, page.read_text(encoding="utf-8"))]


def commands():
    scripts = blocks("sh", [page for page in PAGES if page != WALKS])
    lines = (line for _, text in scripts for line in text.replace("\\\n", " ").splitlines())
    split = (shlex.split(line, comments=True) for line in lines)
    return [words for words in split if words[:1] in (["pytest"], ["methodgen"])]


@pytest.mark.parametrize(("page", "text"), blocks("yaml"), ids=lambda value: value if value.endswith(".md") else "")
def test_each_yaml_example_loads(tmp_path, monkeypatch, page, text):
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "ours")
    (tmp_path / "my-java-project").mkdir()
    (file := tmp_path / "work/my.yaml").parent.mkdir()
    keys = yaml.safe_load(text) or {}
    if "jobs" in keys:
        (job,) = keys["jobs"].values()
        assert "--methodgen-baseline" in "".join(step.get("run", "") for step in job["steps"])
        return
    if "queries" in keys:
        file.write_text(text)
        assert len(load_search(file, (), None, ()).settings.queries) == len(keys["queries"])
        return
    served = {"llm": {"endpoint_url": "http://localhost:8080/v1", "model_name": "qwen2.5-coder-7b"}}
    missing = {key: value for key, value in (SMALLEST | served).items() if not {key, f"{key}s"} & keys.keys()}
    file.write_text(text + (yaml.safe_dump(missing) if missing else ""))

    assert load_experiment(file).notes == ()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    for target, _, anchor in (link.partition("#") for link in re.findall(r"]\((?!http)(\S+?)\)", page.read_text())):
        linked = page.parent / target if target else page
        assert linked.exists()
        headings = re.findall(r"(?m)^#+ (.*)", linked.read_text()) if anchor else []
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
        ]


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


def test_each_verb_and_option_that_the_docs_name_exists(pytester):
    named = {text for page in PAGES for text in re.findall(r"`(methodgen [^`]+)`", page.read_text())}
    for text in named:
        command, words = main, text.split()[1:]
        while words and hasattr(command, "commands") and re.fullmatch("[a-z]+", words[0]):
            command = command.get_command(None, words.pop(0))
            assert command, text
        options = {option for parameter in command.params for option in parameter.opts}
        assert set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", " ".join(words))) <= options, text
    known = pytester.runpytest("-p", "pytest_methodgen.plugin", "--help").stdout.str()
    assert [o for page in PAGES for o in re.findall(r"--methodgen-[a-z-]+", page.read_text()) if o not in known] == []
    assert len(named) > 20


@pytest.fixture
def desk(lab, monkeypatch):
    """The README's two-line my.yaml, beside the project that it names."""
    shutil.copytree(lab.path / "maven", lab.path.parent / "my-java-project", dirs_exist_ok=True)
    (lab.path / "humanevalpack_java.jsonl").write_text(LINE)
    with ScriptedServer(right_answer, window=4096) as server:
        (lab.path / "my.yaml").write_text(blocks("yaml")[0][1].replace("http://localhost:8080/v1", server.base_url))
        yield lab
    shutil.rmtree(lab.path.parent / "my-java-project")


@pytest.mark.slow
def test_each_command_runs(desk):
    ran = []
    for program, *words in commands():
        if NOT_RUN.search(" ".join([program, *words])) or words in ran:
            continue
        ran.append(words)
        words = [word.replace("Cart.add", "Words.count") for word in words]
        words = words[: words.index(">")] if ">" in words else words
        if program == "pytest":
            assert desk.pytest(*words).ret == 0, words
        elif words[0] == "cache":  # which would find that these tests use theirs
            assert CliRunner(env={"METHODGEN_CACHE_DIR": str(desk.path / "c")}).invoke(main, words).exit_code == 0
        else:
            result = CliRunner().invoke(main, words)
            assert result.exit_code == 0, (words, result.output)

    assert len(ran) > 12
    ((_, reading),) = blocks("python", [ROOT / "docs/results.md"])
    vertex = json.loads((desk.path / "graph/vertices.json").read_bytes())["vertex_ids"][0]
    assert desk.pytester.run(sys.executable, "-c", reading.replace("com.x.Foo::bar(int) -> void", vertex)).ret == 0


@pytest.mark.slow
def test_the_readmes_commits_are_evaluated(lab, monkeypatch):
    shop.make_shop(lab.path / "my-java-project")
    (file := lab.path / "work/commits.yaml").parent.mkdir()
    file.write_text(blocks("yaml")[1][1])
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)

    with ProviderServer("anthropic", "claude-sonnet-5-6") as server:
        result = lab.pytest(str(file), f"--methodgen-set=llm.endpoint_url={server.root}")

    result.assert_outcomes(xfailed=2)
    result.stdout.fnmatch_lines(["Costs are in US dollars, by genai-prices *"])


@pytest.mark.slow
def test_the_example_plugins_work_together(desk):
    examples = blocks("python", [ROOT / "docs/extending.md"])
    desk.pytester.makeconftest("\n\n".join(text for _, text in examples))
    keys = ["llm.backend=always_null", "experiment.modes=[careful, rag_returns]", "dataset.include=*#capitalize*"]

    result = desk.pytest("my.yaml", "-s", *(f"--methodgen-set={key}" for key in keys))

    result.assert_outcomes(xfailed=2)
    result.stdout.fnmatch_lines(["*words.Words#capitalize(java.lang.String) careful tests_failed*"])
    prompts = [sample["prompt"] for sample in desk.samples(desk.path / "results/my").values()]
    assert ["// capitalize must check its arguments." in prompt for prompt in prompts] == [True, False]


@pytest.mark.slow
def test_the_example_solver_and_scorer_reach_every_report(desk):
    examples = [
        text for _, text in blocks("python", [ROOT / "docs/extending.md"]) if re.search("solvers|scorers", text)
    ]
    desk.pytester.makeconftest("\n\n".join(examples))

    def respond(request):
        return right_answer(request) if "did not compile" in request["prompt"] else "return missing; }"

    with ScriptedServer(respond) as server:
        desk.experiment(server=server, experiment={"modes": ["no_augmentation", "ask_again"]})
        desk.run("--junitxml=out.xml").assert_outcomes(passed=2, xfailed=2)

    assert [len(text.splitlines()) < 20 for text in examples] == [True, True]
    assert all(float(case["extra_lines"]) < 0 for case in desk.junit("out.xml").values())
    summary = desk.json("summary.json")["ask_again"]
    assert summary["extra_lines"]["mean"] < 0
    assert "extra_lines" in [one["metric"] for one in summary["comparisons"]]
    assert all("extra_lines" in (desk.results / name).read_text() for name in ("results.csv", "report.html"))


def needs_a_trainer(program):
    return program.startswith("# Needs ")


def test_the_examples_for_trainers_are_python():
    programs = [text for _, text in blocks("python") if needs_a_trainer(text)]

    assert [text.splitlines()[0] for text in programs] == ["# Needs TRL", "# Needs verl"]
    assert all(compile(text, "training.md", "exec") for text in programs)


@pytest.mark.slow
def test_the_library_example_runs(desk):
    (program,) = (text for _, text in blocks("python", [ROOT / "docs/training.md"]) if not needs_a_trainer(text))

    output = desk.pytester.run(sys.executable, "-c", program).stdout.str()

    assert re.fullmatch(r"Words\.\w+-\w{12} (tests_failed|compile_error)", output)


@pytest.fixture
def walk(lab, monkeypatch):
    """Follows a section of walks.md in an empty folder, and returns what its last command gave."""
    (folder := lab.path / "work").mkdir()
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    programs = {
        "pytest": lab.pytest,
        "methodgen": lab.methodgen,
        "python": lambda *words: lab.pytester.run(sys.executable, *words),
    }

    def follow(heading, *servers, **dataset):
        monkeypatch.chdir(folder)
        section = WALKS.read_text(encoding="utf-8").split(f"\n## {heading}\n")[1].split("\n## ")[0]
        roots, results = {server.provider: server.root for server in servers}, []
        for language, text in re.findall(r"(?ms)^```(\w+)\n(.*?)^```$", section):
            name = text.splitlines()[0].removeprefix("# ")
            if language == "yaml":
                keys = yaml.safe_load(text)
                keys["dataset"] |= dataset
                for mode in keys.get("modes", {}).values():
                    mode["llm"]["endpoint_url"] = roots[mode["llm"]["provider"]]
                (folder / name).write_text(yaml.safe_dump(keys))
            elif language == "python":
                (folder / name).write_text(text)
            elif not text.startswith("npm install"):  # `make test` has installed the agents.
                for program, *words in (shlex.split(line, comments=True) for line in text.splitlines()):
                    results.append(programs[program](*words))
                    assert results[-1].ret == 0, (program, words)
        assert [server.refusals for server in servers] == [[]] * len(servers)
        return results[-1]

    return follow


def assert_undecided(result, folder):
    finding = "We cannot tell yet which to choose."
    assert finding in result.stdout.str()
    assert all(finding in (folder / name).read_text(encoding="utf-8") for name in ("summary.md", "report.html"))


@pytest.mark.slow
def test_the_walk_that_compares_two_models(lab, walk):
    shutil.copytree(lab.path / "maven", lab.path / "my-java-project")

    with ProviderServer("anthropic", "claude-haiku-5-5") as haiku, ProviderServer("openai", "gpt-6-luna") as luna:
        result = walk("Compare two models", haiku, luna)

    result.assert_outcomes(xfailed=4)
    assert_undecided(result, lab.path / "work/results/models")


@pytest.mark.slow
def test_the_walk_that_compares_two_agents(lab, walk, monkeypatch):
    shop.make_shop(project := lab.path / "my-java-project")
    files = [f"{shop.MAIN}{name}.java" for name in ("Cart", "Coupon")]
    command = "\n".join(f"cat >{file} <<'END'\n{(project / file).read_text()}\nEND" for file in files)
    monkeypatch.setenv("PATH", f"{TOOLS}/agents/bin:{TOOLS}/node/bin:{os.environ['PATH']}")

    with (
        VendorServer("anthropic", "claude-sonnet-5-6", command, "Done.") as claude,
        VendorServer("openai", "gpt-6.2-sol", command, "Done.") as codex,
    ):
        result = walk("Compare two agents", claude, codex, sample_count=1)

    result.assert_outcomes(passed=2)
    assert_undecided(result, lab.path / "work/results/agents")


@pytest.mark.slow
def test_the_walk_that_trains_against_the_judge(lab, walk):
    shutil.copytree(QUICKSTART, lab.path / "my-java-project")

    counts, rewards = walk("Train against the judge").outlines

    assert re.fullmatch(r"1\d to train on, [1-9]\d? held out", counts)
    assert rewards == "[1.0, 0.0]"
