"""Judging bodies of a small project directly, without pytest around it."""

from contextlib import closing

from pytest_methodgen.answers.answer import Answer
from pytest_methodgen.config import settings
from pytest_methodgen.judge.submission import Submission
from pytest_methodgen.judge.target_tests import Targets
from pytest_methodgen.progress import Progress
from pytest_methodgen.project.extraction import source_of
from pytest_methodgen.run.experiment import ProjectExperiment
from pytest_methodgen.run.extensions import Extensions
from pytest_methodgen.tasks.starting_tree import StartingTree


class Court:
    def __init__(self, root, *, project=(), extraction=(), **test_evaluation):
        self.said = []
        keys = settings.Settings(
            project={"path": root, **dict(project)},
            llm={"replay_file": root.parent / "unused.jsonl"},
            output={"dir": root.parent / "results"},
            extraction={"min_statements": 0, "min_invocations": 0, **dict(extraction)},
            test_evaluation=test_evaluation,
        )
        self.experiment = ProjectExperiment(root.parent / "unused.yaml", keys, Extensions(), Progress(self.said.append))
        self.preparation = self.experiment.preparation
        self._judge = self.preparation.new_judge()

    def method(self, id_ending):
        (method,) = (m for m in self.preparation.extraction.methods if m.method_id.endswith(id_ending))
        return method

    def true_body(self, id_ending):
        return self.method(id_ending).body(source_of(self.experiment.project, self.method(id_ending)))

    def tree(self, id_ending):
        method, project = self.method(id_ending), self.experiment.project
        return StartingTree(project, method.task(source_of(project, method)))

    def submission(self, id_ending, body, imports=()):
        return self._patched(id_ending, Answer.of_body(self.tree(id_ending).task, body, imports).patch)

    def _patched(self, id_ending, patch):
        return Submission(self.tree(id_ending).files_of(patch), (self.method(id_ending),))

    def judge(self, id_ending, body, imports=(), short_cuts=True):
        return self._judge.measure(self.submission(id_ending, body, imports), "loaders" if short_cuts else "nothing")

    def judge_patch(self, id_ending, patch, by_the_build=False):
        submission = self._patched(id_ending, patch)
        return self._judge.by_the_build(submission, confirm=False) if by_the_build else self._judge.measure(submission)

    def built_once(self, id_ending, body):
        """The judgement of one whole build."""
        with closing(self.preparation.new_judge()) as judge:
            return judge.by_the_build(self.submission(id_ending, body), confirm=False)

    def target_share(self, id_ending, body):
        targets = Targets(self._patched(id_ending, {}))
        return self._judge.target_share(self.submission(id_ending, body), targets)

    def compare(self, id_ending, body):
        return self._judge.compare(self.submission(id_ending, body))

    def compare_patch(self, id_ending, patch):
        return self._judge.compare(self._patched(id_ending, patch))

    def rerun(self, id_ending, body, witness):
        return self._judge.rerun(self.submission(id_ending, body), witness)

    def verdict(self, id_ending, body):
        return self.judge(id_ending, body).verdict

    def close(self):
        self._judge.close()
        self.experiment.end_jvms()
