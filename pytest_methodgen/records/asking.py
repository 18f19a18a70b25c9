"""A task, and the requests and replies that pass between a solver and a model."""

from typing import Any, Literal

from pydantic import ConfigDict
from pydantic.alias_generators import to_camel

from pytest_methodgen.records.base import Record

Kind = Literal["method", "feature", "commit"]
Temperature = float | Literal["default"] | None
"""This is `default` where the provider has chosen it."""
HIDDEN_LITERAL = "hidden literal"
"""A task has this label if its tests demand a literal that its solver cannot see."""
STUB = 'throw new UnsupportedOperationException("TODO");'
HOLE = "/* WRITE THE BODY HERE */"
"""A chat prompt shows this in the place of the stub."""


def block_with(statement: str, before: str) -> str:
    """Return a body of one statement, indented to follow `before`."""
    line, newline = before[before.rfind("\n") + 1 :], "\r\n" if "\r\n" in before else "\n"
    margin = line[: len(line) - len(line.lstrip())]
    step = "\t" if "\t" in margin else "    "
    return f"{{{newline}{margin}{step}{statement}{newline}{margin}}}"


class Invocation(Record):
    order_index: int
    signature: str
    resolution_mode: Literal["EXACT", "UNRESOLVED"]


class Outline(Record):
    """An outline describes what surrounds a method."""

    imports: tuple[str, ...]
    fields: tuple[str, ...]
    supertypes: tuple[str, ...]
    has_javadoc: bool
    project_calls: int
    """This many of the true body's calls go to the project's own classes."""


class Retrieved(Record):
    """This record holds a retrieved method as it reached the prompt.

    Its keys are camelCase, as in the original pipeline.
    """

    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True)

    id: str
    rank: int
    file_path: str
    class_fqn: str
    signature: str
    method_body: str | None = None
    score: float | None = None
    explain: str | None = None
    overlap: tuple[str, ...] = ()
    """The retrieved method declares or makes these calls of the true body."""
    method_card: str | None = None
    invocation_profile: str | None = None
    type_profile: str | None = None


class Task(Record):
    """A task is all that a prompt may be built from.

    For a method, `before` is the file up to the body's opening brace, and `after` follows its closing brace; neither
    holds those braces. Positions are indices into `before`. A feature or a commit has a `statement` and `files`.
    """

    method_id: str
    """A feature's is that of its first method, with the number of the others. A commit's is its main class and hash."""
    file_path: str
    class_fqn: str = ""
    method_name: str = ""
    signature: str = ""
    before: str = ""
    after: str = ""
    declaration_start: int = 0
    """The declaration starts at the method's Javadoc, or else at its first annotation or modifier."""
    class_headers: tuple[tuple[int, int], ...] = ()
    """Each pair spans an enclosing type's header through its opening brace. The outermost type comes first."""
    task_id: str = ""
    """The id is the same on every machine and in every run, until the method's file changes."""
    project: str = ""
    kind: Kind = "method"
    method_ids: tuple[str, ...] = ()
    """A feature has a stub in each of these methods."""
    commit: str | None = None
    statement: str = ""
    files: dict[str, str] = {}
    """These are the existing files that the true patch changes, by their paths, as the task starts."""

    @property
    def starting_files(self) -> dict[str, str]:
        return {self.file_path: self.starting_file} if self.kind == "method" else self.files

    @property
    def names(self) -> dict[str, Any]:
        """Return what identifies the task in a row."""
        own = {"method_ids": self.method_ids, "commit": self.commit}
        ids = {"method_id": self.method_id, "task_id": self.task_id, "project": self.project, "kind": self.kind}
        return ids | {key: value for key, value in own.items() if value}

    @property
    def starting_file(self) -> str:
        """Return the method's file as the task starts, with a stub for a body. An answer is a patch to that."""
        return self.before + block_with(STUB, self.before) + self.after


class Message(Record):
    role: Literal["system", "user", "assistant"]
    content: str


class Prompt(Record):
    """A model reads `messages` in a chat, and otherwise `text`, with `suffix` if the server builds the FIM prompt."""

    text: str = ""
    suffix: str | None = None
    messages: tuple[Message, ...] = ()
    stop: tuple[str, ...] = ()

    @property
    def display(self) -> str:
        """Return the whole prompt as one text."""
        if self.messages:
            return "\n\n".join(f"[{message.role}]\n{message.content}" for message in self.messages)
        return self.text if self.suffix is None else f"{self.text}[suffix]{self.suffix}"


class Request(Record):
    """A request asks a model for one reply to a prompt, and names the task and the mode that it is for."""

    method_id: str
    mode: str
    prompt: Prompt
    repeat: int = 0
    task_id: str = ""
    project: str = ""
    is_ambiguous: bool = False
    """Another project of the experiment has a task with this `method_id`."""
    max_tokens: int | None = None
    """A built-in back end takes this limit in the place of its settings'."""


class Reply(Record):
    """A reply holds what a model wrote for one request, with its cost and the reason that it ended."""

    text: str
    reasoning: str | None = None
    finish_reason: str | None = None
    usage: dict[str, Any] = {}
    latency_ms: float = 0.0
    warnings: tuple[str, ...] = ()
    hung_up: bool = False
    """The flag is set if we stopped reading because the answer was complete."""
    is_patch: bool = False
    """The text is the `patch` of a replay row."""
    temperature: Temperature = None
    max_tokens: int | None = None
    """These two are what the request really had."""

    @property
    def is_cut_off(self) -> bool:
        return self.finish_reason in ("length", "model_length")
