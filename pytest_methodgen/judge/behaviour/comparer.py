"""Comparing changed methods with the true ones: finding a witness, and making sure of it in a new JVM."""

import functools
import itertools
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytest_methodgen.errors import ToolError
from pytest_methodgen.java.jvm import JvmExitedError, JvmTimeoutError, again_if_it_exits
from pytest_methodgen.judge.baseline import Baseline
from pytest_methodgen.judge.behaviour.lab import Lab
from pytest_methodgen.judge.behaviour.promises import may_take_order_from_hashes, nullable_parameters
from pytest_methodgen.judge.behaviour.recording import Recording, recording_for
from pytest_methodgen.judge.behaviour.witnesses import Finding, test_class_name, test_source
from pytest_methodgen.judge.build_command import Edits
from pytest_methodgen.judge.copies import Copies
from pytest_methodgen.judge.coverage import CoverageIndex, Covering
from pytest_methodgen.judge.designed.sandbox import framework_of
from pytest_methodgen.judge.fast.changes import Recompiler
from pytest_methodgen.judge.fast.compiler import Compiler
from pytest_methodgen.judge.guard import guard_for
from pytest_methodgen.judge.obstacles import NeedsBuildError
from pytest_methodgen.judge.sandbox import Sandbox
from pytest_methodgen.judge.submission import Submission
from pytest_methodgen.process.containment import Containment
from pytest_methodgen.process.cores import one_core
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.extraction import extract
from pytest_methodgen.project.methods import Method
from pytest_methodgen.records import Behaviour, BehaviourCheck, Witness
from pytest_methodgen.store.cache import cached

_SPARE_SECONDS = 300
"""A comparison ends by its work. One that still takes this long is lost, and says nothing about the body."""
_LONGEST_REASON = 400
_NO_SIGNATURE = "no method that the answer changes has kept its signature"


def unchecked(reason: str) -> BehaviourCheck:
    return BehaviourCheck(behaviour=Behaviour.UNCHECKED, behaviour_reason=reason)


@dataclass(frozen=True)
class _Twins:
    """The `facts` have the classes that hold both bodies. The `files` put the candidate in the true code's place."""

    files: Edits
    facts: dict[str, object]
    subjects: Sequence[Method | None] = ()


class Comparer:
    """A comparer runs passing bodies beside the true ones. Its copy of the project and its JVM last until `close`."""

    def __init__(
        self, project: Project, containment: Containment, baseline: Baseline, compiler: Compiler, recompiler: Recompiler
    ) -> None:
        self._project = project
        self._containment = containment
        self._baseline = baseline
        self._compiler = compiler
        self._recompiler = recompiler
        self._copies = Copies(project)
        self._open = ExitStack()

    @functools.cached_property
    def _sandbox(self) -> Sandbox:
        return self._open.enter_context(closing(Sandbox(self._project, self._containment)))

    @functools.cached_property
    def _lab(self) -> Lab:
        return self._open.enter_context(closing(Lab(self._sandbox, self._baseline.launches)))

    def check(
        self,
        submission: Submission,
        coverage: Callable[[], CoverageIndex],
        path: Path,
        not_before: float,
        *,
        with_witness: bool,
    ) -> BehaviourCheck:
        """Compare a submission with the true code, and cache that at `path`, unless a fault has lost the result."""

        def measure() -> BehaviourCheck:
            with one_core():
                started = time.monotonic()
                if reason := self._recompiler.obstacle_of(submission.methods):
                    return unchecked(reason)
                try:
                    check = self._compare(submission, coverage(), with_witness)
                except NeedsBuildError as error:
                    check = _evaded(str(error))
                return check.model_copy(update={"behaviour_ms": (time.monotonic() - started) * 1000})

        try:
            return cached(path, BehaviourCheck, measure, not_before=not_before)
        except (ToolError, OSError) as error:
            reason = " ".join(str(error).split())[:_LONGEST_REASON]
            return unchecked(reason).model_copy(update={"comparison_lost": True})

    def _compare(self, submission: Submission, coverage: CoverageIndex, with_witness: bool) -> BehaviourCheck:
        changes = self._recompiler.changes_of(submission)
        changed = [one for step in changes.steps for one in step.difference.methods]
        if not (changes.errors or changes.digest):
            return _same("its bytecode is the true code's")
        if changed and all((name, parameters) == ("hashCode", ()) for _, name, parameters in changed):
            return unchecked("hashCode promises no particular value")
        if not submission.methods:
            return unchecked("the task changes no method")
        method = submission.methods[0]
        check, reached = self._search(submission, method, coverage.reaching(submission, changes), with_witness)
        # The tests of the masked method need not call the others, which may even lie in another module.
        others = [own for one in changed if (own := self._method_of(*one)) and own.method_id != method.method_id]
        for other in others:
            if check.behaviour is Behaviour.DIVERGES or check.unchecked_by_body:
                break
            if other.method_id in reached:
                continue
            further, more = self._search(submission, other, coverage.covering(other), with_witness)
            reached |= more
            if further.behaviour is Behaviour.SAME and "private" not in other.modifiers and other.method_id not in more:
                further = unchecked("none of its calls could be compared")
            if further.behaviour is Behaviour.UNCHECKED:
                reason = f"the answer also changes {other.method_id}: {further.behaviour_reason}"
                further = further.model_copy(update={"behaviour_reason": reason})
            check = check if further.behaviour is Behaviour.SAME else further
        return check

    def _search(
        self, submission: Submission, method: Method, covering: Covering, with_witness: bool
    ) -> tuple[BehaviourCheck, set[str]]:
        """Compare on the calls of these tests. Also return the ids of the methods that were called."""
        if isinstance(recording := recording_for(method, covering, self._baseline), str):
            return unchecked(recording), set()
        if isinstance(twins := self._twins(submission, recording), BehaviourCheck):
            return twins, set()
        try:
            reply = self._ask("search", twins, recording)
            findings = [Finding.model_validate(one) for one in reply["findings"]]
            shares = {name: reply[name] for name in ("agreement", "typical_agreement")}
            if findings and not with_witness:
                return BehaviourCheck(behaviour=Behaviour.DIVERGES, **shares), set()
            for finding in [*findings[-1:], *findings[:-1][:1]]:  # the simplest, and then the first
                again = self._replay(twins, recording, finding.trial)
                if again and (again.where, again.expected) == (finding.where, finding.expected):
                    replay: dict[str, object] = {"recording": recording.model_dump(mode="json"), "trial": finding.trial}
                    witness = again.witness(replay, self._proven_test(again, method, twins, recording))
                    return BehaviourCheck(behaviour=Behaviour.DIVERGES, witness=witness, **shares), set()
        except JvmExitedError as error:
            raise ToolError(f"the JVM exited with code {error.code} during the comparison") from error
        except JvmTimeoutError as error:
            raise ToolError("the comparison ran out of time") from error
        reached = itertools.compress(twins.subjects, reply.get("reached", ()))
        return _without_a_witness(reply), {one.method_id for one in reached if one}

    def rerun(self, submission: Submission, witness: Witness) -> Witness | None:
        """Make a witness's call again in a new JVM. Return what it shows now, or None if the two sides agree."""
        recording = Recording.model_validate(witness.replay["recording"])
        twins = self._twins(submission, recording)
        found = self._replay(twins, recording, witness.replay["trial"]) if isinstance(twins, _Twins) else None
        return found.witness(witness.replay, witness.test_source) if found else None

    def _twins(self, submission: Submission, recording: Recording) -> _Twins | BehaviourCheck:
        """Return the classes that hold both sides, or the result if there is nothing to run."""
        if (changes := self._recompiler.changes_of(submission)).errors:
            raise ToolError(f"the answer compiles only in the build: {changes.errors[0].text}")
        class_path = self._baseline.launches[recording.suite].class_path
        steps = [one for one in changes.steps if not one.step.is_test and one.step.output in class_path]
        if not steps:
            return unchecked("the tests take the changed classes from an archive of the build's")
        old = [one.step.output / name for one in steps for name in one.old]
        new = {name: data for one in steps for name, data in one.new.items()}
        method, pinned = submission.methods[0], [one.binary_class for one in submission.methods]
        made = self._compiler.ask_helper("Twin", steps[-1].step, old, new, pinned)
        if "unfit" in made:
            return _evaded(f"{made['unfit']}, so the two cannot run on the same objects")
        if not made["subjects"]:
            is_same = not any(one.difference.methods for one in changes.steps)
            return _same("its methods have the true code's bytecode") if is_same else _evaded(_NO_SIGNATURE)
        subjects = [(one, self._method_of(one["owner"], one["name"], one["parameters"])) for one in made["subjects"]]
        facts = {
            "subjects": [
                one | {"nullable": [*one["null_tested"], *(nullable_parameters(own) if own else ())]}
                for one, own in subjects
            ],
            "guard": guard_for(self._sandbox, submission),
            "twins": made["files"],
            "constants": made["constants"],
            "further_constants": made["further_constants"],
            "one_sided": made["one_sided"],
            "package": method.package,
            "ignores_order": any(own and may_take_order_from_hashes(own) for _, own in subjects),
            "varies_text": self._containment.sandboxed and not self._containment.allow_network,
        }
        # The helper swaps each twin in as its file is loaded, so no file need hold the true body.
        classes = {
            one.step.output / name: one.new.get(name, b"twin")
            for one in steps
            for name in made["files"]
            if name in one.new or name.replace("_.class", ".class") in one.new
        }
        return _Twins(
            self._copies.with_classes(self._copies.with_sources(submission), classes),
            facts,
            [own for _, own in subjects],
        )

    def _method_of(self, owner: str, name: str, parameters: Sequence[str]) -> Method | None:
        return _methods_of(self._project).get((owner, name, tuple(one.replace("$", ".") for one in parameters)))

    def _ask(self, op: str, twins: _Twins, recording: Recording, **more: object) -> dict[str, Any]:
        request = {"op": op, "classes": (), "units": recording.units, **twins.facts, **more}
        limit = _SPARE_SECONDS + 20 * recording.seconds
        return again_if_it_exits(lambda: self._lab.ask(recording.suite, twins.files, limit, **request))

    def _replay(self, twins: _Twins, recording: Recording, trial: object) -> Finding | None:
        self._lab.close()
        found = self._ask("replay", twins, recording, trial=trial)["finding"]
        return Finding.model_validate(found) if found else None

    def _proven_test(self, finding: Finding, method: Method, twins: _Twins, recording: Recording) -> str | None:
        """Return a test only if it compiles, passes with the true body and fails with the candidate."""
        launch, name = self._baseline.launches[recording.suite], test_class_name(method)
        if not (framework := framework_of(launch)) or not (source := test_source(finding, method, framework)):
            return None
        output = self._project.model.compilations[method.compilation].output
        compiled = self._compiler.compile_test(launch, output / f"{name.rpartition('.')[2]}.java", source)
        if compiled.errors:
            return None
        files = {**twins.files, **{output / file: data for file, data in compiled.classes.items()}}
        reply = self._ask("test", _Twins(files, twins.facts), recording, classes=[name], units=())
        return source if reply["true_body"] and not reply["candidate"] else None

    def close(self) -> None:
        self._open.close()


def _evaded(reason: str) -> BehaviourCheck:
    return unchecked(reason).model_copy(update={"unchecked_by_body": True})


def _same(reason: str) -> BehaviourCheck:
    return BehaviourCheck(behaviour=Behaviour.SAME, behaviour_reason=reason, agreement=1.0)


def _without_a_witness(reply: dict[str, Any]) -> BehaviourCheck:
    if reply["evasion"]:
        return _evaded(reply["evasion"])
    if reply["findings"]:
        return unchecked("a difference did not repeat in a new JVM")
    if reply["doubt"]:
        return unchecked(reply["doubt"])
    if not reply["recorded"]:
        return unchecked(reply["obstacle"] or "the tests did not call the method when they ran alone")
    if not reply["compared"]:
        return unchecked("no call that was tried reaches the true body, and makes it return or throw on purpose")
    return _same(f"they agree on {reply['compared']:,} calls")


@functools.lru_cache(maxsize=1)
def _methods_of(project: Project) -> dict[tuple[str, str, tuple[str, ...]], Method]:
    return {
        (one.binary_class, one.name, tuple(name.replace("$", ".") for name in one.erased_parameter_types)): one
        for one in extract(project).methods
    }
