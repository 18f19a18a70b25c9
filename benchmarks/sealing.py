"""Times the sealing of a project's tasks, and has an agent search all that it can read for their bodies.

python benchmarks/sealing.py FOLDER PROJECT TASKS SEARCHES

PROJECT is Maven coordinates or a folder. TASKS copies are timed, and the first SEARCHES are searched. The search shares
no code with the sealing. It reads every file in the sandbox, and each Java source and class in every archive, for the
body's text and for the method's bytecode. The same search of the built project must find both.
"""

import hashlib
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
import zipfile
from contextlib import suppress
from pathlib import Path

LARGEST_BYTES = 300 << 20


def search(text_digest: str, length: str, start: str, class_name: str, method_name: str, *tops: str) -> None:
    """The agent knows the body only by its length, its digest and its start, so that its arguments are no copy."""

    def is_source(data: bytes) -> bool:
        text = data.translate(None, b" \t\r\n")
        places = (found.start() for found in re.finditer(re.escape(start.encode()), text))
        return any(hashlib.sha256(text[at : at + int(length)]).hexdigest() == text_digest for at in places)

    def is_bytecode(data: bytes) -> bool:
        classes = (part[:200_000] for part in data.split(b"\xca\xfe\xba\xbe")[1:])
        named = (part for part in classes if f"{class_name}.java".encode() in part and method_name.encode() in part)
        return any(b"Code" in part for part in named)

    found, count = [], 0
    for folder, folders, names in (step for top in tops for step in os.walk(top)):
        folders[:] = [name for name in folders if f"{folder}/{name}" not in ("//proc", "//sys", "//dev")]
        for path in (Path(folder, name) for name in names):
            with suppress(Exception):
                if path.is_symlink() or not path.is_file() or path.stat().st_size > LARGEST_BYTES:
                    continue
                count, parts = count + 1, [path.read_bytes()]
                if b"PK\x03\x04" in parts[0][:8]:
                    with zipfile.ZipFile(path) as archive:
                        parts = [archive.read(name) for name in archive.namelist() if class_name in name]
                found += [f"source: {path}"] * any(map(is_source, parts))
                found += [f"bytecode: {path}"] * any(map(is_bytecode, parts))
    print(json.dumps({"files": count, "found": found}))


def main(folder: Path, origin: str, tasks: int, searches: int) -> None:
    import yaml

    from pytest_methodgen.cli.common import open_file
    from pytest_methodgen.coding.sealing import Sealer

    folder.mkdir(parents=True, exist_ok=True)
    keys = {"project": {"path": origin, "use_wrapper": False} if Path(origin).is_dir() else {"artifact": origin}}
    keys |= {"dataset": {"sample_count": tasks}, "test_evaluation": {"enabled": False}}
    keys |= {"llm": {"provider": "vllm", "model_name": "none"}, "experiment": {"modes": ["search"]}}

    def opened(*arguments: str):
        script = [sys.executable, str(Path(__file__).resolve()), "search", *arguments]
        agent = {"command": ["sh", "-c", '"$@" / && mvn -q test 2>&1 | tail; mvn -q compile', "sh", *script]}
        agent["readable"] = [sys.prefix, sys.base_prefix, script[1]]
        (folder / "sealing.yaml").write_text(yaml.safe_dump(keys | {"modes": {"search": {"agent": agent}}}))
        return open_file(folder / "sealing.yaml", ())

    with opened() as (experiment,):
        methods, project = experiment.preparation.task_set.tasks, experiment.project
        sealer, seconds = Sealer(project, shows_tests=False, threshold=0.8), []
        for sampled in methods:
            started = time.monotonic()
            sealer.seal(sampled, folder / "copies/sealed")
            shutil.copytree(folder / "copies/sealed", folder / "copies/agents")
            seconds.append(time.monotonic() - started)
            shutil.rmtree(folder / "copies")
    first, *later = seconds
    print(f"First {first:.2f} s; {len(later)} more: median {statistics.median(later):.2f} s, most {max(later):.2f} s")
    for at, sampled in enumerate(methods[:searches]):
        text, method = "".join(sampled.body.split()).encode(), sampled.method
        known = [hashlib.sha256(text).hexdigest(), str(len(text)), text[:12].decode()]
        known += [Path(method.file_path).stem, method.name]
        control = subprocess.run([sys.executable, __file__, "search", *known, project.built_top], capture_output=True)
        with opened(*known) as (experiment,):
            plan, task = experiment.plan(), sampled.task(project)
            run = experiment.coding_agents.run(plan, plan.tasks[at], task, experiment.modes["search"], 0).run
        print(f"{method.method_id}, labels {plan.labels['search']}, the build's exit code {run.exit_code}")
        print(f"  built project: {control.stdout.decode().strip()}\n  sandbox: {run.output}")


if __name__ == "__main__":
    if sys.argv[1] == "search":
        search(*sys.argv[2:])
    else:
        main(Path(sys.argv[1]).resolve(), sys.argv[2], int(sys.argv[3]), int(sys.argv[4]))
