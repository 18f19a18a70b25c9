"""The samples of a page, as its script reads them."""

from collections.abc import Iterable, Sequence
from typing import Any

from pytest_methodgen.reports.pages.rendering import packed
from pytest_methodgen.results.layout import Sample, StoredGeneration, to_sample
from pytest_methodgen.results.record import Result

_OF_THE_METHOD = {
    "file_path",
    "method_signature",
    "ground_truth",
    "invocations_ordered",
    "line_coverage",
    "test_file_paths",
    "outline",
    "task_id",
    "body_line",
    "body_date",
    "mutation_score",
}
_OF_THE_MODE = {
    "prompt_tokens",
    "prompt_trimmed",
    "oracle",
    "labels",
    "renamed",
    "invocations_as_used",
    "retrieval_query",
    "retrieval_results",
}
_NOT_CODE = {
    "verdict",
    "cut_off",
    "judge_route",
    "judge_ms",
    "metrics",
    "scores",
    "behaviour",
    "agreement",
    "accepted",
    "cost",
    "cause",
    "verbatim",
}


def _marks(sample: Sample) -> list[list[object]]:
    """Return what the page's filters look at, for each generation."""
    return [
        [one.verdict, one.metrics.em, one.metrics.compilable, "accepted" if one.accepted else one.behaviour, one.cause]
        for one in sample.generations
    ]


class SampleData:
    """This object packs samples for a page's script: an index, a chunk for each task, and their shared paragraphs."""

    def __init__(self, methods: Iterable[Sequence[Result]], modes: Sequence[str], *, prompts: bool, code: bool) -> None:
        self._prompts, self._code = prompts and code, code
        # Prompts repeat the project's files many times over, so each paragraph is stored once.
        self._paragraphs: dict[str, int] = {}
        self.index: list[dict[str, Any]] = []
        self.chunks: list[str] = []
        for unordered in filter(None, methods):
            samples = sorted(map(to_sample, unordered), key=lambda sample: modes.index(sample.mode))
            first = samples[0]
            marks = {one.mode: _marks(one) for one in samples}
            # Each project counts its tasks from 0, so in a pool they are counted anew.
            place = (
                {"number": len(self.index), "project": first.project}
                if "/" in first.task_id
                else {"number": first.index}
            )
            self.index.append({**place, "id": first.method_id, "modes": marks})
            shared = first.model_dump(mode="json", include=_OF_THE_METHOD if code else set(), exclude_none=True)
            self.chunks.append(packed(shared | {"modes": {sample.mode: self._sample(sample) for sample in samples}}))

    @property
    def paragraphs(self) -> str:
        return packed(list(self._paragraphs))

    def _sample(self, sample: Sample) -> dict[str, Any]:
        fields = sample.model_dump(
            mode="json", include=_OF_THE_MODE if self._code else {"prompt_tokens"}, exclude_none=True
        )
        for hit in fields.get("retrieval_results", ()):
            hit |= {
                name: self._stored(hit.get(name))
                for name in ("methodBody", "methodCard", "invocationProfile", "typeProfile")
            }
        return fields | {
            "prompt": self._stored(sample.prompt if self._prompts else None),
            "block": self._stored(sample.augmentation_block if self._code else None),
            "generations": list(map(self._generation, sample.generations)),
        }

    def _generation(self, generation: StoredGeneration) -> dict[str, Any]:
        if not self._code:
            return generation.model_dump(
                mode="json",
                include=_NOT_CODE,
                exclude={"metrics": {"compile_errors", "lcs_tokens", "lcsubstring_no_ident_tokens"}},
                exclude_none=True,
            )
        fields = generation.model_dump(
            mode="json", exclude={"normalized_generated": True, "witness": {"replay"}}, exclude_none=True
        )
        for turn in (*fields.get("agent", {}).get("turns", ()), *fields.get("coding_agent", {}).get("steps", ())):
            turn["prompt"] = self._stored(turn.get("prompt") if self._prompts else None)
        return fields

    def _stored(self, text: str | None) -> list[int] | None:
        if text is None:
            return None
        end = "\n\r\n" if "\r" in text else "\n\n"
        *whole, rest = text.split(end)
        parts = (*(part + end for part in whole), rest)
        return [self._paragraphs.setdefault(part, len(self._paragraphs)) for part in parts]
