"""The code of a project that runs inside javac, where no test's coverage can see it."""

import os
import re
from collections.abc import Collection, Set
from itertools import islice
from pathlib import Path

from pytest_methodgen.project.model import BuildModel, Compilation, option_values

_SERVICES = re.compile(r"META-INF/services/(javax\.annotation\.processing\.Processor|com\.sun\.source\.util\.Plugin)$")


def modules_run_by_javac(model: BuildModel, content: Set[str]) -> set[str]:
    """Return the modules that hold an annotation processor or a javac plugin, and the modules that those use."""
    steps = model.compilations
    # A Gradle module's name need not be its folder, which is where its sources and its classes meet.
    folders = {
        Path(os.path.commonpath([step.output, model.root / source])): step.module
        for step in steps
        for source in islice(filter(content.__contains__, step.sources), 1)
    }

    def module_of(path: Path) -> str | None:
        return next((folders[folder] for folder in path.parents if folder in folders), None)

    named = {name for step in steps for names in option_values(step.options, "-processor") for name in names.split(",")}
    # A service file that AutoService writes is among the classes only.
    services = [model.root / name for name in content if _SERVICES.search(name)]
    written = (file for step in steps for file in step.output.glob("META-INF/services/*"))
    services += [file for file in written if _SERVICES.search(str(file))]
    holders = {module_of(file) for file in services} | {step.module for step in steps if _declares(step, named)}
    used = (entry for step in steps if step.module in holders and not step.is_test for entry in step.class_path)
    return set(filter(None, holders | {module_of(Path(entry)) for entry in used}))


def _declares(step: Compilation, classes: Collection[str]) -> bool:
    return any((step.output / f"{name.replace('.', '/')}.class").is_file() for name in classes)
