"""The files that cannot affect a build, so that an edit to one of them redoes nothing."""

import re
from collections.abc import Collection
from pathlib import Path, PurePosixPath

_DOCUMENTS = re.compile(
    r"(.*/)?(README|CHANGE(S|LOG)|LICEN[SC]E|NOTICE|CONTRIBUTING|AUTHORS|RELEASE.NOTES)(\.txt)?|.*\.(md|rst|adoc)"
    r"|docs?/.*\.(png|jpe?g|gif|svg|pdf|txt|html)|\.github/.*|\.editorconfig",
    re.IGNORECASE,
)
_SOURCE_FOLDERS = re.compile(r"src|resources|.*(test|fixture|data|example|sample).*", re.IGNORECASE)
_CODE = (".java", ".kt", ".groovy", ".scala")
_SCRIPTS = (".xml", ".gradle", ".kts", ".properties", ".config", ".toml", ".bnd", ".sh", ".py")


def inert_files(root: Path, content: Collection[str]) -> set[str]:
    """Return the documents outside the source folders that no code or script mentions by name, folder or ending."""
    paths = (PurePosixPath(name) for name in content if _DOCUMENTS.fullmatch(name))
    documents = [path for path in paths if not any(map(_SOURCE_FOLDERS.fullmatch, path.parts[:-1]))]
    words = _words_of_code(root, content) if documents else set()
    names = {path: (*path.parts, path.stem, path.suffix, path.suffix[1:]) for path in documents}
    return {str(path) for path, own in names.items() if words.isdisjoint(name.encode(errors="replace") for name in own)}


def _words_of_code(root: Path, content: Collection[str]) -> set[bytes]:
    words: set[bytes] = set()
    for name in (name for name in content if name.endswith((*_CODE, *_SCRIPTS))):
        text = (root / name).read_bytes()
        if name.endswith(_CODE):  # A comment reads no file.
            text = b" ".join(re.findall(rb'"(?:[^"\\\n]|\\.)*"', text))
        words.update(re.findall(rb"[\w.-]+", re.sub(rb"""https?://[^\s"'<]+""", b"", text)))
    return words
