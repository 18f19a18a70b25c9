"""A back end with all that is common to them: the reply cache, the cap on requests, tokens and the window."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import cached_property, lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Any

from pytest_methodgen.config.prices import cost_of, has_price
from pytest_methodgen.config.settings import LlmSettings
from pytest_methodgen.errors import ConfigError, ContextOverflowError, CutOffError, ModelError
from pytest_methodgen.llm.apis.common import mapping
from pytest_methodgen.llm.cost_limit import NO_LIMIT, CostLimit
from pytest_methodgen.llm.endpoint import Endpoint
from pytest_methodgen.llm.extra import needs_local_extra
from pytest_methodgen.llm.protocol import Backend, Batching, IsComplete, Streaming, Tokenizing
from pytest_methodgen.llm.reply_cache import ReplyCache, shaping_settings
from pytest_methodgen.llm.text import well_formed, well_formed_json
from pytest_methodgen.llm.tokens import estimate_tokens
from pytest_methodgen.migration import earlier_defaults
from pytest_methodgen.records import Prompt, Reply, Request, TokenCounts
from pytest_methodgen.store.cache import cache_dir, one_of
from pytest_methodgen.store.files import fingerprint

if TYPE_CHECKING:
    from pytest_methodgen.llm.tokenizer import ModelTokenizer

# Below this size, a server's own template and tokenizer explain any difference between the counts.
_SHORTEST_CHECKED_PROMPT = 200
# No server has a window below this, so a lower count is a wrong count rather than a cut.
_SMALLEST_WINDOW = 512
_LARGEST_BATCH = 8
_TEMPLATE_TOKENS = 64


class Model:
    """A model wraps a back end with the reply cache, the cap on concurrent requests, token counts and the window.

    Call `check` before a run, `generate` for each request, and `close` at the end.
    """

    def __init__(self, settings: LlmSettings, backend: Backend, *, not_before: float = 0.0) -> None:
        self.settings = settings
        self._backend = backend
        self._not_before = not_before
        self._open_tokenizer = lru_cache(self._load_tokenizer)
        # A method's modes are neighbours, and trimming its file counts the same texts in each of them.
        self.count_tokens = lru_cache(maxsize=64)(self._count_tokens)

    def identity(self) -> Any:
        """Return JSON that changes whenever a prompt or the reply to it could, without asking any endpoint."""
        return {"backend": self._backend.identity(), "settings": shaping_settings(self.settings, of_the_prompt=True)}

    def check(self) -> list[str]:
        """Return any warnings about the model, or raise if requests cannot succeed."""
        warnings = self._backend.check()
        window, served = self.context_window(), self._backend.context_window()
        if window and served and window > served:
            return [*warnings, f"llm.context_window is {window}, but the model's window is {served}. Lower it."]
        return warnings

    def context_window(self) -> int | None:
        """Return how many tokens a prompt and its reply may take together, or None if prompts are not trimmed."""
        window = self.settings.context_window
        if window is None:
            window = self._backend.context_window() or (self._tokenizer.context_window() if self._tokenizer else None)
        if window and self.settings.reply_tokens >= window:
            raise ConfigError(
                f"llm.max_tokens ({self.settings.reply_tokens}) leaves no room for a prompt in the context window of "
                f"{window} tokens. Lower llm.max_tokens, or give the model a larger window."
            )
        return window or None

    @property
    def is_token(self) -> Callable[[str], bool] | None:
        """Return a test of whether a marker is one token, or None if no tokenizer is at hand. It asks no server."""
        tokenizer = self._open_tokenizer("model_name") if self.settings.backend == "local" else self._tokenizer
        return tokenizer.is_token if tokenizer else None

    def is_served_token(self) -> Callable[[str], bool] | None:
        """Return a test like `is_token` that asks the server's tokenizer, or None if the server does not allow that."""
        backend = self._backend
        if not isinstance(backend, Tokenizing) or backend.is_one_token("a") is None:
            return None
        return lru_cache(lambda marker: backend.is_one_token(marker) is not False)

    def _count_tokens(self, text: str) -> int:
        return self._tokenizer.count(well_formed(text)) if self._tokenizer else estimate_tokens(text)

    def generate(
        self,
        request: Request,
        *,
        is_complete: IsComplete | None = None,
        has_answer: Callable[[str, bool], bool] = lambda text, is_last: False,
        upcoming: Iterable[Request] = (),
        cost_limit: CostLimit = NO_LIMIT,
    ) -> Reply:
        """Return the reply to a request, from the cache if it is there.

        A back end that streams is stopped once `is_complete` says so. One that batches answers the `upcoming`
        requests along with this one, into the cache; the others never look at them. A reply that our own limit has cut
        off counts only if it `has_answer`.
        """
        request, settings = _well_formed(request), self.settings
        if settings.backend == "replay":
            return self._backend.generate(request)
        # A provider may bill a reply whole, and tells its usage only at the end.
        is_complete = is_complete if settings.stream is not False and not settings.service.is_hosted else None
        replies, earlier = list[Reply](), self._finished_earlier(request, whole=is_complete is None)
        try:
            for limit in settings.reply_limits:
                replies.append(reply := earlier or self._reply(request, limit, is_complete, upcoming, cost_limit))
                is_last = limit == settings.reply_limits[-1] or (reply.max_tokens or limit) < limit
                if settings.max_tokens or not reply.is_cut_off or has_answer(reply.text, is_last):
                    break
                if is_last:
                    raise CutOffError(
                        f"The reply was cut off after {reply.max_tokens or limit} tokens, by the window or by our "
                        "default limit. Raise llm.context_window, or set llm.max_tokens to a limit that shall count."
                    )
        except ModelError as error:
            if error.usage and cost_limit.file:
                cost_limit.add(cost_of(settings, dict(TokenCounts.of(error.usage))))
            error.usage = TokenCounts.total([error.usage, *(one.usage for one in replies)])
            raise
        warnings = (
            *reply.warnings,
            *filter(None, (self._truncation(request.prompt, reply), self._endless_thought(reply))),
        )
        paid = {
            "usage": TokenCounts.total([one.usage for one in replies]) | {"requests": len(replies)},
            "latency_ms": sum(one.latency_ms for one in replies),
        }
        return reply.model_copy(update={"warnings": warnings} | (paid if replies[1:] else {}))

    def try_once(self, request: Request) -> Reply:
        """Ask the model without the cache, and with the first limit alone."""
        asked = self._limited(request, self.settings.reply_limits[0])
        return self._as_paid(asked, self._backend.generate(asked))

    def has_cached(self, request: Request) -> bool:
        request, cache = _well_formed(request), self._cache(self.settings.reply_limits[0])
        return bool(self._finished_earlier(request, whole=False) or cache.find(request, whole=False))

    def _cache(self, limit: int) -> ReplyCache:
        settings = self.settings.model_copy(update={"max_tokens": limit, "temperature": self.settings.sent_temperature})
        return ReplyCache(settings, self._backend.identity(), self._not_before)

    def _finished_earlier(self, request: Request, *, whole: bool) -> Reply | None:
        """Return a reply that a release with other defaults has cached, unless those cut it off."""
        for settings, identity in earlier_defaults(self.settings, self._backend.identity()):
            reply = ReplyCache(settings, identity, self._not_before).find(request, whole=whole)
            is_released = reply and reply.temperature is None and not self._was_cut(request.prompt, reply)
            if reply and is_released and (self.settings.max_tokens or not reply.is_cut_off):
                return reply
        return None

    def _limited(self, request: Request, limit: int) -> Request:
        """Give a request its limit. Our own is no more than the window has left."""
        if not self.settings.max_tokens and limit > self.settings.reply_tokens and (window := self.context_window()):
            left = window - self.count_tokens(request.prompt.display) - _TEMPLATE_TOKENS
            limit = max(min(limit, left), self.settings.reply_tokens)
        return request.model_copy(update={"max_tokens": limit})

    def _reply(
        self,
        request: Request,
        limit: int,
        is_complete: IsComplete | None,
        upcoming: Iterable[Request],
        cost_limit: CostLimit,
    ) -> Reply:
        cache, asked = self._cache(limit), self._limited(request, limit)
        others = (self._limited(one, limit) for one in upcoming) if limit == self.settings.reply_limits[0] else ()
        with cache.claim(asked, wait=True):
            reply = cache.find(asked, whole=is_complete is None)
            # The window may have been raised since.
            has_more_room = reply and reply.is_cut_off and 2 * (reply.max_tokens or limit) < (asked.max_tokens or 0)
            if reply is None or has_more_room or self._was_cut(request.prompt, reply):
                alike = (one for one in others if one.max_tokens == asked.max_tokens)
                reply = self._ask(asked, cache, is_complete, alike, cost_limit)
        if self._was_cut(request.prompt, reply):
            raise ModelError(f"{self._truncation(request.prompt, reply)} The reply says nothing about the model.")
        return reply

    def _as_paid(self, request: Request, reply: Reply) -> Reply:
        """Add what a back end has left out: the token counts, the temperature and the limit."""
        known = {"temperature": self.settings.sent_temperature, "max_tokens": request.max_tokens}
        return self._with_usage(request.prompt, reply).model_copy(
            update={name: value for name, value in known.items() if getattr(reply, name) is None}
        )

    def close(self) -> None:
        self._backend.close()

    def _ask(
        self,
        request: Request,
        cache: ReplyCache,
        is_complete: IsComplete | None,
        upcoming: Iterable[Request],
        cost_limit: CostLimit,
    ) -> Reply:
        backend, requests = self._backend, [request]
        with ExitStack() as claims, self.turn():
            if cost_limit.file and has_price(self.settings):
                cost_limit.check()
            if isinstance(backend, Batching):
                unanswered = (
                    other
                    for other in map(_well_formed, upcoming)
                    if claims.enter_context(cache.claim(other, wait=False)) and not cache.find(other, whole=True)
                )
                requests += islice(unanswered, _LARGEST_BATCH - 1)
                replies = _batch(backend.generate_batch, requests)
            elif isinstance(backend, Streaming):
                replies = [backend.generate_until(request, is_complete)]
            else:
                replies = [backend.generate(request)]
            paid = (self._as_paid(*pair) for pair in zip(requests, replies, strict=False))
            replies = [Reply.model_validate(well_formed_json(reply.model_dump())) for reply in paid]
            for asked, reply in zip(requests, replies, strict=False):
                cache.store(asked, reply)
                if cost_limit.file:
                    cost_limit.add(cost_of(self.settings, dict(TokenCounts.of(reply.usage))))
        return replies[0]

    def turn(self) -> AbstractContextManager[object]:
        """Return a context that waits until llm.max_concurrent_requests allows one more request."""
        limit = self.settings.max_concurrent_requests
        return one_of(cache_dir("requests", self._queue), limit) if limit else nullcontext()

    def _with_usage(self, prompt: Prompt, reply: Reply) -> Reply:
        """Return the reply with any token counts that the server omitted, counted here and marked as estimated.

        A stream reports its usage only at its end.
        """
        texts = {"prompt_tokens": prompt.display, "completion_tokens": (reply.reasoning or "") + reply.text}
        counted = {key: self.count_tokens(text) for key, text in texts.items() if type(reply.usage.get(key)) is not int}
        if not counted:
            return reply
        usage = reply.usage | counted
        usage |= {"total_tokens": sum(usage[key] for key in texts), "estimated": True}
        return reply.model_copy(update={"usage": usage})

    @cached_property
    def _queue(self) -> str:
        """Return the key of the request cap, which all modes on one server share, whatever their model and API."""
        settings = self.settings
        server = (
            Endpoint.of(settings, settings.service).generate.netloc.decode() if settings.backend == "http" else None
        )
        return fingerprint(self.settings.backend, server)

    @property
    def _tokenizer(self) -> "ModelTokenizer | None":
        """Return the tokenizer that counts tokens, or None if counts are estimated."""
        is_embedded = self.settings.backend == "local" and not self.settings.tokenizer
        return self._open_tokenizer("model_name" if is_embedded else "tokenizer")

    def _load_tokenizer(self, key: str) -> "ModelTokenizer | None":
        if not (name := getattr(self.settings, key)):
            return None
        with needs_local_extra(f"llm.{key}"):
            from pytest_methodgen.llm.tokenizer import ModelTokenizer

        return ModelTokenizer(name, key=f"llm.{key}")

    def _was_cut(self, prompt: Prompt, reply: Reply) -> bool:
        """Return whether the server answered another prompt than ours, because it cut that to fit its window."""
        service = self.settings.service
        # These refuse a long prompt, and their counts may leave out what they had cached.
        if service.name == "ollama" or service.is_hosted or not self._truncation(prompt, reply):
            return False
        # llm.tokenizer may be another model's, so only a large gap is proof.
        sent = self.count_tokens(prompt.display.encode("ascii", "ignore").decode())
        return bool(_SMALLEST_WINDOW <= reply.usage["prompt_tokens"] < sent / 2)

    def _truncation(self, prompt: Prompt, reply: Reply) -> str | None:
        read = reply.usage.get("prompt_tokens")
        if not isinstance(read, int) or read <= 0 or self.settings.backend == "local":
            return None
        # The estimate for other scripts is several times what a multilingual tokenizer counts.
        text = prompt.display if self._tokenizer else prompt.display.encode("ascii", "ignore").decode()
        sent = self.count_tokens(text)
        if sent < _SHORTEST_CHECKED_PROMPT or read >= sent * (0.9 if self._tokenizer else 0.5):
            return None
        warning = (
            f"The server read {read} tokens of a prompt of about {sent}, so it probably cut the prompt. "
            "Enlarge its window, or set llm.context_window to it."
        )
        return f"{warning} It may also ignore `suffix`: try another llm.prompt_format." if prompt.suffix else warning

    def _endless_thought(self, reply: Reply) -> str | None:
        _, closed, answer = reply.text.rpartition("</think>")
        still_thinking = answer.lstrip().startswith("<think>")
        # OpenAI shows no thoughts, but counts them.
        hidden = mapping(reply.usage.get("completion_tokens_details")).get("reasoning_tokens")
        no_answer = bool(reply.reasoning or closed or hidden) and not answer.strip()
        if reply.finish_reason != "length" or not (still_thinking or no_answer):
            return None
        return f"The model's reasoning used up llm.max_tokens ({self.settings.max_tokens}) before any answer. Raise it."


def _well_formed(request: Request) -> Request:
    return request.model_copy(update={"prompt": Prompt.model_validate(well_formed_json(request.prompt.model_dump()))})


def _batch(generate: Callable[[list[Request]], list[Reply]], requests: list[Request]) -> list[Reply]:
    """Answer all the requests, or the first alone if one of them is too long."""
    try:
        return generate(requests)
    except ContextOverflowError:
        return generate(requests[:1])
