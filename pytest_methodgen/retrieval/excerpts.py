"""Which hits go into a prompt, and how they read there."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from pytest_methodgen.config.settings import RetrievalSettings
from pytest_methodgen.java.lexing import lex
from pytest_methodgen.java.names import unqualified
from pytest_methodgen.retrieval.corpus import Document

Files = Sequence[tuple[str, str]]
"""Each file is a pair of its path and its code."""

_MODIFIER = re.compile(r"\b(?:public|protected|final|abstract|default|synchronized|native|strictfp) ")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|\Z)")
_MOST_MISSES = 5


@dataclass(frozen=True)
class Excerpt:
    """An excerpt is the part of a document that a prompt shows."""

    position: int
    document: Document
    length: int
    """This many characters of the body are shown."""
    score: float | None = None

    @property
    def apis(self) -> set[str]:
        """Return the resolved signatures that the excerpt declares or calls."""
        calls = zip(self.document.calls, self.document.call_ends, strict=True)
        return {self.document.resolved_signature, *(call for call, end in calls if end <= self.length)}

    @property
    def body(self) -> str | None:
        whole = self.document.body
        if not whole or not self.length:
            return None
        is_cut = self.length < len(whole)
        first, _, rest = re.sub(r"\r\n?", "\n", whole[1 : self.length if is_cut else -1]).partition("\n")
        lines = [first.strip(), textwrap.dedent(rest).rstrip()]
        if is_cut and (span := lex(whole).span_at(self.length)) and span.start < self.length:
            lines.append("*/" if span.kind == "comment" else '""";')
        lines += ["// ..."] if is_cut else []
        return "\n".join(["{", *(textwrap.indent(part, "    ") for part in lines if part), "}"])

    @property
    def code(self) -> str:
        signature, body = unqualified(_MODIFIER.sub("", self.document.signature)), self.body
        return f"{signature} {body}" if body else f"{signature};"


@dataclass(frozen=True)
class ChosenExcerpts:
    """The excerpts that go into one prompt."""

    excerpts: list[Excerpt]
    ran_out: bool
    """This is true if a larger budget would have shown more."""


def shown_length(document: Document, settings: RetrievalSettings) -> int:
    if not settings.include_body or not document.body or not settings.max_body_lines:
        return 0
    # The braces' own lines don't count.
    lines = _LINE.findall(document.body)[:-1]
    kept = settings.max_body_lines + 1
    return len(document.body) if len(lines) <= kept + 1 else sum(map(len, lines[:kept]))


def as_files(excerpts: Iterable[Excerpt]) -> Files:
    """Group the excerpts by file and class, and order the groups by their best hits."""
    grouped: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for excerpt in excerpts:
        one = excerpt.document
        grouped[one.file_path, one.package][one.class_fqn.removeprefix(f"{one.package}.")].append(excerpt.code)
    files = []
    for (path, package), classes in grouped.items():
        parts = ("\n".join([f"// Class: {name}", *members]) for name, members in classes.items())
        files.append((path, "\n\n".join([*([f"package {package};"] if package else []), *parts])))
    return files


def select(
    hits: Iterable[tuple[int, float | None]],
    documents: Sequence[Document],
    settings: RetrievalSettings,
    budget: int,
    size: Callable[[Files], int],
    earlier: Sequence[Excerpt] = (),
) -> ChosenExcerpts:
    """Add to the `earlier` excerpts the best hits that fit `budget` with them.

    A hit whose body is too long is shown as its signature.
    """
    limits = [settings.top_k, settings.max_results_in_prompt if settings.max_results_in_prompt >= 0 else None]
    most = min((limit for limit in limits if limit is not None), default=None)
    chosen, taken = list(earlier), {excerpt.position for excerpt in earlier}
    used, misses = size(as_files(chosen)) if chosen else 0, 0
    best, ran_out = None, False
    for rank, (position, score) in enumerate(hit for hit in hits if hit[0] not in taken):
        best = score if rank == 0 else best
        is_weak = best and best > 0 and score is not None and score < best * (settings.min_score_ratio or 0)
        if rank == most or is_weak or misses == _MOST_MISSES:
            break
        for length in dict.fromkeys((shown_length(documents[position], settings), 0)):
            excerpt = Excerpt(position, documents[position], length, score)
            if used + (added := _added(excerpt, chosen, size)) <= budget:
                chosen.append(excerpt)
                used, misses = used + added, 0
                break
            ran_out = True
        else:
            misses += 1
    while chosen and size(as_files(chosen)) > budget:  # counts of parts need not add up exactly
        chosen.pop()
    return ChosenExcerpts(chosen, ran_out)


def _added(excerpt: Excerpt, chosen: Sequence[Excerpt], size: Callable[[Files], int]) -> int:
    """Estimate the tokens that an excerpt adds.

    It is counted beside its nearest chosen neighbour only, since counting the whole block for each hit would be slow.
    """
    own = excerpt.document
    nearest = max(
        chosen,
        key=lambda one: (one.document.file_path == own.file_path, one.document.class_fqn == own.class_fqn, -one.length),
        default=None,
    )
    before = [nearest] if nearest else []
    return size(as_files([*before, excerpt])) - size(as_files(before))
