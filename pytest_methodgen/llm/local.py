"""The `local` back end: a small model that runs in this process."""

import secrets
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from pytest_methodgen.answers.streaming import has_run_past_the_answer
from pytest_methodgen.config.settings import LlmSettings
from pytest_methodgen.errors import ConfigError, ContextOverflowError, ModelError
from pytest_methodgen.llm import hub
from pytest_methodgen.llm.engine.architecture import require_supported
from pytest_methodgen.llm.engine.cpu import CpuEngine, Job
from pytest_methodgen.llm.engine.loading import load_engine, thread_count
from pytest_methodgen.llm.engine.sampling import Sampling
from pytest_methodgen.llm.text import first_stop
from pytest_methodgen.llm.tokenizer import ModelTokenizer
from pytest_methodgen.records import Prompt, Reply, Request
from pytest_methodgen.store.cache import large_file_digest
from pytest_methodgen.store.files import fingerprint

_KEY = "llm.model_name"
_SAMPLING_OPTIONS = ("top_k", "top_p", "repetition_penalty")
_KEY_SALT = 2
"""The salt is part of the key of every cached reply of an embedded model, so it must never change."""


class _PartialReply:
    """Collects a reply's tokens while they are being written, and decides when the reply has ended."""

    def __init__(self, prompt: Prompt, tokenizer: ModelTokenizer, max_tokens: int) -> None:
        self._prompt, self._tokenizer, self._max_tokens = prompt, tokenizer, max_tokens
        self._end_ids = tokenizer.end_ids()
        self.tokens: list[int] = []
        self.text = ""
        self.finish_reason = "stop"

    def take(self, token: int) -> bool:
        self.tokens.append(token)
        if token in self._end_ids:
            return True
        self.text = self._tokenizer.decode(self.tokens)
        if (end := first_stop(self.text, self._prompt.stop)) is not None:
            self.text = self.text[:end]
            return True
        # A model often goes on to write further methods, which cost seconds and are thrown away.
        if not self._prompt.messages and has_run_past_the_answer(self.text, self._prompt.text):
            return True
        if len(self.tokens) >= self._max_tokens:
            self.finish_reason = "length"
        return self.finish_reason == "length"


class LocalBackend:
    """This back end runs a small model in this process.

    It loads an engine on the first request, and `close` frees it.
    """

    def __init__(self, settings: LlmSettings) -> None:
        if not settings.model_name:
            raise ConfigError("No model is named. Set llm.model_name to a hub name or a folder, or llm.endpoint_url.")
        if settings.prompt_format == "suffix":
            raise ConfigError("llm.prompt_format `suffix` needs a server. Name the model's own format, or `prefix`.")
        self._settings = settings
        self._name = settings.model_name
        self._engine: CpuEngine | None = None

    def identity(self) -> Any:
        return self._identity

    def check(self) -> list[str]:
        if self._settings.is_chat:
            self._tokenizer.chat_template()
        self._sampling()
        # The engine is not kept: with workers, this process generates nothing.
        self._load()
        if ignored := sorted(self._settings.extra_body.keys() - set(_SAMPLING_OPTIONS)):
            known = ", ".join(_SAMPLING_OPTIONS)
            return [f"The embedded model ignores {', '.join(ignored)} in llm.extra_body; it takes {known}."]
        return []

    def context_window(self) -> int | None:
        return self._tokenizer.context_window()

    def generate(self, request: Request) -> Reply:
        return self.generate_batch([request])[0]

    def generate_batch(self, requests: Sequence[Request]) -> list[Reply]:
        limit = requests[0].max_tokens or self._settings.reply_tokens
        replies = [_PartialReply(request.prompt, self._tokenizer, limit) for request in requests]
        jobs = [self._job(request, reply) for request, reply in zip(requests, replies, strict=True)]
        sampling = self._sampling()
        self._engine = self._engine or self._load()
        try:
            self._engine.run(jobs, sampling, limit)
        except (MemoryError, RuntimeError, TypeError, ValueError) as error:
            self.close()
            raise ModelError(
                f"{self._name} failed to generate: {str(error)[:300]}. Check the free memory, or lower "
                "llm.context_window."
            ) from error
        return [_reply(job, reply) for job, reply in zip(jobs, replies, strict=True)]

    def close(self) -> None:
        self._engine = None

    def _job(self, request: Request, reply: _PartialReply) -> Job:
        settings, prompt, window = self._settings, self._tokenizer.encode(request.prompt), self.context_window()
        if window and len(prompt) + (limit := request.max_tokens or settings.reply_tokens) > window:
            raise ContextOverflowError(
                f"A prompt of {len(prompt)} tokens and llm.max_tokens ({limit}) do not fit "
                f"the {window} tokens of {self._name}. Remove or lower llm.context_window."
            )
        seed = secrets.randbits(31) if settings.seed is None else settings.seed + request.repeat
        return Job(prompt, seed % 2**31, reply.take)

    def _sampling(self) -> Sampling:
        extra = self._settings.extra_body
        options = {name: extra[name] for name in _SAMPLING_OPTIONS if extra.get(name) is not None}
        try:
            sampling = TypeAdapter(Sampling).validate_python(options | {"temperature": self._settings.sent_temperature})
        except ValidationError:
            sampling = None
        if not sampling or sampling.top_k < 0 or not 0 < sampling.top_p <= 1 or sampling.repetition_penalty <= 0:
            raise ConfigError(
                f"llm.extra_body cannot set {options} for the embedded model. Give top_k a whole number from 0, "
                "top_p a number above 0 and up to 1, and repetition_penalty a number above 0."
            )
        return sampling

    def _load(self) -> CpuEngine:
        threads = thread_count(self._settings.max_concurrent_requests)
        return load_engine(self._folder, self._identity["weights"], threads)

    @cached_property
    def _identity(self) -> dict[str, str]:
        weights = [self._folder / "config.json", *hub.weight_files(self._folder)]
        others = ["tokenizer.json", "tokenizer_config.json", "generation_config.json", "chat_template.jinja"]
        return {
            "weights": fingerprint(_KEY_SALT, [large_file_digest(file) for file in weights]),
            "tokenizer": fingerprint([large_file_digest(self._folder / name) for name in others]),
        }

    @cached_property
    def _folder(self) -> Path:
        # Refuse before gigabytes are downloaded.
        require_supported(self._name, hub.read_config(hub.description_folder(self._name, key=_KEY) / "config.json"))
        return hub.weights_folder(self._name, key=_KEY)

    @cached_property
    def _tokenizer(self) -> ModelTokenizer:
        return ModelTokenizer(self._name, key=_KEY)


def _reply(job: Job, reply: _PartialReply) -> Reply:
    read, written = len(job.prompt), len(reply.tokens)
    usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    return Reply(text=reply.text, finish_reason=reply.finish_reason, usage=usage, latency_ms=job.seconds * 1000)
