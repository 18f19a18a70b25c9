"""Signing in to a cloud with its vendor's library, where no key is given. Each library is an extra."""

import functools
import threading
import time
from collections.abc import Callable

from pytest_methodgen.config.providers import Provider, aws_region
from pytest_methodgen.errors import ModelUnavailableError

_SECONDS = 120
"""A token is used this long. Each library renews its own well before that would matter."""
_lock = threading.Lock()


def _azure() -> Callable[[], str]:
    from azure.identity import DefaultAzureCredential, get_bearer_token_provider

    return get_bearer_token_provider(DefaultAzureCredential(), "https://cognitiveservices.azure.com/.default")


def _bedrock() -> Callable[[], str]:
    from aws_bedrock_token_generator import provide_token

    return lambda: str(provide_token(region=aws_region()))


def _vertex() -> Callable[[], str]:
    import google.auth
    from google.auth.transport.requests import Request

    credentials, _ = google.auth.default(scopes=["https://www.googleapis.com/auth/cloud-platform"])

    def token() -> str:
        if not credentials.valid:
            credentials.refresh(Request())  # type: ignore[no-untyped-call]
        return str(credentials.token)

    return token


_CLOUDS = {
    "azure": (_azure, "az login"),
    "bedrock": (_bedrock, "aws login"),
    "vertex": (_vertex, "gcloud auth application-default login"),
}


def token_for(provider: Provider) -> str:
    otherwise = f"Or export a key in {provider.key_variable}."
    try:
        with _lock:
            return _token(provider.name, int(time.monotonic() // _SECONDS))
    except ImportError:
        raise ModelUnavailableError(
            f"Signing in to {provider.name} needs its library. In your clone of pytest-methodgen, run: "
            f'pip install ".[{provider.name}]". {otherwise}'
        ) from None
    except Exception as error:  # Each library has errors of its own, whose text may quote a secret.
        command = _CLOUDS[provider.name][1]
        raise ModelUnavailableError(
            f"Cannot sign in to {provider.name} ({type(error).__name__}). Run `{command}`. {otherwise}"
        ) from None


@functools.lru_cache(maxsize=8)
def _token(name: str, period: int) -> str:
    return _source(name)()


@functools.cache
def _source(name: str) -> Callable[[], str]:
    return _CLOUDS[name][0]()
