"""The program that gives an exported task its reward. It takes the body from the agent's file, and asks our judge.

With the task's `tests` folder alone, it checks that the true body passes. The agent's folder and the one for the reward
follow as further arguments.
"""

import sys
from pathlib import Path

from pytest_methodgen.coding.edits import cut_from, read_left
from pytest_methodgen.errors import MethodgenError, ToolError
from pytest_methodgen.java.source import SourceFile
from pytest_methodgen.records import Judgement, Record, Verdict
from pytest_methodgen.run.judging import open_judge
from pytest_methodgen.store.files import write_text


class Target(Record):
    """A target says where an exported task's stub stands."""

    method_id: str
    file: str
    brace: int
    encoding: str


def judged(tests: Path, left: Path) -> Judgement:
    target = Target.model_validate_json((tests / "target.json").read_bytes())
    sealed = SourceFile.read(tests / "sealed.java", target.encoding)
    cut, _ = cut_from(sealed, target.brace, read_left(left, target.file))
    if cut.body is None:
        return Judgement(verdict=Verdict.MALFORMED, reason=cut.problem)
    with open_judge(tests / "experiment.yaml") as judge:
        judgement = judge.judge(judge.tasks[0].task_id, cut.body, cut.imports)
    if judgement.verdict is Verdict.NOT_MEASURED:
        raise ToolError(judgement.reason)
    return judgement


def main(tests: Path, left: Path | None = None, logs: Path | None = None) -> None:
    if logs:
        (logs / "reward.txt").unlink(missing_ok=True)
    judgement = judged(tests, left or tests / "project")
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
