"""The warm JVM that runs tests, contained as the build's own would be."""

import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, cast

from pytest_methodgen.errors import ToolError
from pytest_methodgen.java.jvm import Jvm, JvmExitedError, JvmTimeoutError, again_if_it_exits
from pytest_methodgen.judge.baseline import Launch
from pytest_methodgen.judge.fast.messages import RunReport, empty_report
from pytest_methodgen.judge.fast.startup import START_SECONDS, start_test_jvm
from pytest_methodgen.judge.footprint import FILES, Footprint, unmeasured
from pytest_methodgen.judge.sandbox import Sandbox
from pytest_methodgen.records import Verdict

_COLD_SECONDS = 3
"""The first launch in a JVM gets this much extra time, because it loads the test framework."""
_RELEASE_SECONDS = 10
_MOST_RELEASES = 1000
"""After this many releases the JVM is replaced, to drop what it has gathered unseen, such as shutdown hooks."""

LONG_SECONDS = 10
"""A launch this long gets an optimising JVM of its own. Most classes live too briefly for optimising to pay."""

Loader = Literal["shared", "watched", "kept"]
"""A launch's class loader is of one of three kinds.

A `shared` one is new for a candidate, and serves its launches until `release`. A `watched` one serves a single launch,
and tells which units leave state in it. The `kept` one outlives `release` for as long as no state is left in it.
"""


@dataclass(frozen=True)
class Switch:
    """A switch holds the class that takes the place of a loaded one: the true class, with a candidate's method."""

    name: str
    encoded: str
    """This is the class file in Base64."""


@dataclass(frozen=True)
class Launched:
    """This is the result of one launch of tests."""

    seconds: float
    cold: bool
    """This is true if the launch was the first in its JVM."""
    reply: RunReport = field(default_factory=empty_report)
    breakdown: Verdict | None = None
    """This is `timed_out` or `crashed` if the launch did not come to its end."""
    message: str = ""
    footprint: Footprint = field(default_factory=lambda: unmeasured("a run that did not come to its end"))
    touched_files: bool = False
    """This is true if any file was written, even one that is gone again."""


class Runner:
    """A runner runs tests in one warm JVM at a time, which it starts for the suite last asked for.

    Call `release` after the launches of one candidate. `close` ends the JVM. Only a runner that `can_watch` measures
    state, and has a guard and a kept loader.
    """

    def __init__(self, sandbox: Sandbox, launches: Mapping[str, Launch], *, can_watch: bool = False) -> None:
        self._sandbox = sandbox
        self.launches = launches
        self._can_watch = can_watch
        self._jvm: Jvm | None = None
        self._suite: str | None = None
        self._optimises = False
        self._is_cold = True
        self._releases = 0
        self._loader: Loader | None = None
        """The kind of the loader that is in use."""

    @property
    def is_running(self) -> bool:
        return self._jvm is not None

    def switch(self, suite: str, switch: Switch | None) -> bool:
        """Put a candidate in the kept loader, or with None the true body. Return False if the JVM refuses it."""
        jvm = self._jvm_for(suite, optimise=False)
        try:
            jvm.send(op="switch", name=switch and switch.name, bytes=switch and switch.encoded)
            jvm.receive(START_SECONDS)
        except ToolError:
            self.close()
            return False
        return True

    def run(
        self,
        suite: str,
        *,
        classes: Sequence[str] = (),
        units: Sequence[str] = (),
        ignore: Sequence[str] = (),
        may_abort: Sequence[str] = (),
        expected: float,
        limit: float,
        loader: Loader = "shared",
        survey: bool = False,
        probes: int = 0,
        guard: Mapping[str, object] | None = None,
    ) -> Launched:
        """Run tests up to the first failure. A `survey` runs them all, and reports on each."""
        if loader != self._loader or loader == "watched":
            self.release()
        if loader == "kept" and not survey and self._jvm is None:
            # The JVM was ended after the switch, and a new one would run the files on disk as if they were true.
            return Launched(0, cold=False, breakdown=Verdict.CRASHED, message="the JVM was unfit for further tests")
        jvm = self._jvm_for(suite, optimise=expected >= LONG_SECONDS)
        cold, self._is_cold = self._is_cold, False
        workspace, token = self._sandbox.workspace, secrets.token_hex()
        before = workspace.differences()
        started, self._loader = time.monotonic(), loader
        tests = {"classes": classes, "units": units, "ignore": ignore, "may_abort": may_abort, "guard": guard}
        watch = loader != "shared" and (survey or bool(units))
        try:
            jvm.send(op="run", **tests, kept=loader == "kept", watch=watch, survey=survey, probes=probes, token=token)
            reply = jvm.receive(limit + _COLD_SECONDS * cold)
        except JvmTimeoutError:
            breakdown, message = Verdict.TIMED_OUT, "did not finish in time"
        except JvmExitedError as error:
            breakdown, message = Verdict.CRASHED, f"the JVM exited with code {error.code}"
        except (ToolError, ValueError, TypeError) as error:  # A body can break the runner, or write to its pipe.
            breakdown, message = Verdict.CRASHED, str(error)
        else:
            is_ours = isinstance(reply, dict) and reply.get("token") == token
            if is_ours and not reply["broke"]:
                touched, accessed = workspace.take_change(), frozenset(reply["accessed"])
                # Where the project's code has used no file, one that is left is a test tool's own.
                uses_files = FILES in accessed or not Footprint(accessed=accessed).is_measured
                files = [FILES] if uses_files and workspace.differences() != before else []
                footprint = Footprint(accessed=accessed, written=frozenset([*reply["written"], *files]))
                return Launched(reply["seconds"], cold, cast(RunReport, reply), None, "", footprint, touched)
            breakdown, message = Verdict.CRASHED, reply["broke"] if is_ours else "the tests wrote to our own pipe"
        self.close()
        return Launched(time.monotonic() - started, cold, breakdown=breakdown, message=message)

    def release(self, *, keep: bool = True) -> None:
        """Drop the class loader unless it is the kept one, and the whole JVM if the tests left anything in it."""
        if self._jvm is None or self._loader is None:
            return
        if self._optimises:  # long tests may have filled the heap, and beside them a restart costs nothing
            self.close()
            return
        self._loader = None
        self._releases += 1
        try:
            self._jvm.send(op="release", keep=keep)
            clean = self._jvm.receive(_RELEASE_SECONDS)["clean"]
        except ToolError:
            clean = False
        if not clean or self._releases >= _MOST_RELEASES:
            self.close()

    def _jvm_for(self, suite: str, *, optimise: bool) -> Jvm:
        if self._jvm is None or suite != self._suite or optimise != self._optimises:
            self.close()
            start = partial(start_test_jvm, self._sandbox, self.launches[suite])
            self._jvm = again_if_it_exits(lambda: start(optimise=optimise, can_watch=self._can_watch))
            self._suite, self._optimises, self._releases, self._is_cold = suite, optimise, 0, True
        return self._jvm

    def close(self) -> None:
        if self._jvm:
            self._jvm.close()
        self._jvm, self._loader = None, None
