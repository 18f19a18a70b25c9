import gzip
import html
import io
import json
import tarfile
import zipfile
from types import SimpleNamespace

import pytest

from pytest_methodgen.coding.leaks import Classes, TrueBody, contents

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


def test_a_line_of_it_or_a_common_short_body_is_no_copy():
    assert not holds("README.md", "return String.join(separator, parts);")
    assert not holds("a.zip", zipped("x", BODY)[:40])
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
    model = SimpleNamespace(class_names={f"org.shop.core.{name}" for name in "ABCDEF"}, published=[("org", "shop")])

    assert Classes(model).are_among(f"{folder}/{name}.class" for name in names.split()) == is_ours
    assert [Classes(model).are_among([name]) for name in ("lib/shop-1.0.jar", "lib/shop-api-1.jar")] == [True, False]
