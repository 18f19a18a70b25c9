"""Noticing that a cached folder or jar is no longer what was stored."""

import os
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path

from pytest_methodgen.records import Record
from pytest_methodgen.store.cache import load, lock_for
from pytest_methodgen.store.files import write_text


class _Checksums(Record):
    checksums: dict[str, int | None]


def _checksum_file(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.seal")


def _checksum(path: Path) -> int | None:
    value = 0
    try:
        with path.open("rb") as stream:
            while chunk := stream.read(1 << 20):
                value = zlib.crc32(chunk, value)
    except OSError:
        return None
    return value


def _key(path: Path, folder: Path) -> str:
    """Return a file's relative path as Latin-1 text, because JSON cannot hold every file name as it is."""
    return bytes(path.relative_to(folder)).decode("latin-1")


def write_checksums(folder: Path, paths: Iterable[Path]) -> None:
    """Store checksums for these `paths` in `folder`, and for every file under those that are folders."""
    files = {file for path in paths for file in (path, *path.rglob("*")) if file.is_file()}
    checksums = {_key(file, folder): _checksum(file) for file in files}
    write_text(_checksum_file(folder), _Checksums(checksums=checksums).model_dump_json())


def stored_checksums(folder: Path) -> dict[str, int | None]:
    stored = load(_checksum_file(folder), _Checksums)
    return stored.checksums if stored else {}


def is_intact(folder: Path) -> bool:
    stored = load(_checksum_file(folder), _Checksums)
    if stored is None or not folder.is_dir():
        return False
    return all(
        _checksum(folder / os.fsdecode(name.encode("latin-1"))) == checksum
        for name, checksum in stored.checksums.items()
    )


def cached_folder(folder: Path, fill: Callable[[Path], None]) -> Path:
    """Return `folder`, which only one process fills, and which is filled again if it is damaged.

    `fill` gets an empty folder elsewhere, which then takes its place.
    """
    folder.parent.mkdir(parents=True, exist_ok=True)
    with lock_for(folder):
        if is_intact(folder):
            return folder
        partial = folder.with_name(f"{folder.name}.partial")
        shutil.rmtree(partial, ignore_errors=True)
        try:
            partial.mkdir()
            fill(partial)
            _checksum_file(folder).unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            partial.rename(folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
        write_checksums(folder, [folder])
    return folder


def is_sound_jar(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as jar:
            return jar.testzip() is None
    except (OSError, EOFError, ValueError, NotImplementedError, zipfile.BadZipFile, zlib.error):
        return False
