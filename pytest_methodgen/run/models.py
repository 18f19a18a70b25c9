"""The models of an experiment. All its projects and modes share them."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext

from pytest_methodgen.config.settings import LlmSettings, Mode
from pytest_methodgen.llm.model import Model
from pytest_methodgen.llm.protocol import Backend
from pytest_methodgen.progress import Progress
from pytest_methodgen.prompts.choosing import format_for, format_warnings


class Models:
    """This pool opens each model on first use, and shares it among projects and modes until `close`."""

    def __init__(self, backend: Callable[[LlmSettings], Backend], progress: Progress, not_before: float = 0.0) -> None:
        self._backend = backend
        self._progress = progress
        self._not_before = not_before
        self._open: dict[str, Model] = {}
        self._checked: set[Model] = set()

    def get(self, llm: LlmSettings) -> Model:
        """Return the model of these settings. Modes and roles with equal settings get the same one."""
        key = llm.model_dump_json(exclude={"label"})
        if key not in self._open:
            self._open[key] = Model(llm, self._backend(llm), not_before=self._not_before)
        return self._open[key]

    def check_settings(self, mode: Mode) -> None:
        """Find the mistakes that show without asking a server, so that they are told before any build."""
        llm, is_token = mode.llm, self.get(mode.llm).is_token
        prompt_format = format_for(llm, is_token)
        self._warn(format_warnings(llm, prompt_format, is_token) if is_token else [])
        is_greedy = llm.sent_temperature == 0 and llm.backend != "replay" and mode.solver != "resample"
        if is_greedy and llm.num_generations > 1:
            repeats = f"at temperature 0 the {llm.num_generations} generations of a method are all but the same"
            self._warn([f"{repeats}, so pass@k says no more than pass@1. Raise llm.temperature, to 0.8 say."])
        if not llm.is_chat and (mode.prompt.system or mode.prompt.user or mode.prompt.rules):
            self._warn([f"the keys of `prompt` have no effect on {llm.title}, which is not asked as a chat."])

    def check_ready(self, modes: Iterable[Mode]) -> None:
        """Raise unless every model of these modes can answer. Each is checked once."""
        for model in (self.get(llm) for mode in modes for llm in mode.llms):
            if model not in self._checked:
                self._checked.add(model)
                title = f"Loading {model.settings.model_name}"  # That may mean downloading and converting it.
                with self._progress.step(title) if model.settings.backend == "local" else nullcontext():
                    warnings = model.check()
                self._warn(warnings)
                if not model.is_token and not model.settings.is_chat and (is_token := model.is_served_token()):
                    self._warn(format_warnings(model.settings, format_for(model.settings), is_token))

    def windows(self, modes: Sequence[Mode]) -> dict[str, int | None]:
        """Return the context window of each mode's model."""
        windows = {mode.name: self.get(mode.llm).context_window() for mode in modes}
        unknown = (mode.llm for mode in modes if windows[mode.name] is None and not mode.agent)
        if any(llm.context_window is None and llm.backend != "replay" for llm in unknown):
            self._progress.say(
                "The model's context window is unknown, so no prompt is trimmed. Set llm.context_window."
            )
        return windows

    def _warn(self, warnings: Sequence[str]) -> None:
        for warning in warnings:
            self._progress.say(f"warning: {warning}")

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()
