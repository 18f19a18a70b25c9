"""The one entry to retrieval: a project's index, and every retriever over it by name."""

import functools
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pytest_methodgen.config.names import suggestion
from pytest_methodgen.config.settings import COMBINED, RETRIEVER_NAMES, RetrievalSettings
from pytest_methodgen.errors import ConfigError
from pytest_methodgen.progress import Progress
from pytest_methodgen.retrieval.api import ApiRetriever
from pytest_methodgen.retrieval.custom import CustomRetriever, Function, imported
from pytest_methodgen.retrieval.grep import grep
from pytest_methodgen.retrieval.hybrid import HybridRetriever, load_embedder
from pytest_methodgen.retrieval.index import Index
from pytest_methodgen.retrieval.lexical import structural, symbol
from pytest_methodgen.retrieval.protocol import Query, Ranking, Retriever
from pytest_methodgen.retrieval.questions import QuestionSearch
from pytest_methodgen.retrieval.view import IndexView

_PLAIN: dict[str, Retriever] = {"structural": structural, "lucene": structural, "symbol": symbol, "grep": grep}


class Library:
    """A library gives access to a project's index and to every retriever over it.

    It builds or loads each when it is first needed, and then keeps it.
    """

    def __init__(
        self, make_index: Callable[[], Index], plugged_in: Mapping[str, Function], folder: Path, progress: Progress
    ) -> None:
        self._make_index = make_index
        self._plugged_in = plugged_in
        self._folder = folder
        self._progress = progress
        self._embedder = functools.cache(load_embedder)
        self._retrievers: dict[tuple[str, str, bool], Retriever] = {}

    @functools.cached_property
    def index(self) -> Index:
        return self._make_index()

    def parts(self, settings: RetrievalSettings) -> list[RetrievalSettings]:
        """Return the searches that make up a mode's retrieval. `combined` is similar code, and then signatures."""
        if settings.retriever_type != COMBINED:
            return [settings]
        return [settings.for_retriever(name).completed() for name in ("structural", "api")]

    def check(self, settings: RetrievalSettings) -> None:
        """Raise ConfigError if the retriever does not exist or cannot run. This needs no index, and so no build."""
        if settings.retriever_type == "hybrid":
            self._embedder(settings.embedding_model)
        for part in self.parts(settings):
            if part.retriever_type not in RETRIEVER_NAMES:
                self.retriever(part)

    def prepare(self, settings: RetrievalSettings, *, typed: bool = False) -> None:
        """Fill the caches for masked methods or for `typed` queries, so that workers find them ready."""
        self.index  # noqa: B018
        for part in self.parts(settings):
            self.retriever(part, typed=typed)

    def identity(self, settings: RetrievalSettings) -> str | None:
        """Return the digest of the embedding model's weights, or None if no such model is used or at hand.

        A run also asks this about stored modes that it does not run, whose missing model must not stop it.
        """
        with suppress(ConfigError):
            if settings.retriever_type == "hybrid":
                return self._embedder(settings.embedding_model).identity
        return None

    def search(self, settings: RetrievalSettings, query: Query, view: IndexView) -> Ranking:
        """Run the retriever, and keep only the hits that are distinct and that the view permits."""
        ranking = self.retriever(settings, typed=query.method is None)(query, view)

        def permitted() -> Iterator[tuple[int, float | None]]:
            seen = set()
            for position, score in ranking.hits:
                if view.permitted[position] and position not in seen:
                    seen.add(position)
                    yield position, score

        return replace(ranking, hits=permitted())

    def retriever(self, settings: RetrievalSettings, *, typed: bool = False) -> Retriever:
        key = settings.retriever_type, settings.embedding_model, typed and settings.retriever_type == "hybrid"
        if key not in self._retrievers:
            self._retrievers[key] = self._new(settings, typed)
        return self._retrievers[key]

    def _new(self, settings: RetrievalSettings, typed: bool) -> Retriever:
        name = settings.retriever_type
        if name in _PLAIN:
            return _PLAIN[name]
        if name == "api":
            return ApiRetriever(self.index)
        if name == "hybrid":
            embedder = self._embedder(settings.embedding_model)
            return (QuestionSearch if typed else HybridRetriever)(self.index, embedder, self._progress)
        if name in self._plugged_in:
            return CustomRetriever(name, self._plugged_in[name])
        if ":" in name:
            return CustomRetriever(name, imported(name, self._folder))
        hint = suggestion(name, [*RETRIEVER_NAMES, *self._plugged_in])
        raise ConfigError(f"There is no retriever {name!r}. {hint} Name one of your own as module:function.")
