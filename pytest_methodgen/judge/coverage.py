"""Which tests run a method, and which of its lines they reach."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from pytest_methodgen.java.source import SourceFile
from pytest_methodgen.java.syntax import methods_calling
from pytest_methodgen.judge.baseline import Baseline, ClassKey, Unit
from pytest_methodgen.judge.fast.changes import Changes
from pytest_methodgen.judge.submission import Submission
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.extraction import source_of
from pytest_methodgen.project.methods import Method
from pytest_methodgen.records import CoveredLine, DirectTest, MethodCoverage, Record

_LINE_END = re.compile(r"\r\n|\r|\n")
_LISTS_METHODS_OF = "stack:the methods of "
_LISTS_ANY_METHODS = "stack:java.lang.Class.getDeclaredMethods"
"""A method reference, or a call by reflection, does not show whose methods it lists."""

FileLines = dict[str, dict[int, bool]]
"""This tells whether each line ran. It is keyed by package path and file name, then by line number."""
Lines = dict[str, FileLines]
"""This holds the line coverage of each class folder."""


class Probe(Record):
    folder: str
    owner: str
    name: str
    parameters: tuple[str, ...]
    line: int | None

    @property
    def method(self) -> tuple[str, str, str, tuple[str, ...]]:
        """Name the probe's method in a way that an edit of its file does not change."""
        return self.folder, self.owner, self.name, self.parameters


class ClassCoverage(Record):
    """This record says what one test class runs, in a class loader of its own. Numbers are those of probes."""

    key: ClassKey
    entered: frozenset[int]
    """The class hits these probes, inside or outside its tests."""
    units: tuple[frozenset[int], ...]
    """Each of the class's units hits these probes. The order is that of `Isolated.units`."""
    outside_units: frozenset[int] = frozenset()
    in_initialisers: frozenset[int] = frozenset()
    cached: frozenset[int] = frozenset()
    """A second run in the same loader hits these probes another number of times."""
    read: frozenset[Path] = frozenset()
    """The class opens these sources and class files, so it may run or check their code unseen."""
    loaded: frozenset[str] = frozenset()
    """The class loads these top-level classes of the project, those of its tests included."""
    scans: bool = False
    """The class has Spring look at the annotations of classes that it may never load."""
    lines: dict[str, str] = {}
    """These are JaCoCo's coverage bits of each class."""
    study_id: str = ""
    """This names the run that gave the record, which may be one of an earlier survey."""


class Coverage(Record):
    probes: tuple[Probe, ...] = ()
    classes: tuple[ClassCoverage, ...] = ()
    lines: Lines = {}


class Covering(Record):
    """A covering lists the tests that can notice a change to some methods and classes."""

    classes: tuple[ClassKey, ...]
    entering: tuple[tuple[ClassKey, tuple[int, ...]], ...] = ()
    """For each class, these are the places in `Isolated.units` of the units that enter the method."""
    set_up: tuple[ClassKey, ...] = ()
    """These classes enter the method outside their tests, or in a static initialiser."""
    caching: tuple[ClassKey, ...] = ()
    """In a kept loader, these classes might use what an earlier body has computed."""
    initialises: bool = False
    """A static initialiser runs the method."""
    readers: tuple[ClassKey, ...] = ()
    """These classes may notice the change without entering a method: by its files, by reflection, or by loading it."""
    neighbours: tuple[ClassKey, ...] = ()
    """These classes load the method's class."""


def _tops(names: Iterable[str]) -> set[str]:
    return {name.replace("/", ".").partition("$")[0] for name in names}


def _line_range(project: Project, method: Method, start: int) -> tuple[list[str], range]:
    text = source_of(project, method).text
    first, last = (len(_LINE_END.findall(text, 0, at)) + 1 for at in (start, method.body_end))
    return _LINE_END.split(text), range(first, last + 1)


def lines_of(project: Project, method: Method, files: FileLines) -> tuple[CoveredLine, ...]:
    known = files.get(f"{method.package.replace('.', '/')}/{PurePosixPath(method.file_path).name}", {})
    text, numbers = _line_range(project, method, method.body_start)
    return tuple(CoveredLine(line=n, covered=known[n], source=text[n - 1]) for n in numbers if n in known)


def covered_share(lines: Sequence[CoveredLine]) -> float | None:
    return sum(line.covered for line in lines) / len(lines) if lines else None


class CoverageIndex:
    """The index looks up, in the survey's coverage, which tests run a method and which lines they reach."""

    def __init__(self, project: Project, coverage: Coverage, baseline: Baseline) -> None:
        seen = {
            kind.key for kind in coverage.classes if kind.entered and all(path.suffix != ".jar" for path in kind.read)
        }
        self.has_blind_spots = any(g.isolated is None or g.isolated.opaque for g in baseline.classes)
        """This is true if some test class may run a method unseen."""
        self.has_unseen_classes = any(g.isolated.opaque if g.isolated else g.key not in seen for g in baseline.classes)
        """This is like `has_blind_spots`, but ignores the build-only classes that were seen in part."""
        self._callers = functools.cache(self._read_callers)
        self._listed = {green.key: _tops(green.footprint.of_kind(_LISTS_METHODS_OF)) for green in baseline.classes}
        """A test class lists the methods of these classes, and so can notice those that javac makes of lambdas."""
        self._listing_any = {green.key for green in baseline.classes if green.footprint.of_kind(_LISTS_ANY_METHODS)}
        self._project = project
        self._coverage = coverage
        self._isolated = {green.key: green.isolated for green in baseline.classes if green.isolated}
        self._probes: dict[tuple[str, str, str], list[int]] = defaultdict(list)
        for number, probe in enumerate(coverage.probes):
            self._probes[probe.folder, probe.owner, probe.name].append(number)

    def _folder(self, method: Method) -> str:
        return str(self._project.model.compilations[method.compilation].output)

    def probes_of(self, method: Method) -> set[int]:
        declared = ",".join(method.erased_parameter_types).replace("$", ".")
        numbers = self._probes.get((self._folder(method), method.binary_class, method.name), [])
        actual = {number: ",".join(self._coverage.probes[number].parameters).replace("$", ".") for number in numbers}
        if method.return_type is not None:
            # A parameter of a local class's type is named otherwise. Taking every overload only costs time.
            return {number for number in numbers if actual[number] == declared} or set(numbers)
        # The compiler adds parameters to the constructors of enums and of inner and local classes.
        lines = _line_range(self._project, method, method.declaration_start)[1]
        near = [number for number in numbers if self._coverage.probes[number].line in (None, *lines)]
        return {number for number in near if declared in actual[number]} or set(numbers)

    def _entering(self, probes: set[int]) -> dict[ClassKey, tuple[int, ...]]:
        classes = (kind for kind in self._coverage.classes if not probes.isdisjoint(kind.entered))
        return {kind.key: tuple(at for at, hit in enumerate(kind.units) if hit & probes) for kind in classes}

    def _green_units(self, probes: set[int]) -> list[Unit]:
        pairs = (pair for pair in self._entering(probes).items() if pair[0] in self._isolated)
        return [unit for key, places in pairs for at in places if (unit := self._isolated[key].units[at]).count]

    def tests_entering(self, method: Method) -> frozenset[tuple[ClassKey, int]]:
        """Return the units that enter a method, by class and place. -1 stands for the class as a whole."""
        return frozenset((key, at) for key, own in self._entering(self.probes_of(method)).items() for at in (-1, *own))

    def test_files(self, method: Method) -> tuple[str, ...]:
        names = (name for _, name in self._entering(self.probes_of(method)))
        return tuple(sorted({path for name in names if (path := self._test_file(name))}))

    def studies_of(self, covering: Covering) -> list[str]:
        """Name the runs from which we know these tests. Where the names are equal, so is all that the tests run."""
        keys = {*covering.classes, *covering.readers, *covering.neighbours}
        return sorted(kind.study_id for kind in self._coverage.classes if kind.key in keys)

    def covering(self, method: Method) -> Covering:
        return self.reaching(Submission({method.file_path: None}, (method,)))

    def reaching(self, submission: Submission, changes: Changes | None = None) -> Covering:
        """Return the tests that can notice a submission's masked methods, its files, or its `changes` to classes."""
        probes = {probe for method in submission.methods for probe in self.probes_of(method)}
        owners = {(self._folder(method), method.binary_class) for method in submission.methods}
        redeclared = set[str]()
        for one in changes.steps if changes else ():
            folder, difference = str(one.step.output), one.difference
            redeclared |= {name.replace("/", ".") for name in difference.redeclared}
            owners |= {(folder, name.removesuffix(".class")) for name in one.old}
            for owner, name, parameters in difference.methods:
                numbers = self._probes.get((folder, owner, name), [])
                own = {number for number in numbers if self._coverage.probes[number].parameters == parameters}
                probes |= own
                redeclared |= set() if own else {owner}
        files = {Path(folder, f"{name.replace('.', '/')}.class") for folder, name in owners}
        files |= {self._project.model.root / path for path in submission.files}
        neighbours = self._loading(tops := _tops(name for _, name in owners))
        readers = [kind.key for kind in self._coverage.classes if not kind.read.isdisjoint(files)]
        readers += [key for key in neighbours if key in self._listing_any or tops & self._listed.get(key, set())]
        readers += self._loading(_tops(redeclared)) + [
            kind.key for kind in self._coverage.classes if kind.scans and redeclared
        ]
        readers += list(self._isolated) if changes and changes.adds_or_removes_a_type else []
        entering, classes = self._entering(probes), self._coverage.classes
        return Covering(
            neighbours=tuple(neighbours),
            readers=tuple(dict.fromkeys(readers)),
            classes=tuple(entering),
            entering=tuple(entering.items()),
            set_up=tuple(kind.key for kind in classes if kind.outside_units & probes or kind.in_initialisers & probes),
            caching=tuple(kind.key for kind in classes if kind.cached & probes or kind.in_initialisers & probes),
            initialises=any(kind.in_initialisers & probes for kind in classes),
        )

    def _loading(self, tops: set[str]) -> list[ClassKey]:
        return [kind.key for kind in self._coverage.classes if not tops.isdisjoint(kind.loaded)]

    def lines(self, method: Method) -> tuple[CoveredLine, ...]:
        return lines_of(self._project, method, self._coverage.lines.get(self._folder(method), {}))

    def ratio(self, method: Method) -> float | None:
        return covered_share(self.lines(method))

    def describe(self, method: Method) -> MethodCoverage:
        lines, probes = self.lines(method), self.probes_of(method)
        callee = method.name if method.return_type else method.class_fqn.rpartition(".")[2]
        direct = {
            (path, unit.owner, unit.method)
            for unit in self._green_units(probes)
            if (path := self._test_file(unit.owner)) and unit.method in self._callers(path).get(callee, ())
        }
        return MethodCoverage(
            coverage_ratio=self.ratio(method),
            line_coverage=lines,
            test_file_paths=self.test_files(method),
            direct_test_methods=tuple(
                DirectTest(test_file=f, test_class=c, test_method=m) for f, c, m in sorted(direct)
            ),
        )

    @functools.cached_property
    def _test_files(self) -> dict[str, list[str]]:
        by_name = defaultdict(list)
        for path in (path for step in self._project.model.compilations if step.is_test for path in step.sources):
            by_name[PurePosixPath(path).stem].append(path)
        return by_name

    def _test_file(self, test_class: str) -> str | None:
        top = test_class.partition("$")[0]
        ending = f"/{top.replace('.', '/')}.java"
        return next((path for path in self._test_files.get(top.rpartition(".")[2], ()) if path.endswith(ending)), None)

    def _read_callers(self, path: str) -> dict[str, set[str]]:
        return methods_calling(SourceFile.read(self._project.model.root / path, None).text)
