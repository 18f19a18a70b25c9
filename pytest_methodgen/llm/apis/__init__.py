"""One module for each API: how a request is written, and how a reply or a piece of a stream is read."""

from pytest_methodgen.llm.apis import anthropic, completions, gemini, ollama, responses
from pytest_methodgen.llm.apis.common import Api, Reader
from pytest_methodgen.llm.endpoint import ApiName

APIS: dict[ApiName, Api] = {
    "completions": completions,
    "responses": responses,
    "anthropic": anthropic,
    "ollama": ollama,
}
READERS: dict[ApiName, Reader] = {**{name: api.read for name, api in APIS.items()}, "gemini": gemini.read}
