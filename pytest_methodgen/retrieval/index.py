"""The one index that all built-in retrievers share, and its cache."""

import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pytest_methodgen.project.build import Project
from pytest_methodgen.retrieval.corpus import Corpus, corpus_of
from pytest_methodgen.retrieval.fields import FIELDS
from pytest_methodgen.retrieval.near_duplicates import NearDuplicates
from pytest_methodgen.retrieval.postings import Postings
from pytest_methodgen.store.cache import lock_for
from pytest_methodgen.store.files import code_digest, fingerprint, whole

Arrays = Mapping[str, NDArray[Any]]


class Index:
    """An index holds a corpus, the postings of each field, and the table of near-duplicates.

    It is built once and cached on disk, and each query reads it through a `IndexView`.
    """

    def __init__(self, corpus: Corpus, arrays: Arrays, file: Path | None = None) -> None:
        self.corpus = corpus
        self.documents = corpus.documents
        self.file = file
        """The index is cached in this file, if it is cached at all."""
        self.fields = {name: Postings(part_of(arrays, name)) for name in FIELDS}
        self.near_duplicates = NearDuplicates(part_of(arrays, "near_duplicates"))
        self.is_test = np.array([document.is_test for document in corpus.documents], dtype=bool)

    @classmethod
    def build(cls, corpus: Corpus) -> Self:
        return cls(corpus, _arrays(corpus))

    @classmethod
    def cached(cls, file: Path, make_corpus: Callable[[], Corpus]) -> Self:
        def compute() -> Arrays:
            corpus = make_corpus()
            return {"corpus": np.frombuffer(corpus.model_dump_json().encode(), np.uint8), **_arrays(corpus)}

        arrays = cached_arrays(file, compute)
        return cls(Corpus.model_validate_json(arrays["corpus"].tobytes()), arrays, file)


def part_of(arrays: Arrays, name: str) -> Arrays:
    return {key.partition(".")[2]: array for key, array in arrays.items() if key.startswith(f"{name}.")}


def index_of(project: Project, *, with_tests: bool) -> Index:
    """Return the project's index, from the cache if it is there.

    An index for prompts is built without the tests, so that not even a term's weight depends on them.
    """
    key = fingerprint(project.fingerprint, with_tests, code_digest("retrieval", "project", "java"))
    return Index.cached(project.cache / f"index-{key}.npz", lambda: corpus_of(project, with_tests=with_tests))


def cached_arrays(file: Path, compute: Callable[[], Arrays]) -> Arrays:
    """Load the arrays from `file`. If it is missing or damaged, one process computes and stores them."""
    with lock_for(file):
        try:
            with file.open("rb") as stream, np.load(stream, allow_pickle=False) as stored:
                return dict(stored)
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):
            arrays = compute()
        with whole(file) as partial, partial.open("wb") as output:
            np.savez(output, **arrays)  # type: ignore[arg-type]
        return arrays


def _arrays(corpus: Corpus) -> Arrays:
    parts: dict[str, Postings | NearDuplicates] = {
        name: Postings.build((field.lines(document, corpus) for document in corpus.documents), field.terms)
        for name, field in FIELDS.items()
    }
    parts["near_duplicates"] = NearDuplicates.build(document.body for document in corpus.documents)
    return {f"{name}.{key}": array for name, part in parts.items() for key, array in part.arrays.items()}
