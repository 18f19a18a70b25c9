"""The imports that come with a reply, and adding them to the method's file."""

import re
from collections.abc import Iterable, Sequence

from pytest_methodgen.java.lexing import lex

_IMPORT = re.compile(r"(?:^|(?<=;))[ \t]*import[ \t]+(static[ \t]+)?([\w$]+(?:\.[\w$]+)*(?:\.\*)?)[ \t]*;", re.M)
_PACKAGE = re.compile(r"\A[^;{]*?(?<![\w$.])package\s[^;]*;")
_WORD = re.compile(r"(?<![\w$.])[\w$]+")


def imports_in(text: str) -> list[str]:
    """List each import without its keyword and semicolon, such as `java.util.List` or `static java.lang.Math.*`."""
    return list(dict.fromkeys(("static " if static else "") + name for static, name in _IMPORT.findall(text)))


def wanted_imports(offered: Sequence[str], body: str, rest_of_file: str) -> tuple[str, ...]:
    """Return the offered imports that the body may need, except any that would change a name's meaning in the file."""
    if not offered:
        return ()
    code = lex(rest_of_file).code
    present = set(imports_in(code))
    taken = set(_WORD.findall(code)) | {name.rpartition(".")[2] for name in present}
    new_names = {"*", *set(_WORD.findall(lex(body).code)) - taken}
    return tuple(name for name in offered if name not in present and name.rpartition(".")[2] in new_names)


def with_imports(file: str, imports: Sequence[str]) -> str:
    """Add imports to a file, on the line of its package so that every other line keeps its number."""
    package = _PACKAGE.match(lex(file).code) if imports else None
    at = package.end() if package else 0
    return file[:at] + import_statements(imports) + file[at:]


def without_imports(file: str, imports: Iterable[str]) -> str:
    unwanted = set(imports)
    return _IMPORT.sub(lambda found: "" if imports_in(found[0])[0] in unwanted else found[0], file)


def import_statements(imports: Sequence[str]) -> str:
    return "".join(f" import {name};" for name in imports)
