"""Azure, Bedrock and Vertex. Their own libraries sign in, against a program and a server of the test's."""

import base64
import json
import os
import sys

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from pytest_methodgen.config.settings import LlmSettings
from pytest_methodgen.errors import ModelError, ModelUnavailableError
from pytest_methodgen.llm import sign_in
from pytest_methodgen.llm.endpoint import Endpoint
from tests.llm.asking import ask
from tests.support.providers import TEXT, VERTEX, error
from tests.support.scripted_server import Response, ScriptedServer

TOKEN = "token-0123456789"


@pytest.fixture(autouse=True)
def _only_the_tests_account(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith(("AWS_", "AZURE_", "GOOGLE_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AZURE_TOKEN_CREDENTIALS", "AzureCliCredential")
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "account.json"))
    monkeypatch.setenv("PATH", f"{tmp_path}:/bin")
    sign_in._source.cache_clear()
    sign_in._token.cache_clear()


@pytest.mark.parametrize(
    ("keys", "url"),
    [
        ({"provider": "azure"}, "https://ours.openai.azure.com/openai/v1/chat/completions"),
        ({"endpoint_url": "https://x.openai.azure.com"}, "https://x.openai.azure.com/openai/v1/chat/completions"),
        (
            {"endpoint_url": "https://x.openai.azure.com/openai/v1/"},
            "https://x.openai.azure.com/openai/v1/chat/completions",
        ),
        ({"provider": "bedrock"}, "https://bedrock-mantle.eu-west-1.api.aws/openai/v1/chat/completions"),
        (
            {"provider": "bedrock", "model_name": "anthropic.claude-new"},
            "https://bedrock-mantle.eu-west-1.api.aws/anthropic/v1/messages",
        ),
        ({"provider": "vertex"}, f"https://aiplatform.googleapis.com{VERTEX}/endpoints/openapi/chat/completions"),
    ],
)
def test_the_account_gives_the_address(monkeypatch, keys, url):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", "https://ours.openai.azure.com/")
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "ours")
    settings = LlmSettings(**{"model_name": "m", **keys})

    assert str(Endpoint.of(settings, settings.service)) == url


def test_azure_signs_in_with_its_command_and_no_error_shows_the_token(served, tmp_path):
    said = json.dumps({"accessToken": TOKEN, "expires_on": 4_000_000_000})
    (tmp_path / "az").write_text(f"#!/bin/sh\necho '{said}'\n")
    (tmp_path / "az").chmod(0o755)
    server, model = served("azure", "gpt-6-luna", error(400, f"bad {TOKEN}"), key="")
    server.key = TOKEN

    with pytest.raises(ModelError, match=r"bad \[key\]"):
        ask(model)
    assert ask(model).text == TEXT


def test_bedrock_signs_a_token_with_the_accounts_key(served, monkeypatch):
    for name, value in {"REGION": "eu-west-1", "ACCESS_KEY_ID": "AKIAOURS", "SECRET_ACCESS_KEY": "hidden"}.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    server, model = served("bedrock", "m", key="")

    with pytest.raises(ModelUnavailableError):
        ask(model)

    signed = base64.b64decode(server.requests[0].headers["authorization"].removeprefix("Bearer bedrock-api-key-"))
    assert (b"AKIAOURS" in signed, b"eu-west-1" in signed, b"hidden" in signed) == (True, True, False)


class TokenServer(ScriptedServer):
    def answer(self, request):
        return Response(200, {"access_token": TOKEN, "expires_in": 3600})


def test_vertex_signs_in_with_a_service_account(served, tmp_path):
    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    server, model = served("vertex", "gemini-flash-latest", key="")
    server.key = TOKEN
    with TokenServer(str) as tokens:
        account = {"type": "service_account", "client_email": "a@ours.invalid", "project_id": "ours"}
        account |= {"private_key": key.decode(), "token_uri": tokens.url}
        (tmp_path / "account.json").write_text(json.dumps(account))

        assert ask(model).text == TEXT
    assert server.posts[0]["model"] == "google/gemini-flash-latest"


@pytest.mark.parametrize(("provider", "command"), [("azure", "az"), ("bedrock", "aws"), ("vertex", "gcloud")])
def test_one_who_is_not_signed_in_is_told_how_before_any_request(served, provider, command):
    server, model = served(provider, "m", key="")

    with pytest.raises(ModelUnavailableError, match=f"Run `{command} .*export a key in"):
        model.check()
    assert server.requests == []


def test_a_missing_library_names_its_extra(served, monkeypatch):
    monkeypatch.setitem(sys.modules, "azure.identity", None)

    with pytest.raises(ModelUnavailableError, match=r"pip install \"\.\[azure\]\""):
        served("azure", "m", key="")[1].check()
