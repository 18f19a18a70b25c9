import gzip
import html
import io
import json
import tarfile
import zipfile

import pytest

from pytest_methodgen.coding.leaks import TrueBody, contents
from pytest_methodgen.project.archives import UnreadError
from pytest_methodgen.project.classes import Classes

BODY = """
    List<String> parts = split(text, "\\n"); // Lines.
    if (parts.isEmpty() && width < 3) {
        throw new IllegalArgumentException("nothing");
    }
    return String.join(separator, parts);
"""


def zipped(name, data):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, data)
    return stream.getvalue()


def tarred(data):
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w:xz") as archive:
        (entry := tarfile.TarInfo("a.txt")).size = len(data)
        archive.addfile(entry, io.BytesIO(data))
    return stream.getvalue()


def holds(name, data, body=BODY):
    stream = io.BytesIO(data if isinstance(data, bytes) else data.encode())
    return TrueBody("join(String text) {", body).is_among(b" ".join(found for _, found in contents(name, stream)))


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("fix.patch", BODY.replace("\n", "\n+")),
        ("notes.txt", BODY.replace(" // Lines.", "").encode("utf-16")),
        (".swap", "\0".join(reversed(BODY.splitlines()))),
        ("rows.jsonl", json.dumps({"body": BODY}).replace("=", "\\u003d").replace("<", "\\u003c")),
        ("A.html", "".join(f'<span class="n">{n}</span>{html.escape(x)}' for n, x in enumerate(BODY.splitlines()))),
        ("a.dat", zipped("inner.jar", zipped("x", BODY))),
        ("a.gz", gzip.compress(BODY.encode())),
        ("a.tar.xz", tarred(BODY.encode())),
    ],
    ids=lambda value: value if len(value) < 12 else "",
)
def test_a_body_is_seen_in_any_wrapping(name, data):
    assert holds(name, data)


def nested(data, depth):
    return nested(zipped("x", data), depth - 1) if depth else data


@pytest.mark.parametrize(
    "make",
    [
        lambda: zipped("x", BODY)[:-30],
        lambda: gzip.compress(BODY.encode())[:-10],
        lambda: zipped("x", b"7z\xbc\xaf\x27\x1c"),
        lambda: zipped("x", "").replace(b"PK\1\2\x14\3\x14\0\0", b"PK\1\2\x14\3\x14\0\1"),
        lambda: nested(BODY, 7),
        lambda: gzip.compress(bytes(65 << 20) + BODY.encode(), 1),
    ],
    ids=["cut zip", "cut gzip", "unknown format inside", "encrypted", "too deep", "too large"],
)
def test_what_was_not_read_to_its_end_is_never_called_clean(make):
    with pytest.raises(UnreadError):
        holds("a.dat", make())


def test_a_body_is_seen_behind_much_padding_or_a_script():
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for number in range(5):
            archive.writestr(f"{number}.bin", bytes(14 << 20))
        archive.writestr("x", BODY, zipfile.ZIP_DEFLATED)

    assert holds("backup.zip", stream.getvalue())
    assert holds("run.sh", b"#!/bin/sh\n" * 100 + zipped("x", BODY))


def test_a_line_of_it_or_a_common_short_body_is_no_copy():
    assert not holds("README.md", "return String.join(separator, parts);")
    assert [
        holds("x", f"String {name}(String text) {{ return text; }}", "return text;") for name in ("id", "join")
    ] == [
        False,
        True,
    ]


@pytest.mark.parametrize(
    ("folder", "names", "is_ours"),
    [
        ("org/shop/core", "A", True),
        ("BOOT-INF/classes/org/shop/core", "A$1", True),
        ("jdk/internal/core", "A B C", True),
        ("shaded/x", "A B C D E", True),
        ("org/other/core", "A B X", False),
        ("org/other/util", "A B C V W X Y Z", False),
    ],
)
def test_the_projects_classes_are_known_also_when_relocated(folder, names, is_ours):
    classes = Classes(f"org.shop.core.{name}" for name in "ABCDEF")

    assert classes.are_among(f"{folder}/{name}.class" for name in names.split()) == is_ours
