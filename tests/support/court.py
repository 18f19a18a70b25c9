"""Judging bodies of a small project directly, without pytest around it."""

from contextlib import closing

from pytest_methodgen.config import settings
from pytest_methodgen.progress import Progress
from pytest_methodgen.project.extraction import source_of
from pytest_methodgen.run.experiment import ProjectExperiment
from pytest_methodgen.run.extensions import Extensions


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

    def judge(self, id_ending, body, **options):
        method = self.method(id_ending)
        return self._judge.measure(method, body, self.preparation.coverage.covering(method), **options)

    def built_once(self, id_ending, body):
        """The judgement of one whole build."""
        method = self.method(id_ending)
        with closing(self.preparation.new_judge()) as judge:
            return judge.build(method).once(judge.edits(method, body), tested=True)

    def compare(self, id_ending, body):
        method = self.method(id_ending)
        return self._judge.compare(method, body, self.preparation.coverage.covering(method))

    def rerun(self, id_ending, body, witness):
        return self._judge.rerun(self.method(id_ending), body, (), witness)

    def verdict(self, id_ending, body):
        return self.judge(id_ending, body).verdict

    def close(self):
        self._judge.close()
        self.experiment.end_jvms()
