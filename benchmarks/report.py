"""Times the report of 1,000 methods in 4 modes: building it, its size, and opening it in Chromium.

    python benchmarks/report.py [FOLDER]

FOLDER keeps the samples, which take minutes to make, for the next time.
The methods, prompts and retrieved code are real, from commons-lang3 with a window of 16,384 tokens. The answers are
the true bodies with a line left out, under drawn verdicts: nothing that is timed here depends on their being judged.
"""

import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright
from retrieval_quality import TUNING

from pytest_methodgen.answers.answer import Answer
from pytest_methodgen.cli.common import open_file
from pytest_methodgen.records import Judgement, Reply, Verdict
from pytest_methodgen.results.folder import write_result
from pytest_methodgen.run.scoring import generation_of, result_of
from pytest_methodgen.solvers.protocol import Solution

EXPERIMENT = f"""
project: {{artifact: "{TUNING}"}}
llm: {{replay_file: unused.jsonl, context_window: 16384}}
dataset: {{sample_count: 1000}}
test_evaluation: {{enabled: false}}
"""


def fill(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    (folder / "large.yaml").write_text(EXPERIMENT)
    chance = random.Random(1)
    with open_file(folder / "large.yaml", ()) as (experiment,):
        plan = experiment.draft_plan()
        for index, sampled in enumerate(plan.tasks):
            for name, mode in experiment.modes.items():
                lines = sampled.body.splitlines(keepends=True)
                del lines[chance.randrange(len(lines))]
                judgement = Judgement(verdict=chance.choice([Verdict.COMPILED, Verdict.COMPILE_ERROR]))
                question = experiment.prompter.first_question(sampled, mode, plan.windows[name])
                solution = Solution(Reply(text="".join(lines)), Answer(body="".join(lines)))
                generation = generation_of(plan.settings, sampled, question.task, solution, judgement, {})
                result = result_of(plan, index, mode, [generation], question)
                write_result(plan.settings.output.dir / name / f"samples/sample_{index:03d}.json", result)


def seconds_until(page: Path, steps: dict[str, str]) -> None:
    """Each step is a script, by its title."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page()
        started = time.perf_counter()
        tab.goto(page.as_uri())
        for title, script in steps.items():
            tab.evaluate(f"async () => {{ {script}; await new Promise(requestAnimationFrame); }}")
            print(f"{title}: {time.perf_counter() - started:.2f} s after opening")
        browser.close()


def main(folder: Path) -> None:
    results = folder / "results/large"
    if not results.exists():
        fill(folder)
    stored = sum(path.stat().st_size for path in results.glob("*/samples/*.json"))
    started = time.perf_counter()
    subprocess.run([Path(sys.executable).with_name("methodgen"), "report", results], check=True, capture_output=True)
    size = (results / "report.html").stat().st_size
    print(f"Built in {time.perf_counter() - started:.1f} s: {size / 1e6:.1f} MB, from {stored / 1e6:.0f} MB")
    steps = {
        "The overview": "",
        "A sample": "state = {sample: '999'}; await render()",
        "Its prompt": "state.tab = 'prompt'; await render()",
    }
    seconds_until(results / "report.html", steps)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch).resolve())
