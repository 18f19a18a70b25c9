"""Text files as editors and shells save them."""

import codecs
import os
from pathlib import Path

from pytest_methodgen.errors import ConfigError

# UTF-32 comes first because its little-endian mark starts with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_user_text(path: Path, *, max_bytes: int | None = None) -> str:
    """The text of a UTF-8, UTF-16 or UTF-32 file, without a byte-order mark and with `\\n` line ends."""
    return decode_user_text(_read(path, max_bytes), path)


def decode_user_text(data: bytes, path: Path) -> str:
    encoding = _encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, errors="replace").count("\n") + 1
        raise ConfigError(f"{path}:{line}: this is not {encoding.upper()} text. Save the file as UTF-8.") from error
    if "\0" in text:
        raise ConfigError(f"{path} holds binary data, not text. Check the path, or save the file as UTF-8.")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _read(path: Path, max_bytes: int | None) -> bytes:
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


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero half of each ASCII character. UTF-8 text has no zero byte.
    head = data[:4096]
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) * 8 <= len(head):
        return "utf-8"
    return "utf-16-le" if odd > even else "utf-16-be"
