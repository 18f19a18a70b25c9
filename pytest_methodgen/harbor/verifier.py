"""The program that gives an exported task its reward. It reads the agent's edits, and asks our judge.

With the task's `tests` folder alone, it checks that the true body passes. The agent's folder and the one for the reward
follow as further arguments.
"""

import sys
from pathlib import Path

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


def judged(tests: Path, left: Path | None) -> Judgement:
    file = Extensions().load(tests / "experiment.yaml", needs_model=False)
    with open_experiments(file.path, file.settings, Extensions(), Progress()) as (experiment,):
        project, (sampled,) = experiment.project, experiment.preparation.task_set.methods
        tree, below = sampled.tree(project), str(project.source.relative_to(project.top))
        answer = (
            AgentsCopy(tests / "sealed", left, below, tree).read()[0]
            if left
            else Answer.of_body(tree.task, sampled.body)
        )
        judgement = ProjectJudge(experiment, experiment.preparation.baseline, Accepted()).judge(sampled, answer)
    if judgement.verdict is Verdict.NOT_MEASURED:
        raise ToolError(judgement.reason)
    return judgement


def main(tests: Path, left: Path | None = None, logs: Path | None = None) -> None:
    if logs:
        (logs / "reward.txt").unlink(missing_ok=True)
    judgement = judged(tests, left)
    print(judgement.verdict, judgement.reason or "")
    if logs:
        write_text(logs / "reward.txt", f"{int(judgement.verdict is Verdict.PASSED)}\n")
    elif judgement.verdict is not Verdict.PASSED:
        raise ToolError("The true body does not pass here.")


if __name__ == "__main__":
    try:
        main(*(Path(argument).resolve() for argument in sys.argv[1:]))
    except (MethodgenError, OSError) as error:
        sys.exit(f"not_measured: {error}")
