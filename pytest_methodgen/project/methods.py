"""The methods of a project, as extraction describes them."""

import functools
import hashlib
import re
from collections.abc import Iterable

from pytest_methodgen.config.settings import Category
from pytest_methodgen.java.source import SourceFile
from pytest_methodgen.records import Invocation, Outline, Record, Task
from pytest_methodgen.store.files import fingerprint


class Declaration(Record):
    """A declaration holds what every method and constructor has, with a body or without."""

    method_id: str
    file_path: str
    line: int
    module: str
    compilation: int
    """This is an index into the build model's compilations."""
    class_fqn: str
    binary_class: str
    name: str
    signature: str
    """This is the signature as it is written in the source."""
    resolved_signature: str
    """This is the form in which calls of the method are listed: `Owner::name(params) -> return`."""
    modifiers: tuple[str, ...]
    """The modifiers include implied ones."""
    javadoc: str
    parameter_types: tuple[str, ...]
    erased_parameter_types: tuple[str, ...]
    return_type: str | None
    """The return type is None for a constructor."""
    thrown_exceptions: tuple[str, ...]

    @property
    def is_public(self) -> bool:
        return "public" in self.modifiers

    @property
    def is_local(self) -> bool:
        """Tell whether its class is local or anonymous, or nested in such a class."""
        return re.search(r"\$\d", self.class_fqn) is not None

    @property
    def package(self) -> str:
        return self.binary_class.rpartition(".")[0]


class Method(Declaration):
    """A method is a declaration with a body. Its positions are indices into the decoded text of the file."""

    category: Category
    used_types: tuple[str, ...]
    calls: tuple[str, ...]
    callees: tuple[str, ...]
    """This holds the method id of each call, without any `@module`. The id is empty for an unresolved call."""
    call_ends: tuple[int, ...]
    """Each position marks where a callee's name ends."""
    statement_count: int
    declaration_start: int
    body_start: int
    """This is the position of the opening brace."""
    body_end: int
    """This is the position just past the closing brace."""
    class_headers: tuple[tuple[int, int], ...]

    @property
    def short_name(self) -> str:
        """Return a unique name that is safe for pytest's `-k`."""
        owner = self.class_fqn.rpartition(".")[2].replace("$", ".")
        name = re.sub(r"[^A-Za-z0-9_.]", "_", f"{owner}.{self.name.strip('<>')}")
        return f"{name}-{fingerprint(self.method_id)[:6]}"

    def task_id(self, source: SourceFile) -> str:
        """Return an id that depends on the method and its file's text, but not on the machine, folder or line ends."""
        digest = fingerprint(self.method_id, self.file_path, source.text.replace("\r\n", "\n"))
        return f"{self.short_name.rpartition('-')[0]}-{digest[:12]}"

    @property
    def invocations(self) -> tuple[Invocation, ...]:
        return tuple(
            Invocation(order_index=at, signature=call, resolution_mode="UNRESOLVED" if is_unresolved(call) else "EXACT")
            for at, call in enumerate(self.calls)
        )

    def body(self, source: SourceFile) -> str:
        return source.mask(self.body_start, self.body_end)[1]

    def task(self, source: SourceFile, task_id: str = "", project: str = "") -> Task:
        before, _, after = source.mask(self.body_start, self.body_end)
        return Task(
            task_id=task_id,
            project=project,
            method_id=self.method_id,
            file_path=self.file_path,
            class_fqn=self.class_fqn,
            method_name=self.name,
            signature=self.signature,
            before=before,
            after=after,
            declaration_start=self.declaration_start,
            class_headers=self.class_headers,
        )


def ranked(methods: Iterable[Method], seed: int) -> list[Method]:
    """Shuffle the methods by `seed`.

    A method's place depends on its own id alone, so adding or removing others never reorders the rest.
    """
    return sorted(methods, key=lambda method: hashlib.sha256(f"{seed}:{method.method_id}".encode()).digest())


def is_unresolved(call: str) -> bool:
    return call.startswith("UNRESOLVED<")


def owner_of(call: str) -> str:
    return call.partition("::")[0]


class JavaClass(Record):
    name: str
    file_path: str
    binary_name: str
    supertypes: tuple[str, ...]
    fields: tuple[tuple[str, str], ...]
    """Each field is a name and a type."""


class Extraction(Record):
    """An extraction holds all that javac found in a project's sources. `extract` makes it once and caches it."""

    methods: tuple[Method, ...]
    declarations: tuple[Declaration, ...]
    """These have no body in the source: they are abstract, native, or added by the compiler or a processor."""
    classes: tuple[JavaClass, ...]
    imports: dict[str, tuple[str, ...]]
    """This maps every file that was read to its imports."""
    seconds: float

    @functools.cached_property
    def class_at(self) -> dict[tuple[str, str], JavaClass]:
        """Return the classes, keyed by file and binary name."""
        return {(kind.file_path, kind.binary_name): kind for kind in self.classes}

    @functools.cached_property
    def _class_names(self) -> set[str]:
        return {kind.name for kind in self.classes}

    def outline(self, method: Method) -> Outline:
        owner = self.class_at[method.file_path, method.binary_class]
        return Outline(
            imports=self.imports[method.file_path],
            fields=tuple(f"{kind} {name}" for name, kind in owner.fields),
            supertypes=tuple(name for name in owner.supertypes if name != "java.lang.Object"),
            has_javadoc=bool(method.javadoc.strip()),
            project_calls=sum(owner_of(call) in self._class_names for call in method.calls),
        )
