"""Scripted agents, and running them on a small project without pytest around it."""

from contextlib import closing

from pytest_methodgen.config.settings import Settings
from pytest_methodgen.progress import Progress
from pytest_methodgen.results.layout import to_sample
from pytest_methodgen.run.evaluation import Evaluator
from pytest_methodgen.run.experiment import ProjectExperiment
from pytest_methodgen.run.extensions import Extensions
from tests.support.scripted_server import in_turn


def suite(**tests):
    methods = "".join(f"  @Test void {name}() throws Exception {{ {code} }}\n" for name, code in tests.items())
    return f"Here they are.\n```java\nclass SomeTest {{\n{methods}}}\n```"


def wants_tests(request):
    return "test class in one Java code block" in text_of(request).rpartition("[user]")[2]


def text_of(request):
    return request.get("prompt") or "".join(f"[{one['role']}]{one['content']}" for one in request["messages"])


def script(bodies, tests=()):
    """A `respond` that gives the programmer and the tester their own replies in turn."""
    programmer, tester = in_turn(*bodies), in_turn(*tests)
    return lambda request: (tester if wants_tests(request) else programmer)(request)


def evaluate(root, llm, mode, include, **sections):
    """The sample of the one method that `include` matches."""
    settings = Settings(
        project={"path": root, "name": "p"},
        llm={"context_window": 4096, "prompt_format": "qwen", **llm},
        output={"dir": root.parent / "results"},
        extraction={"min_statements": 0, "min_invocations": 0},
        dataset={"include": [include]},
        experiment={"modes": [mode]},
        **sections,
    )
    with (
        closing(ProjectExperiment(root.parent / "unused.yaml", settings, Extensions(), Progress())) as experiment,
        closing(Evaluator(experiment.plan(), experiment)) as evaluator,
    ):
        return to_sample(evaluator.evaluate(0, mode).result)
