"""The program that gives an exported task its reward. It reads the agent's edits, and asks our judge.

With the task's `tests` folder alone, it checks that the true patch passes and the empty one fails. The agent's folder
and the one for the reward follow as further arguments.
"""

import sys
from pathlib import Path

from pydantic import TypeAdapter

from pytest_methodgen.answers.answer import Answer
from pytest_methodgen.coding.edits import AgentsCopy
from pytest_methodgen.errors import MethodgenError, ToolError
from pytest_methodgen.progress import Progress
from pytest_methodgen.records import Judgement, Verdict
from pytest_methodgen.run.accepted import Accepted
from pytest_methodgen.run.experiment import open_experiments
from pytest_methodgen.run.extensions import Extensions
from pytest_methodgen.run.judging import ProjectJudge
from pytest_methodgen.store.files import write_text
from pytest_methodgen.tasks.sampled import Sampled


def judged(tests: Path, left: Path | None) -> list[Judgement]:
    """Judge the agent's copy, or else the true patch and the empty one."""
    file = Extensions().load(tests / "experiment.yaml", needs_model=False)
    sampled: Sampled = TypeAdapter(Sampled).validate_json((tests / "task.json").read_bytes())
    with open_experiments(file.path, file.settings, Extensions(), Progress()) as (experiment,):
        project, tree = experiment.project, experiment.tree(sampled)
        below = str(project.source.relative_to(project.top))
        answers = (
            [AgentsCopy(tests / "sealed", left, below, tree).read()[0]] if left else [Answer(tree.true_patch), Answer()]
        )
        judge = ProjectJudge(experiment, experiment.preparation.baseline, Accepted())
        judgements = [judge.judge(sampled, answer, verdict_only=True) for answer in answers]
    if lost := next((one for one in judgements if one.verdict is Verdict.NOT_MEASURED), None):
        raise ToolError(lost.reason)
    return judgements


def main(tests: Path, left: Path | None = None, logs: Path | None = None) -> None:
    if logs:
        (logs / "reward.txt").unlink(missing_ok=True)
    judgement, *empty = judged(tests, left)
    print(judgement.verdict, judgement.reason or "")
    if logs:
        write_text(logs / "reward.txt", f"{int(judgement.verdict is Verdict.PASSED)}\n")
    elif judgement.verdict is not Verdict.PASSED or not all(one.verdict.is_wrong for one in empty):
        raise ToolError("The tests that run here do not tell the true patch from the empty one.")


if __name__ == "__main__":
    try:
        main(*(Path(argument).resolve() for argument in sys.argv[1:]))
    except (MethodgenError, OSError) as error:
        sys.exit(f"not_measured: {error}")
