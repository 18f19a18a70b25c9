"""The names in a type or a signature."""

import re

_NAME = re.compile(r"(?:[^\W\d]|\$)[\w$]*(?:\.(?:[^\W\d]|\$)[\w$]*)*")
_PACKAGE = re.compile(r"(?<![\w$.])(?:[a-z_][\w$]*\.)+(?=[A-Z])")


def names_in(text: str) -> list[str]:
    """Return the names in a text. Qualified names stay whole, so `java.util.List<a.B>[]` has two."""
    return _NAME.findall(text)


def simple_name(name: str) -> str:
    return name.rpartition(".")[2]


def unqualified(text: str) -> str:
    """Remove the packages before type names, but keep outer classes."""
    return _PACKAGE.sub("", text)


def package_and_class(name: str) -> tuple[str, str]:
    """Return the package and the top-level class of a class's name. The first capitalised part is the class."""
    parts = name.partition("$")[0].split(".")
    top = next((at for at, part in enumerate(parts) if part[:1].isupper()), len(parts) - 1)
    return ".".join(parts[:top]), parts[top]
