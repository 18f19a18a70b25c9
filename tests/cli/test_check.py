import yaml
from click.testing import CliRunner

from pytest_methodgen.cli import main
from tests.support.providers import KEY, ProviderServer
from tests.support.scripted_server import Completion, ScriptedServer


def test_check_says_what_works_and_what_to_change_and_builds_nothing(lab, monkeypatch):
    monkeypatch.setenv("METHODGEN_CACHE_DIR", str(lab.path / "cache"))
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-wrong-0123456789")
    with (
        ProviderServer("anthropic", "claude-haiku-4-5") as good,
        ProviderServer("openai", "m") as locked,
        ScriptedServer(lambda _: Completion("", "length")) as silent,
    ):
        llms = {
            "good": {"provider": "anthropic", "endpoint_url": good.root, "model_name": good.model},
            "locked": {"provider": "openai", "endpoint_url": locked.root, "model_name": "m"},
            "silent": {"endpoint_url": silent.chat_url, "model_name": "thinker", "max_tokens": 9},
        }
        modes = {name: {"llm": llm} for name, llm in llms.items()}
        modes["absent"] = {"llm": llms["good"], "agent": {"command": "no-such-agent"}}
        results = []
        for names in (["good"], list(modes)):
            keys = {"project": {"path": "maven"}, "modes": modes, "experiment": {"modes": names}}
            (lab.path / "e.yaml").write_text(yaml.safe_dump(keys))
            results.append(CliRunner().invoke(main, ["check", "e.yaml"]))

    said = " ".join(results[1].output.split())
    assert ([one.exit_code for one in results], len(good.posts)) == ([0, 1], 2)
    for words in (
        "ok claude-haiku-4-5 (in good, absent) It answered",
        "its provider's own temperature: 30 tokens in, 7 out",
        "by genai-prices",
        "WRONG m (in locked)",
        "OPENAI_API_KEY",
        "Raise llm.max_tokens",
        "`no-such-agent`, which is not found",
    ):
        assert words in said
    assert ("sk-" in said, (lab.path / "cache/projects").exists()) == (False, False)
