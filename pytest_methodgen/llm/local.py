"""The `local` back end: a Llama or Qwen2 model, run in this process by CTranslate2."""

import os
import secrets
import time
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any

import ctranslate2
import psutil

from pytest_methodgen.config.settings import LlmSettings
from pytest_methodgen.errors import ConfigError, ContextOverflowError, ModelError, ModelUnavailableError
from pytest_methodgen.java.replies import body_is_closed
from pytest_methodgen.llm import convert, hub
from pytest_methodgen.llm.text import first_stop
from pytest_methodgen.llm.tokenizer import ModelTokenizer
from pytest_methodgen.records import Prompt, Record, Reply, Request
from pytest_methodgen.store.cache import cache_dir, cached
from pytest_methodgen.store.files import file_digest, fingerprint

_KEY = "llm.model_name"
_SAMPLING_OPTIONS = {"top_k": "sampling_topk", "top_p": "sampling_topp", "repetition_penalty": "repetition_penalty"}
_MOST_THREADS = 8


class _Digest(Record):
    value: str


class LocalBackend:
    def __init__(self, settings: LlmSettings) -> None:
        if not settings.model_name:
            raise ConfigError("No model is named. Set llm.model_name to a hub name or a folder, or llm.endpoint_url.")
        if settings.prompt_format == "suffix":
            raise ConfigError("llm.prompt_format `suffix` needs a server. Name the model's own format, or `prefix`.")
        self._settings = settings
        self._name = settings.model_name
        self._generator: Any = None

    def identity(self) -> Any:
        return self._identity

    def check(self) -> list[str]:
        if self._settings.is_chat:
            self._tokenizer.chat_template()
        self._converted  # noqa: B018
        if ignored := sorted(self._settings.extra_body.keys() - _SAMPLING_OPTIONS.keys()):
            known = ", ".join(_SAMPLING_OPTIONS)
            return [f"The embedded model ignores {', '.join(ignored)} in llm.extra_body; it takes {known}."]
        return []

    def context_window(self) -> int | None:
        return self._tokenizer.context_window()

    def generate(self, request: Request) -> Reply:
        prompt_ids = self._tokenizer.encode(request.prompt)
        window = self.context_window()
        if window and len(prompt_ids) + self._settings.max_tokens > window:
            raise ContextOverflowError(
                f"A prompt of {len(prompt_ids)} tokens and llm.max_tokens ({self._settings.max_tokens}) do not fit "
                f"the {window} tokens of {self._name}. Remove or lower llm.context_window."
            )
        self._load(request.repeat)
        started = time.monotonic()
        try:
            text, count, finish_reason = self._decode(request.prompt, prompt_ids)
        except (MemoryError, RuntimeError, TypeError, ValueError) as error:
            raise ModelError(
                f"{self._name} failed to generate: {str(error)[:300]}. Check llm.extra_body and the free memory."
            ) from error
        usage = {"prompt_tokens": len(prompt_ids), "completion_tokens": count, "total_tokens": len(prompt_ids) + count}
        return Reply(
            text=text, finish_reason=finish_reason, usage=usage, latency_ms=(time.monotonic() - started) * 1000
        )

    def close(self) -> None:
        self._generator = None

    def _decode(self, prompt: Prompt, prompt_ids: list[int]) -> tuple[str, int, str]:
        """The text, the number of tokens generated, and why they ended."""
        settings = self._settings
        end_ids = self._tokenizer.end_ids()
        options = {ours: settings.extra_body.get(theirs) for theirs, ours in _SAMPLING_OPTIONS.items()}
        options = {name: value for name, value in options.items() if value is not None}
        if settings.temperature:
            options = {"sampling_topk": 0, "sampling_temperature": settings.temperature} | options
        else:
            options["sampling_topk"] = 1
        steps = self._generator.generate_tokens(
            [str(token) for token in prompt_ids], max_length=settings.max_tokens, end_token=end_ids, **options
        )
        ids: list[int] = []
        text = ""
        with closing(steps):
            for step in steps:
                if step.token_id in end_ids:
                    return text, len(ids) + 1, "stop"
                ids.append(step.token_id)
                text = self._tokenizer.decode(ids)
                if (end := first_stop(text, prompt.stop)) is not None:
                    return text[:end], len(ids), "stop"
                # A model without FIM goes on to write further methods, which cost seconds and are thrown away.
                if not prompt.messages and body_is_closed(text):
                    return text, len(ids), "stop"
        return text, len(ids), "length" if len(ids) >= settings.max_tokens else "stop"

    def _load(self, repeat: int) -> None:
        if self._settings.temperature:
            # CTranslate2 reads the seed once per thread, so only a new generator samples from a new seed.
            self._generator = None
            seed = secrets.randbits(31) if self._settings.seed is None else self._settings.seed + repeat
            ctranslate2.set_random_seed(seed % 2**31)
        if self._generator is None:
            folder = self._converted
            try:
                self._generator = ctranslate2.Generator(str(folder), compute_type="int8", intra_threads=self._threads())
            except (MemoryError, RuntimeError, ValueError) as error:
                raise ModelUnavailableError(
                    f"Cannot load {self._name}: {error}. Free some memory, or use a smaller model."
                ) from error

    def _threads(self) -> int:
        """This process's share of the cores, or 0 to leave it to OMP_NUM_THREADS. Too many threads spin."""
        if os.environ.get("OMP_NUM_THREADS"):
            return 0
        cores = psutil.cpu_count(logical=False) or 1
        if hasattr(os, "sched_getaffinity"):
            cores = min(cores, len(os.sched_getaffinity(0)))
        workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))
        at_once = min(workers, self._settings.max_concurrent_requests or workers)
        return max(1, min(cores // at_once, _MOST_THREADS))

    @cached_property
    def _converted(self) -> Path:
        return convert.convert_once(self._folder, cache_dir("models") / self._identity["weights"])

    @cached_property
    def _identity(self) -> dict[str, str]:
        weights = [self._folder / "config.json", *hub.weight_files(self._folder)]
        others = ["tokenizer.json", "tokenizer_config.json", "generation_config.json", "chat_template.jinja"]
        return {
            "weights": fingerprint(convert.VERSION, [_digest(file) for file in weights]),
            "tokenizer": fingerprint([_digest(self._folder / name) for name in others]),
        }

    @cached_property
    def _folder(self) -> Path:
        # Refuse before gigabytes are downloaded.
        config = hub.read_config(hub.description_folder(self._name, key=_KEY) / "config.json")
        convert.require_supported(self._name, config)
        return hub.weights_folder(self._name, key=_KEY)

    @cached_property
    def _tokenizer(self) -> ModelTokenizer:
        return ModelTokenizer(self._name, key=_KEY)


def _digest(file: Path) -> str | None:
    """The digest of a file that may be gigabytes long, remembered until the file changes."""
    if not file.is_file():
        return None
    stat = file.stat()
    key = fingerprint(file.resolve(), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
    return cached(cache_dir("digests") / f"{key}.json", _Digest, lambda: _Digest(value=file_digest(file))).value
