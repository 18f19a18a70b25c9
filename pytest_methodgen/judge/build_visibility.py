"""Finding how much of the machine the build tool itself must see. Its plugins may read what no test does."""

from contextlib import closing

from pytest_methodgen.judge.baseline import Baseline, by_suite
from pytest_methodgen.judge.build_runner import run_build
from pytest_methodgen.judge.sandbox import VISIBILITIES, Sandbox, Visibility
from pytest_methodgen.judge.survey import LONGEST_SUITE_SECONDS
from pytest_methodgen.process.containment import Containment
from pytest_methodgen.project.build import Project
from pytest_methodgen.records import Record
from pytest_methodgen.store.cache import cached
from pytest_methodgen.store.files import code_digest, fingerprint


class _Found(Record):
    visibility: Visibility


def visibility_for_builds(project: Project, containment: Containment, baseline: Baseline | None) -> Visibility:
    """Return the narrowest visibility with which the untouched project builds.

    If none works, return the visibility that the tests use.
    """
    least = baseline.visibility if baseline else "sealed"
    if not containment.sandboxed or (baseline and baseline.build_was_checked):
        return least
    classes = sorted(baseline.classes if baseline else (), key=lambda green: -green.seconds)
    quickest = {green.suite: green for green in classes}
    may_fail = {*project.model.broken, *(baseline.failing_modules if baseline else ())}

    def works(visibility: Visibility) -> bool:
        with closing(Sandbox(project, containment, visibility)) as sandbox:
            only = by_suite(quickest.values())
            build = run_build(sandbox, {}, goal="test" if only else "compile", only=only, timeout=LONGEST_SUITE_SECONDS)
        project.tool.require_finished(build.process, project.cache)
        ran = {result.suite for result in build.classes} >= quickest.keys()
        return (
            ran
            and {failure.module for failure in build.failures} <= may_fail
            and bool(may_fail or not build.process.code)
        )

    def find() -> _Found:
        return _Found(visibility=next(filter(works, VISIBILITIES[VISIBILITIES.index(least) :]), least))

    key = fingerprint(project.fingerprint, repr(containment), least, sorted(quickest), code_digest("judge", "java"))
    return cached(project.cache / f"visibility-{key}.json", _Found, find).visibility
