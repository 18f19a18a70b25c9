"""Generating a project from a seed, and judging its three bodies with us and with the plain build."""

import json
import os
import random
import subprocess
import sys

from tests.generated.draft import FRAMEWORKS, METHOD, Draft
from tests.generated.features import CALLS, FILES, LAYOUTS, SETTINGS
from tests.generated.state import STATES
from tests.support.java import snapshot

PLAIN_BUILD = {
    "maven": ["mvn", "-B", "-q", "test"],
    "gradle": ["gradle", "-q", "-Dorg.gradle.daemon.idletimeout=100000", "test"],
}


def generate(seed, folder):
    """Every fourth project is built with Gradle, which takes three times as long."""
    chance = random.Random(seed)
    framework = FRAMEWORKS[chance.choice(["junit5", "junit5", "junit4", "testng"])]
    draft = Draft(folder / "limits", "maven" if seed % 4 else "gradle", framework)
    # A test that lacks something may fail, be skipped, or quietly check less.
    draft.unmet = chance.choice([draft.unmet, framework.skip, "return;"])
    for pool in (LAYOUTS, CALLS, FILES, SETTINGS, SETTINGS, STATES):
        if fitting := [one for one in pool if one.fits(draft)]:
            draft.features.append(feature := chance.choice(fitting))
            feature.apply(draft)
    draft.write()
    return draft


def compare(seed, folder):
    """Give both sides' verdicts on its bodies. Ours are None where we refuse the project."""
    draft = generate(seed, folder)
    before = snapshot(draft.top)
    generations = _our_generations(draft, folder)
    assert snapshot(draft.top) == before, "the project was written to"
    return {
        "seed": seed,
        "features": [draft.tool, draft.framework.name, *(feature.name for feature in draft.features)],
        "plain": [_plain_verdict(draft, body, folder / f"plain-{at}.log") for at, body in enumerate(draft.bodies)],
        "ours": generations and [one["verdict"] for one in generations],
        "fast": bool(generations) and all(one["judge_route"] == "fast" for one in generations),
    }


def _our_generations(draft, folder):
    experiment = {
        "project": {"path": str(draft.root)} | draft.keys,
        "llm": {"replay_file": "replies.jsonl", "num_generations": 3},
        "experiment": {"modes": ["no_augmentation"]},
        "extraction": {"min_statements": 1, "min_invocations": 0},
        "dataset": {"include": METHOD},
        "test_evaluation": {"readable": draft.readable},
    }
    (folder / "e.yaml").write_text(json.dumps(experiment, indent=1))
    rows = (json.dumps({"method_id": METHOD, "completion": body + "}"}) for body in draft.bodies)
    (folder / "replies.jsonl").write_text("\n".join(rows))
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    with (folder / "ours.log").open("w") as log:
        command = [sys.executable, "-m", "pytest", "e.yaml", "-p", "no:cacheprovider"]
        subprocess.run(command, cwd=folder, env=environment, stdout=log, stderr=log, check=False)
    sample = folder / "results/e/no_augmentation/samples/sample_000.json"
    return json.loads(sample.read_text())["generations"] if sample.exists() else None


def _plain_verdict(draft, body, log):
    draft.set_body(body)
    with log.open("w") as stream:
        environment = os.environ | draft.environment
        build = subprocess.run(
            PLAIN_BUILD[draft.tool], cwd=draft.root, env=environment, stdout=stream, stderr=stream, check=False
        )
    return "tests_failed" if build.returncode else "passed"
