"""What a method's Javadoc and code say about null, and about the order of what it returns."""

import re

from pytest_methodgen.project.methods import Declaration, Method

_NOT_NULL = re.compile(r"\b(?:not|non|never|cannot)\b\W*(?:be\W+)?(?:code\s+)?null|nonnull")
_HASHED = re.compile(r"\bjava\.util\.(?:concurrent\.Concurrent)?(?:(?:Hash)?(?:Set|Map)|Properties|Hashtable)\b")
_SORTS = re.compile(r"::(?:sort|sorted)\(|\bjava\.util\.Tree(?:Set|Map)\b")
_COLLECTED = re.compile(r"::(?:to(?:Unmodifiable|Concurrent)?(?:Set|Map)|groupingBy|listFiles|getDeclared\w+s)\(")


def nullable_parameters(method: Declaration) -> list[int]:
    """Return the places of the parameters whose `@param` allows null. This only ever adds calls to a comparison."""
    text = " ".join(re.sub(r"^\s*\*+|</?[a-z]+>|[{}]|(?<=\{)@", " ", method.javadoc, flags=re.M).split())
    tags = (tag.split(None, 2) for tag in re.split(r"\s?@(?=\w)", text)[1:])
    said = {tag[1]: tag[2].lower() for tag in tags if tag[2:] and tag[0] == "param"}
    texts = (said.get(name, "") for name in parameter_names(method))
    return [at for at, own in enumerate(texts) if "null" in own and not _NOT_NULL.search(own)]


def parameter_names(method: Declaration) -> list[str]:
    listed = re.sub(r"@[\w.]+(?:\([^()]*\))?", "", method.signature).partition("(")[2].partition(")")[0]
    while (shorter := re.sub(r"<[^<>]*>", " ", listed)) != listed:
        listed = shorter
    names = [words[-1] for part in listed.split(",") if (words := re.findall(r"[\w$]+", part))]
    return [name for name in names if name != "this"]


def may_take_order_from_hashes(method: Method) -> bool:
    calls = " ".join(method.calls)
    return bool((_HASHED.search(calls) or _COLLECTED.search(calls)) and not _SORTS.search(calls))
