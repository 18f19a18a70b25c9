"""`hybrid` for a masked method: reciprocal rank fusion of a search by words and two by embeddings."""

from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from pytest_methodgen.errors import ConfigError, MethodgenError
from pytest_methodgen.java.lexing import KEYWORDS
from pytest_methodgen.java.names import simple_name
from pytest_methodgen.progress import Progress
from pytest_methodgen.retrieval.corpus import Document
from pytest_methodgen.retrieval.fields import display_name
from pytest_methodgen.retrieval.index import Arrays, Index, cached_arrays
from pytest_methodgen.retrieval.lexical import Clause, Search, penalised, penalty_note
from pytest_methodgen.retrieval.protocol import Query, Ranking
from pytest_methodgen.retrieval.view import IndexView
from pytest_methodgen.retrieval.words import first_sentence, split, stemmed_terms

if TYPE_CHECKING:
    from pytest_methodgen.retrieval.embeddings import Embedder

_RANK_OFFSET = 20
_DEPTH = 100
_SIZE_EXPONENT = 0.25
"""Larger bodies get a boost.

A getter matches a query as well as the method that does the work, but is seldom the one wanted.
"""
_LATER_OVERLOAD = 0.5
_EMBEDDED_CHARACTERS = 1000


def load_embedder(name: str) -> "Embedder":
    otherwise = "Or choose a retriever that needs no model, such as `symbol`."
    try:
        from pytest_methodgen.retrieval.embeddings import Embedder

        return Embedder(name)
    except ImportError as error:
        remedy = 'In your clone of pytest-methodgen, run: pip install ".[embeddings]"'
        raise ConfigError(f"`hybrid` needs the `embeddings` extra ({error}). {remedy}. {otherwise}") from error
    except MethodgenError as error:
        raise ConfigError(f"`hybrid` cannot load its model. {error} {otherwise}") from error


class HybridRetriever:
    """This retriever fuses a ranking by words with two by embeddings.

    Creating one embeds every document, or loads the vectors that are cached beside the index.
    """

    def __init__(self, index: Index, embedder: "Embedder", progress: Progress) -> None:
        def embed() -> Arrays:
            with progress.step(f"Embedding {len(index.documents)} methods", "texts"):
                progress.expect(2 * len(index.documents))
                return {
                    "description": embedder.embed([_description(one) for one in index.documents], progress.advance),
                    "code": embedder.embed([_code(one) for one in index.documents], progress.advance),
                }

        self._embedder = embedder
        sizes = np.array([len(split(document.body or "")) for document in index.documents])
        self._substance = (1 + np.log1p(sizes)) ** _SIZE_EXPONENT
        file = index.file and index.file.with_name(f"{index.file.stem}-{embedder.identity}.npz")
        self._vectors = cached_arrays(file, embed) if file else embed()

    def __call__(self, query: Query, view: IndexView) -> Ranking:
        search = Search(view, [Clause("text", 1, stemmed_terms(query.text))], mixed=False, tie_breaker=1)
        asked = self._embedder.embed([_words(query.text)])[0]
        # Rounded, because a vector's last bits depend on its batch, which may have held the masked body.
        similar = {name: (vectors @ asked).astype(np.float64).round(4) for name, vectors in self._vectors.items()}
        ranks = {
            name: {at: rank for rank, (at, _) in enumerate(islice(view.best_first(penalised(scores, view)), _DEPTH), 1)}
            for name, scores in {"words": search.scores, **similar}.items()
        }
        fused = np.zeros(view.size)
        for ranked in ranks.values():
            fused[list(ranked)] += [1 / (_RANK_OFFSET + rank) for rank in ranked.values()]
        scores = penalised(fused * self._substance, view)
        later = later_overloads((at for at, _ in view.best_first(scores)), view)
        scores[later] *= _LATER_OVERLOAD

        def explain(position: int) -> str:
            own = ((name, ranked[position]) for name, ranked in ranks.items() if position in ranked)
            lines = [
                f"{fused[position]:.4f} = the sum of:",
                *(f"  1 / ({_RANK_OFFSET} + {rank}) for rank {rank} by {name}" for name, rank in own),
                f"times {self._substance[position]:.2f} for its size",
                *([f"and times {_LATER_OVERLOAD} for ranking below an overload"] if position in later else []),
            ]
            return "\n".join(lines) + penalty_note(position, view)

        return Ranking(f"{search}\nembedded: {query.text}", view.best_first(scores), explain)


def later_overloads(best_first: Iterable[int], view: IndexView) -> list[int]:
    """Return the positions of the methods that rank below one of their overloads."""
    best: dict[tuple[str, str], int] = {}
    ranked = ((at, view.index.documents[at]) for at in best_first)
    return [at for at, one in ranked if best.setdefault((one.class_fqn, one.name), at) != at]


def _words(text: str) -> str:
    """Split the start of a text into plain words, because the embedding model was trained on prose."""
    return " ".join(split(text[:_EMBEDDED_CHARACTERS]))


def _description(document: Document) -> str:
    return _words(f"{display_name(document)} {simple_name(document.class_fqn)} {first_sentence(document.javadoc)}")


def _code(document: Document) -> str:
    distinct = dict.fromkeys(word for word in split(document.body or "") if word not in KEYWORDS)
    return f"{_words(display_name(document))}. {first_sentence(document.javadoc)}. {_words(' '.join(distinct))}"
