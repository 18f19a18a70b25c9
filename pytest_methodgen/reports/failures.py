"""The data set of generations that compile, differ from the true body and break tests."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from pytest_methodgen.reports.aggregate import METRICS
from pytest_methodgen.reports.reading import StoredRun
from pytest_methodgen.results.layout import to_sample
from pytest_methodgen.results.record import Generation, Result

Dedupe = Literal["none", "method_generated", "generated"]
Row = dict[str, Any]

_POINTS = {
    "direct_test_method": 4,
    "referenced_test_file": 2,
    "target_class_test_class_match": 1,
    "method_name_overlap": 1,
}
_ROW_METRICS = ("em", "es", "iou", "lcs_ratio", "lcs_no_ident_ratio", "lcsubstring_no_ident_ratio", "codebleu")
_CONTEXT = ("invocations_ordered", "invocations_as_used", "coverage_ratio", "line_coverage", "test_file_paths")


@dataclass
class FailureSet:
    """A failure set gathers a run's test-breaking generations with `collect`, and counts why others are left out."""

    modes: Collection[str] = ()
    require_related: bool = False
    dedupe: Dedupe = "none"
    include_prompts: bool = False
    rows: list[Row] = field(default_factory=list)
    _rejected: Counter[str] = field(default_factory=Counter)
    _seen: set[object] = field(default_factory=set)

    def collect(self, run: StoredRun) -> None:
        for path in run.paths:
            if (result := run.read(path)) is None:
                self._rejected["invalid_json"] += 1
            elif not self.modes or result.mode in self.modes:
                for number, generation in enumerate(result.generations):
                    related = list(_related(result, generation))
                    if reason := self._rejection(result, generation, related):
                        self._rejected[reason] += 1
                    else:
                        self.rows.append(self._row(path, result, number, related))
        self.rows.sort(key=_interest, reverse=True)

    def summary(self) -> Row:
        return {
            "total_samples_seen": len(self.rows) + self._rejected.total(),
            "candidate_count": len(self.rows),
            "related_candidate_count": sum(bool(row["verdict"]["related_failed_tests"]) for row in self.rows),
            "by_mode": Counter(row["source"]["mode"] for row in self.rows),
            "rejected": self._rejected,
            "criteria": {
                "compilable": True,
                "exact_match": False,
                "test_eval.success": False,
                "test_eval.build_success": True,
                "requires_failed_tests": True,
                "require_related_failure": self.require_related,
                "dedupe": self.dedupe,
            },
        }

    def _rejection(self, result: Result, one: Generation, related: list[Row]) -> str | None:
        tests, key = one.judgement.test_eval, (self.dedupe == "method_generated" and result.task.method_id, _text(one))
        reasons = {
            "not_compilable_or_unchecked": not one.scores.get("compilable"),
            "exact_match_or_unchecked": one.scores.get("em") is not False,
            "missing_test_eval": tests is None,
            "tests_passed": tests and tests.success,
            "test_build_failed": tests and not tests.build_success,
            "test_command_failed_without_failed_tests": tests and not (tests.tests_failed or tests.failed_test_names),
            "unrelated_test_failure": self.require_related and not related,
            "duplicate": self.dedupe != "none" and key in self._seen,
        }
        if not (reason := next((name for name, applies in reasons.items() if applies), None)):
            self._seen.add(key)
        return reason

    def _row(self, path: Path, result: Result, number: int, related: list[Row]) -> Row:
        stored, task = to_sample(result).model_dump(mode="json"), result.task
        one, (owner, name) = stored["generations"][number], _names(result)
        identity = {"generated": _text(result.generations[number]), "method_id": _stored_id(result)}
        digest = hashlib.sha256(
            json.dumps(identity, sort_keys=True, ensure_ascii=False).encode(errors="replace")
        ).hexdigest()
        counts = ("build_success", "tests_run", "tests_passed", "tests_failed", "failed_test_names")
        row = {
            "candidate_id": f"{result.mode}:{path.stem}:{digest[:12]}" + (f":{number}" if number else ""),
            "candidate_hash": digest,
            "source": {
                "sample_path": str(path),
                "mode": result.mode,
                **{key: stored[key] for key in ("task_id", "project", "model", "labels") if stored[key]},
                "sample_index": task.index,
                "generation": number,
            },
            "method": {
                "method_id": _stored_id(result),
                "file_path": task.file_path,
                "signature": task.signature,
                "method_name": name,
                "class_fqn": owner,
            },
            "verdict": {
                "verdict": one["verdict"],
                "compiles": True,
                "exact_match": False,
                "tests_pass": False,
                **{key: one["test_eval"][key] for key in counts},
                "related_failed_tests": related,
                "relation_score": max((test["score"] for test in related), default=0),
            },
            "metrics": {key: one["metrics"][key] for key in (*_ROW_METRICS, "compilable", "compile_exit_code")},
            "code": {key: stored[key] for key in ("ground_truth", "normalized_ground_truth")}
            | {key: one[key] for key in ("generated", "normalized_generated")},
            "context": {key: stored.get(key) for key in (*_CONTEXT, "direct_test_methods", "generated_invocations")},
            "llm_response": one["llm_response"],
        }
        if result.prompt.retrieval_results is not None:
            found = {"query": result.prompt.retrieval_query, "results": stored["retrieval_results"]}
            metrics = {key: one["metrics"][key] for key in METRICS[METRICS.index("recall_at_k") :]}
            row["retrieval"] = {**found, "augmentation_block": result.prompt.block, **metrics}
        return row | ({"prompt": result.prompt.text} if self.include_prompts else {})


def _text(generation: Generation) -> str:
    return generation.normalized_body or generation.body or ""


def _stored_id(result: Result) -> str:
    return result.task.method_id.partition("(")[0] if result.is_original else result.task.method_id


def _names(result: Result) -> tuple[str, str]:
    owner, _, name = result.task.method_id.partition("(")[0].partition("#")
    return owner, name


def _related(result: Result, generation: Generation) -> Iterator[Row]:
    """Yield each failed test that is related to the method, with the reasons and a score.

    Our test files and direct tests come from coverage. Only the original pipeline's results need guesses from names.
    """
    owner, method = _names(result)
    tests, coverage = generation.judgement.test_eval, result.task.coverage
    for name in tests.failed_test_names if tests else ():
        words = re.split(r"[.$#]", re.split(r"[(\[]", name)[0])
        direct = [
            [re.split(r"[.$]", one.test_class)[-1], one.test_method] for one in coverage.direct_test_methods or ()
        ]
        reasons = {
            "direct_test_method": words[-2:] in direct,
            "referenced_test_file": any(_file_class(path) in words for path in coverage.test_file_paths or ()),
        }
        if result.is_original:
            subjects = (re.sub(r"(Tests?|IT|Spec)$", "", word) for word in words[:-1])
            reasons["target_class_test_class_match"] = owner.rpartition(".")[2] in subjects
            reasons["method_name_overlap"] = method.lower() in words[-1].lower()
        if found := [reason for reason, holds in reasons.items() if holds]:
            yield {"name": name, "reasons": found, "score": sum(_POINTS[reason] for reason in found)}


def _file_class(path: str) -> str:
    return PurePosixPath(path.replace("\\", "/")).stem


def _interest(row: Row) -> tuple[float, ...]:
    verdict = row["verdict"]
    closeness = (row["context"]["coverage_ratio"] or 0, row["metrics"]["es"] or 0)
    return verdict["relation_score"], len(verdict["related_failed_tests"]), verdict["tests_failed"], *closeness
