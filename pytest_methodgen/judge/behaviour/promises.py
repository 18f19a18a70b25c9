"""What a method's Javadoc and code say about the inputs and the order that it promises something for."""

import re

from pytest_methodgen.project.methods import Declaration, Method

_NOT_NULL = re.compile(r"\b(?:not|non|never|cannot)\b\W*(?:be\W+)?(?:code\s+)?null|nonnull")
_CONDITIONS = {
    "not_negative": r"non-?\s?negative|(?:not|never|cannot)\s+(?:be\s+)?negative|(?:>=|≥|&ge;|&gt;=)\s*0\b|zero or",
    "positive": r"\bpositive\b|(?:>|&gt;|greater than)\s*(?:0|zero)\b",
    "not_empty": r"non-?\s?empty|(?:not|never|cannot)\s+(?:be\s+)?(?:\S+\s+){0,3}empty|at least one",
    "sorted": r"sorted|ascending|descending|increasing|decreasing|binary\s?search",
    "distinct": r"\bdistinct\b|\bunique\b|no duplicates",
}
_ANY_CONDITION = re.compile(
    r"\b(?:must|should)\b(?!\W*$| be \w+ed\b)"  # What "should be removed" is the method's job, and no condition.
    r"|\b(?:assum\w+|undefined|unspecified|precondition|expects|expected to|requires|guarantee\w*)\b"
    r"|only (?:valid|defined|works|for)"
)
_RANGE = re.compile(
    r"\b(?:between|(?:in|within) (?:the )?range|valid|at least|at most|less than|greater than|up to)\b"
    r"|\d\s*(?:-|to|through|\.\.)\s*\d|[<>≤≥]|&[lg][te];|[\[(]\s*-?\d+\s*,"
)
_HASHED = re.compile(r"\bjava\.util\.(?:concurrent\.Concurrent)?(?:(?:Hash)?(?:Set|Map)|Properties|Hashtable)\b")
_COLLECTED = re.compile(r"::(?:to(?:Unmodifiable|Concurrent)?(?:Set|Map)|groupingBy|listFiles|getDeclared\w+s)\(")


def hints_by_parameter(method: Declaration) -> list[list[str]]:
    """Return, for each parameter, the kinds of precondition that the Javadoc or the names hint at.

    A hint errs on the side of a precondition, since that costs only a witness. `limited` is a condition that we
    cannot read, and `nullable` says that null is allowed.
    """
    text = " ".join(re.sub(r"^\s*\*+|</?[a-z]+>|[{}]|(?<=\{)@", " ", method.javadoc, flags=re.M).split())
    description, *tags = re.split(r"\s?@(?=\w)", text)
    names = parameter_names(method)
    sentences = [*re.split(r"(?<=[.;])\s", description), method.name]
    found = []
    for name in names:
        about = [one for one in sentences if _mentions(one, [name]) or not _mentions(one, names)]
        own = [tag.split(None, 2)[-1] for tag in tags if tag.split()[:2] == ["param", name]]
        hints = {hint for sentence in (*about, name) for hint in _hints(sentence.lower(), is_tag=False)}
        hints |= {
            hint for tag in own for part in re.split(r"[.;]\s", tag.lower()) for hint in _hints(part, is_tag=True)
        }
        if any("null" in tag.lower() and not _NOT_NULL.search(tag.lower()) for tag in own):
            hints.add("nullable")
        found.append(sorted(hints))
    return found


def parameter_names(method: Declaration) -> list[str]:
    listed = re.sub(r"@[\w.]+(?:\([^()]*\))?", "", method.signature).partition("(")[2].partition(")")[0]
    while (shorter := re.sub(r"<[^<>]*>", " ", listed)) != listed:
        listed = shorter
    names = [words[-1] for part in listed.split(",") if (words := re.findall(r"[\w$]+", part))]
    return [name for name in names if name != "this"]


def _mentions(sentence: str, names: list[str]) -> bool:
    # A parameter called `a` cannot be told from the article.
    return any(re.search(rf"\b{re.escape(name)}\b", sentence) for name in names if name != "a")


def _hints(sentence: str, *, is_tag: bool) -> set[str]:
    hints = {hint for hint, pattern in _CONDITIONS.items() if re.search(pattern, sentence)}
    rest = re.sub("|".join(_CONDITIONS.values()), "", sentence)
    is_explained = bool(hints) or "null" in sentence
    has_condition = bool(_ANY_CONDITION.search(rest))
    has_range = bool(_RANGE.search(rest)) and (is_tag or has_condition)
    return hints | ({"limited"} if has_range or (has_condition and not is_explained) else set())


def ignores_order(method: Method) -> bool:
    """Tell whether the true body may take the order of its result from a hash table, and so promises none."""
    return bool(_HASHED.search(" ".join(method.calls)) or _COLLECTED.search(" ".join(method.calls)))
