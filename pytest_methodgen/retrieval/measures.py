"""How much of what a true body needs was in the prompt. This reads the true body's calls, after the prompt is made."""

from collections.abc import Iterator, Sequence, Set
from statistics import fmean

from pytest_methodgen.config.settings import RetrievalSettings
from pytest_methodgen.metrics.ranking import jaccard, ndcg, reciprocal_rank
from pytest_methodgen.project.methods import is_unresolved, owner_of
from pytest_methodgen.retrieval.corpus import Document
from pytest_methodgen.retrieval.excerpts import Excerpt, shown_length
from pytest_methodgen.retrieval.fields import class_types, type_names
from pytest_methodgen.retrieval.view import IndexView

_UBIQUITOUS = {"String", "Object", "List", "Map", "Set", "Optional", "Integer", "Boolean", "Void", "Exception"}


def callees(target: Document, view: IndexView) -> dict[str, int]:
    """Map each project method that the true body calls, and that a retriever may return, to its position."""
    declaring = view.corpus.declaring
    return {call: at for call in target.calls for at in declaring.get(call, ()) if view.permitted[at]}


def measure(
    target: Document, shown: Sequence[Excerpt], view: IndexView, settings: RetrievalSettings
) -> dict[str, float | None]:
    """Return the retrieval measures under their names as scores. One is None if there was nothing to find."""
    calls = [call for call in target.calls if not is_unresolved(call)]
    wanted, found = set(calls), {api for excerpt in shown for api in excerpt.apis}
    gains, possible = [len(excerpt.apis & wanted) for excerpt in shown], list(_possible_gains(wanted, view, settings))
    owners = set(map(owner_of, found))
    at_hand = [target.signature, *class_types(target, view.corpus), *view.corpus.imports[target.file_path]]
    types = set(type_names(at_hand)) - _UBIQUITOUS
    return {
        "recall_at_k": _share([call in found for call in calls]),
        "api_coverage_at_k": _share([call in found for call in wanted]),
        "project_api_coverage": _share([call in found for call in callees(target, view)]),
        "owner_type_recall": _share([owner in owners for owner in set(map(owner_of, wanted))]),
        "mrr": reciprocal_rank(gains) if any(possible) else None,
        "retrieval_ndcg_at_k": ndcg(gains, possible, settings.top_k or max(len(shown), 1)) if any(possible) else None,
        "retrieval_precision_at_k": (_share([gain > 0 for gain in gains]) or 0.0) if wanted else None,
        "retrieval_type_iou": fmean([jaccard(types, _types(excerpt)) for excerpt in shown] or [0.0]),
    }


def _share(answers: Sequence[bool]) -> float | None:
    return fmean(answers) if answers else None


def _types(excerpt: Excerpt) -> set[str]:
    return set(type_names([excerpt.document.class_fqn, excerpt.code])) & _named(excerpt.document) - _UBIQUITOUS


def _named(document: Document) -> set[str]:
    declared = (document.class_fqn, document.return_type, *document.parameter_types, *document.used_types)
    return set(type_names(declared))


def _possible_gains(wanted: Set[str], view: IndexView, settings: RetrievalSettings) -> Iterator[int]:
    """Yield the gain that each permitted document would have if it were shown with these settings.

    Only documents that declare or make a wanted call are considered.
    """
    positions = {at for call in wanted for at in view.corpus.declaring.get(call, ())}
    if settings.include_body:
        positions.update(at for call in wanted for at in view.index.fields["calls"].holders(call).tolist())
    for at in filter(view.permitted.item, positions):
        document = view.index.documents[at]
        yield len(Excerpt(at, document, shown_length(document, settings)).apis & wanted)
