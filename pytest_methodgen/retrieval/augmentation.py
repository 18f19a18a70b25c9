"""Retrieval for one masked method: the code for its prompt, and the record of it."""

from collections.abc import Callable
from dataclasses import dataclass

from pytest_methodgen.config.settings import RetrievalSettings
from pytest_methodgen.records import Retrieved, Task
from pytest_methodgen.retrieval.excerpts import Excerpt, Files, as_files, select
from pytest_methodgen.retrieval.fields import invocation_profile, method_card, type_names, type_profile
from pytest_methodgen.retrieval.library import Library
from pytest_methodgen.retrieval.measures import measure
from pytest_methodgen.retrieval.protocol import Query, Ranking
from pytest_methodgen.retrieval.view import IndexView

_CRAMPED = "The window left retrieved code less room than max_augmentation_tokens. Raise llm.context_window."


@dataclass(frozen=True)
class Augmentation:
    """An augmentation holds the code that was retrieved for one prompt, with the record and measures of that search."""

    files: Files
    query: str
    results: tuple[Retrieved, ...]
    metrics: dict[str, float | None]
    warnings: tuple[str, ...]


def augment(
    library: Library, settings: RetrievalSettings, task: Task, *, room: int | None, size: Callable[[Files], int]
) -> Augmentation:
    """Retrieve code for a task's prompt, and measure it.

    `room` is how many tokens the model's window leaves, and `size` counts the tokens of files in the model's format.
    """
    index = library.index
    target = index.documents[index.corpus.position_of[task.method_id]]
    view = IndexView.masking(index, target, settings.near_duplicate_threshold)
    budget = settings.max_augmentation_tokens if room is None else min(room, settings.max_augmentation_tokens)
    parts, shown, rankings = library.parts(settings), list[Excerpt](), list[Ranking]()
    found_by: dict[int, Ranking] = {}
    for number, part in enumerate(parts, 1):  # Each part has an equal share, and what the earlier ones left.
        rankings.append(ranking := library.search(part, Query.for_method(target, task), view))
        selection = select(ranking.hits, index.documents, part, budget * number // len(parts), size, shown)
        shown = selection.excerpts
        found_by = {excerpt.position: ranking for excerpt in shown} | found_by

    def record(rank: int, excerpt: Excerpt) -> Retrieved:
        one, apis, body = excerpt.document, excerpt.apis, excerpt.body
        return Retrieved(
            id=one.method_id,
            rank=rank,
            file_path=one.file_path,
            class_fqn=one.class_fqn,
            signature=one.signature,
            method_body=body,
            score=excerpt.score,
            explain=found_by[excerpt.position].explain(excerpt.position),
            overlap=tuple(call for call in dict.fromkeys(target.calls) if call in apis),
            method_card=body and "\n".join(method_card(one, index.corpus)),
            invocation_profile=body and "\n".join(invocation_profile(one, index.corpus)),
            type_profile=body and " ".join(type_names(type_profile(one, index.corpus))),
        )

    results = tuple(record(rank, excerpt) for rank, excerpt in enumerate(shown, 1))
    metrics = measure(target, shown, view, settings if len(parts) == 1 else _unlimited(settings))
    warnings = (_CRAMPED,) if budget < settings.max_augmentation_tokens and selection.ran_out else ()
    query = "\n\n".join(ranking.query for ranking in rankings)
    return Augmentation(as_files(shown), query, results, metrics, warnings)


def _unlimited(settings: RetrievalSettings) -> RetrievalSettings:
    return settings.model_copy(update={"top_k": None})
