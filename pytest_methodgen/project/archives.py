"""Reading a file to its end, through every layer of packing. The kind of a file is told by its content."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

CLASS_MAGIC = b"\xca\xfe\xba\xbe"
ARCHIVE_SUFFIXES = (".jar", ".zip", ".jmod", ".war", ".ear", ".aar", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")

_DEEPEST = 6
_MOST_BYTES_TO_LIST = 1 << 25
_IN_MEMORY = 1 << 24
_DAMAGED = (
    EOFError,
    ValueError,
    RuntimeError,
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
)
_COMPRESSED: dict[bytes, Callable[[IO[bytes]], Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zX": lzma.open}
_OTHER_FORMATS = re.compile(
    rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|\x04\x22\x4d\x18|\x5d\0\0|\x1f\x9d|LZIP|\xff\x06\0\0sNaPpY"  # compressed
    rb"|!<arch>|07070[127][\dA-Fa-f]{40}|\xed\xab\xee\xdb|MSCF\0|xar!|hsqs"  # installers
    rb"|\xda\xda\xfe\xca|\xca\xfe\xd0\x0d|dex\n0"  # a runtime image, Pack200, Android
    rb"|# v\d git bundle|PACK\0|x[\x01\x9c\xda]"  # git's bundles, packs and objects
)


class UnreadError(Exception):
    """An archive is damaged, encrypted, too large, too deep or of a kind that we cannot open. It may hold anything."""


@dataclass(frozen=True)
class Part:
    """A part is a file that is no archive. Its stream is valid until the next part is asked for."""

    name: str
    stream: IO[bytes]
    depth: int
    """It lies in this many archives."""


def parts_of(name: str, stream: IO[bytes], most_bytes: int = 1 << 30) -> Iterator[Part]:
    """Yield a plain file itself, or all that an archive holds. Raise UnreadError unless that reaches the end."""
    left = most_bytes

    def unpacked(name: str, packed: IO[bytes], depth: int) -> Iterator[Part]:
        nonlocal left
        with packed, tempfile.SpooledTemporaryFile(_IN_MEMORY) as copy:
            while chunk := packed.read(1 << 20):
                if (left := left - len(chunk)) < 0 or depth > _DEEPEST:
                    raise UnreadError(name)
                copy.write(chunk)
            yield from parts(name, copy, depth)

    def parts(name: str, stream: IO[bytes], depth: int) -> Iterator[Part]:
        stream.seek(0)
        head = stream.read(512)
        is_zip = head.startswith(b"PK\x03\x04") or (not head.startswith(CLASS_MAGIC) and zipfile.is_zipfile(stream))
        stream.seek(0)
        if _OTHER_FORMATS.match(head) or name.endswith((".br", ".iso", ".dmg")):
            raise UnreadError(name)
        if unpack := next((unpack for magic, unpack in _COMPRESSED.items() if head.startswith(magic)), None):
            yield from unpacked(name.rpartition(".")[0], unpack(stream), depth + 1)
        elif head[257:262] == b"ustar":
            with tarfile.open(fileobj=stream, mode="r:") as tar:
                for member in tar:
                    if member.isfile() and (content := tar.extractfile(member)):
                        yield from unpacked(member.name, content, depth + 1)
        elif is_zip:
            with zipfile.ZipFile(stream) as archive:
                for entry in archive.infolist():
                    yield from unpacked(entry.filename, archive.open(entry), depth + 1)
        else:
            yield Part(name, stream, depth)

    try:
        yield from parts(name, stream, 0)
    except (*_DAMAGED, OSError) as error:
        raise UnreadError(name) from error


def names_in(path: Path) -> list[str]:
    """List an archive, and those in it that are named as archives. It is quicker than `parts_of`, and raises alike."""
    try:
        with path.open("rb") as stream:
            if ".tar" in path.suffixes or path.suffix == ".tgz":
                return [part.name for part in parts_of(path.name, stream, _MOST_BYTES_TO_LIST)]
            with zipfile.ZipFile(stream) as archive:
                names = archive.namelist()
                for name in [name for name in names if name.endswith(ARCHIVE_SUFFIXES)]:
                    with archive.open(name) as entry:
                        packed = io.BytesIO(entry.read(_MOST_BYTES_TO_LIST + 1))
                    names += (part.name for part in parts_of(name, packed, _MOST_BYTES_TO_LIST))
                return names
    except (*_DAMAGED, OSError) as error:
        raise UnreadError(path.name) from error
