"""Renames each admitted method of commons-cli, answers with its renamed true body, and judges that as the mode does.

python benchmarks/renamed.py FOLDER
"""

import json
import subprocess
import sys
from pathlib import Path

from pytest_methodgen.cli.common import open_file

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
keys = {
    "project": {"artifact": "commons-cli:commons-cli:1.11.0"},
    "llm": {"replay_file": "renamed.jsonl"},
    "dataset": {"sample_count": "all"},
    "experiment": {"modes": ["renamed"]},
    "test_evaluation": {"differential": False},
}
(file := folder / "renamed.yaml").write_text("".join(f"{key}: {json.dumps(value)}\n" for key, value in keys.items()))
with open_file(file, (), needs_model=False) as (experiment,):
    methods, renaming = experiment.preparation.task_set.tasks, experiment.names.renaming
    bodies = {sampled.method.method_id: renaming.forward(sampled.body) for sampled in methods}
    print(f"{sum(bodies[one.method.method_id] != one.body for one in methods)} of {len(methods)} bodies are changed")
rows = ({"method_id": method_id, "completion": body + "}"} for method_id, body in bodies.items())
(folder / "renamed.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
sys.exit(subprocess.run([sys.executable, "-m", "pytest", file, "-n2", "--methodgen-strict"]).returncode)
