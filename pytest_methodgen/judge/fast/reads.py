"""Noticing a test that uses the project's code past our class loader, and so past our probes.

It may start a JVM, make a class loader of its own, check bytecode or read the sources. All of those open a file.
"""

from collections import Counter
from collections.abc import Iterable, Set
from pathlib import Path

from pytest_methodgen.judge.baseline import Launch
from pytest_methodgen.judge.sandbox import Sandbox
from pytest_methodgen.judge.watcher import READS, Watcher

# It opens every class of a project to look at its annotations, and passes over the code.
SPRINGS_SCANNER = "org.springframework.core.type.classreading.MetadataReader"


class Reads:
    """This class watches which of the project's files are opened in one sandbox, until it is closed.

    Call `forget` before a launch and `since` after it.
    """

    def __init__(self, sandbox: Sandbox, archives: Set[Path]) -> None:
        model = sandbox.project.model
        steps = [step for step in model.compilations if not step.is_test]
        self._classes = {
            path: ".".join(path.relative_to(step.output).with_suffix("").parts)
            for step in steps
            for path in step.output.rglob("*.class")
        }
        self._sources = {model.root / source for step in steps for source in step.sources}
        self._files = {sandbox.workspace.relocate(path): path for path in (*self._classes, *self._sources, *archives)}
        self._watcher = Watcher(READS)
        for folder in {Path(path).parent for path in self._files}:
            self._watcher.watch(str(folder))

    def forget(self) -> None:
        self._watcher.opened()

    def since(self, launch: Launch, loaded: Iterable[str]) -> set[Path] | None:
        """Return the built project's files that were opened since the last call, or None if that is unknown.

        One opening of each file that our own class loader used is not counted.
        """
        if (opened := self._watcher.opened()) is None:
            return None
        names = set(loaded)
        ours = Counter([*launch.class_path, *(path for path, name in self._classes.items() if name in names)])
        others = set(Counter({self._files[path]: n for path, n in opened.items() if path in self._files}) - ours)
        return others & self._sources if SPRINGS_SCANNER in names else others

    def close(self) -> None:
        self._watcher.close()
