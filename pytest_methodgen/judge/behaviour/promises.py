"""What a method's Javadoc and code say about the inputs and the order that it promises something for."""

import re

from pytest_methodgen.project.methods import Declaration, Method

_NOT_NULL = re.compile(r"\b(?:not|non|never|cannot)\b\W*(?:be\W+)?(?:code\s+)?null|nonnull")
_CONDITIONS = {
    "not_negative": r"non-?\s?negative|(?:not|never|cannot)\s+(?:be\s+)?negative|(?:>=|≥|&ge;|&gt;=)\s*0\b|zero or",
    "positive": r"\bpositive\b|(?:>|&gt;|greater than)\s*(?:0|zero)\b",
    "not_empty": r"non-?\s?empty|(?:not|never|cannot)\s+(?:be\s+)?(?:\S+\s+){0,3}empty|at least one",
    "sorted": r"sorted|ascending|descending|increasing|decreasing|binary\s?search",
    "related": r"(?:same|equal) (?:length|size|dimension)|[a-z]\s*(?:<=|≤|&lt;=|&le;|\.\.)\s*[a-z]",
    "distinct": r"\bdistinct\b|\bunique\b|no duplicates",
}
_ANY_CONDITION = re.compile(
    r"\b(?:must|should)\b(?!\W*$| be \w+ed\b)"  # What "should be removed" is the method's job, and no condition.
    r"|\b(?:assum\w+|undefined|unspecified|precondition|expects|expected to|requires|guarantee\w*)\b"
    r"|only (?:valid|defined|works|for)|provided that"
)
_RANGE = re.compile(
    r"\b(?:between|(?:in|within) (?:the )?range|valid|at least|at most|less than|greater than|up to)\b"
    r"|\ba (?:\w+ )?(?:digit|letter)\b|[\d']\s*(?:-|to|through|\.\.)\s*[\d']|[<>≤≥]|&[lg][te];|[\[(]\s*-?\d+\s*,"
)
_MEASURE = re.compile(r"(?i)width|height|len(gth)?$|size|count|capacity|pos(ition)?$|index|^start|^end|pad|indent")
"""A parameter with such a name is taken to be a size or a place, unless its Javadoc speaks of negative values."""
_HASHED = re.compile(r"\bjava\.util\.(?:concurrent\.Concurrent)?(?:(?:Hash)?(?:Set|Map)|Properties|Hashtable)\b")
_SORTS = re.compile(r"::(?:sort|sorted)\(|\bjava\.util\.Tree(?:Set|Map)\b")
_LEEWAY = {
    "order": r"(?:no (?:particular|specific|defined|guaranteed)|any|arbitrary|unspecified) order|unordered"
    r"|order (?:\w+ ){0,3}(?:unspecified|undefined|arbitrary|not (?:guaranteed|specified|defined))",
    "negative": r"(?<!non-)\ba negative (?:number|integer|value|int)\b|negative,|value less than",
    "positive": r"\bzero,? or (?:a )?positive\b"
    r"|, (?:and |or )?(?:a )?positive (?:number |integer |value )?if|value greater than",
    "choice": r"arbitrarily|an arbitrary (?!order|number)|\bany one of\b"
    r"|which (?:one )?is (?:\w+ )?(?:unspecified|undefined)"
    r"|no guarantee which|approximat|format (?:\w+ ){0,4}(?:unspecified|subject to change|may change)",
}
_COLLECTED = re.compile(r"::(?:to(?:Unmodifiable|Concurrent)?(?:Set|Map)|groupingBy|listFiles|getDeclared\w+s)\(")


def hints_by_parameter(method: Declaration) -> list[list[str]]:
    """Return, for each parameter, the kinds of precondition that the Javadoc or the names hint at.

    A hint errs on the side of a precondition, since that costs only a witness. `limited` is a condition that we
    cannot read, and `nullable` says that null is allowed.
    """
    description, *tags = _parts_of_javadoc(method)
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
        # "The key's place in the sorted array" names the key, and says something of the array.
        hints |= _hints(description.lower(), is_tag=False) & {"sorted", "distinct", "not_empty"}
        if _MEASURE.search(name) and "negative" not in " ".join([*about, *own]).lower():
            hints.add("not_negative")
        found.append(sorted(hints))
    return found


def _parts_of_javadoc(method: Declaration) -> list[str]:
    """Return the description and then each tag, as plain text."""
    text = " ".join(re.sub(r"^\s*\*+|</?[a-z]+>|[{}]|(?<=\{)@", " ", method.javadoc, flags=re.M).split())
    return re.split(r"\s?@(?=\w)", text)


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


def leeway_of(method: Declaration) -> set[str]:
    """Return what the method's result leaves open.

    That is its `order`, the size of a `negative` or a `positive` number, or a `choice` among several right answers.
    """
    description, *tags = _parts_of_javadoc(method)
    text = " ".join([description, *(tag for tag in tags if tag.startswith("return"))]).lower()
    found = {name for name, pattern in _LEEWAY.items() if re.search(pattern, text)}
    if re.fullmatch(r"compare(To)?([A-Z].*)?", method.name):
        found |= {"negative", "positive"}
    calls = " ".join(method.calls) if isinstance(method, Method) else ""
    is_hashed = (_HASHED.search(calls) or _COLLECTED.search(calls)) and not _SORTS.search(calls)
    return found | ({"order"} if is_hashed else set())
