"""The real programs behind the presets, against stand-ins for their vendors."""

import json
import os
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from tests.support import shop
from tests.support.providers import KEY
from tests.support.vendors import CACHED, GIVEN, WRITTEN, VendorServer

TOOLS = (Path(__file__).parents[2] / ".tools").resolve()
MODELS = {"openai": "gpt-6.2-sol", "anthropic": "claude-sonnet-5-6", "gemini": "gemini-3.8-flash"}
PRICE = {"input": 1, "output": 10, "cache_read": 0}
PRESETS = {
    "mini": ("mini-swe-agent", "openai", "mini"),
    "aider": ("aider", "openai", "aider"),
    "opencode": ("opencode", "openai", "agents"),
    "claude": ("claude-code", "anthropic", "agents"),
    "codex": ("codex", "openai", "agents"),
    "gemini": ("gemini-cli", "gemini", "agents"),
}
WITH_CLAUDE = {f"{name}_claude": (own[0], "anthropic", own[2]) for name, own in list(PRESETS.items())[:3]}
OWN_SET_UPS = {
    "claude": {"files": {"CLAUDE.md": "rules.md"}, "args": ["--effort", "low"]},
    "codex": {"files": {"AGENTS.md": "rules.md"}, "args": "-c model_reasoning_effort=low"},
    "gemini": {"files": {"~/.gemini/GEMINI.md": "rules.md"}},
}
FILE = f"{shop.MAIN}Prices.java"


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["method", "commit"])
def test_each_preset_solves_a_task_sealed_and_its_tokens_are_counted(lab, monkeypatch, kind):
    fix = shop.make_shop(lab.path / "shop")["fix"]
    right = (lab.path / "shop" / FILE).read_text()
    command = f"test -r {lab.path}/shop/{FILE} && echo READ-$((6*7)); env; cat >{FILE} <<'END'\n{right}END"
    (lab.path / "rules.md").write_text("Our house rule is brevity.")
    for provider in MODELS:
        monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
    monkeypatch.setenv("PATH", f"{TOOLS}/node/bin:{os.environ['PATH']}")
    presets, modes, servers = PRESETS | (WITH_CLAUDE if kind == "method" else {}), {}, {}
    with ExitStack() as stack:
        for name, (preset, provider, folder) in presets.items():
            server = VendorServer(provider, MODELS[provider], command, f"{FILE}\n```java\n{right}```\n")
            servers[name] = stack.enter_context(server)
            llm = {"provider": provider, "endpoint_url": server.root, "model_name": server.model, "price": PRICE}
            agent = {"preset": preset, "readable": [str(TOOLS / folder)], **OWN_SET_UPS.get(name, {})}
            modes[name] = {"agent": agent, "llm": llm}
        dataset = {"kind": kind, "include": "*withTax*" if kind == "method" else fix}
        keys = {"project": {"path": "shop"}, "dataset": dataset, "modes": modes, "experiment": {"modes": list(modes)}}
        (lab.path / "e.yaml").write_text(yaml.safe_dump(keys))
        lab.run("-n", "2")

    samples = {mode: sample for (_, mode), sample in lab.samples().items()}
    for name, server in servers.items():
        sample, count, sent = samples[name], len(server.posts), json.dumps(server.posts)
        run, usage = sample["coding_agent"], sample["llm_response"]["usage"]
        assert (name, sample["verdict"], run["stop"], server.refusals) == (name, "passed", "exited", []), run["output"]
        assert (usage["prompt_tokens"], usage["completion_tokens"]) == (count * GIVEN, count * WRITTEN)
        assert sample["cost"] == pytest.approx(count * (GIVEN - CACHED + 10 * WRITTEN) / 1e6)
        assert (name, "READ-42" in sent, KEY in sent + json.dumps(sample), run["dropped"]) == (name, False, False, [])
        assert (name, "house rule" in sent, '"effort": "low"' in sent) == (
            name,
            name in OWN_SET_UPS,
            "args" in OWN_SET_UPS.get(name, {}),
        )
