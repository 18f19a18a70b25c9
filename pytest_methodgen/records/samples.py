"""The stored file of an item, in the layout of the original pipeline."""

from typing import Any

from pydantic import ConfigDict
from pydantic.alias_generators import to_camel

from pytest_methodgen.records.agents import AgentRun, CodingRun
from pytest_methodgen.records.asking import Invocation
from pytest_methodgen.records.base import FORMAT_VERSION, Record
from pytest_methodgen.records.causes import Cause, UnknownName
from pytest_methodgen.records.judging import BehaviourCheck, MethodCoverage, Route, TestEval, Verdict


class Metrics(Record):
    """The metrics are the original pipeline's fields. Some are not computed here, and stay None."""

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


class Retrieved(Record):
    """This record holds a retrieved method as it reached the prompt.

    Its keys are camelCase, as in the original pipeline.
    """

    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True)

    id: str
    rank: int
    file_path: str
    class_fqn: str
    signature: str
    method_body: str | None = None
    score: float | None = None
    explain: str | None = None
    overlap: tuple[str, ...] = ()
    """The retrieved method declares or makes these calls of the true body."""
    method_card: str | None = None
    invocation_profile: str | None = None
    type_profile: str | None = None


class LlmResponse(Record):
    finish_reason: str | None = None
    usage: dict[str, Any] = {}
    latency_ms: float = 0.0


class Generation(BehaviourCheck):
    """A generation is one answer to an item, with its verdict and scores."""

    verdict: Verdict
    reason: str | None = None
    """One line says why the verdict is wrong or not measured."""
    cause: Cause | None = None
    unknown_name: UnknownName | None = None
    verbatim: bool | None = None
    """The flag says whether the body repeats the true one. It is None unless that is long and not in the prompt."""
    generated: str | None = None
    """The body is stored as in the original pipeline: without its opening brace, but with the closing one."""
    imports: tuple[str, ...] = ()
    """These imports of the reply were added to the file, such as `java.util.List` or `static java.lang.Math.*`."""
    normalized_generated: str | None = None
    reply: str | None = None
    reasoning: str | None = None
    cut_off: bool = False
    metrics: Metrics = Metrics()
    scores: dict[str, float] = {}
    """The scorers that plugins add give these scores, by name."""
    llm_response: LlmResponse = LlmResponse()
    test_eval: TestEval | None = None
    judge_route: Route | None = None
    judge_ms: float | None = None
    agent: AgentRun | None = None
    coding_agent: CodingRun | None = None
    cost: float | None = None
    """The cost of all its requests follows from `llm.price`, and is None without one."""
    warnings: tuple[str, ...] = ()


class Outline(Record):
    """An outline describes what surrounds a method."""

    imports: tuple[str, ...]
    fields: tuple[str, ...]
    supertypes: tuple[str, ...]
    has_javadoc: bool
    project_calls: int
    """This many of the true body's calls go to the project's own classes."""


class Sample(MethodCoverage, Generation):
    """A sample is the stored file of one task in one mode. Its `Generation` fields describe the first generation."""

    format_version: int = FORMAT_VERSION
    task_id: str = ""
    project: str = ""
    model: str = ""
    approach: str = ""
    """The approach names the mode apart from its model."""
    index: int
    method_id: str
    file_path: str
    mode: str
    method_signature: str
    ground_truth: str
    normalized_ground_truth: str
    body_line: int | None = None
    """The body's opening brace stands on this line of its file."""
    outline: Outline | None = None
    invocations_ordered: tuple[Invocation, ...] = ()
    invocations_as_used: tuple[Invocation, ...] = ()
    augmentation_block: str | None = None
    oracle: bool = False
    """The flag is set if the prompt holds facts taken from the true body."""
    labels: tuple[str, ...] = ()
    """Reports show these words beside the mode's name, since its figures cannot be read without them."""
    renamed: bool = False
    """The flag is set if the model saw other names. `prompt` and `reply` have those, and all else the true ones."""
    body_date: str | None = None
    """On this day the true body last changed."""
    after_cutoff: bool | None = None
    """The flag compares that day with the model's `training_cutoff`."""
    shuffle_differs: bool | None = None
    retrieval_query: str | None = None
    retrieval_results: tuple[Retrieved, ...] | None = None
    retrieval_degraded: bool = False
    prompt: str | None = None
    prompt_tokens: int | None = None
    prompt_trimmed: bool = False
    settings_fingerprint: str
    prompt_fingerprint: str
    generations: tuple[Generation, ...]

    @property
    def is_measured(self) -> bool:
        return all(generation.verdict is not Verdict.NOT_MEASURED for generation in self.generations)

    @property
    def is_final(self) -> bool:
        """Tell whether a resumed run has nothing left to measure here."""
        return self.is_measured and not any(generation.comparison_lost for generation in self.generations)
