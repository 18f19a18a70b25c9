"""Using on this host the baseline that another host took."""

import os
from contextlib import closing

from pytest_methodgen.errors import ProjectError
from pytest_methodgen.judge.baseline import Baseline, Launch, by_suite
from pytest_methodgen.judge.build_command import run_build
from pytest_methodgen.judge.fast.launch import launch_of
from pytest_methodgen.judge.sandbox import Sandbox
from pytest_methodgen.judge.survey import LONGEST_SUITE_SECONDS
from pytest_methodgen.process.containment import Containment
from pytest_methodgen.project.build import Project
from pytest_methodgen.records import Record
from pytest_methodgen.store.cache import cached
from pytest_methodgen.store.files import code_digest, fingerprint, write_text


class _Launches(Record):
    by_suite: dict[str, Launch]


def on_this_host(baseline: Baseline, project: Project, containment: Containment) -> Baseline:
    """Return the baseline with the same green tests, but with this host's paths.

    The paths come from watching the build run one class of each suite.
    """
    quickest = {green.suite: green for green in sorted(baseline.classes, key=lambda green: -green.seconds)}
    variables = {name: os.environ.get(name) for name in (*containment.pass_env, "TZ")}
    key = fingerprint(
        project.fingerprint, sorted(baseline.launches), containment.identity, variables, code_digest("judge", "java")
    )
    path = project.cache / f"launches-{key}.json"

    def observe() -> _Launches:
        with closing(Sandbox(project, containment)) as sandbox:
            build = run_build(sandbox, {}, only=by_suite(quickest.values()), timeout=LONGEST_SUITE_SECONDS)
        write_text(log := path.with_suffix(".log"), build.process.output)
        project.tool.require_finished(build.process, project.cache)
        suites = {suite["suite"]: suite for suite in build.suites}
        if missing := sorted(quickest.keys() - {result.suite for result in build.classes}):
            raise ProjectError(f"The tests of {missing[0]} do not run (log: {log}). Check that the project builds.")
        return _Launches(
            by_suite={name: launch_of(project, suites[name]) for name in baseline.launches if name in suites}
        )

    launches = cached(path, _Launches, observe).by_suite if quickest else {}
    return baseline.model_copy(update={"launches": launches})
