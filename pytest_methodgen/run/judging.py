"""Judging answers to one project's tasks. pytest's items, `methodgen judge` and `open_judge` all come here."""

import logging
import re
from collections.abc import Sequence, Set
from contextlib import suppress

from pytest_methodgen.answers.answer import Answer
from pytest_methodgen.answers.diffs import diff_of
from pytest_methodgen.errors import MethodgenError
from pytest_methodgen.judge.baseline import Baseline
from pytest_methodgen.judge.judge import Judge
from pytest_methodgen.judge.pool import JudgePool
from pytest_methodgen.judge.submission import Submission
from pytest_methodgen.judge.target_tests import Targets
from pytest_methodgen.process.sharing import SharedFunction
from pytest_methodgen.records import Judgement, Verdict
from pytest_methodgen.run.accepted import Accepted
from pytest_methodgen.run.experiment import ProjectExperiment
from pytest_methodgen.tasks.sampled import Sampled, SampledChange
from pytest_methodgen.tasks.starting_tree import StartingTree

_log = logging.getLogger(__name__)

_LONGEST_REASON = 300
_REFUSED = "which could change its verdict"
"""The guard's message ends so. In the build's own JVM it is the only sign of tampering."""
_REASONS = {Verdict.TIMED_OUT: "the tests ran out of time", Verdict.CRASHED: "the test JVM died"}


def _one_line(failures: Sequence[str]) -> str:
    """Return the first failure as one line. AssertJ spreads it over several, and starts with a line break."""
    return " ".join(failures[0].split())[:_LONGEST_REASON] if failures else ""


def _headline(error: str) -> str:
    """Return a compile error's first line, with the symbol that javac names below it."""
    return ": ".join([error.partition("\n")[0], *re.findall(r"(?m)^ *symbol: +(.*)", error)[:1]])


def _target_share(judge: Judge, submission: Submission, targets: Targets, verdict: Verdict) -> float | None:
    """A fault here costs the score, and leaves the verdict."""
    if verdict is not Verdict.TESTS_FAILED:
        return float(verdict is Verdict.PASSED)
    with suppress(MethodgenError, OSError):
        return judge.target_share(submission, targets)
    return None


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
        """Hold the host's pool in this process, unless another one does. The JVMs of admission then end."""
        if self._shared and not self._shared.serve():
            self.experiment.end_jvms()

    def judge(self, sampled: Sampled, answer: Answer, *, verdict_only: bool = False, graded: bool = False) -> Judgement:
        """Judge an answer. Unless the settings or `verdict_only` forbid it, a pass is compared with the true code.

        So is a method that fails its tests, if it is to be `graded`.
        """
        if sampled.why_unjudgeable:
            return Judgement(verdict=Verdict.NOT_MEASURED, reason=sampled.why_unjudgeable)
        if answer.problem:
            share = 0.0 if isinstance(sampled, SampledChange) else None
            return Judgement(
                verdict=Verdict.MALFORMED, reason=answer.problem, dropped=answer.dropped, target_share=share
            )
        tree, judgements = self.experiment.tree(sampled), []
        compared = {Verdict.PASSED, *[Verdict.TESTS_FAILED] * (graded and sampled.kind == "method")}
        compared = compared if self._compares and not verdict_only else set()
        for variant in answer.variants(tree.task):
            known = {"patch": diff_of(variant.patch, tree.read), "imports": variant.imports, "dropped": answer.dropped}
            judgements.append(self._judgement(sampled, variant, tree, verdict_only, compared).model_copy(update=known))
            if judgements[-1].verdict is not Verdict.COMPILE_ERROR:
                return self._accepted.mark(sampled.task_id, judgements[-1])
        return judgements[0]

    def _judgement(
        self, sampled: Sampled, answer: Answer, tree: StartingTree, verdict_only: bool, compared: Set[Verdict]
    ) -> Judgement:
        if not sampled.tested and answer.keeps_a_stub(tree.task):
            return Judgement(verdict=Verdict.MALFORMED, reason="the stub is no answer")
        if not self._compiles:
            return Judgement(verdict=Verdict.SCORED)
        submission, targets = Submission(tree.files_of(answer.patch), sampled.methods, sampled.tested), None
        if isinstance(sampled, SampledChange) and not verdict_only:
            targets = Targets(Submission(tree.files_of({}), sampled.methods), sampled.target_tests)
        judgement = (self._shared or self._judge_here)(sampled.commit, submission, compared, targets)
        _log.debug("%s is %s on the %s route", sampled.task_id, judgement.verdict, judgement.route)
        failures = judgement.test_eval.error_messages if judgement.test_eval else ()
        details = _one_line([*map(_headline, judgement.compile_errors[:1]), *failures])
        reason = judgement.reason or _REASONS.get(judgement.verdict) or details or None
        tampers = judgement.tampers or any(_REFUSED in message for message in failures)
        return judgement.model_copy(update={"reason": reason, "tampers": tampers})

    def _judge_here(
        self, commit: str | None, submission: Submission, compared: Set[Verdict], targets: Targets | None
    ) -> Judgement:
        try:
            with self._pool(commit).borrow() as judge:
                judgement, more = judge.judge(submission), dict[str, object]()
                if judgement.verdict in compared:
                    more |= dict(judge.compare(submission, with_witness=judgement.verdict is Verdict.PASSED))
                if targets:
                    more["target_share"] = _target_share(judge, submission, targets, judgement.verdict)
                return judgement.model_copy(update=more)
        except (MethodgenError, OSError) as error:
            return Judgement(verdict=Verdict.NOT_MEASURED, reason=str(error))

    def _pool(self, commit: str | None) -> JudgePool:
        own = self.experiment.at(commit)
        return self._judges if own is self.experiment else own.judges(own.preparation.baseline)

    def close(self) -> None:
        if self._shared:
            self._shared.close()
        self.experiment.end_jvms()
