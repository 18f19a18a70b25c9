"""The typed records that pass between layers, and that the result files hold."""

from enum import StrEnum
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

FORMAT_VERSION = 1

Route = Literal["fast", "build"]
Role = Literal["programmer", "test_designer"]
Purpose = Literal["write", "revise", "redraw", "design", "repair_tests"]
Style = Literal["errors", "trace", "restart"]
Refusal = Literal["token_budget", "context_window"]
Stop = Literal["accepted", "compiles", "max_rounds", Refusal]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Verdict(StrEnum):
    """A verdict says how one generated body fared, or that it could not be measured."""

    PASSED = "passed"
    COMPILED = "compiled"
    SCORED = "scored"
    MALFORMED = "malformed"
    COMPILE_ERROR = "compile_error"
    TESTS_FAILED = "tests_failed"
    TIMED_OUT = "timed_out"
    CRASHED = "crashed"
    NOT_MEASURED = "not_measured"

    @property
    def is_wrong(self) -> bool:
        return self not in (Verdict.PASSED, Verdict.COMPILED, Verdict.SCORED, Verdict.NOT_MEASURED)


class Behaviour(StrEnum):
    """A behaviour says how a body that passed its tests compares with the true one."""

    SAME = "same"
    DIVERGES = "diverges"
    UNCHECKED = "unchecked"


class Witness(Record):
    """A witness is a call on which a body and the true one differ."""

    call: str
    """These Java statements make the call. An object that Java cannot write is described in a comment."""
    where: str
    """After the call, this expression shows the difference. It is empty if a body throws."""
    expected: str
    actual: str
    built_by: tuple[str, ...]
    """These tests made the call that this one comes from."""
    test_source: str | None = None
    """This test class has passed with the true body and failed with the other."""
    replay: dict[str, Any] = {}
    """`methodgen witness` makes the call again from this. Its content may change between releases."""

    @property
    def text(self) -> str:
        """Return the call and both outcomes, for a terminal."""
        subject = f"{self.where} " + ("" if self.expected.startswith("throws") else "is ") if self.where else ""
        outcomes = [f"True body: {subject}{self.expected}", f"This body: {subject}{self.actual}"]
        return "\n".join([self.call, *outcomes, f"From: {', '.join(self.built_by)}"])


class BehaviourCheck(Record):
    """This record says what the comparison with the true body showed. Only a body that passed is compared."""

    behaviour: Behaviour | None = None
    behaviour_reason: str | None = None
    """One line says why the body is `unchecked`, or on what it is the `same`."""
    witness: Witness | None = None
    behaviour_ms: float | None = None


class Invocation(Record):
    order_index: int
    signature: str
    resolution_mode: Literal["EXACT", "UNRESOLVED"]


class Task(Record):
    """A task is a method with its body masked, and is all that a prompt may be built from.

    `before` is the file up to the body's opening brace, and `after` follows its closing brace; neither holds
    those braces. Positions are indices into `before`.
    """

    method_id: str
    file_path: str
    class_fqn: str
    method_name: str
    signature: str
    before: str
    after: str
    declaration_start: int
    """The declaration starts at the method's Javadoc, or else at its first annotation or modifier."""
    class_headers: tuple[tuple[int, int], ...]
    """Each pair spans an enclosing type's header through its opening brace. The outermost type comes first."""
    task_id: str = ""
    """The id is the same on every machine and in every run, until the method's file changes."""
    project: str = ""


class Message(Record):
    role: Literal["system", "user", "assistant"]
    content: str


class Prompt(Record):
    """A model reads `messages` in a chat, and otherwise `text`, with `suffix` if the server builds the FIM prompt."""

    text: str = ""
    suffix: str | None = None
    messages: tuple[Message, ...] = ()
    stop: tuple[str, ...] = ()

    @property
    def display(self) -> str:
        """Return the whole prompt as one text."""
        if self.messages:
            return "\n\n".join(f"[{message.role}]\n{message.content}" for message in self.messages)
        return self.text if self.suffix is None else f"{self.text}[suffix]{self.suffix}"


class Request(Record):
    """A request asks a model for one reply to a prompt, and names the task and the mode that it is for."""

    method_id: str
    mode: str
    prompt: Prompt
    repeat: int = 0
    task_id: str = ""
    project: str = ""
    is_ambiguous: bool = False
    """Another project of the experiment has a task with this `method_id`."""


class Reply(Record):
    """A reply holds what a model wrote for one request, with its cost and the reason that it ended."""

    text: str
    reasoning: str | None = None
    finish_reason: str | None = None
    usage: dict[str, Any] = {}
    latency_ms: float = 0.0
    warnings: tuple[str, ...] = ()
    hung_up: bool = False
    """The flag is set if we stopped reading because the body had closed."""

    @property
    def is_cut_off(self) -> bool:
        return self.finish_reason in ("length", "model_length")


class TestEval(Record):
    success: bool
    tests_run: int = 0
    tests_passed: int = 0
    tests_failed: int = 0
    failed_test_names: tuple[str, ...] = ()
    build_success: bool = True
    error_messages: tuple[str, ...] = ()
    duration_ms: float = 0.0


class LeftOut(Record):
    """A left-out test is not green on the untouched project, and so need not pass."""

    test: str
    kind: Literal["lost", "red", "flaky", "skipped"]
    """A lost test is green in the user's own build, or may be, but not in ours."""
    cause: str
    is_group: bool = False
    """A group stands for a whole class or module, whose tests never started."""

    @property
    def name(self) -> str:
        return f"all of {self.test}" if self.is_group else self.test


class UsedTests(Record):
    """This record says which of the project's tests decide the verdicts of a run."""

    green: int
    left_out: tuple[LeftOut, ...] = ()
    sandbox_opened_for: tuple[str, ...] = ()
    """For the sake of these test classes, generated code could read more than the project and its dependencies."""


class Provenance(Record):
    """A provenance says which state of which project a result is about."""

    name: str
    revision: str | None = None
    """The revision is a commit, Maven coordinates or a digest of the files, worded for a report."""
    commit: str | None = None
    tests: UsedTests | None = None


class Judgement(BehaviourCheck):
    """A judgement is the judge's verdict on one body, with its evidence."""

    verdict: Verdict
    reason: str | None = None
    """One line says why the verdict is wrong or not measured."""
    route: Route | None = None
    compile_errors: tuple[str, ...] = ()
    test_eval: TestEval | None = None
    duration_ms: float = 0.0
    warnings: tuple[str, ...] = ()
    imports: tuple[str, ...] = ()
    """These imports were added to the method's file."""


class CoveredLine(Record):
    line: int
    covered: bool
    source: str


class DirectTest(Record):
    test_file: str
    test_class: str
    test_method: str


class MethodCoverage(Record):
    """This record describes how the project's tests cover the true body."""

    coverage_ratio: float | None = None
    line_coverage: tuple[CoveredLine, ...] | None = None
    test_file_paths: tuple[str, ...] | None = None
    direct_test_methods: tuple[DirectTest, ...] | None = None
    mutation_score: float | None = None
    """The tests catch this share of the small changes that admission tried on the true body."""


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
    """The body passes and does not diverge. This field is ours, and is None if behaviour is not compared."""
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


class Execution(Record):
    """An execution is what the executor saw of one body. The executor knows only the designed tests."""

    NOT_RUN: ClassVar[str] = "did not run"

    compile_errors: tuple[str, ...] = ()
    passed: tuple[str, ...] = ()
    failed: dict[str, str] = {}
    """Each failed test maps to its message."""
    duration_ms: float = 0.0


class Turn(Record):
    """A turn is one request of an agent, with its reply."""

    role: Role
    purpose: Purpose
    prompt: str | None
    reply: str | None
    prompt_tokens: int
    completion_tokens: int
    latency_ms: float
    cut_off: bool


class Round(Execution):
    """A round holds one candidate body of an agent loop. Round 0 is the first answer."""

    body: str | None
    feedback_style: Style | None = None
    undone: bool = False
    set_aside: tuple[str, ...] = ()
    """These tests were given up after this round."""
    answer: int
    """The body of the round with this number would have been the answer, had the loop stopped here."""
    verdict: Verdict | None = None
    """The project's tests give this verdict on that answer, after the loop has ended."""


class DesignedTests(Record):
    """This record describes the tests that a model wrote for an agent loop, and how good they were."""

    source: str | None = None
    written: int = 0
    compiled: int = 0
    repaired: bool = False
    """The flag is set if the designer's second try was taken."""
    used: tuple[str, ...] = ()
    """A test is used if it compiles, and fails on a body that only throws."""
    problem: str | None = None
    """The problem says why no test is used."""
    accuracy: float | None = None
    """The true body passes this share of `used`. Like the line coverage, it is found after the loop has ended."""
    line_coverage: float | None = None


class AgentRun(Record):
    """An agent run records the rounds and requests of one agent loop, and why it stopped."""

    strategy: str
    max_rounds: int
    stop: Stop
    rounds: tuple[Round, ...]
    tests: DesignedTests | None
    turns: tuple[Turn, ...]
    executor_ms: float

    def without(self, *, prompts: bool, replies: bool) -> "AgentRun":
        # A later prompt quotes the earlier replies.
        dropped = dict.fromkeys(["prompt"] * (prompts or replies) + ["reply"] * replies)
        update: dict[str, Any] = {"turns": tuple(turn.model_copy(update=dropped) for turn in self.turns)}
        if replies:
            update["rounds"] = tuple(one.model_copy(update={"body": None}) for one in self.rounds)
            update["tests"] = self.tests and self.tests.model_copy(update={"source": None})
        return self.model_copy(update=update)


class Generation(BehaviourCheck):
    """A generation is one answer to an item, with its verdict and scores."""

    verdict: Verdict
    reason: str | None = None
    """One line says why the verdict is wrong or not measured."""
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
    outline: Outline | None = None
    invocations_ordered: tuple[Invocation, ...] = ()
    invocations_as_used: tuple[Invocation, ...] = ()
    augmentation_block: str | None = None
    oracle: bool = False
    """The flag is set if the prompt holds facts taken from the true body."""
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
