"""What releases 3c442a2 and 1018515 stored in other formats than today's. No other module knows those formats.

Their replies lie in `replies/XX`, and today's in `replies/v2-XX`. A key is a hash of the request, so a reply can be
migrated only when it is asked for. The old file stays, for any older release that shares the cache.
"""

import functools
import itertools
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pytest_methodgen.config.settings import BACKENDS, LlmSettings, Settings
from pytest_methodgen.llm.endings import is_lost
from pytest_methodgen.llm.redaction import MARK
from pytest_methodgen.records import Reply, Request
from pytest_methodgen.store.cache import cache_root, load
from pytest_methodgen.store.files import fingerprint

_FIRST_RELEASE_KEYS = {
    *("backend", "model_name", "temperature", "max_tokens", "seed", "extra_body"),
    *("api", "prompt_format", "stop_sequences", "context_window", "tokenizer", "endpoint_url"),
}


def old_reply(key: str, request: Request, llm: LlmSettings, backend_identity: Any, not_before: float) -> Reply | None:
    """Return the reply that a release cached for a request, unless it may be damaged. `key` is today's."""
    if not _has_old_replies(root := cache_root()):
        return None

    def intact(path: Path) -> Reply | None:
        reply = load(path, Reply, not_before=not_before)
        return None if reply is None or may_be_redacted(reply.text, request.prompt.display, llm) else reply

    if reply := intact(_old_file(root, key)):  # 1018515 had today's keys.
        return reply
    is_http = llm.backend == "http"
    settings = llm.model_dump(mode="json", include=_FIRST_RELEASE_KEYS, exclude={"endpoint_url"} if is_http else None)
    identity = {"backend": backend_identity, "settings": settings}
    reply = intact(path := _old_file(root, fingerprint(identity, request.prompt, request.repeat)))
    if reply and llm.backend not in BACKENDS:
        # The file does not say which item a plugin answered, so only the first item that has its prompt gets it.
        path.unlink(missing_ok=True)
    return None if reply and is_http and _may_be_withheld(reply) else reply


def earlier_defaults(llm: LlmSettings, identity: Any) -> Iterator[tuple[LlmSettings, Any]]:
    """Yield the settings and the back end's identity that the releases may have made of the same experiment file.

    They had temperature 0, and by the model's name one of two limits, and OpenAI's Chat or Responses API.
    """
    limits = [llm.max_tokens] if llm.max_tokens else {512, min(16_384, (llm.context_window or 32_768) // 2)}
    identities = [identity]
    if llm.service.name == "openai":
        identities.append(identity | {"endpoint": identity["endpoint"].replace("/chat/completions", "/responses")})
    for limit, own in itertools.product(limits, identities):
        yield llm.model_copy(update={"max_tokens": limit, "temperature": llm.temperature or 0.0}), own


@functools.cache
def _has_old_replies(root: Path) -> bool:
    """Look once per process. Those folders also hold agents' runs and the names of served models."""
    for path in root.glob("replies/??/*.json"):
        with suppress(FileNotFoundError), path.open("rb") as stream:
            if stream.read(8) == b'{"text":':
                return True
    return False


def _old_file(root: Path, key: str) -> Path:
    return root / "replies" / key[:2] / f"{key}.json"


def _may_be_withheld(reply: Reply) -> bool:
    """3c442a2 stored a withheld reply or a provider's error as an empty reply."""
    ended_itself = reply.finish_reason == "stop" and reply.usage.get("prompt_tokens")
    is_answer = reply.text or reply.reasoning or reply.is_cut_off or ended_itself
    return is_lost(reply.finish_reason) or not is_answer


def may_be_redacted(reply: str, context: str, llm: LlmSettings) -> bool:
    """Return whether a reply that release 1018515 or an earlier one stored may have lost a word that equals the key.

    The mark is known to be the model's own if the key is a hosted provider's, which no model can write; or if it
    indexes an array, where both the array and `key` are names in the reply or in the `context` that the model saw.
    """
    if MARK not in reply or llm.backend != "http" or (llm.service.is_hosted and not llm.endpoint_url):
        return False
    indexing = re.compile(rf"([\w$]*){re.escape(MARK)}")
    names = set(re.findall(r"[\w$]+", f"{context} {indexing.sub(' ', reply)}"))
    return not {"key", *indexing.findall(reply)} <= names


def project_digest(run: Mapping[str, Any], today: str, digest_without: Callable[[Collection[str]], str]) -> str | None:
    """Return the digest in a run.json. Where 3c442a2 wrote it for the project as it is now, return `today`.

    That release stored no `project`, and left no file out of its digest. The next run writes run.json anew.
    """
    stored: str | None = run.get("project_digest")
    return today if stored and "project" not in run and stored == digest_without(()) else stored


def stored_settings(keys: Any) -> Settings:
    """Read the settings in the run.json of any release. Raise ValueError if they are not ours."""
    if not isinstance(keys, dict) or not keys.keys() >= {"project", "llm", "output"}:
        raise ValueError("a section is missing")
    for mode in modes.values() if isinstance(modes := keys.get("modes"), dict) else ():
        if isinstance(mode, dict) and "strategy" in mode:  # 3c442a2 stored `solver` under this name.
            mode["solver"] = mode.pop("strategy")
    return Settings.model_validate(keys)
