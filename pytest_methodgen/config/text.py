"""Reading the files that a user names."""

import json
import os
from pathlib import Path

from pytest_methodgen.errors import ConfigError


def read_user_text(path: Path, *, max_bytes: int | None = None) -> str:
    """Return the text of a JSON or JSON Lines file, decoded as `json.loads` decodes bytes, with `\\n` line ends."""
    return decode_user_text(read_user_bytes(path, max_bytes), path)


def decode_user_text(data: bytes, path: Path) -> str:
    encoding = json.detect_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, errors="replace").count("\n") + 1
        raise ConfigError(
            f"{path}:{line}: this is not {encoding.removesuffix('-sig').upper()} text. Save the file as UTF-8."
        ) from error
    if "\0" in text:
        raise ConfigError(f"{path} holds binary data, not text. Check the path, or save the file as UTF-8.")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_user_bytes(path: Path, max_bytes: int | None) -> bytes:
    try:
        with path.open("rb") as stream:
            size, data = os.fstat(stream.fileno()).st_size, b""
            if max_bytes is None or size <= max_bytes:
                # A pipe or a device has no size, and may have no end.
                data = stream.read(-1 if size or max_bytes is None else max_bytes + 1)
    except FileNotFoundError as error:
        raise ConfigError(f"{path} does not exist. Check the path.") from error
    except IsADirectoryError as error:
        raise ConfigError(f"{path} is a folder. Name a file instead.") from error
    except OSError as error:
        raise ConfigError(f"{path} cannot be read: {error.strerror}. Check the path and its permissions.") from error
    if max_bytes is not None and max(size, len(data)) > max_bytes:
        raise ConfigError(f"{path} is larger than the limit of {max_bytes:,} bytes. Check that it is the right file.")
    return data
