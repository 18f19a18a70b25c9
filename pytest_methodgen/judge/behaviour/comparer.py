"""Comparing one body with the true one: finding a witness, and making sure of it in a new JVM."""

import base64
import functools
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytest_methodgen.errors import ToolError
from pytest_methodgen.java.jvm import JvmExitedError, JvmTimeoutError
from pytest_methodgen.judge.baseline import Baseline
from pytest_methodgen.judge.behaviour.lab import Lab
from pytest_methodgen.judge.behaviour.promises import hints_by_parameter, leeway_of
from pytest_methodgen.judge.behaviour.recording import Recording, recording_for
from pytest_methodgen.judge.behaviour.witnesses import Finding, test_class_name, test_source
from pytest_methodgen.judge.coverage import Covering
from pytest_methodgen.judge.designed.sandbox import framework_of
from pytest_methodgen.judge.fast.compiler import Compiler
from pytest_methodgen.judge.sandbox import Sandbox
from pytest_methodgen.process.containment import Containment
from pytest_methodgen.process.cores import one_core
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.extraction import extract
from pytest_methodgen.project.methods import Method
from pytest_methodgen.records import Behaviour, BehaviourCheck, Witness
from pytest_methodgen.store.cache import cached

_SPARE_SECONDS = 30
_LONGEST_REASON = 400


def unchecked(reason: str) -> BehaviourCheck:
    return BehaviourCheck(behaviour=Behaviour.UNCHECKED, behaviour_reason=reason)


@dataclass(frozen=True)
class _Twins:
    """These are the classes that hold both bodies, with what the helper must know to call them."""

    files: dict[Path, bytes]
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
        self._open = ExitStack()

    @functools.cached_property
    def _lab(self) -> Lab:
        sandbox = self._open.enter_context(closing(Sandbox(self._project, self._containment)))
        return self._open.enter_context(closing(Lab(sandbox, self._baseline.launches)))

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
        """Compare as `compare` does, and cache the result at `path`. A fault gives `unchecked`."""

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
            return unchecked(" ".join(str(error).split())[:_LONGEST_REASON])

    def compare(self, method: Method, source: bytes, covering: Covering) -> BehaviourCheck:
        """Compare the method in `source`, its whole file, with the true one. Raise ToolError for a passing fault."""
        if not self._baseline.can_watch:
            return unchecked("the library that rewrites classes, ASM, could not be fetched")
        if (twins := self._twins(method, source)) is None:
            return BehaviourCheck(behaviour=Behaviour.SAME, behaviour_reason="its bytecode is the true body's")
        if method.name == "hashCode" and not method.parameter_types:
            return unchecked("hashCode promises no particular value")
        if "choice" in leeway_of(method):
            return unchecked("the Javadoc allows more than one answer")
        if isinstance(recording := recording_for(method, covering, self._baseline), str):
            return unchecked(recording)
        try:
            reply = self._ask("search", twins, recording)
            findings = [Finding.model_validate(one) for one in reply["findings"]]
            for finding in [*findings[-1:], *findings[:-1][:1]]:  # the simplest, and then the first
                again = self._replay(twins, recording, finding.trial)
                if again and (again.where, again.expected) == (finding.where, finding.expected):
                    replay: dict[str, object] = {"recording": recording.model_dump(mode="json"), "trial": again.trial}
                    witness = again.witness(replay, self._proven_test(again, method, twins, recording))
                    return BehaviourCheck(behaviour=Behaviour.DIVERGES, witness=witness)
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
        subjects = [one | self._promises(one) for one in made["subjects"]]
        facts = {
            "subjects": subjects,
            "constants": made["constants"],
            "further_constants": made["further_constants"],
            "package": method.package,
            "ignores_order": any("order" in one["leeway"] for one in subjects),
            "varies_text": self._containment.sandboxed and not self._containment.allow_network,
        }
        return _Twins({output / name: base64.b64decode(data) for name, data in made["files"].items()}, facts)

    def _promises(self, subject: dict[str, Any]) -> dict[str, object]:
        types = tuple(name.replace("$", ".") for name in subject["parameters"])
        method = _methods_of(self._project).get((subject["owner"], subject["name"], types))
        hints = dict(enumerate(hints_by_parameter(method))) if method else {}
        promises = [hints.get(at, []) + ["nullable"] * (at in subject["null_tested"]) for at in range(len(types))]
        return {"promises": promises, "leeway": sorted(leeway_of(method)) if method else []}

    def _ask(self, op: str, twins: _Twins, recording: Recording, **more: object) -> dict[str, Any]:
        request = {"op": op, "classes": (), "units": recording.units, **twins.facts, **more}
        return self._lab.ask(recording.suite, twins.files, _SPARE_SECONDS + 10 * recording.seconds, **request)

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
        files = twins.files | {output / file: data for file, data in compiled.classes.items()}
        try:
            reply = self._ask("test", _Twins(files, twins.facts), recording, classes=[name], units=())
        except ToolError:
            return None
        return source if reply["true_body"] and not reply["candidate"] else None

    def close(self) -> None:
        self._open.close()


def _without_a_witness(reply: dict[str, Any]) -> BehaviourCheck:
    if reply["findings"]:
        return unchecked("a difference did not repeat in a new JVM")
    if reply["doubt"] or not reply["ended"]:
        return unchecked(reply["doubt"] or "a call did not finish")
    if not reply["recorded"]:
        return unchecked(reply["obstacle"] or "the tests did not call the method when they ran alone")
    if not reply["compared"]:
        return unchecked(reply["obstacle"] or "the true body neither returns nor throws on purpose for the calls tried")
    return BehaviourCheck(behaviour=Behaviour.SAME, behaviour_reason=f"they agree on {reply['compared']:,} calls")


@functools.lru_cache(maxsize=1)
def _methods_of(project: Project) -> dict[tuple[str, str, tuple[str, ...]], Method]:
    return {
        (one.binary_class, one.name, tuple(name.replace("$", ".") for name in one.erased_parameter_types)): one
        for one in extract(project).methods
    }
