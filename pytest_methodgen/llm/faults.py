"""What an answer that holds no reply means: wait and ask again, give this item up, or stop the run."""

import json
import re
from dataclasses import replace
from typing import Any

from pytest_methodgen.config.settings import LlmSettings
from pytest_methodgen.errors import ContextOverflowError, ModelError, ModelUnavailableError
from pytest_methodgen.llm.apis.common import mapping
from pytest_methodgen.llm.endpoint import Endpoint
from pytest_methodgen.llm.transport import ATTEMPTS, HttpAnswer, TryAgain


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_OVERFLOW = _any_of(
    r"context[ _-]?(length|size|window|limit)",
    r"max(imum)?[ _]model[ _]len",
    r"(prompt|input) (is )?too (long|large)",
    r"too many tokens",
    r"input token count.{0,20} exceeds",
)
_NO_QUOTA = _any_of(
    r"insufficient[ _](quota|balance|credits)",
    r"credit balance is too low",
    r"key limit exceeded",
    r"specified API usage limits",
)
_BAD_KEY = _any_of(r"API[ _]key[ _](not valid|invalid|expired)", r"pass a valid API key")
_FLAGGED = _any_of(r"moderation", r"flagged", r"guardrail", r"content[ _](policy|filter|management)")
_STATUS_OF_KIND = {
    "overloaded_error": 529,
    "api_error": 500,
    "server_error": 500,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
}


class RefusedError(ModelError):
    """The server does not take the request as it is written. `said` may name the field that it objects to."""

    def __init__(self, message: str, said: str) -> None:
        super().__init__(message)
        self.said = said


def refuses_key(answer: HttpAnswer) -> bool:
    return answer.status == 401 or (answer.status == 400 and bool(_BAD_KEY.search(answer.text)))


def is_overflow(answer: HttpAnswer) -> bool:
    return answer.status == 413 or bool(_OVERFLOW.search(answer.text))


def fault(answer: HttpAnswer, endpoint: Endpoint, settings: LlmSettings) -> ModelError | TryAgain:
    """Return the exception for an answer that holds no reply."""
    status, said = answer.status, f"{endpoint} answered {answer.status}: {answer.text[:400] or '(no body)'}"
    if status == 402 or _NO_QUOTA.search(answer.text):
        error = ModelUnavailableError(f"{said}. The quota is used up: add credit, then run again to resume.")
        # OpenRouter holds credit back for the requests in flight, and then says how long to wait.
        return TryAgain(answer, error) if status == 402 and answer.retry_after is not None else error
    if status in (400, 403) and (_FLAGGED.search(answer.text) or (status, settings.provider) == (403, "openrouter")):
        return withheld(f"{said}. The provider")
    if refuses_key(answer) or status == 403:
        where = f"put a valid one in {settings.key_variable}, or " if settings.provider else ""
        return ModelUnavailableError(
            f"{said}. The key is missing or refused: {where}set llm.api_key_env to a variable that holds a valid one."
        )
    if status in (404, 405, 501) or 300 <= status < 400:
        return ModelUnavailableError(f"{said}. Check llm.endpoint_url and llm.model_name.")
    if _may_pass(status):
        # llama-server says this with a 500 when prompts that each fit share one context.
        is_crowded = is_overflow(answer) or status == 429
        remedy = "Lower llm.max_concurrent_requests" if is_crowded else "Look at the server's log"
        return TryAgain(answer, ModelError(f"{said}. Gave up after {ATTEMPTS} attempts. {remedy}, then run again."))
    if is_overflow(answer):
        return ContextOverflowError(f"{said}. Set llm.context_window to the server's window, or a little below it.")
    if status >= 400:
        remedy = "Check llm.api and llm.prompt_format; llm.extra_body can add or remove a field."
        return RefusedError(f"{said}. {remedy}", answer.text)
    return ModelError(f"{said}. That is not a completion: check that llm.endpoint_url is an OpenAI-compatible API.")


def late_fault(error: Any, answer: HttpAnswer, endpoint: Endpoint, settings: LlmSettings) -> ModelError | TryAgain:
    """Return the exception for an error that came after a status of 200, as a gateway or a stream sends it."""
    details = mapping(error)
    kinds = (_STATUS_OF_KIND.get(str(details.get(key))) for key in ("code", "type"))
    status = details["code"] if isinstance(details.get("code"), int) else next(filter(None, kinds), 400)
    answer = replace(answer, status=status, text=json.dumps(error, ensure_ascii=False))
    if _may_pass(status) or is_overflow(answer) or status == 402 or _NO_QUOTA.search(answer.text):
        return fault(answer, endpoint, settings)
    return ModelError(f"{endpoint} sent an error in place of a reply: {answer.text[:400]}. Run again to retry it.")


def withheld(who: str) -> ModelError:
    return ModelError(
        f"{who} withheld the reply, which says nothing about the model. "
        "Run again, or leave the method out with dataset.exclude."
    )


def _may_pass(status: int) -> bool:
    return status in (408, 409, 429) or (status >= 500 and status != 501)
