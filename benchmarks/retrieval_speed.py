"""Times the index on 50,000 methods: building it, loading it from the cache, and lexical queries.

    python benchmarks/retrieval_speed.py

The corpus is commons-lang3, copied into as many packages as it takes. Every copy has the same words, so each term's
list of documents grows with the corpus. That is harder on a query than a real project of this size.
"""

import tempfile
import time
from itertools import islice
from pathlib import Path
from statistics import median, quantiles

from retrieval_quality import TUNING, open_library

from pytest_methodgen.retrieval.corpus import Corpus, corpus_of
from pytest_methodgen.retrieval.index import Index
from pytest_methodgen.retrieval.lexical import structural, symbol
from pytest_methodgen.retrieval.protocol import Query
from pytest_methodgen.retrieval.view import IndexView
from pytest_methodgen.retrieval.words import first_sentence

METHODS = 50_000
QUERIES = 300


def enlarged(corpus: Corpus) -> Corpus:
    text = corpus.model_dump_json()
    numbers = range(METHODS // len(corpus.documents) + 1)
    copies = [Corpus.model_validate_json(text.replace("lang3", f"lang{number}x")) for number in numbers]
    return Corpus(
        documents=tuple(document for copy in copies for document in copy.documents)[:METHODS],
        classes={name: kind for copy in copies for name, kind in copy.classes.items()},
        imports={path: names for copy in copies for path, names in copy.imports.items()},
    )


def main() -> None:
    corpus = enlarged(corpus_of(open_library(TUNING)[0], with_tests=False))
    with tempfile.TemporaryDirectory() as folder:
        for step in ("built and stored", "loaded"):
            started = time.perf_counter()
            index = Index.cached(Path(folder, "index.npz"), lambda: corpus)
            print(f"{len(index.documents)} methods {step} in {time.perf_counter() - started:.1f} s")
    documented = [document for document in index.documents if document.body and document.javadoc]
    for retriever in (symbol, structural):
        for kind in ("typed", "masked"):
            times = []
            for target in documented[:: len(documented) // QUERIES]:
                started = time.perf_counter()
                if kind == "typed":
                    query, view = Query(text=first_sentence(target.javadoc)), IndexView(index)
                else:
                    query, view = Query.for_method(target), IndexView.masking(index, target, 0.8)
                list(islice(retriever(query, view).hits, 10))
                times.append((time.perf_counter() - started) * 1000)
            slow = quantiles(times, n=20)[-1]
            print(f"{retriever.__name__}, {kind}: median {median(times):.1f} ms, 95th percentile {slow:.1f} ms")


if __name__ == "__main__":
    main()
