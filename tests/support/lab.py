"""Running the product as a user does: an experiment file, pytest in a subprocess, and the files that it leaves."""

import json
from pathlib import Path

import yaml
from lxml import etree

from tests.support import preloaded

PROJECTS = Path(__file__).parent.parent / "projects"
QUICKSTART = PROJECTS.parent.parent / "experiments/quickstart"

CAPITALIZE = "words.Words#capitalize(java.lang.String)"
COUNT = "words.Words#count(java.lang.String,char)"
REVERSE = "words.Words#reverse(java.lang.String)"
RIGHT = {
    CAPITALIZE: "return word.isEmpty() ? word : Character.toUpperCase(word.charAt(0)) + word.substring(1); }",
    COUNT: "return (int) word.chars().filter(c -> c == letter).count(); }",
    REVERSE: "return new StringBuilder(word).reverse().toString(); }",
}
_LEAN = ("-pno:hypothesispytest", "-pno:anyio", "-Wignore::pytest.PytestAssertRewriteWarning")


def right_answer(request):
    """For a scripted server: the right body of whichever method of the Maven fixture a FIM prompt masks."""
    header = request["prompt"].partition("<|fim_suffix|>")[0].splitlines()[-1]
    return next((body for method, body in RIGHT.items() if f" {method.split('#')[1].split('(')[0]}(" in header), "}")


class Lab:
    def __init__(self, pytester):
        self.pytester = pytester
        self.path = pytester.path
        self.results = self.path / "results/e"

    def experiment(self, name="e.yaml", *, server=None, replies=None, **sections):
        """`replies` are rows of method id, completion and, optionally, mode."""
        keys = {"project": {"path": "maven"}, "llm": {}}
        if server:
            keys["llm"] = {"endpoint_url": server.url, "model_name": "qwen2.5-coder-7b", "context_window": 4096}
        if replies is not None:
            rows = (dict(zip(("method_id", "completion", "mode"), row, strict=False)) for row in replies)
            (self.path / "replies.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
            keys["llm"] = {"replay_file": str(self.path / "replies.jsonl")}
        for section, values in sections.items():
            keys[section] = keys.get(section, {}) | values
        modes = ["no_augmentation", "ordered_augmentation", "shuffled_augmentation", *keys.get("modes", ())]
        keys["experiment"] = {"modes": modes} | keys.get("experiment", {})
        (self.path / name).parent.mkdir(exist_ok=True)
        (self.path / name).write_text(yaml.safe_dump(keys))

    def pytest(self, *arguments):
        return preloaded.run(self.pytester, "pytest", f"--basetemp={self.path / 'runpytest'}", *_LEAN, *arguments)

    def run(self, *arguments):
        return self.pytest("e.yaml", *arguments)

    def methodgen(self, *arguments):
        return preloaded.run(self.pytester, "methodgen", *arguments)

    def json(self, name, folder=None):
        return json.loads(((folder or self.results) / name).read_text(encoding="utf-8"))

    def samples(self, folder=None):
        """By method id and mode."""
        paths = sorted((folder or self.results).glob("*/samples/*.json"))
        return {(s["method_id"], s["mode"]): s for s in (json.loads(path.read_bytes()) for path in paths)}

    def junit(self, name):
        """Each test case's properties, outcome and message, by its name."""
        cases = {}
        for case in etree.parse(self.path / name).iter("testcase"):
            outcome = next((child for child in case if child.tag in ("skipped", "failure", "error")), None)
            properties = {p.get("name"): p.get("value") for p in case.iter("property")}
            shown = (
                {"outcome": "passed"}
                if outcome is None
                else {"outcome": outcome.tag, "message": outcome.get("message")}
            )
            cases[case.get("name")] = properties | shown
        return cases
