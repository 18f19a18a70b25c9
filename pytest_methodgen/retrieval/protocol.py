"""What a retriever is asked, and what it answers."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol, Self

from pytest_methodgen.records import Record, Task
from pytest_methodgen.retrieval.corpus import Document
from pytest_methodgen.retrieval.fields import display_name, type_names
from pytest_methodgen.retrieval.view import IndexView
from pytest_methodgen.retrieval.words import first_sentence


class Query(Record):
    """A query is either words that somebody typed, or a method whose body is to be written."""

    text: str
    """For a method, the text is its name, the first sentence of its Javadoc, and the types of its signature."""
    method: Document | None = None
    """The method is masked, so it has no body and no calls."""
    task: Task | None = None
    grep_pattern: str | None = None

    @classmethod
    def for_method(cls, method: Document, task: Task | None = None) -> Self:
        types = dict.fromkeys(type_names([*method.parameter_types, method.return_type]))
        words = [display_name(method), first_sentence(method.javadoc), *types]
        return cls(text=" ".join(filter(None, words)), method=method.masked(), task=task)


@dataclass(frozen=True)
class Ranking:
    """A ranking is a retriever's answer to one query: its hits, and a way to explain their scores."""

    query: str
    """The query describes what was searched for, for people to read."""
    hits: Iterable[tuple[int, float | None]]
    """The hits are each document's position and score, best first. They can be read only once."""
    explain: Callable[[int], str | None] = lambda position: None


class Retriever(Protocol):
    """A retriever ranks the documents of a view for a query."""

    def __call__(self, query: Query, view: IndexView) -> Ranking: ...
