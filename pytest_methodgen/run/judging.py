"""Judging answers to one project's tasks. pytest's items, `methodgen judge` and `open_judge` all come here."""

import logging
import re
from collections.abc import Sequence

from pytest_methodgen.answers.answer import Answer
from pytest_methodgen.answers.diffs import diff_of
from pytest_methodgen.errors import MethodgenError
from pytest_methodgen.judge.baseline import Baseline
from pytest_methodgen.judge.submission import Submission
from pytest_methodgen.process.sharing import SharedFunction
from pytest_methodgen.records import Judgement, Verdict
from pytest_methodgen.run.accepted import Accepted
from pytest_methodgen.run.experiment import ProjectExperiment
from pytest_methodgen.tasks.starting_tree import StartingTree
from pytest_methodgen.tasks.task_set import SampledMethod

_log = logging.getLogger(__name__)

_LONGEST_REASON = 300
_REASONS = {Verdict.TIMED_OUT: "the tests ran out of time", Verdict.CRASHED: "the test JVM died"}


def _one_line(failures: Sequence[str]) -> str:
    """Return the first failure as one line. AssertJ spreads it over several, and starts with a line break."""
    return " ".join(failures[0].split())[:_LONGEST_REASON] if failures else ""


def _headline(error: str) -> str:
    """Return a compile error's first line, with the symbol that javac names below it."""
    return ": ".join([error.partition("\n")[0], *re.findall(r"(?m)^ *symbol: +(.*)", error)[:1]])


class ProjectJudge:
    """This judge takes answers from any number of threads. A fault gives `not_measured`.

    Processes of one host that are given the same `secret` share one pool of JVMs, which the first of them holds.
    """

    def __init__(
        self, experiment: ProjectExperiment, baseline: Baseline | None, accepted: Accepted, secret: str | None = None
    ) -> None:
        self.experiment = experiment
        self._compiles = experiment.settings.compilability.enabled
        self._compares = experiment.settings.test_evaluation.differential
        self._accepted = accepted
        self._judges = experiment.judges(baseline)
        self._shared = SharedFunction(self._judge_here, secret) if secret and self._compiles else None

    def serve(self) -> None:
        """Hold the host's pool in this process, unless another one does."""
        if self._shared:
            self._shared.serve()

    def judge(self, sampled: SampledMethod, answer: Answer, *, verdict_only: bool = False) -> Judgement:
        """Judge an answer. Unless the settings or `verdict_only` forbid it, a pass is compared with the true code."""
        if sampled.why_unjudgeable:
            return Judgement(verdict=Verdict.NOT_MEASURED, reason=sampled.why_unjudgeable)
        if answer.problem:
            return Judgement(verdict=Verdict.MALFORMED, reason=answer.problem, dropped=answer.dropped)
        tree, compares = sampled.tree(self.experiment.project), self._compares and not verdict_only
        judgements = []
        for variant in answer.variants(tree.task):
            known = {"patch": diff_of(variant.patch, tree.read), "imports": variant.imports, "dropped": answer.dropped}
            judgements.append(self._judgement(sampled, variant, tree, compares).model_copy(update=known))
            if judgements[-1].verdict is not Verdict.COMPILE_ERROR:
                return self._accepted.mark(sampled.task_id, judgements[-1])
        return judgements[0]

    def _judgement(self, sampled: SampledMethod, answer: Answer, tree: StartingTree, compares: bool) -> Judgement:
        if answer.keeps_the_stub and not sampled.tested:
            return Judgement(verdict=Verdict.MALFORMED, reason="the stub is no answer")
        if not self._compiles:
            return Judgement(verdict=Verdict.SCORED)
        submission = Submission(tree.files_of(answer.patch), (sampled.method,), sampled.tested)
        judgement = (self._shared or self._judge_here)(submission, compares)
        _log.debug("%s is %s on the %s route", sampled.task_id, judgement.verdict, judgement.route)
        failures = judgement.test_eval.error_messages if judgement.test_eval else ()
        details = _one_line([*map(_headline, judgement.compile_errors[:1]), *failures])
        reason = judgement.reason or _REASONS.get(judgement.verdict) or details or None
        return judgement.model_copy(update={"reason": reason})

    def _judge_here(self, submission: Submission, compares: bool) -> Judgement:
        try:
            with self._judges.borrow() as judge:
                judgement = judge.judge(submission)
                if compares and judgement.verdict is Verdict.PASSED:
                    return judgement.model_copy(update=dict(judge.compare(submission)))
                return judgement
        except (MethodgenError, OSError) as error:
            return Judgement(verdict=Verdict.NOT_MEASURED, reason=str(error))

    def close(self) -> None:
        if self._shared:
            self._shared.close()
        self._judges.close()
