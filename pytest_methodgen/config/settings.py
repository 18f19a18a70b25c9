"""The keys of an experiment file, with their defaults. Rules that span several keys are in `checks`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt

from pytest_methodgen.config.families import format_by_name
from pytest_methodgen.config.presets import PresetName
from pytest_methodgen.config.providers import PROVIDERS, UNKNOWN, Provider, ProviderName, provider_at
from pytest_methodgen.config.values import (
    AbsolutePath,
    AnyCase,
    Arguments,
    Date,
    JsonObject,
    ListOf,
    NotEmpty,
    Section,
    Verbatim,
    from_scalar,
)

Category = Literal["NORMAL", "GETTER", "SETTER", "DELEGATOR", "GENERATED", "TEST"]
_Categories = ListOf[Annotated[Category, from_scalar(str.upper)]]
BuildSystem = Literal["maven", "gradle"]

DEFAULT_MODES = ("no_augmentation", "ordered_augmentation", "shuffled_augmentation", "retrieval_augmentation")
RETRIEVERS = ("structural", "symbol", "hybrid", "api", "grep")
RETRIEVER_NAMES = (*RETRIEVERS, "lucene")
"""`lucene` is the original pipeline's name for `structural`."""
RAG = "rag_"
RENAMED, COMBINED = "renamed", "combined"
CONTEXTS = (*DEFAULT_MODES, *(RAG + name for name in (*RETRIEVER_NAMES, "default", COMBINED)), RENAMED)
STRATEGIES = ("agentcoder", "single_agent", "compile_repair", "resample")
SOLVERS = ("single", *STRATEGIES)
CODING_AGENT = "coding agent"
"""This solver is chosen by a mode's `agent` section. No plugin's can have a name with a space."""
PROJECTS_FOLDER = "projects"
BACKENDS = ("http", "local", "replay")
PROMPT_FORMATS = (
    *("qwen", "granite", "starcoder", "starcoder2", "deepseek", "codellama", "codegemma", "codestral"),
    *("suffix", "prefix"),
)
_KEPT_FOR_A_REPLY = 512


class ProjectSettings(Section):
    name: str | None = None
    path: AbsolutePath | None = None
    repo: str | None = None
    tag: str | None = None
    artifact: str | None = None
    subfolder: str | None = None
    build_system: AnyCase[BuildSystem] | None = None
    java_home: AbsolutePath | None = None
    build_args: Arguments[str] = ()
    use_wrapper: bool = True


class ExtractionSettings(Section):
    min_statements: int = Field(default=3, ge=0)
    min_invocations: int = Field(default=1, ge=0)
    exclude_categories: _Categories = ("GETTER", "SETTER", "DELEGATOR", "GENERATED", "TEST")
    require_resolved: bool = True
    require_public: bool = False
    require_non_void: bool = False
    require_parameters: bool = False
    max_file_tokens: int = Field(default=0, ge=0)
    require_test_coverage: bool | None = None
    min_coverage_ratio: float = Field(default=0.0, ge=0, le=1)
    require_strong_tests: bool = True
    mutants: int = Field(default=0, ge=0)
    min_mutation_score: float = Field(default=0.0, ge=0, le=1)
    output: AbsolutePath | None = None

    @property
    def mutant_count(self) -> int:
        """Return how many mutants grade each task. A least score needs some, even if none were asked for."""
        return self.mutants or (8 if self.min_mutation_score else 0)


class DatasetSettings(Section):
    kind: AnyCase[Literal["method", "feature", "commit"]] = "method"
    feature_size: int = Field(default=5, ge=2, le=100)
    commits: str | None = None
    sample_count: AnyCase[PositiveInt | Literal["all"]] = 100
    random_seed: int = 42
    include: ListOf[str] = ()
    exclude: ListOf[str] = ()
    max_per_class: PositiveInt | None = None
    changed_after: Date | None = None
    changed_before: Date | None = None
    changed_since: str | None = None
    frozen: AbsolutePath | None = None
    output: AbsolutePath | None = None


class PriceSettings(Section):
    input: float | None = Field(default=None, ge=0)
    output: float | None = Field(default=None, ge=0)
    cache_read: float | None = Field(default=None, ge=0)
    cache_write: float | None = Field(default=None, ge=0)


def _implied_backend(keys: dict[str, Any]) -> str:
    if keys.get("replay_file"):
        return "replay"
    return "http" if keys.get("endpoint_url") or keys.get("provider") else "local"


class LlmSettings(Section):
    provider: AnyCase[ProviderName] | None = None
    model_name: str | None = None
    endpoint_url: str | None = None
    replay_file: AbsolutePath | None = None
    backend: str = Field(default_factory=_implied_backend)
    """The default follows from the keys above."""
    api: AnyCase[Literal["completions", "chat", "responses"]] | None = None
    prompt_format: Verbatim | None = None
    temperature: float | None = Field(default=None, ge=0)
    max_tokens: PositiveInt | None = None
    stop_sequences: ListOf[Verbatim] | None = None
    num_generations: PositiveInt = 1
    seed: int | None = 42
    timeout_seconds: PositiveFloat = 900
    context_window: int | None = Field(default=None, ge=0)
    max_concurrent_requests: PositiveInt | None = None
    api_key_env: str | None = None
    extra_body: JsonObject = {}
    tokenizer: str | None = None
    stream: bool | None = None
    label: str | None = None
    price: PriceSettings = PriceSettings()
    training_cutoff: Date | None = None

    def overridden(self, overrides: dict[str, Any]) -> "LlmSettings":
        """Return these settings with other keys on top. Keys that name a source of replies also choose the back end."""
        if not overrides:
            return self
        keys = {**self.model_dump(), **self._left_behind(overrides), **overrides}
        if overrides.keys() & {"model_name", "replay_file"}:
            keys["label"] = overrides.get("label")
        if overrides.get("model_name", self.model_name) != self.model_name:
            keys |= {"price": overrides.get("price", {}), "training_cutoff": overrides.get("training_cutoff")}
        if "backend" not in overrides:
            sources = [key for key in ("replay_file", "endpoint_url", "provider") if overrides.get(key)]
            # A plugin's back end that takes an address or a file keeps running with another one.
            if sources and (self.backend in BACKENDS or not all(getattr(self, key) for key in sources)):
                keys["backend"] = _implied_backend(overrides)
            elif self.backend in BACKENDS and _implied_backend(keys) != _implied_backend(self.model_dump()):
                keys["backend"] = _implied_backend(keys)
        return LlmSettings.model_validate(keys)

    def _left_behind(self, overrides: dict[str, Any]) -> dict[str, Any]:
        """Reset the keys that belong to our server, if `overrides` leads to another. Its key must not be sent there."""
        url = overrides.get("endpoint_url")
        if url and _host(url) == _host(self.url):
            return {}
        if overrides.get("provider") not in (None, self.service.name):
            return {**dict.fromkeys(("endpoint_url", "api_key_env", "api", "prompt_format")), "extra_body": {}}
        if "endpoint_url" in overrides and self.url:
            is_the_providers_api = self.provider or self.api == "responses"
            return dict.fromkeys(("provider", "api_key_env", *(["api"] if is_the_providers_api else [])))
        return {}

    @property
    def title(self) -> str:
        """Return the name under which reports show this model."""
        name = self.model_name or (self.replay_file.stem if self.replay_file else self.backend)
        return self.label or (Path(name).name if name.startswith("/") else name)

    @property
    def service(self) -> Provider:
        """Return the provider that is named, or that the address reveals."""
        if self.backend != "http":
            return UNKNOWN
        return PROVIDERS[self.provider] if self.provider else provider_at(self.endpoint_url or "")

    @property
    def url(self) -> str:
        return self.endpoint_url or self.service.address

    @property
    def sent_temperature(self) -> float | None:
        """Return the temperature to ask for, or None to leave it to the provider."""
        is_left = self.service.has_own_temperature and self.is_chat
        return self.temperature if self.temperature is not None or is_left else 0.0

    @property
    def reply_tokens(self) -> int:
        """Return how much of the window a prompt must leave free."""
        return self.max_tokens or _KEPT_FOR_A_REPLY

    @property
    def reply_limits(self) -> tuple[int, ...]:
        """Return the limits on a reply. One that our own default has cut off is asked for again with the next."""
        if self.max_tokens or self.backend not in BACKENDS:
            return (self.reply_tokens,)
        if not self.is_chat:
            return _KEPT_FOR_A_REPLY, 2048
        return (2048, 8192) if self.backend == "local" else (16_384, 32_768)

    @property
    def agents_api(self) -> Literal["chat", "responses", "messages"]:
        """Return the API over which this model takes tools best."""
        path, service = urlsplit(self.endpoint_url or "").path.rstrip("/"), self.service
        if path.endswith("/messages") or service.api == "anthropic" or self.is_claude_in_a_cloud:
            return "messages"
        return (
            "responses"
            if self.api == "responses" or path.endswith("/responses") or service.prefers_responses
            else "chat"
        )

    @property
    def is_claude_in_a_cloud(self) -> bool:
        return self.service.is_cloud and "claude" in (self.model_name or "").lower()

    @property
    def key_variable(self) -> str | None:
        """Return the name of the variable that holds the key, or None.

        A guessed provider's key goes only to its host.
        """
        is_known = self.provider or self.service.is_hosted
        return self.api_key_env or (self.service.key_variable if is_known else None)

    @property
    def is_chat(self) -> bool:
        if self.api:
            return self.api != "completions"
        path = urlsplit(self.endpoint_url or "").path.rstrip("/")
        if "/chat/completions" in path or path.endswith(("/messages", "/responses", "/api/chat")):
            return True
        service = self.service
        if service is UNKNOWN or path.endswith(("/completions", "/api/generate")):
            return False
        if service.completions_path is None:
            return True
        if self.prompt_format or path.endswith("/beta"):
            return False
        if service.is_hosted and (self.provider or service.builds_fim_prompt):
            return not (service.name == "mistral" and format_by_name(self.model_name) == "codestral")
        return not (self.tokenizer or format_by_name(self.model_name))


LlmOverrides = Annotated[
    dict[str, Any],
    BeforeValidator(
        lambda keys: LlmSettings.model_validate(keys).model_dump(exclude_unset=True), json_schema_input_type=LlmSettings
    ),
]
"""These are some keys of `llm`, for `LlmSettings.overridden`."""


class RetrievalSettings(Section):
    retriever_type: str = "structural"
    top_k: PositiveInt | None = None
    max_augmentation_tokens: int = Field(default=2048, ge=0)
    max_results_in_prompt: int = Field(default=-1, ge=-1)
    max_body_lines: int = Field(default=50, ge=0)
    include_body: bool | None = None
    near_duplicate_threshold: float = Field(default=0.8, ge=0, le=1)
    min_score_ratio: float | None = Field(default=None, ge=0, le=1)
    embedding_model: str = "Xenova/all-MiniLM-L6-v2"

    def completed(self) -> "RetrievalSettings":
        """Return these settings with the defaults of their retriever: `api` fills the budget with signatures."""
        lists = self.retriever_type == "api"
        defaults = {"top_k": None if lists else 5, "include_body": not lists, "min_score_ratio": 0.0 if lists else 0.3}
        return self.model_copy(update={key: value for key, value in defaults.items() if getattr(self, key) is None})

    def for_retriever(self, name: str) -> "RetrievalSettings":
        """Return the same limits for another retriever.

        Limits on bodies do not carry over to or from `api`'s signatures.
        """
        unset = dict.fromkeys(("top_k", "include_body", "min_score_ratio")) | {"max_results_in_prompt": -1}
        differs = (name == "api") != (self.retriever_type == "api")
        return self.model_copy(update={"retriever_type": name, **(unset if differs else {})})


class PromptSettings(Section):
    system: str | None = None
    user: str | None = None
    rules: str | None = None


class CodingAgentSettings(Section):
    preset: AnyCase[PresetName] | None = None
    command: Arguments[Verbatim] = ()
    env: dict[str, NotEmpty[str]] = {}
    args: Arguments[Verbatim] = ()
    files: dict[str, AbsolutePath] = {}
    timeout_seconds: PositiveFloat = 1800.0
    tests: AnyCase[Literal["hidden", "visible"]] = "hidden"
    readable: ListOf[AbsolutePath] = ()

    @property
    def title(self) -> str:
        return self.preset or Path(self.command[0]).name


class ModeSettings(Section):
    context: str = "no_augmentation"
    solver: str = "single"
    llm: LlmOverrides = {}
    prompt: PromptSettings = PromptSettings()
    agent: CodingAgentSettings | None = None


class RoleSettings(Section):
    llm: LlmOverrides = {}


class AgentSettings(Section):
    max_rounds: int = Field(default=5, ge=0, le=100)
    token_budget: PositiveInt | None = None
    resample_temperature: float = Field(default=0.8, gt=0)
    programmer: RoleSettings = RoleSettings()
    test_designer: RoleSettings = RoleSettings()

    def budget(self, *, is_coding_agent: bool = False) -> int:
        """A coding agent sends its whole conversation, of 20,000 tokens or more, with each of dozens of steps."""
        return self.token_budget or (5_000_000 if is_coding_agent else 200_000)


class ComparisonSettings(Section):
    modes: ListOf[str] = DEFAULT_MODES
    baseline: str | None = None
    projects_are: AnyCase[Literal["all", "sample"]] = "all"
    shuffle_seed: int = 42
    margin: float = Field(default=0.1, gt=0, lt=1)
    max_cost: float | None = Field(default=None, ge=0)


class CompilabilitySettings(Section):
    enabled: bool = True


class TestEvaluationSettings(Section):
    enabled: bool = True
    judge: AnyCase[Literal["fast", "build"]] = "fast"
    differential: bool = True
    timeout_seconds: PositiveFloat | None = None
    sandbox: AnyCase[Literal["auto", "required", "bubblewrap", "landlock", "off"]] = "auto"
    allow_network: bool = False
    pass_env: ListOf[str] = ()
    readable: ListOf[AbsolutePath] = ()
    task: str = "test"


class MetricsSettings(Section):
    unify_identifiers: bool = False


class OutputSettings(Section):
    dir: AbsolutePath = Path("results")
    save_prompts: bool = True
    save_responses: bool = True
    save_extracted_methods: bool = True


@dataclass(frozen=True)
class Mode:
    """A mode is a name for a solver with its settings. Here every default and override has been applied."""

    name: str
    solver: str
    context: str
    """The context names what is added to the prompt, as the built-in modes do."""
    llm: LlmSettings
    """This model writes the bodies."""
    designer_llm: LlmSettings | None
    """This model writes tests, for the solvers that have a test designer."""
    retrieval: RetrievalSettings | None
    prompt: PromptSettings
    agent: CodingAgentSettings | None = None

    @property
    def llms(self) -> list[LlmSettings]:
        return list(filter(None, (self.llm, self.designer_llm)))

    @property
    def approach(self) -> str:
        """Name the mode apart from its model, for a table of models by modes."""
        if self.agent:
            return self.agent.preset or self.name
        if self.solver == "single":
            return self.context
        return self.solver if self.context == "no_augmentation" else f"{self.solver}+{self.context}"


class Settings(Section):
    """The settings are the keys of an experiment file after loading. Every path is absolute."""

    project: ProjectSettings = ProjectSettings()
    """Of several projects, this one is being worked on."""
    projects: ListOf[ProjectSettings] = ()
    llm: LlmSettings = LlmSettings()
    output: OutputSettings = OutputSettings()
    extraction: ExtractionSettings = ExtractionSettings()
    dataset: DatasetSettings = DatasetSettings()
    experiment: ComparisonSettings = ComparisonSettings()
    modes: dict[str, ModeSettings] = {}
    agents: AgentSettings = AgentSettings()
    retrieval: RetrievalSettings = RetrievalSettings()
    retrievers: dict[str, RetrievalSettings] = {}
    compilability: CompilabilitySettings = CompilabilitySettings()
    test_evaluation: TestEvaluationSettings = TestEvaluationSettings()
    metrics: MetricsSettings = MetricsSettings()
    prompt: PromptSettings = PromptSettings()

    @property
    def runs_tests(self) -> bool:
        return self.compilability.enabled and self.test_evaluation.enabled

    @property
    def most_concurrent_requests(self) -> int:
        """Return the highest `llm.max_concurrent_requests` among the models that are run, or 1 if none has one."""
        return max(llm.max_concurrent_requests or 1 for mode in self.experiment.modes for llm in self.mode(mode).llms)

    @property
    def known_modes(self) -> list[str]:
        """List the built-in modes and the file's own, whether they are run or not."""
        own = [*(RAG + name for name in self.retrievers), *self.modes]
        return list(dict.fromkeys([*CONTEXTS, *STRATEGIES, *own]))

    def by_project(self) -> list["Settings"]:
        """Return the settings of each project. One of several has its own folder inside the experiment's results."""
        folders = (self.output.dir / PROJECTS_FOLDER / str(project.name) for project in self.projects)
        outputs = (self.output.model_copy(update={"dir": folder}) for folder in folders)
        pairs = zip(self.projects, outputs, strict=True)
        return [self.model_copy(update={"project": project, "output": output}) for project, output in pairs] or [self]

    @property
    def pooled_dir(self) -> Path:
        """Return the whole experiment's results folder, from settings that `by_project` gave."""
        return self.output.dir.parents[1] if self.projects else self.output.dir

    def mode(self, name: str) -> Mode:
        """Resolve a mode. Its own `llm` keys win over the programmer's, and the test designer's win over its own."""
        own = self.modes.get(name) or ModeSettings.model_validate({"solver" if name in STRATEGIES else "context": name})
        programmer = self.agents.programmer.llm if own.solver in STRATEGIES else {}
        llm = self.llm.overridden(programmer).overridden(own.llm)
        return Mode(
            name=name,
            solver=CODING_AGENT if own.agent else own.solver,
            context=own.context,
            llm=llm.overridden({"api": "chat"})
            if not llm.is_chat and (own.agent or self.dataset.kind != "method")
            else llm,
            agent=own.agent,
            designer_llm=self._designer(own) if own.solver in ("agentcoder", "resample") else None,
            retrieval=self._retrieval(own.context),
            prompt=self.prompt.model_copy(update=own.prompt.model_dump(exclude_none=True)),
        )

    def _retrieval(self, context: str) -> RetrievalSettings | None:
        name = "default" if context == "retrieval_augmentation" else context.removeprefix(RAG)
        if name == context:
            return None
        shared = self.retrieval if name == "default" else self.retrieval.for_retriever(name)
        return self.retrievers.get(name, shared).completed()

    def _designer(self, mode: ModeSettings) -> LlmSettings:
        llm = self.llm.overridden(mode.llm).overridden(self.agents.test_designer.llm)
        return llm.overridden({"api": "chat"}) if llm.backend == "local" and not llm.api else llm


def _host(url: str | None) -> str:
    return urlsplit(url or "").netloc.lower()
