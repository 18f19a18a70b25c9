"""Measures how a run grows with its items, and how well workers hide a slow endpoint.

    python benchmarks/scale.py FOLDER [judged] [memory] [endpoint] [endpoint-unjudged] [METHODS]

FOLDER gets the cache and the logs. Preparation is done beforehand, and is not in the times. METHODS is how many
methods the endpoint is asked about, 100 by default.
"""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import candidates
import psutil
import yaml
from subjects import Subject

sys.path.append(str(Path(__file__).parent.parent))
from tests.support.scripted_server import ScriptedServer

CLI = {"artifact": "commons-cli:commons-cli:1.11.0"}
VERDICTS_ONLY = {"test_evaluation": {"differential": False}}


def timed(file: Path, keys: dict[str, Any], workers: int) -> tuple[float, float]:
    """The seconds of a whole pytest run, and the controller's peak in MB."""
    file.write_text(yaml.safe_dump(keys))
    command, peak = [sys.executable, "-m", "pytest", "-q", file.name], 0
    subprocess.run([*command, "--collect-only"], cwd=file.parent, stdout=subprocess.DEVNULL, check=True)
    started = time.monotonic()
    with file.with_suffix(".log").open("w") as log:
        run = psutil.Popen([*command, "--methodgen-fresh", "-n", str(workers)], cwd=file.parent, stdout=log)
        while run.poll() is None:
            with suppress(OSError, IndexError):
                peak = int(Path(f"/proc/{run.pid}/status").read_text().split("VmHWM:")[1].split()[0])
            time.sleep(0.1)
    if run.returncode:
        sys.exit(f"The run failed. See {file.with_suffix('.log')}")
    return time.monotonic() - started, peak * 1024 / 1e6


def write_rows(file: Path, rows: list[dict[str, str]]) -> None:
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))


def judged(folder: Path, name: str = "judged", **sections: Any) -> None:
    """100 methods of commons-cli in 4 and in 40 modes. No two bodies are equal; half pass and half don't compile."""
    subject, results = Subject("commons-cli", CLI, 100, folder, **sections), []
    for count in (4, 40):
        modes = {f"m{number}": (candidates.harmless, candidates.broken)[number % 2] for number in range(count)}
        rows = [
            {"method_id": method, "mode": mode, "completion": make(chosen, number) + "}"}
            for method, chosen in subject.chosen.items()
            for number, (mode, make) in enumerate(modes.items())
        ]
        write_rows(subject.folder / "judged.jsonl", rows)
        keys = {"project": CLI, "llm": {"replay_file": "judged.jsonl"}, "modes": {mode: {} for mode in modes}}
        keys |= sections | VERDICTS_ONLY
        results.append(timed(subject.folder / f"{name}{count}.yaml", keys | {"experiment": {"modes": list(modes)}}, 2))
    small, large = results
    print(
        f"{name}: 400 items in {small[0]:.0f} s, 4,000 in {large[0]:.0f} s: {large[0] / small[0]:.1f} x; "
        f"the controller peaks at {small[1]:.0f} and {large[1]:.0f} MB",
        flush=True,
    )


def endpoint(folder: Path, methods: int, name: str = "endpoint", **sections: Any) -> None:
    """Methods of commons-cli in the four default modes. The server sleeps, and then gives a right body."""
    subject, bodies = Subject("commons-cli", CLI, methods, folder, **sections), {}
    sections |= {"dataset": {"sample_count": methods}} | VERDICTS_ONLY

    def respond(request: dict[str, Any]) -> str:
        time.sleep(1)
        return bodies[request["prompt"]]

    with ScriptedServer(respond) as server:
        keys = {"project": CLI, "llm": {"endpoint_url": server.url, "model_name": "qwen2.5-coder-7b"}, **sections}
        (file := subject.folder / f"{name}.yaml").write_text(yaml.safe_dump(keys))
        export = [Path(sys.executable).with_name("methodgen"), "export", file, "-o", file.with_suffix(".jsonl")]
        subprocess.run(export, check=True)
        for number, row in enumerate(map(json.loads, file.with_suffix(".jsonl").read_text().splitlines())):
            bodies[row["prompt"]] = candidates.harmless(subject.chosen[row["method_id"]], number) + "}"
        parallel, serial = (timed(file, keys, workers)[0] for workers in (8, 0))
    print(f"{name}: {4 * methods} items: serial {serial:.0f} s, -n 8 {parallel:.0f} s: {serial / parallel:.1f} x")


if __name__ == "__main__":
    methods = int(sys.argv.pop()) if sys.argv[-1].isdigit() else 100
    unjudged = partial(endpoint, methods=methods, name="endpoint-unjudged", compilability={"enabled": False})
    parts = {
        "judged": judged,
        "memory": partial(judged, name="memory", compilability={"enabled": False}),
        "endpoint": partial(endpoint, methods=methods),
        "endpoint-unjudged": unjudged,
    }
    if len(sys.argv) < 2 or not parts.keys() >= set(sys.argv[2:]):
        sys.exit(__doc__)
    top = Path(sys.argv[1]).resolve()
    os.environ["METHODGEN_CACHE_DIR"] = str(top / "cache")
    for part in sys.argv[2:] or parts:
        parts[part](top)
