"""Compares each body's date with the first day on which any main file in the history held the same tokens.

python benchmarks/dates.py CHECKOUT
"""

import datetime
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from pytest_methodgen.cli.arguments import progress
from pytest_methodgen.config.settings import ProjectSettings
from pytest_methodgen.java.blocks import body_spans
from pytest_methodgen.java.tokens import normal_form
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.extraction import extract, with_bodies
from pytest_methodgen.project.history import History

checkout = Path(sys.argv[1]).resolve()


def git(*arguments: str) -> str:
    return subprocess.run(["git", *arguments], cwd=checkout, capture_output=True, text=True, errors="replace").stdout


first: dict[str, str] = {}
for line in git("log", "--format=@%at", "--raw", "--no-abbrev", "--no-renames", "-c", "--", "*.java").splitlines():
    if line.startswith("@"):
        day = datetime.datetime.fromtimestamp(int(line[1:]), datetime.UTC).date().isoformat()
    elif line.startswith(":") and "/test/" not in line:
        text = git("cat-file", "-p", line.split("\t")[0].split()[-2])
        for tokens in (normal_form(text[start:end]) for start, end in body_spans(text)):
            first[tokens] = min(first.get(tokens, day), day)

project = Project(ProjectSettings(path=checkout), progress())
bodies, history, started = list(with_bodies(project, extract(project))), History(project), time.monotonic()
history.read(method for method, _ in bodies)
dates = [history.date_of(method) for method, _ in bodies]
print(f"{len(dates)} bodies dated in {time.monotonic() - started:.1f} s")
counts: Counter[str] = Counter()
for (method, body), ours in zip(bodies, dates, strict=True):
    seen = first.get(normal_form(body))
    kind = "unknown" if not (ours and seen) else "same" if ours == seen else "earlier" if ours < seen else "later"
    counts[kind] += 1
    if kind != "same":
        print(f"{kind}: {ours} for {seen}, {len(body)} characters, {method.method_id}")
print(dict(counts))
