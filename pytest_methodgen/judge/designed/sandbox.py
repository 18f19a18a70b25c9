"""Where designed tests run: the project's main classes and its libraries, and nothing of its tests or sources."""

import shutil
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from pytest_methodgen.answers.suites import JUNIT_4, JUPITER, TESTNG, Framework
from pytest_methodgen.judge.baseline import Launch
from pytest_methodgen.judge.sandbox import Sandbox
from pytest_methodgen.judge.workspace import Workspace
from pytest_methodgen.process.containment import Containment
from pytest_methodgen.process.mounts import Mounts
from pytest_methodgen.project.build import Project
from pytest_methodgen.store.checksums import cached_folder
from pytest_methodgen.store.files import fingerprint

_FRAMEWORKS = {"junit-jupiter-api-": JUPITER, "testng-": TESTNG, "junit-4": JUNIT_4}


def framework_of(launch: Launch) -> Framework | None:
    names = [entry.name for entry in (*launch.framework, *launch.class_path)]
    return next((kind for start, kind in _FRAMEWORKS.items() if any(name.startswith(start) for name in names)), None)


class DesignedTestSandbox(Sandbox):
    """This sandbox runs designed tests for the methods of one class folder.

    Nothing of the project's folder can be read in it.
    """

    def __init__(self, project: Project, containment: Containment, launch: Launch, output: Path) -> None:
        self.tree = project.cache / f"stage-{fingerprint(launch, output)}" / "stage"
        root = project.model.root
        entries = [output, *(entry for entry in launch.class_path if entry != output and _is_main(entry, project))]
        places = {e: self.tree / f"{at}-{e.name}" if e.is_relative_to(root) else e for at, e in enumerate(entries)}
        self.classes = places[output]
        self.tests = self.tree / "designed"
        moved = {entry: place for entry, place in places.items() if entry != place}
        cached_folder(self.tree, lambda folder: self._fill(folder, moved))
        self.launch = launch.model_copy(
            update={
                "folder": self.tree / "work",
                "class_path": (self.tests, *places.values()),
                "arguments": _without_paths(launch.arguments, root),
                "properties": {key: value for key, value in launch.properties.items() if str(root) not in value},
                "environment": {key: value for key, value in launch.environment.items() if str(root) not in value},
                "include_tags": (),
                "exclude_tags": (),
            }
        )
        super().__init__(project, containment)

    def _fill(self, folder: Path, places: dict[Path, Path]) -> None:
        for name in (self.tests.name, "work"):
            (folder / name).mkdir()
        for entry, place in places.items():
            if entry.is_dir():
                shutil.copytree(entry, folder / place.name, ignore=shutil.ignore_patterns("*.java"))
            else:  # unpacked, so that the target's classes can be taken out
                shutil.unpack_archive(entry, folder / place.name, "zip")

    def _workspace(self, overlay: Path | None, *, is_whole: bool = False) -> Workspace:
        return Workspace(self.tree, self.tree.with_name("workspaces"))

    def _place_the_copy(self, mounts: Mounts) -> None:
        """The staged classes need no other place than their own."""

    def install(self, classes: Mapping[str, bytes | None], tests: dict[str, bytes]) -> None:
        """Put some sources' `classes` in place of all that the build made of them, wherever that lies. None removes."""
        here = self.workspace.relocate
        for top in {Path(name.removesuffix(".class").partition("$")[0]) for name in classes}:
            for place in Path(here(self.tree)).iterdir():
                for folder in (place, *place.glob("META-INF/versions/*")):
                    for path in (folder / top.parent).glob(f"{top.name}[.$]*"):
                        if path.suffix == ".class":
                            path.unlink()
        for folder, files in ((self.classes, classes), (self.tests, tests)):
            for name, data in files.items():
                self.workspace.write(Path(here(folder / name)), data)


def _is_main(entry: Path, project: Project) -> bool:
    """Tell whether designed tests may have this class path entry.

    They may not have the project's tests, their resources, or a library that holds another release of the project.
    """
    model = project.model
    mains = [step.output for step in model.compilations if not step.is_test]
    tests = [step.output for step in model.compilations if step.is_test]
    if entry.is_dir():
        return entry in mains or entry.parts[-2:] == ("resources", "main") or not entry.is_relative_to(model.root)
    if not zipfile.is_zipfile(entry):
        return False
    with zipfile.ZipFile(entry) as jar:
        names = {name for name in jar.namelist() if name.endswith(".class") and not name.endswith("-info.class")}
    foreign = tests if entry.is_relative_to(model.root) else [*tests, *mains]
    packages = {name.rpartition("/")[0] for name in names}
    shared = [(folder, package) for folder in foreign for package in packages if (folder / package).is_dir()]
    return not any(
        f"{package}/{path.name}".lstrip("/") in names for f, package in shared for path in (f / package).iterdir()
    )


def _without_paths(arguments: Sequence[str], root: Path) -> tuple[str, ...]:
    return tuple(argument for argument in arguments if str(root) not in argument)
