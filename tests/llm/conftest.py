from contextlib import ExitStack

import pytest

from pytest_methodgen.config.providers import PROVIDERS
from pytest_methodgen.config.settings import LlmSettings
from pytest_methodgen.llm import transport
from pytest_methodgen.llm.backends import BUILT_IN
from pytest_methodgen.llm.model import Model
from tests.support.providers import KEY, ProviderServer


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("METHODGEN_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(autouse=True)
def _no_backoff(monkeypatch):
    monkeypatch.setattr(transport, "BACKOFF_SECONDS", 0)


@pytest.fixture
def open_model():
    """Opens a Model from `llm` keys, and closes it after the test."""
    opened = []

    def open_(endpoint_url=None, *, not_before=0.0, **keys):
        settings = LlmSettings(**{"model_name": "coder", "endpoint_url": endpoint_url, **keys})
        opened.append(Model(settings, BUILT_IN[settings.backend](settings), not_before=not_before))
        return opened[-1]

    yield open_
    for model in opened:
        model.close()


@pytest.fixture
def served(open_model, monkeypatch):
    """Gives a provider's server, and a model that asks it."""
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "ours")
    monkeypatch.delenv("GOOGLE_CLOUD_LOCATION", raising=False)
    with ExitStack() as stack:

        def start(provider, name, *script, key=KEY, **keys):
            monkeypatch.setenv(PROVIDERS[provider].key_variable, key)
            server = stack.enter_context(ProviderServer(provider, name, *script))
            return server, open_model(server.root, provider=provider, model_name=name, **keys)

        yield start
