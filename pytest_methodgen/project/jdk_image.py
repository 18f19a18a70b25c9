"""The file `lib/modules` of a JDK, whose classes include copies of ASM, Xerces, JLine and JOpt Simple."""

import re
import shutil
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pytest_methodgen.java.jdk import Jdk
from pytest_methodgen.process.child import run
from pytest_methodgen.project.classes import Classes
from pytest_methodgen.store.files import whole

_NO_BUILD_NEEDS = ("jdk.internal.opt", "jdk.internal.le")
"""These modules serve only such tools as jshell, jlink and jdeps."""
_HEADER = struct.Struct("=7I")


@dataclass(frozen=True)
class Entry:
    module: str
    name: str
    offset: int
    size: int


def entries_of(image: Path, jdk: Jdk) -> Iterator[Entry]:
    """List an image with the tool of its own JDK, or else with that of `jdk`."""
    lister = next(filter(Path.exists, (image.parents[1] / "bin/jimage", jdk.tool("jimage"))), None)
    listing, module = run([lister, "list", "--verbose", image], keep=1 << 26).output if lister else "", ""
    for found in re.finditer(r"(?m)^Module: (\S+)|^ *(\d+) +(\d+) +(\d+) +(\S+)", listing):
        if found[1]:
            module = found[1]
        else:
            yield Entry(module, found[5], int(found[2]), int(found[4]) or int(found[3]))


def write_without(image: Path, jdk: Jdk, classes: Classes, target: Path) -> bool:
    """Write a copy of an image with zeros for the project's classes. Return false if a build may need them."""
    entries = list(entries_of(image, jdk))
    folders = classes.folders_among([entry.name for entry in entries])
    own = [entry for entry in entries if entry.name.rpartition("/")[0] in folders]
    if not own or any(entry.module not in _NO_BUILD_NEEDS for entry in own):
        return False
    with whole(target) as partial, shutil.copyfile(image, partial).open("r+b") as stream:
        *_, table_length, locations_size, strings_size = _HEADER.unpack(stream.read(_HEADER.size))
        first = _HEADER.size + 8 * table_length + locations_size + strings_size
        for entry in own:
            stream.seek(first + entry.offset)
            stream.write(bytes(entry.size))
    return True
