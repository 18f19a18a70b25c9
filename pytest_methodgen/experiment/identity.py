"""What shapes a mode's samples. Samples with different fingerprints are never mixed."""

from pytest_methodgen.experiment.parts import Parts
from pytest_methodgen.judge.baseline import Baseline
from pytest_methodgen.judge.designed import executor
from pytest_methodgen.judge.judge import judge_fingerprint
from pytest_methodgen.metrics import text
from pytest_methodgen.records import FORMAT_VERSION
from pytest_methodgen.retrieval import index
from pytest_methodgen.store.files import fingerprint
from pytest_methodgen.strategies import loop


def mode_fingerprint(parts: Parts, baseline: Baseline | None, mode: str) -> str:
    """Of everything apart from the prompt."""
    settings, context = parts.settings, parts.settings.context_of(mode)
    retrieval = settings.retrieval_of(mode)
    return fingerprint(
        parts.project.fingerprint,
        judge_fingerprint(parts.project, settings.test_evaluation, baseline)
        if settings.compilability.enabled
        else None,
        parts.model(mode).identity(),
        settings.llm_of(mode).num_generations,
        (context, context == "shuffled_augmentation" and settings.experiment.shuffle_seed),
        retrieval and (retrieval, parts.library.identity(retrieval), index.VERSION),
        settings.strategy_of(mode) != "single" and _strategy_identity(parts, mode),
        (settings.metrics, text.VERSION),
        (settings.output.save_prompts, settings.output.save_responses, FORMAT_VERSION),
    )


def _strategy_identity(parts: Parts, mode: str) -> object:
    settings, designer = parts.settings, parts.settings.designer_of(mode)
    limits = settings.agents.model_dump(exclude={"programmer", "test_designer"})
    designing = designer and parts.model_for(designer).identity()
    return settings.strategy_of(mode), limits, designing, loop.VERSION, executor.VERSION
