"""What an agent leaves behind: the method's body, and the other edits, which are recorded and dropped."""

import difflib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pytest_methodgen.coding.leaks import squeezed
from pytest_methodgen.java.blocks import body_spans, find_again
from pytest_methodgen.java.declarations import declared_outside
from pytest_methodgen.java.imports import imports_in, wanted_imports
from pytest_methodgen.java.lexing import lex
from pytest_methodgen.java.replies import Cut
from pytest_methodgen.java.source import SourceFile

_LARGEST_FILE = 16 << 20
_LONGEST_DIFF = 200_000
_OUTPUT = {"target", "build", ".gradle", ".git", ".kotlin", "node_modules", "__pycache__"}


@dataclass(frozen=True)
class Edit:
    """An edit holds a file's bytes before and after the agent's run. They are empty where there is no file."""

    name: str
    before: bytes
    after: bytes

    @property
    def texts(self) -> tuple[str, str]:
        return SourceFile.decode(self.before, None).text, SourceFile.decode(self.after, None).text


def read_left(top: Path, name: str) -> bytes:
    """Read a file that an agent may have replaced. A link is not followed, since outside it may lead to the truth."""
    path = top / name
    is_plain = os.path.realpath(path) == str(top.resolve() / name) and os.access(path, os.R_OK) and path.is_file()
    return path.read_bytes() if is_plain and path.stat().st_size <= _LARGEST_FILE else b""


def edits_between(sealed: Path, left: Path) -> list[Edit]:
    """Compare the sealed copy with the one that the agent worked in. New build output does not count."""
    names = set()
    for top in (sealed, left):
        for folder, folders, files in os.walk(top):
            below = Path(folder).relative_to(top)
            may_be_output = set() if "src" in below.parts else _OUTPUT
            folders[:] = [name for name in folders if name not in may_be_output or (sealed / below / name).is_dir()]
            names |= {str(below / name) for name in files}
    edits = (Edit(name, read_left(sealed, name), read_left(left, name)) for name in sorted(names))
    return [edit for edit in edits if edit.before != edit.after]


def diff_of(edits: Sequence[Edit]) -> str:
    def lines(edit: Edit) -> Iterator[str]:
        names = f"a/{edit.name}" if edit.before else "/dev/null", f"b/{edit.name}" if edit.after else "/dev/null"
        if b"\0" in edit.before + edit.after:
            return iter(["Binary files {} and {} differ".format(*names)])
        before, after = (text.splitlines() for text in edit.texts)
        return difflib.unified_diff(before, after, *names, lineterm="")

    diff = "".join(f"{line}\n" for edit in edits for line in lines(edit))
    return diff if len(diff) <= _LONGEST_DIFF else f"{diff[:_LONGEST_DIFF]}\n[The rest is left out.]\n"


def cut_from(sealed: SourceFile, brace: int, left: bytes) -> tuple[Cut, Edit]:
    """Take the body and its imports from the method's file. Return them, and that file's two versions without them."""
    old, new = sealed.text, SourceFile.decode(left, sealed.encoding).text
    if not (span := find_again(old, brace, new)):
        problem = "its declaration is gone or changed, or its body never closes" if left else "its file is gone"
        return Cut(None, f"the agent left no body for the method: {problem}"), Edit("", b"", b"")
    body, stub_end = new[span[0] + 1 : span[1] - 1], old.index("}", brace) + 1
    rests = (f"{old[:brace]}{{}}{old[stub_end:]}", f"{new[: span[0]]}{{}}{new[span[1] :]}")
    imports = wanted_imports(imports_in(lex(new).code), body, rests[0])
    before, after = (_with_imports_first(rest, imports) for rest in rests)
    after = before if squeezed(after) == squeezed(before) else after
    return Cut(body, imports=imports), Edit("", before.encode(errors="replace"), after.encode(errors="replace"))


def _with_imports_first(text: str, left_out: Sequence[str]) -> str:
    """Sort a file's imports, whose order means nothing, and take some out."""
    kept = sorted(set(imports_in(lex(text).code)).difference(left_out))
    return "".join(f"import {name};" for name in kept) + re.sub(r"\bimport\s[\w\s.*$]+;", "", text)


def names_from(edits: Sequence[Edit], body: str) -> tuple[str, ...]:
    """List the methods, fields, parameters and classes that the body uses, and that these edits add or change."""
    pieces = [piece for edit in edits if edit.name.endswith(".java") for piece in _new_declarations(*edit.texts)]
    return declared_outside(pieces, re.sub(r"\.(?=\s*[\w$])", "+", body))


def _new_declarations(before: str, after: str) -> Iterator[str]:
    """Yield the declarations outside all bodies that are new, and the start of each method whose body changed."""
    known, code, end = squeezed(lex(before).code), lex(after).code, 0
    for start, stop in (*body_spans(after), (len(after), len(after))):
        if start < end:
            continue
        *others, header = re.findall(r"[^;{}]*[;{}]", code[end:start] + "{")
        yield from (piece for piece in others if squeezed(piece) not in known)
        if squeezed(header + code[start + 1 : stop]) not in known:
            name, _, parameters = header.partition("(")
            if stop - start > len("{}"):
                yield f"{name}("
            else:  # This is the method itself, whose body was taken out.
                old = {
                    word for own in re.findall(r"([^;{}]*)\{\}", lex(before).code) for word in re.findall(r"\w+", own)
                }
                yield from (f"Type {word}," for word in re.findall(r"(\w+)\s*[,)]", parameters) if word not in old)
        end = stop
