"""The results of a page, as its script reads them."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from pydantic import TypeAdapter

from pytest_methodgen.reports.pages.rendering import packed
from pytest_methodgen.results.record import Generation, Result

_RESULT = TypeAdapter(Result)
_NEVER_SHOWN: dict[str, Any] = {
    "task": {"normalized_body"},
    "generations": {"__all__": {"normalized_body": True, "judgement": {"witness": {"replay"}}}},
}
_NOT_CODE: dict[str, Any] = {
    "task": {"index"},
    "prompt": {"tokens"},
    "generations": {
        "__all__": {
            **dict.fromkeys(("scores", "cut_off", "cost", "cause", "verbatim"), True),
            "judgement": {"verdict", "route", "duration_ms", "behaviour", "agreement", "accepted"},
        }
    },
}


def _marks(one: Generation) -> list[object]:
    """Return what the page's filters look at."""
    behaviour = "accepted" if one.judgement.accepted else one.judgement.behaviour
    return [one.verdict, one.scores.get("em"), one.scores.get("compilable"), behaviour, one.cause]


def _has(view: str, result: Result) -> bool:
    if view == "agents":
        return any(one.agent or one.coding_agent for one in result.generations)
    return result.prompt.retrieval_results is not None


def changes_only_the_body(patch: str, body: str, true_body: str) -> bool:
    """Tell whether a patch says no more than the body does. In doubt it says more, and so is shown."""
    _, *hunks = re.split(r"^@@.*\n", patch, flags=re.MULTILINE)
    if len(hunks) != 1 or patch.count("diff --git") > 1:
        return False
    old, new = ("\n".join(line[1:] for line in hunks[0].splitlines() if line[:1] in (" ", sign)) for sign in "-+")
    start = _common_length(old, new)
    end = _common_length(old[start:][::-1], new[start:][::-1])
    removed, added = old[start : len(old) - end].strip(), new[start : len(new) - end].strip()
    body, true_body = ("\n".join(text.splitlines()) for text in (body, true_body))
    return bool(added) and added in body and (removed in true_body or not {"{", "}"} & set(removed))


def _common_length(one: str, other: str) -> int:
    return next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))


class SampleData:
    """This object packs results for a page's script: an index, a chunk for each task, and their shared paragraphs."""

    def __init__(self, tasks: Iterable[Sequence[Result]], modes: Sequence[str], *, prompts: bool, code: bool) -> None:
        self._prompts, self._code = prompts and code, code
        # Prompts repeat the project's files many times over, so each paragraph is stored once.
        self._paragraphs: dict[str, int] = {}
        self.index: list[dict[str, Any]] = []
        self.chunks: list[str] = []
        self.lacks = ["agents", "retrieved", "query"]
        """No result has anything for these views."""
        for unordered in filter(None, tasks):
            results = sorted(unordered, key=lambda result: modes.index(result.mode))
            task, marks = results[0].task, {one.mode: list(map(_marks, one.generations)) for one in results}
            # Each project counts its tasks from 0, so in a pool they are counted anew.
            is_pooled = "/" in task.task_id
            place = {"number": len(self.index), "project": task.project} if is_pooled else {"number": task.index}
            title = {"title": task.signature} if task.commit and code else {}
            self.index.append({**place, "id": task.method_id, "modes": marks, **title})
            samples = {one.mode: self._sample(one) for one in results}
            self.lacks = [view for view in self.lacks if not any(_has(view, one) for one in results)]
            shared, *_ = [sample.pop("task") for sample in samples.values()]
            self.chunks.append(packed(shared | {"modes": samples}))

    @property
    def paragraphs(self) -> str:
        return packed(list(self._paragraphs))

    def _sample(self, result: Result) -> dict[str, Any]:
        shown = None if self._code else _NOT_CODE
        fields = _RESULT.dump_python(result, mode="json", include=shown, exclude=_NEVER_SHOWN, exclude_none=True)
        prompt = fields["prompt"]
        prompt["text"] = self._stored(prompt.get("text") if self._prompts else None)
        prompt["block"] = self._stored(prompt.get("block"))
        for hit in prompt.get("retrieval_results", ()):
            for name in ("methodBody", "methodCard", "invocationProfile", "typeProfile"):
                hit[name] = self._stored(hit.get(name))
        for one in fields["generations"]:
            one.update(one.pop("judgement") | one)
            if (
                result.task.kind == "method"
                and one.get("patch")
                and changes_only_the_body(one["patch"], one.get("body", ""), result.task.body)
            ):
                del one["patch"]
            for turn in (*one.get("agent", {}).get("turns", ()), *one.get("coding_agent", {}).get("steps", ())):
                turn["prompt"] = self._stored(turn.get("prompt") if self._prompts else None)
        return dict(fields)

    def _stored(self, text: str | None) -> list[int] | None:
        if text is None:
            return None
        end = "\n\r\n" if "\r" in text else "\n\n"
        *whole, rest = text.split(end)
        parts = (*(part + end for part in whole), rest)
        return [self._paragraphs.setdefault(part, len(self._paragraphs)) for part in parts]
