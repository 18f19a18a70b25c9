"""A model's files, from a folder or the Hugging Face hub."""

import json
import re
import textwrap
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import huggingface_hub.constants  # The package imports each of its other parts on first use.

from pytest_methodgen.errors import ConfigError, ModelUnavailableError

_SMALL_FILES = [
    "config.json",
    "generation_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "chat_template.jinja",
]
_INDEX = "model.safetensors.index.json"


def description_folder(name: str, *, key: str) -> Path:
    """Return the folder with the model's configuration and tokenizer, without downloading any weights."""

    def is_complete(folder: Path) -> bool:
        return all((folder / file).is_file() for file in ("config.json", "tokenizer.json", "tokenizer_config.json"))

    return _folder(name, key, _SMALL_FILES, is_complete)


def weights_folder(name: str, *, key: str) -> Path:
    """Return the folder with the whole model, downloading it if necessary."""

    def is_complete(folder: Path) -> bool:
        return all(file.is_file() for file in (folder / "config.json", *weight_files(folder)))

    folder = _folder(name, key, [*_SMALL_FILES, _INDEX, "model*.safetensors"], is_complete)
    for file in weight_files(folder):
        if not file.is_file():
            raise ConfigError(
                f"{name} has no {file.name}. The embedded model reads safetensors weights; "
                "run other formats, such as GGUF, in a server and set llm.endpoint_url."
            )
    return folder


def folder_with(name: str, files: list[str], *, key: str) -> Path:
    """Return a model's folder, downloading only `files`."""

    def is_complete(folder: Path) -> bool:
        return all((folder / file).is_file() for file in files)

    # Importing the hub's client to look into its cache would take an eighth of a search's time.
    cached = Path(huggingface_hub.constants.HF_HUB_CACHE, f"models--{name.replace('/', '--')}")
    with suppress(OSError, ValueError):
        if is_complete(folder := cached / "snapshots" / (cached / "refs/main").read_text()) and not Path(name).exists():
            return folder
    return _folder(name, key, files, is_complete)


def weight_files(folder: Path) -> list[Path]:
    shards = read_config(folder / _INDEX).get("weight_map") or {"": "model.safetensors"}
    return [folder / name for name in sorted(set(shards.values()))]


def read_config(path: Path) -> dict[str, Any]:
    """Return the content of one of a model's JSON files, or an empty dict if the file is missing."""
    try:
        config = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise ConfigError(f"Cannot read {path}: {error}. Download the model again.") from error
    if not isinstance(config, dict):
        raise ConfigError(f"{path} is not a JSON object. Download the model again.")
    return config


def _folder(name: str, key: str, patterns: list[str], is_complete: Callable[[Path], bool]) -> Path:
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    if not re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", name):
        raise ConfigError(f"{key}: there is no folder {name}. Give a model's folder, or a hub name like owner/model.")
    # The copy on disk comes first: it needs no network, and a new upload cannot change a running experiment.
    with suppress(OSError, ValueError):
        folder = Path(huggingface_hub.snapshot_download(name, allow_patterns=patterns, local_files_only=True))
        if is_complete(folder):
            return folder
    try:
        return Path(huggingface_hub.snapshot_download(name, allow_patterns=patterns))
    except Exception as error:  # The hub's client lets through the errors of whichever HTTP library it uses.
        reason = textwrap.shorten(str(error), 300, placeholder=" ...")
        raise ModelUnavailableError(
            f"{key}: {name} is not a folder, and downloading it from the Hugging Face hub failed: {reason} "
            "Check the name and the network; a gated model needs HF_TOKEN."
        ) from error
