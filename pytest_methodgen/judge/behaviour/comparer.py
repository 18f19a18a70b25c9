"""Comparing one body with the true one: finding a witness, and making sure of it in a new JVM."""

import functools
import time
from collections.abc import Callable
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
from pytest_methodgen.judge.build_runner import Edits
from pytest_methodgen.judge.copies import Copies
from pytest_methodgen.judge.coverage import Covering
from pytest_methodgen.judge.designed.sandbox import framework_of
from pytest_methodgen.judge.fast.compiler import Compiler
from pytest_methodgen.judge.guard import guard_for
from pytest_methodgen.judge.sandbox import Sandbox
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


def unchecked(reason: str) -> BehaviourCheck:
    return BehaviourCheck(behaviour=Behaviour.UNCHECKED, behaviour_reason=reason)


@dataclass(frozen=True)
class _Twins:
    """The `facts` have the classes that hold both bodies. The `files` put the candidate in the true code's place."""

    files: Edits
    facts: dict[str, object]


class Comparer:
    """A comparer runs passing bodies beside the true ones. Its copy of the project and its JVM last until `close`."""

    def __init__(
        self, project: Project, containment: Containment, baseline: Baseline, compiler: Callable[[], Compiler]
    ) -> None:
        self._project = project
        self._containment = containment
        self._baseline = baseline
        self._compiler = compiler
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
        method: Method,
        source: bytes,
        covering: Covering,
        *,
        obstacle: Callable[[], str | None],
        path: Path,
        not_before: float,
    ) -> BehaviourCheck:
        """Compare as `compare` does, and cache the result at `path`. One that a fault loses is not cached."""

        def measure() -> BehaviourCheck:
            with one_core():
                started = time.monotonic()
                if reason := obstacle():
                    return unchecked(reason)
                check = self.compare(method, source, covering)
                return check.model_copy(update={"behaviour_ms": (time.monotonic() - started) * 1000})

        try:
            return cached(path, BehaviourCheck, measure, not_before=not_before)
        except (ToolError, OSError) as error:
            reason = " ".join(str(error).split())[:_LONGEST_REASON]
            return unchecked(reason).model_copy(update={"comparison_lost": True})

    def compare(self, method: Method, source: bytes, covering: Covering) -> BehaviourCheck:
        """Compare the method in `source`, its whole file, with the true one. Raise ToolError on a transient error."""
        if (twins := self._twins(method, source)) is None:
            return _same("its bytecode is the true body's")
        if method.name == "hashCode" and not method.parameter_types:
            return unchecked("hashCode promises no particular value")
        if isinstance(recording := recording_for(method, covering, self._baseline), str):
            return unchecked(recording)
        try:
            reply = self._ask("search", twins, recording)
            findings = [Finding.model_validate(one) for one in reply["findings"]]
            for finding in [*findings[-1:], *findings[:-1][:1]]:  # the simplest, and then the first
                again = self._replay(twins, recording, finding.trial)
                if again and (again.where, again.expected) == (finding.where, finding.expected):
                    replay: dict[str, object] = {"recording": recording.model_dump(mode="json"), "trial": finding.trial}
                    witness = again.witness(replay, self._proven_test(again, method, twins, recording))
                    return BehaviourCheck(behaviour=Behaviour.DIVERGES, witness=witness, agreement=reply["agreement"])
        except JvmExitedError as error:
            raise ToolError(f"the JVM exited with code {error.code} during the comparison") from error
        except JvmTimeoutError as error:
            raise ToolError("the comparison ran out of time") from error
        return _without_a_witness(reply)

    def rerun(self, method: Method, source: bytes, witness: Witness) -> Witness | None:
        """Make a witness's call again in a new JVM. Return what it shows now, or None if the bodies agree."""
        twins, recording = self._twins(method, source), Recording.model_validate(witness.replay["recording"])
        found = twins and self._replay(twins, recording, witness.replay["trial"])
        return found.witness(witness.replay, witness.test_source) if found else None

    def _twins(self, method: Method, source: bytes) -> _Twins | None:
        """Return None if the bytecode is the true body's."""
        result = self._compiler().twin(method, source)
        if result.digest == "":
            return None
        if not result.twin or "problem" in result.twin:
            problem = result.errors[0][1] if result.errors else (result.twin or {}).get("problem")
            raise ToolError(f"the two bodies could not be put into one class: {problem}")
        output, made = self._project.model.compilations[method.compilation].output, result.twin
        subjects = [(one, self._method_of(one)) for one in made["subjects"]]
        facts = {
            "subjects": [
                one | {"nullable": [*one["null_tested"], *(nullable_parameters(own) if own else ())]}
                for one, own in subjects
            ],
            "guard": guard_for(self._sandbox, method),
            "twins": made["files"],
            "constants": made["constants"],
            "further_constants": made["further_constants"],
            "package": method.package,
            "ignores_order": any(own and may_take_order_from_hashes(own) for _, own in subjects),
            "varies_text": self._containment.sandboxed and not self._containment.allow_network,
        }
        # The helper swaps each twin in as its file is loaded, so no file need hold the true body.
        classes = {output / name: result.classes.get(name, b"twin") for name in made["files"]}
        return _Twins(self._copies.with_classes(self._copies.of_source(method, source), method, classes), facts)

    def _method_of(self, subject: dict[str, Any]) -> Method | None:
        types = tuple(name.replace("$", ".") for name in subject["parameters"])
        return _methods_of(self._project).get((subject["owner"], subject["name"], types))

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
        compiled = self._compiler().compile_test(launch, output / f"{name.rpartition('.')[2]}.java", source)
        if compiled.errors:
            return None
        files = {**twins.files, **{output / file: data for file, data in compiled.classes.items()}}
        reply = self._ask("test", _Twins(files, twins.facts), recording, classes=[name], units=())
        return source if reply["true_body"] and not reply["candidate"] else None

    def close(self) -> None:
        self._open.close()


def _same(reason: str) -> BehaviourCheck:
    return BehaviourCheck(behaviour=Behaviour.SAME, behaviour_reason=reason, agreement=1.0)


def _without_a_witness(reply: dict[str, Any]) -> BehaviourCheck:
    if reply["evasion"]:
        return unchecked(reply["evasion"]).model_copy(update={"unchecked_by_body": True})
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
