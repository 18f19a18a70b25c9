"""The one error tree. Every message says what happened, where, and what to do next."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any


class MethodgenError(Exception):
    """This base error is shown to the user as its message alone."""


class ConfigError(MethodgenError):
    """The experiment file, an option or an input file is wrong."""


class DamagedFileError(ConfigError, ValueError):
    """A stored file does not hold the JSON that it should."""


class ProjectError(MethodgenError):
    """The project cannot be fetched, built or sampled."""


class ToolError(MethodgenError):
    """A program that we run is missing, or broke for a reason that is not the candidate's."""


class TrueBodyFailsError(ToolError):
    """The untouched project does not pass as it did before, so a failure says nothing about a candidate."""


class ModelError(MethodgenError):
    """One request got no usable reply. Its item is not measured."""

    usage: Mapping[str, Any] = MappingProxyType({})
    """These tokens were paid for all the same."""


class ModelUnavailableError(ModelError):
    """No request can succeed, so the run stops."""


class MissingApiError(ModelUnavailableError):
    """The server lacks the API that a coding agent speaks, which is a usage error."""


class CutOffError(ModelError):
    """A limit that the user has not chosen ended a reply, which so says nothing about the model."""


class ContextOverflowError(ModelError):
    """The prompt does not fit the model's window."""
