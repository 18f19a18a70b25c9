"""Bodies that a method's tests must reject before the method may be a task."""

import re

from pytest_methodgen.java.blocks import constructor_call
from pytest_methodgen.project.methods import Method

_NUMBERS = {
    "byte": "(byte) 0",
    "short": "(short) 0",
    "char": "(char) 0",
    "int": "0",
    "long": "0L",
    "float": "0f",
    "double": "0d",
}
_BOXES = {"Integer": "int", "Character": "char"}
_EMPTY = {
    r"java\.lang\.(String|CharSequence)": '""',
    r"java\.(lang\.String(Builder|Buffer)|util\.BitSet)": "new {}()",
    r"java\.lang\.Iterable|java\.util\.(Collection|List)": "new java.util.ArrayList<>()",
    r"java\.util\.Set": "new java.util.LinkedHashSet<>()",
    r"java\.util\.Map": "new java.util.LinkedHashMap<>()",
    r"java\.util\.(Sorted|Navigable)Set": "new java.util.TreeSet<>()",
    r"java\.util\.(Sorted|Navigable)Map": "new java.util.TreeMap<>()",
    r"java\.util\.(Queue|Deque)": "new java.util.ArrayDeque<>()",
    r"java\.util\.((Array|Linked)List|(Linked)?Hash(Set|Map)|Tree(Set|Map))": "new {}<>()",
    r"java\.util\.Iterator": "java.util.Collections.emptyIterator()",
    r"java\.util\.(Optional\w*|stream\.\w*Stream)": "{}.empty()",
    r"java\.math\.Big(Integer|Decimal)|java\.time\.Duration": "{}.ZERO",
}


def trivial_bodies(method: Method, true_body: str) -> list[tuple[str, str]]:
    """Return the trivial bodies, each with a name for messages.

    One that does not compile rightly counts as rejected.
    """
    if method.return_type in (None, "void"):
        return [("an empty body", constructor_call(true_body))]
    return [(f"`return {value};`", f"return {value};") for value in _trivial_values(method.return_type or "")]


def _trivial_values(return_type: str) -> list[str]:
    raw = re.sub(r"<.*>", "", return_type)
    boxed = raw.removeprefix("java.lang.")
    primitive = _BOXES.get(boxed, boxed.lower()) if boxed != raw else raw
    null = [] if raw in (*_NUMBERS, "boolean") else ["null"]
    if primitive == "boolean":
        return [*null, "false", "true"]
    if primitive in _NUMBERS:
        return [*null, _NUMBERS[primitive]]
    if raw.endswith("[]"):
        return [*null, f"new {raw.replace('[]', '[0]', 1)}"]
    return [*null, *(value.format(raw) for pattern, value in _EMPTY.items() if re.fullmatch(pattern, raw))]


def throwing_body(true_body: str) -> str:
    return f"{constructor_call(true_body)} throw new java.lang.UnsupportedOperationException(); "
