"""The file of a result, in the original pipeline's layout: the only module that writes or reads it.

docs/results.md explains the fields.
"""

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from pytest_methodgen.records import (
    FORMAT_VERSION,
    AgentRun,
    BehaviourCheck,
    Cause,
    CodingRun,
    Invocation,
    Judgement,
    Kind,
    MethodCoverage,
    Outline,
    Record,
    Retrieved,
    Route,
    Temperature,
    TestEval,
    UnknownName,
    Verdict,
)
from pytest_methodgen.results.record import Features, Generation, PromptInfo, Result, Score, TaskInfo


class Metrics(Record):
    """The built-in scores, and the compiler's errors. Some are not computed here, and stay None."""

    em: bool | None = None
    es: float | None = None
    iou: float | None = None
    lcs_length: int | None = None
    lcs_ratio: float | None = None
    gen_token_count: int | None = None
    ref_token_count: int | None = None
    compilable: bool | None = None
    compile_errors: tuple[str, ...] = ()
    compile_exit_code: int | None = None
    test_pass: bool | None = None
    strict_pass: bool | None = None
    """The body passes, with no difference but an accepted one. This field is ours, and None with no comparison."""
    target_pass: float | None = None
    """This share of a feature's or a commit's target tests passes."""
    lcs_tokens: list[str] | None = None
    lcs_no_ident_length: int | None = None
    lcs_no_ident_ratio: float | None = None
    lcsubstring_no_ident_length: int | None = None
    lcsubstring_no_ident_ratio: float | None = None
    lcsubstring_no_ident_tokens: list[str] | None = None
    codebleu: float | None = None
    recall_at_k: float | None = None
    api_coverage_at_k: float | None = None
    mrr: float | None = None
    retrieval_precision_at_k: float | None = None
    retrieval_ndcg_at_k: float | None = None
    retrieval_type_iou: float | None = None
    owner_type_recall: float | None = None
    project_api_coverage: float | None = None


BUILT_IN_SCORES = frozenset(Metrics.model_fields)


class LlmResponse(Record):
    finish_reason: str | None = None
    usage: dict[str, Any] = {}
    latency_ms: float = 0.0
    temperature: Temperature = None
    max_tokens: int | None = None


class StoredGeneration(BehaviourCheck):
    verdict: Verdict
    reason: str | None = None
    cause: Cause | None = None
    unknown_name: UnknownName | None = None
    verbatim: bool | None = None
    generated: str | None = None
    imports: tuple[str, ...] = ()
    patch: str | None = None
    dropped: tuple[str, ...] = ()
    normalized_generated: str | None = None
    reply: str | None = None
    reply_is_patch: bool = False
    reasoning: str | None = None
    cut_off: bool = False
    metrics: Metrics = Metrics()
    scores: dict[str, float] = {}
    llm_response: LlmResponse = LlmResponse()
    test_eval: TestEval | None = None
    judge_route: Route | None = None
    judge_ms: float | None = None
    agent: AgentRun | None = None
    coding_agent: CodingRun | None = None
    cost: float | None = None
    warnings: tuple[str, ...] = ()


class Sample(MethodCoverage, StoredGeneration):
    """A result as it is stored. The top-level fields repeat the first generation."""

    format_version: int = FORMAT_VERSION
    task_id: str = ""
    project: str = ""
    model: str = ""
    approach: str = ""
    kind: Kind = "method"
    method_ids: tuple[str, ...] = ()
    commit: str | None = None
    statement: str | None = None
    true_patch: str | None = None
    literals: tuple[str, ...] = ()
    cluster: str = ""
    index: int
    method_id: str
    file_path: str
    mode: str
    method_signature: str
    ground_truth: str
    normalized_ground_truth: str
    body_line: int | None = None
    outline: Outline | None = None
    invocations_ordered: tuple[Invocation, ...] = ()
    invocations_as_used: tuple[Invocation, ...] = ()
    augmentation_block: str | None = None
    oracle: bool = False
    labels: tuple[str, ...] = ()
    renamed: bool = False
    body_date: str | None = None
    after_cutoff: bool | None = None
    shuffle_differs: bool | None = None
    retrieval_query: str | None = None
    retrieval_results: tuple[Retrieved, ...] | None = None
    retrieval_degraded: bool = False
    prompt: str | None = None
    prompt_tokens: int | None = None
    prompt_trimmed: bool = False
    settings_fingerprint: str
    prompt_fingerprint: str
    generations: tuple[StoredGeneration, ...] = Field(min_length=1)


def _keys(*same: str, **others: str) -> dict[str, str]:
    return {name: name for name in same} | others


# Each table maps the fields of a record to their stored keys, and serves both directions.
_RESULT = _keys("mode", "model", "approach", "labels", "after_cutoff", "settings_fingerprint")
_TASK = _keys(
    *("task_id", "project", "index", "method_id", "file_path", "body_line", "body_date", "outline"),
    *("kind", "method_ids", "commit", "statement", "true_patch", "literals", "cluster"),
    signature="method_signature",
    normalized_body="normalized_ground_truth",
    invocations="invocations_ordered",
)
_COVERAGE = _keys(*MethodCoverage.model_fields)
_PROMPT = _keys(
    *("oracle", "renamed", "shuffle_differs", "retrieval_query", "retrieval_results", "retrieval_degraded"),
    text="prompt",
    tokens="prompt_tokens",
    trimmed="prompt_trimmed",
    fingerprint="prompt_fingerprint",
    block="augmentation_block",
    invocations="invocations_as_used",
)
_GENERATION = _keys(
    *(
        "cause",
        "unknown_name",
        "verbatim",
        "reply",
        "reply_is_patch",
        "reasoning",
        "cut_off",
        "agent",
        "coding_agent",
        "cost",
        "warnings",
    ),
    normalized_body="normalized_generated",
)
_RESPONSE = _keys("finish_reason", "latency_ms", "temperature", "max_tokens", reported_usage="usage")
_JUDGEMENT = _keys(
    *BehaviourCheck.model_fields, "verdict", "reason", "test_eval", "imports", "patch", "dropped", route="judge_route"
)
_ONLY_WHEN_SET = (
    "commit",
    "statement",
    "true_patch",
    "prompt",
    "generated",
    "test_eval",
    "retrieval_query",
    "retrieval_results",
    *_COVERAGE,
)


def _write(record: object, keys: Mapping[str, str]) -> dict[str, Any]:
    return {key: getattr(record, name) for name, key in keys.items()}


def _read(stored: object, keys: Mapping[str, str]) -> dict[str, Any]:
    return {name: getattr(stored, key) for name, key in keys.items()}


def to_json(result: Result) -> dict[str, Any]:
    fields = to_sample(result).model_dump(mode="json")
    return {key: value for key, value in fields.items() if value is not None or key not in _ONLY_WHEN_SET}


def to_sample(result: Result) -> Sample:
    generations = tuple(map(_stored_generation, result.generations))
    return Sample(
        **dict(generations[0]),
        **_write(result, _RESULT),
        **_write(result.task, _TASK),
        **_write(result.task.coverage, _COVERAGE),
        **_write(result.prompt, _PROMPT),
        ground_truth=result.task.body + "}",
        generations=generations,
    )


def _stored_generation(one: Generation) -> StoredGeneration:
    judgement, is_missing = one.judgement, one.verdict is Verdict.MALFORMED and not one.body
    built_in: dict[str, Any] = {name: x for name, x in one.scores.items() if name in BUILT_IN_SCORES}
    return StoredGeneration(
        **_write(one, _GENERATION),
        **_write(judgement, _JUDGEMENT),
        generated=one.body if one.body is None or is_missing else one.body + "}",
        metrics=Metrics(**built_in, compile_errors=judgement.compile_errors),
        scores={name: x for name, x in one.scores.items() if name not in BUILT_IN_SCORES},
        llm_response=LlmResponse(**_write(one, _RESPONSE)),
        judge_ms=judgement.duration_ms if judgement.route else None,
    )


def from_json(fields: Mapping[str, Any]) -> Result:
    return from_sample(Sample.model_validate(fields))


def from_sample(sample: Sample) -> Result:
    body, coverage = _without_brace(sample.ground_truth), MethodCoverage(**_read(sample, _COVERAGE))
    features = Features.of(body, sample.invocations_ordered, sample.outline, coverage, sample.true_patch)
    return Result(
        **_read(sample, _RESULT),
        task=TaskInfo(**_read(sample, _TASK), body=body, coverage=coverage, features=features),
        prompt=PromptInfo(**_read(sample, _PROMPT)),
        generations=tuple(map(_generation, sample.generations)),
    )


def _generation(stored: StoredGeneration) -> Generation:
    errors, duration = stored.metrics.compile_errors, stored.judge_ms or 0.0
    return Generation(
        **_read(stored, _GENERATION),
        **_read(stored.llm_response, _RESPONSE),
        judgement=Judgement(**_read(stored, _JUDGEMENT), compile_errors=errors, duration_ms=duration),
        body=stored.generated and _without_brace(stored.generated),
        scores={name: x for name, x in stored.metrics if isinstance(x, Score)} | stored.scores,
    )


def _without_brace(body: str) -> str:
    return body.rstrip().removesuffix("}")


def from_original(fields: Mapping[str, Any], index: int) -> Result:
    """Read a file of the original pipeline itself. Work out its verdict, and an id that tells overloads apart."""
    fields = {name: value for name, value in fields.items() if value is not None}
    metrics, tests = {name: x for name, x in fields["metrics"].items() if x is not None}, fields.get("test_eval")
    if tests and "Skipped: non-public method" in tests.get("error_messages", ()):
        tests = None  # The original counts these as failures.
    verdict = _verdict(metrics, tests)
    metrics["test_pass"] = verdict is Verdict.PASSED if tests else None
    reasons = [*metrics.get("compile_errors", ()), *(tests or {}).get("failed_test_names", ())]
    own = {
        "verdict": verdict,
        "reason": reasons[0].partition("\n")[0] if reasons else None,
        "metrics": metrics,
        "test_eval": tests,
        "llm_response": {name: x for name, x in fields.get("llm_response", {}).items() if x is not None},
        "cut_off": fields.get("llm_response", {}).get("finish_reason") == "length",
    }
    parameters = fields["method_signature"].partition("(")[2].rpartition(")")[0]
    around = {
        "index": index,
        "method_id": f"{fields['method_id']}({parameters})",
        "oracle": fields["mode"] in ("ordered_augmentation", "shuffled_augmentation"),
        "settings_fingerprint": "",
        "prompt_fingerprint": "",
        "generations": [fields | own],
    }
    return from_json({"normalized_ground_truth": ""} | fields | own | around)


def _verdict(metrics: dict[str, Any], tests: dict[str, Any] | None) -> Verdict:
    if any(error in ("Compilation timed out", "javac not found") for error in metrics.get("compile_errors", ())):
        return Verdict.NOT_MEASURED
    if metrics.get("compilable") is False:
        return Verdict.COMPILE_ERROR
    if not tests:
        return Verdict.COMPILED if metrics.get("compilable") else Verdict.SCORED
    if tests["success"]:
        return Verdict.PASSED
    if "Test execution timed out" in tests.get("error_messages", ()):
        return Verdict.TIMED_OUT
    if tests.get("failed_test_names") or tests.get("tests_failed"):
        return Verdict.TESTS_FAILED
    return Verdict.NOT_MEASURED  # the body compiles and no test failed, so the build broke for another reason
