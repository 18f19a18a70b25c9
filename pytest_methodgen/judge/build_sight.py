"""Finding how much of the machine the build tool itself must see. Its plugins may read what no test does."""

from contextlib import closing

from pytest_methodgen.java.helpers import source_digest
from pytest_methodgen.judge.baseline import Baseline, by_suite
from pytest_methodgen.judge.bench import SIGHTS, Bench, Sight
from pytest_methodgen.judge.build_runner import run_build
from pytest_methodgen.judge.survey import LONGEST_SUITE_SECONDS
from pytest_methodgen.process.containment import Containment
from pytest_methodgen.project.build import Project
from pytest_methodgen.records import Record
from pytest_methodgen.store.cache import cached
from pytest_methodgen.store.files import fingerprint


class _Found(Record):
    sight: Sight


def sight_for_builds(project: Project, containment: Containment, baseline: Baseline | None) -> Sight:
    """Give the narrowest sight with which the untouched project builds. If none will do, the tests' own stays."""
    least = baseline.sight if baseline else "sealed"
    if not containment.sandboxed or (baseline and baseline.build_was_checked):
        return least
    classes = sorted(baseline.classes if baseline else (), key=lambda green: -green.seconds)
    quickest = {green.suite: green for green in classes}
    may_fail = {*project.model.broken, *(baseline.failing_modules if baseline else ())}

    def works(sight: Sight) -> bool:
        with closing(Bench(project, containment, sight)) as bench:
            only = by_suite(quickest.values())
            build = run_build(bench, {}, goal="test" if only else "compile", only=only, timeout=LONGEST_SUITE_SECONDS)
        project.tool.require_finished(build.process, project.cache)
        ran = {result.suite for result in build.classes} >= quickest.keys()
        return (
            ran
            and {failure.module for failure in build.failures} <= may_fail
            and bool(may_fail or not build.process.code)
        )

    def find() -> _Found:
        return _Found(sight=next(filter(works, SIGHTS[SIGHTS.index(least) :]), least))

    key = fingerprint(project.fingerprint, repr(containment), least, sorted(quickest), source_digest("agent"))
    return cached(project.cache / f"sight-{key}.json", _Found, find).sight
