"""Which methods some test classes might run, for tests whose coverage cannot be measured. It errs towards yes."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from pytest_methodgen.java.classfile import constants_in, members_used_by
from pytest_methodgen.project.methods import Method
from pytest_methodgen.project.model import BuildModel

_NAME = re.compile(r"[\w$./]+")
# Code that mentions one of these can run a class that it does not name.
_OPEN_ENDED = re.compile(
    r"java/util/ServiceLoader|forName|loadClass|exec|java/lang/ProcessBuilder|L?(org/springframework|io/quarkus"
    r"|io/micronaut|io/cucumber|com/google/inject|jakarta/inject|javax/inject|javax/script)/.*"
)


class Reach:
    """A reach follows the names in class files to estimate which methods some test classes might run."""

    def __init__(self, model: BuildModel, test_classes: Sequence[str]) -> None:
        self._classes: set[str] = set()
        self._called: set[str] = set()
        """These are the member names that the reached classes use, or that their tests spell in a string."""
        self._is_open_ended = False
        if test_classes:
            self._follow(model, [name.replace(".", "/") for name in test_classes])

    def _follow(self, model: BuildModel, waiting: list[str]) -> None:
        files: dict[str, list[tuple[Path, bool]]] = defaultdict(list)
        for step in model.compilations:
            for path in step.output.rglob("*.class"):
                files[path.relative_to(step.output).with_suffix("").as_posix()].append((path, step.is_test))
        self._is_open_ended = not files.keys() >= set(waiting)  # such as a test in another language
        while waiting:
            if (name := waiting.pop()) in self._classes:
                continue
            self._classes.add(name)
            for path, is_test in files.get(name, ()):
                data = path.read_bytes()
                words = set(_NAME.findall(b" ".join(constants_in(data)).decode(errors="replace")))
                self._is_open_ended |= any(map(_OPEN_ENDED.fullmatch, words))
                self._called |= words if is_test else {used.decode(errors="replace") for used in members_used_by(data)}
                # In a descriptor, a class's name follows an L, and perhaps the letters of primitive types.
                names = {form.replace(".", "/") for word in words for form in (word, word.partition("L")[2])}
                waiting += names & files.keys()

    def includes_class(self, name: str) -> bool:
        return self._is_open_ended or name.replace(".", "/") in self._classes

    def includes(self, method: Method) -> bool:
        if self._is_open_ended:
            return True
        # A library can call an instance method, a factory or `main` without the project naming it.
        needs_naming = "static" in method.modifiers and method.name != "main" and method.return_type != method.class_fqn
        is_named = not needs_naming or method.name in self._called
        return is_named and self.includes_class(method.binary_class)
